"""Leaves out the totals that are labelled and exact, and asks about any other row that is a sum."""

import re
from collections.abc import Sequence

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.reading.cells import Cells
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.totals import search
from reportgen.reading.totals.summable import SummaryTable, summary_table, summed
from reportgen.reading.totals.sums import MOST_LEVELS, FoundTotals, adjacent_totals, block_totals
from reportgen.reading.totals.words import STATISTIC, SUBTOTAL, has_totals_word, is_blank, is_totals_word
from reportgen.reading.values.spelling import fold, tidy
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Flags, Integers

TOTALS_ROW = "a totals row"

_IS_SUM = "equals the sum of other rows"
_ASK_ABOUT_ONE = "Give --totals drop if it is a total, or --totals keep if it is data."
_ASK_ABOUT_SEVERAL = (
    "Give --totals drop if all of these are totals, or --totals keep if all are data. "
    "If only some are totals, delete those and give --totals keep."
)
_DELETE = (
    "Delete the totals, and any other row that counts cases again, such as an average. "
    "If every row is data, give --totals keep."
)
_ROWS_LISTED = 12
_MOST_BANDS = 100
_FEWEST_CASES = 20  # smaller counts resemble a total too often by chance


def leave_out_totals(cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns) -> None:
    """Leave out the totals, or ask about them. `names` are the columns that say what each row is."""
    if wanted.totals == "keep":
        return
    finder = _TotalsFinder(cells, names, wanted)
    if wanted.labels:
        finder.leave_out_totals_of_classes()
    if table := summary_table(cells, names, wanted):
        finder.leave_out_totals_of_rows(table)


class _TotalsFinder:
    def __init__(self, cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns) -> None:
        self.cells, self.names, self.wanted = cells, names, wanted

    def leave_out_totals_of_classes(self) -> None:
        """Leave out rows such as (North, Total), which add up a group's positives and negatives."""
        label, in_use = self.cells.texts[self.wanted.labels[0]], self.cells.rows.in_use
        says_total, is_unlabelled = label.where(is_totals_word), label.where(is_blank)
        marked = (says_total | is_unlabelled) & in_use
        self._drop(np.flatnonzero(block_totals(summed(self.cells, self.wanted), marked).rows))
        self._ask(np.flatnonzero(says_total & in_use), "looks like a total")
        for column in self.names:
            self._drop(np.flatnonzero(is_unlabelled & column.where(has_totals_word)))
        if len(label.found(in_use & ~is_unlabelled)) > 2:  # a third class may be Total in another language
            counts = summed(self.cells, self.wanted)
            marked = in_use & (label.codes == np.bincount(label.codes, counts.sizes).argmax())
            self._ask(np.flatnonzero(block_totals(counts, marked).rows), _IS_SUM)

    def leave_out_totals_of_rows(self, table: SummaryTable) -> None:
        are_counts = bool(self.wanted.counts)
        if totals := search.labelled_totals(table, are_counts=are_counts):
            self._settle(table, [totals], blank_is_enough=True)
        elif not table.lists_cases and (choices := search.other_totals(table, are_counts=are_counts)):
            self._settle(table, choices)
        elif totals := search.inexact_totals(table):
            self._ask(table.places_of(totals.rows), "is close to the sum of other rows")
        else:
            # Among amounts, or the counts of many different scores, chance sums are everywhere.
            has_many_scores = self.wanted.scores and len(table.counts) > _MOST_BANDS
            any_name = are_counts and not (has_many_scores or table.lists_cases)
            choices = search.subtotals(table, any_name=any_name)
            self._check_rows_left_over(table, choices[0])
            self._settle(table, choices)

    def _settle(
        self, table: SummaryTable, choices: list[FoundTotals], *, blank_is_enough: bool = False
    ) -> None:
        """Drop exact totals that are labelled as such, and ask about any others."""
        totals = choices[0]
        places = table.places_of(totals.rows)
        if len(choices) > 1:
            problem = f"{_IS_SUM}, but the counts add up in several ways, so it is unclear which are totals"
            raise self._error(places, problem, _DELETE)
        if (is_missed := (adjacent_totals(table.counts, table.says_total).members > 1) & ~totals.rows).any():
            raise self._error(
                table.places_of(is_missed), f"{_IS_SUM}, but a total counts it as data", _DELETE
            )
        labels = [table.says_total]
        if blank_is_enough and totals.members.max() > 1:  # a blank name may equal its neighbour by chance
            labels += [blank for blank in table.blanks if not blank[~totals.rows].any()]
        if np.any(labels, axis=0)[totals.rows].all():
            self._drop(places)
        else:
            self._ask(places, _IS_SUM)

    def _check_rows_left_over(self, table: SummaryTable, totals: FoundTotals) -> None:
        """Ask about an average or a total that is out of date, and refuse rows that count cases twice."""
        is_total, are_counts = totals.rows, bool(self.wanted.counts)
        is_largest = np.arange(len(is_total)) == table.largest
        own = table.counts.values[table.largest]
        others = table.counts.values[~is_largest & ~is_total].sum(axis=0)
        at = 0 if own[-1] == others[-1] else -1
        mismatch = (
            f"looks like a total, but has {own[at]:,.15g} where the other rows add up to {others[at]:,.15g}"
        )
        if is_total[table.largest]:
            if _is_counted_again(table, totals):
                raise self._error(table.places_of(is_largest), mismatch, _DELETE)
        elif _looks_like_grand_total(table, is_total, are_counts):
            if others[-1] > own[-1] or is_total.any():
                raise self._error(table.places_of(is_largest), mismatch, _DELETE)
            self._ask(table.places_of(is_largest), mismatch)
            return
        if (is_total & table.says_total).any() and (is_odd := table.says_total & ~is_total).any():
            problem = "looks like a total, but is not the sum of other rows"
            raise self._error(table.places_of(is_odd), problem, _DELETE)
        summaries = _named_summaries(table, is_total, are_counts)
        self._ask(table.places_of(summaries), "looks like a summary of the other rows")

    def _drop(self, places: Integers) -> None:
        self.cells.rows.leave_out(self.cells.rows.only(places), TOTALS_ROW, is_data=False)

    def _ask(self, places: Integers, problem: str) -> None:
        """Ask whether these rows are totals, or leave them out if the user has said so."""
        if len(places) and self.wanted.totals is None:
            raise self._error(places, problem, _ASK_ABOUT_ONE if len(places) == 1 else _ASK_ABOUT_SEVERAL)
        self._drop(places)

    def _error(self, places: Integers, problem: str, advice: str) -> InputError:
        first, *others = (places + self.cells.rows.first_row).tolist()
        names = (column.text_at(places[0]) for column in self.names if column.name not in self.wanted.labels)
        named = f" ({quoted(name)})" if (name := tidy(" ".join(names))) else ""
        rows = ", ".join(map(str, others[:_ROWS_LISTED]))
        rows += f" and {len(others) - _ROWS_LISTED:,} more" * (len(others) > _ROWS_LISTED)
        also = f" The same goes for {'row' if len(others) == 1 else 'rows'} {rows}." if others else ""
        return InputError(f"Row {first:,}{named} {problem}.{also} {advice}", option="totals", row=first)


