"""Decides which columns and how many splits a search may use, by testing them on rows that it has not
seen.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.group_counts import Measure, group_sums, regrouped
from reportgen.core.resampling import FOLDS
from reportgen.dataset import Categories, Column, Dates, Flags, Floats, Sample, SetAside
from reportgen.features.groups.placing import deal_cases, design_effect, for_each_fold
from reportgen.features.groups.rules import codes_as_empty, missing_codes_of, without_codes
from reportgen.features.groups.tree import (
    Slotted,
    Splits,
    Tree,
    cases_per_row,
    groups_by_size,
    grow,
    leaves_of,
    responded,
    slot_orders,
)
from reportgen.options.parsing import TARGETS
from reportgen.options.settings import Settings
from reportgen.reading.derived_columns import identifies_people
from reportgen.reading.guessing import has_identifier_name

# Grows a tree of groups, and keeps as many of its splits as hold up on other cases.
# One tree is grown for each fold, on the cases of the other folds. Its first splits are the smaller trees,
# so the five trees show what each number of groups is worth.

MOST_GROUPS = 32
_BEYOND_CHANCE = 2.8  # standard errors above a random order
# What fewer groups may give up: a share of the best lead over chance, or standard errors of the difference.
_RANKS_AS_WELL = (0.005, 0.0)
_EARNS_AS_MUCH = (0.02, 0.5)


@dataclass(frozen=True)
class Payoff:
    """Says which groups are worth selecting at the user's prices."""

    break_even: float  # the score above which a group pays
    most_share: float  # of the rows, that the budget and the capacity allow

    @classmethod
    def of(cls, settings: Settings, rows: float) -> "Payoff | None":
        """Return the payoff for a decision about so many rows, or None if profit does not set the cutoff."""
        break_even = _break_even(settings)
        if break_even is None or any(getattr(settings, name) is not None for name in TARGETS):
            return None
        limits = [] if settings.capacity is None else [float(settings.capacity)]
        limits += [settings.budget / settings.cost] if settings.budget is not None and settings.cost else []
        if settings.contacts is not None and (limits or settings.depth is not None):
            return None  # the list has not been read, so the share of it that is selected is not known
        return cls(break_even, min(limits, default=np.inf) / (settings.population or rows))


def _break_even(settings: Settings) -> float | None:
    if Measure.of(settings).of_amount:
        if settings.action == "approve":
            return 0.0
        return settings.false_alarm_cost if settings.cost is None else settings.cost
    if settings.cost is not None and settings.value:
        return settings.cost / settings.value
    for lost, gained in (
        (settings.false_alarm_cost, settings.miss_cost),
        (settings.good_profit, settings.bad_loss),
    ):
        if lost is not None and gained:
            return lost / (lost + gained)
    return None


@dataclass(frozen=True)
class _Worth:
    """Holds what each number of groups is worth on held-out cases, as a weighted sum over the leaves."""

    weights: Floats  # a row for each number of groups, and a column for each leaf
    sums: Floats  # by leaf
    variances: Floats  # of those sums

    @classmethod
    def joined(cls, folds: Sequence["_Worth"]) -> "_Worth":
        parts = zip(*((each.weights, each.sums, each.variances) for each in folds), strict=True)
        return cls(*map(np.hstack, parts))

    @property
    def lead(self) -> Floats:
        """Return how much more each number of groups is worth than one group."""
        return np.asarray(((self.weights - self.weights[0]) * self.sums).sum(axis=1))

    def errors(self, against: int) -> Floats:
        """Return the standard error of each row's difference from one of the rows."""
        return np.asarray(np.sqrt(((self.weights - self.weights[against]) ** 2 * self.variances).sum(axis=1)))

    @property
    def beats_chance(self) -> bool:
        # Each case serves to fit and to judge, which on noise doubles the variance of a sum of folds.
        luck = np.sqrt(2) * self.errors(against=0)
        return bool((self.lead > _BEYOND_CHANCE * luck + 1e-9 * np.abs(self.sums).sum()).any())

    def fewest_groups(self, share: float, errors: float) -> int:
        """Return the fewest groups, from two up, that are worth about as much as any number."""
        lead = self.lead
        best = int(lead[1:].argmax()) + 1
        is_near = lead >= lead[best] - np.maximum(share * abs(lead[best]), errors * self.errors(best))
        return int(is_near[1:].argmax()) + 2


