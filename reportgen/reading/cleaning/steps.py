"""Collects the columns that the options name, takes out rows that are not data, and settles the numbers."""

from collections.abc import Sequence

from reportgen.reading.cells import Cells, Extra, Progress, collect, overlong_error
from reportgen.reading.cleaning.footers import leave_out_footers, leave_out_repeated_headers, leave_out_units
from reportgen.reading.cleaning.outline import fill_blank_labels, leave_out_headings, name_columns
from reportgen.reading.cleaning.repeats import (
    refuse_repeated_cases,
    refuse_running_totals,
    refuse_second_table,
)
from reportgen.reading.deriving.derived import derive
from reportgen.reading.formats.table import RawTable
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.roles.completeness import mark_unlabelled
from reportgen.reading.totals.hints import may_have_totals
from reportgen.reading.totals.judging import leave_out_totals
from reportgen.reading.values.numbers import (
    NumberCollector,
    refuse_merged_integers,
    refuse_unreadable,
    settle,
)
from reportgen.reading.values.texts import TextCollector
from reportgen.sample import Flags


def clean_cells(table: RawTable, wanted: RequestedColumns, extras: Sequence[Extra] = ()) -> Cells:
    cells, blank = collect_cells(table, wanted, None, extras)
    mark_unlabelled(cells, wanted.labels, wanted.positive)
    return settle_cells(table, cells, wanted, blank)


def collect_cells(
    table: RawTable, wanted: RequestedColumns, progress: Progress | None, extras: Sequence[Extra]
) -> tuple[Cells, Flags]:
    """Read the columns, and leave out units, repeated headers and footers. Also flag the blank rows."""
    decimal = table.options.decimal
    texts = [TextCollector(name, drop_time=name == wanted.dates) for name in wanted.texts]
    cells = collect(
        table, texts, [NumberCollector(name, decimal) for name in wanted.numbers], progress, extras
    )
    rows = cells.rows
    blank = ~rows.in_use

    leave_out_units(cells)
    leave_out_repeated_headers(cells)
    leave_out_footers(cells, wanted)
    for place, fields in cells.overlong.items():
        if rows.in_use[place]:
            raise overlong_error(table, place, fields)
    return cells, blank


def settle_cells(table: RawTable, cells: Cells, wanted: RequestedColumns, blank: Flags) -> Cells:
    """Parse the numbers, leave out totals and derive columns. Mark the rows with no label before this."""
    rows, decimal = cells.rows, table.options.decimal
    unreadable = {
        name: settle(
            column, rows, table.options, whole=wanted.is_whole(name), comma_file=table.separator == ","
        )
        for name, column in cells.numbers.items()
    }
    refuse_running_totals(cells, wanted)
    if (is_summary := may_have_totals(cells, wanted)) or wanted.blank_labels == "fill":
        names = name_columns(table, cells, wanted)
        before = rows.in_use.copy()
        if is_summary:
            leave_out_headings(cells, names, wanted, is_chosen=table.options.range is not None)
            leave_out_totals(cells, names, wanted)
        cells = fill_blank_labels(cells, names, wanted, above=before & ~rows.in_use)
        if is_summary and wanted.totals != "keep":
            refuse_repeated_cases(cells, names, wanted)
            if table.options.range is None:
                refuse_second_table(cells, names, wanted, blank)
    for name, column in cells.numbers.items():
        refuse_unreadable(column, unreadable[name], rows, decimal)
        if name in wanted.scores:
            refuse_merged_integers(column, rows)
    return derive(cells, wanted.derivations)
