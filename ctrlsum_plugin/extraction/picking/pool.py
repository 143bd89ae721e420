"""The sentences that may be picked, what each is worth, and what two cost together."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, shortfall
from ctrlsum_plugin.extraction.control.membership import LEAD_SENTENCES
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.leaning import needs_context, presuming
from ctrlsum_plugin.text.words import count_words, ngrams, words

Indices = NDArray[np.intp]

BLOCKED_COST = 1e3
SHORTFALL_COST = 1e6
# What a pair of picks pays for sharing all the bigrams of the shorter one.
_OVERLAP_COST = 2.0
# Most spoken sentences open with "so" or "and", and stand alone all the same.
_SPOKEN_LEANING = 0.25
_NO_SCRAP = 10
# Of the cost of presuming. An article's later sentences presume things that no pattern shows.
_ANY_LATE_START = 0.1


class Coverage(Protocol):
    """A network's own view of how much sentences say together."""

    def of_sets(self, sets: Indices) -> NDArray:
        """[M] for sets [M, k]."""

    def gains(self, picked: Sequence[int], among: Indices) -> NDArray:
        """What each of `among` would add to `picked`."""


@dataclass(frozen=True)
class Manner:
    """How picks are weighed beyond their own scores."""

    redundancy: str = "trigram"
    leaning_cost: float = 0.0
    """Paid by a pick that leans on the sentence before it, unless that is picked too."""
    crowding_cost: float = 0.0
    """Paid by two picks from the same spot of a long document."""
    coverage: Coverage | None = None
    opening_cost: float = 0.0
    """Paid by a summary that starts with a sentence which takes something as known."""
    aside_score: float = -np.inf
    """A sentence scored no higher is no prose, and does not serve to fill a number of words."""
    scrap_cost: float = 0.0
    """Paid by a pick for each word that it has under ten."""
    seeks_aspects: bool = True
    """Whether each sub-aspect's best sentences are tried, besides the best of all. Without them,
    the picks are the same whether or not the document has vectors."""

    @property
    def follows_scores(self) -> bool:
        """Whether only the best-scored sentences need be looked at."""
        return not (self.leaning_cost or self.crowding_cost or self.coverage or self.opening_cost)


def longness(word_count: int) -> float:
    """0 up to the length of a news article, rising to 1 at that of a report."""
    return min(max(word_count / 1000 - 1, 0), 1)


def best_first(values: NDArray) -> Indices:
    """Leaves out those at minus infinity."""
    return np.argsort(-values, kind="stable")[: np.isfinite(values).sum()]


