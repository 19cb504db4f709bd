"""The rows of a user's arrays, whether they are NumPy arrays, DataFrames, sparse matrices or lists."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from ..errors import InputError
from .arrays import Integers

Rows: TypeAlias = Any
"""The user's own data, in any container with a row for each example. They go back to the user's own code."""


def common_length(arrays: Sequence[Rows]) -> int:
    """The number of rows, which every array must share."""
    try:
        lengths = {array.shape[0] if hasattr(array, "shape") else len(array) for array in arrays}
    except (TypeError, IndexError):
        lengths = set()
    if len(lengths) != 1:
        raise InputError(f"give arrays with one row for each example; these have {sorted(lengths) or 'no'} rows")
    return int(lengths.pop())


def take_rows(array: Rows, rows: Integers) -> Rows:
    """A copy of the rows at these positions, in an array of the same kind."""
    if hasattr(array, "iloc"):
        return array.iloc[rows]
    if hasattr(array, "tocsr"):
        return array.tocsr()[rows]
    return array[rows] if hasattr(array, "shape") else [array[row] for row in rows]
