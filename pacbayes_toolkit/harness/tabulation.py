"""A report as rows of text, for the terminal and the page alike."""

from collections.abc import Iterable

from .verdicts import Cell, Summary

# Each table begins with a column that is headed by the subject of the report.
SUMMARY_COLUMNS = ("verdict", "δ used", "slack", "detects")
CELL_COLUMNS = ("scenario", "case", "δ", "violations", "trials", "rate", "interval", "slack", "verdict")
LEGEND = (
    "Consistent is not proved. δ used: the highest failure rate found, over δ. Slack: bound minus truth. "
    "Detects: the failure rate at δ=0.05 that sampling would refute nine times in ten."
)


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3g}"


def summary_rows(summaries: Iterable[Summary]) -> list[tuple[str, ...]]:
    """A row for each bound."""
    return [
        (each.bound, each.verdict, *map(_figure, (each.delta_used, each.slack, each.detectable_rate)))
        for each in summaries
    ]


def cell_rows(cells: Iterable[Cell]) -> list[tuple[str, ...]]:
    """A row for each cell."""
    return [
        (
            cell.bound,
            cell.scenario,
            ", ".join(f"{name}={value}" for name, value in cell.case.items()),
            f"{cell.delta:g}",
            str(cell.violations),
            str(cell.trials),
            _figure(cell.rate),
            "exact" if cell.method == "exact" else " to ".join(map(_figure, cell.interval)),
            _figure(cell.slack),
            cell.verdict,
        )
        for cell in cells
    ]
