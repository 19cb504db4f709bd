"""Predicting the weight of each pair of distinct nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator

import pacbayes_toolkit as pb

from ..arrays import Array
from ..fitting.layouts import Layout, Pairs
from ..fitting.sums import Features
from .base import Problem, split_size
from .levels import LevelProblem

MOST_SAMPLED_PAIRS = 2_000_000  # Of a graph whose absent edges are zeros, so that a split never lists n² pairs.


def pairs_among(nodes: int, directed: bool) -> int:
    """The number of pairs of distinct nodes."""
    return nodes * (nodes - 1) // (1 if directed else 2)


@dataclass(frozen=True, eq=False)
class PairProblem(LevelProblem):
    """Each pair is listed once, an undirected one with its smaller node first."""

    directed: bool = False
    symmetry_chosen: bool = False

    @cached_property
    def seen(self) -> list[Array]:
        return 2 * [np.bincount(np.concatenate(self.codes), minlength=self.shape[0]) > 0]

    def _layout_of(self, features: Callable[[], Features]) -> Layout:
        codes, (nodes, _) = self._compact
        return Pairs(codes, nodes, features, self.directed)

    def _evidence(self, assignments: Sequence[Array], unseen: Sequence[Array], fields: dict[str, Any]) -> Any:
        symmetry: dict[str, Any] = {"symmetric": not self.directed, "symmetry_chosen": self.symmetry_chosen}
        return pb.GraphLoss(assignment=assignments[0], unseen=unseen[0], **symmetry, **fields)


@dataclass(frozen=True, eq=False)
class SparsePairProblem(PairProblem):
    """Every pair that is not listed has weight 0, the low end of the scale, unless its number is in `missing`."""

    missing: Array = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    @property
    def n(self) -> int:  # type: ignore[override]
        return pairs_among(self.shape[0], self.directed) - len(self.missing)

    @cached_property
    def seen(self) -> list[Array]:
        return 2 * [np.ones(self.shape[0], dtype=bool)]

    def _fine_features(self) -> tuple[Features, Array]:
        """The zeros get the first feature."""
        features, values = super()._fine_features()
        return replace(features, slots=features.slots + np.uint16(1), width=features.width + 1), np.append(0.0, values)

    def _layout_of(self, features: Callable[[], Features]) -> Layout:
        return Pairs(self.codes, self.shape[0], features, self.directed, missing=self._ends(self.missing))

    @cached_property
    def _directions(self) -> Array:
        return self.layout.for_every_slot(self.loss.directions())

    def _biases(self, axis: int) -> Array:
        return np.asarray(np.sqrt(self.totals[axis] @ self._directions))

    def number(self, tails: Array, heads: Array) -> Array:
        """The position of each pair among all pairs."""
        tails = tails.astype(np.int64)
        heads = heads.astype(np.int64)
        if self.directed:
            return np.asarray(tails * (self.shape[0] - 1) + heads - (heads > tails))
        return np.asarray(heads * (heads - 1) // 2 + tails)

    def _ends(self, numbers: Array) -> list[Array]:
        if self.directed:
            tails, heads = np.divmod(numbers, self.shape[0] - 1)
            heads += heads >= tails
        else:
            firsts = self.number(np.zeros(1), np.arange(self.shape[0]))
            heads = np.searchsorted(firsts, numbers, side="right") - 1
            tails = numbers - firsts[heads]
        return [tails.astype(np.int32), heads.astype(np.int32)]

    def sampled(self) -> tuple[Sequence[Array], Array | None]:
        """The split is of all the pairs that are not missing, whether they are edges or not."""
        return self._ends(self.missing), None

    def split(self, share: float, rng: Generator) -> tuple[Self, Problem]:
        size = min(split_size(self.n, share), MOST_SAMPLED_PAIRS)
        ranks = np.sort(rng.choice(self.n, size, replace=False, shuffle=False))
        chosen = ranks + np.searchsorted(self.missing - np.arange(len(self.missing)), ranks, side="right")
        numbers = self.number(*self.codes)
        position = np.minimum(np.searchsorted(chosen, numbers), size - 1)
        listed = chosen[position] == numbers
        weights = np.zeros(size)
        weights[position[listed]] = self.observed[listed]
        rest = replace(self._rows(~listed), missing=np.union1d(self.missing, chosen))
        return rest, PairProblem(self._ends(chosen), weights, self.shape, self.declared_loss, directed=self.directed)
