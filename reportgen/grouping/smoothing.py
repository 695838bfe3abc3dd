"""Smooths the outcome that a tree is grown on.

Deep in a tree few cases are left, and the best split of their outcomes is mostly luck. An additive model sees
every case for every column, so blending its estimate into the outcome steers those splits. It has no say in a
group's probability, which stays positives / rows.
"""

import numpy as np

from reportgen.grouping.slots import Slotted
from reportgen.sample import Floats

BLEND = 0.7
FADES_OUT_AT = 20_000  # cases; with so many, the outcomes are steady enough by themselves
_ROUNDS, _LEARNING_RATE, _RIDGE = 20, 0.6, 3.0


def smoothed_outcome(cases: Slotted) -> Floats:
    """Return each case's outcome, blended with an additive model's estimate if the cases are few."""
    blend = BLEND * min(1.0, 2 - 2 * len(cases) / FADES_OUT_AT)
    outcome: Floats = cases.positive.astype(float)
    if blend <= 0 or cases.positive.all() or not cases.positive.any():
        return outcome
    return blend * _additive_estimate(cases) + (1 - blend) * outcome


def _additive_estimate(cases: Slotted) -> Floats:
    """Estimate each case's probability by logistic boosting.

    Each round takes one step in every column that shows more than noise.
    """
    weight, ordered = cases.weights, cases.is_ordered
    cells = cases.slots + np.arange(len(cases.slots))[:, None] * cases.width
    rate = np.average(cases.positive, weights=weight)
    log_odds = np.full(len(cases), np.log(rate / (1 - rate)))
    for _ in range(_ROUNDS):
        estimate = _logistic(log_odds)
        slope, curve = weight * (cases.positive - estimate), weight * estimate * (1 - estimate)
        shift = slope.sum() / curve.sum()
        slope -= shift * curve
        slopes, curves = cases.sums([slope, curve])
        steps = slopes / (curves + _RIDGE)
        steps[ordered, 1:] = _one_cut(slopes[ordered, 1:], curves[ordered, 1:])
        by_chance = np.where(
            ordered,
            np.log2(np.count_nonzero(curves, axis=1).clip(2)) + 1,
            2 * (curves / (curves + _RIDGE)).sum(axis=1) - 1,
        ).clip(1)
        trust = (1 - by_chance / 4 / (steps * slopes).sum(axis=1).clip(1e-9)).clip(0)
        if not trust.any():
            break
        step = (steps * trust[:, None]).take(cells).sum(axis=0)
        step -= (step * curve).sum() / curve.sum()
        # Columns that say the same would each take the whole step, so its length is found for all together.
        length = min((step * slope).sum() / max((step**2 * curve).sum(), 1e-12), 1.5)
        log_odds += shift + _LEARNING_RATE * length * step
    return _logistic(log_odds)


def _one_cut(slopes: Floats, curves: Floats) -> Floats:
    slope, curve = slopes.cumsum(axis=1), curves.cumsum(axis=1)
    other_slope, other_curve = slope[:, -1:] - slope, curve[:, -1:] - curve
    below, above = slope / (curve + _RIDGE), other_slope / (other_curve + _RIDGE)
    cut = (below * slope + above * other_slope).argmax(axis=1)[:, None]
    is_below = np.arange(slopes.shape[1]) <= cut
    return np.where(is_below, np.take_along_axis(below, cut, 1), np.take_along_axis(above, cut, 1))


def _logistic(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-15, 15))))
