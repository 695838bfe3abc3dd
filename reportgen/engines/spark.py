"""Runs queries in the Spark session of the user's DataFrame, with no change of settings and no caching."""

import pickle
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl
import pyarrow as pa
import sqlglot
from numpy.typing import ArrayLike
from pyspark.sql import DataFrame

from reportgen.engines.engine import Engine, EngineChunks, EngineTable, Kind, ProgressMeter
from reportgen.engines.spark_ranges import ranges_of
from reportgen.errors import InputError
from reportgen.extras import as_typed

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
            # Were the view equal to the user's frame, dropping it would drop their cache too.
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
        # By name, because a Spark Connect client has no py4j to import.
        if type(error).__module__.partition(".")[0] not in ("pyspark", "py4j"):
            raise
        # Chained, because Spark's own account of a failed job is what its operator needs.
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
