"""Rankings that would give confident but wrong advice are refused, with the option that puts them right."""

import math
import re

from reportgen.counting.significance import Z_99, auc_interval
from reportgen.counting.source import TallyAndStatistics
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, Tally
from reportgen.errors import InputError, quoted
from reportgen.formulas.text import plain
from reportgen.options.settings import Settings
from reportgen.sample import Model
from reportgen.workings.ranking import Ranking

ENOUGH_TO_JUDGE_DIRECTION = 10


def check_direction(model: Model, counted: TallyAndStatistics, several: bool) -> None:
    tally, auc = counted.tally, counted.statistics.auc
    rows = min(tally.effective(POSITIVES), tally.effective(NEGATIVES))
    highest = auc_interval(auc, counted.statistics.auc_variance, Z_99)[1]
    if rows > ENOUGH_TO_JUDGE_DIRECTION - 1e-6 and not math.isnan(highest) and highest < 0.5:
        column = f"{plain(model.score_column or '', 60)}=" if several else ""
        raise InputError(
            f"High scores in {quoted(model.score_column)} rank clearly worse than random (AUC {auc:.3f}). "
            f"If low scores are the ones to act on, give --direction {column}low. If the wrong label "
            f"counts as positive, give --positive. To report it as it is, give --direction {column}high."
        )


def check_missing_codes(model: Model, tally: Tally) -> None:
    """Ask about a highest or lowest score such as -999, if it lies far from all the others."""
    scores = tally.scores
    if len(scores) < 3:
        return
    ends = [(scores[0], tally.following[0]), (scores[-1], scores[-2])]
    others = [nearest if _looks_like_a_code(end) else end for end, nearest in ends]
    span = abs(others[0] - others[1])
    codes = sorted(end for end, nearest in ends if _looks_like_a_code(end) and abs(end - nearest) > span)
    if codes:
        written = [f"{code:.0f}" for code in codes]
        raise InputError(
            f"The column {quoted(model.score_column)} holds {' and '.join(written)}, far from its other "
            f"scores. If that means “not scored”, give --missing {','.join(written)} to leave those rows "
            "out. If it is a real score, give --missing none.",
            column=model.score_column,
        )


def _looks_like_a_code(score: float) -> bool:
    return bool(re.fullmatch(r"-9{2,}|9{3,}|-?9{2,}[78]", f"{score:.15g}"))


def check_amounts(tally: Tally, settings: Settings) -> None:
    if AMOUNT not in tally:
        return
    name, total, column = quoted(settings.amount), tally.total(AMOUNT), settings.amount
    if not settings.is_labelled:
        if total == 0:
            raise InputError(
                f"The amounts in {name} add up to 0, so no share of them can be gained. Name another column "
                "with --amount.",
                column=column,
            )
    elif settings.action == "approve":
        if total > 0 and settings.good_profit is None and settings.bad_loss is None:
            raise InputError(
                f"The amounts in {name} show a gain on the positives, which are the ones to decline. "
                "--amount "
                "must be each row's result, with losses below 0, and --positive the bad outcome. Or give "
                "--good-profit and --bad-loss.",
                column=column,
            )
    elif total < 0 and _is_priced_by_amounts(settings):
        raise InputError(
            f"The amounts of the positives in {name} add up to a loss, so selecting them earns nothing. If "
            "they are to be declined, give --action approve with no cost. If these are losses that "
            "selecting prevents, write them above 0.",
            option="action",
            column=column,
        )


def _is_priced_by_amounts(settings: Settings) -> bool:
    has_cost = settings.cost is not None or settings.false_alarm_cost is not None
    return has_cost and settings.value is None and settings.miss_cost is None


def check_list_scale(ranking: Ranking, name: str) -> None:
    """Refuse a list on another scale, such as percentages beside fractions, unless only order counts."""
    objective, known = ranking.objective, ranking.tally.scores
    if ranking.listed is None or not (objective.by_profit.value or objective.target.is_set.value):
        return
    middle, least, most = ranking.listed.scores[len(ranking.listed.scores) // 2], known.min(), known.max()
    if abs(middle - (least + most) / 2) > 1.5 * (most - least) and ranking.rules is not None:
        raise InputError(
            f"The scores in {quoted(name)} are around {middle:.4g}, but those in the data run from "
            f"{least:.4g} to {most:.4g}. Put them on the same scale, or choose with --depth."
        )
