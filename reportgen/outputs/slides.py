"""Writes a report's slides as a PowerPoint file, with native charts and tables."""

import copy
import io
import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches, Pt
from xlsxwriter import Workbook

from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import TEXT
from reportgen.formulas.text import plain
from reportgen.outputs.html.blocks import shown_block
from reportgen.report.blocks import Axis, Block, Chart, Charts, Figures, Interval, Sentence, Series, Table
from reportgen.report.colours import (
    INK,
    MUTED,
    PAPER,
    WARNING_INK,
    readable_on,
    series_colour,
    shading_colour,
    tint,
)
from reportgen.report.description import Description, Logo, Slide

# This part makes an empty 16:9 deck. Its master holds the colours, so slides added later share them.

# In inches.
WIDTH, HEIGHT, MARGIN = 40 / 3, 7.5, 0.6
TITLE_TOP, TITLE_HEIGHT = 0.35, 1.15
TITLE_POINTS = 28
TITLE_ONLY = 5  # among the library's layouts


def empty_deck(accent: str) -> Any:
    deck: Any = Presentation()
    master = deck.slide_master
    _widen(deck)
    title, _, date, footer, number = master.placeholders
    place(title, MARGIN, TITLE_TOP, WIDTH - 2 * MARGIN, TITLE_HEIGHT)
    place(footer, MARGIN, 7, 9, 0.35)
    place(date, 9.7, 7, 2, 0.35)
    place(number, WIDTH - MARGIN - 1, 7, 1, 0.35)
    for shape in (title, footer):
        shape.text_frame.margin_left = 0
    (style,) = master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")
    style.set("algn", "l")
    style.find("{*}defRPr").attrib.update({"sz": f"{TITLE_POINTS}00", "b": "1"})
    _recolour(master.part.part_related_by(RELATIONSHIP_TYPE.THEME), accent)
    _drop(deck.part.package, RELATIONSHIP_TYPE.THUMBNAIL)  # a picture of the library's empty deck
    _drop(deck.part, RELATIONSHIP_TYPE.PRINTER_SETTINGS)
    return deck


def place(shape: Any, left: float, top: float, width: float, height: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Inches, (left, top, width, height))


def _widen(deck: Any) -> None:
    """Stretch the library's 4:3 layouts to 16:9."""
    stretch = Inches(WIDTH) / deck.slide_width
    for page in (deck.slide_master, *deck.slide_layouts):
        for frame in page.element.xpath(".//p:sp/p:spPr/a:xfrm"):
            frame.x, frame.cx = round(frame.x * stretch), round(frame.cx * stretch)
    deck.slide_width, deck.slide_height = Inches(WIDTH), Inches(HEIGHT)
    del deck.element.sldSz.attrib["type"]


def _recolour(theme: Any, accent: str) -> None:
    colours = {f"accent{number + 1}": series_colour(number, accent) for number in range(6)} | {"dk1": INK}
    text = theme.blob.decode()
    for name, colour in colours.items():
        text = re.sub(f"(?s)(<a:{name}>).*?(</a:{name}>)", rf'\1<a:srgbClr val="{colour[1:]}"/>\2', text)
    theme.blob = text.encode()


def _drop(owner: Any, kind: str) -> None:
    for key in [key for key, link in owner._rels.items() if link.reltype == kind]:
        owner.drop_rel(key)


# This part puts sentences, tiles and tables on a slide.
# PowerPoint fits no text until it is edited, so the room that a text needs is estimated.

LETTER, LINE = 0.47, 1.2  # in ems: the width of a letter, on the generous side, and the height of a line
GAP = 0.15
TILE_HEIGHT = 1.75
TONES = {"headline": (24, INK), "body": (20, INK), "warning": (18, WARNING_INK), "note": (14, MUTED)}
TABLE_POINTS = 16
PARAGRAPH_POINTS = 9


@dataclass(frozen=True)
class Box:
    """This is a place on a slide, in inches."""

    left: float
    top: float
    width: float
    height: float

    @property
    def lengths(self) -> list[Inches]:
        return [Inches(each) for each in (self.left, self.top, self.width, self.height)]

    def across(self, parts: int) -> list["Box"]:
        width = (self.width - GAP * (parts - 1)) / parts
        return [Box(self.left + at * (width + GAP), self.top, width, self.height) for at in range(parts)]


def rgb(colour: str) -> Any:
    return RGBColor(*bytes.fromhex(colour[1:]))  # type: ignore[no-untyped-call]


def text_height(text: str, points: float, width: float) -> float:
    lines = textwrap.wrap(text, max(int(width * 72 / (points * LETTER)), 1))
    return max(len(lines), 1) * points * LINE / 72


