"""Writes a report's description as an xlsx file."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.image import Image

from reportgen.outputs.excel import checks, printing
from reportgen.outputs.excel.addresses import Addresses, absolute_range, prefix
from reportgen.outputs.excel.canvas import Canvas
from reportgen.outputs.excel.formulas import Speller
from reportgen.outputs.excel.layout import Sheet, lay_out
from reportgen.outputs.excel.numerals import LocalNumbers, users_texts
from reportgen.outputs.excel.plotted import with_own_points
from reportgen.outputs.excel.returning import cells_to_keep, names_to_keep
from reportgen.outputs.excel.sheet import contents_rows, draw_sheet
from reportgen.outputs.excel.sheets import as_sheets, with_row_numbers, workings
from reportgen.outputs.excel.styles import Styles
from reportgen.report.description import Description, Logo, Section

LOGO_BOX = (160, 32)
CHECKS_SHEET = "About"


def workbook_bytes(description: Description) -> bytes:
    buffer = io.BytesIO()
    workbook = Workbook(buffer, {"in_memory": True})
    workbook.set_properties({"title": description.title, "created": description.made})
    workbook.set_size(2100, 1300)
    workbook.set_tab_ratio(85)
    add_report(workbook, description)
    workbook.close()
    return buffer.getvalue()


def add_report(workbook: Any, description: Description) -> None:
    """Add a report's sheets and names to an XlsxWriter workbook."""
    sections, addresses = sheet_sections(description), Addresses()
    listed = contents_rows(sections[1:])
    sheets = [lay_out(section, listed, addresses, section is sections[0]) for section in sections]
    speller = Speller(sections, addresses, LocalNumbers(users_texts(description)), sheets[-1].end + 2)
    styles = Styles(workbook, description.branding.accent)
    for sheet in sheets:
        canvas = Canvas(workbook, sheet, speller, styles)
        draw_sheet(canvas, sections[1:])
        printing.set_up(canvas.worksheet, sheet, canvas.heights)
        if sheet.is_summary and description.branding.logo is not None:
            _add_logo(canvas.worksheet, sheet, description.branding.logo)
    further = (*_areas_to_check(sheets, addresses), *names_to_keep(sections, description.marks, addresses))
    for name, address in (addresses.names | dict(further)).items():
        if workbook.define_name(name, "=" + address):
            raise ValueError(f"{name!r} cannot be a defined name")


def sheet_sections(description: Description) -> list[Section]:
    """Return a section for each sheet, with the workings and the checks."""
    sections = with_own_points(as_sheets(description.sections))
    of_inputs = list(checks.input_checks(sections))
    needed = [
        *(each.holds for each in (*of_inputs, *description.checks)),
        *description.marks.values(),
        *cells_to_keep(sections, description.input),
    ]
    sections = with_row_numbers([*sections, workings(sections, needed)])
    # A deleted row upsets other checks too, so it is told first.
    blocks = checks.check_blocks([*checks.structure_checks(sections), *of_inputs, *description.checks])
    return with_row_numbers(
        [
            replace(each, blocks=each.blocks + blocks) if each.name == CHECKS_SHEET else each
            for each in sections
        ]
    )


def _areas_to_check(sheets: Sequence[Sheet], addresses: Addresses) -> Iterator[tuple[str, str]]:
    for number, sheet in enumerate(sheets):
        column = len(sheet.widths) + 20
        corners = (0, column), (checks.watched_rows(sheet.section) - 1, column)
        yield checks.rows_name(number), prefix(sheet.name) + absolute_range(*corners)
    if inputs := checks.main_inputs([sheet.section for sheet in sheets]):
        first, last = addresses[inputs[0]], addresses[inputs[-1]]
        yield (
            checks.INPUTS_AREA,
            prefix(first.sheet) + absolute_range((first.row, 0), (last.row, last.column)),
        )


def _add_logo(worksheet: Any, sheet: Sheet, logo: Logo) -> None:
    image = Image(io.BytesIO(logo.content))
    width, height = image.width * 96 / image.x_dpi, image.height * 96 / image.y_dpi
    scale = min(LOGO_BOX[0] / width, LOGO_BOX[1] / height)
    column, offset = sheet.column_at(sheet.width - int(width * scale) - 8)
    options = {"x_offset": offset, "y_offset": 1, "x_scale": scale, "y_scale": scale, "description": "Logo"}
    worksheet.insert_image(0, column, image, options)
