"""Writing values and formulas, around XlsxWriter's traps."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.formulas.cells import Column, Entry, Placed
from reportgen.formulas.expression import Call, Constant, Expr, Stack
from reportgen.formulas.formats import TEXT, Format
from reportgen.outputs.excel.addresses import rows_of
from reportgen.outputs.excel.answers import is_formula, unless_slipped
from reportgen.outputs.excel.formulas import Speller
from reportgen.outputs.excel.literals import number_literal
from reportgen.outputs.excel.operations import needs_array_entry
from reportgen.outputs.excel.plotted import PlottedColumn
from reportgen.outputs.excel.quick import ColumnarWorksheet
from reportgen.outputs.excel.terms import Spelt


class CellWriter:
    def __init__(self, worksheet: ColumnarWorksheet, speller: Speller, stand_ins: Mapping[Expr, str]) -> None:
        self._worksheet, self._speller, self._stand_ins = worksheet, speller, stand_ins

    def text(self, row: int, column: int, text: str, style: Any) -> None:
        """Words of ours, which may hold figures."""
        if self._speller.numerals.figures(text):
            self._formulas(row, column, Constant(text), [text], TEXT, [style])
        else:
            self._text(row, column, text, style)

    def live(self, row: int, column: int, content: Expr, format: Format, style: Any, instead: str) -> None:
        """One cell that no other refers to. It shows the formula `instead` while a slip stands."""
        if isinstance(content, Constant) and isinstance(content.value, str):
            self.text(row, column, content.value, style)
        else:
            self._content(row, column, content, format, [style], instead, format.undefined)

    def placed(self, placed: Placed, styles: Sequence[Any]) -> None:
        place = self._speller.addresses[placed]
        if placed.entry is not None and (placed.entry.choices is not None or not placed.format.is_text):
            self._validate(place.row, place.column, rows_of(placed), placed.entry)
        undefined = None if placed.entry or isinstance(placed, PlottedColumn) else placed.format.undefined
        instead, content = self._stand_ins.get(placed), placed.content
        if isinstance(content, Call) and not content.may_fail and any(map(_is_typed_into, content.operands)):
            content = Spelt("IFERROR({0},{1})", (content, placed.format.undefined), content.value)
        self._content(place.row, place.column, content, placed.format, styles, instead, undefined)

    def _content(
        self,
        row: int,
        column: int,
        content: Expr,
        format: Format,
        styles: Sequence[Any],
        instead: str | None,
        undefined: str | None,
    ) -> None:
        if isinstance(content, Stack):
            for at, each in enumerate(content.operands):
                self._content(row + at, column, each, format, styles[at : at + 1], instead, undefined)
            return
        values = [
            undefined if each.__class__ is float and not math.isfinite(each) else each
            for each in _plain_values(content.value)
        ]
        if is_formula(content):
            guarded = content if instead is None else unless_slipped(content, format, instead)
            self._formulas(row, column, guarded, values, format, styles)
            return
        self._worksheet.write_numbers(row, column, values, styles)
        for at, (value, style) in enumerate(zip(values, styles, strict=True), row):
            if value is None or isinstance(value, str):
                self._text(at, column, value or "", style)

    def _formulas(
        self, row: int, column: int, content: Expr, values: list[Any], format: Format, styles: Sequence[Any]
    ) -> None:
        formulas = self._speller.formulas(content, len(values), format.undefined)
        self._worksheet.write_formulas(row, column, formulas, values, styles, needs_array_entry(content))

    def _text(self, row: int, column: int, text: str, style: Any) -> None:
        # write() would run text that starts with "=", and link what looks like an address.
        write = self._worksheet.write_string if text else self._worksheet.write_blank
        _checked(write(row, column, text, style))

    def _validate(self, row: int, column: int, rows: int, entry: Entry) -> None:
        rule: dict[str, Any] = {"error_title": "That will not work here", "error_message": entry.advice}
        if entry.choices is not None:
            rule |= {"validate": "list", "source": "=" + self._speller.addresses.range_of(entry.choices)}
        else:
            least, most = ("=" + number_literal(bound) for bound in (entry.least, entry.most))
            kind = "integer" if entry.whole else "decimal"
            rule |= {"validate": kind, "criteria": "between", "minimum": least, "maximum": most}
        _checked(self._worksheet.data_validation(row, column, row + rows - 1, column, rule))


def _is_typed_into(operand: Expr) -> bool:
    """Text can be pasted there."""
    return isinstance(operand, Column) and operand.entry is not None


def _plain_values(value: Any) -> list[Any]:
    values = np.atleast_1d(value)
    if values.dtype != object:
        return list(values.tolist())
    return [each.item() if isinstance(each, np.generic) else each for each in values.tolist()]


def _checked(code: int | None) -> None:
    """XlsxWriter reports overlong text and cells out of range only by what it returns."""
    if code:
        raise ValueError(f"XlsxWriter refused a cell (code {code})")
