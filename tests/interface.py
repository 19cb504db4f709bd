"""The public interface as a set of facts, one a line. A release may add facts, and must keep every earlier one.

To freeze a release: python tests/interface.py > tests/data/interface/COMMIT.txt
"""

import contextlib
import csv
import dataclasses
import inspect
import io
import json
import tempfile
from pathlib import Path

import click
import numpy as np

import pacbayes_models
import pacbayes_toolkit as pb
from pacbayes_gaussian import GaussianLinearClassifier
from pacbayes_toolkit import authoring, cli, testing
from pacbayes_toolkit.cli.extensible import ExtensibleCommand
from samples import counts, edge_list, graph, ratings

MEAN = "--empirical 0.1 --n 1000 --kl 5"
# In this order, since the later ones use the models that the earlier ones save.
COMMAND_LINES = (
    "list",
    f"bound kl {MEAN}",
    f"compare {MEAN}",
    "plan --target 0.05 --empirical 0 --kl 0",
    "losses losses.txt",
    "posterior hypotheses.csv",
    "validate kl --scenario point-masses --trials 20 --out results",
    "fit ratings ratings.csv --scale 1 5 --test ratings.csv -o stars.model",
    "fit ratings ratings.csv --loss zero-one --holdout 0.2 --test ratings.csv",
    "fit cooccurrence counts.txt --test counts.txt -o counts.model",
    "fit graph edges.csv --clusters 3 --test edges.csv -o graph.model",
    "fit graph edges.csv --clusters 3 --communities",
    "certify stars.model",
    "evaluate stars.model ratings.csv",
    "predict stars.model ratings.csv",
    "predict counts.model edges.csv",
    "predict graph.model edges.csv",
    "clusters stars.model",
    "clusters stars.model --summary",
    "assign stars.model ratings.csv",
    "recommend stars.model 0",
    "score losses.txt",
    "difference hypotheses.csv good bad",
    "classifier labels.csv --truth y --predicted p",
    "fit linear liked.csv --value liked --test liked.csv",
)


def signature_facts(name, function):
    """Each parameter with its place and default, and which ones a caller must give."""
    parameters = inspect.signature(function).parameters.values()
    for position, parameter in enumerate(parameters):
        place = f" {position}" if parameter.kind < parameter.VAR_POSITIONAL else ""
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"{name}({parameter.name}): {parameter.kind.description}{place}{default}"
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    needed = [each.name for each in parameters if each.default is each.empty and each.kind not in variadic]
    yield f"{name} needs: {', '.join(needed) or 'nothing'}"


def is_ours(item):
    return getattr(item, "__module__", "").startswith("pacbayes")


def class_facts(name, owner):
    for base in owner.__mro__[1:-1]:
        if base.__name__ in (*pb.__all__, "BaseEstimator") or issubclass(base, Exception):
            yield f"{name} is a {base.__name__}"
    if is_ours(owner.__init__) or dataclasses.is_dataclass(owner):
        yield from signature_facts(name, owner)
    if dataclasses.is_dataclass(owner):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(owner))
    # scikit-learn adds set_fit_request and the like to each subclass, and may change them.
    members = {member for base in filter(is_ours, owner.__mro__) for member in vars(base)}
    for member in sorted(each for each in members if not each.startswith("_") and not each.endswith("_request")):
        yield f"{name}.{member}"
        if inspect.isroutine(method := getattr(owner, member)) and callable(method):
            yield from signature_facts(f"{name}.{member}", method)


def python_facts():
    report = pb.validate("kl", scenarios="point-masses", trials=20)
    items = {"Cell": type(report.cells[0]), "Summary": type(report.summaries["kl"])}
    for module in pb, testing, authoring, pacbayes_models:
        items |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    items["pacbayes_gaussian.GaussianLinearClassifier"] = GaussianLinearClassifier  # The others need PyTorch.
    for name, item in items.items():
        yield name
        if inspect.isclass(item):
            yield from class_facts(name, item)
        elif inspect.isroutine(item):
            yield from signature_facts(name, item)


