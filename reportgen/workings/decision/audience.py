"""Whom the stop is applied to: rows like those in the data, or the rows of a list."""

from collections.abc import Iterator
from typing import Protocol

from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import PRECISE, WHOLE
from reportgen.formulas.functions import is_number, largest, or_else, when
from reportgen.formulas.text import say
from reportgen.frozen import frozen
from reportgen.workings.at_depth import AtDepth
from reportgen.workings.confusion import Made
from reportgen.workings.curve import Curve, Position
from reportgen.workings.decision.objective import Objective
from reportgen.workings.outcomes.outcome import Readout
from reportgen.workings.selection import Selection


@frozen
class Cut:
    """A stop that falls between two rows of the threshold table."""

    rule: Expr
    threshold: Expr
    tied: Expr
    tied_taken: Expr


class Audience(Protocol):
    """A stop is searched in the data, so every `rows_...` is a number of the data's rows."""

    is_list: bool
    columns: tuple[Column, ...]  # for the threshold table
    scale: Expr  # of the threshold table's profits
    rows_allowed: Expr  # by the budget and the capacity
    rows_searched: Expr
    rows_at_depth: Expr

    def rows_passing(self, threshold: Expr) -> Expr: ...

    def locate(self, topic: Topic, rows: Expr) -> Position[Cell]: ...

    def selection(self, position: Position[Made]) -> Selection: ...

    def selected(self, position: Position[Made]) -> Expr:
        """With any that are then held back."""

    def readouts(self, position: Position[Cell]) -> Iterator[Readout]: ...

    def cut(self, position: Position[Cell], rule: Column) -> Cut: ...

    def profits_along(self, grid: AtDepth[Column], topic: Topic) -> Expr:
        """At the grid's depths, taken as depths of the audience."""


class Population:
    is_list = False
    columns: tuple[Column, ...] = ()

    def __init__(self, curve: Curve, objective: Objective, topic: Topic, size: Expr | None = None) -> None:
        self._curve, self._objective, rows = curve, objective, curve.totals.rows
        self.size = topic.cell(
            "Rows it is applied to", objective.size_for(rows) if size is None else size, WHOLE, "list_size"
        )
        self.scale: Expr = topic.cell(
            "Of those, per row in the data", or_else(self.size / rows, 1), PRECISE, "list_scale"
        )
        most = topic.cell("Most that the limits allow", objective.most_of(self.size), WHOLE)
        self.rows_allowed: Expr = topic.cell("The same, in rows of the data", most / self.scale, WHOLE)
        self.rows_searched: Expr = self.rows_allowed
        self.rows_at_depth = objective.inputs.depth_in_use * rows

    def rows_passing(self, threshold: Expr) -> Expr:
        return rows_passing(self._curve, threshold)

    def locate(self, topic: Topic, rows: Expr) -> Position[Cell]:
        return self._curve.at(topic, rows)

    def selection(self, position: Position[Made]) -> Selection:
        return position.select(self._curve.selection).scaled(self.scale)

    def selected(self, position: Position[Made]) -> Expr:
        return position.contacts * self.scale

    def readouts(self, position: Position[Cell]) -> Iterator[Readout]:
        yield from ()

    def profits_along(self, grid: AtDepth[Column], topic: Topic) -> Expr:
        return self._objective.profit(grid.selection) * self.scale

    def cut(self, position: Position[Cell], rule: Column) -> Cut:
        curve, own_rule = self._curve, position.after(rule)
        tied = position.across(curve.contacts) * self.scale
        if curve.merged is not None:  # a step of several scores looks like a tie, but is none
            is_tie = position.after(curve.merged) < 1
            own_rule = when(is_tie, own_rule, by_count(self._objective, self.selected(position)))
            tied = when(is_tie, tied, 0)
        return Cut(own_rule, position.after(curve.counts.threshold), tied, tied * position.share)


def rows_passing(curve: Curve, threshold: Expr) -> Expr:
    scores = curve.counts.threshold
    passes = scores >= threshold if curve.counts.high_is_best else scores <= threshold
    return largest(curve.contacts, is_number(scores) * passes)


def by_count(objective: Objective, rows: Expr) -> Expr:
    """The rule where its score is not known."""
    return say("{words} {rows}", words=objective.action.by_count, rows=WHOLE.spell(rows))
