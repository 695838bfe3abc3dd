"""The stability index of each period or split, over bands that are frozen on a reference."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from reportgen.counting.request import Request
from reportgen.counting.significance import chi_squared_critical
from reportgen.counting.source import Facet
from reportgen.counting.tally import POSITIVES, Sums, Tally
from reportgen.errors import InputError, quoted
from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.expression import UNDEFINED, Constant, Expr, Stack
from reportgen.formulas.formats import ONE_DECIMAL, STATISTIC, for_counts
from reportgen.formulas.functions import logarithm, smallest, sum_of_products, total, when
from reportgen.formulas.text import plain
from reportgen.frozen import frozen
from reportgen.sample import Floats
from reportgen.workings.cutting import Cutter
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

PARTS_PER_TABLE = 12
# With few rows the index has a heavier tail than chi-squared: 5% here raised false alarms in 8% of runs.
NOISE_TAIL = 0.01


@frozen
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
        """NaN for a part with none."""
        rows = self.counts.sum(axis=1)
        return np.where(rows > 0, rows, np.nan)

    @cached_property
    def terms(self) -> Floats:
        """What each band adds to each part's index."""
        reference = Constant(self.counts[self.base])
        factors = (_factors(Topic(""), "", Constant(counts), reference) for counts in self.counts)
        return np.where(self.rows[:, None] > 0, [(gap * log).value for gap, log in factors], np.nan)

    @property
    def index(self) -> Floats:
        return np.asarray(self.terms.sum(axis=1))

    @cached_property
    def noise(self) -> Floats:
        """The index that chance alone seldom exceeds."""
        degrees = self.counts.shape[1] - 1
        critical = chi_squared_critical(self.tail, degrees) if degrees else np.nan
        noise = (1 / self.rows + 1 / self.rows[self.base]) * critical
        return np.where(np.arange(len(noise)) == self.base, np.nan, noise)

    @property
    def smoothed(self) -> list[str]:
        has_gap = ~(self.counts * self.counts[self.base]).all(axis=1) & (self.rows > 0)
        return [part for part, gap in zip(self.parts, has_gap, strict=True) if gap]

    def column(self, ranking: Ranking) -> Column:
        """The index as formulas, over counts that the workings show."""
        columns = [
            ranking.topic(f"Rows per PSI band, table {number // PARTS_PER_TABLE + 1}").typed(
                plain(part, 24), counts, for_counts(counts)
            )
            for number, (part, counts) in enumerate(zip(self.parts, self.counts, strict=True))
        ]
        topic = ranking.topic("Added to each PSI band")
        psi = [
            sum_of_products(*_factors(topic, each.label, each, columns[self.base]))
            if each.value.any()
            else UNDEFINED
            for each in columns
        ]
        return Column("PSI", Stack(psi), STATISTIC, "psi")


@frozen
class Scores:
    """The scored rows of each part, with outcomes or not."""

    stability: Stability
    scored: Floats


def scores_by(study: Study, ranking: Ranking, facet: Facet, parts: list[str], reference: str) -> Scores:
    source, lowest = study.source, ranking.cutter.thresholds
    if ranking.cutter.bands is None:
        cutter = Cutter(ranking.cutter.bins, ranking.cutter.weighted)
        on_reference = source.scores_by(
            ranking.number, facet, lambda sums: at_bin_ends(cutter, sums), only=reference
        )
        lowest = lowest_in_bins(cutter, on_reference[reference]) if on_reference else lowest
    tallies = source.scores_by(ranking.number, facet, lambda _: Request(0, thresholds=lowest))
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
    return Scores(Stability.of(parts, counts, parts.index(reference), tail), scored)


def at_bin_ends(cutter: Cutter, sums: Sums) -> Request:
    return Request(0, positions=cutter.positions(Constant(sums[POSITIVES])))


def lowest_in_bins(cutter: Cutter, tally: Tally) -> Floats:
    """The last value of each bin, with ties kept whole. The last bin is open-ended, and has none."""
    ends = np.unique(tally.locate(at_bin_ends(cutter, tally.sums).positions))
    return tally.scores[ends[:-1]]


def band_counts(tallies: Mapping[str, Tally], parts: list[str], lowest: Floats) -> Floats:
    def counts(tally: Tally) -> Floats:
        return np.diff(np.append(tally.at(POSITIVES, lowest), tally.total(POSITIVES)), prepend=0.0)

    return np.array(
        [counts(tallies[part]) if part in tallies else np.zeros(len(lowest) + 1) for part in parts]
    )


def in_rows(counts: Floats, rows: Floats) -> Floats:
    """Each part's counts, scaled to add up to so many rows."""
    sums = counts.sum(axis=1)
    return np.asarray(counts * (rows / np.where(sums > 0, sums, 1))[:, None])


def _factors(topic: Topic, label: str, counts: Expr, reference: Expr) -> tuple[Expr, Expr]:
    added = topic.cell(label, when(smallest(counts * reference) > 0, 0, 0.5), ONE_DECIMAL)
    new, old = ((each + added) / (total(each) + added * len(each.value)) for each in (counts, reference))
    return new - old, logarithm(new / old)
