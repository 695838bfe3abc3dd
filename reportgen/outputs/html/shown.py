"""This module turns blocks into plain text and numbers, which is all that a template sees."""

import math
from dataclasses import dataclass
from typing import Any

from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Expr, as_expression
from reportgen.formulas.formats import NOT_AVAILABLE, TEXT
from reportgen.outputs.html.geometry import WIDE, WIDTH, draw
from reportgen.outputs.html.shown_table import shown_table
from reportgen.report.blocks import Block, Charts, Facts, Figures, Medium, Sentence, Table
from reportgen.report.description import Section

LONGEST_BESIDE_ITS_LABEL = 24


@dataclass(frozen=True)
class ShownFigure:
    label: str
    text: str
    note: str = ""
    named: dict[str, str] | None = None  # attributes, for programs
    hidden: bool = False  # until an edit gives it a value

    @property
    def is_long(self) -> bool:
        return len(self.text) > LONGEST_BESIDE_ITS_LABEL


def shown_blocks(section: Section, medium: Medium, accent: str) -> list[dict[str, Any]]:
    return [shown_block(block, accent) for block in section.blocks_for(medium)]


def shown_block(block: Block, accent: str) -> dict[str, Any]:
    common = {
        "kind": type(block).__name__.lower(),
        "title": block.title,
        "hidden": not block.is_shown,
        "folded": False,
    }
    return common | _shown(block, accent)


def _shown(block: Block, accent: str) -> dict[str, Any]:
    match block:
        case Sentence():
            is_sql = isinstance(block.text, Cell) and block.text.name == "sql_condition"
            text = TEXT.show(block.text.value)
            return {"tone": block.tone, "text": text, "named": _named(block.text), "is_sql": is_sql}
        case Figures():
            cells = [_figure(cell, block.tiles) for cell in block.cells]
            are_settings = all(cell.entry for cell in block.cells)  # which only the workbook lets one type
            return {"kind": "tiles" if block.tiles else "figures", **_figures(cells), "folded": are_settings}
        case Facts():
            return _figures([ShownFigure(term, text) for term, text in block.items])
        case Table():
            return shown_table(block)
        case Charts():
            sizes = [
                [draw(chart, accent, width) for width in ((WIDE, WIDTH) if chart.is_wide else (WIDTH,))]
                for chart in block.charts
            ]
            return {"sizes": sizes, "drawings": [each[0] for each in sizes]}
    raise TypeError(f"{type(block).__name__} cannot be shown on a page")


def _figures(cells: list[ShownFigure]) -> dict[str, Any]:
    return {
        "cells": cells,
        "figures": [(cell.label, cell.text, cell.note) for cell in cells if not cell.hidden],
    }


def _figure(cell: Cell, is_tile: bool) -> ShownFigure:
    text, note = cell.format.show(cell.value), TEXT.show(as_expression(cell.note).value)
    return ShownFigure(
        cell.label if cell.caption is None else TEXT.show(cell.caption.value),
        text,
        "" if note == NOT_AVAILABLE else note,
        _named(cell),
        hidden=text == NOT_AVAILABLE and not is_tile,
    )


def _named(expr: Expr) -> dict[str, str] | None:
    if not isinstance(expr, Cell) or expr.name is None:
        return None
    value = expr.value
    if not isinstance(value, str):
        value = repr(float(value)).removesuffix(".0") if math.isfinite(value) else ""
    return {"data-name": expr.name, "data-value": value}
