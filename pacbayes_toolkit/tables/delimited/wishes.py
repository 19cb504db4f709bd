"""What the caller has said about a file, so that it need not be guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .names import key

Column: TypeAlias = str | int
"""A column's name, or its number from 1."""


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """`read_table` describes the fields."""

    axes: int | None
    values: str
    layout: str | None
    ids: Sequence[Column] | None
    value: Column | None
    header: bool | None
    row_labels: bool | None
    decimal: str | None
    like: Sequence[str]
    features: bool | Mapping[str, str]

    @property
    def named(self) -> list[Column]:
        """The columns that were asked for."""
        return [each for each in (*(self.ids or ()), self.value) if each is not None and each != "none"]

    @property
    def expected_names(self) -> set[str]:
        """The keys of the names that a header may be expected to hold."""
        features = self.features if isinstance(self.features, Mapping) else ()
        return {key(each) for each in (*self.like, *self.named, *features) if isinstance(each, str)}

    @property
    def seeks_value(self) -> bool:
        """Whether a column of values is wanted, but was not named."""
        return self.value is None and self.values != "none"

    def ids_like(self, names: Sequence[str]) -> list[int] | None:
        """Where the id columns of an earlier table stand among `names`, if all of them are here."""
        wanted = self.like[: self.axes]
        found = [at for name in wanted if (at := _only_position(name, names)) is not None]
        return found if self.like and len(found) == len(wanted) else None

    def value_like(self, names: Sequence[str]) -> int | None:
        """Where the value column of an earlier table stands among `names`, if it is here."""
        has_value = len(self.like) > (self.axes or 0)
        return _only_position(self.like[-1], names) if has_value else None


def _only_position(name: str, names: Sequence[str]) -> int | None:
    matches = [at for at, other in enumerate(names) if key(other) == key(name)]
    return matches[0] if len(matches) == 1 else None
