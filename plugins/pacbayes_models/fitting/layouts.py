"""How assignments meet the data: each axis its own on a grid, or one for both ends of a pair in a graph.

Both minimise F = β·(total loss) + Σ nI by alternating q(c|x) ∝ q̄(c)·exp(−β·cost(x, c)) with the best cell table.
They work in single precision, which only decides where the search goes: evidence is computed again in double.
A table T has the shape (features, m₁, …, m_d).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np

from ..arrays import Array
from . import kernels
from .sums import Entries, Features, Summer, padded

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


def _parts(assignment: Array) -> Iterator[Array]:
    """Runs of rows that are short enough to sum in single precision."""
    return (assignment[start : start + 4096] for start in range(0, len(assignment), 4096))


def _mass(assignment: Array) -> Array:
    return np.asarray(sum((np.ones(len(rows), rows.dtype) @ rows).astype(float) for rows in _parts(assignment)))


def _entropy(assignment: Array) -> float:
    return -sum(float(np.vdot(rows, np.log(rows + np.float32(1e-30)))) for rows in _parts(assignment))


def _information(mass: Array, entropy: float) -> float:
    return float(-mass @ np.log(mass / mass.sum() + 1e-300)) - entropy


class Grid:
    """Observations at positions `codes` of a grid with `sizes` ids on its axes.

    An axis is grouped on first use. `features` is called each time, as keeping its result would double the memory.
    """

    def __init__(self, codes: Sequence[Array], sizes: Sequence[int], features: Callable[[], Features]) -> None:
        self.sizes = tuple(sizes)
        self._codes = codes
        self._features = features
        first = features()
        self.width = first.width
        self.interpolated = first.rows is not None
        self._entries = {0: Entries.grouped(codes[0], sizes[0], codes[1:], first)}

    def entries(self, axis: int) -> Entries:
        """The observations, grouped by their ids on `axis`."""
        if axis not in self._entries:
            partners = [*self._codes[:axis], *self._codes[axis + 1 :]]
            self._entries[axis] = Entries.grouped(self._codes[axis], self.sizes[axis], partners, self._features())
        return self._entries[axis]

    def for_every_slot(self, scores: Array) -> Array:
        return scores

    def listed_sums(self, axis: int, sources: Sequence[Array]) -> Summer:
        others = [*sources[:axis], *sources[axis + 1 :]]
        return Summer([(self.entries(axis), 0)], self.width, others, sources[axis].dtype.type)

    def table(self, assignments: Sequence[Array]) -> Array:
        summer = self.listed_sums(0, assignments)
        table = sum(assignments[0][block].T @ summer(block).reshape(-1, summer.row_size) for block in summer.blocks())
        return self._unpadded(table, assignments, 0)

    def _unpadded(self, table: Any, assignments: Sequence[Array], axis: int) -> Array:
        """T, from a row of sums for each cluster of `axis`."""
        shape = [each.shape[1] for each in assignments]
        m = shape.pop(axis)
        cells = table.reshape(m, self.width, -1)[..., : math.prod(shape)].reshape(m, self.width, *shape)
        return np.asarray(np.moveaxis(cells, 0, axis + 1))

    def sweeps(self, assignments: Sequence[Array], costs: Costs) -> Sweeps:
        """The cells are chosen again once a sweep, from the sums of the axis with the fewest ids, which goes last."""
        current = [each.astype(np.float32, copy=False) for each in assignments]
        masses = list(map(_mass, current))
        entropies = list(map(_entropy, current))
        table = self.table(current).astype(float)
        order = sorted(range(len(current)), key=lambda axis: -self.sizes[axis])
        while True:
            prices = costs(table)
            yield list(current), float(np.vdot(table, prices)) + sum(map(_information, masses, entropies))
            for axis in order:
                summer = self.listed_sums(axis, current)
                m = current[axis].shape[1]
                gains = (
                    padded(np.moveaxis(-prices, axis + 1, 0).astype(np.float32).reshape(m, -1, summer.cells))
                    .reshape(m, -1)
                    .T
                )
                moved = np.empty_like(current[axis])
                entropies[axis] = 0.0
                rows = np.zeros((m, summer.row_size))
                for block in summer.blocks():
                    sums = summer(block).reshape(-1, summer.row_size)
                    entropies[axis] += best_response(sums @ gains, masses[axis], moved[block])
                    if axis == order[-1]:
                        rows += moved[block].T @ sums
                current[axis] = moved
                masses[axis] = _mass(moved)
            table = self._unpadded(rows, current, order[-1])


class Pairs:
    """Pairs of distinct nodes, each undirected pair listed once.

    Given the `missing` pairs, every pair that is neither listed nor missing is an observation of the first feature,
    at no cost in memory.
    """

    def __init__(
        self,
        codes: Sequence[Array],
        nodes: int,
        features: Callable[[], Features],
        directed: bool,
        missing: Sequence[Array] = (),
    ) -> None:
        self.sizes: tuple[int, ...] = (nodes,)
        self._grids = [Grid(codes, (nodes, nodes), features)]
        self._implicit = bool(missing)
        self.interpolated = self._grids[0].interpolated
        self._features = self._grids[0].width
        if missing and len(missing[0]):
            self._grids.append(
                Grid(missing, (nodes, nodes), partial(Features.one_hot, np.zeros(len(missing[0]), np.uint16), 1))
            )
        # Missing pairs have a last slot, which costs nothing. A directed pair shows its head a second set of slots.
        self._sides = 1 + directed
        self._width = sum(grid.width for grid in self._grids)

    def for_every_slot(self, scores: Array) -> Array:
        return np.tile(np.pad(scores, [(0, self._width - self._features), (0, 0)]), (self._sides, 1))

    def listed_sums(self, axis: int, sources: Sequence[Array]) -> Summer:
        parts = [
            (grid.entries(end), end % self._sides * self._width + position * self._features)
            for end in range(2)
            for position, grid in enumerate(self._grids)
        ]
        return Summer(parts, self._sides * self._width, sources, sources[0].dtype.type)

    def table(self, assignments: Sequence[Array]) -> Array:
        (assignment,) = assignments
        listed = np.concatenate([grid.table([assignment, assignment]) for grid in self._grids])
        return self._completed(listed if self._sides == 2 else listed + listed.swapaxes(1, 2), assignment)

    def _completed(self, listed: Array, assignment: Array) -> Array:
        """T, from the sums over the listed pairs, in which an undirected pair stands both ways."""
        if self._implicit:
            mass = _mass(assignment)
            listed[0] += np.outer(mass, mass) - assignment.T @ assignment - listed.sum(axis=0)
        cells = np.maximum(listed[: self._features], 0)
        return np.asarray(cells if self._sides == 2 else (cells + cells.swapaxes(1, 2)) / 4)

    def sweeps(self, assignments: Sequence[Array], costs: Costs) -> Sweeps:
        """All nodes move at once, so a step that would raise F is halved. The sweeps end if none helps."""
        current = assignments[0].astype(np.float32, copy=False)
        objective, prices, sums = self._evaluate(current, _entropy(current), costs)
        step = 1.0
        while True:
            yield [current], objective
            target, entropy = self._best_responses(current, prices, sums)
            while step > 0.01:
                sums.clear()
                moved = target if step == 1 else current + np.float32(step) * (target - current)
                value, prices, sums = self._evaluate(moved, entropy if step == 1 else _entropy(moved), costs)
                if value <= objective:
                    break
                step /= 2
            else:
                return
            current = moved
            objective = value
            step = min(1.0, 2 * step)

    def _evaluate(
        self, assignment: Array, entropy: float, costs: Costs
    ) -> tuple[float, Array, list[tuple[slice, Array]]]:
        """F, the prices of the best cells, and the sums of each block."""
        summer = self.listed_sums(0, [assignment])
        m = assignment.shape[1]
        listed = np.zeros((m, summer.row_size))
        kept = []
        for block in summer.blocks():
            kept.append((block, summer(block).reshape(-1, summer.row_size)))
            listed += assignment[block].T @ kept[-1][1]
        table = self._completed(listed.reshape(m, self._sides, self._width, -1)[:, 0, :, :m].swapaxes(0, 1), assignment)
        prices = costs(table)
        return float(np.vdot(table, prices)) + _information(_mass(assignment), entropy), prices, kept

    def _best_responses(self, current: Array, prices: Array, sums: list[tuple[slice, Array]]) -> tuple[Array, float]:
        prices = np.pad(prices, [(0, self._width - self._features), (0, 0), (0, 0)])
        sides = np.stack([prices, prices.swapaxes(1, 2)][: self._sides])
        mass = _mass(current)
        # Every other node is charged as an unlisted pair, and a listed one then pays the difference.
        unlisted = sides[:, :1] * self._implicit
        gains = padded((unlisted - sides).transpose(2, 0, 1, 3).astype(np.float32)).reshape(len(mass), -1).T
        charge = unlisted.sum(axis=(0, 1))
        target = np.empty_like(current)
        entropy = 0.0
        own = charge.T.astype(np.float32)
        everyone = (charge @ mass).astype(np.float32)
        for block, rows in sums:
            scores = rows @ gains
            if self._implicit:
                scores += current[block] @ own - everyone
            entropy += best_response(scores, mass, target[block])
        return target, entropy
