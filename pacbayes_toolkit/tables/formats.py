"""The formats that describe themselves: Matrix Market, SciPy's npz, GML and GraphML, and Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from .._support.limits import MAX_IDS, MAX_ROWS, check_limit
from ..errors import InputError, describe_exception, unknown_name
from ..evidence import Condition
from .delimited.dialect import Dialect
from .delimited.fields import Values
from .delimited.reading import blocks
from .table import Table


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


def _check_shape(shape: Any) -> None:
    for size in shape:
        check_limit(int(size), MAX_IDS, "ids on one axis", "check the shape that the file declares")


def matrix_market(text: str, source: str) -> Table:
    """Ids count from 1, as in the file. It is read as a table, so that a wrong entry is reported with its line."""
    head = re.match(r"\s*%%MatrixMarket(.*)\n(?:\s*\n|\s*%.*\n)*+([0-9 \t]+)\n", text, re.IGNORECASE)
    kind, sizes = (head[1].lower().split(), [int(each[:30]) for each in head[2].split()]) if head else ([], [])
    dense = kind[1:2] == ["array"]
    if not head or len(kind) != 4 or len(sizes) != 3 - dense or kind[2] == "complex":
        raise InputError(f"{source} needs a Matrix Market banner for a real matrix, and then a line with its size")
    _check_shape(shape := sizes[:2])
    mirrored = kind[3] != "general"
    skew = kind[3] == "skew-symmetric"
    pattern = kind[2] == "pattern" and not dense
    stated = sizes[2] if not dense else shape[0] * (shape[0] + 1 - 2 * skew) // 2 if mirrored else shape[0] * shape[1]
    check_limit(stated, MAX_ROWS, "entries", "check the size that the file declares")
    first_line = head[0].count("\n") + 1
    dialect = Dialect(text, source, "space", skip=first_line - 1)
    dialect.width = 1 if dense else 3 - pattern
    parser = Values("numbers", ".", " ")
    parts = [
        [block.lines, *(parser.parse(column, block.where)[0] for column in block.fields.T)]
        for block in blocks(dialect, first_line, range(dialect.width), (), [])
    ]
    lines, *columns = map(np.concatenate, zip(*parts, strict=True))
    if len(lines) != stated or (mirrored and shape[0] != shape[1]):
        raise InputError(
            f"{source} has {len(lines):,} entries, which does not match its size line; it may be cut short"
        )
    if dense:
        columns = [
            each + 1
            for each in (np.triu_indices(shape[0], skew) if mirrored else np.divmod(np.arange(stated), shape[0]))
        ][::-1] + columns
    for column, size in zip(columns, shape, strict=False):
        if (wrong := (column < 1) | (column > size) | (column != np.floor(column))).any():
            raise InputError(
                f"line {lines[wrong.argmax()]} of {source} has an index that is not among 1 to {size:,}; mend it"
            )
    rows, across = ((column - 1).astype(np.int32) for column in columns[:2])
    values = None if pattern else columns[2]
    if mirrored:
        off = rows != across
        rows, across, lines = np.append(rows, across[off]), np.append(across, rows[off]), np.append(lines, lines[off])
        values = None if values is None else np.append(values, values[off] * (-1 if skew else 1))
    return Table(
        ids=tuple(np.arange(1, size + 1) for size in shape),
        codes=(rows, across),
        values=values,
        layout="wide" if dense else "sparse",
        directed=False if mirrored and not skew else None,
        source=source,
        lines=lines,
        notes=("Matrix Market",),
    )


def sparse_archive(data: bytes, source: str) -> Table:
    """A file of `scipy.sparse.save_npz`. Ids count from 0, as in SciPy."""
    from scipy import sparse

    with parsing(source, "SciPy sparse data"):
        _check_shape(np.load(io.BytesIO(data))["shape"])
        matrix = sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        if matrix.dtype.kind not in "biuf":
            raise TypeError(f"its values are {matrix.dtype}")
        stored = matrix.tocoo()
    codes = tuple(column.astype(np.int32) for column in stored.coords)
    fields = {"values": stored.data.astype(float), "layout": "sparse", "source": source, "notes": ("SciPy sparse",)}
    if matrix.format == "bsr" and not stored.data.all():
        doubt = "the zeros that pad the blocks of a BSR matrix were read as entries"
        fields["conditions"] = (Condition(doubt, "save it in another sparse format, with only the real entries"),)
    return _finite(Table(ids=tuple(map(np.arange, stored.shape)), codes=codes, **fields))


def graph_file(text: str, source: str, form: str, weight: str | None) -> Table:
    """A GML or GraphML graph. GML nodes go by their labels if those are distinct."""
    with parsing(source, form, "graphs"):
        import networkx as nx

        if form == "GraphML":
            graph = nx.parse_graphml(text)
        else:
            # Published files repeat edges without saying so, which NetworkX refuses in a simple graph.
            graph = nx.parse_gml(re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)
            labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
            graph = nx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph
        known = {name for *_, attributes in graph.edges(data=True) for name in attributes}
        if weight not in (None, "none", *known):
            raise unknown_name(f"edge attribute in {source}", str(weight), known)
        weight = weight or next((name for name in ("weight", "value") if name in known), "none")
        table = Table.from_graph(graph, weight, source=source, notes=(form,))
        if table.values is not None:
            table = _finite(replace(table, values=table.values.astype(float), value_column=weight))
    return table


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
