"""This module finds intervals of gain, lift and profit by redrawing the rows. No edit changes them."""

from collections.abc import Callable

import numpy as np

from reportgen.counting.resampling import Draws, large_amounts, percentile_interval, redraw
from reportgen.counting.tally import AMOUNT, Tally
from reportgen.formulas.expression import Constant, Expr
from reportgen.sample import Floats
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.curve import ThresholdTable
from reportgen.workings.decision.objective import Objective
from reportgen.workings.decision.stop import Cutoff
from reportgen.workings.selection import Selection

# Redrawing never brings an amount larger than any in the data, though new rows often do. So an interval of
# profit also allows for this many times the largest amount. It was set by benchmarks/simulations.py.
UNSEEN_AMOUNT = 7


class Bootstrap:
    def __init__(self, slices: Tally, curve: ThresholdTable, objective: Objective) -> None:
        self._slices, self._curve, self._profit = slices, curve, objective.prices.profit
        true_rate = objective.inputs.base_rate
        self.draws = redraw(
            slices, curve.totals.class_weights, None if true_rate is None else true_rate.value
        )

    def drawn(self, draws: Draws, depths: Floats) -> Selection:
        """Return what each depth selects, with a row per draw."""

        def read(take: Callable[[Floats], Floats], rows: Floats) -> Selection:
            amount = None if draws.amount is None else Constant(take(draws.amount))
            return Selection(
                Constant(rows * self._curve.totals.rows.value), Constant(take(draws.responses)), amount
            )

        whole = read(lambda curve: curve[:, -1:], np.ones(1))
        return read(lambda curve: draws.at(curve, depths), depths).within(whole)

    def gain_interval(self, depths: Floats) -> tuple[Floats, Floats]:
        return percentile_interval(self._curve.outcome.gain(self.drawn(self.draws, depths)).value)

    def intervals_at(self, depth: Expr) -> tuple[Floats, Floats]:
        """Return the intervals of the gain and of the cumulative lift at one depth, each as (low, high)."""
        gain = np.ravel(self.gain_interval(np.array([depth.value])))
        return gain, cumulative_lift(Constant(gain), depth).value

    def profit_band(self, depths: Floats, scale: Expr) -> tuple[Floats, Floats]:
        profits = (self._profit(self.drawn(self.draws, depths)) * scale).value
        return self._profit_interval(profits, depths, scale.value)

    def drawn_profit(self, cutoff: Cutoff, draws: Draws) -> Floats:
        off = self._profit(self.drawn(draws, np.array([cutoff.depth.value]))) - self._profit(cutoff.in_data)
        return np.asarray((cutoff.profit + off * cutoff.per_data_row).value)

    def profit_interval(self, cutoff: Cutoff) -> Floats:
        profits, depths = self.drawn_profit(cutoff, self.draws), np.array([cutoff.depth.value])
        low, high = interval = np.ravel(self._profit_interval(profits, depths, cutoff.per_data_row.value))
        # At the very top, the draws can be coarser than the cutoff.
        return interval if low - 1e-9 <= cutoff.profit.value <= high + 1e-9 else np.full(2, np.nan)

    def _profit_interval(self, profits: Floats, depths: Floats, scale: float) -> tuple[Floats, Floats]:
        """Take the middle 95% of the drawn profits, and widen it for large amounts that the data missed."""
        low, high = percentile_interval(profits)
        if AMOUNT not in self._slices or self.draws.qini is not None:  # In a test, both arms miss them.
            return low, high
        middle, effects = np.median(profits, axis=0), self._profits_of_large_amounts(depths) * scale
        loss, gain = (
            UNSEEN_AMOUNT * extreme(effects, axis=(1, 2), initial=0) for extreme in (np.min, np.max)
        )
        return middle - np.hypot(middle - low, loss), middle + np.hypot(high - middle, gain)

    def _profits_of_large_amounts(self, depths: Floats) -> Floats:
        """For each depth, return what the largest amount of each class and slice adds to the profit."""

        def profit(selected: float, in_all: float) -> float:
            top, whole = (Selection(Constant(0), Constant(0), Constant(each)) for each in (selected, in_all))
            return float(self._profit(top.within(whole)).value)

        weights = self._curve.totals.class_weights
        rows = np.append(0.0, self._slices.contacts(weights))
        is_selected = rows[:-1] / rows[-1] < depths[:, None] - 1e-9
        per_unit = np.where(is_selected, profit(1, 1), profit(0, 1))
        return np.asarray(per_unit[:, None, :] * large_amounts(self._slices, weights))
