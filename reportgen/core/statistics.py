"""Works out AUC, KS and the other statistics of a whole ranking, with the textbook intervals and tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.core.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARMS,
    AS_COUNTED,
    NEGATIVES,
    POSITIVES,
    ByClass,
    Sums,
    Tally,
    judged_qini,
    squared,
)
from reportgen.dataset import Floats

# Statistics of a whole ranking, such as AUC and KS.
# They need every threshold, so each chunk works out its share of them before the tally is thinned.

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


# Textbook intervals and significance tests

ALPHA = 0.05
Z_95 = 1.959963984540054
Z_99 = 2.5758293035489004
FEWEST_TO_TEST = 10  # Fewer rows of either outcome cannot show how much an AUC varies.


@dataclass(frozen=True)
class Rates:
    """Each positive rate comes with the number of unweighted rows that would be as precise."""

    rate: Floats
    rows: Floats

    @classmethod
    def of_bins(
        cls,
        tally: Tally,
        edges: Floats,
        weights: ByClass = AS_COUNTED,
        measures: tuple[str, str] = (POSITIVES, NEGATIVES),
    ) -> "Rates":
        sums = [tally.between(name, edges, weights) * by for name, by in zip(measures, weights, strict=True)]
        squares = [
            tally.between(tally.squares(name), edges, weights) * by**2
            for name, by in zip(measures, weights, strict=True)
        ]
        rates = cls.of_sums(sums, squares)
        if tally.clusters is None:
            return rates
        return cls(
            rates.rate, rates.rows / _design_effects(tally.clusters, edges, weights, measures, rates.rows)
        )

    @classmethod
    def of_sums(cls, sums: Sequence[Floats], squares: Sequence[Floats]) -> "Rates":
        """Make the rates from weights and squared weights. Each has the positives, then the negatives."""
        total = sums[0] + sums[1]
        with np.errstate(invalid="ignore", divide="ignore"):
            rate = sums[0] / total
            spread = squares[0] * (1 - rate) ** 2 + squares[1] * rate**2
            mixed = (rate > 1e-12) & (rate < 1 - 1e-12)
            rows = total**2 * np.where(mixed, rate * (1 - rate) / spread, 1 / (squares[0] + squares[1]))
        return cls(rate, rows)

    @property
    def variance(self) -> Floats:
        return self.rate * (1 - self.rate) / self.rows

    def wilson(self, z: float = Z_95) -> tuple[Floats, Floats]:
        pull = z**2 / self.rows
        centre = (self.rate + pull / 2) / (1 + pull)
        margin = z * np.sqrt(np.maximum(self.variance, 0) + pull / (4 * self.rows)) / (1 + pull)
        return np.clip(centre - margin, 0, 1), np.clip(centre + margin, 0, 1)


def _design_effects(
    cells: Mapping[str, Floats], edges: Floats, weights: ByClass, measures: tuple[str, str], rows: Floats
) -> Floats:
    """Return how many times more each bin's rate varies than it would if its `rows` were independent."""
    sizes = (cells[POSITIVES] * weights.positive + cells[NEGATIVES] * weights.negative).sum(axis=1)
    within = np.clip((np.append(0.0, edges)[:, None] - (np.cumsum(sizes) - sizes)) / sizes, 0, 1)
    positives, negatives = (
        np.diff(within, axis=0) @ cells[name] * by for name, by in zip(measures, weights, strict=True)
    )
    contacts = positives + negatives
    with np.errstate(invalid="ignore", divide="ignore"):
        total = contacts.sum(axis=1)
        rate, clusters = positives.sum(axis=1) / total, total**2 / np.square(contacts).sum(axis=1)
        variance = np.square(positives - rate[:, None] * contacts).sum(axis=1) / total**2
        # A variance from few clusters is itself unsure, so it is widened as Student's t widens z.
        degrees = np.maximum(clusters - 1, 1)
        widening = (1 + 1 / degrees) * (1 + (Z_95**2 + 1) / (4 * degrees)) ** 2
        effects = widening * variance * rows / (rate * (1 - rate))
        most = rows / clusters  # At worst, a whole cluster is worth one row.
    # A bin with few of one class shows too little spread, so none gets less than the bins' mean.
    is_known = (rate > 1e-12) & (rate < 1 - 1e-12) & (clusters > 2)
    least = np.where(clusters > 2, effects[is_known].mean(), most) if is_known.any() else most
    return np.asarray(np.fmax(np.fmax(np.where(is_known, effects, 1), least), 1))


def difference_interval(first: Rates, second: Rates, z: float = Z_95) -> tuple[Floats, Floats]:
    """Return Newcombe's interval for first - second, which holds up when a rate is 0 or rows are few."""
    (first_low, first_high), (second_low, second_high) = first.wilson(z), second.wilson(z)
    difference = first.rate - second.rate
    return (
        difference - np.hypot(first.rate - first_low, second_high - second.rate),
        difference + np.hypot(first_high - first.rate, second.rate - second_low),
    )


