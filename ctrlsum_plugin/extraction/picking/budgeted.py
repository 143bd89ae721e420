"""Pick the sentences that fill a number of words."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.codes import Code
from ctrlsum_plugin.extraction.picking.counted import pick_sentences
from ctrlsum_plugin.extraction.picking.draft import Draft, Options
from ctrlsum_plugin.extraction.picking.parts import parts_of
from ctrlsum_plugin.extraction.picking.pool import BLOCKED_COST, Pool, best_first

FULL = 0.85
"""The share of its words that a summary uses, where some set of sentences does."""
_SHORTLIST = 12
# Once a summary is full, its last few words go only to a sentence this near the best one left.
_NEARLY_BEST = 1.0
# Where the best sentences that meet a code are too long, words cost more until only length counts.
_WORD_PRICES = (0, 0.1, 0.3, 1, 100)
_LARGEST_SEED = 9


def pick_words(pool: Pool, budget: int, focused: bool = False) -> list[int]:
    """Indices in order, of at most `budget` words; or the shortest sentence if none fits."""
    ranked, sizes = pool.ranked, pool.sizes
    if not len(ranked):
        return []
    if sizes[ranked].min() > budget:
        return [int(ranked[sizes[ranked].argmin()])]
    # More room than this changes no pick, and `_can_total` takes a bit for each word of it.
    budget = min(budget, 2 * int(sizes.sum()))
    pool = pool.rescored(np.where(sizes <= budget, pool.scores, -np.inf), pool.code)
    is_prose = pool.scores > pool.manner.aside_score
    has_enough = not focused and sizes[is_prose].sum() >= budget
    scores = np.where(is_prose, pool.scores, -np.inf) if has_enough else pool.scores
    picked = _fill(pool.rescored(scores, None), [], budget, focused)
    if pool.misses(picked) and (seed := _seed(pool, budget, len(picked))):
        if pool.code == Code():
            # The more sentences a summary has, the more of them count as central.
            members = pool.members(np.arange(len(sizes)), 2 * len(picked)).any(axis=1)
            pool = pool.rescored(pool.scores - BLOCKED_COST * members, pool.code)
        picked = _fill(pool, seed, budget, focused)
    return sorted(picked)


def _seed(pool: Pool, budget: int, usual: int) -> list[int]:
    """A few sentences that fit and meet the code, if there are such. `usual` many would fill the
    budget."""
    # From three sentences on, adding more cannot undo a sub-aspect. A seed of fewer may be unable
    # to grow, and is no answer to a request for many.
    counts = [*range(3, _LARGEST_SEED + 1), *([usual] if usual > _LARGEST_SEED else [2, 1])]
    most = (np.sort(pool.sizes[pool.ranked]).cumsum() <= budget).sum()
    for price in _WORD_PRICES:
        priced = pool.rescored(pool.scores - price * pool.sizes, pool.code)
        for k in (count for count in counts if count <= most):
            picked = pick_sentences(priced, k)
            if pool.sizes[picked].sum() <= budget and not pool.misses(picked):
                return picked
    return []


def _fill(pool: Pool, picked: list[int], budget: int, focused: bool) -> list[int]:
    """Add to `picked` part by part, and never so that the code is missed."""
    sizes = pool.sizes
    k = budget / sizes[pool.ranked[:_SHORTLIST]].mean()
    parts = parts_of(pool, sizes, budget, focused)
    used = sizes[picked].sum()
    # The second round is for what a part had too few sentences to fill.
    for turn, (part, share) in enumerate([*parts, *((part, budget) for part, _ in parts)]):
        if turn >= len(parts) and used >= FULL * budget:
            break
        draft = Draft(pool, picked, part, k)
        while True:
            options = draft.options()
            options.values[draft.misses(options) > 0] = -np.inf
            choice = _choose(options, sizes, math.ceil(FULL * share) - used, share - used)
            if choice is None:
                break
            draft.add(options.added(choice))
            used += sizes[options.added(choice)].sum()
    return picked


def _choose(options: Options, sizes: NDArray, least: int, most: int) -> int | None:
    """The best option after which the summary can still end with `least` to `most` more words."""
    order = best_first(options.values)
    lengths = options.lengths(sizes)
    if least <= 0:
        order = order[options.values[order] >= options.values.max(initial=-np.inf) - _NEARLY_BEST]
    order = order[lengths[order] <= most]
    if least <= 0 or not len(order):
        return int(order[0]) if len(order) else None
    # Good sentences should make up the rest, if they can.
    width = _SHORTLIST
    while True:
        shortlist = order[:width]
        singles = options.sentences[shortlist[~options.paired[shortlist]]].tolist()
        if _can_total(map(sizes.item, singles), least, most):
            for option in shortlist.tolist():
                added, length = options.added(option), lengths[option]
                rest = (sizes.item(i) for i in singles if i not in added)
                if _can_total(rest, least - length, most - length):
                    return option
        if width >= len(order):
            return int(order[0])
        width *= 2


def _can_total(sizes: Iterable[int], least: int, most: int) -> bool:
    """Whether some of `sizes` add up to between `least` and `most`."""
    # Bit n says that a total of n can be made.
    totals, mask, least = 1, (2 << int(most)) - 1, max(int(least), 0)
    for size in sizes:
        if totals >> least:
            break
        totals |= (totals << size) & mask
    return bool(totals >> least)
