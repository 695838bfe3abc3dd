"""Draws one sheet's blocks."""

from collections.abc import Sequence

from reportgen.formulas.expression import Constant, as_expression
from reportgen.formulas.formats import TEXT
from reportgen.outputs.excel.addresses import prefix
from reportgen.outputs.excel.answers import NOTHING, SLIP, inputs_of
from reportgen.outputs.excel.canvas import Canvas
from reportgen.outputs.excel.charts import native_chart
from reportgen.outputs.excel.layout import (
    CHART_WIDTH,
    FIRST_ROW,
    FULL_WIDTH,
    Placement,
    chart_height,
    chart_rows,
    figure_rows,
    rows_for,
)
from reportgen.outputs.excel.literals import text_literal
from reportgen.outputs.excel.measuring import LINE, lines_for, longest_wording, needs_a_line
from reportgen.outputs.excel.slips import CHANGED
from reportgen.outputs.excel.styles import SUPPORTING_TAB
from reportgen.outputs.excel.supporting import WORKINGS
from reportgen.outputs.excel.tables import draw_table
from reportgen.outputs.excel.terms import Spelt
from reportgen.report.blocks import Charts, Contents, Facts, Figures, Sentence, Table
from reportgen.report.description import Section

SMALL_CHARACTER = 5.4
ROOM_TO_GROW = 2  # lines
# Without a password, and with all that is needed to read, copy and resize.
ALLOWED = dict.fromkeys(("objects", "scenarios", "format_cells", "format_columns", "format_rows"), True)


def draw_sheet(canvas: Canvas, others: Sequence[Section]) -> None:
    """`others` are the sheets that a list of contents links to."""
    sheet, worksheet = canvas.sheet, canvas.worksheet
    worksheet.hide_gridlines(2)
    for column, width in enumerate(sheet.widths):
        worksheet.set_column_pixels(column, column, width)
    worksheet.set_tab_color(SUPPORTING_TAB if sheet.section.supporting else canvas.style.accent)
    if not inputs_of(sheet.section):
        worksheet.protect("", ALLOWED)
    _heading(canvas, sheet.section)
    for placement in sheet.placements:
        _block(canvas, placement, others)
    for row, height in canvas.heights.items():
        worksheet.set_row_pixels(row, height)
    if canvas.harmless:
        worksheet.ignore_errors({kind: " ".join(ranges) for kind, ranges in canvas.harmless.items()})


def contents_rows(others: Sequence[Section]) -> int:
    return len(others) + 1  # and a line above the supporting sheets


def _heading(canvas: Canvas, section: Section) -> None:
    canvas.cells.text(0, 0, section.title, canvas.style("title"))
    canvas.heights |= {0: 40, FIRST_ROW - 1: 8}
    guide = Constant(f"Supporting sheet. {section.guide}" if section.supporting else section.guide)
    if any(isinstance(block, Sentence) and block.tone == "headline" for block in section.blocks):
        canvas.across(1, 0, guide, "guide")
        return
    canvas.across(1, 0, Spelt("{0}", (guide,), guide.value), "guide", 5.5, SLIP)
    canvas.shader.warn_after_a_slip((1, 0, 1, 0))
    canvas.at_least(1, lines_for(CHANGED, canvas.sheet.width_of(canvas.sheet.text_span(0)), 7.2))


def _block(canvas: Canvas, placement: Placement, others: Sequence[Section]) -> None:
    block, row = placement.block, placement.row
    if block.title:
        column = placement.spans[0].start if placement.spans else 0
        canvas.cells.text(placement.title_row, column, block.title, canvas.style("heading"))
        canvas.heights[placement.title_row] = 24
    match block:
        case Sentence():
            _sentence(canvas, row, block)
        case Figures() if block.tiles:
            _tiles(canvas, placement, block)
        case Figures():
            _figures(canvas, row, block)
        case Facts():
            for at, (term, text) in enumerate(block.items, row):
                canvas.cells.text(at, 0, term, canvas.style("label"))
                canvas.across(at, 1, Constant(text), "label")
        case Table():
            draw_table(canvas, block, placement)
        case Charts():
            _charts(canvas, row, block)
        case Contents():
            _contents(canvas, row, others)


