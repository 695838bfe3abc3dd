"""The Charts sheet: every standard picture of a ranking."""

from collections.abc import Sequence

from reportgen.analysis.shared import plots
from reportgen.analysis.shared.contribution import Contribution
from reportgen.analysis.shared.plots import name_or, past_origin
from reportgen.formulas.cells import Column
from reportgen.formulas.formats import WHOLE_PERCENT
from reportgen.report.blocks import PAGE, WORKBOOK, Charts
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.description import Section
from reportgen.workings.confusion import Confusion
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


def analyse(study: Study) -> Contribution:
    if study.is_uplift:
        return Contribution()
    charts: list[Chart] = []
    for rankings in plots.in_batches(study.rankings):
        charts += [
            plots.gain_chart(study, rankings),
            plots.lift_chart(study, rankings),
            plots.bin_lift_chart(rankings),
        ]
        if study.has_responses:
            charts += [_roc(rankings), _precision_recall(study, rankings)]
    if study.has_responses:
        charts.append(_ks(study))
        if study.lead.curve.amount is not None:
            charts.append(_amount_gain(study))
    guide = (
        "Pale bands and whiskers are 95% intervals."
        if len(study.rankings) == 1
        else "Each colour is one ranking."
    )
    # The page has just shown the first two, in its summary.
    blocks = (Charts(tuple(charts), media=WORKBOOK), Charts(tuple(charts[2:]), media=PAGE))
    return Contribution([Section("Charts", "Charts", guide, blocks)], charts=charts[:2])


def _table(ranking: Ranking) -> Confusion[Column]:
    assert ranking.curve.confusion is not None
    return ranking.curve.confusion


def _share_axis(title: str) -> Axis:
    return Axis(title, WHOLE_PERCENT, 0, 1)


def _roc(rankings: Sequence[Ranking]) -> Chart:
    series = [
        Series(name_or(ranking, rankings, "ROC"), _table(ranking).fpr, _table(ranking).tpr, colour=colour)
        for colour, ranking in enumerate(rankings)
    ]
    diagonal = rankings[0].lines.depth
    return Chart(
        "ROC",
        "The true positive rate against the false positive rate. The area under it is the AUC.",
        _share_axis("False positive rate (FPR)"),
        _share_axis("True positive rate (TPR)"),
        (*series, Series("Random", diagonal, diagonal, "baseline")),
    )


def _precision_recall(study: Study, rankings: Sequence[Ranking]) -> Chart:
    series = [
        Series(
            name_or(ranking, rankings, "Precision"),
            past_origin(_table(ranking).tpr),
            past_origin(_table(ranking).precision),
            "dots" if len(ranking.curve) <= plots.FEW_THRESHOLDS else "curve",
            colour,
        )
        for colour, ranking in enumerate(rankings)
    ]
    if not study.has_classes:
        series.append(Series("Base rate", rankings[0].lines.depth, rankings[0].lines.base_rate, "baseline"))
    return Chart(
        "Precision and recall",
        "The positive rate among the rows selected, against the share of positives captured.",
        _share_axis("Recall (TPR)"),
        _share_axis("Precision"),
        tuple(series),
    )


def _ks(study: Study) -> Chart:
    lead = study.lead
    table = _table(lead)
    return Chart(
        lead.titled("KS") if len(study.rankings) > 1 else "KS",
        "The shares of positives and of negatives selected. The widest gap between them is the KS.",
        plots.depth_axis(study.words),
        _share_axis("Share of the class selected"),
        (
            Series("Positives (TPR)", table.support, table.tpr),
            Series("Negatives (FPR)", table.support, table.fpr, colour=1),
        ),
    )


def _amount_gain(study: Study) -> Chart:
    rankings, series = plots.in_batches(study.rankings)[0], []
    for colour, ranking in enumerate(rankings):
        assert ranking.curve.amount is not None and ranking.curve.totals.amount is not None
        share = ranking.grid.position.read(ranking.curve.amount) / ranking.curve.totals.amount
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
        (*series, Series("Random", diagonal, diagonal, "baseline")),
    )
