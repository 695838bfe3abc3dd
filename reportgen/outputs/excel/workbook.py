"""A description as the bytes of an xlsx file."""

import io
from dataclasses import replace
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.image import Image

from reportgen.formulas.expression import Expr
from reportgen.outputs.excel import printing
from reportgen.outputs.excel.addresses import Addresses
from reportgen.outputs.excel.answers import everything_in, stand_ins, with_results_as_copies
from reportgen.outputs.excel.canvas import Canvas
from reportgen.outputs.excel.formulas import Speller
from reportgen.outputs.excel.layout import Sheet, lay_out
from reportgen.outputs.excel.numerals import LocalNumbers, users_texts
from reportgen.outputs.excel.plotted import with_numeric_charts
from reportgen.outputs.excel.returning import cells_to_keep, names_to_keep
from reportgen.outputs.excel.sheet import contents_rows, draw_sheet
from reportgen.outputs.excel.slips import slip_checks
from reportgen.outputs.excel.styles import Styles
from reportgen.outputs.excel.supporting import as_sheets, workings
from reportgen.report.description import Description, Logo, Section

LOGO_BOX = (160, 36)


def workbook_bytes(description: Description) -> bytes:
    sections, answers = guarded_sections(description)
    addresses, numerals = Addresses(), LocalNumbers(users_texts(description))
    sheets = [lay_out(section, contents_rows(sections[1:]), addresses) for section in sections]

    buffer = io.BytesIO()
    workbook = Workbook(buffer, {"in_memory": True})
    workbook.set_properties({"title": description.title, "created": description.made})
    workbook.set_size(2100, 1300)
    workbook.set_tab_ratio(85)
    styles = Styles(workbook, description.branding.accent)
    for sheet in sheets:
        canvas = Canvas(workbook, sheet, Speller(addresses, numerals, sheet.name), styles, answers)
        draw_sheet(canvas, sections[1:])
        printing.set_up(canvas.worksheet, sheet, canvas.heights, one_page=sheet is sheets[0])
    if description.branding.logo is not None:
        _add_logo(workbook.worksheets()[0], sheets[0], description.branding.logo)
    for name, address in (
        addresses.names | dict(names_to_keep(sections, description.marks, addresses))
    ).items():
        if workbook.define_name(name, "=" + address):
            raise ValueError(f"{name!r} cannot be a defined name")
    workbook.close()
    return buffer.getvalue()


def guarded_sections(description: Description) -> tuple[list[Section], dict[Expr, str]]:
    """Every sheet, the workings and their checks included, and what each answer shows after a slip."""
    sections = with_results_as_copies(as_sheets(description.sections))
    answers = stand_ins(sections)
    sections = with_numeric_charts(sections)
    last = workings(sections, [*description.marks.values(), *cells_to_keep(sections, description.input)])
    read = {id(operand) for each in everything_in(sections) for operand in each.operands}
    checks = slip_checks([*sections, last], answers, read)
    return [*sections, replace(last, blocks=(*last.blocks, *checks))], answers


def _add_logo(worksheet: Any, sheet: Sheet, logo: Logo) -> None:
    image = Image(io.BytesIO(logo.content))
    width, height = image.width * 96 / image.x_dpi, image.height * 96 / image.y_dpi
    scale = min(LOGO_BOX[0] / width, LOGO_BOX[1] / height)
    column, offset = sheet.column_at(sheet.width - int(width * scale) - 8)
    options = {"x_offset": offset, "y_offset": 2, "x_scale": scale, "y_scale": scale, "description": "Logo"}
    worksheet.insert_image(0, column, image, options)