def _sentence(canvas: Canvas, row: int, sentence: Sentence) -> None:
    if sentence.tone == "headline":
        canvas.at_least(row, max(canvas.across(row, 0, sentence.text, "headline", 9.4, SLIP), 2), 26, 6)
        canvas.shader.warn_after_a_slip((row, 0, row, 0))
    elif sentence.tone == "warning" and not sentence.text.value:
        canvas.across(row, 0, sentence.text, "possible warning")
        canvas.shader.warn_unless_empty((row, 0, row, 0))
    else:
        canvas.at_least(row, canvas.across(row, 0, sentence.text, sentence.tone), padding=8)


def _figures(canvas: Canvas, row: int, figures: Figures) -> None:
    sheet, beside = canvas.sheet, ("beside", SMALL_CHARACTER)
    for at, cell in figure_rows(figures, row):
        canvas.cells.text(at, 0, cell.label, canvas.style("label"))
        canvas.at_least(at, lines_for(cell.label, sheet.widths[0] + 8))
        if sheet.name == WORKINGS:
            canvas.values(cell, "value")
        elif needs_a_line(cell):
            span = sheet.text_span(1)
            canvas.merge(at, span, canvas.value_style(cell, "figure"))
            canvas.values(cell, "figure", align="left", indent=1)
            now, longest = (
                lines_for(text, sheet.width_of(span), 7)
                for text in (cell.format.show(cell.value), longest_wording(cell))
            )
            canvas.at_least(at, max(now, min(longest, now + ROOM_TO_GROW)))
            if rows_for(cell) > 1:
                canvas.cells.text(at + 1, 0, "", canvas.style("label"))
                canvas.across(at + 1, 1, as_expression(cell.note), *beside)
        else:
            canvas.values(cell, "figure")
            canvas.across(at, 2, as_expression(cell.note), *beside)


def _tiles(canvas: Canvas, placement: Placement, figures: Figures) -> None:
    row = placement.row
    canvas.heights |= {row: 26, row + 1: 36, row + 2: 26}
    for cell, span in zip(figures.cells, placement.spans, strict=True):
        label, note = canvas.style("tile label"), canvas.style("tile note")
        value = canvas.styles_of(cell, "tile", align="left", text_wrap=False, shrink=True)[0]
        for at, style in enumerate((label, value, note), row):
            canvas.merge(at, span, style)
        caption = Constant(cell.label) if cell.caption is None else cell.caption
        plain_label = text_literal(cell.label).replace("{", "{{{{").replace("}", "}}}}")
        canvas.cells.live(row, span.start, caption, TEXT, label, plain_label)
        canvas.cells.placed(cell, [value])
        words = as_expression(cell.note)
        canvas.cells.live(row + 2, span.start, words, TEXT, note, NOTHING)
        lines = lines_for(TEXT.show(words.value), canvas.sheet.width_of(span), SMALL_CHARACTER)
        canvas.at_least(row + 2, lines, 15, 8)


def _charts(canvas: Canvas, row: int, block: Charts) -> None:
    left, rows = 0, chart_height(block)
    if block.beside:
        under_headline = (each for each in canvas.sheet.placements if not isinstance(each.block, Sentence))
        row, left = next(under_headline).row, canvas.sheet.width + 16
    for line, charts in enumerate(chart_rows(block)):
        for at, chart in enumerate(charts):
            native = native_chart(canvas.workbook, chart, canvas.addresses, canvas.style.accent)
            width = FULL_WIDTH if chart.is_wide and len(charts) == 1 else CHART_WIDTH
            native.set_size({"width": width - 6, "height": rows * LINE - 8})
            column, offset = canvas.sheet.column_at(left + at * CHART_WIDTH)
            options = {"x_offset": offset, "y_offset": 2, "object_position": 2}
            canvas.worksheet.insert_chart(
                row + line * rows, column, native, options | {"description": chart.description}
            )


def _contents(canvas: Canvas, row: int, others: Sequence[Section]) -> None:
    to_read = sum(not each.supporting for each in others)
    canvas.cells.text(row + to_read, 0, "Supporting sheets", canvas.style("subheading"))
    canvas.heights[row + to_read] = 24
    for at, other in enumerate(others, row):
        link = f"internal:{prefix(other.name)}A1"
        canvas.worksheet.write_url(at + other.supporting, 0, link, canvas.style("link"), other.name)
        canvas.across(at + other.supporting, 1, Constant(other.guide), "beside", SMALL_CHARACTER)
