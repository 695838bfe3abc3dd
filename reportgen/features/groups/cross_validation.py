"""Tests a ranking of groups on rows that did not rank them, and says what to expect next time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.core.curve import ThresholdTable
from reportgen.core.cutoff import Cutoff, Population, rows_passing
from reportgen.core.group_counts import two_rows_a_group
from reportgen.core.outcomes import Amounts, Responses
from reportgen.core.outlook import Costs, CrossValidated, at_best
from reportgen.core.ranking import Ranking
from reportgen.core.resampling import FOLDS, Sums
from reportgen.core.sources import whole_tally
from reportgen.core.statistics import statistics_of
from reportgen.core.study import Study
from reportgen.core.tally import NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.core.thinning import WHOLE_PERCENTS
from reportgen.core.thresholds import Selection, constant_totals, counts_of
from reportgen.dataset import Floats
from reportgen.features.columns import labels
from reportgen.features.contribution import Contribution, LiveFinding
from reportgen.features.groups.calculation import probability_of, unseen_probability
from reportgen.features.summary.findings import is_too_good
from reportgen.formulas.cells import UNPLACED, Column
from reportgen.formulas.expression import UNDEFINED, Constant, Expr
from reportgen.formulas.formats import PERCENT, STATISTIC, Format, show_share
from reportgen.formulas.functions import statistic
from reportgen.report.blocks import EVERYWHERE, Records, Sentence, Table, remark
from reportgen.report.description import Finding, Section

# This module measures one fold of a grouped ranking, with the order and the cutoff of the other folds.


@dataclass(frozen=True)
class Fold:
    auc: float
    auc_variance: float
    gain: Floats  # at whole percents
    amount: Floats  # the same, per row of the fold
    profits: Floats  # at each of the costs


def fold_of(ranking: Ranking, costs: Costs, training: Sums, held_out: Sums) -> Fold:
    true_rate = ranking.inputs.base_rate
    totals = constant_totals(ByClass(training[POSITIVES].sum(), training[NEGATIVES].sum()), true_rate)
    fitted = probability_of(Constant(training[POSITIVES]), Constant(training[NEGATIVES]), totals).value
    probability = np.nan_to_num(fitted, nan=unseen_probability(totals).value)
    tally = _tally(probability, held_out)
    curve = ThresholdTable(counts_of(tally, UNPLACED, true_rate))
    along = curve.at(UNPLACED, Constant(WHOLE_PERCENTS) * curve.totals.rows).select(curve.selection)
    gain = curve.outcome.gain(along).value
    amount = gain if along.amount is None else (along.amount / curve.totals.rows).value
    trained = _tally(probability, training)
    profits = np.full(len(costs.all), np.nan)
    if ranking.cutoff.priced.value:
        profits = _profits(
            ranking, costs, ThresholdTable(counts_of(trained, UNPLACED, true_rate)), curve, tally
        )
    statistics = statistics_of(tally, curve.totals.class_weights, len(tally))
    return Fold(statistics.auc, statistics.auc_variance, gain, amount, profits)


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
    better, tied = (contacts[tally.passing(each)] for each in (np.nextafter(last, 2), last))
    passing = np.where(rows > 0, position.share.value * (tied - better) + better, 0)
    earned = costs.profits(*at(held_out, np.minimum(passing, judged.rows_allowed.value)))
    return np.asarray(at_best(profits, earned) * judged.scale.value)


def _tally(probability: Floats, sums: Sums) -> Tally:
    rows = two_rows_a_group(sums)
    # A fold keeps no squared amounts, and nothing here reads them.
    scored = replace(rows, scores=(np.tile(probability, 2),), amount_squared=rows.amount)
    return whole_tally(scored, high_is_best=True)


# This module measures a ranking of groups on rows that did not produce its probabilities.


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
        self.gains: Floats = np.minimum(self._mean("gain"), ranking.grid.gain.value)  # at whole percents

    @staticmethod
    def is_possible(ranking: Ranking) -> bool:
        return min(ranking.tally.effective(POSITIVES), ranking.tally.effective(NEGATIVES)) >= FOLDS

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

        amount = None
        if measured.amount is not None:
            per_row = np.interp(depth, WHOLE_PERCENTS, self._mean("amount"))
            amount = shrunk(Amounts.gained, per_row * whole.rows.value)
        responses = shrunk(Responses.gained, self.gain_at(depth) * whole.responses.value)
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
        """Test whether the AUC in the data is far enough above the cross-validated one to mislead."""
        auc = self._ranking.counted.statistics.auc
        return bool(auc - self.auc > max(0.02, min(0.05, (auc - 0.5) / 4)))


# This module estimates what groups will give next time, where the data has no holdout of its own.

GUIDE = "Groups look best on the rows that ranked them. This test shows what they would give on other rows."
METHOD = (
    f"The rows are dealt at random into {FOLDS} equal parts. Each part is ranked, and its cutoff is chosen, "
    "with the probabilities of the other parts. The results are then averaged. This is called "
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
    if study.groups.source.searched is None and study.groups.ranked_groups.value > 2:
        text += " Fewer, larger groups would hold up better."
    yield LiveFinding(Finding("overfit", "warning", text), ranking.same_decision)


def _cross_validated(study: Study, folds: CrossValidated) -> Contribution:
    ranking, outlook = study.lead, study.outlook(study.lead)
    depth, gain = float(ranking.at_depth.depth.value), ranking.at_depth.gain.value
    expected = min(folds.gain_at(depth), gain)

    def pair(title: str, next_time: float, measured: float, format: Format, same: Expr) -> Column:
        return Column(title, statistic(np.array([next_time, measured]), same), format)

    columns = [
        labels("Measured on", ["Other rows", "The rows that ranked the groups"]),
        pair("AUC", folds.auc, ranking.quality.auc.value, STATISTIC, ranking.same_counts),
        pair(f"Gain of the top {show_share(depth)}", expected, gain, PERCENT, ranking.same_data),
    ]
    if study.objective.priced.value:
        columns.append(
            pair("Profit", outlook.profit, ranking.cutoff.profit.value, ranking.money, ranking.same_decision)
        )
    background = []
    assert study.groups is not None
    source = study.groups.source
    is_suspect = is_too_good(study, ranking) or bool(source.searched and source.searched.all_positive)
    beats_random = folds.auc > 0.5 + 2 * np.sqrt(folds.auc_variance)
    if beats_random and not (folds.ranking_flatters or source.found_nothing or is_suspect):
        text = (
            "The order of the groups held up when it was tested on rows that had not been used to rank them."
        )
        background.append(Sentence(statistic(text, ranking.same_counts), media=EVERYWHERE))
    curve = {"depth": WHOLE_PERCENTS, "gain": ranking.grid.gain.value, "gain_cross_validated": folds.gains}
    blocks = (Table(tuple(columns), answers=(columns[-1],)), remark(METHOD))
    return Contribution(
        [Section("Next time", "What to expect next time", GUIDE, blocks, sheet="About")],
        [
            Records("summary", ranking.keys, {"auc_cross_validated": folds.auc}),
            Records("chosen_depth", ranking.keys, {"gain_cross_validated": expected}),
            Records("cross_validation", ranking.keys, curve),
        ],
        list(_flattery(study, folds)),
        background=background,
    )
