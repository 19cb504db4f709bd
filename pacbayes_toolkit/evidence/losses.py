"""Evidence about a bounded loss. Each of the first three kinds serves wherever the one before it does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from .._support import checks
from .._support.checks import Array, Numbers
from ..errors import InputError
from .base import Evidence
from .provenance import Sampling

_FIXED_LOSS = "The loss, its range and δ were fixed before the data were seen."
_FIXED_PRIOR = "The prior does not depend on the n observations that gave the empirical loss."


@dataclass(frozen=True, kw_only=True, eq=False)
class BoundedLoss(Evidence):
    """Evidence about a loss in `loss_range`, which bounds see rescaled to [0, 1]."""

    loss_range: tuple[float, float] = (0.0, 1.0)

    predictor: ClassVar[str] = "the randomised (Gibbs) predictor"
    _in_loss_units: ClassVar[tuple[str, ...]] = ("empirical",)

    def __post_init__(self) -> None:
        self._set(n=checks.whole_number("n", self.n), loss_range=checks.interval("loss_range", self.loss_range))

    def trivial(self, quantity: str) -> float:
        stated = self._stated(quantity)
        if stated is not None and stated.trivial is not None:
            return stated.trivial
        return self.loss_range[1]

    def _premises(self) -> tuple[str, ...]:
        predictor = self.provenance.predictor
        if predictor is not None and predictor.held_out:
            return (_FIXED_LOSS,)
        return _FIXED_LOSS, _FIXED_PRIOR

    def _least(self) -> float:
        return self.loss_range[0]

    def _losses(self, name: str, losses: Numbers) -> Array:
        return checks.numbers(name, losses, *self.loss_range, remedy="declare the range that the loss really has")

    def _set_distribution(self, values: Numbers, weights: Numbers) -> None:
        values = self._losses("values", values)
        weights = checks.distributions("weights", weights)
        if values.ndim != 1 or weights.shape[-1] != len(values):
            raise InputError(f"give one weight for each value, not shapes {weights.shape} and {values.shape}")
        mean = np.clip(weights @ values, *self.loss_range)
        self._set(values=values, weights=weights, empirical=checks.unwrapped(mean))

    def _in_unit_range(self) -> tuple[Self, tuple[float, float]]:
        low, high = self.loss_range
        if (low, high) == (0, 1):
            return self, self.loss_range
        scaled = {name: (vars(self)[name] - low) / (high - low) for name in self._in_loss_units}
        return self._with(loss_range=(0.0, 1.0), **scaled), self.loss_range


def checked_kl(kl: Numbers) -> Numbers:
    """A KL divergence: not negative, and possibly infinite."""
    return checks.unwrapped(checks.numbers("kl", kl, 0, remedy="give KL(posterior‖prior) in nats"))


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanLoss(BoundedLoss):
    """The `empirical` Gibbs loss of a posterior on `n` observations, and `kl` = KL(posterior‖prior) in nats.

    `kl` has no default, because forgetting it would give a false certificate. It is 0 for a predictor that was
    fixed before the observations were seen.
    """

    empirical: Numbers
    kl: Numbers

    usual_bound: ClassVar[str] = "kl"
    exact_empirical: ClassVar[bool] = True
    _batched: ClassVar[Mapping[str, int]] = {"empirical": 0, "kl": 0}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._summarise()
        self._set(kl=checked_kl(self.kl))

    def _summarise(self) -> None:
        self._set(empirical=checks.unwrapped(self._losses("empirical", self.empirical)))


@dataclass(frozen=True, kw_only=True, eq=False)
class LossDistribution(MeanLoss):
    """The Gibbs distribution of the losses: a drawn hypothesis loses `values[j]` on a share `weights[j]` of the data.

    It serves wherever a `MeanLoss` does.
    """

    values: Numbers
    weights: Numbers
    empirical: Numbers = field(init=False)

    usual_bound: ClassVar[str] = "klinf"
    _in_loss_units: ClassVar[tuple[str, ...]] = ("empirical", "values")
    _batched: ClassVar[Mapping[str, int]] = {"empirical": 0, "kl": 0, "weights": 1}

    def _summarise(self) -> None:
        self._set_distribution(self.values, self.weights)


@dataclass(frozen=True, kw_only=True, eq=False)
class ErrorCount(LossDistribution):
    """The `errors` of one hypothesis h in `n` trials, never a Gibbs loss. `kl` is −ln prior(h): 0 on a test set."""

    errors: Numbers
    values: Numbers = field(init=False, repr=False)
    weights: Numbers = field(init=False, repr=False)
    loss_range: tuple[float, float] = field(init=False, default=(0.0, 1.0))

    quantities: ClassVar[Mapping[str, str]] = {"loss": "error rate"}
    predictor: ClassVar[str] = "the one hypothesis whose errors were counted"
    usual_bound: ClassVar[str] = "binomial"
    _batched: ClassVar[Mapping[str, int]] = {"empirical": 0, "kl": 0, "weights": 1, "errors": 0}

    def _summarise(self) -> None:
        errors = checks.numbers("errors", self.errors, 0, self.n)
        if (errors != np.floor(errors)).any():
            raise InputError("errors must be a whole number; describe a Gibbs loss with MeanLoss")
        self._set(errors=checks.unwrapped(errors))
        self._set_distribution([0, 1], np.stack([self.n - errors, errors], axis=-1) / self.n)


@dataclass(frozen=True, kw_only=True, eq=False)
class SampledLoss(BoundedLoss):
    """A Gibbs loss known only by Monte Carlo: `empirical` averages the sample losses of `draws` drawn hypotheses."""

    empirical: Numbers
    draws: int
    kl: Numbers

    usual_bound: ClassVar[str] = "sampled-posterior"
    _batched: ClassVar[Mapping[str, int]] = {"empirical": 0, "kl": 0}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(empirical=checks.unwrapped(self._losses("empirical", self.empirical)))
        self._set(draws=checks.whole_number("draws", self.draws), kl=checked_kl(self.kl))

    def _premises(self) -> tuple[str, ...]:
        return *super()._premises(), "The posterior was fixed before the hypotheses were drawn, independently."

    def _draws(self) -> int:
        return self.draws


@dataclass(frozen=True, kw_only=True, eq=False)
class VoteLosses(BoundedLoss):
    """The error rates of a weighted set of voters, each judged on observations that it was not trained on.

    One drawn voter errs at the rate `gibbs`, and two independently drawn voters both err at the rate `tandem`.
    `n` is the smallest validation set of a voter, and `n_tandem` the smallest that two voters share.
    """

    gibbs: Numbers
    tandem: Numbers
    n_tandem: int
    kl: Numbers
    loss_range: tuple[float, float] = field(init=False, default=(0.0, 1.0))

    quantities: ClassVar[Mapping[str, str]] = {"vote-error": "error rate"}
    predictor: ClassVar[str] = "the weighted majority vote"
    usual_bound: ClassVar[str] = "vote-tandem"
    _batched: ClassVar[Mapping[str, int]] = {"gibbs": 0, "tandem": 0, "kl": 0}

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("gibbs", "tandem"):
            self._set(**{name: checks.unwrapped(checks.numbers(name, getattr(self, name), 0, 1))})
        self._set(n_tandem=checks.whole_number("n_tandem", self.n_tandem), kl=checked_kl(self.kl))
        if self.n_tandem > self.n:
            raise InputError(f"two voters cannot share n_tandem = {self.n_tandem} observations if one has n = {self.n}")

    def _schemes(self) -> Sampling:
        return Sampling.IID

    def _premises(self) -> tuple[str, ...]:
        return (
            "No voter was trained or tuned on the observations that judge it.",
            "The prior over voters and δ were fixed before the data were seen.",
        )
