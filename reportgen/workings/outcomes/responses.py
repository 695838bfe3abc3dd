"""Rows with a label: the ranking is after the positives."""

from collections.abc import Iterator, Mapping

from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import Format, for_counts, spell_share
from reportgen.formulas.functions import when
from reportgen.formulas.text import say
from reportgen.workings.confusion import Confusion
from reportgen.workings.outcomes.outcome import Outcome, Readout
from reportgen.workings.selection import Selection
from reportgen.workings.totals import Totals
from reportgen.workings.words import Words, capital


class Responses(Outcome):
    average = "the base rate"
    lowest_lift = 0
    definitions = (
        ("TP, FP, FN, TN", "Positives selected, negatives selected, positives missed, negatives left alone."),
        ("Gain, TPR", "The share of all positives captured: TP / (TP + FN)."),
        (
            "Cumulative lift",
            "TPR / support: the rate among the rows selected, as a multiple of the base rate.",
        ),
    )

    def __init__(self, running: Mapping[str, Expr], totals: Totals, count: Format, money: Format) -> None:
        super().__init__(running, totals, count, money)
        self.confusion = table = Confusion(Column, running[POSITIVES], running[NEGATIVES], totals, count)
        self.contacts, self.depth, self.responses = table.selected, table.support, table.tp
        self.whole = Selection(totals.rows, totals.positives, totals.amount)
        self.captured = table.tpr
        self.own_columns = (*table.matrix, *table.rates, table.selected)

    def positive_rate(self, selection: Selection) -> Expr:
        return selection.rate

    def readouts(self, selection: Selection, words: Words) -> Iterator[Readout]:
        found, base_rate = selection.responses, self.totals.base_rate
        yield Readout("positives", capital(words.positives), found, for_counts(found.value))
        note = say("The base rate is {rate}.", rate=spell_share(base_rate))
        yield Readout("rate", "Rate", selection.rate, base_rate.format, note)
        yield from self.shares(selection, words)

    def overall(self, words: Words) -> Readout:
        rate = self.totals.base_rate
        return Readout("base_rate", "Base rate", rate, rate.format, "What random picking finds")

    def context(self, words: Words) -> Expr:
        totals = self.totals
        pieces: dict[str, Expr | str] = {
            "rate": spell_share(totals.base_rate),
            "positive_noun": words.positives,
            "rows": totals.rows.format.spell(totals.rows),
            "noun": words.rows,
            "weighted": ", weighted" if words.weighted else "",
            "positives": totals.positives.format.spell(totals.positives),
        }
        as_counted = say(
            "The base rate is {rate}: {positives} {positive_noun} among {rows} {noun}{weighted}.", **pieces
        )
        if totals.correction is None:
            return as_counted
        corrected = say(
            "The data holds {counted} {positive_noun} among {rows} {noun}{weighted}. All figures are "
            "corrected to the true base rate of {rate}, at which as many {noun} would hold {positives}.",
            counted=totals.positives.format.spell(totals.correction.positives_counted),
            **pieces,
        )
        return when(totals.correction.applies, corrected, as_counted)
