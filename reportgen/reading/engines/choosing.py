"""Decides whether DuckDB, Spark or memory counts the data. Every run does this, so it imports no engine."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings

LARGE_FILE_BYTES = 2_000_000_000

Choice = Literal["memory", "spark", "duckdb", "duckdb if it can"]


class UnservedError(InputError):
    """Raised when an engine cannot handle data or an option that the in-memory reader may accept."""


def choose_engine(data: Any, settings: Settings) -> Choice:
    if settings.query is not None and data is not None:
        raise InputError(
            "Give either a file or --query. A query names its own file, as in FROM 'scores.parquet'."
        )
    what, engine = ("--query", "duckdb") if settings.query is not None else engine_needed(data)
    if engine is not None and settings.engine not in (None, engine):
        raise InputError(f"--engine {settings.engine} cannot read {what}. Leave --engine out.")
    if engine is not None:
        return engine
    path = path_of(data)
    if settings.engine == "duckdb":
        if path is None or str(data) == "-":
            raise InputError("--engine duckdb reads CSV and Parquet files, not frames or standard input.")
        return "duckdb"
    is_large = path is not None and os.path.isfile(path) and path.stat().st_size > LARGE_FILE_BYTES  # noqa: PTH113
    return "duckdb if it can" if settings.engine is None and is_large and find_spec("duckdb") else "memory"


def path_of(data: Any) -> Path | None:
    # Unlike Path's own methods, those of os.path never raise on an odd name.
    return Path(os.path.expanduser(data)) if isinstance(data, str | os.PathLike) else None  # noqa: PTH111


def is_pattern(path: Path) -> bool:
    return bool(set(str(path)) & set("*?[")) and "\n" not in str(path) and not os.path.lexists(path)


def engine_needed(data: Any) -> tuple[str, Literal["spark", "duckdb"] | None]:
    """Return a description of the data and the only engine that can read it, or None if it needs none."""
    types = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(data).__mro__}
    path = path_of(data)
    if any(name == "DuckDBPyRelation" for _, name in types):
        return "a DuckDB relation", "duckdb"
    if ("pyspark", "DataFrame") in types:
        return "a Spark DataFrame", "spark"
    if path is not None and str(data) and (os.path.isdir(path) or is_pattern(path)):  # noqa: PTH112
        return f"the many files of {quoted(path)}", "duckdb"
    return "", None
