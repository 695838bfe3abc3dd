"""Finds groups in a raw table, for --find-groups."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.counting.group_counts import (
    Branch,
    Driver,
    GroupCounts,
    Measure,
    Searched,
    group_sums,
    sums_by_split,
)
from reportgen.errors import InputError, quoted
from reportgen.grouping.banding import good_edges
from reportgen.grouping.cases import at_base_rate, cases_per_row, rows_in, shuffled_cases, weights_of
from reportgen.grouping.conditions import Region
from reportgen.grouping.drivers import driver_of_categories, driver_of_numbers
from reportgen.grouping.placing import refitted_folds, training_rows, with_groups
from reportgen.grouping.related_rows import find_clusters
from reportgen.grouping.search import MOST_GROUPS, GroupSearch, Payoff
from reportgen.grouping.slots import Edges, Slotted
from reportgen.grouping.smoothing import with_outcome
from reportgen.grouping.splitting import smallest_group_for
from reportgen.grouping.vetting import IDENTIFIER, all_positive_parts, unfit_columns
from reportgen.grouping.wording import (
    CategoryWords,
    ColumnWords,
    NumberWords,
    rule_of,
    shortest_rule,
    sql_of,
    words_for,
)
from reportgen.options.settings import Settings
from reportgen.reading.roles.grouped import band_edges, check_bands, feature_names
from reportgen.sample import (
    Categories,
    Column,
    Dataset,
    Dates,
    Groups,
    Integers,
    Numbers,
    ReadAs,
    Sample,
    SetAside,
    Unreadable,
)

_READ_AS: dict[type[Column], ReadAs] = {Numbers: "numbers", Dates: "dates", Categories: "categories"}


def found_groups(
    data: Dataset, settings: Settings, progress: Callable[[float], None]
) -> tuple[Dataset, GroupCounts]:
    """Search for groups, and return the data with each row placed in one, and the groups' counts."""
    names = feature_names(settings, list(data.sample.columns))
    _require_a_column(names, data.origin.set_aside)
    edges = _given_edges(data.sample, names, settings)
    training = _with_only_columns(training_rows(data), names)
    cases, population = shuffled_cases(training), float(cases_per_row(training).sum())
    slotted, measure = Slotted.of(cases, edges), Measure.of(settings)
    searched = len(slotted.searched_rows())
    progress(0.3)

    unfit = () if settings.features else tuple(unfit_columns(cases, slotted, population))
    set_aside = (*data.origin.set_aside, *unfit)
    unusable = {each.column for each in unfit}
    slotted = slotted.with_columns([at for at, name in enumerate(names) if name not in unusable])
    names = [name for name in names if name not in unusable]
    _require_a_column(names, set_aside)
    identifiers = [cases.columns[each.column] for each in unfit if each.reason == IDENTIFIER]
    cases = _with_only_columns(cases, names)
    cases = replace(cases, cluster=find_clusters(cases, identifiers))

    weighted = at_base_rate(cases, settings.base_rate)
    slotted = with_outcome(replace(slotted, weight=weights_of(weighted)), weighted, measure)
    search = GroupSearch(
        weighted,
        slotted,
        measure,
        Payoff.of(settings, _rows_decided_on(data)),
        settings.max_groups or MOST_GROUPS,
        settings.min_group or smallest_group_for(searched),
    )
    tree, trees_of_folds = search.trees(lambda done: progress(0.4 + 0.4 * done))
    regions, words = tree.regions, {name: words_for(training.columns[name]) for name in names}
    in_rules = {each.column for region in regions for each in region}
    used = [name for name in names if name in in_rules]
    keys = ((),) * len(tree)
    data = with_groups(data, lambda sample: Groups(tree.place(sample.columns, rows_in(sample)), (), keys))
    assert data.sample.groups is not None
    bands = {**good_edges(slotted.for_fitting(is_rate=measure.is_rate)), **edges}
    worded = partial(_in_words, cases, tree.place(cases.columns, rows_in(cases)), words)
    counts = GroupCounts(
        (),
        keys,
        tuple(worded(region, (group,)) for group, region in enumerate(regions)),
        tuple(sql_of([region], words) for region in regions),
        sums_by_split(data.sample, data.sample.groups.codes, len(tree)),
        partial(refitted_folds, cases, measure, lambda fold, _: trees_of_folds[fold]),
        tree,
        {name: _READ_AS[type(training.columns[name])] for name in used},
        measure,
        partial(shortest_rule, [[region] for region in regions], words),
        categories={name: each.names for name in used if isinstance(each := words[name], CategoryWords)},
        drivers=tuple(_driver(name, training, bands, words[name], measure, name in used) for name in names),
        searched=Searched(
            len(names),
            population,
            searched if searched < population else None,
            unreadable={name: cells for name in names if (cells := _unreadable(training.columns[name]))},
            all_positive=all_positive_parts(training, tree),
        ),
        branches=tuple(Branch(depth, worded(own, groups), groups) for depth, own, groups in tree.branches()),
    )
    progress(1.0)
    return replace(data, origin=replace(data.origin, set_aside=set_aside)), counts


