"""Runs queries in the Spark session of the user's DataFrame, and sorts the rows on its executors."""

import math
import pickle
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import sqlglot
from numpy.typing import ArrayLike
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import ByteType, DataType, DoubleType, StructField, StructType

from reportgen.core.sorting import (
    ADDITIVE,
    KEY,
    POSITIVE,
    TREATED,
    WEIGHT,
    ChunkBounds,
    Extent,
    Result,
    RowArrays,
    SortedChunk,
    bounds_of,
    in_order,
    sums_of,
    taken,
)
from reportgen.core.tally import POSITIVES
from reportgen.errors import InputError, as_typed
from reportgen.reading.engines import sql
from reportgen.reading.engines.engine import PART, Engine, EngineChunks, EngineTable, Kind, ProgressMeter

# Ranks rows in Spark. The executors sort and count ranges of scores, and send back only summaries.

RANGE_ROWS = 1_000_000
MOST_RANGES = 1_000
_RANGE, _PIECE = "range_code", "piece"
_TYPES: dict[type[np.number], DataType] = {np.float64: DoubleType(), np.int8: ByteType()}
_Work = Mapping[int, tuple[ChunkBounds, Callable[[SortedChunk], Any]]]  # by the code of a range


@dataclass(frozen=True)
class Ranges:
    frame: DataFrame
    cuts: Sequence[float]
    codes: Sequence[int]  # of each chunk's range
    chunk_bounds: Sequence[ChunkBounds]
    planned: Callable[[str], DataFrame]
    viewed: Callable[[DataFrame], str]

    def each(self, work: Mapping[int, Callable[[SortedChunk], Result]]) -> Iterator[tuple[int, Result]]:
        by_code, numbers = self._by_code(work), {code: number for number, code in enumerate(self.codes)}
        schema = "code long, size long, positives double, summary binary"
        found = self._apply_to_ranges(_summarise_range, by_code, schema).collect()
        sizes, positives = Counter[int](), Counter[int]()
        for row in found:
            sizes[row["code"]] += row["size"]
            positives[row["code"]] += row["positives"]
        for code, (bounds, _) in by_code.items():
            counted = bounds.before[POSITIVES] + positives[code]
            if sizes[code] != bounds.rows or not math.isclose(counted, bounds.after[POSITIVES]):
                raise InputError(
                    "The DataFrame gave different rows when it was read again. If it is random or its table "
                    "is being written to, save it first and report on what was saved."
                )
        for row in sorted(found, key=lambda row: row["code"]):
            yield numbers[row["code"]], pickle.loads(zlib.decompress(row["summary"]))

    def over(self, query: str) -> "Ranges":
        return replace(self, frame=self.planned(query))

    def extended(
        self, work: Callable[[SortedChunk], RowArrays], columns: Mapping[str, type[np.number]]
    ) -> str:
        by_code = self._by_code(dict.fromkeys(range(len(self.codes)), work))
        kept = [field for field in self.frame.schema.fields if field.name != KEY]
        schema = StructType([*kept, *(StructField(name, _TYPES[kind]) for name, kind in columns.items())])
        return self.viewed(self._apply_to_ranges(_extend_range, by_code, schema))

    def close(self) -> None:
        """Do nothing, because Spark has stored nothing."""

    def _by_code(self, work: Mapping[int, Callable[[SortedChunk], Any]]) -> _Work:
        return {self.codes[number]: (self.chunk_bounds[number], each) for number, each in work.items()}

    def _apply_to_ranges(
        self, function: Callable[[_Work, pa.Table], pa.Table], work: _Work, schema: StructType | str
    ) -> DataFrame:
        def on_executor(table: pa.Table) -> pa.Table:  # Spark reads these annotations
            return function(work, table)

        coded = _with_range_codes(self.frame, self.cuts).where(f"{_RANGE} IN ({', '.join(map(str, work))})")
        # A range with an odd code holds one score. Any number of rows may share it, so it stays in pieces.
        piece = f"CASE WHEN {_RANGE} % 2 = 1 THEN spark_partition_id() ELSE 0 END"
        return (
            coded.withColumn(_PIECE, functions.expr(piece))
            .groupBy(_RANGE, _PIECE)
            .applyInArrow(on_executor, schema)
        )


