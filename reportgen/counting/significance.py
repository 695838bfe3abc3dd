"""This module holds the textbook intervals and significance tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.counting.tally import (
    AMOUNT_OF,
    ARMS,
    AS_COUNTED,
    NEGATIVES,
    POSITIVES,
    ByClass,
    Tally,
    squared,
)
from reportgen.sample import Floats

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
        """Take the weights and the squared weights, each of the positives and then of the negatives."""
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
