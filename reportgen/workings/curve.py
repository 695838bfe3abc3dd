"""This module holds a ranking's running totals at each threshold, and reads between two thresholds."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from reportgen.counting.arms import has_arm_amounts
from reportgen.counting.tally import (
    AMOUNT_OF,
    ARMS,
    NEGATIVES,
    NotKeptError,
    is_inside_step,
)
from reportgen.formulas.cells import CellGroup, Column, Placed
from reportgen.formulas.expression import Expr, never_zero
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE, Format, for_counts
from reportgen.formulas.functions import all_of, count_below, look_up, total_at, when
from reportgen.sample import Floats
from reportgen.workings.counts import ThresholdCounts
from reportgen.workings.outcomes.amounts import Amounts, SignedAmounts
from reportgen.workings.outcomes.outcome import Outcome, has_shares
from reportgen.workings.outcomes.responses import Responses
from reportgen.workings.outcomes.uplift import AmountUplift, Uplift
from reportgen.workings.selection import Level, Selection

NEARLY = 1e-9


class ThresholdTable:
    """A curve is the threshold table. `merged` holds 1 in each step that thinning made of several scores."""

    def __init__(self, counts: ThresholdCounts, money: Format = WHOLE, merged: Column | None = None) -> None:
        self.counts, self.totals, self.merged = counts, counts.totals, merged
        running = {measure: self.totals.weighted(measure, each) for measure, each in counts.running.items()}
        sums = (each.value for measure, each in running.items() if measure not in AMOUNT_OF.values())
        self.count = for_counts(*sums)
        self.outcome = outcome = _kind_of(running)(running, self.totals, self.count, money)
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
            "Rows at a listed threshold",
            when(has_gap, total_at(self.contacts, whole_steps), rows),
            self.count,
        )

    def first_reaching(self, level: Level) -> Selection:
        """Return what the first threshold selects at which a level is 0 or more, as it was run."""
        step = int(np.argmax(level(self.selection).value >= -NEARLY)) + 1
        self._check(step)
        return self.selection.each(lambda column: look_up(column, step))

    def values_from_nobody(self, level: Level) -> tuple[Floats, Floats]:
        """Return the depth and a level at each step, starting with step 0."""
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


def _kind_of(running: Mapping[str, Expr]) -> type[Outcome]:
    if ARMS[0] in running:
        return AmountUplift if has_arm_amounts(running) else Uplift
    if NEGATIVES in running:
        return Responses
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
