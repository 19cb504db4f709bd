"""What every kind of evidence has."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from .._support.checks import Numbers
from ..errors import InputError
from .provenance import ANY_SAMPLING, Provenance, Quantity, Sampling

_SMOOTHED = "the smoothed estimator"


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """What a sample says about one predictor: frozen, keyword-only and checked on construction.

    Subclass it, as a frozen dataclass, for a theorem that needs facts that no other kind holds. `quantities` maps
    the name of each thing that a bound may certify to its description; the first is the default. `usual_bound`
    names the bound that `certify` applies unless it is given another, and `predictor` what it covers unless the
    `provenance` says otherwise. Set `exact_empirical` if a field `empirical` holds the exact mean loss on the sample,
    as `Certificate.on_unseen` needs. A kind that overrides `assumptions` is taken to need i.i.d. data, unless it also
    sets `exact_empirical`.
    """

    n: int
    provenance: Provenance = field(default=Provenance(), repr=False)

    quantities: ClassVar[Mapping[str, str]] = {"loss": "expected loss"}
    predictor: ClassVar[str] = "the predictor that the evidence describes"
    usual_bound: ClassVar[str | None] = None
    exact_empirical: ClassVar[bool] = False
    _per_axis: ClassVar[tuple[str, ...]] = ()  # The quantities that have a value for each axis.

    # The fields that take a leading axis in a batch, each with the number of axes that it has outside one.
    _batched: ClassVar[Mapping[str, int]] = {}

    def assumptions(self) -> tuple[str, ...]:
        """What must be true of the data for any certificate from this evidence to hold."""
        sampling = f"The observations are {self.provenance.sampling}".removesuffix(".") + "."
        return sampling, *self._premises(), *self.provenance.assumptions

    def with_provenance(self, provenance: Provenance) -> Self:
        """A copy with the same figures, and this `provenance` in place of its own."""
        return self._with(provenance=provenance)

    def trivial(self, quantity: str) -> float:
        """What can be had for `quantity` without data. A certificate no better than this is vacuous."""
        return math.inf

    def true_value(self, quantity: str, truth: Numbers, estimator: Any) -> Numbers:
        """The exact value of `quantity`, given the truth that a scenario yields beside this evidence."""
        return truth

    def _premises(self) -> tuple[str, ...]:
        """What this kind of evidence assumes, beside the sampling."""
        return ()

    def _schemes(self) -> Sampling:
        """The schemes under which this kind of evidence can be had, whatever its provenance claims."""
        # A plugin's kind that words its own assumptions may rule a scheme out, in a sentence that no code can read.
        words_its_own = type(self).assumptions is not Evidence.assumptions
        declares_anew = "exact_empirical" in vars(type(self))
        return Sampling.IID if words_its_own and not declares_anew else ANY_SAMPLING

    def _stated(self, quantity: str) -> Quantity | None:
        """What the provenance says of `quantity`, if it is about that one."""
        stated = self.provenance.quantity
        return stated if stated is not None and stated.name == quantity else None

    def _covered(self, estimator: Any) -> str:
        """The predictor in words, given the `estimator` that the bound built, if any."""
        if estimator is not None:
            return _SMOOTHED
        return str(self.provenance.predictor or self.predictor)

    def _empirical(self, quantity: str) -> float | None:
        """The value of `quantity` on the sample, if it has one."""
        return getattr(self, "empirical", None)

    def _least(self) -> float:
        """What no quantity of this kind can be below."""
        return -math.inf

    def _draws(self) -> int | None:
        """The number of random draws, beside the sample, that the figures depend on."""
        return None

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
            np.shape(value)[: np.ndim(value) - self._batched[name]] for name, value in self._batch_fields().items()
        }
        if len(sizes) > 1 or any(len(size) > 1 for size in sizes):
            raise InputError(f"the fields of a batch must share one leading axis, but have {sorted(sizes)}")
        return sizes.pop()[0] if sizes else None

    def _rows(self) -> Iterator[Self]:
        """The members of a batch, with plain floats for their numbers."""
        fields = {name: value.tolist() if value.ndim == 1 else value for name, value in self._batch_fields().items()}
        if not fields:
            yield self
        for row in zip(*fields.values(), strict=True):
            yield self._with(**dict(zip(fields, row, strict=True)))
