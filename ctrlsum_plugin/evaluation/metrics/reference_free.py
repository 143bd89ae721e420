"""Metrics that need no reference: length, repetition and novelty."""

import logging
from functools import cached_property
from typing import ClassVar

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.evaluation.inputs.references import Column
from ctrlsum_plugin.evaluation.metrics.base import Measures, Metric, mean, ratio
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import ngrams, words

_ORDERS = (1, 2, 3)

logger = logging.getLogger(__name__)


class Length(Metric):
    tables: ClassVar = {"mean length": {"words": "words", "sentences": "sentences"}}
    reads_outputs_alone = True

    def of_text(self, name: str, outputs: Column, references: Column) -> Measures:
        return {
            key: mean(None if text is None else len(split(text)) for text in outputs)
            for key, split in (("words", _words), ("sentences", split_sentences))
        }


class Repetition(Metric):
    """The percentage of n-grams that came earlier in the same text."""

    tables: ClassVar = {
        "repeated n-grams, %": {f"repeated_{n}grams": f"{n}-grams" for n in _ORDERS}
    }
    reads_outputs_alone = True

    def of_text(self, name: str, outputs: Column, references: Column) -> Measures:
        texts = list(map(_words, outputs))
        return {f"repeated_{n}grams": ratio(_repeated(text, n) for text in texts) for n in _ORDERS}


class Novelty(Metric):
    """The percentage of n-grams that are not in the document."""

    tables: ClassVar = {"novel n-grams, %": {f"novel_{n}grams": f"{n}-grams" for n in _ORDERS}}
    reads_outputs_alone = True

    def of_text(self, name: str, outputs: Column, references: Column) -> Measures:
        pairs = list(zip(map(_words, outputs), self._sources, strict=True))
        return {f"novel_{n}grams": ratio(_novel(*pair, n) for pair in pairs) for n in _ORDERS}

    @cached_property
    def _sources(self) -> list[str]:
        """Each document's words, each between spaces: far smaller than sets of its n-grams."""
        sources = [f" {' '.join(_words(document.text))} " for document in self.references.documents]
        if all(source.isspace() for source in sources):
            logger.warning(f"{self.references.path}: has no 'text', so novelty is not measured")
        return sources


def _words(text: Passage | None) -> list[str]:
    return words(joined(text or ""))


def _repeated(tokens: list[str], n: int) -> tuple[int, int]:
    grams = ngrams(tokens, n)
    return 100 * (len(grams) - len(set(grams))), len(grams)


def _novel(tokens: list[str], source: str, n: int) -> tuple[int, int]:
    grams = [] if source.isspace() else ngrams(tokens, n)
    return 100 * sum(f" {' '.join(gram)} " not in source for gram in grams), len(grams)
