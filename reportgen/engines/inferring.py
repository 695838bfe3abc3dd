"""Samples an engine's table, so that the label and the score can be guessed without fetching it all."""

from collections.abc import Collection, Iterator

import polars as pl

from reportgen.engines import sql
from reportgen.engines.engine import Engine, EngineTable
from reportgen.reading.formats.table import RawChunk, RawTable, column_from_cells

_FIRST_ROWS = 1_000
_FEW_VALUES = 60


def sampled_table(engine: Engine, given: EngineTable) -> RawTable:
    """Return the first rows, and then every value of the columns that have few values.

    The second part is needed because the rows may be sorted by the label.
    """

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        if not needed:
            return
        table = given.table(sorted(needed))
        texts = {f"c{place}": f"CAST(c{place} AS TEXT)" for place in needed}
        found = engine.fetch(f"{sql.select(texts)} FROM {table} LIMIT {_FIRST_ROWS}")
        first = {place: found[f"c{place}"] for place in needed}
        yield _chunk(first)
        if any(len(cells) == _FIRST_ROWS for cells in first.values()):
            few = {place for place, cells in first.items() if len(set(cells)) <= _FEW_VALUES}
            yield _chunk({place: _values(engine, table, place) if place in few else [] for place in needed})

    return RawTable(given.header, 1, chunks, has_blank_rows=False)


def _values(engine: Engine, table: str, place: int) -> list[str | None]:
    """Return up to ten cells of each value, which is enough to tell a class from a typing mistake."""
    query = sql.grouped({"cell": f"CAST(c{place} AS TEXT)"}, {"size": "COUNT(*)"}, table)
    found = engine.fetch(f"{query} LIMIT {_FEW_VALUES}")
    return [cell for cell, size in zip(*found.values(), strict=True) for _ in range(min(size, 10))]


def _chunk(columns: dict[int, list[str | None]]) -> RawChunk:
    rows = max(map(len, columns.values()))
    padded = {place: cells + [None] * (rows - len(cells)) for place, cells in columns.items()}
    return RawChunk(pl.DataFrame([column_from_cells(place, cells) for place, cells in padded.items()]))
