"""Randomness that follows from the ids of rows, and so not from their order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Array


def hashed_rows(ids: Sequence[Array], codes: Sequence[Array], salt: int = 0) -> Array:
    """64 bits for each row, from the text of its ids."""
    hashes = np.full(len(codes[0]), salt, dtype=np.uint64)
    for of_axis, column in zip(ids, codes, strict=True):
        text = np.array([ascii(str(id_)) for id_ in of_axis], dtype=object)
        hashes = pd.util.hash_array(hashes + pd.util.hash_array(text)[column])
    return hashes


def fingerprint(ids: Sequence[Array], codes: Sequence[Array], values: Array | None) -> int:
    """A number that changes with any row, but not with their order.

    Rows are sorted before they are split. One seed alone would then always hold out the same ranks, which are no random
    sample. With this number in the seed, each sample gets a split of its own.
    """
    hashes = hashed_rows([_as_compared(of_axis) for of_axis in ids], codes)
    if values is not None:
        hashes = pd.util.hash_array(hashes + pd.util.hash_array(values.astype(float)))
    return int(hashes.sum(dtype=np.uint64))


def _as_compared(ids: Array) -> Array:
    """The ids 7.0 and 7 are one."""
    whole_floats = ids.dtype.kind == "f" and bool(np.all((ids == np.floor(ids)) & (np.abs(ids) < 2**53)))
    return ids.astype(np.int64) if whole_floats else ids
