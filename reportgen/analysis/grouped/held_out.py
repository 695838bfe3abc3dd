"""This module estimates what groups will give next time, where the data has no holdout of its own."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.quality import is_too_good
from reportgen.analysis.shared.columns import labels
from reportgen.analysis.shared.contribution import Contribution, LiveFinding
from reportgen.counting.folds import FOLDS
from reportgen.counting.thinning import WHOLE_PERCENTS
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import PERCENT, STATISTIC, Format, show_share
from reportgen.formulas.functions import statistic
from reportgen.report.blocks import EVERYWHERE, Sentence, Table, remark
from reportgen.report.description import Finding, Section
from reportgen.report.records import Records
from reportgen.workings.outlook import CrossValidated
from reportgen.workings.study import Study

GUIDE = "Groups look best on the rows that ranked them. This test shows what they would give on other rows."
METHOD = (
    f"The rows are dealt at random into {FOLDS} equal parts. Each part is ranked, and its cutoff is chosen, "
    "with the probabilities of the other parts. The results are then averaged. This is called "
    "cross-validation."
)


def held_out(study: Study) -> Contribution:
    if study.cross_validation is not None:
        return _cross_validated(study, study.cross_validation)
    text = (
        f"The groups were ranked on these same {study.words.rows}, so they will do worse next time. There is "
        "too little data to say by how much."
    )
    return Contribution(sentences=[Sentence(Constant(text), media=EVERYWHERE)])


def _flattery(study: Study, folds: CrossValidated) -> Iterator[LiveFinding]:
    """Warn only where the groups decide something. Advice to select nobody or everyone does not rest on
    them.
    """
    ranking, outlook = study.lead, study.outlook(study.lead)
    measured = ranking.cutoff.profit.value
    flatters = folds.ranking_flatters or outlook.profit < measured - 0.25 * abs(measured)
    if not flatters or not 0 < ranking.cutoff.depth.value < 1 - 1e-9:
        return
    assert study.groups is not None
    text = "These groups will probably do worse next time than they did here."
    if study.groups.source.searched is None and study.groups.ranked_groups.value > 2:
        text += " Fewer, larger groups would hold up better."
    yield LiveFinding(Finding("overfit", "warning", text), ranking.same_decision)


def _cross_validated(study: Study, folds: CrossValidated) -> Contribution:
    ranking, outlook = study.lead, study.outlook(study.lead)
    depth, gain = float(ranking.at_depth.depth.value), ranking.at_depth.gain.value
    expected = min(folds.gain_at(depth), gain)

    def pair(title: str, next_time: float, measured: float, format: Format, same: Expr) -> Column:
        return Column(title, statistic(np.array([next_time, measured]), same), format)

    columns = [
        labels("Measured on", ["Other rows", "The rows that ranked the groups"]),
        pair("AUC", folds.auc, ranking.quality.auc.value, STATISTIC, ranking.same_counts),
        pair(f"Gain of the top {show_share(depth)}", expected, gain, PERCENT, ranking.same_data),
    ]
    if study.objective.priced.value:
        columns.append(
            pair("Profit", outlook.profit, ranking.cutoff.profit.value, ranking.money, ranking.same_decision)
        )
    background = []
    assert study.groups is not None
    source = study.groups.source
    is_suspect = is_too_good(study, ranking) or bool(source.searched and source.searched.all_positive)
    beats_random = folds.auc > 0.5 + 2 * np.sqrt(folds.auc_variance)
    if beats_random and not (folds.ranking_flatters or source.found_nothing or is_suspect):
        text = (
            "The order of the groups held up when it was tested on rows that had not been used to rank them."
        )
        background.append(Sentence(statistic(text, ranking.same_counts), media=EVERYWHERE))
    curve = {"depth": WHOLE_PERCENTS, "gain": ranking.grid.gain.value, "gain_cross_validated": folds.gains}
    blocks = (Table(tuple(columns), answers=(columns[-1],)), remark(METHOD))
    return Contribution(
        [Section("Next time", "What to expect next time", GUIDE, blocks, sheet="About")],
        [
            Records("summary", ranking.keys, {"auc_cross_validated": folds.auc}),
            Records("chosen_depth", ranking.keys, {"gain_cross_validated": expected}),
            Records("cross_validation", ranking.keys, curve),
        ],
        list(_flattery(study, folds)),
        background=background,
    )
