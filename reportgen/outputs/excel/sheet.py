"""Draws one sheet's blocks."""

from collections.abc import Sequence
from typing import Any

from xlsxwriter.utility import quote_sheetname, xl_range

from reportgen.formulas.cells import Column, Placed
from reportgen.formulas.expression import Constant, Expr, as_expression
from reportgen.formulas.formats import TEXT
from reportgen.outputs.excel.cells import CellWriter
from reportgen.outputs.excel.charts import native_chart
from reportgen.outputs.excel.formulas import Addresses
from reportgen.outputs.excel.layout import (
    CHARACTER,
    CHART_ROWS,
    CHART_WIDTH,
    FIRST_ROW,
    FULL_WIDTH,
    LINE,
    Sheet,
    chart_rows,
    header_lines,
    lines_for,
)
from reportgen.outputs.excel.styles import Styles
from reportgen.report.blocks import Charts, Contents, Facts, Figures, Sentence, Table
from reportgen.report.colours import FURTHER_COLOURS, PAPER, tint

TEXT_LINE = 18
LIVE_SLACK = 1.15  # a live sentence can grow when its figures change


class SheetWriter:
    def __init__(self, workbook: Any, sheet: Sheet, addresses: Addresses, styles: Styles) -> None:
        self._workbook, self._sheet, self._addresses, self._style = workbook, sheet, addresses, styles
        self.worksheet = workbook.add_worksheet(sheet.name)
        self.heights: dict[int, int] = {}
        self._cells = CellWriter(self.worksheet, addresses)
        self._harmless: dict[str, list[str]] = {}

    def draw(self, others: Sequence[Sheet]) -> None:
        sheet, section = self._sheet, self._sheet.section
        self.worksheet.hide_gridlines(2)
        for column, width in enumerate(sheet.widths):
            self.worksheet.set_column_pixels(column, column, width)
        self._cells.text(0, 0, section.title, self._style("title"))
        self.heights |= {0: 40, FIRST_ROW - 1: 8}
        self._across(1, 0, Constant(section.guide), "guide")
        for placement in sheet.placements:
            block, row = placement.block, placement.row
            if block.title:
                self._cells.text(placement.title_row, 0, block.title, self._style("heading"))
                self.heights[placement.title_row] = 24
            match block:
                case Sentence():
                    self._sentence(row, block)
                case Figures() if block.tiles:
                    self._tiles(row, block)
                case Figures():
                    self._figures(row, block)
                case Facts():
                    for at, (term, text) in enumerate(block.items, row):
                        self._cells.text(at, 0, term, self._style("label"))
                        self._across(at, 1, Constant(text), "label")
                case Table():
                    self._table(row, block)
                case Charts():
                    self._charts(row, block)
                case Contents():
                    self._contents(row, others)
        for row, height in self.heights.items():
            self.worksheet.set_row_pixels(row, height)
        if self._harmless:
            self.worksheet.ignore_errors({kind: " ".join(ranges) for kind, ranges in self._harmless.items()})

    def _at_least(self, row: int, lines: int, line: int = TEXT_LINE, padding: int = 4) -> None:
        self.heights[row] = min(max(self.heights.get(row, LINE), lines * line + padding), 540)

    def _across(self, row: int, column: int, text: Expr, role: str, character: float = 6.3) -> int:
        """Text from this column to the last. Merged cells never grow by themselves, so this sizes the row."""
        last, style = len(self._sheet.widths) - 1, self._style(role)
        if last > column:
            self.worksheet.merge_range(row, column, row, last, "", style)
        self._cells.content(row, column, text, TEXT, style)
        slack = 1 if isinstance(text, Constant) else LIVE_SLACK
        lines = lines_for(TEXT.show(text.value), self._sheet.width_from(column), character * slack)
        self._at_least(row, lines)
        return lines

    def _sentence(self, row: int, sentence: Sentence) -> None:
        if sentence.tone == "headline":
            self._at_least(row, max(self._across(row, 0, sentence.text, "headline", 9.4), 2), 26, 6)
        else:
            self._at_least(row, self._across(row, 0, sentence.text, sentence.tone), padding=8)

    def _value_style(self, placed: Placed, role: str) -> Any:
        changes: dict[str, Any] = {"num_format": placed.format.code, "align": "right"}
        if placed.format.is_text and isinstance(placed, Column):
            changes |= {"align": "left", "indent": 1, "text_wrap": True}
        elif placed.format.is_text and placed.topic:
            changes["align"] = "left"  # a sentence in the workings runs on into the empty cells beside it
        else:
            changes["shrink"] = (
                True  # an edit can bring a far longer number, or "Out of date", and never ####
            )
        if placed.entry is not None and placed.entry.choices is not None:
            changes["num_format"] = "@"  # a choice such as 007 must stay as it is
        return self._style("input" if placed.entry else role, **changes)

    def _figures(self, row: int, figures: Figures) -> None:
        for at, cell in enumerate(figures.cells, row):
            self._cells.text(at, 0, cell.label, self._style("label"))
            self._cells.placed(cell, self._value_style(cell, "value" if cell.topic else "figure"))
            if isinstance(cell.note, Expr) or cell.note or not cell.topic:
                self._across(at, 2, as_expression(cell.note), "beside", 5.4)
            self._at_least(at, lines_for(cell.label, self._sheet.widths[0] + 8))

    def _tiles(self, row: int, figures: Figures) -> None:
        self.heights |= {row: 26, row + 1: 36, row + 2: 26}
        for column, cell in enumerate(figures.cells):
            caption = Constant(cell.label) if cell.caption is None else cell.caption
            self._cells.content(row, column, caption, TEXT, self._style("tile label"))
            self._cells.placed(cell, self._style("tile", num_format=cell.format.code))
            note = as_expression(cell.note)
            self._cells.content(row + 2, column, note, TEXT, self._style("tile note"))
            self._at_least(row + 2, lines_for(TEXT.show(note.value), self._sheet.widths[column], 5.4), 15, 8)

    def _table(self, row: int, table: Table) -> None:
        first, last = row + 1, row + len(table)
        for at, column in enumerate(table.columns):
            side = {"align": "left", "indent": 1} if column.format.is_text else {"align": "right"}
            self._cells.text(row, at, column.label, self._style("header", **side))
            self._at_least(row, header_lines(column.label, self._sheet.widths[at]), padding=8)
            self._cells.placed(column, self._value_style(column, "value"))
            self._shade(column, first, last, at)
            if column.format.is_text:
                self._make_room(column, first, self._sheet.widths[at])
            # Codes such as 007, and running totals, would each get a green warning corner.
            kind = "number_stored_as_text" if column.format.is_text else "formula_range"
            self._harmless.setdefault(kind, []).append(xl_range(first, at, last, at))
            if column in table.totals:
                style = self._value_style(Column("", table.totals[column], column.format), "total")
                self._cells.content(last + 1, at, table.totals[column], column.format, style)
            elif table.totals:
                self._cells.text(last + 1, at, "" if at else "Total", self._style("total", **side))

    def _make_room(self, column: Column, first: int, width: int) -> None:
        """For the longest text in every row, since an edit can move it to any of them."""
        lines = max(lines_for(column.format.show(each), width, CHARACTER) for each in column.value)
        if lines > 1:
            for row in range(first, first + len(column)):
                self._at_least(row, lines)

    def _shade(self, column: Column, first: int, last: int, at: int) -> None:
        accent = self._style.accent
        if column.shading == "bar":
            rule = {
                "type": "data_bar",
                "bar_color": tint(accent, 0.68),
                "bar_solid": True,
                "bar_no_border": True,
            }
            self.worksheet.conditional_format(first, at, last, at, rule | {"min_type": "num", "min_value": 0})
        elif column.shading == "heat":
            # The same fixed scale in every column, so that they compare.
            stops = {
                "min": (0, tint(FURTHER_COLOURS[0], 0.72)),
                "mid": (1, PAPER),
                "max": (4, tint(accent, 0.45)),
            }
            scale: dict[str, Any] = {"type": "3_color_scale"}
            for name, (value, colour) in stops.items():
                scale |= {f"{name}_type": "num", f"{name}_value": value, f"{name}_color": colour}
            self.worksheet.conditional_format(first, at, last, at, scale)

    def _charts(self, row: int, block: Charts) -> None:
        left = 0
        if block.beside:
            row, left = self._sheet.placements[1].row, self._sheet.width_from(0) + 16
        for line, charts in enumerate(chart_rows(block.charts)):
            for at, chart in enumerate(charts):
                native = native_chart(self._workbook, chart, self._addresses, self._style.accent)
                width = FULL_WIDTH if chart.is_wide else CHART_WIDTH
                native.set_size({"width": width - 6, "height": CHART_ROWS * LINE - 8})
                column, offset = self._sheet.column_at(left + at * CHART_WIDTH)
                options = {
                    "x_offset": offset,
                    "y_offset": 2,
                    "object_position": 2,
                    "description": chart.description,
                }
                self.worksheet.insert_chart(row + line * CHART_ROWS, column, native, options)

    def _contents(self, row: int, others: Sequence[Sheet]) -> None:
        for at, other in enumerate(others, row):
            link = f"internal:{quote_sheetname(other.name)}!A1"
            self.worksheet.write_url(at, 0, link, self._style("link"), other.name)
            self._across(at, 1, Constant(other.section.guide), "beside", 5.4)
