"""Captions, bylines, fragments and filler: what stands beside a document's prose."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.terms.index import TermIndex

_STOPS, _CLOSERS = tuple(".!?:…。！？"), "'\"’”»」)]*_ \t\r\n"
# In slides and unpunctuated speech, the few sentences with a stop are not the better ones.
_FEWEST_WHOLE = 1 / 3
# Filler is a word that the document uses all the time, and that its summary is unlikely to.
_FILLER_USES, _FILLER_SHARE, _FILLER_CHANCE = 10, 0.004, 0.1


def has_stop(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(_STOPS)


def unfinished(sentences: Sequence[str], layout: Layout) -> NDArray[np.bool_]:
    """[N]: in a paragraph that ends with no stop, as captions do, or broken off in speech."""
    if layout.speakers:
        is_whole = np.array([has_stop(text) and not text[0].islower() for text in sentences])
    elif layout.paragraphs:
        lasts = np.searchsorted(layout.paragraphs, layout.paragraphs, "right") - 1
        is_whole = np.array([has_stop(sentences[last]) for last in lasts])
    else:
        is_whole = np.ones(len(sentences), bool)
    # What a colon announces would be missing from a summary.
    is_whole &= [not text.endswith(":") for text in sentences]
    return ~is_whole & (is_whole.mean() >= _FEWEST_WHOLE)


def filler_shares(index: TermIndex, chances: NDArray) -> NDArray:
    """[N]: how much of a sentence is filler or stutter, given each term's chance [V] of use."""
    uses = np.bincount(index.term_of, minlength=len(chances))
    is_filler = (uses >= max(_FILLER_USES, _FILLER_SHARE * uses.sum())) & (chances < _FILLER_CHANCE)
    is_stutter = (index.term_of == np.roll(index.term_of, 1)) & (index.place > 0)
    wasted = np.bincount(index.sentence_of, is_filler[index.term_of] | is_stutter, len(index.sizes))
    return wasted / index.sizes.clip(min=1)
