"""Where each block goes on its sheet."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from reportgen.formulas.cells import Cell
from reportgen.frozen import frozen
from reportgen.outputs.excel.addresses import Addresses
from reportgen.outputs.excel.answers import shown_by
from reportgen.outputs.excel.grid import GUTTER, Need, shared_grid
from reportgen.outputs.excel.measuring import WIDEST_TEXT, column_width, needs_a_line, text_width
from reportgen.report.blocks import Block, Charts, Contents, Facts, Figures, Sentence, Table
from reportgen.report.charts import Chart
from reportgen.report.description import Section

CHART_WIDTH, CHART_ROWS, PINNED_CHART_ROWS = 480, 17, 13
KEY_WIDTH = 56  # of a line in a legend, without its name
FULL_WIDTH = 2 * CHART_WIDTH
TEXT_WIDTH = 720
NOTE_WIDTH = 400
FIRST_ROW = 3  # under the title, the guide and a gap
LONG_TABLE = 25


@frozen
class Placement:
    block: Block
    title_row: int
    row: int  # of the block's own first row
    end: int  # the row after it
    spans: Sequence[range]  # for each column of a table, and each tile, the sheet's columns that it takes


@frozen
class Sheet:
    section: Section
    placements: tuple[Placement, ...]
    widths: tuple[int, ...]

    @property
    def name(self) -> str:
        return self.section.name

    @property
    def width(self) -> int:
        return sum(self.widths)

    def width_of(self, span: range) -> int:
        return sum(self.widths[span.start : span.stop])

    def text_span(self, column: int) -> range:
        """For a line of text: to the last column, or on a very wide sheet as far as a screen shows."""
        reach = self.column_at(FULL_WIDTH)[0] + 1 if self.width > 1.3 * FULL_WIDTH else len(self.widths)
        return range(column, max(reach, column + 1))

    def column_at(self, x: int) -> tuple[int, int]:
        """The column that holds a distance from the left, and how far into it that is."""
        starts = [0, *accumulate(self.widths)]
        column = bisect_right(starts, x) - 1
        return column, x - starts[column]


def lay_out(section: Section, listed: int, addresses: Addresses) -> Sheet:
    """`listed` is how many rows a list of contents has."""
    bands = _bands(section.blocks)
    widths, spans = shared_grid([_needs(band) for band in bands])
    placements, row = [], FIRST_ROW
    followers = [*(band[0] for band in bands[1:]), None]
    for band, taken, following in zip(bands, spans, followers, strict=True):
        start = row + any(block.title for block in band)
        for block in band:
            count = len(shown_by(block))
            own, taken = taken[:count], taken[count + 1 :]
            placements.append(Placement(block, row, start, start + _height(block, listed), own))
            _address(placements[-1], section.name, addresses)
        if not is_beside(band[0]):
            row = max(each.end for each in placements[-len(band) :]) + _gap(band[-1], following)
    return Sheet(section, tuple(placements), _with_room(widths, section.blocks))


def is_beside(block: Block) -> bool:
    """Whether these are charts to the right of everything else."""
    return isinstance(block, Charts) and block.beside


def chart_rows(block: Charts) -> list[list[Chart]]:
    if block.pinned or block.beside:
        return [list(block.charts)] if block.pinned else [[each] for each in block.charts]
    rows: list[list[Chart]] = []
    for chart in block.charts:
        if rows and len(rows[-1]) == 1 and not chart.is_wide and not rows[-1][0].is_wide:
            rows[-1].append(chart)
        else:
            rows.append([chart])
    return rows


def chart_height(block: Charts) -> int:
    """In rows, with room for a legend of long names."""
    if block.pinned:
        return PINNED_CHART_ROWS
    legends = (sum(KEY_WIDTH + 6 * len(each.name) for each in chart.series) for chart in block.charts)
    return CHART_ROWS + max(legends, default=0) // CHART_WIDTH


def rows_for(cell: Cell) -> int:
    """A long text has its note under it."""
    return 1 + (cell.note != "" and needs_a_line(cell))


def figure_rows(figures: Figures, first: int) -> list[tuple[int, Cell]]:
    return list(zip(accumulate(map(rows_for, figures.cells), initial=first), figures.cells, strict=False))


def _bands(blocks: Sequence[Block]) -> list[list[Block]]:
    """The blocks that stand side by side."""
    bands: list[list[Block]] = []
    for block in blocks:
        if isinstance(block, Table) and block.beside and bands and isinstance(bands[-1][-1], Table):
            bands[-1].append(block)
        else:
            bands.append([block])
    return bands


def _height(block: Block, listed: int) -> int:
    match block:
        case Figures():
            return 3 if block.tiles else sum(map(rows_for, block.cells))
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
    """Sentences run on, and a note stays with what it is about."""
    if isinstance(block, Charts):
        return int(not block.pinned and not isinstance(following, Sentence))
    runs_on = isinstance(following, Sentence) and (isinstance(block, Sentence) or following.tone == "note")
    return 0 if runs_on or (isinstance(following, Facts) and not following.title) else 1


def _address(placement: Placement, sheet: str, addresses: Addresses) -> None:
    block, row = placement.block, placement.row
    if isinstance(block, Figures) and not block.tiles:
        for at, cell in figure_rows(block, row):
            addresses.put(cell, sheet, at, 1)
    else:
        for placed, span in zip(shown_by(block), placement.spans, strict=True):
            addresses.put(placed, sheet, row + 1, span.start)


def _needs(band: Sequence[Block]) -> list[Need]:
    match block := band[0]:
        case Table():
            tables = [_table_needs(each) for each in band if isinstance(each, Table)]
            return [need for needs in tables for need in (Need(GUTTER), *needs)][1:]
        case Figures() if block.tiles:
            return [Need(FULL_WIDTH // len(block.cells), may_span=True)] * len(block.cells)
        case Figures():
            shown = [cell for cell in block.cells if not cell.topic and not needs_a_line(cell)]
            values = [cell.format.show(cell.value) for cell in shown]
            labels = [cell.label for cell in block.cells]
            return [Need(text_width(labels, 380)), Need(max(text_width([*values, ""], 220), 132))]
        case Facts():
            return [Need(text_width([term for term, _ in block.items], 380))]
    return []


def _table_needs(table: Table) -> list[Need]:
    """Merged cells get in the way of typing and of copying a long table."""
    is_plain = len(table) > LONG_TABLE or any(column.entry for column in table.columns)
    return [
        Need(column_width(column, table), may_span=column.format.is_text and at > 0 and not is_plain)
        for at, column in enumerate(table.columns)
    ]


def _with_room(widths: Sequence[int], blocks: Sequence[Block]) -> tuple[int, ...]:
    """Further columns give sentences, notes and charts their room. One too wide for a page would be cut."""
    least = TEXT_WIDTH
    if any(isinstance(block, Charts | Facts) and not is_beside(block) for block in blocks):
        least = FULL_WIDTH
    if any(isinstance(block, Figures) and not block.tiles for block in blocks):
        least = max(least, sum(widths[:2]) + NOTE_WIDTH)
    spare = least - sum(widths)
    further = math.ceil(spare / WIDEST_TEXT)
    return (*widths, *([max(spare // further, GUTTER)] * further if spare > 0 else []))
