"""Makes the groups that the user names with --group-by, --band and --min-group."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.counting.folds import Sums, folds_of
from reportgen.counting.group_counts import GroupCounts, Measure, group_sums, regrouped, sums_by_split
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.errors import InputError, listed
from reportgen.grouping.banding import good_edges
from reportgen.grouping.cases import rows_in, shuffled_cases
from reportgen.grouping.combinations import Combinations, combine
from reportgen.grouping.drivers import driver_of_categories
from reportgen.grouping.placing import folds_of_rows, refitted_folds, training_rows, with_groups
from reportgen.grouping.slots import Edges, Slotted
from reportgen.grouping.smoothing import with_outcome
from reportgen.grouping.wording import CategoryWords, NumberWords, shortest_rule, sql_of
from reportgen.options.settings import Settings
from reportgen.reading.roles.grouped import band_edges
from reportgen.sample import Categories, Column, Dataset, Groups, Integers, Numbers, Sample


def given_groups(data: Dataset, settings: Settings) -> tuple[Dataset, GroupCounts]:
    """Return the data with each row placed in a group, and the groups' counts."""
    asked, measure = band_edges(settings, settings.group_by), Measure.of(settings)
    edges: Edges = asked
    cases = None
    if unfitted := [name for name, given in asked.items() if not given]:
        training = training_rows(replace(data, sample=_with_group_columns(data.sample, unfitted)))
        cases = shuffled_cases(training)
        edges = _fitted_edges(cases, asked, measure)
        data = _regrouped_at_edges(data, unfitted, edges)
    cells = data.sample.groups
    assert cells is not None
    by_cell = sums_by_split(data.sample, cells.codes, len(cells.keys))
    fitted = by_cell[data.roles.training]
    groups = Combinations.fit(cells, edges, fitted, settings.min_group, measure)
    places, columns = groups.place_keys(cells.keys), _columns_of(cells)
    words = {
        name: _words_for_bands(data.sample.columns.get(name)) if name in edges else CategoryWords.of(column)
        for name, column in columns.items()
    }
    keys, rules, regions = zip(*groups.described(words), strict=True)
    by_split = {split: regrouped(sums, places, len(groups)) for split, sums in by_cell.items()}
    pooling, is_trained = groups.pooling, fitted[POSITIVES] + fitted[NEGATIVES] > 0
    is_pooled = np.array(
        [pooling is not None and len(pooling.family_of(key)) < len(key) for key in cells.keys]
    )
    has_relatives = np.bincount(places, is_trained)[places] > 0
    held = by_cell[data.roles.holdout]
    folds: Callable[[], Iterable[tuple[Sums, Sums]]]
    if cases is not None:
        fit = partial(_fitted_on, cases, asked, settings.min_group, measure)
        folds = partial(refitted_folds, cases, measure, lambda _, rows: fit(rows))
    elif data.sample.cluster is not None:
        place = partial(_place_after_pooling, data.sample, edges, settings.min_group, measure)
        folds = partial(folds_of_rows, data.sample, measure, lambda _, rows: place(rows))
    else:
        folds = partial(_pooled_folds, cells, edges, fitted, settings.min_group, measure)
    counts = GroupCounts(
        cells.columns,
        keys,
        rules,
        tuple(sql_of(each, words) for each in regions),
        by_split,
        folds,
        groups,
        {name: "numbers" if name in edges else "names" for name in columns},
        measure,
        partial(shortest_rule, regions, words),
        categories={name: each.names for name, each in words.items() if isinstance(each, CategoryWords)},
        pooled=int(np.count_nonzero(is_pooled & is_trained)),
        adopted=float((held[POSITIVES] + held[NEGATIVES])[has_relatives & ~is_trained].sum()),
        drivers=tuple(
            driver_of_categories(name, column, fitted, measure, used=True, keep_order=name in edges)
            for name, column in (columns.items() if edges else ())
        ),
    )

    def groups_of(sample: Sample) -> Groups:
        assert sample.groups is not None
        return Groups(places[sample.groups.codes], cells.columns, keys)

    return with_groups(data, groups_of), counts


def _words_for_bands(column: Column | None) -> NumberWords:
    """Return the words for a banded column. If its numbers are all whole, "2 to under 3" becomes "2"."""
    if not isinstance(column, Numbers):
        return NumberWords()
    return replace(NumberWords.of(column.values, is_dates=False), has_empty=True)


