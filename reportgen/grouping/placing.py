"""Fitting groups on training rows, and placing the other rows in them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from reportgen.counting.folds import Sums
from reportgen.counting.group_counts import Grouping, sums_by_part
from reportgen.grouping.cases import held_out
from reportgen.sample import Dataset, Groups, Integers, Sample

_THREADS_FROM = 50_000  # cases; with fewer, numpy's calls are too short to run side by side


def training_rows(data: Dataset) -> Sample:
    """With nothing but their columns and measures, so that nothing else can sway a fit."""
    sample, split = data.sample, data.sample.split
    bare = replace(sample, groups=None, split=None, segment=None, period=None)
    if split is None:
        return bare
    rows = np.flatnonzero(split.codes == split.values.index(data.roles.training or ""))
    return bare.picked(lambda values: values.take(rows))


def refitted_folds(cases: Sample, fit: Callable[[Integers], Grouping]) -> list[tuple[Sums, Sums]]:
    """Each fold's training and held-out sums, over groups that `fit` makes from the other cases alone."""

    def fold(is_held: Integers) -> tuple[Sums, Sums]:
        grouping = fit(np.flatnonzero(is_held == 0))
        groups = len(grouping) + 1  # the last is for the unseen
        places = grouping.place(cases.columns, len(is_held)) % groups
        training, held = sums_by_part(cases, places, groups, is_held, 2)
        return training, held

    count = len(cases.positive[0])
    with ThreadPoolExecutor(4 if count >= _THREADS_FROM else 1) as threads:
        return list(threads.map(fold, (flags.view(np.int8) for flags in held_out(count))))


def with_groups(data: Dataset, groups_of: Callable[[Sample], Groups]) -> Dataset:
    sample, pending = data.sample, data.pending
    return replace(
        data,
        sample=replace(sample, groups=groups_of(sample)),
        pending=pending and replace(pending, groups=groups_of(pending)),
    )


def rows_in(sample: Sample) -> int:
    """Rows that await their outcome have a period instead."""
    return len(sample.positive[0] if sample.period is None else sample.period.codes)
