"""Numbers become bands, and grades become scores, before any column is given its role."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import listed, quoted
from reportgen.reading.cells import Cells
from reportgen.reading.values.numbers import NumberColumn
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import fold, is_missing, tidy
from reportgen.reading.values.texts import TextColumn, code_type
from reportgen.reading.wishes import Banding, Bands, Grading


def derive(cells: Cells, derivations: Sequence[Banding | Grading]) -> Cells:
    texts, numbers = dict(cells.texts), dict(cells.numbers)
    for each in derivations:
        if isinstance(each, Banding):
            texts[each.column] = _banded(numbers[each.column], each, cells.rows)
        else:
            numbers[each.column] = graded(texts[each.column], each.order, cells.rows)
    return replace(cells, texts=texts, numbers=numbers)


def _banded(column: NumberColumn, banding: Banding, rows: RowFilter) -> TextColumn:
    empty, bands = np.isnan(column.values), banding.bands
    if not isinstance(bands, Bands):
        bands = bands(column.values[rows.in_use & ~empty])
    codes = np.where(empty, len(bands.names), np.searchsorted(bands.edges, column.values, side="right"))
    texts = [*bands.names, ""]
    return TextColumn(column.name, codes.astype(code_type(len(texts))), texts, is_ordered=True)


def graded(column: TextColumn, order: Sequence[str], rows: RowFilter) -> NumberColumn:
    """Case counts only where the order itself has grades such as AA and Aa."""
    form = fold if len(set(map(fold, order))) == len(order) else tidy
    scores = {form(grade): float(len(order) - place) for place, grade in enumerate(order)}
    unknown = column.where(lambda text: form(text) not in scores and not is_missing(text))
    if (place := rows.first(unknown)) is not None:
        problem = (
            f"{quoted(column.text_at(place))} is not among the grades {listed(order)}. Add it to --order."
        )
        raise rows.error(place, column.name, problem, option="order")
    values = np.array([scores.get(form(text), np.nan) for text in column.texts])
    return NumberColumn(column.name, values[column.codes])
