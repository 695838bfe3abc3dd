"""Fits the groups that the user names with --group-by, or that --find-groups finds."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.core.group_counts import (
    POOLED,
    UNSEEN,
    Branch,
    Driver,
    GroupCounts,
    Measure,
    Searched,
    group_sizes,
    group_sums,
    regrouped,
    sums_by_split,
)
from reportgen.core.resampling import Sums, folds_of
from reportgen.core.tally import NEGATIVES, POSITIVES
from reportgen.dataset import (
    Categories,
    Column,
    Dataset,
    Dates,
    Floats,
    Groups,
    Integers,
    Numbers,
    ReadAs,
    Sample,
    SetAside,
    Unreadable,
)
from reportgen.errors import InputError, listed, quoted
from reportgen.features.groups.placing import (
    find_clusters,
    folds_of_rows,
    refitted_folds,
    training_rows,
    with_groups,
)
from reportgen.features.groups.rules import (
    Among,
    Between,
    CategoryWords,
    ColumnWords,
    Condition,
    NumberWords,
    Region,
    codes_as_empty,
    key_of,
    missing_codes_of,
    rule_of,
    shortest_rule,
    sql_of,
    without_codes,
    words_for,
)
from reportgen.features.groups.search import (
    IDENTIFIER,
    MOST_GROUPS,
    GroupSearch,
    Payoff,
    all_positive_parts,
    unfit_columns,
)
from reportgen.features.groups.tree import (
    RARE,
    Edges,
    NumberSlots,
    Slotted,
    at_base_rate,
    best_round_cut,
    cases_per_row,
    gains_of,
    rows_in,
    shuffled_cases,
    smallest_group_for,
    weights_of,
    with_outcome,
)
from reportgen.options.settings import Settings
from reportgen.reading.column_requests import band_edges, check_bands, feature_names
from reportgen.reading.derived_columns import has_email
from reportgen.reading.values.edges import band_names
from reportgen.reading.values.spelling import EMPTY, text_of

# Cuts a column of numbers into a few bands, at the user's edges or where the outcome changes most.

MOST_BANDS = 6
_SMALLEST_SHARE = 0.01
_BEYOND_CHANCE = 4.5  # the log-likelihood that a cut after the first must gain


def good_edges(cases: Slotted) -> dict[str, tuple[float, ...]]:
    """Return the band edges that best separate the outcomes, for each column of numbers or dates."""
    smallest = max(smallest_group_for(len(cases)), _SMALLEST_SHARE * len(cases))
    return {
        slots.column: _best_cuts(slots, sums[:, 1 : slots.first_code], smallest, cases.dispersion)
        for slots, sums in zip(cases.columns, cases.outcome_sums().swapaxes(0, 1), strict=True)
        if isinstance(slots, NumberSlots)
    }


def _best_cuts(slots: NumberSlots, sums: Floats, smallest: float, dispersion: float) -> tuple[float, ...]:
    """Choose edges one at a time. `gains[k]` is what a cut at edge k adds to the cuts made so far."""
    cuts: list[int] = []
    while len(cuts) < min(MOST_BANDS - 1, len(slots.edges)):
        parts = []
        for start, end in pairwise([0, *(cut + 1 for cut in sorted(cuts)), sums.shape[1]]):
            positives, cases = sums[:, start:end].cumsum(axis=1)
            is_large = np.minimum(cases, cases[-1] - cases) >= smallest
            parts.append(np.where(is_large, gains_of(positives, cases) / dispersion, -np.inf))
        gains = np.concatenate(parts)[:-1]
        if gains.max() < (_BEYOND_CHANCE if cuts else -1):
            break
        cuts.append(best_round_cut(gains, slots.roundness))
    return tuple(slots.edges[sorted(cuts)].tolist())


def banded(column: Numbers | Dates, edges: Sequence[float]) -> Categories:
    """Return the band of each value as a category. Empty cells have a band, and so does each missing code."""
    slots = NumberSlots("", np.array(edges), np.zeros(len(edges)), missing_codes_of(column))
    names, empty = tuple(band_conditions("", edges, slots.codes)), len(edges) + 1
    by_slot = np.array([empty, *range(empty), *range(slots.first_code, len(slots))], np.int16)
    return Categories(by_slot.take(slots.of(column.values)), names, empty)


def band_conditions(column: str, edges: Sequence[float], codes: Sequence[float]) -> Mapping[str, Between]:
    """Return each band's condition by its name: first the ranges, then the empty cells, then the codes."""
    nothing = Between(column, math.inf, -math.inf, other_codes=frozenset(codes))
    ranges = [replace(nothing, low=low, high=high) for low, high in pairwise([-math.inf, *edges, math.inf])]
    bands = {**dict(zip(band_names(edges), ranges, strict=True)), EMPTY: replace(nothing, empty=True)}
    for code in codes:
        bands[text_of(code)] = replace(
            nothing, codes=frozenset({code}), other_codes=frozenset(codes) - {code}
        )
    return bands


