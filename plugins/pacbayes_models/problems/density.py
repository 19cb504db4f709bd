"""Estimating the distribution of co-occurrences."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import sparse

import pacbayes_toolkit as pb

from ..arrays import Floats, Integers, Mask
from ..explaining.cells import Counts
from ..explaining.merging import clusters_needed
from ..fitting.grid import Grid
from ..fitting.layout import TINY, Layout
from ..fitting.pairs import Pairs
from ..fitting.starts import Spectrum, axes_to_split, on_sphere, soft_k_means
from ..fitting.sums import Features, Featuring
from ..ids import occurring
from ..predictors.density import DensityMember, DensityPredictor, entropy, multi_information, pointwise_information
from .base import COMPARISON_DELTA, Problem, split_size

# The starts were tuned on validation splits and synthetic graphs. The last two bound the time that they take.
_SPECTRAL_ROUNDS = 6
_SOFTNESS = 0.35
_JITTER = 0.3  # As a length, beside points on the unit sphere.
_MOST_STARTS = 20
_STARTS_FOR_EACH_FURTHER_CLUSTER = 2
_ROWS_FOR_ALL_STARTS = 300_000
_ROWS_THAT_A_START_COSTS_ANYWAY = 15_000

_SPARE_INFORMATION = 0.01  # As a share of all. Set by hand: it only suggests a grid for the search to try.
_MOST_CELLS_MERGED = 10_000  # Beyond it, merging would take longer than the fit.

_PSEUDO_COUNTS = np.geomspace(0.01, 1e6, 49)  # Six to a decade.
_MOST_FOR_HYPERGEOMETRIC = 10**9  # NumPy's limit.
_LEAST_SHARE = 1e-6  # Of that many observations, so that neither part of a split is empty.


@dataclass(frozen=True, eq=False)
class DensityProblem(Problem[DensityPredictor]):
    """Positive counts or weights `observed` at `codes`, among `shape` ids.

    With an `open_alphabet`, the ids that do not occur share one extra symbol. The smoothing is the one that
    certifies best if `for_bound`, and otherwise the one that best predicts each observation from the others.
    """

    codes: Sequence[Integers]
    observed: Floats
    shape: tuple[int, ...]
    open_alphabet: bool = False
    for_bound: bool = True

    usual_beta = 1.0

    @cached_property
    def certifiable(self) -> bool:
        return bool((self.observed == np.floor(self.observed)).all())

    @cached_property
    def n(self) -> int:
        """For weights that are not counts, the rows: β then means the same in any unit."""
        return int(self.observed.sum()) if self.certifiable else len(self.observed)

    def _occurring(self, axis: int) -> Mask:
        return occurring(self.shape[axis], self.codes[axis])

    @cached_property
    def _symbols(self) -> list[Integers]:
        """For each axis, the symbol of each id and then that of an unknown one."""
        if self.open_alphabet:
            return [_open_symbols(self._occurring(axis)) for axis in range(len(self.shape))]
        return [np.append(np.arange(size, dtype=np.int32), np.int32(-1)) for size in self.shape]

    @cached_property
    def _alphabet_sizes(self) -> tuple[int, ...]:
        return tuple(int(symbols.max()) + 1 for symbols in self._symbols)

    @cached_property
    def _rows_as_symbols(self) -> Sequence[Integers]:
        if not self.open_alphabet:
            return self.codes
        return [symbols[codes] for symbols, codes in zip(self._symbols, self.codes, strict=True)]

    @property
    def _featuring(self) -> Featuring:
        return partial(Features.of_one_slot, unit=self.n / self.observed.sum())

    @cached_property
    def layout(self) -> Layout:
        return Grid(self._rows_as_symbols, self._alphabet_sizes, self.observed, self._featuring)

    def costs(self, table: Floats) -> Floats:
        """−PMI, so that the total is −N·I(C₁; …; C_d)."""
        return -pointwise_information(table / table.sum() + TINY)

    @cached_property
    def _spectrum(self) -> Spectrum:
        every_slot_alike = np.ones((self.totals[0].shape[1], 1))
        return Spectrum(self.layout, self.totals, every_slot_alike, _SPECTRAL_ROUNDS)

    def starts(self, clusters: Sequence[int], rng: Generator, diverse: bool) -> Iterator[list[Floats]]:
        """k-means on regularised singular vectors: many tries where they are cheap."""
        two_largest = sorted(clusters)[-2:]
        rank = max(2, min(two_largest))  # No cell table has a higher one.
        spectrum = self._spectrum.vectors(rank, axes_to_split(clusters))
        points = [on_sphere(vectors[:, :rank]) for vectors in spectrum]
        if diverse:
            points = [each + _JITTER / math.sqrt(rank) * rng.standard_normal(each.shape) for each in points]
        for _ in range(1 if diverse else self._tries(clusters)):
            yield [soft_k_means(each, count, _SOFTNESS, rng) for each, count in zip(points, clusters, strict=True)]

    def _tries(self, clusters: Sequence[int]) -> int:
        affordable = _ROWS_FOR_ALL_STARTS // (len(self.observed) + _ROWS_THAT_A_START_COSTS_ANYWAY)
        useful = _STARTS_FOR_EACH_FURTHER_CLUSTER * (max(clusters) - 1)
        return min(max(1, affordable), useful, _MOST_STARTS)

    @cached_property
    def _marginals(self) -> list[Floats]:
        shares = self.observed / self.observed.sum()
        axes = zip(self._rows_as_symbols, self._alphabet_sizes, strict=True)
        return [np.asarray(np.bincount(symbols, shares, size), dtype=float) for symbols, size in axes]

    def baselines(self) -> Mapping[str, float]:
        return {
            "uniform": sum(map(math.log, self._alphabet_sizes)),
            "independence": sum(map(entropy, self._marginals)),
        }

    def _for_each_axis(self, assignments: Sequence[Floats]) -> Sequence[Floats]:
        return assignments

    def predictor(self, assignments: Sequence[Floats]) -> DensityPredictor:
        if self.certifiable:
            entries: Any = self.observed, tuple(self._rows_as_symbols)  # SciPy's types know two axes at most.
            counts = sparse.coo_array(entries, shape=self._alphabet_sizes)
            evidence = pb.GridCounts(counts=counts, assignments=self._for_each_axis(assignments))
            cells = evidence.cell_frequencies
            if self.for_bound:
                density = pb.certify(evidence, delta=COMPARISON_DELTA).estimator
            else:
                density = self._predictive(cells, evidence.assignments)
        else:
            evidence = None
            (table,) = self.layout.table(assignments)
            cells = table / table.sum()
            density = self._predictive(cells, self._for_each_axis(assignments))
        training_loss = self.baselines()["independence"] - multi_information(cells)
        return DensityPredictor([DensityMember(density, training_loss, evidence)], self._symbols)

    def _predictive(self, cells: Floats, assignments: Sequence[Floats]) -> pb.FactorDensity:
        gammas = [_predictive_gamma(table * self.n) for table in (cells, *self._marginals)]
        return pb.FactorDensity.smoothing(cells, self._marginals, assignments, gammas)

    def clusters_needed(self, predictor: DensityPredictor) -> tuple[int, ...]:
        """Spare clusters split a real one at random, which no size between the two would show the search."""
        cells = predictor.cell_frequencies()
        if cells.size > _MOST_CELLS_MERGED:
            return cells.shape
        return tuple(clusters_needed(Counts(cells[None]), axis, _SPARE_INFORMATION) for axis in range(cells.ndim))

    def shipped(self, predictor: DensityPredictor) -> DensityPredictor:
        """Where nothing can be proved, the smoothing that certifies best is the uniform guess, which helps nobody."""
        if not self.for_bound or predictor.evidence is None:
            return predictor
        if not pb.certify(predictor.evidence, delta=COMPARISON_DELTA).vacuous:
            return predictor
        members = []
        for member in predictor.members:
            assert member.evidence is not None
            density = self._predictive(member.evidence.cell_frequencies, member.evidence.assignments)
            members.append(replace(member, density=density))
        return DensityPredictor(members, self._symbols)

    def for_validation(self) -> Self:
        return replace(self, for_bound=False)

    def split(self, share: float, rng: Generator) -> tuple[Self, Self]:
        """Observations are split, not rows of counts."""
        counts = self.observed.astype(np.int64)
        if self.n < _MOST_FOR_HYPERGEOMETRIC:
            chosen = rng.multivariate_hypergeometric(counts, split_size(self.n, share))
        else:
            chosen = rng.binomial(counts, np.clip(share, _LEAST_SHARE, 1 - _LEAST_SHARE))
        return self._with_counts(counts - chosen), self._with_counts(chosen)

    def as_counts(self, rng: Generator) -> Self:
        """The weights, scaled to a mean of 1 and rounded at random."""
        return self._with_counts(np.floor(self.observed / self.observed.mean() + rng.random(self.n)))

    def _with_counts(self, counts: Integers | Floats) -> Self:
        kept = counts > 0
        return replace(self, codes=[column[kept] for column in self.codes], observed=counts[kept].astype(float))


@dataclass(frozen=True, eq=False)
class CommunityProblem(DensityProblem):
    """Edges as co-occurrences of their two ends, which share one assignment. Each edge has been oriented."""

    directed: bool = False

    def _occurring(self, axis: int) -> Mask:
        return super()._occurring(0) | super()._occurring(1)

    @cached_property
    def layout(self) -> Layout:
        return Pairs(self._rows_as_symbols, self._alphabet_sizes[0], self.observed, self._featuring, self.directed)

    def _for_each_axis(self, assignments: Sequence[Floats]) -> Sequence[Floats]:
        (shared,) = assignments
        return [shared, shared]


def _open_symbols(occurs: Mask) -> Integers:
    """The ids that occur are numbered in order. The next number stands for all others, and for an unknown one."""
    with_the_unknown = np.append(occurs, False)
    extra_symbol = occurs.sum()
    symbols: Integers = np.where(with_the_unknown, np.cumsum(with_the_unknown) - 1, extra_symbol)
    return symbols.astype(np.int32)


def _predictive_gamma(counts: Floats) -> float:
    """The γ with the best leave-one-out likelihood. Of several, it is the largest."""
    sizes, symbols_of_that_size = np.unique(counts[counts > 0], return_counts=True)
    n = counts.sum()
    extra = _PSEUDO_COUNTS[:, None]
    if_left_out = (np.maximum(sizes - 1, 0) + extra) / (max(n - 1, 0) + extra * counts.size)
    likelihoods = np.log(if_left_out) @ (sizes * symbols_of_that_size)
    return float(_PSEUDO_COUNTS[likelihoods == likelihoods.max()][-1] / n)
