"""The contact list as a workbook, where each cell keeps its type and its number format."""

import io
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from numpy.typing import NDArray
from xlsxwriter import Workbook

from reportgen.reading.formats.table import FormattedCell

_LONG_NUMBER = 1e11  # from here on, General shows 1.23457E+11
_ROWS_MEASURED, _WIDEST = 1_000, 50
_UNDATED = datetime(1980, 1, 1)  # as the parts of a zip are, so that the same list gives the same bytes


def xlsx_of(
    header: Sequence[str], rows: Sequence[Sequence[FormattedCell]], added: Sequence[NDArray[Any]]
) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": _UNDATED})
        sheet, bold = book.add_worksheet("List"), book.add_format({"bold": True, "bottom": 1})

        @cache
        def style(code: str | int | None) -> Any:
            return None if code is None else book.add_format({"num_format": code})

        for place, title in enumerate(header):
            sheet.write_string(0, place, title, bold)
            texts = (row[place].text for row in rows[:_ROWS_MEASURED] if place < len(row))
            sheet.set_column(place, place, min(max(len(title) + 2, *map(len, texts), 6), _WIDEST) + 3)
        for at, cells in enumerate(rows):
            for place, (text, value, code) in enumerate(cells):
                if isinstance(value, bool):
                    sheet.write_boolean(at + 1, place, value)
                elif value is not None:
                    is_long = abs(value) >= _LONG_NUMBER and value.is_integer()
                    sheet.write_number(at + 1, place, value, style(code or ("0" if is_long else None)))
                elif text:
                    sheet.write_string(at + 1, place, text)
            sheet.write_row(at + 1, len(cells), [values[at].item() for values in added])
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(header) - 1)
        sheet.repeat_rows(0)
        sheet.fit_to_pages(1, 0)
    return file.getvalue()
