"""In an experiment, the ranking looks for the responses that contact causes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

from reportgen.counting.arms import extra_responses, qini
from reportgen.counting.significance import Rates
from reportgen.counting.tally import AMOUNT_OF, ARMS, Tally
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import UNDEFINED, Expr, Typed
from reportgen.formulas.formats import ONE_DECIMAL, PERCENT, WHOLE, Format
from reportgen.formulas.functions import absolute, all_of, largest, last, when
from reportgen.formulas.text import joined, say
from reportgen.sample import Floats
from reportgen.workings.confusion import placed_once
from reportgen.workings.outcomes.amounts import Amounts
from reportgen.workings.outcomes.outcome import NamedFigure, Outcome
from reportgen.workings.selection import Selection
from reportgen.workings.totals import Totals
from reportgen.workings.words import Words

UPLIFT_NOTE = "Contact raises the rate by this much."


@dataclass(frozen=True)
class Arm:
    """This holds the columns of the treated or the control arm. They can be running totals or plain sums."""

    positives: Column | None  # Without a label there are none.
    rows: Column
    amount: Column | None

    @classmethod
    def of(cls, name: str, sums: Mapping[str, Expr], count: Format, money: Format) -> "Arm":
        """If `sums` has no negatives then there is no label, and every row is among its positives."""
        sides, label = (f"{name}_positives", f"{name}_negatives"), name.capitalize()
        positives = amount = None
        if sides[1] in sums:
            positives = placed_once(Column, f"{label} positives", sums[sides[0]], count, sides[0])
            rows = Column(label, _total(positives, sums[sides[1]]), count, name)
        else:
            rows = placed_once(Column, label, sums[sides[0]], count, name)
        if amounts := [sums[AMOUNT_OF[side]] for side in sides if AMOUNT_OF[side] in sums]:
            label += " amount" if len(amounts) == 1 else " amount in all"
            amount = placed_once(Column, label, reduce(_total, amounts), money, f"{name}_amount")
        return cls(positives, rows, amount)

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(each for each in (self.positives, self.rows, self.amount) if each is not None)

    def each(self, change: Callable[[Column], Column]) -> "Arm":
        positives, amount = (None if each is None else change(each) for each in (self.positives, self.amount))
        return Arm(positives, change(self.rows), amount)


def _total(first: Expr, second: Expr) -> Expr:
    """Add two sums. Typed numbers that have no column of their own are added here, and not in a formula."""
    return Typed(first.value + second.value) if isinstance(second, Typed) else first + second


class Arms:
    """This holds the running columns of an experiment. Its Qini is that of the amounts, if there are any."""

    def __init__(self, running: Mapping[str, Expr], count: Format, money: Format) -> None:
        self.each = treated, control = [
            Arm.of(name, running, count, money) for name in ("treated", "control")
        ]
        self.treated, self.control = treated.rows, control.rows
        self.columns = (*treated.columns, *control.columns)
        self.is_labelled = treated.positives is not None
        of_amount = treated.amount is not None
        self.qini = Column("Qini", self.qini_of(of_amount), money if of_amount else ONE_DECIMAL, "qini")

    def gained(self, of_amount: bool) -> tuple[Column, Column]:
        """Return the amounts or the positives of the treated and of the controls."""
        treated, control = (arm.amount if of_amount else arm.positives for arm in self.each)
        assert treated is not None and control is not None
        return treated, control

    def qini_of(self, of_amount: bool) -> Expr:
        of_treated, of_control = self.gained(of_amount)
        counts: tuple[Expr, Expr, Expr, Expr] = (of_treated, self.treated, of_control, self.control)
        return qini(*counts)

    def extra(self, qini_value: Expr) -> Expr:
        """Scale a Qini value up to every row. Until both arms have a row, no effect is credited."""
        counts: tuple[Expr, Expr, Expr] = (qini_value, self.treated, self.control)
        return when(all_of(self.treated > 0, self.control > 0), extra_responses(*counts), 0)


def arm_rates(tally: Tally, edges: Floats) -> tuple[Rates, Rates]:
    """Return the rates of the treated and of the controls, in each bin."""
    treated, control = (Rates.of_bins(tally, edges, measures=(ARMS[at], ARMS[at + 1])) for at in (0, 2))
    return treated, control


class Uplift(Outcome):
    report_title = "Uplift report"
    table_name = "uplift"
    extra = "extra "
    has_lift = False
    rate_name = "uplift"
    tiles = ("uplift", "extra_responses")

    def __init__(self, running: Mapping[str, Expr], totals: Totals, count: Format, money: Format) -> None:
        super().__init__({}, totals, count, money)  # The amounts of both arms together play no part.
        self.arms = arms = Arms(running, count, money)
        self.contacts = Column("Rows", arms.treated + arms.control, count, "rows")
        self.depth = Column("Support", self.contacts / totals.rows, PERCENT, "support")
        self.own_columns = (*arms.columns, self.contacts, self.depth, arms.qini)
        self.responses, all_responses, all_amount = self.contacts, totals.rows, None
        has_amount = arms.each[0].amount is not None
        if arms.is_labelled:
            of_responses = arms.qini
            if has_amount:
                of_responses = Column("Qini of the responses", arms.qini_of(False), ONE_DECIMAL)
                self.own_columns += (of_responses,)
            extra = arms.extra(of_responses)
            self.responses = Column("Extra responses if all contacted", extra, ONE_DECIMAL, "extra_responses")
            self.own_columns += (self.responses,)
            all_responses = totals.cell_group.cell(
                "Extra responses if everyone is contacted", last(self.responses), ONE_DECIMAL, "total_extra"
            )
        if has_amount:
            self.amount = Column(
                "Extra amount if all contacted", arms.extra(arms.qini), money, "extra_amount"
            )
            all_amount = totals.cell_group.cell(
                "Extra amount if everyone is contacted", last(self.amount), money, "total_extra_amount"
            )
        self.whole = Selection(totals.rows, all_responses, all_amount)
        self.captured = self.responses if self.amount is None else self.amount

    @cached_property
    def arm_totals(self) -> dict[str, Expr]:
        """Return the total of each of the arms' columns, by its key, such as "treated_amount"."""
        return {
            each.key or "": self.totals.cell_group.cell(
                f"{each.label}, in all",
                (last if "amount" in (each.key or "") else largest)(each),
                each.format,
            )
            for each in self.arms.columns
        }

    @cached_property
    def overall_rates(self) -> tuple[Expr, Expr]:
        """Return the positive rates of the treated and of the controls."""
        cell_group, rate, totals = self.totals.cell_group, self.totals.base_rate.format, self.arm_totals
        treated, control = (totals[f"{arm}_positives"] / totals[arm] for arm in ("treated", "control"))
        return (
            cell_group.cell("Rate of the treated", treated, rate, "treated_rate"),
            cell_group.cell("Rate of the controls", control, rate, "control_rate"),
        )

    def gain(self, selection: Selection) -> Expr:
        # Where contacting everyone does no good on the whole, a share of that means nothing.
        return when(self.gained(selection.whole) > 0, super().gain(selection), UNDEFINED)

    def readouts(self, selection: Selection, words: Words) -> Iterator[NamedFigure]:
        label, note = f"Extra {words.positives}", "These would not respond without contact."
        yield NamedFigure("extra_responses", label, selection.responses, ONE_DECIMAL, note)
        rate = self.totals.base_rate.format
        yield NamedFigure("uplift", "Rise in response rate (uplift)", selection.rate, rate, UPLIFT_NOTE)
        note = (
            "This is a share of what contacting everyone adds. It passes 100% if contact puts "
            "some people off."
        )
        yield NamedFigure("gain", "Gain", self.gain(selection), PERCENT, note)

    def reach(self, selection: Selection, words: Words, all_gained: Expr) -> Expr:
        return joined(_change(selection.responses), " ", words.positives)

    def comparison(self, selection: Selection, words: Words) -> Expr:
        return joined(". Contacting everyone would ", _change(selection.whole.responses))

    def overall(self, words: Words) -> NamedFigure:
        rate = self.totals.base_rate.format
        return NamedFigure("uplift", "Overall uplift", self.whole.rate, rate, UPLIFT_NOTE)

    def context(self, words: Words) -> Expr:
        treated, control = map(self.totals.base_rate.format.spell, self.overall_rates)
        return say(
            "The response rate is {treated} among the treated {rows}, and {control} in the control group.",
            treated=treated,
            rows=words.rows,
            control=control,
        )


