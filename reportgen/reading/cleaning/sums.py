"""Finds the rows that are sums of other rows, by arithmetic alone.

Totals are peeled off a level at a time, innermost first. A level adds up either blocks of neighbouring rows,
as in a pivot, or rows that share some names, as in SQL's ROLLUP and CUBE. Any table has a few rows that fit
by chance, but only real totals go on until a level accounts for every row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.frozen import frozen
from reportgen.sample import Flags, Floats, Integers

_DEEPEST = 8
_LONG_RUN = 20
# A level that accounts for less of the table than this is followed only if chance cannot explain it.
_PROMISING, _MOST = 0.3, 0.7
_UNLIKELY, _BEYOND_CHANCE = np.log([500, 1e5])


def combined(keys: Sequence[Integers], rows: int) -> Integers:
    """A code from 0 for each combination."""
    codes = np.zeros(rows, np.int64)
    for key in keys:
        codes = np.unique(codes * (int(key.max()) + 1) + key, return_inverse=True)[1]
    return codes


@frozen
class Level:
    totals: Integers
    members: Integers  # how many rows each of them adds up

    @property
    def rows(self) -> int:
        return int(self.members.sum()) + len(self.totals)


@frozen
class FoundTotals:
    totals: Integers
    is_complete: bool  # whether they account for every row
    surprise: float  # roughly the logarithm of the odds against chance
    is_exact: bool = True

    @property
    def is_sound(self) -> bool:
        return self.is_complete and self.is_exact


@frozen
class SummableRows:
    counts: Floats  # a row for each row, none all zero, in steps of the last digit written
    slack: Floats  # how far each cell may be from a sum
    measures: int  # the columns after these must add up too, but prove nothing
    keys: Sequence[Integers]  # a code for each name, outermost column first
    orders: Sequence[Integers]
    marks: Integers  # 2 or more for a row that is called a total, and 1 for one with a blank name
    rounded_from: float = np.inf  # a sum of several rows that is this large may be a little out

    def find_rounded(self, *, least: int) -> FoundTotals | None:
        """Allows for sums that are a little out. Small counts would then nearly always fit."""
        found = replace(self, rounded_from=least).find()
        return replace(found, is_exact=False) if found and found.is_complete else None

    def repeated_total(self, among: Flags) -> Flags:
        """A row that the others add up to several times over, as when subtotals escaped the search."""
        counts = self.counts[:, : self.measures] * among[:, None]
        place = int(counts.sum(axis=1).argmax())
        own, sums = counts[place], counts.sum(axis=0)
        times = np.rint(sums.sum() / own.sum()) if own.sum() > 0 else 0
        is_multiple = 2 < times <= min(_DEEPEST, among.sum() / 2) and (np.abs(sums - times * own) < 0.5).all()
        is_unlikely = np.log1p(np.abs(own) / self._steps).sum() > _UNLIKELY
        return np.asarray((np.arange(len(counts)) == place) & is_multiple & is_unlikely)

    @cached_property
    def _steps(self) -> Integers:
        whole = np.rint(np.abs(self.counts[:, : self.measures])).clip(max=2**62).astype(np.int64)
        return np.asarray(np.maximum(np.gcd.reduce(whole), 1))

    def find(self) -> FoundTotals | None:
        left = np.ones(len(self.counts), np.bool_)
        found, surprise = None, 0.0
        for _ in range(_DEEPEST):
            rows = int(left.sum())
            level = max(self._levels(left), key=self._merit)
            is_sure, is_complete = self._is_sure(level, left), level.rows == rows
            was_complete = found is not None and found.is_complete
            if not is_complete and (
                was_complete or not (is_sure or self._covers(level.rows, _PROMISING * rows))
            ):
                break
            left[level.totals] = False
            more = float(np.sum(self._surprises(level) + self._rarity(level)))
            surprise += max(more, 0) if was_complete else more
            if is_complete or is_sure:
                found = FoundTotals(np.flatnonzero(~left), is_complete, surprise)
            if is_complete and len(level.totals) <= len(self.orders):  # the grand total
                break
        return found

    @cached_property
    def _groupings(self) -> list[Integers]:
        """Codes for the rows that share their first names and perhaps one other, or all names but one."""
        every = range(len(self.keys))
        shared = {
            (*every[:first], *every[at : at + 1]) for at in range(len(every) + 1) for first in range(at + 1)
        }
        shared |= {(*every[:one], *every[one + 1 :]) for one in every} | {()}
        return [combined([self.keys[key] for key in keys], len(self.counts)) for keys in sorted(shared)]

    def _covers(self, rows: int, enough: float) -> bool:
        """Where one value fills a long table, its runs add up to almost anything, which shows nothing."""
        times = np.unique(self.counts[:, : self.measures].sum(axis=1), return_counts=True)[1]
        return bool(rows >= enough and times.max() <= max(len(self.counts) / 2, _LONG_RUN))

    def _rarity(self, level: Level) -> Floats:
        """One row seldom outweighs many. But signed amounts cancel, so any row could match their sum."""
        if (self.counts >= 0).all():
            return np.asarray(np.log(2) * (level.members - 2).clip(0))
        return np.where(np.isin(level.totals, (0, len(self.counts) - 1)), 0, -np.log(level.members))

    def _merit(self, level: Level) -> tuple[int, float]:
        return level.rows, float(self.marks[level.totals].sum())

    def _surprises(self, level: Level) -> Floats:
        """Of each total. Equal neighbours, and sums of round numbers, are common."""
        counts = np.abs(self.counts[:, : self.measures])
        own = counts[level.totals] / np.where(level.members[:, None] > 1, np.sqrt(self._steps), self._steps)
        odds = np.log1p(
            own / np.maximum(2 * self._slack(level.totals, level.members)[:, : self.measures], 1)
        ).sum(axis=1)
        _, alike, times = np.unique(counts.sum(axis=1), return_inverse=True, return_counts=True)
        is_common = (times[alike[level.totals]] > 6) & (level.members == 1)
        return np.asarray(np.where(is_common, 0, odds) - 1)

    def _is_sure(self, level: Level, left: Flags) -> bool:
        """Whether a level stands by itself, though it may leave rows over."""
        sums = level.members > 1
        if not sums.any():
            return False
        named = self.marks >= 2
        if named[level.totals[sums]].all() and 2 * named[level.totals].sum() >= (named & left).sum():
            return True
        if (self._surprises(level)[sums & named[level.totals]] > _UNLIKELY / 2).any():
            return True
        if sums.sum() > 2 and self._covers((level.members[sums] + 1).sum(), _MOST * left.sum()):
            return True
        is_wide = sums.sum() > 1 and self._covers(level.rows, _MOST * left.sum())
        if is_wide and self._surprises(level)[sums].sum() > _UNLIKELY / 2:
            return True
        chances = np.log(level.members[sums] * left.sum() / sums.sum()) + 2
        return bool(np.sum(self._surprises(level)[sums] - chances) > _BEYOND_CHANCE)

    def _levels(self, left: Flags) -> Iterator[Level]:
        for order in self.orders:
            yield self._blocks(order[left[order]])
            yield self._blocks(order[left[order]][::-1])
        for codes in self._groupings:
            yield self._halves(np.flatnonzero(left), codes[left])

    def _fit(self, places: Integers, sums: Floats, members: Integers) -> Flags:
        return np.asarray(
            (np.abs(sums - self.counts[places]) <= self._slack(places, members)).all(axis=1) & (members > 0)
        )

    def _slack(self, places: Integers, members: Integers) -> Floats:
        counts = np.abs(self.counts[places])
        is_rounded = (members > 1) & (counts[:, : self.measures].sum(axis=1) >= self.rounded_from)
        return np.asarray(self.slack[places] + is_rounded[:, None] * (1 + 0.002 * counts))

    def _blocks(self, places: Integers) -> Level:
        """Rows that add up those just before them, chosen so that the blocks cover the most."""
        counts = self.counts[places]
        running = np.vstack([np.zeros_like(counts[:1]), np.cumsum(counts, axis=0)])
        sizes = running[:, : self.measures].sum(axis=1)
        by_size, wanted = np.argsort(sizes, kind="stable"), 2 * sizes[:-1] - sizes[1:]
        starts = by_size[np.searchsorted((sizes[by_size][1:] + sizes[by_size][:-1]) / 2, wanted)]
        fits = self._fit(places, running[:-1] - running[starts], np.arange(len(places)) - starts)
        ends = np.flatnonzero(fits)
        worth = ends - starts[ends] + 0.3 + 0.4 * self.marks[places[ends]]
        before = np.searchsorted(ends, starts[ends]).tolist()  # how many blocks end before each starts
        best = [0.0]
        for earlier, gain in zip(before, worth.tolist(), strict=True):
            best.append(max(best[-1], best[earlier] + gain))
        chosen, last = [], len(ends)
        while last:
            is_chosen = best[last] > best[last - 1] + 1e-9
            chosen += [last - 1] * is_chosen
            last = before[last - 1] if is_chosen else last - 1
        return Level(places[ends[chosen]], ends[chosen] - starts[ends[chosen]])

    def _halves(self, places: Integers, codes: Integers) -> Level:
        """A total is half of what its group adds up to."""
        counts, sizes = self.counts[places], np.bincount(codes)
        sums = np.column_stack([np.bincount(codes, column) for column in counts.T])
        fits = np.flatnonzero(self._fit(places, sums[codes] - counts, sizes[codes] - 1))
        # Of two equal rows, the total is the one that is marked so, or is named like the other totals.
        names = [key[places[fits]] for key in self.keys]
        fellows = sum((np.bincount(each)[each] for each in names), 0 * fits)
        fits = fits[np.lexsort((-fellows, -self.marks[places[fits]]))]
        groups, first = np.unique(codes[fits], return_index=True)
        return Level(places[fits[first]], sizes[groups] - 1)
