"""Decides which rows of a summary table to test as totals, starting from what their names say."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from reportgen.reading.totals.summable import SummaryTable
from reportgen.reading.totals.sums import (
    FoundTotals,
    adjacent_totals,
    block_totals,
    combined,
    exact_sums,
    pivot_totals,
    rollup_totals,
)
from reportgen.reading.totals.words import is_blank, is_totals_word
from reportgen.reading.values.spelling import fold
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Flags

_MOST_COLUMNS, _MOST_WORDS, _MOST_TIES = 6, 4, 8
_SHORT_TABLE = 30  # rows


def labelled_totals(table: SummaryTable, *, are_counts: bool) -> FoundTotals | None:
    """Find totals that have a blank name or a word for "all", and that add up every other row."""
    adjacent = (adjacent_totals(table.counts, marked) for marked in _labelled_rows(table))
    in_any_language = _rollups_under_largest_row(table) if are_counts else ()
    found = [each for each in chain(adjacent, _rollups(table), in_any_language) if each.cover_all]
    return max(found, key=lambda each: table.counts.sizes[each.rows].sum(), default=None)


def other_totals(table: SummaryTable, *, are_counts: bool) -> list[FoundTotals]:
    """Find totals under any name that add up every other row. Several results mean that it is unclear."""
    counts = table.counts
    if not np.ptp(counts.values, axis=0).any():  # equal rows would pair off as totals of each other
        return []
    markings = _marked_rows(table) if are_counts else []
    for marked in markings:
        if (found := adjacent_totals(counts, marked)).cover_all:
            return [found]
    # One amount is too often the sum of two others by chance.
    pivots = (each for each in pivot_totals(counts) if are_counts or each.members.max() > 2)
    blocks = (block_totals(counts, marked) for marked in markings)
    return _distinct(pivots) or [each for each in blocks if each.members.max() > 1][:1]


def inexact_totals(table: SummaryTable) -> FoundTotals | None:
    """Find labelled totals that are a little out. Small counts are spared, since they would always fit."""
    counts = table.counts
    slack = counts.slack + (counts.sizes[:, None] >= 20) * (1 + 0.002 * np.abs(counts.values))
    return labelled_totals(replace(table, counts=replace(counts, slack=slack)), are_counts=False)


def subtotals(table: SummaryTable, *, any_name: bool) -> list[FoundTotals]:
    """Find the totals of only some rows, if any. Several results mean that it is unclear which they are."""
    if not any_name:
        return [_marked_subtotals(table, [table.says_total])]
    known = _marked_subtotals(table, _marked_rows(table))
    choices = _distinct(exact_sums(table.counts, known, above_first=each) for each in (True, False))
    if any(_could_be_subtotals(table, each.rows) for each in choices):
        return choices
    return [_marked_subtotals(table, _labelled_rows(table))]


def _marked_subtotals(table: SummaryTable, markings: Iterable[Flags]) -> FoundTotals:
    """Return the largest of the sets of marked rows in which every row adds up its neighbours."""
    counts = table.counts
    known = FoundTotals(np.zeros(len(counts), np.int64), np.zeros(len(counts), np.bool_))
    for marked in markings:
        found = adjacent_totals(counts, marked)
        all_add_up = (found.rows == marked).all() and found.members.max() > 1
        if all_add_up and counts.sizes[found.rows].sum() > counts.sizes[known.rows].sum():
            known = found
    return known


def _could_be_subtotals(table: SummaryTable, is_sum: Flags) -> bool:
    """Tell whether any of these sums is worth asking about.

    A sum that shares its names with a row of labelled cases is one more such row. A long table is full
    of small sums, so there a sum must hold more cases than any other row, or than the table has rows.
    """
    sizes, is_candidate = table.counts.sizes, is_sum
    if table.has_labels:
        names = combined([column.codes for column in table.names], len(sizes))
        is_candidate = is_sum & ~np.isin(names, names[~is_sum])
        if names.max() + 1 < len(names):  # where names repeat, a row with one class is a single case
            is_candidate &= np.bincount(table.row_of) > 1
    least = min(len(sizes), sizes[~is_sum].max()) if len(sizes) > _SHORT_TABLE else 0
    return bool((sizes[is_candidate] > least).any())


def _distinct(found: Iterable[FoundTotals]) -> list[FoundTotals]:
    return list({each.rows.tobytes(): each for each in found}.values())


def _labelled_rows(table: SummaryTable) -> list[Flags]:
    """List the rows with a word such as Total, alone and together with each column's blank names."""
    markings = [table.says_total, *(table.says_total | blank for blank in table.blanks if blank.any())]
    return [marked for marked in markings if marked.any() and not marked.all()]


def _marked_rows(table: SummaryTable) -> list[Flags]:
    """List those sets of rows, and then the sets that may share a word for Total in another language."""
    markings, two_largest = _labelled_rows(table), np.argsort(-table.counts.sizes)[:2].tolist()
    for column in table.names:
        words = [word for row in two_largest for word in column.text_at(row).split()[:_MOST_WORDS]]
        markings += [_with_word(table, word) for word in dict.fromkeys(words)]
        markings.append(column.codes == np.bincount(column.codes, table.counts.sizes).argmax())
    is_training = table.named(lambda text: fold(text) in ("train", "training"))  # often exactly half
    return [marked for marked in markings if (marked & ~is_training).any() and not marked.all()]


def _with_word(table: SummaryTable, word: str) -> Flags:
    return table.named(lambda text: word in text.split())


def _rollups(table: SummaryTable) -> Iterator[FoundTotals]:
    """Yield the totals of a rollup in which "all" is a blank name or a word such as Total."""
    if columns := _rollup_columns(table) or table.names[-1:]:
        keys = np.column_stack([column.codes for column in columns])
        says_all = np.column_stack([each.where(is_blank) | each.where(is_totals_word) for each in columns])
        if says_all[table.counts.sizes == table.counts.sizes.max()].any():
            yield rollup_totals(table.counts, keys, says_all)
            if not (has_all := says_all.any(axis=0)).all():  # another column may number the levels
                yield rollup_totals(table.counts, keys[:, has_all], says_all[:, has_all])


def _rollups_under_largest_row(table: SummaryTable) -> Iterator[FoundTotals]:
    """Yield the totals of a rollup in any language, taking the largest row's names to mean "all"."""
    if len(columns := _rollup_columns(table)) > 1:
        keys, sizes = np.column_stack([column.codes for column in columns]), table.counts.sizes
        for top in np.flatnonzero(sizes == sizes.max())[:_MOST_TIES]:
            found = rollup_totals(table.counts, keys, says_all := keys == keys[top])
            if (found.rows == says_all.any(axis=1)).all() and found.members.max() > 1:
                yield found


def _rollup_columns(table: SummaryTable) -> Sequence[TextColumn]:
    """List the columns that put rows together, which a constant or a row number does not."""
    return [each for each in table.names if 1 < len(np.unique(each.codes)) < len(each.codes)][:_MOST_COLUMNS]
