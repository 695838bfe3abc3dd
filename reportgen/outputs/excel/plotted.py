"""Gives every chart cells that always hold numbers, because Excel draws text as zero.

After a slip they all hold 0, which empties the chart.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Constant, Expr, RowRange, Stack
from reportgen.formulas.functions import OutOfDate, any_of, count_numbers, when
from reportgen.outputs.excel.answers import INTACT, everything_in, is_formula, shown_by
from reportgen.outputs.excel.terms import Spelt
from reportgen.report.blocks import Block, Charts, Sentence
from reportgen.report.charts import Chart, Interval, Series
from reportgen.report.description import Section

AS_IT_WAS_RUN = "Out of date: the charts above still show figures as they were run. Rerun to redraw them."


@dataclass(frozen=True, eq=False)
class PlottedColumn(Column):
    """Its undefined rows are left empty, which a chart draws as a gap."""


def with_numeric_charts(sections: Sequence[Section]) -> list[Section]:
    plotter = _Plotter(sections)
    return [
        replace(section, blocks=tuple(each for block in section.blocks for each in plotter.blocks(block)))
        for section in sections
    ]


class _Plotter:
    def __init__(self, sections: Sequence[Section]) -> None:
        self._copies: dict[tuple[Expr, bool], Placed] = {}
        self._uses = Counter(id(each) for one in sections for block in one.blocks for each in shown_by(block))
        self._can_go_stale: set[int] = set()
        for each in everything_in(sections):
            operands = list(map(id, each.operands))
            if not (isinstance(each, RowRange) and isinstance(each.which, slice)):
                self._uses.update(operands)
            if isinstance(each, OutOfDate) or not self._can_go_stale.isdisjoint(operands):
                self._can_go_stale.add(id(each))

    def blocks(self, block: Block) -> Iterator[Block]:
        if not isinstance(block, Charts):
            yield block
            return
        yield replace(block, charts=tuple(map(self._chart, block.charts)))
        drawn = dict.fromkeys(_whole(series.y) for chart in block.charts for series in chart.series)
        counts = [count_numbers(each) for each in drawn if id(each) in self._can_go_stale]
        if counts and not (block.beside or block.pinned):
            outdated = any_of(*(count < int(count.value) for count in counts[:100]))
            yield Sentence(when(outdated, AS_IT_WAS_RUN, ""), "warning")

    def _chart(self, chart: Chart) -> Chart:
        return replace(chart, series=tuple(self._series(each, chart) for each in chart.series))

    def _series(self, series: Series, chart: Chart) -> Series:
        def numeric(drawn: Expr) -> Expr:
            copy = self._numeric(_whole(drawn), chart.title, gaps=series.style != "bars")
            return RowRange(copy, drawn.which) if isinstance(drawn, RowRange) else copy

        interval = series.interval and Interval(
            numeric(series.interval.low),
            numeric(series.interval.high),
            tuple(map(numeric, series.interval.margins)),
        )
        x = series.x if chart.by_category else numeric(series.x)
        return replace(series, x=x, y=numeric(series.y), interval=interval)

    def _numeric(self, source: Placed, title: str, gaps: bool) -> Placed:
        if not source.may_be_text and not is_formula(source.content):
            return source
        if (source, gaps) not in self._copies:
            # What only a chart reads needs no cell of its own besides the copy.
            is_movable = is_formula(source.content) and not isinstance(source.content, Stack)
            read = source.content if is_movable and not self._uses[id(source)] else source
            content = self._as_number(read, source, gaps)
            kind = PlottedColumn if isinstance(source, Column) else Cell
            label = f"{source.label}, as drawn" if read is source else source.label
            self._copies[source, gaps] = kind(label, content, source.format, topic=source.topic or title)
        return self._copies[source, gaps]

    def _as_number(self, read: Expr, source: Placed, gaps: bool) -> Expr:
        values = np.asarray(read.value, dtype=float)
        defined = np.where(np.isfinite(values), values, 0.0)[()]
        fallback = Constant(np.round(defined, 9) if id(source) in self._can_go_stale else 0)
        shown = values if gaps and np.isfinite(values).any() else defined
        return Spelt(INTACT + "*IFERROR(1*({0}),{1})", (read, fallback), shown)


def _whole(drawn: Expr) -> Placed:
    source = drawn.operands[0] if isinstance(drawn, RowRange) else drawn
    assert isinstance(source, Placed), "A chart draws cells"
    return source
