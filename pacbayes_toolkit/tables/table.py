"""The one form that every file and array is brought into."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .._support.checks import Array
from .._support.limits import MAX_AXES, MAX_IDS, check_limit
from .._support.text import counted
from ..errors import InputError
from ..evidence import Condition


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """Rows of ids with a value.

    - `ids` lists each axis's distinct ids, and `codes` holds each row's position in those lists.
    - `values` is an array of floats, an array of label objects, or None if the rows have no value.
    - `columns` names the axes, and `value_column` the value.
    - `layout` is "long" for listed rows; "wide" for a matrix, whose empty entries are left out; "sparse" for a
      sparse matrix or a graph. The last two declare their ids, so an id need not occur in any row.
    - `directed` is set if the source says whether its pairs are ordered.
    - `notes` says what was read and skipped, and `lines` where in `source` each row stood.
    - `labelled` is set if a matrix names its ids, which may then be just those that occurred.
    - `conditions` are the reader's doubts. A model must pass them on in the `Provenance` of its evidence.
    """

    ids: tuple[Array, ...]
    codes: tuple[Array, ...]
    values: Array | None = None
    columns: tuple[str, ...] = ()
    value_column: str | None = None
    layout: str = "long"
    directed: bool | None = None
    source: str | None = None
    lines: Array | None = None
    notes: tuple[str, ...] = ()
    labelled: bool = False
    conditions: tuple[Condition, ...] = ()

    def __post_init__(self) -> None:
        check_limit(len(self.ids), MAX_AXES, "axes", "use fewer id columns")
        for ids in self.ids:
            check_limit(len(ids), MAX_IDS, "ids on one axis", "use a part of the data")
        if not self.columns:
            usual = ("row", "column") if len(self.ids) == 2 else (f"axis {axis}" for axis in range(len(self.ids)))
            object.__setattr__(self, "columns", tuple(usual))

    @classmethod
    def from_columns(cls, id_columns: Sequence[Any], /, **fields: Any) -> Self:
        """A long table from one sequence of ids for each axis. The ids are sorted, so row order does not matter."""
        check_limit(len(id_columns), MAX_AXES, "axes", "use fewer id columns")
        encoded = [_encoded(column) for column in id_columns]
        return cls(ids=tuple(ids for ids, _ in encoded), codes=tuple(codes for _, codes in encoded), **fields)

    @classmethod
    def from_graph(cls, graph: Any, /, weight: str = "weight", **fields: Any) -> Self:
        """The edges of a NetworkX graph, on its nodes in their order, with their `weight` if any has one."""
        position = {node: row for row, node in enumerate(graph)}
        nodes = pd.Series(list(graph), dtype=None if position else object).to_numpy()
        edges = list(graph.edges(data=weight))
        codes = tuple(np.array([position[edge[end]] for edge in edges], dtype=np.int32) for end in range(2))
        weights = pd.Series([1.0 if value is None else value for *_, value in edges]).to_numpy()
        if weights.dtype.kind in "biu":
            weights = weights.astype(float)
        weighted = sum(value is not None for *_, value in edges)
        values = weights if weighted else None
        if 0 < weighted < len(edges):
            doubt = f"the weight was taken to be 1 on {counted(len(edges) - weighted, 'edge')} without one"
            fields["conditions"] = (*fields.get("conditions", ()), Condition(doubt, "give every edge a weight"))
        return cls(
            ids=(nodes, nodes), codes=codes, values=values, layout="sparse", directed=graph.is_directed(), **fields
        )

    def __len__(self) -> int:
        return len(self.codes[0])

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of ids on each axis."""
        return tuple(map(len, self.ids))

    def take(self, rows: Any) -> Self:
        """Some of the rows, by mask or position, with the same lists of ids."""
        values, lines = (None if column is None else column[rows] for column in (self.values, self.lines))
        return replace(self, codes=tuple(codes[rows] for codes in self.codes), values=values, lines=lines)

    def positions(self, axis: int, known: Array) -> Array:
        """Where each id of `axis` stands in `known`, or −1. Ids are compared as text, so 7, 7.0 and "7" match."""
        ids = self.ids[axis]
        if not (ids.dtype.kind == known.dtype.kind == "i"):
            ids = as_text(ids)
            known = as_text(known)
        return np.asarray(pd.Index(known).get_indexer(pd.Index(ids)), dtype=np.int32)

    def numbers(self, low: float = -np.inf, high: float = np.inf, remedy: str = "mend it") -> Array:
        """The values, which must be finite numbers from `low` to `high`. An error names the first row at fault."""
        if self.values is None:
            raise InputError(f"{self.source or 'the table'} has no column of values; choose one with --value")
        values = (
            self.values if self.values.dtype.kind == "f" else pd.to_numeric(self.values, errors="coerce").astype(float)
        )
        if not (finite := np.isfinite(values)).all():
            row = int(finite.argmin())
            raise InputError(f"{self.where(row)} has {self.values[row]!s:.40}, not a finite number; mend or remove it")
        if len(values) and (values.min() < low or values.max() > high):
            row = int(((values < low) | (values > high)).argmax())
            raise InputError(f"{self.where(row)} has {values[row]:g}, outside [{low:g}, {high:g}]; {remedy}")
        return np.asarray(values)

    def where(self, row: int) -> str:
        """Where a row came from, for a message."""
        if self.lines is not None:
            return f"line {self.lines[row]} of {self.source}"
        ids = ", ".join(f"{ids[codes[row]]!s:.40}" for ids, codes in zip(self.ids, self.codes, strict=True))
        return f"the entry ({ids}){f' of {self.source}' if self.source else ''}"

    def __str__(self) -> str:
        axes = " × ".join(f"{len(ids):,} {name}" for ids, name in zip(self.ids, self.columns, strict=True))
        value = "no value" if self.values is None else f"values from {self.value_column or 'the entries'}"
        rows = counted(len(self), "row") if self.layout == "long" else f"{len(self):,} entries"
        return f"{self.layout} table, {rows}; ids: {axes}; {value}" + "".join(f"; {note}" for note in self.notes)

    def to_frame(self) -> Any:
        """A DataFrame with a column for each axis, and one for the values."""
        columns = [ids[codes] for ids, codes in zip(self.ids, self.codes, strict=True)]
        frame = pd.DataFrame(dict(enumerate(columns if self.values is None else [*columns, self.values])))
        return frame.set_axis([*self.columns, self.value_column or "value"][: frame.shape[1]], axis=1)


