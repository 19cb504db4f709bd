"""How assignments meet the data, and the step that `grid` and `pairs` both descend by.

Both minimise F = β·(total loss) + Σ nI by alternating q(c|x) ∝ q̄(c)·exp(−β·cost(x, c)) with the best cell table.
They work in single precision, which only decides where the search goes: evidence is computed again in double.
A table T has the shape (features, m₁, …, m_d).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeAlias

import numpy as np

from ..arrays import Floats
from . import kernels
from .sums import Summer

Costs: TypeAlias = Callable[[Floats], Floats]
"""From T to what each of its entries costs, in nats, under the best choice for each cell."""
Sweeps: TypeAlias = Iterator[tuple[list[Floats], float]]
"""The assignments and F, at the start and after each sweep."""

TINY = 1e-30
"""Added before a logarithm or a division. It is far below any mass, and a normal number in single precision."""
_TINY_IN_DOUBLE = 1e-300
_ROWS_SUMMED_IN_SINGLE = 4096  # A longer sum would lose the digits that tell one sweep's F from the next.


class Layout(Protocol):
    """What fitting needs of the data. `sizes` counts the ids of each assignment."""

    sizes: tuple[int, ...]
    interpolated: bool
    """Whether some observation is spread over two features."""

    def for_every_slot(self, scores: Floats) -> Floats:
        """A row of `scores` for each feature, arranged as `listed_sums` arranges the features."""

    def table(self, assignments: Sequence[Floats]) -> Floats:
        """T, summed in the precision of the assignments."""

    def listed_sums(self, axis: int, sources: Sequence[Floats]) -> Summer:
        """S for the listed observations, given a matrix for each assignment."""

    def sweeps(self, assignments: Sequence[Floats], costs: Costs) -> Sweeps:
        """Descend from `assignments`."""


def one_cluster(layout: Layout, dtype: type[np.floating] = np.float64) -> list[Floats]:
    """The assignments that put all ids together."""
    return [np.ones((size, 1), dtype=dtype) for size in layout.sizes]


def best_response(scores: Floats, mass: Floats, out: Floats) -> float:
    """Write q ∝ mass·exp(scores) into `out`, and return the sum of its entropies. It uses up `scores`."""
    log_prior = np.log(mass / mass.sum() + TINY).astype(np.float32)
    totals = floored_softmax(scores, log_prior, out)
    return float(np.log(totals).sum(dtype=float) - np.vdot(out, scores))


def floored_softmax(scores: Floats, log_prior: Floats, out: Floats) -> Floats:
    """Write each row's softmax into `out`, and return what it was divided by. `scores` become its logits.

    SciPy's would allocate, and would let probabilities fall into the subnormal range.
    """
    kernels.shift_logits(scores, log_prior)
    np.exp(scores, out=out)
    totals = out @ np.ones(out.shape[1], dtype=np.float32)
    kernels.normalise(out, totals)
    return totals


def mass_of(assignment: Floats) -> Floats:
    """Σₓ q(c|x) for each cluster."""
    mass = np.zeros(assignment.shape[1])
    for rows in _short_runs(assignment):
        mass += np.ones(len(rows), rows.dtype) @ rows
    return mass


def entropy_of(assignment: Floats) -> float:
    """Σₓ H(q(·|x))."""
    return -sum(float(np.vdot(rows, np.log(rows + np.float32(TINY)))) for rows in _short_runs(assignment))


def information(mass: Floats, entropy: float) -> float:
    """nI, from an assignment's mass and entropy."""
    return float(-mass @ np.log(mass / mass.sum() + _TINY_IN_DOUBLE)) - entropy


def _short_runs(assignment: Floats) -> Iterator[Floats]:
    for start in range(0, len(assignment), _ROWS_SUMMED_IN_SINGLE):
        yield assignment[start : start + _ROWS_SUMMED_IN_SINGLE]
