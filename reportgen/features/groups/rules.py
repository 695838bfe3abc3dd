"""Defines the conditions in a group's rule, shortens a rule, and writes it in plain words and as SQL."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, reduce
from itertools import pairwise
from operator import and_, or_

import numpy as np

from reportgen.core.group_counts import SelectionRule
from reportgen.dataset import Categories, Column, Dates, Flags, Floats, Integers, Numbers
from reportgen.reading.derived_columns import has_email
from reportgen.reading.values.dates import month_number
from reportgen.reading.values.edges import band_name, spelt
from reportgen.reading.values.labels import truth_of
from reportgen.reading.values.spelling import EMPTY, fold, text_of

# Defines the conditions that a group sets on one column, and simplifies sets of them.
# Every value, even an empty or a new one, either meets a condition or does not.

_MOST_SIMPLIFIED = 1000  # regions; with more, simplifying is slow, and nobody would read the result


def missing_codes_of(column: Column) -> tuple[float, ...]:
    return column.missing_codes if isinstance(column, Numbers) else ()


def without_codes(column: Numbers | Dates) -> Floats:
    """Return the column's values, with NaN in place of each code for no value."""
    codes = missing_codes_of(column)
    return np.where(np.isin(column.values, codes), np.nan, column.values) if codes else column.values


def codes_as_empty(column: Column) -> Column:
    return Numbers(without_codes(column)) if isinstance(column, Numbers) else column


