"""The figure of the data, ordered by cluster, beside the cell table."""

from typing import TYPE_CHECKING

import numpy as np

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import figure, printable

from ..arrays import Floats, Integers
from ..predictors.base import Predictor
from ..predictors.fit import Fit
from .painters import painter_of

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_MOST_PIXELS = 160
_MOST_CLUSTERS_OUTLINED = 30
_MOST_TICKS = 16


class _Side:
    """One axis of the picture: its ids, with their clusters in the given `order`."""

    def __init__(self, name: str, assignment: Floats, order: Integers) -> None:
        self.name = f"{printable(name):.40}"
        self.order = order
        self.ids = len(assignment)
        self.pixels = min(_MOST_PIXELS, self.ids)
        place_of_cluster = np.argsort(order)
        self._places = place_of_cluster[assignment.argmax(axis=1)]

    def pixel_of(self, codes: Integers) -> Integers:
        ranks = np.argsort(np.argsort(self._places, kind="stable"))
        return ranks[codes] * self.pixels // self.ids

    def borders(self) -> Integers:
        """Where one cluster ends and the next begins, unless there are too many to draw."""
        ends = np.cumsum(np.bincount(self._places))
        return ends[:-1] if len(self.order) <= _MOST_CLUSTERS_OUTLINED else ends[:0]

    def number_clusters(self, axis: "Axis") -> None:
        step = len(self.order) // _MOST_TICKS + 1
        axis.set_ticks(range(0, len(self.order), step), [str(cluster) for cluster in self.order[::step]])


def matrix_figure(fit: Fit[Predictor], table: pb.Table, both_ways: bool = False) -> "Figure":
    """The first two axes of `table`, pooled into pixels. With `both_ways`, each row is drawn mirrored too."""
    codes = fit.codes(table)
    values = fit.predictor.observed_in(table)
    if len(codes) < 2:
        raise pb.InputError("a matrix needs two axes, and this model has one")
    rows, columns, *_ = codes
    if both_ways:
        rows, columns = np.concatenate([[rows, columns], [columns, rows]], axis=1)
        values = np.tile(values, 2)
    painter = painter_of(fit.predictor)
    across = _Side(fit.columns[1], fit.predictor.assignment(1), painter.order(along=0))
    shared = fit.axes == 1
    down = _Side(fit.columns[0], fit.predictor.assignment(0), across.order if shared else painter.order(along=1))
    known = (rows >= 0) & (columns >= 0)
    pixels = down.pixel_of(rows[known]) * across.pixels + across.pixel_of(columns[known])
    image = painter.pooled(pixels, values[known], down.pixels * across.pixels).reshape(down.pixels, across.pixels)

    with figure(2, width=5.2, height=4.4) as (canvas, (data, cells)):
        extent = (0, across.ids, down.ids, 0)
        shown = data.imshow(image, extent=extent, aspect="auto", interpolation="nearest", **painter.data_colours(image))
        data.hlines(down.borders(), 0, across.ids, color="black", linewidth=0.4)
        data.vlines(across.borders(), 0, down.ids, color="black", linewidth=0.4)
        data.set(xlabel=across.name, ylabel=down.name, title="The data, ordered by cluster")
        if painter.data_label:
            canvas.colorbar(shown, ax=data, label=painter.data_label)

        ordered = painter.cells[np.ix_(down.order, across.order)]
        shown = cells.imshow(ordered, aspect="auto", interpolation="nearest", **painter.cell_colours())
        painter.label(canvas.colorbar(shown, ax=cells))
        down.number_clusters(cells.yaxis)
        across.number_clusters(cells.xaxis)
        cells.set(xlabel=f"{across.name} cluster", ylabel=f"{down.name} cluster", title="The cell table")
    return canvas
