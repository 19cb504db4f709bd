"""How counts, numbers and labels are each pooled and coloured."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from pacbayes_toolkit.authoring import printable

from ..arrays import Floats, Integers, Items, Values
from ..predictors.base import Predictor
from ..predictors.levels import LevelPredictor
from ..predictors.losses import CategoryLoss

if TYPE_CHECKING:
    from matplotlib.colorbar import Colorbar
    from matplotlib.colors import Colormap

_MOST_CATEGORIES_NAMED = 20
_LOG_OF_TWO = 0.3  # So that a picture of single counts still has a range of colours.
_LEAST_RANGE = 1e-9


class Colours(TypedDict, total=False):
    """Arguments of `imshow`."""

    cmap: "str | Colormap"
    vmin: float
    vmax: float


class Painter(ABC):
    """`cells` is the cell table on the first two axes. The data get a colour bar if they have a `data_label`."""

    cells: Values
    data_label: str | None = None

    @abstractmethod
    def pooled(self, pixels: Integers, values: Values, size: int) -> Floats:
        """What each of `size` pixels shows of the values that fall on it, or NaN if none does."""

    @abstractmethod
    def cell_colours(self) -> Colours:
        """Those of the cell table."""

    def data_colours(self, image: Floats) -> Colours:
        """Those of the pooled data."""
        return self.cell_colours()

    def order(self, along: int) -> Integers:
        """The order in which to show the clusters of an axis, by their means `along` the other."""
        return np.argsort(self.cells.mean(axis=along))

    def label(self, bar: "Colorbar") -> None:
        """Say what the colours of the cells mean."""
        bar.set_label("value")


def painter_of(predictor: Predictor) -> Painter:
    """The one that suits what the predictor holds in its cells."""
    match predictor:
        case LevelPredictor(loss=CategoryLoss(categories=categories)):
            return _Labels(predictor.members[0].cells, categories)
        case LevelPredictor():
            return _Numbers(predictor.cell_table(), predictor.loss.levels)
    return _Counts(predictor.cell_table())


def _on_three_axes(cells: Values) -> Values:
    """With all axes after the second as one."""
    rows, columns, *_ = cells.shape
    return cells.reshape(rows, columns, -1)


class _Numbers(Painter):
    def __init__(self, cells: Floats, levels: Floats) -> None:
        self.cells = _on_three_axes(cells).mean(axis=2)
        self._levels = levels

    def pooled(self, pixels: Integers, values: Floats, size: int) -> Floats:
        totals = np.bincount(pixels, values, size)
        rows = np.bincount(pixels, minlength=size)
        means = np.full(size, np.nan)
        np.divide(totals, rows, out=means, where=rows > 0)
        return means

    def cell_colours(self) -> Colours:
        return Colours(vmin=self._levels[0], vmax=self._levels[-1])


class _Labels(Painter):
    def __init__(self, cells: Integers, categories: Items) -> None:
        self.cells = _on_three_axes(cells)[:, :, 0]
        self._categories = categories

    def pooled(self, pixels: Integers, values: Integers, size: int) -> Floats:
        image = np.full(size, np.nan)
        image[pixels] = values  # Any one of a pixel's labels will do.
        return image

    def cell_colours(self) -> Colours:
        from matplotlib import colormaps

        count = len(self._categories)
        return Colours(cmap=colormaps["viridis"].resampled(count), vmin=-0.5, vmax=count - 0.5)

    def label(self, bar: "Colorbar") -> None:
        super().label(bar)
        if len(self._categories) <= _MOST_CATEGORIES_NAMED:
            names = [f"{printable(category):.20}" for category in self._categories]
            bar.set_ticks(range(len(names)), labels=names)


class _Counts(Painter):
    data_label = "log₁₀ count"

    def __init__(self, cells: Floats) -> None:
        joint = _on_three_axes(cells).sum(axis=2)
        independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        self.cells = np.log(joint / independent)

    def pooled(self, pixels: Integers, values: Floats, size: int) -> Floats:
        totals = np.bincount(pixels, values, size)
        return np.log10(totals, out=np.full(size, np.nan), where=totals > 0)

    def cell_colours(self) -> Colours:
        reach = np.abs(self.cells).max() + _LEAST_RANGE
        return Colours(cmap="RdBu_r", vmin=-reach, vmax=reach)

    def data_colours(self, image: Floats) -> Colours:
        are_counts = np.nanmin(image, initial=0) >= 0
        return Colours(vmin=0, vmax=float(np.nanmax(image, initial=_LOG_OF_TWO))) if are_counts else Colours()

    def order(self, along: int) -> Integers:
        """Largest first, as they are numbered."""
        return np.arange(self.cells.shape[1 - along])

    def label(self, bar: "Colorbar") -> None:
        bar.set_label("ln of probability over independence")
