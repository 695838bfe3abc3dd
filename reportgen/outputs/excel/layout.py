"""Decides where each block goes on its sheet, how wide the columns are, and how the sheet prints."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, zip_longest
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Call, Expr, RowRange
from reportgen.outputs.excel.sheets import ABOUT, WORKINGS, key_of, shown_by
from reportgen.report.blocks import Block, Chart, Charts, Contents, Facts, Figures, Sentence, Table
from reportgen.report.description import Section

# The sizes of text, estimated in pixels

LINE = 20
CHARACTER = 7  # a digit of the body font; most letters are narrower
LETTER = 5.6
HEADER_CHARACTER = 6.2
WIDEST_TEXT, NARROWEST = 320, 52
LONGEST_VALUE = 22  # characters


def lines_for(text: str, width: int, character: float = 6.3) -> int:
    return max(math.ceil(_length(text) * character / max(width - 16, 1)), 1)


def header_lines(label: str, width: int) -> int:
    """Count the lines of a header. Its column is narrow, so it matters where the words break."""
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
        return max(min(math.ceil(longest * LETTER) + 20, WIDEST_TEXT), words + 11, in_three_lines)
    numbers = np.append(column.value, table.totals[column].value if column in table.totals else np.nan)
    finite = numbers[np.isfinite(numbers)]
    shown = [column.format.show(each) for each in (finite.min(initial=0), finite.max(initial=0), np.nan)]
    # An edit can make numbers longer. They then shrink to fit, and never show as ####.
    return max((max(map(len, shown)) + 1) * CHARACTER + 10, words, min(in_three_lines, 110), NARROWEST)


def _length(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (character >= "\u2e80") for character in text)


# The addresses of cells and columns, and their names in formulas

LONGEST_NAME = 18  # of one that is made from a label
SHORTEST_START = 11  # characters that a title may add to a name
_BARE_SHEET_NAME = re.compile("[A-Z][a-z]{3,}")
_FILLER = re.compile("the|an?|of|in|is|it|as|at|that|to|if|was|are|for|each|true|false")


@dataclass(frozen=True)
class Place:
    sheet: str
    row: int  # counted from 0; for a column, the row of its first value
    column: int
    table: Table | None = None


class Addresses:
    def __init__(self) -> None:
        self._places: dict[Expr, Place] = {}
        self._names: dict[Expr, str] = {}
        self._keys: dict[int, Column | None] = {}
        self.names: dict[str, str] = {}  # each defined name, with its address

    def put(self, placed: Placed, place: Place) -> None:
        if placed in self._places:
            raise ValueError(f"{placed.label!r} is placed twice")
        self._places[placed] = place
        if placed.name is not None and not isinstance(placed, Column):
            self.name_of(placed)

    def __contains__(self, placed: Expr) -> bool:
        return placed in self._places

    def __getitem__(self, placed: Expr) -> Place:
        return self._places[placed]

    def key_of(self, table: Table | None) -> Column:
        """Return the column that numbers a table's rows."""
        assert table is not None
        if id(table) not in self._keys:
            self._keys[id(table)] = key_of(table)
        key = self._keys[id(table)]
        assert key is not None, f"The table {table.title!r} has no column of row numbers"
        return key

    def has_name(self, placed: Expr) -> bool:
        return placed in self._names

    def name_of(self, placed: Expr) -> str:
        """Return the name of a cell or column, and define it if this is its first use."""
        assert isinstance(placed, Placed), "Only a cell or a column can be referred to"
        if placed not in self._names:
            self._names[placed] = self.define(placed.name or self._made_name(placed), self.range_of(placed))
        return self._names[placed]

    def define(self, wanted: str, address: str) -> str:
        name, repeats = wanted, 1
        while name in self.names:
            repeats += 1
            name = f"{wanted}_{repeats}"
        self.names[name] = address
        return name

    def _made_name(self, placed: Placed) -> str:
        """Make a name from the label. Where that says too little, the block's title goes before it."""
        place, name = self[placed], _words_of(placed.label, LONGEST_NAME) or "figure"
        if isinstance(placed, Column) and placed.is_key:
            name = "no"
        if place.table is not None and place.table.names:
            return place.table.names.format(name if name == "no" else placed.key or name)
        if "_" in name:
            return name
        # A single word could also be taken for a function or for a column's letters.
        title = placed.cell_group if place.table is None else place.table.title
        room = max(LONGEST_NAME - len(name), SHORTEST_START)
        return f"{_words_of(title, room) or _words_of(place.sheet, room) or 'sheet'}_{name}"

    def range_of(self, part: Expr, seen_from: str | None = None) -> str:
        """Return the absolute address of a cell, a column or some of a column's rows."""
        whole = part.operands[0] if isinstance(part, RowRange) else part
        place = self[whole]
        rows = range(place.row, place.row + rows_of(whole))
        rows = rows[part.which] if isinstance(part, RowRange) else rows
        return prefix(place.sheet, seen_from) + absolute_range(
            (rows[0], place.column), (rows[-1], place.column)
        )


def _words_of(text: str, room: int) -> str:
    """Join the first telling words of a text, as many as fit."""
    words = [word for word in re.findall("[a-z]+", text.lower()) if not _FILLER.fullmatch(word)]
    while len(words) > 1 and len("_".join(words)) > room:
        words.pop()
    return "_".join(words)[:room]


def rows_of(placed: Expr) -> int:
    return len(placed) if isinstance(placed, Column) else 1


def absolute_range(*corners: tuple[int, int]) -> str:
    return ":".join(f"${xl_col_to_name(column)}${row + 1}" for row, column in dict.fromkeys(corners))


def prefix(sheet: str, seen_from: str | None = None) -> str:
    if sheet == seen_from:
        return ""
    return f"{sheet}!" if _BARE_SHEET_NAME.fullmatch(sheet) else f"'{sheet}'!"


