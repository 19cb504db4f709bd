"""A predictor that draws a cluster for each id and names its cell's level."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import blocks, cell_mean

from ..arrays import Array
from ..fitting import kernels
from ..problems.base import Predictor
from .losses import SCALE_LOSSES, CategoryLoss, Loss


@dataclass(frozen=True, eq=False)
class LevelMember:
    """One fit: its `evidence`, which holds the assignments, and the position of each cell's level.

    `folded` replaces those assignments once new ids have been folded in.
    """

    evidence: pb.GridLoss | pb.GraphLoss
    cells: Array
    folded: list[Array] | None = None

    @cached_property
    def assignments(self) -> list[Array]:
        """For each axis of the data, the rows of the seen ids and then the row that all others get."""
        if self.folded:
            return self.folded
        if isinstance(self.evidence, pb.GraphLoss):
            return 2 * [np.vstack([self.evidence.assignment, self.evidence.unseen])]
        return [np.vstack(pair) for pair in zip(self.evidence.assignments, self.evidence.unseen or (), strict=True)]


class LevelPredictor(Predictor):
    """`seen` marks, for each axis of the data, the ids that the fit had observations of."""

    members: Sequence[LevelMember]

    def __init__(self, members: Sequence[LevelMember], loss: Loss, seen: Sequence[Array]) -> None:
        self.members = members
        self.loss = loss
        self.seen = seen
        self.loss_name = loss.description
        self.best_rule = loss.best_rule
        # Jensen's inequality passes the Gibbs bound on to the mean. The median and the vote can do twice as badly.
        self.certified_rules = ("mean", "gibbs") if loss.convex else ("gibbs",)
        self.rules = ("gibbs", "mean", "median") if loss.convex else ("gibbs", "vote")
        self.used_levels = np.unique(np.concatenate([member.cells.ravel() for member in members]))

    def rows(self, axis: int, codes: Array) -> Array:
        """The row of each id in the members' assignments."""
        seen = self.seen[axis]
        return np.asarray(np.append(np.where(seen, np.cumsum(seen) - 1, -1), -1)[codes])

    def _rows(self, codes: Sequence[Array]) -> list[Array]:
        return [self.rows(axis, column) for axis, column in enumerate(codes)]

    def unseen(self, codes: Sequence[Array]) -> Array:
        return np.asarray(np.any([rows < 0 for rows in self._rows(codes)], axis=0))

    def assignment(self, axis: int) -> Array:
        return self.members[0].assignments[axis][self.rows(axis, np.arange(len(self.seen[axis])))]

    def cell_table(self) -> Array:
        return self.loss.levels[self.members[0].cells]

    def expectation(self, codes: Sequence[Array], by_level: Array) -> Array:
        """The Gibbs predictor's mean of a function of the level."""
        rows = self._rows(codes)
        means = sum(cell_mean(by_level[member.cells], member.assignments, rows) for member in self.members)
        return np.clip(means / len(self.members), by_level.min(), by_level.max())

    def distributions(self, codes: Sequence[Array]) -> Iterator[tuple[Array, Array]]:
        """For blocks of rows: their positions, and the Gibbs predictor's probability of each of `used_levels`."""
        first, *others = self._rows(codes)
        order = np.argsort(first, kind="stable")
        tables = [np.searchsorted(self.used_levels, each.cells).reshape(len(each.cells), -1) for each in self.members]
        for block in blocks(len(order), len(self.used_levels) + max(table.shape[1] for table in tables)):
            chosen = order[block]
            masses = np.zeros((len(chosen), len(self.used_levels)))
            for member, table in zip(self.members, tables, strict=True):
                rest = np.ones((len(chosen), 1))
                for assignment, rows in zip(member.assignments[1:], others, strict=True):
                    rest = (rest[:, :, None] * assignment[rows[chosen]][:, None, :]).reshape(len(chosen), -1)
                kernels.add_level_masses(member.assignments[0], first[chosen], rest, table, masses)
            yield chosen, masses / masses.sum(axis=1, keepdims=True)

    def predict(self, codes: Sequence[Array], rule: str, draws: Array | None = None) -> Array:
        """Values on the scale, or positions of categories. The Gibbs rule needs uniform `draws`."""
        if rule == "mean":
            return self.expectation(codes, self.loss.levels)
        thresholds = np.full(len(codes[0]), 0.5) if draws is None else draws
        picked = np.empty(len(thresholds), dtype=np.intp)
        for chosen, masses in self.distributions(codes):
            if rule == "vote":
                picked[chosen] = masses.argmax(axis=1)
            else:
                picked[chosen] = (masses.cumsum(axis=1)[:, :-1] <= thresholds[chosen, None]).sum(axis=1)
        return np.asarray(self.loss.levels[self.used_levels[picked]])

    def losses(self, codes: Sequence[Array], observed: Array, rule: str) -> tuple[Array, None]:
        if rule != "gibbs":
            return self.loss.of(observed, self.predict(codes, rule)), None
        losses = np.empty(len(observed))
        levels = self.loss.levels[self.used_levels]
        for chosen, masses in self.distributions(codes):
            losses[chosen] = (masses * self.loss.of(observed[chosen, None], levels)).sum(axis=1)
        return losses, None

    def loss_range(self) -> tuple[float, float]:
        return self.loss.least, self.loss.worst

    @cached_property
    def evidence(self) -> Any:
        each: list[Any] = [member.evidence for member in self.members]
        return each[0] if len(each) == 1 else pb.MixtureLoss(members=each)

    def training_loss(self) -> float:
        return float(self.evidence.empirical)

    def dump(self) -> Mapping[str, Any]:
        return {
            "kind": "levels",
            "loss_kind": self.loss.name if self.loss.convex else "categories",
            "loss": asdict(self.loss),  # type: ignore[call-overload]
            "seen": list(self.seen),
            "members": [
                {"evidence": each.evidence, "cells": each.cells, "folded": each.folded} for each in self.members
            ],
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        """The predictor that `dump` described."""
        loss = SCALE_LOSSES.get(state["loss_kind"], CategoryLoss)(**state["loss"])
        return cls([LevelMember(**member) for member in state["members"]], loss, state["seen"])
