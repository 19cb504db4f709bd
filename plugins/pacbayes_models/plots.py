"""The figures of a fitted model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import figure, printable

from .arrays import Array

_PIXELS = 160
_MOST_LINES = 30


def path_figure(path: Any, loss: str) -> Any:
    """Two slices of the search through its choice: along β, and along the grid's size at each size's best β."""
    path = path[path["members"] == 1].assign(cells=lambda rows: rows["clusters"].map(math.prod))
    validated = bool(path["validation_loss"].notna().any())
    lines = {"training_loss": "training loss"}
    if path["certificate"].notna().any():
        lines = {"certificate": "conditional certificate" if path["conditional"].any() else "certificate"} | lines
    elif not validated:
        lines = {"score": "score"} | lines
    if validated:
        lines["validation_loss"] = "validation loss"
    chosen = path[path["chosen"]] if path["chosen"].any() else path.nsmallest(1, "score")
    by_beta = (
        path[path["clusters"] == chosen["clusters"].iloc[0]]
        if chosen["cells"].iloc[0] > 1
        else path[path["cells"] == path["cells"].max()]
    )
    by_size = path.loc[path.groupby("cells")["score"].idxmin()]
    grid = " × ".join(map(str, by_beta["clusters"].iloc[0]))
    with figure(3) as (canvas, (along_beta, along_size, nats)):
        for axes, rows, across in ((along_beta, by_beta.sort_values("beta"), "beta"), (along_size, by_size, "cells")):
            for column, label in lines.items():
                axes.plot(rows[across], rows[column], marker="o", markersize=3, label=label)
            axes.axvline(chosen[across].iloc[0], color="grey", linestyle="--", linewidth=1, label="chosen")
            axes.set(xscale="log", ylabel=loss)
        ticks = sorted(set(by_beta["beta"]))
        along_beta.set_xticks([float(f"{beta:.2g}") for beta in ticks[:: len(ticks) // 7 + 1]])
        along_beta.set(xlabel="β", title=f"Against β, at {grid} clusters")
        along_size.set(xlabel="product of the cluster counts", title="Against size, each at its best β")
        along_size.legend()
        dots = nats.scatter(path["cells"], path["complexity"], c=np.log2(path["beta"]), s=14)
        nats.set(
            xscale="log",
            xlabel="product of the cluster counts",
            ylabel="nats",
            title="Complexity of every fit",
        )
        canvas.colorbar(dots, ax=nats, label="log₂ β")
    return canvas


def matrix_figure(model: Any, codes: Sequence[Array], values: Array) -> Any:
    """The first two axes with their ids in order of cluster, pooled into pixels, beside the cell table."""
    if len(codes) < 2:
        raise pb.InputError("a matrix needs two axes, and this model has one")
    predictor = model._predictor
    known = (codes[0] >= 0) & (codes[1] >= 0)
    density = predictor.best_rule == "density"
    categories = model._categories
    cells = predictor.cell_table() if density or categories is None else predictor.members[0].cells
    cells = cells.reshape(*cells.shape[:2], -1)
    cells = cells.sum(axis=2) if density else cells.mean(axis=2) if categories is None else cells[:, :, 0]
    if density:
        cells = np.log(cells / np.outer(cells.sum(axis=1), cells.sum(axis=0)))
    shared = len(model.ids_) == 1
    orders = [
        np.arange(size) if density else np.argsort(cells.mean(axis=0 if shared else 1 - axis))
        for axis, size in enumerate(cells.shape)
    ]
    pixels = []
    edges = []
    sizes = []
    for axis, order in enumerate(orders):
        labels = np.argsort(order)[predictor.assignment(axis).argmax(axis=1)]
        rank = np.argsort(np.argsort(labels, kind="stable"))
        sizes.append(len(rank))
        pixels.append(rank[codes[axis][known]] * min(_PIXELS, len(rank)) // len(rank))
        edges.append(np.cumsum(np.bincount(labels))[:-1] if len(order) <= _MOST_LINES else np.zeros(0))
    image = _pooled(pixels, values[known], [min(_PIXELS, size) for size in sizes], density, categories)
    with figure(2, width=5.2, height=4.4) as (canvas, (data, table)):
        style: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest"}
        if categories is not None:
            style |= {"cmap": _category_colours(len(categories)), "vmin": -0.5, "vmax": len(categories) - 0.5}
        elif not density:
            style |= {"vmin": predictor.loss.levels[0], "vmax": predictor.loss.levels[-1]}
        elif np.nanmin(image, initial=0) >= 0:
            style |= {"vmin": 0, "vmax": np.nanmax(image, initial=0.3)}
        shown = data.imshow(image, extent=(0, sizes[1], sizes[0], 0), **style)
        data.hlines(edges[0], 0, sizes[1], color="black", linewidth=0.4)
        data.vlines(edges[1], 0, sizes[0], color="black", linewidth=0.4)
        names = [f"{printable(name):.40}" for name in model._columns]
        data.set(xlabel=names[1], ylabel=names[0], title="The data, ordered by cluster")
        if density:
            canvas.colorbar(shown, ax=data, label="log₁₀ count")
            style |= {"cmap": "RdBu_r", "vmin": -np.abs(cells).max() - 1e-9, "vmax": np.abs(cells).max() + 1e-9}
        bar = canvas.colorbar(table.imshow(cells[np.ix_(*orders)], **style), ax=table)
        bar.set_label("ln of probability over independence" if density else "value")
        if categories is not None and len(categories) <= 20:
            bar.set_ticks(range(len(categories)), labels=[f"{printable(each):.20}" for each in categories])
        for set_ticks, order in zip((table.set_yticks, table.set_xticks), orders, strict=True):
            step = len(order) // 16 + 1
            set_ticks(range(0, len(order), step), order[::step])
        table.set(xlabel=f"{names[1]} cluster", ylabel=f"{names[0]} cluster", title="The cell table")
    return canvas


def _pooled(pixels: Sequence[Array], values: Array, shape: Sequence[int], density: bool, categories: Any) -> Array:
    """In each pixel: the log of the total count, the mean value, or one of its labels. NaN where it is empty."""
    place = np.ravel_multi_index(tuple(pixels), shape)
    size = math.prod(shape)
    image = np.full(size, np.nan)
    totals = np.bincount(place, values, size)
    rows = np.bincount(place, minlength=size)
    if categories is not None:
        image[place] = values
    elif density:
        np.log10(totals, out=image, where=totals > 0)
    else:
        np.divide(totals, rows, out=image, where=rows > 0)
    return image.reshape(shape)


def _category_colours(count: int) -> Any:
    from matplotlib import colormaps

    return colormaps["viridis"].resampled(count)
