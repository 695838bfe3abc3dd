"""Writes the cells of one sheet, around XlsxWriter's traps, and keeps track of the heights that rows need."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range

from reportgen.formulas.cells import Cell, Column, Entry, Placed
from reportgen.formulas.expression import UNDEFINED, Call, Constant, Expr, Stack
from reportgen.formulas.formats import TEXT, Format
from reportgen.options.named_cells import PROBLEM
from reportgen.outputs.excel.addresses import rows_of
from reportgen.outputs.excel.checks import INTACT
from reportgen.outputs.excel.formulas import ROW, Formula, FormulaPlace, Speller
from reportgen.outputs.excel.layout import Sheet
from reportgen.outputs.excel.literals import SMALLEST, number_literal
from reportgen.outputs.excel.measuring import LINE, lines_for, longest_wording
from reportgen.outputs.excel.operations import FormulaText
from reportgen.outputs.excel.shading import Box, Shader, whole_code
from reportgen.outputs.excel.sheets import WORKINGS, content_of, is_formula
from reportgen.outputs.excel.styles import Styles

TEXT_LINE = 18
LIVE_SLACK = 1.15  # a live sentence can grow when its figures change


class Canvas:
    def __init__(self, workbook: Any, sheet: Sheet, speller: Speller, styles: Styles) -> None:
        self.workbook, self.sheet, self.style, self.speller = workbook, sheet, styles, speller
        self.addresses = speller.addresses
        self.worksheet = workbook.add_worksheet(sheet.name)
        self.shader = Shader(self.worksheet, styles)
        self.heights: dict[int, int] = {}
        self.harmless: dict[str, list[str]] = {}  # by kind of green triangle, the ranges that should get none

    # Room

    def at_least(self, row: int, lines: int, line: int = TEXT_LINE, padding: int = 2) -> None:
        height = min(lines * line + padding, 540)
        if height > self.heights.get(row, LINE):
            self.heights[row] = height

    def merge(self, row: int, span: range, style: Any) -> None:
        if len(span) > 1:
            self.worksheet.merge_range(row, span.start, row, span[-1], "", style)

    def across(self, row: int, span: range, text: Expr, role: str, character: float = 6.3) -> int:
        """Write text over some columns, and return its lines. Merged cells never grow, so this sizes the
        row.
        """
        style = self.style(role)
        self.merge(row, span, style)
        if (
            isinstance(text, Cell)
            and text in self.addresses
            and self.addresses[text].row == row
            and not text.cell_group
        ):
            self.placed(text, [style])
        else:
            self.single(row, span.start, text, TEXT, style)
        slack = 1 if isinstance(text, Constant) else LIVE_SLACK
        shown = text.value if isinstance(text.value, str) and text.value else longest_wording(text)
        lines = lines_for(shown, self.sheet.width_of(span), character * slack)
        self.at_least(row, lines)
        return lines

    # Looks

    def value_style(self, placed: Placed, role: str, **changes: Any) -> Any:
        look: dict[str, Any] = {"num_format": placed.format.code, "align": "right"}
        if placed.format.is_text and (isinstance(placed, Column) or not self.sheet.is_summary):
            # On Workings, and in a single cell, text runs on into the empty cells beside it.
            wraps = isinstance(placed, Column) and self.sheet.name != WORKINGS
            look |= {"align": "left", "indent": 1, "text_wrap": wraps}
        else:
            look["shrink"] = True  # an edit can bring a far longer number, which must not show as ####
        if placed.entry is not None and placed.format.is_text:
            look["num_format"] = "@"  # a name such as 007 must stay as it is
        return self.style("input" if placed.entry else role, **look | changes)

    def styles_of(self, placed: Placed, role: str, **changes: Any) -> list[Any]:
        """Return a style for each row. A count shows decimals only where it has them."""
        usual, values = self.value_style(placed, role, **changes), np.atleast_1d(placed.value)
        if not placed.format.is_count or placed.format.hides_zero:
            return [usual] * len(values)
        whole = self.value_style(placed, role, **changes | {"num_format": whole_code(placed)})
        is_whole = np.abs(values - np.round(values)) < 10.0**-placed.format.decimals / 2
        return [whole if each else usual for each in is_whole.tolist()]

    def spare_the_triangle(self, box: Box, is_typed_text: bool) -> None:
        """Codes such as 007, and formulas that rightly differ from their neighbours, would each get one."""
        kind = "number_stored_as_text" if is_typed_text else "formula_differs"
        self.harmless.setdefault(kind, []).append(xl_range(*box))

    # Contents

    def values(self, placed: Placed, role: str, **changes: Any) -> None:
        self.placed(placed, self.styles_of(placed, role, **changes))
        place = self.addresses[placed]
        box = place.row, place.column, place.row + rows_of(placed) - 1, place.column
        if placed.format.is_count and not placed.format.hides_zero:
            self.shader.keep_counts_whole(placed, box)
        self.spare_the_triangle(box, placed.format.is_text and not is_formula(content_of(placed)))

    def text(self, row: int, column: int, text: str, style: Any) -> None:
        """Write words of ours. Any figures in them follow the reader's locale."""
        self.single(row, column, Constant(text), TEXT, style)

    def single(self, row: int, column: int, content: Expr, format: Format, style: Any) -> None:
        """Write one cell that no other cell refers to."""
        value = _shown(content.value, format.undefined)[0]
        if is_formula(content) or self.speller.numerals.has_figures(content):
            content = self.speller.guards.guarded(self.speller.simplified(content))
            formula = self.speller.formula(
                content, FormulaPlace(self.sheet.name, None, format.undefined), format.is_text
            )
            self.formula(row, column, formula, value, style)
        else:
            self.value(row, column, value, style)

    def placed(self, placed: Placed, styles: Sequence[Any]) -> None:
        place, content = self.addresses[placed], self.speller.content_of(placed)
        if placed.entry is not None and (placed.entry.choices is not None or not placed.format.is_text):
            self._validate(
                (place.row, place.column, place.row + rows_of(placed) - 1, place.column), placed.entry
            )
        rows = range(place.row, place.row + rows_of(placed))
        if isinstance(content, Stack):
            for row, each, style in zip(rows, content.operands, styles, strict=True):
                is_empty_text = isinstance(each, Constant) and isinstance(each.value, str) and not each.value
                # A formula would read an empty cell as 0.
                self.single(
                    row,
                    place.column,
                    FormulaText('""', (), "") if is_empty_text else each,
                    placed.format,
                    style,
                )
            return
        table, is_result = place.table, isinstance(placed, Cell) and placed.is_result
        values = _shown(placed.value, "" if placed.entry else placed.format.undefined)
        if not (is_formula(content) or is_result):
            if table is not None and placed.entry is not None and table.real_rows is not None:
                values = [
                    value if is_real else "" for value, is_real in zip(values, table.real_rows, strict=True)
                ]
            # Typed text is the user's own, or a rule. Other fixed text is ours, and may hold figures.
            is_ours = isinstance(content, Constant) and placed.format.is_text
            for row, value, style in zip(rows, values, styles, strict=True):
                (self.text if is_ours and isinstance(value, str) else self.value)(
                    row, place.column, value, style
                )
            return
        content = self.speller.guards.guarded(content)
        if is_result:
            instead = FormulaText(PROBLEM, (), "") if placed.name == "headline" else UNDEFINED
            content = Call("when", (FormulaText(INTACT, (), True), content, instead), content.value)
        if table is not None and table.is_spare is not None:
            content = Call("when", (table.is_spare, Constant(""), content), content.value)
            values = [
                "" if is_spare else value
                for value, is_spare in zip(values, table.is_spare.value, strict=True)
            ]
        formula = self.speller.formula(
            content, FormulaPlace(self.sheet.name, table, placed.format.undefined), placed.format.is_text
        )
        for row, value, style in zip(rows, values, styles, strict=True):
            self.formula(row, place.column, formula, value, style)

    def formula(self, row: int, column: int, formula: Formula, value: Any, style: Any) -> None:
        if isinstance(value, str) and (not value or value.startswith("#")):
            value += " "  # XlsxWriter would take no text for no value, and a name such as #N/A for an error
        text = formula.text.replace(ROW, str(row + 1))
        if formula.is_array:
            _checked(
                self.worksheet.write_array_formula(row, column, row, column, f"{{={text}}}", style, value)
            )
        else:
            _checked(self.worksheet.write_formula(row, column, f"={text}", style, value))

    def value(self, row: int, column: int, value: Any, style: Any) -> None:
        # write() would run text that starts with "=", and link what looks like an address.
        if isinstance(value, str):
            write = self.worksheet.write_string if value else self.worksheet.write_blank
        else:
            write = self.worksheet.write_boolean if isinstance(value, bool) else self.worksheet.write_number
        _checked(write(row, column, value, style))

    def _validate(self, box: Box, entry: Entry) -> None:
        rule: dict[str, Any] = {"error_title": "That will not work here", "error_message": entry.advice}
        if entry.choices is not None:
            rule |= {"validate": "list", "source": "=" + self.addresses.range_of(entry.choices)}
        else:
            least, most = ("=" + number_literal(bound) for bound in (entry.least, entry.most))
            kind = "integer" if entry.whole else "decimal"
            rule |= {"validate": kind, "criteria": "between", "minimum": least, "maximum": most}
        _checked(self.worksheet.data_validation(*box, rule))


def _shown(value: Any, undefined: str) -> list[Any]:
    """Return plain Python values, as a file can hold them."""
    values = np.atleast_1d(value)
    plain = (
        [each.item() if isinstance(each, np.generic) else each for each in values.tolist()]
        if values.dtype == object
        else values.tolist()
    )
    return [
        each
        if each.__class__ is not float or SMALLEST < abs(each) < math.inf
        else 0
        if math.isfinite(each)
        else undefined
        for each in plain
    ]


def _checked(code: int | None) -> None:
    """XlsxWriter reports overlong text and cells out of range only by what it returns."""
    if code:
        raise ValueError(f"XlsxWriter refused a cell (code {code})")
