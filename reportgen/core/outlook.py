"""Works out what to expect of the cutoff next time. These are statistics, so they stay as they were run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import numpy as np

from reportgen.core.actions import Prices
from reportgen.core.cutoff import DRAW, Cutoff
from reportgen.core.objective import RATES, Rate
from reportgen.core.ranking import ENOUGH_ROWS, Ranking
from reportgen.core.resampling import DRAWS, FOLDS, SEED, Draws, held_out_sums
from reportgen.core.statistics import Rates
from reportgen.core.tally import (
    AMOUNT_OF,
    ARMS,
    EXTRA_AMOUNT,
    EXTRA_RESPONSES,
    NEGATIVES,
    POSITIVES,
    REACH,
    Tally,
    distinct,
    has_arm_amounts,
)
from reportgen.core.thinning import spread
from reportgen.core.thresholds import SUMMED, Selection, Totals
from reportgen.dataset import Flags, Floats
from reportgen.formulas.expression import Constant

# How much of the best profit is luck.
# The cutoff and the model are picked on the same rows that measure them, so they fit those rows too well.

SLICES = 150
# The folds choose among fixed depths. Thresholds that were kept for being good would bring their luck along.
CUTS = spread(SLICES)[np.r_[0:10, 11:30:2, 33:SLICES:4]]
REPEATS = 8  # The rows are dealt into folds this many times.
COSTS_PER_DOUBLING = 12


def luck_of_the_cutoff(cutoff: Cutoff, slices: Tally) -> float:
    """Return how much less the best cutoff will earn on new rows than it does in the data."""
    curve, prices, first_and_last = cutoff.curve, cutoff.objective.prices, _allowed_rows(cutoff)
    if len(slices) > len(CUTS):
        weights = curve.totals.class_weights
        places = np.append(CUTS * slices.contacts(weights)[-1], first_and_last)
        slices = slices.take(distinct(slices.locate(places, weights)))
    folds = _folds(slices, curve.totals)
    at_cuts = _is_between(folds.rows.value[0].sum(axis=0), *first_and_last)
    depths = curve.values_from_nobody(lambda top: top.rows)[1]
    at_steps = _is_between(depths, *first_and_last)
    if not (at_cuts.any() and at_steps.any()):
        return 0.0

    costs = Costs(prices, curve.selection.whole)
    held_out = costs.profits(prices.profit(folds).value, prices.charged(folds).value)[..., at_cuts]
    overall = held_out[:, :1].sum(axis=2, keepdims=True)
    earned = at_best(overall - held_out, held_out).sum(axis=2).mean(axis=1)
    best = overall.max(axis=(1, 2, 3))
    lost = np.maximum(best - earned, 0)
    if cutoff.objective.target.option:  # the steps between the first and the last need not all meet it
        return float(np.interp(costs.given, costs.all, lost))

    steps = (curve.values_from_nobody(level)[1][at_steps] for level in (prices.profit, prices.charged))
    profits, charged = steps
    measured = costs.profits(profits, charged).max(axis=1)
    # What the cutoff gains by lying between two cuts is luck too, unless the folds agree on where it lies.
    expected = np.minimum.accumulate(measured - lost - np.clip(measured - best, 0, lost))
    return float(profits.max() - np.interp(-profits.max(), -measured, expected))


class Costs:
    """This is a fixed series of costs, from 0 to just above the one given.

    Cross-validation is noisy, so by chance it can give more at a higher cost. Taking its lowest result over
    these costs keeps the advice from improving as the cost rises.
    """

    def __init__(self, prices: Prices, whole: Selection) -> None:
        self.given = 0.0 if prices.cost is None else float(prices.cost.value)
        self.all = np.array([self.given])
        if self.given > 0 and prices.are_given.value:
            ends = (whole, whole.nobody)
            charged = [prices.charged(each).value for each in ends]
            worth = [prices.profit(end).value + self.given * n for end, n in zip(ends, charged, strict=True)]
            lowest = (float(np.abs(worth).max() / max(charged)) or self.given) / 16
            count = math.ceil(COSTS_PER_DOUBLING * math.log2(max(self.given / lowest, 1))) + 1
            self.all = np.append(0.0, lowest * 2 ** (np.arange(count) / COSTS_PER_DOUBLING))

    def lowest_so_far(self, profits: Floats) -> float:
        """Return the lowest of a profit at each cost, up to the cost given."""
        return float(np.interp(self.given, self.all, np.minimum.accumulate(profits)))

    def profits(self, profit: Floats, charged: Floats) -> Floats:
        """Return the profits at each cost, along a new first axis. `profit` is at the cost given."""
        saved = np.multiply.outer(self.given - self.all, np.broadcast_to(charged, np.shape(profit)))
        return np.asarray(profit + saved)


def at_best(training: Floats, held_out: Floats) -> Floats:
    """Return the held-out profit where the training profit is highest, along the last axis."""
    enough = training.max(axis=-1, keepdims=True) - DRAW * np.abs(training).max()
    return np.take_along_axis(held_out, np.argmax(training >= enough, axis=-1)[..., None], axis=-1)[..., 0]


def luck_of_the_model(profits: Floats, variances: Floats) -> float:
    """Return how much less the model with the best profit will earn for having been picked as the best.

    `variances` holds the variance of the difference between each two models' profits. Folds cannot be dealt
    across models, so they are simulated: noise that is added to four fifths of the rows is missing from the
    other fifth.
    """
    covariance = (variances[:1] + variances[:, :1] - variances) / 2  # of each profit less the first
    sizes, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(np.maximum(sizes, 0)) @ directions.T
    noise = np.random.default_rng(SEED).standard_normal((2 * DRAWS, len(profits))) @ root
    noise, ratio = np.vstack((noise, -noise)), math.sqrt(FOLDS - 1)
    return max(0.0, float(profits.max() - at_best(profits + noise / ratio, profits - noise * ratio).mean()))


def _allowed_rows(cutoff: Cutoff) -> tuple[float, float]:
    """Return the fewest and the most rows of the data that the cutoff could have selected."""
    first, final = cutoff.search.allowed_rows
    if cutoff.audience.is_list and cutoff.is_limited.value:
        final = float(cutoff.rows.value)
    return first, final


def _is_between(rows: Floats, first: float, final: float) -> Flags:
    return (rows >= first * (1 - REACH)) & (rows <= final * (1 + REACH))


def _folds(slices: Tally, totals: Totals) -> Selection:
    """Return each fold's running totals, in arrays by repeat, fold and cut. The first cut selects nobody."""
    dealt = [list(held_out_sums(slices, repeat)) for repeat in range(REPEATS)]
    running = {
        measure: np.insert([[fold[measure] for fold in folds] for folds in dealt], 0, 0, axis=2).cumsum(2)
        for measure in {*SUMMED, *ARMS, *AMOUNT_OF.values()}
        if measure in dealt[0][0]
    }
    if ARMS[0] in running:
        running[EXTRA_RESPONSES] = _extra(running, of_amount=False)
    if has_arm_amounts(running):
        running[EXTRA_AMOUNT] = _extra(running, of_amount=True)
    counted = {measure: Constant(each) for measure, each in running.items() if measure in SUMMED}
    folds = Selection.of_counts(counted, totals)
    return folds.within(folds.each(lambda figure: Constant(figure.value[..., -1:])))


