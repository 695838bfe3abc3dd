"""AUC, Gini, KS and average precision as cells."""

from reportgen.counting.statistics import Statistics
from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.expression import Expr, RowRange
from reportgen.formulas.formats import STATISTIC
from reportgen.formulas.functions import (
    absolute,
    fixed,
    largest,
    sum_of_products,
)
from reportgen.workings.confusion import Confusion


class Quality:
    def __init__(
        self, topic: Topic, auc: Expr, ks: Expr, average_precision: Expr, while_true: Expr | None = None
    ) -> None:
        self.auc = topic.cell("AUC", auc, STATISTIC)
        gini = gini_of(self.auc)
        self.gini = topic.cell("Gini", gini if while_true is None else fixed(gini, while_true), STATISTIC)
        self.ks = topic.cell("KS", ks, STATISTIC)
        self.average_precision = topic.cell("Average precision", average_precision, STATISTIC)


def live_quality(topic: Topic, table: Confusion[Column]) -> Quality:
    """Formulas, for a table that holds every threshold."""
    earlier, later = slice(0, len(table.tpr) - 1), slice(1, len(table.tpr))
    widths = RowRange(table.fpr, later) - RowRange(table.fpr, earlier)
    rises = RowRange(table.tpr, later) - RowRange(table.tpr, earlier)
    auc = sum_of_products(widths, RowRange(table.tpr, later) + RowRange(table.tpr, earlier)) / 2
    ks = largest(absolute(table.tpr - table.fpr))
    return Quality(topic, auc, ks, sum_of_products(rises, RowRange(table.precision, later)))


def fixed_quality(topic: Topic, of_all_rows: Statistics, same_counts: Expr, same_data: Expr) -> Quality:
    """Of these, only average precision turns on the base rate."""
    auc, ks = fixed(of_all_rows.auc, same_counts), fixed(of_all_rows.ks, same_counts)
    return Quality(topic, auc, ks, fixed(of_all_rows.average_precision, same_data), same_counts)


def gini_of(auc: Expr) -> Expr:
    return 2 * auc - 1
