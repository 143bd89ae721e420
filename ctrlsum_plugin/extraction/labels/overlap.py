"""ROUGE of many candidate extracts at once, from n-gram counts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.text.words import ngrams

Words = Sequence[str]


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
        columns = {gram: column for column, gram in enumerate(wanted)}
        counts = np.zeros((len(sentences), len(wanted)), dtype=np.int32)
        for row, sentence in enumerate(sentences):
            for gram in filter(wanted.__contains__, ngrams(sentence, n)):
                counts[row, columns[gram]] += 1
        found = counts.any(axis=0)
        self._counts = counts[:, found]
        self._limits = np.array(list(wanted.values()), dtype=np.int32)[found]
        self._sizes = np.array([max(len(sentence) - n + 1, 0) for sentence in sentences])
        self._reference_size = wanted.total()

    def f_scores(self, extracts: NDArray[np.intp]) -> NDArray[np.float64]:
        counts = sum(self._counts[column] for column in extracts.T)
        matches = np.minimum(counts, self._limits).sum(axis=1)
        sizes = self._sizes[extracts].sum(axis=1)
        return 2 * matches / np.maximum(sizes + self._reference_size, 1)
