"""Draws the blocks of one sheet: its sentences, figures, tables and charts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from reportgen.formulas.cells import Cell, Column, Entry, Placed
from reportgen.formulas.expression import UNDEFINED, Call, Constant, Expr, Stack, as_expression
from reportgen.formulas.formats import TEXT, Format
from reportgen.options.stored_names import PROBLEM
from reportgen.outputs.excel.checks import INTACT, RED_LINE
from reportgen.outputs.excel.formulas import ROW, Formula, FormulaPlace, Speller
from reportgen.outputs.excel.layout import (
    LETTER,
    LINE,
    Addresses,
    Placement,
    Sheet,
    chart_height,
    chart_rows,
    column_width,
    header_lines,
    lines_for,
    longest_wording,
    prefix,
    rows_of,
)
from reportgen.outputs.excel.sheets import WORKINGS, content_of, is_formula
from reportgen.outputs.excel.spelling import SMALLEST, FormulaText, number_literal
from reportgen.outputs.excel.styles import SUPPORTING_TAB, Box, Shader, Styles, whole_code
from reportgen.report.blocks import Axis, Chart, Charts, Contents, Facts, Figures, Sentence, Series, Table
from reportgen.report.colours import INK, MUTED, PAPER, RULE, series_colour, tint
from reportgen.report.description import Section

TEXT_LINE = 18
LIVE_SLACK = 1.15  # a live sentence can grow when its figures change


class Canvas:
    """Writes the cells of one sheet, and keeps track of the heights that its rows need."""

    def __init__(self, workbook: Any, sheet: Sheet, speller: Speller, styles: Styles) -> None:
        self.workbook, self.sheet, self.style, self.speller = workbook, sheet, styles, speller
        self.addresses = speller.addresses
        self.worksheet = workbook.add_worksheet(sheet.name)
        self.shader = Shader(self.worksheet, styles)
        self.heights: dict[int, int] = {}
        self.harmless: dict[str, list[str]] = {}  # by kind of green triangle, the ranges that should get none

    # Row heights and merged cells

    def grow_row(self, row: int, lines: int, line: int = TEXT_LINE, padding: int = 2) -> None:
        height = min(lines * line + padding, 540)
        if height > self.heights.get(row, LINE):
            self.heights[row] = height

    def merge(self, row: int, span: range, style: Any) -> None:
        if len(span) > 1:
            self.worksheet.merge_range(row, span.start, row, span[-1], "", style)

    def across(self, row: int, span: range, text: Expr, role: str, character: float = 6.3) -> int:
        """Write text over merged columns, make the row tall enough, and return the number of lines."""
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
        self.grow_row(row, lines)
        return lines

    # Styles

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

    def no_green_triangle(self, box: Box, is_typed_text: bool) -> None:
        """Stop Excel from marking a code such as 007, or a formula that differs from its neighbours."""
        kind = "number_stored_as_text" if is_typed_text else "formula_differs"
        self.harmless.setdefault(kind, []).append(xl_range(*box))

    # Values and formulas

    def values(self, placed: Placed, role: str, **changes: Any) -> None:
        self.placed(placed, self.styles_of(placed, role, **changes))
        place = self.addresses[placed]
        box = place.row, place.column, place.row + rows_of(placed) - 1, place.column
        if placed.format.is_count and not placed.format.hides_zero:
            self.shader.keep_counts_whole(placed, box)
        self.no_green_triangle(box, placed.format.is_text and not is_formula(content_of(placed)))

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


# Excel's own charts, which follow their cells

DASHES = ("solid", "long_dash", "dash_dot", "square_dot", "long_dash_dot", "solid", "long_dash", "dash_dot")
MARKERS = ("circle", "square", "diamond", "triangle")
REFERENCE_LINES = {
    "baseline": {"color": "#7A8391", "width": 1.25, "dash_type": "dash"},
    "ideal": {"color": "#A3AAB5", "width": 1.25, "dash_type": "round_dot"},
}


def native_chart(workbook: Any, chart: Chart, addresses: Addresses, accent: str) -> Any:
    has_bars = chart.series[0].style == "bars"
    kind = {"type": "scatter", "subtype": "straight"}
    if chart.by_category:
        kind = {"type": "column" if has_bars else "line"}
    native = workbook.add_chart(kind)
    native.show_hidden_data()  # or a filter on the sheet would take points away
    for series in chart.series:
        native.add_series(_series(series, addresses, series_colour(series.colour, accent)))
    edges = [each for series in chart.series for each in _edges(series, addresses)]
    if edges:
        host = workbook.add_chart({"type": "line"}) if has_bars else native
        for edge in edges:
            host.add_series(edge)
        if has_bars:
            native.combine(host)
    title_font = {"size": 12, "bold": True, "color": INK}
    native.set_title({"name": _text(chart.title), "name_font": title_font, "overlay": False})
    native.set_x_axis(_axis(chart.x) | {"label_position": "low", "major_gridlines": {"visible": False}})
    grid = {"visible": True, "line": {"color": "#E8EAEE", "width": 0.75}}
    native.set_y_axis(_axis(chart.y) | {"major_gridlines": grid, "line": {"none": True}})
    legend: dict[str, Any] = {"position": "bottom", "font": {"size": 9, "color": MUTED}}
    legend["delete_series"] = list(range(len(chart.series), len(chart.series) + len(edges)))
    native.set_legend(legend if len(chart.series) > 1 else {"none": True})
    native.set_chartarea({"border": {"color": RULE}, "fill": {"color": PAPER}})
    return native


def _text(words: str) -> str:
    # XlsxWriter would take text such as Other!A1 for a reference.
    return words.replace("!", "!\u200b")


def _axis(axis: Axis) -> dict[str, Any]:
    return {
        "name": _text(axis.title),
        "name_font": {"size": 9, "bold": False, "color": MUTED},
        "num_font": {"size": 9, "color": MUTED},
        "num_format": axis.format.code,
        "min": axis.least,
        "max": axis.most,
        "major_unit": 0.2 if (axis.least, axis.most) == (0, 1) else None,
        "line": {"color": "#A3AAB5"},
        "major_tick_mark": "none",
    }


def _bound(name: str, x: Expr, y: Expr, addresses: Addresses) -> dict[str, Any]:
    cells = {"categories": "=" + addresses.range_of(x), "values": "=" + addresses.range_of(y)}
    copies = {"categories_data": _points(x), "values_data": _points(y)}
    return {"name": _text(name), **cells, **copies, "marker": {"type": "none"}}


def _series(series: Series, addresses: Addresses, colour: str) -> dict[str, Any]:
    options = _bound(series.name, series.x, series.y, addresses)
    if series.style == "bars":
        options |= {"fill": {"color": colour}, "border": {"none": True}, "gap": 60}
        del options["marker"]
    elif series.style in REFERENCE_LINES:
        options["line"] = REFERENCE_LINES[series.style]
    else:
        line = {"color": colour, "width": 2, "dash_type": DASHES[series.colour % len(DASHES)]}
        options["line"] = {"none": True} if series.style == "point" else line
    if series.style in ("dots", "point"):
        size, shape = 6, MARKERS[series.colour % len(MARKERS)] if series.interval else "circle"
        if np.ndim(series.x.value) == 0:  # the cutoff must stand out from the markers of the thresholds
            size, shape = 12, "diamond"
        options["marker"] = {
            "type": shape,
            "size": size,
            "fill": {"color": colour},
            "border": {"color": colour},
        }
    if series.interval is not None and series.interval.margins:
        bars: dict[str, Any] = {
            "type": "custom",
            "line": {"color": INK if series.style == "bars" else tint(colour, 0.4)},
        }
        for side, margin in zip(("minus", "plus"), series.interval.margins, strict=True):
            bars |= {f"{side}_values": "=" + addresses.range_of(margin), f"{side}_data": _points(margin)}
        options["y_error_bars"] = bars
    return options


def _edges(series: Series, addresses: Addresses) -> Iterator[dict[str, Any]]:
    """Yield two unseen lines at the ends of the whiskers, which make LibreOffice's axis reach that far."""
    if series.interval is not None:
        for side, edge in (("low", series.interval.low), ("high", series.interval.high)):
            options = _bound(f"{series.name}, 95% {side}", series.x, edge, addresses)
            yield options | {"line": {"none": True}}


