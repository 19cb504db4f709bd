"""How a text file divides into rows and fields, and where its table begins."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._support.arrays import Integers, Texts
from ..._support.limits import MAX_COLUMNS, MAX_ROWS, check_limit
from ..._support.text import counted
from ...errors import InputError
from .fields import cleaned, is_number
from .names import key, role

DELIMITERS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
MOST_TITLE_ROWS = 12
_STAND_IN = "\x1f"  # For a delimiter of several characters, which the parsers do not take.
_COMMENT = re.compile(r'\s*"?(#+|%+|//)(\s|$|[-=*]{2})')

# These bound the work and the memory, and decide no guess on an ordinary file.
_SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 1_000_000
_FEWEST_ROWS = 8  # In a sample or a chunk, however long they are.
_CHUNK_FIELDS = 500_000
_LONGEST_COMMENT = 100_000
_FIELDS_SEARCHED_FOR_NAMES = 20

# How a delimiter is scored. Set by hand, not tuned.
_REGULAR_ENOUGH = 0.9  # Beyond this share of regular rows, the order of `DELIMITERS` decides.
_FAMILIAR_HEADER_BONUS = 0.5
_SPACE_HANDICAP = 0.05  # Names hold spaces far more often than they hold any other delimiter.


@dataclass(frozen=True)
class Row:
    """The stripped `fields` of a row that starts on `line`, counted from 1."""

    line: int
    fields: list[str]

    @property
    def extent(self) -> int:
        """The number of fields up to the last that is filled."""
        extent = len(self.fields)
        while extent and not self.fields[extent - 1]:
            extent -= 1
        return extent


def no_data(source: str) -> InputError:
    """The error for a file that holds no table."""
    return InputError(f"{source} has no rows of data; check that it is the right file")


class Dialect:
    """The `delimiter` and `width` of a table, and a `sample` of its rows from the first that could belong to it.

    `comments` holds the lines above that begin with a comment mark, without the mark.
    """

    def __init__(self, text: str, source: str, delimiter: str | None = None, skip: int = 0) -> None:
        self.text = text
        self.source = source
        self.comments, first_line = _leading_comments(text, skip)
        samples = {each: _sample(text, each, first_line) for each in _candidates(delimiter)}
        self.delimiter = max(samples, key=lambda each: _score(samples[each], each))
        self.sample = samples[self.delimiter]
        if not self.sample:
            raise no_data(source)
        usual = _usual_length(self.sample)
        self.width = max(row.extent for row in self.sample if len(row.fields) == usual)
        check_limit(self.width, MAX_COLUMNS, "columns", "save the table in long form, or as a sparse matrix")

    @property
    def name(self) -> str:
        """The delimiter in a word."""
        return next((name for name, each in DELIMITERS.items() if each == self.delimiter), repr(self.delimiter))

    def split(self, line: str) -> list[str]:
        """The fields of one line."""
        return next(_rows(line[:_LONGEST_COMMENT], self.delimiter), Row(0, [])).fields

    def fits(self, row: Row) -> bool:
        """Whether the row is as wide as the table, and more than a title in its first field."""
        is_a_title = self.width > 1 and row.extent == 1 and not is_number(row.fields[0])
        return row.extent <= self.width <= len(row.fields) and not is_a_title

    def rows(self, first_line: int) -> Iterator[Row]:
        """Every row from `first_line` on, one at a time."""
        try:
            yield from _rows(self.text, self.delimiter, first_line)
        except csv.Error:
            raise self._open_quote() from None

    def line_at(self, offset: int) -> int:
        """The line that the character at `offset` stands on."""
        return self.text.count("\n", 0, offset) + 1

    def first_gap(self, first_line: int) -> int | None:
        """The first line from `first_line` on that holds nothing, and has a filled one below it."""
        padding = f' \t"{self.delimiter}'
        empty_line = re.compile(f"^[{re.escape(padding)}]*\n", re.MULTILINE)
        end_of_data = len(self.text.rstrip(padding + "\n"))
        gap = empty_line.search(self.text, self._offset_of(first_line), end_of_data)
        return None if gap is None else self.line_at(gap.start())

    def chunks(self, first_line: int, columns: Sequence[int], notes: list[str]) -> Iterator[tuple[Integers, Texts]]:
        """For blocks of rows: their lines, and the raw fields of `columns`, of which one may lie beyond the table."""
        lines = self._lines_of_rows(first_line, notes)
        done = 0
        try:
            for fields in self._parsed(first_line, columns):
                start = done
                done += len(fields)
                if done > len(lines):
                    break
                yield lines[start:done], fields
        except pd.errors.ParserError:
            raise self._open_quote() from None
        if done != len(lines):  # The two parsers disagree, which only faulty quotes make them do.
            raise self._open_quote()

    def _lines_of_rows(self, first_line: int, notes: list[str]) -> Integers:
        """The line on which each row starts."""
        count = self.text.count("\n", self._offset_of(first_line))
        check_limit(count, MAX_ROWS, "rows", "use a part of the data")
        if '"' not in self.text:
            return np.arange(first_line, first_line + count, dtype=np.int32)
        lines = np.fromiter((row.line for row in self.rows(first_line)), dtype=np.int32)
        if count != len(lines):
            notes.append(f"quoted fields run over {counted(count - len(lines), 'line break')}")
        return lines

    def _parsed(self, first_line: int, columns: Sequence[int]) -> Iterator[Texts]:
        single = _single(self.delimiter)
        numbering = single.join(str(column) for column in range(self.width + 1))
        start = self._offset_of(first_line)
        contents = io.BytesIO(f"{numbering}\n{self.text[start:].replace(self.delimiter, single)}".encode())
        wanted = [str(column) for column in columns]
        for chunk in pd.read_csv(
            contents,
            sep=r"\s+" if single == " " else single,
            skipinitialspace=single != " ",
            usecols=list(set(wanted)),
            chunksize=max(_FEWEST_ROWS, _CHUNK_FIELDS // len(wanted)),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            index_col=False,
            low_memory=False,
        ):
            yield chunk[wanted].to_numpy()

    def _offset_of(self, line: int) -> int:
        return sum(map(len, itertools.islice(_lines(self.text), line - 1)))

    def _open_quote(self) -> InputError:
        fault = f"{self.source} cannot be split"
        for number, line in enumerate(_lines(self.text), 1):
            if line.count('"') % 2:
                fault = f"line {number} of {self.source} opens a quote that is never closed"
                break
        return InputError(f"{fault}; mend the quotes, or give --delimiter")


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _single(delimiter: str) -> str:
    return delimiter if len(delimiter) == 1 else _STAND_IN


def _rows(text: str, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    lines: Iterator[str] = itertools.islice(_lines(text), first_line - 1, None)
    single = _single(delimiter)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    lines = (line.replace(delimiter, single) for line in lines)
    reader = csv.reader(lines, delimiter=single, skipinitialspace=True)
    line = first_line
    for fields in reader:
        yield Row(line, list(map(cleaned, fields)))
        line = first_line + reader.line_num


def _leading_comments(text: str, skip: int) -> tuple[list[str], int]:
    """The comments after the first `skip` lines, and the first line after those that is not empty."""
    comments = []
    first_line = skip + 1
    for line in itertools.islice(_lines(text), skip, None):
        if mark := _COMMENT.match(line):
            comments.append(line[mark.end(1) :].strip())
        elif line.strip():
            break
        first_line += 1
    return comments, first_line


def _candidates(given: str | None) -> list[str]:
    if given is None:
        return list(DELIMITERS.values())
    delimiter = DELIMITERS.get(given, given.replace("\\t", "\t"))
    if not delimiter or not delimiter.isascii() or set(delimiter) & set('"\n\r'):
        raise InputError(f"the delimiter must be one of {', '.join(DELIMITERS)}, or plain ASCII characters")
    return [delimiter]


def _sample(text: str, delimiter: str, first_line: int) -> list[Row]:
    """The first rows that are not empty."""
    sample = []
    characters = 0
    with suppress(csv.Error):  # A field of that length means that this is the wrong delimiter, or a stray quote.
        for row in _rows(text, delimiter, first_line):
            if row.extent:
                sample.append(row)
                characters += sum(map(len, row.fields)) + len(row.fields)
            if len(sample) >= _SAMPLE_ROWS or (characters > _SAMPLE_CHARACTERS and len(sample) >= _FEWEST_ROWS):
                break
    return sample


def _usual_length(sample: Sequence[Row]) -> int:
    """The commonest number of fields. In a tie the later rows decide, since titles come first."""
    lengths = Counter(len(row.fields) for row in reversed(sample))
    return max(lengths, key=lengths.__getitem__)


def _score(sample: Sequence[Row], delimiter: str) -> float:
    """The share of rows of the usual length, from the first such row on, and more for a familiar header."""
    if not sample:
        return -1.0
    usual = _usual_length(sample)
    if usual < 2:
        return 0.0
    regular = [len(row.fields) == usual for row in sample]
    below_titles = regular[regular.index(True) :]
    score = min(sum(below_titles) / len(below_titles), _REGULAR_ENOUGH)
    if any(len(row.fields) == usual and _has_familiar_names(row) for row in sample[:MOST_TITLE_ROWS]):
        score += _FAMILIAR_HEADER_BONUS
    if delimiter == " ":
        score -= _SPACE_HANDICAP
    return score


def _has_familiar_names(row: Row) -> bool:
    familiar = [field for field in row.fields[:_FIELDS_SEARCHED_FOR_NAMES] if len(key(field)) > 1 and role(field)]
    return len(familiar) > 1
