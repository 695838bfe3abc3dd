"""The contact list as a CSV file that is safe to open in a spreadsheet."""

import polars as pl

from reportgen.reading import Prospects
from reportgen.sample import Integers

# A sign before a plain number, or on its own, is no formula.
_RUNS_AS_FORMULA = r"^\s*[=+\-@＝＋－＠]"
_HARMLESS = r"^\s*[+\-]?([\d.,]*|[\d.,]+([eE][+\-]?\d+|\s?%))\s*$"


def csv_of(prospects: Prospects, rows: Integers, added: dict[str, Integers]) -> tuple[bytes, int]:
    """These rows as they were, with the added columns; and how many cells had to be disarmed."""
    header = list(prospects.header)
    for name in added:
        while name.casefold() in (each.strip().casefold() for each in header):
            name = f"contact_{name}"
        header.append(name)
    body = prospects.cells[rows].with_columns(
        pl.Series(f"\0{name}", values).cast(pl.String) for name, values in added.items()
    )
    body.columns = [str(at) for at in range(body.width)]
    table = pl.concat([pl.DataFrame([header], schema=body.schema, orient="row"), body])
    runs = pl.all().str.contains(_RUNS_AS_FORMULA) & ~pl.all().str.contains(_HARMLESS)
    guarded = sum(table.select(runs.sum()).row(0))
    table = table.select(pl.when(runs).then("'" + pl.all()).otherwise(pl.all()).replace("", None).name.keep())
    text = table.write_csv(include_header=False, separator=prospects.separator or ",")
    # Excel reads UTF-8 only after a byte-order mark; plain ASCII is better off without one.
    return text.encode("ascii" if text.isascii() else "utf-8-sig"), guarded
