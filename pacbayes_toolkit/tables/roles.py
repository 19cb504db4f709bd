"""What a table's rows and columns are for: titles, the header, the layout, the ids and the value.

Each guess is made from the first rows and reported. Where two readings are plausible, there is an error instead.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..errors import InputError, unknown_name
from ..limits import MAX_AXES, check_limit
from ..text import counted
from .dialect import Dialect
from .fields import MISSING, is_fraction, is_number
from .names import key, role

Column = str | int


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the caller has said about a file. `read_table` describes the fields."""

    axes: int | None
    values: str
    layout: str | None
    ids: Sequence[Column] | None
    value: Column | None
    header: bool | None
    row_labels: bool | None
    like: Sequence[str]


def _shape(text: str) -> str:
    return re.sub(r"\d+", "9", text)


def _numeric(fields: Sequence[str]) -> bool:
    """Whether the fields are numbers, but for missing ones and a few mistakes."""
    filled = [field for field in fields if field.lower() not in MISSING]
    return bool(filled) and sum(map(is_number, filled)) > 0.7 * len(filled)


def _distinct(fields: Sequence[str]) -> bool:
    return all(fields) and len(set(fields)) == len(fields)


def _counting(fields: Sequence[str]) -> bool:
    return any(list(fields) == [str(start + step) for step in range(len(fields))] for start in (0, 1))


