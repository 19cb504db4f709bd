"""The three hooks that a plugin may implement, each marked with `@pb.hookimpl`."""

from collections.abc import Iterable
from typing import Any

import pluggy

PROJECT = "pacbayes"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def pacbayes_register_bounds() -> Iterable[Any]:
    """The plugin's `Bound` objects."""
    return ()


@hookspec
def pacbayes_register_scenarios() -> Iterable[Any]:
    """The plugin's `Scenario` objects."""
    return ()


@hookspec
def pacbayes_register_models() -> Iterable[Any]:
    """The plugin's `Model` objects."""
    return ()
