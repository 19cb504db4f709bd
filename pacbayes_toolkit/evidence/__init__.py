"""Evidence: what models and scenarios produce, and bounds price."""

from .base import Evidence
from .counts import Frequencies, GridCounts
from .factor_density import FactorDensity
from .losses import ErrorCount, LossDistribution, MeanLoss, SampledLoss, VoteLosses
from .predictions import GraphLoss, GridLoss, MixtureLoss
from .unseen_ids import unseen_id_row

__all__ = [
    "ErrorCount",
    "Evidence",
    "FactorDensity",
    "Frequencies",
    "GraphLoss",
    "GridCounts",
    "GridLoss",
    "LossDistribution",
    "MeanLoss",
    "MixtureLoss",
    "SampledLoss",
    "VoteLosses",
    "unseen_id_row",
]