@dataclass(frozen=True)
class Between:
    """Requires a number or a day to be at least `low` and less than `high`.

    A code for no value, such as -999, is in no range. It meets the condition only if it is in `codes`.
    """

    column: str
    low: float = -math.inf
    high: float = math.inf
    empty: bool = False  # whether an empty cell meets it
    codes: frozenset[float] = frozenset()  # the codes for no value that meet it
    other_codes: frozenset[float] = frozenset()  # and those that do not

    def __and__(self, other: "Condition") -> "Between":
        assert isinstance(other, Between)
        low, high = max(self.low, other.low), min(self.high, other.high)
        codes, other_codes = self.codes & other.codes, self.other_codes | other.other_codes
        return Between(self.column, low, high, self.empty and other.empty, codes, other_codes)

    def holds(self, column: Column, rows: Integers) -> Flags:
        assert not isinstance(column, Categories)
        values = column.values.take(rows)
        if self.empty:  # NaN fails every comparison
            meets = ~((values < self.low) | (values >= self.high))
        else:
            meets = (values >= self.low) & (values < self.high)
        for code in self.codes | self.other_codes:
            meets[values == code] = code in self.codes
        return meets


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

    Bit 0 stands for an empty number, or for any category that no condition names. The codes for no value
    have the bits after those of the bands.
    """

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.column, self.is_ordered = conditions[0].column, isinstance(conditions[0], Between)
        ranges = [each for each in conditions if isinstance(each, Between)]
        edges = {edge for each in ranges for edge in (each.low, each.high)}
        self._bands = list(pairwise(sorted(edges | {-math.inf, math.inf})))
        keys = sorted({key for each in conditions if isinstance(each, Among) for key in each.keys})
        self._keys = {key: 2 << at for at, key in enumerate(keys)}
        codes = sorted({code for each in ranges for code in each.codes | each.other_codes})
        self._codes = {code: 2 << at for at, code in enumerate(codes, len(self._bands))}
        self._every_band = (2 << len(self._bands)) - 2
        self.every = (2 << len([*self._bands, *codes] if self.is_ordered else keys)) - 1

    def bits(self, condition: Condition | None) -> int:
        if condition is None:
            return self.every
        if isinstance(condition, Among):
            listed = sum(self._keys[key] for key in condition.keys)
            return self.every & ~listed if condition.negated else listed
        inside = (condition.low <= low and high <= condition.high for low, high in self._bands)
        bands = sum(2 << at for at, is_inside in enumerate(inside) if is_inside)
        return condition.empty + bands + sum(self._codes[code] for code in condition.codes)

    def condition(self, bits: int) -> Condition:
        if not self.is_ordered:
            negated = bool(bits & 1)
            keys = frozenset(key for key, bit in self._keys.items() if bool(bits & bit) != negated)
            return Among(self.column, keys, negated)
        bands = [band for at, band in enumerate(self._bands) if bits & 2 << at] or [(math.inf, -math.inf)]
        codes = frozenset(code for code, bit in self._codes.items() if bits & bit)
        other_codes = frozenset(self._codes) - codes
        return Between(self.column, bands[0][0], bands[-1][1], bool(bits & 1), codes, other_codes)

    def without_gaps(self, bits: int) -> int:
        """Add the bands between the lowest and the highest, since one condition cannot skip any."""
        bands = bits & self._every_band
        return bits | (1 << bands.bit_length()) - (bands & -bands) if self.is_ordered and bands else bits

    def with_one_bound(self, bits: int) -> list[int]:
        """Return a range of numbers without its lower bound, and without its upper bound."""
        ends = (2, 1 << len(self._bands))
        is_bounded = self.is_ordered and bits & self._every_band and not bits & (ends[0] | ends[1])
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


# Writes conditions in plain words and as standard SQL.
# The SQL is exact for any value. The words are exact for the values that the training rows had, and leave
# out what would only matter for other values.

EVERYONE, NOBODY = "everyone", "nobody"
_ALTERNATIVES = 250  # in one pair of brackets, because databases limit the depth of an expression
_BITS = {"true": "1", "false": "0"}  # as SQLite stores them


@dataclass(frozen=True)
class NumberWords:
    has_empty: bool = True
    is_dates: bool = False
    whole: tuple[float, float] | None = None  # the least and the most, where all are whole numbers
    mostly_empty: bool = False  # within the group that is being worded; a code counts as empty here
    codes: tuple[float, ...] = ()  # the codes for no value that the column has

    @classmethod
    def of(cls, column: Numbers | Dates) -> "NumberWords":
        values, is_dates = without_codes(column), isinstance(column, Dates)
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        is_whole = not is_dates and not any((part > np.floor(part)).any() for part in (values[:99], values))
        codes = tuple(code for code in missing_codes_of(column) if (column.values == code).any())
        has_empty = bool(np.isnan(column.values.min()))
        return cls(has_empty, is_dates, (least, most) if is_whole else None, codes=codes)

    def value(self, condition: Condition) -> str:
        assert isinstance(condition, Between)
        low, high = condition.low, condition.high
        also = self._outside_the_order(condition.empty, condition.codes)
        if low >= high:
            return _one_of(also or _names(condition.empty, sorted(condition.codes)))
        if (low, high) == (-math.inf, math.inf):
            others = self._outside_the_order(not condition.empty, condition.other_codes)
            return _none_of(others or _names(not condition.empty, sorted(condition.other_codes)))
        filled = self._days(low, high) if self.is_dates else self._numbers(low, high)
        if not also:
            return filled
        if self.mostly_empty:
            at_least = f"at least {filled.removesuffix(' or over')}"
            return f"{_one_of(also)} (or {at_least if filled.endswith(' or over') else filled})"
        return f"{filled} (or {_one_of(also)})"

    def _outside_the_order(self, empty: bool, codes: frozenset[float]) -> list[str]:
        """Name the empty cells and these codes, as far as the column has them."""
        return _names(empty and self.has_empty, [code for code in self.codes if code in codes])

    def _numbers(self, low: float, high: float) -> str:
        if self.whole is None:
            return band_name(low, high)
        least, most = self.whole
        first, last = np.ceil(low), np.ceil(high) - 1
        if max(first, least) == last:
            return spelt(last)
        if first == most == least + 1:
            return spelt(first)
        if math.isinf(low) or math.isinf(high) or first > last:
            return band_name(low, high)
        return f"{spelt(first)} to {spelt(last)}"

    def _days(self, low: float, high: float) -> str:
        if math.isinf(low):
            return f"before {_day(high)}"
        return f"{_day(low)} or later" if math.isinf(high) else f"{_day(low)} to {_day(high - 1)}"

    def sql(self, condition: Condition) -> str:
        assert isinstance(condition, Between)
        name = _identifier(condition.column)
        low, high = condition.low, condition.high
        bounds = [
            f"{name} {sign} {_text(_day(edge)) if self.is_dates else _number(edge)}"
            for sign, edge in ((">=", low), ("<", high))
            if math.isfinite(edge)
        ]
        # A database sees a code as a number, so a code is named wherever the bounds would misplace it.
        bounds += [
            f"{name} <> {_number(code)}" for code in sorted(condition.other_codes) if low <= code < high
        ]
        ways = [" AND ".join(bounds) or f"{name} IS NOT NULL"] if low < high else []
        ways += [f"{name} = {_number(code)}" for code in sorted(condition.codes) if not low <= code < high]
        ways += [f"{name} IS NULL"] if condition.empty else []
        return ways[0] if len(ways) == 1 else f"({' OR '.join(ways)})"


def _names(empty: bool, codes: Sequence[float]) -> list[str]:
    return ["empty"] * empty + [text_of(code) for code in codes]


def _one_of(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def _none_of(names: Sequence[str]) -> str:
    return f"neither {names[0]} nor {names[1]}" if len(names) == 2 else f"not {_one_of(names)}"


@dataclass(frozen=True)
class CategoryWords:
    names: Mapping[str, str]  # by key, in natural order: the categories of the training rows
    spellings: Mapping[str, Sequence[str]]  # by key, as the data has them

    @classmethod
    def of(cls, column: Categories) -> "CategoryWords":
        keys, rows = keys_of(column.values), np.bincount(column.codes, minlength=len(column.values))
        found = [(key, value) for key, value, count in zip(keys, column.values, rows, strict=True) if count]
        return cls(
            {key: value if key else "empty" for key, value in found},
            {key: column.spellings.get(value, (value if key else "",)) for key, value in found},
        )

    @cached_property
    def _places(self) -> dict[str, int]:
        are_months = all(month_number(key) for key in self.names if key)
        keys = sorted(self.names, key=lambda key: month_number(key) or 13) if are_months else self.names
        return {key: place for place, key in enumerate(keys)}

    def _in_order(self, keys: Iterable[str]) -> list[str]:
        return sorted(keys, key=self._places.__getitem__)

    def value(self, condition: Condition) -> str:
        assert isinstance(condition, Among)
        keys, negated = condition.keys, condition.negated
        if negated and 0 < len(self.names) - len(keys) <= len(keys) + 1:
            rest = frozenset(self.names) - keys
            if not any(map(has_email, rest)):  # a stray address among categories is never printed
                keys, negated = rest, False
        names = [self.names[key] for key in self._in_order(keys)]
        return _none_of(names) if negated else _one_of(names)

    @cached_property
    def _is_text(self) -> bool:
        """Return whether the column is surely text. A database cannot compare other types with ''."""
        return any(truth_of(key) is None and key[:1].isalpha() for key in self.names)

    @cached_property
    def _is_boolean(self) -> bool:
        return set(self.names) <= {"", *_BITS}

    def sql(self, condition: Condition) -> str:
        assert isinstance(condition, Among)
        name, negated = _identifier(condition.column), condition.negated
        texts = [text for key in self._in_order(condition.keys) for text in self.spellings[key]]
        if self._is_boolean:
            texts += sorted(_BITS[key] for key in condition.keys if key)
        literals = [_text(text) for text in texts if text or self._is_text]
        takes_null = ("" in condition.keys) != negated
        if not literals:
            return f"{name} IS NULL" if takes_null else f"{name} IS NOT NULL"
        if len(literals) == 1:
            filled = f"{name} {'<>' if negated else '='} {literals[0]}"
        else:
            filled = f"{name} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"
        return f"({filled} OR {name} IS NULL)" if takes_null else filled


ColumnWords = NumberWords | CategoryWords


def words_for(column: Column) -> ColumnWords:
    if isinstance(column, Categories):
        return CategoryWords.of(column)
    return NumberWords.of(column)


def rule_of(region: Region, words: Mapping[str, ColumnWords]) -> str:
    """Return a group's conditions in words, such as "age is under 30 and region is North"."""
    parts = [f"{each.column} is {words[each.column].value(each)}" for each in region]
    if len(parts) <= 1:
        return "".join(parts) or EVERYONE
    # Where a condition has an "or" of its own, a comma shows where it ends.
    comma = "," if any(" or " in part for part in parts) else ""
    return f"{', '.join(parts[:-1])}{comma} and {parts[-1]}"


