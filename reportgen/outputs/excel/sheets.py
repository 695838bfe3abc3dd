"""Decides which sheets a workbook has, and which table each column stands in.

A table survives any sort if each of its formulas uses only its own row and whole columns. So a formula that
needs a row of another table finds it by number, and this module gives such tables a column of numbers.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reportgen.formulas.cells import Cell, CellGroup, Column, Placed
from reportgen.formulas.expression import (
    UNDEFINED,
    Call,
    Constant,
    Expr,
    RowNumbers,
    RowRange,
    Typed,
    Whole,
    walk,
)
from reportgen.formulas.formats import WHOLE
from reportgen.formulas.functions import total_at, when
from reportgen.formulas.text import plain
from reportgen.report.blocks import Block, Chart, Charts, Figures, Interval, Sentence, Series, Table
from reportgen.report.description import Section

ABOUT, WORKINGS = "About", "Workings"
PROFIT = "best_profit"
GUIDE = "This sheet holds the steps between the counts and the results, and the points that the charts draw."
BY_ROW_NUMBER = ("look_up", "total_at", "above", "running_total", "find", "place_of_text", "place_of_words")


def shown_by(block: Block) -> Sequence[Placed]:
    if isinstance(block, Figures):
        return block.cells
    if isinstance(block, Sentence) and isinstance(block.text, Cell) and not block.text.cell_group:
        return (block.text,)
    return block.columns if isinstance(block, Table) else ()


def everything_in(sections: Sequence[Section]) -> list[Expr]:
    """Return each expression after all the expressions that it is made from."""
    roots = [root for section in sections for block in section.blocks for root in block.expressions()]
    return walk(roots, set())


def tables_in(sections: Sequence[Section]) -> list[Table]:
    return [block for section in sections for block in section.blocks if isinstance(block, Table)]


def is_formula(content: Expr) -> bool:
    return not isinstance(content, Typed | Constant)


def as_sheets(sections: Sequence[Section]) -> list[Section]:
    """Return a section for each sheet. The sheets to read come first, and each has a name that fits a tab."""
    names = {each.name for each in sections}
    guests = [each for each in sections if each.sheet in names]
    sheets: list[Section] = []
    for section in sorted(sections, key=lambda each: each.supporting):
        if section.sheet in names:
            continue
        blocks = section.blocks_for("workbook")
        for guest in (each for each in guests if each.sheet == section.name and each.blocks_for("workbook")):
            blocks += (
                Sentence(Constant(guest.guide), "note", title=guest.title),
                *guest.blocks_for("workbook"),
            )
        if blocks:
            name = _tab_name(section.name, {WORKINGS.casefold(), *(each.name.casefold() for each in sheets)})
            sheets.append(replace(section, name=name, blocks=_with_charts_high(blocks)))
    return sheets


def _with_charts_high(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Keep as many figures beside the inputs as there are inputs, and move the others under the charts."""
    charts = next((at for at, each in enumerate(blocks) if isinstance(each, Charts)), 0)
    for at, (inputs, figures) in enumerate(pairwise(blocks[:charts]), 1):
        if isinstance(inputs, Figures) and isinstance(figures, Figures) and figures.beside:
            kept, moved = figures.cells[: len(inputs.cells)], figures.cells[len(inputs.cells) :]
            if len(moved) < 2:
                break
            half = (len(moved) + 1) // 2
            # The sentences that follow the charts stay with them.
            later = (at for at, each in enumerate(blocks) if at > charts and not isinstance(each, Sentence))
            end = next(later, len(blocks))
            return (
                *blocks[:at],
                replace(figures, cells=kept),
                *blocks[at + 1 : end],
                Figures(moved[:half], title="More figures at the cutoff"),
                Figures(moved[half:], beside=True),
                *blocks[end:],
            )
    return blocks


def _tab_name(wanted: str, taken: set[str]) -> str:
    name = re.sub(r"[^\w ,.()-]", lambda _: "_", wanted)
    name = "".join(each if each <= "\uffff" else "_" for each in name)
    candidate, repeats = plain(name, 31).strip(), 1
    while candidate.casefold() in taken:
        repeats += 1
        candidate = f"{name[:26].strip()} {repeats}"
    return candidate


def content_of(placed: Placed) -> Expr:
    """Return what a cell or column holds. A column that only repeats fixed values holds them itself."""
    source = placed.content
    while isinstance(placed, Column) and isinstance(source, Column) and source.entry is None:
        if not is_formula(source.content):
            return source.content
        source = source.content
    return placed.content


def workings(sections: Sequence[Section], further: Sequence[Expr]) -> Section:
    """Return the last sheet. It holds each cell and column that a formula needs and no other sheet shows.

    The steps towards the profit come first, in the order in which they are worked out.
    """
    shown = {id(each) for section in sections for block in section.blocks for each in shown_by(block)}
    needed = everything_in(sections)
    needed += walk(further, set(map(id, needed)))
    charts = (block for section in sections for block in section.blocks if isinstance(block, Charts))
    by_address = {*further, *(each for block in charts for each in block.expressions())}
    by_group: dict[str, list[Placed]] = {}
    for each in needed:
        if isinstance(each, Placed) and id(each) not in shown and (each in by_address or not _repeats(each)):
            by_group.setdefault(each.cell_group or "Further figures", []).append(each)
    profits = [each for each in needed if isinstance(each, Cell) and each.name == PROFIT]
    path = walk(profits, set())
    on_path = [each.cell_group for each in path if isinstance(each, Placed) and each.cell_group in by_group]
    in_order = dict.fromkeys((*on_path, *by_group))
    blocks = [block for cell_group in in_order for block in _blocks(cell_group, by_group[cell_group])]
    blocks.sort(key=lambda block: isinstance(block, Table))
    return Section(WORKINGS, WORKINGS, GUIDE, tuple(blocks), supporting=True)


