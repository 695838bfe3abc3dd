"""Defines the three actions (contact, review and approve), with their prices, figures and words."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from reportgen.core.inputs import Words, capital, input_cell
from reportgen.core.outcomes import NamedFigure, Outcome
from reportgen.core.thresholds import Selection
from reportgen.formulas.cells import Cell, CellGroup
from reportgen.formulas.expression import UNDEFINED, Constant, Expr
from reportgen.formulas.formats import PERCENT, WHOLE, Format, for_counts, spell_share
from reportgen.formulas.functions import absolute, all_of, floor, is_number, number_or, ratio, when
from reportgen.formulas.text import joined, plain, say
from reportgen.options.settings import Settings

# Prices. Every profit is linear in the counts, so the best cutoff lies on the convex hull.


class Prices(ABC):
    """Prices turn a selection into a profit. If a positive has no price, its own amount is used."""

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
        """Return the profit. A long part of its formula gets a cell of its own in `cell_group`, if given."""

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
        "The saving against flagging nobody: TP × miss cost − FP × false alarm cost. The cost that remains "
        "is FP × false alarm cost + FN × miss cost."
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
            when(self.are_given, self._false_alarm + _worth_each(whole, self._miss, cell_group), UNDEFINED),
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


# Actions. An action is what is done with the top of the ranking.


class Action:
    """This action contacts the top rows. The other actions override its words and figures."""

    name = "contact"
    verb = "Contact"
    selected = "Contacts"  # the rows at the top
    unit = "contact"
    act = "contact"  # what is done with the rows that the advice names
    done = "contacted"
    acted_done = "contacted"  # what becomes of the rows that the advice names
    meaning = "The top rows are contacted."
    at_the_limit = ", all that the limits allow,"
    earning = "profit"
    blanket_policy = "contacting everyone"
    nobody = "Contact nobody"
    matrix = ("{Positives} contacted", "Others contacted", "{Positives} missed", "Others left alone")
    top = "best"  # the rows that are ranked first
    acted = "Contacts"  # the rows that the advice names
    rate_name = "Response rate"  # among those
    reached = "reached"  # what became of the positives at the top
    rule_verb = "selects"
    rule_heading = "Rule"
    rule_opening = "The rule"
    limit_name = "Capacity"
    rule_names_the_rest = False
    rule_prefix = ""  # where nothing else says what the rule is for
    by_count = "the best"  # goes before a number of rows, where the rule's score is not known
    end = "top"  # of the ranking
    rate_key = "selected_rate"  # of `rate_name`, in the public tables
    columns: tuple[str, ...] = ()  # the figures that it adds to the threshold table
    usual_targets: tuple[str, ...] = ()  # those that have an input cell even if the run has no target

    def __init__(self, words: Words) -> None:
        self.words = words

    def prices(self, settings: Settings) -> Prices:
        return CostAndValue(settings, self.words, self.unit)

    def acted_on(self, selection: Selection) -> Selection:
        """Return the rows that the advice names."""
        return selection

    @property
    def share_name(self) -> str:
        """Name the share that a reader types, and that runs along each chart."""
        return f"Share {self.acted_done}"

    def blanket(self, whole: Selection) -> Selection:
        """Return what is selected when everyone is contacted, reviewed or approved."""
        return whole

    def whom(self, selection: Selection, how_many: Expr | str) -> Expr:
        return say("the top {depth}{how_many}", depth=spell_share(selection.depth), how_many=how_many)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        """Return the words that follow "Contact the top 10%"."""
        return joined(" to ", outcome.reach(selection, self.words, all_gained))

    def comparison(self, selection: Selection, outcome: Outcome) -> Expr:
        """Return the words that follow the result where there are no prices."""
        return outcome.comparison(selection, self.words)

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        yield NamedFigure("contacts", self.selected, selection.rows, WHOLE)
        yield from outcome.readouts(selection, self.words)

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return ("contacts", *outcome.tiles)


class ReviewAmounts(Action):
    """This action reviews the top rows of data without a label, so it has no precision or recall."""

    name = "review"
    verb = "Review"
    selected = acted = "Reviews"
    rate_name = "Precision"
    unit = "review"
    act = "review"
    done = acted_done = "reviewed"
    meaning = "The top rows are flagged for review."
    earning = "saving"
    blanket_policy = "reviewing everything"
    nobody = "Review nothing"


class Review(ReviewAmounts):
    matrix = ("{Positives} caught", "False alarms", "{Positives} missed", "Others let through")
    usual_targets = ("min_recall",)

    def prices(self, settings: Settings) -> Prices:
        by_errors = settings.cost is None and settings.value is None
        return ErrorCosts(settings, self.words) if by_errors else super().prices(settings)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        recall = spell_share(outcome.gain(selection))
        return say(" to catch {recall} of {positives}", recall=recall, positives=all_gained)

    def comparison(self, selection: Selection, outcome: Outcome) -> Expr:
        rate = spell_share(selection.rate)
        words = say(". Of those reviewed, {rate} are {positives}", rate=rate, positives=self.words.positives)
        return when(selection.rows > 0, words, "")

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        noun, caught = self.words.positives, selection.responses
        yield NamedFigure("contacts", self.selected, selection.rows, WHOLE)
        yield NamedFigure("positives", f"{capital(noun)} caught", caught, for_counts(caught.value))
        yield NamedFigure(
            "rate", "Hit rate (precision)", selection.rate, PERCENT, f"This share of reviews finds {noun}."
        )
        gain, lift = outcome.shares(selection, self.words)
        yield NamedFigure(
            gain.key, "Share caught (recall)", gain.figure, gain.format, f"This is a share of all {noun}."
        )
        yield lift

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return "contacts", "rate", "gain"


class ApproveAmounts(Action):
    """The top rows are declined. Without a label there is no bad rate, only each row's own result."""

    name = "approve"
    verb = "Approve"
    selected = "Declined"
    unit = "decline"
    act = "approval"
    done = "declined"
    acted_done = "approved"
    meaning = "The riskiest rows are declined, and all others approved."
    at_the_limit = ""
    blanket_policy = "approving everyone"
    nobody = "Approve nobody"
    top = "riskiest"
    acted = "Approved"
    rate_name = "Bad rate"
    reached = "declined"
    rule_verb = "approves"
    rule_heading = "Whom to approve"
    rule_opening = "Approve"
    limit_name = "Most to decline"
    rule_names_the_rest = True
    rule_prefix = "approve "
    by_count = "all but the first"
    end = "riskiest"
    rate_key = "bad_rate"
    columns = ("approval_rate", "bad_rate")

    def prices(self, settings: Settings) -> Prices:
        return OwnResults(settings, self.words)

    def acted_on(self, selection: Selection) -> Selection:
        return selection.rest

    def blanket(self, whole: Selection) -> Selection:
        return whole.nobody

    def whom(self, selection: Selection, how_many: Expr | str) -> Expr:
        return say("the safest {depth}{how_many}", depth=spell_share(selection.rest.depth), how_many=how_many)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        return Constant("")

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        yield NamedFigure("approved", "Approved", selection.rest.rows, WHOLE)
        yield NamedFigure("approval_rate", "Share approved", selection.rest.depth, PERCENT)
        yield from super().readouts(selection, outcome)

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return "approved", "approval_rate", "contacts"


