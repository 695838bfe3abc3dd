"""Grows a tree with the best split first, so that its first splits are also the best smaller tree."""

from collections.abc import Mapping

import numpy as np

from reportgen.frozen import frozen
from reportgen.grouping.conditions import Condition, Region, merged
from reportgen.grouping.slots import Slotted
from reportgen.grouping.smoothing import smoothed_outcome
from reportgen.grouping.splitting import Split, best_split
from reportgen.sample import Column, Floats, Integers

MOST_CONDITIONS = 5

# Node 0 is everyone, and split k of a node makes the nodes 2k + 1 and 2k + 2.
Splits = list[tuple[int, Split]]


@frozen
class Tree:
    forks: tuple[tuple[int, Condition, Condition], ...] = ()

    @classmethod
    def of(cls, cases: Slotted, splits: Splits) -> "Tree":
        return cls(tuple((node, *cases.columns[each.column].sides(each.left)) for node, each in splits))

    def __len__(self) -> int:
        return len(self.forks) + 1

    def _paths(self) -> dict[int, tuple[Condition, ...]]:
        """Return the conditions that lead to each leaf, with the leaves in order from left to right."""
        paths: dict[int, tuple[Condition, ...]] = {0: ()}
        turns: dict[int, tuple[int, ...]] = {0: ()}
        for number, (node, *sides) in enumerate(self.forks):
            path = paths.pop(node)
            for child, side in enumerate(sides, 2 * number + 1):
                paths[child], turns[child] = (*path, side), (*turns[node], child)
        return {leaf: paths[leaf] for leaf in sorted(paths, key=turns.__getitem__)}

    @property
    def regions(self) -> list[Region]:
        return [merged(path) for path in self._paths().values()]

    def place(self, columns: Mapping[str, Column], rows: int) -> Integers:
        members: dict[int, Integers] = {0: np.arange(rows)}
        for number, (node, left, _) in enumerate(self.forks):
            here = members.pop(node)
            goes_left = left.holds(columns[left.column], here)
            members |= {2 * number + 1: here.compress(goes_left), 2 * number + 2: here.compress(~goes_left)}
        places = np.zeros(rows, np.int16)
        for place, leaf in enumerate(self._paths()):
            places[members[leaf]] = place
        return places


@frozen
class _Leaf:
    rows: Integers
    sums: Floats
    columns: frozenset[int]  # those that its rule names
    split: Split | None

    @property
    def priority(self) -> float:
        """Return how much this leaf's split would improve the ranking. Larger leaves reorder more cases."""
        return 0.0 if self.split is None else self.split.gain * len(self.rows) ** 0.5


def grow(cases: Slotted, most_groups: int, smallest: float) -> Splits:
    """Split the most promising leaf again and again, until there are enough groups or no split gains."""
    measures = [smoothed_outcome(cases) * cases.weights, cases.weight]
    measures += [] if cases.weight is None else [cases.weight**2]

    def leaf(rows: Integers, sums: Floats, columns: frozenset[int]) -> _Leaf:
        allowed = np.full(len(cases.columns), len(columns) < MOST_CONDITIONS)
        allowed[list(columns)] = True
        can_split = len(rows) >= 2 * smallest and 0 < np.count_nonzero(cases.positive[rows]) < len(rows)
        return _Leaf(rows, sums, columns, best_split(cases, sums, allowed, smallest) if can_split else None)

    leaves = {0: leaf(np.arange(len(cases)), cases.sums(measures), frozenset())}
    splits: Splits = []
    while len(leaves) < most_groups:
        node = max(leaves, key=lambda each: leaves[each].priority)
        parent = leaves.pop(node)
        if parent.split is None:
            break
        sides = _sides(cases, parent.rows, parent.split)
        smaller = min(sides, key=len)
        counted = cases.sums(measures, smaller)
        for child, rows in enumerate(sides, 2 * len(splits) + 1):
            sums = counted if rows is smaller else parent.sums - counted
            leaves[child] = leaf(rows, sums, parent.columns | {parent.split.column})
        splits.append((node, parent.split))
    return splits


def node_sums(cases: Slotted, splits: Splits) -> tuple[Floats, Floats]:
    """Return the positives and the negatives in every node."""
    members: list[Integers] = [np.arange(len(cases))]
    for node, split in splits:
        members += _sides(cases, members[node], split)
    positives, negatives = (cases.weights * flags for flags in (cases.positive, ~cases.positive))
    return (
        np.array([positives.take(rows).sum() for rows in members]),
        np.array([negatives.take(rows).sum() for rows in members]),
    )


def _sides(cases: Slotted, rows: Integers, split: Split) -> tuple[Integers, Integers]:
    goes_left = split.left.take(cases.slots[split.column].take(rows))
    return rows.compress(goes_left), rows.compress(~goes_left)
