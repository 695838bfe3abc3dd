"""Finds the rows of a summary table that add up other rows, and drops them or asks about them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product

import numpy as np
import polars as pl

from reportgen.dataset import Flags, Floats, Integers
from reportgen.errors import InputError, quoted
from reportgen.reading.column_requests import Cells, CountFromRate
from reportgen.reading.roles import RequestedColumns
from reportgen.reading.values.spelling import fold, is_missing, text_of, tidy
from reportgen.reading.values.texts import TextColumn

# Recognises the names that mark a total or another summary, in several languages.

_WORDS = (
    r"(sub[- ]?|grand ?)?tota(l|ls|le|les|al|ux)|sum|summe|suma|somme|soma|overall|gesamt\w*|insgesamt"
    r"|\w*ergebnis|zwischensumme|razem|итого|всего|合计|总计|合計|総計|(eind|sub)?totaal|totalt|(total)?summa"
    r"|total (général|general|geral)|totale (complessivo|generale)|suma końcowa|общий итог"
)
_TOTALS_WORD = re.compile(rf"\b({_WORDS})\b|^\W*(all|σ)\W*$")
STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|minimum|maximum)\W*")
OF_WHICH = re.compile(r"\W*(of which|thereof|davon|darunter|dont|waarvan|di cui|varav)\b")
SUBTOTAL = re.compile(r"sub|sous|zwischen|teil")


def has_totals_word(text: str) -> bool:
    return len(text) < 80 and _TOTALS_WORD.search(fold(text)) is not None


def is_totals_word(text: str) -> bool:
    return _TOTALS_WORD.fullmatch(fold(text).strip(" :*()")) is not None


def is_blank(text: str) -> bool:
    return is_missing(text) or not text.strip(" -–—*")


# The arithmetic that finds rows which add up other rows.

MOST_LEVELS = 7  # how deeply subtotals may be nested


def combined(keys: Sequence[Integers], rows: int) -> Integers:
    """Number the combinations of the keys from 0, and return each row's number."""
    codes = np.zeros(rows, np.int64)
    for key in keys:
        codes = np.unique(codes * (int(key.max()) + 1) + key, return_inverse=True)[1]
    return codes


def codes_of(values: Floats) -> Integers:
    return np.unique(values, return_inverse=True)[1]


@dataclass(frozen=True)
class FoundTotals:
    """The rows that were found to be totals, and the rows that they add up."""

    members: Integers  # how many rows each row adds up, which is 0 for a row of data
    covered: Flags  # the rows of data that are part of some total

    @property
    def rows(self) -> Flags:
        return self.members > 0

    @property
    def cover_all(self) -> bool:
        return bool((self.covered | self.rows).all())


@dataclass(frozen=True)
class SummableRows:
    """The numbers that a total would add up, with a row for each row of the table."""

    values: Floats  # the last column is the number of cases, or the amount
    slack: Floats  # how far each value may be from a sum and still equal it

    def __len__(self) -> int:
        return len(self.values)

    @property
    def sizes(self) -> Floats:
        return np.abs(self.values[:, -1])

    def equal(self, rows: Integers | int, sums: Floats) -> Flags:
        return np.asarray((np.abs(sums - self.values[rows]) <= self.slack[rows]).all(axis=-1))

    def run_lengths(self, order: Integers, counted: Flags | bool = True, times: int = 1) -> Integers:
        """For each row in `order`, return how many of the next rows add up to `times` its counts, or 0."""
        running = np.cumsum(self.values[order] * np.reshape(counted, (-1, 1)), axis=0)
        by_size = np.argsort(running[:, -1], kind="stable")
        midpoints = (running[by_size[1:], -1] + running[by_size[:-1], -1]) / 2
        ends = by_size[np.searchsorted(midpoints, running[:, -1] + times * self.values[order, -1], "right")]
        fits = self.equal(order, (running[ends] - running) / times)
        return np.asarray((ends - np.arange(len(order))).clip(0) * fits)


def adjacent_totals(counts: SummableRows, marked: Flags) -> FoundTotals:
    """Find the marked rows that add up the unmarked rows just above or just below them."""
    places, sides = np.arange(len(counts)), []
    for order in (places[::-1], places):
        counted = ~marked[order]
        ends, seen = places + counts.run_lengths(order, counted) * ~counted, np.cumsum(counted)
        sides.append((order, ends, seen[ends] - seen))
    members, covered = np.zeros_like(places), np.zeros_like(marked)
    # A total that fits on both sides takes the side that most of the other totals do.
    for order, ends, lengths in sorted(sides, key=lambda side: -np.count_nonzero(side[2])):
        is_new = (lengths > 0) & (members[order] == 0)
        members[order[is_new]] = lengths[is_new]
        covered[order] |= ~marked[order] & (np.maximum.accumulate(ends * is_new) >= places.clip(1))
    return FoundTotals(members, covered)


