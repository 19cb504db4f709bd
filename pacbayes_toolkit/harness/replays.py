"""How a user repeats a refutation, as text that they can paste."""

import shlex
from collections.abc import Iterable, Mapping

from .verdicts import Cell


def as_command(subject: Iterable[str], cell: Cell, settings: Mapping[str, object]) -> str:
    """`pacbayes validate` on this cell alone. `subject` holds the words that say what to check."""
    words = ["pacbayes", "validate", *subject]
    for name, value in {"scenario": cell.scenario, "delta": cell.delta, **settings}.items():
        words += [f"--{name}", str(value)]
    return shlex.join(words)


def as_call(function: str, subject: Iterable[str], cell: Cell, settings: Mapping[str, object]) -> str:
    """A call of `function` on this cell alone. `subject` holds its first arguments."""
    keywords = {"scenarios": cell.scenario, "deltas": [cell.delta], **settings}
    arguments = [*subject, *(f"{name}={value!r}" for name, value in keywords.items())]
    return f"pb.{function}({', '.join(arguments)})"
