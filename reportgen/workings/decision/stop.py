"""This module finds the one cutoff that the report describes, for whatever inputs are typed."""

from functools import cached_property

import numpy as np

from reportgen.counting.request import NEAR_BEST
from reportgen.formulas.cells import CellGroup, Column, ColumnsBeside
from reportgen.formulas.expression import FALSE, UNDEFINED, Constant, Expr
from reportgen.formulas.formats import PERCENT, TEXT, Format
from reportgen.formulas.functions import all_of, is_number, not_, ratio, when
from reportgen.workings.curve import ThresholdTable, crossing
from reportgen.workings.decision.audience import Audience, Population
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.search import DRAW, Search
from reportgen.workings.rules import Rules


class Cutoff:
    """This is where the cutoff lies, and what it earns.

    `rows`, `depth`, `position` and `in_data` describe the data, and `selection` and `profit` the audience.
    `at_threshold` is the rows of the data that a given threshold selects. While `vetoed` holds, nobody is
    acted on, because the best profit is only luck.
    """

    def __init__(
        self,
        curve: ThresholdTable,
        objective: Objective,
        audience: Audience,
        cell_group: CellGroup,
        money: Format,
        at_threshold: Expr = UNDEFINED,
        vetoed: Expr = FALSE,
    ) -> None:
        self.curve, self.objective, self.audience, self.money = curve, objective, audience, money
        self._cell_group = CellGroup(cell_group.title.replace("Finding the", "The"), cell_group.suffix)
        self.priced, self._at_threshold, self.vetoed = objective.priced, at_threshold, vetoed
        parts = ColumnsBeside(cell_group.suffix)
        profits = objective.if_priced(objective.prices.profit(curve.selection, parts) * audience.scale)
        self.profits = Column("Profit", profits, money, name="step_profit" + cell_group.suffix)
        self.placement = placement = audience.place(cell_group, self.profits, at_threshold, vetoed)
        self.search, self.position, self.is_limited = (
            placement.search,
            placement.position,
            placement.is_limited,
        )
        self.in_data, self.selection, self.rows = (
            placement.in_data,
            placement.selection,
            placement.in_data.rows,
        )
        self.depth = self._cell_group.cell("Share of the data", self.in_data.depth, PERCENT)
        profit = objective.if_priced(objective.prices.profit(self.selection, self._cell_group))
        self.profit = self._cell_group.cell("Profit", profit, money, "cutoff_profit")
        self.columns = (*parts.made, self.profits, *self.search.columns)  # for the threshold table

    @cached_property
    def per_data_row(self) -> Expr:
        """Return how many of the audience each row that is acted on in the data stands for."""
        acted_on = self.objective.action.acted_on
        return ratio(acted_on(self.selection).rows, acted_on(self.in_data).rows, self.audience.scale)

    @cached_property
    def margin(self) -> Expr:
        """Return by how much a target on a rate is beaten. It is below 0 where the target is missed."""
        margin = self._cell_group.figure(
            "Margin over the target", self.objective.target.margin(self.in_data, self._cell_group), PERCENT
        )
        return self._cell_group.figure(
            "The same, if anyone is selected", when(self.rows > 0, margin, self.search.shortfall), PERCENT
        )

    @cached_property
    def misses_target(self) -> Expr:
        target, rounding = self.objective.target, self.curve.totals.rounding
        cut_short = all_of(self.is_limited, self.rows < self._at_threshold - rounding)
        misses = when(target.is_threshold, cut_short, self.margin < -DRAW)
        return self._cell_group.figure("The target is not met", misses, TEXT, "misses_target")

    @property
    def basis(self) -> str:
        """Name what sets the cutoff in this run, as the `decision` table does."""
        objective = self.objective
        if objective.target.option or objective.by_profit.value:
            return objective.target.option or "profit"
        by_share = objective.by_depth.value and not self.is_limited.value
        return "depth" if by_share else str(objective.limit_that_binds().value)

    @cached_property
    def merit(self) -> Expr:
        """Return what rankings are compared by. Any cutoff that meets the target beats any that misses it."""
        gained = self.curve.outcome.gained(self.selection)
        unpriced = when(self.objective.target.stops_first, 0 - self.selection.rows, gained)
        merit = self._cell_group.figure(
            "Result, to compare rankings by", when(self.priced, self.profit, unpriced), self.money
        )
        merit = when(self.margin < -DRAW, (self.margin - 1) * 1e15, merit)
        return self._cell_group.figure("The same, or far less if it misses the target", merit, self.money)

    @cached_property
    def near_best(self) -> tuple[float, float]:
        """Return the first and the last depth whose profit is within 5% of the best, in this run."""
        objective, profit = self.objective, float(self.profit.value)
        if (
            self.audience.is_list
            or objective.target.option
            or not (objective.by_profit.value and self.rows.value > 0)
        ):
            return np.nan, np.nan
        level = profit - (1 - NEAR_BEST) * abs(profit)
        depths, excess = self.curve.values_from_nobody(
            lambda top: objective.prices.profit(top) * self.audience.scale - level
        )
        end = float(self.search.most_rows.value / self.curve.totals.rows.value)
        first = int(np.argmax(excess >= 0))
        start = 0.0 if first == 0 else crossing(depths, excess, first - 1)
        if np.interp(end, depths, excess) >= 0:
            return start, end
        return start, crossing(depths, excess, int(np.flatnonzero((excess >= 0) & (depths <= end))[-1]))

    @cached_property
    def profit_forgone(self) -> Expr:
        """Return what the best cutoff within the limits would add to the profit of a given threshold."""
        audience, target = self.audience, self.objective.target
        if target.threshold is None or not isinstance(audience, Population):
            return UNDEFINED
        cell_group = CellGroup(
            f"{self._cell_group.title}: the best one instead", self._cell_group.suffix + "_free"
        )
        best = Search(
            self.curve, self.objective, cell_group, self.profits, audience.scale, audience.rows_allowed
        )
        applies = all_of(self.priced, target.is_threshold)
        return cell_group.cell(
            "Profit that it would add", when(applies, best.best_profit - self.profit, UNDEFINED), self.money
        )

    @property
    def blanket_profit(self) -> Expr:
        return self.objective.profit(self.objective.action.blanket(self.selection.whole))


