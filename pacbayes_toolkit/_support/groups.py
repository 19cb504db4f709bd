"""Items that are drawn in groups, such as the questions on one passage."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .arrays import Floats, Integers, Mask


def group_numbers(groups: ArrayLike, rows: int) -> Integers:
    """For each of the `rows`, the number of its group, counted from 0 in order of appearance."""
    import pandas as pd

    if isinstance(groups, str):
        raise InputError(f"groups must be the column itself, not its name {groups!r:.40}")
    try:
        numbers, _ = pd.factorize(pd.Series(groups))
    except (TypeError, ValueError):
        raise InputError("groups must be one list, with a number or a name for each row") from None
    if len(numbers) != rows:
        raise InputError(f"groups has {len(numbers):,} entries, for {rows:,} rows; name the group of each row")
    if numbers.min() < 0:
        raise InputError(f"the group of row {int(numbers.argmin()):,} is missing; give every row a group")
    return numbers


def group_means(values: Floats | Mask, numbers: Integers) -> Floats:
    """The mean of the `values` in each group that has any."""
    sizes = np.bincount(numbers)
    occurs = sizes > 0
    return np.bincount(numbers, values)[occurs] / sizes[occurs]
