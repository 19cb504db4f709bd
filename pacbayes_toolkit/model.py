"""The interface between a model and the commands."""

from collections.abc import Mapping
from typing import Any

from .certificate import Certificate
from .errors import InputError


class Model:
    """Makes an estimator available to `pacbayes fit`, and optionally to the commands that use saved models.

    Set `name` and write `fit`, which returns any object with `certificate(delta)`. `options` names the flags of
    `pacbayes fit` that `fit` takes as keywords; the command refuses the others. Data come as a `Table`.
    """

    name: str
    options: tuple[str, ...] = ()
    estimator: type | None = None
    """The class of what `fit` returns, by which `save` finds this model."""

    def reading(self, fitted: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Defaults for `read_table`: for training data, given the `options` of the fit, or new data for `fitted`."""
        return {}

    def fit(self, table: Any, *args: Any, **options: Any) -> Any:
        """A fitted estimator."""
        raise NotImplementedError(f"{type(self).__name__} has no fit(table, **options)")

    def certificate(self, fitted: Any, delta: float) -> Certificate | None:
        """The certificate, or None if the data are of a kind that gives none."""
        certificate: Certificate = fitted.certificate(delta)
        return certificate

    def describe(self, fitted: Any) -> Mapping[str, Any]:
        """Facts to print beside the certificate, as JSON data. Sentences under `notices` go to standard error."""
        return {}

    def evaluate(self, fitted: Any, table: Any) -> Mapping[str, Any]:
        """The losses on new data, as JSON data."""
        raise self._unsupported("be evaluated on new data")

    def predict(self, fitted: Any, table: Any, rule: str | None) -> Mapping[str, Any]:
        """Columns of predictions, by name, with an entry for each row of `table`."""
        raise self._unsupported("predict")

    def clusters(self, fitted: Any) -> Any:
        """A DataFrame with the columns axis, id, cluster and probability."""
        raise self._unsupported("list clusters")

    def figures(self, fitted: Any, table: Any) -> Mapping[str, Any]:
        """Matplotlib figures of the fit, by name."""
        raise self._unsupported("be plotted")

    def dump(self, fitted: Any) -> Mapping[str, Any]:
        """The estimator as nested dicts and lists of JSON values, NumPy arrays and built-in evidence."""
        raise self._unsupported("be saved")

    def restore(self, state: Mapping[str, Any]) -> Any:
        """The estimator that `dump` described."""
        raise self._unsupported("be loaded")

    def _can(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Model, method)

    def _unsupported(self, action: str) -> InputError:
        return InputError(f"the model {self.name} cannot {action}; ask its author to add that")
