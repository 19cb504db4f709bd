"""What every kind of evidence has."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..checks import Numbers
from ..errors import InputError

SAMPLING = "The observations are i.i.d., or a uniform sample without replacement."


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """What a sample says about one predictor: frozen, keyword-only and checked on construction.

    Subclass it, as a frozen dataclass, for a theorem that needs facts that no other kind holds. `quantities` maps
    the name of each thing that a bound may certify to its description; the first is the default. `usual_bound`
    names the bound that `certify` applies unless it is given another.
    """

    n: int

    quantities: ClassVar[Mapping[str, str]] = {"loss": "expected loss"}
    predictor: ClassVar[str] = "the predictor that the evidence describes"
    usual_bound: ClassVar[str | None] = None
    _per_axis: ClassVar[tuple[str, ...]] = ()  # The quantities that have a value for each axis.

    # The fields that take a leading axis in a batch, each with the number of axes that it has outside one.
    _batched: ClassVar[Mapping[str, int]] = {}

    def assumptions(self) -> tuple[str, ...]:
        """What must be true of the data for any certificate from this evidence to hold."""
        return (SAMPLING,)

    def trivial(self, quantity: str) -> float:
        """What can be had for `quantity` without data. A certificate no better than this is vacuous."""
        return math.inf

    def true_value(self, quantity: str, truth: Numbers, estimator: Any) -> Numbers:
        """The exact value of `quantity`, given the truth that a scenario yields beside this evidence."""
        return truth

    def _in_unit_range(self) -> tuple[Self, tuple[float, float] | None]:
        """This evidence as bounds see it, and the range that [0, 1] then stands for, if it is about a loss."""
        return self, None

    def _set(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def _with(self, **fields: Any) -> Self:
        """A copy with fields that are already known to be good."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, **fields)
        return copy

    def _batch_fields(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name, axes in self._batched.items() if np.ndim(vars(self)[name]) > axes}

    def _batch_size(self) -> int | None:
        """How many predictors a batch describes, or None outside a batch."""
        sizes = {
            np.shape(field)[: np.ndim(field) - self._batched[name]] for name, field in self._batch_fields().items()
        }
        if len(sizes) > 1 or any(len(size) > 1 for size in sizes):
            raise InputError(f"the fields of a batch must share one leading axis, but have {sorted(sizes)}")
        return sizes.pop()[0] if sizes else None

    def _rows(self) -> Iterator[Self]:
        """The members of a batch, with plain floats for their numbers."""
        fields = {name: field.tolist() if field.ndim == 1 else field for name, field in self._batch_fields().items()}
        if not fields:
            yield self
        for row in zip(*fields.values(), strict=True):
            yield self._with(**dict(zip(fields, row, strict=True)))
