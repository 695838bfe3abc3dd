"""Reads the --watch columns in an engine. The first rows decide whether each holds text or numbers."""

import numpy as np

from reportgen import limits
from reportgen.engines import sql
from reportgen.engines.bringing import FIRST_ROWS, RowsNeededError, fetch_rows
from reportgen.engines.columns import Columns
from reportgen.engines.engine import Engine, EngineTable
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.deriving.further import ExtraColumns, merged_categories
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.texts import too_many_texts
from reportgen.sample import Categories, Dates, Numbers


def watched_columns(engine: Engine, given: EngineTable, settings: Settings) -> tuple[list[str], list[str]]:
    """Return the names of the watched columns that hold text, and of those that hold numbers."""
    if not settings.watch:
        return [], []
    places = sorted({find_column(given.header, name, "--watch") for name in settings.watch})
    table = fetch_rows(engine, given, places, file_options(settings), FIRST_ROWS)
    further, rows = ExtraColumns(table, settings), 0
    for chunk in table.chunks(places, ()):
        rows += chunk.frame.height
        for reader in further.readers:
            reader.add(chunk.frame.get_column(str(reader.place)))
    columns = further.finish(RowFilter(np.ones(rows, np.bool_), 1))[0]
    # Rows are often in time order, so a column with nothing in it yet may hold anything later.
    if any(
        isinstance(each, Dates) or (isinstance(each, Numbers) and np.isnan(each.values).all())
        for each in columns.values()
    ):
        raise RowsNeededError("Using --watch on dates, or on a column whose first rows are empty,")
    texts = [name for name, each in columns.items() if isinstance(each, Categories)]
    return texts, [name for name in columns if name not in texts]


def merged_texts(engine: Engine, table: str, columns: Columns, name: str) -> dict[str, str]:
    """Map each spelling in a column to the value that it stands for, or to "" if it means empty."""
    query = sql.grouped({"cell": columns.texts[name]}, {"size": "COUNT(*)"}, table)
    found = engine.fetch(f"{query} LIMIT {limits.DISTINCT_TEXTS + 1}")
    if len(found["cell"]) > limits.DISTINCT_TEXTS:
        raise too_many_texts(name)
    sizes = {columns.spelt(name, cell): size for cell, size in zip(*found.values(), strict=True)}
    values, places, empty = merged_categories(sizes)
    return {text: "" if place == empty else values[place] for text, place in places.items()}
