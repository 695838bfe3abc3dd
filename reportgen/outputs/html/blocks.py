"""Turns blocks into the plain text, numbers and chart positions that a template draws."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.dataset import Floats
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import Expr, as_expression
from reportgen.formulas.formats import NOT_AVAILABLE, TEXT, Format
from reportgen.report.blocks import (
    Axis,
    Block,
    Chart,
    Charts,
    Facts,
    Figures,
    Medium,
    Sentence,
    Series,
    Table,
)
from reportgen.report.colours import series_colour
from reportgen.report.description import Section

# This part turns a chart into positions and paths for SVG. After an edit, charts.js moves them.

WIDTH, WIDE, HEIGHT = 440, 900, 270
TOP, RIGHT, BOTTOM = 10, 18, 44
LETTER = 6.6
MOST_CATEGORIES = 101  # more cannot be told apart, so only their course is drawn
DASHES = ("", "10 3", "8 3 2 3", "2 3", "12 3 2 3", "", "10 3", "8 3 2 3")
REFERENCE_LINES = {"baseline": ("#7A8391", "5 4"), "ideal": ("#8E96A3", "1.5 3.5")}


@dataclass(frozen=True)
class Scale:
    least: float
    most: float
    start: float
    end: float

    def __call__(self, values: Any) -> Floats:
        share = (np.clip(values, self.least, self.most) - self.least) / (self.most - self.least)
        return np.asarray(np.round(self.start + share * (self.end - self.start), 1))


@dataclass(frozen=True)
class Mark:
    """A mark draws one series. A path that its style does not have is None."""

    name: str
    style: str
    css_class: str
    colour: str
    dashes: str
    shift: float = 0  # from the middle of a category, in categories
    half: float = 0  # of a bar's width
    line: str | None = None
    band: str | None = None
    bars: str | None = None
    whiskers: str | None = None
    dots: str | None = None

    @property
    def is_empty(self) -> bool:
        """Return whether it has no point to draw, as with the share to try before one is typed."""
        return not (self.line or self.bars or self.dots)


@dataclass(frozen=True)
class Drawing:
    chart: Chart
    width: int
    height: int
    left: float
    right: float
    top: float
    bottom: float
    zero: float
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    slanted: bool
    marks: list[Mark]
    every: int  # which categories have a label; 0 where x is a number


def draw(chart: Chart, accent: str, width: int) -> Drawing:
    reach = np.concatenate([bound for series in chart.series for bound in _bounds(series)])
    from_zero = any(series.style == "bars" for series in chart.series)
    levels = _ticks(chart.y, np.append(reach, 0) if from_zero else reach)
    level_labels = _tick_labels(chart.y.format, levels)
    left, right = 30 + LETTER * max(map(len, level_labels)), width - RIGHT

    slanted, extra, every = False, 0, 0
    if chart.by_category:
        names = [chart.x.format.show(each) for each in chart.series[0].x.value]
        slot, longest = (right - left) / len(names), LETTER * max(map(len, names))
        slanted = chart.x.format.is_text and longest + 4 > slot
        extra = int(longest * 0.65) if slanted else 0
        left = max(left, 0.77 * LETTER * len(names[0]) - slot / 2) if slanted else left
        x = Scale(-0.5, len(names) - 0.5, left, right)
        every = math.ceil((18 if slanted else longest + 4) / slot)
        x_ticks = [(float(x(at)), names[at]) for at in range(0, len(names), every)]
    else:
        steps = _ticks(chart.x, np.concatenate([_numbers(series.x.value) for series in chart.series]))
        x = Scale(steps[0], steps[-1], left, right)
        x_ticks = list(zip(x(steps).tolist(), _tick_labels(chart.x.format, steps), strict=True))
    bottom = HEIGHT - BOTTOM
    y = Scale(levels[0], levels[-1], bottom, TOP)
    y_ticks = list(zip(y(levels).tolist(), level_labels, strict=True))
    marks = [_mark(chart, series, x, y, accent) for series in chart.series]
    return Drawing(
        chart, width, HEIGHT + extra, round(left, 1), right, TOP, bottom, float(y(0)),
        x_ticks, y_ticks, slanted, marks, every,
    )  # fmt: skip


def _numbers(values: Any) -> Floats:
    return np.atleast_1d(np.asarray(values, dtype=float))


def _bounds(series: Series) -> tuple[Floats, Floats]:
    y = _numbers(series.y.value)
    return (series.interval.low.value, series.interval.high.value) if series.interval else (y, y)


def _ticks(axis: Axis, values: Floats) -> Floats:
    """Return round numbers that span the values."""
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    least = finite.min() if axis.least is None else axis.least
    most = finite.max() if axis.most is None else axis.most
    if most - least <= 1e-9 * abs(most):
        most = least + (abs(least) or 1)
    rough = (most - least) / 6
    magnitude = 10.0 ** math.floor(math.log10(rough))
    step = magnitude * next(size for size in (1, 2, 5, 10) if size * magnitude >= rough)
    return np.arange(math.floor(least / step + 1e-9), math.ceil(most / step - 1e-9) + 1) * step


def _tick_labels(format: Format, ticks: Floats) -> list[str]:
    step = (ticks[1] - ticks[0]) * (100 if format.percent else 1)
    fitting = replace(format, decimals=max(0, -math.floor(math.log10(step) + 1e-9)))
    return [fitting.show(tick) for tick in ticks]


def _mark(chart: Chart, series: Series, x: Scale, y: Scale, accent: str) -> Mark:
    values, (low, high) = _numbers(series.y.value), _bounds(series)
    across = np.arange(len(values), dtype=float) if chart.by_category else _numbers(series.x.value)
    rows = np.flatnonzero(np.isfinite(values) & np.isfinite(across))
    shift = half = 0.0
    if chart.by_category and len(rows) > MOST_CATEGORIES:
        series = replace(series, style="curve", interval=None)
    elif chart.by_category:  # side by side, so that whiskers do not hide each other
        room = 0.7 if series.style == "bars" else 0.3
        slot = room / len(chart.series)
        shift = ([each is series for each in chart.series].index(True) + 0.5) * slot - room / 2
        across += shift
        half = (x.end - x.start) / (x.most - x.least) * slot / 2
    elif len(rows) > 2:  # one point per pixel is all that can be seen
        pixels = np.round([x(across[rows]), y(values[rows]), y(low[rows]), y(high[rows])])
        rows = rows[np.append(np.diff(pixels).any(axis=0), True)]
    xs, ys, lows, highs = (
        each.tolist() for each in (x(across[rows]), y(values[rows]), y(low[rows]), y(high[rows]))
    )

    if series.style in REFERENCE_LINES:
        return Mark(
            series.name, series.style, "reference", *REFERENCE_LINES[series.style], shift, line=_path(xs, ys)
        )
    colour = series.colour % len(DASHES)
    paths = {}
    if series.style == "bars":
        zero = float(y(0))
        paths["bars"] = "".join(
            f"M{a - half:.1f} {zero:g}V{b:g}h{2 * half:.3g}V{zero:g}" for a, b in zip(xs, ys, strict=True)
        )
    if series.style in ("curve", "dots"):
        paths["line"] = _path(xs, ys)
    if series.style in ("dots", "point"):
        paths["dots"] = "".join(f"M{a:g} {b:g}h0" for a, b in zip(xs, ys, strict=True))
    if series.interval and not chart.by_category:
        paths["band"] = _path(xs + xs[::-1], highs + lows[::-1])
    elif series.interval:
        paths["whiskers"] = "".join(f"M{a:g} {b:g}V{c:g}" for a, b, c in zip(xs, lows, highs, strict=True))
    look = (f"s{colour}", series_colour(colour, accent), DASHES[colour])
    return Mark(series.name, series.style, *look, shift, half, **paths)


def _path(xs: list[float], ys: list[float]) -> str:
    return "M" + " ".join(f"{a:g},{b:g}" for a, b in zip(xs, ys, strict=True)) if xs else ""


# This part turns a table into plain text. After an edit, tables.js draws it in the same way.

LONGEST_ON_ONE_LINE = 16
USUAL_ANSWERS = ("profit", "gain", "verdict", "probability")  # public keys, for a table that names none


@dataclass(frozen=True)
class ShownCell:
    text: str
    css_class: str = ""
    strength: int | None = None  # 0 to 100: the length of a bar, or the depth of a shade


def page_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if column.on_page]


def real_rows(table: Table) -> np.ndarray:
    return np.arange(len(table)) if table.real_rows is None else np.flatnonzero(table.real_rows)


def usual_rows(table: Table) -> np.ndarray:
    """Return the rows that are shown whether they are marked or not."""
    real = real_rows(table)
    count = min(len(real), table.most_page_rows)
    places = np.linspace(0, (len(real) if table.sampled else count) - 1, count)
    return np.asarray(real[places.round().astype(int)])


def shown_table(table: Table) -> dict[str, Any]:
    real = real_rows(table)
    marks = [(mark.label, int(mark.row.value) - 1) for mark in table.marks if math.isfinite(mark.row.value)]
    rows = np.array(sorted({*usual_rows(table), *(row for _, row in marks if row in real)}), int)
    columns = [column for column in page_columns(table) if _has_a_value(column.value[rows])]
    classes = [css_class_of(table, column) for column in columns]
    cells = [_cells(column, column.value[rows], kind) for column, kind in zip(columns, classes, strict=True)]
    totals = [
        column.format.show(table.totals[column].value) if column in table.totals else "" for column in columns
    ]
    return {
        "headers": [ShownCell(column.label, kind) for column, kind in zip(columns, classes, strict=True)],
        "rows": list(zip(*cells, strict=True)),
        "marks": [", ".join(label for label, at in marks if at == row) for row in rows.tolist()],
        "totals": ["Total", *totals[1:]] if table.totals else None,
        "all_rows": len(real),
        "sampled": table.sampled,
        "folded": table.folded,
    }


def _has_a_value(values: np.ndarray) -> bool:
    return any(isinstance(each, str) or not math.isnan(each) for each in values)


def css_class_of(table: Table, column: Column) -> str:
    is_text = column.format.is_text
    is_answer = column in table.answers if table.answers else column.key in USUAL_ANSWERS
    leading = page_columns(table)[:2]
    names_the_row = column in leading[1:] and all(each.format.is_text for each in leading)
    classes = {
        "text": is_text,
        "long": is_text and any(len(str(each)) > LONGEST_ON_ONE_LINE for each in column.value),
        "answer": is_answer or names_the_row,
    }
    return " ".join(name for name, applies in classes.items() if applies)


def _cells(column: Column, values: np.ndarray, css_class: str) -> list[ShownCell]:
    texts = [column.format.show(value) for value in values.tolist()]
    if column.shading is None:
        return [ShownCell(text, css_class) for text in texts]
    if column.format.is_text:
        return [ShownCell(text, f"{css_class} status-{text.lower()}") for text in texts]
    if column.shading == "bar":
        sizes = np.maximum(np.nan_to_num(values), 0)
        kinds, strengths = ["bar"] * len(texts), sizes / (sizes.max() or 1)
    else:
        excess = np.nan_to_num(values - 1)
        kinds, strengths = (
            np.where(excess < 0, "cold", "hot").tolist(),
            np.where(excess < 0, -excess, excess / 3),
        )
    percents = np.floor(np.minimum(strengths, 1) * 100 + 0.5).astype(int).tolist()
    return [
        ShownCell(text, f"{css_class} {kind}".strip(), percent)
        for text, kind, percent in zip(texts, kinds, percents, strict=True)
    ]


# This part turns blocks into plain text and numbers, which is all that a template sees.

LONGEST_BESIDE_ITS_LABEL = 24


@dataclass(frozen=True)
class ShownFigure:
    label: str
    text: str
    note: str = ""
    named: dict[str, str] | None = None  # attributes, for programs
    hidden: bool = False  # until an edit gives it a value

    @property
    def is_long(self) -> bool:
        return len(self.text) > LONGEST_BESIDE_ITS_LABEL


def shown_blocks(section: Section, medium: Medium, accent: str) -> list[dict[str, Any]]:
    return [shown_block(block, accent) for block in section.blocks_for(medium)]


def shown_block(block: Block, accent: str) -> dict[str, Any]:
    common = {
        "kind": type(block).__name__.lower(),
        "title": block.title,
        "hidden": not block.is_shown,
        "folded": False,
    }
    return common | _shown(block, accent)


def _shown(block: Block, accent: str) -> dict[str, Any]:
    match block:
        case Sentence():
            is_sql = isinstance(block.text, Cell) and block.text.name == "sql_condition"
            text = TEXT.show(block.text.value)
            return {"tone": block.tone, "text": text, "named": _named(block.text), "is_sql": is_sql}
        case Figures():
            cells = [_figure(cell, block.tiles) for cell in block.cells]
            are_settings = all(cell.entry for cell in block.cells)  # which only the workbook lets one type
            return {"kind": "tiles" if block.tiles else "figures", **_figures(cells), "folded": are_settings}
        case Facts():
            return _figures([ShownFigure(term, text) for term, text in block.items])
        case Table():
            return shown_table(block)
        case Charts():
            sizes = [
                [draw(chart, accent, width) for width in ((WIDE, WIDTH) if chart.is_wide else (WIDTH,))]
                for chart in block.charts
            ]
            return {"sizes": sizes, "drawings": [each[0] for each in sizes]}
    raise TypeError(f"{type(block).__name__} cannot be shown on a page")


def _figures(cells: list[ShownFigure]) -> dict[str, Any]:
    return {
        "cells": cells,
        "figures": [(cell.label, cell.text, cell.note) for cell in cells if not cell.hidden],
    }


def _figure(cell: Cell, is_tile: bool) -> ShownFigure:
    text, note = cell.format.show(cell.value), TEXT.show(as_expression(cell.note).value)
    return ShownFigure(
        cell.label if cell.caption is None else TEXT.show(cell.caption.value),
        text,
        "" if note == NOT_AVAILABLE else note,
        _named(cell),
        hidden=text == NOT_AVAILABLE and not is_tile,
    )


def _named(expr: Expr) -> dict[str, str] | None:
    if not isinstance(expr, Cell) or expr.name is None:
        return None
    value = expr.value
    if not isinstance(value, str):
        value = repr(float(value)).removesuffix(".0") if math.isfinite(value) else ""
    return {"data-name": expr.name, "data-value": value}
