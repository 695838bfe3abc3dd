"""What groups will give on new rows, where the data has no holdout of its own."""

from collections.abc import Iterator

from reportgen.analysis.shared.columns import across, labels
from reportgen.analysis.shared.contribution import Contribution, LiveFinding
from reportgen.counting.folds import FOLDS
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, PERCENT, STATISTIC, Format, spell_share
from reportgen.formulas.functions import fixed
from reportgen.formulas.text import say
from reportgen.report.blocks import EVERYWHERE, Sentence, Table, remark
from reportgen.report.description import Finding, Section
from reportgen.report.records import Records
from reportgen.workings.grouped.cross_validation import CrossValidation
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


def held_out(study: Study) -> Contribution:
    if study.cross_validation is not None:
        return _cross_validated(study, study.cross_validation)
    text = (
        f"The groups were ranked on this same data, so new {study.words.rows} will do worse. There is "
        "too little data to say by how much."
    )
    return Contribution(sentences=[Sentence(Constant(text), media=EVERYWHERE)])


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
            labels("Judged on", ["Rows held out (cross-validated)", "The rows that ranked the groups"]),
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
