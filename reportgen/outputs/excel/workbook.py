"""A description as the bytes of an xlsx file."""

import io
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.image import Image

from reportgen.outputs.excel import printing
from reportgen.outputs.excel.formulas import Addresses
from reportgen.outputs.excel.layout import Sheet, lay_out
from reportgen.outputs.excel.sheet import SheetWriter
from reportgen.outputs.excel.styles import Styles
from reportgen.outputs.excel.supporting import supporting_sections
from reportgen.report.description import Description, Logo

LOGO_BOX = (160, 36)


def workbook_bytes(description: Description) -> bytes:
    sections = [section for section in description.sections if section.blocks_for("workbook")]
    sections += supporting_sections(sections)
    addresses = Addresses()
    sheets = lay_out(sections, len(sections) - 1, addresses)

    buffer = io.BytesIO()
    workbook = Workbook(buffer, {"in_memory": True})
    workbook.set_properties({"title": description.title, "created": description.made})
    workbook.set_size(2100, 1300)
    workbook.set_tab_ratio(85)
    styles = Styles(workbook, description.branding.accent)
    for sheet in sheets:
        writer = SheetWriter(workbook, sheet, addresses, styles)
        writer.draw(sheets[1:])
        printing.set_up(writer.worksheet, sheet, writer.heights, one_page=sheet is sheets[0])
    if description.branding.logo is not None:
        _add_logo(workbook.worksheets()[0], sheets[0], description.branding.logo)
    for name, address in addresses.names.items():
        if workbook.define_name(name, "=" + address):
            raise ValueError(f"{name!r} cannot be a defined name")
    workbook.close()
    return buffer.getvalue()


def _add_logo(worksheet: Any, sheet: Sheet, logo: Logo) -> None:
    image = Image(io.BytesIO(logo.content))
    width, height = image.width * 96 / image.x_dpi, image.height * 96 / image.y_dpi
    scale = min(LOGO_BOX[0] / width, LOGO_BOX[1] / height)
    column, offset = sheet.column_at(sheet.width_from(0) - int(width * scale) - 8)
    options = {"x_offset": offset, "y_offset": 2, "x_scale": scale, "y_scale": scale, "description": "Logo"}
    worksheet.insert_image(0, column, image, options)
