"""Defines the figures of the threshold table: the totals, TP, FP, TPR, support, precision and lift."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Generic, Protocol, TypeVar, cast

import numpy as np

from reportgen.core.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARMS,
    AS_COUNTED,
    EXTRA_AMOUNT,
    EXTRA_RESPONSES,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    ByClass,
    Tally,
    extra_curves,
)
from reportgen.core.thinning import Linear
from reportgen.dataset import Flags, Floats
from reportgen.formulas.cells import Cell, CellGroup, Column, Placed
from reportgen.formulas.expression import Constant, Expr, Typed, never_zero
from reportgen.formulas.formats import (
    LIFT,
    PERCENT,
    PRECISE,
    WHOLE,
    Format,
    for_counts,
    for_rates,
    for_scores,
)
from reportgen.formulas.functions import is_number, largest, last, look_up, when

# Totals, adjusted to the true base rate if one is given

Weights = tuple[Expr, Expr]  # for a positive and for a negative


@dataclass(frozen=True)
class Correction:
    """This adjusts the counts to a true base rate, which a reader may type or clear."""

    applies: Expr
    positives_counted: Cell


@dataclass(frozen=True)
class Totals:
    cell_group: CellGroup
    weights: Weights | None
    rows: Cell
    positives: Cell
    negatives: Cell
    base_rate: Cell
    amount: Cell | None
    rounding: Cell  # numbers of rows that differ by less than this are equal
    correction: Correction | None = None
    last_step: Cell | None = None  # where the threshold table ends in spare rows

    def final(self, running: Expr) -> Expr:
        """Return a column of the threshold table at the step that selects everyone."""
        return last(running) if self.last_step is None else look_up(running, self.last_step)

    def weighted(self, measure: str, counted: Expr) -> Expr:
        return weighted(self.weights, measure, counted)

    @property
    def class_weights(self) -> ByClass:
        return ByClass(*(float(weight.value) for weight in self.weights)) if self.weights else AS_COUNTED


def weighted(weights: Weights | None, measure: str, counted: Expr) -> Expr:
    return counted if weights is None else counted * weights[measure in (NEGATIVES, NEGATIVE_AMOUNT)]


def totals_of(
    cell_group: CellGroup, counted: Mapping[str, Expr], correction: Cell | Weights | None = None
) -> Totals:
    """Make the cells that hold the total rows, positives, negatives and amount, and the base rate.

    `correction` is the cell for the true base rate, or class weights that were worked out elsewhere.
    """
    if ARMS[0] in counted:
        arms = {
            arm: cell_group.figure(
                arm.replace("_", " ").capitalize(), counted[arm], for_counts(counted[arm].value)
            )
            for arm in ARMS
            if arm in counted
        }
        positives = arms[ARMS[0]] + arms[ARMS[2]]
        negatives = arms[ARMS[1]] + arms[ARMS[3]] if ARMS[1] in arms else Constant(0.0)
        counted = arms
    else:
        positives, negatives = counted[POSITIVES], counted.get(NEGATIVES, Constant(0.0))
    count = for_counts(positives.value, negatives.value)
    corrected = None
    if isinstance(correction, Cell):
        positives = cell_group.cell("Positives counted", positives, count, "counted_positives")
        negatives = cell_group.cell("Negatives counted", negatives, count, "counted_negatives")
        weights: Weights | None = _class_weights(cell_group, correction, positives, negatives)
        corrected = Correction(is_number(correction), positives)
    else:
        weights = correction
    has_no_label = isinstance(negatives, Constant) and not negatives.value
    as_weighted = weighted(weights, POSITIVES, positives)
    positives = cell_group.cell("Positives", as_weighted, count, "total_positives")
    negatives = cell_group.cell(
        "Negatives", weighted(weights, NEGATIVES, negatives), count, "total_negatives"
    )
    rows = cell_group.cell(
        "Rows", as_weighted if has_no_label else positives + negatives, count, "total_rows"
    )
    for each in (positives, negatives, rows):
        never_zero(each)
    rate = positives / rows
    amount = None
    if AMOUNT in counted:
        parts = {measure: counted[measure] for measure in (AMOUNT, NEGATIVE_AMOUNT) if measure in counted}
        if len(parts) > 1:
            labels = ("Amount of the positives", "Amount of the negatives")
            parts = {
                measure: cell_group.figure(label, parts[measure], count)
                for measure, label in zip(parts, labels, strict=True)
            }
        of_all = sum((weighted(weights, measure, each) for measure, each in parts.items()), start=Constant(0))
        amount = cell_group.cell("Amount", of_all, count, "total_amount")
    base_rate = cell_group.cell("Base rate", rate, for_rates(rate.value), "base_rate")
    rounding = cell_group.cell("Allowance for rounding, in rows", rows / 1e12, PRECISE, "rounding")
    return Totals(cell_group, weights, rows, positives, negatives, base_rate, amount, rounding, corrected)


def constant_totals(counted: ByClass, correction: Cell | Weights | None = None) -> Totals:
    constants = {POSITIVES: Constant(counted.positive), NEGATIVES: Constant(counted.negative)}
    return totals_of(CellGroup(""), constants, correction)


def _class_weights(cell_group: CellGroup, true_rate: Cell, positives: Cell, negatives: Cell) -> Weights:
    everyone = cell_group.cell("Rows counted", positives + negatives, positives.format, "counted_rows")

    def weight(name: str, share: Expr, counted: Cell) -> Expr:
        content = when(is_number(true_rate), share * everyone / counted, 1)
        return never_zero(cell_group.cell(f"Weight of a {name}", content, name=f"{name}_weight"))

    return weight("positive", true_rate, positives), weight("negative", 1 - true_rate, negatives)


# A threshold table starts from these counts: a running total of each measure at each step.


@dataclass(frozen=True)
class ThresholdCounts:
    """These are the counts that a threshold table is worked out from.

    Step 1 is the best score or group. Step 0, at which nobody is selected, has no row.
    """

    step: Column
    threshold: Column
    running: Mapping[str, Expr]  # as counted, before any class weights
    totals: Totals
    real_rows: Flags  # the steps that add rows; a group that ties with the one before it adds none
    typed: tuple[Column, ...] = ()  # the counts, where they stand in this table itself
    high_is_best: bool = True
    # Where the steps are groups that a reader can edit, some rows are spare, and this is how many are not.
    steps_in_use: Cell | None = None
    is_spare: Expr | None = None
    are_groups: bool = False
    by_amount: bool = False  # whether those groups are contacted for their amounts
    may_add_nobody: bool = False  # whether the first step can be empty, as a group can be in the holdout


def label_of(measure: str, measures: Mapping[str, object], *, labelled: bool) -> str:
    """Return the heading of a measure's column, such as "Treated positives", among these `measures`."""
    words = measure.replace(NEGATIVE_AMOUNT, "amount of negatives")
    if words.endswith(AMOUNT) and NEGATIVE_AMOUNT in measures:
        words += " of positives"
    if not labelled:
        words = "rows" if words == POSITIVES else words.removesuffix(f"_{POSITIVES}")
    return words.replace("_", " ").capitalize()


