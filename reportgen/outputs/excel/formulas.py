"""Spells expressions as formulas."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import Above, Call, Constant, Expr, RowRange, SoFar, Whole
from reportgen.frozen import frozen
from reportgen.outputs.excel.addresses import Addresses, absolute_range, prefix
from reportgen.outputs.excel.literals import number_literal, text_literal
from reportgen.outputs.excel.numerals import LocalNumbers
from reportgen.outputs.excel.operations import spell_call
from reportgen.outputs.excel.terms import ColumnName, RangeTerm, Spelt

LONGEST_FORMULA = 8192


@frozen
class Speller:
    """For the cells of one sheet."""

    addresses: Addresses
    numerals: LocalNumbers
    sheet: str

    def formulas(self, content: Expr, rows: int, undefined: str) -> list[str]:
        """The formula of each row."""
        pattern = _Pattern(self, rows, undefined)
        text = pattern.in_a_cell(content)
        formulas = list(map(text.format, *pattern.fillers)) if pattern.fillers else [text.format()] * rows
        if max(map(len, formulas)) > LONGEST_FORMULA:
            raise ValueError(f"A formula on {self.sheet} is too long for a spreadsheet")
        return formulas


class _Pattern:
    """Spells a whole column at once, with a numbered gap for whatever differs from row to row."""

    def __init__(self, speller: Speller, rows: int, undefined: str) -> None:
        self._addresses, self._numerals, self._sheet = speller.addresses, speller.numerals, speller.sheet
        self._rows, self._undefined = rows, undefined
        self.fillers: list[Iterable[Any]] = []
        self._counted: dict[int, str] = {}  # the gap for row numbers, by the first of them

    def in_a_cell(self, content: Expr) -> str:
        text = self._spell(content, whole=False)
        return f"IFERROR({text},{_braced(self._literal(self._undefined))})" if content.may_fail else text

    def _spell(self, expr: Expr, whole: bool) -> str:
        match expr:
            case Call():
                return spell_call(expr, [self._spell(each, whole) for each in expr.operands])
            case Spelt():
                return expr.template.format(*(self._spell(each, whole) for each in expr.operands))
            case Whole():
                return self._spell(expr.operands[0], whole=True)
            case Constant() if isinstance(expr.value, np.ndarray) and expr.value.ndim:
                return self._gap([self._literal(each) for each in expr.value.tolist()])
            case Constant():
                return _braced(self._literal(expr.value))
            case Cell():
                return self._addresses[expr].name or self._addresses.range_of(expr, self._sheet)
            case RowRange():
                return self._addresses.range_of(expr, self._sheet)
            case Column():
                return self._addresses.range_of(expr, self._sheet) if whole else self._in_row(expr, 0)
            case Above():
                return self._in_row(expr.operands[0], -1)
            case SoFar():
                place = self._addresses[expr.operands[0]]
                letter, top = xl_col_to_name(place.column), place.row + 1
                return f"{prefix(place.sheet, self._sheet)}{letter}${top}:{letter}{self._numbers(top)}"
            case RangeTerm():
                return self._area(expr)
            case ColumnName():
                place = self._addresses[expr.operands[0]]
                return text_literal(f"{place.sheet}!{xl_col_to_name(place.column)}")
        raise TypeError(f"{type(expr).__name__} cannot stand inside a formula")

    def _literal(self, value: Any) -> str:
        if isinstance(value, str):
            return self._numerals.spell(value)
        if isinstance(value, bool | np.bool_):
            return str(value).upper()
        return number_literal(value) if math.isfinite(value) else text_literal(self._undefined)

    def _in_row(self, column: Expr, offset: int) -> str:
        if len(column.value) != self._rows:
            raise ValueError(f"A formula on {self._sheet} reads row by row from a column of another length")
        place = self._addresses[column]
        number = self._numbers(place.row + 1 + offset)
        return f"{prefix(place.sheet, self._sheet)}{xl_col_to_name(place.column)}{number}"

    def _numbers(self, first: int) -> str:
        if first not in self._counted:
            self._counted[first] = self._gap(map(str, range(first, first + self._rows)))
        return self._counted[first]

    def _area(self, area: RangeTerm) -> str:
        first, last = (self._addresses[each] for each in area.operands)
        top_left = first.row + area.rows[0], first.column + area.shift
        bottom_right = last.row + area.rows[-1], last.column + area.shift
        return prefix(first.sheet, self._sheet) + absolute_range(top_left, bottom_right)

    def _gap(self, values: Iterable[Any]) -> str:
        self.fillers.append(values)
        return f"{{{len(self.fillers) - 1}}}"


def _braced(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
