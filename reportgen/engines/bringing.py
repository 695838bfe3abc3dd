"""Fetches an engine's rows into memory, for the options that need all the rows together or in order."""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from reportgen import limits
from reportgen.engines import sql
from reportgen.engines.choosing import UnservedError
from reportgen.engines.engine import Engine, EngineTable
from reportgen.errors import InputError
from reportgen.options.file_options import FileOptions, file_options
from reportgen.options.settings import Settings
from reportgen.reading.cleaning.repeats import named_as_running
from reportgen.reading.formats.table import RawChunk, RawTable
from reportgen.reading.plan import Plan
from reportgen.reading.roles.measures import count_columns
from reportgen.reading.roles.names import named_columns
from reportgen.reading.totals import hints
from reportgen.reading.totals.summable import summed_columns
from reportgen.reading.values.spelling import fold
from reportgen.reading.wishes import Banding, Confidence, CountFromRate

SEARCH_FOR_TOTALS = "Checking for totals rows (which --totals keep skips)"
FIRST_ROWS = 20_000
_OPTION_OF = {Banding: "--band", Confidence: "--predicted", CountFromRate: "--rate"}


class RowsNeededError(UnservedError):
    """Raised when the rows must be fetched into memory. The message names what needs them."""


def check_engine_can_count(engine: Engine, given: EngineTable, plan: Plan) -> None:
    """Raise RowsNeededError if an option needs the rows, or if a short table may hold totals."""
    settings, wanted = plan.settings, plan.wanted
    if settings.find_groups:
        raise RowsNeededError("--find-groups")
    if settings.blank_labels == "fill":
        raise RowsNeededError("--blank-labels fill")
    for derivation in wanted.derivations:
        if type(derivation) in _OPTION_OF:
            raise RowsNeededError(_OPTION_OF[type(derivation)])
    if named_as_running(wanted) or (
        summed_columns(wanted) and is_short(engine, given, hints.ALWAYS_SEARCHED)
    ):
        raise RowsNeededError(SEARCH_FOR_TOTALS)


def is_short(engine: Engine, given: EngineTable, most: int) -> bool:
    return engine.count(f"(SELECT c0 FROM {given.table([0])} LIMIT {most + 1})") <= most


def places_needed(engine: Engine, given: EngineTable, settings: Settings) -> list[int]:
    """Return the positions of the columns to fetch. That is all of them, unless the options name each one."""
    named = {fold(name) for name in (*named_columns(settings), *settings.watch, *settings.features)}
    # Any column may name the totals.
    most = limits.DISTINCT_TEXTS if count_columns(settings) else hints.ALWAYS_SEARCHED
    if (settings.find_groups and not settings.features) or is_short(engine, given, most):
        named = set(map(fold, given.header))
    return [place for place, name in enumerate(given.header) if fold(name) in named]


def check_size(engine: Engine, given: EngineTable, places: Sequence[int], purpose: str) -> None:
    most = limits.CELLS_FROM_ENGINE // len(places)
    if engine.count(f"(SELECT c{places[0]} FROM {given.table(places[:1])} LIMIT {most + 1})") > most:
        raise InputError(
            f"{purpose} needs the rows in memory, and {engine.name} hands over at most {most:,} rows of "
            f"{len(places):,} columns. Give a sample of the rows, or fewer columns."
        )


def first_rows(engine: Engine, given: EngineTable, settings: Settings) -> RawTable:
    return fetch_rows(engine, given, range(len(given.header)), file_options(settings), FIRST_ROWS)


def fetch_rows(
    engine: Engine, given: EngineTable, places: Sequence[int], options: FileOptions, most: int | None = None
) -> RawTable:
    """Return the engine's rows as a table for the in-memory reader.

    They are fetched once, on first use, because an engine may give them in another order each time.
    """
    frames: list[pl.DataFrame] = []

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        if not frames:
            cells = sql.select({f"c{place}": given.cell(place) for place in places})
            query = f"{cells} FROM {given.table(places)}" + ("" if most is None else f" LIMIT {most}")
            frames.extend(batch.rename(lambda name: name[1:]) for batch in engine.batches(query))
        for frame in frames:
            yield RawChunk(
                frame.with_columns(pl.lit(None).alias(str(each)) for each in {*needed} - {*places})
            )

    return RawTable(given.header, 1, chunks, given.separator, has_blank_rows=False, options=options)
