"""Fitting a copy of the user's estimator, so that it sees just the training rows."""

from collections.abc import Iterator, Mapping

from sklearn.base import BaseEstimator, clone

from .._support.arrays import Integers, Items
from .._support.rows import Rows, common_length, take_rows
from ..errors import InputError
from ..evidence import Condition
from . import voters

_FITTED_PART = Condition(
    "the estimator holds a frozen step, or starts from a fitted model, which may have seen the held-out rows",
    "let fit fit all of it; or fit it yourself, and give new rows with prefit=True",
    "prefit",
)


def fitted_copy(
    estimator: BaseEstimator, X: Rows, y: Items, rows: Integers, fit_params: Mapping[str, object], seed: int
) -> BaseEstimator:
    """A fresh copy that has seen just these `rows`. Any step without a seed gets one."""

    def of_the_rows(value: object) -> object:
        is_a_sequence = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        return take_rows(value, rows) if is_a_sequence and common_length([value]) == len(y) else value

    fresh = _clone_of(estimator)
    parameters = fresh.get_params()
    unseeded = [name for name in parameters if name.rpartition("__")[2] == "random_state" and parameters[name] is None]
    distinct_seeds = {name: seed ^ position for position, name in enumerate(unseeded)}
    fresh.set_params(**distinct_seeds)
    fresh.fit(take_rows(X, rows), y[rows], **{name: of_the_rows(value) for name, value in fit_params.items()})
    return fresh


def _clone_of(estimator: BaseEstimator) -> BaseEstimator:
    try:
        return clone(estimator)
    except RuntimeError as error:
        raise InputError(f"{error}; give that parameter as a tuple, or as an argument of fit") from None


def splits_by_group(estimator: BaseEstimator) -> bool:
    """Whether it has a cross-validation of its own that needs the groups."""
    splitter = getattr(estimator, "cv", None)
    if splitter is None or not hasattr(splitter, "get_metadata_routing"):  # It may be a number of folds.
        return False
    return bool(splitter.get_metadata_routing().consumes("split", ["groups"]))


def doubts_about(estimator: BaseEstimator, X: Rows, fit_params: Mapping[str, object]) -> tuple[Condition, ...]:
    """The ways in which the fit may learn of other rows. Being handed all of `X` is refused."""
    for name, value in fit_params.items():
        if any(part is X for part in _parts_of(value)):
            raise InputError(f"{name} holds X, and so the held-out rows; give it other rows")
    starts_from_a_model = any(hasattr(value, "predict") for value in fit_params.values())
    return (_FITTED_PART,) if starts_from_a_model or voters.holds_a_frozen_step(estimator) else ()


def _parts_of(value: object, depth: int = 2) -> Iterator[object]:
    """It, and what it lists, as deep as in [(X, y)]."""
    yield value
    if depth and isinstance(value, list | tuple):
        for item in value:
            yield from _parts_of(item, depth - 1)
