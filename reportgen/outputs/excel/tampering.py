"""Conditions that hold for as long as a block stands as it was written."""

from collections.abc import Container, Iterator, Sequence

import numpy as np

from reportgen.formulas.cells import Column, Placed
from reportgen.formulas.expression import Expr, RowRange, Stack, Whole
from reportgen.formulas.formats import WHOLE
from reportgen.formulas.functions import is_about
from reportgen.outputs.excel.answers import is_formula, shown_by
from reportgen.outputs.excel.literals import text_literal
from reportgen.outputs.excel.numerals import figures_in
from reportgen.outputs.excel.terms import RangeTerm, Spelt, all_in_few_cells, joined_by, without_errors
from reportgen.report.blocks import Block, Figures, Table

LONGEST_RETRACED = 2000  # rows; to work out a longer table twice would keep the reader waiting
LONGEST_COMPARED = 1500  # characters; of a longer column of text, only the lengths are compared
LABELS_IN_A_TEST = 20


def unchanged(block: Block) -> Iterator[Expr]:
    shown = shown_by(block)
    if isinstance(block, Table):
        # Measured in the empty column to its right and along its header, where no answer stands. The rows
        # reach one past each end, so that a row added there counts too.
        beside = RangeTerm(shown[-1], shown[-1], range(-1, len(block) + 1), shift=1)
        yield Spelt("ROWS({0})={1}", (beside, len(block) + 2), True)
        yield Spelt("COLUMNS({0})>={1}", (RangeTerm(shown[0], shown[-1], range(-1, 0)), len(shown)), True)
    elif isinstance(block, Figures) and not block.tiles:
        labelled = [each for each in shown if not figures_in(each.label)]
        for start in range(0, len(labelled), LABELS_IN_A_TEST):
            some = labelled[start : start + LABELS_IN_A_TEST]
            yield _same_text(
                [RangeTerm(each, each, range(1), shift=-1) for each in some], [each.label for each in some]
            )
    may_be_renamed = any(each.entry and isinstance(each, Column) for each in shown)
    for placed in shown:
        values = typed_values(placed)
        if values is not None and not (placed.format.is_text and may_be_renamed):
            yield from _same_values(placed, values)
        elif isinstance(placed.content, Stack):
            yield from _same_constants(placed)


def _same_constants(column: Placed) -> Iterator[Expr]:
    """The first and last number in a column that has formulas too."""
    rows = [
        row
        for row, each in enumerate(column.content.operands)
        if not is_formula(each) and isinstance(each.value, int | float) and np.isfinite(each.value)
    ]
    for row in dict.fromkeys(rows[:1] + rows[-1:]):
        yield is_about(RowRange(column, row), float(column.value[row]))


def typed_values(placed: Placed) -> np.ndarray | None:
    """What a cell or column holds for good, if it is no input and no formula."""
    is_typed = placed.entry is None and not is_formula(placed.content)
    return np.atleast_1d(placed.value) if is_typed else None


def _same_values(placed: Placed, values: np.ndarray) -> Iterator[Expr]:
    cells = Whole(placed), RowRange(placed, 0) if isinstance(placed, Column) else placed
    if values.dtype.kind in "OU":
        if all(isinstance(each, str) for each in values):
            yield from _same_texts(placed, values.tolist(), cells)
    elif values.dtype.kind != "b" and np.abs(values[np.isfinite(values)]).max(initial=0) < 1e290:
        is_number = np.isfinite(values)
        yield Spelt("COUNT({0})={1}", (cells[0], int(is_number.sum())), True)
        if is_number.any():
            yield _sums_to("{0}", cells, np.where(is_number, values, 0))


def _same_texts(placed: Placed, texts: list[str], cells: Sequence[Expr]) -> Iterator[Expr]:
    if len(texts) <= 2 * LABELS_IN_A_TEST and sum(map(len, texts)) <= LONGEST_COMPARED:
        if rows := [row for row, text in enumerate(texts) if not figures_in(text)]:
            each_cell = [RowRange(placed, row) if isinstance(placed, Column) else placed for row in rows]
            yield _same_text(each_cell, [texts[row] for row in rows])
    # Programs disagree on the length of an emoji, and locales on that of a figure.
    elif max("".join(texts), default="") <= "\uffff" and not any(map(figures_in, texts)):
        yield _sums_to("LEN({0})", cells, np.array(list(map(len, texts))))


def _sums_to(factor: str, cells: Sequence[Expr], values: np.ndarray) -> Expr:
    """Irrational weights make a sum that changes when values trade places."""
    products = values * np.sqrt(np.arange(len(values)) + 1.314)
    factors = factor + ",SQRT(ROW({0})-ROW({1})+1.314)"
    slack = float(f"{max(np.abs(products).sum() * 1e-12, 1e-300):.0e}")
    template = f"ABS(SUMPRODUCT({factors})-({{2}}))<={{3}}"
    return Spelt(template, (*cells, float(products.sum()), slack), True, is_array=True)


def _same_text(cells: Sequence[Expr], texts: Sequence[str]) -> Expr:
    # The text goes in the template, out of reach of the reader's locale, and twice formatted.
    wanted = text_literal("".join(texts)).replace("{", "{{{{").replace("}", "}}}}")
    return Spelt(f"EXACT({{0}},{wanted})", (joined_by("&", cells),), True)


def retraced(table: Table, answers: Container[Expr]) -> tuple[Column, ...]:
    """Columns that work out each row again, and hold 1 where a value was pasted over a formula."""
    same = [
        _same_as_formula(each)
        for each in (table.columns if len(table) <= LONGEST_RETRACED else ())
        if each not in answers and is_formula(each.content) and not isinstance(each.content, Stack)
    ]
    return tuple(
        Column("Differs", Spelt("IFERROR(IF({0},0,1),1)", (some,), np.zeros(len(table))), WHOLE)
        for some in all_in_few_cells(same)
    )


def _same_as_formula(column: Column) -> Expr:
    if column.format.is_text:
        return Spelt('{0}&""=({1})&""', (column, without_errors(column.content, column.format)), True)
    template = "IFERROR(ABS({0}-({1}))<=1E-9*(1+ABS({0})),NOT(OR(ISNUMBER({0}),ISNUMBER({1}))))"
    return Spelt(template, (column, column.content), True)
