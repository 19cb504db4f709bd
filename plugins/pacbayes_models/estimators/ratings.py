"""Predicting ratings, or any value or label, from the clusters of a row's ids."""

import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import counted, finite

from ..arrays import Array
from ..predictors.levels import LevelPredictor
from ..predictors.losses import SCALE_LOSSES, CategoryLoss, Loss
from ..problems.levels import LevelProblem
from . import double_counting, inputs, recommending
from .predicting import MOST_LEVELS, Predicting, category_positions

FOLDED_IN = pb.Condition("ids were folded in afterwards, so it is about the model as it was before", "fit again")
_SAY_WHAT_REPEATS_ARE = (
    "give --repeats all (repeats='all') if each row is an independent observation, "
    "or --repeats revised if each row replaces those above it"
)


def dropped_ratings(rows: str) -> pb.Condition:
    """The doubt about keeping the last rating: ids that come up often then count no more than rare ones."""
    doubt = f"dropping {rows} whose ids were rated again may have changed the law"
    return pb.Condition(doubt, _SAY_WHAT_REPEATS_ARE, "repeats")


@dataclass(eq=False, repr=False)
class RatingCoclustering(Predicting):
    """Clusters the ids of each axis softly, predicts one level in each cell, and certifies its loss.

    The certificate covers ids that the fit has not seen. Beside the shared parameters:

    - `scale`: (lowest, highest) possible value. If it is left to the data, the certificate is conditional.
    - `loss`: "absolute", "squared", "zero-one", or a matrix whose entry (i, j) is the loss of predicting category j
      when i is true. None means "absolute" for numbers and "zero-one" for labels.
    - `categories`: every possible label, in the order of the loss matrix.
    - `levels`: how many equally spaced predictions a cell may choose from. None leaves it to the data.
    - `repeats`: what rows with the same ids are. "all": independent observations, which all count. "revised": versions
      of one observation, of which the last listed counts. Without saying which, "last" keeps the last and None keeps
      all, and any repeat makes the certificate conditional.

    After `fit` it also has `rule_`, which `predict` uses, `covered_rules_` and `levels_`.
    """

    _: KW_ONLY
    scale: Any = None
    loss: Any = None
    categories: Any = None
    levels: int | None = None
    repeats: str | None = None

    def fit(self, X: Any, y: Any = None, *, cluster_labels: Any = None) -> Self:
        """Fit to rows of ids `X` with values `y`, or without `y` to a matrix or a `Table`.

        `y` may name a column of `X`. A matrix is sparse, where a stored zero is a rating, or dense with NaN for the
        missing entries. With `cluster_labels`, another tool's labels for each axis, only the cells are fitted.
        """
        self._begin()
        inputs.refuse_padding(X)
        table = _rating_table(X, y)
        if not len(table) or table.values is None:
            raise pb.InputError("there are no ratings to fit; give at least one row of ids with a value")
        loss = self._loss_for(table)
        values = table.numbers() if self._categories is None else category_positions(table, self._categories)
        table = self._without_repeats(*inputs.sorted_rows(replace(table, values=values)))
        assert table.values is not None
        if self.repeats != "all" and double_counting.is_mirrored(table.ids, table.codes, table.values):
            self._disclosures.doubt(
                "the table is symmetric, so each pair may count twice",
                "fit it as a graph, or give --repeats all (repeats='all') if the two ways are independent",
                "repeats",
            )
        levels = int(self.levels) if self.levels else None
        self._fit_problem(
            LevelProblem(table.codes, table.values, table.shape, loss, levels), table, len(table.ids), cluster_labels
        )
        self._rated = recommending.rated(table)
        self._folded_in = False
        return self

    def _loss_for(self, table: pb.Table) -> Loss:
        assert table.values is not None
        numeric = table.values.dtype.kind == "f" or self.scale is not None
        loss = self.loss if self.loss is not None else "absolute" if numeric and self.categories is None else "zero-one"
        if isinstance(loss, str) and inputs.one_of("loss", loss, (*SCALE_LOSSES, "zero-one")) in SCALE_LOSSES:
            return self._scale_loss(loss, self.scale, self.levels, table)
        declared = loss.index if isinstance(loss, pd.DataFrame) and self.categories is None else self.categories
        if declared is None:
            self._categories = pb.Table.from_columns([table.values[~pd.isna(table.values)]]).ids[0]
            self._disclosures.doubt(
                "the categories were read off the data", "declare them with --categories (categories=)", "categories"
            )
        elif not (declared := pd.Index(declared)).is_unique:
            raise pb.InputError("a category is listed twice; list each once")
        else:
            self._categories = declared.to_numpy()
        if (count := len(self._categories)) > MOST_LEVELS:
            raise pb.InputError(f"{count:,} categories is past the limit of {MOST_LEVELS}; check the value column")
        if isinstance(loss, str):
            return CategoryLoss(1 - np.eye(count))
        if isinstance(loss, pd.DataFrame):
            loss = loss.reindex(index=self._categories, columns=self._categories)
        if (matrix := finite("the loss matrix", loss)).shape != (count, count):
            raise pb.InputError(f"the loss matrix needs a row and a column for each of the {count} categories")
        return CategoryLoss(matrix, "matrix", "loss")

    def _without_repeats(self, table: pb.Table, last: Array) -> pb.Table:
        inputs.one_of("repeats", self.repeats, (None, "all", "last", "revised"))
        if last.all():
            return table
        rows = counted(len(table) - int(last.sum()), "row")
        if self.repeats is None:
            self._notify(f"{rows} repeat the ids of another, and each counts; set repeats to 'all' or 'revised'.")
            doubt = f"the {rows} with repeated ids are taken as independent observations"
            self._disclosures.doubt(doubt, _SAY_WHAT_REPEATS_ARE, "repeats")
        if self.repeats in (None, "all"):
            return _with_ties_by_value(table, last)
        self._notify(f"Dropped {rows} whose ids are rated again further down; the last one listed counts.")
        if self.repeats == "last":
            self._disclosures.conditions.append(dropped_ratings(rows))
        else:
            self._disclosures.scope.append("on the rating that is listed last")
            self._disclosures.assumptions.append(
                "An observation is a distinct row of ids with the last of its ratings in the data's order."
            )
        return table.take(last)

    @property
    def _levels(self) -> LevelPredictor:
        check_is_fitted(self)
        assert isinstance(self._predictor, LevelPredictor)
        return self._predictor

    @property
    def levels_(self) -> Array:
        return self._levels.loss.levels if self._categories is None else self._categories

    @property
    def cell_table_(self) -> Array:
        return self.levels_[self._levels.members[0].cells]

    @property
    def covered_rules_(self) -> tuple[str, ...]:
        return () if self._folded_in else super().covered_rules_

    @property
    def rule_(self) -> str:
        return super().covered_rules_[0]

    def certificate(self, delta: float = 0.05) -> pb.Certificate:
        """The certificate at `delta`. It names the rules that it covers, and is valid despite the search."""
        check_is_fitted(self)
        if self._folded_in:
            raise pb.InputError("folding ids in changed the predictor, so it has no certificate; refit to get one")
        return super().certificate(delta)

    def predict(self, X: Any, rule: str | None = None, *, random_state: Any = None) -> Array:
        """A prediction for each row of ids, by default under a rule that the certificate covers.

        `rule` is "gibbs", "mean" or "median" for numbers, and "gibbs" or "vote" for labels. An unknown id gets the
        prior's clusters. A Gibbs draw is fixed by the row's ids and by `random_state`, or else the model's seed; the
        certificate is about its average over seeds.
        """
        return self._predict(inputs.listed(X), rule, random_state)

    def predict_proba(self, X: Any) -> Array:
        """For each row of ids, the Gibbs rule's probability of predicting each of `levels_`."""
        used = self._distribution(inputs.listed(X))[1]
        probabilities = np.zeros((len(used), len(self.levels_)))
        probabilities[:, self._levels.used_levels] = used
        return probabilities

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """The mean loss of each rule, with `n`, the `unseen_share` of rows and which rules are `covered`."""
        return self._evaluate(_rating_table(X, y))

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean loss of the rule that `predict` uses."""
        return self._score(_rating_table(X, y))

    def factors(self) -> tuple[Array, ...]:
        """(Q₁, G, Q₂, …): Q₁ᵀGQ₂ is the matrix of the first member's mean predictions."""
        first, *others = (assignment.T for assignment in self.assignments_)
        return first, self.cell_table_, *others

    def fold_in(self, X: Any, y: Any = None, *, axis: int = 0) -> Self:
        """A copy that has learnt the new ids on `axis` from their ratings, without a refit or a certificate."""
        table = _rating_table(X, y)
        folded = copy.copy(self)
        folded._ids, folded._predictor, folded._rated = recommending.folded_in(self, table, axis)
        folded._folded_in = True
        folded._attach_provenance(replace(self._provenance, conditions=(*self._provenance.conditions, FOLDED_IN)))
        return folded

    def recommend(self, ids: Any, n: int = 10, *, exclude_rated: bool = True) -> Any:
        """For each of `ids` on the first axis, the n of the second with the highest mean prediction.

        The DataFrame has the two ids, `rank` and `prediction`. The certificate says nothing about ranking.
        """
        return recommending.top_n(self, ids, n, exclude_rated)

    def plot_matrix(self, X: Any, y: Any = None) -> Any:
        """A figure of the data with their ids ordered by cluster, beside the cell table."""
        from ..plots import matrix_figure

        table = _rating_table(X, y)
        return matrix_figure(self, self._codes(table), self._observed(table))


def _with_ties_by_value(table: pb.Table, last: Array) -> pb.Table:
    """A sorted table with the rows of each position in order of their values, so that file order changes nothing."""
    assert table.values is not None
    position = np.cumsum(last) - last
    return replace(table, values=table.values[np.lexsort((table.values, position))])


def _rating_table(X: Any, y: Any) -> pb.Table:
    if y is not None or isinstance(X, pb.Table):
        return inputs.listed(X, y)
    names = list(X.columns) if isinstance(X, pd.DataFrame) and X.shape[1] <= 4 else []
    if named := [at for at, name in enumerate(names) if at and str(name).lower() in ("rating", "value", "score")]:
        return inputs.listed(X.iloc[:, : named[0]], X.iloc[:, named[0]])
    table = inputs.matrix(X)
    if inputs.could_be_rows(X):
        raise pb.InputError("X could be rows of ids or a matrix; give the values as y, or the matrix as a sparse one")
    return table
