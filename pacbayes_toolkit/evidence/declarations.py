"""What a kind of evidence declares about its fields, together with all that its base classes declare."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from ..errors import PluginError
from ..flag import Flag


@dataclasses.dataclass(frozen=True)
class Declarations:
    """The class attributes `loss_fields`, `loss_powers`, `batched_fields` and `flags`, by the name of the field."""

    losses: tuple[str, ...]
    powers: Mapping[str, float]
    batched: Mapping[str, int]
    flags: Mapping[str, Flag]


def declarations_of(kind: type) -> Declarations:
    """The declarations of `kind`, which may name nothing but its fields."""
    return _gathered(kind)


@cache
def _gathered(kind: type) -> Declarations:
    try:
        declared = Declarations(
            losses=tuple(dict.fromkeys(name for names in _inherited(kind, "loss_fields") for name in _as_names(names))),
            powers={name: float(power) for each in _inherited(kind, "loss_powers") for name, power in each.items()},
            batched={name: int(axes) for each in _inherited(kind, "batched_fields") for name, axes in each.items()},
            flags={flag.name: flag for flags in _inherited(kind, "flags") for flag in flags},
        )
    except (TypeError, ValueError, AttributeError):
        raise PluginError(
            f"{kind.__name__} must give loss_fields as a tuple of names, loss_powers and batched_fields as mappings "
            "from a name to a number, and flags as a tuple of pb.Flag"
        ) from None
    _check_names(kind, declared)
    return declared


def _inherited(kind: type, attribute: str) -> Iterator[Any]:
    """The attribute as each class sets it, from the most basic to `kind` itself."""
    for owner in reversed(kind.__mro__):
        if attribute in vars(owner):
            yield vars(owner)[attribute]


def _as_names(names: Iterable[str]) -> Iterable[str]:
    if isinstance(names, str):
        raise TypeError("one name, whose letters would pass for several")
    return names


def _check_names(kind: type, declared: Declarations) -> None:
    fields = [field.name for field in dataclasses.fields(kind)]
    for name in (*declared.losses, *declared.powers, *declared.batched, *declared.flags):
        if name not in fields:
            raise PluginError(
                f"{kind.__name__} declares {name!r}, which is not among its fields {', '.join(fields)}; "
                "mend the name, and make sure that the class is a dataclass"
            )
    for name in declared.losses:
        if name in declared.powers:
            raise PluginError(f"{kind.__name__} has {name!r} in both loss_fields and loss_powers; keep one")
