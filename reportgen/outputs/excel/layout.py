"""Where each block goes on its sheet, and how wide and tall things must be to show in full. In pixels."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from reportgen.formulas.cells import Column
from reportgen.formulas.text import plain
from reportgen.outputs.excel.formulas import Addresses
from reportgen.report.blocks import Block, Charts, Contents, Facts, Figures, Sentence, Table
from reportgen.report.charts import Chart
from reportgen.report.description import Section

LINE = 20
CHARACTER = 7  # a digit of the body font; most letters are narrower
CHART_WIDTH, CHART_ROWS = 480, 17
FULL_WIDTH = 2 * CHART_WIDTH
TEXT_WIDTH = 720
NOTE_WIDTH = 400
WIDEST_TEXT = 320
FIRST_ROW = 3  # under the title, the guide and a gap


@dataclass(frozen=True)
class Placement:
    block: Block
    title_row: int
    row: int  # of the block's own first row
    end: int  # the row after it


@dataclass(frozen=True)
class Sheet:
    name: str
    section: Section
    placements: tuple[Placement, ...]
    widths: tuple[int, ...]

    def width_from(self, column: int) -> int:
        return sum(self.widths[column:])

    def column_at(self, x: int) -> tuple[int, int]:
        """The column that holds a distance from the left, and how far into it that is."""
        starts = [0, *accumulate(self.widths)]
        column = int(np.searchsorted(starts, x, side="right")) - 1
        return column, x - starts[column]


def lay_out(sections: Sequence[Section], listed: int, addresses: Addresses) -> list[Sheet]:
    """`listed` is how many sheets a list of contents has."""
    sheets: list[Sheet] = []
    for section in sections:
        name = _sheet_name(section.name, {sheet.name.casefold() for sheet in sheets})
        blocks = section.blocks_for("workbook")
        placements, row = [], FIRST_ROW
        for block, following in zip(blocks, (*blocks[1:], None), strict=True):
            start = row + bool(block.title)
            placements.append(Placement(block, row, start, start + _height(block, listed)))
            _address(block, name, start, addresses)
            if not (isinstance(block, Charts) and block.beside):
                row = placements[-1].end + _gap(block, following)
        sheets.append(Sheet(name, section, tuple(placements), _widths(blocks)))
    return sheets


def chart_rows(charts: Sequence[Chart]) -> list[list[Chart]]:
    rows: list[list[Chart]] = []
    for chart in charts:
        if rows and len(rows[-1]) == 1 and not chart.is_wide and not rows[-1][0].is_wide:
            rows[-1].append(chart)
        else:
            rows.append([chart])
    return rows


def lines_for(text: str, width: int, character: float = 6.3) -> int:
    return max(math.ceil(_length(text) * character / max(width - 16, 1)), 1)


def header_lines(label: str, width: int) -> int:
    """Headers are few words in narrow columns, so where the words break matters."""
    room, lines, used = (width - 8) / CHARACTER, 1, 0
    for word in label.split():
        if used and used + 1 + _length(word) > room:
            lines, used = lines + 1, 0
        used += _length(word) + bool(used)
        lines, used = lines + int(used // (room + 1)), int(used % (room + 1))
    return lines


def _length(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (character >= "\u2e80") for character in text)


def _height(block: Block, listed: int) -> int:
    match block:
        case Figures():
            return 3 if block.tiles else len(block.cells)
        case Facts():
            return len(block.items)
        case Table():
            return 1 + len(block) + bool(block.totals)
        case Charts():
            return CHART_ROWS * len(chart_rows(block.charts))
        case Contents():
            return listed
    return 1


def _gap(block: Block, following: Block | None) -> int:
    """Sentences run on, and a note stays with what it is about."""
    runs_on = isinstance(following, Sentence) and (isinstance(block, Sentence) or following.tone == "note")
    return 0 if runs_on or (isinstance(following, Facts) and not following.title) else 1


def _address(block: Block, sheet: str, row: int, addresses: Addresses) -> None:
    if isinstance(block, Table):
        for at, column in enumerate(block.columns):
            addresses.put(column, sheet, row + 1, at)
    elif isinstance(block, Figures):
        for at, cell in enumerate(block.cells):
            addresses.put(cell, sheet, *((row + 1, at) if block.tiles else (row + at, 1)))


def _widths(blocks: Sequence[Block]) -> tuple[int, ...]:
    widths: list[int] = []
    least = TEXT_WIDTH
    for block in blocks:
        needed = _needed(block)
        widths = [
            max(pair) for pair in zip(widths + [0] * len(needed), needed + [0] * len(widths), strict=True)
        ]
        widths = [width for width in widths if width]
        if isinstance(block, Charts) and not block.beside:
            least = FULL_WIDTH
    if any(isinstance(block, Figures) and not block.tiles for block in blocks):
        least = max(least, sum(widths[:2]) + NOTE_WIDTH)
    if any(isinstance(block, Facts) for block in blocks):
        least = FULL_WIDTH
    # Further columns give sentences, notes and charts their room. One too wide for a page would be cut.
    spare = least - sum(widths)
    further = math.ceil(spare / WIDEST_TEXT)
    return (*widths, *([max(spare // further, 24)] * further if spare > 0 else []))


def _needed(block: Block) -> list[int]:
    match block:
        case Table():
            return [_column_width(column, block, first=at == 0) for at, column in enumerate(block.columns)]
        case Figures() if block.tiles:
            return [FULL_WIDTH // len(block.cells)] * len(block.cells)
        case Figures():
            values = [cell.format.show(cell.value) for cell in block.cells]
            return [
                _text_width([cell.label for cell in block.cells], 380),
                max(_text_width(values, 220), 150),
            ]
        case Facts():
            return [_text_width([term for term, _ in block.items], 380)]
    return []


def _text_width(texts: Sequence[str], most: int) -> int:
    return min(max(map(_length, texts)) * CHARACTER + 16, most)


def _column_width(column: Column, table: Table, first: bool) -> int:
    if column.format.is_text:
        content = _text_width([column.format.show(each) for each in column.value], WIDEST_TEXT)
    else:
        numbers = np.append(column.value, table.totals[column].value if column in table.totals else np.nan)
        finite = numbers[np.isfinite(numbers)]
        shown = [column.format.show(each) for each in (finite.min(initial=0), finite.max(initial=0), np.nan)]
        # An edit can make numbers longer, and a column that shows only dashes now must hold them too.
        content = max(max(map(len, shown)) + 3, 0 if len(finite) else 13) * CHARACTER + 14
    words = _text_width(column.label.split() or [""], WIDEST_TEXT) + 10
    in_two_lines = min(_length(column.label) * CHARACTER // 2 + 16, WIDEST_TEXT)
    return max(content, words, in_two_lines, 112 if column.shading == "bar" else 60 if first else 76)


def _sheet_name(wanted: str, taken: set[str]) -> str:
    name = re.sub(r"[^\w ,.()-]|[^\x00-\uffff]", "_", wanted)
    candidate, repeats = plain(name, 31).strip(), 1
    while candidate.casefold() in taken:
        repeats += 1
        candidate = f"{name[:26].strip()} {repeats}"
    return candidate
