"""The subcommands that certify a model of the user's own."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

import click

import pacbayes_toolkit as pb

from .._support.files import check_writable
from ..errors import InputError, describe_exception
from . import options
from .options import Listed, flag_name, given
from .output import blaming, print_certificate, print_json, print_table, save_figure, say

_evidence_flags = options.stacked(
    click.option("--empirical", type=float, help="The mean loss on the sample."),
    click.option("--n", type=float, metavar="COUNT", help="The size of the sample."),
    click.option("--kl", type=float, help="KL(posterior‖prior) in nats; 0 for a model fixed in advance."),
    options.loss_range,
    click.option("--counts", type=Listed(float), help="How often each symbol occurred."),
    click.option("--errors", type=float, metavar="COUNT", help="The errors of one hypothesis."),
    click.option("--values", type=Listed(float), help="The losses that occurred."),
    click.option("--weights", type=Listed(float), help="The share of each of --values."),
    click.option("--draws", type=float, metavar="COUNT", help="The drawn hypotheses that --empirical averages."),
    click.option("--gibbs", type=float, help="The error rate of one drawn voter."),
    click.option("--tandem", type=float, help="The rate at which two drawn voters both err."),
    click.option("--n-tandem", type=float, metavar="COUNT", help="The fewest examples that judge two voters."),
    click.option("--evidence", metavar="FILE.json", help="Fields of the evidence, for kinds that flags cannot give."),
)
# The first field that is given decides the kind.
_KIND_OF = {
    "assignment": "GraphLoss",
    "levels": "GridLoss",
    "assignments": "GridCounts",
    "counts": "Frequencies",
    "errors": "ErrorCount",
    "values": "LossDistribution",
    "draws": "SampledLoss",
    "gibbs": "VoteLosses",
    "empirical": "MeanLoss",
}


def _evidence(flags: dict[str, Any], expected: type | None = None) -> Any:
    fields = _fields_in(flags.pop("evidence")) | given(flags)
    kind = next((getattr(pb, name) for field, name in _KIND_OF.items() if field in fields), expected)
    if expected is not None and not hasattr(pb, expected.__name__) and fields.keys() <= _init_fields(expected).keys():
        kind = expected  # A plugin's own kind.
    if kind is None:
        raise InputError("give the evidence, such as --empirical E --n N --kl K, or --counts 5,3,2")
    if kind is pb.Frequencies:
        fields.setdefault("kl", 0)
    known = _init_fields(kind)
    label = {name: flag_name(name) if name in flags else f"{name} in --evidence" for name in (*known, *fields)}
    if extra := [label[name] for name in fields if name not in known]:
        raise InputError(f"{kind.__name__} has no use for {' or '.join(extra)}; leave it out")
    if missing := [label[name] for name, needed in known.items() if needed and name not in fields]:
        hint = "; kl is 0 only for a model fixed before the data were seen" * ("--kl" in missing)
        raise InputError(f"{kind.__name__} needs {' and '.join(missing)}{hint}")
    try:
        return kind(**fields)
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"a field of {kind.__name__} has the wrong form ({describe_exception(error)}); mend it"
        ) from None


def _init_fields(kind: type) -> dict[str, bool]:
    """Whether each argument is needed."""
    unset = dataclasses.MISSING
    return {
        each.name: each.default is unset and each.default_factory is unset
        for each in dataclasses.fields(kind)
        if each.init and each.name != "provenance"
    }


def _fields_in(path: str | None) -> dict[str, Any]:
    try:
        return {} if path is None else {**json.loads(Path(path).read_bytes())}
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"cannot read {path} ({describe_exception(error)}); it must hold one JSON object") from None


def _show(certificate: Any, as_json: bool) -> None:
    if as_json:
        print_json(certificate.to_dict())
    else:
        print_certificate(certificate)


@click.command()
@click.argument("name")
@_evidence_flags
@options.stacked(options.delta, options.own_options, options.plugin, options.as_json)
def bound(name: str, delta: float, options: dict[str, Any], as_json: bool, **flags: Any) -> None:
    """Apply the bound NAME to figures of your own.

    \b
        pacbayes bound kl --empirical 0.1 --n 1000 --kl 5
        pacbayes bound types --counts 5,3,2
    """
    from ..certification import configured
    from ..registry import default_registry

    with blaming("bound", name):
        theorem = configured(default_registry().bound(name), options)
        evidence = _evidence(flags, theorem.accepts)
        try:
            _show(pb.certify(evidence, theorem, delta), as_json)
        except InputError as error:
            if isinstance(evidence, theorem.accepts):
                raise
            fields = _init_fields(theorem.accepts)
            needed = [flag_name(field) for field, required in fields.items() if required and field in flags]
            raise InputError(f"{error}. For {name}, give {' '.join(needed) or '--evidence'}") from None


@click.command()
@click.argument("names", nargs=-1)
@_evidence_flags
@click.option("--quantity", help="What to pick the best bound on, where the bounds certify different things.")
@click.option("--plot", metavar="FILE.png", help="Draw the bounds side by side.")
@options.stacked(options.delta, options.plugin, options.as_json)
def compare(
    names: tuple[str, ...], quantity: str | None, plot: str | None, delta: float, as_json: bool, **flags: Any
) -> None:
    """Apply every bound that fits, or NAMES, and pick the best with δ split among them."""
    from ..certificate import rounded_up

    if plot:
        check_writable(plot)
    comparison = pb.compare(_evidence(flags), delta=delta, bounds=names or None, quantity=quantity)
    if plot:
        save_figure(comparison.plot(), plot)
    if as_json:
        print_json(comparison.to_dict())
        return
    rows = [(name, rounded_up(each.upper), each.quantity) for name, each in comparison.certificates.items()]
    rows += [(name, "–", reason) for name, reason in comparison.skipped.items()]
    print_table(("bound", "upper", "on"), rows)
    say("\nEach of those holds if it was chosen in advance. This one holds although it was chosen after:\n")
    print_certificate(comparison.best)


@click.command()
@click.option("--target", type=float, required=True, help="The risk to certify.")
@click.option("--empirical", type=float, required=True, help="The mean loss that you expect on the sample.")
@click.option("--kl", type=float, required=True, help="The KL that you expect; 0 for a held-out test.")
@click.option("--bound", default="kl", show_default=True, help="The bound that will be used.")
@options.stacked(options.loss_range, options.delta, options.plugin, options.as_json)
def plan(target: float, as_json: bool, **settings: Any) -> None:
    """Say how many examples it takes to certify a risk."""
    with blaming("bound", settings["bound"]):
        n = pb.sample_size(target, **given(settings))
    if as_json:
        print_json({"n": n, "target": target, **given(settings)})
    else:
        say(
            f"{n:,} examples certify a risk of {target:g} at δ = {settings['delta']:g}, by the {settings['bound']} "
            f"bound, if the empirical loss is {settings['empirical']:g} and the KL {settings['kl']:g}."
        )


@click.command()
@click.argument("file")
@click.option("--zero-one", is_flag=True, help="The losses are errors, 0 or 1, so the exact binomial bound applies.")
@click.option("--candidates", type=int, help="The number of models that these examples chose among.  [default: 1]")
@click.option("--bound", help="The bound.  [default: klinf, or binomial]")
@options.stacked(options.loss_range, options.delta, options.reading, options.plugin, options.as_json)
def losses(file: str, zero_one: bool, as_json: bool, **flags: Any) -> None:
    """Certify a fixed model from FILE, which has its loss on each held-out example."""
    table = options.read(file, axes=0, values="auto" if zero_one else "numbers", **options.reading_flags(flags))
    if table.layout != "long" and not len(table) == max(table.shape) == math.prod(table.shape):
        raise InputError(f"{file} is a matrix, not one loss for each example; give --value COLUMN, or save one column")
    if table.values is not None and table.values.dtype.kind == "O":
        table.values[:] = [{"true": 1.0, "false": 0.0}.get(word.lower(), word) for word in table.values]
    values = _losses_in(table, flags["loss_range"])
    if zero_one and (between := (values != 0) & (values != 1)).any():
        raise InputError(f"{table.where(int(between.argmax()))} is neither 0 nor 1; mend it, or leave out --zero-one")
    with blaming("bound", flags["bound"]):
        certificate = pb.certify_losses(values == 1 if zero_one else values, **given(flags))
        _show(_under(table.conditions, certificate), as_json)


@click.command()
@click.argument("file")
@click.option("--prior", type=Listed(float), help="The prior weight of each column.  [default: equal]")
@click.option("--bound", help="The bound to minimise.  [default: klinf]")
@options.stacked(options.loss_range, options.delta, options.reading, options.plugin, options.as_json)
def posterior(file: str, as_json: bool, **flags: Any) -> None:
    """Find and certify the best posterior, from FILE's losses of examples (rows) and hypotheses (columns)."""
    import numpy as np

    table = options.read(file, **{"layout": "wide", "values": "numbers"} | options.reading_flags(flags))
    if len(table) != table.shape[0] * table.shape[1]:
        raise InputError(f"{file} must have one loss for each example and hypothesis; fill in the empty fields")
    matrix = np.full(table.shape, np.nan)
    matrix[table.codes] = _losses_in(table, flags["loss_range"])
    with blaming("bound", flags["bound"]):
        result = pb.certify_posterior(matrix, **given(flags))
        certificate = _under(table.conditions, result.certificate)
    weights = dict(zip(table.ids[1].tolist(), result.posterior.tolist(), strict=True))
    if as_json:
        print_json({"certificate": certificate.to_dict(), "posterior": weights})
        return
    print_certificate(certificate)
    say("\nThe heaviest hypotheses (--json lists all):")
    heaviest = sorted(weights.items(), key=lambda item: -item[1])[:10]
    print_table(("hypothesis", "weight"), ((name, f"{weight:.4g}") for name, weight in heaviest))


def _under(conditions: tuple["pb.Condition", ...], certificate: "pb.Certificate") -> "pb.Certificate":
    """The same bound on the same figures, now that their evidence has the reader's doubts too."""
    evidence = certificate.evidence
    provenance = evidence.provenance.resting_on([pb.Provenance(conditions=conditions)])
    return pb.certify(evidence.with_provenance(provenance), certificate.bound, certificate.delta)


def _losses_in(table: Any, loss_range: tuple[float, float] | None) -> Any:
    from .._support.checks import interval

    return table.numbers(
        *interval("--loss-range", loss_range or (0, 1)), "declare what the loss can be with --loss-range"
    )
