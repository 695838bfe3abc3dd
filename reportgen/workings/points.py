"""This module works out the points that charts draw, and what a ranking selects at a share of its rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.formulas.cells import CellGroup, Column
from reportgen.formulas.expression import FALSE, Constant, Expr, RowNumbers, Stack
from reportgen.formulas.formats import LIFT, PERCENT, PRECISE, WHOLE, Format
from reportgen.formulas.functions import all_of, greater, lesser, ratio, rounded, total_at, when
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.curve import Position, ThresholdTable
from reportgen.workings.selection import Selection

MOST_STEPS_DRAWN = 99  # a longer table is drawn at each whole percent instead
CHART_POINTS = "Points that the charts draw"
Locate = Callable[[CellGroup, Expr], Position]


class AtDepth:
    """This holds what the top share of a ranking selects, with its gain and lift.

    `depth` is one share or several.
    """

    def __init__(self, curve: ThresholdTable, cell_group: CellGroup, depth: Expr, locate: Locate) -> None:
        self.depth = depth
        rows = cell_group.figure("Rows selected", depth * curve.totals.rows, curve.count)
        self.position = locate(cell_group, rows)
        self.selection = self.position.select(curve.selection).placed(cell_group, curve.count)
        self.gain = cell_group.figure("Gain", curve.outcome.gain(self.selection), PERCENT)
        self.lift = cell_group.figure("Lift", cumulative_lift(self.gain, depth), LIFT)


class Points:
    """These are the points of a curve. The cutoff is one of them, so that its marker lies on the line.

    Every column is a formula of the row's own number, so the points stay in order whatever is sorted.
    """

    selection: Selection
    step: Expr  # of the threshold table, at each point
    read: Callable[[Expr], Expr]  # any running total of the threshold table, at each point
    are_thresholds: bool  # or else shares of the rows
    splits_a_step: Expr  # whether each point takes only some of the rows that its step adds

    def __init__(self, curve: ThresholdTable, whose: str, suffix: str, rows: int) -> None:
        self._curve, self.cell_group = curve, CellGroup(CHART_POINTS, suffix, whose)
        self._number = self.cell_group.column("Point", RowNumbers(rows), WHOLE)
        self._columns: dict[str, Column] = {}
        self.tooltips: Expr | None = None  # set by the first chart that needs them

    @classmethod
    def through_steps(
        cls, curve: ThresholdTable, running: Selection, cutoff: Position | None, whose: str, suffix: str
    ) -> "Points":
        """Draw a point for nobody, for each threshold, and for the cutoff."""
        self = cls(curve, whose, suffix, len(curve) + 1 + (cutoff is not None))
        self.are_thresholds, cell_group = True, self.cell_group
        step, final = self._number - 1, curve.counts.steps_in_use
        if cutoff is not None:
            place = when(cutoff.contacts > 0, cutoff.step + 1, len(curve) + 3)
            place = cell_group.cell("Point that is the cutoff", place, WHOLE, "cutoff_point")
            step = when(self._number > place, self._number - 2, step)
        self.step = cell_group.column("Step", lesser(step, len(curve) if final is None else final), WHOLE)

        def read(column: Expr) -> Expr:
            at_step = total_at(column, self.step)
            if cutoff is None:
                return at_step
            at_cutoff = cutoff.contacts if column is running.rows else cutoff.read(column)
            return when(
                self._number.equals(place), cell_group.figure("At the cutoff", at_cutoff, PRECISE), at_step
            )

        self.read = read
        self.selection = running.each(read).placed(cell_group, curve.count)
        self.splits_a_step = (
            FALSE if cutoff is None else all_of(self._number.equals(place), cutoff.splits_a_step)
        )
        return self

    @classmethod
    def through_percents(
        cls,
        curve: ThresholdTable,
        running: Selection,
        locate: Locate,
        cutoff: Position | None,
        reach: Expr,
        whose: str,
        suffix: str,
    ) -> "Points":
        """Draw a point at each hundredth of `reach`. The cutoff replaces the point nearest to it."""
        self = cls(curve, whose, suffix, 101)
        self.are_thresholds, cell_group = False, self.cell_group
        span = cell_group.figure("Rows that the chart covers", reach * running.whole.rows, curve.count)
        rows = (self._number - 1) / 100 * span
        if cutoff is not None:
            percent = cell_group.cell(
                "Where the cutoff lies, out of 100", cutoff.contacts / span * 100, PRECISE, "cutoff_at"
            )
            nearest = lesser(99, greater(1, rounded(percent, 0))) + 1
            place = when(all_of(percent > 0, percent < 100), nearest, 0)
            place = cell_group.cell("Point that is the cutoff", place, WHOLE, "cutoff_point")
            rows = when(self._number.equals(place), cutoff.contacts, rows)
        position = locate(cell_group, cell_group.column("Rows", rows, curve.count))
        self.read, self.splits_a_step = position.read, position.splits_a_step
        self.step, self.selection = position.step, position.select(running).placed(cell_group, curve.count)
        return self

    def scaled(self, by: Expr) -> "Points":
        """Shrink the selection at every point, as holding back a control group does."""
        if not isinstance(by, Constant):
            cell_group = replace(
                self.cell_group, whose=f"contacted{self.cell_group.whose and ', '}{self.cell_group.whose}"
            )
            self.selection = self.selection.each(lambda each: each * by).placed(cell_group, self._curve.count)
        return self

    def column(self, label: str, content: Expr, format: Format) -> Column:
        """Return the column with this label. It is made once, however many charts draw it."""
        if label not in self._columns:
            self._columns[label] = self.cell_group.column(label, content, format)
        return self._columns[label]

    @property
    def depth(self) -> Column:
        return self.column("Share selected", self.selection.depth, PERCENT)

    @cached_property
    def gain(self) -> Column:
        return self.column("Gain", self._curve.outcome.gain(self.selection), PERCENT)

    @property
    def lift(self) -> Column:
        return self.column("Lift", ratio(self.gain, self.depth, 1), LIFT)


class ReferenceLines:
    """These are the straight lines that curves are drawn against. Three points are enough for each."""

    def __init__(self, cell_group: CellGroup, base_rate: Expr) -> None:
        number = cell_group.column("Point", RowNumbers(3), WHOLE)
        self.depth = cell_group.column(
            "Share selected", when(number.equals(2), base_rate, (number - 1) / 2), PERCENT
        )
        self.rest = cell_group.column("Share not selected", 1 - self.depth, PERCENT)
        self.perfect = cell_group.column("Perfect gain", when(number > 1, 1, 0), PERCENT)
        self.no_lift = cell_group.column("Random lift", Constant(np.ones(3)), LIFT)
        self.base_rate = cell_group.column("Base rate", Stack([base_rate] * 3), PERCENT)
