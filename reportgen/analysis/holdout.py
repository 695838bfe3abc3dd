"""Does it hold on rows it never saw? Training beside holdout, or for groups, cross-validation."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.analysis import plots
from reportgen.analysis.part import Noted, Part, across, found, labels
from reportgen.analysis.side_by_side import side_by_side
from reportgen.counting.folds import FOLDS
from reportgen.counting.inference import ALPHA, z_critical, z_score
from reportgen.report.blocks import EVERYWHERE, Charts, Sentence, Table, remark
from reportgen.report.cells import Column
from reportgen.report.description import Finding, Section
from reportgen.report.expression import Constant, Expr
from reportgen.report.formats import LIFT, PERCENT, STATISTIC, Format, spell_share
from reportgen.report.functions import all_of, fixed
from reportgen.report.records import Records
from reportgen.report.text import say
from reportgen.workings.cross_validation import CrossValidation
from reportgen.workings.study import Study
from reportgen.workings.view import View

MATERIAL_GAP = 0.01  # on millions of rows, a gap far too small to matter is still beyond noise


def analyse(study: Study) -> Part:
    if study.cross_validation is not None:
        return _cross_validated(study, study.cross_validation)
    if study.lead.split is None:
        if study.groups is None:
            return Part()
        text = (
            f"These figures are in-sample, so they flatter. Cross-validation needs {FOLDS} rows of each "
            "class."
        )
        return Part(sentences=[Sentence(Constant(text), media=EVERYWHERE)])
    if study.is_uplift:  # its own sheet sets the splits side by side
        return Part()
    charts = []
    for lead in study.views:
        views = [
            lead,
            *(view for view in study.every_view if view.number == lead.number and view is not lead),
        ]
        charts += [plots.gain_chart(study, views), plots.lift_chart(study, views)]
    guide = "The same ranking on the rows it learnt from and on rows it never saw. Trust the holdout."
    section = Section(
        "Holdout",
        "Training and holdout",
        guide,
        (*side_by_side(study, study.every_view), Charts(tuple(charts))),
    )
    return Part([section], findings=list(_overfit(study)))


def _overfit(study: Study) -> Iterator[Noted]:
    trained = [view for view in study.every_view if view.split == study.source.roles.training]
    for training, holdout in zip(trained, study.views, strict=True):
        fitted, honest = training.ranking.statistics, holdout.ranking.statistics
        gap = fitted.auc - honest.auc
        z = z_score(gap, fitted.auc_variance + honest.auc_variance)
        if gap >= MATERIAL_GAP and z > z_critical(ALPHA / 2 / len(trained)):
            text = (
                f"The AUC falls from {STATISTIC.show(fitted.auc)} in training to "
                f"{STATISTIC.show(honest.auc)} on the holdout, more than chance explains. Plan with the "
                "holdout figures."
            )
            yield found(
                "overfit", "warning", text, holdout, all_of(training.same_counts, holdout.same_counts)
            )


def _flattery(view: View, folds: CrossValidation) -> Iterator[Noted]:
    if folds.ranking_flatters:
        same: Expr
        figure, honest, rosy, same = "AUC", folds.auc, view.quality.auc, view.same_counts
    elif folds.flatters:
        figure, honest, rosy, same = "profit", folds.profit, view.stop.profit, view.same_decision
    else:
        return
    text = (
        f"The in-sample figures flatter: cross-validated, the {figure} is "
        f"{honest.format.show(honest.value)}, not {rosy.format.show(rosy.value)}. Use fewer columns, or "
        "pool small groups with --min-group."
    )
    yield Noted(Finding("overfit", "warning", text), same)


def _cross_validated(study: Study, folds: CrossValidation) -> Part:
    view = study.lead

    def pair(title: str, in_sample: Expr, honest: Expr, format: Format) -> Column:
        return across(title, (honest, in_sample), lambda figure: figure, format)

    profit = pair("Best profit", view.stop.profit, folds.profit, view.stop.money)
    table = Table(
        (
            labels("Judged on", ["Rows held out (cross-validated)", "The rows fitted (in-sample)"]),
            pair("AUC", view.quality.auc, folds.auc, STATISTIC),
            pair("Gain at the chosen depth", view.at_depth.gain, folds.gain, PERCENT),
            pair("Cumulative lift there", view.at_depth.lift, folds.lift, LIFT),
            replace(profit, on_page=bool(view.stop.priced.value)),
        )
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
        "The tables are in-sample{verdict}. Cross-validated, the AUC is {auc} (in-sample {fitted}) and "
        "the top {top} holds {gain} of {noun}.",
        verdict="" if folds.ranking_flatters else ", but the order of the groups holds up",
        auc=STATISTIC.spell(folds.auc),
        fitted=STATISTIC.spell(view.quality.auc),
        top=spell_share(view.at_depth.depth),
        gain=spell_share(folds.gain),
        noun=study.words.positives,
    )
    curve = {
        "depth": view.grid.depth.value,
        "gain": view.grid.gain.value,
        "gain_cross_validated": folds.gains.value,
    }
    return Part(
        [Section("Cross-validation", "Cross-validation", guide, (table, method))],
        [
            Records("summary", view.keys, {"auc_cross_validated": folds.auc.value}),
            Records("chosen_depth", view.keys, {"gain_cross_validated": folds.gain.value}),
            Records("cross_validation", view.keys, curve),
        ],
        list(_flattery(view, folds)),
        [Sentence(fixed(sentence, view.same_data, "the cross-validation"), media=EVERYWHERE)],
    )
