"""Bounds on a weighted majority vote.

The vote errs only where the weight W of the erring voters is at least ½. The Gibbs loss is E W and the tandem loss
E W², so Markov's inequality on W, W² or (W − μ)² bounds the vote, and kl bounds the two losses.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._support import checks
from .._support.arrays import Numbers
from ..bound import Bound
from ..errors import InputError
from ..evidence import VoteLosses
from ..numerics import kl_inverse_lower, kl_inverse_upper
from .budget import MANUAL, kl_terms


@dataclass(frozen=True)
class VoteBound(Bound[VoteLosses]):
    """The two kl budgets. `printed` uses 2√n for ξ(n)."""

    printed: bool = False

    accepts = VoteLosses
    vectorised = True
    source = MANUAL

    def _gibbs_terms(self, evidence: VoteLosses, delta: float) -> Mapping[str, Numbers]:
        return kl_terms(evidence.kl, evidence.n, delta, self.printed)

    def _tandem_terms(self, evidence: VoteLosses, delta: float) -> Mapping[str, Numbers]:
        return kl_terms(2 * evidence.kl, evidence.n_tandem, delta, self.printed)

    def _gibbs_epsilon(self, evidence: VoteLosses, delta: float) -> Numbers:
        return sum(self._gibbs_terms(evidence, delta).values()) / evidence.n

    def _tandem_upper(self, evidence: VoteLosses, delta: float) -> Numbers:
        return kl_inverse_upper(evidence.tandem, sum(self._tandem_terms(evidence, delta).values()) / evidence.n_tandem)


class VoteFirstOrder(VoteBound):
    """Twice the Gibbs loss."""

    name = "vote-first-order"

    def terms(self, evidence: VoteLosses, delta: float) -> Mapping[str, Numbers]:
        return self._gibbs_terms(evidence, delta)

    def upper(self, evidence: VoteLosses, delta: float) -> Numbers:
        return 2 * kl_inverse_upper(evidence.gibbs, self._gibbs_epsilon(evidence, delta))


class VoteTandem(VoteBound):
    """Four times the tandem loss, which rewards voters that err on different examples."""

    name = "vote-tandem"

    def terms(self, evidence: VoteLosses, delta: float) -> Mapping[str, Numbers]:
        return self._tandem_terms(evidence, delta)

    def upper(self, evidence: VoteLosses, delta: float) -> Numbers:
        return 4 * self._tandem_upper(evidence, delta)


@dataclass(frozen=True)
class VoteChebyshevCantelli(VoteBound):
    """(T − 2μG + μ²)/(½ − μ)² for tandem loss T and Gibbs loss G, at `mu` or at the best μ < ½."""

    mu: float | None = None

    name = "vote-cctnd"

    def __post_init__(self) -> None:
        if self.mu is not None and (checks.finite("mu", self.mu).ndim or self.mu >= 0.5):
            raise InputError(f"mu must be one number below 0.5, not {self.mu!r}")

    def delta_spent(self, evidence: VoteLosses, delta: float) -> Mapping[str, float]:
        return {"Gibbs loss": delta / 2, "tandem loss": delta / 2}

    def terms(self, evidence: VoteLosses, delta: float) -> Mapping[str, Numbers]:
        parts = {"Gibbs": self._gibbs_terms(evidence, delta / 2), "tandem": self._tandem_terms(evidence, delta / 2)}
        return {f"{loss} {name}": nats for loss, terms in parts.items() for name, nats in terms.items()}

    def upper(self, evidence: VoteLosses, delta: float) -> Numbers:
        tandem = self._tandem_upper(evidence, delta / 2)
        epsilon = self._gibbs_epsilon(evidence, delta / 2)
        least = kl_inverse_lower(evidence.gibbs, epsilon)
        most = kl_inverse_upper(evidence.gibbs, epsilon)

        def at(mu: Numbers) -> Numbers:
            gibbs = np.where(mu >= 0, least, most)
            return (np.maximum(tandem - 2 * mu * gibbs + mu**2, 0) + 1e-15 * (1 + mu**2)) / (0.5 - mu) ** 2

        def best_for(gibbs: Numbers) -> Numbers:
            return (gibbs / 2 - tandem) / np.maximum(0.5 - gibbs, 1e-9)

        if self.mu is not None:
            return at(self.mu)
        # Neither event involves μ, so choosing it from the data is free.
        return np.minimum(at(np.clip(best_for(least), 0, 0.499)), at(np.minimum(best_for(most), 0)))
