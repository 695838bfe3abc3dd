"""Whether a table is worth searching. A long one is first given a few quick looks."""

import numpy as np

from reportgen.reading.cells import Cells
from reportgen.reading.plan import Wanted
from reportgen.reading.totals.pivots import guesses
from reportgen.reading.totals.summable import summable, summed, summed_columns
from reportgen.reading.totals.sums import UNLIKELY
from reportgen.reading.totals.words import has_totals_word
from reportgen.sample import Floats, Integers

ALWAYS_SEARCHED, LARGE_SHARE = 20_000, 0.05


def may_have_totals(cells: Cells, wanted: Wanted) -> bool:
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
    return bool(wanted.counts or wanted.amount) and (
        _starts_with_sums(cells, wanted) or any(one_name_is_half(each, values) for each in groups)
    )


def _starts_with_sums(cells: Cells, wanted: Wanted) -> bool:
    counts = summed(cells, wanted, ALWAYS_SEARCHED)
    if not counts.any():
        return False
    rows = summable(cells, (), wanted, counts)
    return any(rows.odds(each) > UNLIKELY for each in guesses(rows, levels=1))


def one_name_is_half(codes: Integers, sizes: Floats) -> bool:
    """Or two thirds, and so on: the share of the name that means "all" in SQL's subtotals."""
    sums = np.bincount(codes, sizes)
    rest = sums.sum() - sums.max()
    return bool(0 < rest <= sums.max() and sums.max() % rest == 0)
