"""This module prices a selection. Each way is linear, so the best cutoff lies on the convex hull."""

from abc import ABC, abstractmethod
from dataclasses import replace

from reportgen.formulas.cells import Cell, CellGroup
from reportgen.formulas.expression import UNDEFINED, Constant, Expr
from reportgen.formulas.formats import WHOLE, Format
from reportgen.formulas.functions import absolute, all_of, floor, is_number, number_or, ratio, when
from reportgen.formulas.text import joined, plain, say
from reportgen.options.settings import Settings
from reportgen.workings.inputs import input_cell
from reportgen.workings.selection import Selection
from reportgen.workings.words import Words


class Prices(ABC):
    """With an amount, the price of a positive may be left empty, and each one's own amount stands in."""

    cells: tuple[Cell, ...]
    are_given: Expr
    invitation: str  # completes "Type ..."
    definition: str
    unit_cost: Cell | None = None  # what a budget is spent on
    cost: Cell | None = None  # the price that lowers the profit

    def __init__(self, settings: Settings, words: Words) -> None:
        self._settings, self._format = settings, Format(2, prefix=words.currency)
        self._amounts = None if settings.amount is None else f"“{plain(settings.amount, 40)}”"

    def _cell(self, option: str, label: str, note: str, *, or_amounts: bool = False) -> Cell:
        if or_amounts and self._amounts:
            note = "Leave it empty to use the amounts in the data."
        return input_cell(option, getattr(self._settings, option), label, self._format, note)

    def _spell(self, price: Cell) -> Expr:
        """Spell a price with no more decimals than it needs, up to four."""
        whole, cents, fine = (replace(self._format, decimals=each).spell(price) for each in (0, 2, 4))
        return when(_is_whole(price), whole, when(_is_whole(price * 100), cents, fine))

    @abstractmethod
    def profit(self, selection: Selection, cell_group: CellGroup | None = None) -> Expr:
        """Return the profit. With a topic, a long part of the formula gets a cell of its own there."""

    @abstractmethod
    def break_even_rate(self, whole: Selection, cell_group: CellGroup) -> Expr:
        """Return the positive rate above which selecting a row pays."""

    @abstractmethod
    def statement(self) -> Expr:
        """Return the prices, as a sentence."""

    def charged(self, selection: Selection) -> Expr:
        """Return the number of rows for which `cost` is paid."""
        return selection.rows

    def at_stake(self, whole: Selection) -> Expr:
        """Return what all the positives are worth, or cost if they are missed."""
        return UNDEFINED


def _is_whole(number: Expr) -> Expr:
    return absolute(number - floor(number + 0.5)) < 1e-9


def _worth(selection: Selection, price: Cell | None, cell_group: CellGroup | None = None) -> Expr:
    """Return what the positives of a selection are worth: at their price, or else their own amounts."""
    if price is None:
        assert selection.amount is not None
        return selection.amount
    at_price = selection.responses * price
    if selection.amount is None:
        return at_price
    worth = when(is_number(price), at_price, selection.amount)
    return worth if cell_group is None else cell_group.figure("What the positives are worth", worth, WHOLE)


def _worth_each(whole: Selection, price: Cell, cell_group: CellGroup) -> Expr:
    if whole.amount is None:
        return price
    return cell_group.cell(
        "What one positive is worth", number_or(price, whole.amount / whole.responses), name="worth_each"
    )


class CostAndValue(Prices):
    def __init__(self, settings: Settings, words: Words, unit: str) -> None:
        super().__init__(settings, words)
        self._unit = unit
        self._cost = self.cost = self.unit_cost = self._cell(
            "cost", f"Cost per {unit}", f"What one {unit} costs."
        )
        self._value = None
        if settings.is_labelled:
            note = "What one response is worth."
            self._value = self._cell("value", "Value per response", note, or_amounts=True)
        self.cells = (self._cost,) if self._value is None else (self._cost, self._value)
        self.are_given = all_of(*map(is_number, self.cells[: 1 if self._amounts else 2]))
        self.invitation = "a cost" if self._amounts else "a cost and a value"
        self.definition = (
            f"Responses × value − {unit}s × cost. With an amount and no value, the amounts are what is "
            "earned."
        )

    def profit(self, selection: Selection, cell_group: CellGroup | None = None) -> Expr:
        return _worth(selection, self._value, cell_group) - selection.rows * self._cost

    def break_even_rate(self, whole: Selection, cell_group: CellGroup) -> Expr:
        return (
            UNDEFINED
            if self._value is None
            else ratio(self._cost, _worth_each(whole, self._value, cell_group))
        )

    def at_stake(self, whole: Selection) -> Expr:
        return _worth(whole, self._value)

    def statement(self) -> Expr:
        cost = say("A {unit} costs {cost}", unit=self._unit, cost=self._spell(self._cost))
        by_amounts = f", and each row brings its own {self._amounts}."
        if self._value is None:
            return joined(cost, by_amounts)
        by_value = say(", and a response brings {value}.", value=self._spell(self._value))
        return joined(
            cost, by_value if self._amounts is None else when(is_number(self._value), by_value, by_amounts)
        )


