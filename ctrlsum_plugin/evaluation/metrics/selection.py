"""What a selector picked: where in the document, and from which sub-aspects."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.evaluation.inputs.picks import find_picks
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.metrics.base import Measure, Measures, Metric, mean, ratio
from ctrlsum_plugin.extraction.codes import ASPECTS, code_of
from ctrlsum_plugin.text.sentences import split_document

_INDEX_BINS = 30


def picks_of(system: System, documents: Sequence[Document]) -> list[list[int]] | None:
    """The picked indices, or None unless the system gave them or wrote only extracts."""
    if system.indices is not None or "summary" not in system.fields:
        return system.indices
    found = []
    for summary, document in zip(system.fields["summary"], documents, strict=True):
        picks = find_picks(summary, split_document(document).sentences)
        if picks is None:
            return None
        found.append(picks)
    return found if any(found) else None


class Selection(Metric):
    tables: ClassVar = {
        "summaries that meet each bit, %": {f"adherence_{name}": name for name in ASPECTS},
        "picks in each sub-aspect, %": {f"share_{name}": name for name in ASPECTS},
        "mean position of a pick": {"mean_index": "index", "mean_depth": "% of the document"},
    }
    section = "selection"

    def of_system(self, system: System) -> dict[str, dict[str, Measure | list[float]]]:
        if (picks := picks_of(system, self.references.documents)) is None:
            return {}
        # The percentage of its document's sentences that come before each pick.
        depths = [
            [100 * index / length for index in row if length]
            for row, length in zip(picks, self._lengths, strict=True)
        ]
        return {
            self.section: {
                "mean_index": ratio((sum(row), len(row)) for row in picks),
                "mean_depth": ratio((sum(row), len(row)) for row in depths),
                **(self._aspects(picks) if self._membership else {}),
                "by_index": _shares([min(i, _INDEX_BINS) for i in chain(*picks)], _INDEX_BINS + 1),
                "by_tenth": _shares([int(depth // 10) for depth in chain(*depths)], 10),
            }
        }

    def _aspects(self, picks: list[list[int]]) -> Measures:
        picked = [members[row] for members, row in zip(self._membership, picks, strict=True)]
        codes, signature = list(map(code_of, picked)), f"k:{self.settings.sentences}"
        return {
            f"adherence_{name}": mean((100 * getattr(code, name) for code in codes), signature)
            for name in ASPECTS
        } | {
            f"share_{name}": ratio((100 * rows[:, bit].sum(), len(rows)) for rows in picked)
            for bit, name in enumerate(ASPECTS)
        }

    @cached_property
    def _lengths(self) -> list[int]:
        return [len(split_document(document).sentences) for document in self.references.documents]

    @cached_property
    def _membership(self) -> list[NDArray[np.bool_]]:
        prepared = self.references.prepared
        if not (prepared and prepared.is_extractive):
            return []
        from ctrlsum_plugin.extraction.store import ExtractiveFolder

        split = ExtractiveFolder(prepared.folder).split(prepared.name)
        return [
            split[prepared.sample(document)].membership(self.settings.sentences)
            for document in self.references.documents
        ]


def _shares(bins: list[int], size: int) -> list[float]:
    return (100 * np.bincount(bins, minlength=size) / len(bins)).tolist() if bins else []
