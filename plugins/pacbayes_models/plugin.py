"""The entry point. It imports no estimator, so that listing what is here stays quick."""

from collections.abc import Iterable

import pacbayes_toolkit as pb


@pb.hookimpl
def pacbayes_register_models() -> Iterable[type[pb.Model]]:
    from .commands import Cooccurrence, Graph, Ratings

    return Ratings, Cooccurrence, Graph


@pb.hookimpl
def pacbayes_register_scenarios() -> Iterable[type[pb.Scenario]]:
    from .scenarios import SCENARIOS

    return SCENARIOS
