"""Predicting a value at each position of a grid."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.random import Generator

import pacbayes_toolkit as pb

from ..arrays import Array
from ..estimators import inputs
from ..fitting import starts
from ..fitting.layouts import Grid, Layout
from ..fitting.sums import Features
from ..predictors.levels import LevelMember, LevelPredictor
from ..predictors.losses import AbsoluteLoss, Loss, SquaredLoss
from .base import Problem, split_rows

_FEWEST_PER_CELL = (
    25  # With fewer observations in a cell, a start that tells many clusters apart ends up fitting noise.
)


@dataclass(frozen=True, eq=False)
class LevelProblem(Problem):
    """Values `observed` at `codes`, among `shape` ids. Unless `levels` is given, the data choose how many there are."""

    codes: Sequence[Array]
    observed: Array
    shape: tuple[int, ...]
    declared_loss: Loss
    levels: int | None = None

    usual_beta = 0.5

    @property
    def n(self) -> int:  # type: ignore[override]
        return len(self.observed)

    @cached_property
    def loss(self) -> Loss:
        """The loss with its levels, which come from these observations alone."""
        loss = self.declared_loss
        if not isinstance(loss, AbsoluteLoss | SquaredLoss):
            return loss
        unit = (self.observed - loss.low) / (loss.high - loss.low)
        return replace(loss, count=self.levels or loss.levels_for(unit, float(unit.sum() / self.n)))

    @cached_property
    def seen(self) -> list[Array]:
        """For each axis, which ids occur."""
        return [np.bincount(codes, minlength=size) > 0 for codes, size in zip(self.codes, self.shape, strict=True)]

    def present(self, axis: int) -> Any:
        return self.seen[axis]

    @cached_property
    def _compact(self) -> tuple[list[Array], list[int]]:
        """The codes among the ids that occur, and how many those are."""
        codes = [
            column if seen.all() else (np.cumsum(seen, dtype=np.int32) - 1)[column]
            for column, seen in zip(self.codes, self.seen, strict=True)
        ]
        return codes, [int(seen.sum()) for seen in self.seen]

    @cached_property
    def layout(self) -> Layout:
        return self._layout_of(partial(self.loss.features, self.observed))

    @cached_property
    def _exact(self) -> tuple[Layout, Array]:
        """The layout that evidence is summed on, and the value that each of its features stands for."""
        if not self.layout.interpolated:
            return self.layout, self.loss.knots()
        return self._layout_of(self._only_fine_features), self._fine_features()[1]

    def _only_fine_features(self) -> Features:
        return self._fine_features()[0]

    def _fine_features(self) -> tuple[Features, Array]:
        return self.loss.fine_features(self.observed)

    def _layout_of(self, features: Callable[[], Features]) -> Layout:
        return Grid(*self._compact, features)

    def _judged(self, assignments: Sequence[Array]) -> tuple[Array, Array, Array]:
        """Each cell's best level, the losses that occur, and their Gibbs shares."""
        layout, values = self._exact
        table = layout.table(assignments)
        cells = self.loss.best(table if layout is self.layout else self.layout.table(assignments))
        used, position = np.unique(cells, return_inverse=True)
        masses = np.array([np.bincount(position.ravel(), row.ravel(), len(used)) for row in table])
        losses, position = np.unique(self.loss.of(values[:, None], self.loss.levels[used]), return_inverse=True)
        return cells, losses, np.bincount(position.ravel(), masses.ravel()) / masses.sum()

    @cached_property
    def _constant_loss(self) -> float:
        _, losses, shares = self._judged([np.ones((size, 1)) for size in self.layout.sizes])
        return float(losses @ shares)

    def baselines(self) -> Mapping[str, float]:
        return {"constant": self._constant_loss}

    def costs(self, table: Array) -> Array:
        return self.loss.costs_at(self.loss.best(table)) * self.loss.weight(self._constant_loss)

    @cached_property
    def _directions(self) -> Array:
        """The loss's scores, centred and scaled to unit variance."""
        shares = self.totals[0].sum(axis=0, dtype=float) + 1e-30
        shares /= shares.sum()
        scores = self.layout.for_every_slot(self.loss.directions())
        scores = scores - shares @ scores
        return np.asarray(scores / (math.sqrt((shares @ scores**2).sum()) + 1e-12))

    def _biases(self, axis: int) -> Array:
        """Each id's mean score, shrunk where it has few observations."""
        totals = self.totals[axis]
        return np.asarray(totals @ self._directions / (totals.sum(axis=1, keepdims=True) + 5))

    @cached_property
    def _spectrum(self) -> starts.Spectrum:
        return starts.Spectrum(self.layout, self.totals, self._directions, rounds=4)

    def starts(self, clusters: Sequence[int], rng: Generator, diverse: bool) -> Iterator[list[Array]]:
        """Soft quantiles of the biases; k-means on biases and a few singular vectors; k-means on more vectors."""
        cells = math.prod(clusters) ** (len(self.shape) / len(clusters))
        shrink = min(1.0, max(400, self.n / _FEWEST_PER_CELL) / cells) ** (1 / len(self.shape))
        rank = rng.integers(3, 6) if diverse else 4
        spectrum = self._spectrum.vectors(min(*clusters, 32))
        fewer = [max(min(m, 2), round(m * shrink)) for m in clusters]
        mixed = []
        for axis, vectors in enumerate(spectrum):
            bias = self._biases(axis)
            points = np.hstack(
                [bias / (math.sqrt(bias.var(axis=0).sum()) + 1e-12), starts.on_sphere(vectors[:, 1:rank])],
                dtype=np.float32,
            )
            mixed.append(points + 0.1 * rng.standard_normal(points.shape, dtype=np.float32) if diverse else points)
        yield [starts.soft_quantiles(points[:, 0], m, width=0.05) for points, m in zip(mixed, clusters, strict=True)]
        yield [starts.soft_k_means(points, m, 2.0, rng) for points, m in zip(mixed, fewer, strict=True)]
        yield [
            starts.soft_k_means(each[:, : max(2, min(clusters))], m, 1.0, rng)
            for each, m in zip(spectrum, fewer, strict=True)
        ]

    def start_margin(self, clusters: Sequence[int]) -> float:
        """On a small grid, at nearly the same F, the start from the biases does better on new data."""
        return 0.06 if math.prod(clusters) <= 16 else 0.0

    def merged(self, assignments: list[Array]) -> list[Array]:
        cells = self.loss.best(self.layout.table([each.astype(np.float32) for each in assignments]))
        # A shared assignment is judged by its rows and its columns together.
        views = [np.moveaxis(cells, axis, 0).reshape(cells.shape[axis], -1) for axis in range(cells.ndim)]
        views = views if len(assignments) == cells.ndim else [np.hstack(views)]
        merged = []
        for assignment, view in zip(assignments, views, strict=True):
            names: dict[bytes, int] = {}
            twins = [names.setdefault(row.tobytes(), len(names)) for row in view]
            merged.append(assignment if len(names) == len(view) else assignment @ np.eye(len(names))[twins])
        return merged

    def member(self, assignments: Sequence[Array]) -> LevelMember:
        cells, losses, shares = self._judged(assignments)
        fields = {
            "values": losses,
            "weights": shares,
            "n": self.n,
            "loss_range": (self.loss.least, self.loss.worst),
            "levels": len(self.loss.levels),
            "levels_chosen": self.loss.convex and self.levels is None,
        }
        return LevelMember(self._evidence(assignments, [pb.unseen_id_row(each) for each in assignments], fields), cells)

    def _evidence(self, assignments: Sequence[Array], unseen: Sequence[Array], fields: dict[str, Any]) -> Any:
        return pb.GridLoss(assignments=assignments, unseen=unseen, **fields)

    def predictor(self, members: Sequence[LevelMember]) -> LevelPredictor:
        return LevelPredictor(members, self.loss, self.seen)

    def split(self, share: float, rng: Generator) -> tuple[Self, Problem]:
        chosen = split_rows(self.n, share, rng)
        return self._rows(~chosen), self._rows(chosen)

    def sampled(self) -> tuple[Sequence[Array], Array | None]:
        distinct = inputs.compared_with_next(self.codes)[0].all()
        return self.codes, None if distinct else self.observed

    def _rows(self, mask: Array) -> Self:
        return replace(self, codes=[column[mask] for column in self.codes], observed=self.observed[mask])
