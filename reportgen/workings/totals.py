"""This module holds a ranking's totals, adjusted to the true base rate where one is given."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.counting.tally import AMOUNT, ARMS, AS_COUNTED, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, ByClass
from reportgen.formulas.cells import Cell, CellGroup
from reportgen.formulas.expression import Constant, Expr, never_zero
from reportgen.formulas.formats import PRECISE, for_counts, for_rates
from reportgen.formulas.functions import is_number, when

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
    """`correction` is the cell for the true base rate, or class weights that were settled elsewhere."""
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
    positives = cell_group.cell(
        "Positives", weighted(weights, POSITIVES, positives), count, "total_positives"
    )
    negatives = cell_group.cell(
        "Negatives", weighted(weights, NEGATIVES, negatives), count, "total_negatives"
    )
    rows = cell_group.cell("Rows", positives + negatives, count, "total_rows")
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
