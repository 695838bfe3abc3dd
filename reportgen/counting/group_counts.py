"""Holds the counts of each group, whether the groups were given or found."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, replace
from typing import Protocol

import numpy as np

from reportgen.counting.folds import Sums
from reportgen.counting.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, squared
from reportgen.frozen import frozen
from reportgen.sample import Column, Dataset, Floats, Integers, ReadAs, Sample, Unreadable

POOLED = "(small groups)"
UNSEEN = -1


class Grouping(Protocol):
    """Places any rows in groups that were fitted on the training rows."""

    def __len__(self) -> int: ...

    def place(self, columns: Mapping[str, Column], rows: int) -> Integers:
        """Return each row's group, or UNSEEN if it belongs to none."""


@frozen
class Driver:
    """Holds the positives and negatives in each band of one column, counted on the training rows."""

    column: str
    bands: tuple[str, ...]
    positives: Floats
    negatives: Floats
    used: bool  # by some group's rule


@frozen
class Searched:
    """Describes what a search for groups looked at, and what it noticed there."""

    columns: int
    cases: float  # that the search could draw on
    sampled: int | None  # how many of them it looked at, if not all
    unreadable: Mapping[str, Unreadable]  # by column: the cells that were read as empty
    all_positive: Mapping[
        tuple[str, ...], int
    ]  # rows that are (nearly) all positive, by the columns to blame


@frozen
class GroupCounts:
    columns: tuple[str, ...]  # none for found groups, whose rules are their only names
    keys: tuple[tuple[str, ...], ...]
    rules: tuple[str, ...]  # in plain words
    conditions: tuple[str, ...]  # in SQL
    by_split: Mapping[str | None, Sums]  # the only key is None without a split
    # Without a split: each fold's training and held-out sums, over the groups that were fitted in that fold.
    folds: Callable[[], Iterable[tuple[Sums, Sums]]]
    grouping: Grouping
    reads: Mapping[str, ReadAs]  # the columns that it places rows by, and how the data's were read
    # For those of them that hold categories: the values in the data, by the key that matches any spelling.
    categories: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    pooled: int = 0  # combinations that were too small to be groups
    adopted: float = 0  # holdout rows of combinations that training never saw, which joined their relatives
    drivers: tuple[Driver, ...] = ()
    searched: Searched | None = None

    @property
    def found_nothing(self) -> bool:
        return self.searched is not None and len(self.keys) == 1


def group_sums(sample: Sample, codes: Integers, groups: int) -> dict[str, Floats]:
    """Add up the positives, negatives and amounts of each group."""
    cells = codes + sample.positive[0] * groups

    def by_class(values: Floats | None) -> Floats:
        return np.bincount(cells, values, 2 * groups).astype(float).reshape(2, groups)

    sums = dict(zip((NEGATIVES, POSITIVES), by_class(sample.weight), strict=True))
    if sample.weight_squared is not None:
        sums[squared(NEGATIVES)], sums[squared(POSITIVES)] = by_class(sample.weight_squared)
    if sample.amount is not None:
        of_negatives, sums[AMOUNT] = by_class(sample.amount)
        sums |= {NEGATIVE_AMOUNT: of_negatives} if sample.negatives_have_amounts else {}
    return sums


def two_rows_a_group(sums: Sums) -> Sample:
    """Turn sums per group back into rows without scores: every group's positives, then their negatives."""
    groups = len(sums[POSITIVES])

    def both(of_positives: str, of_negatives: str) -> Floats | None:
        if of_positives not in sums:
            return None
        return np.append(sums[of_positives], sums.get(of_negatives, np.zeros(groups)))

    return Sample(
        scores=(),
        positive=(np.repeat([True, False], groups),),
        weight=both(POSITIVES, NEGATIVES),
        weight_squared=both(squared(POSITIVES), squared(NEGATIVES)),
        amount=both(AMOUNT, NEGATIVE_AMOUNT),
        amount_squared=both(squared(AMOUNT), squared(NEGATIVE_AMOUNT)),
        negatives_have_amounts=NEGATIVE_AMOUNT in sums,
    )


def sums_by_part(sample: Sample, codes: Integers, groups: int, part: Integers, parts: int) -> list[Sums]:
    sums = group_sums(sample, codes + part.astype(np.intp) * groups, parts * groups)
    return [{name: each.reshape(parts, groups)[at] for name, each in sums.items()} for at in range(parts)]


def sums_by_split(sample: Sample, codes: Integers, groups: int) -> dict[str | None, Sums]:
    if sample.split is None:
        return {None: group_sums(sample, codes, groups)}
    splits = sample.split.values
    return dict(
        zip(splits, sums_by_part(sample, codes, groups, sample.split.codes, len(splits)), strict=True)
    )


def regrouped(sums: Sums, places: Integers, groups: int) -> Sums:
    return {name: np.bincount(places, each, groups).astype(float) for name, each in sums.items()}


def group_sizes(sums: Sums) -> Floats:
    """Return the rows in each group. With sampling weights, return the effective sample size."""
    rows = sums[POSITIVES] + sums[NEGATIVES]
    if squared(POSITIVES) not in sums:
        return rows
    squares = sums[squared(POSITIVES)] + sums[squared(NEGATIVES)]
    return np.round(rows**2 / np.where(squares > 0, squares, 1), 6)


def scored_by_group(dataset: Dataset, probability: Floats) -> Dataset:
    def scored(sample: Sample) -> Sample:
        assert sample.groups is not None
        return replace(sample, scores=(probability[sample.groups.codes],))

    return replace(
        dataset, sample=scored(dataset.sample), pending=dataset.pending and scored(dataset.pending)
    )
