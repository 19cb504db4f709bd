"""The formats that describe themselves: SciPy's npz, GML and GraphML."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .._support.limits import MAX_IDS, check_limit
from ..errors import InputError, describe_exception, unknown_name
from ..evidence import Condition
from .table import Table

if TYPE_CHECKING:
    from networkx import Graph

_PADDING = Condition(
    "the zeros that pad the blocks of a BSR matrix were read as entries",
    "save it in another sparse format, with only the real entries",
)


@contextmanager
def parsing(source: str, form: str, extra: str | None = None) -> Iterator[None]:
    """Turn whatever another library raises on a damaged file into one clear error."""
    try:
        yield
    except InputError:
        raise
    except ImportError:
        raise InputError(f"reading {form} needs the extra [{extra}]; install the toolkit again with it") from None
    except Exception as error:
        raise InputError(f"{source} is not valid {form} ({describe_exception(error):.150}); save it again") from None


def check_shape(shape: Iterable[int]) -> None:
    """Raise `InputError` before any memory is spent on a shape that a file declares."""
    for size in shape:
        check_limit(int(size), MAX_IDS, "ids on one axis", "check the shape that the file declares")


def sparse_archive(data: bytes, source: str) -> Table:
    """A file of `scipy.sparse.save_npz`. Ids count from 0, as in SciPy."""
    from scipy import sparse

    with parsing(source, "SciPy sparse data"):
        check_shape(np.load(io.BytesIO(data))["shape"])
        matrix = sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        if matrix.dtype.kind not in "biuf":
            raise TypeError(f"its values are {matrix.dtype}")
        stored = sparse.coo_array(matrix)
    is_padded = matrix.format == "bsr" and not stored.data.all()
    table = Table(
        ids=tuple(np.arange(size) for size in stored.shape),
        codes=tuple(column.astype(np.int32) for column in stored.coords),
        values=stored.data.astype(float),
        layout="sparse",
        source=source,
        notes=("SciPy sparse",),
        conditions=(_PADDING,) if is_padded else (),
    )
    return _finite(table)


def graph_file(text: str, source: str, form: str, weight: str | None) -> Table:
    """A GML or GraphML graph, with the edge attribute `weight`, or else one of a usual name."""
    with parsing(source, form, "graphs"):
        import networkx as nx

        graph = nx.parse_graphml(text) if form == "GraphML" else _gml_graph(text)
        known = {name for *_, attributes in graph.edges(data=True) for name in attributes}
        if weight not in (None, "none", *known):
            raise unknown_name(f"edge attribute in {source}", str(weight), known)
        weight = weight or next((name for name in ("weight", "value") if name in known), "none")
        table = Table.from_graph(graph, weight, source=source, notes=(form,))
        if table.values is not None:
            table = _finite(replace(table, values=table.values.astype(float), value_column=weight))
    return table


def _gml_graph(text: str) -> "Graph":
    """Nodes go by their labels if those are distinct."""
    import networkx as nx

    # Published files repeat edges without saying so, which NetworkX refuses in a simple graph.
    as_multigraph = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    graph = nx.parse_gml(as_multigraph, label=None)
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    are_distinct = len(set(labels.values())) == len(graph)
    return nx.relabel_nodes(graph, labels) if are_distinct else graph


def _finite(table: Table) -> Table:
    assert table.values is not None
    if (wrong := ~np.isfinite(table.values)).any():
        row = int(wrong.argmax())
        raise InputError(f"{table.where(row)} is {table.values[row]}, which is not a finite number; mend or remove it")
    return table


def archive_members(data: bytes, source: str) -> dict[str, int]:
    """The unpacked size of each file in a zip archive."""
    with parsing(source, "zip data"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {member.filename: member.file_size for member in archive.infolist()}
