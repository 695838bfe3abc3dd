"""Draws the blocks of one sheet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, as_expression
from reportgen.formulas.formats import TEXT
from reportgen.outputs.excel.addresses import prefix
from reportgen.outputs.excel.canvas import Canvas
from reportgen.outputs.excel.charts import native_chart
from reportgen.outputs.excel.checks import RED_LINE
from reportgen.outputs.excel.layout import Placement, chart_height, chart_rows
from reportgen.outputs.excel.measuring import LETTER, LINE, column_width, header_lines, lines_for
from reportgen.outputs.excel.sheets import WORKINGS, content_of, is_formula
from reportgen.outputs.excel.styles import SUPPORTING_TAB
from reportgen.report.blocks import Charts, Contents, Facts, Figures, Sentence, Table
from reportgen.report.description import Section

SMALL_CHARACTER = 5.4
FEWEST_FILTERED = 2  # rows
FILTER_BUTTON = 12  # pixels that a header needs for it
LEFT: dict[str, Any] = {"align": "left", "indent": 1}
RIGHT: dict[str, Any] = {"align": "right"}


def draw_sheet(canvas: Canvas, others: Sequence[Section]) -> None:
    """Draw every block. `others` are the sheets that a list of contents links to."""
    sheet, worksheet = canvas.sheet, canvas.worksheet
    worksheet.hide_gridlines(2)
    for column, width in enumerate(sheet.widths):
        worksheet.set_column_pixels(column, column, width)
    worksheet.set_tab_color(SUPPORTING_TAB if sheet.section.supporting else canvas.style.accent)
    _heading(canvas, sheet.section)
    for placement in sheet.placements:
        _block(canvas, placement, others)
    if sheet.name == WORKINGS:  # the last sheet, so every long sentence has been cut by now
        _parts_of_sentences(canvas)
    for row, height in canvas.heights.items():
        worksheet.set_row_pixels(row, height)
    if canvas.harmless:
        worksheet.ignore_errors({kind: " ".join(ranges) for kind, ranges in canvas.harmless.items()})


def contents_rows(others: Sequence[Section]) -> int:
    return len(others) + 1  # and a line above the supporting sheets


def _heading(canvas: Canvas, section: Section) -> None:
    line = canvas.sheet.text_span(0)
    canvas.text(0, 0, section.title, canvas.style("title"))
    canvas.heights |= {0: 34, 1: 18}
    canvas.single(1, 0, RED_LINE, TEXT, canvas.style("red line"))
    canvas.shader.redden_under_a_red_line((1, 0, 1, line[-1]))
    canvas.across(2, line, Constant(section.guide), "guide", 5.9)


def _block(canvas: Canvas, placement: Placement, others: Sequence[Section]) -> None:
    block, row = placement.block, placement.row
    if block.title:
        column = placement.spans[0].start if placement.spans else 0
        canvas.text(placement.title_row, column, block.title, canvas.style("heading"))
        canvas.heights[placement.title_row] = 32
    match block:
        case Sentence():
            _sentence(canvas, row, block)
        case Figures() if block.tiles:
            _tiles(canvas, placement, block)
        case Figures():
            _figures(canvas, placement, block)
        case Facts():
            for at, (term, text) in enumerate(block.items, row):
                canvas.text(at, 0, term, canvas.style("label"))
                canvas.across(at, canvas.sheet.text_span(1), Constant(text), "label")
                canvas.spare_the_triangle((at, 1, at, 1), is_typed_text=True)
        case Table():
            _table(canvas, placement, block)
        case Charts():
            _charts(canvas, row, block)
        case Contents():
            _contents(canvas, row, others)


def _sentence(canvas: Canvas, row: int, sentence: Sentence) -> None:
    line, box = canvas.sheet.text_span(0), (row, 0, row, 0)
    if sentence.tone == "headline":
        canvas.at_least(row, max(canvas.across(row, line, sentence.text, "headline", 8.6), 2), 26, 6)
        canvas.shader.redden_under_a_red_line(box)
    elif sentence.tone == "warning" and not sentence.text.value:
        canvas.across(row, line, sentence.text, "possible warning", SMALL_CHARACTER)
        canvas.shader.warn_unless_empty(box)
    else:
        canvas.at_least(row, canvas.across(row, line, sentence.text, sentence.tone), padding=6)
        if canvas.sheet.is_summary:
            canvas.shader.strike_out_under_a_red_line(box)
    canvas.spare_the_triangle(box, is_typed_text=False)


def _figures(canvas: Canvas, placement: Placement, figures: Figures) -> None:
    sheet, (label, value, note) = canvas.sheet, placement.spans
    for at, cell in enumerate(figures.cells, placement.row):
        canvas.text(at, label.start, cell.label, canvas.style("label"))
        canvas.at_least(at, lines_for(cell.label, sheet.width_of(label) + 8, LETTER + 0.2))
        canvas.values(cell, "value" if sheet.name == WORKINGS else "figure")
        if sheet.is_summary or (sheet.name != WORKINGS and cell.note != ""):
            span = note if sheet.is_summary else sheet.text_span(note.start)
            canvas.across(at, span, as_expression(cell.note), "beside", SMALL_CHARACTER)
            canvas.spare_the_triangle((at, note.start, at, note.start), is_typed_text=False)
    if sheet.is_summary and not any(cell.entry for cell in figures.cells):
        canvas.shader.strike_out_under_a_red_line((placement.row, value.start, placement.end - 1, note.start))


def _tiles(canvas: Canvas, placement: Placement, figures: Figures) -> None:
    row = placement.row
    canvas.heights |= {row: 24, row + 1: 34, row + 2: 24}
    for cell, span in zip(figures.cells, placement.spans, strict=True):
        label, note = canvas.style("tile label"), canvas.style("tile note")
        value = canvas.styles_of(cell, "tile", align="left", text_wrap=False, shrink=True)[0]
        for at, style in enumerate((label, value, note), row):
            canvas.merge(at, span, style)
        canvas.single(
            row, span.start, Constant(cell.label) if cell.caption is None else cell.caption, TEXT, label
        )
        canvas.placed(cell, [value])
        words = as_expression(cell.note)
        canvas.single(row + 2, span.start, words, TEXT, note)
        lines = lines_for(TEXT.show(words.value), canvas.sheet.width_of(span), SMALL_CHARACTER)
        canvas.at_least(row + 2, lines, 15, 8)
    box = row, 0, row + 2, placement.spans[-1][-1]
    canvas.spare_the_triangle(box, is_typed_text=False)
    canvas.shader.strike_out_under_a_red_line((row + 2, *box[1:]))


def _table(canvas: Canvas, placement: Placement, table: Table) -> None:
    sheet, header, first, last = canvas.sheet, placement.row, placement.row + 1, placement.row + len(table)
    has_filter = len(table) >= FEWEST_FILTERED and not sheet.is_summary and sheet.name != WORKINGS
    headers: list[dict[str, Any]] = []
    for column, span in zip(table.columns, placement.spans, strict=True):
        width, box = sheet.width_of(span), (first, span.start, last, span.start)
        # Under the labels of another block, the first column reads as labels too.
        is_label = column.format.is_text or (span.start == 0 and width > 1.5 * column_width(column, table))
        side = LEFT if is_label else RIGHT
        # The headers of a filtered table must all differ.
        label = column.label + " " * sum(
            each["header"].strip().casefold() == column.label.strip().casefold() for each in headers
        )
        headers.append({"header": label, "header_format": canvas.style("header", **side)})
        canvas.merge(header, span, canvas.style("header", **side))
        canvas.value(header, span.start, label, canvas.style("header", **side))
        canvas.at_least(header, header_lines(label, width), 16, 6 + FILTER_BUTTON * has_filter)
        for row in range(first, last + 1) if len(span) > 1 else ():
            canvas.merge(row, span, canvas.value_style(column, "value"))
        canvas.values(column, "value", **side)
        canvas.shader.shade(column, box)
        if column.format.is_text and sheet.name != WORKINGS:
            _make_room(canvas, column, first, width)
        if column.is_key and table.is_spare is not None:
            beside = xl_rowcol_to_cell(first, span.start + 1)  # the threshold, which a spare row lacks
            canvas.shader.hide_while(f'TRIM({beside})=""', box)
        if table.totals:
            _total(canvas, table, column, last + 1, span, side)
    canvas.spare_the_triangle((header, 0, header, placement.spans[-1][-1]), is_typed_text=True)
    if has_filter:
        canvas.worksheet.add_table(header, 0, last, len(headers) - 1, {"columns": headers, "style": None})


def _total(canvas: Canvas, table: Table, column: Column, row: int, span: range, side: dict[str, Any]) -> None:
    if column in table.totals:
        total = replace(column, content=table.totals[column], entry=None)
        canvas.single(
            row, span.start, total.content, column.format, canvas.styles_of(total, "total", **side)[0]
        )
        canvas.spare_the_triangle((row, span.start, row, span.start), is_typed_text=False)
    else:
        canvas.text(row, span.start, "" if span.start else "Total", canvas.style("total", **side))


def _make_room(canvas: Canvas, column: Column, first: int, width: int) -> None:
    """A sort or an edit can move the longest text of a column to any of its rows."""
    needed = [lines_for(column.format.show(each), width - 3, LETTER) for each in column.value]
    most, is_live = max(needed), is_formula(content_of(column))
    for row, lines in enumerate(needed if most > 1 else (), first):
        canvas.at_least(row, most if is_live or most == 2 else lines)


def _charts(canvas: Canvas, row: int, block: Charts) -> None:
    rows, half = chart_height(block), canvas.sheet.chart_width
    for line, charts in enumerate(chart_rows(block)):
        for at, chart in enumerate(charts):
            native = native_chart(canvas.workbook, chart, canvas.addresses, canvas.style.accent)
            width = 2 * half if chart.is_wide and len(charts) == 1 else half
            native.set_size({"width": width - 6, "height": rows * LINE - 10})
            column, offset = canvas.sheet.column_at(at * half)
            options = {
                "x_offset": offset,
                "y_offset": 6,
                "object_position": 2,
                "description": chart.description,
            }
            canvas.worksheet.insert_chart(row + line * rows, column, native, options)


def _contents(canvas: Canvas, row: int, others: Sequence[Section]) -> None:
    to_read = sum(not each.supporting for each in others)
    canvas.text(row + to_read, 0, "Supporting sheets", canvas.style("subheading"))
    canvas.heights[row + to_read] = 24
    for at, other in enumerate(others, row):
        link = f"internal:{prefix(other.name)}A1"
        canvas.worksheet.write_url(at + other.supporting, 0, link, canvas.style("link"), other.name)
        canvas.across(
            at + other.supporting, canvas.sheet.text_span(1), Constant(other.guide), "beside", SMALL_CHARACTER
        )


def _parts_of_sentences(canvas: Canvas) -> None:
    parts, style = canvas.speller.parts, canvas.style("value", **LEFT)
    if parts:
        canvas.text(parts[0][0] - 1, 0, "Parts of long sentences", canvas.style("heading"))
        canvas.spare_the_triangle((parts[0][0], 1, parts[-1][0], 1), is_typed_text=False)
    for row, sheet, formula, value in parts:
        canvas.value(row, 0, f"Part of a sentence on {sheet}", canvas.style("label"))
        shown = value if isinstance(value, str) else TEXT.show(value)
        if formula is None:
            canvas.value(row, 1, shown, style)
        else:
            canvas.formula(row, 1, formula, shown, style)
