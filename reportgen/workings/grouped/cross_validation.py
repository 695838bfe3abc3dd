"""What a grouped ranking earns on rows that did not produce its probabilities."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from reportgen.counting.folds import FOLDS, Sums
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import LIFT, PERCENT, PRECISE, STATISTIC, Format
from reportgen.formulas.functions import (
    absolute,
    all_of,
    fixed,
    floor,
    lesser,
    look_up,
    not_,
    or_else,
    sum_of_products,
    total,
    when,
)
from reportgen.sample import Floats
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.grouped.folds import fold_of
from reportgen.workings.outcomes.amounts import Amounts
from reportgen.workings.outcomes.responses import Responses
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection

MOST_STEPS = 1000  # past this, the workbook would be heavier than exact figures for later prices are worth
TOPIC = Topic("Cross-validation")


class CrossValidation:
    """The folds' results are averaged. Pooling their scores would compare different scales."""

    def __init__(self, ranking: Ranking, folds: Iterable[tuple[Sums, Sums]]) -> None:
        self._ranking = ranking
        self._folds = [fold_of(ranking, training, held_out) for training, held_out in folds]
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
            holds = when(is_any, lesser(1, (figure(held_out) - at_random(fitted)) / lead), 1)
            return at_random(measured) + (figure(measured) - at_random(measured)) * holds

        amount = None if measured.amount is None else shrunk(Amounts.gained)
        return Selection(measured.rows, shrunk(Responses.gained), amount, measured.whole)

    @cached_property
    def profit(self) -> Cell:
        """Exact for this run, and for other prices without a target or limit. Otherwise from the mean
        curve."""
        ranking, stop, objective = self._ranking, self._ranking.stop, self._ranking.objective
        profit = objective.prices.profit(self.corrected(stop.selection))
        if not stop.audience.is_list:
            if (
                ranking.curve.amount is None
                and sum(len(fold.pays_above) for fold in self._folds) <= MOST_STEPS
            ):
                is_free = all_of(not_(objective.target.is_set), not_(stop.is_limited))
                profit = when(is_free, objective.prices.profit(self._all_that_pay()), profit)
            profit = when(objective.unedited, float(self._mean("profit")), profit)
        return TOPIC.cell("Profit", objective.if_priced(fixed(profit, ranking.same_data)), stop.money)

    def _all_that_pay(self) -> Selection:
        """Left free, four folds stop after the last group whose probability is above the break-even rate."""
        topic, stop = Topic(f"{TOPIC.title}: the groups of each fold"), self._ranking.stop
        rate, rows, positives = (
            topic.typed(label, np.concatenate([getattr(fold, figure) for fold in self._folds]), Format(6))
            for label, figure in (
                ("Probability in the other folds", "pays_above"),
                ("Share of the fold", "rows"),
                ("Of that, positive", "positives"),
            )
        )
        pays = rate > or_else(stop.break_even_rate * 1, 1) + 1e-12
        selection = Selection(sum_of_products(pays * rows), sum_of_products(pays * positives))
        size = stop.selection.whole.rows / FOLDS
        return selection.within(Selection(total(rows), total(positives))).scaled(size)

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
