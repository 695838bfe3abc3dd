"""Sets how a sheet scrolls, and prints it one page wide with no chart or short table cut in two."""

from collections.abc import Iterator, Mapping
from itertools import accumulate, takewhile
from typing import Any

from reportgen.outputs.excel.layout import FULL_WIDTH, LONG_TABLE, Placement, Sheet, chart_height
from reportgen.outputs.excel.measuring import LINE
from reportgen.outputs.excel.sheets import WORKINGS
from reportgen.report.blocks import Charts, Sentence, Table

A4 = 9
# Inside the margins, in pixels, on whichever of A4 and Letter is smaller that way.
PORTRAIT, LANDSCAPE = (745, 950), (1005, 690)
WIDE, TOO_WIDE = 1150, 1450
SQUEEZE = 1.4  # a sheet this much too tall is printed smaller, and not on a second page
SMALL_PRINT, EMPTY_COLUMN = 1100, 64
FOOTER = "&L&9&A&C&9{remark}&R&9Page &P of &N"
IN_PART = "A supporting sheet: only its first rows are printed"


def set_up(worksheet: Any, sheet: Sheet, heights: Mapping[int, int]) -> None:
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
        printed = sum(1 for _ in takewhile(room.__gt__, map(float, tops[1:])))
        worksheet.print_area(0, 0, printed - 1, columns[-1])
    elif empty:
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
    """A note stays with the block above it, and any other sentence with the block below."""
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
