"""Find the sentences that bear on a claim, by shared words and by words of like meaning."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.checking.facts.terms import NOT, STOP_TERMS, Sentence

WordVectors = Callable[[Sequence[str]], NDArray]
"""Maps N words to their unit vectors [N, D]."""

_UNINFORMATIVE = STOP_TERMS | {NOT}
_MAX_SENTENCES = 6
_MIN_GAIN = 0.04
"""The share of a claim that a further sentence must cover to count as evidence."""
_UNRELATED_COSINE, _SYNONYM_COSINE = 0.2, 0.55
"""Words count as unrelated up to the first cosine, and as synonyms from the second."""
_SYNONYM_WEIGHT = 0.8
"""The weight of a match by a synonym. An exact match has 1."""
_MAX_SYNONYMS = 4
_MIN_SIMILARITY = 0.3
"""A claim has no evidence if none of its words is this similar to a word of the source."""


class Evidence(NamedTuple):
    sentences: list[int]
    """Their indices, best first."""
    gains: list[float]
    """The share of the claim that each sentence covers beyond those before it."""
    similarity: NDArray
    """For each content word of the claim, its best match in the source, from 0 to 1."""


class Retriever:
    """Greedy alignment, as in AIR (Yadav et al. 2020): each sentence is chosen for the words of
    the claim that those before it left uncovered."""

    def __init__(self, sentences: Sequence[Sentence], word_vectors: WordVectors) -> None:
        self._count, self._word_vectors = len(sentences), word_vectors
        self._lengths = np.array([len(sentence.terms) for sentence in sentences])
        self.postings: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        """An inverted index from each n-gram of up to three terms to the sentences that hold it."""
        spellings: dict[str, str] = {}
        for number, sentence in enumerate(sentences):
            for gram in sentence.grams:
                self.postings[gram].append(number)
            spellings |= sentence.spellings
        self._terms = [term for term in spellings if term not in _UNINFORMATIVE]
        self._vectors = word_vectors([spellings[term] for term in self._terms])

    def find(self, claim: Sentence) -> Evidence:
        # Stop words and negations are no evidence, unless the claim has nothing else: "So it was."
        terms = [term for term in dict.fromkeys(claim.terms) if term not in _UNINFORMATIVE]
        pairs = [
            pair
            for pair in dict.fromkeys(pairwise(claim.terms))
            if pair in self.postings and not (terms and _UNINFORMATIVE.issuperset(pair))
        ]
        terms = terms or list(dict.fromkeys(claim.terms))
        matches = np.zeros((len(terms) + len(pairs), self._count), np.float32)
        self._match_by_meaning(claim, terms, matches)
        for row, gram in zip(matches, [*zip(terms), *pairs], strict=True):
            row[self.postings.get(gram, [])] = 1
        similarity = matches[: len(terms)].max(1, initial=0)
        if similarity.max(initial=0) < _MIN_SIMILARITY:
            return Evidence([], [], similarity)
        idf = np.log1p(self._count / matches.sum(1).clip(min=1))
        idf[len(terms) :] /= 2
        return Evidence(*self._greedy(matches * idf[:, None], idf.sum()), similarity)

    def _match_by_meaning(self, claim: Sentence, terms: Sequence[str], matches: NDArray) -> None:
        rows = [row for row, term in enumerate(terms) if term in claim.spellings]
        vectors = self._word_vectors([claim.spellings[terms[row]] for row in rows])
        for row, cosines in zip(rows, vectors @ self._vectors.T, strict=True):
            # The most similar word comes last, so that it overwrites the others' weights.
            for at in np.argsort(cosines)[-_MAX_SYNONYMS:]:
                similarity = np.interp(
                    cosines[at], (_UNRELATED_COSINE, _SYNONYM_COSINE), (0, _SYNONYM_WEIGHT)
                )
                matches[row, self.postings[self._terms[at],]] = similarity

    def _greedy(self, weights: NDArray, total: float) -> tuple[list[int], list[float]]:
        chosen, gains, covered = list[int](), list[float](), np.zeros((len(weights), 1))
        # The shorter sentence wins a tie.
        left = -1e-6 * self._lengths
        while len(chosen) < min(_MAX_SENTENCES, self._count):
            new = (weights - covered).clip(min=0).sum(0)
            best = int(np.argmax(new + left))
            if new[best] <= (_MIN_GAIN * total if chosen else 0):
                break
            chosen.append(best)
            gains.append(float(new[best] / total))
            covered = np.maximum(covered, weights[:, [best]])
            left[best] = -math.inf
        return chosen, gains
