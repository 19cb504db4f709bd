"""Observations grouped by id, and the sums S[x, feature, other clusters] that every step is built on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from . import kernels
from .arrays import Array


@dataclass(frozen=True)
class Features:
    """Entry t adds `weights[t]` to the feature `slots[t]`, of `width` in all, for the observation `rows[t]`.

    `rows` is None where there is one entry for each observation.
    """

    slots: Array
    weights: Array
    width: int
    rows: Array | None = None

    def spread(self, codes: Sequence[Array]) -> list[Array]:
        """The ids of each entry."""
        return [column if self.rows is None else column[self.rows] for column in codes]


def padded_width(width: int) -> int:
    """`width` rounded up to whole vector registers."""
    return -(-width // kernels.LANES) * kernels.LANES


def padded(matrix: Array) -> Array:
    """`matrix` with zeros after its last column, up to `padded_width`."""
    if matrix.shape[-1] % kernels.LANES == 0:
        return np.ascontiguousarray(matrix)
    wide = np.zeros((*matrix.shape[:-1], padded_width(matrix.shape[-1])), dtype=matrix.dtype)
    wide[..., : matrix.shape[-1]] = matrix
    return wide


@dataclass(frozen=True)
class Entries:
    """The entries of one axis: those of id x are at `starts[x]` up to `starts[x + 1]`."""

    starts: Array
    partners: Array
    slots: Array
    weights: Array
    width: int

    @classmethod
    def grouped(cls, own: Array, size: int, partners: Sequence[Array], features: Features) -> Self:
        """Group by the ids `own`. `partners` holds the ids on the other axes."""
        order, starts = kernels.group(own, size)
        others = np.empty((len(partners), len(order)), dtype=np.int32)
        for row, column in zip(others, partners, strict=True):
            column.take(order, out=row, mode="clip")
        return cls(starts, others, features.slots.take(order), features.weights.take(order), features.width)

    def __len__(self) -> int:
        return len(self.starts) - 1


class Summer:
    """S for blocks of ids, given one matrix for each other axis. Its last axis is padded, and `cells` of it count."""

    def __init__(self, entries: Entries, sources: Sequence[Array], dtype: type) -> None:
        self._entries, self._dtype = entries, dtype
        self._widths = np.array([source.shape[1] for source in sources], dtype=np.intp)
        self.cells = math.prod(self._widths.tolist())
        self.row_size = entries.width * padded_width(self.cells)
        if len(sources) == 1:
            self._stack = padded(sources[0].astype(dtype, copy=False))
            return
        self._offsets = np.cumsum([0, *map(len, sources)])
        self._stack = np.zeros((self._offsets[-1], self._widths.max(initial=1)), dtype=dtype)
        for offset, source in zip(self._offsets, sources, strict=False):
            self._stack[offset : offset + len(source), : source.shape[1]] = source

    def blocks(self) -> list[slice]:
        """Blocks of ids whose sums fit the processor's cache."""
        step = max(32, 100_000 // self.row_size) if self.row_size < 100_000 else 4
        return [slice(start, min(start + step, len(self._entries))) for start in range(0, len(self._entries), step)]

    def __call__(self, block: slice) -> Array:
        entries = self._entries
        sums: Array = np.empty((block.stop - block.start, entries.width, padded_width(self.cells)), dtype=self._dtype)
        starts, features = entries.starts[block.start : block.stop + 1], (entries.slots, entries.weights)
        if len(self._widths) == 1:
            kernels.gather(starts, entries.partners[0], *features, self._stack, sums)
        else:
            kernels.gather_products(starts, entries.partners, *features, self._stack, self._offsets, self._widths, sums)
        return sums
