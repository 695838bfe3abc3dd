"""Totals that stand next to the rows that they add up."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from reportgen.reading.totals.sums import DEEPEST, UNLIKELY, FoundTotals, SummableRows
from reportgen.sample import Flags, Integers


def pivots(rows: SummableRows) -> Iterator[FoundTotals]:
    """Every reading in which whole levels account for all the rows, so that small counts hide none.

    With two levels, the rows under an outer total add up to twice its counts.
    """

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


def guesses(rows: SummableRows, *, levels: int = DEEPEST) -> Iterator[FoundTotals]:
    """The rows that add up their neighbours on one side, then also those that add up what is left."""
    for first in _both_ways(rows):
        suspects, orders = np.zeros(len(rows), np.bool_), [first]
        for _ in range(levels):
            more = np.zeros_like(suspects)
            for order in orders:
                left = order[~suspects[order]]
                more[left] |= rows.runs(left) > 1
            if not more.any():
                break
            suspects, orders = suspects | more, _both_ways(rows)
            yield (found := tried(rows, suspects))
            if rows.odds(found) < -UNLIKELY:
                break


def _both_ways(rows: SummableRows) -> list[Integers]:
    return [order[::way] for order in rows.orders for way in (-1, 1)]
