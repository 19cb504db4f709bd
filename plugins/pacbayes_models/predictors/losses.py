"""The losses of a predictor that names one level in each cell.

Each loss writes an observation as a few features in which the loss is linear, so that a cell's best level and its
cost follow from sums. Numbers are brought to [0, 1] first, which makes a fit independent of their unit.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..arrays import Array
from ..fitting.sums import Features

_USUAL_LEVELS = 33
_MOST_LEVELS = 2**20 + 1
_MOST_EXACT_VALUES = 128
_ON_A_KNOT = 1e-13  # Only rounding, such as that of 0.3 on a grid of tenths, is this close.


def _interpolated(unit: Array, knots: int, dtype: type) -> Features:
    """Each value as a mixture of the two nearest of equally spaced knots, with the same mean. It uses up `unit`."""
    n = len(unit)
    share = np.multiply(unit, knots - 1, out=unit)
    below = (share + _ON_A_KNOT).astype(np.uint16)
    share -= below
    between = share > _ON_A_KNOT
    if not between.any():
        return Features.one_hot(below, knots)
    share[~between] = 0
    weights: Array = np.concatenate([share, share[between]], dtype=dtype)
    np.subtract(1, share, out=weights[:n])
    rows = np.arange(n, dtype=np.int32)
    return Features(np.append(below, below[between] + np.uint16(1)), weights, knots, np.append(rows, rows[between]))


class Loss:
    """Predictions and observations are numbers on the user's scale, or positions in the list of categories."""

    name: str
    description: str
    best_rule: str
    """The rule that does best under this loss, which a hold-out certifies."""
    convex: ClassVar[bool] = False
    levels: Array
    worst: float
    least: float = 0.0

    def of(self, observed: Array, predicted: Array) -> Array:
        """The loss, broadcasting."""
        raise NotImplementedError

    def features(self, observed: Array) -> Features:
        """The features to fit with."""
        raise NotImplementedError

    def knots(self) -> Array:
        """The value that each of those features stands for."""
        return self.levels

    def fine_features(self, observed: Array) -> tuple[Features, Array]:
        """Features for evidence where the knots miss some values, and the value that each stands for.

        Spreading a value over two, with the same mean, can only raise the bound on a convex loss.
        """
        raise NotImplementedError

    def feature_losses(self) -> Array:
        """The loss of each (feature, level), up to a unit and a term that no level changes."""
        raise NotImplementedError

    def directions(self) -> Array:
        """For each feature, the scores by which ids are compared when looking for a start."""
        raise NotImplementedError

    def best(self, table: Array) -> Array:
        """The best level of each cell."""
        totals = table.reshape(len(table), -1).T @ self.feature_losses()
        # A cell without data takes the best constant.
        return np.asarray((totals + 1e-12 * totals.sum(axis=0)).argmin(axis=1).reshape(table.shape[1:]))

    def costs_at(self, cells: Array) -> Array:
        """What each feature costs in each cell, given the cells' levels, in the unit of `feature_losses`."""
        return np.asarray(self.feature_losses()[:, cells])

    def weight(self, constant_loss: float) -> float:
        """The factor that counts costs in units of the best constant's loss, so that β means the same on any scale."""
        return 1 / max((constant_loss - self.least) / (self.worst - self.least), 1e-12)


@dataclass(frozen=True)
class ScaleLoss(Loss):
    """A loss on the scale from `low` to `high`, with `count` equally spaced levels."""

    low: float
    high: float
    count: int

    convex = True

    @property
    def levels(self) -> Array:  # type: ignore[override]
        return np.linspace(self.low, self.high, self.count)

    def _unit_values(self, observed: Array) -> Array:
        return (observed - self.low) / (self.high - self.low)

    def fine_features(self, observed: Array) -> tuple[Features, Array]:
        if len(pd.unique(observed[:10_000])) <= _MOST_EXACT_VALUES:
            slots, distinct = pd.factorize(observed)
            if len(distinct) <= _MOST_EXACT_VALUES:
                return Features.one_hot(slots, len(distinct)), distinct
        steps = min(self.count - 1, 256)
        knots = steps * math.ceil(_MOST_EXACT_VALUES / steps) + 1
        return _interpolated(self._unit_values(observed), knots, np.float64), np.linspace(self.low, self.high, knots)

    def directions(self) -> Array:
        return np.linspace(0, 1, len(self.knots()))[:, None]


