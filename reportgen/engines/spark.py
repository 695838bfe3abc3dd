"""Spark, in the session of the DataFrame it was given. No setting of that session is changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import sqlglot
from numpy.typing import ArrayLike
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from reportgen.engines.engine import Engine, Given, Kind, Meter
from reportgen.errors import InputError

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("float", "double"), "float"),
    **dict.fromkeys(("byte", "short", "integer", "long"), "integer"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "timestamp"),
    "decimal": "decimal",
    "boolean": "boolean",
}


class SparkEngine(Engine):
    name = "Spark"

    def __init__(self, frame: DataFrame, meter: Meter) -> None:
        super().__init__(meter)
        self._frame, self._session = frame, frame.sparkSession

    def fetch(self, query: str) -> dict[str, list[Any]]:
        result = self.planned(query)
        rows = result.collect()
        self.meter.end_query()
        return {name: [row[place] for row in rows] for place, name in enumerate(result.columns)}

    def planned(self, query: str) -> DataFrame:
        return self._session.sql(sqlglot.transpile(query, read="duckdb", write="spark")[0])

    def _keep(self, name: str, query: str) -> None:
        self.planned(query).persist().createTempView(name)

    def _send(self, name: str, columns: dict[str, ArrayLike]) -> None:
        self._session.createDataFrame(pa.table(columns)).hint("broadcast").createTempView(name)

    def _drop(self, name: str) -> None:
        self._session.catalog.dropTempView(name)  # which frees its cache too

    def given(self) -> Given:
        fields = self._frame.schema.fields
        if self._frame.isStreaming:
            raise InputError("A streaming DataFrame has no last row. Give a batch DataFrame.")

        def table(places: Sequence[int]) -> str:
            renamed = self._frame.toDF(*(f"c{place}" for place in range(len(fields))))
            # Were the view equal to the user's frame, dropping it would drop their cache too.
            view = renamed.selectExpr(*(f"c{place}" for place in places), "TRUE AS is_ours")
            view.createTempView(name := self._new_table())
            return name

        kinds = tuple(_KINDS.get(field.dataType.typeName(), "text") for field in fields)
        return Given("a Spark DataFrame", tuple(field.name for field in fields), kinds, table)


@contextmanager
def spark_engine(frame: DataFrame, meter: Meter) -> Iterator[SparkEngine]:
    engine = SparkEngine(frame, meter)
    try:
        with engine.scratch():
            yield engine
    except (PySparkException, Py4JError) as error:
        cause = [
            line for line in str(error).splitlines() if line.strip() and "error occurred while" not in line
        ]
        # Chained, because Spark's own account of a failed job is what its operator needs.
        raise InputError(f"Spark cannot read the data. {''.join(cause[:1]).strip(': ')[:300]}") from error
