"""Bringing evidence about a loss to [0, 1], which is how bounds see it."""

import dataclasses
import numbers
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from typing import Any, NoReturn, TypeGuard, TypeVar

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
    if isinstance(evidence, BoundedLoss):
        return evidence.loss_range
    declared = declarations_of(type(evidence))
    if declared.losses or declared.powers:
        raise PluginError(f"{type(evidence).__name__} declares units, which only a subclass of pb.BoundedLoss has")
    return None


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
    for name, value in blank._state().items():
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
        else:  # The bound is not meant to read it, and must not find it in the wrong unit if it does.
            moved[name] = _Withheld(_undeclared(type(evidence), name))
    return blank._with(**moved)


def _moved(value: Any, shift: float, scale: float) -> object:  # noqa: ANN401  Whatever a plugin does arithmetic on.
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {key: _moved(item, shift, scale) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return tuple(_moved(item, shift, scale) for item in value)
    return (value - shift) / scale


def _is_about_losses(value: object) -> TypeGuard[BoundedLoss | Sequence[BoundedLoss]]:
    """Whether a field holds other evidence about a loss, such as the members of a mixture."""
    parts = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(part, BoundedLoss) for part in parts)


def _each_rescaled(value: BoundedLoss | Sequence[BoundedLoss], low: float, width: float) -> object:
    if isinstance(value, BoundedLoss):
        return _rescaled(value, BoundedLoss, low, width)
    return tuple(_each_rescaled(part, low, width) for part in value)


def _holds_numbers(value: object, within: tuple[int, ...] = ()) -> bool:
    """`within` identifies the objects that hold this one, which may refer back to them."""
    if isinstance(value, bool | str | bytes | Enum | Provenance) or callable(value) or id(value) in within:
        return False
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "O":
        return value.dtype.kind in _NUMERIC_DTYPES
    if isinstance(value, numbers.Number):
        return True
    if hasattr(value, "shape") and not isinstance(value, np.ndarray):  # A DataFrame, a sparse matrix or a tensor.
        return True
    return any(_holds_numbers(part, (*within, id(value))) for part in _parts_of(value))


def _parts_of(value: object) -> Collection[object]:
    if isinstance(value, Mapping):
        return value.values()
    if isinstance(value, np.ndarray):
        return value.ravel()
    if isinstance(value, Collection):
        return value
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    return getattr(value, "__dict__", {}).values()


class _Withheld:
    """Stands for a number whose unit is unknown, and raises the `error` on any use that could decide a bound."""

    def __init__(self, error: PluginError) -> None:
        self._error = error

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise self._error

    # Arithmetic without one of these is a TypeError, which is loud enough.
    __bool__ = __eq__ = __ne__ = __lt__ = __gt__ = __le__ = __ge__ = _refuse
    __float__ = __index__ = __array__ = __len__ = __iter__ = __getitem__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __pow__ = _refuse


def _undeclared(kind: type[Evidence], name: str) -> PluginError:
    return PluginError(
        f"bounds see losses rescaled to [0, 1], but {kind.__name__} does not say what unit {name} is in; as a field "
        f"of the dataclass, list it in loss_fields if it is a loss, or else in loss_powers: {{{name!r}: 2}} for a "
        "variance, and 0 for no unit"
    )
