"""The columns that name the rows of a summary table, and a pivot's habit of naming only a block's first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import quoted
from reportgen.reading.cells import Cells
from reportgen.reading.cleaning.totals import ALWAYS_SEARCHED
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.plan import Wanted
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.spelling import fold, tidy
from reportgen.reading.values.texts import TextCollector, TextColumn

_COLUMNS_READ = 30


def name_columns(table: RawTable, cells: Cells, wanted: Wanted) -> list[TextColumn]:
    """From left to right: the categories in use and, in a short table, any other column with a word in it."""
    used = {find_column(table.header, name, "the report"): name for name in (*wanted.texts, *wanted.numbers)}
    names = {place: cells.texts[name] for place, name in used.items() if name in cells.texts}
    others = [place for place in range(len(table.header)) if place not in names][:_COLUMNS_READ]
    if len(cells.rows.in_use) <= ALWAYS_SEARCHED and others:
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
    """An outer label starts each block, never repeats within one, and has another label to its right."""
    places, texts = np.flatnonzero(cells.rows.in_use), dict(cells.texts)
    blocks = np.zeros(len(places), np.int64)
    for column in names[:-1] if wanted.counts and wanted.blank_labels != "keep" else ():
        filled = column.where(fold)[places]
        pairs = (blocks * len(column.texts) + column.codes[places])[filled]
        is_outer = filled[np.diff(blocks, prepend=-1) > 0].all() and len(np.unique(pairs)) == len(pairs)
        if filled.all() or not (is_outer or wanted.blank_labels):
            continue
        blocks = np.cumsum(filled)
        if column.name not in texts:
            continue
        if wanted.blank_labels is None:
            blank = int(filled.argmin())
            raise cells.rows.error(
                int(places[blank]),
                column.name,
                f"it is blank, as a pivot leaves it under {quoted(column.text_at(places[blank - 1]))}. "
                "Give --blank-labels fill to repeat the label above, or --blank-labels keep if it is empty.",
                option="blank_labels",
            )
        codes = column.codes.copy()
        codes[places] = codes[places[np.maximum.accumulate(np.arange(len(places)) * filled)]]
        texts[column.name] = replace(column, codes=codes)
    return replace(cells, texts=texts)
