"""This module says what every kind of outcome supplies."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.counting.tally import AMOUNT, NEGATIVE_AMOUNT
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import LIFT, ONE_DECIMAL, PERCENT, Format, spell_share
from reportgen.formulas.text import say
from reportgen.workings.confusion import cumulative_lift, placed_once
from reportgen.workings.selection import Selection, amount_among
from reportgen.workings.totals import Totals
from reportgen.workings.words import Words, capital


@dataclass(frozen=True)
class NamedFigure:
    """A readout is one figure of a selection, wherever it is shown."""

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
    tiles = ("gain", "cumulative_lift")  # the readouts that the summary leads with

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
    def context(self, words: Words) -> Expr:
        """Return the overall figure as a sentence."""


def has_shares(running: Mapping[str, Expr]) -> bool:
    """Where gains and losses offset each other, a share of what is left says nothing."""
    if AMOUNT not in running or NEGATIVE_AMOUNT in running:
        return False
    amounts = running[AMOUNT].value[np.isfinite(running[AMOUNT].value)]
    if amounts[-1] > 0:
        return bool(amounts.min() >= 0)
    return bool(amounts[-1] < 0 and np.diff(amounts, prepend=0.0).max() <= 0)
