"""ROUGE of many candidate extracts at once, from n-gram counts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.text.words import ngrams

Words = Sequence[str]
# Extracts scored at a time, so that memory does not grow as sentences times n-grams.
_BLOCK = 512


class Overlap:
    """How each sentence of a document overlaps one reference.

    Bigrams that would span two of an extract's sentences are not counted.
    """

    def __init__(self, sentences: Sequence[Words], reference: Words) -> None:
        self._orders = [_Order(sentences, reference, n) for n in (1, 2)]

    def rouge(self, extracts: NDArray[np.intp]) -> NDArray[np.float64]:
        """ROUGE-1 F + ROUGE-2 F of each row of sentence indices: [extracts, size]."""
        return self._orders[0].f_scores(extracts) + self._orders[1].f_scores(extracts)


class _Order:
    def __init__(self, sentences: Sequence[Words], reference: Words, n: int) -> None:
        wanted = Counter(ngrams(reference, n))
        found = [list(filter(wanted.__contains__, ngrams(words, n))) for words in sentences]
        columns = {gram: column for column, gram in enumerate(set().union(*found))}
        self._columns = [np.array([columns[gram] for gram in grams], np.intp) for grams in found]
        self._limits = np.array([wanted[gram] for gram in columns], dtype=np.int32)
        self._sizes = np.array([max(len(sentence) - n + 1, 0) for sentence in sentences])
        self._reference_size = wanted.total()

    def f_scores(self, extracts: NDArray[np.intp]) -> NDArray[np.float64]:
        blocks = np.split(extracts, range(_BLOCK, len(extracts), _BLOCK))
        matches = np.concatenate(list(map(self._matches, blocks)))
        sizes = self._sizes[extracts].sum(axis=1)
        return 2 * matches / np.maximum(sizes + self._reference_size, 1)

    def _matches(self, extracts: NDArray[np.intp]) -> NDArray[np.intp]:
        used, rows = np.unique(extracts, return_inverse=True)
        counts = np.zeros((len(used), len(self._limits)), dtype=np.int32)
        for row, sentence in zip(counts, used, strict=True):
            row[:] = np.bincount(self._columns[sentence], minlength=len(row))
        totals = sum(counts[column] for column in rows.reshape(extracts.shape).T)
        return np.minimum(totals, self._limits).sum(axis=1)
