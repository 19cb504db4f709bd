"""Where a descent starts. Random starts mostly collapse to one cluster, so these come from the data."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from . import kernels
from .layouts import Layout
from .sums import padded_width

_MOST_CELLS = 256  # Of the other axes' ranks together, which bounds the work for each observation.
_SAMPLE = 20_000


def feature_totals(layout: Layout, axis: int) -> Array:
    """For each id, the total of each feature over its listed observations."""
    summer = layout.listed_sums(axis, [np.ones((size, 1), dtype=np.float32) for size in layout.sizes])
    return np.concatenate([summer(block)[:, :, 0] for block in summer.blocks()])


class Spectrum:
    """Leading singular vectors of the scored, degree-regularised table, scaled by their singular values.

    Each round replaces one axis's vectors by the leading ones given the others, so it serves any number of axes.
    """

    def __init__(self, layout: Layout, totals: Sequence[Array], directions: Array, rounds: int) -> None:
        self._layout = layout
        self._scores = directions.T.astype(np.float32)
        self._rounds = rounds
        self._degrees = [each.sum(axis=1, keepdims=True) for each in totals]
        self._found: dict[int, list[Array]] = {}

    def vectors(self, wanted: int) -> list[Array]:
        """For each assignment, a row per id. A few spare columns make the `wanted` ones converge sooner."""
        most = max(2, int(_MOST_CELLS ** (1 / max(1, len(self._degrees) - 1))))
        rank = min(most, padded_width(wanted + 1 + wanted // 8))
        if rank not in self._found:
            self._found[rank] = self._iterate(rank)
        return self._found[rank]

    def _iterate(self, rank: int) -> list[Array]:
        rng = np.random.default_rng(0)
        axes = len(self._degrees)
        scales = [(degree + degree.mean() + 1e-30) ** -0.5 for degree in self._degrees]
        vectors = [rng.standard_normal((len(scale), rank), dtype=np.float32) for scale in scales]
        for each, degree in zip(vectors, self._degrees, strict=True):
            each[:, :1] = np.sqrt(degree / (degree.mean() + 1e-30))
        lengths = [np.ones(rank) for _ in vectors]
        for each, scale in zip(vectors, scales, strict=True):
            each *= scale
        for step in range(self._rounds * max(2, axes)):
            axis = step % axes
            vectors[axis], lengths[axis] = self._leading(axis, vectors, scales[axis], rank)
        for each, scale, length in zip(vectors, scales, lengths, strict=True):
            each /= scale
            each *= length.astype(np.float32)
        return vectors

    def _leading(self, axis: int, vectors: Sequence[Array], scale: Array, rank: int) -> tuple[Array, Array]:
        """The leading unit vectors of `axis` and their singular values. Vectors come and go times their scale."""
        summer = self._layout.listed_sums(axis, vectors)
        images = [self._scored(summer(block)) * scale[block] for block in summer.blocks()]
        values, rotation = np.linalg.eigh(sum((image.T @ image).astype(float) for image in images))
        kept = np.flatnonzero(values >= 1e-5 * values[-1])[::-1][:rank]
        lengths = np.sqrt(np.abs(values[kept]) + 1e-30)
        leading = np.empty((len(scale), len(kept)), np.float32)
        to_unit = (rotation[:, kept] / lengths).astype(np.float32)
        for block, image in zip(summer.blocks(), images, strict=True):
            leading[block] = image @ to_unit * scale[block]
        return leading, lengths

    def _scored(self, sums: Array) -> Array:
        return np.asarray(self._scores @ sums if self._scores.size > 1 else sums * self._scores).reshape(len(sums), -1)


def on_sphere(points: Array) -> Array:
    """Each row scaled to length 1, which removes the effect of an id's degree."""
    return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-20))


def soft_quantiles(scores: Array, clusters: int, width: float) -> Array:
    """Clusters of equal size along `scores`, each id spread over a share `width` of them."""
    rank = np.empty(len(scores), dtype=np.float32)
    rank[np.argsort(scores, kind="stable")] = (np.arange(len(scores)) + 0.5) / len(scores)
    centres = (np.arange(clusters, dtype=np.float32) + 0.5) / clusters
    return _softmax(-0.5 * ((rank[:, None] - centres) / np.float32(width)) ** 2)


def soft_k_means(points: Array, clusters: int, softness: float, rng: Generator) -> Array:
    """k-means from greedy k-means++ seeds. `softness` is the temperature, in mean squared distances to a centre."""
    points = np.hstack(
        [points / (np.abs(points).max() + 1e-20), np.ones((len(points), 1))], dtype=np.float32
    )  # The 1 carries each centre's norm.
    sample = points if len(points) <= _SAMPLE else points[rng.choice(len(points), _SAMPLE, replace=False)]
    seeds = np.zeros(clusters, dtype=np.intp)
    kernels.seed_centres(np.ascontiguousarray(sample[:, :-1].T), rng.random((clusters, 4)), seeds)
    centres = sample[seeds]
    square = float(np.vdot(sample, sample)) / len(sample) - 1
    for _ in range(7):
        planes = 2 * centres
        planes[:, -1] = 1 - np.einsum("ck,ck->c", centres, centres)
        sums = 1e-3 * centres
        sizes = np.full(clusters, 1e-3, dtype=np.float32)
        closeness = kernels.add_to_nearest(sample @ planes.T, sample, sums, sizes) / len(sample)
        centres = sums / sizes[:, None]
    spread = max(square - closeness, 1e-4 * square, 1e-6)
    return _softmax(points @ (planes.T / np.float32(softness * spread)))


def _softmax(scores: Array) -> Array:
    kernels.shift_logits(scores, np.zeros(scores.shape[1], dtype=np.float32))
    kernels.normalise(np.exp(scores, out=scores), scores @ np.ones(scores.shape[1], dtype=np.float32))
    return scores
