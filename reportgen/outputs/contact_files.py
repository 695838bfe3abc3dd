"""Writes the chosen rows of a contact list as files."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen.outputs.contacts_csv import csv_of
from reportgen.reading import ListRows
from reportgen.reading.formats.table import RawTable, as_text_in_full, one_ahead
from reportgen.sample import Integers


def contact_files(
    list_rows: ListRows, rows: Integers, added: Mapping[str, NDArray[Any]]
) -> tuple[dict[str, bytes], int]:
    """Return each file by its extension, and how many cells were escaped so that they cannot run as formulas.

    `rows` are places in the list, in the order to write them. Each column in `added` has a value for each.
    """
    table = list_rows.table
    header = list(table.header)
    for name in added:
        while name.casefold() in (each.strip().casefold() for each in header):
            name = f"contact_{name}"
        header.append(name)
    places = rows if list_rows.is_data.all() else np.flatnonzero(list_rows.is_data)[rows]
    files = {}
    if table.shown is None:
        parts = _chosen_texts(table, places, len(list_rows.is_data))
    else:
        from reportgen.outputs.contacts_xlsx import xlsx_of

        cells = table.shown(places.tolist())
        files["xlsx"] = xlsx_of(header, cells, list(added.values()))
        columns = [
            pl.Series(str(at), [row[at].text for row in cells], pl.String) for at in range(len(table.header))
        ]
        parts = iter([(np.arange(len(cells)), pl.DataFrame(columns))])
    # Between spaces, an empty cell would be lost.
    separator = "," if table.separator in (None, " ") else str(table.separator)
    csv, guarded = csv_of(header, parts, list(added.values()), separator, list_rows.encoding)
    return {"csv": csv, **files}, guarded


def _chosen_texts(table: RawTable, places: Integers, height: int) -> Iterator[tuple[Integers, pl.DataFrame]]:
    """Yield, for each chunk of the file, where its chosen rows go in the list, and their cells."""
    destinations = np.full(height, -1, np.min_scalar_type(-height))
    destinations[places] = np.arange(len(places), dtype=destinations.dtype)
    columns, start = range(len(table.header)), 0
    for chunk in one_ahead(table.chunks(columns, ())):
        own = destinations[start : (start := start + chunk.frame.height)]
        chosen = chunk.frame.filter(own >= 0)
        yield own[own >= 0], pl.DataFrame([as_text_in_full(chosen.get_column(str(at))) for at in columns])
