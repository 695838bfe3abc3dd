"""Sorts the values of each column into a few numbered slots, like the bars of a histogram.

A search then only has to add up counts by slot. Slot 0 holds the empty cells.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reportgen.grouping.cases import first_cases, responded, weights_of
from reportgen.grouping.conditions import Among, Between, Condition, keys_of
from reportgen.reading.values.edges import round_edges
from reportgen.sample import Categories, Column, Dates, Flags, Floats, Integers, Sample

RARE = 20  # categories with fewer cases share one slot
MOST_CATEGORIES = 120
MOST_SEARCHED = 60_000  # cases that one tree is grown on
EMPTY_SLOT, RARE_SLOT = 0, 1

Edges = Mapping[str, Sequence[float]]  # the user's own, by column


@dataclass(frozen=True)
class NumberSlots:
    column: str
    edges: Floats
    roundness: Floats

    def __len__(self) -> int:
        return len(self.edges) + 2

    def of(self, values: Floats) -> NDArray[np.uint8]:
        # For so few edges, a pass for each is several times faster than a binary search for each row.
        slots: NDArray[np.uint8] = (~np.isnan(values)).view(np.uint8)
        for edge in self.edges:
            slots += (values >= edge).view(np.uint8)
        return slots

    def sides(self, left: Flags) -> tuple[Condition, Condition]:
        """Return the condition for the slots on the left, and the condition for the others."""
        edge = float([-math.inf, *self.edges, math.inf][np.count_nonzero(left[1 : len(self)])])
        empty = bool(left[EMPTY_SLOT])
        return Between(self.column, high=edge, empty=empty), Between(self.column, low=edge, empty=not empty)


@dataclass(frozen=True)
class CategorySlots:
    column: str
    keys: tuple[str, ...]  # of the slots after the empty and the rare one

    def __len__(self) -> int:
        return len(self.keys) + 2

    def sides(self, left: Flags) -> tuple[Condition, Condition]:
        """Return the conditions for both sides. The side with the rare categories takes new ones too."""
        listed = np.flatnonzero(left[: len(self)] != left[RARE_SLOT])
        keys = frozenset(self.keys[slot - 2] if slot else "" for slot in listed)
        return Among(self.column, keys, bool(left[RARE_SLOT])), Among(self.column, keys, not left[RARE_SLOT])


@dataclass(frozen=True)
class Slotted:
    """Holds some cases, with the slot of each case in each column."""

    columns: tuple[NumberSlots | CategorySlots, ...]
    slots: NDArray[np.uint8]  # a row for each column
    positive: Flags
    outcome: Floats  # its mean in a group is the measure that groups are ranked by
    weight: Floats | None
    treated: Flags | None = None
    dispersion: float = 1.0  # the outcome's variance, over that of a yes or no with the same mean

    @classmethod
    def of(cls, cases: Sample, edges: Edges) -> "Slotted":
        """Put shuffled cases into slots. Their outcome is 1 for a positive and 0 for a negative."""
        positive = responded(cases)
        rows = first_cases(positive, np.arange(len(positive)), MOST_SEARCHED)
        columns, slots = zip(
            *(_slotted(name, column, rows, edges) for name, column in cases.columns.items()), strict=True
        )
        return cls(columns, np.array(slots), positive, positive.astype(float), weights_of(cases))

    def __len__(self) -> int:
        return len(self.positive)

    @cached_property
    def width(self) -> int:
        return max(map(len, self.columns))

    @cached_property
    def is_ordered(self) -> Flags:
        return np.array([isinstance(each, NumberSlots) for each in self.columns])

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    def take(self, rows: Integers) -> "Slotted":
        weight = None if self.weight is None else self.weight[rows]
        treated = None if self.treated is None else self.treated[rows]
        slots = self.slots.take(rows, axis=1)
        return Slotted(self.columns, slots, self.positive[rows], self.outcome[rows], weight, treated)

    def with_columns(self, places: Sequence[int]) -> "Slotted":
        return replace(self, columns=tuple(self.columns[at] for at in places), slots=self.slots[list(places)])

    def searched_rows(self, rows: Integers | None = None) -> Integers:
        """Return as many of these rows, or of all, as a tree is grown on."""
        return first_cases(self.positive, np.arange(len(self)) if rows is None else rows, MOST_SEARCHED)

    def weights_for_all(self, rows: Integers) -> Floats:
        """Return weights with which these rows stand for all the cases of their class."""
        positive, weight = self.positive[rows], self.weights[rows]
        scale = np.bincount(self.positive, self.weights, 2) / np.bincount(positive, weight, 2).clip(1e-300)
        return np.asarray(weight * scale[positive * 1])

    def for_fitting(self, *, is_rate: bool, rows: Integers | None = None) -> "Slotted":
        """Return the searched rows, with an outcome from 0 to 1 and weights that have a mean of 1.

        An amount or an uplift then behaves like a rate, apart from its dispersion, so one search serves all.
        """
        rows = self.searched_rows(rows)
        cases, weight = self.take(rows), self.weights_for_all(rows)
        if is_rate:  # weighting a whole class leaves the order of the rates as it is
            by_class = np.bincount(cases.positive, weight) / np.bincount(cases.positive).clip(1)
            cases = replace(cases, weight=weight / by_class[cases.positive * 1])
        else:
            cases = replace(cases, weight=weight / weight.mean()).rescaled()
        return replace(cases, weight=None) if np.allclose(cases.weights, 1) else cases

    def rescaled(self) -> "Slotted":
        """Return the cases with their outcome moved to run from 0 to 1."""
        outcome = (self.outcome - self.outcome.min()) / (np.ptp(self.outcome) or 1)
        mean = np.average(outcome, weights=self.weights)
        if not 0 < mean < 1:
            return replace(self, outcome=outcome)
        variance = np.square(self.weights * (outcome - mean)).sum() / self.weights.sum()
        return replace(self, outcome=outcome, dispersion=float(variance / (mean * (1 - mean))))

    def sums(self, measures: Sequence[Floats | None], rows: Integers | None = None) -> Floats:
        """Sum each measure by column and slot. A measure of None counts the cases."""
        width, slots = self.width, self.slots if rows is None else self.slots.take(rows, axis=1)
        measures = [each if each is None or rows is None else each.take(rows) for each in measures]
        if slots.shape[1] > 2000:
            by_column = [
                [np.bincount(each, measure, width) for measure in measures] for each in map(np.intp, slots)
            ]
            return np.array(by_column, float).swapaxes(0, 1)
        # For few cases the calls cost more than the sums, so all columns go in one.
        cells, size = (slots + np.arange(len(slots))[:, None] * width).T.ravel(), len(slots) * width
        sums = [
            np.bincount(cells, each if each is None else each.repeat(len(slots)), size) for each in measures
        ]
        return np.array(sums, float).reshape(len(measures), len(slots), width)

    def outcome_sums(self) -> Floats:
        """Sum the outcome, and count the cases, by column and slot."""
        return self.sums([self.outcome * self.weights, self.weight])


def _slotted(
    name: str, column: Column, rows: Integers, edges: Edges
) -> tuple[NumberSlots | CategorySlots, NDArray[np.uint8]]:
    if isinstance(column, Categories):
        keys = keys_of(column.values)
        cases = np.bincount(column.codes.take(rows), minlength=len(keys))
        commonest = np.argsort(-cases, kind="stable")[:MOST_CATEGORIES]
        least = min(RARE, len(rows) / 20)
        kept = sorted(code for code in commonest.tolist() if cases[code] >= least and keys[code])
        slot = np.array([RARE_SLOT if key else EMPTY_SLOT for key in keys], np.uint8)
        slot[kept] = np.arange(len(kept)) + 2
        return CategorySlots(name, tuple(keys[code] for code in kept)), slot.take(column.codes)
    values = column.values.take(rows)
    if edges.get(name):
        slots = NumberSlots(name, np.array(edges[name]), np.zeros(len(edges[name])))
    else:
        bands = int(np.clip(len(rows) // 60, 32, 80))
        slots = NumberSlots(name, *round_edges(values, bands, dates=isinstance(column, Dates), tails=True))
    return slots, slots.of(column.values)
