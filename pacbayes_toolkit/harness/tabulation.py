"""A report as rows of text, for the terminal and the page alike."""

from collections.abc import Iterable
from typing import TypeAlias

from . import headroom
from .verdicts import Cell, Summary

TextRows: TypeAlias = list[tuple[str, ...]]

_SUMMARY_COLUMNS = ("verdict", "δ used", "slack", "detects", "headroom")
_CELL_COLUMNS = ("scenario", "case", "δ", "violations", "trials", "rate", "interval", "slack", "verdict", "headroom")


def legend(subject: str) -> str:
    """What the columns mean."""
    shared = (
        "Consistent is not proved. δ used: the highest failure rate found, over δ. Slack: bound minus truth. "
        "Detects: the failure rate at δ=0.05 that sampling would refute nine times in ten."
    )
    of_a_bound = " Headroom: the least cut of the bound's margin that would have been refuted."
    return shared + of_a_bound if subject == "bound" else shared


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3g}"


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def remarks(summary: Summary) -> list[str]:
    """What the table leaves unsaid about one bound, beside a reason that it is not consistent."""
    said = []
    if summary.verdict == "consistent" and summary.headroom is not None and summary.headroom > headroom.NEAR:
        said.append(headroom.in_words(summary.headroom))
    if summary.comparison:
        said.append(summary.comparison)
    return said


def summary_table(subject: str, summaries: Iterable[Summary]) -> tuple[tuple[str, ...], TextRows]:
    """The headings, and a row for each bound or procedure."""
    rows: TextRows = [
        (
            each.bound,
            each.verdict,
            _figure(each.delta_used),
            _figure(each.slack),
            _figure(each.detectable_rate),
            _percent(each.headroom),
        )
        for each in summaries
    ]
    return _table(subject, _SUMMARY_COLUMNS, rows)


def cell_table(subject: str, cells: Iterable[Cell]) -> tuple[tuple[str, ...], TextRows]:
    """The headings, and a row for each cell."""
    rows: TextRows = [
        (
            cell.bound,
            cell.scenario,
            ", ".join(f"{name}={value}" for name, value in cell.case.items()),
            f"{cell.delta:g}",
            str(cell.violations),
            str(cell.trials),
            _figure(cell.rate),
            " to ".join(map(_figure, cell.interval)) if cell.method == "sampled" else cell.method,
            _figure(cell.slack),
            cell.verdict,
            _percent(cell.headroom),
        )
        for cell in cells
    ]
    return _table(subject, _CELL_COLUMNS, rows)


def _table(subject: str, columns: tuple[str, ...], rows: TextRows) -> tuple[tuple[str, ...], TextRows]:
    """A procedure has no headroom, which is the last column."""
    if subject == "bound":
        return (subject, *columns), rows
    return (subject, *columns[:-1]), [row[:-1] for row in rows]
