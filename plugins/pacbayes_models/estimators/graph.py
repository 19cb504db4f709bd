"""Clustering the nodes of a graph, or the points of a similarity matrix."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import finite

from ..arrays import Array
from ..predictors.losses import SCALE_LOSSES
from ..problems.base import Problem
from ..problems.density import CommunityProblem
from ..problems.pairs import PairProblem, SparsePairProblem, pairs_among
from . import graph_doubts, graph_input, inputs
from .graph_input import Edges
from .hashing import fingerprint
from .predicting import Predicting


@dataclass(eq=False, repr=False)
class GraphClustering(Predicting):
    """Clusters nodes with one soft assignment, predicts the weight of a pair as QᵀGQ, and certifies its loss.

    Self-loops are left out. An undirected pair that is listed both ways with one weight counts once. Whatever else
    has to be guessed makes the certificate conditional, until a parameter settles it. Beside the shared parameters:

    - `communities`: treat edges as co-occurrences of their ends and certify their log loss. This finds communities,
      where predicting weights may find groups of equal degree.
    - `directed`: None means what a NetworkX graph or a matrix shows, and undirected for a list of edges.
    - `absent`: whether a pair that is not listed has weight "zero" or is "missing". None means "zero" for sparse
      matrices, NetworkX graphs and lists without weights. A weight of NaN is always missing.
    - `nodes`: every node, which a list of edges cannot show, as it omits the isolated ones.
    - `repeats`: "mean" declares that a pair's weight is the mean of its listings, which None also takes it to be.
      "all" declares that each listing is an independent observation; repeated pairs then need `communities`.
    - `weights`, with `communities`: "counts" declares that a weight w is w independent draws, which None also takes it
      to be. "ignore" counts each edge once.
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
    repeats: str | None = None
    weights: str | None = None
    distance_scale: float | None = None
    scale: Any = None
    loss: str = "squared"
    levels: int | None = None

    def fit(self, X: Any, y: Any = None, *, cluster_labels: Any = None) -> Self:
        """Fit to a square matrix, dense or sparse; a NetworkX graph; a `Table`; or rows of two nodes and a weight.

        The weights may be left out, or given as `y`. With `cluster_labels`, another tool's label for each node or
        its sets of nodes, only the cells are fitted.
        """
        self._begin()
        table = graph_input.on_one_node_list(graph_input.graph_table(X, y), self.nodes)
        if table.shape[0] < 2:
            raise pb.InputError("a graph needs at least two nodes; check the data")
        if self.absent == "missing":
            inputs.refuse_padding(X)
        inputs.one_of("repeats", self.repeats, (None, "all", "mean"))
        if inputs.one_of("weights", self.weights, (None, "counts", "ignore")) == "ignore" and not self.communities:
            raise pb.InputError("only communities can ignore the weights; give --communities, or a graph without them")
        weighted = table.values is not None
        weights = self._weights(table)
        guessed = self._decide_direction(table, weights)
        edges = self._edges(table, weights)
        self._disclose_edges(table, edges)
        if self.communities:
            self._disclose_counts(table, weights, edges)
            problem: Problem = self._community_problem(table, edges)
            graph_doubts.describe_edges(self._disclosures, self.directed_, self.weights == "ignore")
        else:
            problem = self._pair_problem(replace(table, values=weights), edges, weighted, guessed)
            complete = problem.n == pairs_among(table.shape[0], self.directed_)
            graph_doubts.describe_pairs(self._disclosures, self.directed_, complete, self._share > 0)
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
        if self.weights == "ignore":
            return np.asarray(np.sign(weights))
        if self.distance_scale is None:
            return weights
        return np.asarray(np.exp(-weights / finite("distance_scale", self.distance_scale, 1e-100)))

    def _decide_direction(self, table: pb.Table, weights: Array) -> bool:
        """Set `directed_`, and say whether the data decided it."""
        stated = inputs.one_of("directed", self.directed, (None, True, False)) is not None
        if stated or table.directed is not None or table.layout == "long":
            self.directed_ = bool(self.directed if stated else table.directed)
            return False
        if graph_input.is_triangular(table):
            self.directed_ = False
            self._disclosures.conditions.append(graph_doubts.TRIANGLE)
            return True
        self.directed_ = not graph_input.is_symmetric(table, weights)
        # Only the bound on the weights of an undirected graph, without a hold-out, pays for this choice.
        if self.directed_ or self.communities or self._share:
            self._disclosures.conditions.append(graph_doubts.GUESSED_DIRECTION)
        return True

    def _edges(self, table: pb.Table, weights: Array) -> Edges:
        add = self.communities and self.repeats == "all"
        return graph_input.distinct_edges(table, weights, self.directed_, add)

    def _disclose_edges(self, table: pb.Table, edges: Edges) -> None:
        self.n_loops_ = edges.loops
        self.n_repeats_ = edges.repeats
        for notice in edges.notices():
            self._notify(notice)
        if self.directed_ and self.repeats != "all":
            self._disclosures.conditions += graph_doubts.mirrored_arcs(table, edges)
        if edges.both_ways and not edges.only_mirrored and self.directed is None and table.directed is None:
            self._disclosures.conditions.append(graph_doubts.SOME_BOTH_WAYS)
        if not graph_doubts.merging_matters(table, edges, self.communities):
            return
        if self.repeats == "all":
            raise pb.InputError("only communities can count a pair more than once; give --repeats mean, or --directed")
        if self.repeats == "mean":
            self._disclosures.scope.append("with repeated pairs merged")
        else:
            self._disclosures.conditions.append(graph_doubts.merged_pairs(edges, self.communities))

    def _disclose_counts(self, table: pb.Table, weights: Array, edges: Edges) -> None:
        listed_fractions = (weights % 1 > 0).any()
        merged_fractions = (edges.weights % 1 > 0).any()
        if merged_fractions and not listed_fractions:
            self._notify("Averaging made fractions of whole weights; to keep them, give --repeats all.")
        if self.weights != "counts":
            self._disclosures.conditions += graph_doubts.weights_as_counts(table, weights, edges)

    def _community_problem(self, table: pb.Table, edges: Edges) -> Problem:
        listed = table.layout == "long" or graph_doubts.lists_only_what_occurred(table, edges)
        undeclared = listed and self.nodes is None
        open_alphabet = undeclared and self._share > 0
        if undeclared and not open_alphabet:
            self._disclosures.conditions.append(graph_doubts.NODES_OFF_THE_EDGES)
        present = edges.weights > 0
        tails, heads = (column[present] for column in edges.codes)
        counts = edges.weights[present]
        if not self.directed_:  # Each edge gets one random orientation.
            sample = fingerprint(table.ids, [tails, heads], counts) if self._share else 0
            rng = np.random.default_rng([self._seed, 2, sample])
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
        codes = [column[known] for column in edges.codes]
        weights = np.clip(edges.weights[known], loss.low, loss.high)
        fields = table.shape, loss, int(self.levels) if self.levels else None, self.directed_, symmetry_chosen
        if not zeros:
            incomplete = len(weights) < pairs_among(table.shape[0], self.directed_)
            distances = self.distance_scale is not None
            if self.absent is None and incomplete and graph_doubts.may_omit_zeros(table, weights, distances):
                self._disclosures.conditions.append(graph_doubts.ABSENT_AS_MISSING)
            return PairProblem(codes, weights, *fields)
        if loss.low != 0:
            raise pb.InputError("absent pairs count as 0, which must be the low end of the scale; use --absent missing")
        if table.layout == "long" and self.nodes is None:
            self._disclosures.conditions.append(graph_doubts.NODES_OFF_THE_EDGES)
        self._disclosures.assumptions.append("The nodes were fixed in advance, and a pair that is not listed weighs 0.")
        problem = SparsePairProblem(codes, weights, *fields)
        return replace(problem, missing=np.sort(problem.number(*(column[~known] for column in edges.codes))))

    def _within_scope(self, table: pb.Table) -> Array:
        tails, heads = table.codes
        loops = table.positions(1, table.ids[0])[heads] == tails
        return np.asarray(super()._within_scope(table) & ~loops)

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
        edges = self._edges(table, self._weights(table))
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
        from ..plots import matrix_figure

        pairs = self._pairs(X, y)
        tails, heads = self._codes(pairs)
        weights = self._observed(pairs)
        if self.directed_:
            return matrix_figure(self, [tails, heads], weights)
        return matrix_figure(self, [np.append(tails, heads), np.append(heads, tails)], np.tile(weights, 2))
