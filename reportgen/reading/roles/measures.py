"""Checks the counts, weights and amounts, and turns them into the sums that a Sample holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen import limits
from reportgen.errors import quoted
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.values.numbers import NumberColumn
from reportgen.reading.values.rows import RowFilter, take
from reportgen.reading.values.spelling import text_of
from reportgen.sample import Flags, Floats, Sample


def count_columns(settings: Settings) -> list[str]:
    names = (settings.positives, settings.total, settings.negatives, settings.count)
    return [name for name in names if name is not None]


def check_measures(numbers: Mapping[str, NumberColumn], rows: RowFilter, settings: Settings) -> None:
    for name in count_columns(settings):
        _check_size(numbers[name], rows, "count")
        values = numbers[name].values
        remedy = "If these are sampling weights, use --weight. If 1.200 means 1200, give --decimal ,"
        if name == settings.positives:
            remedy = "If it is the positive rate, name it with --rate in place of --positives. " + remedy
        _refuse(numbers[name], rows, values != np.floor(values), f"is not a whole count. {remedy}")
    if settings.weight is not None:
        _check_size(numbers[settings.weight], rows, "weight")
    if settings.amount is not None:
        amount = numbers[settings.amount]
        _refuse(amount, rows, np.abs(amount.values) > limits.MEASURE, "is too large. Use a larger unit.")


def _check_size(column: NumberColumn, rows: RowFilter, noun: str) -> None:
    if (place := rows.first_to_refuse(np.isnan(column.values))) is not None:
        raise rows.error(place, column.name, f"the {noun} is empty. Fill it in, with 0 if there is none.")
    _refuse(column, rows, column.values < 0, f"is negative, and a {noun} cannot be. Correct the cell.")
    _refuse(column, rows, column.values > limits.MEASURE, f"is too large for a {noun}. Correct the cell.")


def _refuse(column: NumberColumn, rows: RowFilter, flags: Flags, problem: str) -> None:
    if (place := rows.first_to_refuse(flags)) is not None:
        raise rows.error(place, column.name, f"{text_of(float(column.values[place]))} {problem}")


@dataclass(frozen=True)
class Measured:
    """The count, weight and amount columns, with an entry for every row of the table."""

    count: Floats | None
    weight: Floats | None
    amount: Floats | None  # 0 where it does not count
    ready: tuple[Floats, Floats] | None  # positives and negatives
    negatives_have_amounts: bool
    ignored_amount: float

    def labelled(self, every_row: Sample, flags: Flags, models: int) -> Sample:
        count, weight, amount = (
            _take_if_given(each, flags) for each in (self.count, self.weight, self.amount)
        )
        sample = replace(every_row, negatives_have_amounts=self.negatives_have_amounts)
        if self.ready is None:
            return _with_sums(sample.picked(lambda values: take(values, flags)), count, weight, amount)
        # Each row of ready counts becomes a positive row and then a negative one.
        counts = np.column_stack([each[flags] for each in self.ready])
        sample = sample.picked(lambda values: values[flags].repeat(2))
        positive = (np.tile([True, False], len(counts)),) * models
        sample = replace(sample, positive=positive, weight=counts.ravel())
        if amount is None:
            return sample
        earners = counts if self.negatives_have_amounts else counts * [1, 0]
        shares = earners / np.maximum(earners.sum(axis=1, keepdims=True), 1)
        sums = (amount[:, None] * shares).ravel()
        return replace(sample, amount=sums, amount_squared=sums * sums / np.maximum(counts.ravel(), 1))

    def unlabelled(self, every_row: Sample, flags: Flags) -> Sample:
        sample = replace(every_row, positive=()).picked(lambda values: values[flags])
        return _with_sums(sample, _take_if_given(self.count, flags), _take_if_given(self.weight, flags), None)


def _take_if_given(values: Floats | None, flags: Flags) -> Floats | None:
    return None if values is None else take(values, flags)


def _with_sums(sample: Sample, count: Floats | None, weight: Floats | None, amount: Floats | None) -> Sample:
    """Add the weights and amounts to the sample. `amount` is for one case, so it is multiplied by `count`."""

    def times(factor: Floats | None, values: Floats) -> Floats:
        return values if factor is None else factor * values

    weighted = None if amount is None else times(weight, amount)
    return replace(
        sample,
        weight=count if weight is None else times(count, weight),
        weight_squared=None if weight is None else times(count, weight * weight),
        amount=None if weighted is None else times(count, weighted),
        amount_squared=None if weighted is None else times(count, weighted * weighted),
    )


def measured(cells: Cells, positive: Sequence[Flags], settings: Settings) -> Measured:
    numbers, rows = cells.numbers, cells.rows
    count, weight, amount = (
        None if name is None else numbers[name].values
        for name in (settings.count, settings.weight, settings.amount)
    )
    ready = None if settings.positives is None else _ready_counts(numbers, rows, settings)
    if settings.amount is None or not (positive or ready):  # without a label, every row's amount counts
        return Measured(count, weight, amount, ready, False, 0.0)
    column, earns = numbers[settings.amount], ready[0] > 0 if ready else positive[0]
    of_negatives = float(
        np.sum(cells.summed(column.name), where=rows.in_use & ~earns & ~np.isnan(column.values))
    )
    # Losses on the negatives show that the amount is each row's result. A few refunds do not.
    is_signed = settings.action == "approve" or (settings.action == "contact" and of_negatives < 0)
    needs_one = earns | (settings.action == "approve" and (ready is None or ready[1] > 0))
    if (place := rows.first(needs_one & np.isnan(column.values))) is not None:
        side = "positive" if earns[place] else "negative"
        raise rows.error(
            place, column.name, f"a {side} row has no amount. Fill it in, with 0 if there is none."
        )
    amount = np.nan_to_num(column.values) if is_signed else np.where(earns, column.values, 0.0)
    return Measured(count, weight, amount, ready, is_signed, 0.0 if is_signed or ready else of_negatives)


def _ready_counts(
    numbers: Mapping[str, NumberColumn], rows: RowFilter, settings: Settings
) -> tuple[Floats, Floats]:
    positives = numbers[settings.positives or ""]
    if settings.total is None:
        return positives.values, numbers[settings.negatives or ""].values
    negatives = numbers[settings.total].values - positives.values
    problem = f"is more than the row's total in {quoted(settings.total)}. Correct one of the two."
    _refuse(positives, rows, negatives < 0, problem)
    return positives.values, negatives
