"""The new rows that --contacts applies a decision to."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cleaning.steps import clean_cells
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.joining.ids import IdCollector
from reportgen.reading.plan import Wanted
from reportgen.reading.roles.names import NOT_PREDICTED, column_called, find_column
from reportgen.reading.values.spelling import fold, tidy
from reportgen.reading.wishes import derivations
from reportgen.sample import Flags, Floats, LeftOut


@dataclass(frozen=True)
class Prospects:
    """`scores` and `columns` have one entry per row of data, with or without a score."""

    scores: Mapping[str, Floats]  # by the name asked for, of those that the list has; NaN where missing
    columns: Mapping[str, pl.Series]  # by the name asked for, as the file holds them
    left_out: tuple[LeftOut, ...]  # with the rows that have none of the scores
    table: RawTable  # read again for the rows that are chosen, so that the others are never held
    is_data: Flags  # per row of the table
    encoding: str | None  # of a text file, unless it is UTF-8 with no byte-order mark


def read_prospects(
    path: "str | os.PathLike[str]",
    settings: Settings,
    *,
    scores: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> Prospects:
    """The list needs at least one of the `scores`, and all the `columns`."""
    try:
        return _read(path, settings, scores, columns)
    except InputError as error:
        raise InputError(
            f"In the --contacts file: {error}", option=error.option, column=error.column, row=error.row
        ) from None


def _read(
    path: "str | os.PathLike[str]",
    settings: Settings,
    scores: Sequence[str],
    columns: Sequence[str],
) -> Prospects:
    table, file = open_table(path, [*scores, *columns], file_options(settings, "contacts"))

    def spelt(name: str, flag: str) -> str:
        return tidy(table.header[find_column(table.header, name, flag)])

    titles = set(map(fold, table.header))
    present = [name for name in scores if fold(name) in titles] or scores[:1]
    score_titles = {name: spelt(name, "--score") for name in present}
    places = {name: find_column(table.header, name, "the decision") for name in columns}
    titles_of_scores = tuple(score_titles.values())
    predicted = (
        None if settings.predicted in (None, NOT_PREDICTED) else spelt(settings.predicted, "--predicted")
    )
    derived = derivations(replace(settings, score=titles_of_scores, predicted=predicted))
    wanted = Wanted(
        scores=titles_of_scores,
        derivations=tuple(each for each in derived if each.column in titles_of_scores),
        totals=settings.totals,
    )
    collectors = [
        IdCollector(table, name) for name in filter(None, [column_called(table.header, settings.id)])
    ]
    cells = clean_cells(table, wanted, extras=collectors)
    for collector in collectors:
        collector.finish().refuse_repeats(
            cells.rows.in_use, "Keep one row for each, or they are contacted twice."
        )
    is_data = cells.rows.in_use.copy()
    values = {name: cells.numbers[title].values for name, title in score_titles.items()}
    if values:
        unscored = np.logical_and.reduce([np.isnan(each) for each in values.values()])
        cells.rows.leave_out(unscored, f"no score in {' or '.join(map(quoted, score_titles.values()))}")
    return Prospects(
        {name: each[is_data] for name, each in values.items()},
        {name: column.filter(is_data) for name, column in _raw_columns(table, places).items()},
        tuple(cells.rows.left_out),
        table,
        is_data,
        file.decoder.to_write if file else None,
    )


def _raw_columns(table: RawTable, places: Mapping[str, int]) -> dict[str, pl.Series]:
    parts: dict[str, list[pl.Series]] = {name: [] for name in places}
    for chunk in table.chunks(set(places.values()), ()) if places else ():
        for name, place in places.items():
            parts[name].append(chunk.frame.get_column(str(place)).alias(name))
    return {
        name: pl.concat(each if len({part.dtype for part in each}) == 1 else map(as_text, each))
        for name, each in parts.items()
    }
