"""The subcommands that work from a saved model."""

from typing import TYPE_CHECKING

import click

from ..errors import InputError
from . import options
from .fitting import show_fit
from .output import blaming, notice, print_columns, print_facts, print_json

if TYPE_CHECKING:
    from ..model import Model

_saved_model = click.argument("path", metavar="MODEL")


def _loaded(path: str) -> tuple["Model", object]:
    from ..saving import load_model

    return load_model(path)


@click.command()
@_saved_model
@click.argument("file")
@click.option(
    "--rule", help="How to predict, where the model has several ways.  [default: one that the certificate covers]"
)
@options.stacked(options.reading, options.plugin, options.as_json)
def predict(path: str, file: str, rule: str | None, as_json: bool, **flags: object) -> None:
    """Print a prediction for each row of FILE, as CSV."""
    model, fitted = _loaded(path)
    with blaming("model", model.name):
        table = options.read(file, model.reading(fitted, {}), {"values": "none"}, options.reading_flags(flags))
        predictions = model.predict(fitted, table, rule)
        if any(len(column) != len(table) for column in predictions.values()):
            raise ValueError(f"predict must give an entry for each of the {len(table):,} rows")
    if "unseen" in predictions:
        unseen = sum(map(bool, predictions["unseen"]))
        notice(f"{unseen:,} of {len(table):,} rows ({unseen / max(1, len(table)):.1%}) have an id that is new.")
    ids = [(name, each[codes]) for name, each, codes in zip(table.columns, table.ids, table.codes, strict=True)]
    print_columns([*ids, *predictions.items()], as_json)


@click.command()
@_saved_model
@options.stacked(options.plugin, options.as_json)
def clusters(path: str, as_json: bool) -> None:
    """Print each id's most likely cluster, as CSV: axis, id, cluster, probability."""
    model, fitted = _loaded(path)
    with blaming("model", model.name):
        columns = [(str(name), column) for name, column in model.clusters(fitted).items()]
        print_columns(columns, as_json)


@click.command()
@_saved_model
@click.argument("file")
@options.stacked(options.reading, options.plugin, options.as_json)
def evaluate(path: str, file: str, as_json: bool, **flags: object) -> None:
    """Print a saved model's loss on FILE."""
    model, fitted = _loaded(path)
    with blaming("model", model.name):
        table = options.read(file, model.reading(fitted, {}), options.reading_flags(flags))
        results = model.evaluate(fitted, table)
    if results.get("unseen_share"):
        notice(f"{results['unseen_share']:.1%} of the observations have an id that is new. Ids are compared as text.")
    if as_json:
        print_json(results)
    else:
        print_facts(results)


@click.command()
@_saved_model
@click.option("--path", "show_path", is_flag=True, help="Print every setting that the search tried.")
@options.stacked(options.delta, options.plugin, options.as_json)
def certify(path: str, delta: float, show_path: bool, as_json: bool) -> None:
    """Print a saved model's certificate, at any δ."""
    model, fitted = _loaded(path)
    with blaming("model", model.name):
        if model.certificate(fitted, delta) is None:
            raise InputError(f"{path} was fitted to data that give no certificate, such as real-valued weights")
        show_fit(model, fitted, delta, {}, as_json, show_path)