def spend_on(objective: Objective, rows: Expr) -> Expr:
    cost = objective.prices.unit_cost
    return UNDEFINED if cost is None else when(is_number(cost), rows * cost, UNDEFINED)


class CutoffRule:
    """This states the cutoff as a rule to hand over. A limit can split the rows that share its last score."""

    def __init__(
        self, cutoff: Cutoff, rule_at_step: Expr, as_typed: Rules | None, cell_group: CellGroup
    ) -> None:
        objective, action, selected = cutoff.objective, cutoff.objective.action, cutoff.selection.rows > 0
        cut = cutoff.audience.cut(cell_group, cutoff.placement, rule_at_step)
        scores = cutoff.curve.counts.threshold.format
        self.threshold = when(
            selected, cell_group.figure("Last score selected", cut.threshold, scores), UNDEFINED
        )
        self.tied, self.tied_taken, words = cut.tied, cut.tied_taken, cut.rule
        self.is_as_given: Expr = FALSE
        if (threshold := objective.target.threshold) is not None and as_typed is not None:
            self.is_as_given = all_of(is_number(threshold), not_(cutoff.misses_target))
            if not as_typed.model.grades:
                words = when(self.is_as_given, as_typed.at_level(threshold), words)
        if action.rule_names_the_rest:
            words = when(selected, words, "Approve everyone")
        anyone = action.acted_on(cutoff.selection).rows > stop.curve.totals.rounding
        self.rule = when(anyone, words, Constant(action.nobody))
