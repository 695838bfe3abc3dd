"""Can the scores be read as probabilities? Predicted against observed, bin by bin."""

import numpy as np

from reportgen.analysis.part import Part, interval_columns, padded, whiskers
from reportgen.counting.tally import NEGATIVE_SCORES, POSITIVE_SCORES
from reportgen.report.blocks import Block, Charts, Table, remark
from reportgen.report.cells import Column
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.description import Section
from reportgen.report.formats import PRECISE, WHOLE, Format
from reportgen.report.functions import fixed
from reportgen.report.records import Records
from reportgen.report.text import say
from reportgen.workings.study import Study
from reportgen.workings.view import View


def analyse(study: Study) -> Part:
    views = [view for view in study.views if view.ranking.statistics.score_squares is not None]
    if not views:
        return Part()
    blocks: list[Block] = []
    records, charts = [], []
    for view in views:
        table, chart = _by_bin(view, folded=view is not views[0])
        brier = view.topic("Calibration").cell("Brier score", fixed(_brier(view), view.same_data), PRECISE)
        rate = view.curve.totals.base_rate
        text = say(
            "The Brier score is {brier}; lower is better. Predicting the base rate for everyone scores "
            "{plain}.",
            brier=PRECISE.spell(brier),
            plain=PRECISE.spell(rate * (1 - rate)),
        )
        blocks += [table, remark(fixed(text, view.same_data))]
        charts.append(chart)
        records += [
            Records.of_table("calibration", view.keys, table),
            Records("summary", view.keys, {"brier": brier.value}),
        ]
    guide = (
        "Whether the scores can be read as probabilities. Gain and lift depend on the ranking alone, not "
        "on this."
    )
    definition = ("Brier score", "The mean squared difference between the score and the outcome (1 or 0).")
    return Part(
        [Section("Calibration", "Calibration", guide, (*blocks, Charts(tuple(charts))))],
        records,
        definitions=[definition],
    )


def _brier(view: View) -> float:
    squares, tally, weights = view.ranking.statistics.score_squares, view.tally, view.weights
    assert squares is not None
    of_positives = squares.positive - 2 * tally.total(POSITIVE_SCORES) + tally.totals.positive
    return max(float(np.dot((of_positives, squares.negative), weights) / view.curve.totals.rows.value), 0.0)


def _by_bin(view: View, folded: bool) -> tuple[Table, Chart]:
    bins, edges, rate = view.bins, view.bin_edges, view.bins.rate.format
    sums = [
        view.tally.between(measure, edges, view.weights) for measure in (POSITIVE_SCORES, NEGATIVE_SCORES)
    ]
    mean_score = padded(np.dot(view.weights, sums) / np.diff(edges, prepend=0.0), len(bins.number))
    number = Column("Bin", bins.number, WHOLE, "bin")
    predicted = Column("Predicted rate", fixed(mean_score, view.same_data), rate, "predicted")
    observed = Column("Observed rate", bins.rate, rate, "observed")
    interval = [padded(bound, len(number)) for bound in view.bin_rates.wilson()]
    columns = (
        number,
        Column("Rows", bins.rows, bins.rows.format, "rows"),
        predicted,
        observed,
        *interval_columns("observed", interval, view.same_data, rate),
        Column("Observed − predicted", fixed(observed - predicted, view.same_data), rate, "gap"),
    )
    reach = whiskers(view.topic("Calibration by bin"), observed, interval, view.same_data)
    chart = Chart(
        view.titled("Predicted and observed"),
        "Each bin's mean score beside its observed positive rate, with a 95% interval.",
        Axis("Bin, best first", WHOLE),
        Axis("Positive rate", Format(max(rate.decimals - 1, 0), percent=True), 0),
        (
            Series("Observed", number, observed, "bars", interval=reach),
            Series("Predicted", number, predicted, "bars", 4),
        ),
        by_category=True,
    )
    return Table(columns, real_rows=bins.real_rows, folded=folded, title=view.name), chart
