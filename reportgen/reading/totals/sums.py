"""A table whose rows may add up others, and how unlikely it is that they do so by chance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.frozen import frozen
from reportgen.sample import Flags, Floats, Integers

UNLIKELY = np.log(200)
DEEPEST = 8  # levels of totals
_ROUNDED_FROM, _FEW = 20, 6


def combined(keys: Sequence[Integers], rows: int) -> Integers:
    """A code from 0 for each combination."""
    codes = np.zeros(rows, np.int64)
    for key in keys:
        codes = np.unique(codes * (int(key.max()) + 1) + key, return_inverse=True)[1]
    return codes


def codes_of(values: Floats) -> Integers:
    return np.unique(values, return_inverse=True)[1]


@frozen
class FoundTotals:
    """One way to read a table."""

    members: Integers  # for each row, how many others it adds up: none, unless it is a total
    left_over: int = 0  # rows that are in no total

    @property
    def totals(self) -> Flags:
        return self.members > 0

    @property
    def is_complete(self) -> bool:
        return not self.left_over


@frozen
class SummableRows:
    counts: Floats  # a row for each row, none all zero, in steps of the last digit written
    slack: Floats  # how far each cell may be from a sum
    measures: int  # the columns after these must add up too, but prove nothing
    keys: Sequence[Integers]  # a code for each name
    unnamed: Sequence[Flags]  # where each of those is blank, or only says total
    orders: Sequence[Integers]  # in which a total may stand next to its rows
    are_alike: bool  # nearly all rows of a class hold the same counts, so that their runs add up to anything
    classes: Integers | None = None  # by which the second order sorts them
    is_exact: bool = True

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def sizes(self) -> Floats:
        return self.counts[:, self.measures - 1]

    def rounded(self) -> "SummableRows":
        """Allows for sums that are a little out, except small ones, which would then nearly always fit."""
        is_large = np.abs(self.sizes[:, None]) >= _ROUNDED_FROM
        return replace(self, slack=self.slack + is_large * (1 + 0.002 * np.abs(self.counts)), is_exact=False)

    def fit(self, places: Integers | Flags, sums: Floats) -> Flags:
        return np.asarray((np.abs(sums - self.counts[places]) <= self.slack[places]).all(axis=1))

    def sums_by(self, codes: Integers, counted: Flags | bool = True) -> Floats:
        """A row for each code."""
        return np.array([np.bincount(codes, each * counted) for each in self.counts.T], float).T

    def starts_with_total(self, places: Integers, times: int) -> bool:
        last = self.counts[places[1:], self.measures - 1].cumsum() / times - self.sizes[places[0]]
        return bool((np.abs(last) <= self.slack[places[0], self.measures - 1]).any())

    def runs(self, places: Integers, counted: Flags | bool = True, times: int = 1) -> Integers:
        """For each of these rows, how many of the next add up to so many times its own counts, if any."""
        counts = self.counts[places]
        running = np.cumsum(counts * np.reshape(counted, (-1, 1)), axis=0)
        reached, own = (each[:, : self.measures].sum(axis=1) for each in (running, counts))
        by_size = np.argsort(reached, kind="stable")
        between = (reached[by_size][1:] + reached[by_size][:-1]) / 2
        ends = by_size[np.searchsorted(between, reached + times * own, "right")]
        fits = self.fit(places, (running[ends] - running) / times)
        if self.classes is not None and np.ptp(np.sign(np.diff(places, append=places[-1:]))) > 1:
            # Out of the file's order, two classes meet only by the accident of sorting.
            last_counted = np.maximum.accumulate(np.arange(len(places)) * counted)[ends]
            fits &= self.classes[places[last_counted]] == self.classes[places]
        return np.asarray((ends - np.arange(len(places))).clip(0) * fits)

    def odds(self, found: FoundTotals) -> float:
        """Roughly the logarithm of the odds against chance. Equal neighbours are too common to count."""
        sums = np.flatnonzero(found.members > 1)
        if not len(sums):
            return 0
        counts, members, sizes = self.counts[:, : self.measures], found.members[sums], np.abs(self.sizes)
        steps = np.gcd.reduce(np.rint(np.abs(counts)).clip(max=2**62).astype(np.int64))
        # How widely each count could have missed.
        spreads = np.ones_like(counts[sums])
        spreads[:, -1] = np.maximum(sizes[sums], np.median(sizes))
        for column in range(self.measures - 1):
            expected = sizes * np.abs(counts[:, column]).sum() / max(sizes.sum(), 1)
            spreads[:, column] = np.std(counts[:, column] - expected) * np.sqrt(2 * np.pi * members)
        misses = np.log1p(spreads / np.maximum(steps, 2 * self.slack[sums, : self.measures])).sum(axis=1)
        # A few numbers that recur, as prices do, add up far more often than their digits suggest.
        _, alike, times = np.unique(counts.sum(axis=1), return_inverse=True, return_counts=True)
        recurs = (times[alike[sums]] > 2) | (times.max() > max(len(self) / 3, 2))
        odds = misses[~recurs | (members > _FEW)].sum()
        if (counts < 0).any():  # running sums then pass the same value many times
            return float(odds - (len(sums) - found.is_complete) * np.log(len(self)))
        # The search was free to choose the rows left over, or else each total and the length of its run.
        large = int((sizes >= sizes[sums].min()).sum())
        by_totals = _ways(2 * large, len(sums)) + np.log(members).sum()
        return float(odds - min(_ways(2 * len(self), found.left_over), by_totals))


def _ways(among: int, chosen: int) -> float:
    """Roughly the logarithm of the number of ways to choose."""
    return float(chosen * np.log(np.e * among / max(chosen, 1)))
