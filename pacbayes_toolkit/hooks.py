"""The three hooks that a plugin may implement, each marked with `@pb.hookimpl`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .bound import Bound
    from .model import Model
    from .scenario import Scenario

PROJECT = "pacbayes"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a plugin's `pacbayes_register_bounds`, `pacbayes_register_scenarios` or `pacbayes_register_models`."""


@hookspec
def pacbayes_register_bounds() -> Iterable["Bound | type[Bound]"]:
    """The plugin's `Bound` objects."""
    return ()


@hookspec
def pacbayes_register_scenarios() -> Iterable["Scenario | type[Scenario]"]:
    """The plugin's `Scenario` objects."""
    return ()


@hookspec
def pacbayes_register_models() -> Iterable["Model | type[Model]"]:
    """The plugin's `Model` objects."""
    return ()
