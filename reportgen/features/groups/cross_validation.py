"""Tests a ranking of groups on rows that did not rank them, and says what to expect next time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.core.curve import ThresholdTable
from reportgen.core.cutoff import Cutoff, Population, rows_passing
from reportgen.core.group_counts import Measure, regrouped, tally_of_groups
from reportgen.core.inputs import capital
from reportgen.core.outcomes import Amounts, Responses
from reportgen.core.outlook import Costs, CrossValidated, at_best
from reportgen.core.ranking import RankedGroups, Ranking
from reportgen.core.resampling import FOLDS, Sums
from reportgen.core.statistics import statistics_of
from reportgen.core.study import Study
from reportgen.core.tally import ARMS, NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.core.thinning import WHOLE_PERCENTS
from reportgen.core.thresholds import Selection, constant_totals, counts_of
from reportgen.dataset import Floats
from reportgen.features.columns import labels
from reportgen.features.contribution import Contribution, LiveFinding
from reportgen.features.groups.calculation import adjusted_sums, decimals_for
from reportgen.features.summary.findings import is_too_good
from reportgen.formulas.cells import UNPLACED, Column
from reportgen.formulas.expression import UNDEFINED, Constant, Expr
from reportgen.formulas.formats import PERCENT, STATISTIC, Format, show_share
from reportgen.formulas.functions import rounded, statistic
from reportgen.report.blocks import EVERYWHERE, Records, Sentence, Table, remark
from reportgen.report.description import Finding, Section

# This part measures one fold of a grouped ranking, with the order and the cutoff of the other folds.


@dataclass(frozen=True)
class Fold:
    auc: float
    auc_variance: float
    # At each whole percent, these say how far the ranking is ahead of picking at random, per row of the fold.
    responses: Floats
    amount: Floats
    lead: float  # see `lead_over_random`
    lead_variance: float
    profits: Floats  # at each of the costs


def fold_of(ranking: Ranking, costs: Costs, training: Sums, held_out: Sums) -> Fold:
    assert ranking.groups is not None
    measure, true_rate = ranking.groups.measure, ranking.inputs.base_rate
    totals = constant_totals(ByClass(training[POSITIVES].sum(), training[NEGATIVES].sum()), true_rate)
    fitted = adjusted_sums(training, totals)
    scores = np.nan_to_num(measure.score(fitted), nan=np.nan_to_num(measure.score(_all_together(fitted))[0]))
    scores = rounded(Constant(scores), decimals_for(measure, training)).value
    trained, tally = (tally_of_groups(scores, sums) for sums in (training, held_out))
    training_curve, curve = (
        ThresholdTable(counts_of(each, UNPLACED, true_rate, labelled=ranking.groups.is_labelled))
        for each in (trained, tally)
    )
    along = curve.at(UNPLACED, Constant(WHOLE_PERCENTS) * curve.totals.rows).select(curve.selection)

    def ahead(running: Expr | None) -> Floats:
        values = np.zeros(len(WHOLE_PERCENTS)) if running is None else running.value
        return np.asarray((values - WHOLE_PERCENTS * values[-1]) / curve.totals.rows.value)

    profits = np.full(len(costs.all), np.nan)
    if ranking.cutoff.priced.value:
        profits = _profits(ranking, costs, training_curve, curve, tally)
    statistics = statistics_of(tally, curve.totals.class_weights, len(tally))
    return Fold(
        statistics.auc,
        statistics.auc_variance,
        ahead(along.responses),
        ahead(along.amount),
        *lead_over_random(measure, scores, held_out),
        profits,
    )


def lead_over_random(measure: Measure, scores: Floats, sums: Sums) -> tuple[float, float]:
    """Return how far groups in the order of `scores` are ahead of random picking, and the variance of that.

    The lead is in the measure's unit per row, averaged over every share selected.
    """
    steps = regrouped(sums, np.unique(scores, return_inverse=True)[1], len(scores))
    figures, rows = measure.score(steps), steps[POSITIVES] + steps[NEGATIVES]
    known = np.isfinite(figures)
    shares = rows[known] / rows[known].sum()
    weights = shares * (shares.cumsum() - shares / 2 - 0.5)
    # A few rows can look steady by chance, so no group counts as steadier than the rows as a whole.
    usual = measure.variance(_all_together(sums)) * rows.sum() / rows[known]
    variances = np.maximum(measure.variance(steps)[known], usual)
    return float(weights @ figures[known]), float(weights**2 @ variances)


def _all_together(sums: Sums) -> Sums:
    return {name: each.sum(keepdims=True) for name, each in sums.items()}


def _profits(
    ranking: Ranking, costs: Costs, trained: ThresholdTable, held_out: ThresholdTable, tally: Tally
) -> Floats:
    """At each cost, choose the cutoff on the training folds and apply that rule to the held-out one."""
    objective, prices = ranking.objective, ranking.objective.prices
    size = objective.size_for(ranking.curve.totals.rows)
    training, judged = (Population(curve, objective, UNPLACED, size) for curve in (trained, held_out))

    def at(curve: ThresholdTable, rows: Floats) -> tuple[Floats, Floats]:
        selection = curve.at(UNPLACED, Constant(rows)).select(curve.selection)
        return prices.profit(selection).value, prices.charged(selection).value

    if objective.by_profit.value and not objective.target.option:
        rows = np.minimum(np.append(0.0, trained.contacts.value), training.rows_allowed.value)
        profits = costs.profits(*at(trained, rows))
    else:
        threshold = objective.target.threshold
        at_threshold = UNDEFINED if threshold is None else rows_passing(trained, threshold)
        chosen = Cutoff(trained, objective, training, UNPLACED, ranking.money, at_threshold)
        rows, profits = np.array([chosen.rows.value]), np.zeros((len(costs.all), 1))
    position = trained.at(UNPLACED, Constant(rows))
    last, contacts = position.after(trained.counts.threshold).value, np.append(0.0, held_out.contacts.value)
    better, tied = (contacts[tally.passing(each)] for each in (np.nextafter(last, np.inf), last))
    passing = np.where(rows > 0, position.share.value * (tied - better) + better, 0)
    earned = costs.profits(*at(held_out, np.minimum(passing, judged.rows_allowed.value)))
    return np.asarray(at_best(profits, earned) * judged.scale.value)


# This part measures a ranking of groups on rows that did not produce its scores.


class CrossValidation:
    """This averages the folds' results. Pooling their scores instead would compare different scales."""

    def __init__(self, ranking: Ranking, folds: Iterable[tuple[Sums, Sums]]) -> None:
        self._ranking = ranking
        self._costs = Costs(ranking.objective.prices, ranking.curve.selection.whole)
        self._folds = [fold_of(ranking, self._costs, training, held_out) for training, held_out in folds]
        # By chance the folds can do better than the data, but new rows cannot be expected to.
        self.auc = min(float(self._mean("auc")), ranking.counted.statistics.auc)
        # Each row serves to fit and to judge, which on noise doubles the variance of a mean of folds.
        self.auc_variance = 2 * float(self._mean("auc_variance")) / FOLDS
        self.lead = float(self._mean("lead"))
        self.lead_variance = 2 * float(self._mean("lead_variance")) / FOLDS
        gains = ranking.curve.outcome.gain(self.at(WHOLE_PERCENTS)).value
        self.gains: Floats = np.minimum(gains, ranking.grid.gain.value)  # at whole percents

    @staticmethod
    def is_possible(ranking: Ranking) -> bool:
        """Test whether every fold can have rows of each class and of each arm."""
        assert ranking.groups is not None
        rows = ranking.tally.effective
        sizes = [rows(POSITIVES), *([rows(NEGATIVES)] if ranking.groups.is_labelled else [])]
        if ranking.groups.measure.is_uplift:
            sizes += [max(map(rows, arm)) for arm in (ARMS[:2], ARMS[2:])]
        return min(sizes) >= FOLDS

    def at(self, depth: Floats | float) -> Selection:
        """Return what the top share of the data would give if other rows had ranked the groups."""
        whole = self._ranking.curve.selection.whole

        def expected(of_all: Expr, figure: str) -> Expr:
            ahead = np.interp(depth, WHOLE_PERCENTS, self._mean(figure))
            return Constant(of_all.value * depth + ahead * whole.rows.value)

        amount = None if whole.amount is None else expected(whole.amount, "amount")
        rows = Constant(whole.rows.value * depth)
        return Selection(rows, expected(whole.responses, "responses"), amount, whole)

    def _mean(self, figure: str) -> Floats:
        return np.asarray(np.mean([getattr(fold, figure) for fold in self._folds], axis=0))[()]

    def gain_at(self, depth: float) -> float:
        return float(np.interp(depth, WHOLE_PERCENTS, self.gains))

    def corrected(self, measured: Selection) -> Selection:
        """Return a selection at the cutoff, with only as much of its lead over random picking as holds up."""
        fitted, depth = self._ranking.cutoff.in_data, float(self._ranking.cutoff.depth.value)
        whole = fitted.whole

        def shrunk(figure: Callable[[Selection], Expr], held_out: float) -> Expr:
            per_row = figure(whole).value / whole.rows.value
            lead = figure(fitted).value - per_row * fitted.rows.value
            has_lead = abs(lead) > abs(figure(whole).value) * 1e-9
            holds = min(1, (held_out - per_row * fitted.rows.value) / lead) if has_lead else 1
            at_random = per_row * measured.rows.value
            return Constant(at_random + (figure(measured).value - at_random) * holds)

        expected = self.at(depth)
        amount = None if expected.amount is None else shrunk(Amounts.gained, expected.amount.value)
        responses = shrunk(Responses.gained, expected.responses.value)
        return Selection(measured.rows, responses, amount, measured.whole)

    @cached_property
    def profit(self) -> float:
        cutoff, in_data = self._ranking.cutoff, self._costs.lowest_so_far(self._mean("profits"))
        if not cutoff.audience.is_list:
            return in_data
        on_the_list = float(cutoff.objective.profit(self.corrected(cutoff.selection)).value)
        is_luck = in_data <= 0 and cutoff.objective.by_profit.value and not cutoff.objective.target.option
        return min(on_the_list, 0) if is_luck else on_the_list

    @property
    def ranking_flatters(self) -> bool:
        """Test whether the order does so much better in the data than in the folds that it would mislead."""
        group_table = self._ranking.groups
        if group_table is not None and not group_table.measure.is_rate:
            measured, _ = lead_over_random(
                group_table.measure, group_table.scores[:-1], group_table.source.by_split[None]
            )
            return self.lead < 0.75 * measured
        auc = self._ranking.counted.statistics.auc
        return bool(auc - self.auc > max(0.02, min(0.05, (auc - 0.5) / 4)))


