"""Writes conditions in plain words and as standard SQL.

The SQL is exact for any value. The words are exact for the values that the training rows had, and leave out
what would only matter for other values.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.counting.group_counts import SelectionRule
from reportgen.grouping.conditions import Among, Between, Condition, Region, keys_of, simplified
from reportgen.reading.roles.identifiers import has_email
from reportgen.reading.roles.labels import truth_of
from reportgen.reading.values.dates import month_number
from reportgen.reading.values.edges import band_name, spelt
from reportgen.sample import Categories, Column, Dates, Floats

EVERYONE, NOBODY = "everyone", "nobody"
_ALTERNATIVES = 250  # in one pair of brackets, because databases limit the depth of an expression
_BITS = {"true": "1", "false": "0"}  # as SQLite stores them


@dataclass(frozen=True)
class NumberWords:
    has_empty: bool = True
    is_dates: bool = False
    whole: tuple[float, float] | None = None  # the least and the most, where all are whole numbers
    mostly_empty: bool = False  # within the group that is being worded

    @classmethod
    def of(cls, values: Floats, is_dates: bool) -> "NumberWords":
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        is_whole = not is_dates and not any((part > np.floor(part)).any() for part in (values[:99], values))
        return cls(bool(np.isnan(values.min())), is_dates, (least, most) if is_whole else None)

    def value(self, condition: Condition) -> str:
        assert isinstance(condition, Between)
        low, high = condition.low, condition.high
        if low >= high:
            return "empty"
        if (low, high) == (-math.inf, math.inf):
            return "not empty"
        filled = self._days(low, high) if self.is_dates else self._numbers(low, high)
        if self.mostly_empty:
            at_least = f"at least {filled.removesuffix(' or over')}"
            return f"empty (or {at_least if filled.endswith(' or over') else filled})"
        return f"{filled} (or empty)" if condition.empty and self.has_empty else filled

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
        if condition.low >= condition.high:
            return f"{name} IS NULL"
        bounds = [
            f"{name} {sign} {_text(_day(edge)) if self.is_dates else repr(float(edge)).removesuffix('.0')}"
            for sign, edge in ((">=", condition.low), ("<", condition.high))
            if math.isfinite(edge)
        ]
        filled = " AND ".join(bounds) or f"{name} IS NOT NULL"
        return f"({filled} OR {name} IS NULL)" if condition.empty else filled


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
        *others, last = (self.names[key] for key in self._in_order(keys))
        if negated and len(others) == 1:
            return f"neither {others[0]} nor {last}"
        return ("not " if negated else "") + (f"{', '.join(others)} or {last}" if others else last)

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
    return NumberWords.of(column.values, isinstance(column, Dates))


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


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
