"""Which model is better, in words that stay true whichever is picked and whatever prices are typed."""

from collections.abc import Iterator, Sequence

from reportgen.analysis.shared.contribution import LiveFinding
from reportgen.analysis.shared.pairs import Pair, interval_of, winners_at_the_stop, winners_by_auc
from reportgen.counting.significance import FEWEST_TO_TEST
from reportgen.formulas.cells import Topic
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import STATISTIC, TEXT, WHOLE
from reportgen.formulas.functions import absolute, all_of, choose, fixed, greater, lesser, when
from reportgen.formulas.text import and_list, joined, say
from reportgen.report.description import Finding
from reportgen.workings.choosing import best_of
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

TOPIC = Topic("Verdict on the models")


def verdict(study: Study, pairs: Sequence[Pair]) -> tuple[Expr, list[LiveFinding]]:
    """Without pairs, as for uplift, it names the best and leaves open how sure that is."""
    compares = study.objective.compares
    at_the_stop = TOPIC.cell("At the stop", _at_the_stop(study), TEXT)
    if not pairs:
        return when(compares, at_the_stop, ""), []
    same_counts = all_of(*(ranking.same_counts for ranking in study.rankings))
    same_decision = all_of(*(ranking.same_decision for ranking in study.rankings))
    by_auc = max(study.rankings, key=lambda ranking: ranking.counted.statistics.auc)
    is_clear, overall = _overall(by_auc, pairs)
    text, sureness = overall, ""
    findings: list[LiveFinding] = []
    if compares.value:
        best = best_of(study.rankings)
        is_clear, sureness = _sureness(study, best, pairs)
        text = f"{at_the_stop.value} {sureness}"
        findings += _curves_cross(best, by_auc, same_decision)
    how_sure = when(
        all_of(same_decision, Constant(bool(sureness))), sureness, "Rerun to see how sure that is."
    )
    whole_ranking = joined(
        fixed(overall, same_counts, "the comparison"), _picked(study, Constant(by_auc.number + 1))
    )
    sentence = when(compares, joined(at_the_stop, " ", how_sure), whole_ranking)
    code = "better_model" if is_clear else "too_close_to_call"
    holds = same_decision if compares.value else same_counts
    return sentence, [*findings, LiveFinding(Finding(code, "note", text), holds, on_summary=False)]


def _name(ranking: Ranking) -> str:
    return ranking.model_name


def _picked(study: Study, best: Expr) -> Expr:
    assert study.choice is not None
    name = choose(study.choice.number, [Constant(_name(ranking)) for ranking in study.rankings])
    return when(study.choice.number.equals(best), "", say(" The figures here are for {name}.", name=name))


def _at_the_stop(study: Study) -> Expr:
    rankings, merits = study.rankings, [ranking.trial.merit for ranking in study.rankings]
    picked = study.chosen("Merit", lambda ranking: ranking.trial.merit)
    assert study.choice is not None

    def number_of_the_best(label: str, among: Sequence[Expr]) -> tuple[Expr, Expr]:
        top = TOPIC.cell(f"{label} merit", greater(*among))
        numbers = (when(each >= top, at, len(among)) for at, each in enumerate(among, 1))
        return top, lesser(*numbers)

    top, first = number_of_the_best("Highest", merits)
    tolerance = absolute(top) * 1e-11
    best = TOPIC.cell(
        "Number of the best", when(picked >= top - tolerance, study.choice.number, first), WHOLE
    )
    second, runner_up = number_of_the_best(
        "Next", [when(best.equals(at), -1e99, each) for at, each in enumerate(merits, 1)]
    )
    runner_up = TOPIC.cell("Number of the next", runner_up, WHOLE)
    names = [Constant(_name(ranking)) for ranking in rankings]
    results = [TOPIC.cell(f"Result of {_name(ranking)}", _result(ranking), TEXT) for ranking in rankings]
    pieces = {"best": choose(best, names), "next": choose(runner_up, names), "its": choose(best, results)}
    ahead = say(
        "{best} does best at this decision, with {its}; {next} has {theirs}.",
        theirs=choose(runner_up, results),
        **pieces,
    )
    level = say("{best} and {next} do equally well at this decision, with {its}.", **pieces)
    where = "" if study.lead.listed is None else f"On {study.words.rows} like those in the data, "
    return joined(where, when(second >= top - tolerance, level, ahead), _picked(study, best))


def _result(ranking: Ranking) -> Expr:
    stop, objective, words = ranking.trial, ranking.objective, ranking.words
    gained = WHOLE.spell(ranking.curve.outcome.gained(stop.selection))
    unpriced = when(
        objective.target.direction < 0,
        joined(WHOLE.spell(stop.selection.rows), f" {words.rows} {objective.action.done}"),
        joined(gained, f" {ranking.curve.outcome.extra}{words.gained}"),
    )
    priced = joined(f"a {objective.action.earning} of ", ranking.money.spell(stop.profit))
    return joined(
        when(objective.priced, priced, unpriced), when(stop.misses_target, ", short of the target", "")
    )


def _rivals(best: Ranking, pairs: Sequence[Pair], winners: Sequence[Ranking | None]) -> dict[Ranking, bool]:
    """Whether the best beats each of the others beyond chance."""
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
    def named(ranking: Ranking) -> str:
        return f"{_name(ranking)} (AUC {STATISTIC.show(ranking.counted.statistics.auc)})"

    if not pairs[0].can_be_tested:
        return False, _too_few_rows(best)
    rivals = _rivals(best, pairs, winners_by_auc(pairs))
    if close := [named(rival) for rival, is_beaten in rivals.items() if not is_beaten]:
        return False, f"It is too close to call between {and_list([named(best), *close])}."
    return True, f"{named(best)} ranks better than {and_list(list(map(named, rivals)))}, beyond chance."


def _sureness(study: Study, best: Ranking, pairs: Sequence[Pair]) -> tuple[bool, str]:
    if not pairs[0].can_be_tested:
        return False, _too_few_rows(best)
    rivals = _rivals(best, pairs, winners_at_the_stop(pairs))
    nearest = max(rivals, key=lambda rival: (not rivals[rival], rival.trial.merit.value))
    pair = next(pair for pair in pairs if {pair.a, pair.b} == {best, nearest})
    low, high = interval_of(pair.leads if pair.a is best else -pair.leads)
    is_priced = study.objective.priced.value
    show, unit = (
        (best.money.show, "") if is_priced else (WHOLE.show, f" {study.words.positives} for the same effort")
    )
    lead = f"the lead over {_name(nearest)} is between {show(low)} and {show(high)}{unit} (95% interval)."
    return rivals[nearest], f"That is {'beyond chance' if rivals[nearest] else 'too close to call'}: {lead}"


def _curves_cross(best: Ranking, by_auc: Ranking, holds: Expr) -> Iterator[LiveFinding]:
    if best is not by_auc:
        theirs, its = (STATISTIC.show(each.counted.statistics.auc) for each in (by_auc, best))
        text = (
            f"The curves cross: {_name(by_auc)} has the higher AUC ({theirs} against {its}), but at this "
            f"decision {_name(best)} does better."
        )
        yield LiveFinding(Finding("curves_cross", "note", text), holds, is_verdict=True)