def fitting_points(text: str, points: int, width: float, height: float) -> int:
    return next((size for size in range(points, 9, -1) if text_height(text, size, width) <= height), 9)


def write(frame: Any, lines: Sequence[tuple[str, float, str, bool]], align: PP_ALIGN = PP_ALIGN.LEFT) -> None:
    """Write a paragraph for each line, which gives its text, size and colour, and whether it is bold."""
    frame.word_wrap = True
    for number, (text, points, colour, bold) in enumerate(lines):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.alignment = align
        run = paragraph.add_run()
        run.font.name = "+mn-lt"  # the theme's, which LibreOffice does not pass on to a footer
        run.text, run.font.size, run.font.bold, run.font.color.rgb = text, Pt(points), bold, rgb(colour)


def _points(sentence: Sentence, scale: float) -> float:
    """Return the size of a sentence. A note can shrink with the others, but it never grows."""
    return TONES[sentence.tone][0] * (min(scale, 1) if sentence.tone == "note" else scale)


def sentences_height(sentences: Sequence[Sentence], width: float, scale: float) -> float:
    return sum(
        text_height(TEXT.show(each.text.value), _points(each, scale), width) + PARAGRAPH_POINTS / 72
        for each in sentences
    )


def add_sentences(shapes: Any, sentences: Sequence[Sentence], box: Box, scale: float) -> None:
    frame = shapes.add_textbox(*box.lengths).text_frame
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    lines = [
        (
            TEXT.show(each.text.value),
            _points(each, scale),
            TONES[each.tone][1],
            each.tone == "headline",
        )
        for each in sentences
    ]
    write(frame, lines)
    for paragraph in frame.paragraphs:
        paragraph.space_after = Pt(PARAGRAPH_POINTS)


def add_tiles(shapes: Any, tiles: Figures, box: Box, accent: str) -> None:
    figures, pale = shown_block(tiles, accent)["figures"], tint(accent, 0.92)
    places = box.across(len(figures))
    looks = ((16, 0.3, MUTED, False), (40, 0.67, readable_on(pale, accent), True), (14, 0.5, MUTED, False))
    sizes = [
        min(fitting_points(text, points, places[0].width - 0.4, height) for text in texts)
        for texts, (points, height, _, _) in zip(zip(*figures, strict=True), looks, strict=True)
    ]
    for texts, place in zip(figures, places, strict=True):
        tile = shapes.add_textbox(*place.lengths)
        tile.name = texts[0]
        tile.fill.solid()
        tile.fill.fore_color.rgb = rgb(pale)
        frame = tile.text_frame
        frame.auto_size, frame.margin_left = MSO_AUTO_SIZE.NONE, Inches(0.2)
        frame.margin_top = Inches(0.2 + (box.height - TILE_HEIGHT) / 2)
        write(frame, [(text, size, *look[2:]) for text, size, look in zip(texts, sizes, looks, strict=True)])


def _grid(table: Table) -> list[list[str]]:
    """Return the texts of each column, with its heading first."""
    return [[column.label, *map(column.format.show, table.real(column).tolist())] for column in table.columns]


def _widths(table: Table, width: float, scale: float) -> list[float]:
    """Share out the width so that no figure or word breaks. The long texts get the room that is left."""
    grid = _grid(table)
    least = [min(max(len(word) for text in texts for word in [*text.split(), ""]), 20) + 3 for texts in grid]
    wanted = [min(max(map(len, texts)) + 3, 90) - each for texts, each in zip(grid, least, strict=True)]
    spare = max(width * 72 / (TABLE_POINTS * scale * LETTER) - sum(least), 0)
    letters = [
        each + more * min(spare / (sum(wanted) or 1), 1) for each, more in zip(least, wanted, strict=True)
    ]
    return [width * each / sum(letters) for each in letters]


def row_heights(table: Table, width: float, scale: float) -> list[float]:
    widths = _widths(table, width, scale)
    return [
        max(
            text_height(text, TABLE_POINTS * scale, room - 0.2)
            for text, room in zip(row, widths, strict=True)
        )
        + 0.16 * scale
        for row in zip(*_grid(table), strict=True)
    ]


