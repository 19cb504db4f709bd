"""The layout in which both ends of a pair share one assignment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Floats, Integers, Values
from .grid import Grid
from .layout import Costs, Sweeps, best_response, entropy_of, information, mass_of
from .sums import Features, Featuring, Summer, for_rows_of_sums

_SHORTEST_STEP = 0.01  # Seven halvings. Set by hand, not tuned.


@dataclass(frozen=True)
class _Point:
    """An `assignment`, with its F, the `prices` of its best cells, and the `sums` of each block of nodes.

    The sums are the bulk of the memory, so only their `columns` that can be other than 0 are kept.
    """

    assignment: Floats
    objective: float
    prices: Floats
    sums: list[tuple[slice, Floats]]
    columns: Integers


class Pairs:
    """Pairs of distinct nodes, each undirected pair listed once.

    Given the `missing` pairs, every pair that is neither listed nor missing is an observation of the first feature,
    at no cost in memory.

    A node's sums have a slot for each feature, and one more for missing pairs, which costs nothing. In a directed graph
    they have all those twice: on one side for the node as a tail, and on the other as a head.
    """

    def __init__(
        self,
        codes: Sequence[Integers],
        nodes: int,
        observed: Values,
        featuring: Featuring,
        directed: bool,
        missing: Sequence[Integers] = (),
    ) -> None:
        listed = Grid(codes, (nodes, nodes), observed, featuring)
        self.sizes: tuple[int, ...] = (nodes,)
        self.interpolated = listed.interpolated
        self._directed = directed
        self._observes_unlisted_pairs = bool(missing)
        self._grids = [listed]
        if missing and len(missing[0]):
            first_slot = np.zeros(len(missing[0]), np.uint16)
            self._grids.append(Grid(missing, (nodes, nodes), first_slot, partial(Features.one_hot, width=1)))
        self._features = listed.width
        self._slots_on_a_side = sum(grid.width for grid in self._grids)
        self._sides = 2 if directed else 1

    def for_every_slot(self, scores: Floats) -> Floats:
        return np.tile(self._with_the_slot_of_missing_pairs(scores), (self._sides, 1))

    def _with_the_slot_of_missing_pairs(self, by_feature: Floats) -> Floats:
        zeros = np.zeros((self._slots_on_a_side - self._features, *by_feature.shape[1:]), dtype=by_feature.dtype)
        return np.concatenate([by_feature, zeros])

    def listed_sums(self, axis: int, sources: Sequence[Floats]) -> Summer:
        parts = []
        for end in range(2):
            first_slot = end * self._slots_on_a_side if self._directed else 0
            for grid in self._grids:
                parts += [(runs, first_slot) for runs in grid.runs(end)]
                first_slot += grid.width
        return Summer(parts, self._sides * self._slots_on_a_side, sources, sources[0].dtype.type)

    def table(self, assignments: Sequence[Floats]) -> Floats:
        (assignment,) = assignments
        listed = np.concatenate([grid.table([assignment, assignment]) for grid in self._grids])
        if not self._directed:
            listed = listed + listed.swapaxes(1, 2)
        return self._completed(listed, assignment)

    def _completed(self, listed: Floats, assignment: Floats) -> Floats:
        """T, from the sums over the listed and the missing pairs, in which an undirected pair stands both ways."""
        if self._observes_unlisted_pairs:
            mass = mass_of(assignment)
            all_pairs = np.outer(mass, mass) - assignment.T @ assignment
            listed[0] += all_pairs - listed.sum(axis=0)
        cells: Floats = np.maximum(listed[: self._features], 0)
        if self._directed:
            return cells
        symmetric = (cells + cells.swapaxes(1, 2)) / 2  # Only rounding has made it otherwise.
        return symmetric / 2

    def sweeps(self, assignments: Sequence[Floats], costs: Costs) -> Sweeps:
        """All nodes move at once, so a step that would raise F is halved. The sweeps end if none helps."""
        start = assignments[0].astype(np.float32, copy=False)
        point = self._point_at(start, entropy_of(start), costs)
        del start
        step = 1.0
        while True:
            yield [point.assignment], point.objective
            target, entropy = self._best_responses(point)
            point.sums.clear()
            moved = self._towards(point, target, entropy, step, costs)
            while moved.objective > point.objective:
                moved.sums.clear()
                step /= 2
                if step <= _SHORTEST_STEP:
                    return
                moved = self._towards(point, target, entropy, step, costs)
            point = moved
            del target
            step = min(1.0, 2 * step)

    def _towards(self, point: _Point, target: Floats, its_entropy: float, step: float, costs: Costs) -> _Point:
        if step == 1:
            return self._point_at(target, its_entropy, costs)
        between = target - point.assignment
        between *= np.float32(step)
        between += point.assignment
        return self._point_at(between, entropy_of(between), costs)

    def _point_at(self, assignment: Floats, entropy: float, costs: Costs) -> _Point:
        summer = self.listed_sums(0, [assignment])
        clusters = assignment.shape[1]
        by_cluster = np.zeros((clusters, summer.row_size))
        columns = summer.columns_in_use()
        sums = []
        for block in summer.blocks():
            rows = summer.rows(block).take(columns, axis=1)
            by_cluster[:, columns] += assignment[block].T @ rows
            sums.append((block, rows))
        by_side = by_cluster.reshape(clusters, self._sides, self._slots_on_a_side, -1)
        as_tails = by_side[:, 0, :, :clusters]
        table = self._completed(as_tails.swapaxes(0, 1), assignment)
        prices = costs(table)
        objective = float(np.vdot(table, prices)) + information(mass_of(assignment), entropy)
        return _Point(assignment, objective, prices, sums, columns)

    def _best_responses(self, point: _Point) -> tuple[Floats, float]:
        """Where each node would go if the others stayed, and the entropy of that."""
        mass = mass_of(point.assignment)
        as_a_tail = self._with_the_slot_of_missing_pairs(point.prices)
        as_a_head = as_a_tail.swapaxes(1, 2)
        prices = np.stack([as_a_tail, as_a_head] if self._directed else [as_a_tail])  # [side, slot, own, other]
        # Every other node is charged as an unlisted pair, and a listed one then pays the difference.
        of_the_first_slot = prices[:, :1]
        if_unlisted = of_the_first_slot if self._observes_unlisted_pairs else np.zeros_like(of_the_first_slot)
        by_own_cluster = np.moveaxis(if_unlisted - prices, 2, 0)
        gains = for_rows_of_sums(by_own_cluster)[point.columns]
        charge = if_unlisted.sum(axis=(0, 1))
        for_every_node = (charge @ mass).astype(np.float32)
        for_itself = charge.T.astype(np.float32)
        target = np.empty_like(point.assignment)
        entropy = 0.0
        for block, rows in point.sums:
            scores = rows @ gains
            if self._observes_unlisted_pairs:
                scores += point.assignment[block] @ for_itself - for_every_node
            entropy += best_response(scores, mass, out=target[block])
        return target, entropy
