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
    # Summed over the sentences: the network's log-probability and probability of picking one, its
    # log-probability of being prose, how many words it is short of ten, and its share of filler.
    "log_probability": 1.0,
    "probability": 0.0,
    "prose": 1.0,
    "brevity": -2.0,
    "filler": -15.0,
    # For the whole set: expected ROUGE-1 and ROUGE-2, scaled so that a point of ROUGE is 2, and the
    # length in words.
    "unigrams": 1.0,
    "bigrams": 0.25,
    "length": 0.0,
    # The number of picks that refer back to a sentence that is left out, and whether the first
    # does.
    "anaphora": -8.0,
    "poor_opening": -24.0,
    # Whether the summary skips the text's first sentence, and how close together the picks lie.
    "late_opening": -2.0,
    "crowding": 0.0,
}
"""Each feature, and its weight before training. A folder stores the differences from these."""
SENTENCE_FEATURE_COUNT = 5
_BREVITY = list(FEATURES).index("brevity")
CONTEXTS = ("always", "word_budget", "long_document", "conversation")
"""Each context has a learnt row of differences, which is added in proportion to how far the context
applies."""
# Under `--redundancy overlap`, the penalty for two picks that share all of the shorter one's
# bigrams.
_OVERLAP_COST = 2.0

Indices = NDArray[np.intp]
Sets = NDArray[np.bool_]
"""[B, C]: which candidates each set has."""


def weights_of(**named: float) -> NDArray:
    """A vector of weights [F], with zero for each feature that is not named."""
    return np.array([named.get(name, 0.0) for name in FEATURES])


def long_document_weight(word_count: int) -> float:
    """0 up to the length of a news article, rising to 1 at that of a report."""
    return min(max(word_count / 1000 - 1, 0), 1)


@dataclass(frozen=True)
class SetScorer:
    """Scores sets of one document's sentences. By default, a set's score is the sum of its
    sentences' scores."""

    scores: NDArray
    """[N]: each sentence's log-probability of being picked."""
    redundancy: str = "trigram"
    weights: NDArray = field(default_factory=lambda: weights_of(log_probability=1))
    sentence_features: NDArray | None = None
    """[N, SENTENCE_FEATURE_COUNT]: the first of `FEATURES`. A network that gives only scores has
    none."""
    coverage: ExpectedRouge | None = None
    anaphora: NDArray | None = None
    """[N], from 0 to 1: how surely each sentence refers back to the one before."""
    is_fragment: NDArray[np.bool_] | None = None
    """[N]: which sentences are captions or fragments. They are picked only if the prose is too
    short."""
    favoured: NDArray[np.bool_] | None = None
    """[N, 3]: the network's estimate of which sentences belong to each sub-aspect."""

    def features_of(self, among: Indices) -> NDArray:
        """[among, SENTENCE_FEATURE_COUNT]"""
        if self.sentence_features is None:
            return np.pad(self.scores[among, None], ((0, 0), (0, SENTENCE_FEATURE_COUNT - 1)))
        return self.sentence_features[among]

    def values_of(self, among: Indices) -> NDArray:
        """The score of each of these sentences by itself."""
        return self.features_of(among) @ self.weights[:SENTENCE_FEATURE_COUNT]


class SetFeatures:
    """Computes the features of many sets of the same few candidates at once."""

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
        """`shares` [C] is how much of the summary's length each candidate takes, and `places` [C]
        is where it lies in the text, from 0 to 1. `first` is the text's first sentence, and `k` is
        roughly how many sentences a summary has. A `budget` of words is taken as the reference's
        length."""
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
        """The sets' features [B, F]. They all grow with `k`, so that one set of weights serves any
        length."""
        members = sets.astype(np.float32)
        own = self._k * (members @ self._weighted) / (members @ self._shares).clip(min=1)[:, None]
        # A very short sentence is penalized in full, however little of the length it takes.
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
    """The scales of ROUGE-1, ROUGE-2 and the length in words, in a summary of `k` sentences."""
    return np.array([200 * max(k / 3, 1), 200 * max(k / 3, 1), 0.1])


def pair_sums(members: NDArray, table: NDArray) -> NDArray:
    """[B]: the sum of a table [C, C] over each set's pairs."""
    return np.einsum("bc,bc->b", members @ table, members)


def repetition(sentences: list[str], redundancy: str) -> tuple[NDArray, NDArray]:
    """Two upper-triangular tables [C, C]: whether two sentences block each other, and the penalty
    for picking both. Expected ROUGE needs neither, since repeated words earn nothing."""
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