def add_table(shapes: Any, table: Table, box: Box, scale: float, accent: str) -> None:
    grid = _grid(table)
    native = shapes.add_table(len(grid[0]), len(grid), *box.lengths).table
    heights = row_heights(table, box.width, scale)
    for row, height in zip(native.rows, heights, strict=True):
        row.height = Inches(height + (box.height - sum(heights)) / len(heights))
    for across, (column, texts, width) in enumerate(
        zip(table.columns, grid, _widths(table, box.width, scale), strict=True)
    ):
        native.columns[across].width = Inches(width)
        for down, text in enumerate(texts):
            cell, is_heading = native.cell(down, across), down == 0
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.fill.solid()
            stripe = PAPER if down % 2 else tint(accent, 0.92)
            cell.fill.fore_color.rgb = rgb(readable_on(PAPER, accent) if is_heading else stripe)
            line = (text, TABLE_POINTS * scale, PAPER if is_heading else INK, is_heading)
            write(cell.text_frame, [line], PP_ALIGN.LEFT if column.format.is_text else PP_ALIGN.RIGHT)


# This part gathers a chart's numbers, and writes the small workbook that PowerPoint opens to edit them.

Value = str | float | None


# The library's own workbook would run a name that starts with "=" as a formula, and carries the time of day.
class _Categories(CategoryChartData):
    xlsx_blob: Any = None


class _Points(XyChartData):
    xlsx_blob: Any = None


def numbers(expr: Expr) -> list[float | None]:
    values = np.atleast_1d(expr.value).tolist()
    return [each if not isinstance(each, str) and math.isfinite(each) else None for each in values]


def chart_data(chart: Chart, made: datetime) -> Any:
    data, rows = _by_category(chart) if chart.by_category else _by_point(chart)
    data.xlsx_blob = _workbook(rows, made)
    return data


def _by_category(chart: Chart) -> tuple[Any, list[Sequence[Value]]]:
    data: Any = _Categories()  # type: ignore[no-untyped-call]
    data.categories = labels = [chart.x.format.show(each) for each in chart.series[0].x.value]
    columns: list[list[Value]] = [[chart.x.title, *labels]]
    for series in chart.series:
        values = (numbers(series.y) + [None] * len(labels))[: len(labels)]
        data.add_series(series.name, values)
        columns.append([series.name, *values])
    return data, list(zip(*columns, strict=True))


def _by_point(chart: Chart) -> tuple[Any, list[Sequence[Value]]]:
    """Put each series under the last with an empty row between, as the library's ranges expect."""
    data: Any = _Points()  # type: ignore[no-untyped-call]
    rows: list[Sequence[Value]] = []
    for series in chart.series:
        points = [
            point for point in zip(numbers(series.x), numbers(series.y), strict=True) if None not in point
        ]
        added = data.add_series(series.name)
        for point in points:
            added.add_data_point(*point)
        rows += [(chart.x.title, series.name), *points, ()]
    return data, rows


def _workbook(rows: Iterable[Sequence[Value]], made: datetime) -> bytes:
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": made})
        sheet = workbook.add_worksheet()
        sheet.set_column(0, 8, 28)
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                if value is not None:
                    (sheet.write_string if isinstance(value, str) else sheet.write_number)(
                        down, across, value
                    )
    return buffer.getvalue()


# This part draws PowerPoint's own charts, which can be restyled and edited like any other in the deck.

DASHES = (MSO_LINE.SOLID, MSO_LINE.LONG_DASH, MSO_LINE.DASH_DOT, MSO_LINE.SQUARE_DOT)
REFERENCE_LINES = {"baseline": MSO_LINE.DASH, "ideal": MSO_LINE.ROUND_DOT}
MARKERS = {"dots": XL_MARKER_STYLE.CIRCLE, "point": XL_MARKER_STYLE.DIAMOND}
GREY, GRID = "#8E96A3", "#E8EAEE"


def add_chart(shapes: Any, described: Chart, box: Box, accent: str, made: datetime) -> None:
    drawn = [each for each in described.series if _has_points(each, described.by_category)]
    chart = replace(described, series=tuple(drawn) or described.series)
    frame = shapes.add_chart(_kind(chart), *box.lengths, chart_data(chart, made))
    frame.name = chart.title
    frame.element.xpath(".//p:cNvPr")[0].set("descr", chart.description)
    native, plot = frame.chart, frame.chart.plots[0]
    native.font.size, native.font.color.rgb = Pt(14), rgb(MUTED)
    _caption(native.chart_title.text_frame, chart.title, 18, INK, bold=True)
    native.has_legend = len(chart.series) > 1
    if native.has_legend:
        native.legend.position, native.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    plot.vary_by_categories = False
    if chart.series[0].style == "bars":
        plot.gap_width = 60
    _axis(native.category_axis, chart.x, is_scale=not chart.by_category, has_grid=False)
    _axis(native.value_axis, _reaching_whiskers(chart), is_scale=True, has_grid=True)
    for series, each in zip(chart.series, plot.series, strict=True):
        _style(each, series, series_colour(series.colour, accent), has_bars=chart.series[0].style == "bars")
        if chart.by_category and series.interval is not None and series.interval.margins:
            _add_whiskers(each, series.interval)
    # The library numbers axes below zero, which the standard does not allow.
    for element in native.element.xpath(".//c:axId | .//c:crossAx"):
        element.set("val", element.get("val").lstrip("-"))


