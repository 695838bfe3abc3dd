"""Scans files with DuckDB on a private connection, and saves its sorted rows to disk in chunks."""

import glob
import gzip
import math
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import IO, Any, TypeVar, cast
from uuid import uuid4

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike
from pyarrow import parquet

from reportgen.core import sorting
from reportgen.core.sorting import (
    KEY,
    POSITIVE,
    Extent,
    Result,
    RowArrays,
    SortedChunk,
    added,
    bounds_of,
    in_parallel,
    sums_of,
    taken,
)
from reportgen.errors import InputError, as_typed, quoted
from reportgen.options.combinations import FileOptions
from reportgen.reading.engines import sql
from reportgen.reading.engines.choosing import UnservedError, is_pattern
from reportgen.reading.engines.engine import PART, Engine, EngineChunks, EngineTable, Kind, ProgressMeter
from reportgen.reading.formats.files import File
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable
from reportgen.reading.totals import is_totals_word
from reportgen.reading.values.spelling import fold

# Saves DuckDB's sorted rows to disk in chunks, so that they can be read many times but are sorted once.


class Spool:
    def __init__(
        self, engine: Engine, batches: Iterable[RowArrays], folder: Path, high_is_best: bool
    ) -> None:
        self._engine, self._folder, self._high_is_best = engine, folder, high_is_best
        self._pieces: list[list[Path]] = []
        extents: list[Extent] = []
        for part, of_part in groupby(_split_by_part(batches), lambda pair: pair[0]):
            for rows in whole_ties(batch for _, batch in of_part):
                extent = Extent(part, float(rows[KEY][0]), len(rows[KEY]), sums_of(rows))
                if extents and (last := extents[-1]).part == part and last.first_key == extent.first_key:
                    extents[-1] = Extent(
                        part, last.first_key, last.rows + extent.rows, added(last.sums, extent.sums)
                    )
                else:
                    extents.append(extent)
                    self._pieces.append([])
                self._columns = list(rows)
                self._pieces[-1].append(path := folder / f"{len(extents)}-{len(self._pieces[-1])}.npy")
                with path.open("wb") as file:
                    for values in rows.values():
                        np.save(file, values)
        self.chunk_bounds = bounds_of(extents, high_is_best)

    def each(self, work: Mapping[int, Callable[[SortedChunk], Result]]) -> Iterator[tuple[int, Result]]:
        def done(piece: tuple[int, Path]) -> tuple[int, Result]:
            number, path = piece
            with path.open("rb") as file:
                rows = {name: np.load(file) for name in self._columns}
            return number, work[number](SortedChunk(rows, self.chunk_bounds[number]))

        pieces = [(number, path) for number in sorted(work) for path in self._pieces[number]]
        return in_parallel(done, pieces, sum(self.chunk_bounds[number].rows for number in work))

    def over(self, query: str) -> EngineChunks:
        return self._engine.ranked(query, self._high_is_best)

    def extended(
        self, work: Callable[[SortedChunk], RowArrays], columns: Mapping[str, type[np.number]]
    ) -> str:
        def frame(chunk: SortedChunk) -> pl.DataFrame:
            return pl.DataFrame({**chunk.rows, **work(chunk)}).drop(KEY)

        def write(chunk: SortedChunk) -> None:
            frame(chunk).write_parquet(
                self._folder / f"{uuid4().hex}.parquet", compression="lz4", statistics=False
            )

        list(self.each(dict.fromkeys(range(len(self.chunk_bounds)), write)))
        files = sql.texts(str(path) for path in self._folder.glob("*.parquet"))
        return self._engine.keep(f"SELECT * FROM read_parquet([{files}], hive_partitioning = false)")

    def close(self) -> None:
        shutil.rmtree(self._folder)


def _split_by_part(batches: Iterable[RowArrays]) -> Iterator[tuple[int, RowArrays]]:
    for batch in batches:
        rows = {name: values for name, values in batch.items() if name != PART} | {KEY: batch[KEY] + 0.0}
        if PART not in batch:
            yield 0, rows
            continue
        edges = [0, *np.flatnonzero(np.diff(batch[PART])) + 1, len(batch[PART])]
        for start, end in pairwise(edges):
            yield int(batch[PART][start]), taken(rows, slice(start, end))


