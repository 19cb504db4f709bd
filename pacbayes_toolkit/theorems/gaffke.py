"""Gaffke's bound on the mean of independent losses x₁, …, xₙ in [0, 1] that share it.

With probability 1 − δ the mean is at most the (1 − δ)-quantile of D₀ + Σ Dᵢxᵢ, for D ~ Dirichlet(1, …, 1). A union
over a countable class turns δ into δ·prior(h).
"""

from collections.abc import Mapping

import numpy as np

from .._support.arrays import Floats, Numbers
from ..evidence import LossCounts
from ..numerics import worst_case_mean
from ..numerics.dirichlet import dirichlet_quantile
from .budget import Budgeted, confidence

VLASSIS_THOMAS = (
    "Conjectured by Gaffke (2005). Proved by Vlassis and Thomas, An Exact Distribution-Free Test for Means of "
    "Nonnegative Random Variables (arXiv:2607.08415, a preprint), and checked in Lean as VlassisThomas.exactCalibration"
)
_FAR_TAIL = 600  # In nats. Beyond it a probability underflows, and Chernoff's bound on that probability serves.


class Gaffke(Budgeted[LossCounts]):
    """The mean loss of one fixed predictor on i.i.d. examples, at the statistical limit."""

    name = "gaffke"
    accepts = LossCounts
    vectorised = True
    source = VLASSIS_THOMAS

    def terms(self, evidence: LossCounts, delta: float) -> Mapping[str, Numbers]:
        return {"kl": evidence.kl, "confidence": confidence(delta)}

    def upper(self, evidence: LossCounts, delta: float) -> Numbers:
        nats = sum(self.terms(evidence, delta).values())
        return gaffke(evidence.values, evidence.counts, nats)


def gaffke(values: Floats, counts: Floats, nats: Numbers) -> Floats:
    """The bound at δ = exp(−`nats`). The last axis of `values` and `counts` runs over losses; the others broadcast."""
    return np.asarray(np.vectorize(_of_one_sample, signature="(k),(k),()->()")(values, counts, nats))


def _of_one_sample(values: Floats, counts: Floats, nats: float) -> float:
    if nats > _FAR_TAIL:
        n = counts.sum()
        return float(worst_case_mean(counts / n, values, nats / n, ceiling=1.0))
    return dirichlet_quantile(np.append(values, 1.0), np.append(counts, 1.0), float(nats))
