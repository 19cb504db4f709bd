"""The core's own plugin. Each hook imports what it offers only when it is asked."""

from collections.abc import Iterable
from typing import Any

from .hooks import hookimpl


@hookimpl
def pacbayes_register_bounds() -> Iterable[Any]:
    from .theorems import BOUNDS

    return BOUNDS


@hookimpl
def pacbayes_register_scenarios() -> Iterable[Any]:
    from .synthetic import SCENARIOS

    return SCENARIOS
