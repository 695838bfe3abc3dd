"""Counts, weights and amounts: their checks, and the sums that a Sample holds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen import limits
from reportgen.errors import quoted
from reportgen.options.settings import Settings
from reportgen.reading.values.numbers import NumberColumn
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import text_of
from reportgen.sample import Flags, Floats


@dataclass(frozen=True)
class Measures:
    weight: Floats | None
    weight_squared: Floats | None
    amount: Floats | None
    amount_squared: Floats | None


def count_columns(settings: Settings) -> list[str]:
    names = (settings.positives, settings.total, settings.negatives, settings.count)
    return [name for name in names if name is not None]


def check_measures(numbers: Mapping[str, NumberColumn], rows: RowFilter, settings: Settings) -> None:
    for name in count_columns(settings):
        _check_size(numbers[name], rows, "count")
        values = numbers[name].values
        remedy = "For sampling weights use --weight; if the mark separates thousands, give --decimal."
        _refuse(numbers[name], rows, values != np.floor(values), f"is not a whole count. {remedy}")
    if settings.weight is not None:
        _check_size(numbers[settings.weight], rows, "weight")
    if settings.amount is not None:
        amount = numbers[settings.amount]
        _refuse(amount, rows, np.abs(amount.values) > limits.MEASURE, "is too large. Use a larger unit.")


def _check_size(column: NumberColumn, rows: RowFilter, noun: str) -> None:
    if (place := rows.first(np.isnan(column.values))) is not None:
        raise rows.error(place, column.name, f"the {noun} is empty. Fill it in, with 0 if there is none.")
    _refuse(column, rows, column.values < 0, f"is negative, and a {noun} cannot be. Correct the cell.")
    _refuse(column, rows, column.values > limits.MEASURE, f"is too large for a {noun}. Correct the cell.")


def _refuse(column: NumberColumn, rows: RowFilter, flags: Flags, problem: str) -> None:
    if (place := rows.first(flags)) is not None:
        raise rows.error(place, column.name, f"{text_of(float(column.values[place]))} {problem}")


def ready_counts(
    numbers: Mapping[str, NumberColumn], rows: RowFilter, settings: Settings
) -> tuple[Floats, Floats]:
    """Positives and negatives per row."""
    positives = numbers[settings.positives or ""]
    if settings.total is None:
        return positives.values, numbers[settings.negatives or ""].values
    negatives = numbers[settings.total].values - positives.values
    problem = f"is more than the row's total in {quoted(settings.total)}. Correct one of the two."
    _refuse(positives, rows, negatives < 0, problem)
    if settings.negatives is not None:
        problem = f"and the positives do not add up to {quoted(settings.total)}. Correct the row."
        _refuse(numbers[settings.negatives], rows, numbers[settings.negatives].values != negatives, problem)
    return positives.values, negatives


def amounts_of_positives(column: NumberColumn, positive: Flags | None, rows: RowFilter) -> Floats:
    """Without a label, every row's amount counts."""
    if positive is None:
        return column.values
    if (place := rows.first(positive & np.isnan(column.values))) is not None:
        raise rows.error(
            place, column.name, "a positive row has no amount. Fill it in, with 0 if there is none."
        )
    return np.where(positive, column.values, 0.0)


def summed_measures(count: Floats | None, weight: Floats | None, amount: Floats | None) -> Measures:
    """`amount` is for one of the `count` rows that a row stands for."""

    def times(factor: Floats | None, values: Floats) -> Floats:
        return values if factor is None else factor * values

    weighted = None if amount is None else times(weight, amount)
    return Measures(
        count if weight is None else times(count, weight),
        None if weight is None else times(count, weight * weight),
        None if weighted is None else times(count, weighted),
        None if weighted is None else times(count, weighted * weighted),
    )
