"""How a text file divides into rows and fields, and where its table begins."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._support.checks import Array
from ..._support.limits import MAX_COLUMNS, MAX_ROWS, check_limit
from ..._support.text import counted
from ...errors import InputError
from .fields import cleaned, is_number
from .names import key, role

DELIMITERS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 1_000_000
_CHUNK_FIELDS = 500_000
_STAND_IN = "\x1f"  # For a delimiter of several characters, which the parsers do not take.
_COMMENT = re.compile(r'\s*"?(#+|%+|//)(\s|$|[-=*]{2})')


@dataclass(frozen=True)
class Row:
    """The stripped `fields` of a row that starts on `line`, counted from 1."""

    line: int
    fields: list[str]

    @property
    def extent(self) -> int:
        """The number of fields up to the last that is filled."""
        return next((len(self.fields) - back for back, field in enumerate(reversed(self.fields)) if field), 0)


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _rows(text: str, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    lines: Iterator[str] = itertools.islice(_lines(text), first_line - 1, None)
    single = delimiter if len(delimiter) == 1 else _STAND_IN
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    lines = (line.replace(delimiter, single) for line in lines)
    reader = csv.reader(lines, delimiter=single, skipinitialspace=True)
    line = first_line
    for fields in reader:
        yield Row(line, list(map(cleaned, fields)))
        line = first_line + reader.line_num


class Dialect:
    """The `delimiter` and `width` of a table, and a `sample` of its rows from the first that could belong to it.

    `comments` holds the lines above that begin with a comment mark, without the mark.
    """

    def __init__(self, text: str, source: str, delimiter: str | None = None, skip: int = 0) -> None:
        self.text = text
        self.source = source
        self.comments = list[str]()
        self._first_line = 1 + skip
        for line in itertools.islice(_lines(text), skip, None):
            if mark := _COMMENT.match(line):
                self.comments.append(line[mark.end(1) :].strip())
            elif line.strip():
                break
            self._first_line += 1
        wanted = (
            DELIMITERS.values() if delimiter is None else [DELIMITERS.get(delimiter, delimiter.replace("\\t", "\t"))]
        )
        if not all(wanted) or any(set(each) & set('"\n\r') or not each.isascii() for each in wanted):
            raise InputError(f"the delimiter must be one of {', '.join(DELIMITERS)}, or plain ASCII characters")
        samples = {each: self._sample(each) for each in wanted}
        self.delimiter = max(samples, key=lambda each: _regularity(samples[each], each))
        self.sample = samples[self.delimiter]
        if not self.sample:
            raise InputError(f"{source} has no rows of data; check that it is the right file")
        usual = _usual_length(self.sample)
        self.width = max(row.extent for row in self.sample if len(row.fields) == usual)
        check_limit(self.width, MAX_COLUMNS, "columns", "save the table in long form, or as a sparse matrix")

    def _sample(self, delimiter: str) -> list[Row]:
        sample = list[Row]()
        size = 0
        try:
            for row in _rows(self.text, delimiter, self._first_line):
                if row.extent:
                    sample.append(row)
                    size += sum(map(len, row.fields)) + len(row.fields)
                if len(sample) >= _SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(sample) >= 8):
                    break
        except csv.Error:  # A field of that length means that this is the wrong delimiter, or a stray quote.
            return sample
        return sample

    @property
    def name(self) -> str:
        """The delimiter in a word."""
        return next((name for name, each in DELIMITERS.items() if each == self.delimiter), repr(self.delimiter))

    def split(self, line: str) -> list[str]:
        """The fields of one line."""
        return next(_rows(line[:100_000], self.delimiter), Row(0, [])).fields

    def fits(self, row: Row) -> bool:
        """Whether the row is as wide as the table, and more than a title in its first field."""
        alone = row.extent == 1 < self.width and not is_number(row.fields[0])
        return row.extent <= self.width <= len(row.fields) and not alone

    def rows(self, first_line: int) -> Iterator[Row]:
        """Every row from `first_line` on, one at a time."""
        try:
            yield from _rows(self.text, self.delimiter, first_line)
        except csv.Error:
            raise self._open_quote() from None

    def first_gap(self, first_line: int) -> int | None:
        """The first line from `first_line` on that holds nothing, and has a filled one below it."""
        padding = f' \t"{self.delimiter}'
        empty_line = re.compile(f"^[{re.escape(padding)}]*\n", re.MULTILINE)
        gap = empty_line.search(self.text, self._start_of(first_line), len(self.text.rstrip(padding + "\n")))
        return None if gap is None else self.text.count("\n", 0, gap.start()) + 1

    def _start_of(self, line: int) -> int:
        if line == 1:
            return 0
        return next(itertools.islice(re.finditer("\n", self.text), line - 2, None)).end()

    def chunks(self, first_line: int, columns: Sequence[int], notes: list[str]) -> Iterator[tuple[Array, Array]]:
        """(lines, fields) for blocks of rows. After the raw fields of `columns` comes the field beyond the table."""
        start = self._start_of(first_line)
        lines = self.text.count("\n", start)
        check_limit(lines, MAX_ROWS, "rows", "use a part of the data")
        delimiter = self.delimiter if len(self.delimiter) == 1 else _STAND_IN
        names = delimiter.join(map(str, range(self.width + 1)))
        body = f"{names}\n{self.text[start:].replace(self.delimiter, delimiter)}".encode()
        numbers = (
            self._row_lines(first_line)
            if self._has_quotes
            else np.arange(first_line, first_line + lines, dtype=np.int32)
        )
        if spanned := lines - len(numbers):
            notes.append(f"quoted fields run over {counted(spanned, 'line break')}")
        wanted = [str(column) for column in (*columns, self.width)]
        options: dict[str, Any] = {"dtype": object, "na_filter": False, "skip_blank_lines": False, "index_col": False}
        options |= {"sep": r"\s+" if delimiter == " " else delimiter, "skipinitialspace": delimiter != " "}
        done = 0
        try:
            size = max(8, _CHUNK_FIELDS // len(wanted))
            for chunk in pd.read_csv(
                io.BytesIO(body), usecols=set(wanted), chunksize=size, low_memory=False, **options
            ):
                if (done := done + len(chunk)) > len(numbers):
                    break
                yield numbers[done - len(chunk) : done], chunk[wanted].to_numpy()
        except pd.errors.ParserError:
            raise self._open_quote() from None
        if done != len(numbers):
            raise self._open_quote()

    @cached_property
    def _has_quotes(self) -> bool:
        return '"' in self.text

    def _row_lines(self, first_line: int) -> Array:
        return np.fromiter((row.line for row in self.rows(first_line)), dtype=np.int32)

    def _open_quote(self) -> InputError:
        odd = next((number for number, line in enumerate(_lines(self.text), 1) if line.count('"') % 2), None)
        where = (
            f"line {odd} of {self.source} opens a quote that is never closed"
            if odd
            else f"{self.source} cannot be split"
        )
        return InputError(f"{where}; mend the quotes, or give --delimiter")


def _usual_length(sample: Sequence[Row]) -> int:
    """The commonest number of fields. In a tie the later rows decide, since titles come first."""
    return Counter(len(row.fields) for row in reversed(sample)).most_common(1)[0][0]


def _regularity(sample: Sequence[Row], delimiter: str) -> float:
    """The share of rows of the usual length, from the first such row on, and more for a familiar header."""
    if not sample:
        return -1.0
    if (usual := _usual_length(sample)) < 2:
        return 0.0
    regular = list(itertools.dropwhile(lambda same: not same, (len(row.fields) == usual for row in sample)))
    named = any(
        len(row.fields) == usual and sum(len(key(each)) > 1 and bool(role(each)) for each in row.fields[:20]) > 1
        for row in sample[:12]
    )
    # Names hold spaces far more often than they hold any other delimiter, so spaces must do clearly better.
    return min(sum(regular) / len(regular), 0.9) + 0.5 * named - 0.05 * (delimiter == " ")
