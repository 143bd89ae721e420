"""What a selector picked: where in the document, and from which sub-aspects."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.evaluation.inputs.picks import find_picks
from ctrlsum_plugin.evaluation.inputs.references import References
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.metrics.measures import Measure, ratio
from ctrlsum_plugin.extraction.codes import ASPECTS, code_of
from ctrlsum_plugin.text.sentences import split_document

Picks = Sequence[Sequence[int]]
"""For each document, the indices of its picked sentences."""

_INDEX_BINS = 30


class Selection:
    def __init__(self, references: References, sentences_asked: int) -> None:
        self._references = references
        self._sentences_asked = sentences_asked

    def picks(self, system: System) -> Picks | None:
        """None unless the system gave indices, or every summary of it is an extract."""
        if system.indices is not None or "summary" not in system.fields:
            return system.indices
        found = []
        for summary, document in zip(
            system.fields["summary"], self._references.documents, strict=True
        ):
            picks = find_picks(summary, split_document(document).sentences)
            if picks is None:
                return None
            found.append(picks)
        return found if any(found) else None

    def measures(self, picks: Picks) -> dict[str, Measure]:
        return {
            "mean_index": ratio((sum(row), len(row)) for row in picks),
            "mean_depth": ratio((sum(row), len(row)) for row in self._depths(picks)),
            **self._aspect_measures(picks),
        }

    def histograms(self, picks: Picks) -> dict[str, list[float]]:
        """Percentages of the picks, by sentence index and by tenth of the document."""
        bins = {
            "by_index": ([min(i, _INDEX_BINS) for row in picks for i in row], _INDEX_BINS + 1),
            "by_tenth": ([int(depth // 10) for row in self._depths(picks) for depth in row], 10),
        }
        return {
            name: (100 * np.bincount(values, minlength=size) / len(values)).tolist()
            for name, (values, size) in bins.items()
            if values
        }

    def _depths(self, picks: Picks) -> list[list[float]]:
        """The percentage of its document's sentences that come before each pick."""
        return [
            [100 * index / length for index in row] if length else []
            for row, length in zip(picks, self._lengths, strict=True)
        ]

    def _aspect_measures(self, picks: Picks) -> dict[str, Measure]:
        if not self._membership:
            return {}
        picked = [members[list(row)] for members, row in zip(self._membership, picks, strict=True)]
        codes = [code_of(members) for members in picked]
        adherence = {
            f"adherence_{name}": ratio((100 * code[bit], 1) for code in codes)
            for bit, name in enumerate(ASPECTS)
        }
        return adherence | {
            f"share_{name}": ratio((100 * rows[:, bit].sum(), len(rows)) for rows in picked)
            for bit, name in enumerate(ASPECTS)
        }

    @cached_property
    def _lengths(self) -> list[int]:
        return [len(split_document(document).sentences) for document in self._references.documents]

    @cached_property
    def _membership(self) -> list[NDArray[np.bool_]]:
        prepared = self._references.prepared
        if not (prepared and prepared.is_extractive):
            return []
        from ctrlsum_plugin.extraction.store import ExtractiveFolder

        split = ExtractiveFolder(prepared.folder).split(prepared.name)
        return [
            split[prepared.sample(document)].membership(self._sentences_asked)
            for document in self._references.documents
        ]