class Approve(ApproveAmounts):
    matrix = ("{Positives} declined", "Good loans declined", "{Positives} approved", "Good loans approved")
    usual_targets = ("max_bad_rate",)

    def prices(self, settings: Settings) -> Prices:
        by_amounts = settings.amount and settings.good_profit is None and settings.bad_loss is None
        return super().prices(settings) if by_amounts else ProfitAndLoss(settings, self.words)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        approved = selection.rest
        return when(approved.rows > 0, say(" at a bad rate of {rate}", rate=spell_share(approved.rate)), "")

    def comparison(self, selection: Selection, outcome: Outcome) -> Expr:
        return say(", against {rate} if all were approved", rate=spell_share(selection.whole.rate))

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        noun, rate, declined = self.words.positives, outcome.totals.base_rate.format, selection.responses
        approved, approval_rate, contacts, *_ = super().readouts(selection, outcome)
        note = say("Approving everyone gives {rate}.", rate=rate.spell(selection.whole.rate))
        yield from (
            approved,
            approval_rate,
            NamedFigure("bad_rate", "Bad rate", selection.rest.rate, rate, note),
        )
        yield contacts
        yield NamedFigure("positives", f"{capital(noun)} declined", declined, for_counts(declined.value))
        yield NamedFigure("rate", "Bad rate of the declined", selection.rate, rate)
        gain, lift = outcome.shares(selection, self.words)
        yield NamedFigure(gain.key, f"{capital(noun)} avoided", gain.figure, gain.format, gain.note)
        yield NamedFigure(
            lift.key,
            "Times riskier than average (lift)",
            lift.figure,
            lift.format,
            "This is for those declined.",
        )

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return "approved", "bad_rate", "gain"


def action_of(settings: Settings, words: Words) -> Action:
    actions = (Action, Review, Approve) if settings.is_labelled else (Action, ReviewAmounts, ApproveAmounts)
    return next(action for action in actions if action.name == settings.action)(words)
