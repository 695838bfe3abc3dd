"""Holds the counts of each group, whether the groups were given or found."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from reportgen.core.resampling import CONTROL, TREATED, Sums, arm_sums
from reportgen.core.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, Tally, squared
from reportgen.dataset import Column, Dataset, Floats, Integers, ReadAs, Sample, Unreadable
from reportgen.options.settings import Settings

POOLED = "(small groups)"
UNSEEN = -1


@dataclass(frozen=True)
class Measure:
    """Says what groups are ranked by: the positive rate, the amount per row, or the uplift in either."""

    of_amount: bool = False
    is_uplift: bool = False
    lowest_first: bool = False  # when approving, the group that earns the least is declined first

    @classmethod
    def of(cls, settings: Settings) -> "Measure":
        prices_of_a_row = (settings.value, settings.miss_cost, settings.good_profit, settings.bad_loss)
        of_amount = settings.amount is not None and all(price is None for price in prices_of_a_row)
        return cls(of_amount, settings.treatment is not None, of_amount and settings.action == "approve")

    @property
    def is_rate(self) -> bool:
        return not (self.of_amount or self.is_uplift)

    @property
    def key(self) -> str:
        """Return the name of `per_row` in the public tables."""
        if self.is_uplift:
            return "amount_uplift" if self.of_amount else "uplift"
        return "amount_per_row" if self.of_amount else "rate"

    @property
    def name(self) -> str:
        """Return what `per_row` is called in a sentence."""
        return self.key.replace("_", " ")

    @property
    def score_name(self) -> str:
        """Return what `score` is called in a sentence."""
        return "probability" if self.is_rate else "loss per row" if self.lowest_first else self.name

    def per_row(self, sums: Sums) -> Floats:
        """Return each group's rate, amount per row or uplift. It is NaN where a group or an arm is empty."""
        if self.is_uplift:
            return self._mean(arm_sums(sums, TREATED)) - self._mean(arm_sums(sums, CONTROL))
        return self._mean(sums)

    def score(self, sums: Sums) -> Floats:
        """Return `per_row` with the sign that gives the first group of the ranking the highest number."""
        return -self.per_row(sums) if self.lowest_first else self.per_row(sums)

    def variance(self, sums: Sums) -> Floats:
        """Return the squared standard error of `per_row`, by the normal approximation."""
        if self.is_uplift:
            return self._variance(arm_sums(sums, TREATED)) + self._variance(arm_sums(sums, CONTROL))
        return self._variance(sums)

    def _mean(self, sums: Sums) -> Floats:
        total = sums[AMOUNT] + sums.get(NEGATIVE_AMOUNT, 0) if self.of_amount else sums[POSITIVES]
        return total / _rows_or_nan(sums)

    def _variance(self, sums: Sums) -> Floats:
        mean = self._mean(sums)
        positives, negatives = (sums.get(squared(name), sums[name]) for name in (POSITIVES, NEGATIVES))
        if self.of_amount:
            squares = sums[squared(AMOUNT)] + sums.get(squared(NEGATIVE_AMOUNT), 0)
            scatter = np.maximum(squares - mean**2 * (positives + negatives), 0)
        else:
            scatter = positives * (1 - mean) ** 2 + negatives * mean**2
        return scatter / _rows_or_nan(sums) ** 2


def _rows_or_nan(sums: Sums) -> Floats:
    rows = sums[POSITIVES] + sums[NEGATIVES]
    return np.where(rows > 0, rows, np.nan)


class Grouping(Protocol):
    """Places any rows in groups that were fitted on the training rows."""

    def __len__(self) -> int: ...

    def place(self, columns: Mapping[str, Column], rows: int) -> Integers:
        """Return each row's group, or UNSEEN if it belongs to none."""


@dataclass(frozen=True)
class Driver:
    """Holds the sums in each band of one column, counted on the training rows."""

    column: str
    bands: tuple[str, ...]
    sums: Sums
    used: bool  # by some group's rule

    @property
    def positives(self) -> Floats:
        return self.sums[POSITIVES]

    @property
    def negatives(self) -> Floats:
        return self.sums[NEGATIVES]


@dataclass(frozen=True)
class Branch:
    """Holds one line of an indented tree of found groups."""

    depth: int  # 0 for everyone, 1 for the two sides of the first split, and so on
    words: str  # what sets it apart within the branch above, such as "age is under 30"
    groups: tuple[int, ...]  # those under it; a branch with only one is that group


@dataclass(frozen=True)
class SelectionRule:
    """Holds the rule that picks the rows of some groups."""

    words: str
    sql: str


