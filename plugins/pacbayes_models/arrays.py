"""The types of arrays."""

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
