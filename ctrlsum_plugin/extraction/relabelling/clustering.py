"""Give a sub-aspect to oracle sentences that have none, from those that play a like role."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits


class RoleClusters:
    """k-means over latents [sentences, latent], given their membership [sentences, 3]."""

    def __init__(self, latents: NDArray, members: NDArray[np.bool_], count: int, seed: int) -> None:
        # Threads would add up the centres in an order that differs from run to run.
        with threadpool_limits(1):
            self._kmeans = KMeans(count, n_init=10, random_state=seed).fit(latents)
        self.labels: NDArray = self._kmeans.labels_
        self.counts = np.stack([members[self.labels == i].sum(axis=0) for i in range(count)])
        """[clusters, 3]: how many of a cluster's sentences belong to each sub-aspect."""

    def fill(self, latents: NDArray, members: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """`members`, with its cluster's dominant sub-aspect for each sentence that had none."""
        counts = self.counts[self._kmeans.predict(latents)]
        unassigned = np.flatnonzero(~members.any(axis=1) & counts.any(axis=1))
        filled = members.copy()
        filled[unassigned, counts[unassigned].argmax(axis=1)] = True
        return filled
