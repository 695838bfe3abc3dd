"""Where rows have an amount and no label, the ranking looks for the money."""

from collections.abc import Iterator, Mapping

from reportgen.counting.tally import POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import PERCENT, Format
from reportgen.formulas.text import say
from reportgen.workings.confusion import placed_once
from reportgen.workings.outcomes.outcome import NamedFigure, Outcome
from reportgen.workings.selection import Selection
from reportgen.workings.totals import Totals
from reportgen.workings.words import Words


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

    def context(self, words: Words) -> Expr:
        return say(
            "In all, {rows} {noun} hold {amount} of {name}.",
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
        each = Format(2, prefix=words.currency)
        yield NamedFigure("amount_per_row", "Amount each", self.gained(selection) / selection.rows, each)

    def reach(self, selection: Selection, words: Words, all_gained: Expr) -> Expr:
        amount = self.money.spell(self.gained(selection))
        return say("reach {amount} of {noun}", amount=amount, noun=words.gained)

    def comparison(self, selection: Selection, words: Words) -> Expr:
        at_random = self.gained(selection.whole) * selection.depth
        return say(". Picking as many at random would reach {amount}", amount=self.money.spell(at_random))
