"""Statistics of a whole ranking. They need every threshold, so each chunk gives its share before thinning."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.counting.arms import qini_curves
from reportgen.counting.tally import AMOUNT, ARMS, NEGATIVES, POSITIVES, ByClass, Sums, Tally, squared
from reportgen.frozen import frozen
from reportgen.sample import Floats

CLASSES = (POSITIVES, NEGATIVES)


@frozen
class Statistics:
    """NaN where a figure is undefined or does not apply."""

    distinct_scores: int
    auc: float = math.nan
    auc_variance: float = math.nan
    ks: float = math.nan
    average_precision: float = math.nan
    qini_area: float = math.nan
    amount_gini: float = math.nan  # without a label: twice the area between the amounts' gain and random
    score_squares: ByClass | None = None  # weighted sums, where the scores can be probabilities
    # Above 0 where the hull had too many vertices to keep: the most that a stop for other
    # prices can fall short of the best, as a share of all the responses or of the whole amount.
    hull_shortfall: float = 0.0


class Spread(NamedTuple):
    """Of one class's placements, weighted by squared weights."""

    weight: float
    mean: float
    squared_deviations: float

    def around(self, centre: float) -> float:
        return self.squared_deviations + self.weight * (self.mean - centre) ** 2


@frozen
class Share:
    """What a run of a tally's rows adds to the statistics."""

    wins: float = 0.0
    precisions: float = 0.0
    spreads: tuple[Spread, ...] = ()  # one for each class
    area: float = 0.0  # under the Qini curve or, without a label, the amounts; over contacts as counted


def share_of(tally: Tally, before: Sums, totals: Sums, weights: ByClass) -> Share:
    """The tally may merge runs of negatives, and nothing else; with arms, not even those."""

    def running(measure: str) -> Floats:
        return np.concatenate(([before[measure]], tally.running[measure]))

    def area_under(curve: Floats) -> float:
        return _dot(np.diff(running(POSITIVES) + running(NEGATIVES)), curve[1:] + curve[:-1]) / 2

    if not all(ByClass.of(totals)):
        return Share(area=area_under(running(AMOUNT)) if AMOUNT in tally else 0.0)
    placed, positives = placements(tally, before, totals), np.diff(running(POSITIVES))
    spreads = (
        _spread(each, np.diff(running(tally.squares(name))))
        for name, each in zip(CLASSES, placed, strict=True)
    )
    return Share(
        _dot(positives, placed[0]),
        _dot(positives, tally.running[POSITIVES] / tally.contacts(weights)),
        tuple(spreads),
        area_under(qini_curves(*map(running, ARMS))[0]) if ARMS[0] in tally else 0.0,
    )


def _spread(values: Floats, weights: Floats) -> Spread:
    weight = float(weights.sum())
    mean = _dot(weights, values) / weight if weight else 0.0
    return Spread(weight, mean, _dot(weights, np.square(values - mean)))


def statistics_from(shares: Sequence[Share], tally: Tally, weights: ByClass, scores: int) -> Statistics:
    """The tally must have the last row, and the `widest` of each share."""
    totals = tally.sums
    mean_height = math.fsum(share.area for share in shares) / sum(tally.totals)
    if not all(tally.totals):
        amount = totals.get(AMOUNT)
        return Statistics(scores, amount_gini=2 * mean_height / amount - 1 if amount else math.nan)
    auc = min(math.fsum(share.wins for share in shares) / totals[POSITIVES], 1.0)
    variance = sum(
        variance_of_mean(
            math.fsum(share.spreads[at].around(auc) for share in shares),
            totals[name],
            totals.get(squared(name), totals[name]),
        )
        for at, name in enumerate(CLASSES)
    )
    precision = math.fsum(share.precisions for share in shares) * weights.positive / totals[POSITIVES]
    qini_area = math.nan
    if ARMS[0] in tally:
        qini_area = mean_height - float(qini_curves(*(tally.running[arm][-1:] for arm in ARMS))[0][0]) / 2
    _, ks = widest(tally, totals)
    return Statistics(scores, auc, variance, ks, precision, qini_area)


def statistics_of(tally: Tally, weights: ByClass, distinct_scores: int) -> Statistics:
    """Of a tally that was never thinned."""
    share = share_of(tally, dict.fromkeys(tally.running, 0.0), tally.sums, weights)
    return statistics_from([share], tally, weights, distinct_scores)


def placements(tally: Tally, before: Sums, totals: Sums) -> tuple[Floats, Floats]:
    """DeLong's placements: the share of negatives that each row outranks, and of positives outranking it."""

    def share_above(measure: str) -> Floats:
        running = tally.running[measure]
        twice = np.concatenate(([before[measure]], running[:-1]))
        twice += running  # a tie counts as half
        twice /= 2 * totals[measure]
        return twice

    return 1 - share_above(NEGATIVES), share_above(POSITIVES)


def variance_of_mean(squared_deviations: float, weight: float, weight_squared: float) -> float:
    """Deviations are summed with squared weights. Unweighted, this is the usual sum / (n (n - 1))."""
    pairs = weight**2 - weight_squared
    return squared_deviations / pairs if pairs > 1e-12 * weight**2 else math.nan


def widest(tally: Tally, totals: Sums) -> tuple[int, float]:
    """The first row at which TPR and FPR are furthest apart, but for rounding, and how far that is."""
    gaps = tally.running[POSITIVES] / totals[POSITIVES]
    gaps -= tally.running[NEGATIVES] / totals[NEGATIVES]
    most = float(np.abs(gaps, out=gaps).max())
    return int((gaps >= most - 1e-14).argmax()), most


def area_over_random(depth: Floats, curve: Floats) -> Floats:
    """The trapezoid area between a curve from the origin and its chord, along the last axis."""
    widths = np.diff(depth)
    sides = np.einsum("...i,...i", widths, curve[..., 1:]) + np.einsum("...i,...i", widths, curve[..., :-1])
    return np.asarray((depth[..., 0] * curve[..., 0] + sides - curve[..., -1]) / 2)


def _dot(left: Floats, right: Floats) -> float:
    # BLAS splits a long sum by thread count, which would make the last digit depend on the machine.
    return float(np.einsum("i,i", left, right))
