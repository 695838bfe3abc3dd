"""Defines the conditions that a group sets on one column, and simplifies sets of them.

Every value, even an empty or a new one, either meets a condition or does not.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from itertools import pairwise
from operator import and_, or_

import numpy as np

from reportgen.reading.values.spelling import EMPTY, fold
from reportgen.sample import Categories, Column, Flags, Integers

_MOST_SIMPLIFIED = 1000  # regions; with more, simplifying is slow, and nobody would read the result


@dataclass(frozen=True)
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


@dataclass(frozen=True)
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


class _Cells:
    """Cuts one column into the cells that some conditions tell apart, so that a condition is a set of bits.

    Bit 0 stands for an empty number, or for any category that no condition names.
    """

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.column, self.is_ordered = conditions[0].column, isinstance(conditions[0], Between)
        edges = {edge for each in conditions if isinstance(each, Between) for edge in (each.low, each.high)}
        self._bands = list(pairwise(sorted(edges | {-math.inf, math.inf})))
        keys = sorted({key for each in conditions if isinstance(each, Among) for key in each.keys})
        self._keys = {key: 2 << at for at, key in enumerate(keys)}
        self.every = (2 << len(self._bands if self.is_ordered else keys)) - 1

    def bits(self, condition: Condition | None) -> int:
        if condition is None:
            return self.every
        if isinstance(condition, Among):
            listed = sum(self._keys[key] for key in condition.keys)
            return self.every & ~listed if condition.negated else listed
        inside = (condition.low <= low and high <= condition.high for low, high in self._bands)
        return condition.empty + sum(2 << at for at, is_inside in enumerate(inside) if is_inside)

    def condition(self, bits: int) -> Condition:
        if not self.is_ordered:
            negated = bool(bits & 1)
            keys = frozenset(key for key, bit in self._keys.items() if bool(bits & bit) != negated)
            return Among(self.column, keys, negated)
        bands = [band for at, band in enumerate(self._bands) if bits & 2 << at] or [(math.inf, -math.inf)]
        return Between(self.column, bands[0][0], bands[-1][1], bool(bits & 1))

    def without_gaps(self, bits: int) -> int:
        """Add the bands between the lowest and the highest, since one condition cannot skip any."""
        bands = bits & ~1
        return bits | (1 << bands.bit_length()) - (bands & -bands) if self.is_ordered and bands else bits

    def with_one_bound(self, bits: int) -> list[int]:
        """Return a range of numbers without its lower bound, and without its upper bound."""
        ends = (2, (self.every + 1) >> 1)
        is_bounded = self.is_ordered and bits > 1 and not bits & (ends[0] | ends[1])
        return [self.without_gaps(bits | end) for end in ends] if is_bounded else []


_Box = tuple[int, ...]  # a region, as the bits of each column


def simplified(wanted: Sequence[Region], unwanted: Sequence[Region]) -> list[Region]:
    """Return a few short regions that cover all the wanted ones, and touch none of the unwanted ones.

    Each wanted region is widened as far as it can be, and those that the others then cover are dropped. So no
    region or condition of the result can be left out, though a shorter result may exist.
    """
    if len(wanted) + len(unwanted) > _MOST_SIMPLIFIED:
        return list(wanted)
    conditions = [each for region in (*wanted, *unwanted) for each in region]
    names = dict.fromkeys(each.column for each in conditions)
    columns = [_Cells([each for each in conditions if each.column == name]) for name in names]

    def box_of(region: Region) -> _Box:
        by_column = {each.column: each for each in region}
        return tuple(cells.bits(by_column.get(cells.column)) for cells in columns)

    def region_of(box: _Box) -> Region:
        pairs = zip(columns, box, strict=True)
        return tuple(cells.condition(bits) for cells, bits in pairs if bits != cells.every)

    inside, outside = list(map(box_of, wanted)), list(map(box_of, unwanted))

    @cache
    def touched(column: int, bits: int) -> int:
        return sum(1 << at for at, box in enumerate(outside) if box[column] & bits)

    def is_allowed(box: _Box) -> bool:
        return not reduce(and_, map(touched, range(len(box)), box), (1 << len(outside)) - 1)

    def loosened(box: _Box, order: Sequence[int]) -> _Box:
        """Drop whole conditions, and then single bounds, wherever that is allowed."""
        changes = [(at, columns[at].every) for at in order]
        changes += [(at, bits) for at in order for bits in columns[at].with_one_bound(box[at])]
        for at, bits in changes:
            box = wider if is_allowed(wider := (*box[:at], box[at] | bits, *box[at + 1 :])) else box
        return box

    def joined(box: _Box, others: Sequence[_Box]) -> _Box:
        for other in others:
            wider = tuple(map(_Cells.without_gaps, columns, map(or_, box, other)))
            box = wider if is_allowed(wider) else box
        return box

    chosen, left, forwards = [], inside, range(len(columns))
    while left:
        starts = (left[0], loosened(left[0], forwards), loosened(left[0], forwards[::-1]))
        options = [loosened(joined(start, left), forwards) for start in dict.fromkeys(starts)]
        rest = {box: [each for each in left if tuple(map(and_, each, box)) != each] for box in options}
        chosen.append(min(options, key=lambda box: (len(rest[box]), len(region_of(box)))))
        left = rest[chosen[-1]]
    for box in sorted(chosen, key=lambda box: -len(region_of(box))):
        others = [each for each in chosen if each != box]
        parts = (tuple(map(and_, each, box)) for each in inside)
        if all(_is_covered(part, others) for part in parts if all(part)):
            chosen = others
    return list(map(region_of, chosen))


def _is_covered(box: _Box, others: Sequence[_Box]) -> bool:
    near = [other for other in others if all(map(and_, box, other))]
    return bool(near) and all(_is_covered(part, near[1:]) for part in _parts_outside(box, near[0]))


def _parts_outside(box: _Box, other: _Box) -> Iterator[_Box]:
    for at, bits in enumerate(other):
        if box[at] & ~bits:
            yield (*map(and_, box[:at], other), box[at] & ~bits, *box[at + 1 :])


def key_of(value: str) -> str:
    """Return a key that is the same however a file spells the category. An empty cell has the key ""."""
    return "" if value == EMPTY else EMPTY if value == f'"{EMPTY}"' else fold(value)


@lru_cache(maxsize=64)
def keys_of(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(key_of, values))
