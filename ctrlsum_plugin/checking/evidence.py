"""Find the sentences that bear on a claim, by shared words and by words of like meaning."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.checking.facts.terms import MINOR, NOT, Sentence

WordVectors = Callable[[Sequence[str]], NDArray]
"""[N, D], each of length 1."""

_NO_CLUE = MINOR | {NOT}
_MOST_SENTENCES = 6
_LEAST_GAIN = 0.04
"""The share of a claim that a further sentence must cover to count as evidence."""
_UNLIKE, _ALIKE = 0.2, 0.55
"""Words whose cosine is at the first are unrelated, and at the second they are synonyms."""
_SYNONYM = 0.8
"""What a synonym counts for, where the word itself has 1."""
_MOST_SYNONYMS = 4
_LEAST_LIKENESS = 0.3
"""A claim with no word as near as this to one of the source has no evidence."""


class Evidence(NamedTuple):
    sentences: list[int]
    """The best first."""
    gains: list[float]
    """The share of the claim that each adds to those before it."""
    likeness: NDArray
    """For each of the claim's words of content, from 0 to 1: how nearly the source has it."""


class Retriever:
    """Greedy alignment, as in AIR (Yadav et al. 2020): each sentence is chosen for the words of
    the claim that those before it left uncovered."""

    def __init__(self, sentences: Sequence[Sentence], word_vectors: WordVectors) -> None:
        self._count, self._word_vectors = len(sentences), word_vectors
        self._lengths = np.array([len(sentence.terms) for sentence in sentences])
        self.holders: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        """The sentences that hold each run of one, two or three terms."""
        spellings: dict[str, str] = {}
        for number, sentence in enumerate(sentences):
            for gram in sentence.grams:
                self.holders[gram].append(number)
            spellings |= sentence.spellings
        self._terms = [term for term in spellings if term not in _NO_CLUE]
        self._vectors = word_vectors([spellings[term] for term in self._terms])

    def find(self, claim: Sentence) -> Evidence:
        # Any sentence may have a "not". But "So it was." has only minor words to be found by.
        terms = [term for term in dict.fromkeys(claim.terms) if term not in _NO_CLUE]
        pairs = [
            pair
            for pair in dict.fromkeys(pairwise(claim.terms))
            if pair in self.holders and not (terms and _NO_CLUE.issuperset(pair))
        ]
        terms = terms or list(dict.fromkeys(claim.terms))
        matches = np.zeros((len(terms) + len(pairs), self._count), np.float32)
        self._match_by_meaning(claim, terms, matches)
        for row, gram in zip(matches, [*zip(terms), *pairs], strict=True):
            row[self.holders.get(gram, [])] = 1
        likeness = matches[: len(terms)].max(1, initial=0)
        if likeness.max(initial=0) < _LEAST_LIKENESS:
            return Evidence([], [], likeness)
        rarity = np.log1p(self._count / matches.sum(1).clip(min=1))
        rarity[len(terms) :] /= 2
        return Evidence(*self._greedy(matches * rarity[:, None], rarity.sum()), likeness)

    def _match_by_meaning(self, claim: Sentence, terms: Sequence[str], matches: NDArray) -> None:
        rows = [row for row, term in enumerate(terms) if term in claim.spellings]
        vectors = self._word_vectors([claim.spellings[terms[row]] for row in rows])
        for row, cosines in zip(rows, vectors @ self._vectors.T, strict=True):
            # The nearest comes last, so that it has the last word on a sentence.
            for at in np.argsort(cosines)[-_MOST_SYNONYMS:]:
                likeness = np.interp(cosines[at], (_UNLIKE, _ALIKE), (0, _SYNONYM))
                matches[row, self.holders[self._terms[at],]] = likeness

    def _greedy(self, worth: NDArray, whole: float) -> tuple[list[int], list[float]]:
        chosen, gains, covered = list[int](), list[float](), np.zeros((len(worth), 1))
        # Of two sentences that cover as much, the shorter is the nearer.
        left = -1e-6 * self._lengths
        while len(chosen) < min(_MOST_SENTENCES, self._count):
            new = (worth - covered).clip(min=0).sum(0)
            best = int(np.argmax(new + left))
            if new[best] <= (_LEAST_GAIN * whole if chosen else 0):
                break
            chosen.append(best)
            gains.append(float(new[best] / whole))
            covered = np.maximum(covered, worth[:, [best]])
            left[best] = -math.inf
        return chosen, gains
