"""`--scoring rouge`: fairseq has no ROUGE of its own."""

from dataclasses import dataclass

import numpy as np
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer

from ctrlsum_plugin.evaluation.metrics.rouge import Rouge, rouge


@dataclass
class RougeScorerConfig(FairseqDataclass):
    pass


@register_scorer("rouge", dataclass=RougeScorerConfig)
class RougeScorer(BaseScorer):
    def __init__(self, cfg: RougeScorerConfig) -> None:
        super().__init__(cfg)
        self._scores: list[Rouge] = []
        self._without_reference = 0

    def add_string(self, ref: str, pred: str) -> None:
        if ref:
            self._scores.append(rouge(getattr(pred, "passage", pred), getattr(ref, "passage", ref)))
        else:
            self._without_reference += 1

    def score(self) -> float:
        return self._means().rouge1

    def result_string(self) -> str:
        counts = f"{len(self._scores)} documents"
        if self._without_reference:
            counts += f"; {self._without_reference} more have no reference"
        one, two, longest = self._means()
        return f"ROUGE-1 = {one:.2f}, ROUGE-2 = {two:.2f}, ROUGE-L = {longest:.2f} ({counts})"

    def _means(self) -> Rouge:
        return Rouge(*np.mean(self._scores or [Rouge(0, 0, 0)], axis=0))
