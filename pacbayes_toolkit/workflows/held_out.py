"""A fixed model, judged on data that it has not seen: its loss, its score, or its lead over another."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._support import checks
from .._support.arrays import Floats
from ..bound import Bound
from ..certificate import Certificate
from ..errors import InputError
from ..evidence import Provenance, Quantity
from .examination import Examination

_PAIRED = Provenance(assumptions=("Both A and B were fixed in advance, and judged on the same examples, row by row.",))


def certify_losses(
    losses: ArrayLike,
    *,
    loss_range: tuple[float, float] = (0.0, 1.0),
    candidates: int = 1,
    delta: float = 0.05,
    bound: str | Bound | None = None,
    iid: bool = False,
    groups: ArrayLike | None = None,
    side: str = "upper",
) -> Certificate:
    """Certify a fixed model from its loss on each held-out example.

    - `loss_range` is what the loss could be, not what it was.
    - `candidates`: the number of models that these examples chose among.
    - `iid` declares that the examples are independent draws from one law. Numbers then get `gaffke`, whose margin is
      about half that of `klinf`. Without it they get `klinf`, which covers a sample without replacement too.
      Booleans are errors, and get the exact `binomial` bound either way.
    - `groups` names the group of each example, where whole groups are i.i.d. Each is then one observation.
    - `side`: "upper", "lower" or "both". Both sides share `delta`.

    >>> round(pb.certify_losses([True] * 7 + [False] * 43, delta=0.025).upper, 4)
    0.2674
    >>> round(pb.certify_losses([0] * 43 + [1] * 46 + [2] * 9 + [3] * 2, loss_range=(0, 4), iid=True).upper, 4)
    0.8647
    """
    values = _one_for_each_example("losses", checked_losses("losses", losses, loss_range))
    are_errors = np.asarray(losses).dtype == bool
    examination = Examination(iid=iid or groups is not None, candidates=candidates, side=side, delta=delta, bound=bound)
    figures = values == 1 if are_errors else values
    return examination.grouped(groups, len(values)).certificate(figures, checks.interval("loss_range", loss_range))


def certify_score(
    scores: ArrayLike,
    *,
    score_range: tuple[float, float] = (0.0, 1.0),
    candidates: int = 1,
    delta: float = 0.05,
    iid: bool = True,
    groups: ArrayLike | None = None,
    side: str = "lower",
) -> Certificate:
    """Certify from below a fixed model's mean score, where higher is better. The options are those of `certify_losses`.

    Each example must have a score of its own. An AUC or an F1 over the whole set is no such mean.

    >>> round(pb.certify_score([1] * 43 + [0] * 7, delta=0.025).lower, 4)
    0.7326
    """
    ends = checks.interval("score_range", score_range)
    remedy = "declare what the score can be with score_range, or clip the score"
    values = _one_for_each_example("scores", checks.numbers("scores", scores, *ends, remedy=remedy))
    examination = Examination(iid=iid, candidates=candidates, side=side, delta=delta)
    return examination.grouped(groups, len(values)).certificate(values, ends, Quantity("score"))


def certify_difference(
    losses_a: ArrayLike,
    losses_b: ArrayLike,
    *,
    loss_range: tuple[float, float] = (0.0, 1.0),
    candidates: int = 1,
    delta: float = 0.05,
    iid: bool = True,
    groups: ArrayLike | None = None,
    side: str = "both",
) -> Certificate:
    """Certify the loss of model A minus that of model B, from their losses on the same examples in the same order.

    A is better if `upper` is below 0, and B if `lower` is above. The options are those of `certify_losses`, but
    `candidates` counts the pairs that these examples chose among: J(J − 1) for any two of J models.

    >>> pb.certify_difference([0] * 90 + [1] * 10, [0] * 75 + [1] * 25).upper < 0
    True
    """
    of_a = _one_for_each_example("losses_a", checked_losses("losses_a", losses_a, loss_range))
    of_b = _one_for_each_example("losses_b", checked_losses("losses_b", losses_b, loss_range))
    if len(of_a) != len(of_b):
        raise InputError(f"A has {len(of_a):,} losses and B {len(of_b):,}; judge both on the same examples")
    examination = Examination(iid=iid, candidates=candidates, side=side, delta=delta)
    return difference_of(examination.grouped(groups, len(of_a)), of_a, of_b, checks.interval("loss_range", loss_range))


def difference_of(
    examination: Examination,
    of_a: Floats,
    of_b: Floats,
    loss_range: tuple[float, float],
    loss: str = "loss",
    models: str = "the two fixed models",
) -> Certificate:
    """`certify_difference`, for losses that have been checked. `loss` and `models` are their names."""
    low, high = loss_range
    paired = replace(examination, predictor=models, provenance=_PAIRED._resting_on([examination.provenance]))
    return paired.certificate(of_a - of_b, (low - high, high - low), Quantity(f"difference in {loss} (A minus B)"))


def _one_for_each_example(name: str, values: Floats) -> Floats:
    if values.ndim != 1 or not len(values):
        raise InputError(f"{name} must have one number for each example, not the shape {values.shape}")
    return values


def checked_losses(name: str, losses: ArrayLike, loss_range: tuple[float, float]) -> Floats:
    """`losses`, which must lie in `loss_range`."""
    remedy = "declare the range that the loss can take, or clip the loss"
    return checks.numbers(name, losses, *checks.interval("loss_range", loss_range), remedy=remedy)
