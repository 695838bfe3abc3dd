"""Writes what the page's script needs to keep each block up to date after an edit."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from markupsafe import Markup

from reportgen.formulas.cells import Cell, Placed
from reportgen.formulas.expression import Call, Expr, RowRange, Stack, Whole, as_expression
from reportgen.formulas.formats import Format
from reportgen.formulas.functions import not_
from reportgen.outputs.html.blocks import Drawing, css_class_of, page_columns, real_rows, usual_rows
from reportgen.report.blocks import Axis, Block, Charts, Figures, Sentence, Table

# This part writes expressions as a list that the page's script works through from first to last.


class Program:
    """A step is a value, `{"rows": values}`, or an operation followed by the numbers of earlier steps.

    The first steps are the input cells. An expression that depends on no input is stored as its value. A
    column of numbers is the exception: the script works it out from the counts, which takes far less room.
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
    """Return JSON that may hold NaN. Each "<" is escaped, so that no text can end the script element."""
    return _ENCODER.encode(value).replace("<", "\\u003c")


# This part gives the page's script what it needs to update each block, as in types.d.ts.

MOST_ROWS_HELD = 1500  # of a longer table, the page holds only the rows that it shows


class ScriptData:
    """Each live block has a number, which its element on the page carries as `data-view`."""

    def __init__(self, inputs: Sequence[Cell]) -> None:
        self._inputs, self._program = inputs, Program(inputs)
        self._views: list[dict[str, Any]] = []
        self._formats: dict[Format, int] = {}

    def script_data(self) -> Markup:
        formats = to_script([asdict(each) for each in self._formats])
        steps = ",".join(self._program.steps)
        return Markup(f'{{"steps":[{steps}],\n"formats":{formats},\n"views":{to_script(self._views)}}}')

    def of_block(self, block: Block, shown: dict[str, Any]) -> dict[str, Any]:
        """Return the numbers by which the script finds this block's elements on the page."""
        marks: dict[str, Any] = {"view": None, "switch": None}
        if block.shown_while is not None:
            marks["switch"] = self._add("switch", on=self._program.step(block.shown_while))
        match block:
            case Sentence() if self._program.is_live(block.text):
                marks["view"] = self.of_sentence(block.text)
            case Figures() if any(map(self._program.is_live, block.expressions())):
                marks["view"] = self._add("figures", cells=[self._figure(cell) for cell in block.cells])
            case Table():
                marks["is_whole"] = len(block) <= MOST_ROWS_HELD or bool(block.marks)
                marks["view"] = self._table(block, marks["is_whole"])
            case Charts():
                marks["views"] = [list(map(self._chart, sizes)) for sizes in shown["sizes"]]
        return marks

    def of_sentence(self, text: Expr) -> int:
        return self._add("sentence", text=self._program.step(text))

    def of_form(self, fields: list[dict[str, Any]], action: str) -> int:
        notes = [self._program.step(as_expression(cell.note)) for cell in self._inputs]
        return self._add("form", fields=fields, notes=notes, action=action)

    def _add(self, kind: str, **view: Any) -> int:
        self._views.append({"kind": kind, **view})
        return len(self._views) - 1

    def _steps(self, **exprs: Expr | None) -> dict[str, int]:
        return {name: self._program.step(expr) for name, expr in exprs.items() if expr is not None}

    def _format(self, format: Format) -> int:
        return self._formats.setdefault(format, len(self._formats))

    def _figure(self, cell: Cell) -> dict[str, int]:
        note = None if isinstance(cell.note, str) else cell.note
        return self._steps(value=cell, note=note, caption=cell.caption) | {
            "format": self._format(cell.format)
        }

    def _table(self, table: Table, is_whole: bool) -> int:
        shown, step = usual_rows(table), self._program.step
        columns = [
            {
                "label": column.label,
                "values": step(column) if is_whole else self._program.some_rows(column, shown),
                "format": self._format(column.format),
                **self._steps(total=table.totals.get(column)),
                **({"shading": column.shading} if column.shading else {}),
                **({"kind": kind} if (kind := css_class_of(table, column)) else {}),
            }
            for column in page_columns(table)
        ]
        return self._add(
            "table",
            columns=columns,
            shown=shown if is_whole else np.arange(len(shown)),
            unreal=np.delete(np.arange(len(table)), real_rows(table)) if is_whole else [],
            **self._steps(real=None if table.is_spare is None else not_(table.is_spare)),
            marks=[{"label": mark.label, "row": step(mark.row)} for mark in table.marks],
        )

    def _chart(self, drawing: Drawing) -> int:
        series = [
            {
                "name": each.name,
                "style": mark.style,
                "shift": round(mark.shift, 4),
                "half": round(mark.half, 4),
                **self._steps(x=each.x, y=each.y, hover=each.hover),
                **(self._steps(low=each.interval.low, high=each.interval.high) if each.interval else {}),
            }
            for each, mark in zip(drawing.chart.series, drawing.marks, strict=True)
        ]
        return self._add(
            "chart",
            frame=[drawing.left, drawing.right, drawing.top, drawing.bottom],
            every=drawing.every,
            x=self._axis(drawing.chart.x),
            y=self._axis(drawing.chart.y),
            series=series,
        )

    def _axis(self, axis: Axis) -> dict[str, Any]:
        return {
            "title": axis.title,
            "format": self._format(axis.format),
            "least": axis.least,
            "most": axis.most,
        }
