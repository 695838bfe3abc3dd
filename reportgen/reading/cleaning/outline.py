"""The columns that name the rows of a summary table, and a pivot's habit of naming only a block's first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen import limits
from reportgen.errors import quoted
from reportgen.reading.cells import Cells
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.plan import Wanted
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.spelling import fold, text_of, tidy
from reportgen.reading.values.texts import TextCollector, TextColumn
from reportgen.sample import Flags, Integers

_COLUMNS_READ = 30


def name_columns(table: RawTable, cells: Cells, wanted: Wanted) -> list[TextColumn]:
    """Left to right: the categories in use and, in all but a huge table, any other column with a word."""
    used = {find_column(table.header, name, "the report"): name for name in (*wanted.texts, *wanted.numbers)}
    names = {place: cells.texts[name] for place, name in used.items() if name in cells.texts}
    others = [place for place in range(len(table.header)) if place not in names][:_COLUMNS_READ]
    if len(cells.rows.in_use) <= limits.DISTINCT_TEXTS and others:
        collectors = {place: TextCollector(tidy(table.header[place])) for place in others}
        for chunk in table.chunks(others, ()):
            for place, collector in collectors.items():
                collector.add(as_text(chunk.frame.get_column(str(place))))
        for place, collector in collectors.items():
            column = collector.finish()
            has_words = any(text[:1].isalpha() for text in column.found(cells.rows.in_use))
            if place not in used and (has_words or place < max(used)):
                names[place] = column
    return [names[place] for place in sorted(names)]


def fill_blank_labels(cells: Cells, names: Sequence[TextColumn], wanted: Wanted) -> Cells:
    """An outer label starts each block, never repeats within one, and has labels or scores within it."""
    if not (wanted.blank_labels == "fill" or (wanted.counts and wanted.blank_labels is None)):
        return cells
    places, texts, numbers = np.flatnonzero(cells.rows.in_use), dict(cells.texts), dict(cells.numbers)
    blocks = np.zeros(len(places), np.int64)
    for column in _may_be_outer(names, wanted):
        filled = column.where(fold)[places]
        pairs = (blocks * len(column.texts) + column.codes[places])[filled]
        is_outer = filled[np.diff(blocks, prepend=-1) > 0].all() and len(np.unique(pairs)) == len(pairs)
        if filled.all() or not (is_outer or wanted.blank_labels):
            continue
        blocks = np.cumsum(filled)
        if column.name in texts:
            texts[column.name] = replace(
                column, codes=column.codes[_sources(cells, column.name, filled, wanted)]
            )
    # Bands are the outer label where each has a row for every split or class.
    for name in wanted.scores if wanted.counts and names else ():
        filled = ~np.isnan(numbers[name].values[places]) if name in numbers else np.ones(1, np.bool_)
        if filled[0] and filled.sum() > 1 and not (filled[1:] & filled[:-1]).any():
            values = numbers[name].values[_sources(cells, name, filled, wanted)]
            numbers[name] = replace(numbers[name], values=values)
    return replace(cells, texts=texts, numbers=numbers)


def _may_be_outer(names: Sequence[TextColumn], wanted: Wanted) -> Sequence[TextColumn]:
    if not wanted.counts:  # an outcome is never made up
        return [column for column in names if column.name in wanted.categories]
    ends_in_a_part = bool(names) and names[-1].name in {*wanted.categories} - {*wanted.groups}
    return names if ends_in_a_part or (len(names) == 1 and wanted.blank_labels) else names[:-1]


def _sources(cells: Cells, column: str, filled: Flags, wanted: Wanted) -> Integers:
    """The row that each row takes its cell from, once the user has agreed. `filled` is of the rows in use."""
    places, sources = np.flatnonzero(cells.rows.in_use), np.arange(len(cells.rows.in_use))
    if wanted.blank_labels is None:
        blank = int(filled.argmin())
        above = places[blank - 1]
        label = (
            cells.texts[column].text_at(above)
            if column in cells.texts
            else text_of(float(cells.numbers[column].values[above]))
        )
        raise cells.rows.error(
            int(places[blank]),
            column,
            f"it is blank, as a pivot leaves it under {quoted(label)}. "
            "Give --blank-labels fill to repeat the label above, or --blank-labels keep if it is empty.",
            option="blank_labels",
        )
    sources[places] = places[np.maximum.accumulate(np.arange(len(places)) * filled)]
    return sources
