"""Defines what a ranking can look for: positives, an amount, or the responses that contact causes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from reportgen.core.inputs import Words, capital
from reportgen.core.statistics import Rates
from reportgen.core.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARMS,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    Tally,
    extra_responses,
    qini,
)
from reportgen.core.thresholds import Confusion, Selection, Totals, amount_among, cumulative_lift, placed_once
from reportgen.dataset import Floats
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import UNDEFINED, Expr, Typed
from reportgen.formulas.formats import LIFT, ONE_DECIMAL, PERCENT, WHOLE, Format, for_counts, spell_share
from reportgen.formulas.functions import absolute, all_of, largest, when
from reportgen.formulas.text import joined, say

# What every kind of outcome supplies


@dataclass(frozen=True)
class NamedFigure:
    """This is one figure of a selection, with the key, label and format that it is shown with."""

    key: str
    label: str
    figure: Expr
    format: Format
    note: Expr | str = ""


class Outcome(ABC):
    """An outcome is made from a ranking's running totals, with class weights applied."""

    report_title = "Gain and lift report"
    table_name = "thresholds"  # in the public tables
    definitions: tuple[tuple[str, str], ...] = ()  # of its own columns
    extra = ""  # goes before "profit"
    has_lift = True
    rate_name = "positive rate"
    average = "the average"  # what a lift is a multiple of
    lowest_lift: float | None = None
    tiles = ("gain", "cumulative_lift")  # the figures that the summary leads with

    contacts: Column
    depth: Column
    responses: Column
    captured: Column  # what a reader of the threshold table looks for
    whole: Selection
    own_columns: tuple[Column, ...]

    def __init__(self, running: Mapping[str, Expr], totals: Totals, count: Format, money: Format) -> None:
        self.totals, self.count, self.money = totals, count, money
        amount = amount_among(running)
        self.amount = None if amount is None else placed_once(Column, "Amount", amount, money, "amount")
        self.amount_has_shares = has_shares(running)

    @property
    def selection(self) -> Selection:
        """Return what each threshold selects."""
        return Selection(self.contacts, self.responses, self.amount, self.whole)

    @property
    def textbook_columns(self) -> tuple[Column, ...]:
        """Return the columns that the ranking on Groups shows."""
        return (*self.own_columns, *(() if self.amount is None else (self.amount,)))

    def share_of_amount(self, amount: Expr) -> Expr:
        assert self.whole.amount is not None
        return amount / (self.whole.amount if self.amount_has_shares else UNDEFINED)

    def amount_columns(self) -> Iterator[Column]:
        if self.amount is not None:
            yield self.amount
            if self.amount_has_shares:
                gain = Column("Amount gain", self.share_of_amount(self.amount), PERCENT, "amount_gain")
                yield gain
                yield Column("Cumulative amount lift", cumulative_lift(gain, self.depth), LIFT, "amount_lift")

    @staticmethod
    def gained(selection: Selection) -> Expr:
        """Return what the ranking looks for: responses, or an amount."""
        return selection.responses

    def sought(self, selection: Selection) -> Expr:
        """Return what the order of groups aims at. It differs from `gained` if amounts rank labelled rows."""
        return self.gained(selection)

    def gain(self, selection: Selection) -> Expr:
        return self.gained(selection) / self.gained(selection.whole)

    def lift(self, selection: Selection) -> Expr:
        return cumulative_lift(self.gain(selection), selection.depth)

    def positive_rate(self, selection: Selection) -> Expr:
        """Return the rate to size a test by. That of all rows stands in if the selection has none."""
        return self.totals.base_rate

    def shares(self, selection: Selection, words: Words) -> Iterator[NamedFigure]:
        label = f"{capital(words.gained)} reached (gain)"
        yield NamedFigure(
            "gain", label, self.gain(selection), PERCENT, f"This is a share of all {words.gained}."
        )
        note = "Picking at random would give 1."
        yield NamedFigure(
            "cumulative_lift", "Times better than random (lift)", self.lift(selection), LIFT, note
        )

    def reach(self, selection: Selection, words: Words, all_gained: Expr) -> Expr:
        """Complete the sentence "Contact the top 10% to ..."."""
        return say("reach {gain} of {noun}", gain=spell_share(self.gain(selection)), noun=all_gained)

    def comparison(self, selection: Selection, words: Words) -> Expr:
        """Return the words that follow `reach` where there are no prices."""
        return say(
            ". That is {lift} times what picking at random would reach",
            lift=ONE_DECIMAL.spell(self.lift(selection)),
        )

    @abstractmethod
    def readouts(self, selection: Selection, words: Words) -> Iterator[NamedFigure]: ...

    @abstractmethod
    def overall(self, words: Words) -> NamedFigure:
        """Return the figure that the others are read against."""

    @abstractmethod
    def context(self, words: Words, where: str) -> Expr:
        """Return the overall figure as a sentence. `where` names the rows, as in "the data"."""


