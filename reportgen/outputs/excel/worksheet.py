"""XlsxWriter's worksheet, with a quick way to write a column.

Its own `write_formula` searches every formula twice for functions that we never use, and then builds each
cell's XML from a list of attributes. That was half the time of a small workbook.
"""

from collections.abc import Sequence
from typing import Any

from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from reportgen.outputs.excel.literals import SMALLEST, within_range


class ColumnarWorksheet(Worksheet):  # type: ignore[misc]
    def write_formulas(
        self,
        row: int,
        column: int,
        formulas: Sequence[str],
        values: Sequence[Any],
        styles: Sequence[Any],
        is_array: bool,
    ) -> None:
        """With the value that each gives. A value of None leaves its cell empty."""
        if self._check_dimensions(row, column) or self._check_dimensions(row + len(values) - 1, column):
            raise ValueError(f"{self.name} has more cells than a sheet can hold")
        letter, table = xl_col_to_name(column), self.table
        numbers = {id(style): style._get_xf_index() for style in {id(each): each for each in styles}.values()}
        escaped = _escaped("\0".join(formulas)).split("\0")
        for at, (formula, value, style) in enumerate(zip(escaped, values, styles, strict=True), row + 1):
            if value is None:
                continue
            if value.__class__ is float:
                kind, stored = "", f"{value if abs(value) > SMALLEST else within_range(value):.16G}"
            elif isinstance(value, str):
                # An empty text would be read as no value at all.
                kind, stored = ' t="str"', _escaped(self._escape_control_characters(value)) or " "
            else:
                kind, stored = ' t="b"' if isinstance(value, bool) else "", f"{value + 0}"
            entry = f' t="array" ref="{letter}{at}"' if is_array else ""
            start = f'<c r="{letter}{at}" s="{numbers[id(style)]}"{kind}>'
            table[at - 1][column] = f"{start}<f{entry}>{formula}</f><v>{stored}</v></c>"

    def _write_cell(self, row: int, col: int, cell: Any) -> None:
        if cell.__class__ is str:
            self.fh.write(cell)
        else:
            super()._write_cell(row, col, cell)


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