@dataclass(frozen=True)
class _Trial:
    """Holds the tree that was grown without one fold, and how it did on that fold."""

    splits: Splits
    ranking: _Worth  # the area between the gain curve, or the Qini curve, and the diagonal
    profit: _Worth | None


@dataclass(frozen=True)
class GroupSearch:
    cases: Sample
    slotted: Slotted  # the same cases, with the measure's outcome
    measure: Measure
    payoff: Payoff | None
    most_groups: int
    smallest: int  # cases in a group

    def trees(self, progress: Callable[[float], None]) -> tuple[Tree, list[Tree]]:
        """Return the tree for all the cases, and for each fold a tree that was found without that fold.

        Each is the smallest tree that does nearly as well as the best size in cross-validation. If no size
        beats chance, each tree has a single group.
        """
        nothing = Tree(), [Tree()] * FOLDS
        if (dealt := deal_cases(self.cases, self.measure)) is None:
            return nothing
        trials = []
        for trial in for_each_fold(lambda fold: self._trial(dealt == fold), len(dealt)):
            trials.append(trial)
            progress(len(trials) / (FOLDS + 1))
        if not _Worth.joined([each.ranking for each in trials]).beats_chance:
            return nothing
        splits = grow(self.slotted.for_fitting(is_rate=self.measure.is_rate), _size(trials), self.smallest)
        # A fold has no say in the size of its own tree, or it would flatter the figures for new rows.
        sizes = [_size(trials[:fold] + trials[fold + 1 :]) for fold in range(FOLDS)]
        return Tree.of(self.slotted, splits), [
            Tree.of(self.slotted, trial.splits[: size - 1]) for trial, size in zip(trials, sizes, strict=True)
        ]

    def _trial(self, is_held: Flags) -> _Trial:
        training = self.slotted.for_fitting(is_rate=self.measure.is_rate, rows=np.flatnonzero(~is_held))
        smallest = self.smallest * len(training) / len(self.slotted.searched_rows())
        splits = grow(training, self.most_groups, smallest)
        leaves, nodes = leaves_of(self.slotted, splits), 2 * len(splits) + 1
        fitted = group_sums(self.cases, np.where(is_held, nodes, leaves), nodes + 1)
        fitted = {name: each[:nodes] for name, each in fitted.items()}
        scores = np.array(
            [
                self.measure.score(regrouped(fitted, groups, nodes))[groups]
                for groups in groups_by_size(splits, min(self.most_groups, len(splits) + 2))
            ]
        )
        scores = np.pad(scores, ((0, self.most_groups - len(scores)), (0, 0)), mode="edge")

        leaves, outcome, weight = (
            leaves[is_held],
            self.slotted.outcome[is_held],
            self.slotted.weights[is_held],
        )
        share, effect = np.bincount(leaves, weight, nodes) / weight.sum(), 1.0
        if self.cases.cluster is not None:
            effect = design_effect(outcome, weight, weight**2, self.cases.cluster[is_held])

        def above(level: float) -> tuple[Floats, Floats]:
            each = weight * (outcome - level)
            sums, squares = (np.bincount(leaves, part, nodes).astype(float) for part in (each, each**2))
            return sums, effect * squares

        # For each leaf, the share of the held-out cases that rank before it, and that tie with it.
        before, tied = (
            np.array([(compare(each, each[:, None]) * share).sum(axis=1) for each in scores])
            for compare in (np.greater, np.equal)
        )
        sums, variances = above(float(np.average(outcome, weights=weight)))
        if self.measure.is_rate:  # if the rate is the same everywhere, then so is its variance
            variances = share * variances.sum()
        ranking = _Worth(0.5 - before - tied / 2, sums, variances)
        if self.payoff is None:
            return _Trial(splits, ranking, None)
        fits = ((self.payoff.most_share - before) / tied.clip(1e-12)).clip(0, 1)
        selected = fits * (scores > self.payoff.break_even)
        return _Trial(splits, ranking, _Worth(selected, *above(self.payoff.break_even)))


