"""The one place that knows cell addresses, and spells expressions as formulas."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Above, Call, Constant, Expr, RowRange, SoFar, Whole
from reportgen.outputs.excel.operations import spell_call

LONGEST_FORMULA = 8192
LONGEST_LITERAL = 120  # the limit is 255 UTF-16 units, and a character can take two


@dataclass(frozen=True)
class Place:
    sheet: str
    row: int  # from 0; of a column, its first value
    column: int
    name: str | None = None


class Addresses:
    def __init__(self) -> None:
        self._places: dict[Placed, Place] = {}
        self.names: dict[str, str] = {}

    def put(self, placed: Placed, sheet: str, row: int, column: int) -> None:
        if placed in self._places:
            raise ValueError(f"{placed.label!r} is placed twice")
        name = wanted = placed.name if isinstance(placed, Cell) else None
        repeats = 1
        while name in self.names:
            repeats += 1
            name = f"{wanted}_{repeats}"
        self._places[placed] = Place(sheet, row, column, name)
        if name is not None:
            self.names[name] = self.range_of(placed)

    def __getitem__(self, placed: Expr) -> Place:
        assert isinstance(placed, Placed), "Only a cell or a column can be referred to"
        return self._places[placed]

    def range_of(self, part: Expr, seen_from: str | None = None) -> str:
        """The absolute address of a cell, a column or some of its rows."""
        whole = part.operands[0] if isinstance(part, RowRange) else part
        place = self[whole]
        rows = range(place.row + 1, place.row + 1 + (len(whole) if isinstance(whole, Column) else 1))
        if isinstance(part, RowRange):
            rows = rows[part.which if isinstance(part.which, slice) else slice(part.which, part.which + 1)]
        letter = xl_col_to_name(place.column)
        cells = f"${letter}${rows[0]}" + (f":${letter}${rows[-1]}" if len(rows) > 1 else "")
        return _prefix(place.sheet, seen_from) + cells

    def formulas(self, content: Expr, rows: int, sheet: str, undefined: str) -> list[str]:
        """The formula of each row, in a cell or column of this sheet."""
        speller = _Speller(self, rows, sheet, undefined)
        pattern = speller.spell(content, whole=False)
        if content.may_fail:
            pattern = f"IFERROR({pattern},{_braced(_literal(undefined, undefined))})"
        formulas = (
            list(map(pattern.format, *speller.fillers)) if speller.fillers else [pattern.format()] * rows
        )
        if len(formulas[-1]) > LONGEST_FORMULA:
            raise ValueError(f"A formula on {sheet} is too long for a spreadsheet")
        return formulas


class _Speller:
    """Spells a pattern once for a whole column, with a numbered gap for whatever differs from row to row."""

    def __init__(self, addresses: Addresses, rows: int, sheet: str, undefined: str) -> None:
        self._addresses, self._rows, self._sheet, self._undefined = addresses, rows, sheet, undefined
        self.fillers: list[Iterable[Any]] = []

    def spell(self, expr: Expr, whole: bool) -> str:
        match expr:
            case Call():
                return spell_call(expr, [self.spell(each, whole) for each in expr.operands])
            case Whole():
                return self.spell(expr.operands[0], whole=True)
            case Constant() if np.ndim(expr.value):
                return self._gap([_literal(each, self._undefined) for each in expr.value.tolist()])
            case Constant():
                return _braced(_literal(expr.value, self._undefined))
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
                return f"{_prefix(place.sheet, self._sheet)}{letter}${top}:{letter}{self._numbers(top)}"
        raise TypeError(f"{type(expr).__name__} cannot stand inside a formula")

    def _in_row(self, column: Expr, offset: int) -> str:
        place = self._addresses[column]
        if len(column.value) != self._rows:
            raise ValueError(f"A formula on {self._sheet} reads row by row from a column of another length")
        cell = f"{xl_col_to_name(place.column)}{self._numbers(place.row + 1 + offset)}"
        return _prefix(place.sheet, self._sheet) + cell

    def _numbers(self, first: int) -> str:
        return self._gap(range(first, first + self._rows))

    def _gap(self, values: Iterable[Any]) -> str:
        self.fillers.append(values)
        return f"{{{len(self.fillers) - 1}}}"


def _prefix(sheet: str, seen_from: str | None) -> str:
    return "" if sheet == seen_from else _quoted_sheet(sheet) + "!"


def _quoted_sheet(sheet: str) -> str:
    return sheet if re.fullmatch("[A-Z][a-z]{3,}", sheet) else str(quote_sheetname(sheet))


def _literal(value: Any, undefined: str) -> str:
    if isinstance(value, str):
        pieces = [value[at : at + LONGEST_LITERAL] for at in range(0, max(len(value), 1), LONGEST_LITERAL)]
        return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if not math.isfinite(value):
        return _literal(undefined, undefined)
    return repr(float(value)).removesuffix(".0").upper()


def _braced(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
