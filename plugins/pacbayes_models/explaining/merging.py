"""Joining the two clusters that lose least, again and again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..predictors.base import Predictor
from ..predictors.fit import Fit
from .cells import Cells


@dataclass(frozen=True)
class Join:
    """The cluster `gone` becomes a part of `kept`, at this `loss`."""

    kept: int
    gone: int
    loss: float


def joins_on(fit: Fit[Predictor], cells: Cells, axis: int) -> list[Join]:
    """From the fitted clusters down to one. The other axes stay unmerged, so each axis has one hierarchy."""
    rows = np.concatenate([cells.rows(side) for side in fit.axes_of(axis)], axis=2)
    return _joins(rows, cells.worth)


def clusters_needed(cells: Cells, axis: int, lost_share: float) -> int:
    """How few clusters of the axis still keep all but this share of what they are worth together."""
    losses = [join.loss for join in _joins(cells.rows(axis).copy(), cells.worth)]
    affordable_joins = np.cumsum(losses) <= lost_share * sum(losses)
    return len(losses) + 1 - int(affordable_joins.sum())


def _joins(rows: Floats, worth: Callable[[Floats], Floats]) -> list[Join]:
    worths = worth(rows)
    is_gone = np.zeros(len(rows), dtype=bool)

    def losses_with(cluster: int) -> Floats:
        losses = worths[cluster] + worths - worth(rows[cluster] + rows)
        losses[cluster] = np.inf
        return np.where(is_gone, np.inf, losses)

    losses = np.array([losses_with(cluster) for cluster in range(len(rows))])
    joins = []
    for _ in range(len(rows) - 1):
        kept, gone = sorted(divmod(int(losses.argmin()), len(rows)))
        joins.append(Join(kept, gone, max(float(losses[kept, gone]), 0.0)))
        rows[kept] += rows[gone]
        worths[kept] = worth(rows[[kept]])[0]
        is_gone[gone] = True
        losses[gone] = losses[:, gone] = np.inf
        losses[kept] = losses[:, kept] = losses_with(kept)
    return joins


def groups_after(joins: list[Join], count: int, labels: Integers) -> Integers:
    """The group of each cluster once only `count` are left. The one with the most of the `labels` is the first."""
    groups = np.arange(len(joins) + 1)
    for join in joins[: max(len(groups) - count, 0)]:
        groups[groups == join.gone] = join.kept
    left, groups = np.unique(groups, return_inverse=True)
    sizes = np.bincount(groups[labels], minlength=len(left))
    return np.argsort(np.argsort(-sizes, kind="stable"))[groups]
