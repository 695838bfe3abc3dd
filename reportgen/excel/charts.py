"""Native charts, bound to cells."""

from typing import Any

import numpy as np

from reportgen.excel.formulas import Addresses
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.colours import INK, MUTED, PAPER, RULE, series_colour, tint
from reportgen.report.expression import Expr

DASHES = ("solid", "solid", "dash", "dash_dot", "long_dash", "square_dot", "dash", "dash_dot")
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
    for series in chart.series:
        native.add_series(_series(series, chart, addresses, series_colour(series.colour, accent)))
    title_font = {"size": 12, "bold": True, "color": INK}
    native.set_title({"name": _text(chart.title), "name_font": title_font, "overlay": False})
    native.set_x_axis(_axis(chart.x) | {"label_position": "low", "major_gridlines": {"visible": False}})
    grid = {"visible": True, "line": {"color": "#E8EAEE", "width": 0.75}}
    native.set_y_axis(_axis(chart.y) | {"major_gridlines": grid, "line": {"none": True}})
    legend = {"position": "bottom", "font": {"size": 9, "color": MUTED}}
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


def _series(series: Series, chart: Chart, addresses: Addresses, colour: str) -> dict[str, Any]:
    options: dict[str, Any] = {
        "name": _text(series.name),
        "categories": "=" + addresses.range_of(series.x),
        "values": "=" + addresses.range_of(series.y),
        "values_data": _points(series.y),
        "marker": {"type": "none"},
    }
    if series.style == "bars":
        options |= {"fill": {"color": colour}, "border": {"none": True}, "gap": 60}
        del options["marker"]
    elif series.style in REFERENCE_LINES:
        options["line"] = REFERENCE_LINES[series.style]
    else:
        line = {"color": colour, "width": 2, "dash_type": DASHES[series.colour % len(DASHES)]}
        options["line"] = {"none": True} if series.style == "point" else line
    if series.style in ("dots", "point"):
        size = 9 if np.ndim(series.x.value) == 0 else 5
        shape = MARKERS[series.colour % len(MARKERS)] if series.style == "dots" else "circle"
        options["marker"] = {
            "type": shape,
            "size": size,
            "fill": {"color": colour},
            "border": {"color": colour},
        }
    if series.margins is not None:
        options["y_error_bars"] = _error_bars(series.margins, series, chart, addresses, colour)
    return options


def _error_bars(
    margins: tuple[Expr, Expr], series: Series, chart: Chart, addresses: Addresses, colour: str
) -> dict[str, Any]:
    """Along a curve, wide pale bars that touch each other make a band."""
    line: dict[str, Any] = {"color": INK if series.style == "bars" else tint(colour, 0.4), "width": 1}
    if not chart.by_category:
        line = {"color": colour, "width": 3, "transparency": 82}
    bars = {"type": "custom", "end_style": int(chart.by_category), "line": line}
    for side, margin in zip(("minus", "plus"), margins, strict=True):
        bars |= {f"{side}_values": "=" + addresses.range_of(margin), f"{side}_data": _points(margin)}
    return bars


def _points(numbers: Expr) -> list[float | None]:
    """The chart's own copy of its cells. One dash among them would turn the whole copy into text."""
    return [each if each == each else None for each in np.atleast_1d(numbers.value).tolist()]