def _size(trials: Sequence[_Trial]) -> int:
    """Return the number of groups. The ranking decides it where groups earn no more than one group does."""
    if profits := [each.profit for each in trials if each.profit is not None]:
        profit = _Worth.joined(profits)
        if profit.lead.max() > 1e-9 * np.abs(profit.sums).sum():
            return profit.fewest_groups(*_EARNS_AS_MUCH)
    return _Worth.joined([each.ranking for each in trials]).fewest_groups(*_RANKS_AS_WELL)


# Finds the columns that a search must not use, and the groups that look too good to be true.

CONSTANT = "every row has the same value"
IDENTIFIER = "it looks like an identifier"
FREE_TEXT = "it looks like free text"
GIVES_AWAY = "it gives the outcome away, so it was probably recorded afterwards"

_FEWEST_CASES = 20  # cases, to tell anything about a column
_WORDS_OF_TEXT = 3
_NEARLY_SEPARATES = 0.95  # the share of positives less the share of negatives, on one side of one cut
_SUSPICIOUS_CASES, _SUSPICIOUS_RATE = 100, 0.99
_HIGH_BASE_RATE = 0.75  # above this, a group that is all positive is no surprise


def unfit_columns(cases: Sample, slotted: Slotted, population: float) -> Iterator[SetAside]:
    """Yield the columns to set aside, judged on cases that stand for a `population`."""
    rows = slotted.searched_rows()
    positive, weight = slotted.positive[rows], slotted.weights_for_all(rows)
    separates = _separate_the_classes(slotted.for_fitting(is_rate=True))
    for (name, column), parts in zip(cases.columns.items(), separates, strict=True):
        values = (column.codes if isinstance(column, Categories) else column.values).take(rows).astype(float)
        is_personal = identifies_people(name, codes_as_empty(column))
        reason = IDENTIFIER if is_personal else _why_uninformative(name, column, values, population)
        if reason is None and (parts or _is_filled_for_positives_only(column, values, positive, weight)):
            reason = GIVES_AWAY
        if reason is not None:
            yield SetAside(name, reason)


