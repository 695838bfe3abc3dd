"""Defines the conditions that a group sets on one column.

Every value, even an empty or a new one, either meets a condition or does not.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from reportgen.frozen import frozen
from reportgen.reading.values.spelling import EMPTY, fold
from reportgen.sample import Categories, Column, Flags, Integers


@frozen
class Between:
    """Requires a number or a day to be at least `low` and less than `high`."""

    column: str
    low: float = -math.inf
    high: float = math.inf
    empty: bool = False  # whether an empty cell meets it

    def __and__(self, other: "Condition") -> "Between":
        assert isinstance(other, Between)
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Between(self.column, low, high, self.empty and other.empty)

    def holds(self, column: Column, rows: Integers) -> Flags:
        assert not isinstance(column, Categories)
        values = column.values.take(rows)
        if self.empty:  # NaN fails every comparison
            return ~((values < self.low) | (values >= self.high))
        return (values >= self.low) & (values < self.high)


@frozen
class Among:
    """Requires one of some categories or, if `negated`, none of them. `key_of` gives their keys."""

    column: str
    keys: frozenset[str]
    negated: bool = False

    def __and__(self, other: "Condition") -> "Among":
        assert isinstance(other, Among)
        if self.negated and other.negated:
            return Among(self.column, self.keys | other.keys, negated=True)
        listed, second = (other, self) if self.negated else (self, other)
        return Among(self.column, listed.keys - second.keys if second.negated else listed.keys & second.keys)

    def holds(self, column: Column, rows: Integers) -> Flags:
        assert isinstance(column, Categories)
        meets = np.array([(key in self.keys) != self.negated for key in keys_of(column.values)])
        return meets.take(column.codes.take(rows))


Condition = Between | Among
Region = tuple[Condition, ...]  # all of them hold, and each is on a column of its own


def merged(conditions: Iterable[Condition]) -> Region:
    """Combine the conditions that are on the same column, so that each column has one."""
    by_column: dict[str, Condition] = {}
    for each in conditions:
        by_column[each.column] = by_column[each.column] & each if each.column in by_column else each
    return tuple(by_column.values())


def key_of(value: str) -> str:
    """Return a key that is the same however a file spells the category. An empty cell has the key ""."""
    return "" if value == EMPTY else EMPTY if value == f'"{EMPTY}"' else fold(value)


@lru_cache(maxsize=64)
def keys_of(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(key_of, values))
