"""The result of a bound."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

from . import checks
from .errors import InputError
from .text import plain


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """With probability at least 1 − `delta`, the `quantity` of `predictor` lies between `lower` and `upper`.

    - `lower` is None, or holds jointly with `upper`. `per_axis` is set where each axis has a bound of its own.
    - `terms` itemises the complexity in nats, and `delta_spent` divides δ among events.
    - `trivial` is what can be had without data; a certificate that is no better is `vacuous`.
    - `conditions` are the `assumptions` known to be in doubt, such as a scale read off the data.
    - `evidence` is what it was computed from. `estimator` is the distribution whose log loss is certified, where
      the bound builds one.

    It prints as a sentence, with its figures rounded outward.
    """

    bound: str
    upper: float
    lower: float | None
    delta: float
    n: int
    empirical: float | None
    trivial: float
    quantity: str
    predictor: str
    terms: Mapping[str, float]
    delta_spent: Mapping[str, float]
    assumptions: tuple[str, ...]
    conditions: tuple[str, ...] = ()
    per_axis: tuple[float, ...] | None = None
    evidence: Any = field(default=None, repr=False, compare=False)
    estimator: Any = field(default=None, repr=False, compare=False)

    @property
    def vacuous(self) -> bool:
        """Whether the certificate says no more than `trivial`."""
        return self.upper >= self.trivial

    @property
    def conditional(self) -> bool:
        """Whether something that the theorem needs fixed in advance was inferred from the data."""
        return bool(self.conditions)

    def on_unseen(self, total: int) -> float:
        """For n losses of at least 0, sampled without replacement from `total`: a bound on the mean of the others.

        With a hold-out or a learnt prior, `total` must leave out the training part.
        """
        total = checks.whole_number("total", total, least=self.n + 1)
        if (
            self.empirical is None
            or "Monte Carlo" in self.delta_spent
            or "The observations are i.i.d." in self.assumptions
        ):
            raise InputError(
                f"{self.bound} gives no exact empirical loss or needs i.i.d. data; use kl or klinf for this"
            )
        return (self.upper + (self.upper - self.empirical) * self.n / (total - self.n)) * (1 + 1e-15)

    def to_dict(self) -> dict[str, Any]:
        """The certificate as JSON data. An infinite figure becomes null."""
        stored = {item.name: getattr(self, item.name) for item in fields(self) if item.compare}
        derived = {"vacuous": self.vacuous, "conditional": self.conditional, "statement": str(self)}
        return dict(plain(stored | derived))

    def __str__(self) -> str:
        confidence = f"1 − {self.delta!r}" if self.delta < 1e-6 else f"{1 - Decimal(repr(self.delta)):f}"
        claim = f"at most {rounded_up(self.upper)}"
        if self.lower is not None:
            claim = f"at least {rounded_down(self.lower)} and {claim}"
        sentences = [
            f"With probability at least {confidence} over the sample (n = {self.n:,}), the {self.quantity} of "
            f"{self.predictor} is {claim}, by the {self.bound} bound."
        ]
        if self.vacuous:
            sentences.append(f"This is vacuous: {self.trivial:.5g} can be had without data.")
        if self.conditions:
            sentences.append(f"This is conditional: {'; '.join(self.conditions)}.")
        return " ".join(sentences)


def rounded_up(value: float) -> str:
    """Five significant digits, never below `value`."""
    return _rounded(value, ROUND_CEILING)


def rounded_down(value: float) -> str:
    """Five significant digits, never above `value`."""
    return _rounded(value, ROUND_FLOOR)


def _rounded(value: float, direction: str) -> str:
    if not math.isfinite(value):
        return str(value)
    return f"{float(Context(prec=5, rounding=direction).create_decimal(repr(float(value)))):.5g}"
