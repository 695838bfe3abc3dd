"""This module draws PowerPoint's own charts, which can be restyled and edited like any other in the deck."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.enum.dml import MSO_LINE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from reportgen.outputs.slides.chart_data import chart_data, numbers
from reportgen.outputs.slides.words import Box, rgb
from reportgen.report.charts import Axis, Chart, Interval, Series
from reportgen.report.colours import INK, MUTED, series_colour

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
