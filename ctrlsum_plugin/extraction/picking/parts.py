"""Share a long summary out over a document, so that it covers the whole in linear time."""

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.picking.pool import Indices, Pool

_PICKS_A_PART = 12


def parts_of(pool: Pool, sizes: NDArray, room: int, focused: bool) -> list[tuple[Indices, int]]:
    """Stretches of sentences, each with how much of `room` may be used by its end.

    A stretch's share follows its size or, if `focused`, that of the best sentences in it.
    """
    ranked, usable = pool.ranked, np.sort(pool.ranked)
    wanted = ranked[: np.searchsorted(sizes[ranked].cumsum(), room) + 1] if focused else ranked
    demand = (sizes[usable] * np.isin(usable, wanted)).cumsum()
    count = min(round(room / sizes[wanted].mean()), len(usable)) // _PICKS_A_PART
    if count < 2:
        return [(usable, room)]
    step = demand[-1] / count
    cuts = np.searchsorted(demand, step * np.arange(1, count), side="right")
    # A cut moves to the next heading, if that is near.
    headings = np.append(np.flatnonzero(np.diff(pool.sections[usable])) + 1, len(usable))
    early = np.searchsorted(demand, step * (np.arange(1, count) - 0.5), side="right")
    moved = headings[np.searchsorted(headings, early)]
    cuts = np.where(demand[moved - 1] < demand[cuts] + step / 2, moved, cuts)
    ends = np.unique([*cuts[cuts > 0], len(usable)])
    shares = (room * demand[ends - 1] // demand[-1]).tolist()
    return list(zip(np.split(usable, ends[:-1]), shares, strict=True))
