"""This module names the columns that memory and the engines hand to counting, and adds them up."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.counting.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARM_PREFIXES,
    NEGATIVES,
    POSITIVES,
    Sums,
    squared,
)
from reportgen.sample import Floats, Integers, Sample

RowArrays = Mapping[str, NDArray[Any]]

KEY = "sort_key"  # The best score has the lowest key.
POSITIVE, TREATED = "positive", "treated"
WEIGHT = "weight"  # This column is absent if each row counts once.
SIGNED_AMOUNT = "signed_amount"  # This replaces AMOUNT if negatives have amounts too.
CLUSTER = "cluster"
ADDITIVE = tuple(name(column) for column in (WEIGHT, AMOUNT, SIGNED_AMOUNT) for name in (str, squared))


def rows_of(sample: Sample) -> RowArrays:
    """Return the sample's columns, except for the sort key. The label is the first model's."""
    amount = SIGNED_AMOUNT if sample.negatives_have_amounts else AMOUNT
    columns = {
        POSITIVE: sample.positive[0] if sample.positive else np.ones(len(sample.scores[0]), dtype=bool),
        TREATED: sample.treated,
        WEIGHT: sample.weight,
        squared(WEIGHT): sample.weight_squared,
        amount: sample.amount,
        squared(amount): sample.amount_squared,
        CLUSTER: sample.cluster,
    }
    return {name: values for name, values in columns.items() if values is not None}


def flipped(values: Floats, high_is_best: bool) -> Floats:
    """Turn scores into ascending sort keys, or keys back into scores. Either way, -0.0 becomes 0.0."""
    return 0.0 - values if high_is_best else values + 0.0


def taken(rows: RowArrays, places: slice | Integers) -> dict[str, NDArray[Any]]:
    """Return the rows at these places."""
    if isinstance(places, slice):
        return {name: values[places] for name, values in rows.items()}
    return {name: values.take(places) for name, values in rows.items()}


def are_plain_counts(rows: RowArrays) -> bool:
    """Return whether the rows have no weights, amounts or arms."""
    return rows.keys().isdisjoint((TREATED, *ADDITIVE))


def steps_of(rows: RowArrays, *, of_class: bool) -> dict[str, Floats]:
    """Return what each row adds to each measure of the positives or, if `of_class` is false, of the
    negatives.
    """
    count = POSITIVES if of_class else NEGATIVES
    belongs = rows[POSITIVE] if of_class else ~rows[POSITIVE]
    steps = {count: belongs * rows[WEIGHT] if WEIGHT in rows else belongs.astype(float)}
    if squared(WEIGHT) in rows:
        steps[squared(count)] = belongs * rows[squared(WEIGHT)]
    amount = AMOUNT if of_class and AMOUNT in rows else SIGNED_AMOUNT
    if amount in rows:
        steps[AMOUNT_OF[count]] = belongs * rows[amount]
        steps[squared(AMOUNT_OF[count])] = belongs * rows[squared(amount)]
    if TREATED in rows:
        arms = zip(ARM_PREFIXES, (rows[TREATED], ~rows[TREATED]), strict=True)
        steps |= {arm + name: each * is_in_arm for arm, is_in_arm in arms for name, each in steps.items()}
    return steps


def _every_step(rows: RowArrays) -> dict[str, Floats]:
    return steps_of(rows, of_class=True) | steps_of(rows, of_class=False)


def sums_of(rows: RowArrays) -> Sums:
    """Return each measure's total over the rows."""
    if are_plain_counts(rows):
        positives = float(np.count_nonzero(rows[POSITIVE]))
        return {POSITIVES: positives, NEGATIVES: len(rows[POSITIVE]) - positives}
    return {measure: float(steps.sum()) for measure, steps in _every_step(rows).items()}


def sums_by(rows: RowArrays, cell: Integers, cells: int) -> dict[str, Floats]:
    """Return each measure's sum in each cell, given the number of the cell that each row is in."""
    flags = [name for name in (POSITIVE, TREATED) if name in rows]
    kinds = np.arange(cells << len(flags))
    kind = cell.astype(np.min_scalar_type(-len(kinds)))
    for name in flags:
        kind <<= 1
        kind |= rows[name]
    merged: dict[str, NDArray[Any]] = {name: kinds >> bit & 1 == 1 for bit, name in enumerate(flags[::-1])}
    for name in {WEIGHT} | rows.keys() & set(ADDITIVE):
        merged[name] = np.bincount(kind, rows.get(name), len(kinds)).astype(float)
    return {measure: steps.reshape(cells, -1).sum(axis=1) for measure, steps in _every_step(merged).items()}