def ranges_of(
    query: str, high_is_best: bool, planned: Callable[[str], DataFrame], viewed: Callable[[DataFrame], str]
) -> Ranges:
    frame = planned(query)
    cuts = _cuts(frame)
    flags = [name for name in (POSITIVE, TREATED) if name in frame.columns]
    sums = {"size": "COUNT(*)", KEY: f"MIN({KEY})", WEIGHT: "CAST(COUNT(*) AS DOUBLE)"}
    sums |= {name: f"SUM({name})" for name in ADDITIVE if name in frame.columns}
    totals = (functions.expr(formula).alias(name) for name, formula in sums.items())
    found = _with_range_codes(frame, cuts).groupBy(_RANGE, *flags).agg(*totals).collect()
    codes, extents = [], []
    for code, group in groupby(sorted(found, key=tuple), lambda row: row[_RANGE]):
        kinds = list(group)
        rows = {name: np.array([kind[name] for kind in kinds]) for name in (*flags, *sums)}
        codes.append(code)
        extents.append(
            Extent(code // (len(cuts) + 2), rows[KEY].min() + 0.0, rows["size"].sum(), sums_of(rows))
        )
    return Ranges(frame, cuts, codes, bounds_of(extents, high_is_best), planned, viewed)


def _cuts(frame: DataFrame) -> list[float]:
    """Return the scores at which to cut the rows into ranges of about equal size.

    Each quantile is cut on both sides, so that a score that many rows share gets a range of its own.
    """
    shares = np.linspace(0, 1, MOST_RANGES + 1).tolist()
    size, quantiles = frame.agg(functions.count(KEY), functions.percentile_approx(KEY, shares)).collect()[0]
    ranges = min(math.ceil(size / RANGE_ROWS), MOST_RANGES)
    cuts = np.unique([quantiles[MOST_RANGES * at // ranges] for at in range(1, ranges)])
    return list(np.column_stack((np.nextafter(cuts, -np.inf), cuts)).ravel().tolist())


def _with_range_codes(frame: DataFrame, cuts: Sequence[float]) -> DataFrame:
    start = f"{PART} * {len(cuts) + 2}" if PART in frame.columns else "0"
    return frame.withColumn(_RANGE, functions.expr(f"CAST({start} + {sql.cuts_below(KEY, cuts)} AS LONG)"))


def _run_on_range(work: _Work, table: pa.Table) -> tuple[int, RowArrays, Any]:
    """Sort one range and run its work. This function and its callers run on an executor."""
    code = table[_RANGE][0].as_py()
    rows = {name: table[name].to_numpy() for name in table.column_names if name not in (_RANGE, _PIECE, PART)}
    order, keys = in_order(rows.pop(KEY))
    bounds, each = work[code]
    rows = taken(rows, order)
    return code, rows, each(SortedChunk({**rows, KEY: keys}, bounds))


def _summarise_range(work: _Work, table: pa.Table) -> pa.Table:
    code, rows, result = _run_on_range(work, table)
    summary = zlib.compress(pickle.dumps(result), 1)
    return pa.table(
        {"code": [code], "size": [len(table)], "positives": [sums_of(rows)[POSITIVES]], "summary": [summary]}
    )


def _extend_range(work: _Work, table: pa.Table) -> pa.Table:
    _, rows, added = _run_on_range(work, table)
    return pa.table({**rows, **added})


# Runs queries in the user's session. It changes no setting and caches nothing.

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("float", "double"), "float"),
    **dict.fromkeys(("byte", "short", "integer", "long"), "integer"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "timestamp"),
    "decimal": "decimal",
    "boolean": "boolean",
}
_MISSING_LIBRARY = re.compile(r"No module named '?(\w+)|(\w+) >= [\d.]+ must be installed")


class SparkEngine(Engine):
    name = "Spark"

    def __init__(self, frame: DataFrame, meter: ProgressMeter) -> None:
        super().__init__(meter)
        self._frame, self._session = frame, frame.sparkSession

    def fetch(self, query: str) -> dict[str, list[Any]]:
        result = self.planned(query)
        rows = result.collect()
        self.meter.end_query()
        return {name: [row[place] for row in rows] for place, name in enumerate(result.columns)}

    def planned(self, query: str) -> DataFrame:
        return self._session.sql(sqlglot.transpile(query, read="duckdb", write="spark")[0])

    def batches(self, query: str) -> Iterator[pl.DataFrame]:
        def packed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                yield pa.record_batch({"batch": [pickle.dumps(batch)]})

        for row in self.planned(query).mapInArrow(packed, "batch binary").toLocalIterator():
            yield pl.DataFrame(pickle.loads(row["batch"]))
        self.meter.end_query()

    def ranked(self, query: str, high_is_best: bool) -> EngineChunks:
        ranges = ranges_of(query, high_is_best, self.planned, self._create_view)
        self.meter.end_query()
        return ranges

    def _create_view(self, frame: DataFrame) -> str:
        frame.createTempView(name := self._new_table())
        return name

    def _keep(self, name: str, query: str) -> None:
        self.planned(query).createTempView(name)

    def _send(self, name: str, columns: dict[str, ArrayLike]) -> None:
        self._session.createDataFrame(pa.table(columns)).hint("broadcast").createTempView(name)

    def _drop(self, name: str) -> None:
        self._session.catalog.dropTempView(name)

    def given(self) -> EngineTable:
        fields = self._frame.schema.fields
        if self._frame.isStreaming:
            raise InputError(
                "A streaming DataFrame never ends, so it cannot be ranked. Give a batch DataFrame."
            )

        def table(places: Sequence[int]) -> str:
            renamed = self._frame.toDF(*(f"c{place}" for place in range(len(fields))))
            # The added column makes the view differ, or dropping it would drop the user's cache too.
            return self._create_view(
                renamed.selectExpr(*(f"c{place}" for place in places), "TRUE AS is_ours")
            )

        kinds = tuple(_KINDS.get(field.dataType.typeName(), "text") for field in fields)
        return EngineTable("a Spark DataFrame", tuple(field.name for field in fields), kinds, table)


@contextmanager
def spark_engine(frame: Any, meter: ProgressMeter) -> Iterator[SparkEngine]:
    """Open an engine on a DataFrame, classic or through Spark Connect, or on a pandas-on-Spark frame."""
    engine = SparkEngine(frame if isinstance(frame, DataFrame) else frame.to_spark(), meter)
    try:
        with engine.scratch():
            yield engine
    except Exception as error:
        # The module is checked by name, because a Spark Connect client has no py4j to import.
        if type(error).__module__.partition(".")[0] not in ("pyspark", "py4j"):
            raise
        # Spark's own error stays attached, because whoever runs the cluster needs it.
        raise _as_input_error(str(error)) from error


def _as_input_error(error: str) -> InputError:
    """Turn the text of a Spark error into a message that names the cause."""
    if missing := _MISSING_LIBRARY.search(error):
        library = (missing[1] or missing[2]).lower()
        return InputError(
            f"Spark's workers count the rows, and the Python that they run does not have {library}. Install "
            f"{library} on every node, as %pip install does in a Databricks notebook. If Spark runs on this "
            f"machine, set PYSPARK_PYTHON to {as_typed(sys.executable)} before you start the session."
        )
    lines = [line for line in error.splitlines() if line.strip() and "error occurred while" not in line]
    # For a failure in a worker, the first line says only that there was one. Its traceback ends in the cause.
    in_worker = re.findall(r"(?m)^[\w.]+(?:Error|Exception): .*", error) if "Python worker" in error else []
    cause = "".join(in_worker[-1:] or lines[:1])
    return InputError(f"Spark cannot read the data. {cause.strip(': ')[:300]}")
