"""How a text file divides into rows and fields, and which of those are the table's."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Self

from ..._support.limits import MAX_COLUMNS, MAX_FIELD_CHARACTERS, check_limit
from ...errors import InputError, unknown_name
from .delimiters import DELIMITERS, MOST_TITLE_ROWS, best_delimiter, leading_comments, usual_length
from .fields import is_number
from .names import position_among
from .quotes import remedy_for
from .rows import Row, lines_of, rows_of
from .wishes import Column

FEWEST_COLUMN_LABELS = 3  # A shorter line above a table is more often a title.
_LONGEST_COMMENT = 100_000


def no_data(source: str) -> InputError:
    """The error for a file that holds no table."""
    return InputError(f"{source} has no rows of data; check that it is the right file")


class Dialect:
    """The `delimiter` of a table, and a `sample` of its rows from the first that could belong to it.

    - `places` says where each of the table's columns stands among the `file_width` that the file has.
    - `comments` holds the lines above that begin with a comment mark, without the mark.
    - `notes` says which columns were dropped or moved.
    """

    def __init__(
        self,
        text: str,
        source: str,
        delimiter: str | None = None,
        skip: int = 0,
        quotes: str = "double",
        is_our_own: bool = False,
    ) -> None:
        self.text = text
        self.source = source
        self.quotes = quotes
        self.is_our_own = is_our_own
        self.added_lines = 1 if is_our_own else 0  # The header, which has no line in the source.
        self.notes: list[str] = []
        self.comments, first_line = ([], 1) if is_our_own else leading_comments(text, skip)
        self.delimiter, self.sample = best_delimiter(text, delimiter, quotes, first_line)
        if not self.sample:
            raise no_data(source)
        usual = usual_length(self.sample)
        self.expect(max(row.extent for row in self.sample if len(row.fields) == usual))

    @classmethod
    def of_our_own(cls, text: str, source: str) -> Self:
        """That of named columns which were written out as text."""
        return cls(text, source, ",", is_our_own=True)

    def expect(self, width: int) -> None:
        """Take the file to have so many columns."""
        check_limit(width, MAX_COLUMNS, "columns", "save the table in long form, or as a sparse matrix")
        self.file_width = width
        self.places = list(range(width))

    @property
    def width(self) -> int:
        """The number of columns in the table."""
        return len(self.places)

    def drop(self, columns: Sequence[Column]) -> None:
        """Leave out the columns with these names or numbers."""
        dropped = set(map(self._position, columns))
        if len(dropped) == self.width:
            raise InputError(f"--drop leaves no column of {self.source}; drop fewer")
        if dropped:
            self._keep([at for at in range(self.width) if at not in dropped])
            self.notes.append(f"dropped {', '.join(map(str, columns))}")

    def move_to_the_front(self, labels: int) -> None:
        """Make this column the first."""
        if labels:
            self.notes.append(f"the row labels stand in column {self.places[labels] + 1}")
            self._keep([labels, *(at for at in range(self.width) if at != labels)])

    def _position(self, column: Column) -> int:
        """A number counts columns if there are so many, since a matrix's labels may be numbers too."""
        if str(column).isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        rows = [fields for row in self.sample[:MOST_TITLE_ROWS] if (fields := self._at_full_width(row))]
        for names in rows:
            if (position := position_among(names, str(column))) is not None:
                return position
        raise unknown_name(f"single column of {self.source}", str(column), rows[0] if rows else ())

    def _keep(self, positions: Sequence[int]) -> None:
        rows = []
        for row in self.sample:
            fields = self._at_full_width(row)
            rows.append(Row(row.line, [fields[at] for at in positions]) if fields else row)
        self.sample = rows
        self.places = [self.places[at] for at in positions]
        if not any(row.extent for row in rows):
            raise no_data(self.source)

    def _at_full_width(self, row: Row) -> list[str] | None:
        """The fields of a row of the table. R's header gets the corner that it lacks."""
        if self.fits(row):
            return row.fields
        lacks_the_corner = row is self.sample[0] and FEWEST_COLUMN_LABELS <= len(row.fields) == self.width - 1
        return ["", *row.fields] if lacks_the_corner else None

    def where(self, line: int) -> str:
        """A line of the text, for a message."""
        return f"line {line - self.added_lines} of {self.source}"

    @property
    def name(self) -> str:
        """The delimiter in a word."""
        return next((name for name, each in DELIMITERS.items() if each == self.delimiter), repr(self.delimiter))

    def split(self, line: str) -> list[str]:
        """The fields of one line."""
        return next(rows_of(line[:_LONGEST_COMMENT], self.delimiter, self.quotes), Row(0, [])).fields

    def fits(self, row: Row) -> bool:
        """Whether the row is as wide as the table, and more than a title in its first field."""
        is_a_title = self.width > 1 and row.extent == 1 and not is_number(row.fields[0])
        return row.extent <= self.width <= len(row.fields) and not is_a_title

    def rows(self, first_line: int) -> Iterator[Row]:
        """Every row from `first_line` on, one at a time, with all of the file's fields."""
        try:
            yield from rows_of(self.text, self.delimiter, self.quotes, first_line)
        except csv.Error:
            raise self.open_quote() from None

    def line_at(self, offset: int) -> int:
        """The line that the character at `offset` stands on."""
        return self.text.count("\n", 0, offset) + 1

    def first_gap(self, first_line: int) -> int | None:
        """The first line from `first_line` on that holds nothing, and has a filled one below it."""
        padding = f' \t"{self.delimiter}'
        empty_line = re.compile(f"^[{re.escape(padding)}]*\n", re.MULTILINE)
        end_of_data = len(self.text.rstrip(padding + "\n"))
        gap = empty_line.search(self.text, self.offset_of(first_line), end_of_data)
        return None if gap is None else self.line_at(gap.start()) - self.added_lines

    def first_row_of_empty_fields(self, first_line: int) -> int | None:
        """Unlike a blank line, such a row was written on purpose, even at an end of the data."""
        marks = re.escape(f'"{self.delimiter.strip(" ")}')
        empty_fields = re.compile(f"^ *+[{marks}][ {marks}]*+\n", re.MULTILINE)
        row = empty_fields.search(self.text, self.offset_of(first_line))
        return None if row is None else self.line_at(row.start()) - self.added_lines

    def offset_of(self, line: int) -> int:
        """Where in the text a line begins."""
        return sum(map(len, itertools.islice(lines_of(self.text), line - 1)))

    def open_quote(self) -> InputError:
        """The error for text that a parser gave up on."""
        fault = f"{self.source} has a stray quote, or a field of over {MAX_FIELD_CHARACTERS:,} characters"
        for number, line in enumerate(lines_of(self.text), 1):
            if line.count('"') % 2:
                fault = f"line {number} of {self.source} opens a quote that is never closed"
                break
        return InputError(f"{fault}; {remedy_for()}", argument="quotes")