def _extra(running: Mapping[str, Floats], of_amount: bool) -> Floats:
    """Share an experiment's extra responses or amount among the folds, of which one alone may lack an arm."""
    rows = np.sum([running[arm] for arm in ARMS], axis=0)

    def if_all_in_arm(positives: str, negatives: str) -> Floats:
        """Return a fold's part of the total that there would be if every row were in this arm."""
        in_arm, gained = running[positives] + running[negatives], running[positives]
        if of_amount:
            gained = running[AMOUNT_OF[positives]] + running.get(AMOUNT_OF[negatives], 0)
        size = in_arm.sum(axis=1, keepdims=True)
        mean = gained.sum(axis=1, keepdims=True) / size
        return np.asarray(rows * mean + (gained - in_arm * mean) * rows.sum(axis=1, keepdims=True) / size)

    with np.errstate(invalid="ignore", divide="ignore"):
        treated, control = if_all_in_arm(*ARMS[:2]), if_all_in_arm(*ARMS[2:])
    return np.nan_to_num(treated - control)


# Intervals of the rates at the cutoff

PRECISION, BAD_RATE, RECALL = RATES["min_precision"], RATES["max_bad_rate"], RATES["min_recall"]


def rate_interval(ranking: Ranking, rate: Rate, *, next_time: bool = False) -> Floats:
    """Return Wilson's 95% interval for a rate at the cutoff, or NaN where it is a share of no rows.

    With `next_time`, it also allows for chance among the rows that the cutoff is applied to. It always does
    for a list, whose outcomes are still to come.
    """
    cutoff = ranking.cutoff
    selection = (
        cutoff.placement.own_position.select(cutoff.audience.running) if ranking.listed else cutoff.selection
    )
    part, base = float(rate.part(selection).value), float(rate.base(selection).value)
    in_data = float(rate.base(cutoff.in_data).value)
    if not min(base, in_data) > ranking.curve.totals.rounding.value:
        return np.full(2, np.nan)
    if rate in (PRECISION, BAD_RATE):
        rows = _rows_behind_a_rate(ranking, of_the_rest=rate is BAD_RATE)
    else:
        rows = _rows_behind_a_share(ranking, POSITIVES if rate is RECALL else NEGATIVES)
    noise = 1 / rows
    if ranking.listed is not None:
        noise = noise * _unevenness(ranking, of_the_rest=rate is BAD_RATE) + 1 / base
    elif next_time:
        noise += noise / cutoff.audience.scale.value
    with np.errstate(divide="ignore"):
        return np.ravel(Rates(np.array([part / base]), np.divide([1.0], noise)).wilson())


