"""A fitted estimator as plain data. The keys here are part of the saved format, so they never change."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from . import format_1
from .predictors.density import DensityPredictor
from .predictors.levels import LevelPredictor

_PREDICTORS: Mapping[str, Any] = {"levels": LevelPredictor, "density": DensityPredictor}
_ATTRIBUTE_OF = {
    "seed": "_seed",
    "axes": "_axes",
    "columns": "_columns",
    "value_column": "_value_column",
    "ids": "_ids",
    "categories": "_categories",
    "held_out_evidence": "_held_out_evidence",
    "provenance": "_provenance",
    "notices": "_notices",
    "path": "_path",
    "rated": "_rated",
    "folded_in": "_folded_in",
    "beta": "beta_",
    "n": "n_observations_",
    "baselines": "baselines_",
    "objective": "objective_",
    "converged": "converged_",
    "directed": "directed_",
    "loops": "n_loops_",
    "repeats": "n_repeats_",
}


def dump(fitted: Any) -> dict[str, Any]:
    """The parameters, the results and the predictor. Where the fit ran is not part of the model."""
    check_is_fitted(fitted)
    parameters = fitted.get_params() | {
        "random_state": fitted._seed,
        "n_jobs": None,
        "scheduler": None,
        "verbose": False,
    }
    if isinstance(parameters.get("loss"), pd.DataFrame):
        parameters |= {"loss": fitted._predictor.loss.matrix, "categories": fitted._categories}
    return {
        "parameters": {name: _plain(value) for name, value in parameters.items()},
        "results": {key: vars(fitted)[name] for key, name in _ATTRIBUTE_OF.items() if name in vars(fitted)},
        "predictor": fitted._predictor.dump(),
    }


def restore(estimator: Any, state: Mapping[str, Any]) -> Any:
    """The fitted `estimator` that `dump` described."""
    fitted = estimator(**state["parameters"])
    results = dict(state["results"])
    conditions_of_format_1 = results.pop("conditions", None)
    vars(fitted).update({_ATTRIBUTE_OF[key]: value for key, value in results.items()})
    fitted._predictor = _PREDICTORS[state["predictor"]["kind"]].restore(state["predictor"])
    # The kernels trust these shapes, so a file that lies about them must not reach one.
    if [each.shape for each in fitted.assignments_] != list(
        zip(map(len, fitted.ids_), fitted.cell_table_.shape, strict=False)
    ):
        raise ValueError("its ids and assignments do not match")
    if conditions_of_format_1 is not None:
        format_1.upgrade(fitted, conditions_of_format_1)
    fitted._attach_provenance(fitted._provenance)
    return fitted


def _plain(value: Any) -> Any:
    """Any other collection, such as a range or a pandas Index, as an array."""
    simple = value is None or isinstance(value, int | float | str | list | tuple | np.ndarray | np.generic)
    return value if simple else pd.Series(list(value)).to_numpy()
