"""In an experiment, the ranking looks for the responses that contact causes."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from reportgen.counting.arms import extra_responses, qini
from reportgen.counting.significance import Rates
from reportgen.counting.tally import ARMS, Tally
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import ONE_DECIMAL, PERCENT, WHOLE, Format
from reportgen.formulas.functions import absolute, all_of, largest, last, when
from reportgen.formulas.text import joined, say
from reportgen.sample import Floats
from reportgen.workings.confusion import placed_once
from reportgen.workings.outcomes.outcome import Outcome, Readout
from reportgen.workings.selection import Selection
from reportgen.workings.totals import Totals
from reportgen.workings.words import Words

UPLIFT_NOTE = "Contact raises the rate by this much."


class Arms:
    """These are the running columns of an experiment."""

    def __init__(self, running: Mapping[str, Expr], count: Format) -> None:
        treated_positives, treated_negatives, control_positives, control_negatives = (
            running[arm] for arm in ARMS
        )
        self.treated_positives = placed_once(
            Column, "Treated positives", treated_positives, count, "treated_positives"
        )
        self.treated = Column("Treated", self.treated_positives + treated_negatives, count, "treated")
        self.control_positives = placed_once(
            Column, "Control positives", control_positives, count, "control_positives"
        )
        self.control = Column("Control", self.control_positives + control_negatives, count, "control")
        self.columns = (self.treated_positives, self.treated, self.control_positives, self.control)
        counts: tuple[Expr, Expr, Expr, Expr] = self.columns
        self.qini = Column("Qini", qini(*counts), ONE_DECIMAL, "qini")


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
        super().__init__(running, totals, count, money)
        self.arms = arms = Arms(running, count)
        self.contacts = Column("Rows", arms.treated + arms.control, count, "rows")
        self.depth = Column("Support", self.contacts / totals.rows, PERCENT, "support")
        counts: tuple[Expr, Expr, Expr] = (arms.qini, arms.treated, arms.control)
        # Until both arms have a row there is no evidence of any effect, so none is credited.
        extra = when(all_of(arms.treated > 0, arms.control > 0), extra_responses(*counts), 0)
        self.responses = Column("Extra responses if all contacted", extra, ONE_DECIMAL, "extra_responses")
        self.whole = Selection(
            totals.rows,
            totals.topic.cell(
                "Extra responses if everyone is contacted", last(self.responses), ONE_DECIMAL, "total_extra"
            ),
        )
        self.captured = self.responses
        self.own_columns = (*arms.columns, self.contacts, self.depth, arms.qini, self.responses)

    @cached_property
    def overall_rates(self) -> tuple[Expr, Expr]:
        """Return the positive rates of the treated and of the controls."""
        topic, rate = self.totals.topic, self.totals.base_rate.format
        treated_positives, treated, control_positives, control = (
            topic.cell(f"{each.label}, in all", largest(each), each.format) for each in self.arms.columns
        )
        return (
            topic.cell("Rate of the treated", treated_positives / treated, rate, "treated_rate"),
            topic.cell("Rate of the controls", control_positives / control, rate, "control_rate"),
        )

    def gain(self, selection: Selection) -> Expr:
        # Where contacting everyone does no good on the whole, a share of that means nothing.
        return when(selection.whole.responses > 0, super().gain(selection), UNDEFINED)

    def readouts(self, selection: Selection, words: Words) -> Iterator[Readout]:
        label, note = f"Extra {words.positives}", "These would not respond without contact."
        yield Readout("extra_responses", label, selection.responses, ONE_DECIMAL, note)
        rate = self.totals.base_rate.format
        yield Readout("uplift", "Rise in response rate (uplift)", selection.rate, rate, UPLIFT_NOTE)
        note = (
            "This is a share of what contacting everyone adds. It passes 100% if contact puts "
            "some people off."
        )
        yield Readout("gain", "Gain", self.gain(selection), PERCENT, note)

    def reach(self, selection: Selection, words: Words, all_gained: Expr) -> Expr:
        return joined(_change(selection.responses), " ", words.positives)

    def comparison(self, selection: Selection, words: Words) -> Expr:
        return joined(". Contacting everyone would ", _change(selection.whole.responses))

    def overall(self, words: Words) -> Readout:
        rate = self.totals.base_rate.format
        return Readout("uplift", "Overall uplift", self.whole.rate, rate, UPLIFT_NOTE)

    def context(self, words: Words) -> Expr:
        treated, control = map(self.totals.base_rate.format.spell, self.overall_rates)
        return say(
            "The response rate is {treated} among the treated {rows}, and {control} in the control group.",
            treated=treated,
            rows=words.rows,
            control=control,
        )


def _change(extra: Expr) -> Expr:
    return joined(when(extra < 0, "lose ", "add "), WHOLE.spell(absolute(extra)))
