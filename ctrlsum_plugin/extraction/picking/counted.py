"""Pick a given number of sentences."""

from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code, shortfall
from ctrlsum_plugin.extraction.control.membership import LEAD_SENTENCES
from ctrlsum_plugin.extraction.picking.draft import Draft
from ctrlsum_plugin.extraction.picking.parts import parts_of
from ctrlsum_plugin.extraction.picking.pool import SHORTFALL_COST, Indices, Pool
from ctrlsum_plugin.extraction.subsets import best_of_each_kind, subsets
from ctrlsum_plugin.text.words import ngrams, words

_SPARE_CANDIDATES = 10
_SMALL_SET = 3
# The paper's three sub-aspects never need more. With added ones, the rest is grown greedily.
_MOST_SETS = 250_000


def pick_sentences(pool: Pool, k: int, focused: bool = False) -> list[int]:
    """`k` indices in document order, or all if the pool has no more.

    Tries every small set that could settle the code, then adds to the best one greedily.
    """
    if len(pool.ranked) <= k:
        return sorted(pool.ranked.tolist())
    if not pool.manner.follows_scores:
        parts = parts_of(pool, np.ones(len(pool.scores), int), k, focused)
    elif pool.manner.redundancy == "trigram" and pool.code is None:
        return sorted(_block_trigrams(pool, k))
    else:
        each = k if pool.code == Code() else 2
        parts = [(np.sort(_best(pool, k, k + _SPARE_CANDIDATES, each)), k)]
    picked = _best_small_set(pool, k)
    # The second round is for what a part had too few sentences to fill.
    for part, share in [*parts, *((part, k) for part, _ in parts)]:
        _grow(pool, picked, part, share, k)
    return sorted(picked)


def _grow(pool: Pool, picked: list[int], part: Indices, count: int, k: int) -> list[int]:
    if len(picked) < count:
        draft = Draft(pool, picked, part, k)
        while len(picked) < count and len((options := draft.options()).values):
            values = options.values - SHORTFALL_COST * draft.misses(options, k)
            values[options.paired & (len(picked) + 2 > count)] = -np.inf
            draft.add(options.added(int(values.argmax())))
    return picked


def _best(pool: Pool, k: int, overall: int, each: int) -> Indices:
    ranked = pool.ranked
    if not pool.manner.seeks_aspects:
        return np.union1d(ranked[:overall], ranked[ranked < LEAD_SENTENCES])
    return ranked[best_of_each_kind(pool.scores[ranked], pool.members(ranked, k), overall, each)]


def _best_small_set(pool: Pool, k: int) -> list[int]:
    avoids = pool.code == Code()
    size = min(k, max(_SMALL_SET, 2 * sum(pool.code or ())))
    core = _best(pool, k, _SPARE_CANDIDATES, 3 if avoids else 2)
    if size <= _SMALL_SET and not pool.manner.follows_scores:
        # The best scores may all lean on others, or lie in one spot.
        found = [*_grow(pool, [], np.sort(pool.ranked), size, k), *core[pool.leaning[core] > 0] - 1]
        found.append(pool.ranked.min())
        core = np.append(core, np.setdiff1d(np.intersect1d(found, pool.ranked), core))
    while comb(len(core), size) > _MOST_SETS:
        size -= 1
    sets, members = subsets(len(core), size), pool.members(core, k)
    misses = shortfall(members[sets].sum(axis=1), pool.code, k)
    if avoids:
        # What the sentences outside every sub-aspect cannot fill, this set has to.
        outside = (~pool.members(pool.ranked, k).any(axis=1)).sum()
        misses += np.maximum(k - outside - members[sets].any(axis=2).sum(axis=1), 0)
    totals = (pool.scores - pool.leaning)[core][sets].sum(axis=1) - SHORTFALL_COST * misses
    costs = _pair_costs(pool, core, k)
    for first, second in combinations(range(size), 2):
        totals -= costs[sets[:, first], sets[:, second]]
    totals += pool.set_values(core[sets]) - pool.opening[core[sets].min(axis=1)]
    return core[sets[totals.argmax()]].tolist()


def _pair_costs(pool: Pool, core: Indices, k: int) -> NDArray:
    """[core, core]. A sentence beside the one that it leans on gets back what it paid."""
    refunds = pool.leaning[core] * (core[:, None] == core - 1)
    return np.array([pool.pair_costs(pick, core, k) for pick in core]) - refunds - refunds.T


def _block_trigrams(pool: Pool, k: int) -> list[int]:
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
    return (picked + blocked)[:k]
