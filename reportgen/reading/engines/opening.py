"""Opens the data in an engine, and provides it to the analyses for as long as the engine is open."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from reportgen.core.sources import Source
from reportgen.dataset import Dataset
from reportgen.errors import InputError, require_extra
from reportgen.options.combinations import FileOptions, file_options
from reportgen.options.parsing import flag_of
from reportgen.options.settings import Settings
from reportgen.reading.column_requests import check_column_counts, named_columns
from reportgen.reading.engines.choosing import Choice, UnservedError, path_of
from reportgen.reading.engines.columns import (
    RowsNeededError,
    check_engine_can_count,
    check_size,
    fetch_rows,
    first_rows,
    merged_texts,
    places_needed,
    read_columns,
    sampled_table,
    watched_columns,
    with_outcomes,
)
from reportgen.reading.engines.counting import EngineSource, code_rows, grouped_dataset, survey
from reportgen.reading.engines.engine import Engine, EngineTable, ProgressMeter
from reportgen.reading.formats.sources import Opened
from reportgen.reading.guessing import refuse_numbers_as_label
from reportgen.reading.in_memory import make_plan, read_dataset
from reportgen.reading.joining import OutcomesFile
from reportgen.reading.role_columns import merged_spellings
from reportgen.reading.roles import Plan

_TEXT_FILE_OPTIONS = ("range", "header_row", "separator", "encoding")


@contextmanager
def opened(
    choice: Choice, data: Any, settings: Settings, progress: Callable[[float], None] | None
) -> Iterator[tuple[Dataset | Source, Settings]]:
    """Yield the rows to count, and the settings with their column names filled in as the data spells them."""
    check_column_counts(settings)
    _refuse_options(settings)
    columns, options = named_columns(settings), file_options(settings)
    with _open_engine(choice, data, columns, options, ProgressMeter(progress), settings.query) as (
        engine,
        given,
    ):
        _refuse_text_options(given, settings)
        plan, outcomes = make_plan(sampled_table(engine, given), settings)
        try:
            counted = _count_in_engine(engine, given, plan, outcomes), plan.settings
        except RowsNeededError as need:
            if choice == "duckdb if it can":
                raise
            counted = _read_in_memory(
                engine, given, data, _with_guessed_columns(settings, plan), need.message
            )
        except InputError:
            refuse_numbers_as_label(first_rows(engine, given, settings), plan.settings)
            raise
        yield counted
    if progress is not None:
        progress(1.0)


def _with_guessed_columns(settings: Settings, plan: Plan) -> Settings:
    label = settings.label if settings.outcomes is not None else plan.settings.label
    return replace(settings, label=label, score=plan.settings.score)


def _read_in_memory(
    engine: Engine, given: EngineTable, data: Any, settings: Settings, purpose: str
) -> tuple[Dataset | Source, Settings]:
    """Read the rows into memory. A single file is read directly, which keeps its row order and numbers."""
    places = places_needed(engine, given, settings)
    check_size(engine, given, places, purpose)
    if (path := path_of(data)) is None or not path.is_file():
        data = Opened(fetch_rows(engine, given, places, file_options(settings)), given.name)
    return read_dataset(data, settings)


def fetched_outcomes(choice: Choice, settings: Settings) -> Opened:
    """Fetch outcomes that only an engine can read, such as a folder or a Spark DataFrame."""
    options = file_options(settings, "outcomes")
    with _open_engine(choice, settings.outcomes, [settings.id or ""], options, ProgressMeter(None)) as (
        engine,
        given,
    ):
        places = range(len(given.header))
        check_size(engine, given, places, "--outcomes")
        table = fetch_rows(engine, given, places, options)
        next(table.chunks(places, ()), None)  # while the engine is open
    return Opened(table, given.name)


def _refuse_options(settings: Settings) -> None:
    if settings.sheet is not None:
        raise UnservedError("--sheet is for workbooks, which DuckDB and Spark do not read. Leave it out.")
    if settings.encoding is not None and not _is_utf8(settings.encoding):
        raise UnservedError(
            "DuckDB and Spark cannot use this --encoding. Save the file as UTF-8, or give --engine memory."
        )


def _is_utf8(encoding: str) -> bool:
    with suppress(LookupError, ValueError):
        return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii")
    return False


@contextmanager
def _open_engine(
    choice: Choice,
    data: Any,
    columns: Sequence[str],
    options: FileOptions,
    meter: ProgressMeter,
    query: str | None = None,
) -> Iterator[tuple[Engine, EngineTable]]:
    extra = "spark" if choice == "spark" else "duckdb"
    require_extra(extra, "Reading this data")
    if extra == "spark":
        from reportgen.reading.engines.spark import spark_engine

        with spark_engine(data, meter) as spark:
            yield spark, spark.given()
        return
    from reportgen.reading.engines.duckdb import duck_engine, given_files

    with duck_engine(meter) as duck:
        if query is not None:
            yield duck, duck.of_query(query)
        elif (path := path_of(data)) is not None:
            yield duck, given_files(duck, path, columns, options)
        else:
            yield duck, duck.of_relation(data)


def _refuse_text_options(given: EngineTable, settings: Settings) -> None:
    for option in _TEXT_FILE_OPTIONS if given.separator is None else ():
        if getattr(settings, option) is not None:
            raise UnservedError(f"{flag_of(option)} is for CSV files, and this is not one. Leave it out.")


def _count_in_engine(
    engine: Engine, given: EngineTable, plan: Plan, outcomes: OutcomesFile | None
) -> Dataset | Source:
    settings, join = plan.settings, None
    check_engine_can_count(engine, given, plan)
    first = first_rows(engine, given, settings)
    if outcomes is not None:
        given, join = with_outcomes(engine, given, outcomes, settings)
    reading = 0.5 if settings.group_by else 0.05 if given.is_stored else 0.3
    engine.meter.begin(reading)
    watched = watched_columns(engine, given, settings)
    columns = read_columns(engine, given, plan, watched)
    surveyed = survey(engine, given, columns, plan, first)
    rows = code_rows(engine, columns, surveyed, plan)
    if settings.group_by:
        if settings.watch:
            raise RowsNeededError("--watch with --group-by")
        engine.meter.begin(1 - reading)
        dataset = grouped_dataset(engine, rows, surveyed)
        merged = merged_spellings(dataset.sample.groups, rows.segments, settings.segment)
        return replace(dataset, origin=replace(dataset.origin, join=join, merged=merged))
    merged = merged_spellings(None, rows.segments, settings.segment)
    known = replace(surveyed.dataset, origin=replace(surveyed.dataset.origin, join=join, merged=merged))
    values = {name: merged_texts(engine, rows.table, columns, name) for name in watched[0]}
    rows = replace(rows, columns=replace(rows.columns, merged=values))
    return EngineSource(engine, rows, replace(surveyed, dataset=known), 1 - reading)
