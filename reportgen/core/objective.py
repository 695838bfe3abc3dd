"""Defines the aim of a decision: its action and prices, its target and its limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.core.actions import action_of
from reportgen.core.inputs import ASSUMPTIONS, SHARE, UNCHANGED, Inputs, Words, input_cell, is_unchanged
from reportgen.core.thresholds import Level, Selection
from reportgen.formulas.cells import UNPLACED, Cell, CellGroup, Entry
from reportgen.formulas.expression import FALSE, TRUE, UNDEFINED, Constant, Expr
from reportgen.formulas.formats import AS_TYPED, PERCENT, TEXT, WHOLE, Format, spell_share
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
from reportgen.formulas.text import joined, plain, say
from reportgen.options.settings import Settings

# Targets. A cutoff can be asked to meet one of them.

THRESHOLD = "threshold"


@dataclass(frozen=True)
class Rate:
    """A target sets a bound on a rate, which is `part` divided by `base`."""

    name: str
    goal: str  # completes "The target is a cutoff that ..."
    label: str  # of its input cell
    meaning: str
    part: Level
    base: Level
    is_floor: bool
    goes_deepest: bool  # without prices: the cutoff is the deepest one that meets it, or else the first

    def margin(self, selection: Selection, level: Expr, cell_group: CellGroup) -> Expr:
        """Return by how much the target is beaten. It is 0 without a target, and without a row to judge."""
        base = self.base(selection)
        if self is RATES["max_bad_rate"]:
            base = cell_group.figure("Approved", base, WHOLE)
        rate = self.part(selection) / base
        applies = all_of(is_number(level), TRUE if base.is_never_zero else base > 0)
        return when(applies, rate - level if self.is_floor else level - rate, 0)

    def met_at(self, level: Expr) -> Level:
        sign = 1 if self.is_floor else -1
        return lambda selection: sign * (self.part(selection) - level * self.base(selection))


RATES = {
    "min_recall": Rate(
        "share caught",
        "catches {level} or more of the {positives}",
        "Catch at least",
        "The share of all {positives} to catch (recall).",
        lambda top: top.responses,
        lambda top: top.whole.responses,
        is_floor=True,
        goes_deepest=False,
    ),
    "max_fpr": Rate(
        "false alarm rate",
        "gives a false alarm rate of {level} or less",
        "Highest false alarm rate",
        "The share of the other {rows} that may be selected (FPR).",
        lambda top: top.others,
        lambda top: top.whole.others,
        is_floor=False,
        goes_deepest=True,
    ),
    "min_precision": Rate(
        "hit rate",
        "gives a hit rate of {level} or more",
        "Lowest hit rate",
        "The share of those selected that must be {positives} (precision).",
        lambda top: top.responses,
        lambda top: top.rows,
        is_floor=True,
        goes_deepest=True,
    ),
    "max_bad_rate": Rate(
        "bad rate",
        "gives a bad rate of {level} or less",
        "Highest bad rate",
        "The share of those approved that may be {positives}.",
        lambda top: top.rest.responses,
        lambda top: top.rest.rows,
        is_floor=False,
        goes_deepest=False,
    ),
}


class Target:
    """This holds the input cells for this run's target, and for the one that its action always offers."""

    def __init__(self, settings: Settings, words: Words, always: Sequence[str]) -> None:
        self._positives = words.positives
        self.rate_cells = {
            option: _rate_cell(option, getattr(settings, option), words)
            for option in RATES
            if option in always or getattr(settings, option) is not None
        }
        self.threshold = None if settings.threshold is None else _threshold_cell(settings)
        self.cells = (*self.rate_cells.values(), *([] if self.threshold is None else [self.threshold]))
        self.is_threshold = FALSE if self.threshold is None else is_number(self.threshold)
        self.is_rate = any_of(*map(is_number, self.rate_cells.values()))
        self.is_set = ASSUMPTIONS.figure(
            "A target is given", any_of(self.is_rate, self.is_threshold), TEXT, "has_target"
        )
        given = (option for option in (*RATES, THRESHOLD) if getattr(settings, option) is not None)
        self.option = next(given, "")
        self.rate_given = RATES.get(self.option)
        self.stops_first = any_of(
            *(is_number(cell) for option, cell in self.rate_cells.items() if not RATES[option].goes_deepest)
        )

    def of_rate(self, figure: Callable[[Rate, Cell], Expr], otherwise: Expr) -> Expr:
        """Return `figure` for the rate whose target is typed in, or `otherwise` if none is."""
        for option, cell in self.rate_cells.items():
            otherwise = when(is_number(cell), figure(RATES[option], cell), otherwise)
        return otherwise

    @property
    def level(self) -> Expr:
        return self.of_rate(lambda _, cell: cell, UNDEFINED if self.threshold is None else self.threshold)

    def margin(self, selection: Selection, cell_group: CellGroup = UNPLACED) -> Expr:
        """Return by how much the target is beaten, or 0 if there is none."""
        margins = {
            RATES[option].name: RATES[option].margin(selection, cell, cell_group)
            for option, cell in self.rate_cells.items()
        }
        if len(margins) > 1:
            margins = {
                name: cell_group.figure(f"Margin in {name}", each, PERCENT) for name, each in margins.items()
            }
        return sum(margins.values(), start=Constant(0))

    def allows_nobody(self, whole: Selection, shortfall: Expr) -> Expr:
        """Test whether selecting no row at all meets the target."""

        def allows(rate: Rate, level: Cell) -> Expr:
            if rate is RATES["max_bad_rate"]:
                return level - whole.rate >= shortfall
            return 0 - level >= shortfall if rate is RATES["min_recall"] else Constant(True)

        return all_of(
            *(
                any_of(not_(is_number(cell)), allows(RATES[name], cell))
                for name, cell in self.rate_cells.items()
            )
        )

    def level_at(self, margin: Expr) -> Expr:
        """Return the rate that beats the target by this margin."""
        return self.of_rate(lambda rate, cell: cell + margin if rate.is_floor else cell - margin, UNDEFINED)

    @cached_property
    def words(self) -> Expr:
        """Word the target, as in "catches 80% or more of the frauds"."""

        def bound(rate: Rate, level: Cell) -> Expr:
            return say(rate.goal, level=spell_share(level), positives=self._positives)

        return ASSUMPTIONS.figure(
            "The target, in words", self.of_rate(bound, Constant("")), TEXT, "target_in_words"
        )


