"""Rows as plain columns, the same from memory and from every engine, and the measures that they add to."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.counting.tally import AMOUNT, ARMS, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, Sums, squared
from reportgen.sample import Floats, Integers, Sample

Rows = Mapping[str, NDArray[Any]]

KEY = "sort_key"  # ascends from the best score
POSITIVE, TREATED = "positive", "treated"
WEIGHT = "weight"  # absent where each row counts once
SIGNED_AMOUNT = "signed_amount"  # stands in for AMOUNT where negatives have amounts too
CLUSTER = "cluster"
ADDITIVE = tuple(name(column) for column in (WEIGHT, AMOUNT, SIGNED_AMOUNT) for name in (str, squared))


def rows_of(sample: Sample) -> Rows:
    """Every column but the key. The outcome is the first model's."""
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
    """Scores as keys, or keys as scores. Either way -0.0 becomes 0.0."""
    return 0.0 - values if high_is_best else values + 0.0


def taken(rows: Rows, places: slice | Integers) -> dict[str, NDArray[Any]]:
    return {name: values[places] for name, values in rows.items()}


def are_plain_counts(rows: Rows) -> bool:
    return rows.keys().isdisjoint((TREATED, *ADDITIVE))


def steps_of(rows: Rows) -> dict[str, Floats]:
    """What each row adds to each measure."""
    positive = rows[POSITIVE]
    kinds = {POSITIVES: positive, NEGATIVES: ~positive}
    if TREATED in rows:
        cells = [arm & kind for arm in (rows[TREATED], ~rows[TREATED]) for kind in kinds.values()]
        kinds |= dict(zip(ARMS, cells, strict=True))
    steps = {}
    for kind, belongs in kinds.items():
        steps[kind] = belongs * rows[WEIGHT] if WEIGHT in rows else belongs.astype(float)
        if squared(WEIGHT) in rows:
            steps[squared(kind)] = belongs * rows[squared(WEIGHT)]
    for name in (str, squared):
        if name(AMOUNT) in rows:
            steps[name(AMOUNT)] = rows[name(AMOUNT)]
        if name(SIGNED_AMOUNT) in rows:
            steps[name(AMOUNT)] = rows[name(SIGNED_AMOUNT)] * kinds[POSITIVES]
            steps[name(NEGATIVE_AMOUNT)] = rows[name(SIGNED_AMOUNT)] * kinds[NEGATIVES]
    return steps


def sums_of(rows: Rows) -> Sums:
    if are_plain_counts(rows):
        positives = float(np.count_nonzero(rows[POSITIVE]))
        return {POSITIVES: positives, NEGATIVES: len(rows[POSITIVE]) - positives}
    return {measure: float(steps.sum()) for measure, steps in steps_of(rows).items()}


def sums_by(rows: Rows, cell: Integers, cells: int) -> dict[str, Floats]:
    """Each measure's sum in each cell."""
    flags = [name for name in (POSITIVE, TREATED) if name in rows]
    kind, kinds = cell.astype(np.intp), np.arange(cells << len(flags))
    for name in flags:
        kind <<= 1
        kind |= rows[name]
    merged: dict[str, NDArray[Any]] = {name: kinds >> bit & 1 == 1 for bit, name in enumerate(flags[::-1])}
    for name in {WEIGHT} | rows.keys() & set(ADDITIVE):
        merged[name] = np.bincount(kind, rows.get(name), len(kinds)).astype(float)
    return {measure: steps.reshape(cells, -1).sum(axis=1) for measure, steps in steps_of(merged).items()}
