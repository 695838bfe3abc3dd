"""Reads back what charts show: from their ranges in the workbook, and from their points on the page."""

import html
import io
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

import numpy as np
import openpyxl
from xlsxwriter.utility import xl_cell_to_rowcol

PIXEL = 0.12  # the page rounds to a tenth of one


@dataclass
class Drawn:
    """One series. Where x is a category, `xs` holds labels. `band` holds (x, low, high)."""

    name: str | None
    xs: list
    ys: list
    band: list = field(default_factory=list)
    slack: tuple[float, float] = (1e-9, 1e-6)  # whiskers are stored to six decimals
    y_range: tuple[float, float] = (-np.inf, np.inf)  # the page pins what lies outside to its edge
    are_bars: bool = False


@dataclass
class DrawnChart:
    title: str
    series: list[Drawn]

    @property
    def ranking(self):
        """The name after the colon, in a title such as "KS: new, test"."""
        return self.title.partition(": ")[2]


def label_of(value):
    return str(value).removesuffix(".0")


def chart_parts(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        names = [name for name in archive.namelist() if re.search(r"charts/chart\d+\.xml$", name)]
        return [ElementTree.fromstring(archive.read(name)) for name in names]


def title_of(part):
    return "".join(each.text for each in part.findall("{*}chart/{*}title//{*}t"))


def workbook_charts(content):
    workbook, sheets = openpyxl.load_workbook(io.BytesIO(content), data_only=True, read_only=True), {}

    def cells(holder):
        sheet, _, corners = holder.find(".//{*}f").text.rpartition("!")
        sheet = sheet.strip("'").replace("''", "'")
        if sheet not in sheets:
            sheets[sheet] = list(workbook[sheet].values)
        (top, left), (bottom, right) = (xl_cell_to_rowcol(corners.split(":")[end]) for end in (0, -1))
        values = [value for row in sheets[sheet][top : bottom + 1] for value in row[left : right + 1]]
        # Previews draw the chart's own copy of its cells.
        for point in holder.findall(".//{*}numCache/{*}pt"):
            copy, value = point.find("{*}v").text, values[int(point.get("idx"))] or 0  # empty is drawn as 0
            assert np.isclose(float(copy), value, rtol=1e-9), f"{corners} holds {value}, its copy {copy}"
        return values

    return [native_chart(part, cells) for part in chart_parts(content)]


def native_chart(part, cells):
    """`cells(element)` gives the values that an element of a series refers to."""
    series, edges = {}, {}
    for element in part.findall(".//{*}ser"):
        name = element.find("{*}tx//{*}v").text
        by_category = element.find("{*}cat") is not None
        xs, ys = (
            cells(element.find("{*}" + tag)) for tag in (("cat", "val") if by_category else ("xVal", "yVal"))
        )
        xs = [label_of(x) for x in xs] if by_category else xs
        if edge := re.fullmatch("(.*), 95% (low|high)", name):
            edges.setdefault(edge[1], {})[edge[2]] = ys
            continue
        series[name] = Drawn(
            name, xs[: len(ys)], ys, are_bars=element in part.findall(".//{*}barChart/{*}ser")
        )
        if (bars := element.find("{*}errBars")) is not None:
            reach = zip(xs, ys, cells(bars.find("{*}minus")), cells(bars.find("{*}plus")), strict=True)
            series[name].band = [(x, y - below, y + above) for x, y, below, above in reach if _is_number(y)]
    for name, edge in edges.items():
        series[name].band += zip(series[name].xs, edge["low"], edge["high"], strict=True)
    for each in series.values():
        each.band = [point for point in each.band if _is_number(point[1])]
        kept = [(x, y) for x, y in zip(each.xs, each.ys, strict=True) if _is_number(y)]
        each.xs, each.ys = [x for x, _ in kept], [y for _, y in kept]
    return DrawnChart(title_of(part), list(series.values()))


def _is_number(value):
    return isinstance(value, float | int)


def page_charts(page):
    static = re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)
    return [_svg_chart(figure) for figure in re.findall(r"<figure\b.*?</figure>", static, re.DOTALL)]


def _svg_chart(figure):
    title = html.unescape(re.search(r"<figcaption[^>]*>([^<]*)", figure)[1]).strip()
    svg = ElementTree.fromstring(re.search(r"<svg.*?</svg>", figure, re.DOTALL)[0])
    labels, *marks = svg.findall("{*}g")
    ticks = labels.findall(".//{*}text")[:-2]  # the last two are the axes' titles
    levels = [(float(tick.get("y")), tick.text) for tick in ticks if tick.get("y")]
    places = [(_numbers(tick.get("transform"))[0], tick.text) for tick in ticks if tick.get("transform")]
    assert levels[0][0] > levels[-1][0] and _value(levels[0][1]) < _value(levels[-1][1]), "upside down"
    y, y_slack = _scale(levels)
    x, x_slack = _scale(places) if places[0][0] <= _left_edge(svg) + 1 else (_nearest(places), 0)
    legend = [html.unescape(name) for name in re.findall(r"</i>([^<]*)", figure)] or [None] * len(marks)
    series = []
    for mark, name in zip(marks, legend, strict=True):
        points, band = _shapes(mark)
        series.append(
            Drawn(
                mark.get("data-series", name),
                [x(across) for across, _ in points],
                [y(up) for _, up in points],
                [(x(across), y(low), y(high)) for across, low, high in band],
                (x_slack, y_slack),
                (_value(levels[0][1]), _value(levels[-1][1])),
            )
        )
    return DrawnChart(title, series)


def _left_edge(svg):
    """A scale's first tick stands on it, and a category's stands clear of it."""
    return _numbers(svg.find("{*}path").get("d"))[0]


def _shapes(mark):
    """In pixels: the points (x, y), and the band or whiskers as (x, low, high)."""
    points, band = [], []
    for path in mark.findall("{*}path"):
        shape = path.get("d")
        pieces = [_numbers(piece) for piece in shape.split("M")[1:]]
        if "V" in shape and "h" in shape:
            points = [(left + width / 2, top) for left, _, top, width, _ in pieces]
        elif "V" in shape:
            band = [tuple(piece) for piece in pieces]
        elif "h" in shape:
            points = [(across, up) for across, up, _ in pieces]
        elif pieces:
            corners = [tuple(pair) for pair in np.reshape(np.concatenate(pieces), (-1, 2))]
            if path.get("stroke") == "none":  # there along the top, and back along the bottom
                pairs = zip(corners[: len(corners) // 2], corners[::-1], strict=False)
                band = [(across, low, high) for (across, high), (_, low) in pairs]
            else:
                points = corners
    return points, band


def _numbers(text):
    return [float(each) for each in re.findall(r"-?[\d.]+", text)]


def _value(text):
    number = float(re.sub(r"[^\d.-]", "", text.replace("−", "-")))
    return number / 100 if text.endswith("%") else number


def _scale(ticks):
    (start, first), (end, last) = ((place, _value(text)) for place, text in (ticks[0], ticks[-1]))
    per_pixel = (last - first) / (end - start)
    return lambda place: first + (place - start) * per_pixel, PIXEL * abs(per_pixel)


def _nearest(ticks):
    return lambda place: min(ticks, key=lambda tick: abs(tick[0] - place))[1]
