"""The columns of a long table that describe each example, for a model that learns from features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ..._support.arrays import Items, Texts
from ..._support.text import counted
from ...errors import InputError
from .blocks import Block
from .columns import Columns, check_distinct
from .names import is_an_index, number_of_unnamed, unnamed
from .opening import Opening
from .values import Values, Where, as_missing
from .wishes import Wishes


def line_up_with_an_earlier_table(columns: Columns, wishes: Wishes, source: str) -> None:
    """Columns without a header go by their places, so a file of another width would be read with them shifted.

    One that is read for its features alone may lack just the value column, and the others then keep their names.
    """
    if not isinstance(wishes.features, Mapping) or not wishes.like:
        return
    numbers = [number_of_unnamed(name) for name in (*wishes.features, *wishes.like)]
    if numbers[0] is None:
        raise InputError(
            f"{source} needs a header, to match its columns with the first table's; add one, or give --header"
        )
    used = sorted(set(filter(None, numbers)))
    earlier = [unnamed(number - 1) for number in (used if wishes.drop else range(1, used[-1] + 1))]
    without_the_value = [name for name in earlier if name != wishes.like[-1]]
    if wishes.values == "none" and len(columns.names) == len(without_the_value):
        columns.names = without_the_value
    elif len(columns.names) == len(earlier):
        columns.names = earlier
    else:
        raise InputError(
            f"{source} has {counted(len(columns.names), 'column')} and no header, where the first table had "
            f"{len(earlier)}; give it the same columns in the same order"
        )


def ids_and_value_beside_features(columns: Columns, wishes: Wishes) -> tuple[list[int], int | None]:
    """Neither is guessed, since any column could be a feature."""
    ids, value = columns.asked_for()
    if ids is None:
        ids = wishes.ids_like(columns.names) or []
    if wishes.seeks_value:
        value = wishes.value_like(columns.names)
        if value is None and wishes.like and wishes.like[-1]:
            value = columns.position(wishes.like[-1])
        if value is None:
            raise columns.unclear("which column to predict", "--value")
    check_distinct(ids, value)
    return ids, value


class Features:
    """Collects the columns of features, if any were asked for."""

    def __init__(self, opening: Opening, columns: Columns, ids: Sequence[int], value: int | None) -> None:
        kinds = _kinds_by_position(opening, columns, ids, value)
        self.positions = list(kinds)
        wishes = opening.wishes
        wanted = wishes.features
        # Columns keep the names that they were asked for by, although a file may write those in another case.
        names = list(wanted) if isinstance(wanted, Mapping) else [columns.names[at] for at in kinds]
        self._names = dict(zip(kinds, names, strict=True))
        self._parsers = {
            at: Values(kinds[at], wishes.decimal, opening.dialect.delimiter, wishes.missing) for at in kinds
        }
        self._parts: dict[int, list[Items]] = {at: [] for at in kinds}
        for name, count in Counter(self._names.values()).items():
            if count > 1:
                raise InputError(f"{opening.dialect.source} has {count} columns named {name!r:.40}; rename them")

    def add(self, fields: Mapping[int, Texts], block: Block) -> None:
        """Take the next block, whose `fields` are given by column."""
        for at, parser in self._parsers.items():
            where = _in_column(block, self._names[at])
            values, present = parser.optional(fields[at], where, partial(_advice, fields[at]))
            self._parts[at].append(np.where(present, values, np.nan))

    def finish(self) -> pd.DataFrame | None:
        """Floats or text, with NaN for a missing entry."""
        if not self.positions:
            return None
        columns = {self._names[at]: np.concatenate(parts) for at, parts in self._parts.items()}
        return pd.DataFrame({name: pd.Series(column, dtype=column.dtype) for name, column in columns.items()})


def _kinds_by_position(opening: Opening, columns: Columns, ids: Sequence[int], value: int | None) -> dict[int, str]:
    wanted = opening.wishes.features
    if not wanted:
        return {}
    if isinstance(wanted, Mapping):
        kinds = dict(zip(columns.positions(wanted), wanted.values(), strict=True))
        if len(kinds) < len(wanted) or value in kinds:
            raise InputError("a column is named twice; give the value and each feature its own")
        return kinds
    free = [at for at, name in enumerate(columns.names) if at not in (*ids, value) and not is_an_index(name)]
    kinds = {at: "auto" for at in free if not columns.is_blank(at)}
    if not kinds:
        raise InputError(f"{opening.dialect.source} has no column left for features; check it, or give --delimiter")
    return kinds


def _advice(fields: Texts, row: int) -> str:
    return f"{as_missing(fields[row])}, or write the whole column as words if it holds labels"


def _in_column(block: Block, name: str) -> Where:
    return lambda row: f"{block.where(row)}, in {name:.40},"