def _has_points(series: Series, by_category: bool) -> bool:
    return all(
        any(each is not None for each in numbers(side)) for side in (series.y, series.x)[: 2 - by_category]
    )


def _reaching_whiskers(chart: Chart) -> Axis:
    """Extend the axis over the whiskers, because LibreOffice fits it to the points alone."""
    intervals = [series.interval for series in chart.series if series.interval and series.interval.margins]
    highest = max((each for interval in intervals for each in numbers(interval.high) if each), default=0)
    return replace(chart.y, most=highest * 1.05) if chart.y.most is None and highest > 0 else chart.y


def _kind(chart: Chart) -> XL_CHART_TYPE:
    if not chart.by_category:
        return XL_CHART_TYPE.XY_SCATTER_LINES
    return XL_CHART_TYPE.COLUMN_CLUSTERED if chart.series[0].style == "bars" else XL_CHART_TYPE.LINE_MARKERS


def _caption(frame: Any, text: str, points: int, colour: str, *, bold: bool) -> None:
    run = frame.paragraphs[0].add_run()
    run.text, run.font.size, run.font.bold, run.font.color.rgb = text, Pt(points), bold, rgb(colour)


def _axis(native: Any, axis: Axis, *, is_scale: bool, has_grid: bool) -> None:
    _caption(native.axis_title.text_frame, axis.title, 14, MUTED, bold=False)
    native.major_tick_mark, native.tick_label_position = XL_TICK_MARK.NONE, XL_TICK_LABEL_POSITION.LOW
    native.format.line.color.rgb = rgb(GREY)
    native.has_major_gridlines = has_grid
    if has_grid:
        native.major_gridlines.format.line.color.rgb = rgb(GRID)
        native.format.line.fill.background()
    if is_scale:
        native.minimum_scale, native.maximum_scale = axis.least, axis.most
        native.major_unit = 0.2 if (axis.least, axis.most) == (0, 1) else None
        native.tick_labels.number_format = axis.format.code


def _style(native: Any, series: Series, colour: str, *, has_bars: bool) -> None:
    if has_bars:
        native.invert_if_negative = False
        _fill(native.format, colour)
        return
    line, marker, is_reference = native.format.line, native.marker, series.style in REFERENCE_LINES
    if series.style == "point":
        line.fill.background()
    else:
        line.color.rgb, line.width = rgb(GREY if is_reference else colour), Pt(1.5 if is_reference else 3)
        line.dash_style = REFERENCE_LINES.get(series.style, DASHES[series.colour % len(DASHES)])
    marker.style = MARKERS.get(series.style, XL_MARKER_STYLE.NONE)
    if series.style in MARKERS:
        marker.size = 16 if np.size(series.y.value) == 1 else 7
        _fill(marker.format, colour)
        marker.format.line.color.rgb = rgb(colour)


def _fill(format: Any, colour: str) -> None:
    format.fill.solid()
    format.fill.fore_color.rgb = rgb(colour)


def _add_whiskers(native: Any, interval: Interval) -> None:
    """Write error bars as XML, because the library has none."""

    def literal(margins: list[float | None]) -> str:
        points = "".join(f'<c:pt idx="{at}"><c:v>{each or 0}</c:v></c:pt>' for at, each in enumerate(margins))
        return f'<c:numLit><c:ptCount val="{len(margins)}"/>{points}</c:numLit>'

    below, above = (literal(numbers(margin)) for margin in interval.margins)
    whiskers = (
        f'<c:errBars {nsdecls("c")}><c:errBarType val="both"/><c:errValType val="cust"/>'
        f'<c:noEndCap val="0"/><c:plus>{above}</c:plus><c:minus>{below}</c:minus></c:errBars>'
    )
    native._element.cat.addprevious(parse_xml(whiskers))


# This part stacks each slide's blocks under its title, and packs the deck.

BODY = Box(MARGIN, 1.65, WIDTH - 2 * MARGIN, 5.25)
LEAST_CHART = 3.2
LOGO_BOX = (1.6, 0.35)
SCALES = (1.2, 1.1, 1, 0.9, 0.8, 0.7, 0.6, 0.5)

Piece = Block | list[Sentence]  # sentences that follow one another share a text box


