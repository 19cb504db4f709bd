"""The Monte Carlo correction, for a posterior whose empirical Gibbs loss can only be sampled.

Given the data, the losses of m drawn hypotheses are i.i.d. in [0, 1], so with probability 1 − δ′ their expectation
L̂ is at most up(their mean, ln(1/δ′)/m). The kl bound grows with L̂, so it holds there with probability 1 − δ − δ′.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from .._support import checks
from .._support.arrays import Numbers
from ..evidence import SampledLoss
from ..evidence.provenance import ANY_SAMPLING
from ..numerics import kl_inverse_upper
from .budget import MANUAL, Budgeted, confidence, kl_terms


@dataclass(frozen=True)
class SampledPosterior(Budgeted[SampledLoss]):
    """kl after the Monte Carlo correction, which gets a `share` of δ. `printed` uses 2√n for ξ(n)."""

    share: float = 0.2
    printed: bool = False

    name = "sampled-posterior"
    accepts = SampledLoss
    vectorised = True
    sampling = ANY_SAMPLING
    source = MANUAL

    def __post_init__(self) -> None:
        checks.fraction("share", self.share)

    def delta_spent(self, evidence: SampledLoss, delta: float) -> Mapping[str, float]:
        return {"sample": delta * (1 - self.share), "Monte Carlo": delta * self.share}

    def terms(self, evidence: SampledLoss, delta: float) -> Mapping[str, Numbers]:
        return kl_terms(evidence.kl, evidence.n, delta * (1 - self.share), self.printed)

    def upper(self, evidence: SampledLoss, delta: float) -> Numbers:
        gibbs = kl_inverse_upper(evidence.empirical, confidence(delta * self.share) / evidence.draws)
        return kl_inverse_upper(gibbs, self.epsilon(evidence, delta))
