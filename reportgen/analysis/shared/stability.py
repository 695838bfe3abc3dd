"""The population stability index of each period, against bands frozen on a reference period."""

from dataclasses import dataclass

import numpy as np

from reportgen.counting.significance import chi_squared_critical
from reportgen.counting.tally import POSITIVES, Sums, Tally
from reportgen.counting.thinning import Request
from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.expression import Constant, Expr, Stack
from reportgen.formulas.formats import ONE_DECIMAL, STATISTIC, for_counts
from reportgen.formulas.functions import logarithm, smallest, sum_of_products, total, when
from reportgen.formulas.text import plain
from reportgen.sample import Floats
from reportgen.workings.cutting import Cutter
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

PERIODS_PER_TABLE = 12
# With few rows PSI has a heavier tail than chi-squared: 5% here raised false alarms in 8% of runs.
NOISE_TAIL = 0.01


@dataclass(frozen=True)
class Stability:
    periods: list[str]
    reference: str
    scored: Floats  # rows with a score, labelled or not
    psi: Column
    noise: Floats  # the PSI that chance alone seldom exceeds in any period
    smoothed: list[str]


def stability_of(study: Study, ranking: Ranking) -> Stability:
    source, cutter = study.source, Cutter(study.settings.bins, weighted=ranking.cutter.weighted)

    def band_edges(counted: Sums) -> Request:
        return Request(0, positions=cutter.positions(Constant(counted[POSITIVES])))

    reference = source.roles.reference_period or source.first_period
    frozen = source.scores_by(ranking.number, "period", band_edges, only=reference)[reference]
    ends = np.unique(frozen.locate(band_edges(frozen.sums).positions))
    lowest = frozen.scores[ends[:-1]]  # the last band is open-ended
    tallies = source.scores_by(ranking.number, "period", lambda _: Request(0, thresholds=lowest))
    counts = {period: _band_counts(tally, lowest) for period, tally in tallies.items()}

    columns = {}
    for number, (period, bands) in enumerate(counts.items()):
        topic = ranking.topic(f"Rows per PSI band, table {number // PERIODS_PER_TABLE + 1}")
        columns[period] = topic.typed(plain(period, 24), bands, for_counts(bands))
    smoothing = ranking.topic("Added to each PSI band")
    psi = [_psi(smoothing, column, columns[reference]) for column in columns.values()]

    rows = np.array([bands.sum() for bands in counts.values()])
    tests = max(len(counts) - 1, 1) * len(study.rankings)
    critical = chi_squared_critical(NOISE_TAIL / tests, len(lowest)) if len(lowest) else np.nan
    noise = np.where(
        np.array(list(counts)) == reference, np.nan, (1 / rows + 1 / counts[reference].sum()) * critical
    )
    return Stability(
        list(counts),
        reference,
        np.array([tally.total(POSITIVES) for tally in tallies.values()]),
        Column("PSI", Stack(psi), STATISTIC, "psi"),
        noise,
        [period for period, bands in counts.items() if not (bands.all() and counts[reference].all())],
    )


def _band_counts(tally: Tally, lowest: Floats) -> Floats:
    """With weights, in effective rows: smoothing and noise must not depend on the weights' scale."""
    running = np.append(tally.at(POSITIVES, lowest), tally.total(POSITIVES))
    return np.diff(running, prepend=0.0) * (tally.effective(POSITIVES) / tally.total(POSITIVES))


def _psi(topic: Topic, counts: Column, reference: Column) -> Expr:
    added = topic.cell(counts.label, when(smallest(counts * reference) > 0, 0, 0.5), ONE_DECIMAL)
    new, old = ((column + added) / (total(column) + added * len(column)) for column in (counts, reference))
    return sum_of_products(new - old, logarithm(new / old))