def uplift_interval(sums: Mapping[str, Floats], of_amount: bool, z: float = Z_95) -> tuple[Floats, Floats]:
    """Return the interval of each part's uplift in rate or in amount per row, given its sums by arm."""
    rates, means, variances = [], [], []
    for sides in (ARMS[:2], ARMS[2:]):
        weights, squares = (
            [sums[side] for side in sides],
            [sums.get(squared(side), sums[side]) for side in sides],
        )
        rates.append(Rates.of_sums(weights, squares))
        amount, amount_squared = (
            sum(sums.get(named(AMOUNT_OF[side]), np.zeros(1)) for side in sides) for named in (str, squared)
        )
        rows, rows_squared = weights[0] + weights[1], squares[0] + squares[1]
        with np.errstate(invalid="ignore", divide="ignore"):
            means.append(amount / rows)
            pairs = rows**2 - rows_squared
            scatter = np.maximum(amount_squared - means[-1] ** 2 * rows_squared, 0)
            variances.append(np.where(pairs > 1e-9 * rows**2, scatter / pairs, np.nan))
    if not of_amount:
        return difference_interval(rates[0], rates[1], z)
    margin = z * np.sqrt(variances[0] + variances[1])
    return means[0] - means[1] - margin, means[0] - means[1] + margin


def auc_interval(auc: float, variance: float, z: float = Z_95) -> tuple[float, float]:
    low, high = np.clip(auc + np.array([-z, z]) * math.sqrt(variance), 0, 1)
    return float(low), float(high)


def has_rows_to_test(tally: Tally) -> bool:
    """Return whether there are enough positives and negatives for a test. A repeated id counts once."""
    rows = [tally.effective(name) for name in (POSITIVES, NEGATIVES)]
    if tally.clusters is not None:
        rows += [int(tally.clusters[name].any(axis=0).sum()) for name in (POSITIVES, NEGATIVES)]
    return round(min(rows)) >= FEWEST_TO_TEST


def z_score(difference: float, variance: float) -> float:
    if variance == 0:
        return math.copysign(math.inf, difference) if abs(difference) > 1e-12 else 0.0
    return difference / math.sqrt(variance)


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def holm(p_values: Sequence[float]) -> Floats:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def chi_squared_tail(x: float, degrees: int) -> float:
    """Return the chance of a chi-squared value above x, by the closed form for whole degrees of freedom."""
    half = x / 2
    powers = (degrees / 2 - step for step in range(1, degrees // 2 + 1))
    terms = sum(math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return terms + (math.erfc(math.sqrt(half)) if degrees % 2 else 0.0)


def chi_squared_critical(tail: float, degrees: int) -> float:
    """Return the chi-squared value that is exceeded with this probability, without needing scipy."""
    low, high = 0.0, 4.0 * degrees + 200
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if chi_squared_tail(middle, degrees) > tail else (low, middle)
    return high


def z_critical(tail: float) -> float:
    """Return the z that is exceeded, on one side, with this probability."""
    return math.sqrt(chi_squared_critical(2 * tail, 1))


# The Jeffreys test of a predicted rate against an observed rate

NORMAL_FROM = 1e6  # With this many of each class, the beta distribution is all but normal.
MOST_TERMS = 20_000


def jeffreys_p(observed: Rates, predicted: Floats) -> Floats:
    """Return the chance that the true rate is at most the predicted one. Near 0, that one is too low."""
    positives = observed.rate * observed.rows
    cases = zip(predicted, positives + 0.5, observed.rows - positives + 0.5, strict=True)
    return np.array([beta_below(*case) if np.isfinite(case).all() else np.nan for case in cases])


def two_sided(below: Floats) -> Floats:
    return np.asarray(2 * np.minimum(below, 1 - below))


def beta_below(x: float, a: float, b: float) -> float:
    """Return the beta distribution's cumulative probability at x, without needing scipy."""
    if not 0 < x < 1:
        return float(x >= 1)
    mean = a / (a + b)
    if min(a, b) > NORMAL_FROM:
        return math.erfc((mean - x) / math.sqrt(2 * mean * (1 - mean) / (a + b + 1))) / 2
    # The continued fraction converges quickly only on the near side of the peak.
    return _near_tail(x, a, b) if x < (a + 1) / (a + b + 2) else 1 - _near_tail(1 - x, b, a)


def _near_tail(x: float, a: float, b: float) -> float:
    """Evaluate x^a (1 - x)^b / (a B(a, b)) / (1 + d1 / (1 + d2 / (1 + ...))) by Lentz's method."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, MOST_TERMS):
        m = term // 2
        top = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        d = top * x / ((a + term - 1) * (a + term))
        upper, lower = (1 + d / upper) or 1e-300, 1 / ((1 + d * lower) or 1e-300)
        fraction *= upper * lower
        if term % 2 and abs(upper * lower - 1) < 1e-13:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
