"""From data and options to what the analyses count from, for as long as the engine is open."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from reportgen.counting.source import Source
from reportgen.engines.choosing import Choice, UnservedError, path_of
from reportgen.engines.columns import read_columns
from reportgen.engines.engine import Engine, Given, Meter
from reportgen.engines.groups import grouped_dataset
from reportgen.engines.inferring import sampled_table
from reportgen.engines.rows import code_rows
from reportgen.engines.source import EngineSource
from reportgen.engines.survey import survey
from reportgen.errors import InputError
from reportgen.options.declaring import flag_of
from reportgen.options.settings import Settings
from reportgen.reading.plan import make_plan
from reportgen.reading.roles.names import check_column_counts
from reportgen.sample import Dataset

_PACKAGES = {"duckdb": ("duckdb",), "spark": ("pyarrow", "pyspark", "sqlglot")}
_TEXT_FILE_OPTIONS = ("header_row", "separator", "encoding")


@contextmanager
def opened(
    choice: Choice, data: Any, settings: Settings, progress: Callable[[float], None] | None
) -> Iterator[tuple[Dataset | Source, Settings]]:
    """As from `read_dataset`, the settings come back with their columns filled in and respelt."""
    extra = "spark" if choice == "spark" else "duckdb"
    _check_installed(extra)
    check_column_counts(settings)
    _refuse_options(settings)
    with _engine(extra, data, settings, Meter(progress)) as (engine, given):
        yield _counted(engine, given, settings)
    if progress is not None:
        progress(1.0)


def _check_installed(extra: str) -> None:
    for package in _PACKAGES[extra]:
        if find_spec(package) is None:
            raise InputError(
                f"Reading this data needs {package}, which is not installed. "
                f'In the folder that reportgen was installed from, run: pip install ".[{extra}]"'
            )


def _refuse_options(settings: Settings) -> None:
    if settings.sheet is not None:
        raise UnservedError("--sheet is for workbooks, which DuckDB and Spark do not read. Leave it out.")
    if settings.encoding is not None and not _is_utf8(settings.encoding):
        raise UnservedError(
            "DuckDB and Spark take no --encoding but UTF-8. Convert the file, or give --engine memory."
        )


def _is_utf8(encoding: str) -> bool:
    with suppress(LookupError, ValueError):
        return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii")
    return False


@contextmanager
def _engine(extra: str, data: Any, settings: Settings, meter: Meter) -> Iterator[tuple[Engine, Given]]:
    if extra == "spark":
        from reportgen.engines.spark import spark_engine

        with spark_engine(data, meter) as spark:
            yield spark, spark.given()
        return
    from reportgen.engines.duck import duck_engine
    from reportgen.engines.files import given_files

    with duck_engine(meter) as duck:
        if settings.query is not None:
            yield duck, duck.of_query(settings.query)
        elif (path := path_of(data)) is not None:
            yield duck, given_files(duck, path, settings)
        else:
            yield duck, duck.of_relation(data)


def _counted(engine: Engine, given: Given, settings: Settings) -> tuple[Dataset | Source, Settings]:
    for option in _TEXT_FILE_OPTIONS if given.separator is None else ():
        if getattr(settings, option) is not None:
            raise UnservedError(f"{flag_of(option)} is for CSV files, and this is not one. Leave it out.")
    reading = 0.5 if settings.group_by else 0.05 if given.is_stored else 0.3
    plan = make_plan(sampled_table(engine, given), settings)
    settings = plan.settings
    engine.meter.begin(reading)
    columns = read_columns(engine, given, plan)
    surveyed = survey(engine, given, columns, plan)
    rows = code_rows(engine, columns, surveyed, plan)
    if settings.group_by:
        engine.meter.begin(1 - reading)
        return grouped_dataset(engine, rows, surveyed), settings
    return EngineSource(engine, rows, surveyed, 1 - reading), settings
