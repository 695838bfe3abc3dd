"""Counts per group, and the same rows scored by their group's probability."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.counting.folds import Sums, folds_of
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, squared
from reportgen.sample import Dataset, Floats, Groups, Integers, Sample

POOLED = "(small groups)"


@dataclass(frozen=True)
class GroupCounts:
    columns: tuple[str, ...]
    keys: tuple[tuple[str, ...], ...]  # after pooling
    by_split: Mapping[
        str | None, Mapping[str, Floats]
    ]  # measures per group; the only key is None without one
    place: Integers  # where each of the sample's groups stands in `keys`
    pooled: int  # how many groups went into the last key

    def folds(self) -> Iterable[tuple[Sums, Sums]]:
        """Without a split: each fold's training and held-out sums, over that fold's own groups."""
        return folds_of(self.by_split[None])


def count_groups(dataset: Dataset, min_group: int | None) -> GroupCounts:
    sample, groups = dataset.sample, dataset.sample.groups
    assert groups is not None
    splits: tuple[str | None, ...] = sample.split.values if sample.split else (None,)
    size = len(groups.keys)
    cell = groups.codes.astype(np.intp)
    if sample.split:
        cell += sample.split.codes.astype(np.intp) * size
    by_class = cell + sample.positive[0] * (size * len(splits))

    def summed(cells: Integers, values: Floats | None, classes: int) -> Floats:
        sums = np.bincount(cells, values, classes * len(splits) * size).astype(float)
        return sums.reshape(classes, len(splits), size)

    sums = dict(zip((NEGATIVES, POSITIVES), summed(by_class, sample.weight, 2), strict=True))
    if sample.weight_squared is not None:
        sums[squared(NEGATIVES)], sums[squared(POSITIVES)] = summed(by_class, sample.weight_squared, 2)
    if sample.amount is not None:
        sums[AMOUNT] = summed(cell, sample.amount, 1)[0]

    fitted = splits.index(dataset.roles.training)
    small = np.zeros(size, dtype=bool)
    if min_group is not None:
        rows = group_sizes({name: each[fitted] for name, each in sums.items()})
        # A group that training never saw is not small but unseen, and has a rule of its own.
        small = (rows < min_group) & ((rows > 0) | (len(splits) == 1))
    place = np.where(small, np.count_nonzero(~small), np.cumsum(~small) - 1)
    keys = tuple(key for key, is_small in zip(groups.keys, small, strict=True) if not is_small)
    if small.any():
        keys += ((POOLED,) * len(groups.columns),)
    by_split = {
        split: {name: np.bincount(place, each[index], len(keys)).astype(float) for name, each in sums.items()}
        for index, split in enumerate(splits)
    }
    return GroupCounts(groups.columns, keys, by_split, place, int(small.sum()))


def group_sizes(sums: Mapping[str, Floats]) -> Floats:
    """Rows per group; with sampling weights, effective rows, which do not depend on the weights' scale."""
    rows = sums[POSITIVES] + sums[NEGATIVES]
    if squared(POSITIVES) not in sums:
        return rows
    squares = sums[squared(POSITIVES)] + sums[squared(NEGATIVES)]
    return np.round(rows**2 / np.where(squares > 0, squares, 1), 6)


def scored_by_group(dataset: Dataset, counts: GroupCounts, probability: Floats, unseen: float) -> Dataset:
    by_code = np.nan_to_num(probability, nan=unseen)[counts.place]

    def scored(sample: Sample) -> Sample:
        assert isinstance(sample.groups, Groups)
        return replace(sample, scores=(by_code[sample.groups.codes],))

    return replace(
        dataset, sample=scored(dataset.sample), pending=dataset.pending and scored(dataset.pending)
    )
