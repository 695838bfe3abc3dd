"""This module measures how far each period's or split's scores have shifted from the reference's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.checks.cutoff import CutoffScores
from reportgen.counting.request import Request
from reportgen.counting.significance import Rates, chi_squared_critical
from reportgen.counting.source import Facet
from reportgen.counting.tally import POSITIVES, Sums, Tally
from reportgen.errors import InputError, quoted
from reportgen.formulas.expression import Constant
from reportgen.sample import Floats
from reportgen.workings.cutting import Binning
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

# With few rows the index has a heavier tail than chi-squared: 5% here raised false alarms in 8% of runs.
NOISE_TAIL = 0.01


@dataclass(frozen=True)
class Stability:
    """`counts` are in effective rows: smoothing and noise must not depend on the scale of the weights."""

    parts: list[str]
    counts: Floats  # a row for each part, and a column for each band
    base: int  # the reference
    tail: float  # how often chance alone may pass the noise level

    @classmethod
    def of(cls, parts: list[str], counts: Floats, base: int, tail: float) -> "Stability":
        return cls(parts, counts[:, counts.any(axis=0)], base, tail)

    @cached_property
    def rows(self) -> Floats:
        """Return the rows of each part, with NaN for a part that has none."""
        rows = self.counts.sum(axis=1)
        return np.where(rows > 0, rows, np.nan)

    @cached_property
    def index(self) -> Floats:
        sums = [_terms(counts, self.counts[self.base]).sum() for counts in self.counts]
        return np.where(self.rows > 0, sums, np.nan)

    @cached_property
    def noise(self) -> Floats:
        """Return the index that chance alone seldom exceeds."""
        degrees = self.counts.shape[1] - 1
        critical = chi_squared_critical(self.tail, degrees) if degrees else np.nan
        noise = (1 / self.rows + 1 / self.rows[self.base]) * critical
        return np.where(np.arange(len(noise)) == self.base, np.nan, noise)

    @property
    def smoothed(self) -> list[str]:
        has_gap = ~(self.counts * self.counts[self.base]).all(axis=1) & (self.rows > 0)
        return [part for part, gap in zip(self.parts, has_gap, strict=True) if gap]


@dataclass(frozen=True)
class Scores:
    """These figures describe every scored row of each part, whether it has an outcome or not."""

    stability: Stability
    scored: Floats
    selected: Rates  # the share that the cutoff selects


def scores_by(study: Study, ranking: Ranking, facet: Facet, parts: list[str], reference: str) -> Scores:
    source, lowest = study.source, ranking.binning.thresholds
    if ranking.binning.bands is None:
        binning = Binning(ranking.binning.bins, ranking.binning.weighted)
        on_reference = source.scores_by(
            ranking.number, facet, lambda sums: at_bin_ends(binning, sums), only=reference
        )
        lowest = lowest_in_bins(binning, on_reference[reference]) if on_reference else lowest
    given = study.settings.threshold
    cutoff = CutoffScores.of(
        ranking.tally, ranking.weights, ranking.cutoff.rows.value, np.nan if given is None else given
    )
    thresholds = np.append(lowest, cutoff.thresholds)
    tallies = source.scores_by(ranking.number, facet, lambda _: Request(0, thresholds=thresholds))
    if reference not in tallies:
        raise InputError(
            f"No row of {quoted(reference)} has a score, so nothing can be compared with it. Name another "
            "with --reference.",
            option="reference",
        )
    scored = np.array([tallies[part].total(POSITIVES) if part in tallies else 0.0 for part in parts])
    effective = np.array([tallies[part].effective(POSITIVES) if part in tallies else 0.0 for part in parts])
    counts = in_rows(band_counts(tallies, parts, lowest), effective)
    tail = NOISE_TAIL / (max(len(tallies) - 1, 1) * len(study.rankings))
    stability = Stability.of(parts, counts, parts.index(reference), tail)
    selected = [cutoff.within(tallies[part], POSITIVES) if part in tallies else np.nan for part in parts]
    return Scores(stability, scored, Rates(selected / scored, stability.rows))


def at_bin_ends(binning: Binning, sums: Sums) -> Request:
    return Request(0, positions=binning.positions(Constant(sums[POSITIVES])))


def lowest_in_bins(binning: Binning, tally: Tally) -> Floats:
    """Return the last value of each bin, with ties kept whole. The last bin is open-ended, and has none."""
    ends = np.unique(tally.locate(at_bin_ends(binning, tally.sums).positions))
    return tally.scores[ends[:-1]]


def band_counts(tallies: Mapping[str, Tally], parts: list[str], lowest: Floats) -> Floats:
    def counts(tally: Tally) -> Floats:
        return np.diff(np.append(tally.at(POSITIVES, lowest), tally.total(POSITIVES)), prepend=0.0)

    return np.array(
        [counts(tallies[part]) if part in tallies else np.zeros(len(lowest) + 1) for part in parts]
    )


def in_rows(counts: Floats, rows: Floats) -> Floats:
    """Scale each part's counts so that they add up to its number of rows."""
    sums = counts.sum(axis=1)
    return np.asarray(counts * (rows / np.where(sums > 0, sums, 1))[:, None])


def _terms(counts: Floats, reference: Floats) -> Floats:
    added = 0 if (counts * reference).all() else 0.5  # an empty band would make the logarithm infinite
    new, old = ((each + added) / (each + added).sum() for each in (counts, reference))
    return np.asarray((new - old) * np.log(new / old))
