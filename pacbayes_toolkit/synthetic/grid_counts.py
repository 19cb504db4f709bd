"""Co-occurrence tables, and adversaries who cluster them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from .._support.arrays import Floats, Integers
from .._support.text import counted
from ..evidence import Evidence, GridCounts, MixtureCounts
from ..harness.exact import ExactScenario, Experiment
from ..numerics.grids import apply_along_axes, marginals
from ..scenario import Scenario, Trial
from .laws import table_law
from .multinomials import all_counts


def pull(table: Floats, assignments: Sequence[Floats], cells: Floats, axis: int) -> Floats:
    """For each id of `axis` and each cluster: the sum of table × cells, were the id in that cluster."""
    others = [np.eye(len(each)) if position == axis else each for position, each in enumerate(assignments)]
    rest = [position for position in range(table.ndim) if position != axis]
    return np.tensordot(apply_along_axes(table, others), cells, (rest, rest))


def _ascent(rng: Generator, counts: Floats, p: Floats, clusters: int, sharpness: float) -> list[Floats]:
    """Alternate r = p̂_Q/p_Q with the assignments that gain most by it, net of their information."""
    assignments: list[Floats] = [rng.dirichlet(np.full(clusters, 0.3), size) for size in p.shape]
    expected = counts.sum() * p
    for step in range(6 * p.ndim):
        axis = step % p.ndim
        ratio = (apply_along_axes(counts, assignments) + 1e-9) / (apply_along_axes(expected, assignments) + 1e-9)
        gain = pull(counts, assignments, np.log(ratio), axis) - pull(expected, assignments, ratio, axis)
        assignments[axis] = softmax(np.log(assignments[axis].mean(axis=0) + 1e-12) + sharpness * gain, axis=-1)
    return assignments


class ClusteredCounts(Scenario):
    """Soft and hard ascents of the divergence, and a clustering that parts the seen ids from the unseen."""

    name = "clustered-counts"
    yields: type[Evidence] = GridCounts
    cases = (
        *({"shape": "planted", "ids": (8, 6), "clusters": 2, "n": n} for n in (5, 500, 50_000)),
        {"shape": "sparse", "ids": (8, 6), "clusters": 2, "n": 1_000_000},
        {"shape": "uniform", "ids": (50, 50), "clusters": 2, "n": 500},
        {"shape": "skewed", "ids": (6, 5, 4), "clusters": 3, "n": 300},
        {"shape": "uniform", "ids": (1000,), "clusters": 2, "n": 200},
    )
    deltas = (0.05, 1e-4)
    cost = 8

    def trial(self, rng: Generator, shape: str, ids: Sequence[int], clusters: int, n: int) -> Iterator[Trial]:
        p = table_law(shape, ids)
        counts = rng.multinomial(n, p.ravel()).reshape(p.shape).astype(float)
        seen = [np.eye(2)[(marginal > 0).astype(int)] for marginal in marginals(counts, p.ndim)]
        ascents = [_ascent(rng, counts, p, clusters, sharpness) for sharpness in (1, 30)] if p.ndim > 1 else []
        for assignments in (seen, *ascents):
            yield GridCounts(counts=counts, assignments=assignments), p


class MixedCounts(ClusteredCounts):
    """The equal mixture of those clusterings, each with a smoothing of its own."""

    name = "mixed-counts"
    yields = MixtureCounts

    def trial(self, rng: Generator, *args: Any, **case: Any) -> Iterator[Trial]:
        members, (p, *_) = zip(*super().trial(rng, *args, **case), strict=True)
        gammas = 10.0 ** rng.uniform(-6, 0, (len(members), p.ndim + 1))
        yield MixtureCounts(members=list(map(GridCounts.with_gammas, members, gammas))), p


class ExactBits(ExactScenario):
    """Axes of one bit each, in one cluster or two: `copies` of a single bit, or `independent` ones."""

    name = "exact-bits"
    yields = GridCounts
    cases = (
        {"bits": "copies", "axes": 2, "clusters": 1},
        {"bits": "copies", "axes": 5, "clusters": 1},
        {"bits": "copies", "axes": 2, "clusters": 2},
        {"bits": "independent", "axes": 5, "clusters": 1},
    )
    deltas = (0.05, 0.01, 1e-4)

    def experiments(self, bits: str, axes: int, clusters: int) -> Iterator[Experiment]:
        copies = bits == "copies"
        shape = axes * (2,)
        ones = np.indices(shape).sum(axis=0).ravel()
        possible = np.flatnonzero(ones % axes == 0) if copies else np.arange(len(ones))
        draws, heads = (1, ones[possible] // axes) if copies else (axes, ones)

        def law(p: Floats) -> Floats:
            return np.asarray(p[:, None] ** heads * (1 - p[:, None]) ** (draws - heads))

        def tables(rows: Floats | Integers) -> Floats:
            full = np.zeros((len(rows), len(ones)))
            full[:, possible] = rows
            return full.reshape(-1, *shape)

        assignments = axes * [np.eye(2) if clusters == 2 else np.ones((2, 1))]
        setting = f"{axes} {'copies of one bit' if copies else 'independent bits'}, {counted(clusters, 'cluster')} each"
        for n in (1, 2, 3, 5, 10) if copies else (1,):
            counts = all_counts(len(possible), n)
            evidence = [GridCounts(counts=table, assignments=assignments) for table in tables(counts)]
            yield Experiment(evidence=evidence, counts=counts, law=law, truth=lambda p: tables(law(p)), setting=setting)
