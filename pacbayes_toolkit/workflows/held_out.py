"""A fixed model, judged on data that it has not seen."""

import numpy as np
from numpy.typing import ArrayLike

from .._support import checks
from .._support.arrays import Floats
from ..bound import Bound
from ..certificate import Certificate
from ..certification import certify
from ..errors import InputError
from ..evidence import ErrorCount, LossDistribution, Predictor, Provenance


def certify_losses(
    losses: ArrayLike,
    *,
    loss_range: tuple[float, float] = (0.0, 1.0),
    candidates: int = 1,
    delta: float = 0.05,
    bound: str | Bound | None = None,
) -> Certificate:
    """Certify a fixed model from its loss on each held-out example.

    Booleans are errors, and get the exact `binomial` bound; numbers get `klinf`. `loss_range` is what the loss could
    be, not what it was. If these examples chose the model among several, give their number as `candidates`.

    >>> round(pb.certify_losses([True] * 7 + [False] * 43, delta=0.025).upper, 4)
    0.2674
    """
    return certify(_evidence(losses, loss_range, candidates), bound, delta)


def _evidence(losses: ArrayLike, loss_range: tuple[float, float], candidates: int) -> LossDistribution:
    values = checked_losses("losses", losses, loss_range)
    if values.ndim != 1 or not len(values):
        raise InputError(f"give one loss for each example, not an array of shape {values.shape}")
    kl = float(np.log(checks.whole_number("candidates", candidates)))
    use = f"at most chose it among {candidates:,} fixed candidates" if kl else "played no part in choosing it"
    provenance = Provenance(
        predictor=Predictor("the fixed model", held_out=True),
        assumptions=(f"The model was fitted without these examples, and they {use}.",),
    )
    if np.asarray(losses).dtype == bool and tuple(loss_range) == (0, 1):
        return ErrorCount(errors=values.sum(), n=len(values), kl=kl, provenance=provenance)
    distinct, counts = np.unique(values, return_counts=True)
    return LossDistribution(
        values=distinct,
        weights=counts / len(values),
        n=len(values),
        kl=kl,
        loss_range=loss_range,
        provenance=provenance,
    )


def checked_losses(name: str, losses: ArrayLike, loss_range: tuple[float, float]) -> Floats:
    """`losses`, which must lie in `loss_range`."""
    remedy = "declare the range that the loss can take, or clip the loss"
    return checks.numbers(name, losses, *checks.interval("loss_range", loss_range), remedy=remedy)
