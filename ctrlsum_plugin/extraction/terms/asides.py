"""Asides: captions, bylines and fragments, which stand beside a document's prose."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.layout import Layout

_STOPS, _CLOSERS = tuple(".!?:…。！？"), "'\"’”»」)]*_ \t\r\n"
# What the end of its paragraph adds to the log-odds that a sentence is an aside.
_WITH_STOP, _WITHOUT_STOP = -2.0, 5.0


def has_stop(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(_STOPS)


def evidence_of_stops(sentences: Sequence[str], layout: Layout) -> NDArray:
    """[N], in log-odds. The network judges by words alone, since much text has no paragraphs."""
    if not layout.paragraphs or layout.speakers:
        return np.zeros(len(sentences))
    lasts = np.searchsorted(layout.paragraphs, layout.paragraphs, "right") - 1
    is_whole = np.array([has_stop(sentences[last]) for last in lasts])
    # What a colon announces would be missing from a summary.
    is_whole &= [not text.endswith(":") for text in sentences]
    return np.where(is_whole, _WITH_STOP, _WITHOUT_STOP)
