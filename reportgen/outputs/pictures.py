"""Draws a chart with Matplotlib: on the user's Axes, or as a picture for the mail or a notebook."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter

from reportgen.dataset import Floats
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import Format
from reportgen.formulas.text import plain
from reportgen.report.blocks import Axis, Chart, Series
from reportgen.report.colours import INK, MUTED, RULE, series_colour

REFERENCE_LINES = {"baseline": "--", "ideal": ":"}
LONGEST_LABEL, MOST_LABELS = 40, 24
_BEHIND_THE_CURVES = 1.9  # the z-order of a reference line, which also puts it last in the legend
_DASHES = ("-", (0, (5, 1.5)), "-.", ":")  # so that colour is never the only signal
_REPORT_STYLE = {
    "font.size": 9,
    "text.color": INK,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",  # or each picture would have random ids
}


def plot_chart(chart: Chart, ax: Axes | None = None, accent: str | None = None) -> Axes:
    """Draw a chart on `ax`, or on a new figure.

    With an `accent`, it has the report's colours and dashes. Otherwise the Axes' own cycle gives them.
    """
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    looks: dict[int, dict[str, Any]] = {}  # by the series' colour number, which several series may share
    for number, series in enumerate(chart.series):
        x, y = _positions(chart, number), _numbers(series.y)
        if not np.isfinite(x + y).any():  # such as the share to try, before one is typed
            continue
        if series.style in REFERENCE_LINES:
            _draw_reference(ax, series, x, y)
        else:
            look = looks.setdefault(series.colour, _report_look(series.colour, accent) if accent else {})
            look["color"] = _draw_series(ax, chart, series, x, y, look)
    _label(ax, chart)
    return ax


def chart_svg(chart: Chart, accent: str) -> bytes:
    """Return a picture for a notebook, in the report's own style."""
    picture = io.BytesIO()
    with _plotted_in_report_style(chart, accent, height=3.2) as (figure, _):
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()


def chart_png(chart: Chart, accent: str) -> bytes:
    """Return a picture for the mail. It has no title or legend, because the mail writes those as text."""
    picture = io.BytesIO()
    with _plotted_in_report_style(replace(chart, title=""), accent, height=2.9) as (figure, ax):
        if legend := ax.get_legend():
            legend.remove()
        figure.savefig(picture, format="png", dpi=240, metadata={"Software": None})
    return picture.getvalue()


@contextmanager
def _plotted_in_report_style(chart: Chart, accent: str, height: float) -> Iterator[tuple[Figure, Axes]]:
    with matplotlib.style.context(["default", _REPORT_STYLE]), warnings.catch_warnings():
        # The user can do nothing here about a letter that Matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((4.6, height), layout="constrained")
        yield figure, plot_chart(chart, figure.subplots(), accent)


def _report_look(number: int, accent: str) -> dict[str, Any]:
    return {"color": series_colour(number, accent), "linestyle": _DASHES[number % len(_DASHES)]}


def _numbers(values: Expr) -> Floats:
    return np.atleast_1d(np.asarray(values.value, dtype=float))


def _positions(chart: Chart, number: int) -> Floats:
    """Return where a series stands on the x axis. Within a category, the series stand side by side."""
    series = chart.series[number]
    if not chart.by_category:
        return _numbers(series.x)
    shift = (number - (len(chart.series) - 1) / 2) * _width(chart, series)
    return np.arange(len(_numbers(series.y)), dtype=float) + shift


def _width(chart: Chart, series: Series) -> float:
    return (0.8 if series.style == "bars" else 0.3) / len(chart.series)


