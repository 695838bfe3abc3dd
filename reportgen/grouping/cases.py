"""Turns rows into the shuffled cases that a search works on. A row with a count of 3 is three cases.

The order depends only on what the cases hold. So a fold stays the same when the rows are sorted differently,
or when equal rows come as one row with a count.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.counting.ordering import in_order
from reportgen.counting.resampling import SEED
from reportgen.grouping.conditions import keys_of
from reportgen.sample import Categories, Flags, Floats, Integers, Sample

MOST_CASES = 150_000
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 1 << 15  # rows that are hashed within the processor's cache


def responded(sample: Sample) -> Flags:
    """Flag the positives. Without a label, the rows that have an amount stand in for them."""
    if sample.positive:
        return sample.positive[0]
    assert sample.amount is not None
    return np.asarray(sample.amount != 0)


def rows_in(sample: Sample) -> int:
    """Return the number of rows. Rows that have no outcome yet are counted by their periods."""
    return len(responded(sample) if sample.period is None else sample.period.codes)


def weights_of(sample: Sample) -> Floats:
    return np.ones(rows_in(sample)) if sample.weight is None else sample.weight


def cases_per_row(sample: Sample) -> Floats:
    """Return how many cases each row stands for, ignoring sampling weights."""
    if sample.weight is None:
        return np.ones(rows_in(sample))
    if sample.weight_squared is None:
        return sample.weight
    return np.round(sample.weight**2 / np.where(sample.weight_squared > 0, sample.weight_squared, 1))


def shuffled_cases(sample: Sample) -> Sample:
    """Return one row for each case, with the positives first.

    If there are too many cases, a sample is drawn and weighted so that it stands for all of them.
    """
    counts, positive = cases_per_row(sample), responded(sample)
    order = in_order(_case_hashes(sample, counts))[0]
    by_class = order[positive[order]], order[~positive[order]]
    totals = [float(counts[rows].sum()) for rows in by_class]
    generator, drawn, stands_for = np.random.default_rng(SEED), [], []
    for rows, total, wanted in zip(
        by_class, totals, _class_sizes(totals[0], totals[1], MOST_CASES), strict=True
    ):
        evenly = (np.arange(wanted) + 0.5) * (total / max(wanted, 1))
        drawn.append(generator.permutation(rows[np.searchsorted(np.cumsum(counts[rows]), evenly)]))
        stands_for.append(np.full(wanted, total / max(wanted, 1)))
    rows = np.concatenate(drawn)
    cases, share = sample.picked(lambda values: values.take(rows)), np.concatenate(stands_for) / counts[rows]
    weight = share if cases.weight is None else cases.weight * share
    is_weighted = sample.weight_squared is not None or len(rows) < sum(totals)
    amount = None if cases.amount is None else cases.amount * share
    return replace(
        cases,
        weight=weight if is_weighted else None,
        weight_squared=weight**2 if is_weighted else None,
        amount=amount,
        amount_squared=None if amount is None else amount**2,
    )


def at_base_rate(cases: Sample, base_rate: float | None) -> Sample:
    """Return the cases with weights that give the positives this share, if one is given."""
    if base_rate is None:
        return cases
    positive, weight = responded(cases), weights_of(cases)
    counted = np.average(positive, weights=weight)
    factor = np.where(positive, base_rate, 1 - base_rate) / np.where(positive, counted, 1 - counted)
    amount = None if cases.amount is None else cases.amount * factor
    return replace(cases, weight=weight * factor, amount=amount)


def first_cases(positive: Flags, rows: Integers, most: int) -> Integers:
    """Return up to `most` of these shuffled rows, keeping as many of the rarer class as fit in half."""
    positives = int(np.count_nonzero(positive[rows]))
    of_positives, of_negatives = _class_sizes(positives, len(rows) - positives, most)
    return np.append(rows[:of_positives], rows[positives : positives + of_negatives])


def _class_sizes(positives: float, negatives: float, most: int) -> tuple[int, int]:
    """Return how many positives and how many negatives to keep, if there is room for `most` cases."""
    of_positives = int(min(positives, max(most // 2, most - negatives)))
    return of_positives, int(min(negatives, most - of_positives))


def _case_hashes(sample: Sample, counts: Floats) -> Floats:
    """Return a hash of each row's columns, id, arm, sampling weight and amount."""
    parts = [each.astype(float) for each in (sample.cluster, sample.treated) if each is not None]
    for measure in (sample.weight if sample.weight_squared is not None else None, sample.amount):
        if measure is not None:  # per case, free of its unit, and without the digits that division disturbs
            each = measure / np.maximum(counts, 1)
            parts.append((each / (np.abs(each).max() or 1)).astype(np.float32).astype(float))
    return row_hashes(sample, parts)


def row_hashes(sample: Sample, extra: Sequence[Floats] = ()) -> Floats:
    """Return a number for each row that is the same wherever the columns and the `extra` arrays are."""
    parts = []
    for _, column in sorted(sample.columns.items()):
        if isinstance(column, Categories):
            sums = [zlib.crc32(key.encode(errors="replace")) for key in keys_of(column.values)]
            parts.append(np.array(sums, float).take(column.codes))
        else:
            parts.append(column.values)
    parts += extra
    mixed = np.zeros(rows_in(sample), np.uint64)
    for start in range(0, len(mixed), _BLOCK):
        block = mixed[start : start + _BLOCK]
        for part in parts:
            block += np.fmax(part[start : start + _BLOCK], -np.inf).view(np.uint64)  # NaN has many spellings
            block ^= block >> np.uint64(32)
            block *= _HASH_MULTIPLIER
    return (mixed >> np.uint64(11)).astype(float)
