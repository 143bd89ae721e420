"""Give a sub-aspect to oracle sentences that have none, from those that play a like role."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

NO_ROLE = -1
# On a large corpus, a cluster can beat chance by a margin too small to label sentences by.
MIN_LIFT = 1.5
PERMUTATIONS = 999
SIGNIFICANCE = 0.01


class RoleClusters:
    """k-means over latents [sentences, latent], given each document's membership [n, 3]."""

    def __init__(
        self, latents: NDArray, by_document: Sequence[NDArray], count: int, seed: int
    ) -> None:
        members = np.concatenate(by_document)
        documents = np.repeat(np.arange(len(by_document)), list(map(len, by_document)))
        # Threads would add up the centres in an order that differs from run to run.
        with threadpool_limits(1):
            self._kmeans = KMeans(count, n_init=10, random_state=seed).fit(latents.astype(float))
        self.labels: NDArray = self._kmeans.labels_
        self.sizes = np.bincount(self.labels, minlength=count)
        self.counts = _counts(self.labels, members, count)
        """[clusters, 3]: how many of a cluster's sentences belong to each sub-aspect."""
        expected = np.outer(self.sizes, members.mean(axis=0))
        self.lifts = self.counts / expected.clip(min=1e-9)
        """[clusters, 3]: a sub-aspect's share of a cluster, over its share of all sentences."""
        self.p_values = _p_values(self.labels, members, documents, count, seed)

    def roles_by_lift(self) -> NDArray[np.intp]:
        """[clusters]: the sub-aspect with the highest lift, of those that beat chance."""
        is_role = (self.p_values <= SIGNIFICANCE) & (self.lifts >= MIN_LIFT)
        return np.where(is_role.any(axis=1), (self.lifts * is_role).argmax(axis=1), NO_ROLE)

    def dominant_roles(self) -> NDArray[np.intp]:
        """[clusters]: the commonest sub-aspect. On news that is position, even for noise."""
        return np.where(self.counts.any(axis=1), self.counts.argmax(axis=1), NO_ROLE)

    def predict(self, latents: NDArray) -> NDArray:
        # In float32, the distances between latents that differ little are rounding error.
        return self._kmeans.predict(latents.astype(float))


def with_roles(members: NDArray[np.bool_], roles: NDArray[np.intp]) -> NDArray[np.bool_]:
    """`members` [sentences, 3], where each sentence with no sub-aspect takes its role's."""
    unassigned = np.flatnonzero(~members.any(axis=1) & (roles != NO_ROLE))
    filled = members.copy()
    filled[unassigned, roles[unassigned]] = True
    return filled


def _counts(labels: NDArray, members: NDArray[np.bool_], clusters: int) -> NDArray:
    return np.stack([np.bincount(labels[column], minlength=clusters) for column in members.T], 1)


def _p_values(
    labels: NDArray, members: NDArray, documents: NDArray, clusters: int, seed: int
) -> NDArray:
    """[clusters, 3]: how often shuffled clusters have as large an excess in *any* cell.

    The shuffle stays within each document. Otherwise a latent that knew only the document would
    pass, since a short document's sentences more often belong to every sub-aspect. Comparing with
    each shuffle's largest excess allows for the number of cells (Westfall and Young).
    """
    generator = np.random.default_rng(seed)
    keys = (documents + generator.random(len(labels)) for _ in range(PERMUTATIONS))
    shuffles = (labels[np.argsort(key, kind="stable")] for key in keys)
    counts = np.stack([_counts(each, members, clusters) for each in chain([labels], shuffles)])
    excess = (counts - counts.mean(axis=0)) / counts.std(axis=0).clip(min=1e-9)
    return (excess.max(axis=(1, 2)) >= excess[0, ..., None]).mean(axis=-1)
