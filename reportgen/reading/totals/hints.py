"""Decides whether to search a table for totals. A long table must first show a sign of them."""

import numpy as np

from reportgen.reading.cells import Cells
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.totals.summable import summed, summed_columns
from reportgen.reading.totals.sums import SummableRows
from reportgen.reading.totals.words import has_totals_word
from reportgen.sample import Floats, Integers

ALWAYS_SEARCHED, LARGE_SHARE = 20_000, 0.05


def may_have_totals(cells: Cells, wanted: RequestedColumns) -> bool:
    if not (columns := summed_columns(wanted)) or cells.rows.used <= ALWAYS_SEARCHED:
        return bool(columns)
    if any(has_totals_word(text) for column in cells.texts.values() for text in column.texts):
        return True
    values = cells.numbers[columns[-1]].values
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    # The first rows nearly always settle it, which spares a copy of the whole column.
    if all(largest > LARGE_SHARE * np.nansum(np.abs(part)) for part in (values[:ALWAYS_SEARCHED], values)):
        return True
    groups = (cells.texts[name].codes for name in wanted.categories if name in cells.texts)
    return any(one_name_is_half(each, values) for each in groups) or (
        bool(wanted.groups) and len(columns) == 2 and _starts_like_a_pivot(summed(cells, wanted))
    )


def _starts_like_a_pivot(counts: SummableRows) -> bool:
    """Tell whether nearly all of the first rows are part of a sum that stands next to them."""
    first = np.arange(ALWAYS_SEARCHED)
    lengths = (counts.run_lengths(order) for order in (first, first[::-1]))
    return any((each[each > 1] + 1).sum() > 0.9 * len(first) for each in lengths)


def one_name_is_half(codes: Integers, sizes: Floats) -> bool:
    """Tell whether one name holds half of the cases, or two thirds and so on, as "All" does in a rollup."""
    sums = np.bincount(codes, sizes)
    rest = sums.sum() - sums.max()
    return bool(0 < rest <= sums.max() and sums.max() % rest == 0)