def _rows_decided_on(data: Dataset) -> float:
    """Return how many rows a budget or a capacity is for: those of the holdout, or else all."""
    weight, split = weights_of(data.sample), data.sample.split
    if split is None:
        return float(weight.sum())
    return float(weight[split.codes == split.values.index(data.roles.holdout or "")].sum())


def _in_words(
    cases: Sample, places: Integers, words: Mapping[str, ColumnWords], region: Region, groups: tuple[int, ...]
) -> str:
    """Return conditions on these groups in words. Where most of their cells are empty, say so first."""
    own, members = {}, np.flatnonzero(np.isin(places, groups))
    for name in (each.column for each in region):
        own[name] = usual = words[name]
        if isinstance(usual, NumberWords) and not isinstance(column := cases.columns[name], Categories):
            own[name] = replace(usual, mostly_empty=np.isnan(column.values[members]).mean() > 0.5)
    return rule_of(region, own)


def _unreadable(column: Column) -> Unreadable | None:
    return None if isinstance(column, Categories) else column.unreadable


def _with_only_columns(sample: Sample, names: list[str]) -> Sample:
    return replace(sample, columns={name: sample.columns[name] for name in names})


def _require_a_column(names: list[str], set_aside: tuple[SetAside, ...]) -> None:
    if not names:
        reasons = "".join(
            f" {quoted(each.column)} was not used, because {each.reason}." for each in set_aside[:10]
        )
        remedy = "Add columns that describe each row, such as age or region."
        if set_aside:
            remedy += " To use one of these anyway, name it in --features, unless it identifies people."
        raise InputError(
            f"The data has no column from which groups can be found.{reasons} {remedy}", option="features"
        )


def _given_edges(sample: Sample, names: list[str], settings: Settings) -> Edges:
    check_bands(settings, names)
    asked = band_edges(settings, names)
    for name in asked:
        if not isinstance(sample.columns[name], Numbers):
            raise InputError(
                f"--band needs a column of numbers, but {quoted(name)} holds text or dates. Leave it out of "
                "--band.",
                option="band",
                column=name,
            )
    return {name: edges for name, edges in asked.items() if edges}


def _driver(
    name: str, training: Sample, bands: Edges, words: ColumnWords, measure: Measure, used: bool
) -> Driver:
    column: Column = training.columns[name]
    if isinstance(column, Categories):
        sums = group_sums(training, column.codes, len(column.values))
        return driver_of_categories(
            name, replace(column, codes=np.arange(len(column.values))), sums, measure, used=used
        )
    assert isinstance(words, NumberWords)
    return driver_of_numbers(name, column.values, training, bands[name], words, used=used)
