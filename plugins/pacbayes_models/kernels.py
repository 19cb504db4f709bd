"""The compiled loops. Their work follows the number of observations, and they release the GIL."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pacbayes_toolkit.authoring import kernel

from .arrays import Array

LANES = 8
_LEAST_LOGIT = -30.0  # Products of probabilities stay clear of the subnormal range, where arithmetic is slow.


@intrinsic  # type: ignore[untyped-decorator]
def _add_lanes(_: Any, target: Any, to: Any, source: Any, start: Any, weight: Any) -> Any:
    """target[to : to+8] += weight·source[start : start+8]. LLVM leaves a loop this short unvectorised."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(source.dtype), LANES)

        def lanes(position: int) -> Any:
            data = context.make_array(signature.args[position])(context, builder, arguments[position]).data
            return builder.bitcast(builder.gep(data, [arguments[position + 1]]), vector.as_pointer())

        weights = ir.Constant(vector, ir.Undefined)
        for lane in range(LANES):
            weights = builder.insert_element(weights, arguments[4], ir.IntType(32)(lane))
        scaled = builder.fmul(builder.load(lanes(2), align=4), weights)
        builder.store(builder.fadd(builder.load(lanes(0), align=4), scaled), lanes(0), align=4)
        return context.get_dummy_value()

    return types.void(target, types.intp, source, types.intp, source.dtype), emit


@kernel
def gather(starts: Array, partners: Array, slots: Array, weights: Array, source: Array, sums: Array) -> None:
    """sums[x, slot] = Σ weight·source[partner] over x's entries. Rows are padded to a multiple of `LANES`."""
    rows, features, width = sums.shape
    target, flat = sums.reshape(-1), source.reshape(-1)
    for x in range(rows):
        target[x * features * width : (x + 1) * features * width] = 0
        for lane in range(0, width, LANES):
            for entry in range(np.uintp(starts[x]), np.uintp(starts[x + 1])):
                to = (x * features + slots[entry]) * width + lane
                _add_lanes(target, to, flat, partners[entry] * width + lane, weights[entry])


@kernel
def gather_products(
    starts: Array,
    partners: Array,
    slots: Array,
    weights: Array,
    stack: Array,
    offsets: Array,
    widths: Array,
    sums: Array,
) -> None:
    """Like `gather` for any number of partners, whose rows of `stack` form an outer product."""
    sums[:] = 0
    product = np.empty(sums.shape[2], dtype=sums.dtype)
    for x in range(len(sums)):
        for entry in range(starts[x], starts[x + 1]):
            product[0], size = weights[entry], 1
            for axis in range(len(widths) - 1, -1, -1):
                row = stack[offsets[axis] + partners[axis, entry]]
                for cluster in range(widths[axis] - 1, -1, -1):
                    for cell in range(size):
                        product[cluster * size + cell] = product[cell] * row[cluster]
                size *= widths[axis]
            for cell in range(size):
                sums[x, slots[entry], cell] += product[cell]


@kernel
def group(keys: Array, size: int) -> tuple[Array, Array]:
    """The stable order of `keys` in [0, size), and where each key's run starts in it."""
    starts = np.zeros(size + 2, dtype=np.int64)
    for key in keys:
        starts[key + 2] += 1
    starts = np.cumsum(starts)
    order = np.empty(len(keys), dtype=np.int32)
    for position, key in enumerate(keys):
        order[starts[key + 1]] = position
        starts[key + 1] += 1
    return order, starts[:-1]


@kernel
def shift_logits(scores: Array, log_prior: Array) -> None:
    """Add the prior to each row, and move its largest entry to 0."""
    floor = np.float32(_LEAST_LOGIT)
    for x in range(len(scores)):
        top = np.float32(-math.inf)
        for cluster in range(len(log_prior)):
            scores[x, cluster] += log_prior[cluster]
            top = max(top, scores[x, cluster])
        for cluster in range(len(log_prior)):
            scores[x, cluster] = max(scores[x, cluster] - top, floor)


@kernel
def normalise(weights: Array, totals: Array) -> None:
    """Divide each row by its total."""
    for x in range(len(weights)):
        inverse = np.float32(1) / totals[x]
        for cluster in range(weights.shape[1]):
            weights[x, cluster] *= inverse


@kernel
def add_level_masses(first: Array, rows: Array, rest: Array, levels: Array, masses: Array) -> None:
    """masses[t, levels[c, r]] += first[rows[t], c]·rest[t, r]. Runs of equal `rows` share the sum over c."""
    clusters, cells = levels.shape
    shared = masses.shape[1] < clusters
    by_level = np.empty((cells, masses.shape[1] if shared else 0))
    for t in range(len(rows)):
        if not shared:
            for c in range(clusters):
                for r in range(cells):
                    masses[t, levels[c, r]] += first[rows[t], c] * rest[t, r]
            continue
        if t == 0 or rows[t] != rows[t - 1]:
            by_level[:] = 0
            for c in range(clusters):
                for r in range(cells):
                    by_level[r, levels[c, r]] += first[rows[t], c]
        for r in range(cells):
            for level in range(masses.shape[1]):
                masses[t, level] += by_level[r, level] * rest[t, r]