# Small and unseen combinations join their nearest relatives.
# The columns are taken from the most informative down. Combinations that share their values so far are a
# family. Each value of the next column with enough rows heads a family of its own, and the rest are pooled.
# A pool that is still too small joins the group of its family whose measure is nearest to the family's.

Key = tuple[str, ...]
Path = tuple[str, ...]  # the values of the first few columns, in the pooling's order


@dataclass(frozen=True)
class Pooling:
    """Records which combinations share a group.

    A group is known by its path, which is a whole combination, or the values that a pool has in common.
    """

    order: tuple[int, ...]  # of the columns
    kept: Mapping[Path, Sequence[str]]  # for each family, the values that head a family of their own
    catch_alls: Mapping[Path, Path]  # for each family, the group that takes the rest of it
    groups: Mapping[Path, Sequence[int]]  # the training combinations in each

    @classmethod
    def fit(cls, keys: Sequence[Key], sums: Sums, smallest: int, measure: Measure) -> "Pooling":
        information = [_information(values, sums, smallest, measure) for values in zip(*keys, strict=True)]
        order = tuple(sorted(range(len(information)), key=lambda at: -information[at]))
        rows = sums[POSITIVES] + sums[NEGATIVES]
        kept: dict[Path, Sequence[str]] = {}
        catch_alls: dict[Path, Path] = {}
        groups: dict[Path, list[int]] = {}

        def score(members: list[int]) -> float:
            together = {name: each[members].sum() for name, each in sums.items()}
            return float(np.nan_to_num(measure.score(together)))

        def sizes(parts: list[list[int]]) -> list[float]:
            members, part = np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
            among = {name: each[members] for name, each in sums.items()}
            return list(group_sizes(regrouped(among, part, len(parts))))

        def settle(path: Path, members: list[int]) -> Iterator[Path]:
            """Split a family by its next column, pool what is too small, and yield the resulting groups."""
            if len(path) == len(order):
                groups[path] = members
                yield path
                return
            by_value = defaultdict(list)
            for member in members:
                by_value[keys[member][order[len(path)]]].append(member)
            large = zip(by_value, sizes(list(by_value.values())), strict=True)
            kept[path] = [value for value, size in large if size >= smallest]
            own = [group for value in kept[path] for group in settle((*path, value), by_value.pop(value))]
            rest = sorted(member for part in by_value.values() for member in part)
            if rest and (not path or not own or sizes([rest])[0] >= smallest):
                groups[path], catch_alls[path] = rest, path
                own.append(path)
            elif path:
                of_family = score(members)
                catch_alls[path] = min(own, key=lambda group: abs(score(groups[group]) - of_family))
                groups[catch_alls[path]] += rest
            yield from own

        list(settle((), np.flatnonzero(rows > 0).tolist()))
        return cls(order, kept, catch_alls, groups)

    def family_of(self, key: Key) -> Path:
        """Return the combination itself if it is a group, or else the smallest family that it belongs to."""
        path: Path = ()
        for column in self.order:
            if (longer := (*path, key[column])) not in self.kept and longer not in self.groups:
                break
            path = longer
        return path

    def group_of(self, key: Key) -> Path | None:
        """Return the group that takes this combination, or None if there is no pool for it."""
        path = self.family_of(key)
        return path if len(path) == len(key) else self.catch_alls.get(path)


