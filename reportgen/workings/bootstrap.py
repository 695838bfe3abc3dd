"""Intervals of a ranking's gain, lift and profit, from redrawn rows. No edit changes them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from reportgen.counting.resampling import Draws, percentile_interval, redraw
from reportgen.counting.tally import Tally
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.expression import Constant, Expr
from reportgen.sample import Floats
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.curve import Curve
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.stop import Stop
from reportgen.workings.selection import Selection


class Bootstrap:
    def __init__(self, slices: Tally, curve: Curve, objective: Objective) -> None:
        self._curve, self._profit = curve, objective.prices.profit
        true_rate = objective.inputs.base_rate.value
        self.draws = redraw(slices, curve.totals.class_weights, None if np.isnan(true_rate) else true_rate)

    def drawn(self, draws: Draws, depths: Floats) -> Selection:
        """What each depth selects, with a row per draw."""

        def read(take: Callable[[Floats], Floats], rows: Floats) -> Selection:
            amount = None if draws.amount is None else Constant(take(draws.amount))
            return Selection(
                Constant(rows * self._curve.totals.rows.value), Constant(take(draws.responses)), amount
            )

        whole = read(lambda curve: curve[:, -1:], np.ones(1))
        return read(lambda curve: draws.at(curve, depths), depths).within(whole)

    def gain_interval(self, depths: Floats) -> tuple[Floats, Floats]:
        return percentile_interval(self._curve.outcome.gain(self.drawn(self.draws, depths)).value)

    @cached_property
    def gain_band(self) -> tuple[Floats, Floats]:
        return self.gain_interval(WHOLE_PERCENTS)

    def intervals_at(self, depth: Expr) -> tuple[Floats, Floats]:
        """Of the gain and of the cumulative lift at one depth, each as (low, high)."""
        gain = np.ravel(self.gain_interval(np.array([depth.value])))
        return gain, cumulative_lift(Constant(gain), depth).value

    def profit_band(self, scale: Expr) -> tuple[Floats, Floats]:
        return percentile_interval((self._profit(self.drawn(self.draws, WHOLE_PERCENTS)) * scale).value)

    def drawn_profit(self, stop: Stop, draws: Draws) -> Floats:
        off = self._profit(self.drawn(draws, np.array([stop.depth.value]))) - self._profit(stop.in_data)
        return np.asarray((stop.profit + off * stop.per_data_row).value)

    def profit_interval(self, stop: Stop) -> Floats:
        low, high = interval = np.ravel(percentile_interval(self.drawn_profit(stop, self.draws)))
        # At the very top, the draws can be coarser than the stop.
        return interval if low - 1e-9 <= stop.profit.value <= high + 1e-9 else np.full(2, np.nan)
