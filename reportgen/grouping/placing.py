"""Picks the rows that groups are fitted on, and places held-out rows and contact lists in the groups."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from reportgen.counting.folds import FOLDS, Sums, folds_of
from reportgen.counting.group_counts import UNSEEN, GroupCounts, Grouping, Measure, group_sums, sums_by_part
from reportgen.counting.tally import squared
from reportgen.errors import InputError, listed, quoted
from reportgen.grouping.cases import responded, rows_in, weights_of
from reportgen.grouping.conditions import keys_of
from reportgen.grouping.related_rows import deal_cases, design_effect
from reportgen.sample import Categories, Column, Dataset, Groups, Integers, Sample

_THREADS_FROM = 50_000  # cases; with fewer, numpy's calls are too short to run side by side

Result = TypeVar("Result")


def training_rows(data: Dataset) -> Sample:
    """Return the training rows without their segments or periods, so that those cannot sway a fit."""
    sample, split = data.sample, data.sample.split
    bare = replace(sample, groups=None, split=None, segment=None, period=None)
    if split is None:
        return bare
    rows = np.flatnonzero(split.codes == split.values.index(data.roles.training or ""))
    return bare.picked(lambda values: values.take(rows))


def for_each_fold(work: Callable[[int], Result], cases: int) -> Iterator[Result]:
    with ThreadPoolExecutor(4 if cases >= _THREADS_FROM else 1) as threads:
        yield from threads.map(work, range(FOLDS))


def refitted_folds(
    cases: Sample, measure: Measure, fit: Callable[[int, Integers], Grouping]
) -> list[tuple[Sums, Sums]]:
    """Return each fold's training and held-out sums, over groups that `fit` makes from the other folds."""
    return folds_of_rows(cases, measure, lambda *fold: fit(*fold).place(cases.columns, rows_in(cases)))


def folds_of_rows(
    rows: Sample, measure: Measure, place: Callable[[int, Integers], Integers]
) -> list[tuple[Sums, Sums]]:
    """Deal the rows into folds, and return each fold's training and held-out sums per group.

    `place` is given the number and the training rows of a fold, and returns every row's group.
    """
    if (dealt := deal_cases(rows, measure)) is None:
        # So few ids have one of the outcomes that no order of the groups can be shown to hold for other ids.
        return list(folds_of(group_sums(rows, np.zeros(rows_in(rows), np.intp), 1)))

    def sums_of(fold: int) -> tuple[Sums, Sums]:
        is_held = dealt == fold
        places = place(fold, np.flatnonzero(~is_held)).astype(np.intp)
        groups = int(places.max()) + 2  # the last is for combinations that training never saw
        training, held = sums_by_part(rows, places % groups, groups, is_held.view(np.int8), 2)
        return training, held if rows.cluster is None else _widened(held, rows, places % groups, measure)

    return list(for_each_fold(sums_of, len(dealt)))


def _widened(sums: Sums, rows: Sample, places: Integers, measure: Measure) -> Sums:
    """Raise the squares, which say how many independent rows a sum is worth, to allow for related rows."""
    assert rows.cluster is not None
    weight, outcome = weights_of(rows), responded(rows).astype(float)
    if measure.of_amount and rows.amount is not None:
        outcome = rows.amount / weight.clip(1e-300)
    if rows.treated is not None:
        outcome = (outcome - np.average(outcome, weights=weight)) * (rows.treated - rows.treated.mean())
    squares = weight if rows.weight_squared is None else rows.weight_squared
    effect = design_effect(outcome, weight, squares, rows.cluster + (places << 32))
    plain = [name for name in sums if not name.endswith(squared(""))]
    return {**sums, **{squared(name): effect * sums.get(squared(name), sums[name]) for name in plain}}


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
