"""Sets the training rows beside the holdout, and gives a ranking of amounts its Gini."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.outcomes import Amounts
from reportgen.core.ranking import Ranking
from reportgen.core.statistics import ALPHA, Z_95, area_over_random, has_rows_to_test, z_critical, z_score
from reportgen.core.study import Study, same_data
from reportgen.dataset import Floats
from reportgen.features.charts import gain_chart, lift_chart
from reportgen.features.columns import across, interval_columns, key_columns, side_by_side
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import LIFT, PERCENT, STATISTIC
from reportgen.formulas.functions import all_of, statistic
from reportgen.report.blocks import EVERYWHERE, Charts, Records, Sentence, Table
from reportgen.report.description import Section

# This part measures how much of the amount a ranking puts at its top, where there is no label.

DEFINITION = ("Gini", "Twice the area between the amount's gain curve and the random line.")


def applies(study: Study) -> bool:
    outcomes = [ranking.curve.outcome for ranking in study.every_ranking]
    return all(isinstance(each, Amounts) and each.amount_has_shares for each in outcomes)


def amount_gini(rankings: Sequence[Ranking]) -> tuple[Floats, Floats]:
    """Return each ranking's Gini, and its variance over the bootstrap draws."""

    def variance(ranking: Ranking) -> float:
        draws = ranking.bootstrap.draws
        assert draws.amount is not None
        usable = draws.amount[:, -1] != 0
        gains = draws.amount[usable] / draws.amount[usable, -1:]
        return float(np.var(2 * area_over_random(draws.depth[usable], gains)))

    ginis = [ranking.counted.statistics.amount_gini for ranking in rankings]
    return np.array(ginis), np.array([variance(ranking) for ranking in rankings])


def gini_interval(gini: Floats, variance: Floats) -> tuple[Floats, Floats]:
    margin = Z_95 * np.sqrt(variance)
    return gini - margin, gini + margin


def analyse_amount_gini(study: Study) -> Contribution:
    if not applies(study):
        return Contribution()
    gini, variance = amount_gini(study.every_ranking)
    figures = dict(
        zip(study.every_ranking, zip(gini, *gini_interval(gini, variance), strict=True), strict=True)
    )

    def sentence(ranking: Ranking) -> Expr:
        value, low, high = map(STATISTIC.show, figures[ranking])
        text = (
            f"The ranking's Gini is {value}, where 0 is random picking. It is likely between "
            f"{low} and {high}."
        )
        return statistic(text, ranking.same_counts)

    records = [
        Records("summary", ranking.keys, dict(zip(("gini", "gini_low", "gini_high"), each, strict=True)))
        for ranking, each in figures.items()
    ]
    sentences = [Sentence(study.chosen("Gini", sentence), media=EVERYWHERE - {"email"})]
    if study.basis:  # The rows that ranked the groups would show a Gini above 0 even for noise.
        sentences = []
    return Contribution(records=records, background=sentences, definitions=[DEFINITION])


# This part sets the training rows beside the holdout, to show whether the ranking holds on new rows.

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
        charts += [gain_chart(study, rankings), lift_chart(study, rankings)]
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
    if applies(study):
        same, (gini, variance) = same_data(rankings), amount_gini(rankings)
        columns += [
            Column("Gini", statistic(gini, same), STATISTIC),
            *interval_columns(None, gini_interval(gini, variance), same, STATISTIC),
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
        if applies(study):
            least = 2 * MATERIAL_GAP
            (fitted, honest), variance = amount_gini((training, holdout))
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
