"""The names by which a later run reads a workbook that comes back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reportgen.formulas.cells import Cell, Column, Placed, Topic
from reportgen.formulas.expression import Typed
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.options import named_cells as names
from reportgen.outputs.excel.addresses import Addresses, absolute_range, prefix, rows_of
from reportgen.outputs.excel.answers import inputs_of, is_formula
from reportgen.report.blocks import Table
from reportgen.report.description import Section

KEPT = Topic("Kept for a later run")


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
    """Each with its address."""

    def ends(name: str, first: Placed, last: Placed, header: bool = False) -> Iterator[tuple[str, str]]:
        top, bottom = addresses[first], addresses[last]
        corners = (top.row - header, top.column), (bottom.row + rows_of(last) - 1, bottom.column)
        for end, corner in zip(names.ENDS, corners, strict=True):
            yield end.format(name=name), prefix(top.sheet) + absolute_range(corner)

    offered = {names.CHOICES.format(cell=name): choices for name, choices in _drop_downs(sections)}
    for name, placed in {**marks, **offered}.items():
        yield from ends(name, placed, placed) if rows_of(placed) > 1 else [(name, addresses.range_of(placed))]
    if columns := _typed_columns(sections):
        yield from ends(names.GROUP_COUNTS, columns[0], columns[-1], header=True)


def _drop_downs(sections: Sequence[Section]) -> Iterator[tuple[str | None, Column]]:
    for each in (each for section in sections for each in inputs_of(section)):
        if isinstance(each, Cell) and each.entry is not None and each.entry.choices is not None:
            yield each.name, each.entry.choices


def _typed_columns(sections: Sequence[Section]) -> list[Column]:
    """The counts that can be typed, and the labels to their left."""
    tables = (block for section in sections for block in section.blocks if isinstance(block, Table))
    for table in tables:
        columns = enumerate(table.columns)
        if inputs := [at for at, column in columns if column.entry and not column.format.is_text]:
            start = inputs[0]
            while (
                start and (label := table.columns[start - 1]).format.is_text and not is_formula(label.content)
            ):
                start -= 1
            return list(table.columns[start : inputs[-1] + 1])
    return []
