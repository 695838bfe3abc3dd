"""Finds the columns that name a summary table's rows, and handles a pivot's headings and blank labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.errors import quoted
from reportgen.reading.cells import Cells
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.roles.names import find_column
from reportgen.reading.totals.sums import combined
from reportgen.reading.totals.words import is_blank
from reportgen.reading.values.spelling import fold, text_of, tidy
from reportgen.reading.values.texts import TextCollector, TextColumn
from reportgen.sample import Flags, Integers

_COLUMNS_READ, _FEW_CODES = 30, 200


def name_columns(table: RawTable, cells: Cells, wanted: RequestedColumns) -> list[TextColumn]:
    """Return the categories in use and any other column of names, from left to right.

    A huge table is not read again, so it gives only the categories in use.
    """
    used = {find_column(table.header, name, "the report"): name for name in (*wanted.texts, *wanted.numbers)}
    names = {place: cells.texts[name] for place, name in used.items() if name in cells.texts}
    others = [place for place in range(len(table.header)) if place not in used][:_COLUMNS_READ]
    if len(cells.rows.in_use) <= limits.DISTINCT_TEXTS and others:
        frames = [chunk.frame for chunk in table.chunks(others, ())]
        for place in others:
            texts = pl.concat([as_text(frame.get_column(str(place))) for frame in frames])
            has_words = texts.filter(cells.rows.in_use).str.contains(r"^\p{L}").any()
            if has_words or (place < max(used) and not _is_measurement(texts)):
                (collector := TextCollector(tidy(table.header[place]))).add(texts)
                names[place] = collector.finish()
    return [names[place] for place in sorted(names)]


def _is_measurement(numbers: pl.Series) -> bool:
    distinct = numbers.unique()
    return len(distinct) > _FEW_CODES and (
        len(distinct) > 0.9 * len(numbers) or distinct.str.contains("[.,]").any()
    )


def leave_out_headings(
    cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns, *, is_chosen: bool
) -> None:
    """Leave out each row with no counts that names the block under it.

    `is_chosen` says that the user's range includes the row, so that any name will do.
    """
    if not wanted.counts or not names:
        return
    places = np.flatnonzero(cells.rows.in_use)
    is_bare = np.all([np.isnan(cells.numbers[name].values[places]) for name in wanted.counts], axis=0)
    inner = ([column for column in names if column.name not in wanted.labels] or names)[-1]
    # Words in the place of the counts are a mistake, or the header of another table.
    bare = [
        place
        for place in places[is_bare & (places < places[~is_bare].max(initial=0))].tolist()
        if all(is_blank(cells.numbers[name].text_at(place) or "") for name in wanted.counts)
    ]
    # A subtotal repeats its heading beside a further word.
    phrases = [fold(text) for text in inner.texts if bare and " " in text]
    known = {
        "",
        *(each.rpartition(" ")[0] for each in phrases),
        *(each.partition(" ")[2] for each in phrases),
    }
    headings = [place for place in bare if is_chosen or fold(inner.text_at(place)) in known]
    cells.rows.leave_out(cells.rows.only(headings), "a heading", is_data=False)


def fill_blank_labels(
    cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns, above: Flags
) -> Cells:
    """Copy a pivot's outer labels down their blocks, or ask whether to.

    An outer label starts each block, never repeats within one, and has other labels or scores inside it. It
    may stand on a row flagged in `above`, which marks the totals and headings that were left out.
    """
    if not (wanted.blank_labels == "fill" or (wanted.counts and wanted.blank_labels is None)):
        return cells
    places, texts, numbers = np.flatnonzero(cells.rows.in_use), dict(cells.texts), dict(cells.numbers)
    blocks = np.zeros(len(places), np.int64)
    classes = [texts[name].codes[places] for name in wanted.labels[:1] if wanted.counts]
    for column in _possible_outer_labels(names, wanted):
        has_label = column.where(fold)
        filled, sources = _labels_above(has_label, cells.rows.in_use, above)
        pairs = combined([blocks, column.codes[sources[places]], *classes], len(places))[filled]
        is_outer = filled[np.diff(blocks, prepend=-1) > 0].all() and len(np.unique(pairs)) == len(pairs)
        if has_label[places].all() or not (is_outer or wanted.blank_labels):
            continue
        blocks = np.cumsum(filled)
        if column.name in texts:
            _ask_about_blank_labels(cells, column.name, has_label, sources, wanted)
            texts[column.name] = replace(column, codes=column.codes[sources])
    # Bands are the outer label where each has a row for every split or class.
    for name in numbers.keys() & wanted.scores if wanted.counts and names else ():
        values = numbers[name].values
        filled, sources = _labels_above(~np.isnan(values), cells.rows.in_use, above)
        if filled[0] and filled.sum() > 1 and not (filled[1:] & filled[:-1]).any():
            _ask_about_blank_labels(cells, name, ~np.isnan(values), sources, wanted)
            numbers[name] = replace(numbers[name], values=values[sources])
    return replace(cells, texts=texts, numbers=numbers)


def _possible_outer_labels(names: Sequence[TextColumn], wanted: RequestedColumns) -> Sequence[TextColumn]:
    if not wanted.counts:  # an outcome is never made up
        return [column for column in names if column.name in wanted.categories]
    ends_in_a_part = bool(names) and names[-1].name in {*wanted.categories} - {*wanted.groups}
    return names if ends_in_a_part or (len(names) == 1 and wanted.blank_labels) else names[:-1]


def _labels_above(has_label: Flags, in_use: Flags, above: Flags) -> tuple[Flags, Integers]:
    """Return which rows in use start a block, and the row that each row would take its label from."""
    rows = np.arange(len(in_use))
    latest = np.maximum.accumulate(np.where(has_label & (in_use | above), rows, -1))
    return np.diff(latest[in_use], prepend=-1) > 0, np.where(latest < 0, rows, latest)


def _ask_about_blank_labels(
    cells: Cells, column: str, has_label: Flags, sources: Integers, wanted: RequestedColumns
) -> None:
    if wanted.blank_labels is None and (blank := cells.rows.first(~has_label)) is not None:
        at = int(sources[blank])
        label = (
            cells.texts[column].text_at(at)
            if column in cells.texts
            else text_of(float(cells.numbers[column].values[at]))
        )
        raise cells.rows.error(
            blank,
            column,
            f"the cell is blank, but the row may belong under {quoted(label)}, as in a pivot table. Give "
            "--blank-labels fill to copy the label from above, or --blank-labels keep to leave it empty.",
            option="blank_labels",
        )
