"""The one stop that the whole report describes, for whatever prices, target and limits are typed."""

from functools import cached_property

from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import PERCENT, TEXT, WHOLE, Format
from reportgen.formulas.functions import all_of, is_number, not_, or_else, when
from reportgen.workings.curve import Curve
from reportgen.workings.decision.audience import Audience
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.search import DRAW, Search
from reportgen.workings.rules import Rules


class Stop:
    """`rows`, `depth`, `position` and `in_data` are in the data; the other figures are the audience's."""

    def __init__(self, curve: Curve, objective: Objective, audience: Audience, title: str, money: Format):
        self.curve, self.objective, self.audience, self.money = curve, objective, audience, money
        self._topic = topic = Topic(title)
        self.search = Search(curve, objective, audience, title, money)
        self.priced, self.profits, self.rows = objective.priced, self.search.profits, self.search.rows
        self.position = audience.locate(Topic(f"{title}: its place"), self.rows)
        self.in_data = self.position.select(curve.selection).placed(
            Topic(f"{title}: in the data").cell, curve.count
        )
        self.selection = audience.selection(self.position).placed(topic.cell, curve.count)
        self.depth = topic.cell("Depth", self.in_data.depth, PERCENT)
        self.profit = topic.cell("Profit", objective.profit(self.selection), money)

    @cached_property
    def per_data_row(self) -> Expr:
        """How many of the audience each row that the stop acts on in the data stands for."""
        acted_on = self.objective.action.acted_on
        return or_else(acted_on(self.selection).rows / acted_on(self.in_data).rows, self.audience.scale)

    @cached_property
    def deepest(self) -> Cell:
        return self._topic.cell(
            "Deepest within the limits", self.audience.rows_allowed / self.curve.totals.rows, PERCENT
        )

    @cached_property
    def is_limited(self) -> Expr:
        return self.search.is_limited()

    @cached_property
    def margin(self) -> Cell:
        """Below 0 where a target on a rate is missed."""
        margin = self.objective.target.margin(self.in_data)
        return self._topic.cell(
            "Margin over the target", when(self.rows > 0, margin, self.search.shortfall), PERCENT
        )

    @cached_property
    def misses_target(self) -> Cell:
        cut_short = self.rows < self.audience.rows_passing(self.objective.target.level) * (1 - DRAW)
        misses = when(self.objective.target.is_threshold, cut_short, self.margin < -DRAW)
        return self._topic.cell("The target is not met", misses, TEXT)

    @cached_property
    def basis(self) -> Expr:
        """What picks the stop, as the `decision` table names it."""
        objective = self.objective
        limit = objective.limit_that_binds(self.selection.whole.rows)
        unpriced = when(all_of(objective.by_depth, not_(self.is_limited)), "depth", limit)
        return when(
            objective.target.is_set, objective.target.option, when(objective.by_profit, "profit", unpriced)
        )

    @cached_property
    def merit(self) -> Cell:
        """What several rankings are compared by. Any stop that meets the target beats any that misses it."""
        gained = self.curve.outcome.gained(self.selection)
        unpriced = when(self.objective.target.direction < 0, 0 - self.selection.rows, gained)
        merit = when(self.margin < -DRAW, (self.margin - 1) * 1e15, when(self.priced, self.profit, unpriced))
        return self._topic.cell("Merit, to compare rankings by", merit, self.money)

    @cached_property
    def near_best(self) -> tuple[Expr, Expr]:
        return (UNDEFINED, UNDEFINED) if self.audience.is_list else self.search.near_best(self.profit)

    @cached_property
    def profit_forgone(self) -> Expr:
        """What the best stop would add to that of a given threshold."""
        if self.audience.is_list:
            return UNDEFINED
        forgone = self.search.best_profit() - self.profit
        return self._topic.cell(
            "Profit forgone", when(self.objective.target.is_threshold, forgone, UNDEFINED), self.money
        )

    @cached_property
    def blanket_profit(self) -> Cell:
        action = self.objective.action
        profit = self.objective.profit(action.blanket(self.selection.whole))
        return self._topic.cell(f"Profit of {action.blanket_policy}", profit, self.money)

    @cached_property
    def break_even_rate(self) -> Cell:
        rate = self.objective.if_priced(self.objective.prices.break_even_rate(self.in_data.whole))
        return self._topic.cell("Break-even rate", rate, self.curve.totals.base_rate.format)

    @cached_property
    def spend(self) -> Expr:
        cost = self.objective.prices.unit_cost
        if cost is None:
            return UNDEFINED
        return self._topic.cell(
            "Spend", when(is_number(cost), self.selection.rows * cost, UNDEFINED), self.money
        )


class Cutoff:
    """The stop as a rule to hand over. A limit can split the rows that share its last score."""

    def __init__(self, stop: Stop, rule: Column, rules: Rules | None, topic: Topic) -> None:
        position, objective, selected = stop.position, stop.objective, stop.selection.rows > 0
        cut = stop.audience.cut(position, rule)
        inside = topic.cell("It falls between two thresholds", all_of(selected, position.splits_a_step), TEXT)
        threshold = when(inside, cut.threshold, position.after(stop.curve.counts.threshold))
        self.threshold = when(selected, threshold, UNDEFINED)
        self.tied = topic.cell("Rows in the tie that it splits", when(inside, cut.tied, 0), WHOLE)
        self.tied_taken = topic.cell("Of those, selected", when(inside, cut.tied_taken, 0), WHOLE)
        words = when(inside, cut.rule, position.after(rule))
        self.is_as_given = all_of(objective.target.is_threshold, not_(stop.misses_target))
        if rules is not None and not rules.model.grades:
            words = when(self.is_as_given, rules.at_level(objective.target.level), words)
        action = objective.action
        if action.rule_names_the_rest:
            words = when(selected, words, "Approve everyone")
        anyone = action.acted_on(stop.selection).rows > stop.selection.whole.rows * DRAW
        self.rule = topic.cell("Rule", when(anyone, words, action.nobody), TEXT)
