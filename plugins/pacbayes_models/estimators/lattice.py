"""The settings that a search may try, and which of them are neighbours."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from .counts import MOST_SEARCHED, USUAL_MOST_CLUSTERS, Allowed, fixed_counts
from .fitter import Setting

# Steps of β are counted from the problem's usual one.
_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, MOST_SEARCHED)
_SINGLE_STEPS_BELOW = 8
_USUAL_MOST_CELLS = 10_000
_MOST_CELLS = 1_000_000  # For a search that was allowed more clusters than usual.
_MOST_AXES_SPLIT_AT_ONCE = 8  # Each more doubles the work for every observation.
_STEPS_THAT_DOUBLE_BETA = 2
_LOWEST_BETA_STEP = -8
_HIGHEST_BETA_STEP = 10


@dataclass(frozen=True)
class Lattice:
    """The `allowed` counts for axes with so many `ids`, and any β around the `usual_beta` unless `beta` is given."""

    allowed: Allowed
    ids: Sequence[int]
    usual_beta: float
    beta: float | None

    @property
    def counts_are_fixed(self) -> bool:
        """Whether only β is left to choose."""
        return fixed_counts(self.allowed) is not None

    @property
    def _has_many_axes(self) -> bool:
        return len(self.ids) > _MOST_AXES_SPLIT_AT_ONCE

    def square(self, size: int) -> tuple[int, ...]:
        """The grid that is nearest to having so many clusters on every axis."""
        return self._grid([size] * len(self.ids))

    def probes(self, sizes: Iterable[int]) -> list[tuple[int, ...]]:
        """Square grids of these sizes. Many axes cannot all be split at once, so then each two groups of them are."""
        if not self._has_many_axes:
            return [self.square(size) for size in sizes]
        groups = [axis // (_MOST_AXES_SPLIT_AT_ONCE // 2) for axis in range(len(self.ids))]
        pairs = combinations(range(groups[-1] + 1), 2)
        return [self._grid([2 if group in pair else 1 for group in groups]) for pair in pairs]

    def betas_at(self, steps: Iterable[int]) -> list[float]:
        """Those so many steps from the usual one, or just the one that was given."""
        if self.beta:
            return [self.beta]
        within = (min(max(step, _LOWEST_BETA_STEP), _HIGHEST_BETA_STEP) for step in steps)
        return [float(self.usual_beta * 2 ** (step / _STEPS_THAT_DOUBLE_BETA)) for step in within]

    def neighbours(self, setting: Setting, occupied: Sequence[int], needed: Sequence[int]) -> list[Setting]:
        """Those of a setting whose fit has `occupied` so many of its clusters, and has `needed` so many."""
        step = round(_STEPS_THAT_DOUBLE_BETA * math.log2(setting.beta / self.usual_beta))
        betas = self.betas_at([step - 1, step + 1])
        every_axis = range(len(self.ids))
        together = [axis for axis in every_axis if occupied[axis] > 1 or not self._has_many_axes]
        larger = self._moved(setting, together, 1)
        largest = self._moved(setting, together, 2)
        near = [larger, largest, *(replace(each, beta=beta) for each in (setting, largest) for beta in betas)]
        if setting.members == 1:
            near.append(self._moved(setting, every_axis, -1))
            near += [self._moved(setting, [axis], change) for axis in every_axis for change in (-1, 1)]
            near += [replace(setting, clusters=self._grid(sizes)) for sizes in (occupied, needed)]
        return near

    def is_at_its_limit(self, setting: Setting, axis: int) -> bool:
        """Whether an axis that is searched may have no more clusters, although it has ids for more."""
        size = setting.clusters[axis]
        has_room = len(self.allowed[axis]) > 1 and size < self.ids[axis]
        return has_room and self._moved(setting, [axis], 1).clusters[axis] <= size

    def _moved(self, setting: Setting, axes: Iterable[int], change: int) -> Setting:
        sizes = list(setting.clusters)
        for axis in axes:
            sizes[axis] = _along_the_ladder(sizes[axis], change)
            if change > 0:
                sizes[axis] = _at_least(sizes[axis], self.allowed[axis])
        return replace(setting, clusters=self._grid(sizes))

    def _grid(self, wanted: Sequence[int]) -> tuple[int, ...]:
        """The sizes, brought to those allowed, and cut down to the most cells and to the ids on each axis."""
        sizes = list(map(_at_most, map(min, wanted, self.ids), self.allowed))
        is_usual = all(counts[-1] <= USUAL_MOST_CLUSTERS for counts in self.allowed)
        while math.prod(sizes) > (_USUAL_MOST_CELLS if is_usual else _MOST_CELLS):
            may_shrink = [axis for axis, counts in enumerate(self.allowed) if sizes[axis] > counts[0]]
            if not may_shrink:
                break
            largest = max(may_shrink, key=sizes.__getitem__)
            sizes[largest] -= self.allowed[largest].step
        return tuple(map(int, map(min, sizes, self.ids)))


def _at_most(size: int, counts: range) -> int:
    """The nearest of the `counts` that is no greater, or else the least."""
    return counts[max(bisect_right(counts, size) - 1, 0)]


def _at_least(size: int, counts: range) -> int:
    """The nearest of the `counts` that is no less, or else the greatest."""
    return counts[min(bisect_left(counts, size), len(counts) - 1)]


def _along_the_ladder(size: int, change: int) -> int:
    """A cluster count moved by so many of `_SIZES`, or by one while it is small."""
    if abs(change) == 1 and size + change < _SINGLE_STEPS_BELOW:
        return max(1, size + change)
    rungs_above = _SIZES[bisect_right(_SIZES, size) :]
    rungs_below = _SIZES[: bisect_left(_SIZES, size)]
    nearest_first = rungs_above if change > 0 else rungs_below[::-1]
    passed = nearest_first[: abs(change)]
    return passed[-1] if passed else size