# This part estimates what groups will give next time, where the data has no holdout of its own.

GUIDE = "Groups look best on the rows that ranked them. This test shows what they would give on other rows."
METHOD = (
    f"The rows are dealt at random into {FOLDS} equal parts. Each part is ranked, and its cutoff is chosen, "
    "with the results of the other parts. The results are then averaged. This is called "
    "cross-validation."
)


def held_out(study: Study) -> Contribution:
    if study.cross_validation is not None:
        return _cross_validated(study, study.cross_validation)
    text = (
        f"The groups were ranked on these same {study.words.rows}, so they will do worse next time. There is "
        "too little data to say by how much."
    )
    return Contribution(sentences=[Sentence(Constant(text), media=EVERYWHERE)])


def order_holds_up(study: Study, group_table: RankedGroups) -> bool:
    """Test whether the order clearly beats random picking on rows that did not produce it."""
    folds = study.cross_validation
    if study.lead.split is not None:
        holdout = group_table.source.by_split[study.lead.split]
        lead, variance = lead_over_random(group_table.measure, group_table.scores[:-1], holdout)
    elif folds is None:
        return False
    elif group_table.measure.is_rate:
        lead, variance = folds.auc - 0.5, folds.auc_variance
    else:
        lead, variance = folds.lead, folds.lead_variance
    return bool(lead > 2 * np.sqrt(variance))


