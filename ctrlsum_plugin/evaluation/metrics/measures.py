"""A metric as per-document statistics, so that resampling never reads a text again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Measure:
    statistics: Floats
    """[documents, K]. A document that is left out has a row of zeros."""
    score: Callable[[Floats], Floats]
    """From sums of rows, [samples, K], to scores, [samples]: NaN where no document counts."""

    @property
    def value(self) -> float:
        return float(self.score(self.statistics.sum(axis=0, keepdims=True))[0])


def mean(values: Iterable[float | None]) -> Measure:
    """The mean over documents, leaving out each None."""
    return ratio((0, 0) if value is None else (value, 1) for value in values)


def ratio(parts_and_wholes: Iterable[tuple[float, float]]) -> Measure:
    """The sum of the parts over the sum of the wholes."""
    statistics = np.array(list(parts_and_wholes), dtype=np.float64)
    return Measure(statistics, lambda sums: divide(sums[:, 0], sums[:, 1]))


def divide(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0)
