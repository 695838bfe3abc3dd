"""Expressions that hold their value and that each output can spell in its own way.

A value is worked out with numpy as soon as its expression is made. NaN stands for everything a spreadsheet
would show as an error or as a dash.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from reportgen.formulas.operations import Operation

Operand: TypeAlias = "Expr | float | str"


class Expr:
    value: Any
    operands: tuple["Expr", ...] = ()
    may_fail = False  # could be an error value in a spreadsheet, after some edit
    may_be_text = False  # a number that a remark could replace

    def __add__(self, other: Operand) -> "Expr":
        return _arithmetic("add", self, other, operator.add)

    def __radd__(self, other: float) -> "Expr":
        return as_expression(other) + self

    def __sub__(self, other: Operand) -> "Expr":
        return _arithmetic("subtract", self, other, operator.sub)

    def __rsub__(self, other: float) -> "Expr":
        return as_expression(other) - self

    def __mul__(self, other: Operand) -> "Expr":
        return _arithmetic("multiply", self, other, np.multiply)

    def __rmul__(self, other: float) -> "Expr":
        return as_expression(other) * self

    def __truediv__(self, other: Operand) -> "Expr":
        quotient = _arithmetic("divide", self, other, _divide)
        quotient.may_fail |= isinstance(other, Expr)
        return quotient

    def __lt__(self, other: Operand) -> "Expr":
        return _comparison("less", self, other, operator.lt)

    def __le__(self, other: Operand) -> "Expr":
        return _comparison("at_most", self, other, operator.le)

    def __gt__(self, other: Operand) -> "Expr":
        return _comparison("more", self, other, operator.gt)

    def __ge__(self, other: Operand) -> "Expr":
        return _comparison("at_least", self, other, operator.ge)

    def equals(self, other: Operand) -> "Expr":
        return _comparison("equal", self, other, operator.eq)

    def __bool__(self) -> bool:
        raise TypeError("An expression has no truth of its own: use when(), or its value")


class Constant(Expr):
    """Spelt into the formula itself. An array gives each row its own."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.may_be_text = np.asarray(value).dtype.kind == "f" and bool(np.isnan(value).any())


class Typed(Expr):
    """What a cell or column holds in place of a formula: counts, labels and assumptions."""

    def __init__(self, value: Any) -> None:
        is_text = isinstance(value, list | tuple) and any(isinstance(item, str) for item in value)
        self.value = (
            np.array(value, dtype=object if is_text else None) if isinstance(value, list | tuple) else value
        )
        self.may_be_text = Constant(self.value).may_be_text


class Stack(Expr):
    """A column with a formula of its own in each row."""

    def __init__(self, rows: Sequence[Expr]) -> None:
        self.operands = tuple(rows)
        self.value = Typed([row.value for row in rows]).value
        self.may_fail = any(row.may_fail for row in rows)
        self.may_be_text = any(row.may_be_text for row in rows)


class Call(Expr):
    """A named operation on its operands. Only this package makes one."""

    def __init__(self, operation: Operation, operands: Sequence[Expr], value: Any) -> None:
        self.operation, self.operands, self.value = operation, tuple(operands), value
        self.may_fail = any(each.may_fail or each.may_be_text for each in operands)


class Whole(Expr):
    """All rows of an expression at once: its columns are spelt as ranges."""

    def __init__(self, rows: Expr) -> None:
        self.operands, self.value, self.may_fail = (rows,), rows.value, rows.may_fail


class RowRange(Expr):
    """Some rows of a column, or with a whole number one of them, whatever row the formula is in."""

    def __init__(self, column: Expr, which: slice | int) -> None:
        self.operands, self.which, self.value = (column,), which, column.value[which]
        self.may_be_text = column.may_be_text


class SoFar(Expr):
    """A column from its top down to the formula's own row."""

    def __init__(self, column: Expr) -> None:
        self.operands, self.value = (column,), column.value


class Above(Expr):
    """The cell above the formula's own row. In the first row that is the header."""

    def __init__(self, column: Expr) -> None:
        self.operands, self.value = (column,), np.concatenate(([0.0], column.value[:-1]))


UNDEFINED = Constant(np.nan)


def as_expression(operand: Operand) -> Expr:
    return operand if isinstance(operand, Expr) else Constant(operand)


def walk(roots: Sequence[Expr], seen: set[int]) -> list[Expr]:
    """Each expression not yet seen, after all that it is made from."""
    found: list[Expr] = []

    def visit(expressions: Sequence[Expr]) -> None:
        for each in expressions:
            if id(each) not in seen:
                seen.add(id(each))
                visit(each.operands)
                found.append(each)

    visit(roots)
    return found


def _arithmetic(operation: Operation, left: Expr, other: Operand, apply: Callable[[Any, Any], Any]) -> Expr:
    right = as_expression(other)
    return Call(operation, (left, right), apply(left.value, right.value))


def _comparison(operation: Operation, left: Expr, other: Operand, apply: Callable[[Any, Any], Any]) -> Expr:
    """Text compares without error, and as greater than any number."""
    call = _arithmetic(operation, left, other, apply)
    call.may_fail = any(each.may_fail for each in call.operands)
    return call


def _divide(top: Any, bottom: Any) -> Any:
    with np.errstate(invalid="ignore", divide="ignore"):
        quotient = np.true_divide(top, bottom)
    return quotient if np.all(bottom) else np.where(np.equal(bottom, 0), np.nan, quotient)[()]
