"""A summary that grows a sentence at a time, within one part of a document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, members_needed, shortfall
from ctrlsum_plugin.extraction.picking.pool import Indices, Pool


class Options(NamedTuple):
    """What could be added next: each a sentence alone, or with the one that it leans on."""

    sentences: Indices
    paired: NDArray[np.bool_]
    values: NDArray
    """For each sentence added."""

    def added(self, option: int) -> list[int]:
        last = int(self.sentences[option])
        return [last - 1, last] if self.paired[option] else [last]

    def lengths(self, sizes: NDArray) -> NDArray:
        return sizes[self.sentences] + self.paired * sizes[self.sentences - 1]


class Draft:
    def __init__(self, pool: Pool, picked: list[int], part: Indices, k: float) -> None:
        """Adds to `picked` from `part`, which is in order. `k` is about how many picks the whole
        summary will have."""
        self._pool, self._picked, self._part, self._k = pool, picked, part, k
        self._free = np.ones(len(part), bool)
        self._costs = np.zeros(len(part))
        self._follows = np.diff(part, prepend=-2) == 1
        self._own: list[int] = []
        for pick in np.intersect1d(picked, part).astype(int).tolist():
            self._note(pick)

    def add(self, sentences: Sequence[int]) -> None:
        for pick in sentences:
            self._picked.append(pick)
            self._note(pick)

    def options(self) -> Options:
        pool, part, free = self._pool, self._part, self._free
        values = pool.scores[part] - self._costs + pool.gains(self._own, part)
        leaning = np.where(self._follows & ~np.roll(free, 1), 0, pool.leaning[part])
        alone = values - leaning - self._opening_costs()
        pairs = free & self._follows & (leaning > 0)
        return Options(
            np.concatenate([part[free], part[pairs]]),
            np.repeat([False, True], [free.sum(), pairs.sum()]),
            np.concatenate([alone[free], (values + np.roll(alone, 1))[pairs] / 2]),
        )

    def misses(self, options: Options, k: int | None = None) -> NDArray:
        """By how many sentences the summary would miss the code with each option. It is judged as
        one of `k` sentences, or of as many as it would then have."""
        pool, count = self._pool, len(self._picked)
        settled = pool.code != Code() and members_needed(count) == members_needed(k or count + 2)
        misses = np.zeros(len(options.values), int)
        if pool.code is None or (settled and count and not pool.misses(self._picked)):
            return misses
        for paired in (False, True):
            size = k or count + 1 + paired
            last = options.sentences[options.paired == paired]
            held = pool.members(self._picked, size).sum(axis=0) + pool.members(last, size)
            held += paired * pool.members(last - 1, size)
            misses[options.paired == paired] = shortfall(held, pool.code, size)
        return misses

    def _opening_costs(self) -> NDArray:
        """A sentence ahead of all the picks would open the summary, in place of their first."""
        opening, part = self._pool.opening, self._part
        if not self._picked:
            return opening[part]
        first = min(self._picked)
        return (part < first) * (opening[part] - opening[first])

    def _note(self, pick: int) -> None:
        self._own.append(pick)
        self._free[np.searchsorted(self._part, pick)] = False
        self._costs += self._pool.pair_costs(pick, self._part, self._k)
