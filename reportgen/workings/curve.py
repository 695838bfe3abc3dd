"""A ranking's running totals, threshold by threshold, and how to read between two thresholds."""

from collections.abc import Callable
from typing import Generic

from reportgen.counting.arms import extra_responses, qini
from reportgen.counting.tally import AMOUNT, ARMS, NEGATIVES, POSITIVES, REACH
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import LIFT, ONE_DECIMAL, PERCENT, PRECISE, WHOLE, Format, for_counts
from reportgen.formulas.functions import count_below, greater, last, lesser, look_up, or_else, when
from reportgen.workings.confusion import Confusion, Made, cumulative_lift
from reportgen.workings.counts import Counts


class Arms:
    """The running columns of an experiment."""

    def __init__(self, counts: Counts, count: Format) -> None:
        treated_positives, treated_negatives, control_positives, control_negatives = (
            counts.running[arm] for arm in ARMS
        )
        self.treated_positives = Column("Treated positives", treated_positives, count, "treated_positives")
        self.treated = Column("Treated", self.treated_positives + treated_negatives, count, "treated")
        self.control_positives = Column("Control positives", control_positives, count, "control_positives")
        self.control = Column("Control", self.control_positives + control_negatives, count, "control")
        self.columns = (self.treated_positives, self.treated, self.control_positives, self.control)
        self.qini = Column("Qini", qini(*map(_as_expr, self.columns)), ONE_DECIMAL, "qini")

    @property
    def overall_rates(self) -> tuple[Expr, Expr]:
        """The positive rates of the treated and of the controls."""
        treated_positives, treated, control_positives, control = map(last, self.columns)
        return treated_positives / treated, control_positives / control


def _as_expr(column: Column) -> Expr:
    return column


class Curve:
    """`gained` is what the ranking is after: positives, extra responses, or without a label the amount."""

    def __init__(self, counts: Counts, money: Format = WHOLE) -> None:
        self.counts, self.totals = counts, counts.totals
        running = {measure: self.totals.weighted(measure, each) for measure, each in counts.running.items()}
        self.count = for_counts(*(each.value for measure, each in running.items() if measure != AMOUNT))
        self.confusion: Confusion[Column] | None = None
        self.arms: Arms | None = None
        self.responses: Column | None = None
        self.amount: Column | None = None
        self.columns: tuple[Column, ...]
        if NEGATIVES in running:
            self._of_responses(running[POSITIVES], running[NEGATIVES])
        elif POSITIVES in running:
            self._of_rows(running[POSITIVES])
            self.columns = (self.contacts, self.depth)
        else:
            self._of_experiment()
        if self.totals.amount is not None:
            self.amount = Column("Amount", running[AMOUNT], money, "amount")
            gain = Column("Amount gain", self.amount / self.totals.amount, PERCENT, "amount_gain")
            lift = cumulative_lift(gain, self.depth)
            self.columns += (self.amount, gain, Column("Cumulative amount lift", lift, LIFT, "amount_lift"))
        gained = self.amount if self.responses is None else self.responses
        assert gained is not None
        self.gained = gained
        self.total_gained: Expr = last(gained)
        if self.confusion is not None:
            self.total_gained = self.totals.positives

    def _of_responses(self, tp: Expr, fp: Expr) -> None:
        self.confusion = table = Confusion(Column, tp, fp, self.totals, self.count)
        self.contacts, self.depth, self.responses = table.selected, table.support, table.tp
        self.columns = (*table.matrix, *table.rates, table.selected)

    def _of_rows(self, rows: Expr) -> None:
        self.contacts = Column("Rows", rows, self.count, "rows")
        self.depth = Column("Support (depth)", self.contacts / self.totals.rows, PERCENT, "support")

    def _of_experiment(self) -> None:
        self.arms = arms = Arms(self.counts, self.count)
        self._of_rows(arms.treated + arms.control)
        # Until both arms have a row there is no evidence of any effect, so none is credited.
        extra = or_else(extra_responses(_as_expr(arms.qini), arms.treated, arms.control), 0)
        self.responses = Column("Extra responses if all contacted", extra, ONE_DECIMAL, "extra_responses")
        self.columns = (*arms.columns, self.contacts, self.depth, arms.qini, self.responses)

    def __len__(self) -> int:
        return len(self.contacts)

    def gain_of(self, gained: Expr) -> Expr:
        share = gained / self.total_gained
        # Where contacting everyone does no good on the whole, a share of that means nothing.
        return share if self.arms is None else when(self.total_gained > 0, share, UNDEFINED)

    def at(self, topic: Topic, contacts: Expr) -> "Position[Cell]":
        return Position(self, topic.cell, contacts)

    def along(self, topic: Topic, contacts: Expr) -> "Position[Column]":
        return Position(self, topic.column, contacts)


class Position(Generic[Made]):
    """A number of contacts, as the threshold row before it and the share taken of the step after that row.

    Reading straight along the step is the mean over all orders of the rows tied in it.
    """

    def __init__(self, curve: Curve, make: Callable[[str, Expr, Format], Made], contacts: Expr) -> None:
        self.curve, self.contacts = curve, contacts
        before = greater(1, count_below(curve.contacts, contacts * (1 - REACH)))
        self.row = make("Threshold row before", lesser(before, len(curve) - 1), WHOLE)
        taken = (contacts - self.before(curve.contacts)) / self.across(curve.contacts)
        self.share = make("Share of the next step", or_else(taken, 0), PRECISE)

    def before(self, column: Expr) -> Expr:
        return look_up(column, self.row)

    def after(self, column: Expr) -> Expr:
        return look_up(column, self.row + 1)

    def across(self, column: Expr) -> Expr:
        return self.after(column) - self.before(column)

    def read(self, column: Expr) -> Expr:
        return self.before(column) + self.share * self.across(column)

    @property
    def splits_a_step(self) -> Expr:
        return self.share < 1 - 1e-9


def crossing(curve: Curve, row: Expr, excess: Callable[[Expr], Expr]) -> Expr:
    """The depth, between a row and the next, at which a quantity looked up by row passes through zero."""
    start, end = look_up(curve.depth, row), look_up(curve.depth, row + 1)
    return start + (end - start) * excess(row) / (excess(row) - excess(row + 1))