def whole_ties(batches: Iterable[RowArrays]) -> Iterator[RowArrays]:
    """Regroup sorted rows into chunks. Equal scores stay together, unless they alone fill a chunk."""
    held: list[RowArrays] = []
    long_tie = math.nan
    for batch in chain(batches, [None]):
        held += [batch] if batch else []
        if batch and sum(len(each[KEY]) for each in held) < sorting.CHUNK_ROWS:
            continue
        rows = {name: np.concatenate([each[name] for each in held]) for name in held[0]}
        keys = rows[KEY]
        if np.any(keys[1:] < keys[:-1]) or np.any(keys[:1] < long_tie):
            raise RuntimeError("DuckDB gave its sorted rows out of order.")
        if len(keys) and keys[0] == keys[-1]:
            long_tie = keys[0]
        start = int(np.count_nonzero(keys == long_tie))
        end = max(int(np.searchsorted(keys, keys[-1])), start) if batch else len(keys)
        yield from (taken(rows, slice(*span)) for span in ((0, start), (start, end)) if span[1] > span[0])
        held = [taken(rows, slice(end, None))]


# Runs DuckDB on a private connection, which keeps to a memory limit by spilling to a temporary folder.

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

_QueryResult = TypeVar("_QueryResult")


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
                lambda: self._connection.sql(query).to_arrow_reader(sorting.CHUNK_ROWS)
            )
            yield from map(pl.DataFrame, reader)
        self.meter.end_query()

    def ranked(self, query: str, high_is_best: bool) -> EngineChunks:
        relation = self._connection.sql(query)
        keys = [name for name in (PART, KEY, POSITIVE) if name in relation.columns]

        def batches() -> Iterator[RowArrays]:
            for batch in relation.order(", ".join(keys)).to_arrow_reader(sorting.CHUNK_ROWS):
                yield {name: batch[name].to_numpy(zero_copy_only=False) for name in relation.columns}

        try:
            with self._in_order():
                spool = self._run_with_progress(
                    lambda: Spool(self, batches(), Path(mkdtemp(dir=self._folder)), high_is_best)
                )
        except OSError as error:  # Arrow also reports DuckDB's own errors as OSError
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

    def _run_with_progress(self, work: Callable[[], _QueryResult]) -> _QueryResult:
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
            if kind.id == "timestamp with time zone":  # its zone is that of the user's connection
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


# Turns a file, a folder or a pattern into a DuckDB scan.

_PARQUET, _EXTENSION = b"PAR1", b"ARROW:extension:name"
_LAST_BYTES = 1 << 16


def given_files(engine: DuckEngine, path: Path, columns: Sequence[str], options: FileOptions) -> EngineTable:
    """Describe the files at this path as one table. `columns` are the columns that the options name."""
    paths = _paths(path)
    if paths == [path] and path.exists() and not path.is_file():
        raise UnservedError(
            "DuckDB cannot read from a pipe. Save the data to a file, or give --engine memory."
        )
    # The header and the separator are found as for any other file, because DuckDB would guess them.
    table, file = open_table(paths[0], columns, options)
    assert file is not None
    name = file.name if paths == [path] else _name_without_folder(path)
    try:
        is_parquet = _first_bytes(paths[0], len(_PARQUET)) == _PARQUET
        scan = _parquet_scan(paths, path) if is_parquet else _csv_scan(paths, table, file)
    except (OSError, EOFError) as error:
        raise InputError(f"A file of {quoted(name)} cannot be read: {error}.") from None
    if is_parquet:
        _refuse_pandas_periods(paths[0], columns)
    given = engine.of_query(f"SELECT * FROM {scan}", name)
    return replace(
        given,
        # DuckDB renames a column that differs from another only in case.
        header=table.header + given.header[len(table.header) :],
        is_stored=is_parquet,
        zones=_zones(paths[0]) if is_parquet else {},
        separator=table.separator,
        sha256=file.start_hashing() if paths == [path] else given.sha256,
    )