def _rows_behind_a_rate(ranking: Ranking, *, of_the_rest: bool) -> float:
    """Return how many plain, independent rows would measure the positive rate on one side as precisely."""
    tally, top = ranking.tally, ranking.cutoff.in_data
    edges = np.array([top.rows.value, top.whole.rows.value])
    rows = float(Rates.of_bins(tally, edges, ranking.weights).rows[int(of_the_rest)])
    if ranking.curve.totals.weights is None:
        return rows
    # A true base rate fixes both classes' totals, so only the share of each on this side is unsure.
    side = top.rest if of_the_rest else top
    shares = np.array([(side.responses / top.whole.responses).value, (side.others / top.whole.others).value])
    counts = shares * [tally.effective(POSITIVES), tally.effective(NEGATIVES)]
    left = float((1 - shares) @ counts[::-1] / counts.sum())
    if not counts[0]:  # the positives that may have been missed would each have the weight of a positive
        rows *= ranking.weights.negative / ranking.weights.positive
    return rows / left if left > 0 else np.inf


def _rows_behind_a_share(ranking: Ranking, measure: str) -> float:
    """Return how many plain, independent rows would measure the share selected of one class as precisely."""
    slices, rows = ranking.counted.slices, ranking.tally.effective(measure)
    if slices.clusters is None:
        return rows
    ends = slices.contacts(ranking.weights)
    sizes = np.diff(ends, prepend=0.0)
    taken = np.clip((ranking.cutoff.rows.value - (ends - sizes)) / sizes, 0, 1)
    selected, in_all = taken @ slices.clusters[measure], slices.clusters[measure].sum(axis=0)
    share = selected.sum() / in_all.sum()
    variance = np.square(selected - share * in_all).sum() / in_all.sum() ** 2
    return min(rows, float(share * (1 - share) / variance)) if variance > 1e-18 else rows


def _unevenness(ranking: Ranking, *, of_the_rest: bool) -> float:
    """Return how many times the variance grows because the list's scores are not spread like the data's."""
    cutoff, curve = ranking.cutoff, ranking.curve
    ends = np.append(0.0, ranking.counted.slices.contacts(ranking.weights))
    steps = curve.values_from_nobody(lambda top: top.rows)[1]
    listed = np.interp(ends, steps, np.append(0.0, cutoff.audience.running.rows.value)[: len(steps)])
    on_this_side = np.maximum if of_the_rest else np.minimum
    counts = np.diff(on_this_side(listed, cutoff.placement.own_position.contacts.value))
    in_data = (cutoff.in_data.rest if of_the_rest else cutoff.in_data).rows.value
    return float(in_data * np.sum(np.square(counts / counts.sum()) / np.diff(ends)))


# What to expect next time

CLEARLY_LOWER = 0.05
PairedDraws = Mapping[tuple[int, int], Sequence[Draws]]  # by the numbers of two models


class CrossValidated(Protocol):
    """This is what a ranking that was fitted to the data, as groups are, gives on rows held out."""

    auc: float
    auc_variance: float
    lead: float  # how far the order beats random picking, where the measure is not a rate
    lead_variance: float
    gains: Floats  # at each whole percent

    @property
    def profit(self) -> float: ...

    @property
    def ranking_flatters(self) -> bool: ...

    def at(self, depth: float) -> Selection: ...

    def gain_at(self, depth: float) -> float: ...

    def corrected(self, measured: Selection) -> Selection: ...


