"""Reads the number formats of a sheet's cells, which calamine omits, and works out the text shown."""

import datetime
import io
import operator
import re
import zipfile
from collections.abc import Collection
from xml.etree import ElementTree

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import to_excel

from reportgen.errors import InputError
from reportgen.reading.formats.grid import place_of
from reportgen.reading.formats.open_document import shown_texts
from reportgen.reading.formats.packages import part_of
from reportgen.reading.formats.table import FormattedCell, in_full
from reportgen.reading.values.spelling import text_of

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
