"""Bringing evidence about a loss to [0, 1], which is how bounds see it."""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from ..errors import PluginError
from .base import Evidence
from .declarations import declarations_of
from .losses import BoundedLoss
from .provenance import Provenance

Kind = TypeVar("Kind", bound=Evidence)

_NUMERIC_DTYPES = "iufc"


def loss_range_of(evidence: Evidence) -> tuple[float, float] | None:
    """The range that [0, 1] stands for, if the evidence is about a bounded loss."""
    return evidence.loss_range if isinstance(evidence, BoundedLoss) else None


def in_unit_range(evidence: Kind, accepted: type[Evidence]) -> Kind:
    """The evidence as a bound sees it that accepts the kind `accepted`."""
    low, high = loss_range_of(evidence) or (0, 1)
    if (low, high) == (0, 1):
        return evidence
    return _rescaled(evidence, accepted, low, high - low)


def _rescaled(evidence: Kind, accepted: type[Evidence], low: float, width: float) -> Kind:
    declared = declarations_of(type(evidence))
    readable = {field.name for field in dataclasses.fields(accepted)}
    blank = evidence._without_cached_values()
    moved: dict[str, object] = {}
    for name, value in vars(blank).items():
        if name == "loss_range" or name in declared.losses:
            moved[name] = _moved(value, low, width)
        elif declared.powers.get(name):
            moved[name] = _moved(value, 0.0, width ** declared.powers[name])
        elif name in declared.powers or not _holds_numbers(value):
            continue
        elif _is_about_losses(value):
            moved[name] = _each_rescaled(value, low, width)
        elif name in readable:
            raise _undeclared(type(evidence), name)
        else:  # The bound has no business with it, and must not find it in the wrong unit.
            moved[name] = None
    return blank._with(**moved)


def _moved(value: Any, shift: float, scale: float) -> object:  # noqa: ANN401  Whatever a plugin does arithmetic on.
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {key: _moved(item, shift, scale) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(_moved(item, shift, scale) for item in value)
    return (value - shift) / scale


def _is_about_losses(value: object) -> bool:
    """Whether a field holds other evidence about a loss, such as the members of a mixture."""
    parts = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(part, BoundedLoss) for part in parts)


def _each_rescaled(
    value: BoundedLoss | list[BoundedLoss] | tuple[BoundedLoss, ...], low: float, width: float
) -> object:
    if isinstance(value, BoundedLoss):
        return _rescaled(value, type(value), low, width)
    return tuple(_each_rescaled(part, low, width) for part in value)


def _holds_numbers(value: object) -> bool:
    if isinstance(value, bool | Provenance):
        return False
    if isinstance(value, numbers.Number):
        return True
    if isinstance(value, Mapping):
        return any(map(_holds_numbers, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(_holds_numbers, value))
    if dataclasses.is_dataclass(value):
        return any(_holds_numbers(getattr(value, field.name, None)) for field in dataclasses.fields(value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in _NUMERIC_DTYPES or _holds_numbers(value.tolist())
    return hasattr(value, "shape")  # A DataFrame, a sparse matrix or a tensor.


def _undeclared(kind: type[Evidence], name: str) -> PluginError:
    return PluginError(
        f"bounds see losses rescaled to [0, 1], but {kind.__name__} does not say what unit {name} is in; list it in "
        f"the class's loss_fields if it is a loss, or else in loss_powers: {{{name!r}: 2}} for a variance, 0 for none"
    )
