"""The formats of Apache Arrow: Parquet, and Arrow's own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._support.arrays import Reals
from .._support.limits import MAX_FILE_BYTES, MAX_ROWS, check_limit
from .formats import parsing

if TYPE_CHECKING:
    import pyarrow

PARQUET = "Parquet"
_SIGNATURES = {PARQUET: rb"PAR1[\x00-\x1f]", "Arrow": rb"ARROW1\x00", "Arrow stream": rb"\xff\xff\xff\xff"}
_PARTLY = "use a part of the data"


def form_of(data: bytes) -> str | None:
    """The name of the format, if it is one of these."""
    return next((form for form, signature in _SIGNATURES.items() if re.match(signature, data)), None)


def arrow_frame(data: bytes, source: str, form: str) -> pd.DataFrame:
    """The columns, with any index that pandas stored among them."""
    with parsing(source, f"{form} data", "parquet"):
        from pyarrow import ipc

        opened = ipc.open_file if form == "Arrow" else ipc.open_stream
        return _as_frame(opened(data).read_all())


class ParquetFile:
    """A Parquet file, which is unpacked only as far as it is asked for."""

    def __init__(self, data: bytes, source: str) -> None:
        self.source = source
        with parsing(source, f"{PARQUET} data", "parquet"):
            from pyarrow import BufferReader, parquet

            self._file = parquet.ParquetFile(BufferReader(data))
            groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
            check_limit(self._file.metadata.num_rows, MAX_ROWS, "rows", _PARTLY)
            check_limit(sum(group.total_byte_size for group in groups), MAX_FILE_BYTES, "unpacked bytes", _PARTLY)

    def head(self, rows: int) -> pd.DataFrame:
        """The first rows, with the name of any index. A part of the rows would lose one that is stored as a range."""
        with self._unpacking():
            first = next(self._file.iter_batches(rows), None)
            frame = pd.DataFrame() if first is None else _as_frame(first)
            stored = self._file.schema_arrow.pandas_metadata or {}
            for index in stored.get("index_columns", ()):
                if isinstance(index, dict):
                    frame.index.name = index["name"]
        return frame

    def column(self, position: int) -> pd.Series:
        """One column, whole. An index that pandas stored comes after all of them."""
        with self._unpacking():
            names = self._file.schema_arrow.names
            name = names[position]
            if names.count(name) == 1 and (numbers := self._numbers_in(name)) is not None:
                return pd.Series(numbers, copy=False)
            namesakes = _as_frame(self._file.read([name]))
            column: pd.Series = namesakes.iloc[:, names[:position].count(name)]
        return column

    def _numbers_in(self, name: str) -> Reals | None:
        """The column, if it holds a number on every row. Unpacked straight into one array, it takes half the memory."""
        from pyarrow import types

        kind = self._file.schema_arrow.field(name).type
        if not (types.is_integer(kind) or types.is_floating(kind)):
            return None
        numbers = np.empty(self._file.metadata.num_rows, kind.to_pandas_dtype())
        done = 0
        for batch in self._file.iter_batches(columns=[name], use_threads=False):
            if batch[0].null_count:
                return None
            numbers[done : done + len(batch)] = batch[0].to_numpy()
            done += len(batch)
        return numbers[:done]

    def whole(self) -> pd.DataFrame:
        """Every column, with any index that pandas stored among them."""
        with self._unpacking():
            return _as_frame(self._file.read())

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        import pyarrow

        with parsing(self.source, f"{PARQUET} data", "parquet"):
            yield
        pyarrow.default_memory_pool().release_unused()


def _as_frame(columns: "pyarrow.Table | pyarrow.RecordBatch") -> pd.DataFrame:
    columns.validate(full=True)  # Offsets that a damaged file got wrong would be followed.
    frame: pd.DataFrame = columns.to_pandas(integer_object_nulls=True)
    return frame
