"""From the chance that a topic opens at each utterance, to the topics."""

import numpy as np
from numpy.typing import NDArray

_LEAST_WORDS, _MOST_WORDS, _LEAST_SHARE = 50, 800, 1 / 14
"""The shortest topic is this share of the whole, within those bounds."""


def topic_openings(chances: NDArray, places: NDArray, threshold: float) -> list[int]:
    """The utterance that opens each topic. `places` [N + 1] are the words before each.

    People put the same boundary a few turns apart, so the chances nearby are added up.
    """
    starts, total = places[:-1], places[-1]
    shortest = np.clip(total * _LEAST_SHARE, _LEAST_WORDS, _MOST_WORDS)
    sums = np.concatenate([[0], chances.cumsum()])
    ends = [np.searchsorted(starts, starts + side * shortest / 2) for side in (-1, 1)]
    nearby = sums[ends[1]] - sums[ends[0]]
    is_open = (nearby > threshold) & (starts >= shortest / 2) & (starts <= total - shortest / 2)
    openings = [0]
    while is_open.any():
        openings.append(int(np.where(is_open, chances * nearby, -1).argmax()))
        is_open &= abs(starts - starts[openings[-1]]) >= shortest
    return sorted(openings)
