"""Reads Parquet and Arrow. Only the columns asked for are converted, so an odd one does no harm.

It uses pyarrow, because Polars refuses a whole file if two columns have the same name, or if any timestamp
has an offset such as +05:30.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow import types

from reportgen.errors import InputError, quoted
from reportgen.reading.formats.files import File
from reportgen.reading.formats.frames import as_series, columns_table, periods_of
from reportgen.reading.formats.table import RawChunk, RawTable, column_from_cells

_CELLS_PER_CHUNK = 2_000_000
_EXTENSION_NAME, _EXTENSION_DATA = b"ARROW:extension:name", b"ARROW:extension:metadata"


def parquet_table(file: File) -> RawTable:
    from pyarrow.parquet import ParquetFile

    @contextmanager
    def opened() -> Iterator[Any]:
        with file.seekable() as stream, _explaining_errors(file, "Parquet"):
            yield ParquetFile(stream, pre_buffer=False)

    with opened() as parquet:
        header, height = tuple(parquet.schema_arrow.names), parquet.metadata.num_rows

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        places, done = sorted(needed), 0
        names = list(dict.fromkeys(header[place] for place in places))
        with opened() as parquet:
            for batch in parquet.iter_batches(_CELLS_PER_CHUNK // max(len(places), 1), columns=names):
                done += batch.num_rows
                columns = [as_series(place, _column(batch, _index(batch, header, place))) for place in places]
                yield RawChunk(pl.DataFrame(columns), done / height)

    return RawTable(header, 1, chunks, has_blank_rows=False)


def arrow_file_table(file: File) -> RawTable:
    with file.seekable() as stream, _explaining_errors(file, "Arrow"):
        return arrow_table(pa.ipc.open_file(stream).read_all())


def arrow_table(source: Any) -> RawTable:
    try:
        table = pa.table(source)
    except (pa.ArrowException, TypeError):
        raise InputError("The data is a single Arrow column. Give an Arrow table instead.") from None
    return columns_table(table.column_names, lambda place: _column(table, place))


@contextmanager
def _explaining_errors(file: File, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError(f"{quoted(file.name)} is a damaged {kind} file. Export it again.") from None


def _index(batch: Any, header: tuple[str, ...], place: int) -> int:
    """Return a column's position in the batch, allowing for names that repeat."""
    return int(batch.schema.get_all_field_indices(header[place])[header[:place].count(header[place])])


def _column(table: Any, place: int) -> pl.Series:
    column, marks = table.column(place), table.schema.field(place).metadata or {}
    # A pandas period has an extension type once pandas has registered it, and otherwise only metadata.
    if getattr(column.type, "extension_name", None) == "pandas.period":
        marks = {_EXTENSION_NAME: b"pandas.period", _EXTENSION_DATA: column.type.__arrow_ext_serialize__()}
    kind = getattr(column.type, "storage_type", column.type)
    if marks.get(_EXTENSION_NAME) == b"pandas.period":
        return as_series(place, periods_of(pl.Series(column.cast(kind)), marks[_EXTENSION_DATA]))
    if types.is_nested(kind) or types.is_interval(kind):
        return column_from_cells(place, column.to_pylist())
    if types.is_decimal256(kind):
        return pl.Series(column.cast(pa.string()))
    if types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-")):
        offset = datetime.strptime(kind.tz, "%z").utcoffset()
        return pl.Series(column.cast(pa.timestamp(kind.unit))) + offset
    return pl.Series(column if kind == column.type else column.cast(kind))