# The places of blocks on a sheet

CHART_ROWS = 16
KEY_WIDTH = 56  # of a line in a legend, without its name
TEXT_WIDTH, CHARTS_WIDTH, FULL_WIDTH = 720, 800, 1000
NOTE_WIDTH = 400
WIDEST_NUMBERS, WIDEST_SECOND_COLUMN = 180, 228  # the second column often holds names too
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
        """Return the columns that a line of text may run over. On a wide sheet, they fill one screen."""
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
    """Return how many empty rows follow a block. Sentences, notes and titles need none before them."""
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
    for table in (block for block in blocks if isinstance(block, Table) and sheet != ABOUT):
        for at, column in enumerate(table.columns):
            if at and not column.format.is_text:  # another table's text wraps, and does not stretch it
                most = WIDEST_SECOND_COLUMN if at == 1 else WIDEST_NUMBERS
                widths[at] = min(widths[at], max(most, column_width(column, table)))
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


# Scrolling and printing

A4 = 9
# Inside the margins, in pixels, on whichever of A4 and Letter is smaller that way.
PORTRAIT, LANDSCAPE = (745, 950), (1005, 690)
WIDE, TOO_WIDE = 1150, 1450
SQUEEZE = 1.4  # a sheet this much too tall is printed smaller, and not on a second page
SMALL_PRINT, EMPTY_COLUMN = 1100, 64
FOOTER = "&L&9&A&C&9{remark}&R&9Page &P of &N"
IN_PART = "A supporting sheet: only its first rows are printed"


def set_up(worksheet: Any, sheet: Sheet, heights: Mapping[int, int]) -> None:
    """Set how a sheet scrolls, and print it one page wide with no chart or short table cut in two."""
    if sheet.name == ABOUT:  # it ends with the list of live checks, which is of no use on paper
        sheet = replace(sheet, placements=sheet.placements[:-1])
    rows = sheet.end
    tops = [0, *accumulate(heights.get(row, LINE) for row in range(rows))]
    # The workings start with single figures, far narrower than the tables that are not printed.
    columns = sheet.text_span(0) if sheet.name == WORKINGS else range(len(sheet.widths))
    width = sheet.width_of(columns)
    squeeze = 2 if sheet.is_summary else SQUEEZE
    paper = _paper(width, tops[-1], squeeze)
    fits = tops[-1] < squeeze * _room(paper, max(width, FULL_WIDTH))
    in_part = sheet.section.supporting and not fits
    # Empty columns make a long, narrow sheet print as small as the others, and so on fewer pages.
    empty = 0 if fits or in_part else max((SMALL_PRINT - width) // EMPTY_COLUMN, 0)
    room = _room(paper, width + empty * EMPTY_COLUMN)

    worksheet.set_paper(A4)
    if paper is LANDSCAPE:
        worksheet.set_landscape()
    worksheet.set_margins(left=0.25, right=0.25, top=0.45, bottom=0.6)
    worksheet.set_footer(FOOTER.format(remark=IN_PART if in_part else ""))
    worksheet.fit_to_pages(1, int(fits or in_part))
    if in_part:
        printed = sum(1 for top in tops[1:] if top < room)
        worksheet.print_area(0, 0, printed - 1, columns[-1])
    elif empty or sheet.name == ABOUT:
        worksheet.print_area(0, 0, rows - 1, columns[-1] + empty)
    if (table := _main_table(sheet)) is not None:
        if not (fits or in_part):
            worksheet.repeat_rows(table.row)
        if table.end - table.row > LONG_TABLE:
            worksheet.freeze_panes(table.row + 1, 0)
    elif not (fits or in_part):
        worksheet.set_h_pagebreaks(list(_breaks(sheet, tops, room))[:1000])


def _room(paper: tuple[int, int], width: int) -> float:
    """Return how much of a sheet's height goes on a page."""
    return paper[1] * max(width / paper[0], 1)


def _paper(width: int, height: int, squeeze: float) -> tuple[int, int]:
    """Choose upright paper, unless the sheet is very wide, or is wide and fits on one page sideways."""
    if width <= WIDE:
        return PORTRAIT
    return LANDSCAPE if width > TOO_WIDE or height < squeeze * _room(LANDSCAPE, width) else PORTRAIT


def _main_table(sheet: Sheet) -> Placement | None:
    """Return the table whose header should stay in sight: a sheet's only table, if it stands first."""
    tables = [each for each in sheet.placements if isinstance(each.block, Table)]
    return tables[0] if len(tables) == 1 and tables[0] is sheet.placements[0] else None


def _breaks(sheet: Sheet, tops: list[int], room: float) -> Iterator[int]:
    page_top = 0.0
    for first, end in _unbreakable(sheet):
        if tops[end] - page_top > room and first > sheet.placements[0].title_row:
            page_top = tops[first]
            yield first
        page_top += (tops[end] - page_top) // room * room


def _unbreakable(sheet: Sheet) -> Iterator[tuple[int, int]]:
    """Return the runs of rows that must share a page.

    A note stays with the block above it, and any other sentence with the block below.
    """
    pieces: list[tuple[int, int]] = []
    leads_on = False
    for each in sheet.placements:
        block = each.block
        if isinstance(block, Charts):
            rows = range(each.row, each.end, chart_height(block))
            pieces += ((row, row + rows.step) for row in rows)
        elif pieces and (leads_on or (isinstance(block, Sentence) and block.tone == "note")):
            pieces[-1] = pieces[-1][0], max(pieces[-1][1], each.end)
        else:
            pieces.append((each.title_row, each.end))
        leads_on = isinstance(block, Sentence) and block.tone != "note"
    return iter(pieces)
