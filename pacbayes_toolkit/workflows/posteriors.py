"""A finite class of hypotheses: the posterior that minimises a bound."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from .._support import checks
from .._support.arrays import Floats
from ..bound import Bound
from ..certificate import Certificate
from ..certification import certify
from ..errors import InputError
from ..evidence import LossDistribution, Provenance
from ..numerics.information import divergence
from .held_out import checked_losses
from .priors import LearntPrior

_KNOTS = 1025
_POSITIONS = np.linspace(-18, 12, 31)


@dataclass(frozen=True, kw_only=True, eq=False)
class CertifiedPosterior:
    """A weight for each hypothesis, and the certificate of drawing one by these weights for each prediction."""

    posterior: Floats
    certificate: Certificate

    def __str__(self) -> str:
        return str(self.certificate)


def certify_posterior(
    losses: ArrayLike,
    prior: ArrayLike | LearntPrior | None = None,
    *,
    loss_range: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
    bound: str | Bound = "klinf",
) -> CertifiedPosterior:
    """Minimise `bound` over posteriors, given the `losses` of each example (rows) under each hypothesis (columns).

    The hypotheses and the `prior`, uniform by default, must not depend on these examples. With the result of
    `learn_prior`, whose prior is the weights or None, only the rows that it did not see are used.
    """
    matrix = checked_losses("losses", losses, loss_range)
    learnt = None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"losses needs a row for each example and a column for each hypothesis, not shape {matrix.shape}"
        )
    if isinstance(prior, LearntPrior):
        learnt = prior
        prior = prior.prior
        if len(matrix) not in (learnt.total, learnt.n):
            raise InputError(f"losses needs all {learnt.total} rows, or the {learnt.n} that the prior did not see")
        matrix = matrix[learnt.rows] if len(matrix) == learnt.total else matrix
    n, hypotheses = matrix.shape
    prior = np.full(hypotheses, 1 / hypotheses) if prior is None else checks.distributions("prior", prior)
    if prior.shape != (hypotheses,):
        raise InputError(f"the prior needs a weight for each of the {hypotheses} columns, not shape {prior.shape}")
    low, high = map(float, loss_range)
    values, counts = _histograms(matrix, low, high)
    unit = (values - low) / (high - low)
    log_prior = np.log(prior, out=np.full(hypotheses, -np.inf), where=prior > 0)
    about_the_prior = (learnt._assumption(),) if learnt else ()
    provenance = Provenance(assumptions=("The hypotheses were fixed without these examples.", *about_the_prior))

    def certified(scores: Floats) -> CertifiedPosterior:
        posterior = softmax(log_prior + counts @ scores)
        kl = float(divergence(posterior, prior)) * (1 + 1e-12) + 1e-12
        weights = posterior @ counts / n
        evidence = LossDistribution(
            values=values, weights=weights, n=n, kl=kl, loss_range=(low, high), provenance=provenance
        )
        return CertifiedPosterior(posterior=posterior, certificate=certify(evidence, bound, delta))

    # A bound that grows with the mean loss and KL is least at a Gibbs posterior, and klinf at prior·Π(ν − loss).
    families: list[Callable[[float], CertifiedPosterior]] = [
        lambda position: certified(-np.exp(position) * unit),
        lambda position: certified(np.log1p(-unit / (1 + np.exp(position)))),
    ]
    return min(map(_best_of, families), key=lambda each: each.certificate.upper)


def _histograms(matrix: Floats, low: float, high: float) -> tuple[Floats, sparse.csr_array]:
    """Loss values, and each hypothesis's count of them.

    Where there are many, each loss is spread over two knots with the same mean, which can only raise a bound.
    """
    values = np.unique(matrix)
    columns = np.broadcast_to(np.arange(matrix.shape[1]), matrix.shape).ravel()
    if len(values) > _KNOTS:
        values = np.linspace(low, high, _KNOTS)
    below = np.searchsorted(values, matrix.ravel(), side="right") - 1
    above = np.minimum(below + 1, len(values) - 1)
    gap = values[above] - values[below]
    share = np.divide(matrix.ravel() - values[below], gap, out=np.zeros(matrix.size), where=gap > 0)
    shape = matrix.shape[1], len(values)
    on_lower_knots = sparse.csr_array((1 - share, (columns, below)), shape)
    on_upper_knots = sparse.csr_array((share, (columns, above)), shape)
    return values, on_lower_knots + on_upper_knots


def _best_of(family: Callable[[float], CertifiedPosterior]) -> CertifiedPosterior:
    def upper(position: float) -> float:
        return family(position).certificate.upper

    start = min(_POSITIONS, key=upper)
    refined = minimize_scalar(upper, bounds=(start - 1, start + 1), method="bounded").x
    return family(min(start, refined, key=upper))
