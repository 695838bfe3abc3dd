"""Blocks as plain text and numbers, which is all that a template sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.formulas.cells import Column
from reportgen.formulas.expression import as_expression
from reportgen.formulas.formats import NOT_AVAILABLE, TEXT
from reportgen.formulas.text import plain
from reportgen.outputs.html.geometry import draw
from reportgen.report.blocks import Block, Charts, Explorer, Facts, Figures, Medium, Sentence, Table
from reportgen.report.description import Section

LONGEST_LABEL = 60


@dataclass(frozen=True)
class ShownCell:
    text: str
    css_class: str = ""
    strength: int | None = None  # 0 to 100: the length of a bar, or the depth of a shade


def shown_blocks(section: Section, medium: Medium, accent: str) -> list[dict[str, Any]]:
    return [
        {"kind": type(block).__name__.lower(), "title": block.title, **_shown(block, accent)}
        for block in section.blocks_for(medium)
    ]


def _shown(block: Block, accent: str) -> dict[str, Any]:
    match block:
        case Sentence():
            return {"tone": block.tone, "text": TEXT.show(block.text.value)}
        case Figures():
            notes = (TEXT.show(as_expression(cell.note).value) for cell in block.cells)
            figures = [
                (
                    TEXT.show(cell.caption.value) if cell.caption is not None else cell.label,
                    cell.format.show(cell.value),
                    "" if note == NOT_AVAILABLE else note,
                )
                for cell, note in zip(block.cells, notes, strict=True)
                if cell.format.show(cell.value) != NOT_AVAILABLE or block.tiles
            ]
            return {"kind": "tiles" if block.tiles else "figures", "figures": figures}
        case Facts():
            return {"figures": [(term, text, "") for term, text in block.items]}
        case Table():
            return _table(block)
        case Charts():
            return {"beside": block.beside, "drawings": [draw(chart, accent) for chart in block.charts]}
        case Explorer():
            columns = (block.position, *block.readouts)
            points = [[column.format.show(value) for value in column.value] for column in columns]
            return {
                "start": block.start,
                "last": len(block.position.value) - 1,
                "labels": [column.label for column in columns],
                "points": points,
            }
    raise TypeError(f"{type(block).__name__} cannot be shown on a page")


def _table(table: Table) -> dict[str, Any]:
    columns = [column for column in table.columns if column.on_page]
    length = len(table.real(columns[0]))
    shown = min(length, table.most_page_rows)
    rows = np.linspace(0, (length if table.sampled else shown) - 1, shown).round().astype(int)
    cells = [_cells(column, table.real(column)[rows]) for column in columns]
    totals = [
        column.format.show(table.totals[column].value) if column in table.totals else "" for column in columns
    ]
    return {
        "headers": [ShownCell(column.label, "text" if column.format.is_text else "") for column in columns],
        "rows": list(zip(*cells, strict=True)),
        "totals": ["Total", *totals[1:]] if table.totals else None,
        "all_rows": length,
        "sampled": table.sampled,
        "folded": table.folded,
    }


def _cells(column: Column, values: np.ndarray) -> list[ShownCell]:
    texts = [column.format.show(value) for value in values.tolist()]
    if column.format.is_text:
        return [ShownCell(plain(text, LONGEST_LABEL), "text") for text in texts]
    if column.shading is None:
        return list(map(ShownCell, texts))
    if column.shading == "bar":
        sizes = np.maximum(np.nan_to_num(values), 0)
        kinds, strengths = ["bar"] * len(texts), sizes / (sizes.max() or 1)
    else:
        excess = np.nan_to_num(values - 1)
        kinds, strengths = (
            np.where(excess < 0, "cold", "hot").tolist(),
            np.where(excess < 0, -excess, excess / 3),
        )
    percents = np.round(np.minimum(strengths, 1) * 100).astype(int).tolist()
    return [ShownCell(*cell) for cell in zip(texts, kinds, percents, strict=True)]
