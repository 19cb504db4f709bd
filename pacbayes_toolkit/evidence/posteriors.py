"""Evidence that holds a finite class whole: every loss, the prior and the posterior."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .._support import checks
from .._support.arrays import Floats, Numbers, Reals
from ..errors import InputError
from ..numerics.grids import blocks
from ..numerics.histograms import few_values_in, shares_on
from ..numerics.information import divergence, renyi_divergence
from .losses import LossDistribution

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_VALUES = 1025
_PAD = 1e-12  # Covers the rounding of a sum over hypotheses.


@dataclass(frozen=True, kw_only=True, eq=False)
class PosteriorLosses(LossDistribution):
    """The `losses` of each example (rows) under each hypothesis (columns), with their `posterior` and `prior`.

    The prior may sum to less than 1: the rest is on hypotheses that the posterior leaves out. So a few columns can
    stand for a huge class. It serves wherever a `LossDistribution` does; past 1,025 distinct `values`, each loss is
    spread over two equally spaced ones with the same mean.

    >>> evidence = pb.PosteriorLosses(losses=[[0, 1], [1, 1]], posterior=[1, 0], prior=[0.25, 0.25])
    >>> evidence.empirical, evidence.variance, round(evidence.chi_squared, 6)
    (0.5, 0.5, 3.0)
    """

    losses: Reals = field(repr=False)
    posterior: Reals
    prior: Reals
    n: int = field(init=False)
    kl: Numbers = field(init=False)
    values: Reals = field(init=False, repr=False)
    weights: Reals = field(init=False, repr=False)

    loss_fields: ClassVar[Sequence[str]] = ("losses",)
    loss_powers: ClassVar[Mapping[str, float]] = {"posterior": 0, "prior": 0}

    def __post_init__(self) -> None:
        losses = checks.numbers("losses", self.losses)
        n, hypotheses = examples_and_hypotheses(losses)
        self._set(losses=losses, n=n, prior=_checked_prior(self.prior, hypotheses))
        super().__post_init__()

    def _summarise(self) -> None:
        values = few_values_in(self.losses, _MOST_VALUES)
        if values is None:
            values = np.linspace(*self.loss_range, _MOST_VALUES)
        self._set(values=values)
        self._set_posterior(self.posterior)

    def _set_posterior(self, posterior: ArrayLike) -> None:
        weights = checks.distributions("posterior", posterior)
        _check_length("posterior", weights, len(self.prior))
        self._set(posterior=weights, kl=_padded(float(divergence(weights, self.prior))))
        self._set_distribution(self.values, self._shares @ weights)

    def with_posterior(self, posterior: ArrayLike) -> Self:
        """The evidence about another posterior, without another pass over the losses."""
        copy = self._with()
        copy._set_posterior(posterior)
        return copy

    @cached_property
    def _shares(self) -> "csr_array":
        return shares_on(self.values, self.losses)

    @property
    def variance(self) -> float:
        """The posterior mean of each hypothesis's unbiased sample variance."""
        if self.n < 2:
            raise InputError("one example has no sample variance; give at least two")
        variances = [self.losses[:, columns].var(axis=0, ddof=1) for columns in blocks(len(self.prior), self.n)]
        return float(self.posterior @ np.concatenate(variances))

    @property
    def chi_squared(self) -> float:
        """χ²(posterior‖prior) = Σ Q²/P − 1."""
        with np.errstate(over="ignore"):
            return float(np.expm1(self.renyi(2)))

    def renyi(self, alpha: float) -> float:
        """Rényi's divergence of the posterior from the prior, in nats, of any order `alpha` above 0, up to infinity."""
        order = checks.numbers("alpha", alpha)
        if order.ndim or not order > 0:
            raise InputError(f"alpha must be one number above 0, not {alpha!r:.60}")
        if order == 1:
            return float(self.kl)
        return _padded(renyi_divergence(self.posterior, self.prior, float(order)))

    def premises(self) -> tuple[str, ...]:
        return *super().premises(), "The hypotheses are from a class that was fixed without these examples."


def examples_and_hypotheses(losses: Floats) -> tuple[int, int]:
    """How many of each there are in a matrix of `losses`."""
    if losses.ndim != 2 or not losses.size:
        raise InputError(
            f"losses needs a row for each example and a column for each hypothesis, not shape {losses.shape}"
        )
    examples, hypotheses = losses.shape
    return examples, hypotheses


def _checked_prior(prior: ArrayLike, hypotheses: int) -> Floats:
    weights = checks.finite("prior", prior, 0)
    _check_length("prior", weights, hypotheses)
    return checks.distributions("prior", weights) if math.fsum(weights) > 1 else weights


def _check_length(name: str, weights: Floats, hypotheses: int) -> None:
    if weights.shape != (hypotheses,):
        raise InputError(f"the {name} needs a weight for each of the {hypotheses} columns, not shape {weights.shape}")


def _padded(nats: float) -> float:
    return nats * (1 + _PAD) + _PAD
