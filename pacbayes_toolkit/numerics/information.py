"""Entropies and divergences of finite distributions, in nats, along the last axis."""

import numpy as np

from .._support.arrays import Floats

_SMALLEST = np.finfo(float).tiny


def entropy(p: Floats) -> Floats:
    """H(p)."""
    mean_log: Floats = np.einsum("...k,...k->...", p, np.log(np.maximum(p, _SMALLEST)))
    return -mean_log


def divergence(p: Floats, q: Floats) -> Floats:
    """KL(p‖q), infinite where q misses mass that p has."""
    with np.errstate(divide="ignore", invalid="ignore"):
        total: Floats = np.where(p > 0, p * (np.log(p) - np.log(q)), 0.0).sum(axis=-1)
    return np.maximum(total, 0.0)


def assignment_information(assignment: Floats) -> float:
    """nI = Σₓ KL(q(·|x)‖q̄): n times the mutual information of id and cluster, under the uniform law on ids."""
    return max(0.0, float(len(assignment) * entropy(assignment.mean(axis=0)) - entropy(assignment).sum()))
