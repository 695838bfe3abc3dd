"""Picks the rows that groups are fitted on, keeps related rows in one fold, and places other rows in the
groups.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from reportgen.core.group_counts import UNSEEN, GroupCounts, Grouping, Measure, group_sums, sums_by_part
from reportgen.core.resampling import FOLDS, Sums, cluster_folds, folds_of
from reportgen.core.tally import squared
from reportgen.dataset import Categories, Column, Dataset, Flags, Floats, Groups, Integers, Sample
from reportgen.errors import InputError, listed, quoted
from reportgen.features.groups.rules import keys_of
from reportgen.features.groups.tree import RARE, responded, row_hashes, rows_in, weights_of

# Rows that must stay in one fold: those of one id, and copies of one row.
# If such rows were on both sides of a fold, a search could recognise them instead of learning anything, and
# pure noise would seem to hold up on new rows. A set of related rows is called a cluster.

_FEWEST_CLUSTERS = 30
_MANY_COMBINATIONS = 200  # with so many, a few dozen groups cannot depend on any one of them
_LARGEST_SHARE = 0.1  # of the rows; a larger cluster would fill half of a fold
_MOST_DISAGREEING = 0.1  # of the repeated rows; copies agree about the outcome


def find_clusters(cases: Sample, identifiers: Iterable[Column]) -> Integers | None:
    """Return each case's cluster, or None if no cases are related.

    The column of --id decides if there is one, then a column of identifiers that repeat, then equal rows.
    """
    if cases.cluster is not None:
        return cases.cluster
    by_identifier = [each for column in identifiers if (each := _clusters_of_identifier(column)) is not None]
    return min(by_identifier, key=np.max) if by_identifier else _clusters_of_copies(cases)


def _clusters_of_identifier(column: Column) -> Integers | None:
    """Return a cluster for each value, or None unless most rows share their value with another."""
    if isinstance(column, Categories):
        values = np.where(column.codes == column.empty, np.nan, column.codes)
    else:
        values = column.values
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    together = ~np.isnan(values) & (sizes[codes] > 1) & (sizes[codes] <= _LARGEST_SHARE * len(codes))
    return _numbered(codes, together) if together.mean() > 0.5 else None


def _clusters_of_copies(cases: Sample) -> Integers | None:
    """Return a cluster for each set of rows that are equal in every column.

    Coarse columns, such as region and sex, make equal rows by nature, and each combination has a rate of its
    own to learn. Such rows are not copies. They show that by having different outcomes.
    """
    hashes = row_hashes(cases)
    _, first, codes, sizes = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    if not _FEWEST_CLUSTERS <= len(sizes) < len(codes):
        return None
    outcome = responded(cases) * 1.0
    if not cases.positive and cases.amount is not None:
        outcome = (cases.amount / weights_of(cases)).astype(np.float32).astype(float)
    disagreeing = sizes[np.bincount(codes, outcome != outcome[first][codes]) > 0].sum()
    if disagreeing <= _MOST_DISAGREEING * sizes[sizes > 1].sum():
        return _numbered(codes, sizes[codes] <= _LARGEST_SHARE * len(codes))
    # Copies may still hide among rows that are equal by chance, and keeping a few rows together costs little.
    return _numbered(codes, sizes[codes] < RARE) if len(sizes) >= _MANY_COMBINATIONS else None


def _numbered(codes: Integers, together: Flags) -> Integers:
    """Number the clusters from 0. A row that is not flagged `together` is a cluster by itself."""
    apart = len(codes) + np.arange(len(codes))
    return np.unique(np.where(together, codes, apart), return_inverse=True)[1]


def deal_cases(cases: Sample, measure: Measure) -> Integers | None:
    """Return each case's fold, or None if there are too few cases or clusters to give every fold some.

    A rate needs both classes in every fold. Cases without clusters must be shuffled, positives first.
    """
    positive = responded(cases)
    codes = np.arange(len(positive))
    if cases.cluster is not None:
        codes = np.unique(cases.cluster, return_inverse=True)[1]
    positives, negatives = (np.bincount(codes, flags).astype(float) for flags in (positive, ~positive))
    needed = (positives + negatives,) if measure.of_amount else (positives, negatives)
    if min(map(np.count_nonzero, needed)) < FOLDS:
        return None
    return codes % FOLDS if cases.cluster is None else cluster_folds(positives, negatives)[codes]


def design_effect(outcome: Floats, weight: Floats, squares: Floats, cluster: Integers) -> float:
    """Return how many times larger the variance of a mean outcome is than if the rows were independent.

    It is about 12 where each customer has 12 rows with one outcome, and never below 1.
    """
    surprise = outcome - np.average(outcome, weights=weight)
    independent = (surprise**2 * squares).sum()
    by_cluster = np.bincount(np.unique(cluster, return_inverse=True)[1], surprise * weight)
    return max(float(np.square(by_cluster).sum() / (independent or 1)), 1.0)


# Picks the rows that groups are fitted on, and places held-out rows and contact lists in the groups.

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
