"""A ranking's totals, corrected to the true base rate where one is given."""

from collections.abc import Mapping

from reportgen.counting.tally import AMOUNT, ARMS, AS_COUNTED, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, ByClass
from reportgen.formulas.cells import Cell, Topic
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import for_counts, for_rates
from reportgen.formulas.functions import is_number, or_else, when
from reportgen.frozen import frozen

Weights = tuple[Expr, Expr]  # for a positive and for a negative


@frozen
class Correction:
    """To a true base rate, which a reader may type or clear."""

    applies: Expr
    positives_counted: Cell


@frozen
class Totals:
    weights: Weights | None
    rows: Cell
    positives: Cell
    negatives: Cell
    base_rate: Cell
    amount: Cell | None
    correction: Correction | None = None

    def weighted(self, measure: str, counted: Expr) -> Expr:
        return weighted(self.weights, measure, counted)

    @property
    def class_weights(self) -> ByClass:
        return ByClass(*(float(weight.value) for weight in self.weights)) if self.weights else AS_COUNTED


def weighted(weights: Weights | None, measure: str, counted: Expr) -> Expr:
    return counted if weights is None else counted * weights[measure in (NEGATIVES, NEGATIVE_AMOUNT)]


def totals_of(topic: Topic, counted: Mapping[str, Expr], correction: Cell | Weights | None = None) -> Totals:
    """`correction` is the cell for the true base rate, or class weights that were settled elsewhere."""
    if ARMS[0] in counted:
        positives, negatives = counted[ARMS[0]] + counted[ARMS[2]], counted[ARMS[1]] + counted[ARMS[3]]
    else:
        positives, negatives = counted[POSITIVES], counted.get(NEGATIVES, Constant(0.0))
    count = for_counts(positives.value, negatives.value)
    corrected = None
    if isinstance(correction, Cell):
        positives = topic.cell("Positives counted", positives, count)
        negatives = topic.cell("Negatives counted", negatives, count)
        weights: Weights | None = _class_weights(topic, correction, positives, negatives)
        corrected = Correction(is_number(correction), positives)
    else:
        weights = correction
    positives = topic.cell("Positives", weighted(weights, POSITIVES, positives), count, "total_positives")
    negatives = topic.cell("Negatives", weighted(weights, NEGATIVES, negatives), count, "total_negatives")
    rows = topic.cell("Rows", positives + negatives, count, "total_rows")
    rate = positives / rows
    amount = None
    if AMOUNT in counted:
        of_all = weighted(weights, AMOUNT, counted[AMOUNT])
        if NEGATIVE_AMOUNT in counted:
            of_all = of_all + weighted(weights, NEGATIVE_AMOUNT, counted[NEGATIVE_AMOUNT])
        amount = topic.cell("Amount", of_all, count, "total_amount")
    base_rate = topic.cell("Base rate", rate, for_rates(rate.value), "base_rate")
    return Totals(weights, rows, positives, negatives, base_rate, amount, corrected)


def constant_totals(counted: ByClass, correction: Cell | Weights | None = None) -> Totals:
    constants = {POSITIVES: Constant(counted.positive), NEGATIVES: Constant(counted.negative)}
    return totals_of(Topic(""), constants, correction)


def _class_weights(topic: Topic, true_rate: Cell, positives: Cell, negatives: Cell) -> Weights:
    def weight(name: str, share: Expr, counted: Cell) -> Cell:
        content = or_else(when(is_number(true_rate), share * (positives + negatives) / counted, 1), 1)
        return topic.cell(f"Weight of a {name}", content, name=f"{name}_weight")

    return weight("positive", true_rate, positives), weight("negative", 1 - true_rate, negatives)
