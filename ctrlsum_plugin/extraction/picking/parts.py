"""Share a long summary out over a document, so that it covers the whole in linear time."""

import numpy as np

from ctrlsum_plugin.extraction.picking.pool import CandidatePool
from ctrlsum_plugin.extraction.picking.scorer import Indices

_PICKS_A_PART = 12


def parts_of(pool: CandidatePool, room: int, by_words: bool) -> list[tuple[Indices, int]]:
    """Split the pool into runs of sentences, each with how much of `room` may be used by its end.

    A run's share is proportional to its length. Under a topic, and for a network that only ranks
    sentences, it is proportional to the length of the top-ranked sentences in it.
    """
    ranked, eligible = pool.ranked, pool.eligible
    sizes = pool.sizes if by_words else np.ones_like(pool.sizes)
    best = ranked[: np.searchsorted(sizes[ranked].cumsum(), room) + 1]
    follows_scores = pool.is_focused or not (by_words or pool.scorer.coverage)
    wanted = np.union1d(best, [] if follows_scores else ranked[pool.violations[ranked] == 0])
    count = len(best) // _PICKS_A_PART
    if count < 2:
        return [(eligible, room)]
    demand = (sizes[eligible] * np.isin(eligible, wanted)).cumsum()
    cuts = np.searchsorted(demand, demand[-1] / count * np.arange(1, count), side="right")
    ends = np.unique([*cuts[cuts > 0], len(eligible)])
    shares = (room * demand[ends - 1] // demand[-1]).tolist()
    return list(zip(np.split(eligible, ends[:-1]), shares, strict=True))