@dataclass(frozen=True)
class Outlook:
    """These are the figures to expect on new rows. Each is NaN where the run has none."""

    ranking: Ranking
    selection: Selection
    profit: float
    gain: float
    auc: float
    auc_variance: float
    margin: float  # over the target, among the rows that the cutoff is applied to
    profit_is_lower: bool  # than the one measured, by enough for the headline to say so
    gain_is_lower: bool
    profit_is_luck: bool  # the cutoff was chosen for a profit that new rows will not give
    misses_target: bool  # though the data meets it

    @property
    def profit_interval(self) -> Floats:
        """Return the profit's interval. Where much of the profit was luck, its low end leaves that out."""
        luck = self.ranking.cutoff.profit.value - self.profit if self.profit_is_lower else 0.0
        return np.asarray(self.ranking.cutoff_profit_interval - np.array([luck, 0]))

    def rate_interval(self, rate: Rate, *, next_time: bool = False) -> Floats:
        """Return a rate's interval. For groups, it is widened by as much as their own rows flatter them."""
        expected, measured = (
            (rate.part(each) / rate.base(each)).value
            for each in (self.selection, self.ranking.cutoff.selection)
        )
        interval = rate_interval(self.ranking, rate, next_time=next_time)
        return np.asarray(np.clip(interval + np.sort([0, np.nan_to_num(expected - measured)]), 0, 1))


def outlook_of(ranking: Ranking, folds: CrossValidated | None, most_profit: float = np.inf) -> Outlook:
    """Work out what to expect. Groups come with `folds`, because their order was fitted to this data too."""
    cutoff, objective, statistics = ranking.cutoff, ranking.objective, ranking.counted.statistics
    outcome, target = ranking.curve.outcome, objective.target
    measured, selection = float(cutoff.profit.value), cutoff.selection
    auc, auc_variance, profit = statistics.auc, statistics.auc_variance, measured
    if folds is not None:
        auc, auc_variance, selection = folds.auc, folds.auc_variance, folds.corrected(selection)
    # No ranking is needed to select nobody or everyone, so there is no luck in it.
    if objective.priced.value and selection.rows.value > 0 and 0 < cutoff.depth.value < 1 - 1e-9:
        if folds is not None:
            profit = folds.profit
        elif objective.by_profit.value:
            profit -= luck_of_the_cutoff(cutoff, ranking.counted.slices) * cutoff.per_data_row.value
        profit = min(profit, measured, most_profit)
    sought, measured_sought = (float(outcome.sought(each).value) for each in (selection, cutoff.selection))
    margin = float(target.margin(selection.each(lambda figure: figure / (1 - objective.hold_back))).value)
    is_short = target.rate_given is not None and margin < -CLEARLY_LOWER * target.level.value - 1e-9
    may_act_on_nobody = objective.by_profit.value and not target.option
    if objective.action.rule_names_the_rest and objective.has_limit.value:
        may_act_on_nobody = False  # not everyone can be declined
    if may_act_on_nobody and sum(map(ranking.tally.effective, (POSITIVES, NEGATIVES))) < ENOUGH_ROWS:
        may_act_on_nobody, profit = False, max(profit, min(measured, 0))  # too few rows to overrule the count
    return Outlook(
        ranking,
        selection,
        profit,
        float(outcome.gain(selection).value),
        auc,
        auc_variance,
        margin,
        profit_is_lower=bool(profit < measured - CLEARLY_LOWER * abs(measured)),
        gain_is_lower=bool(sought < measured_sought - CLEARLY_LOWER * abs(measured_sought)),
        profit_is_luck=bool(may_act_on_nobody and profit <= 0 < measured),
        misses_target=bool(is_short and not cutoff.misses_target.value and np.isfinite(margin)),
    )


def luck_of_picking(lead: Ranking, rivals: Sequence[Ranking], draws: PairedDraws) -> float:
    """Return the part of the leading model's profit that comes from its being the best of several."""
    variances = np.zeros((len(rivals), len(rivals)))
    for (row, a), (column, b) in combinations(enumerate(rivals), 2):
        first, second = (
            each.bootstrap.drawn_profit(each.trial, drawn)
            for each, drawn in zip((a, b), draws[a.number, b.number], strict=True)
        )
        variances[row, column] = variances[column, row] = np.nanvar(first - second)
    luck = luck_of_the_model(np.array([each.trial.profit.value for each in rivals]), variances)
    return luck * float(lead.cutoff.per_data_row.value / lead.trial.per_data_row.value)
