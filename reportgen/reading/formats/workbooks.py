"""xlsx, xlsm, xlsb, xls and ods."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl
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
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.files import File
from reportgen.reading.formats.header import ROWS_SEARCHED, find_header, names_found, no_header_error
from reportgen.reading.formats.packages import check_unpacked_size, uncalculated_cells
from reportgen.reading.formats.table import Chunk, RawTable, column_from_cells
from reportgen.reading.values.spelling import fold, text_of

_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")


@dataclass(frozen=True)
class _Sheet:
    name: str
    cells: Any  # a CalamineSheet
    header: tuple[str, ...]
    header_row: int
    is_visible: bool


def workbook_table(file: File, names: Sequence[str], options: FileOptions) -> RawTable:
    with file.opened() as stream:
        content = stream.read()
    with _explaining_errors(file.name):
        if not content.startswith(b"PK") and _ENCRYPTED_XLSX in content:
            raise PasswordError
        check_unpacked_size(content, file.name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(workbook, file.name, names, options)
        rows = sheet.cells.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        for row, place in uncalculated_cells(content, sheet.name):
            rows[row][place] = None
        _fill_merged_cells(rows, sheet)
    body = rows[sheet.header_row :]
    columns = [column_from_cells(place, [row[place] for row in body]) for place in range(len(sheet.header))]
    frame = pl.DataFrame(columns)

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[Chunk]:
        yield Chunk(frame)

    return RawTable(sheet.header, sheet.header_row + 1, chunks, sheet=sheet.name)


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except PasswordError:
        raise InputError(f"{quoted(name)} is protected by a password. Save a copy without one.") from None
    except BaseException:  # a panic in calamine is no Exception
        raise InputError(
            f"{quoted(name)} is damaged, or is not a workbook. Unpack it if it is a zip archive; "
            "otherwise save it again as xlsx or CSV."
        ) from None


def _choose_sheet(
    workbook: CalamineWorkbook, file_name: str, names: Sequence[str], options: FileOptions
) -> _Sheet:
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
        cells = _load(workbook, about.name, options)
        top = cells.to_python(skip_empty_area=False, nrows=options.header_row or ROWS_SEARCHED)
        rows = [[text_of(cell) for cell in row] for row in top]
        if (place := find_header(rows, names, options.header_row)) is not None:
            is_visible = about.visible == SheetVisibleEnum.Visible
            sheets.append(_Sheet(about.name, cells, tuple(rows[place]), place + 1, is_visible))
    if not sheets:
        raise no_header_error(quoted(options.sheet or file_name), options)

    def fit(sheet: _Sheet) -> tuple[int, bool, bool]:
        is_table = sum(map(bool, sheet.header)) > 1 and sheet.cells.end[0] >= sheet.header_row
        return names_found(sheet.header, names), is_table, sheet.is_visible

    best = [sheet for sheet in sheets if fit(sheet) == max(map(fit, sheets))]
    if len(best) > 1:
        has_all = names and fit(best[0])[0] == len(set(map(fold, names)))
        cause = "Several sheets could hold the data"
        if names:
            cause = (
                f"{'Several sheets have' if has_all else 'No sheet has all of'} the columns {listed(names)}"
            )
        titles = [sheet.name for sheet in best]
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


def _fill_merged_cells(rows: list[list[object]], sheet: _Sheet) -> None:
    """A cell merged down a column shows its value beside every row that it spans."""
    try:
        merged = sheet.cells.merged_cell_ranges
    except CalamineError:  # ods
        return
    for (top, left), (bottom, right) in merged:
        if left == right and sheet.header_row <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
