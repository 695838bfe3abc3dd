"""Reading a curve at given depths, and the straight lines that it is drawn against."""

import numpy as np

from reportgen.formulas.cells import Cell, Column, Topic
from reportgen.formulas.expression import Constant, Expr, Stack
from reportgen.formulas.formats import LIFT, PERCENT
from reportgen.formulas.functions import (
    lesser,
    or_else,
)
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.curve import Curve, Position

TOP_DEPTHS = np.array([0.01, 0.02, 0.05, 0.1, 0.2])


class AtDepth:
    """Gain and cumulative lift at some depths: one cell each, or a column each."""

    def __init__(self, curve: Curve, topic: Topic, depth: Cell | Column) -> None:
        make = topic.cell if isinstance(depth, Cell) else topic.column
        self.depth = depth
        self.contacts = make("Rows selected", depth * curve.totals.rows, curve.count)
        self.position: Position[Cell | Column] = Position(curve, make, self.contacts)
        self.gained = make("Gained", self.position.read(curve.gained), curve.gained.format)
        self.gain = make("Gain", curve.gain_of(self.gained), PERCENT)
        self.lift = make("Cumulative lift", cumulative_lift(self.gain, depth), LIFT)


class ReferenceLines:
    """Three points are enough for each straight line on a chart."""

    def __init__(self, topic: Topic, base_rate: Expr) -> None:
        self.depth = topic.column("Depth", Stack([Constant(0.0), base_rate, Constant(1.0)]), PERCENT)
        self.perfect = topic.column("Perfect gain", lesser(1, or_else(self.depth / base_rate, 0)), PERCENT)
        self.no_lift = topic.typed("Random lift", [1, 1, 1], LIFT)
        self.base_rate = topic.column("Base rate", Stack([base_rate] * 3), PERCENT)
