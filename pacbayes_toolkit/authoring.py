"""Tools for the authors of model plugins. The bundled models use these and the top-level names, and nothing else."""

from .checks import finite, fraction, interval, whole_number
from .figures import figure
from .limits import check_grid
from .numerics.compiling import kernel
from .numerics.grids import blocks, cell_mean
from .parallel import run_tasks
from .progress import tracked
from .text import counted, printable

__all__ = [
    "blocks",
    "cell_mean",
    "check_grid",
    "counted",
    "figure",
    "finite",
    "fraction",
    "interval",
    "kernel",
    "printable",
    "run_tasks",
    "tracked",
    "whole_number",
]
