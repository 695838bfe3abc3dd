"""The best place to stop, for whatever prices and limits are typed."""

from functools import cached_property

from reportgen.counting.tally import REACH
from reportgen.counting.thinning import NEAR_BEST
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import PERCENT, PRECISE, TEXT, WHOLE, Format
from reportgen.formulas.functions import (
    absolute,
    all_of,
    floor,
    greater,
    is_number,
    largest,
    last,
    lesser,
    look_up,
    or_else,
    smallest,
    when,
)
from reportgen.workings.curve import Curve, crossing
from reportgen.workings.inputs import Inputs

DRAW = 1e-12


class Reach:
    """How long the list is, and how far down it the budget and the capacity allow."""

    def __init__(self, topic: Topic, inputs: Inputs, rows: Expr, size: Expr | None = None) -> None:
        given = when(is_number(inputs.population), inputs.population, rows)
        self.size = topic.cell("Size of the list", given if size is None else size, WHOLE, "list_size")
        self.scale = topic.cell(
            "List rows per row given", or_else(self.size / rows, 1), PRECISE, "list_scale"
        )
        capacity = when(is_number(inputs.capacity), inputs.capacity, self.size)
        # The nudge keeps 0.3 / 0.1 from being rounded down to 2.
        affordable = when(
            is_number(inputs.budget), floor(inputs.budget / inputs.cost * (1 + REACH)), self.size
        )
        most = topic.cell("Most contacts", lesser(self.size, capacity, or_else(affordable, self.size)), WHOLE)
        self.rows_allowed = topic.cell("Most contacts, in rows given", most / self.scale, WHOLE)


class Stop:
    """Contacts and money are on the scale of the list; `rows` is on the scale of the data."""

    def __init__(
        self, curve: Curve, inputs: Inputs, title: str, money: Format = WHOLE, size: Expr | None = None
    ) -> None:
        self.curve, self.inputs, self.money = curve, inputs, money
        self._title, self._topic = title, Topic(title)
        self.reach = Reach(self._topic, inputs, curve.totals.rows, size)
        has_prices = [is_number(inputs.cost), *([is_number(inputs.value)] if curve.amount is None else [])]
        self.priced = self._topic.cell("Prices are given", all_of(*has_prices), TEXT, "prices_given")
        profit = self.profit_of(curve.responses, curve.amount, curve.contacts)
        self.profits = Column("Profit", self.if_priced(profit), self.money, on_page=bool(self.priced.value))
        self._search()
        self._follow()

    def profit_of(self, responses: Expr | None, amount: Expr | None, contacts: Expr) -> Expr:
        value = self.inputs.value
        if responses is None or amount is None:
            earned = amount if responses is None else responses * value
            assert earned is not None
        else:
            earned = when(is_number(value), responses * value, amount)
        return (earned - contacts * self.inputs.cost) * self.reach.scale

    def if_priced(self, figure: Expr) -> Expr:
        return when(self.priced, figure, UNDEFINED)

    def _cell(self, label: str, figure: Expr, format: Format) -> Cell:
        return self._topic.cell(label, self.if_priced(figure), format)

    def _search(self) -> None:
        curve, profits, limit = self.curve, self.profits, self.reach.rows_allowed
        self.everyone = self._cell("Profit of contacting everyone", last(profits), self.money)
        spend = self.reach.size * self.inputs.cost
        noise = self._cell("Profits this close are a draw", DRAW * (absolute(self.everyone) + spend), PRECISE)
        self._allowed = curve.contacts <= limit * (1 + REACH)
        best = self._cell("Best profit at a threshold", largest(profits, self._allowed), self.money)
        step = self._cell("Its step", smallest(curve.counts.step, profits >= best - noise), WHOLE)
        self.is_limited = self._topic.cell(
            "A limit stops it early", when(self.priced, largest(profits) > best + noise, self.priced), TEXT
        )
        self.at_limit = at_limit = curve.at(Topic(f"{self._title}: the limit"), limit)
        self._at_limit = self._cell("Profit at the limit", at_limit.read(profits), self.money)
        rows = when(self._at_limit > best + noise, limit, look_up(curve.contacts, step + 1))
        self.rows = self._cell("Rows given that it selects", rows, curve.count)
        self.position = curve.at(Topic(f"{self._title}: its place"), self.rows)
        self.profit = self._cell("Profit", self.position.read(profits), self.money)
        self.depth = self._cell("Depth", self.rows / curve.totals.rows, PERCENT)
        self.contacts = self._cell("Contacts", self.rows * self.reach.scale, WHOLE)

    def _follow(self) -> None:
        curve, position, scale = self.curve, self.position, self.reach.scale
        gained = position.read(curve.gained)
        self.gained = self._cell("Gained", gained * scale, curve.gained.format)
        self.gain = self._cell("Gain", curve.gain_of(gained), PERCENT)
        self.spend = self._cell("Spend", self.contacts * self.inputs.cost, self.money)
        self.return_on_spend = self.if_priced(self.profit / self.spend)
        self.threshold = self.if_priced(
            when(self.rows > 0, position.after(curve.counts.threshold), UNDEFINED)
        )
        tied = when(all_of(self.rows > 0, position.splits_a_step), position.across(curve.contacts) * scale, 0)
        self.tied = self._cell("Rows in the tie that a limit splits", tied, WHOLE)
        self.tied_taken = self._cell("Of those, taken", self.tied * position.share, WHOLE)

    @property
    def break_even_rate(self) -> Expr:
        value: Expr = self.inputs.value
        if self.curve.totals.amount is not None:
            value = when(is_number(value), value, self.curve.totals.amount / self.curve.totals.positives)
        return self.if_priced(self.inputs.cost / value)

    @cached_property
    def near_best(self) -> tuple[Cell, Cell]:
        """The first and the last depth whose profit is within 5% of the best."""
        curve, profits, steps = self.curve, self.profits, self.curve.counts.step
        level = self._cell("Nearly the best profit", self.profit * NEAR_BEST, self.money)
        first = self._cell("Row before it is reached", greater(1, smallest(steps, profits >= level)), WHOLE)
        final = largest(steps, (profits >= level) * self._allowed) + 1
        final = self._cell("Row before it is lost", lesser(final, len(curve) - 1), WHOLE)

        def excess(row: Expr) -> Expr:
            return look_up(profits, row) - level

        deepest = when(
            self._at_limit >= level,
            self.reach.rows_allowed / curve.totals.rows,
            crossing(curve, final, excess),
        )
        pays = self.rows > 0
        return (
            self._cell(
                "Near-best depth from", when(pays, crossing(curve, first, excess), UNDEFINED), PERCENT
            ),
            self._cell("Near-best depth to", when(pays, deepest, UNDEFINED), PERCENT),
        )
