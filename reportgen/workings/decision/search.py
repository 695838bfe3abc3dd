"""The search for the stop. Every basis is one search: for the most merit among the rows that are allowed."""

from reportgen.counting.request import NEAR_BEST
from reportgen.counting.tally import REACH
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import UNDEFINED, Expr, RowRange
from reportgen.formulas.formats import PERCENT, PRECISE, TEXT, WHOLE, Format
from reportgen.formulas.functions import (
    absolute,
    all_of,
    any_of,
    greater,
    largest,
    last,
    lesser,
    look_up,
    not_,
    smallest,
    when,
)
from reportgen.workings.curve import Curve, crossing
from reportgen.workings.decision.audience import Audience
from reportgen.workings.decision.objective import Objective

DRAW = 1e-12  # figures this close, for their size, are equal


class Search:
    """A target that cannot be met gives way to the nearest level that can. Of equal stops, the first wins."""

    def __init__(self, curve: Curve, objective: Objective, audience: Audience, title: str, money: Format):
        self._curve, self._objective, self._audience, self._money = curve, objective, audience, money
        self._topic = topic = Topic(title)
        target, rows, everyone = objective.target, curve.contacts, curve.totals.rows
        profits = objective.prices.profit(curve.selection) * audience.scale
        self.profits = Column("Profit", objective.if_priced(profits), money)
        self.margins = Column(
            "Margin over the target", target.margin(curve.selection), PERCENT, on_page=False
        )

        by_depth = when(objective.by_depth, audience.rows_at_depth, everyone)
        aim = when(target.is_threshold, audience.rows_passing(target.level), by_depth)
        end = topic.cell("Deepest it may go, in rows", lesser(audience.rows_searched, aim), curve.count)
        self._end = at_end = audience.locate(Topic(f"{title}: the deepest it may go"), end)
        within = rows <= end * (1 + REACH)
        end_margin = topic.cell(
            "Margin over the target there", target.margin(at_end.select(curve.selection)), PERCENT
        )
        self.shortfall = topic.cell("Shortfall of the nearest", self._shortfall(within, end_margin), PERCENT)
        self.allowed = allowed = within * (self.margins >= self.shortfall - DRAW)

        def merit(profit: Expr, depth: Expr) -> Expr:
            return when(objective.by_profit, profit, depth * target.direction)

        size = when(objective.by_profit, self._size_of_profits(), everyone)
        self.noise = noise = topic.cell("Merits this close are a draw", DRAW * size, PRECISE)
        merits = merit(self.profits, rows)
        self._best = best = topic.cell("Best merit at a threshold", largest(merits, allowed), money)
        step = topic.cell("Its step", smallest(curve.counts.step, allowed * (merits >= best - noise)), WHOLE)
        no_threshold = look_up(self.margins, step + 1) < self.shortfall - DRAW
        end_wins = any_of(no_threshold, merit(at_end.read(self.profits), end) > best + noise)
        found = when(all_of(end_margin >= self.shortfall - DRAW, end_wins), end, look_up(rows, step + 1))
        self.rows = topic.cell("Rows that it selects", lesser(found, audience.rows_allowed), curve.count)

    def _size_of_profits(self) -> Expr:
        stakes = self._objective.prices.magnitude * self._curve.totals.rows * self._audience.scale
        return absolute(RowRange(self.profits, 0)) + absolute(last(self.profits)) + stakes

    def _shortfall(self, within: Expr, end_margin: Expr) -> Expr:
        """0 where the target can be met."""
        target, everyone, end = self._objective.target, self._curve.totals.rows, self._end.contacts
        blank = self._topic.cell(
            "Rows at which there is no rate", target.rows_without_a_rate(everyone), WHOLE
        )

        def has_rate(rows: Expr) -> Expr:
            return absolute(rows - blank) > everyone * REACH

        # A margin is never below -1, and where no row qualifies the largest is 0.
        at_thresholds = largest(self.margins + 2, within * has_rate(self._curve.contacts)) - 2
        widest = greater(at_thresholds, when(any_of(has_rate(end), end <= 0), end_margin, -2))
        return when(target.is_rate, lesser(0, widest), 0)

    def is_limited(self) -> Expr:
        """Whether the budget or the capacity keeps the stop from going further."""
        objective, limit = self._objective, self._audience.rows_allowed
        unlimited = largest(self.profits, self.margins >= self.shortfall - DRAW)
        beyond = when(objective.by_profit, unlimited > self._best + self.noise, False)
        binds = all_of(
            limit < self._curve.totals.rows * (1 - REACH), any_of(beyond, self.rows >= limit * (1 - REACH))
        )
        return self._topic.cell("A limit stops it early", binds, TEXT)

    def best_profit(self) -> Cell:
        """Within the limits, whatever the target."""
        limit = self._audience.rows_allowed
        at_limit = self._audience.locate(Topic(f"{self._topic.title}: the limit"), limit).read(self.profits)
        best = greater(at_limit, largest(self.profits, self._curve.contacts <= limit * (1 + REACH)))
        return self._topic.cell("Best profit within the limits", self._objective.if_priced(best), self._money)

    def near_best(self, profit: Expr) -> tuple[Cell, Cell]:
        """The first and the last depth whose profit is within 5% of the best."""
        curve, profits, steps = self._curve, self.profits, self._curve.counts.step
        applies = all_of(self._objective.by_profit, not_(self._objective.target.is_set), self.rows > 0)

        def cell(label: str, figure: Expr, format: Format) -> Cell:
            return self._topic.cell(label, when(applies, figure, UNDEFINED), format)

        level = cell("Nearly the best profit", profit - (1 - NEAR_BEST) * absolute(profit), self._money)
        first = cell("Row before it is reached", greater(1, smallest(steps, profits >= level)), WHOLE)
        final = largest(steps, (profits >= level) * self.allowed) + 1
        final = cell("Row before it is lost", lesser(final, len(curve) - 1), WHOLE)

        def excess(row: Expr) -> Expr:
            return look_up(profits, row) - level

        shallowest = when(RowRange(profits, 0) >= level, 0, crossing(curve, first, excess))
        at_end = self._end.contacts / curve.totals.rows
        deepest = when(self._end.read(profits) >= level, at_end, crossing(curve, final, excess))
        return cell("Near-best depth from", shallowest, PERCENT), cell("Near-best depth to", deepest, PERCENT)