@dataclass(frozen=True)
class Searched:
    """Describes what a search for groups looked at, and what it noticed there."""

    columns: int
    cases: float  # that the search could draw on
    sampled: int | None  # how many of them it looked at, if not all
    unreadable: Mapping[str, Unreadable]  # by column: the cells that were read as empty
    all_positive: Mapping[
        tuple[str, ...], int
    ]  # rows that are (nearly) all positive, by the columns to blame


@dataclass(frozen=True)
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
    measure: Measure
    shortest_rule: Callable[[Iterable[int]], SelectionRule]  # for the groups with these numbers
    # For the columns in `reads` that hold categories: their values, by the key that matches any spelling.
    categories: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    pooled: int = 0  # combinations that were too small to be groups
    adopted: float = 0  # holdout rows of combinations that training never saw, which joined their relatives
    drivers: tuple[Driver, ...] = ()
    searched: Searched | None = None
    branches: tuple[Branch, ...] = ()  # of found groups, in the order in which they are read

    @property
    def found_nothing(self) -> bool:
        return self.searched is not None and len(self.keys) == 1


def group_sums(sample: Sample, codes: Integers, groups: int) -> dict[str, Floats]:
    """Add up the positives, negatives and amounts of each group, and of each of its arms if there are any.

    Without a label, every row counts as a positive.
    """
    cells = codes + (sample.positive[0] if sample.positive else np.intp(1)) * groups
    arms = 1 if sample.treated is None else 2
    if sample.treated is not None:
        cells = cells + sample.treated * (2 * groups)

    def by_class(values: Floats | None) -> Floats:
        by_arm = np.bincount(cells, values, arms * 2 * groups).astype(float).reshape(arms, 2, groups)
        return by_arm.swapaxes(0, 1)

    sums = dict(zip((NEGATIVES, POSITIVES), by_class(sample.weight), strict=True))
    if sample.weight_squared is not None:
        sums[squared(NEGATIVES)], sums[squared(POSITIVES)] = by_class(sample.weight_squared)
    for named, amounts in ((str, sample.amount), (squared, sample.amount_squared)):
        if amounts is not None:
            of_negatives, sums[named(AMOUNT)] = by_class(amounts)
            sums |= {named(NEGATIVE_AMOUNT): of_negatives} if sample.negatives_have_amounts else {}
    totals = {name: by_arm.sum(axis=0) for name, by_arm in sums.items()}
    if sample.treated is not None:
        for name, by_arm in sums.items():
            totals[CONTROL + name], totals[TREATED + name] = by_arm
    return totals


def rows_of_sums(sums: Sums, *, labelled: bool) -> Sample:
    """Turn sums per group back into rows without scores: a row for every group, for each arm and class."""
    groups, arms = len(sums[POSITIVES]), (TREATED, CONTROL) if TREATED + POSITIVES in sums else ("",)
    classes = (True, False) if labelled else (True,)
    parts = [(arm, is_positive) for arm in arms for is_positive in classes]

    def each_part(of_positives: str, of_negatives: str) -> Floats | None:
        if of_positives not in sums:
            return None
        names = (arm + (of_positives if is_positive else of_negatives) for arm, is_positive in parts)
        return np.concatenate([sums.get(name, np.zeros(groups)) for name in names])

    return Sample(
        scores=(),
        positive=(np.repeat([is_positive for _, is_positive in parts], groups),) if labelled else (),
        weight=each_part(POSITIVES, NEGATIVES),
        weight_squared=each_part(squared(POSITIVES), squared(NEGATIVES)),
        amount=each_part(AMOUNT, NEGATIVE_AMOUNT),
        amount_squared=each_part(squared(AMOUNT), squared(NEGATIVE_AMOUNT)),
        negatives_have_amounts=NEGATIVE_AMOUNT in sums,
        treated=np.repeat([arm == TREATED for arm, _ in parts], groups) if len(arms) > 1 else None,
    )


def tally_of_groups(scores: Floats, sums: Sums) -> Tally:
    """Add up groups from the highest score down. Groups that have no rows are left out."""
    has_rows = sums[POSITIVES] + sums[NEGATIVES] > 0
    rising, places = np.unique(-scores[has_rows], return_inverse=True)
    running = {
        name: np.cumsum(np.bincount(places, each[has_rows]), dtype=float) for name, each in sums.items()
    }
    return Tally(-rising, np.append(-rising[1:], np.nan), running)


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


def scored_by_group(dataset: Dataset, scores: Floats) -> Dataset:
    def scored(sample: Sample) -> Sample:
        assert sample.groups is not None
        return replace(sample, scores=(scores[sample.groups.codes],))

    return replace(
        dataset, sample=scored(dataset.sample), pending=dataset.pending and scored(dataset.pending)
    )
