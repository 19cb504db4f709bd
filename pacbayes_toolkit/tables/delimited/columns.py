"""Which columns of a long table hold the ids, and which the value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..._support.limits import MAX_AXES, check_limit
from ..._support.text import counted
from ...errors import InputError, unknown_name
from .dialect import Dialect
from .fields import SHEET_ERRORS, are_times, mostly_numbers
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

    @property
    def named(self) -> list[Column]:
        """The columns that were asked for."""
        return [each for each in (*(self.ids or ()), self.value) if each is not None and each != "none"]

    def like_columns(self, names: Sequence[str]) -> list[int | None] | None:
        """Where the columns of an earlier table stand, if all of its id columns are here."""
        keys = list(map(key, names))
        like = list(map(key, self.like))
        found = [keys.index(name) if keys.count(name) == 1 else None for name in like]
        return found if found and None not in found[: self.axes] else None


class Columns:
    """`top` is the first row, which is a `header` or not, and `columns` holds a sample of the fields below it."""

    def __init__(
        self, dialect: Dialect, wishes: Wishes, top: Sequence[str], columns: Sequence[Sequence[str]], header: bool
    ) -> None:
        self._dialect = dialect
        self._wishes = wishes
        self._columns = columns
        self.top = top
        self.header = header
        self.width = dialect.width

    @cached_property
    def names(self) -> list[str]:
        """The name of each column."""
        return [(self.header and self.top[at]) or f"column {at + 1}" for at in range(self.width)]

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

    def chosen(self) -> tuple[list[int], int | None]:
        """The positions of the ids of a long table, and that of its value."""
        wishes = self._wishes
        ids = None if wishes.ids is None else [self._position(column) for column in wishes.ids]
        value = None if wishes.value in (None, "none") else self._position(wishes.value)
        wants_value = value is None and wishes.value != "none" and wishes.values != "none"
        if ids is None and (found := wishes.like_columns(self.names)):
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
                flags = "--ids and --value" if ids and not wishes.ids else "--value, with one observation on each row"
                raise self._unclear("which columns to use", flags)
            value = free[0]
            if ids and not self.header and are_times([self.top[value], *self._columns[value]]):
                without = f"--ids {','.join(str(at + 1) for at in ids)} --value none"
                raise InputError(
                    f"column {value + 1} of {self._dialect.source} seems to hold times; give {without} to leave it "
                    f"out, or --value {value + 1} if it holds the values"
                )
        check_limit(len(ids), MAX_AXES, "axes", "name fewer columns with --ids")
        if len({*ids, value}) <= len(ids):
            raise InputError("a column is named twice; give each of --ids and --value its own")
        return ids, value

    def _is_candidate(self, at: int) -> bool:
        name = self.top[at]
        column = self._columns[at]
        if name in SHEET_ERRORS and not any(column):  # A sum or the like, beside the table.
            return False
        if self.header:
            return bool(name) and (role(name) != "extra" or self.width <= (self._wishes.axes or 2))
        return bool(name or any(column)) and not (at >= 3 and are_times([name, *column]))

    def _named(self, wanted: str, free: Sequence[int]) -> int | None:
        matches = [at for at in free if self.header and role(self.top[at]) == wanted]
        if len(matches) > 1:
            raise self._unclear(f"which of {' and '.join(self.top[at] for at in matches)} to use", "--ids and --value")
        return matches[0] if matches else None

    def _id_columns(self, free: list[int], value_is_among_them: bool) -> tuple[list[int], list[int]]:
        axes = self._wishes.axes
        source = self._dialect.source
        if axes == 2 or (axes is None and len(free) == 2):
            first = self._named("first", free)
            second = self._named("second", free)
            if first is not None and second is not None:
                return [first, second], [at for at in free if at not in (first, second)]
        if axes is None:
            numeric = [at for at in free if mostly_numbers(self._columns[at] or self.top[at : at + 1])]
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
