"""Sorts the values of each column into a few numbered slots, like the bars of a histogram.

A search then only has to add up counts by slot. Slot 0 holds the empty cells.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reportgen.frozen import frozen
from reportgen.grouping.conditions import Among, Between, Condition, keys_of
from reportgen.reading.values.edges import round_edges
from reportgen.sample import Categories, Column, Dates, Flags, Floats, Integers, Sample

RARE = 20  # categories with fewer cases share one slot
MOST_CATEGORIES = 120
EMPTY_SLOT, RARE_SLOT = 0, 1

Edges = Mapping[str, Sequence[float]]  # the user's own, by column


@frozen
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


@frozen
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


@frozen
class Slotted:
    """Holds some cases, with the slot of each case in each column."""

    columns: tuple[NumberSlots | CategorySlots, ...]
    slots: NDArray[np.uint8]  # a row for each column
    positive: Flags
    weight: Floats | None  # with a mean of 1 in each class
    cluster: Integers | None  # the same for cases that must stay in one fold

    @classmethod
    def of(cls, cases: Sample, rows: Integers, edges: Edges) -> "Slotted":
        columns, slots = zip(
            *(_slotted(name, column, rows, edges) for name, column in cases.columns.items()), strict=True
        )
        positive, weight = cases.positive[0][rows], None
        if cases.weight is not None:
            weight = cases.weight[rows]
            weight = weight / (np.bincount(positive, weight) / np.bincount(positive).clip(1))[positive * 1]
        is_even = weight is None or np.allclose(weight, 1)
        cluster = None if cases.cluster is None else cases.cluster[rows]
        return cls(columns, np.array(slots), positive, None if is_even else weight, cluster)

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
        cluster = None if self.cluster is None else self.cluster[rows]
        return Slotted(self.columns, self.slots.take(rows, axis=1), self.positive[rows], weight, cluster)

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

    def class_sums(self) -> Floats:
        """Count the positives, and all the cases, by column and slot."""
        return self.sums([self.positive * self.weights, self.weight])


def _slotted(
    name: str, column: Column, rows: Integers, edges: Edges
) -> tuple[NumberSlots | CategorySlots, NDArray[np.uint8]]:
    if isinstance(column, Categories):
        keys, codes = keys_of(column.values), column.codes.take(rows)
        cases = np.bincount(codes, minlength=len(keys))
        commonest = np.argsort(-cases, kind="stable")[:MOST_CATEGORIES]
        least = min(RARE, len(rows) / 20)
        kept = sorted(code for code in commonest.tolist() if cases[code] >= least and keys[code])
        slot = np.array([RARE_SLOT if key else EMPTY_SLOT for key in keys], np.uint8)
        slot[kept] = np.arange(len(kept)) + 2
        return CategorySlots(name, tuple(keys[code] for code in kept)), slot.take(codes)
    values = column.values.take(rows)
    if edges.get(name):
        slots = NumberSlots(name, np.array(edges[name]), np.zeros(len(edges[name])))
    else:
        bands = int(np.clip(len(rows) // 60, 32, 80))
        slots = NumberSlots(name, *round_edges(values, bands, dates=isinstance(column, Dates), tails=True))
    return slots, slots.of(values)
