"""This module gathers a chart's numbers, and writes the small workbook that PowerPoint opens to edit them."""

import io
import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from pptx.chart.data import CategoryChartData, XyChartData
from xlsxwriter import Workbook

from reportgen.formulas.expression import Expr
from reportgen.report.charts import Chart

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
