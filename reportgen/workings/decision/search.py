"""This module finds the threshold with the highest profit, among those that are allowed."""

from functools import cached_property

import numpy as np

from reportgen.formulas.cells import CellGroup, Column, ColumnsBeside
from reportgen.formulas.expression import TRUE, Constant, Expr
from reportgen.formulas.formats import PERCENT, PRECISE, TEXT, WHOLE, Format
from reportgen.formulas.functions import (
    all_of,
    any_of,
    greater,
    is_number,
    largest,
    lesser,
    not_,
    smallest,
    total_at,
    when,
)
from reportgen.workings.curve import ThresholdTable
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.targets import RATES
from reportgen.workings.selection import Selection

DRAW = 1e-12  # figures this close, for their size, are equal


class Search:
    """Finds how many rows to select, given the most that may be.

    The candidates are nobody, each threshold that fits, and the limit itself, which can split rows that tie.
    Of equal profits, the fewest rows win. A target that cannot be met gives way to the nearest level that
    can.
    """

    def __init__(
        self,
        curve: ThresholdTable,
        objective: Objective,
        cell_group: CellGroup,
        profits: Column,
        scale: Expr,
        most_rows: Expr,
    ) -> None:
        self._curve, self._objective, self._cell_group = curve, objective, cell_group
        self._profits, self._scale, self._money = profits, scale, profits.format
        self.most_rows = curve.real_cutoff(cell_group, most_rows)
        self._last_step = cell_group.cell(
            "Last step that fits", curve.steps_within(self.most_rows), WHOLE, "last_step"
        )
        at_limit = CellGroup(f"{cell_group.title}, at the limit", cell_group.suffix)
        position = curve.at(at_limit, self.most_rows, "limit")
        self._at_limit = position.select(curve.selection).placed(at_limit, curve.count, "limit")

        self.columns: tuple[Column, ...] = ()  # for the threshold table
        self.shortfall: Expr = Constant(0)  # below 0 where the target cannot be met
        self._allowed = curve.counts.step <= self._last_step
        self._meets_target = self._nobody_is_allowed = self._limit_is_allowed = TRUE
        if objective.target.rate_cells:
            self._add_target()

    def _add_target(self) -> None:
        curve, target, cell_group = self._curve, self._objective.target, self._cell_group
        by_step = ColumnsBeside(cell_group.suffix)
        margins = Column(
            "Margin over the target",
            target.margin(curve.selection, by_step),
            PERCENT,
            name="step_margin" + cell_group.suffix,
            on_page=False,
        )
        at_limit = cell_group.cell(
            "Margin over the target at the limit",
            target.margin(self._at_limit, cell_group),
            PERCENT,
            "limit_margin",
        )
        shortfall = when(target.is_rate, lesser(0, self._widest_margin(margins, at_limit)), 0)
        self.shortfall = cell_group.cell(
            "Shortfall, if the target cannot be met", shortfall, PERCENT, "shortfall"
        )
        enough = cell_group.cell("Margin that is enough", self.shortfall - DRAW, PERCENT, "least_margin")
        self._meets_target = margins >= enough
        is_allowed = when(all_of(self._allowed, self._meets_target), 1, 0)
        allowed = Column("Allowed", is_allowed, WHOLE, name="step_allowed" + cell_group.suffix, on_page=False)
        self.columns, self._allowed = (*by_step.made, margins, allowed), allowed.equals(1)
        self._limit_is_allowed = at_limit >= enough
        nobody = target.allows_nobody(curve.selection.whole, enough)
        self._nobody_is_allowed = cell_group.figure(
            "Selecting nobody meets the target", nobody, TEXT, "nobody_allowed"
        )

    def _widest_margin(self, margins: Column, at_limit: Expr) -> Expr:
        """Return the best margin within the limit, leaving out cutoffs whose rate is a share of no rows."""
        curve, cell_group, target = self._curve, self._cell_group, self._objective.target
        steps, first, final = curve.counts.step, Constant(1), self._last_step
        limit_counts: Expr = TRUE
        if (bad_rate := target.rate_cells.get("max_bad_rate")) is not None:
            some_are_left = cell_group.cell(
                "Most rows that leave some approved",
                curve.totals.rows - 2 * curve.totals.rounding,
                curve.count,
                "nearly_all",
            )
            content = when(is_number(bad_rate), lesser(final, curve.steps_within(some_are_left)), final)
            final = cell_group.cell("Last step that has a rate", content, WHOLE, "last_rated")
            limit_counts = any_of(not_(is_number(bad_rate)), self.most_rows < some_are_left)
        has_rate = steps <= final
        if curve.counts.may_add_nobody:
            has_rate = has_rate * (curve.contacts > 0)
        listed = cell_group.cell(
            "Widest margin at a threshold", when(final >= first, largest(margins, has_rate), -1), PERCENT
        )
        widest = greater(listed, when(limit_counts, at_limit, -1))
        if bad_rate is not None:  # approving everyone has a bad rate too
            everyone = when(is_number(bad_rate), bad_rate - curve.totals.base_rate, -1)
            widest = greater(
                listed,
                when(cell_group.figure("Some are approved at the limit", limit_counts), at_limit, -1),
                cell_group.cell("Margin if everyone is approved", everyone, PERCENT),
            )
        return cell_group.cell("Widest margin", widest, PERCENT)

    def _profit(self, selection: Selection) -> Expr:
        return self._objective.prices.profit(selection, self._cell_group) * self._scale

    def _priced_cell(self, label: str, content: Expr, format: Format, name: str) -> Expr:
        return self._cell_group.cell(label, when(self._objective.priced, content, 0), format, name)

    @cached_property
    def noise(self) -> Expr:
        """Return the difference between two profits that rounding alone can make."""
        prices, profits = self._objective.prices, self._profits
        largest_profit = greater(largest(profits), 0 - smallest(profits))
        size: Expr = self._cell_group.cell(
            "Largest profit or loss", largest_profit, self._money, "profit_size"
        )
        if prices.cells:
            size = size + prices.cells[0] * self._curve.totals.rows * self._scale
        return self._priced_cell("Profits this close count as equal", size / 1e12, PRECISE, "profit_rounding")

    @cached_property
    def _best_listed(self) -> tuple[Expr, Expr]:
        """Return the step with the highest profit, which is 0 for nobody, and that profit."""
        steps, profits, money = self._curve.counts.step, self._profits, self._money
        top = self._cell_group.cell(
            "Highest profit at a threshold", largest(profits, self._allowed), money, "top_profit"
        )
        enough = self._cell_group.cell("The same, less rounding", top - self.noise, money, "near_top")
        first = smallest(steps, self._allowed * (profits >= enough))
        first = self._priced_cell("First step with that profit", first, WHOLE, "top_step")
        of_nobody = self._profit(self._curve.selection.nobody)
        if not isinstance(of_nobody, Constant):
            of_nobody = self._priced_cell("Profit if nobody is selected", of_nobody, money, "nobody_profit")
        step = when(all_of(self._nobody_is_allowed, of_nobody >= enough), 0, first)
        step = self._cell_group.cell("Best step, or 0 for nobody", step, WHOLE, "best_step")
        return step, self._cell_group.cell(
            "Its profit", when(step > 0, top, of_nobody), money, "best_step_profit"
        )

    @cached_property
    def _limit_profit(self) -> Expr:
        return self._priced_cell(
            "Profit at the limit", self._profit(self._at_limit), self._money, "limit_profit"
        )

    @cached_property
    def best_profit(self) -> Expr:
        """Return the highest profit within the limit."""
        return greater(self._best_listed[1], self._limit_profit)

    @cached_property
    def rows(self) -> Expr:
        curve, cell_group, (step, profit) = self._curve, self._cell_group, self._best_listed
        earns_more = self._limit_profit > profit + self.noise
        if self._objective.target.rate_cells:
            earns_more = cell_group.cell(
                "The limit earns more than any threshold", earns_more, TEXT, "limit_pays"
            )
        none_is_allowed = all_of(step.equals(0), not_(self._nobody_is_allowed))
        wins = all_of(self._limit_is_allowed, any_of(earns_more, none_is_allowed))
        wins = cell_group.cell("It is better to go right up to the limit", wins, TEXT, "use_limit")
        by_profit = when(wins, self.most_rows, total_at(curve.contacts, step))
        by_profit = cell_group.cell("Rows with the best profit", by_profit, curve.count, "best_rows")
        return when(self._objective.by_profit, by_profit, self._rows_without_prices())

    def _rows_without_prices(self) -> Expr:
        """Select as many rows as are allowed or, for a recall or a bad rate, as few as meet the target."""
        curve, cell_group, target = self._curve, self._cell_group, self._objective.target
        if not target.rate_cells:
            return self.most_rows
        deepest = when(self._limit_is_allowed, self.most_rows, largest(curve.contacts, self._allowed))
        rows: Expr = cell_group.cell("Most rows that meet the target", deepest, curve.count, "deepest_rows")
        if not all(RATES[option].goes_deepest for option in target.rate_cells):
            step = cell_group.cell(
                "First step that is allowed", smallest(curve.counts.step, self._allowed), WHOLE
            )
            first = when(
                self._nobody_is_allowed, 0, when(step > 0, total_at(curve.contacts, step), self.most_rows)
            )
            first = cell_group.cell("Fewest rows that meet the target", first, curve.count, "fewest_rows")
            rows = when(target.stops_first, first, rows)
        return rows

    @property
    def allowed_rows(self) -> tuple[float, float]:
        """Return the fewest and the most rows that a threshold which is allowed selects, in this run."""
        rows = self._curve.contacts.value[self._allowed.value]
        fewest = 0.0 if self._nobody_is_allowed.value or not len(rows) else float(np.nanmin(rows))
        return fewest, float(np.nanmax(rows, initial=0))

    def pays_to_go_further(self) -> Expr:
        """Test whether a threshold beyond the limit would earn more."""
        unlimited = self._cell_group.cell(
            "Highest profit with no limit",
            largest(self._profits, self._meets_target),
            self._money,
            "free_profit",
        )
        return all_of(self._objective.by_profit, unlimited > self._best_listed[1] + self.noise)
