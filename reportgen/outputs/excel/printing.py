"""How a sheet scrolls and prints: one page wide, with no chart or short table cut in two."""

from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.outputs.excel.layout import CHART_ROWS, CHART_WIDTH, LINE, Sheet
from reportgen.report.blocks import Charts, Table

A4 = 9
# Inside the margins, in pixels, on whichever of A4 and Letter is smaller that way.
PORTRAIT, LANDSCAPE = (700, 930), (1020, 640)
LONG_TABLE = 25


def set_up(worksheet: Any, sheet: Sheet, heights: Mapping[int, int], one_page: bool) -> None:
    def height(first: int, end: int) -> int:
        return sum(heights.get(row, LINE) for row in range(first, end))

    beside = any(isinstance(each.block, Charts) and each.block.beside for each in sheet.placements)
    width = sheet.width_from(0) + (CHART_WIDTH + 16 if beside else 0)
    is_landscape = width > 1150
    page_width, page_height = LANDSCAPE if is_landscape else PORTRAIT
    room = page_height * max(width / page_width, 1)
    whole = height(0, max(each.end for each in sheet.placements))

    worksheet.set_paper(A4)
    if is_landscape:
        worksheet.set_landscape()
    worksheet.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
    worksheet.set_footer("&L&9&A&R&9Page &P of &N")
    fits = (one_page and whole < 2 * room) or whole < 1.25 * room
    worksheet.fit_to_pages(1, int(fits))

    only = sheet.placements[0]
    if len(sheet.placements) == 1 and isinstance(only.block, Table):
        worksheet.repeat_rows(only.row)
        if len(only.block) > LONG_TABLE:
            worksheet.freeze_panes(only.row + 1, 0)
    elif not fits:
        breaks, used = [], height(0, only.title_row)
        pieces = list(_unbreakable(sheet))
        for (first, end), following in zip(pieces, [*pieces[1:], pieces[-1]], strict=True):
            if used + height(first, end) > room and first > only.title_row:
                breaks.append(first)
                used = 0
            used = (used + height(first, max(end, following[0]))) % int(room + LINE)
        worksheet.set_h_pagebreaks(breaks[:1000])


def _unbreakable(sheet: Sheet) -> Iterator[tuple[int, int]]:
    for each in sheet.placements:
        if not isinstance(each.block, Charts):
            yield each.title_row, each.end
        elif not each.block.beside:
            yield from ((row, row + CHART_ROWS) for row in range(each.row, each.end, CHART_ROWS))
