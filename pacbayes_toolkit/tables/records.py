"""JSON lines, which are written out as text for the reader of delimited files."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterable

from .._support.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, check_limit
from ..errors import InputError

_OBJECT_ON_A_LINE = re.compile(r'(.*\n)?\s*\{\s*".*\}[ \t]*$', re.MULTILINE)
_UNFIT_FOR_A_LINE = re.compile(r"[\n\r\0\ud800-\udfff]")
_PARTLY = "use a part of the data"


def are_json_lines(text: str) -> bool:
    """Whether a whole JSON object stands on the first line, or below a stray one."""
    return bool(_OBJECT_ON_A_LINE.match(text))


def json_lines_text(text: str, source: str) -> str:
    """Comma-separated text: a header with every key, and then a line for each of the file's."""
    lines = text.rstrip().split("\n")
    check_limit(len(lines), MAX_ROWS, "rows", _PARTLY)
    rows = [_fields_on(line, number, source) for number, line in enumerate(lines, 1)]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    check_limit(len(keys), MAX_COLUMNS, "columns", "give every line the same keys")
    check_limit(len(keys) * len(rows), MAX_FILE_BYTES, "fields", "give every line the same keys")
    return as_csv(keys, ([row.get(key, "") for key in keys] for row in rows))


def as_csv(names: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """Comma-separated text with a header, in which each row stays on one line."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in itertools.chain([names], rows):
        writer.writerow(_UNFIT_FOR_A_LINE.sub(" ", str(entry)) for entry in row)
    return text.getvalue()


def _fields_on(line: str, number: int, source: str) -> dict[str, str]:
    """Numbers stay as they were written, so that no long id is rounded."""
    try:
        row = json.loads(line if line.strip() else "{}", parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InputError(f"line {number} of {source} is not one JSON object; mend it, or save the table as CSV")
    return {key: _field(value) for key, value in row.items()}


def _field(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)
