"""Evidence about a predictor that clusters ids and predicts one level in each cell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from .._support import checks
from .._support.checks import Array, Numbers
from .._support.limits import check_grid
from ..errors import InputError
from ..numerics.information import assignment_information, entropy
from .counts import checked_assignments
from .losses import BoundedLoss
from .unseen_ids import resolution


@dataclass(frozen=True, kw_only=True, eq=False)
class ClusteredLoss(BoundedLoss):
    """What the evidence of grids and of graphs has in common. `GridLoss` describes the fields."""

    levels: int
    empirical: Numbers = None
    values: Numbers = None
    weights: Numbers = None
    levels_chosen: bool = False
    cell_levels: Numbers = None

    exact_empirical: ClassVar[bool] = True
    _in_loss_units: ClassVar[tuple[str, ...]] = ("empirical", "values")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(levels=checks.whole_number("levels", self.levels, least=2 if self.levels_chosen else 1))
        if (self.empirical is None) == (self.values is None):
            raise InputError("give either the empirical loss, or the values and weights of the losses")
        if self.values is None:  # The worst distribution with this mean, under which klinf is kl.
            low, high = self.loss_range
            share = (float(self._losses("empirical", self.empirical)) - low) / (high - low)
            self._set(values=self.loss_range, weights=(1 - share, share))
        self._set_distribution(self.values, self.weights)
        if self.cell_levels is not None:
            self._set(cell_levels=checks.distributions("cell_levels", self.cell_levels))
            if self.cell_levels.shape != (self.cells, self.levels):
                raise InputError(f"cell_levels needs shape {(self.cells, self.levels)}, not {self.cell_levels.shape}")

    def _axes(self) -> list[tuple[Array, Array | None]]:
        """Each assignment that is paid for, with its row for unseen ids."""
        raise NotImplementedError

    @property
    def ids(self) -> tuple[int, ...]:
        """nᵢ, the rows of each assignment."""
        return tuple(len(assignment) for assignment, _ in self._axes())

    @property
    def clusters(self) -> tuple[int, ...]:
        """mᵢ, the columns of each assignment."""
        return tuple(assignment.shape[1] for assignment, _ in self._axes())

    @property
    def cells(self) -> int:
        """M, the number of cells that have a level of their own."""
        return math.prod(self.clusters)

    @cached_property
    def information(self) -> tuple[float, ...]:
        """nᵢIᵢ for each assignment, in nats, under the uniform law on ids."""
        return tuple(assignment_information(assignment) for assignment, _ in self._axes())

    @property
    def cell_information(self) -> float:
        """Σ (ln G − H(the cell's levels)), in nats."""
        spread = 0.0 if self.cell_levels is None else float(entropy(self.cell_levels).sum())
        return max(0.0, self.cells * math.log(self.levels) - spread)

    def _premises(self) -> tuple[str, ...]:
        fixed = ["the scale", "the loss"]
        if not self.levels_chosen:
            fixed.append("the prediction levels")
        if any(unseen is None for _, unseen in self._axes()):
            fixed.append("the list of ids")
        return (f"{', '.join(fixed).capitalize()} and δ were fixed before the data were seen.",)


def _checked_unseen(row: Numbers, assignment: Array) -> Array:
    checked = checks.distributions("unseen", row)
    if checked.shape != assignment.shape[1:]:
        raise InputError(f"the row for unseen ids needs {assignment.shape[1]} entries, not shape {checked.shape}")
    resolution(checked)
    return checked


@dataclass(frozen=True, kw_only=True, eq=False)
class GridLoss(ClusteredLoss):
    """The Gibbs loss on `n` observations of a grid predictor with one assignment q(c|x) for each axis.

    Give `empirical`, or for a tighter certificate the `values` and `weights` of the losses. Each cell predicts one
    of G `levels`; `cell_levels`, a row per cell, gives their probabilities if it draws one. Set `levels_chosen` if
    the levels are equally spaced across the declared scale and G was chosen from the data.

    Without `unseen`, each assignment has a row for every id of an alphabet fixed in advance. With it, the rows are
    just the ids that occurred, and `unseen` holds for each axis the row that all others get: see `unseen_id_row`.
    """

    assignments: Sequence[Numbers]
    unseen: Sequence[Numbers] | None = None

    predictor: ClassVar[str] = "the randomised (Gibbs) grid predictor"
    usual_bound: ClassVar[str] = "grid-prediction"

    def __post_init__(self) -> None:
        self._set(assignments=checked_assignments(self.assignments))
        if self.unseen is not None:
            if len(self.unseen) != len(self.assignments):
                raise InputError("unseen needs one row for each assignment")
            self._set(unseen=tuple(map(_checked_unseen, self.unseen, self.assignments)))
        super().__post_init__()

    def _axes(self) -> list[tuple[Array, Array | None]]:
        return list(zip(self.assignments, self.unseen or [None] * len(self.assignments), strict=True))


@dataclass(frozen=True, kw_only=True, eq=False)
class GraphLoss(ClusteredLoss):
    """Like `GridLoss`, for `n` pairs of distinct nodes whose two ends share one `assignment`.

    A `symmetric` table has m(m+1)/2 cells; set `symmetry_chosen` if the data decided whether it is. Leave self-loops
    out: both ends of a loop fall in the same cluster, which the product formula ignores.
    """

    assignment: Numbers
    unseen: Numbers = None
    symmetric: bool = False
    symmetry_chosen: bool = False

    predictor: ClassVar[str] = "the randomised (Gibbs) graph predictor"
    usual_bound: ClassVar[str] = "graph-prediction"

    def __post_init__(self) -> None:
        self._set(assignment=checked_assignments([self.assignment])[0])
        check_grid(2 * self.clusters)
        if self.unseen is not None:
            self._set(unseen=_checked_unseen(self.unseen, self.assignment))
        super().__post_init__()

    def _axes(self) -> list[tuple[Array, Array | None]]:
        return [(self.assignment, self.unseen)]

    @property
    def cells(self) -> int:
        (m,) = self.clusters
        return m * (m + 1) // 2 if self.symmetric else m * m

    def _premises(self) -> tuple[str, ...]:
        return *super()._premises(), "No observation is a self-loop, and an undirected edge counts once."
