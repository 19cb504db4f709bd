"""Bounds on a loss in [0, 1] that take a union over J events, each at δ/J. The events depend on n and δ alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._support import checks
from .._support.arrays import Floats, Numbers
from .._support.limits import check_limit
from ..errors import InputError
from ..evidence import LossDistribution, MeanLoss
from ..evidence.provenance import ANY_SAMPLING
from ..numerics import kl_inverse_upper
from .budget import MANUAL, Budgeted, confidence, log_xi
from .kl import Mean


class UnionBound(Budgeted[Mean]):
    """Pays ln J for being allowed to use all of `events`."""

    vectorised = True
    sampling = ANY_SAMPLING
    source = MANUAL

    def events(self, n: int, delta: float) -> Floats:
        """The parameter of each event."""
        raise NotImplementedError

    def terms(self, evidence: MeanLoss, delta: float) -> Mapping[str, Numbers]:
        union = math.log(len(self.events(evidence.n, delta)))
        return {"kl": evidence.kl, "union": union, "confidence": confidence(delta)}

    def delta_spent(self, evidence: MeanLoss, delta: float) -> Mapping[str, float]:
        events = self.events(evidence.n, delta)
        return {f"sample, at {event:.6g}": delta / len(events) for event in events}


def _column(numbers: Numbers) -> Floats:
    return np.asarray(numbers)[..., None]


@dataclass(frozen=True)
class Catoni(UnionBound[MeanLoss]):
    """(1 − exp(−C·L̂ − ε))/(1 − exp(−C)), at the best C of a grid that is paid for.

    The option `constant` is a C that was fixed before the data were seen, and costs nothing.
    """

    constant: float | None = None

    name = "catoni"
    accepts = MeanLoss
    implied_by = "gaffke"

    def __post_init__(self) -> None:
        if self.constant is not None and (checks.finite("constant", self.constant).ndim or not self.constant > 0):
            raise InputError(f"constant must be one positive number, not {self.constant!r}")

    def events(self, n: int, delta: float) -> Floats:
        if self.constant is not None:
            return np.array([self.constant], dtype=float)
        # The best C is near √(2ε/(L̂(1−L̂))), which is at least 4/√n for δ ≤ 0.1; little is gained above 8.
        return 8 * 0.5 ** np.arange(1 + math.ceil(math.log2(2 * math.sqrt(n))))

    def upper(self, evidence: MeanLoss, delta: float) -> Numbers:
        c = self.events(evidence.n, delta)
        epsilon = self.epsilon(evidence, delta)
        at_each_c = np.expm1(-c * _column(evidence.empirical) - _column(epsilon)) / np.expm1(-c)
        return np.asarray(at_each_c.min(axis=-1))

    def assumptions(self, evidence: MeanLoss) -> tuple[str, ...]:
        fixed = () if self.constant is None else (f"C = {self.constant:g} was fixed before the data were seen.",)
        return *evidence.assumptions(), *fixed


class UnexpectedBernstein(UnionBound[LossDistribution]):
    """L̂ + V·(−g − ln(1−g))/g + ε/g, for the mean squared loss V, at the best g among 2⁻¹, …, 2⁻ᴶ."""

    name = "unexpected-bernstein"
    accepts = LossDistribution
    implied_by = "gaffke"
    source = f"Mhammedi, Grünwald and Guedj, PAC-Bayes Un-Expected Bernstein Inequality (NeurIPS 2019); {MANUAL}"

    def events(self, n: int, delta: float) -> Floats:
        return 0.5 ** np.arange(1, 1 + max(1, math.ceil(math.log2(math.sqrt(n / confidence(delta)) / 2))))

    def upper(self, evidence: LossDistribution, delta: float) -> Numbers:
        g = self.events(evidence.n, delta)
        mean_square = evidence.weights @ evidence.values**2
        gap = (_column(mean_square) * (-g - np.log1p(-g)) + _column(self.epsilon(evidence, delta))) / g
        return np.asarray(evidence.empirical + gap.min(axis=-1) + 1e-15)  # −g − ln(1−g) cancels at small g.


@dataclass(frozen=True)
class SplitKl(UnionBound[LossDistribution]):
    """kl on each of `steps` equal slices of the loss range, added up."""

    steps: int = 2

    name = "split-kl"
    accepts = LossDistribution
    implied_by = "klinf"

    def __post_init__(self) -> None:
        check_limit(checks.whole_number("steps", self.steps), 1000, "steps", "use klinf, which is never worse")

    def events(self, n: int, delta: float) -> Floats:
        return np.arange(self.steps) / self.steps

    def terms(self, evidence: MeanLoss, delta: float) -> Mapping[str, Numbers]:
        return {**super().terms(evidence, delta), "moment": log_xi(evidence.n)}

    def upper(self, evidence: LossDistribution, delta: float) -> Numbers:
        slices = np.clip((_column(evidence.values) - self.events(evidence.n, delta)) * self.steps, 0, 1)
        means = np.minimum(evidence.weights @ slices, 1)
        on_each_slice = kl_inverse_upper(means, _column(self.epsilon(evidence, delta)))
        return np.asarray(np.mean(on_each_slice, axis=-1))
