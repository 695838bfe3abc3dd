"""Picks the rows that groups are fitted on, and places held-out rows and contact lists in the groups."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from reportgen.counting.folds import FOLDS, Sums, folds_of
from reportgen.counting.group_counts import UNSEEN, GroupCounts, Grouping, group_sums, sums_by_part
from reportgen.counting.statistics import CLASSES
from reportgen.counting.tally import squared
from reportgen.errors import InputError, listed, quoted
from reportgen.grouping.conditions import keys_of
from reportgen.grouping.related_rows import deal_cases, design_effect
from reportgen.sample import Categories, Column, Dataset, Groups, Integers, Sample

_THREADS_FROM = 50_000  # cases; with fewer, numpy's calls are too short to run side by side


def training_rows(data: Dataset) -> Sample:
    """Return the training rows without their segments or periods, so that those cannot sway a fit."""
    sample, split = data.sample, data.sample.split
    bare = replace(sample, groups=None, split=None, segment=None, period=None)
    if split is None:
        return bare
    rows = np.flatnonzero(split.codes == split.values.index(data.roles.training or ""))
    return bare.picked(lambda values: values.take(rows))


def refitted_folds(cases: Sample, fit: Callable[[Integers], Grouping]) -> list[tuple[Sums, Sums]]:
    """Return each fold's training and held-out sums, over groups that `fit` makes from the other folds."""
    return folds_of_rows(cases, lambda rows: fit(rows).place(cases.columns, len(cases.positive[0])))


def folds_of_rows(rows: Sample, place: Callable[[Integers], Integers]) -> list[tuple[Sums, Sums]]:
    """Deal the rows into folds, and return each fold's training and held-out sums per group.

    `place` is given the training rows of a fold, and returns every row's group.
    """
    positive = rows.positive[0]
    if (dealt := deal_cases(positive, rows.cluster)) is None:
        # So few ids have one of the outcomes that no order of the groups can be shown to hold for other ids.
        return list(folds_of(group_sums(rows, np.zeros(len(positive), np.intp), 1)))

    def sums_of(fold: int) -> tuple[Sums, Sums]:
        is_held = dealt == fold
        places = place(np.flatnonzero(~is_held)).astype(np.intp)
        groups = int(places.max()) + 2  # the last is for combinations that training never saw
        training, held = sums_by_part(rows, places % groups, groups, is_held.view(np.int8), 2)
        if rows.cluster is None:
            return training, held
        # Squared weights say how many independent rows a count is worth, so intervals widen with them.
        effect = design_effect(
            positive, rows.weight, rows.weight_squared, rows.cluster + (places % groups << 32)
        )
        squares = {squared(name): effect * held.get(squared(name), held[name]) for name in CLASSES}
        return training, {**held, **squares}

    with ThreadPoolExecutor(4 if len(positive) >= _THREADS_FROM else 1) as threads:
        return list(threads.map(sums_of, range(FOLDS)))


def place_list(counts: GroupCounts, columns: Mapping[str, Column], rows: int, name: str) -> Integers:
    """Return the group of each row of a contact list. Refuse a list whose values the data mostly lacks."""
    for title, known in counts.categories.items():
        column = columns[title]
        assert isinstance(column, Categories)
        keys = keys_of(column.values)
        sizes = np.bincount(column.codes, minlength=len(keys))
        new = [code for code in np.argsort(-sizes, kind="stable") if keys[code] not in known and keys[code]]
        filled = sum(size for size, key in zip(sizes, keys, strict=True) if key or key in known)
        if 2 * sizes[new].sum() > filled:
            raise InputError(
                f"In {sizes[new].sum():,} of the {rows:,} rows of {quoted(name)}, the column {quoted(title)} "
                f"has a value that the data never has, such as {quoted(column.values[new[0]])}. The data has "
                f"{listed(list(known.values()), 5)}. Write the values the same way in both files.",
                option="contacts",
                column=title,
            )
    places = counts.grouping.place(columns, rows)
    if 2 * (unseen := np.count_nonzero(places == UNSEEN)) > rows:
        raise InputError(
            f"{unseen:,} of the {rows:,} rows of {quoted(name)} belong to no group of the data, so they "
            f"cannot be ranked. Check that {listed(counts.columns)} hold the same values in both files.",
            option="contacts",
        )
    return places


def with_groups(data: Dataset, groups_of: Callable[[Sample], Groups]) -> Dataset:
    """Return the data with groups set on its rows, including those that have no outcome yet."""
    sample, pending = data.sample, data.pending
    return replace(
        data,
        sample=replace(sample, groups=groups_of(sample)),
        pending=pending and replace(pending, groups=groups_of(pending)),
    )


def rows_in(sample: Sample) -> int:
    """Return the number of rows. Rows that have no outcome yet are counted by their periods."""
    return len(sample.positive[0] if sample.period is None else sample.period.codes)
