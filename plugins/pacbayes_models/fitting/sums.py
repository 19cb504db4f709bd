"""Observations grouped by id, and the sums S[x, feature, other clusters] that every step is built on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pacbayes_toolkit.authoring import blocks

from ..arrays import Array
from . import kernels

_BLOCK = 120_000


@dataclass(frozen=True)
class Features:
    """Entry t adds `weights[t]` to the feature `slots[t]`, of `width` in all, for the observation `rows[t]`.

    `rows` is None where there is one entry for each observation.
    """

    slots: Array
    weights: Array
    width: int
    rows: Array | None = None

    @classmethod
    def one_hot(cls, slots: Array, width: int) -> Self:
        """Each observation adds 1 to its slot."""
        return cls(slots.astype(np.uint16), np.ones(len(slots), dtype=np.float32), width)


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
    """The entries of one axis, in runs of one id and one slot.

    Id x has the runs from `runs[x]` up to `runs[x + 1]`, and run r the entries from `starts[r]` up to `starts[r + 1]`.
    """

    runs: Array
    starts: Array
    slots: Array
    partners: Array
    weights: Array

    @classmethod
    def grouped(cls, own: Array, size: int, partners: Sequence[Array], features: Features) -> Self:
        """Group by the ids `own`. `partners` holds each observation's ids on the other axes."""
        keys = own if features.rows is None else own[features.rows]
        # Sorting by slot as well takes a counter for each, which pays only where the runs will be long.
        stride = features.width if size * features.width <= 2 * len(keys) else 1
        order, firsts = kernels.group(keys * np.int32(stride) + features.slots if stride > 1 else keys, size * stride)
        del keys
        firsts = firsts[::stride]
        slots = features.slots.take(order)
        opens_run = np.ones(len(order) + 1, dtype=bool)
        np.not_equal(slots[1:], slots[:-1], out=opens_run[1:-1])
        opens_run[firsts] = True
        starts = np.flatnonzero(opens_run).astype(np.int32)
        others = np.zeros((len(partners), len(order) + kernels.LOOK_AHEAD), dtype=np.int32)
        for block in blocks(len(order), 8):
            rows = order[block] if features.rows is None else features.rows.take(order[block])
            for row, column in zip(others, partners, strict=True):
                row[: len(order)][block] = column.take(rows)
        weights = features.weights.take(order)
        return cls(np.searchsorted(starts, firsts).astype(np.int32), starts, slots[starts[:-1]], others, weights)


class Summer:
    """S for blocks of ids, given one matrix for each other axis. Its last axis is padded, and `cells` of it count.

    Each of `parts` is some entries, and what is added to their slots, of which there are `slots` in all.
    """

    def __init__(self, parts: Sequence[tuple[Entries, int]], slots: int, sources: Sequence[Array], dtype: type) -> None:
        self._parts = parts
        self._slots = slots
        self._dtype = dtype
        self._widths = np.array([source.shape[1] for source in sources], dtype=np.intp)
        self.cells = math.prod(self._widths.tolist())
        self.row_size = slots * padded_width(self.cells)
        if len(sources) == 1:
            self._stack = padded(sources[0].astype(dtype, copy=False))
            return
        self._offsets = np.cumsum([0, *map(len, sources)])
        self._stack = np.zeros((self._offsets[-1], self._widths.max(initial=1)), dtype=dtype)
        for offset, source in zip(self._offsets, sources, strict=False):
            self._stack[offset : offset + len(source), : source.shape[1]] = source

    def blocks(self) -> list[slice]:
        """Blocks of ids whose sums fit the processor's cache."""
        step = max(32, _BLOCK // self.row_size) if self.row_size < _BLOCK else 4
        ids = len(self._parts[0][0].runs) - 1
        return [slice(start, min(start + step, ids)) for start in range(0, ids, step)]

    def __call__(self, block: slice) -> Array:
        sums: Array = np.zeros((block.stop - block.start, self._slots, padded_width(self.cells)), dtype=self._dtype)
        for entries, shift in self._parts:
            runs = entries.runs[block.start : block.stop + 1], entries.starts, entries.slots
            if len(self._widths) == 1:
                kernels.gather(*runs, entries.partners[0], entries.weights, self._stack, shift, sums)
            else:
                kernels.gather_products(
                    *runs, entries.partners, entries.weights, self._stack, self._offsets, self._widths, sums
                )
        return sums
