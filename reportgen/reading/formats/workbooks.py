"""Reads xlsx, xlsm, xlsb, xls and ods workbooks."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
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
from reportgen.reading.formats.grid import CellRange
from reportgen.reading.formats.header import names_found, no_header_error
from reportgen.reading.formats.heading import Heading, find_heading
from reportgen.reading.formats.layout import table_on
from reportgen.reading.formats.open_document import merged_ranges
from reportgen.reading.formats.packages import check_unpacked_size, uncalculated_cells
from reportgen.reading.formats.table import FormattedCell, RawChunk, RawTable, column_from_cells
from reportgen.reading.values.spelling import fold, text_of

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
        from reportgen.reading.formats.number_formats import shown_cells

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
    except BaseException:  # a panic in calamine is no Exception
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
