"""Reads the named cells of one of our own workbooks, after any program has saved it."""

import io
import warnings
import zipfile
from datetime import date, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.options.named_cells import ENDS
from reportgen.reading.formats.packages import check_unpacked_size

_STRICT = b"http://purl.oclc.org/ooxml/"


class NamedCells:
    """Its messages start in lower case, to follow the name of the file."""

    def __init__(self, path: Path) -> None:
        self._content = path.read_bytes()
        try:
            check_unpacked_size(self._content, path.name)
            with zipfile.ZipFile(io.BytesIO(self._content)) as package:
                if _STRICT in package.read("xl/workbook.xml"):
                    raise InputError(
                        "this workbook was saved as Strict Open XML, which cannot be read. Open it and save "
                        "it as an ordinary Excel Workbook (xlsx)."
                    )
            self._values = self._opened(data_only=True)
        except InputError:
            raise
        except Exception:  # openpyxl lets through whatever its zip and XML readers raise
            raise InputError("this cannot be opened as a workbook. Save it again as xlsx.") from None

    def _opened(self, data_only: bool) -> Any:
        import openpyxl

        return openpyxl.load_workbook(io.BytesIO(self._content), read_only=True, data_only=data_only)

    @cached_property
    def _formulas(self) -> Any:
        return self._opened(data_only=False)

    def __contains__(self, name: str) -> bool:
        return any(each in self._values.defined_names for each in (name, ENDS[0].format(name=name)))

    def has_sheet(self, name: str) -> bool:
        return name in self._values.sheetnames

    def place(self, name: str) -> tuple[str, str]:
        """Return the sheet, and the cell or range, that a name stands for."""
        known = self._values.defined_names
        places = []
        for each in [name] if name in known else [end.format(name=name) for end in ENDS]:
            found = (
                list(known[each].destinations) if each in known and "#REF!" not in known[each].value else []
            )
            if len(found) != 1 or not self.has_sheet(sheet := found[0][0].replace("''", "'")):
                raise InputError(f"the cell named {each} was deleted. Undo that, or rerun the report.")
            places.append(found[0][1].replace("$", ""))
        return sheet, ":".join(dict.fromkeys(places))

    def rows(self, name: str) -> list[list[Any]]:
        """Return the saved values, with None for an empty cell or a formula that was never worked out."""
        return [list(map(self._as_a_sheet_sees, row)) for row in _cells(self._values, *self.place(name))]

    def values(self, name: str) -> list[Any]:
        return [value for row in self.rows(name) for value in row]

    def value(self, name: str) -> Any:
        first, *others = self.values(name)
        if others:
            raise InputError(f"the name {name} no longer stands for one cell.")
        return first

    def typed_rows(self, name: str) -> list[list[Any]]:
        """Read cells that a reader fills in, and refuse a formula that has no saved value."""
        rows, (sheet, cells) = self.rows(name), self.place(name)
        if any(None in row for row in rows):
            for stored, written in zip(rows, _cells(self._formulas, sheet, cells), strict=True):
                if any(
                    value is None and entry is not None for value, entry in zip(stored, written, strict=True)
                ):
                    raise InputError(
                        f"{sheet}!{cells} holds a formula with no stored value. "
                        "Open the workbook and save it."
                    )
        return rows

    def _as_a_sheet_sees(self, value: Any) -> Any:
        """A number that is formatted as a date still is that number."""
        from openpyxl.utils.datetime import to_excel

        if isinstance(value, date | time | timedelta):
            return to_excel(value, self._values.epoch)  # type: ignore[no-untyped-call]
        return value


def _cells(workbook: Any, sheet: str, cells: str) -> list[tuple[Any, ...]]:
    from openpyxl.utils.cell import range_boundaries

    left, top, right, bottom = (int(edge or 1) for edge in range_boundaries(cells))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of data bars, which it could not write back
        rows = list(workbook[sheet].iter_rows(top, bottom, left, right, values_only=True))
    return rows + [(None,) * (right - left + 1)] * (bottom - top + 1 - len(rows))
