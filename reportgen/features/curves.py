"""Chooses the two charts of the summary, and draws the others: ROC, precision and recall, and KS."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.curve import Points
from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.core.thresholds import Selection
from reportgen.features.charts import (
    FEW_THRESHOLDS,
    PAST_THE_ORIGIN,
    bin_lift_chart,
    curves,
    decision_charts,
    gain_axis,
    gain_chart,
    in_batches,
    in_the_data,
    lift_chart,
    name_or,
    reference_shares,
    share_axis,
    tooltips,
    uncrowded,
)
from reportgen.features.contribution import Contribution
from reportgen.features.deciles import peak_sentence
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr, RowNumbers, RowRange
from reportgen.formulas.formats import PERCENT, WHOLE, WHOLE_PERCENT
from reportgen.formulas.functions import count_below, lesser, ratio, statistic, total_at
from reportgen.report.blocks import DOCUMENTS, PAGE, Axis, Block, Chart, Charts, Series, remark
from reportgen.report.description import Section

# This part draws the charts that need positives and negatives: ROC, precision and recall, and KS.
# It also draws the gain in money, which stands beside them.

MOST_POINTS = 101


@dataclass(frozen=True)
class RocPoints:
    """These are the thresholds that the curves are drawn through, from nobody to everyone."""

    ranking: Ranking
    share: Column  # that is acted on
    tpr: Column
    fpr: Column
    precision: Column
    tooltips: Expr

    @classmethod
    def of(cls, ranking: Ranking) -> "RocPoints":
        table, curve, cell_group = (
            ranking.curve.confusion,
            ranking.curve,
            ranking.cell_group("Points of the ROC curve"),
        )
        assert table is not None
        steps = int(np.isfinite(table.tp.value).sum())
        number = cell_group.column("Point", RowNumbers(min(steps + 1, MOST_POINTS)), WHOLE)
        step = number - 1
        if steps >= MOST_POINTS:  # evenly along the ROC curve, so that a steep start gets its share
            along = (number - 1) / ((MOST_POINTS - 1) / 2)
            step = count_below(table.tpr + table.fpr, along - 1e-9) + lesser(1, number - 1)
        step = cell_group.column("Step", step, WHOLE)
        tp, fp = (
            cell_group.column(each.label, total_at(each, step), each.format) for each in (table.tp, table.fp)
        )
        selection = Selection(tp + fp, tp, None, curve.selection.whole)
        action = ranking.objective.action
        return cls(
            ranking,
            cell_group.column(action.share_name, action.acted_on(selection).depth, PERCENT),
            cell_group.column("TPR", tp / curve.totals.positives, PERCENT),
            cell_group.column("FPR", fp / curve.totals.negatives, PERCENT),
            cell_group.column("Precision", ratio(tp, tp + fp, 0), PERCENT),
            tooltips(ranking, step, selection),
        )


def class_charts(study: Study) -> Iterator[Chart]:
    points = {ranking: RocPoints.of(ranking) for ranking in study.rankings}
    for rankings in in_batches(study.rankings):
        curves = [points[ranking] for ranking in rankings]
        yield from (_roc(curves), _precision_recall(study, curves))
    yield _ks(study, points[study.lead])
    if study.lead.curve.outcome.amount_has_shares:
        yield _amount_gain(study)


def _share_axis(title: str) -> Axis:
    return Axis(title, WHOLE_PERCENT, 0, 1)


def _past_origin(column: Expr) -> Expr:
    return RowRange(column, PAST_THE_ORIGIN)


def _roc(curves: Sequence[RocPoints]) -> Chart:
    rankings = [each.ranking for each in curves]
    words, done = rankings[0].words, rankings[0].objective.action.done
    series = [
        Series(name_or(each.ranking, rankings, "ROC"), each.fpr, each.tpr, colour=colour, hover=each.tooltips)
        for colour, each in enumerate(curves)
    ]
    diagonal = rankings[0].lines.depth
    return Chart(
        "ROC",
        "This shows the true positive rate against the false positive rate. The area under it is the AUC.",
        _share_axis(f"Share of the other {words.rows} {done} (FPR)"),
        _share_axis(f"Share of {words.positives} {done} (TPR)"),
        uncrowded(*series, Series("At random", diagonal, diagonal, "baseline")),
    )


def _precision_recall(study: Study, curves: Sequence[RocPoints]) -> Chart:
    rankings = [each.ranking for each in curves]
    series = [
        Series(
            name_or(each.ranking, rankings, "Precision"),
            _past_origin(each.tpr),
            _past_origin(each.precision),
            "dots" if len(each.tpr) <= FEW_THRESHOLDS else "curve",
            colour,
            hover=_past_origin(each.tooltips),
        )
        for colour, each in enumerate(curves)
    ]
    if not study.has_classes:
        series.append(Series("At random", rankings[0].lines.depth, rankings[0].lines.base_rate, "baseline"))
    return Chart(
        "Precision and recall",
        "This shows the positive rate among the rows selected, against the share of positives reached.",
        _share_axis(f"Share of {study.words.positives} {study.objective.action.done} (recall)"),
        _share_axis(f"Share that are {study.words.positives} (precision)"),
        uncrowded(*series),
    )


def _ks(study: Study, points: RocPoints) -> Chart:
    ranking, action = points.ranking, study.objective.action
    peak, cell_group = ranking.ks_peak, ranking.cell_group("Marker on the KS chart")
    share = 1 - peak.depth if action.rule_names_the_rest else peak.depth
    x = cell_group.column(action.share_name, statistic(np.array([share, share])), PERCENT)
    ends = cell_group.column(
        "Share of each class", statistic(np.array([peak.fpr, peak.tpr]), ranking.same_data), PERCENT
    )
    return Chart(
        ranking.titled("KS") if len(study.rankings) > 1 else "KS",
        "This shows the shares of positives and of negatives selected. KS is the widest gap between them.",
        share_axis(study),
        _share_axis(f"Share of each kind {action.done}"),
        (
            Series("Positives (TPR)", points.share, points.tpr, hover=points.tooltips),
            Series("Negatives (FPR)", points.share, points.fpr, colour=1, hover=points.tooltips),
            Series("Widest gap", x, ends, "dots", colour=2),
        ),
    )


def _amount_gain(study: Study) -> Chart:
    def gain(ranking: Ranking, points: Points) -> Column:
        assert points.selection.amount is not None
        return points.column(
            "Amount gain", ranking.curve.outcome.share_of_amount(points.selection.amount), PERCENT
        )

    rankings = in_batches(study.rankings)[0]
    series = curves(rankings, in_the_data, gain, "Amount gain")
    at_random = Series("At random", reference_shares(rankings[0]), rankings[0].lines.depth, "baseline")
    return Chart(
        "Gain in money",
        "This shows the share of the total amount that is reached, against the share of rows acted on.",
        share_axis(study),
        gain_axis(f"Share of the amount {study.objective.action.reached}", series),
        uncrowded(*series, at_random),
    )


# This part draws the standard charts. The summary gets the two most telling, and Charts the others.


def analyse(study: Study) -> Contribution:
    charts, batches = decision_charts(study), in_batches(study.rankings)
    leading, further = charts[:2], charts[2:]
    blocks: list[Block] = []
    if not study.objective.priced.value:
        blocks.append(Charts((further.pop(),), shown_while=study.objective.priced, media=PAGE))
    for rankings in batches if study.lead.curve.outcome.has_lift else ():
        if len(batches) > 1:
            further += [gain_chart(study, rankings), lift_chart(study, rankings)]
        further.append(bin_lift_chart(rankings))
    blocks.append(Charts(tuple(further)))
    if study.has_responses:
        # The workbook of a grouped report keeps to the two charts of the textbook calculation.
        media = DOCUMENTS if study.groups is None else PAGE
        blocks.append(Charts(tuple(class_charts(study)), media=media))
        blocks.append(remark(peak_sentence(study.lead, named=len(study.rankings) > 1), media))
    colours = (
        "A thin line on a bar shows the range in which its true value probably lies (95%)."
        if len(study.rankings) == 1
        else "Each colour is one ranking."
    )
    guide = f"The two main charts are in the summary. {colours}"
    sheet = None if study.groups is None else study.lead.bins_sheet
    blocks = [each for each in blocks if not isinstance(each, Charts) or each.charts]
    return Contribution(
        [Section("Charts", "More charts", guide, tuple(blocks), folded=True, sheet=sheet)], charts=leading
    )
