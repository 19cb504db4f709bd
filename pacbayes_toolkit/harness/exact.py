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

from .._support import checks
from .._support.arrays import Floats, Integers, Mask
from ..bound import Bound
from ..claims import Claim, claim
from ..errors import InputError
from ..evidence import Evidence
from ..evidence.batches import batch_size
from ..scenario import Scenario
from .tally import TOLERANCE, Tally, judge

_LAWS = np.unique(np.concatenate([np.geomspace(1e-10, 0.5, 100), np.arange(1, 50) / 50]))
_LOG_OF_NEGLIGIBLE = -30  # Below it, −ln(1 − P) is P to 13 digits.
_SMALLEST = np.finfo(float).tiny
_MARGIN = 1 + 1e-6  # For the rounding of the probabilities themselves.


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    """n draws from a law on a few symbols with one parameter p in (0, 1), and the evidence that each outcome gives.

    - `counts` has a row for each outcome: how often each symbol was drawn. Outcomes may be left out, and the failure
      probabilities that are found are then lower bounds.
    - `evidence` holds that of each outcome, in the same order, one by one or in batches.
    - `law` maps an array of p to a row of the symbols' probabilities for each, and `truth` to the truth for each.
    - `setting` describes it in a counterexample.
    - `log_copies`: ln H, where H independent copies are run and the bound must hold for all, as under a uniform prior.
    - `truth_range`: the truth at p = 0 and 1, if it is linear in p. The search then goes straight to the worst p.
    """

    evidence: Sequence[Evidence]
    counts: Integers
    law: Callable[[Floats], Floats]
    truth: Callable[[Floats], Floats]
    setting: str
    log_copies: float = 0.0
    truth_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        """A slip in any of these would give wrong probabilities, and so refute a true bound or clear a false one."""
        object.__setattr__(self, "counts", np.asarray(self.counts))
        outcomes = sum(batch_size(evidence) or 1 for evidence in self.evidence)
        if self.counts.ndim != 2 or len(self.counts) != outcomes:
            raise InputError(f"counts needs a row for each of the {outcomes} outcomes, not shape {self.counts.shape}")
        if self.counts.min() < 0 or (self.counts % 1).any() or (self.counts.sum(axis=1) != self.n).any():
            raise InputError("each row of counts must hold whole numbers that add up to the same n")
        if len(set(map(tuple, self.counts.tolist()))) < outcomes:
            raise InputError("an outcome is listed twice in counts; list each once")
        probabilities = checks.distributions("the law", self.law(_LAWS))
        if probabilities.shape != (len(_LAWS), self.counts.shape[1]):
            raise InputError("law must give a row for each p, with a probability for each column of counts")

    @cached_property
    def n(self) -> int:
        """The number of draws."""
        return int(self.counts[0].sum())

    @cached_property
    def _complete(self) -> bool:
        return len(self.counts) == math.comb(self.n + self.counts.shape[1] - 1, self.n)

    @cached_property
    def _log_ways(self) -> Floats:
        return np.asarray(gammaln(self.n + 1) - gammaln(self.counts + 1).sum(axis=1))

    def _log_probability(self, p: Floats) -> Floats:
        """Of each outcome (columns) under each p (rows)."""
        log_law = np.log(np.maximum(self.law(p), _SMALLEST))  # So that an impossible symbol that is not drawn adds 0.
        return np.asarray(self._log_ways + log_law @ self.counts.T)


class ExactScenario(Scenario):
    """A scenario small enough to enumerate. It needs no trials, and finds the p at which a bound fails most often.

    Set `name`, `yields` and `cases` as for any `Scenario`, and write `experiments` in place of `trial`.
    """

    deltas: Sequence[float] = (0.25, 0.05, 0.01, 1e-4, 1e-8)

    def experiments(self, *args: Any, **case: Any) -> Iterable[Experiment]:
        """The experiments to search for one of the `cases`, smallest first."""
        raise NotImplementedError(f"{type(self).__name__} has no experiments(**case)")


def search(scenario: ExactScenario, case: Mapping[str, object], tests: Sequence[tuple[Bound, float]]) -> list[Tally]:
    """A tally for each (bound, δ), holding the highest failure probability and the smallest counterexample."""
    tallies = [Tally(rate=0.0) for _ in tests]
    try:
        experiments = [_checked(experiment, scenario) for experiment in scenario.experiments(**case)]
    except (Exception, SystemExit) as error:
        experiments = []
        for tally in tallies:
            tally.fail("the scenario", error)
    for experiment in experiments:
        for (bound, delta), tally in zip(tests, tallies, strict=True):
            try:
                _Search(experiment, bound, delta, tally).run()
            except (Exception, SystemExit) as error:
                tally.fail("the bound", error)
    return tallies


def _checked(experiment: Experiment, scenario: ExactScenario) -> Experiment:
    for evidence in experiment.evidence:
        if not isinstance(evidence, scenario.yields):
            raise TypeError(f"its experiments must hold {scenario.yields.__name__}, not {type(evidence).__name__}")
    return experiment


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

    def _candidates(self, claims: list[Claim]) -> Floats:
        """The worst p lies just past a value that the bound takes."""
        if self.experiment.truth_range is None:
            return _LAWS
        low, high = self.experiment.truth_range
        ends = [claimed.upper.ravel() + 2 * TOLERANCE for claimed in claims]
        ends += [claimed.lower.ravel() - 2 * TOLERANCE for claimed in claims if claimed.lower is not None]
        p = (np.concatenate(ends) - low) / (high - low)
        return np.append(p[(p > 0) & (p < 1)], [0.5, 1e-3, 0.999])

    def _failure(self, p: Floats) -> tuple[Floats, Floats]:
        """For each p, the probability that some copy fails, and the expected slack of one copy."""
        experiment = self.experiment
        truth = self.experiment.truth(p)[:, None]
        parts = [self._judged(*pair, truth) for pair in zip(experiment.evidence, self.claims, strict=True)]
        violated, slack = (np.concatenate(columns, axis=1) for columns in zip(*parts, strict=True))
        log_probability = experiment._log_probability(p)
        log_one = np.minimum(_log_sum(np.where(violated, log_probability, -np.inf)), 0.0)
        with np.errstate(all="ignore"):
            log_hazard = np.where(log_one < _LOG_OF_NEGLIGIBLE, log_one, np.log(-np.log1p(-np.exp(log_one))))
            weights = np.exp(log_probability - log_probability.max(axis=1, keepdims=True))
            expected = np.nansum(weights * slack, axis=1) / weights.sum(axis=1)
            return -np.expm1(-np.exp(log_hazard + experiment.log_copies)), expected

    def _judged(self, evidence: Evidence, claimed: Claim | None, truth: Floats) -> tuple[Mask, Floats]:
        if claimed is not None:
            return judge(self.bound, evidence, claimed, truth, self.tally)
        shape = len(truth), batch_size(evidence) or 1
        return np.zeros(shape, dtype=bool), np.full(shape, np.nan)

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
            f"probability {'' if self.experiment._complete else 'at least '}{rates[first]:.{digits}g}"
        )


def _log_sum(logs: Floats) -> Floats:
    """ln Σ exp along rows, at a tenth of the overhead of SciPy's."""
    peak = np.maximum(logs.max(axis=1), -1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(peak + np.log(np.exp(logs - peak[:, None]).sum(axis=1)))