class Roles:
    """The reading of one table. `top` is its first row, which `header` may name the columns by."""

    def __init__(self, dialect: Dialect, wishes: Wishes, notes: list[str]) -> None:
        self._dialect, self._wishes, self.width = dialect, wishes, dialect.width
        rows, start = dialect.sample, 0
        named = [at for at, row in enumerate(rows[:12]) if dialect.fits(row) and self._known(row.fields) >= 2]
        start = next((at for at, row in enumerate(rows) if dialect.fits(row)), 0)
        if named and wishes.header is not False and not any(is_number(row.fields[0]) for row in rows[: named[0]]):
            start = named[0] if self._only_names(rows[named[0]].fields, rows[named[0] + 1 :]) else start
        self._body = [(row.fields + self.width * [""])[: self.width] for row in rows[start:]]
        self._top_line, self._titles = rows[start].line, rows[:start]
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
        asked = {key(each) for each in (*self._wishes.like, *self._asked()) if isinstance(each, str)}
        # A single letter names a column only in company: see `_has_header`.
        names = [field for field in fields if not is_number(field) and key(field)]
        return sum(key(name) in asked or (len(name) > 1 and role(name) is not None) for name in names)

    def _asked(self) -> list[Column]:
        return [*(self._wishes.ids or ()), *([] if self._wishes.value in (None, "none") else [self._wishes.value])]

    @staticmethod
    def _only_names(fields: Sequence[str], below: Sequence[object]) -> bool:
        return bool(below) and not any(map(is_number, fields))

    def _header_above(self) -> list[str] | None:
        """A header that is commented out, or that lacks the corner above the row labels, as R writes it."""
        if self._titles:
            fields = self._titles[-1].fields
            labelled = _distinct([row[0] for row in self._body]) and not any(map(is_number, fields))
            if len(fields) == self.width - 1 >= 3 and _distinct(fields) and labelled and _numeric(self._body[0][1:]):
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
        wishes, top, columns = self._wishes, self.top, self._columns
        roles = {role(name) for name in top if len(name) > 1}
        by_name = "value" in roles or {"first", "second"} <= roles or self._like_columns(top) is not None
        if wishes.row_labels is not None:
            return True
        if self._asked() or wishes.axes not in (2, None) or self.width < 3 or (by_name and self.width < 50):
            return False
        filled = [at for at in range(self.width) if top[at] or any(columns[at])]
        if len(filled) < 3 or not self._body:
            return False
        inner = [field for row in self._body[:50] for field in row[filled[1] :]]
        labelled = _distinct(columns[filled[0]]) and _distinct([top[at] for at in filled[1:]])
        if (
            len({_numeric(columns[at]) for at in filled[1:] if set(map(str.lower, columns[at])) - MISSING}) > 1
            and len(filled) < 50
        ):
            return False  # A matrix holds one kind of thing.
        alike = _numeric(inner) or len(set(inner)) <= min(12, len(inner) / 3)
        doubt = self._ambiguous("the columns are a matrix or ids with a value", "--layout wide, or --ids and --value")
        if labelled and not top[filled[0]]:
            if len(filled) < 6 and _counting(columns[filled[0]]) and len(self._body) > len(filled):
                raise doubt
            return True
        second = [field for field in columns[filled[1]] if field]
        if _numeric(inner) and any(map(is_fraction, second)):
            return True  # Ids are not fractions.
        numbers = all(map(is_number, top)) and _numeric(columns[0]) and _numeric(inner)
        if len(filled) <= 4:
            square = [top, *self._body]
            mirrored = numbers and len(square) == self.width and square == list(map(list, zip(*square, strict=True)))
            names = labelled and alike and len(filled) == 4 and not any(map(is_number, top))
            if mirrored or names:
                raise doubt
            return labelled and top[1:] == list(columns[0])
        if numbers and len(filled) <= 8 and len(self._body) > 3 * len(filled) and any(map(_times, columns)):
            raise doubt
        return (labelled and alike) or (
            _numeric(inner) and (_distinct(columns[filled[0]]) or _numeric(columns[filled[0]]))
        )

    def _has_header(self) -> bool:
        if self._wishes.header is not None or self._top_is_outside:
            return self._wishes.header is not False
        if self.wide:
            return self._has_column_labels()
        if any(isinstance(each, str) and not each.isdigit() for each in self._asked()):
            return True
        pairs = [(name, column) for name, column in zip(self.top, self._columns, strict=True) if name]
        seen = {field for row in self._body for field in row}
        numbers = [name for name, _ in pairs if is_number(name)]
        if self.width > 2 and self.top == list(map(str, range(self.width))) and not all(map(_numeric, self._columns)):
            return bool(self._body)  # pandas numbers the columns that have no name.
        if self._known(self.top) >= min(2, self.width) and not numbers:
            return True
        like_data = [
            name in seen or (_shape(name) != name and _shape(name) in map(_shape, column)) for name, column in pairs
        ]
        if numbers or any(like_data):
            return False
        if (
            self._known(self.top)
            or all(role(name) for name, _ in pairs)
            or any(_numeric(column) for _, column in pairs)
        ):
            return True
        if any(len(set(column)) <= len(column) / 10 for _, column in pairs if column):
            return True  # Such a column's values recur, and this one does not.
        raise self._ambiguous(f"line {self._top_line} is a header or data", "--header or --no-header")

    def _has_column_labels(self) -> bool:
        names, inner = self.top[1:], {field for row in self._body[:200] for field in row[1:]}
        if not _distinct(names) and (_numeric(names) or inner & set(names)):
            return False
        if not any(map(is_number, names)) or not _numeric(list(inner)):
            return not all(name in inner or name.lower() in MISSING for name in names)
        if not is_number(self.top[0]):
            first = self._columns[0]
            if not self.top[0] or _numeric(first):
                return _distinct(first)
            if _shape(self.top[0]) in map(_shape, first) or (not _counting(names) and inner & set(names)):
                return False
        elif not _counting(self.top):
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
        if not _numeric(first) or not _numeric(list(inner)):
            return any(field not in inner and field.lower() not in MISSING for field in first) and (
                _distinct(first) or _numeric(list(inner))
            )
        if not (self.header and _distinct(first) and all(field.isdigit() for field in first)):
            return False
        corner = self.top[0]
        if role(corner) or key(corner) in ("id", "name") or (_numeric(self.top[1:]) and not is_number(corner)):
            return True
        if _shape(corner) in map(_shape, self.top[1:]):
            return False
        raise self._ambiguous("the first column holds row labels or values", "--row-labels or --no-row-labels")

    @cached_property
    def names(self) -> list[str]:
        """The name of each column."""
        return [(self.header and self.top[at]) or f"column {at + 1}" for at in range(self.width)]

    def _like_columns(self, names: Sequence[str]) -> list[int | None] | None:
        """Where the columns of an earlier table stand, if all of its id columns are here."""
        keys, like = list(map(key, names)), list(map(key, self._wishes.like))
        found = [keys.index(name) if keys.count(name) == 1 else None for name in like]
        return found if found and None not in found[: self._wishes.axes] else None

    def _position(self, column: Column) -> int:
        for same in (str.strip, key):
            matches = [at for at, name in enumerate(self.names) if same(name) == same(str(column))]
            if len(matches) == 1 and not isinstance(column, int):
                return matches[0]
        if not str(column).isdecimal():
            raise unknown_name(f"single column of {self._dialect.source}", str(column), self.names)
        if not 1 <= int(column) <= self.width:
            raise InputError(f"{self._dialect.source} has the columns 1 to {self.width}, not {column}")
        return int(column) - 1

    def columns(self) -> tuple[list[int], int | None]:
        """The positions of the ids of a long table, and that of its value."""
        wishes = self._wishes
        ids = None if wishes.ids is None else [self._position(column) for column in wishes.ids]
        value = None if wishes.value in (None, "none") else self._position(wishes.value)
        wants_value = value is None and wishes.value != "none" and wishes.values != "none"
        if ids is None and (found := self._like_columns(self.names)):
            ids = found[: wishes.axes]  # type: ignore[assignment]
            value = found[-1] if wants_value and len(found) > (wishes.axes or 0) else value
        free = [at for at in range(self.width) if at not in (*(ids or ()), value) and self._is_candidate(at)]
        if wants_value and value is None:
            value = self._named("value", free)
        free = [at for at in free if at != value]
        if ids is None:
            ids, free = self._id_columns(free, wants_value and value is None)
        if wants_value and value is None and free and (wishes.ids is None or wishes.axes is not None):
            if len(free) > 1:
                raise self._unclear("which columns to use", "--value" if wishes.ids else "--ids and --value")
            value = free[0]
        check_limit(len(ids), MAX_AXES, "axes", "name fewer columns with --ids")
        if len({*ids, value}) <= len(ids):
            raise InputError("a column is named twice; give each of --ids and --value its own")
        return ids, value

    def _is_candidate(self, at: int) -> bool:
        name, column = self.top[at], self._columns[at]
        if self.header:
            return bool(name) and (role(name) != "extra" or self.width <= (self._wishes.axes or 2))
        return bool(name or any(column)) and not (at >= 3 and _times([name, *column]))

    def _named(self, wanted: str, free: Sequence[int]) -> int | None:
        matches = [at for at in free if self.header and role(self.top[at]) == wanted]
        if len(matches) > 1:
            raise self._unclear(f"which of {' and '.join(self.top[at] for at in matches)} to use", "--ids and --value")
        return matches[0] if matches else None

    def _id_columns(self, free: list[int], value_is_among_them: bool) -> tuple[list[int], list[int]]:
        axes, source = self._wishes.axes, self._dialect.source
        if axes == 2 or (axes is None and len(free) == 2):
            first, second = self._named("first", free), self._named("second", free)
            if first is not None and second is not None:
                return [first, second], [at for at in free if at not in (first, second)]
        if axes is None:
            numeric = [at for at in free if _numeric(self._columns[at] or self.top[at : at + 1])]
            counts = value_is_among_them and len(free) > 2 and free[-1] in numeric
            if value_is_among_them and len(free) > 3 and numeric not in ([], free[-1:]):
                raise self._unclear("which columns are the axes", "--ids, and --value if one holds counts")
            axes = max(len(free) - counts, 1)
        if len(free) < axes:
            raise InputError(
                f"{source} needs {counted(axes, 'column')} of ids, but has {len(free)} to spare when split at each "
                f"{self._dialect.name}; check the file, or give --delimiter or --ids"
            )
        if self.header and len(free) > axes + value_is_among_them and self._wishes.values != "none":
            raise self._unclear("which columns to use", "--ids and --value" if axes else "--value")
        return free[:axes], free[axes:]

    def _unclear(self, doubt: str, flags: str) -> InputError:
        names = ", ".join(f"{name:.30}" for name in self.names[:20]) if self.header else f"1 to {self.width}"
        return InputError(f"cannot tell {doubt} in {self._dialect.source}; give {flags} (its columns are {names})")


def _times(fields: Sequence[str]) -> bool:
    """Whether the fields are dates or Unix times."""
    return all(re.fullmatch(r"\d{9,13}|\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([T ].*)?", field) for field in fields if field)
