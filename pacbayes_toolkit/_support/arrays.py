"""The types of arrays and numbers, and their form in a file."""

import io
import math
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Integers: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]
Reals: TypeAlias = NDArray[Any]
"""A field of evidence, which may be given as integers or floats, and is stored as floats."""
Items: TypeAlias = NDArray[Any]
"""The user's own ids, labels or values, whose type is known only when they are read."""
Numbers: TypeAlias = float | Floats
"""One number, or an array of them, as in a batch."""

UNSET: Any = None
"""The default of a field that is None only until it has been filled in."""


class Coordinates(Protocol):
    """A sparse table in SciPy's COO format, which is not imported for the sake of its name."""

    data: Reals

    @property
    def coords(self) -> tuple[Integers, ...]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    def toarray(self) -> Floats: ...

    def __matmul__(self, other: Floats, /) -> Floats: ...


@runtime_checkable
class Sparse(Protocol):
    """A sparse array or matrix of SciPy's, in any format."""

    def tocoo(self, copy: bool = False) -> Coordinates: ...


def check_array_size(stream: io.BytesIO) -> None:
    """Raise `ValueError` if a .npy file is shorter than it says. Loading it would look like a lack of memory."""
    major, _ = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if math.prod(shape) * dtype.itemsize > stream.seek(0, io.SEEK_END):
        raise ValueError(f"an array is too short for its shape {shape}")
    stream.seek(0)
