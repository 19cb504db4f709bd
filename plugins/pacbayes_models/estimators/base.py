"""What the three estimators share: their parameters, and the attributes that show a fit."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import pacbayes_toolkit as pb

from ..arrays import Floats, Integers, Items
from ..plots.path import path_figure
from ..predictors.base import Predictor
from ..predictors.fit import Fit
from ..randomness import RandomState
from .training import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ItsFit = TypeVar("ItsFit", bound=Fit[Predictor])


@dataclass(eq=False, repr=False)
class Coclustering(BaseEstimator, Generic[ItsFit]):  # type: ignore[misc]
    """The parameters and results that every model has.

    - `n_clusters`: a count, one for each axis, or "auto". Clusters that end up empty or alike are dropped.
    - `beta`: the weight of the loss against the information in the assignments; None chooses it.
    - `select`: "bound" or "validation", which splits the data and refits on all. None means "bound", or
      "validation" with a hold-out.
    - `holdout`: the share of the observations that is set aside for the certificate alone.
    - `iid` declares that the observations are independent draws from one law. The hold-out then gets `gaffke`, whose
      margin is about half as wide. It is refused where the data show otherwise.
    - `members`: the number of diverse fits to mix. The clusters shown are those of the first.
    - `max_iter`, `tol`: a descent stops after so many sweeps, or when F falls by less than `tol` nats for each id.
    - `n_jobs`, `scheduler`: threads, or the address of a Dask scheduler. Neither changes the result.

    After `fit`: `ids_`, `assignments_` and `labels_` for each axis; `n_clusters_`, `beta_`, `cell_table_`;
    `n_observations_` fitted on; `evidence_`, which the certificate comes from; `baselines_`; `path_`, a DataFrame
    of the search, with the `score` that it minimised and whether each `certificate` is `conditional`;
    `objective_`, F after each sweep; `converged_`; and `notices_`.
    """

    n_clusters: int | Sequence[int] | Literal["auto"] | None = "auto"
    _: KW_ONLY
    beta: float | None = None
    select: str | None = None
    holdout: float | None = None
    iid: bool = False
    members: int = 1
    max_iter: int = 300
    tol: float = 3e-3
    random_state: RandomState = 0
    n_jobs: int | None = None
    scheduler: str | None = None
    verbose: bool = False

    def _begin(self) -> Training:
        """Forget any earlier fit, and check the shared parameters."""
        self._result: ItsFit | None = None
        return Training(self)

    def _adopt(self, fit: ItsFit) -> None:
        """Keep the fit. The plain attributes are the user's own copies, which nothing here reads."""
        self._result = fit
        self.beta_ = fit.beta
        self.n_observations_ = fit.n
        self.baselines_ = dict(fit.baselines)
        self.objective_ = np.copy(fit.objective)
        self.converged_ = fit.converged

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_result", None) is not None

    def certificate(self, delta: float = 0.05) -> pb.Certificate:
        """The certificate at `delta`. It names the predictor that it covers, and is valid despite the search."""
        return fit_of(self).certificate(delta)

    def clusters(self) -> pd.DataFrame:
        """A DataFrame with each id's most likely cluster: axis, id, cluster and probability."""
        frames = []
        for axis, (ids, assignment) in enumerate(zip(self.ids_, self.assignments_, strict=True)):
            likeliest = {"cluster": assignment.argmax(axis=1), "probability": assignment.max(axis=1)}
            frames.append(pd.DataFrame({"axis": axis, "id": ids.astype(object), **likeliest}))
        return pd.concat(frames, ignore_index=True)

    def plot_path(self) -> "Figure":
        """A figure of the search: training loss, complexity and certificate against β and against the grid's size."""
        fit = fit_of(self)
        if not fit.path:
            raise pb.InputError("there was no search to plot, because the clusters and β were both given")
        return path_figure(fit.path_frame(), fit.predictor.loss_name)

    @property
    def ids_(self) -> list[Items]:
        fit = fit_of(self)
        return list(fit.ids[: fit.axes])

    @property
    def assignments_(self) -> list[Floats]:
        return fit_of(self).assignments

    @property
    def labels_(self) -> list[Integers]:
        return [assignment.argmax(axis=1) for assignment in self.assignments_]

    @property
    def n_clusters_(self) -> tuple[int, ...]:
        return fit_of(self).clusters

    @property
    def cell_table_(self) -> Items:
        return fit_of(self).predictor.cell_table()

    @property
    def evidence_(self) -> pb.Evidence | None:
        return fit_of(self).evidence

    @property
    def rule_(self) -> str:
        return fit_of(self).default_rule

    @property
    def covered_rules_(self) -> tuple[str, ...]:
        return fit_of(self).covered_rules

    @property
    def path_(self) -> pd.DataFrame:
        return fit_of(self).path_frame()

    @property
    def notices_(self) -> list[str]:
        return list(fit_of(self).notices)


def fit_of(estimator: Coclustering[ItsFit]) -> ItsFit:
    """All that a fitted estimator has learnt. This and `set_fit` are the only ways to it from outside."""
    check_is_fitted(estimator)
    assert estimator._result is not None
    return estimator._result


def set_fit(estimator: Coclustering[ItsFit], fit: ItsFit) -> None:
    """Make `estimator` a fitted one."""
    estimator._adopt(fit)
