"""An expression is a tree of named operations. It holds its value, and each output spells it differently.

The value is worked out with numpy as soon as the expression is made. NaN stands for a figure that is not
defined, which every output shows as a dash.

An expression is also simplified as it is made. An operation on constants becomes a constant, and adding 0 or
multiplying by 1 changes nothing. So a report without a base rate has no weights in any of its formulas.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

# The name of every operation. Each is spelt in outputs/excel/spelling.py and templates/operations.js.

Operation = Literal[
    # Operators
    "add",
    "subtract",
    "multiply",
    "divide",
    "less",
    "at_most",
    "more",
    "at_least",
    "equal",
    # Choosing
    "when",
    "choose",
    "is_number",
    "all_of",
    "any_of",
    "not",
    # One row at a time
    "lesser",
    "greater",
    "absolute",
    "floor",
    "square_root",
    "logarithm",
    "rounded",
    # Other rows of a table
    "look_up",
    "total_at",
    "above",
    "running_total",
    "find",
    # Whole columns
    "total",
    "count_numbers",
    "sum_of_products",
    "largest",
    "largest_where",
    "smallest",
    "smallest_where",
    "count_below",
    "rank_from_top",
    "equals_above",
    "total_up_to",
    # Text
    "join",
    "digits",
    "short_digits",
    "place_of_text",
    "place_of_words",
]


Operand: TypeAlias = "Expr | float | str"


class Expr:
    """A single figure or a column of figures, with the calculation that gives it."""

    value: Any
    operands: tuple["Expr", ...] = ()
    is_never_zero = False  # dividing by it then needs no guard

    def __add__(self, other: Operand) -> "Expr":
        if _is_literal(other, 0):
            return self
        return as_expression(other) if _is_literal(self, 0) else _binary("add", self, other, operator.add)

    def __radd__(self, other: float) -> "Expr":
        return as_expression(other) + self

    def __sub__(self, other: Operand) -> "Expr":
        return self if _is_literal(other, 0) else _binary("subtract", self, other, operator.sub)

    def __rsub__(self, other: float) -> "Expr":
        return as_expression(other) - self

    def __mul__(self, other: Operand) -> "Expr":
        if _is_literal(other, 1) or _is_literal(self, 0):
            return self
        if _is_literal(self, 1) or _is_literal(other, 0):
            return as_expression(other)
        return _binary("multiply", self, other, np.multiply)

    def __rmul__(self, other: float) -> "Expr":
        return as_expression(other) * self

    def __truediv__(self, other: Operand) -> "Expr":
        return self if _is_literal(other, 1) else _binary("divide", self, other, _divide)

    def __lt__(self, other: Operand) -> "Expr":
        return _binary("less", self, other, operator.lt)

    def __le__(self, other: Operand) -> "Expr":
        return _binary("at_most", self, other, operator.le)

    def __gt__(self, other: Operand) -> "Expr":
        return _binary("more", self, other, operator.gt)

    def __ge__(self, other: Operand) -> "Expr":
        return _binary("at_least", self, other, operator.ge)

    def equals(self, other: Operand) -> "Expr":
        return _binary("equal", self, other, operator.eq)

    def __bool__(self) -> bool:
        raise TypeError("An expression is neither true nor false. Choose with when(), or test its value.")


class Constant(Expr):
    """A value that no edit changes.

    A statistic is a constant too. Its `conditions` say which inputs must be unchanged for it to be current.
    """

    def __init__(self, value: Any, conditions: Iterable[Expr] = ()) -> None:
        self.value, self.conditions = value, tuple(dict.fromkeys(conditions))


class Typed(Expr):
    """What a cell or column holds in place of a formula: counts, labels or an input."""

    def __init__(self, value: Any) -> None:
        is_text = isinstance(value, list | tuple) and any(isinstance(item, str) for item in value)
        self.value = (
            np.array(value, dtype=object if is_text else None) if isinstance(value, list | tuple) else value
        )


class RowNumbers(Expr):
    """The numbers 1, 2, 3 and so on down a table. They stay in that order even when the table is sorted."""

    def __init__(self, rows: int) -> None:
        self.value = np.arange(1.0, rows + 1)


class Stack(Expr):
    """A column that has a formula of its own in each row."""

    def __init__(self, rows: Sequence[Expr]) -> None:
        self.operands = tuple(rows)
        self.value = Typed([row.value for row in rows]).value


class Call(Expr):
    """A named operation on its operands. Make one with `call`, which simplifies it."""

    def __init__(self, operation: Operation, operands: Sequence[Expr], value: Any) -> None:
        self.operation, self.operands, self.value = operation, tuple(operands), value


class Whole(Expr):
    """All the rows of an expression at once. A workbook spells its columns as ranges."""

    def __init__(self, rows: Expr) -> None:
        self.operands, self.value = (rows,), rows.value


class RowRange(Expr):
    """Some rows of a column, for a chart to draw."""

    def __init__(self, column: Expr, which: slice) -> None:
        self.operands, self.which, self.value = (column,), which, column.value[which]


UNDEFINED = Constant(np.nan)
TRUE: Expr = Constant(True)
FALSE: Expr = Constant(False)


def as_expression(operand: Operand) -> Expr:
    return operand if isinstance(operand, Expr) else Constant(operand)


def call(operation: Operation, operands: Sequence[Expr], value: Any) -> Expr:
    """Return an operation with its value, or just the value if all the operands are constants."""
    bare = [each.operands[0] if isinstance(each, Whole) else each for each in operands]
    constants = [each for each in bare if isinstance(each, Constant)]
    if len(constants) == len(operands):
        return Constant(value, (condition for each in constants for condition in each.conditions))
    return Call(operation, operands, value)


def never_zero(figure: Expr) -> Expr:
    """Mark a figure that no allowed edit can make zero, so that a workbook divides by it without a guard."""
    object.__setattr__(figure, "is_never_zero", True)
    return figure


def walk(roots: Sequence[Expr], seen: set[int]) -> list[Expr]:
    """Return each expression that has not been seen yet, after all the expressions that it is made from."""
    found: list[Expr] = []

    def visit(expressions: Sequence[Expr]) -> None:
        for each in expressions:
            if id(each) not in seen:
                seen.add(id(each))
                visit(each.operands)
                found.append(each)

    visit(roots)
    return found


def _is_literal(operand: Operand, number: float) -> bool:
    if isinstance(operand, Expr) and not (isinstance(operand, Constant) and not operand.conditions):
        return False
    value = operand.value if isinstance(operand, Expr) else operand
    return isinstance(value, int | float | np.number | np.bool_) and bool(value == number)


def _binary(operation: Operation, left: Expr, other: Operand, apply: Callable[[Any, Any], Any]) -> Expr:
    right = as_expression(other)
    return call(operation, (left, right), apply(left.value, right.value))


def _divide(top: Any, bottom: Any) -> Any:
    with np.errstate(invalid="ignore", divide="ignore"):
        quotient = np.true_divide(top, bottom)
    return quotient if np.all(bottom) else np.where(np.equal(bottom, 0), np.nan, quotient)[()]
