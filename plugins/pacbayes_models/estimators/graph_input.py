"""From edge lists, matrices and NetworkX graphs to one weight for each pair of distinct nodes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import counted

from ..arrays import Array
from . import inputs
from .double_counting import SINGLE_PRECISION


def graph_table(X: Any, y: Any = None) -> pb.Table:
    """The graph as rows of two ends. A square array is a matrix, and any other is a list of edges."""
    if isinstance(X, pb.Table):
        table = X
    elif hasattr(X, "is_directed"):
        table = pb.Table.from_graph(X)
    elif y is not None:
        table = inputs.listed(X, y)
    elif getattr(X, "dtype", None) == np.bool_ and X.ndim == 2:  # Booleans declare that there are no weights.
        table = replace(inputs.matrix(sparse.coo_array(X > 0)), values=None)
    elif hasattr(X, "tocoo") or _looks_square(X):
        table = inputs.matrix(X)
    elif (frame := pd.DataFrame(X)).shape[1] == 3:
        name = frame.columns[2]
        table = inputs.listed(frame.iloc[:, :2], frame.iloc[:, 2])
        table = replace(table, value_column=name if isinstance(name, str) else None)
    else:
        table = inputs.listed(X)
    if len(table.ids) != 2 or (table.layout != "long" and table.shape[0] != table.shape[1]):
        raise pb.InputError("a graph is a square matrix, or rows of two nodes and perhaps a weight; check the columns")
    return table


def _looks_square(X: Any) -> bool:
    if isinstance(X, list) and X and isinstance(X[0], tuple):
        return False
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
    return bool(frame.shape[0] == frame.shape[1] and all(dtype.kind in "biuf" for dtype in frame.dtypes))


def on_one_node_list(table: pb.Table, nodes: Any) -> pb.Table:
    """The table with the same ids on both axes: the declared `nodes`, or else all that it names."""
    if nodes is not None:
        declared = pd.Series(list(nodes)).to_numpy()
        if len(pb.Table.from_columns([declared]).ids[0]) < len(declared):
            raise pb.InputError("a node is declared twice; list each once")
    elif table.layout == "long":
        same = table.ids[0].dtype == table.ids[1].dtype
        declared = pb.Table.from_columns([np.concatenate(table.ids, dtype=None if same else object)]).ids[0]
    else:
        declared = table.ids[0]
    positions = [table.positions(axis, declared) for axis in range(2)]
    if nodes is None and table.layout != "long" and (positions[1] < 0).all():
        positions[1] = positions[0]  # Only one side of the matrix is labelled.
    for axis, known in enumerate(positions):
        if (known < 0).any():
            stranger = table.ids[axis][known.argmin()]
            raise pb.InputError(f"the node {stranger!s:.40} is not in the list of nodes; add it, or mend its name")
    return replace(table, ids=(declared, declared), codes=tuple(map(np.take, positions, table.codes)))


def is_triangular(table: pb.Table) -> bool:
    """Whether a matrix has entries on just one side of its diagonal."""
    tails, heads = table.codes
    return bool((tails < heads).any() != (tails > heads).any())


def is_symmetric(table: pb.Table, weights: Array) -> bool:
    """Whether a matrix mirrors its entries."""
    tails, heads = table.codes
    upper = tails < heads
    lower = tails > heads
    above = inputs.summed_rows(table.take(upper), weights[upper])
    below = inputs.summed_rows(replace(table, codes=(heads, tails)).take(lower), weights[lower])
    return all(map(np.array_equal, above[0], below[0])) and np.allclose(above[1], below[1], 1e-9, 0, equal_nan=True)


@dataclass(frozen=True)
class Edges:
    """Distinct pairs of distinct nodes, and what was done to get them."""

    codes: list[Array]
    weights: Array
    loops: int
    repeats: int
    both_ways: bool
    """Whether some undirected pair was listed in both directions."""
    only_mirrored: bool
    """Whether the repeats are just every pair's listing in the other direction, with the same weight."""
    added: bool
    """Whether the weights of repeats were added up, and not averaged."""
    skipped_zeros: bool
    """Whether a triangle of zeros was left out."""

    def notices(self) -> list[str]:
        """What was left out or merged."""
        notices = []
        if self.loops:
            notices.append(f"Left out {counted(self.loops, 'self-loop')}, which no certificate covers.")
        if self.skipped_zeros:
            notices.append("One triangle of the matrix holds only zeros, so the weights are those in the other.")
        if self.only_mirrored:
            notices.append("Each pair is listed both ways, and counts once.")
        elif self.repeats:
            rule = "their weights add up" if self.added else "each counts once, at its mean weight"
            notices.append(f"Merged {counted(self.repeats, 'repeated or mirrored pair')}: {rule}.")
        return notices


def distinct_edges(table: pb.Table, weights: Array, directed: bool, add: bool = False) -> Edges:
    """Without loops, and with each pair once: an undirected one has its smaller node first.

    A pair gets the mean of its weights, or with `add` their sum, unless the listings only mirror each other.
    """
    tails, heads = table.codes
    proper = tails != heads
    diagonal = table.layout == "wide" and table.values is not None  # A matrix has one whether or not it has loops.
    loops = int(np.count_nonzero(table.take(~proper).numbers() if diagonal else ~proper))
    filler = None if directed or table.layout != "wide" else _triangle_of_zeros(tails, heads, weights)
    kept = proper if filler is None else proper & ~filler
    pairs, last, listings = _sorted_pairs(table, np.flatnonzero(kept), directed)
    weights = weights[listings]
    forward = (tails < heads)[listings]
    del listings
    turns = (forward[:-1] != forward[1:]) & ~last[:-1]  # Where the next listing of a pair goes the other way.
    codes, sums, rows = inputs.summed_rows(pairs, weights)
    repeats = len(pairs) - len(rows)
    once_each_way = repeats > 0 and (rows == 2).all() and turns[::2].all()
    only_mirrored = bool(
        once_each_way and np.allclose(weights[::2], weights[1::2], SINGLE_PRECISION, 0, equal_nan=True)
    )
    added = add and not only_mirrored
    return Edges(
        codes=codes,
        weights=sums if added else sums / rows,
        loops=loops,
        repeats=repeats,
        both_ways=bool(turns.any()),
        only_mirrored=only_mirrored,
        added=added,
        skipped_zeros=filler is not None,
    )


def _sorted_pairs(table: pb.Table, rows: Array, directed: bool) -> tuple[pb.Table, Array, Array]:
    """The pairs on these rows in order, which is the last listing of each, and the row that each came from."""
    tails, heads = (column[rows] for column in table.codes)
    if not directed:
        tails, heads = np.minimum(tails, heads), np.maximum(tails, heads)
    pairs, last = inputs.sorted_rows(pb.Table(ids=table.ids, codes=(tails, heads), values=rows))
    assert pairs.values is not None
    return replace(pairs, values=None), last, pairs.values


def _triangle_of_zeros(tails: Array, heads: Array, weights: Array) -> Array | None:
    """The entries on the side of the diagonal that holds only zeros, where the other side holds the weights."""
    upper = tails < heads
    lower = tails > heads
    for empty, filled in (lower, upper), (upper, lower):
        if empty.any() and not weights[empty].any() and weights[filled].any():
            return empty
    return None
