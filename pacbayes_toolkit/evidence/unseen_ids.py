"""The cluster probabilities r that a predictor gives to ids that it has not seen.

They double as the prior for the ids that it has seen, so they come from a countable family: r = (k₁, …, k_m)/R with
whole kᵢ ≥ 1 and R = 2ʲ, j ≥ 1.
"""

import math

import numpy as np

from ..checks import Array, Numbers
from ..errors import InputError
from .counts import checked_assignments

_FINEST = 40


def unseen_id_row(assignment: Numbers) -> Array:
    """The row for unseen ids, as `GridLoss` and `GraphLoss` take it, under which `assignment` costs about least.

    >>> pb.unseen_id_row([[0.9, 0.1], [0.8, 0.2], [0.1, 0.9], [0, 1]]).tolist()
    [0.5, 0.5]
    """
    mass = checked_assignments([assignment])[0].sum(axis=0)
    coarsest = max(1, (len(mass) - 1).bit_length())
    finest = min(_FINEST, coarsest + int(mass.sum()).bit_length() + 1)
    rows: list[Array] = [_apportioned(mass, 2**j) / 2**j for j in range(coarsest, finest + 1)]
    return min(rows, key=lambda row: naming_cost(row) - float(mass @ np.log(row)))


def _apportioned(mass: Array, seats: int) -> Array:
    """Whole numbers of at least 1 that sum to `seats`, in near proportion to `mass`."""
    above_one = np.maximum(mass / mass.sum() * seats - 1, 1e-12)
    quota = above_one / above_one.sum() * (seats - len(mass))
    whole: Array = np.floor(quota)
    whole[np.argsort(whole - quota, kind="stable")[: seats - len(mass) - int(whole.sum())]] += 1
    return whole + 1


def resolution(row: Array) -> int:
    """The least j ≥ 1 for which `row` is in the family."""
    for j in range(1, _FINEST + 1):
        parts = row * 2**j
        if parts.min() >= 1 and (parts == np.floor(parts)).all():
            return j
    raise InputError("the row for unseen ids must hold positive multiples of a power of ½; use unseen_id_row")


def naming_cost(row: Array) -> float:
    """ln binom(R−1, m−1) + ln j(j+1): the nats that single `row` out among all rows of its length."""
    j = resolution(row)
    chosen = np.arange(1, len(row))
    return float(np.log((2.0**j - chosen) / chosen).sum()) + math.log(j * (j + 1))
