"""Pick a summary's sentences from their scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.codes import Code, shortfall
from ctrlsum_plugin.extraction.subsets import best_of_each_kind, subsets
from ctrlsum_plugin.text.words import ngrams, words

REDUNDANCY = ("trigram", "overlap", "none")
# What a pair of picks pays, in log-probability, for sharing all the bigrams of the shorter one.
_OVERLAP_COST = 2.0
_BLOCKED_COST = 1e3
_SHORTFALL_COST = 1e6
_SPARE_CANDIDATES = 10


@dataclass(frozen=True)
class Picker:
    redundancy: str = "trigram"
    required: Code | None = None
    """A code that the picks must meet, or come as near to as the document allows."""

    def __post_init__(self) -> None:
        if self.redundancy not in REDUNDANCY:
            raise InputError(f"--redundancy must be one of {', '.join(REDUNDANCY)}")

    def pick(
        self, scores: NDArray, sentences: Sequence[str], members: NDArray[np.bool_], k: int
    ) -> list[int]:
        """`k` indices in document order, from log-probabilities [N] and membership [N, 3].

        There are fewer only if the document has fewer sentences. Blank ones do not count, nor
        those scored minus infinity, nor repeats unless redundancy is `none`.
        """
        ranked = self._ranked(scores, sentences, members)
        if len(ranked) <= k:
            return sorted(ranked)
        texts = [sentences[i] for i in ranked]
        if self.redundancy == "trigram" and self.required is None:
            places = _block_trigrams(texts, k)
        else:
            places = self._search(scores[ranked].astype(np.float64), texts, members[ranked], k)
        return sorted(ranked[place] for place in places)

    def _ranked(self, scores: NDArray, sentences: Sequence[str], members: NDArray) -> list[int]:
        """The sentences that may be picked, best first."""
        usable = [i for i, text in enumerate(sentences) if text.strip() and np.isfinite(scores[i])]
        if self.redundancy != "none":
            # Of a sentence's copies, the one that does most for the required code stays.
            lacks = shortfall(members, self.required, 1)
            worst_first = sorted(usable, key=lambda i: (-lacks[i], scores[i], -i))
            usable = list({sentences[i]: i for i in worst_first}.values())
        return sorted(usable, key=lambda i: (-scores[i], i))

    def _search(self, scores: NDArray, texts: Sequence[str], members: NDArray, k: int) -> list[int]:
        """Try every small set that could settle the code, then add to the best one greedily."""
        size = min(k, max(3, 2 * sum(self.required or ())))
        pool = best_of_each_kind(scores, members, k + _SPARE_CANDIDATES, k if self._avoids else 2)
        scores, members = scores[pool], members[pool]
        costs = self._pair_costs([texts[i] for i in pool])
        core = best_of_each_kind(scores, members, _SPARE_CANDIDATES, 3 if self._avoids else 2)
        sets = core[subsets(len(core), size)]
        misses = shortfall(members[sets].sum(axis=1), self.required, k)
        if self._avoids:
            # What the sentences outside every sub-aspect cannot fill, this set has to.
            is_member = members.sum(axis=1) > 0
            misses += np.maximum(k - (~is_member).sum() - is_member[sets].sum(axis=1), 0)
        totals = scores[sets].sum(axis=1) - _SHORTFALL_COST * misses
        for first, second in combinations(range(size), 2):
            totals -= costs[sets[:, first], sets[:, second]]
        picked = sets[totals.argmax()].tolist()
        while len(picked) < k:
            misses = shortfall(members[picked].sum(axis=0) + members, self.required, k)
            gains = scores - costs[picked].sum(axis=0) - _SHORTFALL_COST * misses
            gains[picked] = -np.inf
            picked.append(gains.argmax())
        return pool[picked].tolist()

    @property
    def _avoids(self) -> bool:
        return self.required == Code()

    def _pair_costs(self, texts: Sequence[str]) -> NDArray:
        if self.redundancy == "none":
            return np.zeros((len(texts), len(texts)))
        tokens = [words(text) for text in texts]
        grams = [set(ngrams(row, 3 if self.redundancy == "trigram" else 2)) for row in tokens]
        shared = np.array([[len(one & other) for other in grams] for one in grams])
        if self.redundancy == "trigram":
            return _BLOCKED_COST * (shared > 0)
        sizes = np.array([max(len(row), 1) for row in tokens])
        return _OVERLAP_COST * shared / np.minimum(sizes[:, None], sizes)


def _block_trigrams(ranked: Sequence[str], k: int) -> list[int]:
    """Go down the ranking, passing over a sentence that shares three words in a row with a pick.
    If too few are left, the best of those passed over make up the number."""
    picked: list[int] = []
    blocked: list[int] = []
    seen: set[tuple[str, ...]] = set()
    for place, text in enumerate(ranked):
        trigrams = ngrams(words(text), 3)
        if seen.isdisjoint(trigrams):
            picked.append(place)
            seen.update(trigrams)
        else:
            blocked.append(place)
        if len(picked) == k:
            break
    return (picked + blocked)[:k]
