"""Holds one model on one split, with everything that is worked out from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from reportgen.core.counting import TallyAndStatistics
from reportgen.core.curve import MOST_STEPS_DRAWN, AtDepth, Points, ReferenceLines, ThresholdTable
from reportgen.core.cutoff import DRAW, Audience, Cutoff, CutoffRule, Population, Rules, rows_passing
from reportgen.core.deciles import Binning, Bins
from reportgen.core.group_counts import GroupCounts, Measure
from reportgen.core.inputs import UNCHANGED, Inputs, Words
from reportgen.core.objective import Objective
from reportgen.core.resampling import Draws, large_amounts, percentile_interval, redraw
from reportgen.core.statistics import Rates, auc_interval
from reportgen.core.tally import AMOUNT, NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.core.thinning import WHOLE_PERCENTS
from reportgen.core.thresholds import Confusion, Selection, cumulative_lift
from reportgen.dataset import Floats, Model
from reportgen.formulas.cells import Cell, CellGroup, Column
from reportgen.formulas.expression import FALSE, TRUE, UNDEFINED, Constant, Expr, Typed
from reportgen.formulas.formats import TEXT, WHOLE, Format, for_counts
from reportgen.formulas.functions import all_of, look_up, ratio, statistic, when
from reportgen.formulas.text import plain, say
from reportgen.report.blocks import Keys

# Intervals of gain, lift and profit, from redrawing the rows

# Redrawing never brings an amount larger than any in the data, though new rows often do. So an interval of
# profit also allows for this many times the largest amount. It was set by benchmarks/simulations.py.
UNSEEN_AMOUNT = 7


class Bootstrap:
    def __init__(self, slices: Tally, curve: ThresholdTable, objective: Objective) -> None:
        self._slices, self._curve, self._profit = slices, curve, objective.prices.profit
        true_rate = objective.inputs.base_rate
        self.draws = redraw(
            slices, curve.totals.class_weights, None if true_rate is None else true_rate.value
        )

    def drawn(self, draws: Draws, depths: Floats) -> Selection:
        """Return what each depth selects, with a row per draw."""

        def read(take: Callable[[Floats], Floats], rows: Floats) -> Selection:
            amount = None if draws.amount is None else Constant(take(draws.amount))
            return Selection(
                Constant(rows * self._curve.totals.rows.value), Constant(take(draws.responses)), amount
            )

        whole = read(lambda curve: curve[:, -1:], np.ones(1))
        return read(lambda curve: draws.at(curve, depths), depths).within(whole)

    def gain_interval(self, depths: Floats) -> tuple[Floats, Floats]:
        return percentile_interval(self._curve.outcome.gain(self.drawn(self.draws, depths)).value)

    def intervals_at(self, depth: Expr) -> tuple[Floats, Floats]:
        """Return the intervals of the gain and of the cumulative lift at one depth, each as (low, high)."""
        gain = np.ravel(self.gain_interval(np.array([depth.value])))
        return gain, cumulative_lift(Constant(gain), depth).value

    def profit_band(self, depths: Floats, scale: Expr) -> tuple[Floats, Floats]:
        profits = (self._profit(self.drawn(self.draws, depths)) * scale).value
        return self._profit_interval(profits, depths, scale.value)

    def drawn_profit(self, cutoff: Cutoff, draws: Draws) -> Floats:
        off = self._profit(self.drawn(draws, np.array([cutoff.depth.value]))) - self._profit(cutoff.in_data)
        return np.asarray((cutoff.profit + off * cutoff.per_data_row).value)

    def profit_interval(self, cutoff: Cutoff) -> Floats:
        profits, depths = self.drawn_profit(cutoff, self.draws), np.array([cutoff.depth.value])
        low, high = interval = np.ravel(self._profit_interval(profits, depths, cutoff.per_data_row.value))
        # At the very top, the draws can be coarser than the cutoff.
        return interval if low - 1e-9 <= cutoff.profit.value <= high + 1e-9 else np.full(2, np.nan)

    def _profit_interval(self, profits: Floats, depths: Floats, scale: float) -> tuple[Floats, Floats]:
        """Take the middle 95% of the drawn profits, and widen it for large amounts that the data missed."""
        low, high = percentile_interval(profits)
        if AMOUNT not in self._slices or self.draws.qini is not None:  # In a test, both arms miss them.
            return low, high
        middle, effects = np.median(profits, axis=0), self._profits_of_large_amounts(depths) * scale
        loss, gain = (
            UNSEEN_AMOUNT * extreme(effects, axis=(1, 2), initial=0) for extreme in (np.min, np.max)
        )
        return middle - np.hypot(middle - low, loss), middle + np.hypot(high - middle, gain)

    def _profits_of_large_amounts(self, depths: Floats) -> Floats:
        """For each depth, return what the largest amount of each class and slice adds to the profit."""

        def profit(selected: float, in_all: float) -> float:
            top, whole = (Selection(Constant(0), Constant(0), Constant(each)) for each in (selected, in_all))
            return float(self._profit(top.within(whole)).value)

        weights = self._curve.totals.class_weights
        rows = np.append(0.0, self._slices.contacts(weights))
        is_selected = rows[:-1] / rows[-1] < depths[:, None] - 1e-9
        per_unit = np.where(is_selected, profit(1, 1), profit(0, 1))
        return np.asarray(per_unit[:, None, :] * large_amounts(self._slices, weights))


# A ranking is one model on one split. Each of its figures is worked out when it is first needed.

ENOUGH_ROWS = 30  # A cutoff that acts on fewer rows of the data cannot be trusted.


class RankedGroups(Protocol):
    """This is what any part of a report may know about the table of groups. Their feature has the rest."""

    source: GroupCounts
    training: str | None  # the split whose rows rank the groups
    is_live: bool  # whether a reader can edit the counts
    same_counts: Expr
    ranked_groups: Cell  # how many groups have rows
    name: Column
    rows: Column
    measure: Measure  # what the groups are ranked by
    score: Column  # each group's value of that measure, such as its probability
    scores: Floats  # highest for the best group; the last is for groups that the data never had
    is_labelled: bool  # whether the rows have an outcome, and not only an amount

    @property
    def in_rank_order(self) -> np.ndarray:
        """Return the positions of the groups, best first."""


class ScoredList(Protocol):
    """This is one model's scores of a list of new rows. The contact list's feature provides it."""

    @property
    def scores(self) -> Floats:
        """Return the scores, best first."""

    def beside(self, data: Tally) -> tuple[Floats, Floats]:
        """Return each threshold's last score in and first score out, over the data and the list together."""

    def audience(self, ranking: "Ranking", cell_group: CellGroup) -> Audience:
        """Return the list's rows, for the cutoff to be applied to."""


