"""Scenarios that run a whole fit, selection included, on a p under which the risk is known exactly."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.random import Generator

import pacbayes_models
import pacbayes_toolkit as pb

from .arrays import Floats, Integers

if TYPE_CHECKING:
    from .estimators.base import Coclustering

Trials: TypeAlias = Iterator[tuple[pb.Evidence, float | Floats]]
Cases: TypeAlias = Sequence[Mapping[str, object]]

_STARS = np.arange(1.0, 4.0)


def _popularity(ids: int, heavy_tailed: bool) -> Floats:
    """Uniform, or Zipf's law, under which much of the mass falls on ids that a sample misses."""
    weights = 1 / np.arange(1, ids + 1) if heavy_tailed else np.ones(ids)
    return np.asarray(weights / weights.sum())


def _alike(ids: int, planted: bool) -> Floats:
    """For each pair of ids, 1 if they are in the same of two blocks and 0 if not; ½ without blocks."""
    if not planted:
        return np.full((ids, ids), 0.5)
    block = np.arange(ids) % 2
    return np.equal.outer(block, block).astype(float)


def _drawn(rng: Generator, p: Floats, n: int) -> Sequence[Integers]:
    """The positions of n draws from a table, for each of its axes."""
    return np.unravel_index(rng.choice(p.size, n, p=p.ravel()), p.shape)


def _evidence_of(model: "Coclustering[Any]") -> pb.Evidence:
    assert model.evidence_ is not None
    return model.evidence_


def _risk(model: "Coclustering[Any]", p: Floats, values: Floats, rule: str) -> float:
    """The exact loss of `rule`, where p gives the probability of each (row, column, value)."""
    from .estimators.base import fit_of

    fit = fit_of(model)
    rows, columns, outcomes = np.nonzero(p)
    codes = fit.codes(pb.Table.from_columns([rows, columns]))
    return float(p[rows, columns, outcomes] @ fit.predictor.losses(codes, values[outcomes], rule))


class WholeFit(pb.Scenario):
    """Each trial is a search over many fits, so a campaign runs few."""

    deltas = (0.25, 0.05)
    cost = 40


class FittedRatings(WholeFit):
    """The whole rating fit, on planted blocks, on noise, and on heavy-tailed ids that it mostly never sees."""

    name = "fitted-ratings"
    yields: type[pb.Evidence] = pb.GridLoss
    cases: Cases = (
        {"planted": True, "ids": 20, "n": 600, "select": "bound"},
        {"planted": True, "ids": 150, "n": 800, "heavy_tailed": True, "select": "bound"},
        {"planted": False, "ids": 30, "n": 300, "n_clusters": 6, "beta": 20},
    )

    def trial(
        self, rng: Generator, planted: bool, ids: int, n: int, heavy_tailed: bool = False, **settings: Any
    ) -> Trials:
        high = 0.05 + 0.8 * _alike(ids, planted)
        popularity = _popularity(ids, heavy_tailed)
        given_the_ids = np.stack([0.9 - high, np.full_like(high, 0.1), high], axis=-1)
        p = np.outer(popularity, popularity)[..., None] * given_the_ids
        users, items, stars = _drawn(rng, p, n)
        model = pacbayes_models.RatingCoclustering(scale=(1, 3), repeats="all", random_state=rng, **settings)
        model.fit(np.column_stack([users, items]), _STARS[stars])
        yield _evidence_of(model), _risk(model, p, _STARS, model.covered_rules_[-1])


class FittedMixtures(FittedRatings):
    """A mixture of rating fits, on heavy-tailed ids."""

    name = "fitted-mixtures"
    yields = pb.MixtureLoss
    cases = ({"planted": True, "ids": 60, "n": 800, "heavy_tailed": True, "n_clusters": 3, "members": 3},)


class HeldOutRatings(FittedRatings):
    """The whole rating fit with a hold-out, which only klinf certifies."""

    name = "held-out-ratings"
    yields = pb.LossDistribution
    cases = ({"planted": True, "ids": 60, "n": 800, "heavy_tailed": True, "holdout": 0.3},)

    def applies_to(self, bound: pb.Bound) -> bool:
        return bound.name == "klinf"


class FittedCooccurrences(WholeFit):
    """The whole co-occurrence fit, on planted blocks with heavy-tailed ids, and on independent axes."""

    name = "fitted-cooccurrences"
    yields: type[pb.Evidence] = pb.GridCounts
    cases: Cases = (
        {"planted": True, "ids": 30, "n": 5000, "heavy_tailed": True},
        {"planted": False, "ids": 30, "n": 300, "n_clusters": 5, "beta": 20},
    )

    def trial(
        self, rng: Generator, planted: bool, ids: int, n: int, heavy_tailed: bool = False, **settings: Any
    ) -> Trials:
        popularity = _popularity(ids, heavy_tailed)
        p = np.outer(popularity, popularity) * (1 + 8 * _alike(ids, planted))
        p /= p.sum()
        model = pacbayes_models.DensityCoclustering(random_state=rng, **settings)
        if "holdout" not in settings:
            model.fit(rng.multinomial(n, p.ravel()).reshape(p.shape))
            yield _evidence_of(model), p
            return
        model.fit(np.column_stack(_drawn(rng, p, n)), y=1)
        yield _evidence_of(model), _risk(model, p[..., None], np.ones(1), "density")


class FittedDensityMixtures(FittedCooccurrences):
    """A mixture of co-occurrence fits, on planted blocks with heavy-tailed ids."""

    name = "fitted-density-mixtures"
    yields = pb.MixtureCounts
    cases = ({"planted": True, "ids": 30, "n": 5000, "heavy_tailed": True, "n_clusters": 3, "members": 3},)


class HeldOutCooccurrences(FittedCooccurrences):
    """The whole co-occurrence fit with a hold-out and an extra symbol for unseen ids, which only klinf certifies."""

    name = "held-out-cooccurrences"
    yields = pb.LossDistribution
    cases = ({"planted": True, "ids": 100, "n": 600, "heavy_tailed": True, "holdout": 0.3},)
    applies_to = HeldOutRatings.applies_to


class FittedGraphs(WholeFit):
    """The whole graph fit, on planted blocks and on a random graph. The truth is the loss on a fresh graph."""

    name = "fitted-graphs"
    yields = pb.GraphLoss
    cases = (
        {"planted": True, "nodes": 40, "directed": False},
        {"planted": False, "nodes": 25, "directed": True, "n_clusters": 6, "beta": 20},
    )

    def trial(self, rng: Generator, planted: bool, nodes: int, directed: bool, **settings: Any) -> Trials:
        from scipy import sparse

        pairs = 1 - np.eye(nodes) if directed else np.triu(np.ones((nodes, nodes)), 1)
        density = 0.1 + 0.6 * _alike(nodes, planted)
        edges = sparse.coo_array(pairs * (rng.random(pairs.shape) < density))
        model = pacbayes_models.GraphClustering(directed=directed, scale=(0, 1), random_state=rng, **settings)
        model.fit(edges)
        p = np.stack([1 - density, density], axis=-1) * pairs[..., None] / pairs.sum()
        yield _evidence_of(model), _risk(model, p, np.arange(2.0), "gibbs")


SCENARIOS = (
    FittedRatings,
    FittedMixtures,
    HeldOutRatings,
    FittedCooccurrences,
    FittedDensityMixtures,
    HeldOutCooccurrences,
    FittedGraphs,
)
