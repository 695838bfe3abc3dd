"""This module works out the statistics of a whole ranking, such as AUC and KS.

They need every threshold, so each chunk works out its share of them before the tally is thinned.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.counting.arms import judged_qini
from reportgen.counting.tally import AMOUNT, ARMS, NEGATIVES, POSITIVES, ByClass, Sums, Tally, squared
from reportgen.sample import Floats

CLASSES = (POSITIVES, NEGATIVES)


@dataclass(frozen=True)
class Statistics:
    """This holds a ranking's statistics. One that is undefined or does not apply is NaN."""

    distinct_scores: int
    auc: float = math.nan
    auc_variance: float = math.nan
    ks: float = math.nan
    average_precision: float = math.nan
    qini_area: float = math.nan
    # Without a label, this is twice the area between the gain curve of the amounts and the diagonal.
    amount_gini: float = math.nan
    score_squares: ByClass | None = None  # These are summed only if the scores can be probabilities.
    # If the hull had too many vertices to keep, a cutoff for other prices can fall short of the best by
    # this share of all the responses, or of the whole amount.
    hull_shortfall: float = 0.0


class Spread(NamedTuple):
    """This summarises how one class's placements vary. Each row counts by its squared weight."""

    weight: float
    mean: float
    squared_deviations: float

    def around(self, centre: float) -> float:
        """Return the sum of squared deviations from this centre."""
        return self.squared_deviations + self.weight * (self.mean - centre) ** 2


@dataclass(frozen=True)
class Share:
    """This holds what some consecutive rows of a tally add to the statistics."""

    wins: float = 0.0
    precisions: float = 0.0
    spreads: tuple[Spread, ...] = ()  # Each class has one.
    area: float = 0.0  # This lies under the Qini curve or, without a label, under the running amount.


def share_of(tally: Tally, before: Sums, totals: Sums, weights: ByClass) -> Share:
    """Return what these rows of a tally add to the statistics.

    Only runs of negatives may have been merged in the tally. With a treatment, nothing may have been.
    """

    def running(measure: str) -> Floats:
        return np.concatenate(([before[measure]], tally.running[measure]))

    def area_under(curve: Floats) -> float:
        return _dot(np.diff(running(POSITIVES) + running(NEGATIVES)), curve[1:] + curve[:-1]) / 2

    area = 0.0
    if ARMS[0] in tally:
        area = area_under(judged_qini({measure: running(measure) for measure in tally.running}))
    elif AMOUNT in tally and not all(ByClass.of(totals)):
        area = area_under(running(AMOUNT))
    if not all(ByClass.of(totals)):
        return Share(area=area)
    placed, positives = placements(tally, before, totals), np.diff(running(POSITIVES))
    spreads = (
        _spread(each, np.diff(running(tally.squares(name))))
        for name, each in zip(CLASSES, placed, strict=True)
    )
    return Share(
        _dot(positives, placed[0]),
        _dot(positives, tally.running[POSITIVES] / tally.contacts(weights)),
        tuple(spreads),
        area,
    )


def _spread(values: Floats, weights: Floats) -> Spread:
    weight = float(weights.sum())
    mean = _dot(weights, values) / weight if weight else 0.0
    return Spread(weight, mean, _dot(weights, np.square(values - mean)))


def statistics_from(shares: Sequence[Share], tally: Tally, weights: ByClass, scores: int) -> Statistics:
    """Combine the shares. The tally must have the last row, and the `widest` row of each share."""
    totals = tally.sums
    mean_height = math.fsum(share.area for share in shares) / sum(tally.totals)
    qini_area = math.nan
    if ARMS[0] in tally:
        qini_area = mean_height - float(judged_qini(tally.take(slice(-1, None)).running)[0]) / 2
    if not all(tally.totals):
        amount = totals.get(AMOUNT)
        return Statistics(
            scores, qini_area=qini_area, amount_gini=2 * mean_height / amount - 1 if amount else math.nan
        )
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
    _, ks = widest(tally, totals)
    return Statistics(scores, auc, variance, ks, precision, qini_area)


def statistics_of(tally: Tally, weights: ByClass, distinct_scores: int) -> Statistics:
    """Return the statistics of a tally that was never thinned."""
    share = share_of(tally, dict.fromkeys(tally.running, 0.0), tally.sums, weights)
    return statistics_from([share], tally, weights, distinct_scores)


def placements(tally: Tally, before: Sums, totals: Sums) -> tuple[Floats, Floats]:
    """Return DeLong's placements: the share of negatives below each row, and of positives above it."""

    def share_above(measure: str) -> Floats:
        running = tally.running[measure]
        twice = np.concatenate(([before[measure]], running[:-1]))
        twice += running  # A tie counts as half.
        twice /= 2 * totals[measure]
        return twice

    return 1 - share_above(NEGATIVES), share_above(POSITIVES)


def variance_of_mean(squared_deviations: float, weight: float, weight_squared: float) -> float:
    """Return the variance of a weighted mean, given deviations that were summed with squared weights.

    Without weights, this is the usual sum of squares / (n (n - 1)).
    """
    pairs = weight**2 - weight_squared
    return squared_deviations / pairs if pairs > 1e-12 * weight**2 else math.nan


def widest(tally: Tally, totals: Sums) -> tuple[int, float]:
    """Return the first row at which TPR and FPR are furthest apart, and that distance."""
    gaps = tally.running[POSITIVES] / totals[POSITIVES]
    gaps -= tally.running[NEGATIVES] / totals[NEGATIVES]
    most = float(np.abs(gaps, out=gaps).max())
    return int((gaps >= most - 1e-14).argmax()), most


def area_over_random(depth: Floats, curve: Floats) -> Floats:
    """Return the area between a curve from the origin and its chord, along the last axis."""
    widths = np.diff(depth)
    sides = np.einsum("...i,...i", widths, curve[..., 1:]) + np.einsum("...i,...i", widths, curve[..., :-1])
    return np.asarray((depth[..., 0] * curve[..., 0] + sides - curve[..., -1]) / 2)


def _dot(left: Floats, right: Floats) -> float:
    # BLAS splits a long sum by thread count, which would make the last digit depend on the machine.
    return float(np.einsum("i,i", left, right))
