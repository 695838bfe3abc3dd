"""This module defines the confusion matrix and its rates: TP, FP, TPR, FPR, support, precision and lift."""

from typing import Generic, Protocol, TypeVar, cast

from reportgen.formulas.cells import Placed
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import LIFT, PERCENT, Format
from reportgen.workings.totals import Totals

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