def step_column(rows: int) -> Column:
    return Column("Step", Typed(np.arange(1.0, rows + 1)), WHOLE, on_page=False, is_key=True)


def threshold_column(content: Expr) -> Column:
    return Column("Threshold", content, for_scores(content.value), "threshold")


def counts_of(
    tally: Tally,
    cell_group: CellGroup,
    true_rate: Cell | None = None,
    money: Format = WHOLE,
    *,
    labelled: bool = True,
) -> ThresholdCounts:
    """Put a tally's running totals into columns, as plain numbers that the formulas start from."""
    if ARMS[0] in tally:
        names = {arm: (label_of(arm, tally.running, labelled=True), arm) for arm in ARMS}
        if not labelled:
            names = {ARMS[0]: ("Treated", "treated"), ARMS[2]: ("Control", "control")}
        for amount in (AMOUNT_OF[arm] for arm in ARMS if AMOUNT_OF[arm] in tally):
            label = label_of(amount, tally.running, labelled=labelled)
            names[amount] = (label, "" if AMOUNT_OF[ARMS[1]] in tally else amount)
    else:
        names = (
            {POSITIVES: ("TP", "tp"), NEGATIVES: ("FP", "fp")} if labelled else {POSITIVES: ("Rows", "rows")}
        )
        if NEGATIVE_AMOUNT in tally:
            names |= {AMOUNT: ("Amount of positives", ""), NEGATIVE_AMOUNT: ("Amount of negatives", "")}
        elif AMOUNT in tally:
            names[AMOUNT] = ("Amount", "amount")
    typed, sums = {}, {}
    for measure, (label, key) in names.items():
        values, is_money = tally.running[measure], measure in AMOUNT_OF.values()
        if true_rate is not None:  # the public columns are then the adjusted ones
            label, key = f"{label} as counted", ""
        is_public = key != "" and not key.endswith("negatives")
        format = money if is_money else for_counts(values)
        typed[measure] = Column(label, Typed(values), format, key if is_public else None, on_page=is_public)
        sums[measure] = last(typed[measure]) if is_money else largest(typed[measure])
    return ThresholdCounts(
        step_column(len(tally)),
        threshold_column(Typed(tally.scores)),
        typed,
        totals_of(cell_group, sums, true_rate),
        np.ones(len(tally), bool),
        tuple(typed.values()),
        tally.high_is_best,
    )


