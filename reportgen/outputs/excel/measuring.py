"""How wide and tall things must be to show in full. In pixels."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Call, Expr
from reportgen.report.blocks import Table

LINE = 20
CHARACTER = 7  # a digit of the body font; most letters are narrower
BOLD_CHARACTER = 6.5
WIDEST_TEXT = 320
EVEN_WIDTH = 92  # holds nearly any column of numbers, with its header on up to three lines
LONGEST_VALUE, LONG_HEADER = 22, 36  # characters


def lines_for(text: str, width: int, character: float = 6.3) -> int:
    return max(math.ceil(_length(text) * character / max(width - 16, 1)), 1)


def header_lines(label: str, width: int) -> int:
    """Headers are few words in narrow columns, so where the words break matters."""
    room, lines, used = (width - 10) / BOLD_CHARACTER, 1, 0
    for word in label.split():
        if used and used + 1 + _length(word) > room:
            lines, used = lines + 1, 0
        used += _length(word) + bool(used)
        lines, used = lines + int(used // (room + 1)), int(used % (room + 1))
    return lines


def longest_wording(text: Expr) -> str:
    """About the longest that an edit could make a live text."""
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
    """Whether it is a text, such as a rule, that is too long to stand between its label and its note."""
    return cell.format.is_text and cell.entry is None and _length(longest_wording(cell)) > LONGEST_VALUE


def text_width(texts: Sequence[str], most: int) -> int:
    return min(max(map(_length, texts)) * CHARACTER + 16, most)


def column_width(column: Column, table: Table) -> int:
    if column.format.is_text:
        content = text_width([column.format.show(each) for each in column.value], WIDEST_TEXT) + 8
    else:
        numbers = np.append(column.value, table.totals[column].value if column in table.totals else np.nan)
        finite = numbers[np.isfinite(numbers)]
        shown = [column.format.show(each) for each in (finite.min(initial=0), finite.max(initial=0), np.nan)]
        # An edit can make numbers longer, and a column that shows only dashes now must hold them too.
        content = max(max(map(len, shown)) + 3, 0 if len(finite) else 11) * CHARACTER + 14
    words = text_width(column.label.split() or [""], WIDEST_TEXT) + 10
    in_lines = min(_length(column.label) * CHARACTER * 2 // 5 + 24, WIDEST_TEXT)
    if not column.format.is_text and _length(column.label) < LONG_HEADER:
        in_lines = min(in_lines, EVEN_WIDTH)
    return max(content, words, in_lines, EVEN_WIDTH if column.shading == "bar" else 56)


def _length(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (character >= "\u2e80") for character in text)
