"""A report as one self-contained HTML page."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from .plots import family_figures, law_figure
from .report import Report
from .tabulation import CELL_COLUMNS, LEGEND, SUMMARY_COLUMNS, cell_rows, summary_rows
from .verdicts import VERDICTS

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 78rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; display: block; overflow-x: auto }
th, td { text-align: left; padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid #dde2e8 }
details table { font-size: 13px } summary { cursor: pointer } img { width: 100% } code { overflow-wrap: anywhere }
.refuted { color: #b3261e; font-weight: 600 } .inconclusive { color: #8a5a00; font-weight: 600 }
.consistent { color: #1b6e3c } .note { color: #566070 }
"""
_ABOUT_RATES = (
    "In the plots of violation rates, a line joins the worst exact rates. A hollow marker is the worst sampled rate "
    "and a pale bar its interval; a bar alone means that no trial failed."
)


def page(report: Report) -> str:
    """The page. Every name in it is escaped, and its plots are embedded."""
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Validation: {report.verdict}</title><style>{_STYLE}</style></head><body>",
        f'<h1>Validation: <span class="{report.verdict}">{report.verdict}</span></h1>',
        f'<p class="note">Seed {report.seed}, {report.trials:,} trials, {len(report.cells):,} cells. {versions}.</p>',
    ]
    for summary in report.summaries.values():
        if summary.verdict != "consistent":
            replay = f"<br>Replay: <code>{escape(summary.replay)}</code>" if summary.replay else ""
            verdict = f'<span class="{summary.verdict}">{summary.verdict}</span>'
            parts.append(
                f"<p><strong>{escape(summary.bound)}</strong> is {verdict}: {escape(summary.reason)}{replay}</p>"
            )
    parts.append(_table((report.subject, *SUMMARY_COLUMNS), summary_rows(report.summaries.values())))
    parts.append(f'<p class="note">{LEGEND}</p><h2>Plots</h2>')
    if report.subject == "procedure":
        figures = [("Each law", law_figure(report))]
    else:
        figures = list(family_figures(report))
        parts.append(f'<p class="note">{_ABOUT_RATES}</p>')
    for title, canvas in figures:
        parts.append(f'<h3>{escape(title)}</h3><img alt="{escape(title)}" src="data:image/png;base64,{_png(canvas)}">')
    parts.append("<h2>Cells</h2>")
    for name in report.summaries:
        cells = sorted((cell for cell in report.cells if cell.bound == name), key=lambda c: VERDICTS.index(c.verdict))
        table = _table((report.subject, *CELL_COLUMNS), cell_rows(cells))
        parts.append(f"<details><summary>{escape(name)}</summary>{table}</details>")
    return "\n".join([*parts, "</body></html>\n"])


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def entry(column: str, text: str) -> str:
        return f'<td class="{text}">{text}</td>' if column == "verdict" else f"<td>{escape(text)}</td>"

    body = "\n".join(f"<tr>{''.join(map(entry, columns, row))}</tr>" for row in rows)
    return f"<table><tr>{''.join(f'<th>{column}</th>' for column in columns)}</tr>\n{body}</table>"


def _png(canvas: Any) -> str:
    image = io.BytesIO()
    canvas.savefig(image, format="png", metadata={"Software": None})
    return base64.b64encode(image.getvalue()).decode()
