"""Searches for totals, by arithmetic alone.

`pivots` and `rollups` give every reading in which whole levels of totals account for all the rows, so they
miss none, however small the counts. `tried` and `guesses` are for the rest.
"""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from reportgen.reading.totals.sums import DEEPEST, UNLIKELY, FoundTotals, SummableRows, combined
from reportgen.sample import Flags, Integers

_MOST_LARGEST = 16


def pivots(rows: SummableRows) -> Iterator[FoundTotals]:
    """Blocks of neighbouring rows. Under a total with two more levels in it, the rows add up to twice it."""

    def peeled(places: Integers, blocks: Integers, levels: int, members: Integers) -> Iterator[FoundTotals]:
        for order, outer in ((places, blocks), (places[::-1], blocks[::-1])):
            if not rows.starts_with_total(order, levels):  # which spares most tables the rest
                continue
            runs, heads, at = rows.runs(order, times=levels), np.zeros(len(order), np.bool_), 0
            runs[outer[np.arange(len(order)) + runs] != outer] = 0
            while at < len(order) and runs[at]:
                heads[at], at = True, at + runs[at] + 1
            if at == len(order):
                found = members.copy()
                found[order[heads]] = runs[heads] // levels
                inner = order[~heads], np.cumsum(heads, dtype=np.int64)[~heads]
                yield from peeled(*inner, levels - 1, found) if levels > 1 else [FoundTotals(found)]

    none = np.zeros(len(rows), np.int64)
    for order, levels in product(rows.orders, range(1, DEEPEST)):
        yield from peeled(order, none, levels, none)


def rollups(rows: SummableRows) -> Iterator[FoundTotals]:
    """Rows in any order, as from SQL's ROLLUP and CUBE. Some of the largest row's names then mean "all"."""
    if not rows.keys:
        return
    keys, sizes = np.column_stack(rows.keys), np.abs(rows.counts[:, : rows.measures]).sum(axis=1)
    # Where a real group has the same names as a total, it is the smaller of the two.
    by_size, is_largest = np.argsort(-sizes, kind="stable"), np.zeros(len(rows), np.bool_)
    is_largest[by_size[np.unique(combined(rows.keys, len(rows))[by_size], return_index=True)[1]]] = True
    choices = sorted(product((True, False), repeat=len(rows.keys)), key=sum, reverse=True)[:-1]

    def readings(top: int) -> Iterator[FoundTotals]:
        is_same = keys == keys[top]
        for means_all in map(np.array, choices):
            totals = is_same[:, means_all].any(axis=1) & is_largest
            under_top = rows.counts[is_same[:, ~means_all].all(axis=1) & ~totals]
            if rows.fit(np.array([top]), under_top.sum(axis=0)).all():
                yield from _checked(rows, keys, is_same & means_all, totals)

    for top in np.flatnonzero(is_largest & (sizes == sizes.max()))[:_MOST_LARGEST]:
        yield from islice(readings(top), 1)  # a cube also adds up along fewer of its columns


def _checked(rows: SummableRows, keys: Integers, says_all: Flags, totals: Flags) -> Iterator[FoundTotals]:
    members, covered = np.zeros(len(rows), np.int64), totals.copy()
    for pattern in np.unique(says_all[totals], axis=0):
        codes = combined(list(keys.T[~pattern]), len(rows))
        places = np.flatnonzero(totals & (says_all == pattern).all(axis=1))
        sums = np.array([np.bincount(codes, column * ~totals) for column in rows.counts.T], float).T
        members[places] = np.bincount(codes, ~totals)[codes[places]]
        if not (rows.fit(places, sums[codes[places]]).all() and members[places].all()):
            return
        covered |= np.isin(codes, codes[places])
    yield FoundTotals(members, int((~covered).sum()))


def tried(rows: SummableRows, suspects: Flags) -> FoundTotals:
    """Which suspects add up the other rows just above or below them."""
    members, covered = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.bool_)
    at, ways = np.arange(len(rows)), []
    for order in _both_ways(rows):
        counted = ~suspects[order]
        ends, so_far = at + rows.runs(order, counted) * ~counted, np.cumsum(counted)
        ways.append((order, ends, so_far[ends] - so_far))
    # A total that fits on both sides still has only one. It takes the side that most of the others do.
    for order, ends, counts in sorted(ways, key=lambda way: -np.count_nonzero(way[2])):
        is_new = (counts > 0) & (members[order] == 0)
        members[order[is_new]] = counts[is_new]
        covered[order] |= ~suspects[order] & (np.maximum.accumulate(ends * is_new) >= at.clip(1))
    return FoundTotals(members, int((~covered & (members == 0)).sum()))


def guesses(rows: SummableRows, *, with_pairs: bool = False, levels: int = DEEPEST) -> Iterator[FoundTotals]:
    """The rows that add up their neighbours on one side, then also those that add up what is left."""
    for first in _both_ways(rows):
        suspects, orders = np.zeros(len(rows), np.bool_), [first]
        for _ in range(levels):
            more = np.zeros_like(suspects)
            for order in orders:
                left = order[~suspects[order]]
                more[left] |= rows.runs(left) > (0 if with_pairs and order is first else 1)
            if not more.any():
                break
            suspects, orders = suspects | more, _both_ways(rows)
            yield (found := tried(rows, suspects))
            if rows.odds(found) < -UNLIKELY:
                break


def _both_ways(rows: SummableRows) -> list[Integers]:
    return [order[::way] for order in rows.orders for way in (-1, 1)]
