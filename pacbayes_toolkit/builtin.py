"""The core's own plugin. Each hook imports what it offers only when it is asked."""

from collections.abc import Iterable

from .bound import Bound
from .hooks import hookimpl
from .scenario import Scenario


@hookimpl
def pacbayes_register_bounds() -> Iterable[type[Bound]]:
    from .theorems import BOUNDS

    return BOUNDS


@hookimpl
def pacbayes_register_scenarios() -> Iterable[type[Scenario]]:
    from .synthetic import SCENARIOS

    return SCENARIOS
