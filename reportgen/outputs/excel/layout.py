"""Decides where each block goes on its sheet, and how wide the columns are."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest

from reportgen.formulas.cells import Cell
from reportgen.outputs.excel.addresses import Addresses, Place
from reportgen.outputs.excel.measuring import WIDEST_TEXT, column_width, needs_a_line, text_width
from reportgen.outputs.excel.sheets import WORKINGS, shown_by
from reportgen.report.blocks import Block, Charts, Contents, Facts, Figures, Sentence, Table
from reportgen.report.charts import Chart
from reportgen.report.description import Section

CHART_ROWS = 16
KEY_WIDTH = 56  # of a line in a legend, without its name
TEXT_WIDTH, CHARTS_WIDTH, FULL_WIDTH = 720, 800, 1000
NOTE_WIDTH = 400
FIRST_ROW = 3  # under the title, the red line and the guide
LONG_TABLE = 25
# The first sheet has two halves. Each holds a label, a value and a note, or two tiles, or one chart.
SUMMARY_WIDTHS = (184, 80, 236) * 2
SUMMARY_TILES = (range(2), range(2, 3), range(3, 5), range(5, 6))


@dataclass(frozen=True)
class Placement:
    block: Block
    title_row: int
    row: int  # of the block's own first row
    end: int  # the row after it
    spans: Sequence[range]  # the sheet's columns that each tile or column takes; for figures, those of a row


@dataclass(frozen=True)
class Sheet:
    section: Section
    placements: tuple[Placement, ...]
    widths: tuple[int, ...]
    is_summary: bool

    @property
    def name(self) -> str:
        return self.section.name

    @property
    def width(self) -> int:
        return sum(self.widths)

    @property
    def end(self) -> int:
        return max((each.end for each in self.placements), default=FIRST_ROW)

    @property
    def chart_width(self) -> int:
        return min(self.width, FULL_WIDTH) // 2

    def width_of(self, span: range) -> int:
        return sum(self.widths[span.start : span.stop])

    def text_span(self, column: int) -> range:
        """Return the columns for a line of text: all that follow, or on a wide sheet as many as a screen
        shows.
        """
        reach = self.column_at(FULL_WIDTH)[0] + 1 if self.width > 1.3 * FULL_WIDTH else len(self.widths)
        return range(column, max(reach, column + 1))

    def column_at(self, x: int) -> tuple[int, int]:
        """Return the column that holds a distance from the left, and how far into that column it lies."""
        starts = [0, *accumulate(self.widths)]
        column = bisect_right(starts, x) - 1
        return column, x - starts[column]


def lay_out(section: Section, listed: int, addresses: Addresses, is_summary: bool) -> Sheet:
    """Place a section's blocks one under another. `listed` is how many rows a list of contents has."""
    blocks, placements, row = section.blocks, list[Placement](), FIRST_ROW
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        title_row = placements[-1].title_row if _is_beside(block) else row
        start = placements[-1].row if _is_beside(block) else title_row + bool(block.title)
        placement = Placement(
            block, title_row, start, start + _height(block, listed), _spans(block, is_summary)
        )
        placements.append(placement)
        _record_addresses(placement, section.name, addresses)
        row = max(row, placement.end + _gap(block, following))
    widths = SUMMARY_WIDTHS if is_summary else _widths(blocks, section.name)
    return Sheet(section, tuple(placements), widths, is_summary)


def chart_rows(block: Charts) -> list[list[Chart]]:
    rows: list[list[Chart]] = []
    for chart in block.charts:
        if rows and len(rows[-1]) == 1 and not chart.is_wide and not rows[-1][0].is_wide:
            rows[-1].append(chart)
        else:
            rows.append([chart])
    return rows


def chart_height(block: Charts) -> int:
    """Return a height in rows, with room for a legend of long names."""
    legends = (sum(KEY_WIDTH + 6 * len(each.name) for each in chart.series) for chart in block.charts)
    return CHART_ROWS + max(legends, default=0) // (FULL_WIDTH // 2)


def _is_beside(block: Block | None) -> bool:
    return isinstance(block, Figures) and block.beside


def _spans(block: Block, is_summary: bool) -> Sequence[range]:
    if isinstance(block, Figures):
        left = len(SUMMARY_WIDTHS) // 2 if block.beside else 0
        return (
            SUMMARY_TILES[: len(block.cells)]
            if block.tiles
            else [range(left + at, left + at + 1) for at in range(3)]
        )
    if not isinstance(block, Table):
        return ()
    # On the first sheet, the first column takes all the room that the others leave.
    first = max(len(SUMMARY_WIDTHS) - len(block.columns) + 1, 1) if is_summary else 1
    return [range(first), *(range(first + at, first + at + 1) for at in range(len(block.columns) - 1))]


def _height(block: Block, listed: int) -> int:
    match block:
        case Figures():
            return 3 if block.tiles else len(block.cells)
        case Facts():
            return len(block.items)
        case Table():
            return 1 + len(block) + bool(block.totals)
        case Charts():
            return chart_height(block) * len(chart_rows(block))
        case Contents():
            return listed
    return 1


def _gap(block: Block, following: Block | None) -> int:
    """Sentences run on, a note stays with what it is about, and a title brings its own space."""
    is_text = isinstance(following, Sentence) and (isinstance(block, Sentence) or following.tone != "body")
    is_tiles = isinstance(following, Figures) and following.tiles
    runs_on = is_text or is_tiles or isinstance(following, Facts) or isinstance(block, Charts | Sentence)
    return 0 if runs_on or following is None or following.title else 1


def _record_addresses(placement: Placement, sheet: str, addresses: Addresses) -> None:
    block, row = placement.block, placement.row
    for at, placed in enumerate(shown_by(block)):
        if isinstance(block, Sentence):
            addresses.put(placed, Place(sheet, row, 0))
        elif isinstance(block, Figures) and not block.tiles:
            addresses.put(placed, Place(sheet, row + at, placement.spans[1].start))
        else:
            table = block if isinstance(block, Table) else None
            addresses.put(placed, Place(sheet, row + 1, placement.spans[at].start, table))


def _widths(blocks: Sequence[Block], sheet: str) -> tuple[int, ...]:
    """Give each column the width that its widest block needs, and add columns for sentences and charts."""
    widths = [max(needs) for needs in zip_longest(*(_needs(block, sheet) for block in blocks), fillvalue=0)]
    least = TEXT_WIDTH
    if any(isinstance(block, Charts | Facts) for block in blocks):
        least = CHARTS_WIDTH
    if any(isinstance(block, Figures) for block in blocks):
        least = max(least, sum(widths[:2]) + NOTE_WIDTH)
    spare = least - sum(widths)
    further = math.ceil(spare / WIDEST_TEXT)
    return (*widths, *([max(spare // further, 8)] * further if spare > 0 else []))


def _needs(block: Block, sheet: str) -> list[int]:
    match block:
        case Table():
            widths = [column_width(column, block) for column in block.columns]
            return [min(each, 110) for each in widths] if sheet == WORKINGS else widths
        case Figures():
            shown: list[Cell] = [
                cell for cell in block.cells if not cell.cell_group and not needs_a_line(cell)
            ]
            values = [cell.format.show(cell.value) for cell in shown]
            return [
                text_width([cell.label for cell in block.cells], 380),
                max(text_width([*values, ""], 220), 100),
            ]
        case Facts():
            return [text_width([term for term, _ in block.items], 380)]
    return []
