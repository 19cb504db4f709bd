"""The compiled loops. Their work follows the number of observations, and they release the GIL."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pacbayes_toolkit.authoring import kernel

from ..arrays import Array

LANES = 8
LOOK_AHEAD = 24  # Entries, for fetching rows early. The list of partners runs on this far past its end.
_LEAST_LOGIT = -30.0  # Products of probabilities stay clear of the subnormal range, where arithmetic is slow.


def _run_adder(lanes: int) -> Any:
    """An intrinsic for target[to : to+lanes] += Σ weights[e]·source[partners[e]·stride + lane :], over a run of e.

    The sum stays in vector registers, which LLVM does not manage by itself for rows this short.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, to, _, lane, stride, _, _, first, last = arguments
        real = signature.args[0].dtype
        vector = ir.VectorType(context.get_value_type(real), LANES)
        word = ir.IntType(32)

        def address(position: int, index: Any) -> Any:
            array = context.make_array(signature.args[position])(context, builder, arguments[position])
            return builder.gep(array.data, [index])

        def row_of(entry: Any) -> Any:
            partner = builder.sext(builder.load(address(5, entry)), stride.type)
            return address(2, builder.add(builder.mul(partner, stride), lane))

        def registers(start: Any) -> list[Any]:
            vectors = builder.bitcast(start, vector.as_pointer())
            return [builder.gep(vectors, [word(register)]) for register in range(lanes // LANES)]

        hint = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        prefetch = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
        targets = registers(address(0, to))
        totals = [cgutils.alloca_once_value(builder, builder.load(target, align=4)) for target in targets]
        with cgutils.for_range_slice(builder, first, last, first.type(1)) as (entry, _):
            for coming in registers(row_of(builder.add(entry, entry.type(LOOK_AHEAD))))[::2]:
                builder.call(prefetch, [builder.bitcast(coming, cgutils.voidptr_t), word(0), word(3), word(1)])
            weight = context.cast(builder, builder.load(address(6, entry)), signature.args[6].dtype, real)
            weight = builder.insert_element(vector(None), weight, word(0))
            weights = builder.shuffle_vector(weight, weight, ir.VectorType(word, LANES)(None))
            for total, row in zip(totals, registers(row_of(entry)), strict=True):
                scaled = builder.fmul(builder.load(row, align=4), weights)
                builder.store(builder.fadd(builder.load(total), scaled), total)
        for total, target in zip(totals, targets, strict=True):
            builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    def typed(
        _: Any,
        target: Any,
        to: Any,
        source: Any,
        lane: Any,
        stride: Any,
        partners: Any,
        weights: Any,
        first: Any,
        last: Any,
    ) -> Any:
        return types.void(
            target, types.intp, source, types.intp, types.intp, partners, weights, types.intp, types.intp
        ), emit

    return intrinsic(typed)


_add_8, _add_16, _add_24, _add_32 = map(_run_adder, (8, 16, 24, 32))


@kernel
def gather(
    runs: Array, starts: Array, slots: Array, partners: Array, weights: Array, source: Array, shift: int, sums: Array
) -> None:
    """sums[x, shift + slot] += Σ weight·source[partner], for each of x's runs. Rows are whole multiples of `LANES`."""
    rows, features, width = sums.shape
    for lane in range(0, width, 32):
        for x in range(rows):
            for run in range(np.uintp(runs[x]), np.uintp(runs[x + 1])):
                to = (x * features + shift + slots[run]) * width + lane
                first = starts[run]
                last = starts[run + np.uintp(1)]
                if width - lane == 8:
                    _add_8(sums, to, source, lane, width, partners, weights, first, last)
                elif width - lane == 16:
                    _add_16(sums, to, source, lane, width, partners, weights, first, last)
                elif width - lane == 24:
                    _add_24(sums, to, source, lane, width, partners, weights, first, last)
                else:
                    _add_32(sums, to, source, lane, width, partners, weights, first, last)


@kernel
def gather_products(
    runs: Array,
    starts: Array,
    slots: Array,
    partners: Array,
    weights: Array,
    stack: Array,
    offsets: Array,
    widths: Array,
    sums: Array,
) -> None:
    """Like `gather` for any number of partners, whose rows of `stack` form an outer product."""
    product = np.empty(sums.shape[2], dtype=sums.dtype)
    for x in range(len(sums)):
        for run in range(runs[x], runs[x + 1]):
            total = sums[x, slots[run]]
            for entry in range(starts[run], starts[run + 1]):
                product[0] = weights[entry]
                size = 1
                for axis in range(len(widths) - 1, -1, -1):
                    row = stack[offsets[axis] + partners[axis, entry]]
                    for cluster in range(widths[axis] - 1, -1, -1):
                        share = row[cluster]
                        block = product[cluster * size :]
                        for cell in range(size):
                            block[cell] = product[cell] * share
                    size *= widths[axis]
                for cell in range(size):
                    total[cell] += product[cell]


@kernel
def group(keys: Array, size: int) -> tuple[Array, Array]:
    """The stable order of `keys` in [0, size), and where each key's run starts in it."""
    starts = np.zeros(size + 2, dtype=np.int64)
    for key in keys:
        starts[key + 2] += 1
    starts = np.cumsum(starts)
    order = np.empty(len(keys), dtype=np.intp)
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


@kernel
def _squared_distances(point: Array, centres: Array, distances: Array) -> None:
    distances[:] = 0
    for axis in range(len(point)):
        coordinate = point[axis]
        along = centres[axis]
        for centre in range(len(distances)):
            distances[centre] += (coordinate - along[centre]) ** 2


@kernel
def seed_centres(coordinates: Array, draws: Array, chosen: Array) -> None:
    """Greedy k-means++: of the points that each row of `draws` picks, choose the one that lowers the cost most."""
    n = coordinates.shape[1]
    nearest = np.empty(n, np.float32)
    tried = np.empty(n, np.float32)
    best = np.empty(n, np.float32)
    nearest[:] = 1e9
    total = 1e9 * n
    for centre in range(len(draws)):
        least = math.inf
        for draw in draws[centre]:
            point = 0
            left = draw * total - nearest[0]
            while left > 0 and point < n - 1:
                point += 1
                left -= nearest[point]
            _squared_distances(coordinates[:, point], coordinates, tried)
            cost = 0.0
            for other in range(n):
                tried[other] = min(tried[other], nearest[other])
                cost += tried[other]
            if cost < least:
                least, chosen[centre], best, tried = cost, point, tried, best
        nearest, best, total = best, nearest, least


@kernel
def add_to_nearest(closeness: Array, points: Array, sums: Array, sizes: Array) -> float:
    """Add each point to the cluster that it is closest to, and return the sum of those closenesses."""
    total = 0.0
    for x in range(len(points)):
        nearest = 0
        top = closeness[x, 0]
        for cluster in range(1, len(sizes)):
            if closeness[x, cluster] > top:
                nearest = cluster
                top = closeness[x, cluster]
        total += top
        sizes[nearest] += 1
        for axis in range(points.shape[1]):
            sums[nearest, axis] += points[x, axis]
    return total