def _repeats(placed: Placed) -> bool:
    """A cell that only repeats another is left out, and formulas refer to the other one."""
    return isinstance(placed, Cell) and isinstance(placed.content, Cell) and not placed.is_result


def _blocks(cell_group: str, placed: Sequence[Placed]) -> Iterator[Block]:
    if cells := tuple(each for each in placed if isinstance(each, Cell)):
        yield Figures(cells, title=cell_group)
    by_length: dict[int, list[Column]] = {}
    for each in placed:
        if isinstance(each, Column):
            by_length.setdefault(len(each), []).append(each)
    for columns in by_length.values():
        key = key_of(Table(tuple(columns)))
        yield Table(tuple(sorted(columns, key=lambda each: each is not key)), title=cell_group)


def key_of(table: Table) -> Column | None:
    """Return the column that numbers a table's rows from 1, if it has one."""
    for column in table.columns:
        content = content_of(column)
        if isinstance(content, RowNumbers):
            return column
        is_numbers = isinstance(content, Typed) and not (column.entry or column.format.is_text)
        if is_numbers and column.is_key and np.array_equal(column.value, np.arange(1, len(column) + 1)):
            return column
    return None


def with_row_numbers(sections: Sequence[Section]) -> list[Section]:
    """Number the rows of each table that needs it and has no such column."""
    tables = tables_in(sections)
    home = {id(column): id(table) for table in tables for column in table.columns}
    needs: set[int] = set()

    def scan(expr: Expr, table: int | None) -> None:
        """`table` is the table in whose row the formula stands, or None for a formula over whole columns."""
        if isinstance(expr, Column):
            if table is not None and home[id(expr)] != table:
                needs.update((table, home[id(expr)]))
        elif isinstance(expr, Whole):
            scan(expr.operands[0], None)
        elif not isinstance(expr, Placed) and only_row_of(expr) is None:
            matched = matched_by_value(expr) if isinstance(expr, Call) else None
            if matched is not None and home[id(matched[0])] == home[id(matched[2])]:
                return scan(matched[1], table)
            if isinstance(expr, Call) and expr.operation in BY_ROW_NUMBER:
                source = next(each for each in expr.operands if isinstance(each, Whole)).operands[0]
                needs.add(home[id(source)])
                if table is not None and expr.operation in ("above", "running_total"):
                    needs.add(table)
            for operand in expr.operands:
                scan(operand, table)
        return None

    for section in sections:
        for block in section.blocks:
            for each in block.expressions():
                own = isinstance(each, Placed) and any(each is one for one in shown_by(block))
                scan(
                    content_of(each) if own and isinstance(each, Placed) else each,
                    home.get(id(each)) if own else None,
                )

    def numbered(block: Block) -> Block:
        if not isinstance(block, Table) or id(block) not in needs or key_of(block) is not None:
            return block
        return replace(block, columns=(CellGroup("").numbers("No.", len(block)), *block.columns))

    return [replace(each, blocks=tuple(map(numbered, each.blocks))) for each in sections]


def only_row_of(expr: Expr) -> Column | None:
    """Return the column that a look-up reads, if it has just one row and so needs no search."""
    if isinstance(expr, Call) and expr.operation == "look_up":
        column, row = expr.operands[0].operands[0], expr.operands[1]
        if isinstance(column, Column) and len(column) == 1 and isinstance(row, Constant):
            return column if np.array_equal(row.value, 1) else None
    return None


def matched_by_value(call: Call) -> tuple[Expr, Expr, Expr] | None:
    """If a call looks a row up by a value, return the column read, that value and the column searched."""
    if call.operation == "look_up" and isinstance(row := call.operands[1], Call) and row.operation == "find":
        return call.operands[0].operands[0], row.operands[0], row.operands[1].operands[0]
    return None


# The points of charts

GAP = ""  # what a plotted column shows where it has no value: an empty cell, which a chart leaves out


def with_own_points(sections: Sequence[Section]) -> list[Section]:
    """Give each chart cells that hold only numbers and stay in order, whatever the reader sorts.

    Excel draws text as zero, and joins a line's points in the order of their rows.
    """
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
            if isinstance(source, Cell):
                return _never_a_dash(source)
            if is_in_order or is_one_table:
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


def _never_a_dash(point: Cell) -> Cell:
    """Put a marker at 0 while it has no value, as the lift has none when nobody is contacted."""
    content = point.content
    if not (isinstance(content, Call) and content.operation == "when"):
        return point
    test, *branches = content.operands
    if not any(each is UNDEFINED for each in branches):
        return point
    return replace(point, content=when(test, *(0 if each is UNDEFINED else each for each in branches)))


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
    """Copy a column for a chart. Bars keep their labels after a sort, but a line needs its rows in order."""
    if by_category and not is_formula(source.content) and source.entry is None:
        return cell_group.column(source.label, Typed(source.value), source.format.saying(GAP))
    if source.format.is_text:
        return cell_group.column(source.label, source, source.format)
    return cell_group.column(source.label, total_at(source, numbers), source.format)
