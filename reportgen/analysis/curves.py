"""The Charts sheet: every standard picture of a ranking."""

from collections.abc import Sequence

from reportgen.analysis import plots
from reportgen.analysis.part import Part
from reportgen.analysis.plots import name_or, past_origin
from reportgen.report.blocks import PAGE, WORKBOOK, Charts
from reportgen.report.cells import Column
from reportgen.report.charts import Axis, Chart, Series
from reportgen.report.description import Section
from reportgen.report.formats import WHOLE_PERCENT
from reportgen.workings.confusion import Confusion
from reportgen.workings.study import Study
from reportgen.workings.view import View


def analyse(study: Study) -> Part:
    if study.is_uplift:
        return Part()
    charts: list[Chart] = []
    for views in plots.in_batches(study.views):
        charts += [
            plots.gain_chart(study, views),
            plots.lift_chart(study, views),
            plots.bin_lift_chart(views),
        ]
        if study.has_responses:
            charts += [_roc(views), _precision_recall(study, views)]
    if study.has_responses:
        charts.append(_ks(study))
        if study.lead.curve.amount is not None:
            charts.append(_amount_gain(study))
    guide = (
        "Pale bands and whiskers are 95% intervals."
        if len(study.views) == 1
        else "Each colour is one ranking."
    )
    # The page has just shown the first two, in its summary.
    blocks = (Charts(tuple(charts), media=WORKBOOK), Charts(tuple(charts[2:]), media=PAGE))
    return Part([Section("Charts", "Charts", guide, blocks)], charts=charts[:2])


def _table(view: View) -> Confusion[Column]:
    assert view.curve.confusion is not None
    return view.curve.confusion


def _share_axis(title: str) -> Axis:
    return Axis(title, WHOLE_PERCENT, 0, 1)


def _roc(views: Sequence[View]) -> Chart:
    series = [
        Series(name_or(view, views, "ROC"), _table(view).fpr, _table(view).tpr, colour=colour)
        for colour, view in enumerate(views)
    ]
    diagonal = views[0].lines.depth
    return Chart(
        "ROC",
        "The true positive rate against the false positive rate. The area under it is the AUC.",
        _share_axis("False positive rate (FPR)"),
        _share_axis("True positive rate (TPR)"),
        (*series, Series("Random", diagonal, diagonal, "baseline")),
    )


def _precision_recall(study: Study, views: Sequence[View]) -> Chart:
    series = [
        Series(
            name_or(view, views, "Precision"),
            past_origin(_table(view).tpr),
            past_origin(_table(view).precision),
            "dots" if len(view.curve) <= plots.FEW_THRESHOLDS else "curve",
            colour,
        )
        for colour, view in enumerate(views)
    ]
    if not study.has_classes:
        series.append(Series("Base rate", views[0].lines.depth, views[0].lines.base_rate, "baseline"))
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
        lead.titled("KS") if len(study.views) > 1 else "KS",
        "The shares of positives and of negatives selected. The widest gap between them is the KS.",
        plots.depth_axis(study.words),
        _share_axis("Share of the class selected"),
        (
            Series("Positives (TPR)", table.support, table.tpr),
            Series("Negatives (FPR)", table.support, table.fpr, colour=1),
        ),
    )


def _amount_gain(study: Study) -> Chart:
    views, series = plots.in_batches(study.views)[0], []
    for colour, view in enumerate(views):
        assert view.curve.amount is not None and view.curve.totals.amount is not None
        share = view.grid.position.read(view.curve.amount) / view.curve.totals.amount
        gain = view.topic("Curves").column("Amount gain", share, view.grid.gain.format)
        series.append(Series(name_or(view, views, "Amount gain"), view.grid.depth, gain, colour=colour))
    diagonal = views[0].lines.depth
    return Chart(
        "Gain in money",
        "The share of the total amount captured against the share of rows selected, best first.",
        plots.depth_axis(study.words),
        plots.gain_axis("Share of the amount captured", series),
        (*series, Series("Random", diagonal, diagonal, "baseline")),
    )