def as_text(ids: Array) -> Array:
    """Ids as strings. A whole float loses its point, since a missing value elsewhere is what made it a float."""
    if pd.api.types.infer_dtype(ids, skipna=False) == "string":
        return ids.astype(object, copy=False)
    whole = (int(id_) if isinstance(id_, float | np.floating) and id_.is_integer() else id_ for id_ in ids.tolist())
    return np.array([str(id_) for id_ in whole], dtype=object)


def text_order(text: Array) -> Array:
    """The order that puts whole numbers first, by size, and then all other text."""
    ids = text.tolist()
    order = np.array(sorted(range(len(ids)), key=ids.__getitem__), dtype=np.intp)
    digits = np.fromiter((len(id_) if id_.isdigit() else 2**30 for id_ in ids), dtype=np.int32, count=len(ids))
    return order[np.argsort(digits[order], kind="stable")]


def _encoded(column: Any) -> tuple[Array, Array]:
    try:
        codes, distinct = pd.factorize(column if hasattr(column, "dtype") else pd.Series(column))
    except TypeError:
        raise InputError("an id must be a number or text, not a list or an array") from None
    if len(codes) and codes.min() < 0:
        raise InputError(f"the id in row {int(codes.argmin())} is missing; remove the row or give it an id")
    ids = np.asarray(distinct)
    if ids.dtype.kind in "iuf":
        order = np.argsort(ids)
    else:
        merged, text = pd.factorize(as_text(ids := np.asarray(distinct, dtype=object)))
        ids = ids[np.unique(merged, return_index=True)[1]]
        codes = merged[codes]
        order = text_order(text)
    rank = np.empty(len(order), dtype=np.int32)
    rank[order] = np.arange(len(order))
    return ids[order], rank[codes]
