"""Reading a curve at given depths, and the straight lines that it is drawn against."""

from collections.abc import Callable
from typing import Generic

from reportgen.formulas.cells import Topic
from reportgen.formulas.expression import Constant, Expr, Stack
from reportgen.formulas.formats import LIFT, PERCENT, Format
from reportgen.formulas.functions import lesser, or_else
from reportgen.workings.confusion import Made, cumulative_lift
from reportgen.workings.curve import Curve, Position
from reportgen.workings.selection import Selection


class AtDepth(Generic[Made]):
    """What some depths select, with their gain and cumulative lift: one cell each, or a column each."""

    def __init__(
        self,
        curve: Curve,
        depth: Made,
        make: Callable[[str, Expr, Format], Made],
        locate: Callable[[Expr], Position[Made]],
    ) -> None:
        self.depth = depth
        self.contacts = make("Rows selected", depth * curve.totals.rows, curve.count)
        self.position = locate(self.contacts)
        read = self.position.select(curve.selection)
        amount = None if read.amount is None else make("Amount", read.amount, curve.outcome.money)
        responses = make("Responses", read.responses, curve.outcome.responses.format)
        self.selection = Selection(self.contacts, responses, amount, read.whole)
        self.gain = make("Gain", curve.outcome.gain(self.selection), PERCENT)
        self.lift = make("Cumulative lift", cumulative_lift(self.gain, depth), LIFT)


class ReferenceLines:
    """Three points are enough for each straight line on a chart."""

    def __init__(self, topic: Topic, base_rate: Expr) -> None:
        self.depth = topic.column("Depth", Stack([Constant(0.0), base_rate, Constant(1.0)]), PERCENT)
        self.perfect = topic.column("Perfect gain", lesser(1, or_else(self.depth / base_rate, 0)), PERCENT)
        self.no_lift = topic.typed("Random lift", [1, 1, 1], LIFT)
        self.base_rate = topic.column("Base rate", Stack([base_rate] * 3), PERCENT)