# The confusion matrix and its rates: TP, FP, TPR, FPR, support, precision and lift

CellT = TypeVar("CellT", bound=Placed, covariant=True)


class CellFactory(Protocol[CellT]):
    def __call__(self, label: str, content: Expr, format: Format, key: str, /) -> CellT: ...


def cumulative_lift(gain: Expr, depth: Expr) -> Expr:
    return gain / depth


def placed_once(make: CellFactory[CellT], label: str, content: Expr, format: Format, key: str) -> CellT:
    """Make a cell or a column, unless the content already is the one with this key."""
    is_placed = isinstance(content, Placed) and content.key == key
    return cast(CellT, content) if is_placed else make(label, content, format, key)


class Confusion(Generic[CellT]):
    """This holds the figures at one cutoff as cells, or at every threshold as columns."""

    def __init__(self, make: CellFactory[CellT], tp: Expr, fp: Expr, totals: Totals, count: Format) -> None:
        self.tp = placed_once(make, "TP", tp, count, "tp")
        self.fp = placed_once(make, "FP", fp, count, "fp")
        self.fn = make("FN", totals.positives - self.tp, count, "fn")
        self.tn = make("TN", totals.negatives - self.fp, count, "tn")
        self.selected = make("Selected", self.tp + self.fp, count, "selected")
        self.tpr = make("TPR", self.tp / totals.positives, PERCENT, "tpr")
        self.fpr = make("FPR", self.fp / totals.negatives, PERCENT, "fpr")
        self.support = make("Support", self.selected / totals.rows, PERCENT, "support")
        self.precision = make("Precision", self.tp / self.selected, totals.base_rate.format, "precision")
        lift = cumulative_lift(self.tpr, self.support)
        self.cumulative_lift = make("TPR / support", lift, LIFT, "cumulative_lift")

    @property
    def matrix(self) -> tuple[CellT, ...]:
        return self.tp, self.fp, self.fn, self.tn

    @property
    def rates(self) -> tuple[CellT, ...]:
        return self.tpr, self.fpr, self.support, self.precision, self.cumulative_lift


# A selection is what lies above a cutoff. Every profit, target and figure is worked out from one.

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


# A level is a figure that is linear in the sums of a selection, such as a profit.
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
