"""A selection is what lies above a cutoff. Every profit, target and figure is worked out from one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from reportgen.counting.arms import extra_curves
from reportgen.counting.request import Linear
from reportgen.counting.tally import (
    AMOUNT,
    ARMS,
    EXTRA_AMOUNT,
    EXTRA_RESPONSES,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
)
from reportgen.formulas.cells import CellGroup
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import Format
from reportgen.sample import Floats
from reportgen.workings.totals import Totals

SUMMED = (POSITIVES, NEGATIVES, AMOUNT, NEGATIVE_AMOUNT, EXTRA_RESPONSES, EXTRA_AMOUNT)


@dataclass(frozen=True)
class Selection:
    """A selection holds single figures at one cutoff, or columns with a row for each of several."""

    rows: Expr
    responses: Expr  # positives; for uplift the extra ones; without a label, every row
    amount: Expr | None = None
    part_of: "Selection | None" = None
    negatives: Expr | None = None  # where they have a cell or column of their own

    @classmethod
    def of_counts(cls, counted: Mapping[str, Expr], totals: Totals) -> "Selection":
        """Make a selection from measures as they were counted, applying the class weights to them."""
        sums = {measure: totals.weighted(measure, each) for measure, each in counted.items()}
        rows = sums[POSITIVES] + sums[NEGATIVES] if NEGATIVES in sums else sums[POSITIVES]
        return cls(
            rows, sums.get(EXTRA_RESPONSES, sums[POSITIVES]), sums.get(EXTRA_AMOUNT, amount_among(sums))
        )

    @property
    def whole(self) -> "Selection":
        return self.part_of or self

    @property
    def others(self) -> Expr:
        """Return the rows that are not positives."""
        return self.rows - self.responses if self.negatives is None else self.negatives

    @property
    def rate(self) -> Expr:
        return self.responses / self.rows

    @property
    def depth(self) -> Expr:
        return self.rows / self.whole.rows

    @property
    def rest(self) -> "Selection":
        """Return the rows that are not selected."""
        whole = self.whole
        amount = None if self.amount is None or whole.amount is None else whole.amount - self.amount
        return Selection(whole.rows - self.rows, whole.responses - self.responses, amount, whole)

    @property
    def nobody(self) -> "Selection":
        """Return the selection of no rows from the same whole."""
        return self.each(lambda _: Constant(0)).within(self.whole)

    def within(self, whole: "Selection") -> "Selection":
        return replace(self, part_of=whole)

    def each(self, change: Callable[[Expr], Expr]) -> "Selection":
        """Apply a change to each figure, and keep the totals of the whole."""
        amount = None if self.amount is None else change(self.amount)
        rows = change(self.rows)
        return Selection(
            rows, rows if self.responses is self.rows else change(self.responses), amount, self.part_of
        )

    def scaled(self, by: Expr) -> "Selection":
        """Scale the selection and its population totals by the same factor."""
        return self.each(lambda figure: figure * by).within(self.whole.each(lambda figure: figure * by))

    def placed(self, cell_group: CellGroup, count: Format, name: str | None = None) -> "Selection":
        """Give each figure a cell or a column, which keeps the formulas that use them short."""

        def place(label: str, figure: Expr) -> Expr:
            return cell_group.figure(label, figure, count, name and f"{name}_{label.lower()}")

        rows = place("Rows", self.rows)
        responses = rows if self.responses is self.rows else place("Positives", self.responses)
        return Selection(
            rows, responses, None if self.amount is None else place("Amount", self.amount), self.part_of
        )


# A figure that rises or falls in a straight line with each sum of a selection, such as a profit.
Level = Callable[[Selection], Expr]


def amount_among(sums: Mapping[str, Expr]) -> Expr | None:
    amounts = [sums[measure] for measure in (AMOUNT, NEGATIVE_AMOUNT) if measure in sums]
    return reduce(add, amounts) if amounts else None


def summed(steps: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return the running totals that a selection is made from, starting at 0."""
    running = {measure: np.append(0.0, np.cumsum(each)) for measure, each in steps.items()}
    if ARMS[0] in running:
        running |= extra_curves(running)
    return {measure: running[measure] for measure in SUMMED if measure in running}


def as_linear(level: Level, counted: Mapping[str, float], totals: Totals) -> Linear:
    """Return a level as coefficients, which is all that counting knows of prices and targets."""
    sizes = {measure: counted[measure] for measure in SUMMED if measure in counted}

    def selection(sums: Mapping[str, float]) -> Selection:
        return Selection.of_counts({measure: Constant(sums.get(measure, 0.0)) for measure in sizes}, totals)

    def at(sums: Mapping[str, float]) -> float:
        return float(level(selection(sums).within(selection(sizes))).value)

    # Steps as large as the totals lose no digits beside the constant.
    steps, constant = {measure: abs(size) or 1.0 for measure, size in sizes.items()}, at({})
    slopes = {measure: (at({measure: size}) - constant) / size for measure, size in steps.items()}
    return Linear({measure: slope for measure, slope in slopes.items() if slope}, constant)
