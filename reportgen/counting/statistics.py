"""Statistics of a whole ranking. They need every threshold, so they are taken before thinning."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.counting.arms import qini_curves_of
from reportgen.counting.blocks import EVERY_ROW, each_block
from reportgen.counting.crossings import highest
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
    ks_threshold: float = math.nan  # the first score at which KS is reached
    score_squares: ByClass | None = None  # weighted sums, where the scores can be probabilities
    # Above 0 where the hull had too many vertices to keep: the most that a stop for other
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
    contacts = tally.contacts(weights)

    def sums(rows: slice) -> tuple[float, float, float]:
        positives, precision = tally.steps(POSITIVES, rows), tally.running[POSITIVES][rows] / contacts[rows]
        widest = float(np.abs(separation(tally, rows)).max())
        return _dot(positives, placements(tally, rows)[0]), _dot(positives, precision), widest

    wins, precisions, gaps = np.transpose(each_block(len(tally), sums))
    auc = min(float(wins.sum()) / tally.total(POSITIVES), 1.0)

    def deviations(rows: slice) -> list[float]:
        pairs = zip((POSITIVES, NEGATIVES), placements(tally, rows), strict=True)
        return [_dot(tally.steps(tally.squares(name), rows), np.square(each - auc)) for name, each in pairs]

    variance = sum(
        variance_of_mean(float(deviation), tally.total(name), tally.total(tally.squares(name)))
        for name, deviation in zip(
            (POSITIVES, NEGATIVES), np.sum(each_block(len(tally), deviations), axis=0), strict=True
        )
    )
    average_precision = float(precisions.sum()) * weights.positive / tally.total(POSITIVES)
    widest = float(tally.scores[highest(len(tally), lambda rows: np.abs(separation(tally, rows)))])
    return Statistics(distinct_scores, auc, variance, float(gaps.max()), average_precision, qini_area, widest)


def placements(tally: Tally, rows: slice = EVERY_ROW) -> tuple[Floats, Floats]:
    """DeLong's placements: the share of negatives that each row outranks, and of positives outranking it."""

    def share_above(measure: str) -> Floats:
        # A tie counts as half.
        return (tally.running[measure][rows] + tally.before(measure, rows)) / (2 * tally.total(measure))

    return 1 - share_above(NEGATIVES), share_above(POSITIVES)


def variance_of_mean(squared_deviations: float, weight: float, weight_squared: float) -> float:
    """Deviations are summed with squared weights. Unweighted, this is the usual sum / (n (n - 1))."""
    pairs = weight**2 - weight_squared
    return squared_deviations / pairs if pairs > 1e-12 * weight**2 else math.nan


def separation(tally: Tally, rows: slice) -> Floats:
    """TPR - FPR at each row."""
    tpr, fpr = (tally.running[name][rows] / tally.total(name) for name in (POSITIVES, NEGATIVES))
    return tpr - fpr


def area_over_random(depth: Floats, curve: Floats) -> Floats:
    """The trapezoid area between a curve from the origin and its chord, along the last axis."""
    widths = np.diff(depth)
    sides = np.einsum("...i,...i", widths, curve[..., 1:]) + np.einsum("...i,...i", widths, curve[..., :-1])
    return np.asarray((depth[..., 0] * curve[..., 0] + sides - curve[..., -1]) / 2)


def _dot(left: Floats, right: Floats) -> float:
    # BLAS splits a long sum by thread count, which would make the last digit depend on the machine.
    return float(np.einsum("i,i", left, right))
