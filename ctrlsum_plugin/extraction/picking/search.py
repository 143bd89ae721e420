"""Find the best set of sentences that has the requested length and meets the control code.

One beam search serves a number of sentences, a number of words and every code. It goes through the
candidates in order, and each set either takes the next one or skips it. The beam keeps the best
sets for each length and for each count of the code's members, so that sets which can still meet the
constraints are not crowded out. With few candidates, the search is exhaustive.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, members_needed, shortfall
from ctrlsum_plugin.extraction.picking.parts import parts_of
from ctrlsum_plugin.extraction.picking.pool import FRAGMENT, REPEAT, CandidatePool
from ctrlsum_plugin.extraction.picking.scorer import (
    Indices,
    SetFeatures,
    Sets,
    pair_sums,
    repetition,
)
from ctrlsum_plugin.text.words import ngrams, words

FULL = 0.85
"""The share of its words that a summary uses, where some set of sentences does."""
_BEAM, _UNPRUNED = 96, 512
_LENGTH_STEPS = 24
# The penalty for a summary that meets the code only thanks to rounding errors in the vectors.
_NOISE_COST = 400.0


def pick(pool: CandidatePool, room: int, by_words: bool) -> list[int]:
    """The indices of `room` sentences, or of at most `room` words, in document order. If nothing
    fits, this is the shortest sentence, with its lead-ins."""
    sizes = pool.sizes if by_words else np.ones_like(pool.sizes)
    everything = sorted({i for each in pool.eligible.tolist() for i in pool.with_lead_ins(each)})
    costs = sizes[everything]
    if costs.sum() <= room and not (by_words and pool.misses(everything)):
        return everything
    totals = pool.costs_with_lead_ins(sizes)
    ranked, fits = pool.ranked, totals[pool.eligible] <= room
    # The best answer to a question is not passed over because it needs its lead-in.
    if pool.is_focused and not by_words and pool.code is None and totals[ranked[0]] > room:
        return sorted(pool.with_lead_ins(int(ranked[0])))
    if not fits.any():
        order = pool.eligible if by_words else ranked
        return sorted(pool.with_lead_ins(int(order[totals[order].argmin()])))
    pool = replace(pool, eligible=pool.eligible[fits])
    room = min(room, int(costs.sum()))
    parts = parts_of(pool, room, by_words)
    # The more sentences a summary has, the more count as central. So the estimate of their number
    # errs on the side that makes the code harder to meet.
    caution = 2 if pool.code == Code() else 0.5
    count = math.ceil(caution * room / costs.mean().clip(min=1)) if by_words else room
    picked: list[int] = []
    for part, share in parts:
        search = BeamSearch(pool, part, share, by_words, picked, count if len(parts) > 1 else None)
        picked += search.candidates[search.best_sets()[0]].tolist() if search.has_room else []
    return sorted(picked)


def block_trigrams(pool: CandidatePool, k: int) -> list[int]:
    """Go down the ranking, passing over a sentence that shares three words in a row with a pick.
    If too few are left, the best of those passed over make up the number."""
    picked: list[int] = []
    blocked: list[int] = []
    seen: set[tuple[str, ...]] = set()
    for index in pool.ranked.tolist():
        trigrams = ngrams(words(pool.sentences[index]), 3)
        if seen.isdisjoint(trigrams):
            picked.append(index)
            seen.update(trigrams)
        else:
            blocked.append(index)
        if len(picked) == k:
            break
    return sorted((picked + blocked)[:k])


class BeamSearch:
    def __init__(
        self,
        pool: CandidatePool,
        part: Indices,
        share: int,
        by_words: bool,
        earlier: Sequence[int] = (),
        total_k: int | None = None,
    ) -> None:
        """Search `part` for picks to add to the `earlier` ones, up to `share` words or sentences in
        all. `total_k` is the expected number of sentences in a summary that has other parts."""
        self._pool, self._by_words, self._earlier = pool, by_words, np.array(earlier, np.intp)
        used = int(self._costs_of(self._earlier).sum())
        self._room = share - used
        self._least = math.ceil(FULL * self._room) if by_words else self._room
        part = part[self._costs_of(part) <= self._room]
        self.has_room = bool(len(part))
        if not self.has_room:
            return
        usual = self._costs_of(pool.ranked[np.isin(pool.ranked, part)][:12]).mean().clip(min=1)
        self.k = self._room / usual
        self._is_whole, self._total_k = total_k is None, total_k or max(round(self.k), 1)
        self._steps = pool.candidates(part, self.k, self._total_k, by_words).tolist()
        chains = [set(pool.with_lead_ins(step)).difference(earlier) for step in self._steps]
        self.candidates = candidates = np.array(sorted(set().union(*chains)))
        self._additions = np.array([[i in chain for i in candidates.tolist()] for chain in chains])
        self._costs = self._costs_of(candidates).astype(np.float32)
        places = pool.sizes[part[0] : part[-1] + 1].cumsum()
        places = places[(candidates - part[0]).clip(min=0)] / max(places[-1], 1)
        first = int(part[0]) if len(earlier) else pool.first
        budget = self._room * (by_words and not pool.is_focused)
        self.features = SetFeatures(
            pool.scorer, candidates, self._costs, places, first, self.k, budget
        )
        texts = [pool.sentences[i] for i in candidates]
        self._blocks, self._overlaps = repetition(texts, pool.scorer.redundancy)
        self._items = pool.lead_ins[candidates][:, None] == candidates
        prose = pool.eligible[pool.violations[pool.eligible] == 0]
        self._has_enough_prose = not pool.is_focused and self._costs_of(prose).sum() >= share

    def best_sets(self) -> Sets:
        """The sets that are left at the end, best first."""
        sets = np.zeros((1, len(self.candidates)), bool)
        for addition in self._additions:
            grown = sets | addition
            sets = np.concatenate([sets, grown[grown @ self._costs <= self._room]])
            if len(sets) > _UNPRUNED:
                sets = self._pruned(sets)
        lack = (self._least - sets @ self._costs).clip(min=0)
        if not self._by_words:
            sets, lack = sets[lack == lack.min()], lack[lack == lack.min()]
        misses, noisy_misses = self._misses(sets)
        violations, values = self._scored(sets)
        # It is better to leave part of a word budget unused than to fill it with a caption.
        first_violations = violations * (self._by_words and self._has_enough_prose)
        is_empty = ~sets.any(axis=1) & self._is_whole
        keys = (
            _NOISE_COST * noisy_misses - values,
            violations,
            lack,
            first_violations,
            misses,
            is_empty,
        )
        return sets[np.lexsort(keys)]

    def _costs_of(self, sentences: Indices) -> NDArray:
        return self._pool.sizes[sentences] if self._by_words else np.ones(len(sentences), int)

    def _scored(self, sets: Sets) -> tuple[NDArray, NDArray]:
        """Each set's violations [B] and score [B]."""
        pool, members = self._pool, sets.astype(np.float32)
        # A lead-in is a fragment only until one of its items follows.
        violations = pool.violations[self.candidates]
        excused = (members @ self._items > 0) @ np.minimum(violations, FRAGMENT)
        violations = members @ violations - excused + REPEAT * pair_sums(members, self._blocks)
        bonuses = members @ (self._costs * pool.bonuses[self.candidates])
        values = self.features(sets) @ pool.scorer.weights - pair_sums(members, self._overlaps)
        return violations, values + self.k * bonuses / (members @ self._costs).clip(min=1)

    def _pruned(self, sets: Sets) -> Sets:
        """Fill the beam with the best set of each state, then the second best, and so on. A state
        is a length together with the counts of the code's members."""
        steps = min(self._room, _LENGTH_STEPS)
        states = np.ceil(sets @ self._costs * steps / max(self._room, 1)).astype(np.int64)
        if (code := self._pool.code) is not None:
            named = list(code) if any(code) else slice(None)
            held = self._held(sets, self._total_k)[..., named].clip(max=2)
            is_sure = (held == held[0]).all(axis=(0, 2))
            for column in (*held[0].T, is_sure, sets.sum(axis=1) >= self._total_k):
                states = 3 * states + column.astype(np.int64)
        violations, values = self._scored(sets)
        order = np.lexsort((-values, violations, states))
        places = np.arange(len(order)) - np.searchsorted(states[order], states[order])
        kept = np.argsort(places, kind="stable")[: max(_BEAM, (places == 0).sum())]
        return sets[order[kept]]

    def _held(self, sets: Sets, k: int) -> NDArray:
        """[draws, B, sub-aspects]: how many members each summary has."""
        before = self._pool.members(self._earlier, k).sum(axis=1, keepdims=True)
        return before + sets.astype(np.float32) @ self._pool.members(self.candidates, k)

    def _misses(self, sets: Sets) -> tuple[NDArray, NDArray]:
        """By how many sentences each set misses the code [B], and in what share of the draws of
        noise it misses [B]."""
        misses, noisy_misses = np.zeros((2, len(sets)))
        if self._pool.code is None:
            return misses, noisy_misses
        counts = sets.sum(axis=1) if self._is_whole else np.full(len(sets), self._total_k)
        for count in np.unique(counts).tolist():
            drawn = shortfall(self._held(sets[counts == count], count), self._pool.code, count)
            # A single sentence meets a code most easily, but must not be returned when ten were
            # asked for.
            is_too_short = members_needed(count) < members_needed(self._total_k // 3)
            misses[counts == count] = drawn[0] + is_too_short * len(self.candidates)
            noisy_misses[counts == count] = (drawn > 0).mean(axis=0)
        return misses, noisy_misses
