"""Which sentences belong to each sub-aspect."""

import numpy as np
from numpy.typing import NDArray

LEAD_SENTENCES = 4
# A direction with less than this share of the main one's variance is rounding noise.
_FLAT = 1e-6
# A turn of the hull whose sine is less than this is rounding noise too.
_STRAIGHT = 1e-9
# The noise is a share of a vector's length. It moves sentences about 1.5 times as far as running
# MiniLM in int8 does.
_DRAWS, _NOISE = 16, 0.2

_Point = tuple[complex, int]
"""A place in the plane, and the sentence that lies there."""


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

    The hull of points on a line is its two ends. Of a point that is repeated, the first counts.
    """
    vertices = np.zeros(len(vectors), dtype=bool)
    firsts = sorted({row.tobytes(): i for i, row in reversed(list(enumerate(vectors)))}.values())
    if len(firsts) < 3:
        vertices[firsts] = True
        return vertices
    points = _principal_plane(vectors)
    minor, major = points.var(axis=0)
    ordered = [(complex(*points[i, ::-1]), i) for i in sorted(firsts, key=lambda i: points[i, 1])]
    corners = [ordered[0], ordered[-1]]
    if minor > _FLAT * major:
        corners = _lower_hull(ordered) + _lower_hull(ordered[::-1])
    vertices[[i for _, i in corners]] = True
    return vertices


def noisy_draws(vectors: NDArray) -> list[tuple[NDArray, NDArray[np.bool_]]]:
    """Centrality and the hull under errors like those of int8, the same at every call."""
    generator, exact = np.random.default_rng(0), vectors.astype(np.float32)
    deviations = _NOISE * np.sqrt(np.mean(exact**2, axis=1, keepdims=True))
    noises = (generator.standard_normal(exact.shape, np.float32) for _ in range(_DRAWS))
    drawn = (exact + deviations * noise for noise in noises)
    return [(centrality(noisy), hull_vertices(noisy)) for noisy in drawn]


def _lower_hull(points: list[_Point]) -> list[_Point]:
    """Andrew's monotone chain. A test holds the hull equal to scipy's, whose import would add 0.35
    CPU-seconds to a command of 0.9."""
    chain: list[_Point] = []
    for point, i in points:
        while len(chain) > 1:
            turn = (point - chain[-2][0]) * (chain[-1][0] - chain[-2][0]).conjugate()
            if turn.imag > _STRAIGHT * abs(turn):
                break
            chain.pop()
        chain.append((point, i))
    return chain


def _principal_plane(vectors: NDArray) -> NDArray[np.float64]:
    """[N, 2]: coordinates on the second and the first principal axis."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    # Decompose whichever of the two Gram matrices is smaller.
    wide = len(centred) <= centred.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    values, axes = np.linalg.eigh(gram)
    values, axes = values[-2:], axes[:, -2:]
    return axes * np.sqrt(values.clip(min=0)) if wide else centred @ axes
