"""Soft labels: how much each sentence belongs in a good extract, under each control.

One oracle marks three sentences and calls their near equals wrong. Instead, every extract that
meets the control is weighted by exp(ROUGE / temperature), and a sentence's label is the share
of that weight held by the extracts it is in.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import all_codes, shortfall
from ctrlsum_plugin.extraction.labels.overlap import Overlap
from ctrlsum_plugin.extraction.subsets import best_of_each_kind, subsets

EXTRACT_SENTENCES = 3
_TEMPERATURE = 0.04
_BEST_OVERALL, _BEST_OF_EACH_KIND = 12, 4


def soft_labels(
    overlap: Overlap, members: NDArray[np.bool_], added: Sequence[str] = ()
) -> NDArray[np.float16]:
    """[N, codes + 1], from membership [N, sub-aspects]: a column for each code by its number, then
    one for no preference. A code that no extract meets gets all zeros."""
    count, controls = len(members), (*all_codes(added), None)
    alone = overlap.rouge(np.arange(count)[:, None])
    pool = best_of_each_kind(alone, members, _BEST_OVERALL, _BEST_OF_EACH_KIND)
    size = min(EXTRACT_SENTENCES, count)
    extracts = pool[subsets(len(pool), size)]
    weights = np.exp(overlap.rouge(extracts) / _TEMPERATURE)
    held = members[extracts].sum(axis=1)
    labels = np.zeros((count, len(controls)), np.float16)
    for column, control in enumerate(controls):
        allowed = weights * (shortfall(held, control, size) == 0)
        if allowed.any():
            labels[:, column] = (
                np.bincount(extracts.ravel(), allowed.repeat(size), count) / allowed.sum()
            )
    return labels