@dataclass(frozen=True)
class Quality:
    """These figures say how well a ranking separates positives from negatives, over all its thresholds."""

    auc: Expr
    gini: Expr
    ks: Expr
    average_precision: Expr


@dataclass(frozen=True)
class KsPeak:
    """This is the first threshold at which TPR and FPR are furthest apart."""

    step: int
    ks: float
    threshold: float
    depth: float
    tpr: float
    fpr: float


@dataclass(frozen=True, eq=False)
class Ranking:
    number: int  # of its model
    model: Model
    split: str | None
    keys: Keys  # what tells it from the other rankings
    suffix: str  # ends the names of its cells
    counted: TallyAndStatistics
    curve: ThresholdTable
    objective: Objective
    binning: Binning
    words: Words
    is_judged: bool = True  # False for the training rows, whose cutoff the report does not describe
    groups: RankedGroups | None = None
    # This words the rule for each threshold. With True, it names the groups that are left out.
    word_groups: Callable[[Floats, bool], list[str]] | None = None
    listed: ScoredList | None = None  # the list that the cutoff is applied to, if it has this model's scores
    list_size: Expr | None = None
    threshold_of: "Ranking | None" = None  # the rival whose scores a given threshold belongs to
    lucky_profit: float | None = None  # the best profit, where it is only luck and so nobody is selected

    @property
    def inputs(self) -> Inputs:
        return self.objective.inputs

    @property
    def money(self) -> Format:
        return self.curve.outcome.money

    @property
    def is_live(self) -> bool:
        """Test whether a reader can edit its counts, and so change its order."""
        return self.groups is not None and self.groups.is_live

    @property
    def tally(self) -> Tally:
        return self.counted.tally

    @property
    def weights(self) -> ByClass:
        return self.curve.totals.class_weights

    @property
    def name(self) -> str:
        return name_of(self.keys)

    @property
    def model_name(self) -> str:
        return plain(self.model.name, 40)

    @property
    def bins_sheet(self) -> str:
        return "Bands" if self.binning.bands else "Deciles" if self.binning.bins == 10 else "Bins"

    def titled(self, title: str) -> str:
        return titled(title, self.keys)

    def cell_group(self, title: str) -> CellGroup:
        return CellGroup(self.titled(title), self.suffix)

    # The conditions under which a statistic is up to date

    @property
    def same_counts(self) -> Expr:
        return TRUE if self.groups is None else self.groups.same_counts

    @property
    def same_data(self) -> Expr:
        is_adjusted = self.curve.totals.weights is not None
        return all_of(self.same_counts, self.inputs.same_base_rate if is_adjusted else TRUE)

    @property
    def same_decision(self) -> Expr:
        return all_of(self.same_data, self.objective.unedited)

    # The cutoff

    @cached_property
    def rules(self) -> Rules | None:
        """Return what writes the rules for a score. Groups have none, because they are named instead."""
        return None if self.groups else Rules(self.model, self.objective.action.rule_names_the_rest)

    @cached_property
    def rule(self) -> Column:
        """Return the rule of each step in words."""
        of_the_rest = self.objective.action.rule_names_the_rest
        if self.word_groups is not None:
            texts = self.word_groups(self.curve.counts.threshold.value, of_the_rest)
            return self.cell_group("The groups that each step selects").typed(
                "Rule", texts, TEXT, "step_rule"
            )
        assert self.rules is not None
        content = Typed(self.rules.at(*self.rule_edges))
        label = "Approve" if of_the_rest else "Rule"
        return Column(label, content, TEXT, name="step_rule" + self.suffix, on_page=False)

    @property
    def rule_edges(self) -> tuple[Floats, Floats]:
        """Return, for each threshold, the last score that its rule must select and the first it must not."""
        tally = self.tally
        return (tally.scores, tally.following) if self.listed is None else self.listed.beside(tally)

    @cached_property
    def audience(self) -> Audience:
        cell_group = self.cell_group("The limits")
        if self.listed is None:
            return Population(self.curve, self.objective, cell_group, self.list_size)
        return self.listed.audience(self, cell_group)

    @cached_property
    def rows_at_threshold(self) -> Expr:
        """Return the rows that a given threshold selects. Another model is cut at the same share."""
        threshold, owner = self.objective.target.threshold, self.threshold_of
        if threshold is None:
            return UNDEFINED
        rows = rows_passing(self.curve, threshold)
        if owner is not None:
            rows = owner.rows_at_threshold / owner.curve.totals.rows * self.curve.totals.rows
        return self.cell_group("The limits").cell(
            "Rows at the threshold", rows, self.curve.count, "threshold_rows"
        )

    def _cutoff(self, audience: Audience, cell_group: CellGroup, vetoed: Expr = FALSE) -> Cutoff:
        return Cutoff(
            self.curve, self.objective, audience, cell_group, self.money, self.rows_at_threshold, vetoed
        )

    @cached_property
    def cutoff(self) -> Cutoff:
        vetoed = FALSE
        if self.lucky_profit is not None:
            vetoed = UNCHANGED.cell(
                "The best profit is only luck at these inputs", self.same_decision, TEXT, "only_luck"
            )
        return self._cutoff(self.audience, self.cell_group("Finding the cutoff"), vetoed)

    @cached_property
    def trial(self) -> Cutoff:
        """Return the cutoff that models are compared by. A list has no outcomes, so that is in the data."""
        if self.listed is None:
            return self.cutoff
        cell_group = CellGroup(self.titled("Finding the cutoff to compare models by"), self.suffix + "_data")
        return self._cutoff(Population(self.curve, self.objective, cell_group, self.list_size), cell_group)

    @cached_property
    def cutoff_rule(self) -> CutoffRule:
        step = self.cutoff.placement.own_position.step
        rule = look_up(self.rule, step)
        if self.groups is not None:  # an edit can change which groups stand at the top
            but = "all but " if self.objective.action.rule_names_the_rest else ""
            by_rank = say("{but}the groups down to step {step} on Groups", but=but, step=WHOLE.spell(step))
            rule = when(self.same_counts, rule, by_rank)
        as_typed = self.rules if self.threshold_of is None else None
        return CutoffRule(self.cutoff, rule, as_typed, self.cell_group("The cutoff as a rule"))

    @cached_property
    def cutoff_is_thin(self) -> bool:
        """Test whether the cutoff rests on few rows of the data, however many it stands for."""
        objective, totals = self.objective, self.curve.totals
        acted_on = objective.action.acted_on(self.cutoff.in_data)
        squares = totals.weighted(POSITIVES, acted_on.responses) + totals.weighted(NEGATIVES, acted_on.others)
        effective = (self.tally.effective(POSITIVES) + self.tally.effective(NEGATIVES)) / sum(
            self.tally.totals
        )
        rows = acted_on.rows.value
        is_few = rows * rows * effective < squares.value * (ENOUGH_ROWS - 1e-9)
        is_sought = objective.priced.value or objective.target.is_rate.value
        return bool(is_sought and rows > 0 and acted_on.depth.value < 1 - 1e-9 and is_few)

    # Other places in the ranking

    @cached_property
    def bins(self) -> Bins:
        nouns = self.words.rows, self.words.positives
        return Bins(self.curve, self.binning, self.cell_group("Where the bins end"), self.money, nouns)

    @cached_property
    def at_depth(self) -> AtDepth:
        return AtDepth(
            self.curve, self.cell_group("At the share tried"), self.inputs.depth_in_use, self.curve.at
        )

    @cached_property
    def grid(self) -> AtDepth:
        """Return the figures at each whole percent, for statistics. No sheet shows them."""
        return AtDepth(self.curve, CellGroup(""), Constant(WHOLE_PERCENTS), self.curve.roughly_at)

    @cached_property
    def points(self) -> Points:
        """Return the points of the charts that show the decision."""
        return self.points_to(Constant(1))

    @cached_property
    def data_points(self) -> Points:
        """Return the points of the charts that show the data, which differ only if there is a list."""
        return self.points if self.listed is None else self._points(self.trial, Constant(1), "in the data")

    def points_to(self, reach: Expr) -> Points:
        cutoff = self.cutoff
        points = self._points(cutoff, reach, "" if isinstance(reach, Constant) else "close up")
        if self.listed is None or not self.objective.hold_back:
            return points
        selected = cutoff.placement.own_position.contacts
        return points.scaled(ratio(cutoff.selection.rows, selected, 1))

    def _points(self, cutoff: Cutoff, reach: Expr, remark: str) -> Points:
        audience, marked = cutoff.audience, cutoff.placement.own_position if self.is_judged else None
        whose = ", ".join(filter(None, (self.name, remark)))
        if isinstance(reach, Constant) and (self.is_live or len(self.curve) <= MOST_STEPS_DRAWN):
            return Points.through_steps(self.curve, audience.running, marked, whose, self.suffix)
        return Points.through_percents(
            self.curve, audience.running, audience.locate, marked, reach, whose, self.suffix
        )

    @cached_property
    def lines(self) -> ReferenceLines:
        return ReferenceLines(self.cell_group("Reference lines"), self.curve.totals.base_rate)

    def matrix_of(self, selection: Selection) -> Confusion[Cell]:
        count = for_counts(selection.responses.value, selection.rows.value)
        return Confusion(Cell, selection.responses, selection.others, self.curve.totals, count)

    # Statistics

    @cached_property
    def quality(self) -> Quality:
        """Return AUC, Gini, KS and average precision. Only the last depends on the base rate."""
        of_all, same = self.counted.statistics, self.same_counts
        auc = statistic(of_all.auc, same)
        return Quality(
            auc, gini_of(auc), statistic(of_all.ks, same), statistic(of_all.average_precision, self.same_data)
        )

    @cached_property
    def ks_peak(self) -> KsPeak:
        table = self.curve.confusion
        assert table is not None
        gaps = np.abs(table.tpr.value - table.fpr.value)
        row = int(np.argmax(gaps >= np.nanmax(gaps) - DRAW))
        columns = (self.curve.counts.threshold, table.support, table.tpr, table.fpr)
        return KsPeak(row + 1, float(gaps[row]), *(float(each.value[row]) for each in columns))

    @property
    def auc_interval(self) -> tuple[float, float]:
        return auc_interval(self.counted.statistics.auc, self.counted.statistics.auc_variance)

    @property
    def bin_edges(self) -> Floats:
        return np.asarray(self.bins.edge.value[self.bins.real_rows])

    @cached_property
    def bin_rates(self) -> Rates:
        return Rates.of_bins(self.tally, self.bin_edges, self.weights)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.counted.slices, self.curve, self.objective)

    @cached_property
    def cutoff_profit_interval(self) -> Floats:
        has_one = self.cutoff.priced.value and not self.cutoff_is_thin
        return self.bootstrap.profit_interval(self.cutoff) if has_one else np.full(2, np.nan)


def gini_of(auc: Expr) -> Expr:
    return 2 * auc - 1


def name_of(keys: Keys) -> str:
    return ", ".join(plain(value, 40) for value in keys.values())


def titled(title: str, keys: Keys) -> str:
    return f"{title}: {name_of(keys)}" if keys else title