def has_shares(running: Mapping[str, Expr]) -> bool:
    """Return whether shares of the total make sense. They do not if gains and losses offset each other."""
    if AMOUNT not in running or NEGATIVE_AMOUNT in running:
        return False
    amounts = running[AMOUNT].value[np.isfinite(running[AMOUNT].value)]
    if amounts[-1] > 0:
        return bool(amounts.min() >= 0)
    return bool(amounts[-1] < 0 and np.diff(amounts, prepend=0.0).max() <= 0)


# Where rows have a label, the ranking looks for the positives.


class Responses(Outcome):
    average = "the overall rate"
    lowest_lift = 0
    definitions = (
        ("TP, FP, FN, TN", "Positives selected, negatives selected, positives missed, negatives left alone."),
        ("Gain, TPR", "The share of all positives captured: TP / (TP + FN)."),
        (
            "Cumulative lift",
            "TPR / support: the rate among the rows selected, as a multiple of the overall rate.",
        ),
    )

    def __init__(self, running: Mapping[str, Expr], totals: Totals, count: Format, money: Format) -> None:
        super().__init__(running, totals, count, money)
        self.confusion = table = Confusion(Column, running[POSITIVES], running[NEGATIVES], totals, count)
        self.contacts, self.depth, self.responses = table.selected, table.support, table.tp
        self.whole = Selection(totals.rows, totals.positives, totals.amount, negatives=totals.negatives)
        self.captured = table.tpr
        self.own_columns = (*table.matrix, table.selected, *table.rates)

    @property
    def selection(self) -> Selection:
        return replace(super().selection, negatives=self.confusion.fp)

    @property
    def textbook_columns(self) -> tuple[Column, ...]:
        table = self.confusion
        amount = () if self.amount is None else (self.amount,)
        return table.tp, table.fp, table.selected, table.tpr, table.support, table.cumulative_lift, *amount

    def positive_rate(self, selection: Selection) -> Expr:
        return selection.rate

    def readouts(self, selection: Selection, words: Words) -> Iterator[NamedFigure]:
        found, base_rate = selection.responses, self.totals.base_rate
        yield NamedFigure("positives", f"{capital(words.positives)} reached", found, for_counts(found.value))
        note = say(
            "Among all {rows} it is {rate}.",
            rows=words.rows,
            rate=base_rate.format.spell(selection.whole.rate),
        )
        yield NamedFigure("rate", "Response rate", selection.rate, base_rate.format, note)
        yield from self.shares(selection, words)

    def overall(self, words: Words) -> NamedFigure:
        rate = self.totals.base_rate
        return NamedFigure(
            "base_rate", "Overall rate", rate, rate.format, "Picking at random finds this rate."
        )

    def context(self, words: Words, where: str) -> Expr:
        totals, rows = self.totals, self.totals.rows.format.spell(self.totals.rows)
        pieces: dict[str, Expr | str] = {"positives": words.positives, "noun": words.rows, "rows": rows}
        as_counted = say(
            "Of the {rows} {noun} in {where}{weighted}, {count} are {positives}, which is {rate}.",
            where=where,
            weighted=", weighted" if words.weighted else "",
            count=totals.positives.format.spell(totals.positives),
            rate=spell_share(totals.base_rate),
            **pieces,
        )
        if totals.correction is None:
            return as_counted
        adjusted = say(
            "{Positives} are {counted} of this sample, but {rate} of all {noun}. The figures are adjusted "
            "to {rate}.",
            Positives=capital(words.positives),
            counted=spell_share(totals.correction.positives_counted / totals.rows),
            rate=spell_share(totals.base_rate),
            **pieces,
        )
        return when(totals.correction.applies, adjusted, as_counted)


# Where rows have an amount and no label, or groups are ranked by amount, the ranking looks for the money.


class Amounts(Outcome):
    def __init__(self, running: Mapping[str, Expr], totals: Totals, count: Format, money: Format) -> None:
        super().__init__(running, totals, count, money)
        self.contacts = self.responses = placed_once(Column, "Rows", running[POSITIVES], count, "rows")
        self.depth = Column("Support", self.contacts / totals.rows, PERCENT, "support")
        self.whole = Selection(totals.rows, totals.rows, totals.amount)
        assert self.amount is not None
        self.captured = self.amount
        self.own_columns = (self.contacts, self.depth)

    @staticmethod
    def gained(selection: Selection) -> Expr:
        assert selection.amount is not None
        return selection.amount

    def readouts(self, selection: Selection, words: Words) -> Iterator[NamedFigure]:
        yield NamedFigure("amount", "Amount", self.gained(selection), self.money)
        yield from self.shares(selection, words)

    def overall(self, words: Words) -> NamedFigure:
        return NamedFigure("amount", "Total amount", self.gained(self.whole), self.money)

    def context(self, words: Words, where: str) -> Expr:
        return say(
            "The {rows} {noun} in {where} hold {amount} of {name}.",
            where=where,
            rows=self.totals.rows.format.spell(self.totals.rows),
            noun=words.rows,
            amount=self.money.spell(self.gained(self.whole)),
            name=words.gained,
        )


