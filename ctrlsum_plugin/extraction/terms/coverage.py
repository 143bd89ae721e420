"""The ROUGE that sentences can be expected to have together, from predictions of each word."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES

# In log-probability: the worth of a ROUGE of 1, and of a sentence whose every word is a match.
_SET_WORTH, _GAIN_WORTH = 200.0, 100.0
_PAIR_WEIGHT = 0.25
# The reference's length, as a multiple of the words that it is expected to share with the text.
_REFERENCE_LENGTH = 0.9
# As if each sentence were this much longer, or scraps of three good words would win.
_OVERHEAD_WORDS = 8
# Every long reference has "the" and "of". At full weight they favour talk that says nothing.
_SMALL_WORD = 0.4


class ExpectedRouge:
    def __init__(
        self,
        index: TermIndex,
        terms: NDArray,
        pairs: NDArray,
        worth: float = 1,
        small_word: float = _SMALL_WORD,
    ) -> None:
        """From the chances of each use of a term [V, MOST_USES], and of each pair [P]."""
        self.index, self.chances = index, terms
        self._pairs = worth * _PAIR_WEIGHT * pairs
        self._terms = np.pad(worth * terms, ((0, 0), (0, 1)))
        self._reference_words = _REFERENCE_LENGTH * terms.sum() + 1
        is_small = [len(term) <= 3 and term.isascii() for term in index.terms]
        self._weights = np.where(is_small, small_word, 1)
        self._term_repeats = _earlier_in_sentence(index, index.term_of)
        self._is_first_pair = _earlier_in_sentence(index, index.pair_of) == 0

    def of_sets(self, sets: NDArray[np.intp]) -> NDArray:
        """[M] for sets of sentences [M, k]: expected matches as an F-score."""
        index = self.index
        among, places = np.unique(sets, return_inverse=True)
        members = np.zeros((len(sets), len(among)), np.float32)
        np.put_along_axis(members, places.reshape(sets.shape), 1, axis=1)
        tokens, owners = self._tokens(among)
        terms, counts = _table(owners, index.term_of[tokens], len(among))
        uses = np.minimum(members @ counts, MOST_USES).astype(np.intp)
        totals = np.pad(self._terms[terms].cumsum(axis=1), ((0, 0), (1, 0)))
        matches = totals[np.arange(len(terms)), uses].sum(axis=1)
        pairs, counts = _table(owners, index.pair_of[tokens], len(among))
        matches += np.minimum(members @ counts, 1) @ self._pairs[pairs]
        return _SET_WORTH * 2 * matches / (index.sizes[sets].sum(axis=1) + self._reference_words)

    def gains(self, picked: Sequence[int], among: NDArray[np.intp]) -> NDArray:
        """The expected matches that each of `among` would add to `picked`, for each word."""
        index = self.index
        taken, _ = self._tokens(np.array(picked, np.intp))
        tokens, owners = self._tokens(among)
        terms, pairs = index.term_of[tokens], index.pair_of[tokens]
        used = np.bincount(index.term_of[taken], minlength=len(self._terms))
        uses = np.minimum(used[terms] + self._term_repeats[tokens], MOST_USES)
        is_new = self._is_first_pair[tokens] & ~np.isin(pairs, index.pair_of[taken])
        chances = self._weights[terms] * self._terms[terms, uses] + self._pairs[pairs] * is_new
        matches = np.bincount(owners, chances, len(among))
        return _GAIN_WORTH * matches / (index.sizes[among] + _OVERHEAD_WORDS)

    def _tokens(self, sentences: NDArray[np.intp]) -> tuple[NDArray, NDArray]:
        """The tokens of some sentences, and which of those each belongs to."""
        sizes = self.index.sizes[sentences]
        owners = np.arange(len(sentences)).repeat(sizes)
        shifts = self.index.starts[sentences] - (sizes.cumsum() - sizes)
        return np.arange(len(owners)) + shifts[owners], owners


def _earlier_in_sentence(index: TermIndex, kinds: NDArray) -> NDArray:
    """[T]: how many tokens of its kind stand before each in its sentence."""
    keys = index.sentence_of * len(kinds) + kinds
    order = np.argsort(keys, kind="stable")
    earlier = np.empty_like(order)
    earlier[order] = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
    return earlier


def _table(owners: NDArray, kinds: NDArray, rows: int) -> tuple[NDArray, NDArray]:
    """The kinds that occur, and each owner's count of each."""
    found, columns = np.unique(kinds, return_inverse=True)
    counts = np.zeros((rows, len(found)), np.float32)
    np.add.at(counts, (owners, columns), 1)
    return found, counts
