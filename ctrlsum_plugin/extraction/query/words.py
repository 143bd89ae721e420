"""Sentences as bags of stems, in any language."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from ctrlsum_plugin.text.stemming import snowball_stem
from ctrlsum_plugin.text.words import UNSPACED, words

_IS_UNSPACED = regex.compile(f"[{UNSPACED}]").match
# In every language, short words are mostly function words. From this length on, a word has full
# weight.
_FULL_WORD = 6


def stems_in(text: str, language: str) -> list[str]:
    """In a script without spaces, each pair of characters counts as a word too."""
    found = words(text)
    stems = [snowball_stem(word, language) for word in found]
    if text.isascii():
        return stems
    return stems + [a + b for a, b in pairwise(found) if _IS_UNSPACED(a) and _IS_UNSPACED(b)]


def weight_of(stem: str) -> float:
    """From 0 to 1: how much a stem is likely to say, by its length."""
    return min(len(stem) / (2 if _IS_UNSPACED(stem) else _FULL_WORD), 1) ** 2


class WordIndex:
    """An inverted index. N sentences, V stems."""

    def __init__(self, sentences: Sequence[str], languages: Sequence[str]) -> None:
        rows = [dict.fromkeys(row) for row in map(stems_in, sentences, languages)]
        self.stems = {stem: n for n, stem in enumerate(dict.fromkeys(chain.from_iterable(rows)))}
        self._stem_of = np.array([self.stems[stem] for row in rows for stem in row], np.intp)
        self._sentence_of = np.arange(len(rows)).repeat(list(map(len, rows)))
        self._postings = self._sentence_of[np.argsort(self._stem_of, kind="stable")]
        self._counts = np.bincount(self._stem_of, minlength=len(self.stems))
        self._ends = self._counts.cumsum()
        self.size = len(rows)

    def postings(self, stem: str) -> NDArray[np.intp]:
        """The sentences that have a stem."""
        return self._postings_of(self.stems[stem]) if stem in self.stems else self._postings[:0]

    def cosines(self, sentence: int) -> NDArray:
        """[N]: between one sentence and each."""
        squares, norms = self._weights
        start, end = np.searchsorted(self._sentence_of, [sentence, sentence + 1])
        products = np.zeros(self.size)
        for stem in self._stem_of[start:end].tolist():
            products[self._postings_of(stem)] += squares[stem]
        return products / (norms * norms[sentence]).clip(min=1e-9)

    def _postings_of(self, stem: int) -> NDArray[np.intp]:
        return self._postings[self._ends[stem] - self._counts[stem] : self._ends[stem]]

    @cached_property
    def _weights(self) -> tuple[NDArray, NDArray]:
        """Each stem's squared weight [V], and each sentence's norm [N]. Rarity is left out,
        since among reports of one event the common words are those that matter."""
        squares = np.array(list(map(weight_of, self.stems)))
        return squares, np.sqrt(np.bincount(self._sentence_of, squares[self._stem_of], self.size))
