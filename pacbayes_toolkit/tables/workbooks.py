"""Excel workbooks, in which a cell may have no value although it is not empty."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._support.limits import MAX_ROWS, check_limit
from ..errors import InputError, unknown_name
from .delimited.fields import UNCOMPUTED
from .formats import parsing

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet.worksheet import Worksheet

# Programs that write formulas without calculating them store nothing or a 0, and leave this request.
_AWAITS_CALCULATION = re.compile(rb'fullCalcOnLoad="(1|true)"')


def workbook_text(data: bytes, source: str, sheet: str | None) -> str:
    """One sheet as comma-separated text, with a line for each of its rows. An error stays, as in an export."""
    with parsing(source, "Excel data", "excel"):
        import openpyxl

        stored = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        written = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            calculated = not _AWAITS_CALCULATION.search(archive.read("xl/workbook.xml"))
        names = [each.title for each in stored.worksheets]
        if sheet is not None and sheet not in names:
            raise unknown_name(f"sheet of {source}", sheet, names)
        wanted = names if sheet is None else [sheet]
        sheets = {name: list(_rows(stored[name], written[name], calculated)) for name in wanted}
    filled = [name for name, rows in sheets.items() if any(rows)]
    if len(filled) > 1:
        raise InputError(f"{source} has the sheets {', '.join(filled)}; choose one with --sheet")
    return _as_text(sheets[filled[0]]) if filled else ""


def _rows(stored: "Worksheet", written: "Worksheet", calculated: bool) -> Iterator[list[str]]:
    """The fields of each row, up to the last that is filled."""
    for sheet in stored, written:
        sheet.reset_dimensions()  # Some programs state a size that is too small.
    for stored_row, written_row in zip(stored.rows, written.rows, strict=True):
        fields = [_field(result, entry, calculated) for result, entry in zip(stored_row, written_row, strict=True)]
        while fields and not fields[-1]:
            fields.pop()
        yield fields


def _field(stored: "ReadOnlyCell", written: "ReadOnlyCell", calculated: bool) -> str:
    value = stored.value
    has_result = value is not None or stored.data_type == "str"  # The result may be an empty string.
    if written.data_type == "f" and not (calculated and has_result):
        return UNCOMPUTED
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _as_text(rows: list[list[str]]) -> str:
    width = max(map(len, rows))
    while not rows[-1]:
        rows.pop()
    check_limit(width * len(rows), MAX_ROWS, "cells in the sheet's range", "delete any stray cell far from the table")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()
