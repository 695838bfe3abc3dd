"""Turns a file, a folder or a pattern into a DuckDB scan."""

import glob
import gzip
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, cast

from pyarrow import parquet

from reportgen.engines import sql
from reportgen.engines.choosing import UnservedError, is_pattern
from reportgen.engines.duck import DuckEngine
from reportgen.engines.engine import EngineTable
from reportgen.errors import InputError, quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.files import File
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable
from reportgen.reading.totals.words import is_totals_word
from reportgen.reading.values.spelling import fold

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
    # Matched by place, a later file's doubles would be rounded to the first file's integers.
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
