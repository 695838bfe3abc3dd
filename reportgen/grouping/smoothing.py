"""Works out the outcome that a tree is grown on, and smooths it.

Deep in a tree few cases are left, and the best split of their outcomes is mostly luck. An additive model sees
every case for every column, so blending its estimate into the outcome steers those splits. It has no say in a
group's rate, amount or uplift, which are counted.
"""

from dataclasses import replace

import numpy as np

from reportgen.counting.group_counts import Measure
from reportgen.grouping.slots import Slotted
from reportgen.grouping.splitting import telling_columns
from reportgen.sample import Flags, Floats, Sample

BLEND = 0.7
FADES_OUT_AT = 20_000  # cases; with so many, the outcomes are steady enough by themselves
_ROUNDS, _LEARNING_RATE, _RIDGE = 20, 0.6, 3.0
_ROUNDS_FOR_UPLIFT = 5  # of the model of what cases do in either arm, which only has to be rough
_LARGEST_AMOUNT = 0.99  # the quantile at which amounts are capped, so that no split chases a few large ones


def with_outcome(slotted: Slotted, cases: Sample, measure: Measure) -> Slotted:
    """Give each case an outcome whose mean in a group estimates that group's score."""
    if measure.of_amount:
        assert cases.amount is not None
        amount = cases.amount / slotted.weights
        cap = np.quantile(np.abs(amount[amount != 0]), _LARGEST_AMOUNT, method="lower") if amount.any() else 0
        slotted = replace(slotted, outcome=amount.clip(-cap, cap) * (-1 if measure.lowest_first else 1))
    if measure.is_uplift:
        assert cases.treated is not None
        slotted = replace(slotted, outcome=_uplift_of_each(slotted, cases.treated), treated=cases.treated)
    return slotted


def _uplift_of_each(cases: Slotted, treated: Flags) -> Floats:
    """Return the transformed outcome: positive for a treated case, negative for a control case.

    What such a case does in either arm is taken off first. That leaves the mean as it is, with less noise.
    """
    share = np.average(treated, weights=cases.weights)
    if not 0 < share < 1:
        return np.zeros(len(cases))
    scaled = replace(cases, weight=cases.weights / cases.weights.mean()).rescaled()
    usual = _additive_estimate(scaled.with_columns(telling_columns(scaled)), _ROUNDS_FOR_UPLIFT)
    surprise = (scaled.outcome - usual) * np.ptp(cases.outcome)
    return np.asarray(surprise * (treated - share) / (share * (1 - share)))


def smoothed_outcome(cases: Slotted) -> Floats:
    """Return each case's outcome, blended with an additive model's estimate if the cases are few."""
    blend = BLEND * min(1.0, 2 - 2 * len(cases) / FADES_OUT_AT)
    if blend <= 0:
        return cases.outcome
    return blend * _additive_estimate(cases, _ROUNDS) + (1 - blend) * cases.outcome


def _additive_estimate(cases: Slotted, rounds: int) -> Floats:
    """Estimate each case's outcome, which runs from 0 to 1, by logistic boosting.

    Each round takes one step in every column that shows more than noise.
    """
    if not np.ptp(cases.outcome):
        return cases.outcome
    weight, ordered = cases.weights / cases.dispersion, cases.is_ordered
    cells = cases.slots + np.arange(len(cases.slots))[:, None] * cases.width
    rate = np.average(cases.outcome, weights=weight)
    log_odds = np.full(len(cases), np.log(rate / (1 - rate)))
    for _ in range(rounds):
        estimate = _logistic(log_odds)
        slope, curve = weight * (cases.outcome - estimate), weight * estimate * (1 - estimate)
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
