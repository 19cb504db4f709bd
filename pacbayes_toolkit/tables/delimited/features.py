"""The columns of a long table that describe each example, for a model that learns from features."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..._support.arrays import Items, Texts
from ...errors import InputError
from .blocks import Block
from .columns import Columns, check_distinct
from .fields import Values, Where
from .names import is_an_index
from .opening import Opening
from .wishes import Wishes


def ids_and_value_beside_features(columns: Columns, wishes: Wishes) -> tuple[list[int], int | None]:
    """Neither is guessed, since any column could be a feature."""
    ids, value = columns.asked_for()
    if ids is None:
        ids = wishes.ids_like(columns.names) or []
    if wishes.seeks_value:
        value = wishes.value_like(columns.names)
        if value is None:
            raise columns.unclear("which column to predict", "--value")
    check_distinct(ids, value)
    return ids, value


class Features:
    """Collects the columns of features, if any were asked for. Those that are `taken` hold the ids and the value."""

    def __init__(self, opening: Opening, columns: Columns, taken: Sequence[int | None]) -> None:
        kinds = _kinds_by_position(opening, columns, taken)
        self.positions = list(kinds)
        self._names = {at: columns.names[at] for at in kinds}
        self._parsers = {at: Values(kinds[at], opening.wishes.decimal, opening.dialect.delimiter) for at in kinds}
        self._parts: dict[int, list[Items]] = {at: [] for at in kinds}
        for name, count in Counter(self._names.values()).items():
            if count > 1:
                raise InputError(f"{opening.dialect.source} has {count} columns named {name!r:.40}; rename them")

    def add(self, fields: Mapping[int, Texts], block: Block) -> None:
        """Take the next block, whose `fields` are given by column."""
        for at, parser in self._parsers.items():
            where = _in_column(block, self._names[at])
            values, present = parser.optional(fields[at], where, "write the whole column as words if it holds labels")
            self._parts[at].append(np.where(present, values, np.nan))

    def finish(self) -> pd.DataFrame | None:
        """Floats or text, with NaN for a missing entry."""
        if not self.positions:
            return None
        columns = {self._names[at]: np.concatenate(parts) for at, parts in self._parts.items()}
        return pd.DataFrame({name: pd.Series(column, dtype=column.dtype) for name, column in columns.items()})


def _kinds_by_position(opening: Opening, columns: Columns, taken: Sequence[int | None]) -> dict[int, str]:
    wanted = opening.wishes.features
    if not wanted:
        return {}
    if isinstance(wanted, Mapping):
        kinds = {columns.position(name): kind for name, kind in wanted.items()}
        if len(kinds) < len(wanted) or taken[-1] in kinds:
            raise InputError("a column is named twice; give the value and each feature its own")
        return kinds
    free = [at for at, name in enumerate(columns.names) if at not in taken and not is_an_index(name)]
    kinds = {at: "auto" for at in free if not columns.is_blank(at)}
    if not kinds:
        raise InputError(f"{opening.dialect.source} has no column left for features; check it, or give --delimiter")
    return kinds


def _in_column(block: Block, name: str) -> Where:
    return lambda row: f"{block.where(row)}, in {name:.40},"
