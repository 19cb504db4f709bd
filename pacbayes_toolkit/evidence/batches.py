"""A batch is one piece of evidence about many predictors: each batched field has a leading axis over them."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from .._support.arrays import Floats
from ..errors import InputError
from .base import Evidence
from .declarations import declarations_of

Kind = TypeVar("Kind", bound=Evidence)


def batch_size(evidence: Evidence) -> int | None:
    """How many predictors a batch describes, or None outside a batch."""
    own_axes = declarations_of(type(evidence)).batched
    leading = {array.shape[: array.ndim - own_axes[name]] for name, array in _stacked_fields(evidence).items()}
    if not leading:
        return None
    if len(leading) > 1 or any(len(shape) > 1 for shape in leading):
        raise InputError(f"the fields of a batch must share one leading axis, but have {sorted(leading)}")
    return int(leading.pop()[0])


def members_of(batch: Kind) -> Iterator[Kind]:
    """The evidence about each predictor of a batch, with plain floats for its numbers."""
    stacked = _stacked_fields(batch)
    columns = [array.tolist() if array.ndim == 1 else array for array in stacked.values()]
    blank = batch._without_cached_values()
    for row in zip(*columns, strict=True):
        yield blank._with(**dict(zip(stacked, row, strict=True)))


def _stacked_fields(evidence: Evidence) -> dict[str, Floats]:
    stacked = {}
    for name, own_axes in declarations_of(type(evidence)).batched.items():
        value = getattr(evidence, name)
        if np.ndim(value) > own_axes:
            stacked[name] = np.asarray(value)
    return stacked
