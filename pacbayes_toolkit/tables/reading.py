"""The one reader."""

import gzip
import io
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from bs4.dammit import UnicodeDammit

from .._support import checks
from .._support.limits import MAX_FILE_BYTES, MAX_UNPACKING, check_limit
from ..errors import InputError
from . import formats
from .delimited.columns import Column, Wishes
from .delimited.dialect import Dialect
from .delimited.reading import read_delimited
from .table import Table
from .workbooks import workbook_text


def read_table(
    path: str | PathLike[str],
    *,
    axes: int | None = 2,
    values: str = "auto",
    layout: str | None = None,
    ids: Sequence[Column] | None = None,
    value: Column | None = None,
    header: bool | None = None,
    row_labels: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int = 0,
    sheet: str | None = None,
    like: Sequence[str] = (),
) -> Table:
    """Read a long table, a matrix or a graph. The contents decide the format, and `Table.notes` lists each guess.

    - `axes`: how many id columns to look for; None takes all that are not the value.
    - `values`: "numbers", "labels", "auto", or "none" to read the ids alone.
    - `layout`: "long" or "wide". `header` and `row_labels` say whether the first row and column hold names.
    - `ids`, `value`: columns by name or by number, counted from 1. The value "none" means that there is none.
    - `delimiter`, `decimal`: the marks between fields and before decimals. `skip` counts lines above the table.
    - `sheet`: the sheet of a workbook.
    - `like`: the names of an earlier table's id and value columns, to be used if this one has them too.

    A file that could be read in two ways raises an `InputError` that names the option to give.
    """
    for name, given, choices in (
        ("values", values, ("auto", "numbers", "labels", "none")),
        ("layout", layout, (None, "long", "wide")),
        ("decimal", decimal, (None, ".", ",")),
    ):
        if given not in choices:
            raise InputError(f"{name} must be one of {' '.join(filter(None, choices))}, not {given!r:.40}")
    source = str(path)
    skip = checks.whole_number("skip", skip, least=0)
    data = _unpacked(Path(path))
    if data.startswith(b"PK\x03\x04"):
        members = formats.archive_members(data, source)
        check_limit(sum(members.values()), _room(len(data)), "unpacked bytes", "save the data as plain text")
        if "format.npy" in members:
            return formats.sparse_archive(data, source)
        if "xl/workbook.xml" not in members:
            raise InputError(f"{source} is an archive, but no workbook or sparse matrix; unpack it, or save it as CSV")
        text = workbook_text(data, source, sheet)
        delimiter = ","
        decimal = decimal or "."
    else:
        text = _decoded(data, source)
    del data
    opening = text[:2000].lstrip()
    if opening.lower().startswith("%%matrixmarket"):
        return formats.matrix_market(text, source)
    if opening.startswith("<") and "<graphml" in opening:
        return formats.graph_file(text, source, "GraphML", None if value is None else str(value))
    if re.search(r"^\s*graph\s*\[", opening, re.MULTILINE):
        return formats.graph_file(text, source, "GML", None if value is None else str(value))
    if re.match(r'(\[\s*)?\{\s*"|\[\s*\[|<(\?xml|!doctype|html)', opening, re.IGNORECASE):
        raise InputError(f"{source} holds JSON or markup, not a table; save it as CSV")
    ids = [ids] if isinstance(ids, str | int) else ids
    wishes = Wishes(
        axes=axes, values=values, layout=layout, ids=ids, value=value, header=header, row_labels=row_labels, like=like
    )
    return read_delimited(Dialect(text, source, delimiter, skip), wishes, decimal)


def _room(packed: int) -> int:
    """How far a packed file may grow. Tables shrink far less than a file made to exhaust memory."""
    return min(MAX_FILE_BYTES, max(200_000_000, MAX_UNPACKING * packed))


def _unpacked(path: Path) -> bytes:
    try:
        check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes", "use a part of the data")
        if path.is_char_device():
            raise InputError(f"{path} is a device; give a file or a pipe")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    if not data.startswith(b"\x1f\x8b"):
        return data
    room = _room(len(data))
    parts = io.BytesIO()
    with formats.parsing(str(path), "gzip data"), gzip.open(io.BytesIO(data)) as stream:
        while part := stream.read(1 << 24):
            parts.write(part)
            check_limit(parts.tell(), room, "unpacked bytes", "unpack the file yourself if it really is that large")
    return parts.getvalue()


def _decoded(data: bytes, source: str) -> str:
    if not data:
        raise InputError(f"{source} has no rows of data; check that it is the right file")
    decoding = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = decoding.unicode_markup or ""
    if decoding.contains_replacement_characters or "\0" in text:
        raise InputError(f"{source} is not text in a known encoding, nor a known format; save it as UTF-8 CSV")
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    return text if text.endswith("\n") else text + "\n"
