"""Racing several starts, and following the best to its end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .layout import Costs, Layout

_SWEEPS_OF_THE_RACE = 3  # Tuned with the starts, on validation splits and synthetic graphs.


@dataclass(frozen=True)
class Stop:
    """A descent ends when F falls by less than `tolerance` nats for each id, or after `sweeps`."""

    sweeps: int
    tolerance: float


@dataclass(frozen=True)
class Descent:
    """Where a descent ended, and F at its start and after each sweep."""

    assignments: list[Floats]
    objective: list[float]
    converged: bool


def descend(
    layout: Layout, costs: Costs, starts: Iterator[list[Floats]], stop: Stop, margin: Callable[[float], float]
) -> Descent:
    """The descent from the start that is ahead after a few sweeps. A later one must be ahead by `margin(its F)`."""
    least_gain = stop.tolerance * sum(layout.sizes)

    def followed(start: list[Floats], objective: Sequence[float], sweeps: int) -> Descent:
        steps = layout.sweeps(start, costs)
        assignments, at_the_start = next(steps)
        history = list(objective) or [at_the_start]
        while len(history) <= sweeps:
            step = next(steps, None)
            if step is None or step[1] >= history[-1]:  # Only rounding can make F rise.
                return Descent(assignments, history, converged=True)
            assignments = step[0]
            history.append(step[1])
            if _has_settled(history, least_gain):
                return Descent(assignments, history, converged=True)
        return Descent(assignments, history, converged=False)

    raced = (followed(start, (), min(_SWEEPS_OF_THE_RACE, stop.sweeps)) for start in starts)
    best = next(raced)
    for rival in raced:
        if rival.objective[-1] < best.objective[-1] - margin(rival.objective[-1]):
            best = rival
        del rival  # So that its assignments are freed before the next start is made.
    if best.converged:
        return best
    return followed(best.assignments, best.objective, stop.sweeps)


def _has_settled(history: Sequence[float], least_gain: float) -> bool:
    """A gain that is small but growing is the way off a saddle, not the end."""
    if len(history) < 3:
        return False
    earlier, before, now = history[-3:]
    return before - now <= min(least_gain, earlier - before)


def occupied(assignment: Floats) -> Floats:
    """In double precision, largest cluster first, without the clusters that are no id's most likely one."""
    sizes = np.bincount(assignment.argmax(axis=1), minlength=assignment.shape[1])
    largest_first = np.argsort(-sizes, kind="stable")
    kept = assignment.take(largest_first[: np.count_nonzero(sizes)], axis=1).astype(float)
    row_sums = kept @ np.ones(kept.shape[1])
    kept /= row_sums[:, None]
    kept.flags.writeable = False  # So that evidence need not copy it.
    return kept
