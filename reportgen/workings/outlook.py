"""What to expect of the stop on new rows, and whether that should lead in place of what was measured."""

from dataclasses import replace

from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import PERCENT, TEXT
from reportgen.formulas.functions import absolute, all_of, any_of, fixed, is_number, not_, when
from reportgen.frozen import frozen
from reportgen.workings.decision.optimism import optimism
from reportgen.workings.grouped.cross_validation import CrossValidation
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


@frozen
class Outlook:
    """The selections are the ones to lead with."""

    profit: Estimate
    selection: Selection
    in_data: Selection
    selection_is_held_out: Expr
    profit_is_chance: Expr  # the stop was chosen for a profit that new rows will not give
    margin: Expr  # over the target, among those whom the stop is applied to
    misses_target: Expr


def outlook_of(ranking: Ranking, folds: CrossValidation | None) -> Outlook:
    """A model's scores were made elsewhere, so only the stop can flatter. Groups' order can too."""
    stop, topic = ranking.stop, ranking.topic("On new rows")
    profit = _profit(ranking, _less_its_luck(ranking) if folds is None else folds.profit)
    selection, in_data = stop.selection, stop.in_data
    leads: Expr = Constant(False)
    if folds is not None:
        misses = _is_clearly_short(ranking, ranking.objective.target.margin(folds.corrected(in_data)))
        flatters = any_of(Constant(folds.ranking_flatters), profit.held_out_leads, misses)
        leads = topic.cell("Cross-validated figures lead", when(ranking.same_data, flatters, False), TEXT)

        def leading(measured: Selection) -> Selection:
            responses = Estimate(measured.responses, folds.corrected(measured).responses, leads).leading
            return replace(
                measured, responses=topic.cell("Responses to lead with", responses, ranking.curve.count)
            )

        selection, in_data = leading(selection), leading(in_data)
    planned = selection.each(lambda figure: figure / (1 - ranking.objective.hold_back))
    margin = topic.cell("Margin over the target", ranking.objective.target.margin(planned), PERCENT)
    misses_target = all_of(not_(stop.misses_target), _is_clearly_short(ranking, margin))
    return Outlook(profit, selection, in_data, leads, _is_chance(ranking, profit), margin, misses_target)


def _less_its_luck(ranking: Ranking) -> Cell:
    stop, objective = ranking.stop, ranking.objective
    luck = (
        optimism(stop, ranking.counted.slices, ranking.topic("Folds that test the stop")) * stop.per_data_row
    )
    expected = stop.profit - when(objective.action.acted_on(stop.selection).rows > 0, luck, 0)
    content = objective.if_priced(fixed(expected, ranking.same_counts))
    return ranking.topic("On new rows").cell("Profit to expect", content, stop.money)


def _is_clearly_short(ranking: Ranking, margin: Expr) -> Expr:
    target = ranking.objective.target
    return when(target.is_rate, margin < -CLEARLY_LOWER * target.level - 1e-9, False)


def _is_chance(ranking: Ranking, profit: Estimate) -> Expr:
    objective = ranking.objective
    is_free = all_of(objective.by_profit, not_(objective.target.is_set))
    return when(profit.held_out_leads, all_of(is_free, profit.held_out < 0, profit.measured > 0), False)


def _profit(ranking: Ranking, expected: Cell) -> Estimate:
    measured = ranking.stop.profit
    is_lower = when(is_number(expected), expected < measured - CLEARLY_LOWER * absolute(measured), False)
    leads = ranking.topic("On new rows").cell("The profit to expect leads", is_lower, TEXT)
    return Estimate(measured, expected, leads)
