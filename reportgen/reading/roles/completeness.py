"""Leaves out the rows that lack a label, a score or something else that the report needs."""

from collections.abc import Sequence

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.roles.accounts import Cases
from reportgen.reading.roles.labels import is_no_label
from reportgen.reading.roles.outcomes import LabelledModels
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import is_missing
from reportgen.sample import Flags, Model

_NO_OUTCOMES = (
    "Check that --label names the right column. If the outcomes are not in yet, put these rows in one file "
    "with earlier rows that have outcomes, and give --period. The report then compares new scores with old."
)


def required_numbers(models: Sequence[Model], settings: Settings) -> dict[str, str]:
    """Map each column of numbers that a row must fill to the word for it, such as "score"."""
    required = {model.score_column: "score" for model in models if model.score_column}
    if settings.amount and not settings.label and settings.positives is None:
        required.setdefault(settings.amount, "amount")
    return required


def mark_unlabelled(cells: Cells, labels: Sequence[str], positive: str | None) -> None:
    """Set `cells.rows.unlabelled` to the rows in which any of the label columns is empty."""
    for name in labels:
        empty = cells.texts[name].where(lambda text: is_no_label(text, positive))
        cells.rows.unlabelled = empty if cells.rows.unlabelled is None else empty | cells.rows.unlabelled


def leave_out_incomplete(
    cells: Cells, outcomes: LabelledModels, cases: Cases, settings: Settings, *, is_workbook: bool
) -> RowFilter:
    """Leave out the incomplete rows. Return a filter of the rows that lack at most a label."""
    rows = cells.rows

    def leave_out(flags: Flags, noun: str, column: str) -> None:
        if flags.any():
            rows.leave_out(
                flags, f"no {noun} in {quoted(column)}", labelled=cases.labelled(flags & rows.in_use)
            )

    if rows.excused is not None:
        for name, flags in outcomes.unlabelled.items():
            rows.leave_out(flags & rows.excused, f"no label in {quoted(name)}")
    for name, noun in required_numbers(outcomes.models, settings).items():
        leave_out(np.isnan(cells.numbers[name].values), noun, name)
    for column, noun in ((settings.split, "split"), (settings.period, "period")):
        if column is not None:
            leave_out(cells.texts[column].where(is_missing), noun, column)
    scored = rows.copy()
    for name, flags in outcomes.unlabelled.items():
        rows.leave_out(flags, f"no label in {quoted(name)}")
    if not rows.used:
        reasons = "; ".join(f"{left_out.reason} ({left_out.rows:,})" for left_out in rows.left_out)
        remedy = _NO_OUTCOMES if scored.used else "Check that these are the right columns."
        if is_workbook:
            remedy += (
                " If the cells hold formulas, open and save the workbook so that their values are stored."
            )
        raise InputError(f"Every row was left out: {reasons}. {remedy}")
    return scored
