"""Runs DuckDB on a private connection, which keeps to a memory limit by spilling to a temporary folder."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, TypeVar
from uuid import uuid4

import duckdb
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike

from reportgen.counting import chunks
from reportgen.counting.rows import KEY, POSITIVE, RowArrays
from reportgen.engines import sql
from reportgen.engines.choosing import UnservedError
from reportgen.engines.engine import PART, Engine, EngineChunks, EngineTable, Kind, ProgressMeter
from reportgen.engines.spool import Spool
from reportgen.errors import InputError, quoted
from reportgen.extras import as_typed

MEMORY_LIMIT, MEMORY_VARIABLE = "1GB", "REPORTGEN_DUCKDB_MEMORY"
# A thread that has less than this cannot spill fast enough to stay under the limit.
_BYTES_PER_THREAD = 250_000_000
_POLL_SECONDS = 0.2
_MISSING_EXTENSION = re.compile(r"(\w+)\.duckdb_extension\W+not found|\bINSTALL (\w+);")
_KINDS: dict[str, Kind] = {
    "float|double": "float",
    "u?(tiny|small|big|huge)int|u?integer": "integer",
    "decimal": "decimal",
    "boolean": "boolean",
    "timestamp.*": "timestamp",
}

Result = TypeVar("Result")


class DuckEngine(Engine):
    name = "DuckDB"

    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path, meter: ProgressMeter) -> None:
        super().__init__(meter)
        self._connection, self._folder = connection, folder

    def fetch(self, query: str) -> dict[str, list[Any]]:
        rows = self._run_with_progress(lambda: self._connection.execute(query).fetchall())
        self.meter.end_query()
        names = [column[0] for column in self._connection.description]
        return {name: [row[place] for row in rows] for place, name in enumerate(names)}

    def batches(self, query: str) -> Iterator[pl.DataFrame]:
        with self._in_order():
            reader = self._run_with_progress(
                lambda: self._connection.sql(query).to_arrow_reader(chunks.CHUNK_ROWS)
            )
            yield from map(pl.DataFrame, reader)
        self.meter.end_query()

    def ranked(self, query: str, high_is_best: bool) -> EngineChunks:
        relation = self._connection.sql(query)
        keys = [name for name in (PART, KEY, POSITIVE) if name in relation.columns]

        def batches() -> Iterator[RowArrays]:
            for batch in relation.order(", ".join(keys)).to_arrow_reader(chunks.CHUNK_ROWS):
                yield {name: batch[name].to_numpy(zero_copy_only=False) for name in relation.columns}

        try:
            with self._in_order():
                spool = self._run_with_progress(
                    lambda: Spool(self, batches(), Path(mkdtemp(dir=self._folder)), high_is_best)
                )
        except OSError as error:  # as which Arrow also passes on DuckDB's own errors
            raise _out_of_space_error(str(error).splitlines()[0]) from None
        self.meter.end_query()
        return spool

    @contextmanager
    def _in_order(self) -> Iterator[None]:
        """Keep the rows in order inside this block. Otherwise DuckDB may reorder even a sorted result."""
        self._connection.execute("SET preserve_insertion_order = true")
        yield
        self._connection.execute("SET preserve_insertion_order = false")

    def _keep(self, name: str, query: str) -> None:
        self.fetch(f"CREATE TABLE {name} AS {query}")

    def _send(self, name: str, columns: dict[str, ArrayLike]) -> None:
        self._connection.from_df(pd.DataFrame(columns)).create(name)

    def _drop(self, name: str) -> None:
        self._connection.execute(f"DROP TABLE IF EXISTS {name}")

    def _run_with_progress(self, work: Callable[[], Result]) -> Result:
        """Run a query in another thread, so that this one can show progress and respond to Ctrl-C."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(work)
            try:
                while not wait([running], _POLL_SECONDS).done:
                    self.meter.show(self._connection.query_progress() / 100)
            except BaseException:
                self._connection.interrupt()
                raise
            return running.result()

    def of_query(self, query: str, name: str = "a DuckDB query") -> EngineTable:
        if re.search("[\0\ud800-\udfff]", query):
            raise UnservedError("DuckDB needs UTF-8 text. Rename the file, or retype the query.")
        statements = self._connection.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise InputError("--query needs one SELECT statement, and nothing else.")
        relation = self._connection.sql(query)

        def table(places: Sequence[int]) -> str:
            _select_by_position(relation, places).create_view(name := f"given_{uuid4().hex}")
            return name

        return _describe(name, relation, table)

    def of_relation(self, relation: duckdb.DuckDBPyRelation) -> EngineTable:
        """Describe a user's relation. Its columns are copied to a file, so their connection is only read."""

        def table(places: Sequence[int]) -> str:
            copy = str(self._folder / f"{uuid4().hex}.parquet")
            _select_by_position(relation, places).write_parquet(copy)
            return f"read_parquet({sql.text(copy)}, hive_partitioning = false)"

        zones = {}
        for place, kind in enumerate(relation.types):
            if kind.id == "timestamp with time zone":  # which takes the zone of the user's connection
                zones[place] = (
                    _select_by_position(relation, [place]).limit(0).to_arrow_table().schema[0].type.tz
                )
        return replace(_describe("a DuckDB relation", relation, table), zones=zones)


