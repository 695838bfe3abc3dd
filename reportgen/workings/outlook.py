"""What to expect of the stop on new rows, and whether that should lead in place of what was measured."""

from collections.abc import Callable
from functools import cached_property

from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import PERCENT, TEXT
from reportgen.formulas.functions import absolute, all_of, fixed, is_number, not_, when
from reportgen.frozen import frozen
from reportgen.workings.decision.optimism import optimism
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection

CLEARLY_LOWER = 0.05


@frozen
class Estimate:
    """A figure as measured on the rows that chose it, and as cross-validated."""

    measured: Expr
    held_out: Expr
    held_out_leads: Expr

    @property
    def leading(self) -> Expr:
        return when(self.held_out_leads, self.held_out, self.measured)


class Outlook:
    """Of a model whose scores were made elsewhere, so that only the stop can flatter."""

    auc_name = "AUC"

    def __init__(self, ranking: Ranking) -> None:
        self._ranking, self._topic = ranking, ranking.topic("On new rows")

    @property
    def auc(self) -> Estimate:
        auc = self._ranking.quality.auc
        return Estimate(auc, auc, Constant(False))

    @property
    def auc_variance(self) -> float:
        """Of the held-out AUC."""
        return self._ranking.counted.statistics.auc_variance

    @cached_property
    def profit(self) -> Estimate:
        measured, expected = self._ranking.stop.profit, self._expected_profit()
        is_lower = when(is_number(expected), expected < measured - CLEARLY_LOWER * absolute(measured), False)
        return Estimate(measured, expected, self._topic.cell("The profit to expect leads", is_lower, TEXT))

    @cached_property
    def profit_is_chance(self) -> Expr:
        """Whether the stop was chosen for a profit that new rows will not give."""
        objective, profit = self._ranking.objective, self.profit
        is_free = all_of(objective.by_profit, not_(objective.target.is_set))
        return when(profit.held_out_leads, all_of(is_free, profit.held_out < 0, profit.measured > 0), False)

    @cached_property
    def selection_is_held_out(self) -> Expr:
        return Constant(False)

    @cached_property
    def selection(self) -> Selection:
        """The stop's, as the report leads with it."""
        return self._leading(self._ranking.stop.selection)

    @cached_property
    def in_data(self) -> Selection:
        return self._leading(self._ranking.stop.in_data)

    @cached_property
    def margin(self) -> Expr:
        """Over the target, among those whom the stop is applied to."""
        objective = self._ranking.objective
        planned = self.selection.each(lambda figure: figure / (1 - objective.hold_back))
        return self._topic.cell("Margin over the target", objective.target.margin(planned), PERCENT)

    @cached_property
    def misses_target(self) -> Expr:
        return all_of(not_(self._ranking.stop.misses_target), self._is_clearly_short(self.margin))

    def curve_to_draw(
        self, figure: Callable[[Selection], Expr], measured: Expr, held_out_leads: Expr
    ) -> Expr:
        """A curve to draw, on the same basis as the point that is marked on it."""
        return measured

    def note_for_tile(self, measured: Readout, usual: Expr | str) -> Expr | str:
        """For a figure of `selection`, given the same one as it was measured."""
        return usual

    def with_caution(self, answer: Expr) -> Expr:
        return answer

    def _expected_profit(self) -> Expr:
        ranking, stop, objective = self._ranking, self._ranking.stop, self._ranking.objective
        luck = optimism(stop, ranking.counted.slices, ranking.topic("Folds that test the stop"))
        acts = objective.action.acted_on(stop.selection).rows > 0
        expected = fixed(stop.profit - when(acts, luck * stop.per_data_row, 0), ranking.same_counts)
        return self._topic.cell("Profit to expect", objective.if_priced(expected), stop.money)

    def _leading(self, measured: Selection) -> Selection:
        return measured

    def _is_clearly_short(self, margin: Expr) -> Expr:
        target = self._ranking.objective.target
        return when(target.is_rate, margin < -CLEARLY_LOWER * target.level - 1e-9, False)
