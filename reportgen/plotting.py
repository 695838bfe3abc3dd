"""Draws a gain or lift curve straight from arrays, on a Matplotlib Axes."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.core.sorting import SortedRows
from reportgen.core.tally import POSITIVES
from reportgen.dataset import Floats
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import ONE_DECIMAL, WHOLE_PERCENT
from reportgen.outputs.pictures import plot_chart
from reportgen.report.blocks import Axis, Chart, Series
from reportgen.tables import ranked_rows, tally_around

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEPTHS = np.arange(1, 501) / 500  # about one for each pixel
_SHARE_OF_ROWS = Axis("Share of rows contacted", WHOLE_PERCENT, 0, 1)


def plot_gain(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    ax: "Axes | None" = None,
    name: str | None = None,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    direction: Literal["high", "low"] = "high",
) -> "Axes":
    """Draw the share of positives reached against the share of rows contacted, and return the Axes.

    Without `ax`, it makes a new figure. To add another model, call it again with the same `ax`. `name` labels
    the curve in the legend. The other arguments are those of `gains_table`.
    """
    depth, gain = _gain_curve(ranked_rows(y_true, y_score, sample_weight, pos_label, direction))
    curve = Series("Gain" if name is None else str(name), Constant(depth), Constant(gain))
    axis = Axis("Share of positives reached", WHOLE_PERCENT, 0, 1)
    return plot_chart(Chart("Gain", axis.title, _SHARE_OF_ROWS, axis, (curve, _at_random(0))), ax)


def plot_lift(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    ax: "Axes | None" = None,
    name: str | None = None,
    pos_label: Any = None,
    sample_weight: ArrayLike | None = None,
    direction: Literal["high", "low"] = "high",
) -> "Axes":
    """Draw how many times better than random the top rows are, and return the Axes.

    The arguments are those of `plot_gain`.
    """
    depth, gain = _gain_curve(ranked_rows(y_true, y_score, sample_weight, pos_label, direction))
    depth, gain = depth[depth >= _DEPTHS[0]], gain[depth >= _DEPTHS[0]]  # the first few rows are only noise
    curve = Series("Lift" if name is None else str(name), Constant(depth), Constant(gain / depth))
    axis = Axis("Times better than random", ONE_DECIMAL, 0)
    return plot_chart(Chart("Lift", axis.title, _SHARE_OF_ROWS, axis, (curve, _at_random(1))), ax)


def _gain_curve(rows: SortedRows) -> tuple[Floats, Floats]:
    """Return the depth and the exact gain at each of `_DEPTHS`, and at the thresholds beside them."""
    tally = tally_around(rows, _DEPTHS)
    thresholds = np.append(0.0, tally.contacts()) / tally.contacts()[-1]
    depths = np.union1d(thresholds, _DEPTHS)
    return depths, np.interp(depths, thresholds, tally.from_origin(POSITIVES) / tally.total(POSITIVES))


def _at_random(start: float) -> Series:
    return Series("At random", Constant(np.array([0.0, 1.0])), Constant(np.array([start, 1.0])), "baseline")
