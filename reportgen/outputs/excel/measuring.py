"""Estimates how many pixels wide and tall things must be to show in full."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Call, Expr
from reportgen.report.blocks import Table

LINE = 20
CHARACTER = 7  # a digit of the body font; most letters are narrower
LETTER = 5.6
HEADER_CHARACTER = 6.2
WIDEST_TEXT, NARROWEST = 320, 52
LONGEST_VALUE = 22  # characters


def lines_for(text: str, width: int, character: float = 6.3) -> int:
    return max(math.ceil(_length(text) * character / max(width - 16, 1)), 1)


def header_lines(label: str, width: int) -> int:
    """Headers are few words in narrow columns, so where the words break matters."""
    room, lines, used = (width - 8) / HEADER_CHARACTER, 1, 0
    for word in label.split():
        if used and used + 1 + _length(word) > room:
            lines, used = lines + 1, 0
        used += _length(word) + bool(used)
        lines, used = lines + int(used // (room + 1)), int(used % (room + 1))
    return lines


def longest_wording(text: Expr) -> str:
    """Estimate the longest wording that an edit could give a live text."""
    if isinstance(text, Placed):
        return longest_wording(text.content)
    if isinstance(text, Call) and text.operation in ("when", "choose"):
        return max(map(longest_wording, text.operands[1:]), key=len)
    if isinstance(text, Call) and text.operation == "join":
        return "".join(map(longest_wording, text.operands))
    if isinstance(text, Call) and text.operation == "look_up":
        return max((each for each in text.operands[0].value if isinstance(each, str)), key=len, default="")
    return text.value if isinstance(text.value, str) else "0,000"


def needs_a_line(cell: Cell) -> bool:
    """Test whether a cell holds a text, such as a rule, that is too long to stand before its note."""
    return cell.format.is_text and cell.entry is None and _length(longest_wording(cell)) > LONGEST_VALUE


def text_width(texts: Sequence[str], most: int) -> int:
    return min(max(map(_length, texts)) * CHARACTER + 16, most)


def column_width(column: Column, table: Table) -> int:
    words = math.ceil(max(map(_length, column.label.split() or [""])) * HEADER_CHARACTER) + 8
    in_three_lines = min(math.ceil(_length(column.label) * HEADER_CHARACTER / 2.5) + 10, WIDEST_TEXT)
    if column.format.is_text:
        longest = max(_length(column.format.show(each)) for each in column.value)
        return max(min(math.ceil(longest * LETTER) + 20, WIDEST_TEXT), words + 6, in_three_lines)
    numbers = np.append(column.value, table.totals[column].value if column in table.totals else np.nan)
    finite = numbers[np.isfinite(numbers)]
    shown = [column.format.show(each) for each in (finite.min(initial=0), finite.max(initial=0), np.nan)]
    # An edit can make numbers longer. They then shrink to fit, and never show as ####.
    return max((max(map(len, shown)) + 1) * CHARACTER + 10, words, min(in_three_lines, 110), NARROWEST)


def _length(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (character >= "\u2e80") for character in text)
