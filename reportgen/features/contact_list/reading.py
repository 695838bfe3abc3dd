"""Reads the contact list, which holds the new rows that the decision is applied to."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.dataset import Categories, Column, Flags, Floats, LeftOut, ReadAs
from reportgen.errors import blaming, quoted
from reportgen.options.combinations import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cleaning import clean_cells
from reportgen.reading.column_requests import (
    NOT_PREDICTED,
    ExtraColumn,
    column_called,
    derivations,
    find_column,
)
from reportgen.reading.derived_columns import ColumnReader
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable
from reportgen.reading.joining import IdCollector
from reportgen.reading.roles import RequestedColumns
from reportgen.reading.values.row_tracking import RowFilter
from reportgen.reading.values.spelling import fold, tidy


@dataclass(frozen=True)
class ListRows:
    """This holds a list. `scores` and `columns` have an entry for every row, even one with no score."""

    scores: Mapping[str, Floats]  # by the name asked for, of those that the list has; NaN where missing
    columns: Mapping[str, Column]  # by the name asked for
    left_out: tuple[LeftOut, ...]  # with the rows that have none of the scores
    table: RawTable  # read again for the rows that are chosen, so that the others are never held
    is_data: Flags  # per row of the table
    encoding: str | None  # of a text file, unless it is UTF-8 with no byte-order mark


def read_list(
    path: "str | os.PathLike[str]",
    settings: Settings,
    *,
    scores: Sequence[str] = (),
    columns: Mapping[str, ReadAs] | None = None,
) -> ListRows:
    """Read a contact list, which must have at least one of the `scores` and all the `columns`."""
    with blaming("--contacts"):
        return _read(path, settings, scores, columns or {})


def _read(
    path: "str | os.PathLike[str]",
    settings: Settings,
    scores: Sequence[str],
    columns: Mapping[str, ReadAs],
) -> ListRows:
    table, file = open_table(path, [*scores, *columns], file_options(settings, "contacts"))

    def spelt(name: str, flag: str) -> str:
        return tidy(table.header[find_column(table.header, name, flag)])

    titles = set(map(fold, table.header))
    present = [name for name in scores if fold(name) in titles] or scores[:1]
    score_titles = {name: spelt(name, "--score") for name in present}
    readers = [
        ColumnReader(
            table,
            find_column(table.header, name, "the decision"),
            name,
            ExtraColumn("contacts", [name], read_as),
            settings,
        )
        for name, read_as in columns.items()
    ]
    titles_of_scores = tuple(score_titles.values())
    predicted = (
        None if settings.predicted in (None, NOT_PREDICTED) else spelt(settings.predicted, "--predicted")
    )
    derived = derivations(replace(settings, score=titles_of_scores, predicted=predicted))
    wanted = RequestedColumns(
        scores=titles_of_scores,
        derivations=tuple(each for each in derived if each.column in titles_of_scores),
        totals=settings.totals,
    )
    collectors = [
        IdCollector(table, name) for name in filter(None, [column_called(table.header, settings.id)])
    ]
    cells = clean_cells(table, wanted, extras=[*collectors, *readers])
    for collector in collectors:
        collector.finish().refuse_repeats(
            cells.rows.in_use, "Keep one row for each id, so that nobody is contacted twice."
        )
    is_data = cells.rows.in_use.copy()
    further = {reader.name: _column_in_data_rows(reader, cells.rows) for reader in readers}
    codes = settings.missing or ()
    values = {name: cells.numbers[title].without(codes).values for name, title in score_titles.items()}
    if values:
        unscored = np.logical_and.reduce([np.isnan(each) for each in values.values()])
        cells.rows.leave_out(unscored, f"no score in {' or '.join(map(quoted, score_titles.values()))}")
    return ListRows(
        {name: each[is_data] for name, each in values.items()},
        further,
        tuple(cells.rows.left_out),
        table,
        is_data,
        file.decoder.to_write if file else None,
    )


def _column_in_data_rows(reader: ColumnReader, rows: RowFilter) -> Column:
    column = reader.finish(rows)
    assert isinstance(column, Column), "A column that is named is read or refused"
    if isinstance(column, Categories):
        return replace(column, codes=column.codes[rows.in_use])
    return replace(column, values=column.values[rows.in_use])
