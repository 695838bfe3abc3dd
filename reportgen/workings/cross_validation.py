"""What a grouped ranking earns on rows that did not produce its probabilities."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.counting.folds import FOLDS, Sums, folds_of
from reportgen.counting.memory import without_empty_rows
from reportgen.counting.sorting import SortedRows
from reportgen.counting.statistics import statistics_of
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, ByClass, Tally, squared
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, PERCENT, STATISTIC, TEXT
from reportgen.formulas.functions import all_of, fixed, floor, lesser, look_up, when
from reportgen.sample import Floats, Sample
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.counts import counts_of
from reportgen.workings.curve import Curve
from reportgen.workings.groups import probability_of, unseen_probability
from reportgen.workings.ranking import Ranking
from reportgen.workings.stop import Stop
from reportgen.workings.totals import constant_totals

UNPLACED = Topic("")
TOPIC = Topic("Cross-validation")


@dataclass(frozen=True)
class Fold:
    auc: float
    auc_variance: float
    gain: Floats  # at whole percents
    amount_gain: Floats
    profit: float


class CrossValidation:
    """The folds' results are averaged. Pooling their scores would compare different scales."""

    def __init__(self, ranking: Ranking, sums: Sums) -> None:
        self._view = ranking
        self._folds = [_fold(ranking, training, held_out) for training, held_out in folds_of(sums)]
        self.auc = TOPIC.cell("AUC", fixed(self._mean("auc"), ranking.same_counts), STATISTIC)
        # Each row serves to fit and to judge, which on noise doubles the variance of a mean of folds.
        self.auc_variance = 2 * float(self._mean("auc_variance")) / FOLDS
        self.gains = self._curve("Cross-validated gain", "gain")
        lifts = fixed(cumulative_lift(self.gains, ranking.grid.depth), ranking.same_data)
        self.lifts = ranking.topic("Curves").column("Cross-validated lift", lifts, LIFT)
        self.gain = TOPIC.cell(
            "Gain at the chosen depth", self._read(self.gains, ranking.at_depth.depth), PERCENT
        )
        lift = fixed(cumulative_lift(self.gain, ranking.at_depth.depth), ranking.same_data)
        self.lift = TOPIC.cell("Cumulative lift at the chosen depth", lift, LIFT)

    @staticmethod
    def is_possible(ranking: Ranking) -> bool:
        return min(ranking.tally.effective(POSITIVES), ranking.tally.effective(NEGATIVES)) >= FOLDS

    def _mean(self, figure: str) -> Floats:
        return np.asarray(np.mean([getattr(fold, figure) for fold in self._folds], axis=0))[()]

    def _curve(self, label: str, figure: str) -> Column:
        return self._view.topic("Curves").column(
            label, fixed(self._mean(figure), self._view.same_data), PERCENT
        )

    def _read(self, curve: Column, depth: Expr) -> Expr:
        percent = lesser(floor(depth * 100), 99)
        start, end = look_up(curve, percent + 1), look_up(curve, percent + 2)
        return fixed(start + (depth * 100 - percent) * (end - start), self._view.same_data)

    @cached_property
    def gain_at_stop(self) -> Cell:
        stop = self._view.stop
        return TOPIC.cell(
            "Gain at the best stop", stop.if_priced(self._read(self.gains, stop.depth)), PERCENT
        )

    @cached_property
    def profit(self) -> Cell:
        """Exact for this run's prices. For others, read from the averaged curve at the best stop."""
        ranking, stop, totals = self._view, self._view.stop, self._view.curve.totals
        amount = None
        if totals.amount is not None:
            amount = (
                self._read(self._curve("Cross-validated amount gain", "amount_gain"), stop.depth)
                * totals.amount
            )
        estimate = stop.profit_of(self.gain_at_stop * totals.positives, amount, stop.rows)
        profit = when(ranking.inputs.same_money, float(self._mean("profit")), estimate)
        return TOPIC.cell("Profit", stop.if_priced(fixed(profit, ranking.same_data)), stop.money)

    @property
    def ranking_flatters(self) -> bool:
        """Whether the in-sample AUC is enough above this one to mislead."""
        auc = self._view.counted.statistics.auc
        return bool(auc - self.auc.value > max(0.02, min(0.05, (auc - 0.5) / 4)))

    @cached_property
    def profit_flatters(self) -> Cell:
        """Live, because it turns on the prices."""
        stop = self._view.stop
        misleads: Expr = stop.rows > 0
        if not self.ranking_flatters:
            misleads = all_of(misleads, self.profit < 0.75 * stop.profit)
        known = all_of(stop.priced, self._view.same_data)
        return TOPIC.cell("The in-sample profit misleads", when(known, misleads, known), TEXT)

    @property
    def flatters(self) -> bool:
        return self.ranking_flatters or bool(self.profit_flatters.value)


def _fold(ranking: Ranking, training: Sums, held_out: Sums) -> Fold:
    true_rate = ranking.inputs.base_rate
    totals = constant_totals(ByClass(training[POSITIVES].sum(), training[NEGATIVES].sum()), true_rate)
    fitted = probability_of(Constant(training[POSITIVES]), Constant(training[NEGATIVES]), totals).value
    probability = np.nan_to_num(fitted, nan=unseen_probability(totals).value)
    tally = _tally(probability, held_out)
    curve = Curve(counts_of(tally, UNPLACED, true_rate))
    along = curve.along(UNPLACED, Constant(WHOLE_PERCENTS) * curve.totals.rows)
    gain = curve.gain_of(along.read(curve.gained)).value
    amount_gain = gain
    if curve.amount is not None and curve.totals.amount is not None:
        amount_gain = np.nan_to_num((along.read(curve.amount) / curve.totals.amount).value)
    profit = math.nan
    if ranking.stop.priced.value:
        trained = Curve(counts_of(_tally(probability, training), UNPLACED, true_rate))
        profit = _profit(ranking, trained, curve, tally)
    statistics = statistics_of(tally, curve.totals.class_weights, len(tally))
    return Fold(statistics.auc, statistics.auc_variance, gain, amount_gain, profit)


def _profit(ranking: Ranking, trained: Curve, held_out: Curve, tally: Tally) -> float:
    """Choose the stop on the training folds, and apply that rule to the held-out one."""
    chosen, judged = (
        Stop(each, ranking.inputs, "", size=ranking.stop.reach.size) for each in (trained, held_out)
    )
    if chosen.rows.value == 0:
        return 0.0
    threshold = chosen.threshold.value
    better, tied = held_out.contacts.value[tally.passing([np.nextafter(threshold, 2), threshold])]
    contacts = lesser(chosen.position.share * (tied - better) + better, judged.reach.rows_allowed)
    return float(held_out.at(UNPLACED, contacts).read(judged.profits).value)


def _tally(probability: Floats, sums: Sums) -> Tally:
    """Each group as two rows: its positives and its negatives."""
    amount = np.append(sums[AMOUNT], np.zeros(len(probability))) if AMOUNT in sums else None
    squares = [sums[name] for name in map(squared, (POSITIVES, NEGATIVES)) if name in sums]
    sample = Sample(
        (np.tile(probability, 2),),
        (np.repeat([True, False], len(probability)),),
        weight=np.append(sums[POSITIVES], sums[NEGATIVES]),
        weight_squared=np.concatenate(squares) if squares else None,
        amount=amount,
        amount_squared=amount,
    )
    rows = SortedRows(without_empty_rows(sample), 0, high_is_best=True)
    return rows.tally(np.flatnonzero(rows.is_end_of_tie()))
