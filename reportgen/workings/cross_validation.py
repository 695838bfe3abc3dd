"""What a grouped ranking earns on rows that did not produce its probabilities."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.counting.folds import FOLDS, Sums
from reportgen.counting.memory import whole_tally
from reportgen.counting.statistics import statistics_of
from reportgen.counting.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, ByClass, Tally, squared
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, PERCENT, PRECISE, STATISTIC, Format
from reportgen.formulas.functions import absolute, fixed, floor, lesser, look_up, when
from reportgen.sample import Floats, Sample
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.counts import counts_of
from reportgen.workings.curve import Curve
from reportgen.workings.decision.audience import Population
from reportgen.workings.decision.stop import Stop
from reportgen.workings.groups import probability_of, unseen_probability
from reportgen.workings.outcomes.amounts import Amounts
from reportgen.workings.outcomes.responses import Responses
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection
from reportgen.workings.totals import constant_totals

UNPLACED = Topic("")
TOPIC = Topic("Cross-validation")


@dataclass(frozen=True)
class Fold:
    auc: float
    auc_variance: float
    gain: Floats  # at whole percents
    amount: Floats  # the same, per row of the fold
    profit: float


class CrossValidation:
    """The folds' results are averaged. Pooling their scores would compare different scales."""

    def __init__(self, ranking: Ranking, folds: Iterable[tuple[Sums, Sums]]) -> None:
        self._ranking = ranking
        self._folds = [_fold(ranking, training, held_out) for training, held_out in folds]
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

    def _curve(self, label: str, figure: str, format: Format = PERCENT) -> Column:
        content = fixed(self._mean(figure), self._ranking.same_data)
        return self._ranking.topic("Curves").column(label, content, format)

    def _read(self, curve: Expr, depth: Expr) -> Expr:
        percent = lesser(floor(depth * 100), 99)
        start, end = look_up(curve, percent + 1), look_up(curve, percent + 2)
        return fixed(start + (depth * 100 - percent) * (end - start), self._ranking.same_data)

    @cached_property
    def _per_row(self) -> Selection:
        """At whole percents, with responses as a share of all and the amount per row of the data."""
        amount = None
        if self._ranking.curve.amount is not None:
            amount = self._curve("Cross-validated amount, per row", "amount", PRECISE)
        return Selection(self._ranking.grid.depth, self.gains, amount)

    def _in_data(self, per_row: Selection) -> Selection:
        whole = self._ranking.curve.selection.whole
        sums = per_row.each(lambda figure: figure * whole.rows)
        return Selection(sums.rows, per_row.responses * whole.responses, sums.amount, whole)

    @property
    def grid(self) -> Selection:
        return self._in_data(self._per_row)

    @cached_property
    def _at_stop(self) -> Selection:
        stop = self._ranking.stop
        read = self._per_row.each(lambda curve: self._read(curve, stop.depth))
        return self._in_data(read).placed(
            Topic(f"{TOPIC.title}: at the stop").cell, self._ranking.curve.count
        )

    def corrected(self, measured: Selection) -> Selection:
        """A selection at the stop, with only as much of its lead over random picking as holds up."""
        fitted, held_out = self._ranking.stop.in_data, self._at_stop

        def shrunk(figure: Callable[[Selection], Expr]) -> Expr:
            def at_random(selection: Selection) -> Expr:
                return figure(fitted.whole) * selection.rows / fitted.whole.rows

            lead = figure(fitted) - at_random(fitted)
            is_any = absolute(lead) > absolute(figure(fitted.whole)) * 1e-9
            holds = when(is_any, (figure(held_out) - at_random(fitted)) / lead, 1)
            return at_random(measured) + (figure(measured) - at_random(measured)) * holds

        amount = None if measured.amount is None else shrunk(Amounts.gained)
        return Selection(measured.rows, shrunk(Responses.gained), amount, measured.whole)

    @cached_property
    def profit(self) -> Cell:
        """Exact for this run's prices. For others, and for a list, read from the averaged curve."""
        ranking, stop, objective = self._ranking, self._ranking.stop, self._ranking.objective
        profit = objective.prices.profit(self.corrected(stop.selection))
        if not stop.audience.is_list:
            profit = when(objective.unedited, float(self._mean("profit")), profit)
        return TOPIC.cell("Profit", objective.if_priced(fixed(profit, ranking.same_data)), stop.money)

    @property
    def ranking_flatters(self) -> bool:
        """Whether the in-sample AUC is enough above this one to mislead."""
        auc = self._ranking.counted.statistics.auc
        return bool(auc - self.auc.value > max(0.02, min(0.05, (auc - 0.5) / 4)))

    @property
    def flatters(self) -> bool:
        """Whether the AUC does, or the profit by over a third."""
        measured = self._ranking.stop.profit.value
        return self.ranking_flatters or bool(self.profit.value < measured - 0.25 * abs(measured))


