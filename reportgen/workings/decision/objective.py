"""An objective holds a decision's action, prices, target and limits. Every ranking shares one."""

from functools import cached_property

from reportgen.formulas.cells import UNPLACED, Cell, CellGroup, Entry
from reportgen.formulas.expression import FALSE, UNDEFINED, Constant, Expr
from reportgen.formulas.formats import TEXT, WHOLE, Format
from reportgen.formulas.functions import (
    all_of,
    any_of,
    floor,
    is_number,
    lesser,
    not_,
    number_or,
    rounded,
    when,
)
from reportgen.formulas.text import joined, say
from reportgen.options.settings import Settings
from reportgen.workings.decision.actions import action_of
from reportgen.workings.decision.targets import Target
from reportgen.workings.inputs import ASSUMPTIONS, UNCHANGED, Inputs, input_cell, is_unchanged
from reportgen.workings.selection import Selection
from reportgen.workings.words import Words


class Objective:
    def __init__(self, settings: Settings, words: Words, inputs: Inputs) -> None:
        self.inputs = inputs
        self.action = action = action_of(settings, words)
        self.prices = action.prices(settings)
        has_rates = settings.is_labelled and not settings.treatment
        self.target = Target(settings, words, action.usual_targets if has_rates else ())
        self.budget = self.population = None
        if self.prices.unit_cost is not None:
            note = "The most to spend. Empty: no limit."
            self.budget = input_cell("budget", settings.budget, "Budget", words.money(0), note)
        self.capacity = input_cell(
            "capacity",
            settings.capacity,
            action.limit_name,
            WHOLE,
            f"The most {words.rows} that can be {action.done}. Empty: no limit.",
            Entry("Type a whole number of 0 or more.", whole=True),
        )
        self._has_list = settings.contacts is not None
        if settings.population is not None and not self._has_list:
            self.population = input_cell(
                "population",
                settings.population,
                "Population",
                WHOLE,
                f"How many {words.rows} this will be applied to. Empty: those in the data.",
                Entry("Type a number above 0.", least=1e-9),
            )
        self.hold_back = settings.hold_back or 0.0
        self.priced = ASSUMPTIONS.figure("Prices are given", self.prices.are_given, TEXT, "has_prices")

    @property
    def cells(self) -> tuple[Cell, ...]:
        """Return the cells that a reader may type into."""
        cells = (*self.prices.cells, *self.target.cells, self.budget, self.capacity, self.population)
        return tuple(cell for cell in cells if cell is not None)

    def profit(self, selection: Selection) -> Expr:
        return self.if_priced(self.prices.profit(selection))

    def if_priced(self, figure: Expr) -> Expr:
        return when(self.priced, figure, UNDEFINED)

    def rows_for_nobody(self, everyone: Expr) -> Expr:
        """Return the rows to select so as to act on nobody. To approve nobody is to decline everyone."""
        return everyone if self.action.rule_names_the_rest else Constant(0)

    def size_for(self, rows: Expr) -> Expr:
        """Return how many rows the decision is applied to, given how many the data has."""
        return rows if self.population is None else number_or(self.population, rows)

    def most_of(self, size: Expr, cell_group: CellGroup = UNPLACED) -> Expr:
        """Return how many of so many rows the capacity and the budget allow."""
        limits = [size, number_or(self.capacity, size)]
        if self.budget is not None:
            affordable = when(self._has_budget, self._affordable, size)
            limits.append(cell_group.cell("Most that the budget allows", affordable, WHOLE, "affordable"))
        return cell_group.cell("Most that the limits allow", lesser(*limits), WHOLE, "most_allowed")

    @property
    def _affordable(self) -> Expr:
        assert self.budget is not None and self.prices.unit_cost is not None
        return floor(rounded(self.budget / self.prices.unit_cost, 6))  # or 0.3 / 0.1 would give 2

    @cached_property
    def _has_budget(self) -> Expr:
        cost = self.prices.unit_cost
        if self.budget is None or cost is None:
            return FALSE
        limits = all_of(is_number(self.budget), is_number(cost), cost > 0)
        return ASSUMPTIONS.cell("A budget and a cost are given", limits, TEXT, "has_budget")

    def limit_that_binds(self) -> Expr:
        """Name the tighter of the budget and the capacity."""
        if self.budget is None:
            return Constant("capacity")
        is_budget = when(self._has_budget, self._affordable <= self.capacity, False)
        return when(is_number(self.capacity), when(is_budget, "budget", "capacity"), "budget")

    @cached_property
    def has_limit(self) -> Expr:
        given = any_of(is_number(self.capacity), self._has_budget)
        return ASSUMPTIONS.figure("A budget or capacity is given", given, TEXT, "has_limit")

    @cached_property
    def by_depth(self) -> Expr:
        """Test whether a share sets the cutoff. With prices a share is only tried, unless there is a list."""
        typed = is_number(self.inputs.depth)
        if self._has_list:
            sets_it = any_of(typed, not_(any_of(self.priced, self.has_limit)))
        else:
            sets_it = all_of(not_(self.priced), any_of(typed, not_(self.has_limit)))
        return ASSUMPTIONS.figure(
            "A share sets the cutoff", all_of(not_(self.target.is_set), sets_it), TEXT, "by_share"
        )

    @cached_property
    def by_profit(self) -> Expr:
        by_share = self.by_depth if self._has_list else FALSE
        seeks = all_of(self.priced, not_(self.target.is_threshold), not_(by_share))
        return ASSUMPTIONS.figure("The best profit sets the cutoff", seeks, TEXT, "by_profit")

    @cached_property
    def decides(self) -> Expr:
        """Test whether anything was asked. If not, the report shows the top tenth as an example."""
        asked = any_of(self.priced, self.target.is_set, self.has_limit, is_number(self.inputs.depth))
        return ASSUMPTIONS.figure("Something sets the cutoff", asked, TEXT, "has_cutoff")

    @cached_property
    def unedited(self) -> Expr:
        """Test whether the prices, target and limits are those of this run."""
        same_share = self.inputs.same_depth
        if not self._has_list:  # a share that is only tried changes nothing
            same_share = any_of(self.priced, self.target.is_set, same_share)
        same = all_of(*map(is_unchanged, self.cells), same_share)
        return UNCHANGED.cell("Prices, target and limits are as they were run", same, TEXT, "same_inputs")

    def statement(self, money: Format) -> Expr:
        """State the prices, the target and the limits in sentences, for outputs that have no input cells."""

        def given(cell: Cell | None, words: str, format: Format) -> Expr | str:
            return "" if cell is None else when(is_number(cell), say(words, number=format.spell(cell)), "")

        return joined(
            when(self.priced, self.prices.statement(), ""),
            when(self.target.is_rate, say(" The target is {it}.", it=self.target.words), ""),
            given(self.budget, " The budget is {number}.", money),
            given(self.capacity, f" At most {{number}} can be {self.action.done}.", WHOLE),
        )

    def money(self, words: Words, rows: float, amount: float) -> Format:
        first_price = self.prices.cells[0].value if self.prices.cells else 0
        size = float(self.size_for(Constant(rows)).value)
        return words.money(max(abs(amount), first_price * size if first_price > 0 else 0))
