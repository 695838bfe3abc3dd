"""The new rows that --contacts applies a decision to."""

import os
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.cleaning import clean_cells
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.spelling import EMPTY, fold, tidy
from reportgen.sample import Floats, Groups, Integers, LeftOut


@dataclass(frozen=True)
class Prospects:
    """`cells`, `scores` and `group_codes` have one entry per row of data, with or without a score."""

    header: tuple[str, ...]
    cells: pl.DataFrame  # text, never null; columns are named "0", "1", ... because `header` may repeat
    scores: Floats | None  # NaN where missing
    group_codes: Integers | None  # places in the main data's group keys; -1 for a group not seen there
    left_out: tuple[LeftOut, ...]
    separator: str | None


def read_prospects(
    path: "str | os.PathLike[str]", settings: Settings, *, score_column: str | None, groups: Groups | None
) -> Prospects:
    reading = Settings(encoding=settings.encoding, separator=settings.separator, decimal=settings.decimal)
    try:
        return _read(path, reading, [score_column or ""] if groups is None else list(groups.columns), groups)
    except InputError as error:
        # --sheet and --header-row are for the main file.
        advice = " For this file, save the one table on its own." if "--sheet" in str(error) else ""
        raise InputError(f"In the --contacts file: {error}{advice}") from None


def _read(
    path: "str | os.PathLike[str]", settings: Settings, names: list[str], groups: Groups | None
) -> Prospects:
    table, _ = open_table(path, names, settings)
    flag = "--score" if groups is None else "--group-by"
    names = [tidy(table.header[find_column(table.header, name, flag)]) for name in names]
    scores = codes = None
    if groups is None:
        cells = clean_cells(table, names, settings)
        is_data = cells.rows.in_use.copy()
        every_score = cells.numbers[names[0]].values
        cells.rows.leave_out(np.isnan(every_score), f"no score in {quoted(names[0])}")
        scores = every_score[is_data]
    else:
        cells = clean_cells(table, [], replace(settings, group_by=tuple(names)))
        is_data = cells.rows.in_use
        codes = _group_codes(cells, names, groups)[is_data]
    text = _all_text(table).filter(is_data)
    return Prospects(table.header, text, scores, codes, tuple(cells.rows.left_out), table.separator)


def _all_text(table: RawTable) -> pl.DataFrame:
    places = range(len(table.header))
    return pl.concat(
        pl.DataFrame([as_text(chunk.frame.get_column(str(place))).fill_null("") for place in places])
        for chunk in table.chunks(places, ())
    )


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
