"""Where a descent starts. Random starts mostly collapse to one cluster, so these come from the data."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ..arrays import Floats
from . import kernels
from .layout import TINY, Layout, floored_softmax, one_cluster
from .sums import padded_width

# These trade time for the quality of a start. They were tuned on validation splits and synthetic graphs.
_MOST_CELLS = 256  # Of the other axes' ranks together, which bounds the work for each observation.
_WANTED_FOR_EACH_SPARE_VECTOR = 8
_POINTS_SAMPLED = 20_000
_CANDIDATES_FOR_A_SEED = 4
_ROUNDS_OF_K_MEANS = 7

# These only keep degenerate data from dividing by 0.
_LEAST_EIGENVALUE = 1e-5  # As a share of the largest. Below it, single precision leaves only noise.
_LEAST_LENGTH = 1e-20
_WEIGHT_OF_THE_OLD_CENTRE = 1e-3  # So that an empty cluster stays where it is.
_LEAST_SHARE_OF_SPREAD = 1e-4
_LEAST_SPREAD = 1e-6


def feature_totals(layout: Layout, axis: int) -> Floats:
    """For each id, the total of each feature over its listed observations."""
    summer = layout.listed_sums(axis, one_cluster(layout, np.float32))
    return np.concatenate([summer(block)[:, :, 0].copy() for block in summer.blocks()])


class Spectrum:
    """Leading singular vectors of the scored, degree-regularised table, scaled by their singular values.

    Each round replaces one axis's vectors by the leading ones given the others, so it serves any number of axes.
    """

    def __init__(self, layout: Layout, totals: Sequence[Floats], directions: Floats, rounds: int) -> None:
        self._layout = layout
        self._scores = directions.T.astype(np.float32)
        self._rounds = rounds
        self._degrees = [of_axis.sum(axis=1, keepdims=True) for of_axis in totals]
        self._found: dict[tuple[tuple[int, ...], int], list[Floats]] = {}

    def vectors(self, wanted: int, axes: tuple[int, ...]) -> list[Floats]:
        """For each assignment, a row per id. Those that are not among the `axes` are summed over.

        A few spare columns make the `wanted` ones converge sooner.
        """
        other_axes = max(1, len(axes) - 1)
        affordable = max(2, int(_MOST_CELLS ** (1 / other_axes)))
        spare = 1 + wanted // _WANTED_FOR_EACH_SPARE_VECTOR
        rank = min(affordable, padded_width(wanted + spare))
        if (axes, rank) not in self._found:
            self._found[axes, rank] = self._iterate(axes, rank)
        return self._found[axes, rank]

    def _iterate(self, axes: Sequence[int], rank: int) -> list[Floats]:
        """Until the end, the vectors are held times their scale, which is the form that the sums need."""
        rng = np.random.default_rng(0)
        scales = [(degree + degree.mean() + TINY) ** -0.5 for degree in self._degrees]
        ranks = [rank if axis in axes else 1 for axis in range(len(scales))]
        vectors = [_first_guess(*each, rng) for each in zip(self._degrees, scales, ranks, strict=True)]
        lengths: list[Floats] = [np.ones(each) for each in ranks]
        for step in range(self._rounds * max(2, len(axes))):
            axis = axes[step % len(axes)]
            vectors[axis], lengths[axis] = self._leading(axis, vectors, scales[axis], rank)
        for of_axis, scale, length in zip(vectors, scales, lengths, strict=True):
            of_axis /= scale
            of_axis *= length.astype(np.float32)
        return vectors

    def _leading(self, axis: int, vectors: Sequence[Floats], scale: Floats, rank: int) -> tuple[Floats, Floats]:
        """The leading unit vectors of `axis`, and their singular values."""
        summer = self._layout.listed_sums(axis, vectors)
        images = [self._scored(_folded(summer(block))) * scale[block] for block in summer.blocks()]
        gram = sum((image.T @ image).astype(float) for image in images)
        eigenvalues, rotation = np.linalg.eigh(gram)
        largest_first = np.flatnonzero(eigenvalues >= _LEAST_EIGENVALUE * eigenvalues[-1])[::-1]
        kept = largest_first[:rank]
        lengths = np.sqrt(np.abs(eigenvalues[kept]) + TINY)
        to_unit = (rotation[:, kept] / lengths).astype(np.float32)
        leading = np.empty((len(scale), len(kept)), np.float32)
        for block, image in zip(summer.blocks(), images, strict=True):
            leading[block] = image @ to_unit * scale[block]
        return leading, lengths

    def _scored(self, sums: Floats) -> Floats:
        # With one feature and one score the two agree, and the plain product is much quicker.
        scored = sums * self._scores if self._scores.size == 1 else self._scores @ sums
        return scored.reshape(len(sums), -1)


def axes_to_split(clusters: Sequence[int]) -> tuple[int, ...]:
    """Those that a spectrum should look at. Of more than two, any with one cluster would only add noise and work."""
    return tuple(axis for axis, count in enumerate(clusters) if count > 1 or len(clusters) <= 2)


def _folded(sums: Floats) -> Floats:
    """Too many cells are added onto fewer with random signs, which keeps the ids' distances roughly as they are."""
    cells = sums.shape[2]
    if cells <= _MOST_CELLS:
        return sums
    signs = np.random.default_rng(0).choice(np.array([-1, 1], dtype=np.float32), cells)
    groups = np.arange(0, cells, math.ceil(cells / _MOST_CELLS))
    return np.add.reduceat(sums * signs, groups, axis=2)


