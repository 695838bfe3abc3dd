"""Collects the columns that the options name, takes out rows that are not data, and settles the numbers."""

from collections.abc import Sequence

from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells, Progress, collect, overlong_error
from reportgen.reading.deriving import derive
from reportgen.reading.footers import leave_out_footers, leave_out_repeated_headers, leave_out_units
from reportgen.reading.formats.table import RawTable
from reportgen.reading.roles.measures import count_columns
from reportgen.reading.totals import leave_out_totals
from reportgen.reading.values.dates import has_time
from reportgen.reading.values.numbers import (
    NumberCollector,
    refuse_merged_integers,
    refuse_unreadable,
    settle,
)
from reportgen.reading.values.texts import TextCollector
from reportgen.reading.wishes import Banding, Grading, derivations


def clean_cells(
    table: RawTable, scores: Sequence[str], settings: Settings, progress: Progress | None = None
) -> Cells:
    counts = count_columns(settings)
    categories = [*settings.label, *settings.group_by, settings.split, settings.segment, settings.treatment]
    by_date = not has_time(settings.date_format) and settings.period not in categories
    derived = derivations(settings)
    banded = [each.column for each in derived if isinstance(each, Banding)]
    graded = [each.column for each in derived if isinstance(each, Grading)]
    texts = [
        TextCollector(name, drop_time=by_date and name == settings.period)
        for name in dict.fromkeys([*categories, settings.period, *graded])
        if name is not None and name not in banded
    ]
    numbers = [
        NumberCollector(name, settings.decimal)
        for name in dict.fromkeys([*scores, *counts, settings.weight, settings.amount, *banded])
        if name is not None and name not in graded
    ]
    cells = collect(table, texts, numbers, progress)
    rows = cells.rows

    leave_out_units(cells)
    leave_out_repeated_headers(cells)
    leave_out_footers(cells, settings)
    for place, fields in cells.overlong.items():
        if rows.in_use[place]:
            raise overlong_error(table, place, fields)
    unreadable = {
        name: settle(column, rows, settings.decimal, whole=name in counts, comma_file=table.separator == ",")
        for name, column in cells.numbers.items()
    }
    leave_out_totals(cells, settings)
    for name, column in cells.numbers.items():
        refuse_unreadable(column, unreadable[name], rows, settings.decimal)
    cells = derive(cells, derived)
    for name in scores:
        refuse_merged_integers(cells.numbers[name], rows)
    return cells
