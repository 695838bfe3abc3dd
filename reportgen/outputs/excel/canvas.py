"""One sheet as it is being drawn: its cells, its styles and the heights that its rows need."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import TEXT
from reportgen.outputs.excel.answers import NOTHING
from reportgen.outputs.excel.cells import CellWriter
from reportgen.outputs.excel.formulas import Speller
from reportgen.outputs.excel.layout import Sheet
from reportgen.outputs.excel.measuring import LINE, lines_for, longest_wording, needs_a_line
from reportgen.outputs.excel.quick import ColumnarWorksheet
from reportgen.outputs.excel.shading import Shader, whole_code
from reportgen.outputs.excel.styles import Styles
from reportgen.outputs.excel.supporting import WORKINGS

TEXT_LINE = 18
LIVE_SLACK = 1.15  # a live sentence can grow when its figures change


class Canvas:
    def __init__(
        self, workbook: Any, sheet: Sheet, speller: Speller, styles: Styles, stand_ins: Mapping[Expr, str]
    ) -> None:
        self.workbook, self.sheet, self.style, self.stand_ins = workbook, sheet, styles, stand_ins
        self.addresses = speller.addresses
        self.worksheet = workbook.add_worksheet(sheet.name, ColumnarWorksheet)
        self.cells = CellWriter(self.worksheet, speller, stand_ins)
        self.shader = Shader(self.worksheet, styles)
        self.heights: dict[int, int] = {}
        self.harmless: dict[str, list[str]] = {}  # by kind of green warning corner, the ranges to spare it

    def at_least(self, row: int, lines: int, line: int = TEXT_LINE, padding: int = 2) -> None:
        height = min(lines * line + padding, 540)
        if height > self.heights.get(row, LINE):
            self.heights[row] = height

    def merge(self, row: int, span: range, style: Any) -> None:
        if len(span) > 1:
            self.worksheet.merge_range(row, span.start, row, span[-1], "", style)

    def across(
        self, row: int, column: int, text: Expr, role: str, character: float = 6.3, instead: str = NOTHING
    ) -> int:
        """Text from this column on. Merged cells never grow by themselves, so this sizes the row."""
        span, style = self.sheet.text_span(column), self.style(role)
        self.merge(row, span, style)
        self.cells.live(row, column, text, TEXT, style, instead)
        slack = 1 if isinstance(text, Constant) else LIVE_SLACK
        shown = text.value if isinstance(text.value, str) and text.value else longest_wording(text)
        lines = lines_for(shown, self.sheet.width_of(span), character * slack)
        self.at_least(row, lines)
        return lines

    def value_style(self, placed: Placed, role: str, **changes: Any) -> Any:
        look: dict[str, Any] = {"num_format": placed.format.code, "align": "right"}
        if placed.format.is_text and isinstance(placed, Column):
            look |= {"align": "left", "indent": 1, "text_wrap": True}
        elif placed.format.is_text and self.sheet.name == WORKINGS:
            look["align"] = "left"  # a sentence in the workings runs on into the empty cells beside it
        elif isinstance(placed, Cell) and needs_a_line(placed):
            look["text_wrap"] = True
        else:
            look["shrink"] = True  # an edit can bring a far longer number, or "Out of date", and never ####
        if placed.entry is not None and placed.format.is_text:
            look["num_format"] = "@"  # a name such as 007 must stay as it is
        return self.style("input" if placed.entry else role, **look | changes)

    def values(self, placed: Placed, role: str, **changes: Any) -> None:
        self.cells.placed(placed, self.styles_of(placed, role, **changes))
        if placed.format.is_count:
            place = self.addresses[placed]
            box = place.row, place.column, place.row + np.size(placed.value) - 1, place.column
            self.shader.keep_counts_whole(placed, box)

    def styles_of(self, placed: Placed, role: str, **changes: Any) -> list[Any]:
        """One for each row."""
        usual, values = self.value_style(placed, role, **changes), np.atleast_1d(placed.value)
        if not placed.format.is_count:
            return [usual] * len(values)
        whole = self.value_style(placed, role, **changes | {"num_format": whole_code(placed)})
        is_whole = np.abs(values - np.round(values)) < 10.0**-placed.format.decimals / 2
        return [whole if each else usual for each in is_whole.tolist()]