def fitted_facts():
    for model in (
        pacbayes_models.RatingCoclustering(2).fit(ratings(), "rating"),
        pacbayes_models.DensityCoclustering(2).fit(counts()[0]),
        pacbayes_models.GraphClustering(2).fit(graph()),
    ):
        name = type(model).__name__
        yield from (f"fitted {name}.{each}" for each in dir(model) if each.endswith("_") and each[0] != "_")
        yield from (f"fitted {name}.path_ has {column}" for column in model.path_.columns)


def registry_facts():
    for name, bound in pb.bounds().items():
        yield f"bound {name} takes {bound.accepts.__name__}"
        options = dataclasses.fields(bound) if dataclasses.is_dataclass(bound) else ()
        yield from (f"bound {name} has the option {option.name} = {option.default!r}" for option in options)
    yield from (f"scenario {name}" for name in pb.scenarios())
    for name, model in pb.models().items():
        yield from (f"model {name} has the option {option}" for option in model.options)


def commands():
    """Each subcommand by name. One whose flags come from plugins stands once more for each model or bound."""
    for name, command in cli.pacbayes.commands.items():
        if not isinstance(command, ExtensibleCommand):
            yield name, command
            continue
        yield name, command.extended(None)
        for subject in command.subjects():
            extended = command.extended(subject)
            extended.params = [each for each in extended.params if not getattr(each, "hidden", False)]
            yield name, extended
            yield f"{name} {subject}", extended


def flag_facts():
    for name, command in commands():
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for position, argument in enumerate(arguments):
            yield f"pacbayes {name}: argument {position} takes {argument.nargs}"
        needed = [each.opts[0] for each in command.params if each.required]
        yield f"pacbayes {name} needs: {', '.join(needed) or 'nothing'}"
        for option in (each for each in command.params if isinstance(each, click.Option)):
            for flag in (*option.opts, *option.secondary_opts):
                yield f"pacbayes {name} {flag} takes {0 if option.is_flag else option.nargs}"
                yield from (f"pacbayes {name} {flag} {choice}" for choice in getattr(option.type, "choices", ()))
                if option.multiple:
                    yield f"pacbayes {name} {flag} may be repeated"
                if isinstance(option.default, str | float):
                    yield f"pacbayes {name} {flag} = {option.default}"


def key_paths(node, path=""):
    if isinstance(node, list):
        for item in node:
            yield from key_paths(item, f"{path}[]")
    if isinstance(node, dict):
        for key, item in node.items():
            yield f"{path}.{key}"
            yield from key_paths(item, f"{path}.{key}")


def json_facts():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        ratings().to_csv("ratings.csv", index=False)
        ratings().eval("liked = rating > 3").to_csv("liked.csv", index=False)
        np.savetxt("counts.txt", counts()[0], "%d")
        edge_list(graph()).to_csv("edges.csv", index=False)
        Path("losses.txt").write_text(7 * "1\n" + 43 * "0\n")
        Path("labels.csv").write_text("y,p\n" + 20 * "cat,cat\ndog,dog\ndog,cat\n")
        Path("hypotheses.csv").write_text("good,bad\n" + 40 * "0,1\n")
        for line in COMMAND_LINES:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                cli.main([*line.split(), "--json"])
            yield from (f"JSON of {line}: {path}" for path in key_paths(json.loads(output.getvalue())))
        with Path("results/report.csv").open(encoding="utf-8") as stream:
            columns = next(csv.reader(stream))
        yield from (f"report.csv: column {position} is {column}" for position, column in enumerate(columns))


def facts():
    return {*python_facts(), *fitted_facts(), *registry_facts(), *flag_facts(), *json_facts()}


if __name__ == "__main__":
    print(*sorted(facts()), sep="\n")