def _why_uninformative(name: str, column: Column, values: Floats, population: float) -> str | None:
    """Return why a column cannot say anything about new rows, or None if it can."""
    is_empty = values == column.empty if isinstance(column, Categories) else np.isnan(values)
    is_code = np.isin(values, missing_codes_of(column))
    filled = np.sort(values[~is_empty & ~is_code])
    distinct = filled[np.append(True, filled[1:] > filled[:-1])[: len(filled)]]
    if len(distinct) + is_empty.any() + len(np.unique(values[is_code])) <= 1:
        return CONSTANT
    if len(filled) < _FEWEST_CASES or isinstance(column, Dates):
        return None
    is_named = has_identifier_name(name) and len(distinct) > max(100, len(filled) / 30)
    if isinstance(column, Categories):
        words = np.mean(
            [len(column.values[int(code)].split()) for code in distinct[:: len(distinct) // 99 + 1]]
        )
        if words >= _WORDS_OF_TEXT and len(distinct) > max(_FEWEST_CASES, len(filled) / 5):
            return FREE_TEXT
        return IDENTIFIER if is_named or len(distinct) > len(filled) / 2 else None
    if (distinct > np.floor(distinct)).any():
        return None
    # Sums of money can all differ too, but they are not packed together, nor all of one great length.
    is_packed = distinct[-1] - distinct[0] < 3 * population
    is_long = distinct[0] >= 1e7 and distinct[-1] < 10 * distinct[0]
    all_differ = len(distinct) > 0.98 * len(filled)
    return (
        IDENTIFIER
        if is_named or (all_differ and (is_packed or is_long or has_identifier_name(name)))
        else None
    )


def _separate_the_classes(cases: Slotted) -> Flags:
    """Flag the columns in which one cut separates nearly all positives from nearly all negatives."""
    parts = np.zeros(len(cases.columns), np.bool_)
    if min(np.count_nonzero(cases.positive), np.count_nonzero(~cases.positive)) >= _FEWEST_CASES / 2:
        positives, totals = cases.outcome_sums()
        orders, columns = slot_orders(cases, positives, totals)
        running = np.array([positives, totals - positives])[:, columns[:, None], orders].cumsum(axis=2)
        shares = running / running[..., -1:]
        parts[columns[np.abs(shares[0] - shares[1]).max(axis=1) >= _NEARLY_SEPARATES]] = True
    return parts


def _is_filled_for_positives_only(column: Column, values: Floats, positive: Flags, weight: Floats) -> bool:
    """Return whether the column is filled in for positives only.

    Nearly all negatives then have 0, no value or one usual category, and nearly every other row is positive.
    """
    if isinstance(column, Categories):
        marked = values != np.bincount(values[~positive].astype(np.intp), minlength=1).argmax()
    else:
        marked = ~np.isnan(values) & ~np.isin(values, (0, *missing_codes_of(column)))
    (unmarked_negatives, negatives), (unmarked_positives, positives) = np.bincount(
        positive * 2 + marked, weight, 4
    ).reshape(2, 2)
    by_luck = np.count_nonzero(marked) * np.mean(~positive)  # negatives, if the column said nothing
    return bool(
        by_luck >= _FEWEST_CASES / 2
        and positives >= 0.1 * (positives + unmarked_positives)
        and negatives <= 0.01 * min(positives, unmarked_negatives)
    )


def all_positive_parts(training: Sample, tree: Tree) -> dict[tuple[str, ...], int]:
    """Find large groups in which nearly every case is positive, and return their cases by columns to blame.

    Such a group often comes from a column that was only filled in after the outcome. One column is blamed
    where it picks out most of a group by itself, and otherwise all the columns of the group's rule.
    """
    positive, cases = responded(training), cases_per_row(training)
    if np.average(positive, weights=cases) > _HIGH_BASE_RATE:
        return {}
    places = tree.place(training.columns, len(cases))
    sizes, positives = (np.bincount(places, each, len(tree)) for each in (cases, cases * positive))
    found: Counter[tuple[str, ...]] = Counter()
    for place in np.flatnonzero(2 * positives > sizes):
        names, members = tuple(each.column for each in tree.regions[place]), places == place
        for name in names:
            alone = _without_negatives(training.columns[name], positive)
            if cases[alone].sum() >= _SUSPICIOUS_CASES and 2 * cases[alone & members].sum() > sizes[place]:
                found[name,] = round(cases[alone].sum())
                break
        else:
            if sizes[place] >= _SUSPICIOUS_CASES and positives[place] >= _SUSPICIOUS_RATE * sizes[place]:
                found[names] += round(sizes[place])
    return found


def _without_negatives(column: Column, positive: Flags) -> Flags:
    """Flag the rows whose category or code no negative has, or whose number is beyond every negative's."""
    if isinstance(column, Categories):
        return ~np.isin(column.codes, column.codes[~positive])
    values, of_negatives = column.values, without_codes(column)[~positive]
    is_within = (values >= np.fmin.reduce(of_negatives)) & (values <= np.fmax.reduce(of_negatives))
    for code in missing_codes_of(column):
        is_within[values == code] = (values[~positive] == code).any()
    return np.asarray(~is_within & ~(np.isnan(values) & np.isnan(values[~positive]).any()))
