"""Quicker ways through XlsxWriter's three inner loops, which were most of the time of a small workbook.

Its `write_formula` searches every formula twice for functions that we never use, and each row, cell and chart
point is built from a list of attributes. This is the only module that touches its private parts.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from reportgen.outputs.excel.literals import SMALLEST


class ColumnarWorksheet(Worksheet):  # type: ignore[misc]
    """Holds the cells of a column as finished XML."""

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
        table, letter = self.table, xl_col_to_name(column)
        escaped = _escaped("\0".join(formulas)).split("\0")
        for (at, value, style), formula in zip(self._down(row, column, values, styles), escaped, strict=True):
            if value.__class__ is float:
                kind, stored = "", f"{value:.16G}" if abs(value) > SMALLEST else "0"
            elif isinstance(value, str):
                # An empty text would be read as no value at all.
                kind, stored = ' t="str"', _escaped(self._escape_control_characters(value)) or " "
            elif value is None:
                continue
            else:
                kind, stored = ' t="b"' if isinstance(value, bool) else "", f"{value:d}"
            entry = f' t="array" ref="{letter}{at}"' if is_array else ""
            cell = f'<c r="{letter}{at}" s="{style}"{kind}><f{entry}>{formula}</f><v>{stored}</v></c>'
            table[at - 1][column] = cell

    def write_numbers(self, row: int, column: int, values: Sequence[Any], styles: Sequence[Any]) -> None:
        """What is no number is skipped."""
        table, letter = self.table, xl_col_to_name(column)
        for at, value, style in self._down(row, column, values, styles):
            if isinstance(value, float | int):
                stored = f"{value:.16G}" if abs(value) > SMALLEST else "0"
                table[at - 1][column] = f'<c r="{letter}{at}" s="{style}"><v>{stored}</v></c>'

    def _down(
        self, row: int, column: int, values: Sequence[Any], styles: Sequence[Any]
    ) -> Iterator[tuple[int, Any, str]]:
        """Each row's number from 1, its value, and the number of its style."""
        if self._check_dimensions(row, column) or self._check_dimensions(row + len(values) - 1, column):
            raise ValueError(f"{self.name} has more cells than a sheet can hold")
        numbers = {style: str(style._get_xf_index()) for style in dict.fromkeys(styles)}
        return zip(
            range(row + 1, row + 1 + len(values)), values, map(numbers.__getitem__, styles), strict=True
        )

    def _write_rows(self) -> None:
        write = self.fh.write
        for row in sorted(self.table.keys() | self.row_info.keys()):
            if row in self.row_info:
                self._write_row(row, None, self.row_info[row])
            else:
                write(f'<row r="{row + 1}">')
            cells = self.table[row]
            for column in sorted(cells):
                if (cell := cells[column]).__class__ is str:
                    write(cell)
                else:
                    self._write_cell(row, column, cell)
            write("</row>")


def with_quick_points(chart: Any) -> Any:
    def write_points(values: Sequence[float | str | None]) -> None:
        """Labels come here too, if they all look like numbers."""
        points = "".join(
            f'<c:pt idx="{at}"><c:v>{float(value):.12G}</c:v></c:pt>'
            for at, value in enumerate(values)
            if value is not None
        )
        head = f'<c:formatCode>General</c:formatCode><c:ptCount val="{len(values)}"/>'
        chart.fh.write(f"<c:numCache>{head}{points}</c:numCache>")

    chart._write_num_cache = write_points
    return chart


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
