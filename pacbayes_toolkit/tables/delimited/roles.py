"""What a table's first rows and column are for: titles, the header and the layout.

Each guess is made from the first rows and reported. Where two readings are plausible, there is an error instead.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from ..._support.text import counted
from ...errors import InputError
from .columns import Columns, Wishes
from .dialect import Dialect
from .fields import MISSING, SHEET_ERRORS, are_times, is_fraction, is_number, mostly_numbers
from .names import key, role


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", text)


def _distinct(fields: Sequence[str]) -> bool:
    return all(fields) and len(set(fields)) == len(fields)


def _counting(fields: Sequence[str]) -> bool:
    return any(list(fields) == [str(start + step) for step in range(len(fields))] for start in (0, 1))


def _rising(fields: Sequence[str]) -> bool:
    return all(map(str.isdecimal, fields)) and list(fields) == sorted(fields, key=lambda field: (len(field), field))


class Roles:
    """The reading of one table. `top` is its first row, which `header` may name the columns by."""

    def __init__(self, dialect: Dialect, wishes: Wishes, notes: list[str]) -> None:
        self._dialect = dialect
        self._wishes = wishes
        self.width = dialect.width
        rows = dialect.sample
        start = 0
        named = [at for at, row in enumerate(rows[:12]) if dialect.fits(row) and self._known(row.fields) >= 2]
        start = next((at for at, row in enumerate(rows) if dialect.fits(row)), 0)
        if named and wishes.header is not False and not any(is_number(row.fields[0]) for row in rows[: named[0]]):
            start = named[0] if self._only_names(rows[named[0]].fields, rows[named[0] + 1 :]) else start
        self._body = [(row.fields + self.width * [""])[: self.width] for row in rows[start:]]
        self._top_line = rows[start].line
        self._titles = rows[:start]
        above = self._header_above() if start not in named and wishes.header is not False else None
        self._top_is_outside = above is not None
        self.top = self._body.pop(0) if above is None else above
        self._next_line = rows[start + 1].line if len(rows) > start + 1 else 0
        self.wide = self._is_wide() if wishes.layout is None else wishes.layout == "wide"
        self.header = self._has_header()
        self._check_titles(notes)

    @property
    def first_line(self) -> int:
        """The line on which the data begin."""
        if not self.header or self._top_is_outside:
            return self._top_line
        if not self._next_line:
            raise InputError(f"{self._dialect.source} has a header but no data; check the file, or give --no-header")
        return self._next_line

    def _known(self, fields: Sequence[str]) -> int:
        asked = {key(each) for each in (*self._wishes.like, *self._wishes.named) if isinstance(each, str)}
        # A single letter names a column only in company: see `_has_header`.
        names = [field for field in fields if not is_number(field) and key(field)]
        return sum(key(name) in asked or (len(name) > 1 and role(name) is not None) for name in names)

    @staticmethod
    def _only_names(fields: Sequence[str], below: Sequence[object]) -> bool:
        return bool(below) and not any(map(is_number, fields))

    def _header_above(self) -> list[str] | None:
        """A header that is commented out, or that lacks the corner above the row labels, as R writes it."""
        if self._titles:
            fields = self._titles[-1].fields
            labelled = _distinct([row[0] for row in self._body]) and not any(map(is_number, fields))
            if (
                len(fields) == self.width - 1 >= 3
                and _distinct(fields)
                and labelled
                and mostly_numbers(self._body[0][1:])
            ):
                return ["", *self._titles.pop().fields]
        elif self._dialect.comments:
            fields = self._dialect.split(self._dialect.comments[-1])
            if len(fields) == self.width and self._known(fields) >= 2:
                return fields
        return None

    def _check_titles(self, notes: list[str]) -> None:
        for row in self._titles:
            like_data = is_number(row.fields[0]) or any(row.fields[0] == other[0] for other in self._body)
            if like_data and row.fields[0] and (row.extent > 1 or is_number(row.fields[0])):
                raise InputError(
                    f"line {row.line} of {self._dialect.source} has {counted(row.extent, 'field')} where the table has "
                    f"{self.width}; mend it, or give --skip {row.line} if it is a title"
                )
        if self._titles:
            first = " ".join(filter(None, self._titles[0].fields))
            notes.append(f"skipped {counted(len(self._titles), 'title line')}, from {first!r:.50}")

    @cached_property
    def _columns(self) -> list[Sequence[str]]:
        return list(zip(*self._body, strict=True)) or [() for _ in self.top]

    def _ambiguous(self, doubt: str, flags: str) -> InputError:
        return InputError(f"cannot tell whether {doubt} in {self._dialect.source}; give {flags}")

    def _is_wide(self) -> bool:
        wishes = self._wishes
        top = self.top
        columns = self._columns
        roles = {role(name) for name in top if len(name) > 1}
        by_name = "value" in roles or {"first", "second"} <= roles or self._wishes.like_columns(top) is not None
        if wishes.row_labels is not None:
            return True
        if self._wishes.named or wishes.axes not in (2, None) or self.width < 3 or (by_name and self.width < 50):
            return False
        filled = [at for at in range(self.width) if top[at] or any(columns[at])]
        if len(filled) < 3 or not self._body:
            return False
        inner = [field for row in self._body[:50] for field in row[filled[1] :]]
        labelled = _distinct(columns[filled[0]]) and _distinct([top[at] for at in filled[1:]])
        if (
            len({mostly_numbers(columns[at]) for at in filled[1:] if set(map(str.lower, columns[at])) - MISSING}) > 1
            and len(filled) < 50
        ):
            return False  # A matrix holds one kind of thing.
        alike = mostly_numbers(inner) or len(set(inner)) <= min(12, len(inner) / 3)
        doubt = self._ambiguous("the columns are a matrix or ids with a value", "--layout wide, or --ids and --value")
        if labelled and not top[filled[0]]:
            if len(filled) < 6 and _counting(columns[filled[0]]) and len(self._body) > len(filled):
                raise doubt
            return True
        second = [field for field in columns[filled[1]] if field]
        if mostly_numbers(inner) and any(map(is_fraction, second)):
            return True  # Ids are not fractions.
        numbers = all(map(is_number, top)) and mostly_numbers(columns[0]) and mostly_numbers(inner)
        if len(filled) <= 4:
            square = [top, *self._body]
            mirrored = numbers and len(square) == self.width and square == list(map(list, zip(*square, strict=True)))
            names = labelled and alike and len(filled) == 4 and not any(map(is_number, top))
            if mirrored or names:
                raise doubt
            return labelled and top[1:] == list(columns[0])
        if numbers and len(filled) <= 8 and len(self._body) > 3 * len(filled) and any(map(are_times, columns)):
            raise doubt
        return (labelled and alike) or (
            mostly_numbers(inner) and (_distinct(columns[filled[0]]) or mostly_numbers(columns[filled[0]]))
        )

    def _has_header(self) -> bool:
        if self._wishes.header is not None or self._top_is_outside:
            return self._wishes.header is not False
        if self.wide:
            return self._has_column_labels()
        if any(isinstance(each, str) and not each.isdigit() for each in self._wishes.named):
            return True
        named = zip(self.top, self._columns, strict=True)
        pairs = [(name, column) for name, column in named if name and name not in SHEET_ERRORS]
        seen = {field for row in self._body for field in row}
        numbers = [name for name, _ in pairs if is_number(name)]
        if (
            self.width > 2
            and self.top == list(map(str, range(self.width)))
            and not all(map(mostly_numbers, self._columns))
        ):
            return bool(self._body)  # pandas numbers the columns that have no name.
        if self._known(self.top) >= min(2, self.width) and not numbers:
            return True
        like_data = [
            name in seen or (_shape(name) != name and _shape(name) in map(_shape, column)) for name, column in pairs
        ]
        if numbers or any(like_data) or all(name.lower() in MISSING for name, _ in pairs):
            return False
        if (
            self._known(self.top)
            or all(role(name) for name, _ in pairs)
            or any(mostly_numbers(column) for _, column in pairs)
        ):
            return True
        if any(len(set(column)) <= len(column) / 10 for _, column in pairs if column):
            return True  # Such a column's values recur, and this one does not.
        raise self._ambiguous(f"line {self._top_line} is a header or data", "--header or --no-header")

    def _has_column_labels(self) -> bool:
        if not SHEET_ERRORS.isdisjoint(self.top[1:]):
            return False
        names = self.top[1:]
        inner = {field for row in self._body[:200] for field in row[1:]}
        if not _distinct(names) and (mostly_numbers(names) or inner & set(names)):
            return False
        if mostly_numbers(names) and any(map(is_fraction, names)) and mostly_numbers(self._columns[0]):
            return False
        if not any(map(is_number, names)) or not mostly_numbers(list(inner)):
            return not all(name in inner or name.lower() in MISSING for name in names)
        corner = self.top[0]
        first = self._columns[0]
        if is_number(corner):
            if not _counting(self.top):
                return False
        elif corner and corner.lower() in MISSING and mostly_numbers(first):
            return False
        elif not corner or mostly_numbers(first):
            if mostly_numbers(first) and (any(map(is_fraction, first)) or not _distinct(first)):
                return False  # The corner is a missing value, or a mistake.
            if _rising(names) or not mostly_numbers(first) or (corner.isidentifier() and corner.lower() != "inf"):
                return True
        elif _shape(corner) in map(_shape, first) or (not _counting(names) and inner & set(names)):
            return False
        if _counting(names) and len(names) > 10:
            return True
        raise self._ambiguous(f"line {self._top_line} holds column labels or values", "--header or --no-header")

    def has_row_labels(self) -> bool:
        """Whether the first column of a wide table holds labels."""
        if self._wishes.row_labels is not None:
            return self._wishes.row_labels
        first = [*([] if self.header else self.top[:1]), *self._columns[0]]
        inner = {field for row in self._body[:200] for field in row[1:]} | set([] if self.header else self.top[1:])
        if self.header and not self.top[0]:
            return True
        if not mostly_numbers(first) or not mostly_numbers(list(inner)):
            return any(field not in inner and field.lower() not in MISSING for field in first) and (
                _distinct(first) or mostly_numbers(list(inner))
            )
        if not self.header and len(first) > 10 and _distinct(first) and _rising(first):
            raise self._ambiguous("the first column holds row labels or values", "--row-labels or --no-row-labels")
        if not (self.header and _distinct(first) and all(field.isdigit() for field in first)):
            return False
        corner = self.top[0]
        if role(corner) or key(corner) in ("id", "name") or (mostly_numbers(self.top[1:]) and not is_number(corner)):
            return True
        if _shape(corner) in map(_shape, self.top[1:]):
            return False
        raise self._ambiguous("the first column holds row labels or values", "--row-labels or --no-row-labels")

    def may_be_numbered_by_pandas(self) -> bool:
        """Whether a lone column begins with 0, and goes on as pandas writes floats and booleans: never as 0 or 1."""
        return self.top == ["0"] and bool(self._body) and not any(map(str.isdigit, self._columns[0]))

    def long_columns(self) -> Columns:
        """The columns of a long table."""
        return Columns(self._dialect, self._wishes, self.top, self._columns, self.header)
