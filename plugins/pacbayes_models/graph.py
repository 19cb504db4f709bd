"""Clustering the nodes of a graph, or the points of a similarity matrix."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import finite

from . import graph_input, inputs
from .arrays import Array
from .density_problem import CommunityProblem
from .graph_input import Edges
from .losses import SCALE_LOSSES
from .pair_problem import PairProblem, SparsePairProblem
from .problem import Problem
from .rules import Predicting

_INDEPENDENT = "The weights of the pairs are independent, and which pairs were observed does not depend on them."
_DRAWN_EDGES = "The edges are i.i.d. draws of a pair, in a random order if undirected. A weight w counts as w draws."
_OVER_PAIRS = "The loss is that on a fresh draw at those pairs or, if they are a uniform sample of all pairs, on all."


@dataclass(eq=False, repr=False)
class GraphClustering(Predicting):
    """Clusters nodes with one soft assignment, predicts the weight of a pair as QᵀGQ, and certifies its loss.

    Self-loops are left out. A pair listed more than once, or in both directions of an undirected graph, counts once
    at its mean weight. Beside the shared parameters:

    - `communities`: treat edges as co-occurrences of their ends and certify their log loss. This finds communities,
      where predicting weights may find groups of equal degree.
    - `directed`: None means what a NetworkX graph or a matrix shows, and undirected for a list of edges.
    - `absent`: whether a pair that is not listed has weight "zero" or is "missing". None means "zero" for sparse
      matrices, NetworkX graphs and lists without weights. A weight of NaN is always missing.
    - `nodes`: every node, which a list of edges cannot show, as it omits the isolated ones.
    - `distance_scale`: the values are distances d, to be turned into weights exp(−d/distance_scale).
    - `scale`, `loss` ("squared" or "absolute") and `levels`: as for ratings.

    After `fit`, `labels_` has one label for each of `nodes_`, and `n_clusters_` is a number. It also has
    `directed_`, `n_loops_`, `n_repeats_`, `rule_` and `covered_rules_`.
    """

    _: KW_ONLY
    communities: bool = False
    directed: bool | None = None
    absent: str | None = None
    nodes: Any = None
    distance_scale: float | None = None
    scale: Any = None
    loss: str = "squared"
    levels: int | None = None

    def fit(self, X: Any, y: Any = None, *, cluster_labels: Any = None) -> Self:
        """Fit to a square matrix, dense or sparse; a NetworkX graph; a `Table`; or rows of two nodes and a weight.

        The weights may be left out, or given as `y`. With `cluster_labels`, another tool's label for each node or
        its sets of nodes, only the cells are fitted.
        """
        rng = self._begin()
        table = graph_input.on_one_node_list(graph_input.graph_table(X, y), self.nodes)
        if table.shape[0] < 2:
            raise pb.InputError("a graph needs at least two nodes; check the data")
        weighted, weights = table.values is not None, self._weights(table)
        stated = inputs.one_of("directed", self.directed, (None, True, False)) is not None
        self.directed_ = bool(self.directed if stated else table.directed)
        if guessed := not stated and table.directed is None and table.layout != "long":
            self.directed_ = not graph_input.is_symmetric(table, weights)
        if guessed and (self.directed_ or self.communities or self._share):
            self._conditions.append("whether the graph is directed was read off the data; say which it is")
        edges = graph_input.distinct_edges(table, weights, self.directed_)
        self.n_loops_, self.n_repeats_ = edges.loops, edges.repeats
        if edges.repeats and not edges.only_mirrored and (weighted or self.communities):
            self._conditions.append("repeated pairs were merged, so it is about the merged graph, not its listed rows")
        for notice in edges.notices():
            self._notify(notice)
        if self.communities:
            problem: Problem = self._community_problem(table, edges, rng)
        else:
            problem = self._pair_problem(replace(table, values=weights), edges, weighted, guessed)
        if not problem.n:
            raise pb.InputError("the graph has no observed pair of distinct nodes to fit; check the data")
        del edges, weights
        table = table.take(np.zeros(0, dtype=int))  # Only its ids are needed now.
        self._fit_problem(problem, table, 1, cluster_labels)
        return self

    def _weights(self, table: pb.Table) -> Array:
        """The weight of each row, NaN where it is missing."""
        if table.values is None:
            if self.distance_scale is not None:
                raise pb.InputError("distance_scale needs a distance for each pair, but the data have none")
            return np.ones(len(table))
        missing = np.isnan(table.values) if table.values.dtype.kind == "f" else np.zeros(len(table), dtype=bool)
        least = 0 if self.distance_scale is not None or self.communities else -np.inf
        weights = np.full(len(table), np.nan)
        weights[~missing] = table.take(~missing).numbers(least, remedy="it cannot be negative here")
        if self.distance_scale is None:
            return weights
        return np.asarray(np.exp(-weights / finite("distance_scale", self.distance_scale, 1e-100)))

    def _needs_node_list(self, table: pb.Table) -> None:
        if table.layout == "long" and self.nodes is None:
            self._conditions.append("the nodes were read off the edges, which omit isolated ones; declare --nodes")

    def _community_problem(self, table: pb.Table, edges: Edges, rng: np.random.Generator) -> Problem:
        open_alphabet = table.layout == "long" and self.nodes is None and self._share > 0
        if not open_alphabet:
            self._needs_node_list(table)
        present = edges.weights > 0
        (tails, heads), counts = (column[present] for column in edges.codes), edges.weights[present]
        if not self.directed_:  # Each edge gets one random orientation.
            whole = (counts == np.floor(counts)).all() and counts.sum() < 2**53
            forward = rng.binomial(counts.astype(np.int64), 0.5) if whole else counts / 2
            counts = np.concatenate([forward, counts - forward])
            tails, heads = (np.concatenate(ends)[counts > 0] for ends in ([tails, heads], [heads, tails]))
            counts = counts[counts > 0].astype(float)
        for_bound = self._select == "bound" and not self._share
        return CommunityProblem([tails, heads], counts, table.shape, open_alphabet, for_bound, self.directed_)

    def _pair_problem(self, table: pb.Table, edges: Edges, weighted: bool, symmetry_chosen: bool) -> Problem:
        usually_zero = self.distance_scale is None and (table.layout == "sparse" or not weighted)
        absent = inputs.one_of("absent", self.absent, (None, "zero", "missing")) or (
            "zero" if usually_zero else "missing"
        )
        zeros = absent == "zero"
        assert table.values is not None
        listed = table.take(~np.isnan(table.values) & (table.codes[0] != table.codes[1]))
        if not len(listed) and not zeros:
            raise pb.InputError("the graph has no observed pair of distinct nodes to fit; check the data")
        bounded = not weighted or self.distance_scale is not None
        scale = (0, 1) if self.scale is None and bounded else self.scale
        name = inputs.one_of("loss", self.loss, tuple(SCALE_LOSSES))
        loss = self._scale_loss(name, scale, self.levels, listed, zero=zeros)
        known = ~np.isnan(edges.weights)
        codes, weights = [column[known] for column in edges.codes], np.clip(edges.weights[known], loss.low, loss.high)
        fields = table.shape, loss, int(self.levels) if self.levels else None, self.directed_, symmetry_chosen
        if not zeros:
            return PairProblem(codes, weights, *fields)
        if loss.low != 0:
            raise pb.InputError("absent pairs count as 0, which must be the low end of the scale; use --absent missing")
        self._needs_node_list(table)
        problem = SparsePairProblem(codes, weights, *fields)
        return replace(problem, missing=np.sort(problem.number(*(column[~known] for column in edges.codes))))

    def _assumptions(self, of_bound: tuple[str, ...]) -> tuple[str, ...]:
        _, *others = super()._assumptions(of_bound)
        if self._predictor.best_rule == "density":
            return _DRAWN_EDGES, *others
        return _INDEPENDENT, *([] if self._held_out_evidence else [_OVER_PAIRS]), *others

    @property
    def nodes_(self) -> Array:
        return self._ids[0]

    @property
    def labels_(self) -> Array:
        return np.asarray(super().labels_[0])

    @property
    def n_clusters_(self) -> int:
        return int(super().n_clusters_[0])

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit, and return the label of each node."""
        return self.fit(X, y).labels_

    def predict(self, X: Any, rule: str | None = None, *, random_state: Any = None) -> Array:
        """For each row of two nodes: its weight, under a rule as for ratings, or its log-probability as an edge."""
        return self._predict(inputs.listed(X), rule, random_state)

    def _pairs(self, X: Any, y: Any) -> pb.Table:
        """New data as the rows to judge: the listed pairs of distinct nodes, each once."""
        table = graph_input.on_one_node_list(graph_input.graph_table(X, y), None)
        edges = graph_input.distinct_edges(table, self._weights(table), self.directed_)
        pairs = pb.Table(ids=table.ids, codes=tuple(edges.codes), values=edges.weights, source=table.source)
        pairs = pairs.take(~np.isnan(edges.weights))
        if self.directed_ or self._predictor.best_rule != "density":
            return pairs
        # Half of each edge goes each way, which is what a random orientation does on average.
        codes = tuple(map(np.concatenate, (pairs.codes, pairs.codes[::-1])))
        return replace(pairs, codes=codes, values=np.tile(edges.weights[~np.isnan(edges.weights)] / 2, 2))

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """The mean loss on the pairs that `X` lists, with `n`, the `unseen_share` and which rules are `covered`."""
        return self._evaluate(self._pairs(X, y))

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean loss of the rule that `predict` uses."""
        return self._score(self._pairs(X, y))

    def plot_matrix(self, X: Any, y: Any = None) -> Any:
        """A figure of the graph's matrix with its nodes ordered by cluster, beside the cell table."""
        from .plots import matrix_figure

        pairs = self._pairs(X, y)
        (tails, heads), weights = self._codes(pairs), self._observed(pairs)
        if self.directed_:
            return matrix_figure(self, [tails, heads], weights)
        return matrix_figure(self, [np.append(tails, heads), np.append(heads, tails)], np.tile(weights, 2))
