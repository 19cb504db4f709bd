"""Choosing the cluster counts and β, by the bound or by validation.

The search walks a lattice of grid sizes and β from a few probes. The prior covers every point of it, so the
certificate pays nothing for the walk.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pacbayes_toolkit.authoring import run_tasks, tracked

from ..arrays import Array
from ..problems.base import Descent, Predictor, Problem, Stop

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96)
_MOST_CELLS = 10_000
_BETA_STEPS = range(-8, 11)  # β is the problem's usual one times √2 to such a power.
_ROUNDS = 12
_LEAST_PROGRESS = 0.002  # As a share of the gain in training loss over one cluster.
_KEPT_GAIN = 0.9
_STANDARD_ERRORS = 3
SELECTION_DELTA = 0.05


@dataclass(frozen=True, order=True)
class Setting:
    """A point of the search."""

    clusters: tuple[int, ...]
    beta: float
    members: int = 1


@dataclass(frozen=True)
class Outcome:
    """What a setting gave. `standard_error` is that of the validation loss's gain over one cluster."""

    setting: Setting
    occupied: tuple[int, ...]
    training_loss: float
    complexity: float
    certificate: float
    validation_loss: float = math.nan
    standard_error: float = math.nan

    @property
    def score(self) -> float:
        """What the search minimises."""
        return self.certificate if math.isnan(self.validation_loss) else self.validation_loss


@dataclass(frozen=True)
class Fitter:
    """Fits settings. The seed alone decides the result, wherever the work runs."""

    seed: int
    stop: Stop
    jobs: int = 1
    scheduler: str | None = None
    progress: bool = False

    def member(self, problem: Problem, setting: Setting, number: int) -> tuple[Any, Descent]:
        """One member, and the descent that found it."""
        rng = np.random.default_rng([self.seed, 1, number])
        descent = problem.descend(setting.clusters, setting.beta, rng, number > 0, self.stop)
        assignments = problem.tidied(descent.assignments)
        descent = replace(descent, assignments=[])
        return problem.member(assignments), descent

    def fit(self, problem: Problem, setting: Setting) -> tuple[Predictor, list[Descent]]:
        """The predictor of `setting`, with its members fitted side by side."""
        tasks = [partial(self.member, problem, setting, number) for number in range(setting.members)]
        members, descents = zip(*self.run(tasks, "Fitting"), strict=True)
        return problem.shipped(members), list(descents)

    def run(self, tasks: Sequence[Any], description: str) -> list[Any]:
        """The results of `tasks`, in order."""
        results = run_tasks(tasks, jobs=self.jobs, scheduler=self.scheduler, threads=True)
        return [result for _, result in sorted(tracked(results, len(tasks), description, self.progress))]


def _outcome(fitter: Fitter, problem: Problem, held: Problem | None, base: Array | None, setting: Setting) -> Outcome:
    predictor = problem.predictor([fitter.member(problem, setting, number)[0] for number in range(setting.members)])
    certificate = predictor.certificate(SELECTION_DELTA)
    assert certificate is not None
    occupied = predictor.cell_table().shape[: len(setting.clusters)]
    outcome = Outcome(setting, occupied, predictor.training_loss(), sum(certificate.terms.values()), certificate.upper)
    if held is None:
        return outcome
    losses, counts = predictor.losses(held.codes, held.observed, predictor.best_rule)
    gains = losses - base
    variance = np.average((gains - np.average(gains, weights=counts)) ** 2, weights=counts)
    loss = float(np.average(losses, weights=counts))
    return replace(outcome, validation_loss=loss, standard_error=math.sqrt(variance / held.n))


