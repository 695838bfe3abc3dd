"""Defines the names by which a later run reads a workbook that comes back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reportgen.formulas.cells import Cell, CellGroup, Column, Placed
from reportgen.formulas.expression import Typed
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.options import named_cells as names
from reportgen.outputs.excel.addresses import Addresses
from reportgen.outputs.excel.sheets import shown_by, tables_in
from reportgen.report.description import Section

KEPT = CellGroup("Kept for a later run")


def cells_to_keep(sections: Sequence[Section], source: Mapping[str, Any]) -> Iterator[Placed]:
    yield KEPT.cell("Format of this workbook", Typed(names.CURRENT_FORMAT), WHOLE, names.FORMAT)
    if columns := _typed_columns(sections):
        fingerprint = names.fingerprint_of(zip(*(each.value.tolist() for each in columns), strict=True))
        if edits := source.get("edited_counts"):  # or they would be lost when this workbook comes back too
            fingerprint = edits["fingerprint_of_data"]
        yield KEPT.cell(
            "Fingerprint of the data's counts", Typed(fingerprint), TEXT, names.GROUP_COUNTS_AS_RUN
        )
    yield from (choices for _, choices in _drop_downs(sections))


def names_to_keep(
    sections: Sequence[Section], marks: Mapping[str, Placed], addresses: Addresses
) -> Iterator[tuple[str, str]]:
    """Yield each name with its address."""
    offered = {names.CHOICES.format(cell=name): choices for name, choices in _drop_downs(sections)}
    for name, placed in {**marks, **offered}.items():
        yield name, addresses.range_of(placed)
    for number, column in enumerate(_typed_columns(sections), 1):
        yield names.GROUP_COLUMN.format(number=number), addresses.range_of(column)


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
