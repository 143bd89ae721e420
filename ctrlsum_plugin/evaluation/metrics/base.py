"""A metric gives per-document statistics, so that resampling never reads a text again."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.evaluation.inputs.references import Column, References
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.settings import Settings

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Measure:
    statistics: Floats
    """[documents, K]. A document that is left out has a row of zeros."""
    score: Callable[[Floats], Floats]
    """From sums of rows, [samples, K], to scores, [samples]: NaN where no document counts."""
    signature: str = ""
    """The settings that the score depends on, for the report's signature."""

    @property
    def value(self) -> float:
        return float(self.score(self.statistics.sum(axis=0, keepdims=True))[0])


Measures = dict[str, Measure]


@dataclass
class Metric:
    """A metric is instantiated once per evaluation, so it may cache what systems share."""

    references: References
    settings: Settings
    tables: ClassVar[dict[str, dict[str, str]]]
    """Maps the title of each report table to the column heading of each measure."""
    reads_outputs_alone = False
    """Whether the references are measured too, as if they were a system."""
    section = ""
    """The section of the results that this metric fills, if it has its own."""

    def of_text(self, name: str, outputs: Column, references: Column) -> Measures:
        return {}

    def of_label(self, name: str, outputs: Column, references: Column) -> Measures:
        return {}

    def of_system(self, system: System) -> Mapping[str, Mapping[str, Measure | list[float]]]:
        """Measures by section. A plain list, such as a histogram, gets no interval or test."""
        return {
            name: (self.of_label if name in LABELS else self.of_text)(name, outputs, wanted)
            for name, outputs in system.fields.items()
            if any(wanted := self.references.column(name)) or self.reads_outputs_alone
        }


def mean(values: Iterable[float | None], signature: str = "") -> Measure:
    """The mean over documents, leaving out each None."""
    return ratio(((0, 0) if value is None else (value, 1) for value in values), signature)


def ratio(parts_and_wholes: Iterable[tuple[float, float]], signature: str = "") -> Measure:
    """The sum of the parts over the sum of the wholes."""
    statistics = np.array(list(parts_and_wholes), dtype=np.float64)
    return Measure(statistics, lambda sums: divide(sums[:, 0], sums[:, 1]), signature)


def divide(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(parts.shape, np.nan), where=wholes > 0)