class ErrorCosts(Prices):
    definition = (
        "The saving against flagging nobody: TP × miss cost − FP × false alarm cost. The total cost is "
        "FP × false alarm cost + FN × miss cost."
    )

    def __init__(self, settings: Settings, words: Words) -> None:
        super().__init__(settings, words)
        self._false_alarm = self.cost = self._cell(
            "false_alarm_cost", "Cost of a false alarm", "What one needless review costs."
        )
        self._miss = self._cell(
            "miss_cost",
            "Cost of a miss",
            f"What each of the {words.positives} costs if it is missed.",
            or_amounts=True,
        )
        self.cells = (self._false_alarm, self._miss)
        self.are_given = all_of(*map(is_number, self.cells[: 1 if self._amounts else 2]))
        self.invitation = "the cost of a false alarm" + ("" if self._amounts else " and of a miss")

    def profit(self, selection: Selection, cell_group: CellGroup | None = None) -> Expr:
        return _worth(selection, self._miss, cell_group) - selection.others * self._false_alarm

    def charged(self, selection: Selection) -> Expr:
        return selection.others

    def break_even_rate(self, whole: Selection, cell_group: CellGroup) -> Expr:
        both = cell_group.figure(
            "Cost of a false alarm and a miss",
            self._false_alarm + _worth_each(whole, self._miss, cell_group),
            WHOLE,
            "both_costs",
        )
        return ratio(self._false_alarm, both)

    def at_stake(self, whole: Selection) -> Expr:
        return _worth(whole, self._miss)

    def statement(self) -> Expr:
        miss = self._spell(self._miss)
        if self._amounts is not None:
            miss = when(is_number(self._miss), miss, f"its own {self._amounts}")
        return say(
            "A false alarm costs {false_alarm}, and a miss costs {miss}.",
            false_alarm=self._spell(self._false_alarm),
            miss=miss,
        )


class ProfitAndLoss(Prices):
    invitation = "the profit on a good loan and the loss on a bad one"
    definition = "Good loans approved × the profit on each − bad loans approved × the loss on each."

    def __init__(self, settings: Settings, words: Words) -> None:
        super().__init__(settings, words)
        self._good = self._cell("good_profit", "Profit on a good loan", "What one good loan earns.")
        self._bad = self.cost = self._cell("bad_loss", "Loss on a bad loan", "What one bad loan loses.")
        self.cells = (self._good, self._bad)
        self.are_given = all_of(*map(is_number, self.cells))

    def profit(self, selection: Selection, cell_group: CellGroup | None = None) -> Expr:
        approved = selection.rest
        good, bad = selection.whole.others - selection.others, approved.responses
        if cell_group is not None and not isinstance(selection.rows, Constant):
            good, bad = (
                cell_group.figure("Good loans approved", good, WHOLE),
                cell_group.figure("Bad loans approved", bad, WHOLE),
            )
        return good * self._good - bad * self._bad

    def charged(self, selection: Selection) -> Expr:
        return selection.rest.responses

    def break_even_rate(self, whole: Selection, cell_group: CellGroup) -> Expr:
        return ratio(self._good, self._good + self._bad)

    def statement(self) -> Expr:
        good, bad = map(self._spell, self.cells)
        return say("A good loan earns {good}, and a bad loan loses {bad}.", good=good, bad=bad)


class OwnResults(Prices):
    """Each row's amount is what approving it earned or lost, so there is nothing to type."""

    cells = ()
    are_given = Constant(True)
    invitation = ""
    definition = "The sum of the approved rows' amounts."

    def profit(self, selection: Selection, cell_group: CellGroup | None = None) -> Expr:
        return _worth(selection.rest, None)

    def break_even_rate(self, whole: Selection, cell_group: CellGroup) -> Expr:
        return UNDEFINED

    def statement(self) -> Expr:
        return Constant(f"Each one approved earns or loses its own {self._amounts}.")
