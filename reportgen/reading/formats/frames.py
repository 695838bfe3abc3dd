"""Reads frames and dicts of columns, which already have types. Their rows are numbered from 1."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.reading.arrays import check_same_order
from reportgen.reading.formats.table import RawChunk, RawTable, column_from_cells
from reportgen.reading.values.spelling import text_of


def frame_table(source: Any) -> RawTable:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, Mapping):
        return columns_table(list(source), _equally_long(source).__getitem__)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _pandas_table(source)
    if isinstance(source, pl.DataFrame):
        return columns_table(source.columns, source.to_series)
    raise InputError(
        "The data needs to be a path, a pandas, Polars or Arrow frame, or a dict of columns, "
        f"not {quoted(type(source).__name__)}."
    )


def columns_table(header: Sequence[object], column_at: Callable[[int], Any]) -> RawTable:
    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        yield RawChunk(pl.DataFrame([as_series(place, column_at(place)) for place in sorted(needed)]))

    return RawTable(tuple(map(text_of, header)), 1, chunks, has_blank_rows=False)


def _pandas_table(frame: Any) -> RawTable:
    """Read a pandas frame. Named index levels count as columns, as in the result of a `groupby`."""
    header = [
        " ".join(map(text_of, name)).strip() if isinstance(name, tuple) else name for name in frame.columns
    ]
    levels = [name for name in frame.index.names if name is not None and name not in header]

    def column_at(place: int) -> Any:
        if place < len(header):
            return frame.iloc[:, place]
        return frame.index.get_level_values(levels[place - len(header)]).to_series()

    return columns_table(header + levels, column_at)


def _equally_long(columns: Mapping[Any, Any]) -> list[Any]:
    lengths: dict[int, object] = {}
    for name, column in columns.items():
        shape = getattr(column, "shape", (0,))
        is_listed = hasattr(column, "__len__") and not isinstance(column, str | bytes | Mapping | set)
        if not is_listed or not shape or shape[1:] not in ((), (1,)):
            raise InputError(f"The column {quoted(name)} needs to be a list, an array or a Series of values.")
        lengths.setdefault(len(column), name)
    if len(lengths) > 1:
        sizes = " and ".join(f"{quoted(name)} has {rows:,}" for rows, name in list(lengths.items())[:2])
        raise InputError(f"The columns differ in length: {sizes} values. Give one value per row in each.")
    check_same_order(columns)
    return list(columns.values())


def as_series(place: int, column: Any) -> pl.Series:
    if isinstance(column, pl.Series) and hasattr(column.dtype, "ext_name"):
        column = _without_extension(column, column.dtype)
    if hasattr(column, "iloc"):
        column = _from_pandas(column)
    elif hasattr(column, "to_pylist"):
        column = pl.Series(column)
    if isinstance(column, np.ndarray):
        column = column.reshape(-1)
        if column.dtype.kind == "M":
            column = column.astype("datetime64[us]")
        is_native = column.dtype.kind in "biufM" and column.dtype.isnative and column.dtype.itemsize <= 8
        column = pl.Series(column) if is_native and not np.ma.isMaskedArray(column) else column.tolist()
    if isinstance(column, pl.Series) and column.dtype != pl.Object:
        return column.alias(str(place))
    return column_from_cells(place, [_plain(cell) for cell in column])


def _without_extension(column: pl.Series, kind: Any) -> Any:
    stored = column.ext.storage()
    return periods_of(stored, kind.ext_metadata()) if kind.ext_name() == "pandas.period" else stored


def periods_of(ordinals: pl.Series, metadata: str | bytes) -> Any:
    """Rebuild a pandas Series of periods from the integers that Arrow stores."""
    import pandas as pd

    kind = pd.PeriodDtype(json.loads(metadata)["freq"])
    return pd.Series(pd.arrays.PeriodArray(ordinals.fill_null(pd.NaT.value).to_numpy(), dtype=kind))


def _plain(cell: object) -> object:
    if isinstance(cell, np.generic):
        return cell.astype("datetime64[us]").item() if isinstance(cell, np.datetime64) else cell.item()
    return float(cell) if isinstance(cell, Decimal) and cell.is_finite() else cell


def _from_pandas(column: Any) -> Any:
    """Convert a pandas column through numpy, because Polars' own conversion needs pyarrow."""
    if getattr(getattr(column, "dtype", None), "tz", None) is not None:
        column = column.dt.tz_localize(None)
    if str(getattr(column, "dtype", "")).startswith("period[W"):
        column = column.dt.start_time  # pandas writes a week as two dates, so its first day is used
    if column.ndim > 1 or (isinstance(column.dtype, np.dtype) and column.dtype.kind != "O"):
        return column.to_numpy()
    if column.dtype.kind == "f":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    if not isinstance(column.dtype, np.dtype) and (column.dtype.kind in "biu" or _has_few_values(column)):
        codes, values = column.factorize()
        distinct = column_from_cells(0, [*map(_plain, values), None])
        return distinct.gather(np.where(codes < 0, len(values), codes))
    return column.to_numpy(dtype=object, na_value=None)


def _has_few_values(column: Any) -> bool:
    return str(column.dtype).startswith(("str", "large_str", "category", "period"))
