"""A ranking's running totals, threshold by threshold, and how to read between two thresholds."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Generic

import numpy as np

from reportgen.counting.tally import (
    AMOUNT,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    REACH,
    NotKeptError,
    is_inside_step,
)
from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import PERCENT, PRECISE, WHOLE, Format, for_counts
from reportgen.formulas.functions import (
    count_below,
    greater,
    largest,
    lesser,
    look_up,
    or_else,
    smallest,
    when,
)
from reportgen.workings.confusion import Made
from reportgen.workings.counts import Counts
from reportgen.workings.outcomes.amounts import Amounts, SignedAmounts
from reportgen.workings.outcomes.outcome import Outcome, has_shares
from reportgen.workings.outcomes.responses import Responses
from reportgen.workings.outcomes.uplift import Uplift
from reportgen.workings.selection import Level, Selection

NEARLY = 1e-9


class Curve:
    """`merged` is for a thinned table: 1 where a step covers several scores."""

    def __init__(self, counts: Counts, money: Format = WHOLE, merged: Column | None = None) -> None:
        self.counts, self.totals, self.merged = counts, counts.totals, merged
        running = {measure: self.totals.weighted(measure, each) for measure, each in counts.running.items()}
        sums = (each.value for measure, each in running.items() if measure not in (AMOUNT, NEGATIVE_AMOUNT))
        self.count = for_counts(*sums)
        self.outcome = outcome = _kind_of(running)(running, self.totals, self.count, money)
        self.contacts, self.depth, self.amount = outcome.contacts, outcome.depth, outcome.amount
        self.selection = outcome.selection
        self.columns = (*outcome.own_columns, *outcome.amount_columns())
        self.confusion = outcome.confusion if isinstance(outcome, Responses) else None

    def __len__(self) -> int:
        return len(self.contacts)

    def at(self, topic: Topic, contacts: Expr) -> "Position[Cell]":
        return self._exact(Position(self.contacts, topic.cell, contacts))

    def along(self, topic: Topic, contacts: Expr) -> "Position[Column]":
        return self._exact(Position(self.contacts, topic.column, contacts))

    def roughly_along(self, topic: Topic, contacts: Expr) -> "Position[Column]":
        """For drawing, where a point may lie on the chord between two kept rows."""
        return Position(self.contacts, topic.column, contacts)

    def first_reaching(self, topic: Topic, level: Level) -> Selection:
        """The first threshold at which a level is 0 or more."""
        step = smallest(self.counts.step, level(self.selection) >= -NEARLY)
        row = topic.cell("First row that reaches it", step + 1, WHOLE)
        self._check(row.value)
        return self.selection.each(lambda column: look_up(column, row))

    def last_crossing(self, topic: Topic, level: Level) -> Cell:
        """The depth at which a level last falls through 0. Undefined if only the origin reaches it."""
        final = largest(self.counts.step, level(self.selection) >= 0) + 1
        row = topic.cell("Row before", lesser(final, len(self) - 1), WHOLE)
        self._check(row.value + 1)
        depth = crossing(self, row, lambda at: level(self.selection.each(lambda each: look_up(each, at))))
        return topic.cell("Depth", when(look_up(self.contacts, row) > 0, depth, UNDEFINED), PERCENT)

    def _exact(self, position: "Position[Made]") -> "Position[Made]":
        self._check(np.atleast_1d(position.row.value)[is_inside_step(position.share.value)] + 1)
        return position

    def _check(self, rows: np.ndarray | float) -> None:
        if self.merged is not None and self.merged.value[np.asarray(rows, dtype=np.intp) - 1].any():
            raise NotKeptError


def _kind_of(running: Mapping[str, Expr]) -> type[Outcome]:
    if NEGATIVES in running:
        return Responses
    if POSITIVES in running:
        return Amounts if has_shares(running) else SignedAmounts
    return Uplift


class Position(Generic[Made]):
    """A number of contacts, as the threshold row before it and the share taken of the step after that row.

    Reading straight along the step is the mean over all orders of the rows tied in it.
    """

    def __init__(self, running: Expr, make: Callable[[str, Expr, Format], Made], contacts: Expr) -> None:
        self.contacts = contacts
        before = greater(1, count_below(running, contacts * (1 - REACH)))
        self.row = make("Threshold row before", lesser(before, len(running.value) - 1), WHOLE)
        taken = (contacts - self.before(running)) / self.across(running)
        self.share = make("Share of the next step", or_else(taken, 0), PRECISE)

    def before(self, column: Expr) -> Expr:
        return look_up(column, self.row)

    def after(self, column: Expr) -> Expr:
        return look_up(column, self.row + 1)

    def across(self, column: Expr) -> Expr:
        return self.after(column) - self.before(column)

    def read(self, column: Expr) -> Expr:
        return self.before(column) + self.share * self.across(column)

    def select(self, running: Selection) -> Selection:
        """From the running totals that it is a position in."""
        return replace(running.each(self.read), rows=self.contacts)

    @property
    def splits_a_step(self) -> Expr:
        return self.share < 1 - NEARLY


def crossing(curve: Curve, row: Expr, excess: Callable[[Expr], Expr]) -> Expr:
    """The depth, between a row and the next, at which a quantity looked up by row passes through zero."""
    start, end = look_up(curve.depth, row), look_up(curve.depth, row + 1)
    return start + (end - start) * excess(row) / (excess(row) - excess(row + 1))