def _information(values: Sequence[str], sums: Sums, smallest: int, measure: Measure) -> float:
    """Return how much a column says about the outcome, once its small values are pooled.

    That is about the log-likelihood that it gains, less one for each value.
    """
    codes = np.unique(np.array(values, object), return_inverse=True)[1]
    is_small = group_sizes(regrouped(sums, codes, 0)) < smallest
    by_value = regrouped(sums, np.where(is_small[codes], 0, codes + 1), 0)
    rows, everyone = by_value[POSITIVES] + by_value[NEGATIVES], regrouped(sums, codes * 0, 1)
    spread = np.nansum(rows * (measure.score(by_value) - measure.score(everyone)) ** 2) / rows.sum()
    variance = measure.variance(everyone)[0]
    return float((spread / variance / 2 if variance > 0 else 0) - np.count_nonzero(rows))


# Makes a group of each combination of some columns' values or bands, and pools the small ones.


def combine(columns: Mapping[str, Column], edges: Edges) -> Groups:
    """Return the combinations that occur in these columns, in order, and the combination of each row."""
    codes: Integers = np.zeros(1, np.intp)
    keys: list[Key] = [()]
    for name, column in columns.items():
        levels = column if isinstance(column, Categories) else banded(column, edges[name])
        width = len(levels.values)
        present, codes = np.unique(codes * width + levels.codes, return_inverse=True)
        keys = [(*keys[code // width], levels.values[code % width]) for code in present.tolist()]
    return Groups(codes, tuple(columns), tuple(keys))


@dataclass(frozen=True)
class Combinations:
    """Holds the groups of --group-by, and places rows in them."""

    columns: tuple[str, ...]
    edges: Edges  # of the banded columns
    known: Sequence[Key]  # the combinations that some row has, in training or not
    pooling: Pooling | None
    missing_codes: tuple[float, ...] = ()  # each is a band of its own in every banded column

    @classmethod
    def fit(
        cls, cells: Groups, edges: Edges, sums: Sums, smallest: int | None, measure: Measure
    ) -> "Combinations":
        """Fit the groups. `sums` holds the training counts for each of the keys in `cells`."""
        return cls(
            cells.columns,
            edges,
            cells.keys,
            Pooling.fit(cells.keys, sums, smallest, measure) if smallest else None,
        )

    def __len__(self) -> int:
        return len(self._places)

    def _path_of(self, key: Key) -> Path:
        """Return the path of a combination's group. One that no pool takes is a group by itself."""
        if self.pooling is None:
            return key
        group = self.pooling.group_of(key)
        return tuple(key[column] for column in self.pooling.order) if group is None else group

    @cached_property
    def _places(self) -> dict[Path, int]:
        """Number the groups: first the whole combinations in their natural order, and then the pools."""
        paths = sorted(dict.fromkeys(map(self._path_of, self.known)), key=len, reverse=True)
        return {path: place for place, path in enumerate(paths)}

    def place_keys(self, keys: Sequence[Key]) -> Integers:
        return np.array([self._places.get(self._path_of(key), UNSEEN) for key in keys], np.int32)

    def place(self, columns: Mapping[str, Column], rows: int) -> Integers:
        cells = combine({name: columns[name] for name in self.columns}, self.edges)
        respelt = []
        for ours, theirs in zip(zip(*self.known, strict=True), zip(*cells.keys, strict=True), strict=False):
            by_key = {key_of(value): value for value in set(ours)}
            as_ours = {value: by_key.get(key_of(value), value) for value in set(theirs)}
            respelt.append([as_ours[value] for value in theirs])
        return self.place_keys(list(zip(*respelt, strict=True)))[cells.codes]

    def described(self, words: Mapping[str, ColumnWords]) -> Iterator[tuple[Key, str, list[Region]]]:
        """Yield each group's values, its rule in words, and the regions that it covers."""
        pooling = self.pooling
        inherited: dict[Path, list[Path]] = defaultdict(list)
        for family, catch_all in pooling.catch_alls.items() if pooling else ():
            inherited[catch_all] += [family] if family != catch_all else []
        for path in self._places:
            values = dict.fromkeys(range(len(self.columns)), POOLED) | dict(
                zip(self._order, path, strict=False)
            )
            rules, regions = [self._rule(path, words)], list(self._regions(path))
            for family in inherited[path]:
                regions += self._regions(family)
                if pooling and any(
                    pooling.family_of(self.known[at]) == family for at in pooling.groups[path]
                ):
                    rules.append(self._rule(family, words))
                    if values[column := self._order[len(family)]] != POOLED:
                        values[column] += f" + {POOLED}"
            yield tuple(values.values()), "; or ".join(rules), regions

    @property
    def _order(self) -> Sequence[int]:
        return self.pooling.order if self.pooling else range(len(self.columns))

    @cached_property
    def _bands(self) -> dict[str, Mapping[str, Between]]:
        return {name: band_conditions(name, edges, self.missing_codes) for name, edges in self.edges.items()}

    def _shared_conditions(self, path: Path) -> Region:
        """Return the conditions that every row of this path meets."""
        conditions: list[Condition] = []
        for column, value in sorted(zip(self._order, path, strict=False)):
            name = self.columns[column]
            bands = self._bands.get(name)
            conditions.append(bands[value] if bands else Among(name, frozenset({key_of(value)})))
        return tuple(conditions)

    def _pooled_column(self, path: Path) -> tuple[str, Sequence[str]] | None:
        """Return the column in which a pool holds "any other value", and the values that it leaves out."""
        kept = self.pooling.kept.get(path) if self.pooling else None
        return (self.columns[self._order[len(path)]], kept) if kept else None

    def _regions(self, path: Path) -> Iterator[Region]:
        shared, parted = self._shared_conditions(path), self._pooled_column(path)
        if parted is None:
            yield shared
            return
        name, kept = parted
        if name in self._bands:
            yield from ((*shared, band) for value, band in self._bands[name].items() if value not in kept)
        else:
            yield (*shared, Among(name, frozenset(map(key_of, kept)), negated=True))

    def _rule(self, path: Path, words: Mapping[str, ColumnWords]) -> str:
        shared, parted = rule_of(self._shared_conditions(path), words), self._pooled_column(path)
        if parted is None:
            return shared
        return f"{shared} and {parted[0]} is any other value" if path else f"{parted[0]} is any other value"


# Counts the outcomes in the bands of each column, to show what that column says by itself.

MOST_CATEGORIES = 15
OTHERS = "(all others)"


def driver_of_numbers(
    name: str,
    column: Numbers | Dates,
    rows: Sample,
    edges: Sequence[float],
    words: NumberWords,
    *,
    used: bool,
) -> Driver:
    """Count the outcomes in each band of a column of numbers or dates."""
    slots = NumberSlots(name, np.array(edges), np.zeros(len(edges)), missing_codes_of(column))
    sums = group_sums(rows, slots.of(column.values), len(slots))
    bands = band_conditions(name, edges, slots.codes).values()
    names = [EMPTY, *(words.value(band) for band in bands if not band.empty)]
    return _driver(name, names, sums, [*range(1, len(names)), 0], used)


def driver_of_categories(
    name: str, column: Categories, sums: Sums, measure: Measure, *, used: bool, keep_order: bool = False
) -> Driver:
    """Count the outcomes by category, from `sums` that have an entry for each code in the column.

    Unless `keep_order` is set, the categories are ranked by the measure, and the rare ones are put together.
    """
    sums, names = regrouped(sums, column.codes, len(column.values)), [*column.values, OTHERS]
    if keep_order:
        return _driver(name, names, sums, range(len(column.values)), used)
    sizes = group_sizes(sums)
    is_kept = (np.argsort(np.argsort(-sizes, kind="stable")) < MOST_CATEGORIES) & (sizes >= RARE)
    is_kept |= np.array(column.values, object) == EMPTY
    others = np.flatnonzero(~is_kept & (sizes > 0))
    if len(others) == 1 and not has_email(names[others[0]]):  # one category alone can keep its name
        is_kept[others] = True
    sums = regrouped(sums, np.where(is_kept, np.arange(len(sizes)), len(sizes)), len(names))
    score = measure.score(sums)
    return _driver(name, names, sums, [*np.argsort(-score[:-1], kind="stable"), len(sizes)], used)


def _driver(name: str, names: Sequence[str], sums: Sums, order: Sequence[int], used: bool) -> Driver:
    filled = [band for band in order if sums[POSITIVES][band] + sums[NEGATIVES][band] > 0]
    of_bands = {measure: each[filled] for measure, each in sums.items()}
    return Driver(name, tuple(names[band] for band in filled), of_bands, used)


# Makes the groups that the user names with --group-by, --band and --min-group.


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
    groups = replace(groups, missing_codes=settings.missing or ())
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
    return replace(NumberWords.of(column), has_empty=True)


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
        columns[name] = (
            replace(first, codes=joined) if isinstance(first, Categories) else replace(first, values=joined)
        )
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


# Finds groups in a raw table, for --find-groups.

AN_OUTCOME = "only the rows where it is true have an amount, so it seems to be an outcome"
_READ_AS: dict[type[Column], ReadAs] = {Numbers: "numbers", Dates: "dates", Categories: "categories"}


def found_groups(
    data: Dataset, settings: Settings, progress: Callable[[float], None]
) -> tuple[Dataset, GroupCounts]:
    """Search for groups, and return the data with each row placed in one, and the groups' counts."""
    names = feature_names(settings, list(data.sample.columns))
    outcomes = [SetAside(name, AN_OUTCOME) for name in names if name in settings.other_outcomes]
    names = [name for name in names if name not in settings.other_outcomes]
    _require_a_column(names, (*data.origin.set_aside, *outcomes))
    edges = _given_edges(data.sample, names, settings)
    training = _with_only_columns(training_rows(data), names)
    cases, population = shuffled_cases(training), float(cases_per_row(training).sum())
    slotted, measure = Slotted.of(cases, edges), Measure.of(settings)
    searched = len(slotted.searched_rows())
    progress(0.3)

    unfit = () if settings.features else tuple(unfit_columns(cases, slotted, population))
    set_aside = (*data.origin.set_aside, *outcomes, *unfit)
    unusable = {each.column for each in unfit}
    slotted = slotted.with_columns([at for at, name in enumerate(names) if name not in unusable])
    names = [name for name in names if name not in unusable]
    _require_a_column(names, set_aside)
    identifiers = [codes_as_empty(cases.columns[each.column]) for each in unfit if each.reason == IDENTIFIER]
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
        drivers=tuple(
            _driver_of_a_search(name, training, bands, words[name], measure, name in used) for name in names
        ),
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
            own[name] = replace(usual, mostly_empty=np.isnan(without_codes(column)[members]).mean() > 0.5)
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


def _driver_of_a_search(
    name: str, training: Sample, bands: Edges, words: ColumnWords, measure: Measure, used: bool
) -> Driver:
    column: Column = training.columns[name]
    if isinstance(column, Categories):
        sums = group_sums(training, column.codes, len(column.values))
        return driver_of_categories(
            name, replace(column, codes=np.arange(len(column.values))), sums, measure, used=used
        )
    assert isinstance(words, NumberWords)
    return driver_of_numbers(name, column, training, bands[name], words, used=used)


# Chooses between given and found groups. This is the entry point for fitting them.


def group_rows(
    data: Dataset, settings: Settings, progress: Callable[[float], None] | None = None
) -> tuple[Dataset, GroupCounts]:
    """Return the data with each row placed in a group, and the groups' counts.

    A search for groups calls `progress` with the share of its work that is done, from 0 to 1.
    """
    if settings.find_groups:
        return found_groups(data, settings, progress or (lambda _: None))

    return given_groups(data, settings)
