"""This module writes expressions as a list that the page's script works through from first to last."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.formulas.cells import Cell, Placed
from reportgen.formulas.expression import Call, Expr, RowRange, Stack, Whole


class Program:
    """A step is a value, `{"rows": values}`, or an operation followed by the numbers of earlier steps.

    The first steps are the input cells. What no input reaches is given as its value, except that columns of
    numbers are worked out from the counts, which takes far less room.
    """

    def __init__(self, inputs: Sequence[Cell]) -> None:
        self.steps = [to_script(cell.value) for cell in inputs]
        self._numbers: dict[Expr, int] = {cell: number for number, cell in enumerate(inputs)}
        self._is_live: dict[Expr, bool] = dict.fromkeys(inputs, True)
        self._written: dict[str, int] = {}

    def is_live(self, expr: Expr) -> bool:
        """Return whether an edit can change it."""
        if expr not in self._is_live:
            self._is_live[expr] = any(map(self.is_live, expr.operands))
        return self._is_live[expr]

    def step(self, expr: Expr) -> int:
        if expr not in self._numbers:
            self._numbers[expr] = self._new_step(expr)
        return self._numbers[expr]

    def some_rows(self, column: Expr, rows: np.ndarray) -> int:
        if self.is_live(column):
            return self._call("look_up", self.step(column), self._value(rows + 1))
        return self._value(column.value[rows])

    def _new_step(self, expr: Expr) -> int:
        if isinstance(expr, Placed | Whole):
            return self.step(expr.operands[0])
        if not (self.is_live(expr) or _is_worked_out(expr)):
            return self._value(expr.value)
        operands = [self.step(each) for each in expr.operands]
        match expr:
            case Call():
                return self._call(expr.operation, *operands)
            case Stack():
                return self._call("stack", *operands)
            case RowRange():
                start, stop, _ = expr.which.indices(len(expr.operands[0].value))
                return self._call("slice", *operands, self._value(start), self._value(stop))
        raise TypeError(f"{type(expr).__name__} cannot be worked out on a page")

    def _value(self, value: Any) -> int:
        return self._once(to_script({"rows": value} if np.ndim(value) else value))

    def _call(self, operation: str, *operands: int) -> int:
        return self._once(f'["{operation}",{",".join(map(str, operands))}]')

    def _once(self, step: str) -> int:
        if step not in self._written:
            self._written[step] = len(self.steps)
            self.steps.append(step)
        return self._written[step]


def _is_worked_out(expr: Expr) -> bool:
    is_column_of_numbers = np.ndim(expr.value) > 0 and expr.value.dtype != object
    return is_column_of_numbers and isinstance(expr, Call | RowRange)


def _listed(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim:
        return [int(each) if abs(each) < 1e15 and each.is_integer() else each for each in value.tolist()]
    return value.tolist()


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=_listed)


def to_script(value: Any) -> str:
    """Return JSON with NaN, which cannot end the script element that holds it."""
    return _ENCODER.encode(value).replace("<", "\\u003c")
