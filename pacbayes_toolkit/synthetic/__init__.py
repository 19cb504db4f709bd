"""The built-in scenarios."""

from ..scenario import Scenario
from . import classes, coins, grid_counts, grid_losses, multinomials

SCENARIOS: tuple[type[Scenario], ...] = (
    classes.GibbsPosteriors,
    classes.PointMasses,
    classes.GradedLosses,
    classes.RepeatedLooks,
    classes.DrawnHypotheses,
    classes.BaggedVoters,
    multinomials.Multinomials,
    multinomials.MappedSamples,
    grid_counts.ClusteredCounts,
    grid_counts.MixedCounts,
    grid_losses.ClusteredLabels,
    grid_losses.ClusteredGraphs,
    grid_losses.ClusteredMixtures,
    coins.ErrorCoins,
    coins.GradedCoins,
    coins.SampledCoins,
    coins.VoterCoins,
    coins.GridCoins,
    coins.GraphCoins,
    coins.MixtureCoins,
    multinomials.ExactTypes,
    grid_counts.ExactBits,
)
