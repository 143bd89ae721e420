"""Choose topic boundaries from each utterance's probability of opening a topic."""

import numpy as np
from numpy.typing import NDArray

_MIN_WORDS, _MAX_WORDS, _MIN_SHARE = 50, 800, 1 / 14
"""The shortest topic is this share of the whole, within those bounds."""


def topic_boundaries(probabilities: NDArray, places: NDArray, threshold: float) -> list[int]:
    """Return the index of each topic's first utterance. `places` [N + 1] are word offsets.

    People put the same boundary a few turns apart, so nearby probabilities are added up.
    """
    starts, total = places[:-1], places[-1]
    shortest = np.clip(total * _MIN_SHARE, _MIN_WORDS, _MAX_WORDS)
    sums = np.concatenate([[0], probabilities.cumsum()])
    ends = [np.searchsorted(starts, starts + side * shortest / 2) for side in (-1, 1)]
    nearby = sums[ends[1]] - sums[ends[0]]
    is_open = (nearby > threshold) & (starts >= shortest / 2) & (starts <= total - shortest / 2)
    openings = [0]
    while is_open.any():
        openings.append(int(np.where(is_open, probabilities * nearby, -1).argmax()))
        is_open &= abs(starts - starts[openings[-1]]) >= shortest
    return sorted(openings)
