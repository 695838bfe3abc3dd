"""Reads xlsx, xlsm, xlsb, xls and ods workbooks."""

import datetime
import io
import operator
import re
import zipfile
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, iterparse

import polars as pl
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import to_excel
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from reportgen import limits
from reportgen.errors import InputError, did_you_mean, listed, quoted
from reportgen.options.combinations import FileOptions
from reportgen.reading.formats.files import File
from reportgen.reading.formats.layout import (
    CellRange,
    Heading,
    find_heading,
    names_found,
    no_header_error,
    place_of,
    table_on,
)
from reportgen.reading.formats.table import FormattedCell, RawChunk, RawTable, column_from_cells, in_full
from reportgen.reading.values.spelling import fold, text_of

# Reads what calamine omits from a zipped workbook: its unpacked size, and formulas with no result.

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


# Reads what calamine omits from an ods sheet: its merged cells, and the text that each cell shows.

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(content: bytes, sheet: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """Return the first and last (row, column) of each range that is merged over several rows, from 0."""
    if b"number-rows-spanned" not in _body(content):
        return []
    return [
        ((rows[0], places[0]), (rows[0] + down - 1, places[0] + _number(cell, "columns-spanned") - 1))
        for rows, places, cell in _cells(content, sheet)
        if (down := _number(cell, "rows-spanned")) > 1
    ]


def shown_texts(content: bytes, sheet: str, wanted: list[int], width: int) -> dict[tuple[int, int], str]:
    """Return the text of each cell by (row, column), for the `wanted` rows, which must be sorted."""
    return {
        (row, place): "".join(paragraph.itertext())
        for rows, places, cell in _cells(content, sheet)
        if (paragraph := cell.find("{*}p")) is not None
        for row in wanted[bisect_left(wanted, rows.start) : bisect_left(wanted, rows.stop)]
        for place in range(places.start, min(places.stop, width))
    }


def _body(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        return package.read("content.xml")


def _cells(content: bytes, sheet: str) -> Iterator[tuple[range, range, Element]]:
    """Yield each cell with the rows and columns that it fills, since ods stores equal neighbours once."""
    name, top = None, 0
    for event, element in iterparse(io.BytesIO(_body(content)), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            name = element.get(f"{_TABLE}name")
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            if name == sheet:
                rows, left = range(top, top := top + _number(element, "rows-repeated")), 0
                for cell in element:
                    yield rows, range(left, left := left + _number(cell, "columns-repeated")), cell
            element.clear()


def _number(element: Element, of: str) -> int:
    return int(element.get(f"{_TABLE}number-{of}", 1))


# Reads the number formats of a sheet's cells, which calamine omits, and works out the text shown.

Formats = dict[tuple[int, int], str | int]

_LOCAL_DATES = (14, 22)
_SYSTEM_DATE = re.compile(r"\[\$-(F[48]00|x-sys)", re.IGNORECASE)
_LOCALE = re.compile(r"\[\$([^-\]]*)[^\]]*\]")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]([^;]*);?(.*)")
_TESTS = {"<=": "le", ">=": "ge", "<>": "ne", "<": "lt", ">": "gt", "=": "eq"}
_TIMES = (datetime.date, datetime.time, datetime.timedelta)


def shown_cells(
    content: bytes, sheet: str, values: dict[int, list[object]], left: int
) -> list[list[FormattedCell]]:
    """Return cells as the sheet shows them. `values` maps each row to its cells from column `left` on."""
    parts = zipfile.ZipFile(io.BytesIO(content)).namelist() if content.startswith(b"PK") else []
    if "content.xml" in parts:
        texts = shown_texts(content, sheet, sorted(values), left + max(map(len, values.values()), default=0))
        return [
            [_from_text(value, texts.get((row, place))) for place, value in enumerate(cells, left)]
            for row, cells in values.items()
        ]
    if parts and "xl/workbook.xml" not in parts:
        raise InputError("The number formats of an xlsb workbook cannot be read. Save the list as xlsx.")
    formats = (_xlsx_formats if parts else _xls_formats)(content, sheet, values.keys())
    formatter = _Formatter()
    return [
        [formatter.cell(value, formats.get((row, place))) for place, value in enumerate(cells, left)]
        for row, cells in values.items()
    ]


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return in_full(value) if value.is_integer() else f"{value:.15g}"
    return text_of(value)


def _from_text(value: object, text: str | None) -> FormattedCell:
    """Build a cell from the text that ods stores for it. Only a plain number keeps its numeric value."""
    if not isinstance(value, (int, float, *_TIMES)) or text is None:
        return FormattedCell(_plain(value))
    is_bare = isinstance(value, int | float) and re.fullmatch(r"-?(0|[1-9]\d*)([.,]\d+)?(E[+-]\d+)?", text)
    return (
        FormattedCell(_plain(value) if "E" in text else text, float(value))  # type: ignore[arg-type]
        if is_bare
        else FormattedCell(text)
    )


class _Formatter:
    """Applies number formats with IronCalc, in a scratch workbook that has one cell for each format."""

    def __init__(self) -> None:
        try:
            import ironcalc
        except ModuleNotFoundError:  # pyproject.toml leaves it out where it has no wheel
            raise InputError(
                "A contact list in a workbook needs IronCalc, which is not installed for this Python. "
                "Save the list as CSV, or use Python 3.14."
            ) from None
        self._model = ironcalc.create("formats", "en", "UTC")
        self._rows: dict[str, int] = {}

    def cell(self, value: object, code: str | int | None) -> FormattedCell:
        if isinstance(value, bool) or not isinstance(value, (int, float, *_TIMES)):
            return FormattedCell(_plain(value), value if isinstance(value, bool) else None)
        number = float(to_excel(value)) if isinstance(value, _TIMES) else float(value)  # type: ignore[no-untyped-call]
        if code is None and isinstance(value, _TIMES):
            return FormattedCell(_plain(value))
        is_spelt = (
            isinstance(code, str) and not _SYSTEM_DATE.search(code) and code.lower() not in ("general", "@")
        )
        text = self._text(number, str(code)) if is_spelt else None
        return FormattedCell(_plain(value) if text is None else text, number, code)

    def _text(self, number: float, code: str) -> str | None:
        # IronCalc knows neither conditions, as in Excel's format for phone numbers, nor locale tags.
        while found := _CONDITION.match(code):
            code = found[3] if getattr(operator, _TESTS[found[1]])(number, float(found[2])) else found[4]
        if code not in self._rows:
            self._rows[code] = len(self._rows) + 1
            style = self._model.get_cell_style(0, 1, 2)
            style["num_fmt"] = _LOCALE.sub(lambda tag: tag[1] and f'"{tag[1]}"', code)
            self._model.set_cell_style(0, self._rows[code], 1, style)
        self._model.update_cell_with_number(0, self._rows[code], 1, number)
        text = self._model.get_formatted_cell_value(0, self._rows[code], 1).strip()
        return None if text == "#VALUE!" or not code else text


def _code(key: int, custom: dict[int, str]) -> str | int:
    return key if key in _LOCAL_DATES else custom.get(key) or BUILTIN_FORMATS.get(key, key)


def _xlsx_formats(content: bytes, sheet: str, rows: Collection[int]) -> Formats:
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        if "xl/styles.xml" not in package.namelist():
            return {}
        styles = ElementTree.fromstring(package.read("xl/styles.xml"))
        custom = {
            int(each.attrib["numFmtId"]): each.attrib["formatCode"]
            for each in styles.iterfind("{*}numFmts/*")
        }
        keys = enumerate(int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/*"))
        codes = {str(style): _code(key, custom) for style, key in keys if key or key in custom}
        formats: Formats = {}
        row = -1
        for _, element in ElementTree.iterparse(package.open(part_of(package, sheet))) if codes else ():
            if not element.tag.endswith("}row"):
                continue
            row, place = int(element.get("r", row + 2)) - 1, -1
            for cell in element if row in rows else ():
                place = place_of(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else place + 1
                if (style := cell.get("s", "0")) in codes:
                    formats[row, place] = codes[style]
            element.clear()
        return formats


def _xls_formats(content: bytes, sheet: str, rows: Collection[int]) -> Formats:
    import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    cells = book.sheet_by_name(sheet)
    custom = {key: each.format_str for key, each in book.format_map.items()}
    return {
        (row, place): _code(key, custom)
        for row in rows
        for place in range(cells.ncols)
        if (key := book.xf_list[cells.cell_xf_index(row, place)].format_key)
    }


# Opens a workbook with calamine, and picks the sheet to read.

_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")


@dataclass(frozen=True)
class _Sheet:
    title: str
    cells: Any  # a CalamineSheet
    content: bytes  # of the whole workbook
    is_visible: bool
    _frames: dict[CellRange, pl.DataFrame] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"The sheet {quoted(self.title)}"

    def rows(self, first: int, count: int) -> list[list[str]]:
        top = self.cells.to_python(skip_empty_area=False, nrows=min(first + count, 2**31))
        return [[text_of(cell) for cell in row] for row in top[first:]]

    def chunks(self, area: CellRange, floats: Collection[int]) -> Iterator[RawChunk]:
        if area not in self._frames:
            with _explaining_errors(self.title):
                body = self.values(area.top)[area.top : area.bottom]
            places = enumerate(range(area.left, area.right or 0))
            self._frames[area] = pl.DataFrame(
                [column_from_cells(at, [row[place] for row in body]) for at, place in places]
            )
        yield RawChunk(self._frames[area])

    def shown(self, area: CellRange, places: Sequence[int]) -> list[list[FormattedCell]]:

        with _explaining_errors(self.title):
            rows = self.values(area.top)
            chosen = {area.top + at: rows[area.top + at][area.left : area.right] for at in places}
            return shown_cells(self.content, self.title, chosen, area.left)

    def values(self, first: int) -> list[list[Any]]:
        """Return all the rows. From row `first` on, a cell merged down a column fills each of its rows."""
        rows: list[list[Any]] = self.cells.to_python(
            skip_empty_area=False, preserve_errors=True, empty_as_none=True
        )
        for row, place in uncalculated_cells(self.content, self.title):
            rows[row][place] = None
        try:
            merged = self.cells.merged_cell_ranges
        except CalamineError:
            merged = merged_ranges(self.content, self.title)
        for (top, left), (bottom, right) in merged:
            if left == right and first <= top < len(rows) and left < len(rows[top]):
                for below in rows[top + 1 : bottom + 1]:
                    below[left] = rows[top][left]
        return rows


def workbook_table(file: File, names: Sequence[str], options: FileOptions) -> RawTable:
    with file.opened() as stream:
        content = stream.read()
    with _explaining_errors(file.name):
        if not content.startswith(b"PK") and _ENCRYPTED_XLSX in content:
            raise PasswordError
        check_unpacked_size(content, file.name)
        sheet, heading = _choose_sheet(content, file.name, names, options)
    return replace(
        table_on(sheet, heading, names, options), sheet=sheet.title, shown=partial(sheet.shown, heading.body)
    )


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except PasswordError:
        raise InputError(f"{quoted(name)} is protected by a password. Save a copy without one.") from None
    except BaseException:  # a panic in calamine does not derive from Exception
        raise InputError(
            f"{quoted(name)} is damaged, or is not a workbook. Save it again as xlsx or CSV."
        ) from None


def _choose_sheet(
    content: bytes, file_name: str, names: Sequence[str], options: FileOptions
) -> tuple[_Sheet, Heading]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    offered = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if options.sheet is not None:
        titles = [sheet.name for sheet in offered]
        offered = [sheet for sheet in offered if sheet.name == options.sheet] or [
            sheet for sheet in offered if fold(sheet.name) == fold(options.sheet)
        ]
        if not offered:
            raise options.error(
                "sheet",
                f"There is no sheet {quoted(options.sheet)}.{did_you_mean(options.sheet, titles)} "
                f"The sheets are {listed(titles)}: name one with {options.flag('sheet')}.",
            )
    sheets = []
    for about in offered:
        sheet = _Sheet(
            about.name,
            _load(workbook, about.name, options),
            content,
            about.visible == SheetVisibleEnum.Visible,
        )
        if (heading := find_heading(sheet, names, options)) is not None:
            sheets.append((sheet, heading))
    if not sheets:
        raise no_header_error(quoted(options.sheet or file_name), options)

    def fit(found: tuple[_Sheet, Heading]) -> tuple[int, bool, bool]:
        sheet, heading = found
        is_table = sum(map(bool, heading.names)) > 1 and sheet.cells.end[0] > heading.row
        return names_found(list(chain(*heading.spellings())), names), is_table, sheet.is_visible

    best_fit = max(map(fit, sheets))
    best = [found for found in sheets if fit(found) == best_fit]
    if len(best) > 1:
        has_all = names and best_fit[0] == len(set(map(fold, names)))
        cause = "Several sheets could hold the data"
        if names:
            cause = (
                f"{'Several sheets have' if has_all else 'No sheet has all of'} the columns {listed(names)}"
            )
        titles = [sheet.title for sheet, _ in best]
        raise options.error("sheet", f"{cause}. Choose among {listed(titles)} with {options.flag('sheet')}.")
    return best[0]


def _load(workbook: CalamineWorkbook, name: str, options: FileOptions) -> Any:
    too_large = InputError(
        f"The sheet {quoted(name)} spans more than {limits.WORKBOOK_CELLS:,} cells, which is the limit. "
        f"Delete any stray cell far from the data, name another sheet with {options.flag('sheet')}, "
        "or save the data as CSV."
    )
    try:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise too_large from None
        raise
    if cells.end and (cells.end[0] + 1) * (cells.end[1] + 1) > limits.WORKBOOK_CELLS:
        raise too_large
    return cells