def deck_bytes(description: Description) -> bytes:
    deck = empty_deck(description.branding.accent)
    for slide in description.slides:
        _add_slide(deck, slide, description)
    properties = deck.core_properties
    properties.title = plain(description.title, 255)
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = description.made
    deck.save(buffer := io.BytesIO())
    return _without_times(buffer)


def _add_slide(deck: Any, slide: Slide, description: Description) -> None:
    native = deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY])
    shapes, accent = native.shapes, description.branding.accent
    title = shapes.title.text_frame.paragraphs[0].add_run()
    title.text = slide.conclusion
    points = fitting_points(slide.conclusion, TITLE_POINTS, BODY.width, TITLE_HEIGHT - 0.1)
    title.font.size = None if points == TITLE_POINTS else Pt(points)

    pieces = _pieces(slide.blocks)
    has_only_words = not any(isinstance(piece, Charts | Table) for piece in pieces)
    scales = [each for each in SCALES if each <= 1 or has_only_words]
    scale = next((each for each in scales if _spare_height(pieces, each) >= 0), SCALES[-1])
    top, spare = BODY.top, max(_spare_height(pieces, scale), 0)
    for piece in pieces:
        growth = min(spare, _most_growth(piece))
        box = Box(BODY.left, top, BODY.width, _height(piece, scale) + growth)
        spare -= growth
        top += box.height + GAP * 2
        match piece:
            case list():
                add_sentences(shapes, piece, box, scale)
            case Figures():
                add_tiles(shapes, piece, box, shading_colour(accent))
            case Table():
                add_table(shapes, piece, box, scale, shading_colour(accent))
            case Charts():
                for chart, place in zip(piece.charts, box.across(len(piece.charts)), strict=True):
                    add_chart(shapes, chart, place, accent, description.made)
    _add_footer(native, description)


def _pieces(blocks: Sequence[Block]) -> list[Piece]:
    pieces: list[Piece] = []
    for block in blocks:
        if isinstance(block, Sentence) and pieces and isinstance(pieces[-1], list):
            pieces[-1].append(block)
        else:
            pieces.append([block] if isinstance(block, Sentence) else block)
    return pieces


def _height(piece: Piece, scale: float) -> float:
    match piece:
        case list():
            return sentences_height(piece, BODY.width, scale)
        case Table():
            return sum(row_heights(piece, BODY.width, scale))
        case Figures():
            return TILE_HEIGHT
        case Charts():
            return LEAST_CHART
    raise TypeError(f"{type(piece).__name__} cannot be shown on a slide")


def _most_growth(piece: Piece) -> float:
    """Return how much of a slide's spare height a piece may take, in inches."""
    match piece:
        case Charts():
            return BODY.height
        case Table():
            return 0.4 * (len(piece.columns[0]) + 1)
        case Figures():
            return 1
    return 0


def _spare_height(pieces: Sequence[Piece], scale: float) -> float:
    return BODY.height - sum(_height(piece, scale) for piece in pieces) - GAP * 2 * (len(pieces) - 1)


def _add_footer(slide: Any, description: Description) -> None:
    """Add the footer and the slide number, which the library does not copy from the layout."""
    for shape in slide.slide_layout.placeholders:
        kind = shape.placeholder_format.type
        if kind in (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER):
            element = copy.deepcopy(shape.element)
            element.xpath(".//p:cNvPr")[0].set("id", str(max(each.shape_id for each in slide.shapes) + 1))
            slide.shapes[-1].element.addnext(element)
            if kind == PP_PLACEHOLDER.FOOTER:
                write(slide.shapes[-1].text_frame, [(plain(description.title, 100), 12, MUTED, False)])
    if description.branding.logo is not None:
        _add_logo(slide.shapes, description.branding.logo)


def _add_logo(shapes: Any, logo: Logo) -> None:
    picture = shapes.add_picture(io.BytesIO(logo.content), 0, 0)
    scale = min(Inches(LOGO_BOX[0]) / picture.width, Inches(LOGO_BOX[1]) / picture.height)
    width, height = picture.width.inches * scale, picture.height.inches * scale
    place(picture, WIDTH - MARGIN - 0.6 - width, 7, width, height)
    picture.element.xpath(".//p:cNvPr")[0].set("descr", "Logo")


def _without_times(package: io.BytesIO) -> bytes:
    """Remove the time of day from each part, so that the same report gives the same bytes."""
    buffer = io.BytesIO()
    with ZipFile(package) as stamped, ZipFile(buffer, "w") as timeless:
        for name in sorted(stamped.namelist(), key=lambda name: name.startswith("docProps/")):
            timeless.writestr(ZipInfo(name), stamped.read(name), ZIP_DEFLATED)
    return buffer.getvalue()
