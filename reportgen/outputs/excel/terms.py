"""Expressions that only a spreadsheet has, because they speak of rows and addresses."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from reportgen.formulas.cells import Placed
from reportgen.formulas.expression import Constant, Expr, Operand, as_expression
from reportgen.formulas.formats import Format

SAFE_LENGTH, LONGEST_ADDRESS = 6000, 56


class Spelt(Expr):
    """A formula given outright. The template has `{0}`, `{1}` and so on for the operands."""

    def __init__(
        self, template: str, operands: Sequence[Operand], value: Any, is_array: bool = False
    ) -> None:
        self.template, self.value, self.is_array = template, value, is_array
        self.operands = tuple(map(as_expression, operands))


class RangeTerm(Expr):
    """From one cell or column to another, and `shift` to the right. Row 0 is that of their first value."""

    def __init__(self, first: Placed, last: Placed, rows: range, shift: int = 0) -> None:
        self.operands, self.rows, self.shift, self.value = (first, last), rows, shift, np.nan


class ColumnName(Expr):
    """The sheet and letter of a cell or column as text, such as Groups!C."""

    def __init__(self, placed: Placed) -> None:
        self.operands, self.value = (placed,), ""


def without_errors(content: Expr, format: Format) -> Expr:
    """As a cell with this content shows it."""
    if not content.may_fail:
        return content
    return Spelt("IFERROR({0},{1})", (content, Constant(format.undefined)), content.value)


def joined_by(between: str, parts: Sequence[Expr], template: str = "{}") -> Expr:
    return Spelt(template.format(between.join(f"{{{at}}}" for at in range(len(parts)))), parts, True)


def all_in_few_cells(conditions: Iterable[Expr]) -> list[Expr]:
    """Each holds some of the conditions, as many as make a formula of a safe length."""
    packs: list[list[Expr]] = []
    room = 0
    for condition in conditions:
        if (room := room - (length := _longest_spelling(condition))) < 0:
            packs.append([])
            room = SAFE_LENGTH - length
        packs[-1].append(condition)
    return [joined_by(",", pack, "AND({})") for pack in packs]


def _longest_spelling(expr: Expr) -> int:
    if isinstance(expr, Placed | RangeTerm):
        return LONGEST_ADDRESS
    if isinstance(expr, Constant):
        return 2 * len(expr.value) + 4 if isinstance(expr.value, str) else 24
    if isinstance(expr, Spelt):
        uses = (expr.template.count(f"{{{at}}}") for at in range(len(expr.operands)))
        return len(expr.template) + sum(map(operator.mul, uses, map(_longest_spelling, expr.operands)))
    return 8 + sum(map(_longest_spelling, expr.operands))
