"""Writing values and formulas, around XlsxWriter's traps."""

from typing import Any

import numpy as np

from reportgen.formulas.cells import Entry, Placed
from reportgen.formulas.expression import Constant, Expr, Stack, Typed
from reportgen.formulas.formats import Format
from reportgen.outputs.excel.formulas import Addresses
from reportgen.outputs.excel.operations import needs_array_entry


class CellWriter:
    def __init__(self, worksheet: Any, addresses: Addresses) -> None:
        self._worksheet, self._addresses = worksheet, addresses

    def text(self, row: int, column: int, text: str, style: Any) -> None:
        # write() would run text that starts with "=", and link what looks like an address.
        write = self._worksheet.write_string if text else self._worksheet.write_blank
        _checked(write(row, column, text, style))

    def placed(self, placed: Placed, style: Any) -> None:
        place = self._addresses[placed]
        if placed.entry is not None:
            self._validate(place.row, place.column, np.size(placed.value), placed.entry)
            if np.ndim(placed.value) == 0 and placed.content.may_be_text:
                return self.text(place.row, place.column, "", style)
        return self.content(place.row, place.column, placed.content, placed.format, style)

    def content(self, row: int, column: int, content: Expr, format: Format, style: Any) -> None:
        """Write one cell, or a column from here down."""
        if isinstance(content, Stack):
            for at, each in enumerate(content.operands):
                self.content(row + at, column, each, format, style)
            return
        values = [
            format.undefined if each != each else each for each in np.atleast_1d(content.value).tolist()
        ]
        if isinstance(content, Typed | Constant):
            for at, value in enumerate(values, row):
                if isinstance(value, str):
                    self.text(at, column, value, style)
                else:
                    _checked(self._worksheet.write_number(at, column, value, style))
            return
        formulas = self._addresses.formulas(content, len(values), self._worksheet.name, format.undefined)
        is_array = needs_array_entry(content)
        for at, (formula, value) in enumerate(zip(formulas, values, strict=True), row):
            if isinstance(value, str) and (not value or value[0] == "#"):
                value += " "  # or it would be stored as no value, or as an error such as #N/A
            if is_array:
                _checked(self._worksheet.write_array_formula(at, column, at, column, formula, style, value))
            else:
                _checked(self._worksheet.write_formula(at, column, formula, style, value))

    def _validate(self, row: int, column: int, rows: int, entry: Entry) -> None:
        rule: dict[str, Any] = {"error_title": "That will not work here", "error_message": entry.advice}
        if entry.choices is not None:
            rule |= {"validate": "list", "source": "=" + self._addresses.range_of(entry.choices)}
        else:
            kind = "integer" if entry.whole else "decimal"
            rule |= {"validate": kind, "criteria": "between", "minimum": entry.least, "maximum": entry.most}
        _checked(self._worksheet.data_validation(row, column, row + rows - 1, column, rule))


def _checked(code: int | None) -> None:
    """XlsxWriter reports overlong text and cells out of range only by what it returns."""
    if code:
        raise ValueError(f"XlsxWriter refused a cell (code {code})")