def _fold(ranking: Ranking, training: Sums, held_out: Sums) -> Fold:
    true_rate = ranking.inputs.base_rate
    totals = constant_totals(ByClass(training[POSITIVES].sum(), training[NEGATIVES].sum()), true_rate)
    fitted = probability_of(Constant(training[POSITIVES]), Constant(training[NEGATIVES]), totals).value
    probability = np.nan_to_num(fitted, nan=unseen_probability(totals).value)
    tally = _tally(probability, held_out)
    curve = Curve(counts_of(tally, UNPLACED, true_rate))
    along = curve.along(UNPLACED, Constant(WHOLE_PERCENTS) * curve.totals.rows).select(curve.selection)
    gain = curve.outcome.gain(along).value
    amount = gain if along.amount is None else (along.amount / curve.totals.rows).value
    profit = math.nan
    if ranking.stop.priced.value:
        trained = Curve(counts_of(_tally(probability, training), UNPLACED, true_rate))
        profit = _profit(ranking, trained, curve, tally)
    statistics = statistics_of(tally, curve.totals.class_weights, len(tally))
    return Fold(statistics.auc, statistics.auc_variance, gain, amount, profit)


def _profit(ranking: Ranking, trained: Curve, held_out: Curve, tally: Tally) -> float:
    """Choose the stop on the training folds, and apply that rule to the held-out one."""
    objective = ranking.objective
    size = objective.size_for(ranking.curve.totals.rows)
    training, judged = (Population(curve, objective, UNPLACED, size) for curve in (trained, held_out))
    chosen = Stop(trained, objective, training, "", ranking.money)
    rows: Expr = Constant(0.0)
    if chosen.rows.value > 0:
        threshold = chosen.position.after(trained.counts.threshold).value
        better, tied = held_out.contacts.value[tally.passing([np.nextafter(threshold, 2), threshold])]
        rows = lesser(chosen.position.share * (tied - better) + better, judged.rows_allowed)
    return float(objective.prices.profit(judged.selection(held_out.at(UNPLACED, rows))).value)


def _tally(probability: Floats, sums: Sums) -> Tally:
    """Each group as two rows: its positives and its negatives."""
    amount = None
    if AMOUNT in sums:
        amount = np.append(sums[AMOUNT], sums.get(NEGATIVE_AMOUNT, np.zeros(len(probability))))
    squares = [sums[name] for name in map(squared, (POSITIVES, NEGATIVES)) if name in sums]
    sample = Sample(
        (np.tile(probability, 2),),
        (np.repeat([True, False], len(probability)),),
        weight=np.append(sums[POSITIVES], sums[NEGATIVES]),
        weight_squared=np.concatenate(squares) if squares else None,
        amount=amount,
        amount_squared=amount,
        negatives_have_amounts=NEGATIVE_AMOUNT in sums,
    )
    return whole_tally(sample, high_is_best=True)
