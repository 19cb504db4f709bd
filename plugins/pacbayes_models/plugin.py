"""The entry point. It imports no estimator, so that listing what is here stays quick."""

from collections.abc import Iterable
from typing import Any

import pacbayes_toolkit as pb


@pb.hookimpl
def pacbayes_register_models() -> Iterable[Any]:
    from .commands import Cooccurrence, Graph, Ratings

    return Ratings, Cooccurrence, Graph


@pb.hookimpl
def pacbayes_register_scenarios() -> Iterable[Any]:
    from .scenarios import SCENARIOS

    return SCENARIOS