class Search:
    """The search on `problem`, judged on `held` if there is one. None for `clusters` or `beta` leaves it open."""

    def __init__(
        self,
        fitter: Fitter,
        problem: Problem,
        held: Problem | None,
        clusters: tuple[int, ...] | None,
        beta: float | None,
    ) -> None:
        self._fitter = fitter
        self._problem = problem
        self._held = held
        self._clusters = clusters
        self._beta = beta
        self._trivial = Setting((1,) * len(problem.layout.sizes), beta or problem.usual_beta)
        self._base: Array | None = None
        if held is not None:
            predictor = fitter.fit(problem, self._trivial)[0]
            self._base = predictor.losses(held.codes, held.observed, predictor.best_rule)[0]
        self.outcomes: dict[Setting, Outcome] = {}

    def run(self, members: int) -> tuple[Setting, bool]:
        """The chosen setting, and whether it is shown to beat one cluster."""
        betas = [self._beta] if self._beta else [self._beta_at(step) for step in (-2, 0, 2)]
        probes = (2, 4, 12) if self._held is None else (2, 4, 12, 32)
        grids = (
            [self._clusters]
            if self._clusters
            else [self._grid([size] * len(self._trivial.clusters)) for size in probes]
        )
        self._try([self._trivial, *(Setting(grid, beta) for grid in grids for beta in betas)])
        chosen = self._climb(1)
        if chosen is None:
            return Setting(self._clusters, self._trivial.beta, members) if self._clusters else self._trivial, False
        if members > 1 and self._held is not None:  # A mixture can afford larger and sharper members.
            self._try([replace(chosen.setting, members=members)])
            chosen = self._climb(members) or chosen
        return replace(chosen.setting, members=members), True

    def _climb(self, members: int) -> Outcome | None:
        """Try the neighbours of the best and of the chosen setting, until a round gains next to nothing."""
        reached = np.full(2, np.inf)
        for remaining in reversed(range(_ROUNDS)):
            rivals = [each for setting, each in self.outcomes.items() if setting.members == members]
            rivals = [each for each in rivals if max(each.occupied) > 1]
            if not rivals:  # Every probe collapsed, so try harder ones.
                sharper = [replace(setting, beta=self._beta_at(6)) for setting in self.outcomes]
                if self._beta or not self._try(setting for setting in sharper if max(setting.clusters) > 1):
                    return None
                continue
            best = min(rivals, key=lambda each: each.score)
            chosen = self._choice(best, rivals)
            around = [*self._neighbours(best), *self._neighbours(chosen or best)]
            before = reached
            reached = np.array([best.score, (chosen or best).training_loss])
            least = _LEAST_PROGRESS * abs(self.outcomes[self._trivial].training_loss - reached[1])
            if not remaining or (before - reached).max() <= least or not self._try(around):
                return chosen
        return None

    def _choice(self, best: Outcome, rivals: list[Outcome]) -> Outcome | None:
        trivial = self.outcomes[self._trivial]
        gain = trivial.score - best.score
        if gain <= trivial.training_loss / (self._held or self._problem).n:  # Less than one observation's loss.
            return None
        if self._held is not None:
            if not self._clusters and gain <= _STANDARD_ERRORS * best.standard_error:
                return None
            tied = [each for each in rivals if each.score <= best.score + 0.003 * gain]
            return min(tied, key=lambda each: (math.prod(each.occupied), each.score))
        # The bound is flat near its minimum while the true loss still falls, so a little of it is traded for fit.
        kept = [each for each in rivals if trivial.score - each.score >= _KEPT_GAIN * gain]
        closest = min(each.training_loss for each in kept)
        # Larger grids always fit a little better, which is no reason to prefer them.
        slack = 0 if self._clusters else 0.03 * max(trivial.training_loss - closest, 0)
        return min((each for each in kept if each.training_loss <= closest + slack), key=lambda each: each.score)

    def _neighbours(self, outcome: Outcome) -> list[Setting]:
        setting = outcome.setting
        axes = len(outcome.setting.clusters)
        step = round(2 * math.log2(setting.beta / self._problem.usual_beta))
        betas = [] if self._beta else [self._beta_at(step + change) for change in (-1, 1)]
        near = [replace(setting, beta=beta) for beta in betas]
        if self._clusters is None:
            larger, largest = (self._moved(setting, [change] * axes) for change in (1, 2))
            near += [larger, largest, *(replace(largest, beta=beta) for beta in betas)]
            if setting.members == 1:
                moves = [
                    [-1] * axes,
                    *(sign * np.eye(axes, dtype=int)[axis] for axis in range(axes) for sign in (-1, 1)),
                ]
                near += [self._moved(setting, move) for move in moves]
                near.append(replace(setting, clusters=outcome.occupied))
        return near

    def _moved(self, setting: Setting, changes: Iterable[int]) -> Setting:
        """Each count moved along the ladder of sizes, or by one while it is small."""

        def moved(size: int, change: int) -> int:
            if change == 0 or (abs(change) == 1 and size + change < 8):
                return max(1, size + change)
            beyond = [rung for rung in _SIZES if rung > size] if change > 0 else [r for r in _SIZES[::-1] if r < size]
            return beyond[: abs(change)][-1] if beyond else size

        return replace(setting, clusters=self._grid(list(map(moved, setting.clusters, changes))))

    def _grid(self, sizes: list[int]) -> tuple[int, ...]:
        sizes = list(map(min, sizes, self._problem.layout.sizes))
        while math.prod(sizes) > _MOST_CELLS:
            sizes[sizes.index(max(sizes))] -= 1
        return tuple(map(int, sizes))

    def _beta_at(self, step: int) -> float:
        return float(self._problem.usual_beta * 2 ** (min(max(step, _BETA_STEPS[0]), _BETA_STEPS[-1]) / 2))

    def _try(self, settings: Iterable[Setting]) -> bool:
        """Fit those of `settings` that are new, largest first, and say whether any was."""
        fresh = sorted(set(settings) - set(self.outcomes), reverse=True)
        tasks = [partial(_outcome, self._fitter, self._problem, self._held, self._base, setting) for setting in fresh]
        if fresh:
            description = f"Searching, after {len(self.outcomes)} fits"
            self.outcomes |= dict(zip(fresh, self._fitter.run(tasks, description), strict=True))
        return bool(fresh)
