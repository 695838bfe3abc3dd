"""Does it hold on rows it never saw? Training beside holdout, or for groups, cross-validation."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis import amount_gini
from reportgen.analysis.shared import plots
from reportgen.analysis.shared.columns import across, interval_columns, labels
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.analysis.shared.side_by_side import key_columns, side_by_side
from reportgen.counting.folds import FOLDS
from reportgen.counting.significance import ALPHA, z_critical, z_score
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, PERCENT, STATISTIC, Format, spell_share
from reportgen.formulas.functions import all_of, fixed
from reportgen.formulas.text import say
from reportgen.report.blocks import EVERYWHERE, Charts, Sentence, Table, remark
from reportgen.report.description import Finding, Section
from reportgen.report.records import Records
from reportgen.workings.grouped.cross_validation import CrossValidation
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study, same_data
from reportgen.workings.words import capital

MATERIAL_GAP = 0.01  # on millions of rows, a gap far too small to matter is still beyond noise


def analyse(study: Study) -> Contribution:
    if study.cross_validation is not None:
        return _cross_validated(study, study.cross_validation)
    if study.lead.split is None:
        if study.groups is None:
            return Contribution()
        text = (
            f"The groups were ranked on this same data, so new {study.words.rows} will do worse. There is "
            "too little data to say by how much."
        )
        return Contribution(sentences=[Sentence(Constant(text), media=EVERYWHERE)])
    if study.is_uplift:  # its own sheet sets the splits side by side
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
    guide = "The same ranking on the rows it learnt from and on rows it never saw. Trust the holdout."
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
            Column("Gini", fixed(gini, same), STATISTIC),
            *interval_columns(None, amount_gini.gini_interval(gini, variance), same, STATISTIC),
            across("Gain at the chosen depth", rankings, lambda ranking: ranking.at_depth.gain, PERCENT),
            across("Cumulative lift there", rankings, lambda ranking: ranking.at_depth.lift, LIFT),
        ]
    return (Table(tuple(columns), media=EVERYWHERE - {"email"}),)


def _overfit(study: Study) -> Iterator[LiveFinding]:
    trained = [ranking for ranking in study.every_ranking if ranking.split == study.source.roles.training]
    for training, holdout in zip(trained, study.rankings, strict=True):
        statistics = (training.counted.statistics, holdout.counted.statistics)
        name, least = "AUC", MATERIAL_GAP
        (fitted, honest), variance = np.transpose([(each.auc, each.auc_variance) for each in statistics])
        if amount_gini.applies(study):
            name, least = "Gini", 2 * MATERIAL_GAP
            (fitted, honest), variance = amount_gini.amount_gini((training, holdout))
        gap = fitted - honest
        if gap >= least and z_score(gap, variance.sum()) > z_critical(ALPHA / 2 / len(trained)):
            text = (
                f"The {name} falls from {STATISTIC.show(fitted)} in training to "
                f"{STATISTIC.show(honest)} on the holdout, more than chance explains. Plan with the "
                "holdout figures."
            )
            yield found(
                "overfit", "warning", text, holdout, all_of(training.same_counts, holdout.same_counts)
            )


def _flattery(ranking: Ranking, folds: CrossValidation) -> Iterator[LiveFinding]:
    if folds.ranking_flatters:
        same: Expr
        figure, honest, rosy, same = "an AUC", folds.auc, ranking.quality.auc, ranking.same_counts
    elif folds.flatters:
        figure, honest, rosy, same = "a profit", folds.profit, ranking.stop.profit, ranking.same_decision
    else:
        return
    text = (
        f"The groups fit this data better than they will fit new {ranking.words.rows}: expect {figure} of "
        f"{honest.format.show(honest.value)}, not {rosy.format.show(rosy.value)}. Fewer, larger groups would "
        "hold up better."
    )
    yield LiveFinding(Finding("overfit", "warning", text), same)


def _cross_validated(study: Study, folds: CrossValidation) -> Contribution:
    ranking = study.lead

    def pair(title: str, in_sample: Expr, honest: Expr, format: Format) -> Column:
        return across(title, (honest, in_sample), lambda figure: figure, format)

    profit = pair("Best profit", ranking.stop.profit, folds.profit, ranking.stop.money)
    table = Table(
        (
            labels("Judged on", ["Rows held out (cross-validated)", "The rows fitted (in-sample)"]),
            pair("AUC", ranking.quality.auc, folds.auc, STATISTIC),
            pair("Gain at the chosen depth", ranking.at_depth.gain, folds.gain, PERCENT),
            pair("Cumulative lift there", ranking.at_depth.lift, folds.lift, LIFT),
            profit,
        ),
        answers=(profit,),
    )
    method = remark(
        f"The counts are dealt at random into {FOLDS} folds with equal base rates. Each fold is ranked, "
        "and its stop chosen, by the probabilities of the others, and the folds' results are averaged."
    )
    guide = (
        "Probabilities flatter the rows that produced them. Cross-validation shows what new rows would "
        "give. A small difference, either way, is noise."
    )
    sentence = say(
        "{verdict}On new {rows}, expect the top {top} to hold {gain} of {noun}, and an AUC of {auc} "
        "({fitted} in this data).",
        verdict="" if folds.ranking_flatters else "The order of the groups holds up. ",
        rows=study.words.rows,
        auc=STATISTIC.spell(folds.auc),
        fitted=STATISTIC.spell(ranking.quality.auc),
        top=spell_share(ranking.at_depth.depth),
        gain=spell_share(folds.gain),
        noun=study.words.positives,
    )
    curve = {
        "depth": ranking.grid.depth.value,
        "gain": ranking.grid.gain.value,
        "gain_cross_validated": folds.gains.value,
    }
    return Contribution(
        [Section("Cross-validation", "Cross-validation", guide, (table, method))],
        [
            Records("summary", ranking.keys, {"auc_cross_validated": folds.auc.value}),
            Records("chosen_depth", ranking.keys, {"gain_cross_validated": folds.gain.value}),
            Records("cross_validation", ranking.keys, curve),
        ],
        list(_flattery(ranking, folds)),
        background=[Sentence(fixed(sentence, ranking.same_data, "the cross-validation"), media=EVERYWHERE)],
    )
