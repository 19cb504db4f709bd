"""Evidence: what models and scenarios produce, and bounds price."""

from .base import Evidence
from .counts import Frequencies, GridCounts
from .factor_density import FactorDensity
from .losses import BoundedLoss, ErrorCount, LossDistribution, MeanLoss, SampledLoss, VoteLosses
from .mixtures import MixtureCounts, MixtureLoss
from .predictions import GraphLoss, GridLoss
from .provenance import Condition, Predictor, Provenance, Quantity, Sampling
from .unseen_ids import unseen_id_row

__all__ = [
    "BoundedLoss",
    "Condition",
    "ErrorCount",
    "Evidence",
    "FactorDensity",
    "Frequencies",
    "GraphLoss",
    "GridCounts",
    "GridLoss",
    "LossDistribution",
    "MeanLoss",
    "MixtureCounts",
    "MixtureLoss",
    "Predictor",
    "Provenance",
    "Quantity",
    "SampledLoss",
    "Sampling",
    "VoteLosses",
    "unseen_id_row",
]
