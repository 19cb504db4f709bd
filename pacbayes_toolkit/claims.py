"""Applying a bound to evidence: units, rounding and batches. Certificates and the harness share it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._support.checks import Array
from .bound import Bound
from .evidence import Evidence

_PAD = 8 * 2.0**-52  # Covers the rounding in a formula's last few operations, and in the change of units.


@dataclass(frozen=True)
class Claim:
    """What a bound says about each predictor in some evidence (rows) and each axis of the quantity (columns)."""

    upper: Array
    lower: Array | None
    estimator: Any
    covered: Array
    finite: bool


def claim(bound: Bound, evidence: Evidence, delta: float) -> Claim | None:
    """The claim in the units of the evidence, or None if the bound refuses all of it. NaN is passed on."""
    unit, loss_range = evidence._in_unit_range()
    size = evidence._batch_size()
    parts = [unit] if bound.vectorised or size is None else list(unit._rows())
    covered = np.array([bound.refusal(part) is None for part in parts])
    if not covered.any():
        return None
    # A refused row is filled in from an accepted one, and `covered` masks it.
    parts = [part if accepted else parts[covered.argmax()] for part, accepted in zip(parts, covered, strict=True)]

    def collect(method: str) -> Any:
        if getattr(type(bound), method) is getattr(Bound, method) and method != "upper":
            return None
        results = []
        apply = getattr(bound, method)
        try:
            for part in parts:
                results.append(apply(part, delta))
        except Exception as error:
            error.add_note(f"in {method}({parts[len(results)]!r:.200}, {delta})")
            raise
        return results[0] if len(parts) == 1 or all(result is None for result in results) else results

    def end(values: Any, outward: int) -> Array:
        array = np.asarray(values, dtype=float)
        array = array.reshape(1, -1) if size is None else np.broadcast_to(array, size).reshape(size, 1)
        low, high = loss_range or (0.0, 1.0)
        with np.errstate(invalid="ignore", over="ignore"):
            scaled = low + (high - low) * array
            padded: Array = np.where(np.isfinite(scaled), scaled + outward * _PAD * (np.abs(scaled) + abs(low)), scaled)
        if loss_range is None:
            return padded
        return np.asarray(np.minimum(padded, high) if outward > 0 else np.maximum(padded, low))

    upper = collect("upper")
    lower = collect("lower")
    return Claim(
        upper=end(upper, 1),
        lower=None if lower is None else end(lower, -1),
        estimator=collect("estimator"),
        covered=np.broadcast_to(covered, size or 1),
        finite=bool(np.isfinite(np.asarray(upper, dtype=float)).all()),
    )
