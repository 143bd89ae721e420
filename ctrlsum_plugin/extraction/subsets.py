"""Enumerate the extracts worth considering, whatever the document's length."""

from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray


def best_of_each_kind(
    scores: NDArray, members: NDArray[np.bool_], overall: int, each: int
) -> NDArray[np.intp]:
    """The `overall` best sentences, and the `each` best for every pattern of membership.

    The latter ensure that a code which the document allows can be met from this pool.
    """
    ranked = np.argsort(-scores, kind="stable")
    kinds = members[ranked] @ (1 << np.arange(members.shape[1]))
    best = (ranked[kinds == kind][:each] for kind in set(kinds.tolist()))
    return np.unique(np.concatenate([ranked[:overall], *best]))


@lru_cache(maxsize=64)
def subsets(count: int, size: int) -> NDArray[np.uint8]:
    """[subsets, size]: every choice of `size` numbers below `count`."""
    return np.array(list(combinations(range(count), size)), dtype=np.uint8)
