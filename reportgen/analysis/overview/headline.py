"""The answer in words. Each sentence is a formula, so it follows the inputs and the counts."""

from collections.abc import Sequence

from reportgen.analysis.overview.terms import missed_target, scope_after_drift
from reportgen.formulas.cells import Cell, Topic
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import TEXT, WHOLE
from reportgen.formulas.functions import absolute, all_of, any_of, fixed, is_number, not_, when
from reportgen.formulas.text import joined, plain, say
from reportgen.frozen import frozen
from reportgen.workings.decision.search import DRAW
from reportgen.workings.outlook import Outlook
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

SENTENCE = TEXT.saying("These counts give no ranking: it needs both positives and negatives.")
NOTHING_FOUND = "Nothing was found"
NEEDS_A_LEVEL = "Type the target's level: a share from 0 to 100%, or for a threshold a score."


@frozen
class Headline:
    cell: Cell
    subject: str
    is_qualified: Expr  # then no result over all the rows is promised


def headline_of(study: Study, qualifiers: Sequence[Expr]) -> Headline:
    topic = Topic("Headline")
    qualifier: Expr | None = None
    is_qualified: Expr = Constant(False)
    if qualifiers:
        qualifier = topic.cell("Why it promises nothing", joined(*qualifiers), TEXT)
        is_qualified = not_(qualifier.equals(""))
    answer = study.chosen("Answer", lambda ranking: _answer(study, ranking, qualifier), SENTENCE)
    subject = (
        qualifier.value.removesuffix(".") if qualifier is not None and qualifier.value else _subject(study)
    )
    return Headline(topic.cell("Answer", answer, SENTENCE, "headline"), subject, is_qualified)


def _answer(study: Study, ranking: Ranking, qualifier: Expr | None) -> Expr:
    objective, stop, outlook = study.objective, ranking.stop, study.outlook(ranking)
    action, topic = objective.action, ranking.topic("Headline")
    advice = topic.cell("Advice", _advice(ranking, outlook), TEXT)
    comparison = action.comparison(outlook.selection, ranking.curve.outcome)
    answer = when(objective.priced, _with_profit(ranking, outlook, advice), joined(advice, comparison, "."))
    if qualifier is not None:
        unpromised = say("On {scope}: {advice}.", scope=scope_after_drift(study), advice=advice)
        answer = when(qualifier.equals(""), answer, unpromised)
    anyone = action.acted_on(stop.selection).rows > stop.selection.whole.rows * DRAW
    answer = topic.cell("Advice and result", when(anyone, answer, _nobody(ranking)), TEXT)
    answer = outlook.with_caution(answer)
    missed = missed_target(study, ranking)
    answer = joined(
        missed, when(missed.equals(""), "", " "), answer, _forgone(ranking), _which(study, ranking)
    )
    if qualifier is not None:
        answer = joined(qualifier, when(qualifier.equals(""), "", " "), answer)
    if study.groups is not None and study.groups.source.found_nothing:
        nothing = f"{NOTHING_FOUND}: no group of {study.words.rows} stands out beyond chance."
        advised = joined(nothing, when(objective.decides, joined(" ", answer), ""))
        answer = when(ranking.same_counts, advised, answer)
    if ranking.audience.is_list:
        answer = fixed(answer, ranking.same_data, "the list")
    return when(objective.target.lacks_level, NEEDS_A_LEVEL, answer)


def _forgone(ranking: Ranking) -> Expr:
    """Or today's cutoff would read as the recommendation."""
    if ranking.audience.is_list:
        return Constant("")
    forgone = ranking.stop.profit_forgone
    more = say(" The best cutoff would add {more}.", more=ranking.money.spell(forgone))
    return when(
        is_number(forgone), when(forgone > ranking.stop.search.noise, more, " No cutoff does better."), ""
    )


