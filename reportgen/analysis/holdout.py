"""This analysis sets the training rows beside the holdout, to show whether the ranking holds on new rows."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis import amount_gini
from reportgen.analysis.shared import plots
from reportgen.analysis.shared.columns import across, interval_columns
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.analysis.shared.side_by_side import key_columns, side_by_side
from reportgen.counting.significance import ALPHA, has_rows_to_test, z_critical, z_score
from reportgen.formulas.cells import Column
from reportgen.formulas.formats import LIFT, PERCENT, STATISTIC
from reportgen.formulas.functions import all_of, statistic
from reportgen.report.blocks import EVERYWHERE, Charts, Table
from reportgen.report.description import Section
from reportgen.workings.study import Study, same_data
from reportgen.workings.words import capital

MATERIAL_GAP = 0.01  # on millions of rows, a gap far too small to matter is still beyond noise


def analyse(study: Study) -> Contribution:
    if study.lead.split is None:
        return Contribution()
    charts = []
    for lead in study.rankings:
        rankings = [
            lead,
            *(
                ranking
                for ranking in study.every_ranking
                if ranking.number == lead.number and ranking is not lead
            ),
        ]
        charts += [plots.gain_chart(study, rankings), plots.lift_chart(study, rankings)]
    guide = (
        "The model learnt from the training rows, and never saw the holdout rows. Trust the holdout, because "
        "it shows what to expect next time."
    )
    section = Section(
        "Holdout",
        "Training and holdout",
        guide,
        (
            *(side_by_side(study, study.every_ranking) if study.has_responses else _amounts(study)),
            Charts(tuple(charts)),
        ),
    )
    return Contribution([section], findings=list(_overfit(study)))


def _amounts(study: Study) -> tuple[Table]:
    rankings = study.every_ranking
    totals = [ranking.curve.selection.whole for ranking in rankings]
    columns = [
        *key_columns(study, rankings),
        across(capital(study.words.rows), totals, lambda each: each.rows, study.lead.curve.count),
        across("Amount", totals, study.lead.curve.outcome.gained, study.lead.money),
    ]
    if amount_gini.applies(study):
        same, (gini, variance) = same_data(rankings), amount_gini.amount_gini(rankings)
        columns += [
            Column("Gini", statistic(gini, same), STATISTIC),
            *interval_columns(None, amount_gini.gini_interval(gini, variance), same, STATISTIC),
            across(
                "Share of the amount in the top rows (gain)",
                rankings,
                lambda ranking: ranking.at_depth.gain,
                PERCENT,
            ),
            across("Times better than random (lift)", rankings, lambda ranking: ranking.at_depth.lift, LIFT),
        ]
    return (Table(tuple(columns), media=EVERYWHERE - {"email"}),)


def _overfit(study: Study) -> Iterator[LiveFinding]:
    trained = [ranking for ranking in study.every_ranking if ranking.split == study.source.roles.training]
    for training, holdout in zip(trained, study.rankings, strict=True):
        statistics = (training.counted.statistics, holdout.counted.statistics)
        least = MATERIAL_GAP
        (fitted, honest), variance = np.transpose([(each.auc, each.auc_variance) for each in statistics])
        if amount_gini.applies(study):
            least = 2 * MATERIAL_GAP
            (fitted, honest), variance = amount_gini.amount_gini((training, holdout))
        elif not all(has_rows_to_test(each.counted.slices) for each in (training, holdout)):
            continue
        gap = fitted - honest
        if gap >= least and z_score(gap, variance.sum()) > z_critical(ALPHA / 2 / len(trained)):
            text = (
                "The model does worse on rows that it never saw (the holdout) than on those it learnt from, "
                "so plan with the holdout figures."
            )
            yield found(
                "overfit", "warning", text, holdout, all_of(training.same_counts, holdout.same_counts)
            )
