"""Results go to standard output and notices to standard error. Users' text is never read as markup."""

import csv
import json
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._support.files import atomic_write
from .._support.text import plain, printable, spreadsheet_safe
from ..errors import InputError, PluginError, WorkerError, describe_exception

if TYPE_CHECKING:
    from ..certificate import Certificate

_COLOURS = {"refuted": "bold red", "inconclusive": "yellow", "consistent": "green"}


def say(text: object = "") -> None:
    """A line of the result."""
    click.echo(printable(text))


def notice(text: object) -> None:
    """A line beside the result."""
    click.echo(printable(text), err=True)


class Notices(logging.Handler):
    """Shows what the toolkit and its plugins log."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith("pacbayes"):
            notice(record.getMessage())


@contextmanager
def blaming(kind: str, name: str) -> Iterator[None]:
    """Report a fault in a bound or a model on one line."""
    try:
        yield
    except (InputError, WorkerError, MemoryError, BrokenPipeError):
        raise
    except Exception as error:
        raise PluginError(f"the {kind} {name} raised {describe_exception(error)}; report it to its author") from None


def print_json(data: Any) -> None:
    """Strict JSON, in ASCII."""
    click.echo(json.dumps(plain(data), indent=1))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """An aligned table, which only a terminal wraps."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*map(str, columns), box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(printable(entry), _COLOURS.get(str(entry), "")) for entry in row))
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_columns(columns: Sequence[tuple[str, Any]], as_json: bool) -> None:
    """Named columns as CSV that a spreadsheet cannot run, or as a JSON list of rows."""
    names = [name for name, _ in columns]
    rows = zip(*(values.tolist() if hasattr(values, "tolist") else values for _, values in columns), strict=True)
    if as_json:
        print_json([dict(zip(names, row, strict=True)) for row in rows])
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_field, names))
    writer.writerows(map(_field, row) for row in rows)


def _field(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    return spreadsheet_safe(printable(value)) if isinstance(value, str) else value


def in_words(value: Any) -> str:
    """JSON data on one line."""
    if isinstance(value, Mapping):
        return ", ".join(f"{name.replace('_', ' ')} {in_words(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return (" × " if all(isinstance(item, int) for item in value) else " and ").join(map(in_words, value)) or "none"
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: "–"}[value]
    return f"{value:,}" if isinstance(value, int) else f"{value:.5g}" if isinstance(value, float) else str(value)


def print_facts(facts: Mapping[str, Any]) -> None:
    """A line for each fact."""
    for name, value in plain(facts).items():
        say(f"{name.replace('_', ' ') + ':':15} {in_words(value)}")


def print_certificate(certificate: "Certificate") -> None:
    """The sentence, and then where the nats and δ went and what is assumed."""
    from ..certificate import rounded_up

    say(certificate)
    say()
    facts: dict[str, Any] = {} if certificate.empirical is None else {"empirical": certificate.empirical}
    if certificate.per_axis:
        facts["each axis"] = ", ".join(map(rounded_up, certificate.per_axis))
    if certificate.trivial < float("inf"):
        facts["without data"] = certificate.trivial
    shares = list(certificate.delta_spent.values())
    even = len(shares) > 4 and len(set(shares)) == 1
    print_facts(
        facts | {"δ spent": f"{shares[0]:.5g} on each of {len(shares)} events" if even else certificate.delta_spent}
    )
    if certificate.terms:
        say()
        print_table(("term", "nats"), ((name, f"{nats:,.3f}") for name, nats in certificate.terms.items()))
    say("\nAssumptions:")
    for assumption in certificate.assumptions:
        say(f"- {assumption}")


def save_figure(canvas: Any, path: str | PathLike[str]) -> None:
    """Write a figure in the format that the name ends with."""
    form = Path(path).suffix.lower().removeprefix(".") or "png"
    if form not in ("png", "svg", "pdf"):
        raise InputError(f"cannot draw {path}; end its name with .png, .svg or .pdf")
    with atomic_write(path) as stream:
        canvas.savefig(stream, format=form)
    notice(f"Wrote {path}.")