def _draw_series(ax: Axes, chart: Chart, series: Series, x: Floats, y: Floats, look: dict[str, Any]) -> Any:
    """Draw a series with its interval, and return its colour. An empty `look` takes the next in the cycle."""
    label = _literal(series.name, LONGEST_LABEL)
    if series.style == "bars":
        bars = ax.bar(x, y, _width(chart, series), color=look.get("color"), label=label)
        colour: Any = bars[0].get_facecolor()
    else:
        markers: dict[str, Any] = {
            "curve": {},
            "dots": {"marker": "o", "markersize": 4},
            "point": {"marker": "o", "markersize": 8 if len(x) == 1 else 5, "linestyle": "", "zorder": 3},
        }
        (line,) = ax.plot(x, y, label=label, **look | markers[series.style])
        colour = line.get_color()
    if series.interval is not None:
        low, high = _numbers(series.interval.low), _numbers(series.interval.high)
        if chart.by_category:
            ink = matplotlib.rcParams["text.color"] if series.style == "bars" else colour
            ax.vlines(x, low, high, color=ink, linewidth=1, alpha=0.7)
        else:
            ax.fill_between(x, low, high, color=colour, alpha=0.16, linewidth=0)
    return colour


def _draw_reference(ax: Axes, series: Series, x: Floats, y: Floats) -> None:
    """Draw a line such as the random one, unless an earlier call has already drawn it."""
    label = _literal(series.name, LONGEST_LABEL)
    namesakes = [np.asarray(line.get_xydata()) for line in ax.lines if line.get_label() == label]
    for points in namesakes:
        if np.allclose(np.interp(x, *points[points[:, 0].argsort()].T), y):
            return
    dashes = REFERENCE_LINES[series.style]
    ax.plot(
        x, y, color="grey", linestyle=dashes, marker="", linewidth=1, zorder=_BEHIND_THE_CURVES, label=label
    )


def _label(ax: Axes, chart: Chart) -> None:
    """Add the titles, ticks and legend. A title that the Axes already has is kept."""
    if not any(ax.get_title(side) for side in ("left", "center", "right")):
        ax.set_title(_literal(chart.title))
    ax.set_xlabel(ax.get_xlabel() or _literal(chart.x.title))
    ax.set_ylabel(ax.get_ylabel() or _literal(chart.y.title))
    _scale(ax, ax.yaxis, chart.y)
    if chart.by_category:
        _name_categories(ax, chart)
    else:
        _scale(ax, ax.xaxis, chart.x)
    entries = list(zip(*ax.get_legend_handles_labels(), strict=True))
    if len(entries) > 1:
        entries.sort(key=lambda entry: entry[0] in ax.lines and entry[0].get_zorder() == _BEHIND_THE_CURVES)
        ax.legend(*zip(*entries, strict=True))


def _scale(ax: Axes, drawn: MatplotlibAxis, axis: Axis) -> None:
    """Format the ticks, and bring the axis's ends into view. Autoscaling stays on, for the next curve."""
    drawn.set_major_formatter(_TickFormatter(axis.format))
    is_x = drawn is ax.xaxis
    ends = [(end, end) for end in (axis.least, axis.most) if end is not None]
    ax.update_datalim(ends, updatex=is_x, updatey=not is_x)
    ax.autoscale_view()


def _name_categories(ax: Axes, chart: Chart) -> None:
    names = [_literal(chart.x.format.show(each), LONGEST_LABEL) for each in chart.series[0].x.value]
    places = range(0, len(names), math.ceil(len(names) / MOST_LABELS))
    is_crowded = len(places) * (max(map(len, names)) + 1) > 50
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.update_datalim([(-0.5, 0), (len(names) - 0.5, 0)], updatey=False)
    ax.autoscale_view()
    ax.set_xticks(places, [names[place] for place in places], **slant)


class _TickFormatter(Formatter):
    """Shows ticks as the report shows the figure, with as many decimals as they need, even after a zoom."""

    def __init__(self, format: Format) -> None:
        self._format = format

    def __call__(self, x: float, pos: int | None = None) -> str:
        return _literal(self._format.show(x))

    def format_ticks(self, values: list[float]) -> list[str]:
        if self._format.scientific:
            return [self(value) for value in values]
        shown = np.asarray(values) * (100 if self._format.percent else 1)
        decimals = next((each for each in range(8) if np.allclose(shown.round(each), shown, 0, 1e-9)), 8)
        return [_literal(replace(self._format, decimals=decimals).show(value)) for value in values]


def _literal(text: str, longest: int = 80) -> str:
    """Keep text as it is. Matplotlib reads $a$ as mathematics, and hides a label that starts with _."""
    text = plain(text, longest)
    return re.sub("^_", " _", text.replace("$", r"\$") if text.count("$") > 1 else text)
