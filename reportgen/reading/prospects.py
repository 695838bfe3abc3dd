"""The new rows that --contacts applies a decision to."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.cleaning.steps import clean_cells
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.plan import Wanted
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.spelling import EMPTY, fold, tidy
from reportgen.reading.wishes import derivations
from reportgen.sample import Flags, Floats, Groups, Integers, LeftOut


@dataclass(frozen=True)
class Prospects:
    """`scores`, `group_codes` and `columns` have one entry per row of data, with or without a score."""

    scores: Mapping[str, Floats]  # by the name asked for, of those that the list has; NaN where missing
    group_codes: Integers | None  # places in the main data's group keys; -1 for a group not seen there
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
    groups: Groups | None = None,
    columns: Sequence[str] = (),
) -> Prospects:
    """The list needs at least one of the `scores`, and all the columns of `groups` and in `columns`."""
    try:
        return _read(path, settings, scores, groups, columns)
    except InputError as error:
        raise InputError(
            f"In the --contacts file: {error}", option=error.option, column=error.column, row=error.row
        ) from None


def _read(
    path: "str | os.PathLike[str]",
    settings: Settings,
    scores: Sequence[str],
    groups: Groups | None,
    columns: Sequence[str],
) -> Prospects:
    group_by = groups.columns if groups else ()
    table, file = open_table(path, [*scores, *group_by, *columns], file_options(settings, "contacts"))

    def spelt(name: str, flag: str) -> str:
        return tidy(table.header[find_column(table.header, name, flag)])

    titles = set(map(fold, table.header))
    present = [name for name in scores if fold(name) in titles] or scores[:1]
    score_titles = {name: spelt(name, "--score") for name in present}
    group_titles = [spelt(name, "--group-by") for name in group_by]
    places = {name: find_column(table.header, name, "the decision") for name in columns}
    titles_of_scores = tuple(score_titles.values())
    predicted = settings.predicted and spelt(settings.predicted, "--predicted")
    derived = derivations(replace(settings, score=titles_of_scores, predicted=predicted))
    wanted = Wanted(
        categories=tuple(group_titles),
        scores=titles_of_scores,
        derivations=tuple(each for each in derived if each.column in titles_of_scores),
        totals=settings.totals,
    )
    cells = clean_cells(table, wanted)
    is_data = cells.rows.in_use.copy()
    values = {name: cells.numbers[title].values for name, title in score_titles.items()}
    if values:
        unscored = np.logical_and.reduce([np.isnan(each) for each in values.values()])
        cells.rows.leave_out(unscored, f"no score in {' or '.join(map(quoted, score_titles.values()))}")
    return Prospects(
        {name: each[is_data] for name, each in values.items()},
        _group_codes(cells, group_titles, groups)[is_data] if groups else None,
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


def _group_codes(cells: Cells, names: list[str], groups: Groups) -> Integers:
    """Narrows the rows and the known keys to the same numbered prefixes, one column at a time."""
    row_prefixes = np.zeros(len(cells.rows.in_use), np.int64)
    key_prefixes = np.zeros(len(groups.keys), np.int64)
    for name, values in zip(names, zip(*groups.keys, strict=True), strict=True):
        places = {value: place for place, value in enumerate(dict.fromkeys(values))}
        by_fold = {fold(value): place for value, place in places.items()}
        if EMPTY in places:
            by_fold |= {"": places[EMPTY], EMPTY: places.get(f'"{EMPTY}"', places[EMPTY])}
        column = cells.texts[name]
        row_values = column.recoded({text: by_fold.get(fold(text), -1) for text in column.texts})
        key_values = np.array([places[value] for value in values])
        known, key_prefixes = np.unique(key_prefixes * len(places) + key_values, return_inverse=True)
        combined = row_prefixes * len(places) + row_values
        nearest = np.searchsorted(known, combined).clip(max=len(known) - 1)
        row_prefixes = np.where(
            (row_prefixes >= 0) & (row_values >= 0) & (known[nearest] == combined), nearest, -1
        )
    return np.append(np.argsort(key_prefixes), -1)[row_prefixes]
