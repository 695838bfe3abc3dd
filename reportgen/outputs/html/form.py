"""The inputs of the Decision sheet, as a form."""

import math
from typing import Any

import numpy as np

from reportgen.formulas.cells import Cell
from reportgen.frozen import frozen
from reportgen.options.settings import INPUT_CELLS
from reportgen.outputs.html.script_data import ScriptData
from reportgen.report.blocks import Figures
from reportgen.report.description import Description

OPTION_OF_CELL = {name: option for option, name in INPUT_CELLS.items()}


@frozen
class Field:
    name: str | None
    label: str
    text: str
    choices: list[str] | None
    has_keypad: bool  # a phone's keypad has no percent or minus sign


def option_cells(description: Description) -> list[Cell]:
    """The cells that stand for options, in the first section that has any. Some cannot be typed."""
    for section in description.sections:
        figures = (cell for block in section.blocks if isinstance(block, Figures) for cell in block.cells)
        cells = [cell for cell in figures if cell.name in OPTION_OF_CELL]
        if any(cell.entry for cell in cells):
            return cells
    return []


def shown_form(cells: list[Cell], views: ScriptData) -> dict[str, Any]:
    fixed = {OPTION_OF_CELL[cell.name]: cell.value for cell in cells if cell.name and not cell.entry}
    fields = [_field(cell) for cell in cells if cell.entry]
    return {
        "kind": "form",
        "title": "What if?",
        "hidden": False,
        "switch": None,
        "view": views.of_form(OPTION_OF_CELL, fixed),
        "fields": fields,
        "figures": [(field.label, field.text, "") for field in fields if field.text],
    }


def _field(cell: Cell) -> Field:
    assert cell.entry is not None
    choices, sign = cell.entry.choices, cell.format.prefix.strip()
    text = _as_typed(cell)
    return Field(
        cell.name,
        f"{cell.label} ({sign})" if sign else cell.label,
        text,
        None if choices is None else list(dict.fromkeys([*choices.value, text])),
        has_keypad=not cell.format.percent and cell.entry.least >= 0,
    )


def _as_typed(cell: Cell) -> str:
    if isinstance(cell.value, str):
        return cell.value
    if not math.isfinite(cell.value):
        return ""
    if cell.format.percent:
        return f"{cell.value * 100:.10g}%"
    return np.format_float_positional(cell.value, trim="-")
