"""Estimating the distribution of co-occurrences."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import sparse

import pacbayes_toolkit as pb

from ..arrays import Array
from ..fitting import starts
from ..fitting.layouts import Grid, Layout, Pairs
from ..fitting.sums import Features
from ..predictors.density import DensityMember, DensityPredictor, entropy, multi_information
from .base import Problem, split_size

_PSEUDO_COUNTS = np.geomspace(0.01, 1e6, 49)


@dataclass(frozen=True, eq=False)
class DensityProblem(Problem):
    """Positive counts or weights `observed` at `codes`, among `shape` ids.

    With an `open_alphabet`, the ids that do not occur share one extra symbol. The smoothing is the one that
    certifies best if `for_bound`, and otherwise the one that best predicts each observation from the others.
    """

    codes: Sequence[Array]
    observed: Array
    shape: tuple[int, ...]
    open_alphabet: bool = False
    for_bound: bool = True

    usual_beta = 1.0

    @cached_property
    def certifiable(self) -> bool:  # type: ignore[override]
        return bool((self.observed == np.floor(self.observed)).all())

    @cached_property
    def n(self) -> int:  # type: ignore[override]
        """For weights that are not counts, the rows: β then means the same in any unit."""
        return int(self.observed.sum()) if self.certifiable else len(self.observed)

    def _occurring(self, axis: int) -> Array:
        return np.bincount(self.codes[axis], minlength=self.shape[axis]) > 0

    @cached_property
    def _symbols(self) -> list[Array]:
        """For each axis, the symbol of each id and then that of an unknown one."""
        if not self.open_alphabet:
            return [np.append(np.arange(size, dtype=np.int32), np.int32(-1)) for size in self.shape]
        seen = [np.append(self._occurring(axis), False) for axis in range(len(self.shape))]
        return [np.where(each, np.cumsum(each) - 1, each.sum()).astype(np.int32) for each in seen]

    @cached_property
    def _coded(self) -> tuple[list[Array], list[int]]:
        """The rows as symbols, and the size of each alphabet."""
        sizes = [int(each.max()) + 1 for each in self._symbols]
        if not self.open_alphabet:
            return list(self.codes), sizes
        return [symbols[codes] for symbols, codes in zip(self._symbols, self.codes, strict=True)], sizes

    def _features(self) -> Features:
        weights = self.observed * (self.n / self.observed.sum())
        return Features(np.zeros(len(weights), dtype=np.uint16), weights.astype(np.float32), 1)

    @cached_property
    def layout(self) -> Layout:
        return Grid(*self._coded, self._features)

    def costs(self, table: Array) -> Array:
        """−PMI, so that the total is −N·I(C₁; …; C_d)."""
        joint = table / table.sum() + 1e-30
        axes = range(1, table.ndim)
        marginals = [joint.sum(axis=tuple(other for other in axes if other != axis), keepdims=True) for axis in axes]
        return np.asarray(sum(map(np.log, marginals)) - np.log(joint))

    @cached_property
    def _spectrum(self) -> starts.Spectrum:
        return starts.Spectrum(self.layout, self.totals, np.ones((self.totals[0].shape[1], 1)), rounds=6)

    def starts(self, clusters: Sequence[int], rng: Generator, diverse: bool) -> Iterator[list[Array]]:
        """k-means on regularised singular vectors: many tries where they are cheap."""
        rank = max(2, sorted(clusters)[-2:][0])
        points = [starts.on_sphere(vectors[:, :rank]) for vectors in self._spectrum.vectors(rank)]
        if diverse:
            points = [each + 0.3 / math.sqrt(rank) * rng.standard_normal(each.shape) for each in points]
        affordable = max(1, 300_000 // (len(self.observed) + 15_000))
        for _ in range(1 if diverse else min(affordable, 20, 2 * max(clusters) - 2)):
            yield [starts.soft_k_means(*pair, 0.35, rng) for pair in zip(points, clusters, strict=True)]

    @cached_property
    def _marginals(self) -> list[Array]:
        shares = self.observed / self.observed.sum()
        return [np.bincount(symbols, shares, size) for symbols, size in zip(*self._coded, strict=True)]

    def baselines(self) -> Mapping[str, float]:
        return {"uniform": sum(map(math.log, self._coded[1])), "independence": sum(map(entropy, self._marginals))}

    def _for_each_axis(self, assignments: Sequence[Array]) -> Sequence[Array]:
        return assignments

    def member(self, assignments: Sequence[Array]) -> DensityMember:
        evidence = None
        each_axis = self._for_each_axis(assignments)
        if self.certifiable:
            counts = sparse.coo_array((self.observed, tuple(self._coded[0])), shape=tuple(self._coded[1]))
            evidence = pb.GridCounts(counts=counts, assignments=each_axis)
            cells = evidence.cell_frequencies
            each_axis = evidence.assignments
        else:
            cells = (table := self.layout.table(assignments)[0]) / table.sum()
        density = pb.certify(evidence).estimator if evidence and self.for_bound else self._predictive(cells, each_axis)
        return DensityMember(density, self.baselines()["independence"] - multi_information(cells), evidence)

    def predictor(self, members: Sequence[DensityMember]) -> DensityPredictor:
        return DensityPredictor(members, self._symbols)

    def _predictive(self, cells: Array, assignments: Sequence[Array]) -> pb.FactorDensity:
        gammas = [_predictive_gamma(table * self.n) for table in (cells, *self._marginals)]
        return pb.FactorDensity.smoothing(cells, self._marginals, assignments, gammas)

    def shipped(self, members: Sequence[DensityMember]) -> DensityPredictor:
        """Where nothing can be proved, the smoothing that certifies best is the uniform guess, which helps nobody."""
        predictor = self.predictor(members)
        if not (self.for_bound and (certificate := predictor.certificate(0.05)) and certificate.vacuous):
            return predictor
        tables = [(each.evidence.cell_frequencies, each.evidence.assignments) for each in members if each.evidence]
        return self.predictor(
            [replace(each, density=self._predictive(*pair)) for each, pair in zip(members, tables, strict=True)]
        )

    def split(self, share: float, rng: Generator) -> tuple[Self, Problem]:
        """Observations are split, not rows of counts."""
        counts = self.observed.astype(np.int64)
        if self.n < 10**9:
            chosen = rng.multivariate_hypergeometric(counts, split_size(self.n, share))
        else:
            chosen = rng.binomial(counts, min(max(share, 1e-6), 1 - 1e-6))
        return self._counts(counts - chosen), self._counts(chosen)

    def as_counts(self, rng: Generator) -> Self:
        return self._counts(np.floor(self.observed / self.observed.mean() + rng.random(self.n)))

    def _counts(self, counts: Array) -> Self:
        kept = counts > 0
        return replace(self, codes=[column[kept] for column in self.codes], observed=counts[kept].astype(float))


@dataclass(frozen=True, eq=False)
class CommunityProblem(DensityProblem):
    """Edges as co-occurrences of their two ends, which share one assignment. Each edge has been oriented."""

    directed: bool = False

    def _occurring(self, axis: int) -> Array:
        return super()._occurring(0) | super()._occurring(1)

    @cached_property
    def layout(self) -> Layout:
        return Pairs(self._coded[0], self._coded[1][0], self._features, self.directed)

    def _for_each_axis(self, assignments: Sequence[Array]) -> Sequence[Array]:
        return 2 * [assignments[0]]


def _predictive_gamma(counts: Array) -> float:
    """The γ with the best leave-one-out likelihood."""
    distinct, repeats = np.unique(counts[counts > 0], return_counts=True)
    n = counts.sum()
    extra = _PSEUDO_COUNTS[:, None]
    fit = np.log((np.maximum(distinct - 1, 0) + extra) / (max(n - 1, 0) + extra * counts.size)) @ (distinct * repeats)
    return float(_PSEUDO_COUNTS[len(fit) - 1 - fit[::-1].argmax()] / n)
