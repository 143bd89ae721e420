"""ROUGE of a text, and accuracy and macro-F1 of a label."""

from typing import ClassVar

import numpy as np

from ctrlsum_plugin.core.outputs import TEXTS
from ctrlsum_plugin.evaluation.inputs.picks import lines_of
from ctrlsum_plugin.evaluation.inputs.references import Column
from ctrlsum_plugin.evaluation.metrics.base import Floats, Measure, Measures, Metric, divide, mean
from ctrlsum_plugin.evaluation.metrics.rouge import Rouge, rouge_of_each


class Quality(Metric):
    tables: ClassVar = {
        "ROUGE F": {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"},
        "classification, %": {"accuracy": "accuracy", "macro_f1": "macro-F1"},
    }

    def of_text(self, name: str, outputs: Column, references: Column) -> Measures:
        split = self.settings.split_sentences
        if not TEXTS[name].in_sentences:
            # As lists, which are never split: a headline is one piece, whatever stops it holds.
            outputs, references = (
                [text and lines_of(text) for text in column] for column in (outputs, references)
            )
        scores = rouge_of_each(name, outputs, references, split=split)
        signature = "rouge:f,porter,unicode-words,summary-level-l" + ",split-sentences" * split
        return {
            key: mean((score and score[column] for score in scores), signature)
            for column, key in enumerate(Rouge._fields)
        }

    def of_label(self, name: str, outputs: Column, references: Column) -> Measures:
        """Macro-F1 is the mean over the classes that the references hold."""
        classes = np.array(sorted(set(filter(None, references))))
        wanted = np.array([label or "" for label in references])[:, None] == classes
        counted = wanted.any(axis=1, keepdims=True)
        predicted = (np.array(outputs)[:, None] == classes) & counted
        right, pairs = predicted & wanted, zip(outputs, references, strict=True)
        return {
            "accuracy": mean(100.0 * (a == b) if b else None for a, b in pairs),
            "macro_f1": Measure(np.hstack([200.0 * right, 1.0 * predicted + wanted]), _macro_f1),
        }


def _macro_f1(sums: Floats) -> Floats:
    twice_right, predicted_or_wanted = np.hsplit(sums, 2)
    f1 = divide(twice_right, predicted_or_wanted)
    return divide(np.nansum(f1, axis=1), (predicted_or_wanted > 0).sum(axis=1))
