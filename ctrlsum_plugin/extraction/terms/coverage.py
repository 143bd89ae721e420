"""The expected ROUGE of a set of sentences, given the probability that the reference has each
word."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES

# The reference's length, as a multiple of the words that it is expected to share with the text.
_REFERENCE_LENGTH = 0.9


class ExpectedRouge:
    def __init__(self, index: TermIndex, terms: NDArray, pairs: NDArray) -> None:
        """`terms` [V, MOST_USES] is the probability of each use of a term, and `pairs` [P] is that
        of each pair."""
        self.index, self.chances, self._pairs = index, terms, pairs
        self._totals = np.zeros((len(terms), MOST_USES + 1), np.float32)
        np.cumsum(terms, axis=1, out=self._totals[:, 1:])
        self._reference_words = _REFERENCE_LENGTH * terms.sum() + 1

    def among(
        self, sentences: NDArray[np.intp], reference_words: int = 0
    ) -> Callable[[NDArray], NDArray]:
        """A function from sets of these sentences [B, C], as ones and zeros, to [B, 3]: each
        set's expected ROUGE-1 and ROUGE-2 as F-scores, and its length in words. The reference's
        length is estimated unless it is given."""
        index, (tokens, owners) = self.index, self._tokens(sentences)
        terms, term_counts = _table(owners, index.term_of[tokens], len(sentences))
        pairs, pair_counts = _table(owners, index.pair_of[tokens], len(sentences))
        pair_totals = self._pairs[pairs, None] * np.arange(2)
        unigrams = _matches(term_counts, self._totals[terms])
        bigrams = _matches(pair_counts, pair_totals)
        sizes = index.sizes[sentences].astype(np.float32)

        def of_sets(sets: NDArray) -> NDArray:
            length = sets @ sizes
            scale = 2 / (length + (reference_words or self._reference_words))
            return np.column_stack([scale * unigrams(sets), scale * bigrams(sets), length])

        return of_sets

    def gains(self, picked: Sequence[int], among: NDArray[np.intp], k: float) -> NDArray:
        """About how much ROUGE-1 each of `among` adds to `picked`, in a summary of `k` like it."""
        index = self.index
        taken, _ = self._tokens(np.array(picked, np.intp))
        tokens, owners = self._tokens(among)
        terms = index.term_of[tokens]
        used = np.bincount(index.term_of[taken], minlength=len(self.chances))
        uses = used[terms] + index.earlier_uses[tokens]
        chances = self.chances[terms, np.minimum(uses, MOST_USES - 1)] * (uses < MOST_USES)
        matches = np.bincount(owners, chances, len(among))
        return 2 * matches / (k * index.sizes[among] + self._reference_words)

    def _tokens(self, sentences: NDArray[np.intp]) -> tuple[NDArray, NDArray]:
        """The tokens of some sentences, and which of those each belongs to."""
        sizes = self.index.sizes[sentences]
        owners = np.arange(len(sentences)).repeat(sizes)
        shifts = self.index.starts[sentences] - (sizes.cumsum() - sizes)
        return np.arange(len(owners)) + shifts[owners], owners


def _table(owners: NDArray, kinds: NDArray, rows: int) -> tuple[NDArray, NDArray]:
    """The distinct n-grams, and a table of how often each sentence has each."""
    found, columns = np.unique(kinds, return_inverse=True)
    counts = np.bincount(owners * len(found) + columns, minlength=rows * len(found))
    return found, counts.reshape(rows, len(found))


def _matches(counts: NDArray, totals: NDArray) -> Callable[[NDArray], NDArray]:
    """From sets [B, C] to their expected matches [B], given each sentence's count of each n-gram
    [C, G] and the matches of so many uses [G, uses]."""
    most, rows = totals.shape[1] - 1, np.arange(len(totals))
    # Most n-grams are in one sentence only, and simply add up.
    is_shared = (counts > 0).sum(axis=0) > 1
    own = totals[rows[~is_shared], np.minimum(counts[:, ~is_shared], most)].sum(axis=1)
    shared, flat = counts[:, is_shared].astype(np.float32), totals[is_shared].ravel()
    starts = (most + 1) * np.arange(shared.shape[1])

    def of_sets(sets: NDArray) -> NDArray:
        uses = np.minimum(sets @ shared, most).astype(np.intp)
        return sets @ own + flat.take(starts + uses).sum(axis=1)

    return of_sets
