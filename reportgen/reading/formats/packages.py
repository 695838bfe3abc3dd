"""Reads what calamine omits from a zipped workbook: its unpacked size, and formulas with no result."""

import io
import re
import zipfile
from xml.etree import ElementTree

from reportgen import limits
from reportgen.errors import InputError, quoted
from reportgen.reading.formats.grid import place_of

_FORMULA_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)<v>([^<]*)</v>')


def check_unpacked_size(content: bytes, name: str) -> None:
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        size = sum(part.file_size for part in package.infolist())
    if size > limits.UNPACKED_WORKBOOK_BYTES:
        raise InputError(
            f"{quoted(name)} unpacks to {size / 1e6:,.0f} MB, and the limit for a workbook is "
            f"{limits.UNPACKED_WORKBOOK_BYTES / 1e6:,.0f} MB. Save the data as CSV or Parquet."
        )


def uncalculated_cells(content: bytes, sheet: str) -> list[tuple[int, int]]:
    """Return the (row, column), from 0, of each formula that was never calculated.

    Some libraries store 0 for every formula, and ask Excel to calculate on opening. A 0 is taken for one of
    those if the workbook makes that request and no formula in its column has another value.
    """
    if not content.startswith(b"PK"):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        book = package.read("xl/workbook.xml") if "xl/workbook.xml" in package.namelist() else b""
        if b'fullCalcOnLoad="1"' not in book:
            return []
        cells = package.read(part_of(package, sheet))
    formulas = _FORMULA_CELL.findall(cells) if b"</f><v>0</v>" in cells else []
    calculated = {letters for letters, _, value in formulas if value != b"0"}
    return [
        (int(row) - 1, place_of(letters.decode()))
        for letters, row, _ in formulas
        if letters not in calculated
    ]


def part_of(package: zipfile.ZipFile, sheet: str) -> str:
    book, relationships = map(package.read, ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"))
    entry = next(
        item for item in ElementTree.fromstring(book).iterfind(".//{*}sheet") if item.get("name") == sheet
    )
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(
        item.attrib["Target"] for item in ElementTree.fromstring(relationships) if item.get("Id") == link
    )
    return target[1:] if target.startswith("/") else f"xl/{target}"
