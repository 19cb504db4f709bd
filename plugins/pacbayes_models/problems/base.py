"""What the three models share: observations to fit, and the predictor that comes of a fit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator

import pacbayes_toolkit as pb

from ..arrays import Array
from ..fitting import starts
from ..fitting.layouts import Layout

_RACE = 3  # The sweeps after which starts are compared.


class Predictor:
    """An equal mixture of fitted `members`. Positions are those of the model's lists of ids, and −1 is unknown."""

    members: Sequence[Any]
    rules: tuple[str, ...]
    best_rule: str
    loss_name: str
    certified_rules: tuple[str, ...]
    """Those that the evidence from the training data covers, the default first."""
    certified_quantity = "loss"
    """The name of the loss among the quantities of that evidence."""
    open_alphabet = False
    """Whether one symbol stands for all the ids that the fit did not see."""
    scope: tuple[str, ...] = ()
    held_out_assumptions: tuple[str, ...] = ()

    def assignment(self, axis: int) -> Array:
        """q(c|x) of the first member, with a row for each id."""
        raise NotImplementedError

    def cell_table(self) -> Array:
        """What the first member holds in each cell."""
        raise NotImplementedError

    def losses(self, codes: Sequence[Array], observed: Array, rule: str) -> tuple[Array, Array | None]:
        """The loss on each row, and how many observations each row stands for if that is not one."""
        raise NotImplementedError

    def unseen(self, codes: Sequence[Array]) -> Array:
        """Whether each row has an id that the fit knew nothing of."""
        raise NotImplementedError

    @cached_property
    def evidence(self) -> Any:
        """The evidence from the training data."""
        raise NotImplementedError

    def loss_range(self) -> tuple[float, float]:
        """The least and greatest loss on any observation, seen or not."""
        raise NotImplementedError

    def training_loss(self) -> float:
        """The empirical loss that the fit minimised."""
        raise NotImplementedError

    def certificate(self, delta: float) -> pb.Certificate | None:
        """The bound on the training data alone, to compare fits by. None if they are of a kind that gives none."""
        return None if self.evidence is None else pb.certify(self.evidence, delta=delta)

    def dump(self) -> Mapping[str, Any]:
        """The state, for saving."""
        raise NotImplementedError


@dataclass(frozen=True)
class Descent:
    """Where a descent ended, and F at its start and after each sweep."""

    assignments: list[Array]
    objective: list[float]
    converged: bool


