"""Intervals as a chart draws them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.formulas.cells import Column, Placed, Topic
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.functions import greater, or_else, when
from reportgen.report.charts import Interval
from reportgen.sample import Floats


def band(topic: Topic, figure: Placed, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    """Once outdated it closes onto the figure, because a chart would draw a remark as zero."""

    def edge(side: str, values: Floats) -> Column:
        content = when(
            while_true, Constant(np.round(np.where(np.isnan(values), figure.value, values), 6)), figure
        )
        return topic.column(f"{figure.label}, band {side}", content, figure.format)

    return Interval(edge("from", bounds[0]), edge("to", bounds[1]))


def whiskers(topic: Topic, figure: Column, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    edges = band(topic, figure, bounds, while_true)
    reaches = {"below": figure - edges.low, "above": edges.high - figure}
    margins = tuple(
        topic.column(f"Reach {side}", or_else(greater(reach, 0), 0), figure.format)
        for side, reach in reaches.items()
    )
    return replace(edges, margins=margins)
