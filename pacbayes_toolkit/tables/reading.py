"""The one reader."""

import gzip
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from bs4.dammit import UnicodeDammit

from .._support import checks
from .._support.limits import MAX_FILE_BYTES, MAX_UNPACKING, check_limit
from ..errors import InputError
from . import formats
from .delimited.dialect import Dialect, no_data
from .delimited.reading import read_delimited
from .delimited.wishes import Column, Wishes
from .matrix_market import matrix_market
from .table import Table
from .workbooks import workbook_text

_ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_END_OF_FILE_MARK = "\x1a"  # As DOS wrote it.
_ROOM_FOR_ANY_FILE = 200_000_000
_UNPACKED_AT_A_TIME = 1 << 24
_CHARACTERS_THAT_SHOW_THE_FORMAT = 2000
_GML = re.compile(r"^\s*graph\s*\[", re.MULTILINE)
_JSON_OR_MARKUP = re.compile(r'(\[\s*)?\{\s*"|\[\s*\[|<(\?xml|!doctype|html)', re.IGNORECASE)
_KINDS = ("auto", "numbers", "labels")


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
    features: bool | Mapping[str, str] = False,
) -> Table:
    """Read a long table, a matrix or a graph. The contents decide the format, and `Table.notes` lists each guess.

    - `axes`: how many id columns to look for; None takes all that are not the value.
    - `values`: "numbers", "labels", "auto", or "none" to read the ids alone.
    - `layout`: "long" or "wide". `header` and `row_labels` say whether the first row and column hold names.
    - `ids`, `value`: columns by name or by number, counted from 1. The value "none" means that there is none.
    - `delimiter`, `decimal`: the marks between fields and before decimals. `skip` counts lines above the table.
    - `sheet`: the sheet of a workbook.
    - `like`: the names of an earlier table's id and value columns, to be used if this one has them too.
    - `features`: True reads every other column of a long table into `Table.features`. The `value` must then be named,
      and `ids` may be. A mapping reads just the columns that it names, each as "numbers", "labels" or "auto".

    A file that could be read in two ways raises an `InputError` that names the option to give.
    """
    wishes = Wishes(
        axes=axes,
        values=values,
        layout=layout,
        ids=[ids] if isinstance(ids, str | int) else ids,
        value=value,
        header=header,
        row_labels=row_labels,
        decimal=decimal,
        like=like,
        features=features,
    )
    _check_choices(wishes)
    skip = checks.whole_number("skip", skip, least=0)
    source = str(path)
    data = _unpacked(Path(path))
    if not data.startswith(_ZIP_SIGNATURE):
        text = _decoded(data, source)
    elif _archive_holds_a_workbook(data, source):
        text = workbook_text(data, source, sheet)
        delimiter = ","
        wishes = replace(wishes, decimal=decimal or ".")
    else:
        return _unless_features_are_wanted(formats.sparse_archive(data, source), wishes)
    del data
    if (table := _in_its_own_format(text, source, value)) is not None:
        return _unless_features_are_wanted(table, wishes)
    return read_delimited(Dialect(text, source, delimiter, skip), wishes)


def _check_choices(wishes: Wishes) -> None:
    _check_choice("values", wishes.values, (*_KINDS, "none"))
    _check_choice("layout", wishes.layout, (None, "long", "wide"))
    _check_choice("decimal", wishes.decimal, (None, ".", ","))
    if isinstance(wishes.features, Mapping):
        for kind in wishes.features.values():
            _check_choice("the kind of a feature", kind, _KINDS)
    elif not isinstance(wishes.features, bool):
        raise InputError(f"features must be True, or a mapping from columns to kinds, not {wishes.features!r:.40}")
    if wishes.features and (wishes.layout == "wide" or wishes.row_labels):
        raise InputError(
            "a table of features has one example on each row, and is no matrix; name its labels with --ids"
        )


def _check_choice(name: str, given: object, choices: Sequence[str | None]) -> None:
    if given not in choices:
        raise InputError(f"{name} must be one of {' '.join(filter(None, choices))}, not {given!r:.40}")


def _archive_holds_a_workbook(data: bytes, source: str) -> bool:
    """If not, it holds a sparse matrix."""
    members = formats.archive_members(data, source)
    check_limit(sum(members.values()), _room(len(data)), "unpacked bytes", "save the data as plain text")
    if "format.npy" in members:
        return False
    if "xl/workbook.xml" in members:
        return True
    raise InputError(f"{source} is an archive, but no workbook or sparse matrix; unpack it, or save it as CSV")


def _in_its_own_format(text: str, source: str, value: Column | None) -> Table | None:
    """The table, unless the text is delimited."""
    start = text[:_CHARACTERS_THAT_SHOW_THE_FORMAT].lstrip()
    weight = None if value is None else str(value)
    if start.lower().startswith("%%matrixmarket"):
        return matrix_market(text, source)
    if start.startswith("<") and "<graphml" in start:
        return formats.graph_file(text, source, "GraphML", weight)
    if _GML.search(start):
        return formats.graph_file(text, source, "GML", weight)
    if _JSON_OR_MARKUP.match(start):
        raise InputError(f"{source} holds JSON or markup, not a table; save it as CSV")
    return None


def _unless_features_are_wanted(table: Table, wishes: Wishes) -> Table:
    if wishes.features:
        raise InputError(f"{table.source} holds a matrix or a graph, not columns of features; save it as CSV")
    return table


def _room(packed: int) -> int:
    """How far a packed file may grow. Tables shrink far less than a file made to exhaust memory."""
    return min(MAX_FILE_BYTES, max(_ROOM_FOR_ANY_FILE, MAX_UNPACKING * packed))


def _unpacked(path: Path) -> bytes:
    try:
        check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes", "use a part of the data")
        if path.is_char_device():
            raise InputError(f"{path} is a device; give a file or a pipe")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    if not data.startswith(_GZIP_SIGNATURE):
        return data
    room = _room(len(data))
    parts = io.BytesIO()
    with formats.parsing(str(path), "gzip data"), gzip.open(io.BytesIO(data)) as stream:
        while part := stream.read(_UNPACKED_AT_A_TIME):
            parts.write(part)
            check_limit(parts.tell(), room, "unpacked bytes", "unpack the file yourself if it really is that large")
    return parts.getvalue()


def _decoded(data: bytes, source: str) -> str:
    if not data:
        raise no_data(source)
    decoding = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = decoding.unicode_markup or ""
    if decoding.contains_replacement_characters or "\0" in text:
        raise InputError(f"{source} is not text in a known encoding, nor a known format; save it as UTF-8 CSV")
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix(_END_OF_FILE_MARK)
    return text if text.endswith("\n") else text + "\n"
