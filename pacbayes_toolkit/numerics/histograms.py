"""Many losses as shares of a few values."""

from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from .._support.arrays import Floats
from .grids import blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_WORKING_COPIES = 10  # How many numbers the counting holds for each entry.


def few_values_in(table: Floats, most: int) -> Floats | None:
    """The distinct entries of a matrix in rising order, unless there are more than `most`."""
    values: Floats = np.empty(0)
    for rows in blocks(*table.shape):
        values = np.union1d(values, table[rows])
        if len(values) > most:
            return None
    return values


def shares_on(knots: Floats, table: Floats) -> "csr_array":
    """The share of each column of `table` (columns) that lies on each of the rising `knots` (rows), which span it.

    An entry between two knots is spread over both, so that its mean is kept. That can only raise klinf.
    """
    from scipy.sparse import csr_array, hstack

    counts = []
    for columns in blocks(table.shape[1], _WORKING_COPIES * len(table)):
        strip = table[:, columns]
        pieces = (strip[rows] for rows in blocks(len(strip), _WORKING_COPIES * strip.shape[1]))
        counts.append(reduce(add, (_counts_on(knots, piece) for piece in pieces)))
    return csr_array(hstack(counts) / len(table))


def _counts_on(knots: Floats, table: Floats) -> "csr_array":
    from scipy.sparse import csr_array

    entries = table.ravel()
    columns = np.broadcast_to(np.arange(table.shape[1]), table.shape).ravel()
    below = np.searchsorted(knots, entries, side="right") - 1
    above = np.minimum(below + 1, len(knots) - 1)
    gap = knots[above] - knots[below]
    moved_up = np.divide(entries - knots[below], gap, out=np.zeros(table.size), where=gap > 0)
    shape = len(knots), table.shape[1]
    on_lower_knots = csr_array((1 - moved_up, (below, columns)), shape)
    on_upper_knots = csr_array((moved_up, (above, columns)), shape)
    counts: csr_array = on_lower_knots + on_upper_knots
    return counts