def _first_guess(degree: Floats, scale: Floats, rank: int, rng: Generator) -> Floats:
    """Random vectors, but for the first, which the degrees nearly give."""
    vectors = rng.standard_normal((len(degree), rank), dtype=np.float32)
    vectors[:, :1] = np.sqrt(degree / (degree.mean() + TINY))
    vectors *= scale
    return vectors


def on_sphere(points: Floats) -> Floats:
    """Each row scaled to length 1, which removes the effect of an id's degree."""
    lengths: Floats = np.linalg.norm(points, axis=1, keepdims=True)
    return points / (lengths + _LEAST_LENGTH)


def soft_quantiles(scores: Floats, clusters: int, width: float) -> Floats:
    """Clusters of equal size along `scores`, each id spread over a share `width` of them."""
    quantiles = np.empty(len(scores), dtype=np.float32)
    quantiles[np.argsort(scores, kind="stable")] = (np.arange(len(scores)) + 0.5) / len(scores)
    centres = (np.arange(clusters, dtype=np.float32) + 0.5) / clusters
    distances = (quantiles[:, None] - centres) / np.float32(width)
    return _as_assignment(-0.5 * distances**2)


def soft_k_means(points: Floats, clusters: int, softness: float, rng: Generator) -> Floats:
    """k-means from greedy k-means++ seeds. `softness` is the temperature, in mean squared distances to a centre.

    A point x is closest to the centre c with the largest 2x·c − |c|², which is one product once x ends with a 1.
    """
    largest = np.abs(points).max() + _LEAST_LENGTH
    points = np.hstack([points / largest, np.ones((len(points), 1))], dtype=np.float32)
    sample = points
    if len(points) > _POINTS_SAMPLED:
        sample = points[rng.choice(len(points), _POINTS_SAMPLED, replace=False)]
    coordinates = np.ascontiguousarray(sample[:, :-1].T)
    centres = sample[kernels.seed_centres(coordinates, rng.random((clusters, _CANDIDATES_FOR_A_SEED)))]
    for _ in range(_ROUNDS_OF_K_MEANS):
        planes = 2 * centres
        planes[:, -1] = 1 - np.einsum("ck,ck->c", centres, centres)  # −|c|², without the 1 at the centre's end.
        sums = _WEIGHT_OF_THE_OLD_CENTRE * centres
        sizes = np.full(clusters, _WEIGHT_OF_THE_OLD_CENTRE, dtype=np.float32)
        mean_closeness = kernels.add_to_nearest(sample @ planes.T, sample, sums, sizes) / len(sample)
        centres = sums / sizes[:, None]
    mean_square = float(np.vdot(sample, sample)) / len(sample) - 1  # Without the 1 at each point's end.
    spread = max(mean_square - mean_closeness, _LEAST_SHARE_OF_SPREAD * mean_square, _LEAST_SPREAD)
    return _as_assignment(points @ (planes.T / np.float32(softness * spread)))


def _as_assignment(scores: Floats) -> Floats:
    floored_softmax(scores, np.zeros(scores.shape[1], dtype=np.float32), out=scores)
    return scores
