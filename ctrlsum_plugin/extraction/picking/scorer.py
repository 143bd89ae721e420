"""The value of a set of sentences: a weighted sum of its features.

`term_selector` learns the weights, so they are stored in its model folder. Shapes: N sentences,
C candidates among them, B sets of those, F features.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.text.words import ngrams, words

FEATURES = {
    # Of each sentence: the network's log-probability and probability of picking it, its
    # log-probability of being prose, how many words it has under ten, and its share of filler.
    "log_probability": 1.0,
    "probability": 0.0,
    "prose": 1.0,
    "brevity": -2.0,
    "filler": -15.0,
    # Of the set: expected ROUGE-1 and ROUGE-2, where 2 is a point, and its length.
    "unigrams": 1.0,
    "bigrams": 0.25,
    "length": 0.0,
    # Picks that refer back to a sentence which is left out, and a first pick that does so.
    "anaphora": -8.0,
    "poor_opening": -24.0,
    # A first pick that is not the text's first sentence, and picks that lie close together.
    "late_opening": -2.0,
    "crowding": 0.0,
}
"""Each feature, and its weight before training. A folder stores the differences from these."""
OF_SENTENCES = 5
_BREVITY = list(FEATURES).index("brevity")
CONTEXTS = ("always", "word_budget", "long_document", "conversation")
"""Each adds a row of differences, as far as it holds."""
# What a pair of picks pays under `--redundancy overlap` for sharing all of the shorter's bigrams.
_OVERLAP_COST = 2.0

Indices = NDArray[np.intp]
Sets = NDArray[np.bool_]
"""[B, C]: which candidates each set has."""


def weights_of(**named: float) -> NDArray:
    """[F], with zero for each feature that is not named."""
    return np.array([named.get(name, 0.0) for name in FEATURES])


def long_document_weight(word_count: int) -> float:
    """0 up to the length of a news article, rising to 1 at that of a report."""
    return min(max(word_count / 1000 - 1, 0), 1)


@dataclass(frozen=True)
class SetScorer:
    """For one document. By default a set is worth the sum of its sentences' scores."""

    scores: NDArray
    """[N]: each sentence's log-probability of being picked."""
    redundancy: str = "trigram"
    weights: NDArray = field(default_factory=lambda: weights_of(log_probability=1))
    sentence_features: NDArray | None = None
    """[N, OF_SENTENCES], if there is more to say than the scores."""
    coverage: ExpectedRouge | None = None
    anaphora: NDArray | None = None
    """[N], from 0 to 1: how surely each sentence refers back to the one before."""
    asides: NDArray[np.bool_] | None = None
    """[N]: captions and fragments, which are picked only where prose cannot do."""
    favoured: NDArray[np.bool_] | None = None
    """[N, 3]: the members of each sub-aspect as the network sees them."""

    def features_of(self, among: Indices) -> NDArray:
        """[among, OF_SENTENCES]"""
        if self.sentence_features is None:
            return np.pad(self.scores[among, None], ((0, 0), (0, OF_SENTENCES - 1)))
        return self.sentence_features[among]

    def values_of(self, among: Indices) -> NDArray:
        """What each sentence is worth alone."""
        return self.features_of(among) @ self.weights[:OF_SENTENCES]


class SetFeatures:
    """A scorer's tables for a few candidates, from which many sets of them are scored at once."""

    def __init__(
        self,
        scorer: SetScorer,
        candidates: Indices,
        shares: NDArray,
        places: NDArray,
        first: int,
        k: float,
        budget: int,
    ) -> None:
        """A candidate counts by its share [C] of the summary's length, and lies at a place [C]
        from 0 to 1. `first` opens the text, and a summary has about `k` sentences. A `budget`
        of words is taken for the length of the reference that its asker has in mind."""
        self._shares, self._k = shares.astype(np.float32), k
        self._own = scorer.features_of(candidates)
        self._weighted = self._own * shares[:, None]
        self._coverage = scorer.coverage and scorer.coverage.among(candidates, budget)
        self._is_late = candidates > first
        self._anaphora = np.zeros(len(candidates))
        if scorer.anaphora is not None:
            self._anaphora = scorer.anaphora[candidates] * self._is_late
        self._follows = np.diff(candidates) == 1
        # Evenly spread picks are 1/k apart.
        nearness = 1 - abs(places[:, None] - places) * max(k, 2) / 2
        self._nearness = np.triu(nearness.clip(min=0), 1).astype(np.float32)

    def __call__(self, sets: Sets) -> NDArray:
        """[B, F]. All grow with `k`, so that one set of weights serves any length."""
        members = sets.astype(np.float32)
        own = self._k * (members @ self._weighted) / (members @ self._shares).clip(min=1)[:, None]
        # A scrap is as bad however small its share.
        own[:, _BREVITY] = members @ self._own[:, _BREVITY]
        rouge = self._coverage(members) if self._coverage else np.zeros((len(sets), 3))
        is_orphan = sets.copy()
        is_orphan[:, 1:] &= ~(sets[:, :-1] & self._follows)
        opening = sets.argmax(axis=1)
        return np.column_stack(
            [
                own,
                rouge * rouge_scale(self._k),
                is_orphan @ self._anaphora,
                self._anaphora[opening],
                self._is_late[opening],
                pair_sums(members, self._nearness),
            ]
        )


def rouge_scale(k: float) -> NDArray:
    """For ROUGE-1, ROUGE-2 and the length in words, in a summary of `k` sentences."""
    return np.array([200 * max(k / 3, 1), 200 * max(k / 3, 1), 0.1])


def pair_sums(members: NDArray, table: NDArray) -> NDArray:
    """[B]: the sum of a table [C, C] over each set's pairs."""
    return np.einsum("bc,bc->b", members @ table, members)


def repetition(sentences: list[str], redundancy: str) -> tuple[NDArray, NDArray]:
    """[C, C] twice, above the diagonal: whether two sentences block each other, and what they
    cost together. Expected ROUGE needs neither, since a repeat earns nothing."""
    nothing = np.zeros((len(sentences), len(sentences)), np.float32)
    if redundancy not in ("trigram", "overlap"):
        return nothing, nothing
    tokens = list(map(words, sentences))
    grams = [set(ngrams(own, 3 if redundancy == "trigram" else 2)) for own in tokens]
    shared = np.triu([[len(one & other) for other in grams] for one in grams], 1)
    if redundancy == "trigram":
        return nothing + (shared > 0), nothing
    sizes = np.array([max(len(own), 1) for own in tokens])
    return nothing, _OVERLAP_COST * shared / np.minimum.outer(sizes, sizes)
