"""This module shows the workbook's input cells as a form on the page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import as_expression
from reportgen.formulas.formats import TEXT
from reportgen.options.combinations import NEEDS
from reportgen.options.declaring import flag_of
from reportgen.options.settings import INPUT_CELLS
from reportgen.outputs.html.script_data import ScriptData
from reportgen.report.blocks import Figures
from reportgen.report.description import Description

OPTION_OF_CELL = {name: option for option, name in INPUT_CELLS.items()}
PRICES = ("cost", "value", "false_alarm_cost", "miss_cost", "good_profit", "bad_loss")


@dataclass(frozen=True)
class Field:
    name: str | None
    label: str
    text: str
    choices: list[str] | None
    is_share: bool  # it is typed in per cent
    has_keypad: bool  # a phone's keypad has no minus sign


def input_cells(description: Description) -> list[Cell]:
    """Return the cells that a reader can type in and that stand for options."""
    blocks = (block for section in description.sections for block in section.blocks)
    cells = (cell for block in blocks if isinstance(block, Figures) for cell in block.cells)
    return [cell for cell in cells if cell.entry and cell.name in OPTION_OF_CELL]


def shown_form(description: Description, cells: list[Cell], script: ScriptData) -> dict[str, Any]:
    """Describe the form for its template. The share to try stands apart, with its result under it."""
    actions = (each.columns["action"] for each in description.records if "action" in each.columns)
    action = str(next(actions, "contact"))  # the follow-up of a campaign has no decision to name one
    grades = description.input["models"][0]["grades"] or ()
    trial = next((cell for cell in cells if cell.name == INPUT_CELLS["depth"]), None)
    return {
        "kind": "form",
        "title": "What if?",
        "hidden": False,
        "switch": None,
        "view": script.of_form([_rules(cell, grades) for cell in cells], action),
        "fields": [_field(cell) for cell in cells if cell is not trial],
        "trial": None if trial is None else _trial(trial, script),
    }


def _trial(cell: Cell, script: ScriptData) -> dict[str, Any]:
    result = as_expression(cell.note)
    return {"field": _field(cell), "result": TEXT.show(result.value), "view": script.of_sentence(result)}


def _rules(cell: Cell, grades: Sequence[str]) -> dict[str, Any]:
    """Return what the script needs to check a field as the command checks its option, and to save it."""
    assert cell.entry is not None and cell.name is not None
    option = OPTION_OF_CELL[cell.name]
    return {
        "name": cell.name,
        "option": option,
        "flag": flag_of(option),
        "label": cell.label,
        "currency": cell.format.prefix.strip(),
        "isShare": cell.format.percent,
        "isPrice": option in PRICES,
        "advice": cell.entry.advice,
        "least": cell.entry.least,
        "most": cell.entry.most,
        "whole": cell.entry.whole,
        "group": cell.entry.group,
        "needs": list(dict(NEEDS).get(option, ())),
        "grades": list(grades) if option == "threshold" else [],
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
        is_share=cell.format.percent,
        has_keypad=cell.entry.least >= 0,
    )


def _as_typed(cell: Cell) -> str:
    if isinstance(cell.value, str):
        return cell.value
    if not math.isfinite(cell.value):
        return ""
    if cell.format.percent:
        return f"{cell.value * 100:.10g}"
    return np.format_float_positional(cell.value, trim="-")
