"""Draws native Excel charts, which follow their cells."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reportgen.formulas.expression import Expr
from reportgen.outputs.excel.addresses import Addresses
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.colours import INK, MUTED, PAPER, RULE, series_colour, tint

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
