"""How many examples a certificate needs."""

import math
from bisect import bisect_left

import numpy as np

from .._support import checks
from .._support.limits import MAX_COUNT
from ..bound import Bound
from ..certification import certify
from ..errors import InputError
from ..evidence import ErrorCount, LossDistribution, MeanLoss
from ..registry import default_registry


def sample_size(
    target: float,
    *,
    empirical: float,
    kl: float,
    loss_range: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
    bound: str | Bound = "kl",
) -> int:
    """The n at which `bound` first certifies `target`, if the `empirical` loss and `kl` turn out as expected.

    A bound that uses the spread of the losses is given the worst spread, and one that counts errors the count
    rounded up. Such a bound is not quite monotone in n, so a slightly smaller n may do too.

    >>> pb.sample_size(0.05, empirical=0, kl=0, bound="binomial")
    59
    """
    theorem = default_registry().bound(bound)
    expected = MeanLoss(empirical=empirical, n=1, kl=kl, loss_range=loss_range)
    low, high = expected.loss_range
    if not issubclass(ErrorCount, theorem.accepts) or (theorem.accepts is ErrorCount and (low, high) != (0, 1)):
        raise InputError(f"{theorem.name} needs more than a mean loss and a KL to plan with; use kl")
    if checks.numbers("target", target, low, high).ndim or target <= expected.empirical:
        raise InputError(f"no n certifies {target}, as the empirical loss is {empirical}; give a target above that")
    share = (expected.empirical - low) / (high - low)

    def suffices(n: int) -> bool:
        if theorem.accepts is ErrorCount:
            evidence: MeanLoss = ErrorCount(errors=math.ceil(share * n - 1e-9), n=n, kl=kl)
        else:
            evidence = LossDistribution(
                values=np.array([low, high]), weights=np.array([1 - share, share]), n=n, kl=kl, loss_range=(low, high)
            )
        return certify(evidence, theorem, delta).upper <= target

    enough = 1
    while not suffices(enough):
        enough *= 2
        if enough > MAX_COUNT:
            raise InputError(
                f"{theorem.name} cannot certify {target} with any n up to {MAX_COUNT:.0e}; raise the target"
            )
    too_few = enough // 2
    return bisect_left(range(enough), True, lo=too_few + 1, key=suffices)
