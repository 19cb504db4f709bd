"""The smaller compiled loops. Their work follows the number of observations or ids, and they release the GIL."""

import math

import numpy as np

from pacbayes_toolkit.authoring import kernel

from ..arrays import Floats, Integers, Values

_LEAST_LOGIT = -30.0  # Products of probabilities stay clear of the subnormal range, where arithmetic is slow.
_FAR = 1e9  # The squared distance to the nearest centre, before there is one.


@kernel
def run_starts(keys: Integers, size: int) -> Integers:
    """Where the run of each key in [0, size) starts once `keys` are sorted, and the end."""
    counts = np.zeros(size + 1, dtype=np.int64)
    for key in keys:
        counts[key + 1] += 1
    return np.cumsum(counts)


@kernel
def group(keys: Integers, size: int) -> tuple[Integers, Integers]:
    """A counting sort: the stable order of `keys` in [0, size), and their `run_starts`."""
    starts = run_starts(keys, size)
    next_free = starts.copy()
    order = np.empty(len(keys), dtype=np.intp)
    for position, key in enumerate(keys):
        order[next_free[key]] = position
        next_free[key] += 1
    return order, starts


@kernel
def dealt(column: Values, keys: Integers, starts: Integers, out: Values) -> Values:
    """`out`, filled with `column` in the stable order of `keys`, which have these `run_starts`."""
    next_free = starts.copy()
    for position, key in enumerate(keys):
        out[next_free[key]] = column[position]
        next_free[key] += 1
    return out


@kernel
def shift_logits(scores: Floats, log_prior: Floats) -> None:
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
def normalise(weights: Floats, totals: Floats) -> None:
    """Divide each row by its total."""
    for x in range(len(weights)):
        inverse = np.float32(1) / totals[x]
        for cluster in range(weights.shape[1]):
            weights[x, cluster] *= inverse


@kernel
def add_level_masses(first: Floats, rows: Integers, rest: Floats, levels: Integers, masses: Floats) -> None:
    """masses[t, levels[cluster, cell]] += first[rows[t], cluster]·rest[t, cell], for each observation t."""
    if masses.shape[1] < len(levels):
        _add_level_by_level(first, rows, rest, levels, masses)
        return
    clusters, cells = levels.shape
    for t in range(len(rows)):
        for cluster in range(clusters):
            for cell in range(cells):
                masses[t, levels[cluster, cell]] += first[rows[t], cluster] * rest[t, cell]


@kernel
def _add_level_by_level(first: Floats, rows: Integers, rest: Floats, levels: Integers, masses: Floats) -> None:
    """The same, for fewer levels than clusters: a run of equal `rows` shares one sum over the clusters."""
    clusters, cells = levels.shape
    by_level = np.empty((cells, masses.shape[1]))
    for t in range(len(rows)):
        if t == 0 or rows[t] != rows[t - 1]:
            by_level[:] = 0
            for cluster in range(clusters):
                for cell in range(cells):
                    by_level[cell, levels[cluster, cell]] += first[rows[t], cluster]
        for cell in range(cells):
            for level in range(masses.shape[1]):
                masses[t, level] += by_level[cell, level] * rest[t, cell]


@kernel
def _squared_distances(point: Floats, centres: Floats, distances: Floats) -> None:
    distances[:] = 0
    for axis in range(len(point)):
        coordinate = point[axis]
        along = centres[axis]
        for centre in range(len(distances)):
            distances[centre] += (coordinate - along[centre]) ** 2


@kernel
def seed_centres(coordinates: Floats, draws: Floats) -> Integers:
    """Greedy k-means++: of the points that each row of `draws` picks, choose the one that lowers the cost most.

    `coordinates` has a column for each point. A draw picks one in proportion to its squared distance from the centres.
    """
    n = coordinates.shape[1]
    chosen = np.zeros(len(draws), dtype=np.intp)
    nearest = np.full(n, _FAR, np.float32)
    total = _FAR * n
    with_the_candidate = np.empty(n, np.float32)
    with_the_best = np.empty(n, np.float32)
    for centre in range(len(draws)):
        least = math.inf
        for draw in draws[centre]:
            candidate = _position_of_share(nearest, draw * total)
            _squared_distances(coordinates[:, candidate], coordinates, with_the_candidate)
            cost = 0.0
            for point in range(n):
                with_the_candidate[point] = min(with_the_candidate[point], nearest[point])
                cost += with_the_candidate[point]
            if cost < least:
                least = cost
                chosen[centre] = candidate
                with_the_best = with_the_candidate.copy()
        nearest = with_the_best
        total = least
    return chosen


@kernel
def _position_of_share(weights: Floats, share: float) -> int:
    """The first position at which the running sum of the weights reaches `share`."""
    position = 0
    left = share - weights[0]
    while left > 0 and position < len(weights) - 1:
        position += 1
        left -= weights[position]
    return position


@kernel
def add_to_nearest(closeness: Floats, points: Floats, sums: Floats, sizes: Floats) -> float:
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
