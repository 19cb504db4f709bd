"""The three estimators as the command sees them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import pacbayes_models
import pacbayes_toolkit as pb

if TYPE_CHECKING:
    from pacbayes_toolkit import Table

_SHARED = ("clusters", "beta", "members", "select", "holdout", "cluster_labels", "max_iter", "tol")
_RUNNING = ("seed", "jobs", "scheduler", "progress")
_PARAMETER_OF = {"clusters": "n_clusters", "seed": "random_state", "jobs": "n_jobs", "progress": "verbose"}
_LOSS_NAMES = ("absolute", "squared", "zero-one")


class Coclusterer(pb.Model):
    """What the three have in common."""

    _class_name: str

    @property
    def estimator(self) -> Any:  # type: ignore[override]
        return getattr(pacbayes_models, self._class_name)

    def reading(self, fitted: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
        if fitted is None:
            per_axis = options.get("cluster_labels") or options.get("clusters")
            return {"values": "numbers"} | (
                {"axes": len(per_axis)} if isinstance(per_axis, tuple) and per_axis[1:] else {}
            )
        values = "numbers" if fitted._categories is None or fitted._categories.dtype.kind == "f" else "labels"
        return {"axes": len(fitted._ids), "like": (*fitted._columns, fitted._value_column or ""), "values": values}

    def fit(self, table: "Table", cluster_labels: Sequence[str] = (), **options: Any) -> Any:
        estimator = self.estimator(**{_PARAMETER_OF.get(name, name): value for name, value in options.items()})
        return estimator.fit(table, cluster_labels=self._labels([_cluster_labels(file) for file in cluster_labels]))

    def _labels(self, of_files: list[list[Any]]) -> Any:
        return [labels for axes in of_files for labels in axes] or None

    def certificate(self, fitted: Any, delta: float) -> pb.Certificate | None:
        return None if fitted.evidence_ is None else super().certificate(fitted, delta)

    def describe(self, fitted: Any) -> Mapping[str, Any]:
        held_out = fitted._held_out_evidence.n if fitted._held_out_evidence else 0
        return {
            "n": fitted.n_observations_ + held_out,
            **({"held_out": held_out} if held_out else {}),
            "clusters": np.atleast_1d(fitted.n_clusters_),
            "beta": fitted.beta_,
            "members": fitted.members,
            "training_loss": fitted._predictor.training_loss(),
            "baselines": fitted.baselines_,
            "converged": fitted.converged_,
            "notices": fitted.notices_,
            "path": fitted._path,
        }

    def evaluate(self, fitted: Any, table: "Table") -> Mapping[str, Any]:
        return dict(fitted.evaluate(table))

    def predict(self, fitted: Any, table: "Table", rule: str | None) -> Mapping[str, Any]:
        unseen = fitted._predictor.unseen(fitted._codes(table))
        numbers = fitted._predictor.best_rule != "density"
        if rule == "distribution" and numbers:
            levels, probabilities = fitted._distribution(table)
            columns = {
                f"p({level:g})" if isinstance(level, float) else f"p({level})": column
                for level, column in zip(levels, probabilities.T, strict=True)
            }
            rule = "gibbs"
        else:
            columns = {"prediction" if numbers else "log_probability": fitted._predict(table, rule)}
            rule = rule or fitted.rule_
        covered = fitted._within_scope(table) & (rule in fitted.covered_rules_)
        return columns | {"rule": [rule] * len(table), "covered": covered.tolist(), "unseen": unseen}

    def clusters(self, fitted: Any) -> Any:
        return fitted.clusters()

    def figures(self, fitted: Any, table: "Table") -> Mapping[str, Any]:
        matrix = {"matrix": fitted.plot_matrix(table)} if len(table.ids) > 1 else {}
        return matrix | ({"path": fitted.plot_path()} if fitted._path else {})

    def dump(self, fitted: Any) -> Mapping[str, Any]:
        from .persistence import dump

        return dump(fitted)

    def restore(self, state: Mapping[str, Any]) -> Any:
        from .persistence import restore

        return restore(self.estimator, state)


class Ratings(Coclusterer):
    """Predicts ratings, values or labels from the clusters of a row's ids."""

    name = "ratings"
    _class_name = "RatingCoclustering"
    options = (*_SHARED, "scale", "loss", "categories", "levels", "repeats", *_RUNNING)

    def reading(self, fitted: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
        defaults = dict(super().reading(fitted, options))
        if fitted is None and "scale" not in options and options.get("loss") not in _LOSS_NAMES[:2]:
            named = "categories" in options or options.get("loss", "zero-one") not in _LOSS_NAMES
            defaults["values"] = "labels" if named else "auto"
        return defaults

    def fit(self, table: "Table", cluster_labels: Sequence[str] = (), **options: Any) -> Any:
        if options.get("loss", "absolute") not in _LOSS_NAMES:
            options["loss"] = _loss_matrix(options["loss"])
        if "repeats" not in options and 2 * _distinct_rows(table) < len(table):
            raise pb.InputError(
                f"most rows of {table.source} repeat the ids of another; give --repeats all if each is an "
                "independent observation, or --repeats revised if each replaces those above it"
            )
        return super().fit(table, cluster_labels, **{"repeats": "last"} | options)


class Cooccurrence(Coclusterer):
    """Estimates the joint distribution of co-occurring ids, from counts or events."""

    name = "cooccurrence"
    _class_name = "DensityCoclustering"
    options = (*_SHARED, "alphabet", "weights", *_RUNNING)

    def reading(self, fitted: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"axes": None, **super().reading(fitted, options)}

    def describe(self, fitted: Any) -> Mapping[str, Any]:
        return {**super().describe(fitted), "multi_information": fitted.multi_information_}


class Graph(Coclusterer):
    """Clusters the nodes of a graph or a similarity matrix."""

    name = "graph"
    _class_name = "GraphClustering"
    options = (
        *_SHARED,
        "communities",
        "directed",
        "absent",
        "nodes",
        "repeats",
        "weights",
        "distance_scale",
        "scale",
        "loss",
        "levels",
        *_RUNNING,
    )

    def reading(self, fitted: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**super().reading(fitted, options), "axes": 2}

    def fit(self, table: "Table", cluster_labels: Sequence[str] = (), **options: Any) -> Any:
        if "nodes" in options:
            options["nodes"] = _side_table(options["nodes"], table, axes=1, values="none").ids[0]
        return super().fit(table, cluster_labels, **options)

    def _labels(self, of_files: list[list[Any]]) -> Any:
        if len(each := super()._labels(of_files) or [None]) > 1:
            raise pb.InputError("a graph has one list of nodes; give --cluster-labels once")
        return each[0]

    def describe(self, fitted: Any) -> Mapping[str, Any]:
        counts = {"nodes": len(fitted.nodes_), "loops": fitted.n_loops_, "repeats": fitted.n_repeats_}
        return {**super().describe(fitted), **counts, "directed": fitted.directed_}


def _distinct_rows(table: "Table") -> int:
    from .estimators.inputs import sorted_rows

    return int(sorted_rows(pb.Table(ids=table.ids, codes=table.codes))[1].sum())


def _side_table(path: str, data: "Table | None" = None, **settings: Any) -> "Table":
    """A file beside the data, which the reading flags do not reach. A doubtful first row is data if `data` has it."""
    try:
        return pb.read_table(path, layout="long", **settings)
    except pb.InputError as error:
        if "--header" not in str(error):
            raise
    table = pb.read_table(path, layout="long", header=False, **settings)
    first = table.ids[0][table.codes[0][0]]
    known = data is None or any(first in set(map(str, ids)) for ids in data.ids)
    return table if known else pb.read_table(path, layout="long", header=True, **settings)


def _cluster_labels(path: str) -> list[Any]:
    """For each axis in the file, a mapping from id to label. `pacbayes clusters` writes every axis into one."""
    try:
        frame = pb.read_table(path, ids=("axis", "id"), value="cluster", values="labels").to_frame()
        groups = [rows.iloc[:, 1:] for _, rows in frame.groupby(frame.iloc[:, 0].astype(int))]
    except ValueError:
        groups = [_side_table(path, axes=1, values="labels").to_frame()]
    if any(rows.shape[1] != 2 or rows.drop_duplicates().iloc[:, 0].duplicated().any() for rows in groups):
        raise pb.InputError(f"{path} must have two columns, an id and its cluster, and one cluster for each id")
    return [dict(rows.to_numpy()) for rows in groups]


def _loss_matrix(path: str) -> Any:
    import pandas as pd

    if not Path(path).is_file():
        raise pb.InputError(
            f"--loss must be one of {', '.join(_LOSS_NAMES)}, or a file with a loss matrix, not {path!r}"
        )
    table = pb.read_table(path, layout="wide", header=True, row_labels=True, values="numbers")
    matrix = np.full(table.shape, np.nan)
    matrix[table.codes] = table.numbers()
    return pd.DataFrame(matrix, *table.ids)
