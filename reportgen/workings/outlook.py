"""What to expect of the stop on new rows, and whether that should lead in place of what was measured."""

from dataclasses import dataclass, replace

from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import TEXT
from reportgen.formulas.functions import absolute, all_of, any_of, fixed, is_number, not_, when
from reportgen.workings.cross_validation import CrossValidation
from reportgen.workings.decision.optimism import optimism
from reportgen.workings.ranking import Ranking
from reportgen.workings.selection import Selection

CLEARLY_LOWER = 0.05


@dataclass(frozen=True)
class Estimate:
    """A figure as measured on the rows that chose it, and as cross-validated."""

    measured: Expr
    held_out: Expr
    held_out_leads: Expr

    @property
    def leading(self) -> Expr:
        return when(self.held_out_leads, self.held_out, self.measured)


@dataclass(frozen=True)
class Outlook:
    """The selections are the ones to lead with."""

    profit: Estimate
    selection: Selection
    in_data: Selection
    selection_is_held_out: Expr
    profit_is_chance: Expr  # the stop was chosen for a profit that new rows will not give


def outlook_of(ranking: Ranking, folds: CrossValidation | None) -> Outlook:
    """A model's scores were made elsewhere, so only the stop can flatter. Groups' order can too."""
    stop, topic = ranking.stop, ranking.topic("On new rows")
    if folds is None:
        lost = (
            optimism(stop, ranking.counted.slices, ranking.topic("Folds that test the stop"))
            * stop.per_data_row
        )
        lost = when(ranking.objective.action.acted_on(stop.selection).rows > 0, lost, 0)
        expected = ranking.objective.if_priced(fixed(stop.profit - lost, ranking.same_counts))
        profit = _profit(ranking, topic.cell("Profit to expect", expected, stop.money))
        return Outlook(profit, stop.selection, stop.in_data, Constant(False), _is_chance(ranking, profit))
    profit = _profit(ranking, folds.profit)
    flatters = any_of(Constant(folds.ranking_flatters), profit.held_out_leads)
    leads = topic.cell("Cross-validated figures lead", all_of(ranking.same_data, flatters), TEXT)

    def leading(measured: Selection) -> Selection:
        held_out = folds.corrected(measured)
        responses = Estimate(measured.responses, held_out.responses, leads).leading
        return replace(
            measured, responses=topic.cell("Responses to lead with", responses, ranking.curve.count)
        )

    return Outlook(
        profit,
        leading(stop.selection),
        leading(stop.in_data),
        leads,
        _is_chance(ranking, profit),
    )


def _is_chance(ranking: Ranking, profit: Estimate) -> Expr:
    objective = ranking.objective
    is_free = all_of(objective.by_profit, not_(objective.target.is_set))
    return when(profit.held_out_leads, all_of(is_free, profit.held_out < 0, profit.measured > 0), False)


def _profit(ranking: Ranking, expected: Cell) -> Estimate:
    measured = ranking.stop.profit
    is_lower = when(is_number(expected), expected < measured - CLEARLY_LOWER * absolute(measured), False)
    leads = ranking.topic("On new rows").cell("The profit to expect leads", is_lower, TEXT)
    return Estimate(measured, expected, leads)