def _points(cells: Expr) -> list[Any]:
    """Return the chart's own copy of its cells."""
    return [each if each == each else "" for each in np.atleast_1d(cells.value).tolist()]


# Blocks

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
        canvas.no_green_triangle((placement.title_row, column) * 2, is_typed_text=True)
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
                canvas.no_green_triangle((at, 1, at, 1), is_typed_text=True)
        case Table():
            _table(canvas, placement, block)
        case Charts():
            _charts(canvas, row, block)
        case Contents():
            _contents(canvas, row, others)


def _sentence(canvas: Canvas, row: int, sentence: Sentence) -> None:
    line, box = canvas.sheet.text_span(0), (row, 0, row, 0)
    if sentence.tone == "headline":
        canvas.grow_row(row, max(canvas.across(row, line, sentence.text, "headline", 8.6), 2), 26, 6)
        canvas.shader.redden_under_a_red_line(box)
    elif sentence.tone == "warning" and not sentence.text.value:
        canvas.across(row, line, sentence.text, "possible warning", SMALL_CHARACTER)
        canvas.shader.warn_unless_empty(box)
    else:
        canvas.grow_row(row, canvas.across(row, line, sentence.text, sentence.tone), padding=6)
        if canvas.sheet.is_summary:
            canvas.shader.strike_out_under_a_red_line(box)
    canvas.no_green_triangle(box, is_typed_text=False)


