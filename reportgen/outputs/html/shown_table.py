"""This module turns a table into plain text. After an edit, tables.js draws it in the same way."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.formulas.cells import Column
from reportgen.report.blocks import Table

LONGEST_ON_ONE_LINE = 16
USUAL_ANSWERS = ("profit", "gain", "verdict", "probability")  # public keys, for a table that names none


@dataclass(frozen=True)
class ShownCell:
    text: str
    css_class: str = ""
    strength: int | None = None  # 0 to 100: the length of a bar, or the depth of a shade


def page_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if column.on_page]


def real_rows(table: Table) -> np.ndarray:
    return np.arange(len(table)) if table.real_rows is None else np.flatnonzero(table.real_rows)


def usual_rows(table: Table) -> np.ndarray:
    """Return the rows that are shown whether they are marked or not."""
    real = real_rows(table)
    count = min(len(real), table.most_page_rows)
    places = np.linspace(0, (len(real) if table.sampled else count) - 1, count)
    return np.asarray(real[places.round().astype(int)])


def shown_table(table: Table) -> dict[str, Any]:
    real = real_rows(table)
    marks = [(mark.label, int(mark.row.value) - 1) for mark in table.marks if math.isfinite(mark.row.value)]
    rows = np.array(sorted({*usual_rows(table), *(row for _, row in marks if row in real)}), int)
    columns = [column for column in page_columns(table) if _has_a_value(column.value[rows])]
    classes = [css_class_of(table, column) for column in columns]
    cells = [_cells(column, column.value[rows], kind) for column, kind in zip(columns, classes, strict=True)]
    totals = [
        column.format.show(table.totals[column].value) if column in table.totals else "" for column in columns
    ]
    return {
        "headers": [ShownCell(column.label, kind) for column, kind in zip(columns, classes, strict=True)],
        "rows": list(zip(*cells, strict=True)),
        "marks": [", ".join(label for label, at in marks if at == row) for row in rows.tolist()],
        "totals": ["Total", *totals[1:]] if table.totals else None,
        "all_rows": len(real),
        "sampled": table.sampled,
        "folded": table.folded,
    }


def _has_a_value(values: np.ndarray) -> bool:
    return any(isinstance(each, str) or not math.isnan(each) for each in values)


def css_class_of(table: Table, column: Column) -> str:
    is_text = column.format.is_text
    is_answer = column in table.answers if table.answers else column.key in USUAL_ANSWERS
    leading = page_columns(table)[:2]
    names_the_row = column in leading[1:] and all(each.format.is_text for each in leading)
    classes = {
        "text": is_text,
        "long": is_text and any(len(str(each)) > LONGEST_ON_ONE_LINE for each in column.value),
        "answer": is_answer or names_the_row,
    }
    return " ".join(name for name, applies in classes.items() if applies)


def _cells(column: Column, values: np.ndarray, css_class: str) -> list[ShownCell]:
    texts = [column.format.show(value) for value in values.tolist()]
    if column.shading is None:
        return [ShownCell(text, css_class) for text in texts]
    if column.format.is_text:
        return [ShownCell(text, f"{css_class} status-{text.lower()}") for text in texts]
    if column.shading == "bar":
        sizes = np.maximum(np.nan_to_num(values), 0)
        kinds, strengths = ["bar"] * len(texts), sizes / (sizes.max() or 1)
    else:
        excess = np.nan_to_num(values - 1)
        kinds, strengths = (
            np.where(excess < 0, "cold", "hot").tolist(),
            np.where(excess < 0, -excess, excess / 3),
        )
    percents = np.floor(np.minimum(strengths, 1) * 100 + 0.5).astype(int).tolist()
    return [
        ShownCell(text, f"{css_class} {kind}".strip(), percent)
        for text, kind, percent in zip(texts, kinds, percents, strict=True)
    ]
