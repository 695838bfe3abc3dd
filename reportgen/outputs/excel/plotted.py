"""Gives each chart cells that hold only numbers and stay in order, whatever the reader sorts.

Excel draws text as zero, and joins a line's points in the order of their rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.formulas.cells import Cell, CellGroup, Column, Placed
from reportgen.formulas.expression import Expr, RowNumbers, RowRange, Typed
from reportgen.formulas.formats import WHOLE
from reportgen.formulas.functions import total_at
from reportgen.outputs.excel.sheets import everything_in, is_formula, tables_in
from reportgen.report.blocks import Block, Charts
from reportgen.report.charts import Chart, Interval, Series
from reportgen.report.description import Section

GAP = ""  # what a plotted column shows where it has no value: an empty cell, which a chart leaves out


def with_own_points(sections: Sequence[Section]) -> list[Section]:
    plotter = _Plotter(sections)
    return [replace(section, blocks=tuple(map(plotter.block, section.blocks))) for section in sections]


class _Plotter:
    def __init__(self, sections: Sequence[Section]) -> None:
        self._home: dict[Expr, int] = {
            column: id(table) for table in tables_in(sections) for column in table.columns
        }
        columns = (each for each in everything_in(sections) if isinstance(each, Column))
        self._in_order = {each.cell_group for each in columns if isinstance(each.content, RowNumbers)}
        self._charts = 0

    def block(self, block: Block) -> Block:
        return (
            replace(block, charts=tuple(map(self._chart, block.charts)))
            if isinstance(block, Charts)
            else block
        )

    def _chart(self, chart: Chart) -> Chart:
        # Bands along a curve are statistics, which would not follow it after an edit. The page has them.
        kept = [
            each if chart.by_category else replace(each, interval=None)
            for each in chart.series
            if each.in_workbook
        ]
        self._charts += 1
        cell_group, copies = (
            CellGroup(f"Points of chart {self._charts}, “{chart.title}”"),
            dict[Expr, Placed](),
        )
        numbers: dict[int, Column] = {}
        homes = {self._home.get(column) for each in kept for column in _columns_of(each)}
        is_one_table = chart.by_category and len(homes) == 1 and None not in homes

        def own(drawn: Expr) -> Expr:
            source = drawn.operands[0] if isinstance(drawn, RowRange) else drawn
            assert isinstance(source, Placed), "A chart draws cells"
            is_in_order = not chart.by_category and source.cell_group in self._in_order
            if isinstance(source, Cell) or is_in_order or is_one_table:
                return drawn
            if source not in copies:
                assert isinstance(source, Column)
                if (rows := len(source)) not in numbers:
                    in_order = cell_group.column("Point", RowNumbers(rows), WHOLE)
                    numbers[rows] = cell_group.numbers("No.", rows) if chart.by_category else in_order
                copies[source] = _copy(source, cell_group, numbers[rows], chart.by_category)
            return RowRange(copies[source], drawn.which) if isinstance(drawn, RowRange) else copies[source]

        is_one_table = is_one_table and all(
            _is_complete(column) for each in kept for column in _columns_of(each)
        )

        def with_own(series: Series) -> Series:
            margins = tuple(map(own, series.interval.margins)) if series.interval else ()
            # Only the margins are drawn. The ends tell the chart how far its axis must reach.
            interval = series.interval and Interval(
                own(series.interval.low), own(series.interval.high), margins
            )
            return replace(series, x=own(series.x), y=own(series.y), interval=interval)

        return replace(chart, series=tuple(map(with_own, kept)))


def _columns_of(series: Series) -> list[Expr]:
    interval = series.interval
    return [
        series.x,
        series.y,
        *([] if interval is None else (interval.low, interval.high, *interval.margins)),
    ]


def _is_complete(column: Expr) -> bool:
    return isinstance(column, Column) and (column.format.is_text or bool(np.isfinite(column.value).all()))


def _copy(source: Column, cell_group: CellGroup, numbers: Column, by_category: bool) -> Column:
    """Bars carry their own labels, so their rows may be sorted. A line's rows look their values up in
    order.
    """
    if by_category and not is_formula(source.content) and source.entry is None:
        return cell_group.column(source.label, Typed(source.value), source.format.saying(GAP))
    if source.format.is_text:
        return cell_group.column(source.label, source, source.format)
    return cell_group.column(source.label, total_at(source, numbers), source.format)
