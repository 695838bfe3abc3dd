"""Where rows have a label, the ranking looks for the positives."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import Format, for_counts, spell_share
from reportgen.formulas.functions import when
from reportgen.formulas.text import say
from reportgen.workings.confusion import Confusion
from reportgen.workings.outcomes.outcome import NamedFigure, Outcome
from reportgen.workings.selection import Selection
from reportgen.workings.totals import Totals
from reportgen.workings.words import Words, capital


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

    def context(self, words: Words) -> Expr:
        totals, rows = self.totals, self.totals.rows.format.spell(self.totals.rows)
        pieces: dict[str, Expr | str] = {"positives": words.positives, "noun": words.rows, "rows": rows}
        as_counted = say(
            "Of the {rows} {noun} in the data{weighted}, {count} are {positives}, which is {rate}.",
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
