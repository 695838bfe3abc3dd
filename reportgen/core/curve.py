"""Holds the threshold table, and reads it at any number of rows or at the points of a chart."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.core.outcomes import (
    Amounts,
    AmountUplift,
    Outcome,
    Responses,
    ResponsesByAmount,
    SignedAmounts,
    Uplift,
    has_shares,
)
from reportgen.core.tally import AMOUNT_OF, ARMS, NEGATIVES, NotKeptError, has_arm_amounts, is_inside_step
from reportgen.core.thresholds import Level, Selection, ThresholdCounts, cumulative_lift
from reportgen.dataset import Floats
from reportgen.formulas.cells import CellGroup, Column, Placed
from reportgen.formulas.expression import FALSE, Constant, Expr, RowNumbers, Stack, never_zero
from reportgen.formulas.formats import LIFT, PERCENT, PRECISE, TEXT, WHOLE, Format, for_counts
from reportgen.formulas.functions import (
    all_of,
    count_below,
    greater,
    lesser,
    look_up,
    ratio,
    rounded,
    total_at,
    when,
)

# The threshold table

NEARLY = 1e-9


class ThresholdTable:
    """This holds a ranking's running totals, with one row (a step) for each threshold.

    `merged` holds 1 in each step that covers several scores because the table was thinned.
    """

    def __init__(self, counts: ThresholdCounts, money: Format = WHOLE, merged: Column | None = None) -> None:
        self.counts, self.totals, self.merged = counts, counts.totals, merged
        running = {measure: self.totals.weighted(measure, each) for measure, each in counts.running.items()}
        sums = (each.value for measure, each in running.items() if measure not in AMOUNT_OF.values())
        self.count = for_counts(*sums)
        self.outcome = outcome = _kind_of(running, counts.by_amount)(running, self.totals, self.count, money)
        self.contacts, self.depth, self.amount = outcome.contacts, outcome.depth, outcome.amount
        if not counts.may_add_nobody:
            never_zero(self.contacts)
        self.selection = outcome.selection
        self.columns = (*outcome.own_columns, *outcome.amount_columns())
        self.confusion = outcome.confusion if isinstance(outcome, Responses) else None

    def __len__(self) -> int:
        return len(self.contacts)

    def at(self, cell_group: CellGroup, rows: Expr, name: str | None = None) -> "Position":
        """Find a number of rows in the table. It is an error if the table was thinned there."""
        position = self.roughly_at(cell_group, rows, name)
        self._check(np.atleast_1d(position.step.value)[is_inside_step(position.share.value)])
        return position

    def roughly_at(self, cell_group: CellGroup, rows: Expr, name: str | None = None) -> "Position":
        """Find a number of rows for a chart, whose point may lie on the line between two listed steps."""
        return Position(
            self.contacts, cell_group, rows, self.totals.rounding, name, self.counts.may_add_nobody
        )

    def steps_within(self, rows: Expr) -> Expr:
        """Count the steps that select no more than so many rows."""
        return count_below(self.contacts, rows + self.totals.rounding)

    def real_cutoff(self, cell_group: CellGroup, rows: Expr) -> Expr:
        """Move a number of rows back to the last listed threshold, unless it only splits rows that tie."""
        if self.merged is None:
            return rows
        whole_steps = cell_group.cell("Thresholds that fit", self.steps_within(rows), WHOLE, "steps_fit")
        has_gap = total_at(self.merged, whole_steps + 1).equals(1)
        has_gap = cell_group.cell("The next step covers several scores", has_gap, TEXT, "next_thinned")
        return cell_group.cell(
            "Row limit, down to a listed threshold",
            when(has_gap, total_at(self.contacts, whole_steps), rows),
            self.count,
        )

    def first_reaching(self, level: Level) -> Selection:
        """Return what the first threshold selects at which a level is 0 or more, as it was run."""
        step = int(np.argmax(level(self.selection).value >= -NEARLY)) + 1
        self._check(step)
        return self.selection.each(lambda column: look_up(column, step))

    def values_from_nobody(self, level: Level) -> tuple[Floats, Floats]:
        """Return the share selected and a level at each step, starting where nobody is selected."""
        used = np.isfinite(self.depth.value)
        at_steps = np.broadcast_to(level(self.selection).value, used.shape)[used]
        at_start = level(self.selection.nobody).value
        return np.append(0.0, self.depth.value[used]), np.append(at_start, at_steps)

    def last_crossing(self, level: Level) -> float:
        """Return the depth at which a level last falls through 0, or NaN if no step reaches it."""
        depths, levels = self.values_from_nobody(level)
        step = min(int(np.flatnonzero(levels >= 0).max(initial=0)), len(depths) - 2)
        if depths[step] <= 0:
            return np.nan
        self._check(step + 1)
        return crossing(depths, levels, step)

    def _check(self, steps: np.ndarray | float) -> None:
        if self.merged is not None and self.merged.value[np.asarray(steps, dtype=np.intp) - 1].any():
            raise NotKeptError


def _kind_of(running: Mapping[str, Expr], by_amount: bool) -> type[Outcome]:
    if ARMS[0] in running:
        return AmountUplift if has_arm_amounts(running) else Uplift
    if NEGATIVES in running:
        return ResponsesByAmount if by_amount else Responses
    return Amounts if has_shares(running) else SignedAmounts


class Position:
    """A position is a number of rows from the top: the step in which they end, and the share taken of it.

    Reading in a straight line along the step gives the mean over all orders of the rows that tie in it.
    `rows` is one number or a column. The names of the cells start with `name`.
    """

    def __init__(
        self,
        running: Column,
        cell_group: CellGroup,
        rows: Expr,
        rounding: Expr,
        name: str | None,
        may_be_empty: bool,
    ) -> None:
        self.contacts, self._cell_group, self._name = rows, cell_group, name
        self._running = running
        self._befores: dict[Expr, Expr] = {}
        self.step = self._place("Step", count_below(running, rows - rounding) + 1, WHOLE, "step")
        share = (rows - self.before(running)) / never_zero(self.across(running))
        share = when(rows > rounding, share, 0) if may_be_empty else share
        self.share = self._place("Share of that step", share, PRECISE, "part")

    def _place(self, label: str, content: Expr, format: Format, name: str | None = None) -> Expr:
        return self._cell_group.figure(label, content, format, self._name and name and f"{self._name}_{name}")

    def before(self, column: Expr) -> Expr:
        """Return a running total at the end of the step before."""
        assert isinstance(column, Placed)
        if column not in self._befores:
            content = total_at(column, self.step - 1)
            self._befores[column] = self._place(
                f"{column.label} before that step",
                content,
                column.format,
                "before" if column is self._running else f"{column.key or 'sum'}_before",
            )
        return self._befores[column]

    def after(self, column: Expr) -> Expr:
        """Return what a column holds in the step's own row, such as its threshold."""
        return look_up(column, self.step)

    def across(self, column: Expr) -> Expr:
        """Return what the whole step adds to a running total."""
        return total_at(column, self.step) - self.before(column)

    def read(self, column: Expr) -> Expr:
        return self.before(column) + self.share * self.across(column)

    def select(self, running: Selection) -> Selection:
        """Read every running total of a selection here."""
        return running.each(lambda column: self.contacts if column is running.rows else self.read(column))

    @cached_property
    def splits_a_step(self) -> Expr:
        is_inside = all_of(self.share > NEARLY, self.share < 1 - NEARLY)
        return self._place("It takes only part of that step", is_inside, TEXT, "splits")


def crossing(depths: Floats, levels: Floats, step: int) -> float:
    """Return the depth between a step and the next at which a level passes through 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        share = np.divide(levels[step], levels[step] - levels[step + 1])
        return float(depths[step] + (depths[step + 1] - depths[step]) * share)


# The points that charts draw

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
