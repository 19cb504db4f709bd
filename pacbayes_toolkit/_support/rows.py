"""The rows of a user's arrays, whether they are NumPy arrays, DataFrames, sparse matrices or lists."""

from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from .checks import Array


def common_length(arrays: Sequence[Any]) -> int:
    """The number of rows, which every array must share."""
    try:
        lengths = {array.shape[0] if hasattr(array, "shape") else len(array) for array in arrays}
    except (TypeError, IndexError):
        lengths = set()
    if len(lengths) != 1:
        raise InputError(f"give arrays with one row for each example; these have {sorted(lengths) or 'no'} rows")
    return int(lengths.pop())


def take_rows(array: Any, rows: Array) -> Any:
    """A copy of the rows at these positions, in an array of the same kind."""
    if hasattr(array, "iloc"):
        return array.iloc[rows]
    if hasattr(array, "tocsr"):
        return array.tocsr()[rows]
    return array[rows] if hasattr(array, "shape") else [array[row] for row in rows]
