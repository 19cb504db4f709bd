"""Any scikit-learn estimator, fitted on some of the rows and certified on the others."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._support import checks
from .._support.arrays import Floats, Items
from .._support.rows import Rows, common_length, take_rows
from ..certificate import Certificate
from ..certification import certify
from ..errors import InputError
from ..evidence import Condition, LossDistribution, Provenance
from . import inner_fits, prediction_losses
from .examination import Examination
from .holding_out import fingerprint, held_out_rows, seed_from
from .prediction_losses import LossFunction, OwnLoss, PredictionLoss, checked_labels

_ROWS_PREDICTED_AGAIN = 50
_ROUNDING = 1e-3  # Of the largest prediction. Single precision differs from batch to batch by far less.
_ABOUT_THE_SPLIT = (
    "The probability is also over the random split, whose result chose neither the seed nor a setting.",
    "No step before this fit, and no further argument of it, learnt from these rows.",
)
_SCALE_OFF_THE_DATA = Condition("the scale was read off the data", "declare it with scale=", "scale")
_DEPENDS_ON_THE_BATCH = Condition(
    "some rows were predicted differently in other company, so their losses may not be independent",
    "make each prediction depend on its own row alone",
    "estimator",
)


def _if_the_estimator_has(method: str) -> Callable[["CertifiedEstimator"], bool]:
    return lambda wrapper: hasattr(getattr(wrapper, "estimator_", wrapper.estimator), method)


@dataclass(eq=False, repr=False)
class CertifiedEstimator(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits a copy of a classifier, a regressor or a pipeline on some rows, and certifies it on the others.

    It predicts with that very model, and never refits. The rows, or else their groups, must be i.i.d. Put all
    preprocessing and tuning inside the `estimator`, so that it sees only the training rows.

    - `loss`: "zero-one", "absolute", "squared", or a function of (y_true, y_predicted) that gives a loss for each row,
      within `loss_range`. None means "zero-one" for a classifier and "absolute" for a regressor.
    - `scale`: (lowest, highest) possible y, to which predictions are clipped. If an absolute or squared loss has to
      read it off the data, the certificate is conditional.
    - `holdout`: the share of the rows, or of the groups, that is set aside. `random_state` and the data fix which.
      It also seeds any step that has no seed of its own.
    - `prefit` declares that the estimator was fitted already, to other data. All the rows then judge it.

    After `fit`: `estimator_`; `held_out_rows_`, their positions; `evidence_`; and `baselines_`, with what the best
    "constant" scored on those rows.

    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> model = pb.CertifiedEstimator(GaussianNB()).fit(*load_breast_cancer(return_X_y=True))
    >>> model.certificate().upper < model.baselines_["constant"]
    True
    """

    estimator: BaseEstimator
    _: KW_ONLY
    loss: str | LossFunction | None = None
    scale: tuple[float, float] | None = None
    loss_range: tuple[float, float] | None = None
    holdout: float = 0.2
    prefit: bool = False
    random_state: int | np.random.Generator | np.random.RandomState | None = 0

    def fit(self, X: Rows, y: ArrayLike, groups: ArrayLike | None = None, **fit_params: Any) -> Self:
        """Split, by `groups` if there are any, fit and judge. `fit_params` with an entry for each row are split too."""
        if self.__sklearn_is_fitted__():
            del self.evidence_  # So that a fit that fails leaves no certificate of an earlier model.
        self._check_the_estimator()
        prefit = checks.truth_value("prefit", self.prefit)
        doubts = () if prefit else inner_fits.doubts_about(self.estimator, X, fit_params)
        X, truths = _checked_rows(X, y)
        self._loss, self._doubts = self._loss_for(truths)
        _check_scale(truths, self._loss)
        examination = self._examination(groups, len(truths))
        self._grouped = groups is not None
        self._fitted_sample: int | None = None
        if prefit:
            held = np.arange(len(truths))
            self.estimator_ = self._copy_of_the_fitted(fit_params)
        else:
            if inner_fits.splits_by_group(self.estimator):
                fit_params["groups"] = examination.groups
            seed = seed_from(self.random_state)
            self._fitted_sample = fingerprint(X, truths)
            rng = np.random.default_rng([seed, self._fitted_sample])
            is_held = held_out_rows(len(truths), examination.groups, checks.fraction("holdout", self.holdout), rng)
            held = np.flatnonzero(is_held)
            training = np.flatnonzero(~is_held)
            self.estimator_ = inner_fits.fitted_copy(self.estimator, X, truths, training, fit_params, seed)
        about_the_fit = Provenance(assumptions=() if prefit else _ABOUT_THE_SPLIT, conditions=doubts)
        evidence = self._evidence(take_rows(X, held), truths[held], examination.of_rows(held), about_the_fit)
        assert evidence.provenance.quantity is not None
        self.held_out_rows_ = held
        self.baselines_ = {"constant": evidence.provenance.quantity.baseline}
        self.evidence_: LossDistribution = evidence
        return self

    def certificate(self, delta: float = 0.05) -> Certificate:
        """The certificate of `predict`, from the held-out rows."""
        check_is_fitted(self)
        return certify(self.evidence_, delta=delta)

    def certify(self, X: Rows, y: ArrayLike, groups: ArrayLike | None = None, *, delta: float = 0.05) -> Certificate:
        """Another certificate of `predict`, from rows that the fit has not seen. Nothing is refitted."""
        check_is_fitted(self)
        X, truths = _checked_rows(X, y)
        _check_scale(truths, self._loss)
        if fingerprint(X, truths) == self._fitted_sample:
            raise InputError("these are the rows that the model was fitted to; call certificate(), or give new rows")
        if self._grouped and groups is None:
            raise InputError("the rows of the fit came in groups; give those of the new rows too")
        return certify(self._evidence(X, truths, self._examination(groups, len(truths)), Provenance()), delta=delta)

    def predict(self, X: Rows) -> Items:
        """The predictions that the certificate covers, which are clipped to any scale."""
        check_is_fitted(self)
        return self._predictions(X)

    @available_if(_if_the_estimator_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Rows) -> Floats:
        """The estimator's own. The certificate says nothing of them."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(X))

    @available_if(_if_the_estimator_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Rows) -> Floats:
        """The estimator's own. The certificate says nothing of it."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.decision_function(X))

    def score(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of a classifier, or the R² of a regressor, as is usual in scikit-learn."""
        metric = accuracy_score if is_classifier(self) else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    @property
    def classes_(self) -> Items:
        return np.asarray(self.estimator_.classes_)

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Items:
        return np.asarray(self.estimator_.feature_names_in_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "evidence_")

    def __sklearn_tags__(self) -> Tags:
        tags = copy.deepcopy(get_tags(self.estimator))
        tags.requires_fit = True
        tags.array_api_support = False
        tags.transformer_tags = None
        tags.target_tags.multi_output = False
        if tags.classifier_tags is not None:
            tags.classifier_tags.multi_label = False
        return tags

    def _check_the_estimator(self) -> None:
        estimator = self.estimator
        if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in ("predict", "__sklearn_tags__")):
            raise InputError(
                f"expected a scikit-learn estimator such as Ridge(), not {estimator!r:.60}; for any other model, give "
                "its losses to certify_losses"
            )
        if get_tags(estimator).input_tags.pairwise and not self.prefit:
            raise InputError(
                "a precomputed kernel has a column for each held-out row too; let the estimator compute it"
            )

    def _loss_for(self, truths: Items) -> tuple[PredictionLoss, tuple[Condition, ...]]:
        """The loss, and the doubts about it."""
        scale = None if self.scale is None else checks.interval("scale", self.scale)
        if callable(self.loss):
            if self.loss_range is None:
                raise InputError("a loss of your own needs the least and greatest that it can be; give loss_range=")
            loss_range = checks.interval("loss_range", self.loss_range)
            return OwnLoss(self.loss, loss_range, scale, numeric=not is_classifier(self)), ()
        if self.loss_range is not None:
            raise InputError("loss_range is for a loss of your own; for a named one, give the range of y as scale=")
        name = self.loss or ("zero-one" if is_classifier(self) else "absolute")
        if scale is None and prediction_losses.needs_a_scale(name):
            return prediction_losses.named_loss(name, _scale_of(truths)), (_SCALE_OFF_THE_DATA,)
        return prediction_losses.named_loss(name, scale), ()

    def _examination(self, groups: ArrayLike | None, rows: int) -> Examination:
        predictor = prediction_losses.description_of(f"the fitted {type(self.estimator).__name__}", self._loss)
        return Examination(predictor=predictor).grouped(groups, rows)

    def _copy_of_the_fitted(self, fit_params: Mapping[str, object]) -> BaseEstimator:
        """The user may go on to fit their own again."""
        if fit_params:
            raise InputError(f"with prefit=True nothing is fitted, so {', '.join(fit_params)} has no use; leave it out")
        check_is_fitted(
            self.estimator,
            msg="with prefit=True this %(name)s must be fitted; fit it, and if it is to be cloned, freeze it",
        )
        return copy.deepcopy(self.estimator)

    def _predictions(self, X: Rows) -> Items:
        predictions = np.asarray(self.estimator_.predict(X))
        if predictions.shape[1:] == (1,):
            predictions = predictions.ravel()
        return prediction_losses.clipped(predictions, self._loss)

    def _evidence(self, X: Rows, truths: Items, examination: Examination, more: Provenance) -> LossDistribution:
        predictions = checked_labels("the estimator's prediction", self._predictions(X))
        doubts = self._doubts if self._predicts_row_by_row(X, predictions) else (*self._doubts, _DEPENDS_ON_THE_BATCH)
        quantity = prediction_losses.quantity_of_loss(self._loss, truths, examination.row_weights(len(truths)))
        evidence = examination.evidence(self._loss.losses(truths, predictions), self._loss.loss_range, quantity)
        return evidence.with_provenance(evidence.provenance._resting_on([more, Provenance(conditions=doubts)]))

    def _predicts_row_by_row(self, X: Rows, predictions: Items) -> bool:
        """Whether some rows get the same `predictions` without the others. Rows that are alike show most."""
        codes, _ = pd.factorize(predictions, sort=True)
        rows = np.argsort(codes, kind="stable")[: min(_ROWS_PREDICTED_AGAIN, (len(codes) + 1) // 2)]
        again = self._predictions(take_rows(X, rows))
        if predictions.dtype.kind != "f":
            return bool((again == predictions[rows]).all())
        return bool(np.allclose(again, predictions[rows], rtol=0, atol=_ROUNDING * np.abs(predictions).max()))


def _checked_rows(X: Rows, y: ArrayLike | None) -> tuple[Rows, Items]:
    """X in a form whose rows can be taken, and y as one column."""
    if y is None:
        raise InputError("CertifiedEstimator requires y to be passed, but the target y is None")
    (X,) = indexable(X)
    targets = np.asarray(y)
    if targets.ndim > 1 and targets.shape[1:] != (1,):
        raise InputError(f"y must be one column, not of shape {targets.shape}; for several, use certify_losses")
    column_or_1d(targets, warn=True)  # For scikit-learn's warning about a column.
    truths = checked_labels("y", y if isinstance(y, list | tuple) else targets)
    if common_length([X]) != len(truths):
        raise InputError(f"X has {common_length([X]):,} rows and y {len(truths):,}; give one y for each row")
    return X, truths


def _scale_of(truths: Items) -> tuple[float, float]:
    numbers = checks.finite("y", truths)
    low = float(numbers.min())
    high = float(numbers.max())
    return low, high if high > low else low + max(1, abs(low))


def _check_scale(truths: Items, loss: PredictionLoss) -> None:
    if loss.scale is not None:
        checks.numbers("y", truths, *loss.scale, remedy="declare the least and greatest that y can be with scale=")
