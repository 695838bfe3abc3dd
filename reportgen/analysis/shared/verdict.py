"""This module says which model is better, as the report was run."""

from collections.abc import Iterator, Sequence

from reportgen.analysis.shared.contribution import LiveFinding
from reportgen.analysis.shared.pairs import Pair, interval_of, winners_at_the_cutoff, winners_by_auc
from reportgen.counting.significance import FEWEST_TO_TEST
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import WHOLE
from reportgen.formulas.functions import statistic, when
from reportgen.formulas.text import and_list, joined
from reportgen.report.description import Finding
from reportgen.workings.choosing import best_of
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


def verdict(study: Study, pairs: Sequence[Pair]) -> tuple[Expr, list[LiveFinding]]:
    """Name the best model, as it was run. Without pairs, as for uplift, it leaves open how sure that is."""
    decides = study.objective.decides.value
    holds = study.lead.same_decision if decides else study.lead.same_counts
    if not pairs:
        return statistic(_at_the_cutoff(study) if decides else "", holds), []
    by_auc = max(study.rankings, key=lambda ranking: ranking.counted.statistics.auc)
    is_clear, text = _overall(by_auc, pairs)
    findings: list[LiveFinding] = []
    if decides:
        best = best_of(study.rankings)
        is_clear, sureness = _sureness(study, best, pairs)
        text = f"{_at_the_cutoff(study)} {sureness}"
        if best is not study.lead and study.settings.model is not None:
            text += f" The figures here are for {_name(study.lead)}."
        findings += _curves_cross(best, by_auc, holds)
    code = "better_model" if is_clear else "too_close_to_call"
    return statistic(text, holds), [
        *findings,
        LiveFinding(Finding(code, "note", text), holds, on_summary=False),
    ]


def _name(ranking: Ranking) -> str:
    return ranking.model_name


def _at_the_cutoff(study: Study) -> str:
    best, second, *_ = sorted(
        study.rankings, key=lambda each: (-float(f"{each.trial.merit.value:.11g}"), each is not study.lead)
    )
    are_equal = f"{best.trial.merit.value:.11g}" == f"{second.trial.merit.value:.11g}"
    opening = f"{_name(best)} does best at this decision"
    if are_equal:
        opening = f"{_name(best)} and {_name(second)} do equally well at this decision"
    if study.lead.listed is not None:  # figures from the data would compete with the list's own
        return f"{opening}."
    rival = "" if are_equal else f", while {_name(second)} has {_result(second).value}"
    return f"{opening}, with {_result(best).value}{rival}."


def _result(ranking: Ranking) -> Expr:
    cutoff, objective, words = ranking.trial, ranking.objective, ranking.words
    gained = WHOLE.spell(ranking.curve.outcome.gained(cutoff.selection))
    unpriced = when(
        objective.target.stops_first,
        joined(WHOLE.spell(cutoff.selection.rows), f" {words.rows} {objective.action.done}"),
        joined(gained, f" {ranking.curve.outcome.extra}{words.gained}"),
    )
    priced = joined(f"a {objective.action.earning} of ", ranking.money.spell(cutoff.profit))
    return joined(
        when(objective.priced, priced, unpriced), when(cutoff.misses_target, ", short of the target", "")
    )


def _rivals(best: Ranking, pairs: Sequence[Pair], winners: Sequence[Ranking | None]) -> dict[Ranking, bool]:
    """Return, for each of the other models, whether the best one clearly beats it."""
    return {
        pair.b if pair.a is best else pair.a: winner is best
        for pair, winner in zip(pairs, winners, strict=True)
        if best in (pair.a, pair.b)
    }


def _too_few_rows(best: Ranking) -> str:
    return (
        f"There are too few rows to tell which model is better. That takes at least {FEWEST_TO_TEST} "
        f"{best.words.positives} and {FEWEST_TO_TEST} others."
    )


def _overall(best: Ranking, pairs: Sequence[Pair]) -> tuple[bool, str]:
    if not pairs[0].can_be_tested:
        return False, _too_few_rows(best)
    rivals = _rivals(best, pairs, winners_by_auc(pairs))
    if close := [_name(rival) for rival, is_beaten in rivals.items() if not is_beaten]:
        return False, f"It is too close to call between {and_list([_name(best), *close])}."
    return True, f"{_name(best)} clearly ranks better than {and_list(list(map(_name, rivals)))}."


def _sureness(study: Study, best: Ranking, pairs: Sequence[Pair]) -> tuple[bool, str]:
    if not pairs[0].can_be_tested:
        return False, _too_few_rows(best)
    rivals = _rivals(best, pairs, winners_at_the_cutoff(pairs))
    nearest = max(rivals, key=lambda rival: (not rivals[rival], rival.trial.merit.value))
    pair = next(pair for pair in pairs if {pair.a, pair.b} == {best, nearest})
    low, high = interval_of(pair.leads if pair.a is best else -pair.leads)
    is_priced = study.objective.priced.value
    show, unit = (
        (best.money.show, "") if is_priced else (WHOLE.show, f" {study.words.positives} for the same effort")
    )
    lead = f"Its lead over {_name(nearest)} is likely between {show(low)} and {show(high)}{unit}"
    is_clear = rivals[nearest]
    return is_clear, f"{lead}, so it is {'clearly better' if is_clear else 'too close to call'}."


def _curves_cross(best: Ranking, by_auc: Ranking, holds: Expr) -> Iterator[LiveFinding]:
    if best is not by_auc:
        text = (
            f"{_name(by_auc)} is better over the whole ranking, but at this decision {_name(best)} "
            "does better."
        )
        yield LiveFinding(Finding("curves_cross", "note", text), holds, is_verdict=True)