class SignedAmounts(Amounts):
    """These gains and losses offset each other, so the report states money and no share of it."""

    has_lift = False
    tiles = ("amount", "amount_per_row")

    def gain(self, selection: Selection) -> Expr:
        return self.share_of_amount(self.gained(selection))

    def readouts(self, selection: Selection, words: Words) -> Iterator[NamedFigure]:
        yield from super().readouts(selection, words)
        yield _per_row(selection, words)

    def reach(self, selection: Selection, words: Words, all_gained: Expr) -> Expr:
        return _reach(selection, words, self.money)

    def comparison(self, selection: Selection, words: Words) -> Expr:
        return _at_random(selection, self.money)


class ResponsesByAmount(Responses):
    """These rows have a label, but their groups are ranked by amount, so the report leads with the money."""

    has_lift = False
    tiles = ("amount", "amount_per_row")

    def sought(self, selection: Selection) -> Expr:
        return Amounts.gained(selection)

    def readouts(self, selection: Selection, words: Words) -> Iterator[NamedFigure]:
        for each in super().readouts(selection, words):
            if each.key == "cumulative_lift":  # A lift below 1 is no fault here.
                yield replace(each, label="Response rate / overall rate (lift)", note="")
            else:
                yield each
        yield _per_row(selection, words)

    def reach(self, selection: Selection, words: Words, all_gained: Expr) -> Expr:
        return _reach(selection, words, self.money)

    def comparison(self, selection: Selection, words: Words) -> Expr:
        return _at_random(selection, self.money)


def _per_row(selection: Selection, words: Words) -> NamedFigure:
    each = Amounts.gained(selection) / selection.rows
    return NamedFigure("amount_per_row", "Amount each", each, Format(2, prefix=words.currency))


def _reach(selection: Selection, words: Words, money: Format) -> Expr:
    return say("reach {amount} of {noun}", amount=money.spell(Amounts.gained(selection)), noun=words.amount)


def _at_random(selection: Selection, money: Format) -> Expr:
    amount = money.spell(Amounts.gained(selection.whole) * selection.depth)
    return say(". Picking as many at random would reach {amount}", amount=amount)


# In an experiment, the ranking looks for the responses that contact causes.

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
                "Extra responses if everyone is contacted",
                totals.final(self.responses),
                ONE_DECIMAL,
                "total_extra",
            )
        if has_amount:
            self.amount = Column(
                "Extra amount if all contacted", arms.extra(arms.qini), money, "extra_amount"
            )
            all_amount = totals.cell_group.cell(
                "Extra amount if everyone is contacted",
                totals.final(self.amount),
                money,
                "total_extra_amount",
            )
        self.whole = Selection(totals.rows, all_responses, all_amount)
        self.captured = self.responses if self.amount is None else self.amount

    @cached_property
    def arm_totals(self) -> dict[str, Expr]:
        """Return the total of each of the arms' columns, by its key, such as "treated_amount"."""
        return {
            each.key or "": self.totals.cell_group.cell(
                f"{each.label}, in all",
                (self.totals.final if "amount" in (each.key or "") else largest)(each),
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

    def context(self, words: Words, where: str) -> Expr:
        treated, control = map(self.totals.base_rate.format.spell, self.overall_rates)
        return say(
            "The response rate is {treated} among the treated {rows}, and {control} in the control group.",
            treated=treated,
            rows=words.rows,
            control=control,
        )


class AmountUplift(Uplift):
    """The rows of an experiment have amounts, so the ranking looks for the amount that contact adds."""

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

    def context(self, words: Words, where: str) -> Expr:
        each, totals = Format(2, prefix=words.currency), self.arm_totals
        means = {arm: each.spell(totals[f"{arm}_amount"] / totals[arm]) for arm in ("treated", "control")}
        text = "On average, {name} is {treated} among the treated {rows}, and {control} in the control group."
        return say(text, name=words.amount, rows=words.rows, **means)


def _change(extra: Expr, format: Format = WHOLE) -> Expr:
    return joined(when(extra < 0, "lose ", "add "), format.spell(absolute(extra)))
