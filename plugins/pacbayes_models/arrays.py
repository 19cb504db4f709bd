"""The types of arrays, and how values are stored."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Integers: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]
Items: TypeAlias = NDArray[Any]
"""The user's own ids or labels, whose type is known only when they are read."""
Values: TypeAlias = NDArray[Any]
"""Observations or predictions: floats, or positions in a list of categories, as the loss has it."""


def narrowed(values: Values) -> Values:
    """In single precision if that changes none of them, as with stars. Arithmetic on them must ask for double."""
    if values.dtype != np.float64:
        return values
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    return narrow if (narrow == values).all() else values
