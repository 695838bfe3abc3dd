"""Draws a table."""

from dataclasses import replace
from typing import Any

from xlsxwriter.utility import xl_range

from reportgen.formulas.cells import Column
from reportgen.outputs.excel.answers import DASH, is_formula
from reportgen.outputs.excel.canvas import Canvas
from reportgen.outputs.excel.layout import Placement
from reportgen.outputs.excel.measuring import CHARACTER, column_width, header_lines, lines_for
from reportgen.outputs.excel.supporting import WORKINGS
from reportgen.report.blocks import Table

LEFT: dict[str, Any] = {"align": "left", "indent": 1}
RIGHT: dict[str, Any] = {"align": "right"}


def draw_table(canvas: Canvas, table: Table, placement: Placement) -> None:
    header, first, last = placement.row, placement.row + 1, placement.row + len(table)
    for column, span in zip(table.columns, placement.spans, strict=True):
        width, box = canvas.sheet.width_of(span), (first, span.start, last, span.start)
        # Under the labels of another block, the first column reads as labels too.
        is_label = column.format.is_text or (span.start == 0 and width > 1.5 * column_width(column, table))
        side = LEFT if is_label else RIGHT
        canvas.merge(header, span, canvas.style("header", **side))
        canvas.cells.text(header, span.start, column.label, canvas.style("header", **side))
        canvas.at_least(header, header_lines(column.label, width), padding=8)
        for row in range(first, last + 1) if len(span) > 1 else ():
            canvas.merge(row, span, canvas.value_style(column, "value"))
        if is_formula(column.content) and column not in canvas.stand_ins and canvas.sheet.name != WORKINGS:
            canvas.shader.mask_after_a_slip(box)  # first, since the first rule that holds decides
        if span.start and column.format.is_text and not (column.entry or is_formula(column.content)):
            # The first column holds labels, which may be the user's own. Later ones may hold our figures.
            style = canvas.value_style(column, "value")
            for row, text in enumerate(column.value, first):
                canvas.cells.text(row, span.start, column.format.show(text), style)
        else:
            canvas.values(column, "value", **side)
        canvas.shader.shade(column, box)
        if column.format.is_text:
            _make_room(canvas, column, first, width)
        # Codes such as 007, and running totals, would each get a green warning corner.
        kind = "number_stored_as_text" if column.format.is_text else "formula_range"
        canvas.harmless.setdefault(kind, []).append(xl_range(*box))
        if column in table.totals:
            total = replace(column, content=table.totals[column], entry=None)
            (style,) = canvas.styles_of(total, "total", **side)
            canvas.cells.live(last + 1, span.start, total.content, column.format, style, DASH)
        elif table.totals:
            for at in span:
                words = "Total" if at == placement.spans[0].start else ""
                canvas.cells.text(last + 1, at, words, canvas.style("total", **side))


def _make_room(canvas: Canvas, column: Column, first: int, width: int) -> None:
    """An edit can move the longest text of a live column to any of its rows."""
    needed = [lines_for(column.format.show(each), width, CHARACTER - 0.5) for each in column.value]
    most = max(needed)
    for row, lines in enumerate(needed if most > 1 else (), first):
        canvas.at_least(row, most if is_formula(column.content) else lines)
