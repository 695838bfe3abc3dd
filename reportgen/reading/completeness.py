"""Which rows lack something that the report needs, whether the rows are in memory or in an engine."""

from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.roles.outcomes import Outcomes
from reportgen.reading.values.numbers import NumberColumn
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import is_missing
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Flags, Model


def required_numbers(models: Sequence[Model], settings: Settings) -> dict[str, str]:
    """The columns without which a row is left out, and what each holds."""
    required = {model.score_column: "score" for model in models if model.score_column}
    if settings.amount and not settings.label and settings.positives is None:
        required.setdefault(settings.amount, "amount")
    return required


def leave_out_incomplete(
    rows: RowFilter,
    numbers: Mapping[str, NumberColumn],
    texts: Mapping[str, TextColumn],
    outcomes: Outcomes,
    settings: Settings,
    *,
    is_workbook: bool = False,
) -> Flags:
    """Returns the rows that lack nothing but perhaps a label."""
    for name, noun in required_numbers(outcomes.models, settings).items():
        rows.leave_out(np.isnan(numbers[name].values), f"no {noun} in {quoted(name)}")
    for column, noun in ((settings.split, "split"), (settings.period, "period")):
        if column is not None:
            rows.leave_out(texts[column].where(is_missing), f"no {noun} in {quoted(column)}")
    scored = rows.in_use.copy()
    for name, flags in outcomes.unlabelled.items():
        rows.leave_out(flags, f"no label in {quoted(name)}")
    if not rows.used:
        reasons = "; ".join(f"{left_out.reason} ({left_out.rows:,})" for left_out in rows.left_out)
        remedy = "Check that these are the right columns."
        if is_workbook:
            remedy += " If they hold formulas, open and save the workbook so that their values are stored."
        raise InputError(f"Every row was left out: {reasons}. {remedy}")
    return scored