def _paths(path: Path) -> list[Path]:
    if is_pattern(path):
        found = [Path(each) for each in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        # Spark leaves markers such as _SUCCESS beside its files.
        found = [each for each in found if each.is_file() and (each.suffix or each.stat().st_size)]
        if not found:
            raise InputError(f"No file matches {quoted(path, 200)}. Check the pattern.")
        return sorted(found)
    if not path.is_dir():
        return [path]
    if (path / "_delta_log").exists() or any(path.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{quoted(path, 200)} is a Delta or Iceberg table, whose files include deleted rows. "
            "Read it with --query, or pass it as a Spark DataFrame."
        )
    found = [
        each
        for each in path.rglob("*.parquet")
        if each.is_file() and not any(part.startswith((".", "_")) for part in each.relative_to(path).parts)
    ]
    if not found:
        raise InputError(
            f"{quoted(path, 200)} is a folder with no Parquet files. Name a file in it, or a pattern such as "
            f"{quoted(path / '*.csv', 200)}."
        )
    return sorted(found)


def _refuse_pandas_periods(path: Path, columns: Sequence[str]) -> None:
    used = set(map(fold, columns))
    for field in parquet.read_schema(path):
        kind = getattr(field.type, "extension_name", "").encode() or (field.metadata or {}).get(_EXTENSION)
        if kind == b"pandas.period" and fold(field.name) in used:
            raise UnservedError(
                f"DuckDB would read the pandas periods in {quoted(field.name)} as plain numbers. "
                "Give --engine memory, or save them as dates with .dt.to_timestamp()."
            )


def _zones(path: Path) -> dict[int, str]:
    """Return each timestamp column's time zone. It is in Arrow's metadata, which DuckDB does not read."""
    fields = enumerate(parquet.read_schema(path))
    return {place: zone for place, field in fields if (zone := getattr(field.type, "tz", None))}


def _name_without_folder(path: Path) -> str:
    return os.fsencode(path.name).decode(errors="replace") if is_pattern(path) else "*.parquet"


def _sql_paths(paths: list[Path]) -> str:
    """Write the paths as an SQL list. They are escaped, because DuckDB treats each as a pattern."""
    return f"[{sql.texts(glob.escape(str(path.absolute())) for path in paths)}]"


def _parquet_scan(paths: list[Path], given: Path) -> str:
    # Matching by position would round a later file's doubles to the first file's integers.
    options = "union_by_name = true, hive_types_autocast = false"
    if paths == [given] or not any("=" in part for part in paths[0].parent.parts):
        options = "union_by_name = true, hive_partitioning = false"
    return f"read_parquet({_sql_paths(paths)}, {options}, can_have_nan = true)"


def _csv_scan(paths: list[Path], table: RawTable, file: File) -> str:
    if table.separator is None:
        raise UnservedError(
            f"DuckDB reads CSV and Parquet, and {quoted(file.name)} is neither. Give --engine memory."
        )
    if file.packing not in (None, "gzip") or table.separator == " " or table.options.range:
        raise UnservedError(
            "DuckDB cannot use --range, columns lined up with spaces, or any compression other than gzip. "
            f"Read {quoted(file.name)} with --engine memory."
        )
    is_packed = file.packing is not None
    next(table.chunks((), ()), None)  # refuses a file that starts with several tables
    heading = _first_lines(paths[0], table.first_row - 1, is_packed)
    for path in paths[1:]:
        if _first_lines(path, table.first_row - 1, is_packed) != heading:
            raise InputError(
                f"{quoted(path.name)} does not start with the same header as {quoted(file.name)}. "
                "Give all the files the same columns in the same order, or narrow the pattern."
            )
    for path in () if is_packed else paths:
        _refuse_totals_row(path, table.separator)
    columns = ", ".join(f"'c{place}': 'VARCHAR'" for place in range(len(table.header)))
    cells = ", ".join(f"c{place}" for place in range(len(table.header)))
    return (
        f"read_csv({_sql_paths(paths)}, auto_detect = false, header = false, skip = {table.first_row - 1}, "
        f"columns = {{{columns}}}, delim = {sql.text(table.separator)}, quote = '\"', escape = '\"', "
        f"strict_mode = true, hive_partitioning = false, compression = '{'gzip' if is_packed else 'none'}') "
        f"WHERE COALESCE({cells}) IS NOT NULL"
    )


def _refuse_totals_row(path: Path, separator: str) -> None:
    """Raise an error if the last row starts with a word such as Total that no row near it has."""
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - _LAST_BYTES, 0))
        above, _, last = stream.read().decode(errors="replace").rstrip().rpartition("\n")
    opening = last.strip(f'{separator}" ').partition(separator)[0].strip('" ')
    if above and is_totals_word(opening) and opening not in above:
        raise UnservedError(
            f"{quoted(path.name)} seems to end with a totals row, which DuckDB would count as data. "
            "Remove it, or read the file with --engine memory."
        )


def _first_bytes(path: Path, size: int) -> bytes:
    with path.open("rb") as stream:
        return stream.read(size)


def _first_lines(path: Path, lines: int, is_packed: bool) -> list[bytes]:
    with cast(IO[bytes], gzip.open(path)) if is_packed else path.open("rb") as stream:
        return [line.rstrip() for line in islice(stream, lines)]