class AmountUplift(Uplift):
    """The rows of an experiment have amounts, so the ranking is after the amount that contact adds."""

    tiles = ("amount_uplift", "extra_amount")
    gained = staticmethod(Amounts.gained)

    def _per_row(self, selection: Selection, words: Words) -> NamedFigure:
        note = "This is the amount per row with contact minus the amount per row without."
        figure = self.gained(selection) / selection.rows
        return NamedFigure(
            "amount_uplift", "Extra amount each (uplift)", figure, Format(2, prefix=words.currency), note
        )

    def readouts(self, selection: Selection, words: Words) -> Iterator[NamedFigure]:
        note = "This would not come in without contact."
        yield NamedFigure("extra_amount", "Extra amount", self.gained(selection), self.money, note)
        yield self._per_row(selection, words)
        for each in super().readouts(selection, words):
            if self.arms.is_labelled or each.key == "gain":
                yield each

    def reach(self, selection: Selection, words: Words, all_gained: Expr) -> Expr:
        return joined(_change(self.gained(selection), self.money), " in ", words.amount)

    def comparison(self, selection: Selection, words: Words) -> Expr:
        return joined(". Contacting everyone would ", _change(self.gained(selection.whole), self.money))

    def overall(self, words: Words) -> NamedFigure:
        return self._per_row(self.whole, words)

    def context(self, words: Words) -> Expr:
        each, totals = Format(2, prefix=words.currency), self.arm_totals
        means = {arm: each.spell(totals[f"{arm}_amount"] / totals[arm]) for arm in ("treated", "control")}
        text = "On average, {name} is {treated} among the treated {rows}, and {control} in the control group."
        return say(text, name=words.amount, rows=words.rows, **means)


def _change(extra: Expr, format: Format = WHOLE) -> Expr:
    return joined(when(extra < 0, "lose ", "add "), format.spell(absolute(extra)))
