"""Arrays, DataFrames and sparse matrices, brought into the form of a `Table`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import pacbayes_toolkit as pb

from ..arrays import Array
from ..fitting import kernels


def values_of(y: Any) -> Array:
    """Floats, widened before anything is summed, or an array of labels."""
    array = y.to_numpy(na_value=np.nan) if isinstance(y, pd.Series | pd.DataFrame) and y.isna().to_numpy().any() else y
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(object), np.nan)
    array = np.asarray(array)
    if array.dtype.kind == "O" and pd.api.types.infer_dtype(array.ravel()) in (
        "integer",
        "floating",
        "mixed-integer-float",
    ):
        return np.where(pd.isna(array), np.nan, array).astype(float)
    if array.dtype.kind == "c":
        raise pb.InputError("the values are complex; give real numbers or labels")
    return array.astype(float, copy=False) if array.dtype.kind in "iuf" else array.astype(object)


def listed(X: Any, y: Any = None) -> pb.Table:
    """Rows of ids, one column for each axis. `y` holds their values, or names the column of `X` that does."""
    if isinstance(X, pb.Table):
        return X
    if sparse.issparse(X):
        return matrix(X)
    if isinstance(X, pd.DataFrame) and isinstance(y, str):
        if y not in X.columns:
            raise pb.InputError(f"X has no column {y!r}; its columns are {', '.join(map(str, X.columns))}")
        X, y = X.drop(columns=y), X[y]
    if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and y.name in X.columns and X[y.name].equals(y):
        raise pb.InputError(f"X still has the value column {y.name!r}, which would become an axis; give y={y.name!r}")
    try:
        frame = pd.DataFrame(X)
    except (ValueError, TypeError):
        raise pb.InputError("X must have a row for each observation and a column of ids for each axis") from None
    values = None if y is None else values_of(y).reshape(-1)
    if frame.empty or (values is not None and len(values) != len(frame)):
        raise pb.InputError(f"X needs at least one row, and y one value for each; X has shape {frame.shape}")
    names = tuple(frame.columns) if all(isinstance(name, str) for name in frame.columns) else ()
    return pb.Table.from_columns([column for _, column in frame.items()], values=values, columns=names)


def matrix(X: Any) -> pb.Table:
    """The stored entries of a sparse array, zeros included, or those of a dense one that are not missing."""
    if sparse.issparse(X):
        stored = X.tocoo()
        numbers = stored.data.astype(float) if stored.dtype == bool else stored.data
        shape = X.shape
        codes = stored.coords
        values = values_of(numbers)
        layout = "sparse"
    else:
        try:
            dense = values_of(X)
        except ValueError as error:
            raise pb.InputError(f"X must be a rectangular array ({error})") from None
        if dense.ndim == 0:
            raise pb.InputError(f"X must be an array, a DataFrame or a sparse matrix, not {X!r:.60}; see pb.read_table")
        codes = np.nonzero(~pd.isna(dense))
        shape = dense.shape
        values = dense[codes]
        layout = "wide"
    ids = (X.index, X.columns) if isinstance(X, pd.DataFrame) else tuple(map(pd.RangeIndex, shape))
    if not all(axis.is_unique for axis in ids):
        raise pb.InputError("a row or column label of X is repeated; give each its own")
    # Checked before the lists of ids take up memory.
    pb.Table(ids=ids, codes=codes)
    codes = tuple(column.astype(np.int32, copy=False) for column in codes)
    labelled = isinstance(X, pd.DataFrame) and not all(map(_is_unlabelled, ids))
    return pb.Table(
        ids=tuple(axis.to_numpy() for axis in ids), codes=codes, values=values, layout=layout, labelled=labelled
    )


def _is_unlabelled(axis: Any) -> bool:
    return isinstance(axis, pd.RangeIndex) and axis.name is None


def refuse_padding(X: Any) -> None:
    """For callers to whom a stored zero is an observation."""
    if sparse.issparse(X) and X.format == "bsr" and not X.data.all():
        raise pb.InputError(
            "a BSR matrix pads its blocks with zeros, which cannot be told from observed ones; "
            "give it in another sparse format, with only the real entries"
        )


def could_be_rows(X: Any) -> bool:
    """Whether an unlabelled array is so tall, narrow and full that it may list ids, and not be a matrix."""
    if sparse.issparse(X) or (isinstance(X, pd.DataFrame) and X.index.name is not None):
        return False
    rows, columns = shape if len(shape := np.shape(X)) == 2 else (0, 0)
    return rows > 10 and 2 <= columns <= 4 and not pd.isna(values_of(X)).any()


def sorted_rows(table: pb.Table) -> tuple[pb.Table, Array]:
    """The rows in order of their ids, so that file order changes nothing, and which are the last at their position."""
    table, (last, in_order) = replace(table, lines=None), compared_with_next(table.codes)
    if in_order:
        return table, last
    order = None
    for codes, size in reversed(list(zip(table.codes, table.shape, strict=True))):
        step = kernels.group(codes if order is None else codes.take(order), size)[0]
        order = step if order is None else order.take(step)
    table = table.take(order)
    return table, compared_with_next(table.codes)[0]


def compared_with_next(columns: Sequence[Array]) -> tuple[Array, bool]:
    """Which rows differ from the next, and whether none is above it."""
    differs = np.zeros(len(columns[0]), dtype=bool)
    in_order = True
    for codes in columns:
        in_order = in_order and not ((codes[:-1] > codes[1:]) & ~differs[:-1]).any()
        differs[:-1] |= codes[:-1] != codes[1:]
    differs[-1:] = True
    return differs, in_order


def summed_rows(table: pb.Table, weights: Array) -> tuple[list[Array], Array, Array]:
    """Each distinct position, the sum of its weights and the number of its rows."""
    table, last = sorted_rows(replace(table, values=weights))
    assert table.values is not None
    if last.all():
        return list(table.codes), table.values, np.ones(len(last), dtype=np.int8)
    ends = np.flatnonzero(last)
    rows = np.diff(ends, prepend=-1)
    return [codes[ends] for codes in table.codes], np.add.reduceat(table.values, ends + 1 - rows), rows


def positions_in(known: Array, items: Any) -> Array:
    """Where each of `items` stands among the `known` ids or labels, or −1."""
    table = pb.Table.from_columns([items])
    return table.positions(0, known)[table.codes[0]]


def hard_assignment(labels: Any, ids: Array, needed: Any) -> Array:
    """Another tool's clusters of the ids at `needed`: a label for each id, a mapping from ids, or sets of ids."""
    if not isinstance(labels, Mapping | pd.Series | np.ndarray) and all(isinstance(x, set | frozenset) for x in labels):
        labels = {id_: cluster for cluster, members in enumerate(labels) for id_ in members}
    if isinstance(labels, Mapping | pd.Series):
        named, clusters = (pd.Series(column, dtype=object) for column in zip(*labels.items(), strict=True))
        rows = positions_in(ids, named)
        aligned = np.full(len(ids), None, dtype=object)
        aligned[rows[rows >= 0]] = clusters.to_numpy()[rows >= 0]
    elif len(aligned := np.asarray(labels, dtype=object)) != len(ids) or aligned.ndim != 1:
        raise pb.InputError(f"{len(aligned)} cluster labels do not fit {len(ids)} ids; give a mapping from id to label")
    codes, distinct = pd.factorize(aligned[needed])
    if codes.min() < 0:
        raise pb.InputError(f"the id {ids[needed][codes.argmin()]!s:.40} has no cluster label; give every id one")
    if len(codes) * len(distinct) > 500_000_000:
        raise pb.InputError(f"{len(distinct):,} clusters of {len(codes):,} ids are too many; merge the small ones")
    return np.asarray(codes[:, None] == np.arange(len(distinct)), dtype=float)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    """`value`, which must be among `choices`."""
    if not any(value is choice or (isinstance(value, type(choice)) and value == choice) for choice in choices):
        raise pb.InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r:.60}")
    return value
