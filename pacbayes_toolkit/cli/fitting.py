"""`pacbayes fit`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._support.files import check_writable, make_folder
from ..errors import InputError
from . import options
from .options import Listed, flag_name, given
from .output import blaming, in_words, notice, print_certificate, print_facts, print_json, print_table, save_figure, say

if TYPE_CHECKING:
    from ..model import Model


def _clusters(_context: Any, _parameter: Any, text: str | None) -> Any:
    if text is None or text == "auto":
        return text
    try:
        return tuple(int(count) for count in text.replace("x", ",").split(","))
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither auto nor whole numbers, such as 13,6") from None


@click.command()
@click.argument("name", metavar="MODEL")
@click.argument("file")
@click.option("--clusters", metavar="13,6|auto", callback=_clusters, help="Clusters on each axis.  [default: auto]")
@click.option("--beta", type=float, help="The weight of the loss against the information.  [default: chosen]")
@click.option("--scale", type=(float, float), metavar="LO HI", help="The least and greatest possible value.")
@click.option("--members", type=int, help="The number of fits to mix.")
@click.option("--select", type=click.Choice(["bound", "validation"]), help="How to choose the clusters and β.")
@click.option("--holdout", type=float, metavar="SHARE", help="Set this share aside for a tight certificate.")
@click.option("--loss", metavar="NAME|FILE", help="absolute, squared, zero-one, or a file with a loss matrix.")
@click.option("--categories", type=Listed(), help="Every possible label.")
@click.option("--levels", type=int, help="The number of equally spaced predictions.  [default: chosen]")
@click.option(
    "--repeats", type=click.Choice(["all", "last", "revised", "mean"]), help="What rows with the same ids are."
)
@click.option(
    "--weights", type=click.Choice(["counts", "ignore"]), help="Whether a value of w is w independent observations."
)
@click.option("--alphabet", type=click.Choice(["closed", "open"]), help="Whether the ids shown are all there can be.")
@click.option("--communities", is_flag=True, default=None, help="Treat a graph's edges as co-occurrences.")
@click.option("--directed/--undirected", default=None, help="Whether a graph's pairs are ordered.")
@click.option("--absent", type=click.Choice(["zero", "missing"]), help="What a pair that is not listed means.")
@click.option("--nodes", metavar="FILE", help="Every node of a graph, in the first column.")
@click.option("--distance-scale", type=float, metavar="S", help="The values are distances d; use exp(−d/S).")
@click.option(
    "--cluster-labels", metavar="FILE", multiple=True, help="Certify another tool's clusters; one for each axis."
)
@click.option("--max-iter", type=int, help="The most sweeps of a descent.  [default: 300]")
@click.option("--seed", type=int, help="One seed gives one result.  [default: 0]")
@options.stacked(options.workers, options.own_options, options.reading, options.delta)
@click.option("--test", metavar="FILE", help="Evaluate on this file too.")
@click.option("--path", "show_path", is_flag=True, help="Print every setting that the search tried.")
@click.option("--plots", metavar="DIR", help="Draw the search and the reordered matrix into this folder.")
@click.option("-o", "--output", metavar="FILE", help="Save the model.")
@options.stacked(options.plugin, options.as_json)
def fit(
    name: str,
    file: str,
    test: str | None,
    output: str | None,
    plots: str | None,
    delta: float,
    show_path: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Fit and certify a MODEL on FILE: ratings, cooccurrence, graph, or one from a plugin.

    \b
        pacbayes fit ratings ratings.csv --scale 0.5 5 --holdout 0.2 -o ratings.model
    """
    from ..registry import default_registry
    from ..saving import save_model

    model = default_registry().model(name)
    reading = options.reading_flags(flags)
    settings = _settings(model, flags.pop("options") | given(flags))
    if output:
        if any(path and Path(path).resolve() == Path(output).resolve() for path in (file, test, flags["nodes"])):
            raise InputError(f"-o would overwrite the data in {output}; choose another name")
        if not model._can("dump"):
            raise model._unsupported("be saved")
        check_writable(output)
    folder = make_folder(plots) if plots else None
    with blaming("model", name):
        defaults = model.reading(None, settings)
        table = options.read(file, **{**defaults, **reading})
        like = {"axes": len(table.ids), "like": (*table.columns, table.value_column or "")}
        test_table = options.read(test, **{**defaults, **like, **reading}) if test else None
        fitted = model.fit(table, **settings)
        if output:
            save_model(model, fitted, output)
            notice(f"Saved the model to {output}.")
        extra: dict[str, Any] = {} if test_table is None else {"test": model.evaluate(fitted, test_table)}
        for title, canvas in model.figures(fitted, table).items() if folder else ():
            save_figure(canvas, Path(folder or "") / f"{title}.png")
        if as_json:
            extra["read"] = {"layout": table.layout, "rows": len(table), "ids": table.shape, "notes": table.notes}
            extra["read"] |= {"columns": table.columns, "value_column": table.value_column}
        show_fit(model, fitted, delta, extra, as_json, show_path)


def _settings(model: "Model", flags: Mapping[str, Any]) -> dict[str, Any]:
    # A model that draws nothing has the same result under any seed, on any number of workers.
    if unused := [name for name in flags if name not in (*model.options, "seed", "jobs")]:
        raise InputError(f"the model {model.name} has no use for {' or '.join(map(flag_name, unused))}; leave it out")
    return {name: value for name, value in {"progress": True, **flags}.items() if name in model.options}


def show_fit(
    model: "Model", fitted: Any, delta: float, extra: Mapping[str, Any], as_json: bool, show_path: bool = False
) -> None:
    """Print the certificate, what the model says of itself, and `extra`."""
    facts = {"model": model.name, **model.describe(fitted), **extra}
    certificate = model.certificate(fitted, delta)
    for each in facts.get("notices", ()):
        notice(each)
    if as_json:
        print_json(facts | {"certificate": certificate and certificate.to_dict()})
        return
    print_facts({name: value for name, value in facts.items() if name not in ("path", "notices")})
    if show_path and (path := facts.get("path")):
        from .._support.text import plain

        say()
        print_table(
            [name.replace("_", " ") for name in path[0]], (list(map(in_words, row.values())) for row in plain(path))
        )
    if certificate is not None:
        say()
        print_certificate(certificate)
