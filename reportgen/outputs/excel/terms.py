"""Expressions that only a spreadsheet has, because they speak of rows and addresses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.formulas.cells import Placed
from reportgen.formulas.expression import Constant, Expr, Operand, as_expression
from reportgen.formulas.formats import Format


class Spelt(Expr):
    """A formula given outright. The template has `{0}`, `{1}` and so on for the operands."""

    def __init__(
        self, template: str, operands: Sequence[Operand], value: Any, is_array: bool = False
    ) -> None:
        self.template, self.value, self.is_array = template, value, is_array
        self.operands = tuple(map(as_expression, operands))


class Area(Expr):
    """From one cell or column to another, with `margin` more rows at each end, and `shift` to the right."""

    def __init__(self, first: Placed, last: Placed, margin: int = 0, shift: int = 0) -> None:
        self.operands, self.margin, self.shift, self.value = (first, last), margin, shift, np.nan


class ColumnName(Expr):
    """The sheet and letter of a cell or column as text, such as Groups!C."""

    def __init__(self, placed: Placed) -> None:
        self.operands, self.value = (placed,), ""


def without_errors(content: Expr, format: Format) -> Expr:
    """As a cell with this content shows it."""
    if not content.may_fail:
        return content
    return Spelt("IFERROR({0},{1})", (content, Constant(format.undefined)), content.value)