def _flattery(study: Study, folds: CrossValidated) -> Iterator[LiveFinding]:
    """Warn only where the groups decide something. Advice to select nobody or everyone does not rest on
    them.
    """
    ranking, outlook = study.lead, study.outlook(study.lead)
    measured = ranking.cutoff.profit.value
    flatters = folds.ranking_flatters or outlook.profit < measured - 0.25 * abs(measured)
    if not flatters or not 0 < ranking.cutoff.depth.value < 1 - 1e-9:
        return
    assert study.groups is not None
    text = "These groups will probably do worse next time than they did here."
    were_given = study.groups.source.searched is None
    if were_given and study.groups.ranked_groups.value > 2:
        text += " Fewer, larger groups would hold up better."
    # The search has already chosen the groups that hold up best, so the reader has nothing to change.
    yield LiveFinding(Finding("overfit", "warning" if were_given else "note", text), ranking.same_decision)


def _cross_validated(study: Study, folds: CrossValidated) -> Contribution:
    assert study.groups is not None
    ranking, outlook = study.lead, study.outlook(study.lead)
    depth, gain = float(ranking.at_depth.depth.value), ranking.at_depth.gain.value
    expected = min(folds.gain_at(depth), gain)

    def pair(title: str, next_time: float, measured: float, format: Format, same: Expr) -> Column:
        return Column(title, statistic(np.array([next_time, measured]), same), format)

    columns = [labels("Measured on", ["Other rows", "The rows that ranked the groups"])]
    outcome, top = ranking.curve.outcome, f"the top {show_share(depth)}"
    if study.is_ranked_by_rate:
        columns.append(pair("AUC", folds.auc, ranking.quality.auc.value, STATISTIC, ranking.same_counts))
    if outcome.has_lift:
        columns.append(pair(f"Gain of {top}", expected, gain, PERCENT, ranking.same_data))
    else:
        next_time, measured = (
            outcome.sought(each).value for each in (folds.at(depth), ranking.at_depth.selection)
        )
        noun = study.words.amount or study.words.positives
        title = f"{capital(outcome.extra + noun)} in {top}"
        next_time = (max if study.groups.measure.lowest_first else min)(next_time, measured)
        columns.append(pair(title, next_time, measured, ranking.curve.count, ranking.same_data))
    if study.objective.priced.value:
        columns.append(
            pair("Profit", outlook.profit, ranking.cutoff.profit.value, ranking.money, ranking.same_decision)
        )
    background = []
    source = study.groups.source
    is_suspect = is_too_good(study, ranking) or bool(source.searched and source.searched.all_positive)
    beats_random = order_holds_up(study, study.groups)
    flattery = list(_flattery(study, folds))
    if beats_random and not (flattery or folds.ranking_flatters or source.found_nothing or is_suspect):
        text = (
            "The order of the groups held up when it was tested on rows that had not been used to rank them."
        )
        background.append(Sentence(statistic(text, ranking.same_counts), media=EVERYWHERE))
    summary = {"auc_cross_validated": folds.auc} if study.is_ranked_by_rate else {}
    curve = {"depth": WHOLE_PERCENTS, "gain": ranking.grid.gain.value, "gain_cross_validated": folds.gains}
    blocks = (Table(tuple(columns), answers=(columns[-1],)), remark(METHOD))
    return Contribution(
        [Section("Next time", "What to expect next time", GUIDE, blocks, sheet="About")],
        [
            Records("summary", ranking.keys, summary),
            Records("chosen_depth", ranking.keys, {"gain_cross_validated": expected}),
            Records("cross_validation", ranking.keys, curve),
        ],
        flattery,
        background=background,
    )
