"""A document's words as numbers.

A token is a word where it stands, a term is a stem, and a pair is two terms in a row. Shapes:
T tokens, V terms, P pairs, N sentences.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.text.stemming import snowball_stem
from ctrlsum_plugin.text.words import words


class TermIndex:
    def __init__(self, sentences: Sequence[str]) -> None:
        rows = list(map(stems, sentences))
        tokens = list(chain.from_iterable(rows))
        self.terms = {stem: number for number, stem in enumerate(dict.fromkeys(tokens))}
        self.term_of = np.fromiter(map(self.terms.__getitem__, tokens), np.int64, len(tokens))
        self.sizes = np.array(list(map(len, rows)), np.int64)
        self.starts = self.sizes.cumsum() - self.sizes
        self.sentence_of = np.arange(len(rows)).repeat(self.sizes)
        self.place = np.arange(len(tokens)) - self.starts[self.sentence_of]
        # A token ends a pair. The first of a sentence makes one with the sentence's start.
        before = np.where(self.place > 0, np.roll(self.term_of, 1), -1)
        self._pair_keys, self.pair_firsts, self.pair_of = np.unique(
            before * len(self.terms) + self.term_of, return_index=True, return_inverse=True
        )

    @cached_property
    def earlier_uses(self) -> NDArray[np.int64]:
        """[T]: how often each token's term stands before it in its sentence."""
        keys = self.sentence_of * len(self.terms) + self.term_of
        order = np.argsort(keys, kind="stable")
        earlier = np.empty_like(order)
        earlier[order] = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
        return earlier

    def counts_in(self, text: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """How often another text has each term [V], and whether it has each pair [P]."""
        numbers = [self.terms.get(stem, -1) for stem in stems(text)]
        known = Counter(number for number in numbers if number >= 0)
        counts = np.zeros(len(self.terms), np.int64)
        counts[list(known)] = list(known.values())
        keys = [a * len(counts) + b for a, b in pairwise(numbers) if a >= 0 and b >= 0]
        return counts, np.isin(self._pair_keys, keys).astype(np.int64)


def stems(text: str) -> list[str]:
    return [snowball_stem(word, "porter") if len(word) > 3 else word for word in words(text)]
