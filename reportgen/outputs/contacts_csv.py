"""The contact list as a CSV file that is safe to open in a spreadsheet."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from reportgen.reading import Prospects
from reportgen.reading.formats.table import as_text
from reportgen.sample import Integers

# A sign before a plain number, or on its own, is no formula.
_RUNS_AS_FORMULA = r"^\s*[=+\-@＝＋－＠]"
_HARMLESS = r"^\s*[+\-]?([\d.,]*|[\d.,]+([eE][+\-]?\d+|\s?%))\s*$"


def csv_of(prospects: Prospects, rows: Integers, added: Mapping[str, Integers]) -> tuple[bytes, int]:
    """These rows as they were, with the added columns; and how many cells had to be disarmed."""
    header = list(prospects.table.header)
    for name in added:
        while name.casefold() in (each.strip().casefold() for each in header):
            name = f"contact_{name}"
        header.append(name)
    places = range(len(prospects.table.header))
    cells = pl.concat(
        pl.DataFrame([as_text(chunk.frame.get_column(str(place))).fill_null("") for place in places])
        for chunk in prospects.table.chunks(places, ())
    )
    body = cells[np.flatnonzero(prospects.is_data)[rows]].with_columns(
        pl.Series(f"\0{name}", values).cast(pl.String) for name, values in added.items()
    )
    body.columns = [str(at) for at in range(body.width)]
    table = pl.concat([pl.DataFrame([header], schema=body.schema, orient="row"), body])
    runs = pl.all().str.contains(_RUNS_AS_FORMULA) & ~pl.all().str.contains(_HARMLESS)
    guarded = sum(table.select(runs.sum()).row(0))
    table = table.select(pl.when(runs).then("'" + pl.all()).otherwise(pl.all()).replace("", None).name.keep())
    text = table.write_csv(include_header=False, separator=prospects.table.separator or ",")
    # Excel reads UTF-8 only after a byte-order mark; plain ASCII is better off without one.
    return text.encode("ascii" if text.isascii() else "utf-8-sig"), guarded
