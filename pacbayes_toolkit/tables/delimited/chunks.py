"""Splitting the whole of a text quickly, and the faults that the quick way would miss."""

import io
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..._support.arrays import Integers, Texts
from ..._support.limits import MAX_ROWS, check_limit
from ..._support.text import counted
from ...errors import InputError
from .delimiters import FEWEST_ROWS
from .dialect import Dialect
from .quotes import QUOTINGS, remedy_for, stray_quotes
from .rows import STAND_IN, one_character_for

_CHUNK_FIELDS = 500_000
_MOST_COLUMNS_FOR_PANDAS = 5000  # Its time grows with their square, and here passes that of Python's own parser.


def may_have_a_field_after_a_gap(dialect: Dialect) -> bool:
    """A quick test for a row that goes on beyond the table, after an empty field."""
    delimiter = re.escape(dialect.delimiter)
    if dialect.delimiter == " " or not re.search(f'{delimiter}[ "]*{delimiter}', dialect.text):
        return False
    two_fields_too_many = f"^(?>.*?{delimiter}){{{dialect.file_width + 1}}}"
    return re.search(two_fields_too_many, dialect.text, re.MULTILINE) is not None


def check_quotes(dialect: Dialect, first_line: int, notes: list[str]) -> None:
    """A stray quote is an error if it swallows a field or a line, and is otherwise noted."""
    if dialect.quotes != "double" or '"' not in dialect.text:
        return
    first_stray = None
    for field in stray_quotes(dialect.text, dialect.offset_of(first_line), dialect.delimiter):
        start = dialect.text.rfind("\n", 0, field.start()) + 1
        line = dialect.text[start : dialect.text.index("\n", field.start())]
        runs_on = "\n" in field[0]
        if runs_on or len(dialect.split(line)) < dialect.file_width:
            fault = "opens a quote that is never closed" if runs_on else "has a stray quote"
            raise InputError(f"{dialect.where(dialect.line_at(start))} {fault}; {remedy_for(line)}", argument="quotes")
        first_stray = first_stray or dialect.line_at(start)
    if first_stray:
        notes.append(f"line {first_stray} has a stray quote, which --quotes none would keep")


def chunks(
    dialect: Dialect, first_line: int, columns: Sequence[int], notes: list[str]
) -> Iterator[tuple[Integers, Texts]]:
    """For blocks of rows: their lines, and the raw fields of the file's `columns`, or of one beyond them."""
    lines = _lines_of_rows(dialect, first_line, notes)
    lines -= dialect.added_lines
    parse = _parsed_by_column if dialect.file_width <= _MOST_COLUMNS_FOR_PANDAS else _parsed_by_row
    done = 0
    try:
        for fields in parse(dialect, first_line, columns):
            start = done
            done += len(fields)
            if done > len(lines):
                break
            yield lines[start:done], fields
    except pd.errors.ParserError:
        raise dialect.open_quote() from None
    if done != len(lines):  # The two parsers disagree, which only faulty quotes make them do.
        raise dialect.open_quote()


def _lines_of_rows(dialect: Dialect, first_line: int, notes: list[str]) -> Integers:
    """The line on which each row starts."""
    count = dialect.text.count("\n", dialect.offset_of(first_line))
    check_limit(count, MAX_ROWS, "rows", "use a part of the data")
    if '"' not in dialect.text and dialect.quotes != "backslash":
        return np.arange(first_line, first_line + count, dtype=np.int32)
    lines = np.fromiter((row.line for row in dialect.rows(first_line)), dtype=np.int32)
    if count != len(lines):
        notes.append(f"quoted fields run over {counted(count - len(lines), 'line break')}")
    return lines


def _parsed_by_row(dialect: Dialect, first_line: int, columns: Sequence[int]) -> Iterator[Texts]:
    rows = dialect.rows(first_line)
    width = dialect.file_width + 1
    while chunk := list(itertools.islice(rows, max(FEWEST_ROWS, _CHUNK_FIELDS // width))):
        fields = np.full((len(chunk), width), "", dtype=object)
        for target, row in zip(fields, chunk, strict=True):
            target[: len(row.fields)] = row.fields[:width]
        yield fields[:, columns]


def _parsed_by_column(dialect: Dialect, first_line: int, columns: Sequence[int]) -> Iterator[Texts]:
    single = one_character_for(dialect.delimiter)
    numbering = single.join(str(column) for column in range(dialect.file_width + 1))
    start = dialect.offset_of(first_line)
    contents = io.BytesIO(f"{numbering}\n{dialect.text[start:].replace(dialect.delimiter, single)}".encode())
    wanted = [str(column) for column in columns]
    may_quote_the_delimiter = single == STAND_IN and '"' in dialect.text
    for chunk in pd.read_csv(
        contents,
        sep=r"\s+" if single == " " else single,
        skipinitialspace=single != " ",
        usecols=list(set(wanted)),
        chunksize=max(FEWEST_ROWS, _CHUNK_FIELDS // len(wanted)),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        index_col=False,
        low_memory=False,
        **QUOTINGS[dialect.quotes],
    ):
        if may_quote_the_delimiter:
            chunk = chunk.replace(STAND_IN, dialect.delimiter, regex=True)
        yield chunk[wanted].to_numpy()
