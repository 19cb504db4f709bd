"""Which columns of a long table hold the ids, and which the value."""

from collections.abc import Sequence

from ..._support.limits import MAX_AXES, check_limit
from ..._support.text import counted
from ...errors import InputError, unknown_name
from .fields import SHEET_ERRORS, are_times, mostly_numbers
from .names import key, role, unnamed
from .opening import Opening
from .wishes import Column

_USUAL_AXES = 2
_USUAL_COLUMNS = 3  # Two ids and a value. Times beyond them are an extra, and times among them may be either.
_MOST_NAMES_LISTED = 20


class Columns:
    """The columns of a table whose top row is a `header`, or is not. Positions count from 0."""

    def __init__(self, opening: Opening, header: bool) -> None:
        self._wishes = opening.wishes
        self._dialect = opening.dialect
        self._top = opening.top
        self._samples = opening.columns
        self._header = header
        self.names = [name if header and name else unnamed(at) for at, name in enumerate(opening.top)]

    def position(self, column: Column) -> int:
        """Where the column of this name or number stands."""
        if isinstance(column, str):
            for compared in (str.strip, key):
                matches = [at for at, name in enumerate(self.names) if compared(name) == compared(column)]
                if len(matches) == 1:
                    return matches[0]
        if not str(column).isdecimal():
            raise unknown_name(f"single column of {self._dialect.source}", str(column), self.names)
        if not 1 <= int(column) <= len(self.names):
            raise InputError(f"{self._dialect.source} has the columns 1 to {len(self.names)}, not {column}")
        return int(column) - 1

    def asked_for(self) -> tuple[list[int] | None, int | None]:
        """The positions of the ids and of the value, as far as the caller has named them."""
        wishes = self._wishes
        ids = None if wishes.ids is None else [self.position(column) for column in wishes.ids]
        value = None if wishes.value is None or wishes.value == "none" else self.position(wishes.value)
        return ids, value

    def chosen(self) -> tuple[list[int], int | None]:
        """The positions of the ids and of the value: as asked for, as in an earlier table, by name, or by place."""
        wishes = self._wishes
        ids, value = self.asked_for()
        if ids is None:
            ids = wishes.ids_like(self.names)
            if ids is not None and wishes.seeks_value:
                value = wishes.value_like(self.names)
        taken = (*(ids or ()), value)
        free = [at for at in range(len(self.names)) if at not in taken and self._is_candidate(at)]
        if wishes.seeks_value and value is None:
            value = self._with_role("value", free)
            free = _without([value], free)
        value_is_free = wishes.seeks_value and value is None
        if ids is None:
            ids = self._id_columns(free, value_is_free)
            free = _without(ids, free)
        # Where ids are named and any number of axes will do, the other columns are just not wanted.
        if value_is_free and free and (wishes.ids is None or wishes.axes is not None):
            value = self._last_free_column(free, ids)
        check_distinct(ids, value)
        return ids, value

    def is_blank(self, at: int) -> bool:
        """Whether a column is no part of the table: it has no name under a header, or else holds nothing."""
        name = self._top[at]
        filled_below = any(self._samples[at])
        if name in SHEET_ERRORS and not filled_below:  # A sum or the like, beside the table.
            return True
        return not name and (self._header or not filled_below)

    def unclear(self, doubt: str, flags: str) -> InputError:
        """The error for columns that need to be named."""
        names = f"1 to {len(self.names)}"
        if self._header:
            names = ", ".join(f"{name:.30}" for name in self.names[:_MOST_NAMES_LISTED])
        return InputError(f"cannot tell {doubt} in {self._dialect.source}; give {flags} (its columns are {names})")

    def _is_candidate(self, at: int) -> bool:
        if self.is_blank(at):
            return False
        if self._header:
            none_to_spare = len(self.names) <= (self._wishes.axes or _USUAL_AXES)
            return role(self._top[at]) != "extra" or none_to_spare
        return at < _USUAL_COLUMNS or not self._holds_times(at)

    def _holds_times(self, at: int) -> bool:
        return are_times([self._top[at], *self._samples[at]])

    def _with_role(self, wanted: str, free: Sequence[int]) -> int | None:
        matches = [at for at in free if self._header and role(self._top[at]) == wanted]
        if len(matches) > 1:
            raise self.unclear(f"which of {' and '.join(self._top[at] for at in matches)} to use", "--ids and --value")
        return matches[0] if matches else None

    def _id_columns(self, free: list[int], value_is_free: bool) -> list[int]:
        axes = self._wishes.axes
        if axes == _USUAL_AXES or (axes is None and len(free) == _USUAL_AXES):
            first = self._with_role("first", free)
            second = self._with_role("second", free)
            if first is not None and second is not None:
                return [first, second]
        if axes is None:
            axes = self._axes_among(free, value_is_free)
        if len(free) < axes:
            raise InputError(
                f"{self._dialect.source} needs {counted(axes, 'column')} of ids, but has {len(free)} to spare when "
                f"split at each {self._dialect.name}; check the file, or give --delimiter or --ids"
            )
        wanted = axes + 1 if value_is_free else axes
        nothing_to_guess = axes == 0 and not self._wishes.seeks_value
        if self._header and len(free) > wanted and self._wishes.values != "none" and not nothing_to_guess:
            raise self.unclear("which columns to use", "--ids and --value" if axes else "--value")
        return free[:axes]

    def _axes_among(self, free: list[int], value_is_free: bool) -> int:
        """Every free column is an axis, but for a last one of counts."""
        if not value_is_free or len(free) <= _USUAL_AXES:
            return max(len(free), 1)
        numeric = [at for at in free if mostly_numbers(self._samples[at] or [self._top[at]])]
        if len(free) > _USUAL_COLUMNS and numeric not in ([], [free[-1]]):
            raise self.unclear("which columns are the axes", "--ids, and --value if one holds counts")
        return len(free) - 1 if free[-1] in numeric else len(free)

    def _last_free_column(self, free: list[int], ids: list[int]) -> int:
        if len(free) > 1:
            ids_were_guessed = bool(ids) and not self._wishes.ids
            flags = "--ids and --value" if ids_were_guessed else "--value, with one observation on each row"
            raise self.unclear("which columns to use", flags)
        (value,) = free
        if ids and not self._header and self._holds_times(value):
            without = f"--ids {','.join(str(at + 1) for at in ids)} --value none"
            raise InputError(
                f"column {value + 1} of {self._dialect.source} seems to hold times; give {without} to leave it "
                f"out, or --value {value + 1} if it holds the values"
            )
        return value


def check_distinct(ids: Sequence[int], value: int | None) -> None:
    """Raise `InputError` if a column has two uses, or there are too many axes."""
    check_limit(len(ids), MAX_AXES, "axes", "name fewer columns with --ids")
    if len(set(ids)) < len(ids) or value in ids:
        raise InputError("a column is named twice; give each of --ids and --value its own")


def _without(taken: Sequence[int | None], free: Sequence[int]) -> list[int]:
    return [at for at in free if at not in taken]
