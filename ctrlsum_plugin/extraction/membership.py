"""Which sentences belong to each sub-aspect."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.spatial import ConvexHull

LEAD_SENTENCES = 4
# A direction with less than this share of the main one's variance is rounding noise.
_FLAT = 1e-6


def membership(centrality: NDArray, on_hull: NDArray, k: int) -> NDArray[np.bool_]:
    """[N, 3]: among the `k` most central, a vertex of the hull, among the first four."""
    members = np.zeros((len(centrality), 3), dtype=bool)
    members[np.argsort(-centrality, kind="stable")[:k], 0] = True
    members[:, 1] = on_hull
    members[:LEAD_SENTENCES, 2] = True
    return members


def centrality(vectors: NDArray) -> NDArray[np.float32]:
    """[N]: each vector's mean Pearson correlation with the others."""
    centred = vectors - vectors.mean(axis=1, keepdims=True, dtype=np.float64)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
    with_others = unit @ unit.sum(axis=0) - (unit * unit).sum(axis=1)
    return (with_others / max(len(vectors) - 1, 1)).astype(np.float32)


def hull_vertices(vectors: NDArray) -> NDArray[np.bool_]:
    """[N]: the vertices of the convex hull, after PCA to two dimensions.

    The hull of points on a line is its two ends; that of one point, repeated or not, is the
    first sentence.
    """
    vertices = np.zeros(len(vectors), dtype=bool)
    if not (vectors != vectors[:1]).any():
        vertices[:1] = True
        return vertices
    points = _principal_plane(vectors)
    minor, major = points.var(axis=0)
    vertices[[points[:, 1].argmin(), points[:, 1].argmax()]] = True
    if minor > _FLAT * major:
        vertices[ConvexHull(points).vertices] = True
    return vertices


def _principal_plane(vectors: NDArray) -> NDArray[np.float64]:
    """[N, 2]: coordinates on the second and the first principal axis."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    # Decompose whichever of the two Gram matrices is smaller.
    wide = len(centred) <= centred.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    values, axes = eigh(gram, subset_by_index=(len(gram) - 2, len(gram) - 1))
    return axes * np.sqrt(values.clip(min=0)) if wide else centred @ axes
