"""From evidence to a certificate."""

import dataclasses
from typing import Any

import numpy as np

from . import checks
from .bound import Bound, quantity_of
from .certificate import Certificate
from .errors import InputError, PluginError, unknown_name
from .evidence import Evidence
from .pricing import claim
from .registry import default_registry


def certify(evidence: Evidence, bound: str | Bound | None = None, delta: float = 0.05, **options: Any) -> Certificate:
    """Apply `bound`, a registered name or an object, to `evidence`. `options` set the bound's own fields.

    Without `bound`, the kind of evidence decides, never its figures, so no δ is spent on the choice.

    >>> round(pb.certify(pb.MeanLoss(empirical=0.1, n=1000, kl=5), bound="kl", delta=0.05).upper, 4)
    0.152
    """
    delta = checks.fraction("delta", delta)
    check_single(evidence)
    theorem = configured(default_registry().bound(bound or _usual_bound(evidence)), options)
    unit = evidence._in_unit_range()[0]
    if not isinstance(evidence, theorem.accepts):
        takers = [name for name, other in default_registry().bounds().items() if isinstance(evidence, other.accepts)]
        raise InputError(
            f"{theorem.name} takes {theorem.accepts.__name__}, not {type(evidence).__name__}; "
            f"the bounds that take {type(evidence).__name__} are: {', '.join(takers) or '(none)'}"
        )
    result = claim(theorem, evidence, delta)
    if result is None:
        raise InputError(f"{theorem.name} does not apply: {theorem.refusal(unit)}")
    if np.isnan(result.upper).any() or (result.lower is not None and np.isnan(result.lower).any()):
        raise PluginError(f"the bound {theorem.name} returned NaN or None for this evidence; its author must mend it")
    quantity = quantity_of(theorem)
    return Certificate(
        bound=theorem.name,
        upper=float(result.upper.max()),
        lower=None if result.lower is None else float(result.lower.min()),
        per_axis=tuple(result.upper[0].tolist()) if result.upper.size > 1 else None,
        delta=delta,
        n=evidence.n,
        empirical=getattr(evidence, "empirical", None),
        trivial=evidence.trivial(quantity),
        quantity=evidence.quantities[quantity],
        predictor=evidence.predictor if result.estimator is None else "the smoothed estimator",
        terms={name: float(nats) for name, nats in theorem.terms(unit, delta).items()},
        delta_spent=dict(theorem.delta_spent(unit, delta)),
        assumptions=theorem.assumptions(evidence),
        evidence=evidence,
        estimator=result.estimator,
    )


def check_single(evidence: Evidence) -> None:
    """Raise `InputError` unless `evidence` is evidence about one predictor."""
    if isinstance(evidence, Certificate):
        raise InputError("expected evidence, not a certificate; give certificate.evidence")
    if not isinstance(evidence, Evidence):
        raise InputError(f"expected evidence, such as MeanLoss(empirical=…, n=…, kl=…), not {evidence!r:.60}")
    if evidence._batch_size() is not None:
        raise InputError("a certificate covers one predictor, but this evidence holds a batch; give plain numbers")


def configured(bound: Bound, options: dict[str, Any]) -> Bound:
    """`bound` with some of its fields replaced."""
    if not options:
        return bound
    known: list[str] = [field.name for field in dataclasses.fields(bound)] if dataclasses.is_dataclass(bound) else []
    for name in options:
        if name not in known:
            raise unknown_name(f"option of {bound.name}", name, known)
    return dataclasses.replace(bound, **options)  # type: ignore[type-var]


def _usual_bound(evidence: Evidence) -> str:
    if evidence.usual_bound is None:
        raise InputError(f"name the bound to apply to {type(evidence).__name__}, as bound=…")
    return evidence.usual_bound
