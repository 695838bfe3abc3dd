"""From a table's cells to the numbers that a total would add up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.reading.cells import Cells
from reportgen.reading.plan import Wanted
from reportgen.reading.roles.labels import truth_of
from reportgen.reading.roles.references import find_value
from reportgen.reading.totals.sums import SummableRows, codes_of, combined
from reportgen.reading.totals.words import is_blank, is_totals_word
from reportgen.reading.values.texts import TextColumn
from reportgen.reading.wishes import CountFromRate
from reportgen.sample import Flags, Floats, Integers

_MOST_KEYS = 6
_DIGITS = 12  # that are trusted in a sum


def summed_columns(wanted: Wanted) -> Sequence[str]:
    """What a totals row would add up. Among labelled rows it has no label, and footers see to that."""
    if wanted.counts or wanted.labels:
        return wanted.counts
    return [wanted.amount] if wanted.amount else wanted.scores[:1]


def summed(cells: Cells, wanted: Wanted, first: int | None = None) -> Floats:
    """Those columns, with 0 in the rows that are out of use."""
    counts = np.column_stack([cells.numbers[name].values[:first] for name in summed_columns(wanted)])
    return np.where(np.isfinite(counts) & cells.rows.in_use[:first, None], counts, 0)


def scores_of(cells: Cells, wanted: Wanted) -> list[Floats]:
    return [cells.numbers[name].values for name in wanted.scores if name in cells.numbers]


def summable(cells: Cells, names: Sequence[TextColumn], wanted: Wanted, counts: Floats) -> SummableRows:
    """The rows of `counts` that are not all zero."""
    places, in_use = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(cells.rows.in_use[: len(counts)])
    label = cells.texts[wanted.labels[0]] if wanted.labels else None
    classes = np.zeros(len(counts), np.int8) if label is None else label.codes

    def key(column: TextColumn) -> tuple[Integers, Flags]:
        return column.codes[places], column.where(_is_unnamed)[places]

    bands = [each[places] for each in scores_of(cells, wanted)[:1] if wanted.counts]
    keys = [key(each) for each in names if each is not label] + [
        (codes_of(each), np.isnan(each)) for each in bands
    ]
    # A constant or a row number sets no rows together, though one column of names is needed.
    useful = [each for each in keys if np.ptp(each[0]) and _repeats(each[0], classes[places])]
    useful = (useful[:_MOST_KEYS] or keys[-1:]) + ([] if label is None else [key(label)])
    codes, unnamed = [each[0] for each in useful], [each[1] for each in useful]
    steps, slack = _in_steps(counts[places], is_rate=bool(wanted.derived(CountFromRate)))
    is_alike = _are_alike(counts[in_use], classes[in_use])
    rows = SummableRows(steps, slack, counts.shape[1], codes, unnamed, [np.arange(len(places))], is_alike)
    return rows if label is None else _by_class(rows, label, wanted.positive, places)


def _is_unnamed(text: str) -> bool:
    return is_blank(text) or is_totals_word(text)


def _repeats(codes: Integers, classes: Integers) -> bool:
    return bool(combined([codes, classes], len(codes)).max() < len(codes) - 1)


def _by_class(rows: SummableRows, label: TextColumn, named: str | None, places: Integers) -> SummableRows:
    """A row of one class adds up only rows of that class, which need not stand next to it."""
    classes, is_filled = label.codes[places], ~label.where(is_blank)[places]
    positive = label.where(lambda text: find_value([text], named or "1"))[places]
    has_class = positive | label.where(lambda text: truth_of(text) is not None)[places]
    has_class |= is_filled & (len(np.unique(classes[is_filled])) <= 2)
    return replace(
        rows,
        counts=np.column_stack([rows.counts, rows.sizes * positive]),
        slack=np.column_stack([rows.slack, np.where(has_class, rows.slack[:, 0], np.inf)]),
        orders=[*rows.orders, np.argsort(classes, kind="stable")],
        classes=classes,
    )


def _are_alike(counts: Floats, classes: Integers) -> bool:
    kinds = combined([classes, *map(codes_of, counts.T)], len(counts))
    usual = sum(np.bincount(kinds[classes == each]).max() for each in np.unique(classes))
    return bool(usual > 0.9 * len(counts))


def _in_steps(counts: Floats, *, is_rate: bool) -> tuple[Floats, Floats]:
    """The numbers in steps of the last digit written, and how far from a sum each may be."""
    if is_rate:  # which is rounded, so the positives add up only roughly
        rates, totals = counts.T / [[100 if counts[:, 0].max() > 1 else 1], [1]]
        return np.column_stack([rates * totals, totals]), np.column_stack([totals / 100 + 0.5, 0 * totals])
    finest = _DIGITS - int(np.floor(np.log10(np.abs(counts).max())))
    digits = next(
        (each for each in range(finest) if np.allclose(counts.round(each), counts, 1e-13, 0)), finest
    )
    steps = (counts * 10.0**digits).round(3)
    return steps, np.full_like(steps, len(steps) / 1000 if digits == finest else 0.01)
