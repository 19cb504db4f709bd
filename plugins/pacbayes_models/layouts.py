"""How assignments meet the data: each axis its own on a grid, or one for both ends of a pair in a graph.

Both minimise F = β·(total loss) + Σ nI by alternating q(c|x) ∝ q̄(c)·exp(−β·cost(x, c)) with the best cell table.
They work in single precision, which only decides where the search goes: evidence is computed again in double.
A table T has the shape (features, m₁, …, m_d).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeAlias

import numpy as np

from . import kernels
from .arrays import Array
from .entries import Entries, Features, Summer, padded

Costs: TypeAlias = Callable[[Array], Array]
"""From T to what each of its entries costs, in nats, under the best choice for each cell."""
Sweeps: TypeAlias = Iterator[tuple[list[Array], float]]
"""The assignments and F, at the start and after each sweep."""


class Layout(Protocol):
    """What fitting needs of the data. `sizes` counts the ids of each assignment."""

    sizes: tuple[int, ...]
    interpolated: bool
    """Whether some observation is spread over two features."""

    def for_every_slot(self, scores: Array) -> Array:
        """A row of `scores` for each feature, arranged as `listed_sums` arranges the features."""

    def table(self, assignments: Sequence[Array]) -> Array:
        """T, summed in the precision of the assignments."""

    def listed_sums(self, axis: int, sources: Sequence[Array]) -> Summer:
        """S for the listed observations, given a matrix for each assignment."""

    def sweeps(self, assignments: Sequence[Array], costs: Costs) -> Sweeps:
        """Descend from `assignments`."""


def best_response(scores: Array, mass: Array, out: Array) -> float:
    """Write q ∝ mass·exp(scores) into `out`, and return the sum of its entropies."""
    kernels.shift_logits(scores, np.log(mass / mass.sum() + 1e-30).astype(np.float32))
    np.exp(scores, out=out)
    totals = out @ np.ones(out.shape[1], dtype=np.float32)
    kernels.normalise(out, totals)
    return float(np.log(totals).sum(dtype=float) - np.vdot(out, scores))


def _mass(assignment: Array) -> Array:
    return np.asarray(np.ones(len(assignment), dtype=assignment.dtype) @ assignment, dtype=float)


def _entropy(assignment: Array) -> float:
    logs = np.log(assignment + np.float32(1e-30))
    logs *= assignment
    return -float(logs.sum())


def _information(mass: Array, entropy: float) -> float:
    return float(-mass @ np.log(mass / mass.sum() + 1e-300)) - entropy


class Grid:
    """Observations at positions `codes` of a grid with `sizes` ids on its axes."""

    def __init__(self, codes: Sequence[Array], sizes: Sequence[int], features: Features) -> None:
        self.sizes, self.interpolated = tuple(sizes), features.rows is not None
        self._codes, self._features = features.spread(codes), features
        self._entries: dict[int, Entries] = {}

    def for_every_slot(self, scores: Array) -> Array:
        return scores

    def listed_sums(self, axis: int, sources: Sequence[Array]) -> Summer:
        if axis not in self._entries:
            partners = [*self._codes[:axis], *self._codes[axis + 1 :]]
            self._entries[axis] = Entries.grouped(self._codes[axis], self.sizes[axis], partners, self._features)
        return Summer(self._entries[axis], [*sources[:axis], *sources[axis + 1 :]], sources[axis].dtype.type)

    def table(self, assignments: Sequence[Array]) -> Array:
        return self.step(list(assignments), 0)[0]

    def step(
        self, assignments: list[Array], axis: int, costs: Array | None = None, mass: Array | None = None
    ) -> tuple[Array, float]:
        """T and, given `costs`, the entropy after replacing the assignment of `axis` by its best response."""
        summer, shape = self.listed_sums(axis, assignments), [each.shape[1] for each in assignments]
        m, order = shape.pop(axis), [axis + 1, *(other for other in range(len(assignments) + 1) if other != axis + 1)]
        table, entropy = np.zeros((m, summer.row_size)), 0.0
        if costs is not None:
            gains = padded(-costs.transpose(order).reshape(m, -1, summer.cells).astype(np.float32)).reshape(m, -1).T
            mass = _mass(assignments[axis]) if mass is None else mass
            assignments[axis] = np.empty_like(assignments[axis])
        for block in summer.blocks():
            sums = summer(block).reshape(-1, summer.row_size)
            if costs is not None and mass is not None:
                entropy += best_response(sums @ gains, mass, assignments[axis][block])
            table += assignments[axis][block].T @ sums
        cells = table.reshape(m, self._features.width, -1)[..., : summer.cells].reshape(m, -1, *shape)
        return cells.transpose(np.argsort(order)), entropy

    def sweeps(self, assignments: Sequence[Array], costs: Costs) -> Sweeps:
        current = [each.astype(np.float32) for each in assignments]
        masses, entropies = list(map(_mass, current)), list(map(_entropy, current))
        table = self.table(current)
        prices = costs(table)
        while True:
            yield list(current), float((table * prices).sum()) + sum(map(_information, masses, entropies))
            for axis in range(len(current)):
                table, entropies[axis] = self.step(current, axis, prices, masses[axis])
                masses[axis], prices = _mass(current[axis]), costs(table)


class Pairs:
    """Pairs of distinct nodes, each undirected pair listed once.

    Given the `missing` pairs, every pair that is neither listed nor missing is an observation of the first feature,
    at no cost in memory.
    """

    def __init__(
        self, codes: Sequence[Array], nodes: int, features: Features, directed: bool, missing: Sequence[Array] = ()
    ) -> None:
        self.sizes: tuple[int, ...] = (nodes,)
        self.interpolated, self._implicit = features.rows is not None, bool(missing)
        gaps = len(missing[0]) if missing else 0
        # Missing pairs have a last slot, which costs nothing. A directed pair shows its head a second set of slots.
        self._sides, self._features, self._width = 1 + directed, features.width, features.width + (gaps > 0)
        tails, heads = ([ends, *missing[side : side + 1]] for side, ends in enumerate(features.spread(codes)))
        slots = np.concatenate([features.slots, np.full(gaps, features.width, dtype=np.uint16)])
        weights = np.concatenate([features.weights, np.ones(gaps, dtype=features.weights.dtype)])
        slots = np.concatenate([slots, slots + np.uint16(self._width * directed)])
        both = Features(slots, np.tile(weights, 2), self._sides * self._width)
        self._entries = Entries.grouped(np.concatenate(tails + heads), nodes, [np.concatenate(heads + tails)], both)

    def for_every_slot(self, scores: Array) -> Array:
        return np.tile(np.pad(scores, [(0, self._width - self._features), (0, 0)]), (self._sides, 1))

    def listed_sums(self, axis: int, sources: Sequence[Array]) -> Summer:
        return Summer(self._entries, sources, sources[0].dtype.type)

    def table(self, assignments: Sequence[Array]) -> Array:
        return self._survey(assignments[0], keep=False)[0]

    def _survey(self, assignment: Array, keep: bool) -> tuple[Array, list[tuple[slice, Array]]]:
        """T, and if `keep` the sums of each block."""
        summer, m = self.listed_sums(0, [assignment]), assignment.shape[1]
        table, kept, mass = np.zeros((m, summer.row_size)), [], _mass(assignment).astype(assignment.dtype)
        for block in summer.blocks():
            sums = summer(block)
            if self._implicit:
                sides = sums.reshape(len(sums), self._sides, self._width, -1)[..., :m]
                unlisted = (mass - assignment[block])[:, None] - sum(sides[:, :, slot] for slot in range(self._width))
                sides[:, :, 0] += unlisted
            sums = sums.reshape(len(sums), -1)
            table += assignment[block].T @ sums
            if keep:
                kept.append((block, sums))
        cells = np.maximum(table.reshape(m, self._sides, self._width, -1)[:, 0, : self._features, :m].swapaxes(0, 1), 0)
        return cells if self._sides == 2 else (cells + cells.swapaxes(1, 2)) / 4, kept

    def sweeps(self, assignments: Sequence[Array], costs: Costs) -> Sweeps:
        """All nodes move at once, so a step that would raise F is halved. The sweeps end if none helps."""
        current = assignments[0].astype(np.float32)
        objective, prices, sums = self._evaluate(current, _entropy(current), costs)
        step = 1.0
        while True:
            yield [current], objective
            prices = np.pad(prices, [(0, self._width - self._features), (0, 0), (0, 0)])
            sides = np.stack([prices, prices.swapaxes(1, 2)][: self._sides]).transpose(2, 0, 1, 3)
            gains = padded(-sides.astype(np.float32)).reshape(len(sides), -1).T
            target, mass = np.empty_like(current), _mass(current)
            entropy = sum(best_response(rows @ gains, mass, target[block]) for block, rows in sums)
            while step > 0.01:
                sums.clear()
                moved = target if step == 1 else current + np.float32(step) * (target - current)
                value, prices, sums = self._evaluate(moved, entropy if step == 1 else _entropy(moved), costs)
                if value <= objective:
                    break
                step /= 2
            else:
                return
            current, objective, step = moved, value, min(1.0, 2 * step)

    def _evaluate(
        self, assignment: Array, entropy: float, costs: Costs
    ) -> tuple[float, Array, list[tuple[slice, Array]]]:
        table, sums = self._survey(assignment, keep=True)
        prices = costs(table)
        return float((table * prices).sum()) + _information(_mass(assignment), entropy), prices, sums