def _columns_of(cells: Groups) -> dict[str, Categories]:
    """Return each group column as categories, with one entry for each combination."""
    columns = {}
    for name, values in zip(cells.columns, zip(*cells.keys, strict=True), strict=True):
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        by_key = np.array([codes[value] for value in values], np.int32)
        columns[name] = Categories(by_key, tuple(codes), spellings=cells.spellings.get(name, {}))
    return columns


def _with_group_columns(sample: Sample, unfitted: list[str]) -> Sample:
    """Return the sample with just its group columns. Those that still need edges stay as numbers."""
    cells = sample.groups
    assert cells is not None
    columns: Mapping[str, Column] = {
        name: sample.columns[name] if name in unfitted else replace(column, codes=column.codes[cells.codes])
        for name, column in _columns_of(cells).items()
    }
    return replace(sample, columns=columns)


def _fitted_edges(cases: Sample, asked: Edges, measure: Measure) -> Edges:
    numbers = replace(cases, columns={name: cases.columns[name] for name in asked if not asked[name]})
    slotted = with_outcome(Slotted.of(numbers, {}), cases, measure)
    return {**asked, **good_edges(slotted.for_fitting(is_rate=measure.is_rate))}


def _regrouped_at_edges(data: Dataset, unfitted: list[str], edges: Edges) -> Dataset:
    """Regroup the rows at the edges that were found.

    Rows that have no outcome yet must share their groups with the others, so all are combined at once.
    """
    samples = [_with_group_columns(each, unfitted) for each in (data.sample, data.pending) if each]
    columns: dict[str, Column] = {}
    for name, first in samples[0].columns.items():
        parts: list[Any] = [sample.columns[name] for sample in samples]
        joined: Any = np.concatenate(
            [each.codes if isinstance(each, Categories) else each.values for each in parts]
        )
        columns[name] = replace(first, codes=joined) if isinstance(first, Categories) else Numbers(joined)
    cells = combine(columns, edges)
    if len(cells.keys) > limits.GROUPS:
        raise InputError(
            f"The bands of {listed(unfitted)} make more than {limits.GROUPS:,} groups, which is the limit. "
            "Group by fewer columns, or use --find-groups to have the groups chosen for you.",
            option="group_by",
        )
    assert data.sample.groups is not None
    cells, labelled = replace(cells, spellings=data.sample.groups.spellings), rows_in(data.sample)
    return with_groups(
        data,
        lambda sample: replace(
            cells, codes=cells.codes[:labelled] if sample is data.sample else cells.codes[labelled:]
        ),
    )


def _fitted_on(
    cases: Sample, asked: Edges, smallest: int | None, measure: Measure, rows: Integers
) -> Combinations:
    """Find the edges and pool the small groups, using only these rows."""
    training = cases.picked(lambda values: values.take(rows))
    edges = _fitted_edges(training, asked, measure)
    cells = combine(training.columns, edges)
    sums = group_sums(training, cells.codes, len(cells.keys))
    return Combinations.fit(cells, edges, sums, smallest, measure)


def _place_after_pooling(
    sample: Sample, edges: Edges, smallest: int | None, measure: Measure, rows: Integers
) -> Integers:
    """Return every row's group, after pooling the groups that are small among the given training rows."""
    cells = sample.groups
    assert cells is not None
    training = replace(sample, columns={}).picked(lambda values: values.take(rows))
    sums = group_sums(training, cells.codes[rows], len(cells.keys))
    return Combinations.fit(cells, edges, sums, smallest, measure).place_keys(cells.keys)[cells.codes]


def _pooled_folds(
    cells: Groups, edges: Edges, sums: Sums, smallest: int | None, measure: Measure
) -> Iterator[tuple[Sums, Sums]]:
    """Yield each fold's training and held-out sums, pooling the small groups afresh in each fold."""
    for training, held in folds_of(sums):
        if smallest is None:
            yield training, held
            continue
        groups = Combinations.fit(cells, edges, training, smallest, measure)
        places = groups.place_keys(cells.keys)
        yield regrouped(training, places, len(groups)), regrouped(held, places, len(groups))
