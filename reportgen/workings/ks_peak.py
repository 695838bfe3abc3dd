"""The threshold at which the shares of positives and of negatives selected are furthest apart."""

from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.formats import PERCENT, STATISTIC, WHOLE, telling_apart
from reportgen.formulas.functions import absolute, greater, largest, look_up, smallest
from reportgen.workings.confusion import Confusion
from reportgen.workings.counts import Counts

DRAW = 1e-12


class KsPeak:
    """Of equal peaks, the first."""

    def __init__(self, topic: Topic, counts: Counts, table: Confusion[Column]) -> None:
        gaps = absolute(table.tpr - table.fpr)
        self.ks = topic.cell("Widest gap", largest(gaps), STATISTIC)
        step = greater(smallest(counts.step, gaps >= self.ks - DRAW), 1)
        self.row = topic.cell("Its threshold row", step + 1, WHOLE)
        threshold = look_up(counts.threshold, self.row)
        self.threshold = topic.cell(
            "Its threshold", threshold, telling_apart(threshold.value, counts.threshold.format)
        )
        self.depth = topic.cell("Its depth", look_up(table.support, self.row), PERCENT)
        self.tpr, self.fpr = look_up(table.tpr, self.row), look_up(table.fpr, self.row)
