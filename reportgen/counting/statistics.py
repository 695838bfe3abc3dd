"""Statistics of a whole ranking. They need every threshold, so they are taken before thinning."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.counting.arms import qini_curves_of
from reportgen.counting.tally import NEGATIVES, POSITIVES, TREATED_POSITIVES, ByClass, Tally
from reportgen.sample import Floats


@dataclass(frozen=True)
class Statistics:
    """NaN where a figure is undefined or does not apply."""

    distinct_scores: int
    auc: float = math.nan
    auc_variance: float = math.nan
    ks: float = math.nan
    average_precision: float = math.nan
    qini_area: float = math.nan
    score_squares: ByClass | None = None  # weighted sums, where the scores can be probabilities
    # Above 0 where an engine's hull had too many vertices to bring back: the most that a stop for other
    # prices can fall short of the best, as a share of all the responses or of the whole amount.
    hull_shortfall: float = 0.0


def statistics_of(tally: Tally, weights: ByClass, distinct_scores: int) -> Statistics:
    """The tally may merge runs of negatives, and nothing else; with arms, not even those."""
    if not all(tally.totals):
        return Statistics(distinct_scores)
    qini_area = math.nan
    if TREATED_POSITIVES in tally:
        contacts = tally.contacts()
        qini_area = float(area_over_random(contacts / contacts[-1], qini_curves_of(tally)[0]))
        tally = _around_positives(tally)
    positives = tally.steps(POSITIVES)
    beats, beaten = placements(tally)
    auc = _dot(positives, beats) / tally.total(POSITIVES)
    variance = 0.0
    for measure, placement in ((POSITIVES, beats), (NEGATIVES, beaten)):
        placement -= auc
        squares = tally.squares(measure)
        deviation = _dot(tally.steps(squares), np.square(placement, out=placement))
        variance += variance_of_mean(deviation, tally.total(measure), tally.total(squares))
    precision = tally.running[POSITIVES] * weights.positive / tally.contacts(weights)
    return Statistics(
        distinct_scores,
        auc=min(auc, 1.0),
        auc_variance=variance,
        ks=float(np.abs(separation(tally)).max()),
        average_precision=_dot(positives, precision) / tally.total(POSITIVES),
        qini_area=qini_area,
    )


def _around_positives(tally: Tally) -> Tally:
    """Merges the runs of negatives that only Qini needed."""
    running = tally.running[POSITIVES]
    rises = running[1:] > running[:-1]
    return tally.take(np.flatnonzero(np.append(True, rises) | np.append(rises, True)))


def placements(tally: Tally) -> tuple[Floats, Floats]:
    """DeLong's placements: the share of negatives that each row outranks, and of positives outranking it."""

    def share_above(measure: str) -> Floats:
        running = tally.from_origin(measure)
        share = running[1:] + running[:-1]  # a tie counts as half
        share /= 2 * running[-1]
        return share

    return 1 - share_above(NEGATIVES), share_above(POSITIVES)


def variance_of_mean(squared_deviations: float, weight: float, weight_squared: float) -> float:
    """Deviations are summed with squared weights. Unweighted, this is the usual sum / (n (n - 1))."""
    pairs = weight**2 - weight_squared
    return squared_deviations / pairs if pairs > 1e-12 * weight**2 else math.nan


def separation(tally: Tally) -> Floats:
    """TPR - FPR at each row."""
    return tally.running[POSITIVES] / tally.total(POSITIVES) - tally.running[NEGATIVES] / tally.total(
        NEGATIVES
    )


def area_over_random(depth: Floats, curve: Floats) -> Floats:
    """The trapezoid area between a curve from the origin and its chord, along the last axis."""
    widths = np.diff(depth)
    sides = np.einsum("...i,...i", widths, curve[..., 1:]) + np.einsum("...i,...i", widths, curve[..., :-1])
    return np.asarray((depth[..., 0] * curve[..., 0] + sides - curve[..., -1]) / 2)


def _dot(left: Floats, right: Floats) -> float:
    # BLAS splits a long sum by thread count, which would make the last digit depend on the machine.
    return float(np.einsum("i,i", left, right))
