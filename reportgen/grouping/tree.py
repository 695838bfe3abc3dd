"""Grows a tree with the best split first, so that its first splits are also the best smaller tree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.grouping.conditions import Condition, Region, merged
from reportgen.grouping.slots import Slotted
from reportgen.grouping.smoothing import smoothed_outcome
from reportgen.grouping.splitting import Split, best_split, measures_to_sum, telling_columns
from reportgen.sample import Column, Floats, Integers

MOST_CONDITIONS = 5

# Node 0 is everyone, and split k of a node makes the nodes 2k + 1 and 2k + 2.
Splits = list[tuple[int, Split]]


@dataclass(frozen=True)
class Tree:
    forks: tuple[tuple[int, Condition, Condition], ...] = ()

    @classmethod
    def of(cls, cases: Slotted, splits: Splits) -> "Tree":
        return cls(tuple((node, *cases.columns[each.column].sides(each.left)) for node, each in splits))

    def __len__(self) -> int:
        return len(self.forks) + 1

    def _paths(self) -> dict[int, tuple[int, ...]]:
        """Return the nodes on the way down to each node. A node comes before those under it, left first."""
        paths: dict[int, tuple[int, ...]] = {0: ()}
        for number, (node, *_) in enumerate(self.forks):
            paths |= {child: (*paths[node], child) for child in (2 * number + 1, 2 * number + 2)}
        return dict(sorted(paths.items(), key=lambda item: item[1]))

    def _leaves(self) -> dict[int, tuple[int, ...]]:
        parents = {node for node, *_ in self.forks}
        return {node: path for node, path in self._paths().items() if node not in parents}

    def _conditions(self, path: tuple[int, ...]) -> list[Condition]:
        sides = [side for _, *both in self.forks for side in both]
        return [sides[node - 1] for node in path]

    @property
    def regions(self) -> list[Region]:
        return [merged(self._conditions(path)) for path in self._leaves().values()]

    def branches(self) -> Iterator[tuple[int, Region, tuple[int, ...]]]:
        """Yield each node's depth, its condition on the column that was split last, and its groups."""
        leaves = self._leaves().values()
        for path in self._paths().values():
            conditions = self._conditions(path)
            own = merged(each for each in conditions if each.column == conditions[-1].column)
            yield len(path), own, tuple(at for at, leaf in enumerate(leaves) if leaf[: len(path)] == path)

    def place(self, columns: Mapping[str, Column], rows: int) -> Integers:
        members: dict[int, Integers] = {0: np.arange(rows)}
        for number, (node, left, _) in enumerate(self.forks):
            here = members.pop(node)
            goes_left = left.holds(columns[left.column], here)
            members |= {2 * number + 1: here.compress(goes_left), 2 * number + 2: here.compress(~goes_left)}
        places = np.zeros(rows, np.int16)
        for place, leaf in enumerate(self._leaves()):
            places[members[leaf]] = place
        return places


@dataclass(frozen=True)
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
    telling = telling_columns(cases)
    cases = cases.with_columns(telling)
    measures = measures_to_sum(cases, smoothed_outcome(cases))

    def leaf(rows: Integers, sums: Floats, columns: frozenset[int]) -> _Leaf:
        allowed = np.full(len(cases.columns), len(columns) < MOST_CONDITIONS)
        allowed[list(columns)] = True
        can_split = len(rows) >= 2 * smallest and np.ptp(cases.outcome.take(rows)) > 0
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
    return [(node, replace(split, column=telling[split.column])) for node, split in splits]


def leaves_of(cases: Slotted, splits: Splits) -> Integers:
    """Return the node that each case ends in."""
    members: dict[int, Integers] = {0: np.arange(len(cases))}
    for number, (node, split) in enumerate(splits):
        members[2 * number + 1], members[2 * number + 2] = _sides(cases, members.pop(node), split)
    leaves = np.zeros(len(cases), np.intp)
    for node, rows in members.items():
        leaves[rows] = node
    return leaves


def groups_by_size(splits: Splits, most_groups: int) -> Integers:
    """Return the node that holds each leaf, with a row for each number of groups from 1 up."""
    groups = np.tile(np.arange(2 * len(splits) + 1), (most_groups, 1))
    for number, (node, _) in reversed(list(enumerate(splits))):
        smaller = groups[: number + 1]
        smaller[smaller > 2 * number] = node
    return groups


def _sides(cases: Slotted, rows: Integers, split: Split) -> tuple[Integers, Integers]:
    goes_left = split.left.take(cases.slots[split.column].take(rows))
    return rows.compress(goes_left), rows.compress(~goes_left)