def _advice(ranking: Ranking, outlook: Outlook) -> Expr:
    objective, stop, selection = ranking.objective, ranking.stop, outlook.selection
    action = objective.action
    count = ranking.curve.totals.rows.format if selection.whole.rows.value < 100 else WHOLE
    pieces: dict[str, Expr | str] = {
        "some": count.spell(action.acted_on(selection).rows),
        "all": count.spell(selection.whole.rows),
        "rows": ranking.words.rows,
    }
    if ranking.audience.is_list:
        whom = say("{some} of the {all} {rows} on the list", **pieces)
    else:
        whom = action.whom(
            selection, when(_states_a_count(ranking), say(" ({some} of {all} {rows})", **pieces), "")
        )
    why = when(all_of(stop.is_limited, not_(objective.priced)), action.at_the_limit, "")
    return joined(f"{action.verb} ", whom, why, action.result(selection, ranking.curve.outcome))


def _states_a_count(ranking: Ranking) -> Expr:
    """A depth or a limit is a number that the reader gave, and needs no repeating."""
    return any_of(ranking.objective.priced, ranking.objective.target.is_set)


def _with_profit(ranking: Ranking, outlook: Outlook, advice: Expr) -> Expr:
    profit, money, words = outlook.profit, ranking.money, ranking.words
    earning = ranking.curve.outcome.extra + ranking.objective.action.earning

    def result(figure: Expr) -> Expr:
        kind = when(figure < 0, "a loss of ", f"{'an' if earning[0] == 'e' else 'a'} {earning} of ")
        return joined(kind, money.spell(absolute(figure)))

    pieces: dict[str, Expr | str] = {
        "advice": advice,
        "rows": words.rows,
        "measured": result(profit.measured),
        "expected": result(profit.held_out),
    }
    lower = say("{advice}. On new {rows}, expect {expected}; the data itself shows {measured}.", **pieces)
    lost = say(
        "On new {rows}, expect {expected} from this ranking, so do not act on it. Its best stop shows "
        "{measured} only because it was picked to fit this data.",
        **pieces,
    )
    return when(
        profit.held_out_leads,
        when(outlook.profit_is_chance, lost, lower),
        say("{advice}, for {measured}.", **pieces),
    )


def _nobody(ranking: Ranking) -> Expr:
    stop, objective = ranking.stop, ranking.objective
    action = objective.action
    unpaid = when(
        action.acted_on(stop.in_data).rows > 0,
        "no row on the list passes the cutoff",
        f"at these prices, no {action.act} pays",
    )
    limited = joined(
        f"the budget or capacity allows no {action.act}", when(objective.priced, " that pays", "")
    )
    why = when(stop.is_limited, limited, when(objective.by_profit, unpaid, "the cutoff leaves none"))
    return say("{nobody}: {why}.", nobody=action.nobody, why=why)


def _rows_of(split: str, column: str) -> str:
    """A value such as 0 or "no" says nothing without its column."""
    if split[:1].isalpha() and split.lower() not in ("true", "false", "yes", "no") and len(split) > 1:
        return f"on the {plain(split, 40)} rows"
    return f"on the holdout, where {plain(column, 40)} is {plain(split, 40)}"


def _which(study: Study, ranking: Ranking) -> str:
    """The ranking that the answer is about, where there are several."""
    model = ranking.model_name
    rows = "" if ranking.split is None else _rows_of(ranking.split, study.settings.split or "")
    if "model" not in ranking.keys:
        return rows and f" (Measured {rows}.)"
    return f" (Ranked {'for' if study.has_classes else 'by'} {model}{rows and ', '}{rows}.)"


def _subject(study: Study) -> str:
    lead, objective = study.lead, study.objective
    action, outlook = objective.action, study.outlook(lead)
    acted_on, profit = action.acted_on(outlook.selection).rows.value, outlook.profit.leading.value
    if study.groups is not None and study.groups.source.found_nothing:
        return NOTHING_FOUND
    if missed_target(study, lead).value:
        return "The target cannot be met"
    if round(acted_on, 6) == 0:
        return action.nobody
    if outlook.profit_is_chance.value:
        return f"Expect a loss of {lead.money.show(-profit)} from this ranking"
    if objective.priced.value:
        result = f"{'loss' if profit < 0 else action.earning} of {lead.money.show(abs(profit))}"
        return f"{action.verb} {WHOLE.show(acted_on)} for a {result}"
    whom = (
        f"{WHOLE.show(acted_on)} on the list"
        if lead.audience.is_list
        else action.whom(outlook.selection, "").value
    )
    return f"{action.verb} {whom}"
