"""The nats that a soft assignment q(c|x) of n ids to m clusters costs, under priors that cover every m."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from .._support.arrays import Floats
from ..evidence.unseen_ids import naming_cost
from ..numerics import log_kl_moment


def assignment_terms(
    assignments: Sequence[Floats], information: Sequence[float], unseen: Sequence[Floats | None], printed: bool
) -> Mapping[str, float]:
    """For each axis: nI, and what the prior charges beyond it."""
    terms: dict[str, float] = {}
    for axis, (assignment, nats, row) in enumerate(zip(assignments, information, unseen, strict=True)):
        n, m = assignment.shape
        if printed:
            prior = m * math.log(n)
        elif row is None:
            prior = log_kl_moment(m, n) + math.log(m * (m + 1))
        else:
            mean = assignment.mean(axis=0)
            # Σₓ KL(q(·|x)‖r) = nI + n·KL(q̄‖r).
            mismatch = n * float(mean @ np.log(np.maximum(mean, 1e-300) / row))
            prior = max(mismatch, 0.0) + naming_cost(row) + math.log(m * (m + 1))
        terms |= {f"axis {axis} information": nats, f"axis {axis} prior": prior}
    return terms


def refuse_spare_clusters(ids: Sequence[int], clusters: Sequence[int]) -> str | None:
    """The printed prior counts on 1 ≤ m ≤ n."""
    if any(m > n for n, m in zip(ids, clusters, strict=True)):
        return "the printed form allows no more clusters than ids; use the default form"
    return None
