"""Estimating p(X₁, …, X_d) from counts or events."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import counted, whole_number

from ..arrays import Array
from ..predictors.density import DensityPredictor, multi_information
from ..problems.density import DensityProblem
from . import double_counting, inputs
from .predicting import Predicting, counts_of


@dataclass(eq=False, repr=False)
class DensityCoclustering(Predicting):
    """Clusters the ids of each axis softly, estimates their joint distribution, and certifies its log loss.

    Beside the shared parameters:

    - `alphabet`: "closed" if the ids in the data are all that can occur. "open" needs a hold-out, and lets one extra
      symbol on each axis stand for every id that training did not see. None takes a matrix's shape as closed. Events,
      and labels that all occur as in a cross-tabulation, declare nothing: they are open with a hold-out, and make the
      certificate conditional without one.
    - `weights`: "counts" declares that each unit of a value is one independent observation. Without it, counts that
      are symmetric, share a factor or hold totals make the certificate conditional. So does a file's column whose name
      does not say that it counts.

    After `fit` it also has `multi_information_`, in nats.
    """

    _: KW_ONLY
    alphabet: str | None = None
    weights: str | None = None

    def fit(self, X: Any, y: Any = None, *, cluster_labels: Any = None) -> Self:
        """Fit to a table of counts with any number of axes, dense or sparse, or to a `Table`.

        A DataFrame or an array of text is a list of events, one column for each axis; so is any `X` that comes with
        counts `y`, and `y=1` counts each row once. A numeric DataFrame with row labels is a table of counts. With
        `cluster_labels`, another tool's labels for each axis, only the tables are fitted.
        """
        self._begin()
        table = _count_table(X, y)
        weights = counts_of(table)
        if not weights.any():
            raise pb.InputError("there are no observations to fit; give at least one count above 0")
        codes, sums, rows = inputs.summed_rows(table, weights)
        if table.values is not None and len(rows) < len(table):
            self._notify(f"Added the counts of {counted(len(table) - len(rows), 'row')} to others with the same ids.")
        occurred = sums > 0
        codes = [column[occurred] for column in codes]
        counts = sums[occurred]
        self._check_counts(table, codes, counts)
        for_bound = self._select == "bound" and not self._share
        problem = DensityProblem(codes, counts, table.shape, self._alphabet_is_open(table, codes), for_bound)
        self._fit_problem(problem, table, len(table.ids), cluster_labels)
        return self

    def _check_counts(self, table: pb.Table, codes: list[Array], counts: Array) -> None:
        if table.values is not None:
            self._disclosures.assumptions.append("A value of w counts as w observations.")
        totals = double_counting.totals_among(table.ids, codes, counts)
        if self.weights == "ignore":
            raise pb.InputError(
                "only a graph's weights can be ignored; give --ids and --value none to count each row once"
            )
        if inputs.one_of("weights", self.weights, (None, "counts")) == "counts":
            return
        conditions = self._disclosures.conditions
        if table.value_column and not double_counting.named_as_counts(table) and (counts_of(table) != 1).any():
            what = f"in {table.value_column:.40}, a value"
            conditions.append(double_counting.undeclared_counts(what, "--ids and --value none to count each row once"))
        conditions += totals
        conditions += double_counting.scaled_counts(counts)
        conditions += double_counting.mirrored_counts(table.ids, codes, counts)

    def _alphabet_is_open(self, table: pb.Table, codes: list[Array]) -> bool:
        if inputs.one_of("alphabet", self.alphabet, (None, "closed", "open")) == "open" and not self._share:
            raise pb.InputError("an open alphabet needs a hold-out; give --holdout SHARE (holdout=)")
        if self.alphabet is not None:
            return self.alphabet == "open"
        all_occur = (np.bincount(column, minlength=size).all() for column, size in zip(codes, table.shape, strict=True))
        if table.layout != "long" and not (table.labelled and any(all_occur)):
            return False
        if not self._share:
            self._disclosures.doubt(
                "the ids were read off the data, which show none that did not occur",
                "give --alphabet closed (alphabet='closed') if there can be no others, or else --holdout 0.2",
                "alphabet",
            )
        return self._share > 0

    @property
    def _density(self) -> DensityPredictor:
        check_is_fitted(self)
        assert isinstance(self._predictor, DensityPredictor)
        return self._predictor

    @property
    def multi_information_(self) -> float:
        evidence = self._density.members[0].evidence
        return evidence.multi_information if evidence else multi_information(self.cell_table_)

    def score_samples(self, X: Any) -> Array:
        """The log-probability of each row of ids. Outside the alphabet it is −∞, or that of the extra symbol."""
        return self._predict(inputs.listed(X), None)

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """The mean `log_loss` within the alphabet, with `n` and the `unseen_share`, on data as `fit` takes them."""
        return self._evaluate(_count_table(X, y))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-probability."""
        return self._score(_count_table(X, y))

    def sample(self, n: int = 1, random_state: Any = None) -> Any:
        """A DataFrame of n draws. The extra symbol for unseen ids appears as None."""
        density = self._density
        rng = np.random.default_rng([self._seed, 3] if random_state is None else random_state)
        drawn = density.sample(whole_number("n", n), rng)
        columns = {axis: self._symbol_names(axis)[symbols] for axis, symbols in enumerate(drawn)}
        return pd.DataFrame(columns).set_axis(self._columns, axis=1)

    def top_members(self, n: int = 10) -> Any:
        """A DataFrame of each cluster's n most probable ids: axis, cluster, id and q(id|cluster) as probability."""
        n = whole_number("n", n)
        rows = []
        for axis, table in enumerate(self._density.members[0].density.members()):
            names = self._symbol_names(axis)
            for cluster, column in enumerate(table.T):
                top = np.argsort(-column, kind="stable")[:n]
                rows += [(axis, cluster, names[symbol], column[symbol]) for symbol in top]
        return pd.DataFrame(rows, columns=["axis", "cluster", "id", "probability"])

    def _symbol_names(self, axis: int) -> Array:
        symbols = self._density.symbols[axis]
        ids = self._ids[axis]
        return ids if symbols[-1] < 0 else np.append(ids[symbols[:-1] != symbols[-1]].astype(object), [None])

    def plot_matrix(self, X: Any, y: Any = None) -> Any:
        """A figure of the counts with their ids ordered by cluster, beside the cell table."""
        from ..plots import matrix_figure

        table = _count_table(X, y)
        return matrix_figure(self, self._codes(table), self._observed(table))


def _count_table(X: Any, y: Any) -> pb.Table:
    if isinstance(X, pb.Table) or sparse.issparse(X):
        return inputs.listed(X)
    if y is not None:
        return inputs.listed(X, None if isinstance(y, int) and y == 1 else y)
    if isinstance(X, pd.DataFrame):
        numeric = all(dtype.kind in "iuf" for dtype in X.dtypes)
        if numeric and (X.index.name is not None or X.index.dtype.kind not in "iu"):
            return inputs.matrix(X)
        if numeric or any(str(name).lower() in ("count", "counts", "weight") for name in X.columns):
            raise pb.InputError(
                "X could hold counts or events; pass X.to_numpy() for a matrix of counts, y=1 for events, or y='count'"
            )
        return inputs.listed(X)
    table = inputs.matrix(X)
    if table.values is not None and table.values.dtype.kind == "O" and np.asarray(X).dtype != bool:
        return inputs.listed(X)
    if inputs.could_be_rows(X):
        raise pb.InputError("X could list events or be a matrix of counts; give y=1 for events, or a sparse matrix")
    if np.ndim(X) and len(table) < np.size(X):
        raise pb.InputError("the counts hold NaN; write 0 where nothing was observed")
    return table
