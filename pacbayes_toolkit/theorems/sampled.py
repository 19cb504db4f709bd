"""The Monte Carlo correction, for a posterior whose empirical Gibbs loss can only be sampled.

Given the data, the losses of m drawn hypotheses are i.i.d. in [0, 1], so with probability 1 − δ′ their expectation
L̂ is at most up(their mean, ln(1/δ′)/m). The kl bound grows with L̂, so it holds there with probability 1 − δ − δ′.
Their means on fresh blocks of the data are i.i.d. with that expectation too, and Gaffke's bound then uses their spread.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .._support import checks
from .._support.arrays import Numbers
from ..evidence import SampledBlocks, SampledLoss
from ..evidence.provenance import ANY_SAMPLING
from ..numerics import kl_inverse_upper
from .budget import MANUAL, Budgeted, confidence, kl_terms
from .gaffke import VLASSIS_THOMAS, gaffke

Sampled = TypeVar("Sampled", bound=SampledLoss)


@dataclass(frozen=True)
class MonteCarloBudget(Budgeted[Sampled]):
    """A bound that gives a `share` of δ to the draws, and the rest to the sample."""

    share: float = 0.2
    printed: bool = False

    vectorised = True
    sampling = ANY_SAMPLING

    def __post_init__(self) -> None:
        checks.fraction("share", self.share)

    def delta_spent(self, evidence: SampledLoss, delta: float) -> Mapping[str, float]:
        return {"sample": delta * (1 - self.share), "Monte Carlo": delta * self.share}

    def terms(self, evidence: SampledLoss, delta: float) -> Mapping[str, Numbers]:
        return kl_terms(evidence.kl, evidence.n, delta * (1 - self.share), self.printed)


class SampledPosterior(MonteCarloBudget[SampledLoss]):
    """kl after the Monte Carlo correction, which gets a `share` of δ. `printed` uses 2√n for ξ(n)."""

    name = "sampled-posterior"
    accepts = SampledLoss
    implied_by = "sampled-blocks"
    source = MANUAL

    def upper(self, evidence: SampledLoss, delta: float) -> Numbers:
        gibbs = kl_inverse_upper(evidence.empirical, confidence(delta * self.share) / evidence.draws)
        return kl_inverse_upper(gibbs, self.epsilon(evidence, delta))


class SampledInBlocks(MonteCarloBudget[SampledBlocks]):
    """kl after Gaffke's bound on the means of the blocks. Its options are those of sampled-posterior."""

    name = "sampled-blocks"
    accepts = SampledBlocks
    source = f"{MANUAL}, from gaffke: {VLASSIS_THOMAS}"

    def upper(self, evidence: SampledBlocks, delta: float) -> Numbers:
        each_once = np.ones(evidence.block_means.shape[-1])
        gibbs = gaffke(evidence.block_means, each_once, confidence(delta * self.share))
        return kl_inverse_upper(gibbs, self.epsilon(evidence, delta))
