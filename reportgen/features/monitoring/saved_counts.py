"""Marks the cells that a later run reads when it is given this workbook as the earlier report."""

from collections.abc import Callable

import numpy as np

from reportgen.core.cutoff import shortest_cutoffs
from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.core.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import CellGroup, Placed
from reportgen.formulas.expression import UNDEFINED, Expr, Stack, Typed, as_expression
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE, Format
from reportgen.formulas.functions import when
from reportgen.formulas.text import plain
from reportgen.options import stored_names

CELL_GROUP = CellGroup("Kept for a later run to compare with")


def scale_of(ranking: Ranking) -> str:
    model = ranking.model
    if model.score_column is None:
        measure = ranking.groups and ranking.groups.measure
        return f"groups by {measure.score_name}" if measure and not measure.is_rate else "groups"
    return plain(
        f"grades {', '.join(model.grades)}" if model.grades else f"{model.direction or 'high'} scores first",
        2000,
    )


def _cutoff_of(ranking: Ranking) -> Expr:
    """Return the number in a ranking's rule. A rule on grades or groups has none."""
    if ranking.rules is None or ranking.model.grades:
        return UNDEFINED
    written = map(float, shortest_cutoffs(*ranking.rule_edges, ranking.tally.high_is_best))
    cutoffs = ranking.cell_group("Thresholds as the rules write them").typed(
        "Threshold", list(written), PRECISE, "step_written"
    )
    in_rule = when(ranking.cutoff.rows > 0, ranking.cutoff.position.after(cutoffs), UNDEFINED)
    in_rule = ranking.cell_group("The cutoff as a rule").figure("Number in the rule", in_rule, PRECISE)
    return when(ranking.cutoff_rule.is_as_given, ranking.objective.target.level, in_rule)


def column_of(ranking: Ranking) -> str:
    return plain(ranking.model.score_column or "groups")


def marks(study: Study) -> dict[str, Placed]:
    named: dict[str, Placed] = {
        stored_names.FORMAT_NAME: CELL_GROUP.cell("Format", Typed(stored_names.SAVED_FORMAT), WHOLE)
    }
    if not study.has_responses or study.has_classes:
        return named
    choice = Typed(1) if study.choice is None else study.choice.number
    named[stored_names.CHOICE_NAME] = CELL_GROUP.cell("Ranking decided with", choice, WHOLE)
    figures: tuple[tuple[str, Callable[[Ranking], Expr | float | str], Format], ...] = (
        ("Score", column_of, TEXT),
        ("Scale", scale_of, TEXT),
        ("Rule", lambda ranking: ranking.cutoff_rule.rule, TEXT),
        ("Gini", lambda ranking: ranking.quality.gini, PRECISE),
        (
            "Variance of the AUC",
            lambda ranking: ranking.counted.statistics.auc_variance,
            Format(3, scientific=True),
        ),
        ("Effective positives", lambda ranking: ranking.tally.effective(POSITIVES), WHOLE),
        ("Effective negatives", lambda ranking: ranking.tally.effective(NEGATIVES), WHOLE),
        ("Rows down to the cutoff", lambda ranking: ranking.cutoff.rows, WHOLE),
        (
            "Profit in the data",
            lambda ranking: study.objective.if_priced(
                study.objective.prices.profit(ranking.cutoff.in_data, ranking.cell_group("The cutoff"))
            ),
            study.lead.money,
        ),
    )
    for name, (label, figure, format) in zip(stored_names.PER_RANKING, figures, strict=True):
        named[name] = CELL_GROUP.column(
            label, Stack([as_expression(figure(each)) for each in study.rankings]), format
        )
    named[stored_names.NUMBERS_NAME] = CELL_GROUP.numbers("Ranking", len(study.rankings))
    cutoffs = Stack([_cutoff_of(each) for each in study.rankings])
    directions = [1 if each.tally.high_is_best else -1 for each in study.rankings]
    named[stored_names.CUTOFF_NAME] = CELL_GROUP.column("Cutoff", cutoffs, PRECISE)
    named[stored_names.DIRECTION_NAME] = CELL_GROUP.typed("Best first: 1 high, -1 low", directions, WHOLE)
    scoring = study.source.origin.overall
    unscored = np.array([scoring.unscored.get(each.model.score_column or "", 0) for each in study.rankings])
    named[stored_names.CASES_NAME] = CELL_GROUP.cell("Cases, scored or not", Typed(scoring.cases), WHOLE)
    named[stored_names.OUTCOMES_IN_NAME] = CELL_GROUP.cell(
        "Share with an outcome", Typed(scoring.outcomes_in), PRECISE
    )
    named[stored_names.UNSCORED_NAME] = CELL_GROUP.typed("Cases with no score", unscored, WHOLE)
    for number, ranking in enumerate(study.rankings, 1):
        table = ranking.curve.confusion
        assert table is not None
        named |= zip(
            stored_names.curve_names(number),
            (ranking.curve.counts.threshold, table.tp, table.fp),
            strict=True,
        )
    if study.groups is not None:
        named |= zip(stored_names.GROUP_NAMES, (study.groups.name, study.groups.score), strict=True)
    return named