class AbsoluteLoss(ScaleLoss):
    """|y − level| is linear in y between two levels, so the levels serve as knots."""

    name = "absolute"
    description = "absolute error"
    best_rule = "median"

    @staticmethod
    def levels_for(unit: Array, mean: float) -> int:
        """The coarsest grid that holds every value, such as whole or half stars."""
        steps = np.arange(1, _USUAL_LEVELS)[:, None]
        positions = steps * pd.unique(unit[:: len(unit) // 100_000 + 1])[:1000]
        holds = (np.abs(positions - positions.round()) < 1e-6).all(axis=1)
        return int(holds.argmax()) + 2 if holds.any() else _USUAL_LEVELS

    @property
    def worst(self) -> float:  # type: ignore[override]
        return self.high - self.low

    def of(self, observed: Array, predicted: Array) -> Array:
        return np.asarray(np.minimum(np.abs(observed - predicted), self.worst))

    def features(self, observed: Array) -> Features:
        return _interpolated(self._unit_values(observed), self.count, np.float32)

    def feature_losses(self) -> Array:
        unit = np.arange(self.count) / (self.count - 1)
        return np.abs(unit[:, None] - unit)


class SquaredLoss(ScaleLoss):
    """(y − level)² − y² is linear in y, so the two ends of the scale serve as knots."""

    name = "squared"
    description = "squared error"
    best_rule = "mean"

    @staticmethod
    def levels_for(unit: Array, mean: float) -> int:
        """A grid fine enough to tell densities apart where the mean is near an end, as in a sparse graph."""
        room = max(min(mean, 1 - mean), 1e-300)
        return int(np.clip(2 ** min(30, math.ceil(math.log2(8 / room))) + 1, _USUAL_LEVELS, _MOST_LEVELS))

    @property
    def worst(self) -> float:  # type: ignore[override]
        return (self.high - self.low) ** 2

    def of(self, observed: Array, predicted: Array) -> Array:
        return np.asarray(np.minimum((observed - predicted) ** 2, self.worst))

    def features(self, observed: Array) -> Features:
        return _interpolated(self._unit_values(observed), 2, np.float32)

    def knots(self) -> Array:
        return np.array([self.low, self.high])

    def best(self, table: Array) -> Array:
        total = table[0] + table[1]
        mean = (table[1] + 1e-12 * table[1].sum()) / (total + 1e-12 * total.sum())
        return np.asarray(np.rint(mean * (self.count - 1)).astype(np.intp))

    def costs_at(self, cells: Array) -> Array:
        level = cells / (self.count - 1)
        return np.stack([level**2, level**2 - 2 * level])


SCALE_LOSSES: dict[str, type[ScaleLoss]] = {"absolute": AbsoluteLoss, "squared": SquaredLoss}


@dataclass(frozen=True)
class CategoryLoss(Loss):
    """`matrix[i, j]` is the loss of predicting category j when i is true."""

    matrix: Any
    name: str = "zero-one"
    description: str = "0-1 loss"

    best_rule = "vote"

    @property
    def levels(self) -> Array:  # type: ignore[override]
        return np.arange(len(self.matrix))

    @property
    def worst(self) -> float:  # type: ignore[override]
        return float(self.matrix.max()) if self.matrix.max() > self.least else self.least + 1

    @property
    def least(self) -> float:  # type: ignore[override]
        return float(self.matrix.min())

    def of(self, observed: Array, predicted: Array) -> Array:
        return np.asarray(self.matrix[observed, predicted])

    def features(self, observed: Array) -> Features:
        return Features.one_hot(observed, len(self.matrix))

    def feature_losses(self) -> Array:
        return np.asarray((self.matrix - self.least) / (self.worst - self.least))

    def directions(self) -> Array:
        count = len(self.matrix)
        return np.eye(count) if count <= 8 else np.random.default_rng(0).standard_normal((count, 8))
