"""Writes a report's description as an xlsx file, with the names that a later run reads."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.image import Image

from reportgen.formulas.cells import Cell, CellGroup, Column, Placed
from reportgen.formulas.expression import Typed
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.options import stored_names
from reportgen.outputs.excel import checks, layout
from reportgen.outputs.excel.drawing import Canvas, contents_rows, draw_sheet
from reportgen.outputs.excel.formulas import Speller
from reportgen.outputs.excel.layout import Addresses, Sheet, absolute_range, lay_out, prefix
from reportgen.outputs.excel.sheets import (
    ABOUT,
    as_sheets,
    shown_by,
    tables_in,
    with_own_points,
    with_row_numbers,
    workings,
)
from reportgen.outputs.excel.spelling import LocalNumbers, users_texts
from reportgen.outputs.excel.styles import Styles
from reportgen.report.description import Description, Logo, Section

# The names by which a later run reads a workbook that comes back

KEPT = CellGroup("Kept for a later run")


def cells_to_keep(sections: Sequence[Section], source: Mapping[str, Any]) -> Iterator[Placed]:
    yield KEPT.cell("Format of this workbook", Typed(stored_names.CURRENT_FORMAT), WHOLE, stored_names.FORMAT)
    if columns := _typed_columns(sections):
        fingerprint = stored_names.fingerprint_of(
            zip(*(each.value.tolist() for each in columns), strict=True)
        )
        if edits := source.get("edited_counts"):  # or they would be lost when this workbook comes back too
            fingerprint = edits["fingerprint_of_data"]
        yield KEPT.cell(
            "Fingerprint of the data's counts", Typed(fingerprint), TEXT, stored_names.GROUP_COUNTS_AS_RUN
        )
    yield from (choices for _, choices in _drop_downs(sections))


def names_to_keep(
    sections: Sequence[Section], marks: Mapping[str, Placed], addresses: Addresses
) -> Iterator[tuple[str, str]]:
    """Yield each name with its address."""
    offered = {stored_names.CHOICES.format(cell=name): choices for name, choices in _drop_downs(sections)}
    for name, placed in {**marks, **offered}.items():
        yield name, addresses.range_of(placed)
    for number, column in enumerate(_typed_columns(sections), 1):
        yield stored_names.GROUP_COLUMN.format(number=number), addresses.range_of(column)


def _drop_downs(sections: Sequence[Section]) -> Iterator[tuple[str | None, Column]]:
    for each in (each for section in sections for block in section.blocks for each in shown_by(block)):
        if isinstance(each, Cell) and each.entry is not None and each.entry.choices is not None:
            yield each.name, each.entry.choices


def _typed_columns(sections: Sequence[Section]) -> list[Column]:
    """Return the columns of the table of groups that a reader can type into: the labels, then the counts."""
    for table in tables_in(sections):
        typed = [column for column in table.columns if column.entry]
        labels, counts = (
            [each for each in typed if each.format.is_text is is_text] for is_text in (True, False)
        )
        if labels and counts:
            return [*(labels[1:] if labels[0].name and labels[1:] else labels), *counts]
    return []


# The file

LOGO_BOX = (160, 32)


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
        layout.set_up(canvas.worksheet, sheet, canvas.heights)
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
    # The red line shows the first check that fails, so the checks that can name a cause come first.
    of_results = sorted(description.checks, key=lambda each: not each.advice)
    blocks = checks.check_blocks([*checks.structure_checks(sections), *of_inputs, *of_results])
    return with_row_numbers(
        [replace(each, blocks=each.blocks + blocks) if each.name == ABOUT else each for each in sections]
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