def _rate_cell(option: str, given: float | None, words: Words) -> Cell:
    rate = RATES[option]
    note = rate.meaning.format_map({"positives": words.positives, "rows": words.rows})
    entry = Entry("Type a share from 0% to 100%.", most=1, group="target")
    return input_cell(option, given, rate.label, SHARE, f"{note} Empty: no target.", entry)


def _threshold_cell(settings: Settings) -> Cell:
    grades, note = settings.order, "The score to cut at."
    if grades:
        note = (
            f"A number from {len(grades)} for {plain(grades[0], 20)} down to 1 for {plain(grades[-1], 20)}."
        )
    entry = Entry("Type a score.", least=-1e15, group="target")
    return input_cell(
        THRESHOLD, settings.threshold, "Threshold", AS_TYPED, f"{note} Empty: find the best.", entry
    )


# The objective, which all the rankings of a report share


class Objective:
    """This holds the action, prices, target and limits, which together decide where the cutoff lies."""

    def __init__(self, settings: Settings, words: Words, inputs: Inputs) -> None:
        self.inputs, self.is_labelled = inputs, settings.is_labelled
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
            when(self.target.is_rate, say(" The target is a cutoff that {it}.", it=self.target.words), ""),
            given(self.budget, " The budget is {number}.", money),
            given(self.capacity, f" At most {{number}} can be {self.action.done}.", WHOLE),
        )

    def money(self, words: Words, rows: float, amount: float) -> Format:
        first_price = self.prices.cells[0].value if self.prices.cells else 0
        size = float(self.size_for(Constant(rows)).value)
        return words.money(max(abs(amount), first_price * size if first_price > 0 else 0))
