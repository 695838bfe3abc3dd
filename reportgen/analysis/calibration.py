"""Can the scores be read as probabilities? Predicted against observed, bin by bin."""

import numpy as np

from reportgen.analysis.shared.contribution import Contribution, interval_columns, padded, whiskers
from reportgen.counting.tally import NEGATIVE_SCORES, POSITIVE_SCORES
from reportgen.formulas.cells import Column
from reportgen.formulas.formats import PRECISE, WHOLE, Format
from reportgen.formulas.functions import fixed
from reportgen.formulas.text import say
from reportgen.report.blocks import Block, Charts, Table, remark
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    rankings = [ranking for ranking in study.rankings if ranking.counted.statistics.score_squares is not None]
    if not rankings:
        return Contribution()
    blocks: list[Block] = []
    records, charts = [], []
    for ranking in rankings:
        table, chart = _by_bin(ranking, folded=ranking is not rankings[0])
        brier = ranking.topic("Calibration").cell(
            "Brier score", fixed(_brier(ranking), ranking.same_data), PRECISE
        )
        rate = ranking.curve.totals.base_rate
        text = say(
            "The Brier score is {brier}; lower is better. Predicting the base rate for everyone scores "
            "{plain}.",
            brier=PRECISE.spell(brier),
            plain=PRECISE.spell(rate * (1 - rate)),
        )
        blocks += [table, remark(fixed(text, ranking.same_data))]
        charts.append(chart)
        records += [
            Records.of_table("calibration", ranking.keys, table),
            Records("summary", ranking.keys, {"brier": brier.value}),
        ]
    guide = (
        "Whether the scores can be read as probabilities. Gain and lift depend on the ranking alone, not "
        "on this."
    )
    definition = ("Brier score", "The mean squared difference between the score and the outcome (1 or 0).")
    return Contribution(
        [Section("Calibration", "Calibration", guide, (*blocks, Charts(tuple(charts))))],
        records,
        definitions=[definition],
    )


def _brier(ranking: Ranking) -> float:
    squares, tally, weights = ranking.counted.statistics.score_squares, ranking.tally, ranking.weights
    assert squares is not None
    of_positives = squares.positive - 2 * tally.total(POSITIVE_SCORES) + tally.totals.positive
    return max(
        float(np.dot((of_positives, squares.negative), weights) / ranking.curve.totals.rows.value), 0.0
    )


def _by_bin(ranking: Ranking, folded: bool) -> tuple[Table, Chart]:
    bins, edges, rate = ranking.bins, ranking.bin_edges, ranking.bins.rate.format
    sums = [
        ranking.tally.between(measure, edges, ranking.weights)
        for measure in (POSITIVE_SCORES, NEGATIVE_SCORES)
    ]
    mean_score = padded(np.dot(ranking.weights, sums) / np.diff(edges, prepend=0.0), len(bins.number))
    number = Column("Bin", bins.number, WHOLE, "bin")
    predicted = Column("Predicted rate", fixed(mean_score, ranking.same_data), rate, "predicted")
    observed = Column("Observed rate", bins.rate, rate, "observed")
    interval = [padded(bound, len(number)) for bound in ranking.bin_rates.wilson()]
    columns = (
        number,
        Column("Rows", bins.rows, bins.rows.format, "rows"),
        predicted,
        observed,
        *interval_columns("observed", interval, ranking.same_data, rate),
        Column("Observed − predicted", fixed(observed - predicted, ranking.same_data), rate, "gap"),
    )
    reach = whiskers(ranking.topic("Calibration by bin"), observed, interval, ranking.same_data)
    chart = Chart(
        ranking.titled("Predicted and observed"),
        "Each bin's mean score beside its observed positive rate, with a 95% interval.",
        Axis("Bin, best first", WHOLE),
        Axis("Positive rate", Format(max(rate.decimals - 1, 0), percent=True), 0),
        (
            Series("Observed", number, observed, "bars", interval=reach),
            Series("Predicted", number, predicted, "bars", 4),
        ),
        by_category=True,
    )
    return Table(columns, real_rows=bins.real_rows, folded=folded, title=ranking.name), chart
