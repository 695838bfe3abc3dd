"""Turns a table's cells into the counts that a total would add up, and the names beside them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from reportgen.reading.cells import Cells
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.totals.sums import SummableRows, codes_of, combined
from reportgen.reading.totals.words import has_totals_word, is_blank
from reportgen.reading.values.spelling import fold, text_of
from reportgen.reading.values.texts import TextColumn
from reportgen.reading.wishes import CountFromRate
from reportgen.sample import Flags, Floats, Integers

_MOST_BAND_NAMES = 20_000


@dataclass(frozen=True)
class SummaryTable:
    """The counts and names of a table, in one row for each group or band."""

    counts: SummableRows
    names: Sequence[TextColumn]
    places: Integers  # the rows of the file that are in this table
    row_of: Integers  # the row of this table that each of those went into
    has_labels: bool  # each row gathers a group's rows, which have a label and a count
    lists_cases: bool  # those rows have equal counts or no names, or no name has both classes

    def named(self, test: Callable[[str], object]) -> Flags:
        """Flag the rows in which some name passes the test. A name that every row has marks no row."""
        passes = [flags for column in self.names if not (flags := column.where(test)).all()]
        return np.asarray(np.any([np.zeros(len(self.counts), np.bool_), *passes], axis=0))

    @cached_property
    def says_total(self) -> Flags:
        return self.named(has_totals_word)

    @cached_property
    def blanks(self) -> list[Flags]:
        """Flag the blank names of each column."""
        return [column.where(is_blank) for column in self.names]

    @cached_property
    def largest(self) -> int:
        return int(self.counts.sizes.argmax())

    def places_of(self, rows: Flags) -> Integers:
        return self.places[rows[self.row_of]]


def summed_columns(wanted: RequestedColumns) -> Sequence[str]:
    """Name the columns that a total would add up. A list of scores or of labelled rows has none."""
    if wanted.counts or wanted.labels:
        return wanted.counts
    return [wanted.amount] if wanted.amount else []


def summed(cells: Cells, wanted: RequestedColumns) -> SummableRows:
    """Return the values of those columns, with 0 in the rows that have been left out."""
    values = np.column_stack([cells.numbers[name].values for name in summed_columns(wanted)])
    values = np.where(np.isfinite(values) & cells.rows.in_use[:, None], values, 0)
    if wanted.derived(CountFromRate):  # a rate is rounded, so the positives add up only roughly
        rates, totals = values.T / [[100 if values[:, 0].max() > 1 else 1], [1]]
        slack = np.column_stack([totals / 100 + 0.5, 0 * totals])
        return SummableRows(np.column_stack([rates * totals, totals]), slack)
    return SummableRows(values, np.broadcast_to(1e-12 * np.abs(values).sum(axis=0), values.shape))


def scores_of(cells: Cells, wanted: RequestedColumns) -> list[Floats]:
    return [cells.numbers[name].values for name in wanted.scores if name in cells.numbers]


def summary_table(cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns) -> SummaryTable | None:
    """Gather the rows that count anything, or return None if there are fewer than two.

    With a label and a count, the rows of a group's classes become one row with a column for each class.
    """
    counts, in_table = summed(cells, wanted), cells.rows.in_use
    names = [column for column in names if column.name not in wanted.labels]
    names += [_as_names(score) for score in scores_of(cells, wanted)[:1] if wanted.counts]
    if wanted.labels:
        in_table = in_table & ~cells.texts[wanted.labels[0]].where(is_blank)
    if not counts.values[in_table].any():
        return None
    places = np.flatnonzero(in_table)
    values, slack = counts.values[places], counts.slack[places]
    row_of: Integers = np.arange(len(places))
    lists_cases = False
    if wanted.labels:
        classes = cells.texts[wanted.labels[0]].codes[places]
        row_of = _group_of_each_row([replace(each, codes=each.codes[places]) for each in names], classes)
        cases = values[:, 0]
        lists_cases = not (names and np.ptp(cases) and np.bincount(row_of).max() > 1)
        values = np.column_stack(
            [np.bincount(row_of, cases * (classes == classes[0])), np.bincount(row_of, cases)]
        )
        slack = np.full_like(values, slack.max())
    has_cases = np.asarray(values.any(axis=1))
    if has_cases.sum() < 2:
        return None
    firsts = places[np.unique(row_of, return_index=True)[1]][has_cases]
    return SummaryTable(
        SummableRows(values[has_cases], slack[has_cases]),
        [replace(column, codes=column.codes[firsts]) for column in names],
        places[has_cases[row_of]],
        (np.cumsum(has_cases) - 1)[row_of[has_cases[row_of]]],
        has_labels=bool(wanted.labels),
        lists_cases=lists_cases,
    )


def _as_names(scores: Floats) -> TextColumn:
    """Treat each score as the name of its band, which is blank where the score is missing."""
    distinct, codes = np.unique(scores, return_inverse=True)
    if len(distinct) > _MOST_BAND_NAMES:  # too many to be bands, so only a missing score says anything
        return TextColumn("", np.isnan(scores).astype(np.int8), ["0", ""])
    return TextColumn("", codes, list(map(text_of, distinct.tolist())))


def _group_of_each_row(names: Sequence[TextColumn], classes: Integers) -> Integers:
    """Give one number to the rows that have the same names and different classes, in the file's order."""
    rows = np.arange(len(classes))
    # A pivot may name a group only beside its first class.
    starts_group = np.any([classes == classes[0], *(column.where(fold) for column in names)], axis=0)
    same_names = combined([column.codes for column in names], len(rows))
    same_names = same_names[np.maximum.accumulate(rows * starts_group)]
    frame = pl.DataFrame({"names": same_names, "class": classes, "row": rows})
    frame = frame.with_columns(repeat=pl.col("row").cum_count().over("names", "class"))
    return codes_of(frame.select(pl.col("row").min().over("names", "repeat")).to_series().to_numpy())
