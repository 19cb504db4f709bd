"""What the three estimators share: selection, hold-out, the certificate and the fitted attributes."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import check_grid, finite, fraction, whole_number

from ..arrays import Array
from ..problems.base import Problem, Stop
from . import inputs
from .disclosures import Disclosures
from .hashing import fingerprint
from .selection import Fitter, Outcome, Search, Setting

MOST_MEMBERS = 1000
MOST_ASSIGNED = 2_000_000_000
_VALIDATION_SHARE = 0.15
_PATH_COLUMNS = ("occupied", "training_loss", "complexity", "certificate", "validation_loss")


@dataclass(eq=False, repr=False)
class Coclustering(BaseEstimator):  # type: ignore[misc]
    """The parameters and results that every model has.

    - `n_clusters`: a count, one for each axis, or "auto". Clusters that end up empty or alike are dropped.
    - `beta`: the weight of the loss against the information in the assignments; None chooses it.
    - `select`: "bound" or "validation", which splits the data and refits on all. None means "bound", or
      "validation" with a hold-out.
    - `holdout`: the share of the observations that is set aside for the certificate alone.
    - `members`: the number of diverse fits to mix. The clusters shown are those of the first.
    - `max_iter`, `tol`: a descent stops after so many sweeps, or when F falls by less than `tol` nats for each id.
    - `n_jobs`, `scheduler`: threads, or the address of a Dask scheduler. Neither changes the result.

    After `fit`: `ids_`, `assignments_` and `labels_` for each axis; `n_clusters_`, `beta_`, `cell_table_`;
    `n_observations_` fitted on; `evidence_`, which the certificate comes from; `baselines_`; `path_`, a DataFrame
    of the search, with the `score` that it minimised and whether each `certificate` is `conditional`;
    `objective_`, F after each sweep; `converged_`; and `notices_`.
    """

    n_clusters: Any = "auto"
    _: KW_ONLY
    beta: float | None = None
    select: str | None = None
    holdout: float | None = None
    members: int = 1
    max_iter: int = 300
    tol: float = 3e-3
    random_state: Any = 0
    n_jobs: int | None = None
    scheduler: str | None = None
    verbose: bool = False

    def _begin(self) -> None:
        """Forget any earlier fit, and check the shared parameters."""
        for name in ("converged_", "_categories"):
            if name in vars(self):
                delattr(self, name)
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState | np.random.Generator):
            seed = int.from_bytes((seed or np.random.default_rng()).bytes(4))
        self._seed = whole_number("random_state", seed, least=0)
        self._notices: list[str] = []
        self._disclosures = Disclosures()
        self._share = fraction("holdout", self.holdout) if self.holdout else 0.0
        inputs.one_of("select", self.select, (None, "bound", "validation"))
        self._select = self.select or ("validation" if self._share else "bound")
        if whole_number("members", self.members) > MOST_MEMBERS:
            raise pb.InputError(f"members is past the limit of {MOST_MEMBERS}; a few dozen gain all there is to gain")

    def _notify(self, notice: str) -> None:
        self._notices.append(notice)

    def _fit_problem(self, problem: Problem, table: pb.Table, axes: int, cluster_labels: Any) -> None:
        """Fit `problem`, whose first `axes` axes have an assignment each."""
        self._disclosures.conditions += table.conditions
        sample = fingerprint(table.ids, *problem.sampled()) if self._share else 0
        rng = np.random.default_rng([self._seed, 0, sample])
        held = None
        clusters = self._asked_clusters(table.shape[:axes], len(table.shape) // axes)
        beta = self._asked_beta()
        stop = Stop(whole_number("max_iter", self.max_iter), float(finite("tol", self.tol, 0)))
        fitter = Fitter(self._seed, stop, self.n_jobs or 1, self.scheduler, self.verbose)
        if not problem.certifiable:
            self._notify("The weights are not whole counts, so they give no N: there are clusters but no certificate.")
        if self._share:
            problem, held = self._held_out(problem, rng, cluster_labels)
        self._path: list[dict[str, Any]] = []
        if cluster_labels is None:
            setting = self._setting(fitter, problem, clusters, beta, rng)
            self._predictor, descents = fitter.fit(problem, setting)
        else:
            setting = Setting((), beta or problem.usual_beta)
            descents = []
            self._predictor = problem.shipped([problem.member(self._given(cluster_labels, problem, table, axes))])
        self._held_out_evidence = None if held is None else self._judge_held_out(held)
        self._axes = axes
        self._ids = table.ids
        self._columns = table.columns
        self._value_column = table.value_column
        self.beta_ = setting.beta
        self.n_observations_ = problem.n
        self.baselines_ = dict(problem.baselines())
        self._attach_provenance(self._disclosures.provenance(self._predictor, held is not None, self.baselines_))
        self.objective_ = np.array(descents[0].objective if descents else [])
        self.converged_ = all(descent.converged for descent in descents)
        if not self.converged_:
            self._notices.append(f"The fit stopped after {stop.sweeps} sweeps, before converging; raise max_iter.")
            warnings.warn(self._notices[-1], ConvergenceWarning, stacklevel=3)

    def _asked_clusters(self, ids: Sequence[int], uses: int) -> tuple[int, ...] | None:
        if self.n_clusters is None or (isinstance(self.n_clusters, str) and self.n_clusters == "auto"):
            return None
        counts = [whole_number("n_clusters", count) for count in np.ravel(np.array(self.n_clusters, dtype=object))]
        counts = (
            counts * len(ids) if len(counts) == 1 else counts[: len(ids)] if counts == counts[:1] * uses else counts
        )
        if len(counts) != len(ids):
            raise pb.InputError(f"give one cluster count, or one for each of the {len(ids)} axes, not {len(counts)}")
        check_grid(uses * counts)
        if sum(size * min(size, count) for size, count in zip(ids, counts, strict=True)) > MOST_ASSIGNED:
            raise pb.InputError(f"ids times clusters is past the limit of {MOST_ASSIGNED:,}; use fewer clusters")
        return tuple(counts)

    def _asked_beta(self) -> float | None:
        if self.beta is None or (isinstance(self.beta, str) and self.beta == "auto"):
            return None
        if (beta := finite("beta", self.beta)).ndim or not 0 < beta <= 1e9:
            raise pb.InputError(f"beta must be one number above 0 and at most 1e9, not {self.beta!r}")
        return float(beta)

    def _held_out(self, problem: Problem, rng: np.random.Generator, cluster_labels: Any) -> tuple[Problem, Problem]:
        if cluster_labels is not None:
            raise pb.InputError("given cluster labels may have seen the held-out part, so leave the hold-out off")
        if not problem.certifiable or problem.n < 2:
            raise pb.InputError("a hold-out needs at least two observations, with whole counts; leave it off")
        return problem.split(self._share, rng)

    def _judge_held_out(self, held: Problem) -> pb.LossDistribution:
        predictor = self._predictor
        losses, counts = predictor.losses(held.codes, held.observed, predictor.best_rule)
        if unseen := np.average(predictor.unseen(held.codes), weights=counts):
            self._notify(f"{100 * unseen:.2g}% of the held-out observations have an id that training did not see.")
        values, position = np.unique(losses, return_inverse=True)
        weights = np.bincount(position, counts) / held.n
        return pb.LossDistribution(values=values, weights=weights, n=held.n, kl=0, loss_range=predictor.loss_range())

    @staticmethod
    def _given(labels: Any, problem: Problem, table: pb.Table, axes: int) -> list[Array]:
        each_axis = [labels] if axes < len(table.shape) else list(labels)
        if len(each_axis) != axes:
            raise pb.InputError(f"cluster_labels needs the labels of each of the {axes} axes, not {len(each_axis)}")
        given = [
            inputs.hard_assignment(each, table.ids[axis], problem.present(axis)) for axis, each in enumerate(each_axis)
        ]
        check_grid(len(table.shape) // axes * [each.shape[1] for each in given])
        return given

    def _setting(
        self, fitter: Fitter, problem: Problem, clusters: Any, beta: float | None, rng: np.random.Generator
    ) -> Setting:
        members = int(self.members)
        asked = problem
        clusters = clusters and tuple(map(min, clusters, problem.layout.sizes))
        if clusters and (beta or max(clusters) == 1 or not problem.certifiable):
            return Setting(clusters, beta or problem.usual_beta, members)
        if not problem.certifiable:
            self._notify("The clusters were chosen as if the weights were counts that average 1.")
            problem = problem.as_counts(rng)
        by_validation = self._select == "validation" and problem.n > 1
        training, held = problem.split(_VALIDATION_SHARE, rng) if by_validation else (problem, None)
        search = Search(fitter, training, held, clusters, beta)
        setting, shown = search.run(members)
        if problem is asked:
            self._path = [self._path_row(each, setting, problem) for _, each in sorted(search.outcomes.items())]
        if not shown and by_validation:
            self._notify("Validation finds no structure that beats one cluster.")
        elif not shown:
            self._notify(
                "The bound can prove no structure in this much data; to look for some all the same, "
                "use --select validation (select='validation')."
            )
        return setting

    def _path_row(self, outcome: Outcome, chosen: Setting, problem: Problem) -> dict[str, Any]:
        results = {name: getattr(outcome, name) for name in _PATH_COLUMNS}
        if problem.open_alphabet:  # The bound needs the alphabet in advance, so here it only ranks the fits.
            results["certificate"] = math.nan
        marks = {
            "chosen": replace(outcome.setting, members=chosen.members) == chosen,
            "score": outcome.score,
            "conditional": bool(self._disclosures.conditions),
        }
        return vars(outcome.setting) | results | marks

    def _attach_provenance(self, provenance: pb.Provenance) -> None:
        """Put all that the certificate must say on its evidence."""
        self._provenance = provenance
        bare = self._held_out_evidence or self._predictor.evidence
        self._evidence = None if bare is None else bare.with_provenance(provenance)

    def certificate(self, delta: float = 0.05) -> pb.Certificate:
        """The certificate at `delta`. It names the predictor that it covers, and is valid despite the search."""
        check_is_fitted(self)
        if self._evidence is None:
            raise pb.InputError("real-valued weights are not counts and give no N, so there is no certificate")
        return pb.certify(self._evidence, delta=delta)

    def _codes(self, table: pb.Table) -> list[Array]:
        """The positions of the table's ids among the model's."""
        check_is_fitted(self)
        if len(table.ids) != len(self._ids):
            raise pb.InputError(f"the model has {len(self._ids)} axes, but the data have {len(table.ids)} id columns")
        same_names = sorted(table.columns) == sorted(self._columns) and len(set(self._columns)) == len(self._ids)
        order = [table.columns.index(name) for name in self._columns] if same_names else range(len(self._ids))
        return [table.positions(axis, ids)[table.codes[axis]] for axis, ids in zip(order, self._ids, strict=True)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "converged_")

    @property
    def ids_(self) -> list[Array]:
        return list(self._ids[: self._axes])

    @property
    def assignments_(self) -> list[Array]:
        return [self._predictor.assignment(axis) for axis in range(self._axes)]

    @property
    def labels_(self) -> Any:
        return [assignment.argmax(axis=1) for assignment in self.assignments_]

    @property
    def n_clusters_(self) -> Any:
        return self._predictor.cell_table().shape[: self._axes]

    @property
    def cell_table_(self) -> Array:
        return self._predictor.cell_table()

    @property
    def evidence_(self) -> Any:
        return self._evidence

    @property
    def notices_(self) -> list[str]:
        return list(self._notices)

    @property
    def path_(self) -> Any:
        columns = ["clusters", "beta", "members", *_PATH_COLUMNS, "chosen", "score", "conditional"]
        return pd.DataFrame(self._path, columns=columns)

    def clusters(self) -> Any:
        """A DataFrame with each id's most likely cluster: axis, id, cluster and probability."""
        check_is_fitted(self)
        frames = [
            pd.DataFrame({"axis": axis, "id": ids.astype(object), "cluster": q.argmax(1), "probability": q.max(1)})
            for axis, (ids, q) in enumerate(zip(self.ids_, self.assignments_, strict=True))
        ]
        return pd.concat(frames, ignore_index=True)

    def plot_path(self) -> Any:
        """A figure of the search: training loss, complexity and certificate against β and against the grid's size."""
        from ..plots import path_figure

        check_is_fitted(self)
        if not self._path:
            raise pb.InputError("there was no search to plot, because the clusters and β were both given")
        return path_figure(self.path_, self._predictor.loss_name)
