"""Corpus-level BLEU and chrF, by sacreBLEU."""

from typing import Any, ClassVar

import numpy as np

from ctrlsum_plugin.evaluation.inputs.picks import running_text
from ctrlsum_plugin.evaluation.inputs.references import Column
from ctrlsum_plugin.evaluation.metrics.base import Floats, Measure, Measures, Metric
from ctrlsum_plugin.text.words import words


class Bleu(Metric):
    tables: ClassVar = {"sacreBLEU": {"bleu": "BLEU"}}

    def of_text(self, name: str, outputs: Column, references: Column) -> Measures:
        from sacrebleu import BLEU

        # In a script without spaces, `13a` would see one word a sentence.
        text = " ".join(map(running_text, filter(None, references)))
        bleu = BLEU(tokenize="char" if len(words(text)) > 2 * len(text.split()) else "13a")
        return {"bleu": _measure(bleu, f"{name}.bleu", outputs, references)}


class Chrf(Metric):
    tables: ClassVar = {"sacreBLEU": {"chrf": "chrF"}}

    def of_text(self, name: str, outputs: Column, references: Column) -> Measures:
        from sacrebleu import CHRF

        return {"chrf": _measure(CHRF(), f"{name}.chrf", outputs, references)}


def _measure(metric: Any, name: str, outputs: Column, references: Column) -> Measure:
    # The two private calls are those of sacreBLEU's own significance tests. They get a document
    # at a time because it would keep every reference's n-grams in memory.
    rows = {
        n: metric._extract_corpus_statistics(
            [running_text(outputs[n])], [[running_text(reference)]]
        )[0]
        for n, reference in enumerate(references)
        if reference
    }
    counted = np.array(list(rows.values()))
    statistics = np.zeros((len(outputs), counted.shape[1]))
    statistics[list(rows)] = counted

    def scores(sums: Floats) -> Floats:
        compute = metric._compute_score_from_stats
        return np.array([compute(row).score if any(row) else np.nan for row in sums.tolist()])

    return Measure(statistics, scores, f"{name}:({metric.get_signature()})".replace("|", ","))