def _is_counted_again(table: SummaryTable, totals: FoundTotals) -> bool:
    """Tell whether the rows that the largest total leaves out repeat cases that it holds."""
    top, left_over = table.largest, table.counts.values[~totals.rows & ~totals.covered]
    own, members = table.counts.values[top], totals.members[top]
    says_grand_total = table.named(lambda text: is_totals_word(text) and not SUBTOTAL.match(fold(text)))[top]
    is_sorted_pivot = len(left_over) > 1 and (left_over.sum(axis=0) == own).all()
    has_average = members > 2 and (left_over * members == own).all(axis=1).any()
    is_exceeded = says_grand_total and table.says_total.sum() == 1 and len(left_over) > 0
    return bool(is_exceeded or (own.min() >= _FEWEST_CASES and (is_sorted_pivot or has_average)))


def _looks_like_grand_total(table: SummaryTable, is_total: Flags, are_counts: bool) -> bool:
    """Tell whether the largest row is a total that was not updated, or one that repeats only some rows."""
    top, values = table.largest, table.counts.values
    own, others = values[top], values[~is_total & (np.arange(len(values)) != top)]
    if len(others) < 2:
        return False
    is_at_edge, whole = top in np.flatnonzero(~is_total)[[0, -1]], others.sum(axis=0)
    if table.named(is_totals_word)[top] and own.sum() > 1.5 * others.sum(axis=1).max():
        return True
    hints_at_total = table.named(lambda text: has_totals_word(text) or fold(text).startswith("all "))[top]
    if hints_at_total and is_at_edge and np.allclose(own, whole, 0.25):
        return True
    if not are_counts or len(others) < 3:
        return False
    # It may add up the first few rows, as "Top 30%" does, or all but one, or a pivot that was sorted.
    levels = np.arange(2, min(MOST_LEVELS, len(others) // 2) + 1)[:, None]
    sums = np.vstack([whole - others, np.cumsum(others, axis=0)[2:], whole / levels])
    is_near = is_at_edge and np.allclose(own, whole, 0.05)
    return bool(
        own.min() >= _FEWEST_CASES and (is_near or (len(others) > 3 and (sums == own).all(axis=1).any()))
    )


def _named_summaries(table: SummaryTable, is_total: Flags, are_counts: bool) -> Flags:
    """Flag the rows with a name such as Average that hold the average of the others."""
    is_named = table.named(lambda text: is_totals_word(text) or STATISTIC.fullmatch(fold(text))) & ~is_total
    if not 0 < is_named.sum() <= len(is_named) / 3:
        return is_named & False
    values = table.counts.values
    average = values[~is_named & ~is_total].mean(axis=0)
    fits = np.isclose(values, average, 0.01, 0.5 * are_counts).all(axis=1)
    return np.asarray(is_named & (fits | table.named(lambda text: re.match("grand|sub", fold(text)))))