def _select_by_position(relation: duckdb.DuckDBPyRelation, places: Sequence[int]) -> duckdb.DuckDBPyRelation:
    return relation.project(", ".join(f"#{place + 1} AS c{place}" for place in places))


def _describe(
    name: str, relation: duckdb.DuckDBPyRelation, table: Callable[[Sequence[int]], str]
) -> EngineTable:
    return EngineTable(
        name, tuple(relation.columns), tuple(_kind_of(each.id) for each in relation.types), table
    )


def _kind_of(type_name: str) -> Kind:
    for pattern, kind in _KINDS.items():
        if re.fullmatch(pattern, type_name):
            return kind
    return "text"


@contextmanager
def duck_engine(meter: ProgressMeter) -> Iterator[DuckEngine]:
    with TemporaryDirectory(prefix="reportgen-") as folder:
        options: dict[str, Any] = {
            "memory_limit": os.environ.get(MEMORY_VARIABLE) or MEMORY_LIMIT,
            "temp_directory": str(Path(folder, "spill")),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            # Parquet's statistics leave NaN out, and DuckDB would conclude from them that no value is NaN.
            "disabled_optimizers": "statistics_propagation",
        }
        try:
            with closing(duckdb.connect(config=options)) as connection:
                _prepare(connection)
                yield DuckEngine(connection, Path(folder), meter)
        except duckdb.Error as error:
            raise _as_input_error(error) from None


def _prepare(connection: duckdb.DuckDBPyConnection) -> None:
    settings = "SELECT current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
    threads, memory = connection.execute(settings).fetchall()[0]
    connection.execute(f"SET threads = {min(threads, max(round(memory / _BYTES_PER_THREAD), 1))}")
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    connection.execute("SET TimeZone = 'UTC'")  # so that a period does not depend on the machine


def _out_of_space_error(cause: str) -> InputError:
    return InputError(
        f"DuckDB ran out of memory or disk space: {cause.rstrip('.')}. "
        f"Give it more memory, as in {MEMORY_VARIABLE}=8GB, "
        "or set TMPDIR to a folder on a larger disk."
    )


def _as_input_error(error: duckdb.Error) -> InputError:
    lines = [line for line in str(error).splitlines() if line.strip()]
    if isinstance(error, duckdb.OutOfMemoryException):
        return _out_of_space_error(lines[0])
    if missing := _MISSING_EXTENSION.search(str(error)):
        extension = missing[1] or missing[2]
        install = f"import duckdb; duckdb.install_extension('{extension}')"
        return InputError(
            f"The query needs DuckDB's {quoted(extension)} extension, which is not installed. "
            f'Run: {as_typed(sys.executable)} -c "{install}"'
        )
    if "CSV" in lines[0]:
        cause = [line for line in lines[1:3] if not line.startswith("Original Line")]
        return UnservedError(
            "DuckDB reads only regular CSV: in UTF-8, with the same number of columns in every row. "
            f"{'. '.join([lines[0], *cause])[:300].rstrip('.')}. "
            "Correct the file, or read it with --engine memory."
        )
    return InputError(f"DuckDB cannot read the data. {lines[0][:300]}")
