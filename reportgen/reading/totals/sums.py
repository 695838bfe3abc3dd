"""The arithmetic that finds rows which add up other rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from reportgen.sample import Flags, Floats, Integers

MOST_LEVELS = 7  # of subtotals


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
