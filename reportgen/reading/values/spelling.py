"""Decides when two texts are the same value, how to show that value, and how to sort values."""

import datetime
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

EMPTY = "(empty)"
MISSING = frozenset(
    {"", ".", "nan", "n/a", "na", "null", "#n/a", "#na", "<na>", "nat", "\\n", "#nv", "#null!"}
)

_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u200e\u200f\ufeff"))
# Exactly three zeros are left alone: 1.000 may be a thousand.
_WHOLE_WITH_DECIMALS = re.compile(r"(-?(?:0|[1-9]\d*))[.,](?:0{1,2}|0{4,})")
# This matches an exponent as spreadsheets write it. A code such as 12E3 is not a number.
_SCIENTIFIC = re.compile(r"-?[0-9](\.[0-9]{1,14})?[eE][+-][0-9]{2}")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_DIGITS = re.compile(r"(\d{1,30})", re.ASCII)


def text_of(cell: object) -> str:
    """Write a cell of any type as a text file would hold it."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, float):
        return "" if cell != cell else str(cell + 0.0).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return str(cell.replace(tzinfo=None)).removesuffix(" 00:00:00")
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    # calamine's error cells print as objects.
    return str(getattr(cell, "value", "") if type(cell).__name__ == "CellError" else cell)


def tidy(text: str) -> str:
    """Remove extra spaces, invisible characters and a trailing `.0` from a text.

    >>> tidy("  New   York "), tidy("1.0"), tidy("007")
    ('New York', '1', '007')
    """
    plain = " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())
    if _SCIENTIFIC.fullmatch(plain):
        return text_of(float(plain))
    whole = _WHOLE_WITH_DECIMALS.fullmatch(plain)
    return whole[1] if whole else plain


@lru_cache(maxsize=2**16)  # the search for totals asks several things of each name
def fold(text: str) -> str:
    """Return a form of the text that ignores case, extra spaces, Unicode form and a trailing `.0`."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def folded_words(name: str) -> str:
    """Fold a column name, with spaces between the words of a camel-case name.

    >>> folded_words("CumBads")
    'cum bads'
    """
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def is_missing(text: str) -> bool:
    return fold(text) in MISSING


def plain_number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def natural_order(folded: str) -> tuple[object, ...]:
    """Return a sort key that puts numbers first, "band 2" before "band 10", and the empty value last."""
    number = plain_number(folded)
    if number is not None:
        return (0, number, folded)
    parts = [int(part) if place % 2 else part for place, part in enumerate(_DIGITS.split(folded))]
    return (1 if folded else 2, parts, folded)


def commonest(spellings: Mapping[str, int]) -> str:
    """Return the spelling with the most rows, tidied. The alphabet breaks a tie, so row order cannot."""
    rows: Counter[str] = Counter()
    for spelling, count in spellings.items():
        rows[tidy(spelling)] += count
    return min(rows, key=lambda spelling: (-rows[spelling], spelling))


def spellings_of(values: Sequence[str], places: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """Map each value to its spellings in the data, leaving out values that are only spelt as shown."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for text in sorted(places):
        texts[values[places[text]]].append(text)
    return {value: tuple(each) for value, each in texts.items() if each != [value]}


def merge_spellings(found: Mapping[str, int]) -> tuple[tuple[str, ...], dict[str, int]]:
    """Return the distinct values in natural order, and the position of each text among them.

    >>> merge_spellings({"b": 1, " A": 1, "a": 2, "": 1})
    (('a', 'b', '(empty)'), {'a': 0, ' A': 0, 'b': 1, '': 2})
    """
    alike: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for text in sorted(found, reverse=True):
        alike[fold(text)][text] = found[text]
    order = sorted(alike, key=natural_order)
    values = [commonest(alike[folded]) for folded in order]
    if "" in alike:
        values = [f'"{value}"' if value == EMPTY else value or EMPTY for value in values]
    return tuple(values), {text: place for place, folded in enumerate(order) for text in alike[folded]}
