"""Metrics that need no reference: length, repetition and novelty. None leaves a document out."""

from collections.abc import Sequence

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.evaluation.metrics.measures import Measure, mean, ratio
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import ngrams, words

ORDERS = (1, 2, 3)


def length_measures(texts: Sequence[Passage | None]) -> dict[str, Measure]:
    return {
        "words": mean(None if text is None else len(_words(text)) for text in texts),
        "sentences": mean(None if text is None else len(split_sentences(text)) for text in texts),
    }


def repetition_measures(texts: Sequence[Passage | None]) -> dict[str, Measure]:
    """The percentage of n-grams that came earlier in the same text."""
    counts = [[_repeated(tokens, n) for n in ORDERS] for tokens in map(_words, texts)]
    return _by_order("repeated", counts)


def novelty_measures(texts: Sequence[Passage | None], sources: Sequence[str]) -> dict[str, Measure]:
    """The percentage of n-grams that are not in the document, given as `searchable` makes it."""
    counts = [
        [_novel(tokens, n, source) for n in ORDERS]
        for tokens, source in zip(map(_words, texts), sources, strict=True)
    ]
    return _by_order("novel", counts)


def searchable(text: Passage) -> str:
    """A document's words, each between spaces: far smaller than sets of its n-grams."""
    return f" {' '.join(_words(text))} "


def _words(text: Passage | None) -> list[str]:
    return words(joined(text or ""))


def _repeated(tokens: Sequence[str], n: int) -> tuple[int, int]:
    grams = ngrams(tokens, n)
    return 100 * (len(grams) - len(set(grams))), len(grams)


def _novel(tokens: Sequence[str], n: int, source: str) -> tuple[int, int]:
    grams = [] if source.isspace() else ngrams(tokens, n)
    return 100 * sum(f" {' '.join(gram)} " not in source for gram in grams), len(grams)


def _by_order(name: str, counts: Sequence[Sequence[tuple[int, int]]]) -> dict[str, Measure]:
    columns = zip(*counts, strict=True)
    return {f"{name}_{n}grams": ratio(column) for n, column in zip(ORDERS, columns, strict=True)}