class Pool:
    """A document, or its sentences from `start`, ready for picking. Indices count from `start`."""

    def __init__(
        self,
        document: EncodedDocument,
        scores: NDArray,
        manner: Manner,
        code: Code | None = None,
        start: int = 0,
    ) -> None:
        """A sentence scored minus infinity is never picked. Picks must meet `code`, or come as
        near to it as the document allows."""
        span = slice(start, start + len(scores))
        self.scores, self.manner, self.code = scores.astype(np.float64), manner, code
        self.sentences = document.sentences[span]
        if manner.scrap_cost:
            self.scores -= manner.scrap_cost * (_NO_SCRAP - self.sizes).clip(min=0)
        self.ranked = best_first(self.scores)
        self.sections = np.array(document.layout.sections[span] or [0] * len(scores))
        self._start, self._rows = start, document.rows[span]
        self._added = [members[span] for members in document.added.values()]
        self._spoken = bool(document.layout.speakers)
        self._centrality_rank = np.argsort(np.argsort(-self._rows["centrality"], kind="stable"))
        self._grams: dict[int, tuple[set[tuple[str, ...]], int]] = {}

    def rescored(self, scores: NDArray, code: Code | None) -> "Pool":
        other = copy(self)
        other.scores, other.ranked, other.code = scores, best_first(scores), code
        return other

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.array([count_words(text) for text in self.sentences], dtype=np.int64)

    @cached_property
    def _needs_context(self) -> NDArray[np.bool_]:
        return np.array(list(map(needs_context, self.sentences)), bool)

    @cached_property
    def leaning(self) -> NDArray:
        """[N]: what each sentence pays if the one before it is not picked."""
        cost = self.manner.leaning_cost * (_SPOKEN_LEANING if self._spoken else 1)
        costs = float(cost) * self._needs_context if cost else np.zeros(len(self.sentences))
        costs[:1] = 0
        return costs

    @cached_property
    def opening(self) -> NDArray:
        """[N]: what each sentence pays if it is the summary's first."""
        if self._spoken or not self.manner.opening_cost:
            return np.zeros(len(self.sentences))
        late = _ANY_LATE_START * (1 - longness(self.sizes.sum()))
        costs = (np.array(presuming(self.sentences), bool) | self._needs_context) + late
        # The text's own start, after any captions, presumes nothing.
        costs[: np.argmax(self.scores > self.manner.aside_score) + 1] = 0
        return self.manner.opening_cost * costs

    def members(self, among: Indices | Sequence[int], k: int) -> NDArray[np.bool_]:
        """[among, sub-aspects]: the rows of `membership` for a summary of `k` sentences."""
        among = np.asarray(among, np.intp)
        central = self._centrality_rank[among] < k
        own = [central, self._rows["on_hull"][among], among < LEAD_SENTENCES]
        return np.stack([*own, *(members[among] for members in self._added)], axis=-1)

    def misses(self, picked: Sequence[int]) -> int:
        """By how many sentences a summary misses the code."""
        held = self.members(picked, len(picked)).sum(axis=0)
        return int(shortfall(held, self.code, len(picked)))

    def set_values(self, sets: Indices) -> NDArray | float:
        coverage = self.manner.coverage
        return coverage.of_sets(sets + self._start) if coverage else 0.0

    def gains(self, picked: Sequence[int], among: Indices) -> NDArray | float:
        coverage, start = self.manner.coverage, self._start
        return coverage.gains([start + i for i in picked], among + start) if coverage else 0.0

    def pair_costs(self, pick: int, among: Indices, k: float) -> NDArray:
        """What each of `among` pays for standing beside `pick`, in a summary of about `k`."""
        costs = self._repetition(pick, among)
        if self._crowding_cost:
            # Evenly spread picks are 1/k apart.
            nearness = 1 - abs(self._places[among] - self._places[pick]) * max(k, 2) / 2
            costs += self._crowding_cost * nearness.clip(min=0)
        return costs

    def _repetition(self, pick: int, among: Indices) -> NDArray:
        if self.manner.redundancy not in ("trigram", "overlap"):
            return np.zeros(len(among))
        own, size = self._grams_of(pick)
        others = list(map(self._grams_of, among.tolist()))
        shared = np.array([len(own & grams) for grams, _ in others])
        if self.manner.redundancy == "trigram":
            return BLOCKED_COST * (shared > 0)
        return _OVERLAP_COST * shared / np.minimum(size, [length for _, length in others])

    def _grams_of(self, index: int) -> tuple[set[tuple[str, ...]], int]:
        if index not in self._grams:
            tokens = words(self.sentences[index])
            n = 3 if self.manner.redundancy == "trigram" else 2
            self._grams[index] = set(ngrams(tokens, n)), max(len(tokens), 1)
        return self._grams[index]

    @cached_property
    def _crowding_cost(self) -> float:
        return self.manner.crowding_cost and self.manner.crowding_cost * longness(self.sizes.sum())

    @cached_property
    def _places(self) -> NDArray:
        """[N], from 0 to 1. Where there are headings, they make up half of the distance."""
        by_words = self.sizes.cumsum() / max(self.sizes.sum(), 1)
        headings = np.unique(self.sections, return_inverse=True)[1]
        return (by_words + headings / headings[-1]) / 2 if headings[-1] else by_words
