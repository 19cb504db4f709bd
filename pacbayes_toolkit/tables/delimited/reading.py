"""Reading a long or a wide table from text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..._support.checks import Array
from ..._support.limits import MAX_ROWS, check_limit
from ..._support.text import counted
from ...errors import InputError
from ...evidence import Condition
from ..table import Table
from .columns import Wishes
from .dialect import Dialect
from .fields import SHEET_ERRORS, Ids, Values, Where, cleaned, distinct_fields
from .roles import Roles


@dataclass(frozen=True)
class Block:
    """Some rows of data: the line of each, and their raw fields."""

    lines: Array
    fields: Array
    source: str

    def where(self, row: int) -> str:
        return f"line {self.lines[row]} of {self.source}"


def blocks(
    dialect: Dialect, first_line: int, columns: Sequence[int], header: Sequence[str], notes: list[str]
) -> Iterator[Block]:
    """The rows without the empty ones, the comments and repeats of the `header`, all of which are counted."""
    skipped = Counter[str]()
    rows = 0
    for lines, fields in dialect.chunks(first_line, [0, *columns], notes):
        codes, distinct = distinct_fields(fields[:, 0])
        doubtful = np.array([not each or each[0] in "#%" or each in header[:1] for each in distinct], dtype=bool)
        kept = np.ones(len(lines), dtype=bool)
        for row in np.flatnonzero(doubtful[codes]):
            first, *used, beyond = (field.strip() for field in fields[row])
            if kind := _not_data(first, used, beyond, [header[at] for at in columns] if header else None, dialect):
                kept[row] = False
                skipped[kind] += 1
        block = Block(lines[kept], fields[kept, 1:-1], dialect.source)
        codes, beyond_table = distinct_fields(fields[kept, -1])
        if any(beyond_table):
            raise InputError(
                f"{block.where(int((beyond_table != '')[codes].argmax()))} has more than the table's "
                f"{counted(dialect.width, 'field')}; quote any field that holds a {dialect.name}, or give --delimiter"
            )
        rows += len(block.lines)
        if len(block.lines):
            yield block
    if not rows:
        raise InputError(f"{dialect.source} has no rows of data; check that it is the right file")
    skipped["comment line"] += len(dialect.comments)
    notes += [f"skipped {counted(count, kind)}" for kind, count in skipped.items() if count]


def _not_data(first: str, used: list[str], beyond: str, header: list[str] | None, dialect: Dialect) -> str | None:
    if not (first or beyond or any(used)):
        return "empty row"
    alone = len(used) > 1 and sum(map(bool, used)) <= 1
    marked = first[:1] in ("#", "%") and first not in SHEET_ERRORS
    if marked and (alone or (dialect.delimiter == " " and not first.strip("#%"))):
        return "comment line"
    return "repeated header" if used == header else None


def read_delimited(dialect: Dialect, wishes: Wishes, decimal: str | None) -> Table:
    """The table in the text, as `wishes` and the guesses have it."""
    if dialect.width == 1 and (gap := re.search('^""$', dialect.text, re.MULTILINE)):  # So pandas writes a lone NaN.
        line = dialect.text.count("\n", 0, gap.start()) + 1
        raise InputError(f"line {line} of {dialect.source} has no value; mend or remove it")
    notes: list[str] = []
    roles = Roles(dialect, wishes, notes)
    values = Values(wishes.values, decimal, dialect.delimiter)
    fields = _wide(dialect, roles, values, notes) if roles.wide else _long(dialect, roles, wishes, values, notes)
    form = [f"split at each {dialect.name}"] * (dialect.width > 1) + ["with a header" if roles.header else "no header"]
    if wishes.header is None and not roles.header and roles.top == ["0"]:
        form[-1] += " (give --header if the first 0 is one, as pandas writes it)"
    form += ["decimal commas"] * (values.decimal == ",")
    return Table(**fields, source=dialect.source, notes=(*form, *notes))  # type: ignore[arg-type]


def _long(dialect: Dialect, roles: Roles, wishes: Wishes, values: Values, notes: list[str]) -> dict[str, object]:
    columns = roles.long_columns()
    id_columns, value_column = columns.chosen()
    used = [*id_columns, *([] if value_column is None else [value_column])]
    if not used:
        raise InputError(f"{dialect.source} has no column of values; choose one with --value")
    collectors = [Ids() for _ in id_columns]
    parsed = []
    lines = []
    for block in blocks(dialect, roles.first_line, used, roles.top if roles.header else (), notes):
        for collector, fields in zip(collectors, block.fields.T, strict=False):
            collector.add(fields, block.where)
        if value_column is not None:
            parsed.append(values.parse(block.fields[:, -1], block.where)[0])
        lines.append(block.lines)
    if ignored := [name for at, name in enumerate(columns.names) if at not in used]:
        notes.append(f"ignored {', '.join(ignored) if len(ignored) < 5 else counted(len(ignored), 'other column')}")
    rows = sum(map(len, lines))
    axes = [collector.finish() for collector in collectors] or [
        (np.arange(1, rows + 1), np.arange(rows, dtype=np.int32))
    ]
    return {
        "ids": tuple(ids for ids, _ in axes),
        "codes": tuple(codes for _, codes in axes),
        "values": np.concatenate(parsed) if parsed else None,
        "columns": tuple(columns.names[at] for at in id_columns) or ("row",),
        "value_column": None if value_column is None else columns.names[value_column],
        "lines": np.concatenate(lines),
        "conditions": () if id_columns else _doubts_about_bare_values(dialect, roles, wishes),
    }


def _wide(dialect: Dialect, roles: Roles, values: Values, notes: list[str]) -> dict[str, object]:
    margin = next(at for at in range(dialect.width) if any(row.fields[at : at + 1] > [""] for row in dialect.sample))
    labelled = roles.has_row_labels()
    start = margin + labelled
    rows = 0
    if (width := dialect.width - start) < 1:
        raise InputError(f"{dialect.source} has labels but no values; give --no-row-labels or --delimiter")
    for row in dialect.rows(roles.first_line):
        if len(row.fields) < dialect.width and row.extent and row.fields[0][:1] not in ("#", "%"):
            raise InputError(
                f"line {row.line} of {dialect.source} has {counted(len(row.fields), 'field')} where the table has "
                f"{dialect.width}; give every row them all, with NA for a missing number"
            )
    values.kind = "auto" if values.kind == "none" else values.kind
    labels = list[str]()
    parts = []
    stored = 0
    for block in blocks(dialect, roles.first_line, range(margin, dialect.width), (), notes):
        parsed, present = values.parse(block.fields[:, labelled:].ravel(), _cell_place(block, width, start), True)
        check_limit(stored := stored + int(present.sum()), MAX_ROWS, "entries", "save it as a sparse matrix")
        down, across = (each.astype(np.int32) for each in np.divmod(np.flatnonzero(present), width))
        parts.append((down + np.int32(rows), across, parsed[present], block.lines[down]))
        labels += list(map(cleaned, block.fields[:, 0])) if labelled else []
        rows += len(block.lines)
    down, across, entries, lines = map(np.concatenate, zip(*parts, strict=True))
    notes.append("with row labels" if labelled else "no row labels")
    if stored < rows * width:
        notes.append(f"left out {counted(rows * width - stored, 'empty field')}")
    row_ids = _labels(labels, "row", dialect) if labelled else np.arange(1, rows + 1)
    column_ids = _labels(roles.top[start:], "column", dialect) if roles.header else np.arange(1, width + 1)
    return {
        "ids": (row_ids, column_ids),
        "codes": (down, across),
        "values": entries,
        "lines": lines,
        "layout": "wide",
        "labelled": labelled or roles.header,
        "conditions": () if labelled else _doubts_about_gaps(dialect, roles),
    }


def _doubts_about_bare_values(dialect: Dialect, roles: Roles, wishes: Wishes) -> tuple[Condition, ...]:
    """With no id beside a value, a header can pass for one, and a missing one for an empty row."""
    doubts = _doubts_about_gaps(dialect, roles)
    if wishes.header is None and not roles.header and roles.may_be_numbered_by_pandas():
        doubt = f"the 0 on line {roles.first_line} was counted as a value, but pandas writes such a header"
        doubts += (Condition(doubt, "give --header or --no-header", "header"),)
    return doubts


def _doubts_about_gaps(dialect: Dialect, roles: Roles) -> tuple[Condition, ...]:
    """Where rows have no ids, an empty one among them may be an example whose values are missing."""
    line = dialect.first_gap(roles.first_line)
    if line is None:
        return ()
    doubt = f"empty rows, from line {line} on, were left out, but may stand for missing values"
    return (Condition(doubt, "fill them in, or delete them if they do not"),)


def _cell_place(block: Block, width: int, start: int) -> Where:
    return lambda position: f"{block.where(position // width)}, column {position % width + start + 1},"


def _labels(labels: Sequence[str], side: str, dialect: Dialect) -> Array:
    repeated = next((label for label, count in Counter(labels).items() if count > 1 or not label), None)
    if repeated is not None:
        fault = f"repeats the {side} label {repeated!r:.40}" if repeated else f"has an empty {side} label"
        raise InputError(f"{dialect.source}, read as a matrix, {fault}; give each its own, or give --layout long")
    return np.array(labels, dtype=object)
