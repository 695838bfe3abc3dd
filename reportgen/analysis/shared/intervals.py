"""This module turns intervals into what a chart draws: a band along a curve, or whiskers on bars."""

from collections.abc import Sequence

import numpy as np

from reportgen.formulas.cells import Column, Placed
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.functions import statistic, when
from reportgen.report.charts import Interval
from reportgen.sample import Floats


def band(figure: Placed, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    """Return a band for the page. After an edit it closes onto its curve, which has moved."""

    def edge(side: str, values: Floats) -> Column:
        as_run = Constant(np.round(np.where(np.isnan(values), figure.value, values), 6))
        return Column(f"{figure.label}, {side}", when(while_true, as_run, figure), figure.format)

    return Interval(edge("low", bounds[0]), edge("high", bounds[1]))


def whiskers(figure: Column, bounds: Sequence[Floats], while_true: Expr) -> Interval:
    low, high = (np.round(np.where(np.isnan(each), figure.value, each), 6) for each in bounds)

    def column(label: str, values: np.ndarray) -> Column:
        return Column(f"{figure.label}, {label}", statistic(values, while_true), figure.format)

    reaches = {"reach below": figure.value - low, "reach above": high - figure.value}
    margins = tuple(column(label, np.fmax(reach, 0)) for label, reach in reaches.items())
    return Interval(column("low", low), column("high", high), margins)