def rollup_totals(counts: SummableRows, keys: Integers, says_all: Flags) -> FoundTotals:
    """Find totals in any order, as SQL's ROLLUP writes them: (North, All) adds up every row of North.

    A real NULL looks like "all". So rows are tried from the smallest up, and those that fail are data.
    """
    is_data, members = np.asarray(~says_all.any(axis=1)), np.zeros(len(counts), np.int64)
    covered, names = np.zeros_like(is_data), combined(list(keys.T), len(counts))
    for pattern in sorted(np.unique(says_all[~is_data], axis=0), key=sum):
        choices = product(*([True, False] if each else [False] for each in pattern))
        summed_over = [np.array(each) for each in sorted(choices, key=sum, reverse=True)[:-1]]
        waiting = np.flatnonzero((says_all == pattern).all(axis=1))
        waiting = waiting[np.argsort(counts.sizes[waiting], kind="stable")]
        for _ in range(len(summed_over) + 1):
            _, firsts, times = np.unique(names[waiting], return_index=True, return_counts=True)
            is_data[waiting[firsts[times > len(summed_over)]]] = True  # too many alike to all be totals
            rows, waiting = waiting[firsts[times <= len(summed_over)]], np.delete(waiting, firsts)
            for columns in summed_over:
                if len(rows):
                    codes = combined(list(keys.T[~columns]), len(counts))
                    sums = np.column_stack([np.bincount(codes, each * is_data) for each in counts.values.T])
                    fits = counts.equal(rows, sums[codes[rows]].astype(float))
                    members[rows[fits]] = np.bincount(codes, is_data)[codes[rows[fits]]]
                    covered |= np.isin(codes, codes[rows[fits]]) & is_data
                    rows = rows[~fits]
            is_data[rows] = True
    return FoundTotals(members, covered)


def block_totals(counts: SummableRows, marked: Flags) -> FoundTotals:
    """Take all the marked rows as totals if together they hold the other rows once, or several times."""
    own, rest = counts.values[marked].sum(axis=0), counts.values[~marked].sum(axis=0)
    times = round(own[-1] / rest[-1]) if rest[-1] else 0
    if 1 <= times <= MOST_LEVELS and (np.abs(own - times * rest) <= counts.slack[marked].sum(axis=0)).all():
        return FoundTotals(marked * int(np.ceil(times * (~marked).sum() / marked.sum())), ~marked)
    return FoundTotals(marked * 0, marked & False)


def pivot_totals(counts: SummableRows) -> Iterator[FoundTotals]:
    """Yield each way to read the whole table as a pivot, without looking at any name.

    With two levels of totals, the rows under an outer total add up to twice its counts.
    """

    def peel(rows: Integers, blocks: Integers, levels: int, members: Integers) -> Iterator[FoundTotals]:
        for order, outer in ((rows, blocks), (rows[::-1], blocks[::-1])):
            lengths = counts.run_lengths(order, times=levels)
            lengths[outer[np.arange(len(order)) + lengths] != outer] = 0
            is_total, at = np.zeros(len(order), np.bool_), 0
            while at < len(order) and lengths[at]:
                is_total[at], at = True, at + lengths[at] + 1
            if at == len(order):
                found = members.copy()
                found[order[is_total]] = lengths[is_total] // levels
                inner = order[~is_total], np.cumsum(is_total, dtype=np.int64)[~is_total]
                yield from peel(*inner, levels - 1, found) if levels > 1 else [FoundTotals(found, found == 0)]

    zeros = np.zeros(len(counts), np.int64)
    for levels in range(1, MOST_LEVELS + 1):
        yield from peel(np.arange(len(counts)), zeros, levels, zeros)


def exact_sums(counts: SummableRows, known: FoundTotals, *, above_first: bool) -> FoundTotals:
    """Add to the known totals each row that is the sum of two or more rows just above or just below it."""
    members, covered = known.members.copy(), known.covered.copy()
    for step in (1, -1, 1) if above_first else (-1, 1, -1):
        data: list[int] = []
        running: list[Floats] = [np.zeros(counts.values.shape[1])]
        length_at = {0.0: 0}  # how many rows of data it takes to reach each running size
        for row in np.flatnonzero(members == 0)[::step].tolist():
            start = length_at.get(running[-1][-1] - counts.values[row, -1], len(data))
            is_sum = len(data) - start > 1 and counts.equal(row, running[-1] - running[start])
            if is_sum and not covered[[row, *data[start:]]].all():  # or a total has counted them all as data
                members[row], covered[data[start:]] = len(data) - start, True
            else:
                data.append(row)
                running.append(running[-1] + counts.values[row])
                length_at[running[-1][-1]] = len(data)
    return FoundTotals(members, covered)


# Turns a table's cells into the counts that a total would add up, and the names beside them.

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


# Decides whether to search a table for totals. A long table must first show a sign of them.

ALWAYS_SEARCHED, LARGE_SHARE = 20_000, 0.05


def may_have_totals(cells: Cells, wanted: RequestedColumns) -> bool:
    if not (columns := summed_columns(wanted)) or cells.rows.used <= ALWAYS_SEARCHED:
        return bool(columns)
    if any(has_totals_word(text) for column in cells.texts.values() for text in column.texts):
        return True
    values = cells.numbers[columns[-1]].values
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    # The first rows nearly always decide it, which avoids a copy of the whole column.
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


# Decides which rows of a summary table to test as totals, starting from what their names say.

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
    """Find labelled totals that are slightly wrong. Small counts are skipped, since they always fit."""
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


# Leaves out the totals that are labelled and exact, and asks about any other row that is a sum.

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
        if totals := labelled_totals(table, are_counts=are_counts):
            self._settle(table, [totals], blank_is_enough=True)
        elif not table.lists_cases and (choices := other_totals(table, are_counts=are_counts)):
            self._settle(table, choices)
        elif totals := inexact_totals(table):
            self._ask(table.places_of(totals.rows), "is close to the sum of other rows")
        else:
            # Among amounts, or the counts of many different scores, chance sums are everywhere.
            has_many_scores = self.wanted.scores and len(table.counts) > _MOST_BANDS
            any_name = are_counts and not (has_many_scores or table.lists_cases)
            choices = subtotals(table, any_name=any_name)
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
