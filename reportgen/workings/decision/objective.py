"""A decision's inputs, payoff, constraints and words, in one object that every ranking shares."""

from functools import cached_property

from reportgen.counting.tally import REACH
from reportgen.formulas.cells import Cell, Entry
from reportgen.formulas.expression import UNDEFINED, Constant, Expr
from reportgen.formulas.formats import TEXT, WHOLE, Format
from reportgen.formulas.functions import all_of, any_of, floor, is_number, lesser, not_, or_else, when
from reportgen.formulas.text import joined, say
from reportgen.options.settings import Settings
from reportgen.workings.decision.actions import action_of
from reportgen.workings.decision.targets import Target
from reportgen.workings.inputs import ASSUMPTIONS, Inputs, as_run, input_cell
from reportgen.workings.selection import Selection
from reportgen.workings.words import Words


class Objective:
    def __init__(self, settings: Settings, words: Words, inputs: Inputs) -> None:
        self.inputs = inputs
        self.action = action = action_of(settings, words)
        self.prices = action.prices(settings)
        has_rates = settings.is_labelled and not settings.treatment
        self.target = Target(settings, action.rates if has_rates else ())
        self.budget = input_cell(
            "budget", settings.budget, "Budget", words.money(0), "The most to spend. Empty: no limit."
        )
        self.capacity = input_cell(
            "capacity",
            settings.capacity,
            action.limit_name,
            WHOLE,
            f"The most {action.unit}s. Empty: no limit.",
            Entry("Type a whole number of 0 or more.", whole=True),
        )
        self.population = input_cell(
            "population",
            settings.population,
            "Population",
            WHOLE,
            f"How many {words.rows} this will be applied to. Empty: those in the data.",
            Entry("Type a number above 0.", least=1e-9),
        )
        self._has_list = settings.contacts is not None
        self.hold_back = settings.hold_back or 0.0
        self.priced = ASSUMPTIONS.cell("Prices are given", self.prices.are_given, TEXT, "prices_given")

    @property
    def cells(self) -> tuple[Cell, ...]:
        """What a reader may type. A list has a size of its own."""
        budget = () if self.prices.unit_cost is None else (self.budget,)
        population = () if self._has_list else (self.population,)
        return *self.prices.cells, *self.target.cells, *budget, self.capacity, *population

    def profit(self, selection: Selection) -> Expr:
        return self.if_priced(self.prices.profit(selection))

    def if_priced(self, figure: Expr) -> Expr:
        return when(self.priced, figure, UNDEFINED)

    def size_for(self, rows: Expr) -> Expr:
        """How many rows the figures are scaled to."""
        return rows if self._has_list else when(is_number(self.population), self.population, rows)

    def most_of(self, size: Expr) -> Expr:
        """How many of so many rows the capacity and the budget allow."""
        within_capacity = when(is_number(self.capacity), self.capacity, size)
        return lesser(size, within_capacity, self._affordable(size))

    def _affordable(self, otherwise: Expr) -> Expr:
        if (cost := self.prices.unit_cost) is None:
            return otherwise
        # The nudge keeps 0.3 / 0.1 from being rounded down to 2.
        return or_else(
            when(is_number(self.budget), floor(self.budget / cost * (1 + REACH)), otherwise), otherwise
        )

    def limit_that_binds(self, size: Expr) -> Expr:
        by_budget = all_of(self._has_budget, self._affordable(size * 2) <= self.most_of(size))
        return when(any_of(by_budget, not_(is_number(self.capacity))), "budget", "capacity")

    @property
    def _has_budget(self) -> Expr:
        cost = self.prices.unit_cost
        return Constant(False) if cost is None else all_of(is_number(self.budget), is_number(cost))

    @cached_property
    def has_limit(self) -> Cell:
        given = any_of(is_number(self.capacity), self._has_budget)
        return ASSUMPTIONS.cell("A budget or capacity is given", given, TEXT, "limit_given")

    @cached_property
    def by_depth(self) -> Cell:
        """With prices, a depth is only looked at, unless there is a list to cut at it."""
        typed = is_number(self.inputs.depth)
        sets_it = when(self.priced, typed if self._has_list else False, any_of(typed, not_(self.has_limit)))
        return ASSUMPTIONS.cell(
            "The depth sets the stop", all_of(not_(self.target.is_set), sets_it), TEXT, "by_depth"
        )

    @cached_property
    def by_profit(self) -> Cell:
        seeks = all_of(self.priced, not_(self.target.is_threshold), not_(self.by_depth))
        return ASSUMPTIONS.cell("The stop is the best profit", seeks, TEXT, "by_profit")

    @cached_property
    def decides(self) -> Cell:
        """Otherwise nothing was asked, and the stop is only the default depth to look at."""
        asked = any_of(self.priced, self.target.is_set, self.has_limit, is_number(self.inputs.depth))
        return ASSUMPTIONS.cell("Something sets a stop", asked, TEXT, "has_stop")

    @cached_property
    def compares(self) -> Cell:
        """Without prices a threshold cannot tell rankings apart: it means something else in each."""
        telling = all_of(self.decides, any_of(self.priced, not_(self.target.is_threshold)))
        return ASSUMPTIONS.cell("Rankings are compared at the stop", telling, TEXT)

    @cached_property
    def unedited(self) -> Cell:
        numbers = [self.target.number, *(cell for cell in self.cells if not cell.format.is_text)]
        same_depth = any_of(not_(self.by_depth), self.inputs.same_depth)
        same_basis = self.by_depth if self.by_depth.value else not_(self.by_depth)
        same = all_of(*map(as_run, numbers), same_depth, same_basis)
        return ASSUMPTIONS.cell("Prices, target and limits are as they were run", same, TEXT, "same_decision")

    def statement(self, money: Format) -> Expr:
        """The prices, the target and the limits, in sentences."""

        def given(cell: Cell, words: str, format: Format) -> Expr:
            return when(is_number(cell), say(words, number=format.spell(cell)), "")

        sentences = [when(self.priced, self.prices.statement(), "")]
        if self.target.offers_rates:
            sentences.append(when(self.target.is_rate, say(" The target is {it}.", it=self.target.words), ""))
        if self.prices.unit_cost is not None:
            sentences.append(given(self.budget, " The budget is {number}.", money))
        sentences.append(given(self.capacity, f" At most {{number}} can be {self.action.done}.", WHOLE))
        return joined(*sentences)

    def money(self, words: Words, rows: float, amount: float) -> Format:
        first_price = self.prices.cells[0].value if self.prices.cells else 0
        size = float(self.size_for(Constant(rows)).value)
        return words.money(max(abs(amount), first_price * size if first_price > 0 else 0))
