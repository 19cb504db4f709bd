"""The columns of a file that has a held-out example on each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .._support.arrays import Floats, Items, Mask
from .._support.limits import MAX_COUNT
from ..errors import InputError
from ..evidence import Provenance
from ..tables.delimited.fields import cleaned
from ..tables.table import Table
from ..workflows import prediction_losses
from ..workflows.examination import Examination
from ..workflows.prediction_losses import PredictionLoss
from . import options

_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Examples:
    """A `table` whose one axis holds the groups, if it is `grouped`."""

    table: Table
    grouped: bool

    @classmethod
    def of_one_column(cls, file: str, kind: str, groups: str | None, reading: Mapping[str, object]) -> Self:
        """The file's values, wherever they stand."""
        if groups is not None and reading.keys() & {"ids", "layout", "row_labels"}:
            raise InputError("--groups reads one example on each row; leave out --ids, --layout and --row-labels")
        table = options.read(file, {"axes": 0, "values": kind}, _with_groups(groups), reading)
        one_full_row_or_column = len(table) == max(table.shape) == np.prod(table.shape)
        if table.layout != "long" and (groups is not None or not one_full_row_or_column):
            raise InputError(
                f"{file} is a matrix, not one figure for each example; give --value COLUMN, or save one column"
            )
        return cls(table, groups is not None)

    @classmethod
    def of_columns(
        cls, file: str, columns: Sequence[str], kind: str, groups: str | None, reading: Mapping[str, object]
    ) -> Self:
        """The named `columns`, all of one `kind`."""
        if len({*columns, groups}) <= len(columns):
            raise InputError("a column is named twice; give each use its own")
        if unwanted := sorted(reading.keys() & {"ids", "value", "layout", "row_labels"}):
            raise InputError(
                f"the columns are named already, so {options.flag_name(unwanted[0])} has no use; leave it out"
            )
        wanted: dict[str, object] = {"axes": 0, "values": "none", "features": dict.fromkeys(columns, kind)}
        if not all(map(str.isdecimal, columns)):
            wanted["header"] = True
        return cls(options.read(file, wanted, _with_groups(groups), reading), groups is not None)

    def examination(self, **settings: Any) -> Examination:
        """With the file's groups, and the reader's doubts."""
        examination = Examination(**settings, provenance=Provenance(conditions=self.table.conditions))
        return examination.grouped(self.table.codes[0] if self.grouped else None, len(self.table))

    def numbers(self, column: str | None, ends: tuple[float, float] = (-np.inf, np.inf), remedy: str = "") -> Floats:
        """A column, or else the values. True is 1 and false is 0."""
        values = self.table.values if column is None else self._filled(column)
        if values is not None and values.dtype.kind == "O":
            values = np.array([_TRUTH_VALUES.get(word.lower(), word) for word in values], dtype=object)
        return replace(self.table, values=values).numbers(*ends, remedy)

    def losses(self, column: str | None, loss_range: tuple[float, float]) -> Floats:
        """A column of losses, or else the values."""
        return self.numbers(column, loss_range, "declare what the loss can be with --loss-range")

    def errors(self, loss_range: tuple[float, float]) -> Mask:
        """The values, which must be 0 or 1."""
        values = self.losses(None, loss_range)
        if (between := (values != 0) & (values != 1)).any():
            where = self.table.where(int(between.argmax()))
            raise InputError(f"{where} is neither 0 nor 1; mend it, or leave out --zero-one")
        return np.asarray(values == 1)

    def labels(self, column: str) -> Items:
        """A column of labels. Where they are numbers, 1 and 1.0 are the same."""
        return _whole_if_possible(self._filled(column))

    def truths(self, column: str, loss: PredictionLoss) -> Items:
        """A column of true values, as the `loss` takes them."""
        if loss.scale is None:
            return self.labels(column)
        return self.numbers(column, loss.scale, "declare what the truth can be with --scale")

    def losses_of_predictions(self, column: str, truths: Items, loss: PredictionLoss) -> Floats | Mask:
        """What the predictions in a column lose, once they are clipped to any scale."""
        predictions = self.predicted_labels(column, truths) if loss.scale is None else self.numbers(column)
        return loss.losses(truths, prediction_losses.clipped(predictions, loss))

    def predicted_labels(self, column: str, truths: Items) -> Items:
        """A column of labels, which must be spelt as the `truths` are."""
        predictions = self.labels(column)
        prediction_losses.check_comparable(truths, predictions)
        if set(pd.unique(truths).tolist()).isdisjoint(pd.unique(predictions).tolist()):
            raise InputError(f"no label in {column:.40} is ever the true one of any row; spell the labels alike")
        return predictions

    def _filled(self, column: str) -> Items:
        assert self.table.features is not None
        values = self.table.features[column].to_numpy()
        if (missing := pd.isna(values)).any():
            raise InputError(f"{self.table.where(int(missing.argmax()))} has no value in {column:.40}; fill it in")
        return values


def as_labels(words: Sequence[str]) -> Items:
    """Labels from the command line, as they are read from a file: numbers if they all are, and else text."""
    text = np.array([cleaned(word) for word in words], dtype=object)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return _whole_if_possible(numbers) if np.isfinite(numbers).all() else text


def _whole_if_possible(labels: Items) -> Items:
    are_whole = labels.dtype.kind == "f" and (labels % 1 == 0).all() and np.abs(labels).max() < MAX_COUNT
    return labels.astype(np.int64) if are_whole else labels


def _with_groups(groups: str | None) -> dict[str, object]:
    return {} if groups is None else {"ids": [groups], "layout": "long"}