def _figures(canvas: Canvas, placement: Placement, figures: Figures) -> None:
    sheet, (label, value, note) = canvas.sheet, placement.spans
    for at, cell in enumerate(figures.cells, placement.row):
        canvas.text(at, label.start, cell.label, canvas.style("label"))
        canvas.grow_row(at, lines_for(cell.label, sheet.width_of(label) + 8, LETTER + 0.2))
        canvas.values(cell, "value" if sheet.name == WORKINGS else "figure")
        if sheet.is_summary or (sheet.name != WORKINGS and cell.note != ""):
            span = note if sheet.is_summary else sheet.text_span(note.start)
            canvas.across(at, span, as_expression(cell.note), "beside", SMALL_CHARACTER)
            canvas.no_green_triangle((at, note.start, at, note.start), is_typed_text=False)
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
        canvas.grow_row(row + 2, lines, 15, 8)
    box = row, 0, row + 2, placement.spans[-1][-1]
    canvas.no_green_triangle(box, is_typed_text=False)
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
        canvas.grow_row(header, header_lines(label, width), 16, 6 + FILTER_BUTTON * has_filter)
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
    canvas.no_green_triangle((header, 0, header, placement.spans[-1][-1]), is_typed_text=True)
    if has_filter:
        canvas.worksheet.add_table(header, 0, last, len(headers) - 1, {"columns": headers, "style": None})


def _total(canvas: Canvas, table: Table, column: Column, row: int, span: range, side: dict[str, Any]) -> None:
    if column in table.totals:
        total = replace(column, content=table.totals[column], entry=None)
        canvas.single(
            row, span.start, total.content, column.format, canvas.styles_of(total, "total", **side)[0]
        )
        canvas.no_green_triangle((row, span.start, row, span.start), is_typed_text=False)
    else:
        canvas.text(row, span.start, "" if span.start else "Total", canvas.style("total", **side))


def _make_room(canvas: Canvas, column: Column, first: int, width: int) -> None:
    """Make the rows tall enough for a column's text. A sort or an edit can move the longest to any row."""
    needed = [lines_for(column.format.show(each), width - 3, LETTER) for each in column.value]
    most, is_live = max(needed), is_formula(content_of(column))
    for row, lines in enumerate(needed if most > 1 else (), first):
        canvas.grow_row(row, most if is_live or most == 2 else lines)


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
        canvas.no_green_triangle((parts[0][0], 1, parts[-1][0], 1), is_typed_text=False)
    for row, sheet, formula, value in parts:
        canvas.value(row, 0, f"Part of a sentence on {sheet}", canvas.style("label"))
        shown = value if isinstance(value, str) else TEXT.show(value)
        if formula is None:
            canvas.value(row, 1, shown, style)
        else:
            canvas.formula(row, 1, formula, shown, style)
