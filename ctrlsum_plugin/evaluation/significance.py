"""Bootstrap intervals and approximate randomization.

A sample is a row of weights on the documents, so one matrix product scores a block of samples
for every measure. Each call starts from the seed: a figure does not depend on which other
systems or metrics were asked for.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from ctrlsum_plugin.evaluation.metrics.base import Floats, Measure

Key = TypeVar("Key")

_BLOCK_WEIGHTS = 1 << 21
# Sums taken in another order differ in their last bits, and a tie must count as one.
_TIE = 1e-9


def bootstrap_intervals(
    measures: Mapping[Key, Measure], resamples: int, seed: int
) -> dict[Key, list[float]]:
    """The central 95% of each measure's scores, over documents drawn with replacement."""
    statistics, edges = _side_by_side([measure.statistics for measure in measures.values()])
    documents = len(statistics)
    random = np.random.default_rng(seed)
    scores: dict[Key, list[Floats]] = {key: [] for key in measures}
    for size in _block_sizes(resamples, documents):
        draws = random.integers(documents, size=(size, documents))
        weights = np.array([np.bincount(row, minlength=documents) for row in draws], np.float64)
        for key, sums in zip(measures, np.hsplit(weights @ statistics, edges), strict=True):
            block = measures[key].score(sums)
            scores[key].append(block[~np.isnan(block)])
    return {
        key: np.percentile(defined, [2.5, 97.5]).tolist()
        for key, blocks in scores.items()
        if len(defined := np.concatenate(blocks))
    }


def randomization_p_values(
    system: Mapping[Key, Measure], baseline: Mapping[Key, Measure], samples: int, seed: int
) -> dict[Key, float]:
    """Two-sided p-values: how often swapping the systems' outputs gives as wide a gap."""
    keys = [key for key in system if key in baseline]
    if not keys:
        return {}
    changes, edges = _side_by_side([baseline[k].statistics - system[k].statistics for k in keys])
    documents = len(changes)
    sums = {k: (system[k].statistics.sum(axis=0), baseline[k].statistics.sum(axis=0)) for k in keys}
    observed = {key: abs(system[key].value - baseline[key].value) for key in keys}
    random = np.random.default_rng(seed)
    # The observed assignment counts too, so that p is never zero.
    as_wide = dict.fromkeys(keys, 1)
    for size in _block_sizes(samples, documents):
        swaps = random.integers(2, size=(size, documents), dtype=bool).astype(np.float64)
        for key, moved in zip(keys, np.hsplit(swaps @ changes, edges), strict=True):
            score, (ours, theirs) = system[key].score, sums[key]
            gaps = np.abs(score(ours + moved) - score(theirs - moved))
            # An undefined gap counts against significance.
            as_wide[key] += size - int((gaps < observed[key] - _TIE).sum())
    return {key: count / (samples + 1) for key, count in as_wide.items()}


def _side_by_side(statistics: Sequence[Floats]) -> tuple[Floats, list[int]]:
    """Concatenate all statistics, and return the columns at which to split them again."""
    return np.hstack(statistics), np.cumsum([part.shape[1] for part in statistics])[:-1].tolist()


def _block_sizes(samples: int, documents: int) -> Iterator[int]:
    most = max(1, _BLOCK_WEIGHTS // documents)
    return (min(most, samples - start) for start in range(0, samples, most))
