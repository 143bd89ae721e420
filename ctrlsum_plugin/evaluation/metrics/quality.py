"""Metrics that compare outputs with references. A blank reference leaves its document out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.evaluation.inputs.picks import spaced
from ctrlsum_plugin.evaluation.metrics.measures import Floats, Measure, divide, mean
from ctrlsum_plugin.evaluation.metrics.rouge import Rouge, rouge
from ctrlsum_plugin.text.words import words


def rouge_measures(outputs: Sequence[Passage], references: Sequence[Passage]) -> dict[str, Measure]:
    scores = [
        rouge(output, reference) if reference else None
        for output, reference in zip(outputs, references, strict=True)
    ]
    return {
        name: mean(score[column] if score else None for score in scores)
        for column, name in enumerate(Rouge._fields)
    }


def category_measures(
    outputs: Sequence[Passage], references: Sequence[Passage]
) -> dict[str, Measure]:
    """Accuracy, and the mean F1 of the classes that the references hold."""
    classes = np.array(sorted({joined(label) for label in references if label}))
    wanted = np.array(references)[:, None] == classes
    counted = wanted.any(axis=1, keepdims=True)
    predicted = (np.array(outputs)[:, None] == classes) & counted
    right = predicted & wanted
    return {
        "accuracy": mean(
            100.0 * (output == reference) if reference else None
            for output, reference in zip(outputs, references, strict=True)
        ),
        "macro_f1": Measure(np.hstack([200.0 * right, 1.0 * predicted + wanted]), _macro_f1),
    }


def _macro_f1(sums: Floats) -> Floats:
    twice_right, predicted_or_wanted = np.hsplit(sums, 2)
    f1 = divide(twice_right, predicted_or_wanted)
    return divide(np.nansum(f1, axis=1), (predicted_or_wanted > 0).sum(axis=1))


class Sacrebleu:
    """Corpus-level `bleu` or `chrf` against one field's references."""

    def __init__(self, name: str, references: Sequence[Passage]) -> None:
        from sacrebleu import BLEU, CHRF

        self._references = [spaced(reference) for reference in references]
        self._metric: Any = CHRF() if name == "chrf" else BLEU(tokenize=self._tokenizer())

    def measure(self, outputs: Sequence[Passage]) -> Measure:
        # The two private calls are those of sacreBLEU's own significance tests. They get a
        # document at a time because it would keep every reference's n-grams in memory.
        rows = {
            n: self._metric._extract_corpus_statistics([spaced(outputs[n])], [[reference]])[0]
            for n, reference in enumerate(self._references)
            if reference
        }
        counted = np.array(list(rows.values()))
        statistics = np.zeros((len(outputs), counted.shape[1]))
        statistics[list(rows)] = counted
        return Measure(statistics, self._scores)

    @property
    def signature(self) -> str:
        """Known once something has been measured."""
        return str(self._metric.get_signature()).replace("|", ",")

    def _scores(self, sums: Floats) -> Floats:
        compute = self._metric._compute_score_from_stats
        return np.array([compute(row).score if any(row) else np.nan for row in sums.tolist()])

    def _tokenizer(self) -> str:
        """Characters for a script without spaces, where `13a` would see one word a sentence."""
        text = " ".join(self._references)
        return "char" if len(words(text)) > 2 * len(text.split()) else "13a"
