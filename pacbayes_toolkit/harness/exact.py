"""Exact search: list a sample's outcomes, add up the probability of those that violate, and find the worst p.

With H independent copies of an experiment under a uniform prior, a point mass on one has KL = ln H, and if one copy
fails with probability P then some copy fails with probability 1 − (1−P)^H. That holds at any H, so logs are used.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._support.checks import Array
from ..bound import Bound
from ..claims import Claim, claim
from ..evidence import Evidence
from ..scenario import Scenario
from .tally import TOLERANCE, Tally, judge

_LAWS = np.unique(np.concatenate([np.geomspace(1e-10, 0.5, 100), np.arange(1, 50) / 50]))
_MARGIN = 1 + 1e-6  # For the rounding of the probabilities themselves.


@dataclass(frozen=True)
class Experiment:
    """n draws from a law with one parameter p, and the evidence that each outcome gives.

    `counts` has a row for each outcome, in the order of `evidence`, whose items may be batches. `law` maps an array
    of p to the probabilities of the symbols, and `truth` to what `Evidence.true_value` needs. If the true value is
    linear in p, `truth_range` holds it at p = 0 and 1, which lets the search go straight to the worst p.
    """

    evidence: Sequence[Evidence]
    counts: Array
    law: Callable[[Array], Array]
    truth: Callable[[Array], Array]
    setting: str
    log_copies: float = 0.0
    truth_range: tuple[float, float] | None = None

    @cached_property
    def n(self) -> int:
        return int(self.counts[0].sum())

    @cached_property
    def _log_ways(self) -> Array:
        return np.asarray(gammaln(self.n + 1) - gammaln(self.counts + 1).sum(axis=1))

    @cached_property
    def complete(self) -> bool:
        """Whether every outcome is listed. If not, the probabilities found are lower bounds."""
        return len(self.counts) == math.comb(self.n + self.counts.shape[1] - 1, self.n)

    def log_probability(self, p: Array) -> Array:
        """Of each outcome (columns) under each p (rows)."""
        return np.asarray(self._log_ways + np.log(self.law(p)) @ self.counts.T)


class ExactScenario(Scenario):
    """A scenario small enough to enumerate, which therefore needs no trials."""

    deltas: Sequence[float] = (0.25, 0.05, 0.01, 1e-4, 1e-8)

    def experiments(self, *args: Any, **case: Any) -> Iterable[Experiment]:
        """The experiments to search, smallest first."""
        raise NotImplementedError


def search(scenario: ExactScenario, case: Mapping[str, Any], checks: Sequence[tuple[Bound, float]]) -> list[Tally]:
    """A tally for each (bound, δ), holding the highest failure probability and the smallest counterexample."""
    tallies = [Tally(rate=0.0) for _ in checks]
    for experiment in scenario.experiments(**case):
        for (bound, delta), tally in zip(checks, tallies, strict=True):
            try:
                _Search(experiment, bound, delta, tally).run()
            except (Exception, SystemExit) as error:
                tally.fail("the bound", error)
    return tallies


class _Search:
    def __init__(self, experiment: Experiment, bound: Bound, delta: float, tally: Tally) -> None:
        self.experiment = experiment
        self.bound = bound
        self.delta = delta
        self.tally = tally
        self.claims = [claim(bound, evidence, delta) for evidence in experiment.evidence]

    def run(self) -> None:
        claims = [claimed for claimed in self.claims if claimed is not None]
        tally = self.tally
        if not claims:
            return
        p = self._candidates(claims)
        rates, slacks = self._failure(p)
        worst = int(rates.argmax())
        refuting = rates > self.delta * _MARGIN
        tally.trials += len(p)
        tally.violations += int(refuting.sum())
        if not tally.judged or rates[worst] > (tally.rate or 0.0):
            tally.rate = float(rates[worst])
            tally.slack = float(slacks[worst])
            tally.judged = 1
            tally.n = tally.n if tally.counterexample else self.experiment.n
        if refuting.any() and tally.counterexample is None:
            tally.counterexample = self._in_words(float(p[worst]))
            tally.n = self.experiment.n

    def _candidates(self, claims: list[Claim]) -> Array:
        """The worst p lies just past a value that the bound takes."""
        if self.experiment.truth_range is None:
            return _LAWS
        low, high = self.experiment.truth_range
        ends = [claimed.upper.ravel() + 2 * TOLERANCE for claimed in claims]
        ends += [claimed.lower.ravel() - 2 * TOLERANCE for claimed in claims if claimed.lower is not None]
        p = (np.concatenate(ends) - low) / (high - low)
        return np.append(p[(p > 0) & (p < 1)], [0.5, 1e-3, 0.999])

    def _failure(self, p: Array) -> tuple[Array, Array]:
        """For each p, the probability that some copy fails, and the expected slack of one copy."""
        experiment = self.experiment
        truth = self.experiment.truth(p)[:, None]
        parts = [
            (np.zeros(shape := (len(p), evidence._batch_size() or 1), dtype=bool), np.full(shape, np.nan))
            if claimed is None
            else judge(self.bound, evidence, claimed, truth, self.tally)
            for evidence, claimed in zip(experiment.evidence, self.claims, strict=True)
        ]
        violated, slack = (np.concatenate(columns, axis=1) for columns in zip(*parts, strict=True))
        log_probability = experiment.log_probability(p)
        log_one = np.minimum(_log_sum(np.where(violated, log_probability, -np.inf)), 0.0)
        with np.errstate(all="ignore"):
            log_hazard = np.where(log_one < -30, log_one, np.log(-np.log1p(-np.exp(log_one))))
            weights = np.exp(log_probability - log_probability.max(axis=1, keepdims=True))
            expected = np.nansum(weights * slack, axis=1) / weights.sum(axis=1)
            return -np.expm1(-np.exp(log_hazard + experiment.log_copies)), expected

    def _in_words(self, worst: float) -> str:
        """The counterexample, at the roundest p near the worst one that still refutes."""
        steps = 10.0 ** np.arange(1, 16)
        p = np.stack([np.ceil(worst * steps), np.floor(worst * steps)], axis=1) / steps[:, None]
        p = np.append(p[(p > 0) & (p < 1)], worst)
        rates = self._failure(p)[0]
        first = int((rates > self.delta * _MARGIN).argmax())
        digits = next((digits for digits in range(4, 9) if float(f"{rates[first]:.{digits}g}") > self.delta), 9)
        return (
            f"{self.experiment.setting}, n={self.experiment.n}, p={p[first]:.15g}, δ={self.delta:g}: fails with "
            f"probability {'' if self.experiment.complete else 'at least '}{rates[first]:.{digits}g}"
        )


def _log_sum(logs: Array) -> Array:
    """ln Σ exp along rows, at a tenth of the overhead of SciPy's."""
    peak = np.maximum(logs.max(axis=1), -1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(peak + np.log(np.exp(logs - peak[:, None]).sum(axis=1)))