class Problem:
    """`n` observations: rows at the positions `codes`, with the values `observed`."""

    codes: Sequence[Array]
    observed: Array
    n: int
    usual_beta: float
    certifiable = True
    open_alphabet = False

    @cached_property
    def layout(self) -> Layout:
        """The observations, arranged for fitting."""
        raise NotImplementedError

    def costs(self, table: Array) -> Array:
        """What each entry of T costs at β = 1, under the best choice for each cell."""
        raise NotImplementedError

    def starts(self, clusters: Sequence[int], rng: Generator, diverse: bool) -> Iterator[list[Array]]:
        """Assignments to descend from. `diverse` ones differ from seed to seed, as a mixture needs."""
        raise NotImplementedError

    def start_margin(self, clusters: Sequence[int]) -> float:
        """The share of its gain over one cluster by which a later start must beat an earlier one."""
        return 0.0

    def merged(self, assignments: list[Array]) -> list[Array]:
        """`assignments` with clusters joined that the predictor cannot tell apart."""
        return assignments

    def member(self, assignments: Sequence[Array]) -> Any:
        """One member of a predictor, with its evidence."""
        raise NotImplementedError

    def predictor(self, members: Sequence[Any]) -> Predictor:
        """The equal mixture of `members`."""
        raise NotImplementedError

    def shipped(self, members: Sequence[Any]) -> Predictor:
        """Like `predictor`, for the fit that is handed to the user."""
        return self.predictor(members)

    def split(self, share: float, rng: Generator) -> tuple[Self, "Problem"]:
        """The rest, and about a `share` of the observations chosen without a look at them. Neither is empty."""
        raise NotImplementedError

    def sampled(self) -> tuple[Sequence[Array], Array | None]:
        """The positions that chance decided, and their values if the positions alone do not tell the rows apart."""
        return self.codes, self.observed

    def as_counts(self, rng: Generator) -> Self:
        """A certifiable stand-in, for choosing the clusters by."""
        return self

    def baselines(self) -> Mapping[str, float]:
        """The losses of predictors without structure on these observations."""
        raise NotImplementedError

    def present(self, axis: int) -> Any:
        """An index of the ids that `layout` has a row for."""
        return slice(None)

    @cached_property
    def totals(self) -> list[Array]:
        """For each assignment, the total of each feature for each id."""
        return [starts.feature_totals(self.layout, axis) for axis in range(len(self.layout.sizes))]

    @cached_property
    def _unclustered(self) -> float:
        """F at β = 1 with one cluster."""
        table = self.layout.table([np.ones((size, 1)) for size in self.layout.sizes])
        return float(np.vdot(table, self.costs(table)))

    def descend(self, clusters: Sequence[int], beta: float, rng: Generator, diverse: bool, stop: "Stop") -> Descent:
        """Race the starts for a few sweeps, and follow the best to its end."""
        if max(clusters) == 1:
            return Descent([np.ones((size, 1)) for size in self.layout.sizes], [], True)

        least_gain = stop.tolerance * sum(self.layout.sizes) * min(1, beta / self.usual_beta)

        def followed(start: list[Array], objective: list[float], sweeps: int) -> Descent:
            steps = self.layout.sweeps(start, lambda table: beta * self.costs(table))
            assignments, value = next(steps)
            objective = objective or [value]
            while len(objective) <= sweeps:
                moved, value = next(steps, (assignments, np.inf))
                if (gain := objective[-1] - value) <= 0:  # Only rounding can make it negative.
                    return Descent(assignments, objective, True)
                assignments = moved
                objective = [*objective, value]
                # A gain that is small but growing is the way off a saddle, not the end.
                if len(objective) > 2 and gain <= min(least_gain, objective[-3] - objective[-2]):
                    return Descent(assignments, objective, True)
            return Descent(assignments, objective, False)

        raced = (followed(start, [], min(_RACE, stop.sweeps)) for start in self.starts(clusters, rng, diverse))
        best = next(raced)
        for rival in raced:
            margin = self.start_margin(clusters) * (beta * self._unclustered - rival.objective[-1])
            best = rival if rival.objective[-1] < best.objective[-1] - max(margin, 0) else best
            del rival
        return best if best.converged else followed(best.assignments, best.objective, stop.sweeps)

    def tidied(self, assignments: Sequence[Array]) -> list[Array]:
        """In double precision, largest cluster first, without the clusters that are no id's most likely one."""
        return [_occupied(each) for each in self.merged([_occupied(each) for each in assignments])]


@dataclass(frozen=True)
class Stop:
    """A descent ends when F falls by less than `tolerance` nats for each id, or after `sweeps`.

    F is flatter at a β below the usual one, so there the tolerance shrinks in proportion.
    """

    sweeps: int
    tolerance: float


def _occupied(assignment: Array) -> Array:
    sizes = np.bincount(assignment.argmax(axis=1), minlength=assignment.shape[1])
    kept = assignment.take(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)], axis=1).astype(float)
    kept /= (kept @ np.ones(kept.shape[1]))[:, None]
    kept.flags.writeable = False  # So that evidence need not copy it.
    return kept


def split_size(n: int, share: float) -> int:
    """A `share` of n, which leaves at least one on each side."""
    return min(max(1, round(share * n)), n - 1)


def split_rows(n: int, share: float, rng: Generator) -> Array:
    """A mask of `split_size` random rows out of n."""
    chosen = np.zeros(n, dtype=bool)
    chosen[rng.choice(n, split_size(n, share), replace=False, shuffle=False)] = True
    return chosen
