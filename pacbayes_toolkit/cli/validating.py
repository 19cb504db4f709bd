"""`pacbayes validate`."""

from typing import Any

import click

import pacbayes_toolkit as pb

from ..errors import InputError
from . import options
from .output import notice, print_json, print_table, say

_STATUS = {"consistent": 0, "refuted": 3, "inconclusive": 4}


@click.command()
@click.argument("names", nargs=-1)
@options.plugin
@click.option("--scenario", "scenarios", multiple=True, help="Run this scenario only. May be repeated.")
@click.option("--delta", "deltas", type=float, multiple=True, help="Check this δ only. May be repeated.")
@click.option("--trials", type=int, help="Trials in each sampled cell; costly scenarios run fewer.  [default: 400]")
@click.option("--seed", type=int, help="One seed gives one result.  [default: 0]")
@options.workers
@click.option("--out", metavar="DIR", help="Write JSON, CSV and HTML here. A rerun keeps the finished cells.")
@click.option("--cells", "show_cells", is_flag=True, help="Print every cell too.")
@options.as_json
def validate(names: tuple[str, ...], show_cells: bool, as_json: bool, **settings: Any) -> int:
    """Try to refute the bounds NAMES, or all that are registered.

    The exit status is 3 if one is refuted, and otherwise 4 if a check is inconclusive.
    """
    from ..harness import tabulation
    from ..registry import default_registry

    registry = default_registry()
    broken = [file for file in registry.files if any(f"plugin {file} " in problem for problem in registry.problems)]
    if broken and not names:  # Otherwise the other bounds would pass in its name.
        raise InputError(f"the plugin {broken[0]} did not load, so its bounds cannot be checked; mend it")
    report = pb.validate(names or None, progress=True, **options.given(settings))
    if settings["out"]:
        notice(f"Wrote report.html, report.json and report.csv into {settings['out']}.")
    if as_json:
        print_json(report.to_dict())
        return _STATUS[report.verdict]
    if show_cells:
        print_table(tabulation.CELL_COLUMNS, tabulation.cell_rows(report.cells))
        say()
    print_table(tabulation.SUMMARY_COLUMNS, tabulation.summary_rows(report.summaries.values()))
    say(f"\n{tabulation.LEGEND}\n")
    for summary in report.summaries.values():
        if summary.verdict != "consistent":
            say(f"{summary.bound} is {summary.verdict}: {summary.reason}")
        if summary.replay:
            say(f"  replay: {summary.replay}")
    say(f"Verdict: {report.verdict} ({len(report.cells):,} cells, seed {report.seed}).")
    return _STATUS[report.verdict]