def sql_of(regions: Sequence[Region], words: Mapping[str, ColumnWords]) -> str:
    """Return a SQL condition that holds for the rows in any of these regions."""
    each = [" AND ".join(words[part.column].sql(part) for part in region) or "1 = 1" for region in regions]
    return _any_of(each) if each else "1 = 0"


def _any_of(conditions: Sequence[str]) -> str:
    if len(conditions) > _ALTERNATIVES:
        starts = range(0, len(conditions), _ALTERNATIVES)
        return _any_of([_any_of(conditions[start : start + _ALTERNATIVES]) for start in starts])
    return (
        conditions[0] if len(conditions) == 1 else "(" + " OR ".join(f"({one})" for one in conditions) + ")"
    )


def shortest_rule(
    groups: Sequence[Sequence[Region]], words: Mapping[str, ColumnWords], selected: Iterable[int]
) -> SelectionRule:
    """Return a rule that picks the rows of the selected groups, and no row of any other group.

    `groups` holds the regions of each group. The alternatives follow the order of `selected`.
    """
    chosen = dict.fromkeys(selected)
    regions = simplified(
        [region for group in chosen for region in groups[group]],
        [region for group, own in enumerate(groups) if group not in chosen for region in own],
    )
    in_words = "; or ".join(rule_of(region, words) for region in regions)
    return SelectionRule(in_words or NOBODY, sql_of(regions, words))


def _day(days: float) -> str:
    return str(np.datetime64(int(days), "D"))


def _number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
