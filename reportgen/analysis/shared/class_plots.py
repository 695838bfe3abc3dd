"""The charts that need both classes: ROC, precision and recall, KS, and the gain in money beside them."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.analysis.shared import plots
from reportgen.analysis.shared.plots import name_or, past_origin
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr, Stack
from reportgen.formulas.formats import PERCENT, WHOLE, WHOLE_PERCENT
from reportgen.formulas.functions import look_up
from reportgen.frozen import frozen
from reportgen.report.charts import Axis, Chart, Series
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

MOST_POINTS = 101


@frozen
class CurvePoints:
    """The rows of a threshold table that its curves are drawn through, from the origin on."""

    ranking: Ranking
    depth: Column
    tpr: Column
    fpr: Column
    precision: Column
    rule: Expr

    @classmethod
    def of(cls, ranking: Ranking) -> "CurvePoints":
        table = ranking.curve.confusion
        assert table is not None
        columns = (table.support, table.tpr, table.fpr, table.precision)
        if len(ranking.curve) <= MOST_POINTS:
            return cls(ranking, *columns, ranking.rule)
        # Evenly along the ROC curve, so that a steep start gets its share of the points.
        along = np.nan_to_num(table.tpr.value + table.fpr.value)
        rows = np.searchsorted(along[:-1], np.linspace(0, 2, MOST_POINTS - 2)) + 1
        topic = ranking.topic("Points of the ROC curve")
        kept = np.array(sorted({*rows, 2, ranking.ks_peak.row.value, len(along)}))
        row = topic.typed("Threshold row", kept, WHOLE)
        depth, tpr, fpr, precision = (
            topic.column(each.label, look_up(each, row), each.format) for each in columns
        )
        return cls(ranking, depth, tpr, fpr, precision, look_up(ranking.rule, row))


def charts(study: Study) -> Iterator[Chart]:
    points = {ranking: CurvePoints.of(ranking) for ranking in study.rankings}
    for rankings in plots.in_batches(study.rankings):
        curves = [points[ranking] for ranking in rankings]
        yield from (_roc(curves), _precision_recall(study, curves))
    yield _ks(study, points[study.lead])
    if study.lead.curve.outcome.amount_has_shares:
        yield _amount_gain(study)


def _share_axis(title: str) -> Axis:
    return Axis(title, WHOLE_PERCENT, 0, 1)


def _roc(curves: Sequence[CurvePoints]) -> Chart:
    rankings = [each.ranking for each in curves]
    series = [
        Series(name_or(each.ranking, rankings, "ROC"), each.fpr, each.tpr, colour=colour, hover=each.rule)
        for colour, each in enumerate(curves)
    ]
    diagonal = rankings[0].lines.depth
    return Chart(
        "ROC",
        "The true positive rate against the false positive rate. The area under it is the AUC.",
        _share_axis("False positive rate (FPR)"),
        _share_axis("True positive rate (TPR)"),
        plots.uncrowded(*series, Series("Random", diagonal, diagonal, "baseline")),
    )


def _precision_recall(study: Study, curves: Sequence[CurvePoints]) -> Chart:
    rankings = [each.ranking for each in curves]
    series = [
        Series(
            name_or(each.ranking, rankings, "Precision"),
            past_origin(each.tpr),
            past_origin(each.precision),
            "dots" if len(each.tpr) <= plots.FEW_THRESHOLDS else "curve",
            colour,
            hover=past_origin(each.rule),
        )
        for colour, each in enumerate(curves)
    ]
    if not study.has_classes:
        series.append(Series("Base rate", rankings[0].lines.depth, rankings[0].lines.base_rate, "baseline"))
    return Chart(
        "Precision and recall",
        "The positive rate among the rows selected, against the share of positives captured.",
        _share_axis("Recall (TPR)"),
        _share_axis("Precision"),
        plots.uncrowded(*series),
    )


def _ks(study: Study, points: CurvePoints) -> Chart:
    ranking = points.ranking
    peak, topic = ranking.ks_peak, ranking.topic("Marker on the KS chart")
    depth = topic.column("Depth", Stack([peak.depth, peak.depth]), PERCENT)
    ends = topic.column("Share of each class", Stack([peak.fpr, peak.tpr]), PERCENT)
    return Chart(
        ranking.titled("KS") if len(study.rankings) > 1 else "KS",
        "The shares of positives and of negatives selected. The widest gap between them, the KS, is marked.",
        plots.depth_axis(study.words),
        _share_axis("Share of the class selected"),
        (
            Series("Positives (TPR)", points.depth, points.tpr, hover=points.rule),
            Series("Negatives (FPR)", points.depth, points.fpr, colour=1, hover=points.rule),
            Series("Widest gap", depth, ends, "dots", colour=2),
        ),
    )


def _amount_gain(study: Study) -> Chart:
    rankings, series = plots.in_batches(study.rankings)[0], []
    for colour, ranking in enumerate(rankings):
        assert ranking.grid.selection.amount is not None
        share = ranking.curve.outcome.share_of_amount(ranking.grid.selection.amount)
        gain = ranking.topic("Curves").column("Amount gain", share, ranking.grid.gain.format)
        series.append(
            Series(name_or(ranking, rankings, "Amount gain"), ranking.grid.depth, gain, colour=colour)
        )
    diagonal = rankings[0].lines.depth
    return Chart(
        "Gain in money",
        "The share of the total amount captured against the share of rows selected, best first.",
        plots.depth_axis(study.words),
        plots.gain_axis("Share of the amount captured", series),
        plots.uncrowded(*series, Series("Random", diagonal, diagonal, "baseline")),
    )
