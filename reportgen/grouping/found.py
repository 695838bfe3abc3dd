"""Finds groups in a raw table, for --find-groups."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.counting.group_counts import Driver, GroupCounts, Searched, group_sums, sums_by_split
from reportgen.errors import InputError, quoted
from reportgen.grouping.banding import good_edges
from reportgen.grouping.cases import cases_per_row, first_cases, shuffled_cases
from reportgen.grouping.drivers import driver_of_categories, driver_of_numbers
from reportgen.grouping.placing import refitted_folds, rows_in, training_rows, with_groups
from reportgen.grouping.related_rows import find_clusters
from reportgen.grouping.search import MOST_GROUPS, MOST_SEARCHED, GroupSearch
from reportgen.grouping.slots import Edges, Slotted
from reportgen.grouping.splitting import smallest_group_for
from reportgen.grouping.tree import Tree
from reportgen.grouping.vetting import IDENTIFIER, all_positive_parts, unfit_columns
from reportgen.grouping.wording import CategoryWords, ColumnWords, NumberWords, rule_of, sql_of, words_for
from reportgen.options.settings import Settings
from reportgen.reading.roles.grouped import band_edges, check_bands, feature_names
from reportgen.sample import (
    Categories,
    Column,
    Dataset,
    Dates,
    Groups,
    Numbers,
    ReadAs,
    Sample,
    SetAside,
    Unreadable,
)

_READ_AS: dict[type[Column], ReadAs] = {Numbers: "numbers", Dates: "dates", Categories: "categories"}


def found_groups(data: Dataset, settings: Settings) -> tuple[Dataset, GroupCounts]:
    """Search for groups, and return the data with each row placed in one, and the groups' counts."""
    names = feature_names(settings, list(data.sample.columns))
    _require_a_column(names, data.origin.set_aside)
    edges = _given_edges(data.sample, names, settings)
    training = _with_only_columns(training_rows(data), names)
    cases, population = shuffled_cases(training), float(cases_per_row(training).sum())
    rows = first_cases(cases, np.arange(len(cases.positive[0])), MOST_SEARCHED)

    unfit = () if settings.features else tuple(unfit_columns(cases, rows, edges, population))
    set_aside = (*data.origin.set_aside, *unfit)
    names = [name for name in names if name not in {each.column for each in unfit}]
    _require_a_column(names, set_aside)
    identifiers = [cases.columns[each.column] for each in unfit if each.reason == IDENTIFIER]
    cases = _with_only_columns(cases, names)
    cases = replace(cases, cluster=find_clusters(cases, identifiers))
    slotted = Slotted.of(cases, rows, edges)

    search = GroupSearch(
        settings.max_groups or MOST_GROUPS, settings.min_group or smallest_group_for(len(rows)), edges
    )
    tree = search.tree(slotted)
    # A fold that gave up where all the rows did not would understate the groups that were found.
    in_folds = replace(search, must_beat_chance=len(tree) == 1)
    regions, words = tree.regions, {name: words_for(training.columns[name]) for name in names}
    used = [name for name in names if any(each.column == name for region in regions for each in region)]
    keys = ((),) * len(tree)
    data = with_groups(data, lambda sample: Groups(tree.place(sample.columns, rows_in(sample)), (), keys))
    assert data.sample.groups is not None
    bands = {**good_edges(slotted), **edges}
    counts = GroupCounts(
        (),
        keys,
        tuple(_rules(tree, cases, words)),
        tuple(sql_of([region], words) for region in regions),
        sums_by_split(data.sample, data.sample.groups.codes, len(tree)),
        partial(refitted_folds, cases, lambda rows: in_folds.tree(search.slotted(cases, rows))),
        tree,
        {name: _READ_AS[type(training.columns[name])] for name in used},
        categories={name: each.names for name in used if isinstance(each := words[name], CategoryWords)},
        drivers=tuple(_driver(name, training, bands, words[name], name in used) for name in names),
        searched=Searched(
            len(names),
            population,
            len(rows) if len(rows) < population else None,
            unreadable={name: cells for name in names if (cells := _unreadable(training.columns[name]))},
            all_positive=all_positive_parts(training, tree),
        ),
    )
    return replace(data, origin=replace(data.origin, set_aside=set_aside)), counts


def _rules(tree: Tree, cases: Sample, words: Mapping[str, ColumnWords]) -> Iterator[str]:
    """Yield each group's rule in words. Where most of its cells are empty, the rule says so first."""
    places = tree.place(cases.columns, rows_in(cases))
    for place, region in enumerate(tree.regions):
        own, members = dict(words), np.flatnonzero(places == place)
        for name in (each.column for each in region):
            usual, column = words[name], cases.columns[name]
            if isinstance(usual, NumberWords) and not isinstance(column, Categories):
                own[name] = replace(usual, mostly_empty=np.isnan(column.values[members]).mean() > 0.5)
        yield rule_of(region, own)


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


def _driver(name: str, training: Sample, bands: Edges, words: ColumnWords, used: bool) -> Driver:
    column: Column = training.columns[name]
    if isinstance(column, Categories):
        sums = group_sums(training, column.codes, len(column.values))
        return driver_of_categories(
            name, replace(column, codes=np.arange(len(column.values))), sums, used=used
        )
    assert isinstance(words, NumberWords)
    return driver_of_numbers(name, column.values, training, bands[name], words, used=used)
