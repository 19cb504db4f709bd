"""The flags that several subcommands share."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import click

from .output import notice

if TYPE_CHECKING:
    from ..tables.table import Table

Decorator = Callable[[Any], Any]


def stacked(*decorators: Decorator) -> Decorator:
    """Several options as one, in their order."""

    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were set."""
    return {name: value for name, value in flags.items() if value is not None and value != ()}


def flag_name(name: str) -> str:
    """How the user writes the parameter `name`."""
    return f"--{name.replace('_', '-')}"


class Listed(click.ParamType):  # type: ignore[type-arg]
    """Items between commas."""

    name = "a,b,…"

    def __init__(self, item: Callable[[str], Any] = str) -> None:
        self._item = item

    def convert(self, value: Any, param: Any, ctx: Any) -> list[Any]:
        try:
            return [self._item(each.strip()) for each in value.split(",")]
        except ValueError:
            self.fail(f"{value!r} is not a list of numbers between commas, such as 5,3,2", param, ctx)


def _load_plugins(_context: Any, _parameter: Any, files: tuple[str, ...]) -> None:
    for file in files:
        from ..registry import default_registry

        default_registry().load_file(file)


def _named_values(_context: Any, _parameter: Any, pairs: tuple[str, ...]) -> dict[str, Any]:
    def parsed(text: str) -> Any:
        try:
            return json.loads(text.lower() if text in ("True", "False") else text)
        except ValueError:
            return text

    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{wrong[0]!r} is not of the form NAME=VALUE")
    return {name.replace("-", "_"): parsed(text) for name, _, text in (pair.partition("=") for pair in pairs)}


def _checked_delta(_context: Any, _parameter: Any, value: float) -> float:
    if not 0 < value < 1:
        raise click.BadParameter(f"δ must lie strictly between 0 and 1, not {value:g}")
    return value


plugin = click.option(
    "--plugin",
    metavar="FILE.py",
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="Load this plugin too.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
delta = click.option(
    "--delta",
    default=0.05,
    show_default=True,
    callback=_checked_delta,
    help="The probability that a certificate fails.",
)
own_options = click.option(
    "--option", "options", metavar="NAME=VALUE", multiple=True, callback=_named_values, help="Set an option of its own."
)
loss_range = click.option(
    "--loss-range", type=(float, float), metavar="LO HI", help="What the loss can be.  [default: 0 1]"
)
workers = stacked(
    click.option("--jobs", type=int, help="Workers, or -1 for one on each core.  [default: 1]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
)
reading = stacked(
    click.option("--layout", type=click.Choice(["long", "wide"]), help="Rows of ids with a value, or a matrix."),
    click.option("--ids", type=Listed(), help="The id columns, by name or by number from 1."),
    click.option("--value", metavar="COLUMN", help="The value column, or none."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--row-labels/--no-row-labels", default=None, help="Whether a matrix's first column names the rows."),
    click.option("--delimiter", help="tab, comma, semicolon, space, bar, :: or other characters."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--skip", type=int, metavar="LINES", help="Lines to skip above the table."),
    click.option("--sheet", help="The sheet of a workbook."),
)
_READING = ("layout", "ids", "value", "header", "row_labels", "delimiter", "decimal", "skip", "sheet")


def reading_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """Take the flags of `reading` out of `flags`."""
    return given({name: flags.pop(name) for name in _READING})


def read(path: str, **settings: Any) -> "Table":
    """Read a file, and say what was read."""
    from ..tables.reading import read_table

    table = read_table(path, **settings)
    notice(f"Read {path}: {table}.")
    return table
