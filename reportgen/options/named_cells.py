"""Names in a workbook that a later run reads, besides those of the input cells. They must never change."""

import hashlib
from collections.abc import Iterable
from typing import Any

# In format 2, a range had a name for each of its ends.
ENDS = ("{name}_first", "{name}_last")
FORMAT = "workbook_format"  # a workbook without this cell has format 1
CURRENT_FORMAT = 3
ACTION = "action"
PROBLEM = "problem"  # what the red line says
PROBLEM_IN_FORMAT_2 = "slip_among_inputs"
CHOICES = "{cell}_choices"  # what a drop-down offers
GROUP_COLUMN = "typed_column_{number}"  # each column of labels or counts that can be typed, counted from 1
GROUP_COUNTS_IN_FORMAT_2 = "group_counts"  # all those columns as one range, with their header
GROUP_COUNTS_AS_RUN = "group_counts_as_run"


def fingerprint_of(rows: Iterable[Iterable[Any]]) -> str:
    """Hash typed cells to the digits that every program keeps, ignoring empty rows and the rows' order."""
    lines = [[_as_text(cell) for cell in row] for row in rows]
    return hashlib.sha256(repr(sorted(filter(any, lines))).encode()).hexdigest()[:16]


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    # Every program keeps 15 digits. Cutting there first leaves nothing to tip a half either way.
    return f"{float(f'{cell:.15g}'):.9g}" if cell and cell == cell else ""
