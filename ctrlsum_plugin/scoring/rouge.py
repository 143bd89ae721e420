"""`--scoring rouge`: fairseq has no ROUGE of its own."""

import numpy as np
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer

from ctrlsum_plugin.evaluation.metrics.rouge import Rouge, rouge_of_each


@register_scorer("rouge", dataclass=FairseqDataclass)
class RougeScorer(BaseScorer):
    def score(self) -> float:
        return self._means()[0]

    def result_string(self) -> str:
        one, two, longest = self._means()
        counts = f"{sum(map(bool, self.ref))} documents"
        if missing := self.ref.count(""):
            counts += f"; {missing} more have no reference"
        return f"ROUGE-1 = {one:.2f}, ROUGE-2 = {two:.2f}, ROUGE-L = {longest:.2f} ({counts})"

    def _means(self) -> list[float]:
        # Our tasks print each text as a `Line`, which remembers its sentences.
        outputs, references = (
            [line and getattr(line, "passage", line) for line in lines]
            for lines in (self.pred, self.ref)
        )
        scores = rouge_of_each("--scoring rouge", outputs, references, split=False)
        return np.mean([*filter(None, scores)] or [Rouge(0, 0, 0)], axis=0).tolist()
