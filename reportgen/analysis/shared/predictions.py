"""This module sets the positives that the scores predict beside those that were observed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.counting.jeffreys import jeffreys_p, two_sided
from reportgen.counting.significance import ALPHA, Rates, holm
from reportgen.counting.tally import (
    CORRECTED_NEGATIVE_SCORES,
    CORRECTED_POSITIVE_SCORES,
    NEGATIVE_SCORES,
    POSITIVE_SCORES,
    ByClass,
    Tally,
)
from reportgen.sample import Flags, Floats
from reportgen.workings.ranking import Ranking

Measures = tuple[str, str]  # the measures that add up a prediction over the positives, and over the negatives
RAW_SCORES = (POSITIVE_SCORES, NEGATIVE_SCORES)
CORRECTED_SCORES = (CORRECTED_POSITIVE_SCORES, CORRECTED_NEGATIVE_SCORES)
MOST_OF_IT = 0.8


@dataclass(frozen=True)
class Predictions:
    """Each array has one entry for each bin. The counts include the class weights."""

    rows: Floats
    expected: Floats
    rates: Rates

    @classmethod
    def of_bins(cls, tally: Tally, edges: Floats, weights: ByClass, measures: Measures) -> "Predictions":
        expected = np.dot(weights, [tally.between(measure, edges, weights) for measure in measures])
        return cls(np.diff(edges, prepend=0.0), expected, Rates.of_bins(tally, edges, weights))

    @classmethod
    def of_all(cls, tally: Tally, weights: ByClass, measures: Measures) -> "Predictions":
        return cls.of_bins(tally, tally.contacts(weights)[-1:], weights, measures)

    @property
    def observed(self) -> Floats:
        return np.asarray(np.nan_to_num(self.rates.rate) * self.rows)

    @property
    def predicted_rate(self) -> Floats:
        return self.expected / np.where(self.rows > 0, self.rows, np.nan)

    @cached_property
    def jeffreys_p(self) -> Floats:
        return jeffreys_p(self.rates, self.predicted_rate)

    @property
    def two_sided_p(self) -> Floats:
        return two_sided(self.jeffreys_p)


@dataclass(frozen=True)
class Fit:
    """The fit is tested in all and bin by bin, because errors at the two ends can cancel."""

    overall: Predictions
    by_bin: Predictions

    @classmethod
    def of_bins(cls, tally: Tally, edges: Floats, weights: ByClass, measures: Measures) -> "Fit":
        return cls(
            Predictions.of_all(tally, weights, measures), Predictions.of_bins(tally, edges, weights, measures)
        )

    @classmethod
    def of(cls, ranking: Ranking, measures: Measures) -> "Fit":
        return cls.of_bins(ranking.tally, ranking.bin_edges, ranking.weights, measures)

    @property
    def expected(self) -> float:
        return float(self.overall.expected[0])

    @property
    def observed(self) -> float:
        return float(self.overall.observed[0])

    @property
    def gaps(self) -> Floats:
        return self.by_bin.observed - self.by_bin.expected

    @cached_property
    def _adjusted_p(self) -> Floats:
        adjusted = self.by_bin.two_sided_p
        tested = np.isfinite(adjusted)
        adjusted[tested] = holm(adjusted[tested].tolist())
        return adjusted

    @property
    def off(self) -> Flags:
        """Mark the bins that fail their test, allowing for their number."""
        return self._adjusted_p < ALPHA

    @property
    def gap(self) -> float:
        """Return the gap over all rows, as a share of the positives expected."""
        return abs(self.observed - self.expected) / max(self.expected, 1e-12)

    def misplaced(self, tail: float) -> tuple[float, float]:
        """Return that share in all, and in the bins that are off. Each is 0 where chance could explain it."""
        in_bins = float(np.abs(self.gaps[self.off]).sum()) / max(self.expected, 1e-12)
        return (
            self.gap if self.overall.two_sided_p[0] < tail else 0.0,
            in_bins if (self._adjusted_p < tail).any() else 0.0,
        )

    def is_off_in_all(self, tail: float) -> bool:
        """Return whether the gap in all says most of what is wrong, so that no bin needs naming."""
        in_all, in_bins = self.misplaced(tail)
        return in_all >= MOST_OF_IT * in_bins


def are_probabilities(ranking: Ranking) -> bool:
    return ranking.counted.statistics.score_squares is not None and not ranking.model.grades


def is_corrected(ranking: Ranking) -> bool:
    return CORRECTED_SCORES[0] in ranking.tally


def measures_to_judge(ranking: Ranking) -> Measures:
    """With a true base rate, the scores may fit the sample or the population. This takes the nearer."""

    def miss(measures: Measures) -> float:
        overall = Predictions.of_all(ranking.tally, ranking.weights, measures)
        return abs(float(overall.expected[0] - overall.observed[0]))

    return min((RAW_SCORES, CORRECTED_SCORES), key=miss) if is_corrected(ranking) else RAW_SCORES
