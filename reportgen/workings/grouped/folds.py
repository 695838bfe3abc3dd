"""This module measures one fold of a grouped ranking, with the order and the cutoff of the other folds."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.counting.folds import Sums
from reportgen.counting.group_counts import two_rows_a_group
from reportgen.counting.memory import whole_tally
from reportgen.counting.statistics import statistics_of
from reportgen.counting.tally import NEGATIVES, POSITIVES, ByClass, Tally
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.cells import UNPLACED
from reportgen.formulas.expression import UNDEFINED, Constant
from reportgen.sample import Floats
from reportgen.workings.counts import counts_of
from reportgen.workings.curve import ThresholdTable
from reportgen.workings.decision.audience import Population, rows_passing
from reportgen.workings.decision.optimism import Costs, at_best
from reportgen.workings.decision.stop import Cutoff
from reportgen.workings.grouped.chain import probability_of, unseen_probability
from reportgen.workings.ranking import Ranking
from reportgen.workings.totals import constant_totals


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
