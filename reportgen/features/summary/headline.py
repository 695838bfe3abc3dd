"""Words the answer and its rule. The sentences are formulas, so they follow the inputs and the counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.core.ranking import Ranking
from reportgen.core.study import Study
from reportgen.formulas.cells import Cell, CellGroup
from reportgen.formulas.expression import FALSE, TRUE, Constant, Expr
from reportgen.formulas.formats import ONE_DECIMAL, TEXT, WHOLE, Format, show_share, spell_share
from reportgen.formulas.functions import absolute, all_of, is_number, not_, when
from reportgen.formulas.text import joined, plain, say

# The sentences beside the headline, such as its rule and the overall rate

RULE_ROOM = 200  # characters of groups' names, which is about two lines


def scope_after_drift(study: Study) -> str:
    """Name the rows that the report's figures are still true of."""
    return "the periods that have outcomes" if study.settings.period else "data like this"


def context(study: Study) -> Expr:
    """State what the headline must be read against: the overall rate, or the rates of the two arms."""
    split = study.lead.split
    where = "the data" if split is None else f"the '{plain(split, 40)}' part of the data"
    return study.chosen(
        "The overall rate, in words", lambda ranking: ranking.curve.outcome.context(study.words, where)
    )


def rule_sentence(study: Study) -> Expr:
    """State the rule to hand over."""
    action, selection = study.objective.action, study.selection

    def part(ranking: Ranking) -> Expr:
        tied, taken = ranking.cutoff_rule.tied, ranking.cutoff_rule.tied_taken
        where = "that share the last score" if study.groups is None else "in the last group"
        words = say(
            " Only {taken} of the {tied} {where} are {done}.",
            taken=WHOLE.spell(taken),
            tied=WHOLE.spell(tied),
            where=where,
            done=action.done,
        )
        if action.rule_names_the_rest:
            words = say(
                " Also approve {left} of the {tied} {where}.",
                left=WHOLE.spell(tied - taken),
                tied=WHOLE.spell(tied),
                where="that share the next score" if study.groups is None else "in the next group",
            )
        return when(tied - taken > 0.5, words, "")

    tie = CellGroup("The cutoff as a rule").figure("On a tie", study.chosen("On a tie", part))
    has_rule = selection.rows > 0
    if action.rule_names_the_rest:
        has_rule = all_of(has_rule, selection.rest.rows > 0)
    return when(has_rule, joined(f"{action.rule_opening}: ", _short_rule(study), ".", tie), "")


def _short_rule(study: Study) -> Expr:
    """Return the rule, unless it names too many groups to read at a glance. Then point to their table."""
    groups, approves = study.groups, study.objective.action.rule_names_the_rest
    if groups is None:
        return study.rule
    lengths = [len(rule) for rule in study.lead.rule.value]
    if max(lengths) <= RULE_ROOM:
        return study.rule
    of_steps = study.lead.cell_group("The groups that each step selects").typed(
        "Letters in the rule", lengths, WHOLE
    )
    is_short = study.lead.cutoff.placement.own_position.after(of_steps) <= RULE_ROOM
    named = groups.ranked_groups - study.groups_selected if approves else study.groups_selected
    pointer = say(
        "{which} {count} groups of the ranking under Groups",
        which="the last" if approves else "take the first",
        count=WHOLE.spell(named),
    )
    return when(is_short, study.rule, pointer)


def caveat(study: Study) -> str:
    if study.basis:
        return (
            f"The groups were ranked on these same {study.words.rows}, so they may do a little "
            "worse next time."
        )
    return f"These figures hold only if the model did not learn from these same {study.words.rows}."


def missed_target(study: Study, ranking: Ranking, ending: str = "") -> Expr:
    """Say that the target is missed, in the data or where the cutoff is applied. It is empty otherwise."""
    cutoff, objective, outlook = ranking.cutoff, ranking.objective, study.outlook(ranking)
    target, cell_group = objective.target, ranking.cell_group("On the target")
    if not target.cells:
        return Constant("")
    in_the_data: Expr = Constant("The budget or capacity runs out before the threshold is reached.")
    if target.rate_cells:
        nearest = cell_group.figure(
            "Nearest level that can be met", target.level_at(cutoff.margin), target.cells[0].format
        )
        out_of_reach = say(
            "No cutoff{within} {wanted}. The nearest is {nearest}.",
            within=when(objective.has_limit, " within the limits", ""),
            wanted=target.words,
            nearest=spell_share(nearest),
        )
        in_the_data = when(target.is_threshold, in_the_data, out_of_reach)
    ahead: Expr = Constant("")
    if outlook.misses_target:
        where = "On the list" if ranking.audience.is_list else "Next time"
        level = show_share(target.level_at(Constant(outlook.margin)).value)
        text = (
            f"This cutoff {target.words.value} only in the data. {where}, expect {level}, so set a "
            "stricter target."
        )
        ahead = when(ranking.same_decision, text + ending, "")
    return when(cutoff.misses_target, joined(in_the_data, ending), ahead)


# The headline

NOTHING_FOUND = "Nothing was found"
CELL_GROUP = CellGroup("The headline, part by part")


@dataclass(frozen=True)
class Headline:
    cell: Cell
    subject: str
    is_qualified: Expr  # a check has failed, so no result over all the rows is promised


def headline_of(study: Study, qualifiers: Sequence[Expr]) -> Headline:
    objective, lead = study.objective, study.lead
    qualifier = CELL_GROUP.figure("Warning from the checks", joined(*qualifiers))
    is_qualified = not_(qualifier.equals("")) if qualifiers else FALSE
    advice = CELL_GROUP.figure("Advice", _advice(study))
    answer = joined(advice, CELL_GROUP.figure("What it gives", _result(study)))
    answer = when(
        is_qualified, say("On {scope}: {advice}.", scope=scope_after_drift(study), advice=advice), answer
    )
    anyone = objective.action.acted_on(study.selection).rows > lead.curve.totals.rounding
    answer = joined(
        when(is_qualified, joined(qualifier, " "), ""),
        CELL_GROUP.figure(
            "On a missed target",
            study.chosen("On a missed target", lambda each: missed_target(study, each, " ")),
        ),
        when(anyone, answer, CELL_GROUP.figure("Why nobody", why_nobody(study))),
        CELL_GROUP.figure("On a better cutoff", study.chosen("On a better cutoff", _forgone)),
        study.chosen("Which ranking", lambda ranking: Constant(_which(study, ranking))),
    )
    if study.groups is not None and study.groups.source.found_nothing:
        nothing = f"{NOTHING_FOUND}: no group of {study.words.rows} stands out from the rest."
        advised = joined(nothing, when(objective.decides, joined(" ", answer), ""))
        answer = when(lead.same_counts, advised, answer)
    subject = qualifier.value.removesuffix(".") or _subject(study)
    return Headline(Cell("Answer", answer, TEXT, name="headline", is_result=True), subject, is_qualified)


def _advice(study: Study) -> Expr:
    """Say whom to act on, as in "Contact the top 18% (1,800 of 10,000 rows) to reach 60% of responders"."""
    objective, selection, lead = study.objective, study.selection, study.lead
    action = objective.action
    count = lead.curve.totals.rows.format if selection.whole.rows.value < 100 else WHOLE
    how_many = say(
        "{some} of {the}{all} {rows}",
        some=count.spell(action.acted_on(selection).rows),
        the="the " if lead.audience.is_list else "",
        all=count.spell(selection.whole.rows),
        rows=study.words.rows,
    )
    how_many = CELL_GROUP.figure("How many", how_many)
    whom = joined(how_many, " on the list")
    if not lead.audience.is_list:
        whom = CELL_GROUP.figure("Which share", action.whom(selection, ""))
        if study.groups is not None:
            whom = CELL_GROUP.figure("Which groups", _groups_or(study, whom))
        whom = say("{whom} ({how_many})", whom=whom, how_many=how_many)
    is_limited = study.chosen("A limit holds it back", lambda ranking: ranking.cutoff.is_limited)
    why = when(all_of(is_limited, not_(objective.priced)), action.at_the_limit, "")
    all_gained = study.chosen("What the gain is a share of", lambda each: _all_gained(study, each))
    reach = CELL_GROUP.figure("What it reaches", action.result(selection, lead.curve.outcome, all_gained))
    return joined(f"{action.verb} ", whom, why, reach)


def _all_gained(study: Study, ranking: Ranking) -> Expr:
    if ranking.audience.is_list:  # nobody knows yet which of its rows are positives
        return Constant(f"the {study.words.gained} expected on it")
    # A count that is adjusted to a true rate or a population would be taken for the data's own.
    correction, responses = ranking.curve.totals.correction, ranking.cutoff.selection.whole.responses
    is_as_counted = all_of(
        ranking.audience.scale.equals(1), TRUE if correction is None else not_(correction.applies)
    )
    return study.words.all_gained(ranking.model, responses, is_as_counted)


def _groups_or(study: Study, share: Expr) -> Expr:
    """Count whole groups where the cutoff takes only whole ones."""
    assert study.groups is not None
    every, approves = study.groups.ranked_groups, study.objective.action.rule_names_the_rest
    named = every - study.groups_selected if approves else study.groups_selected
    several = say("{some} of the {all} groups", some=WHOLE.spell(named), all=WHOLE.spell(every))
    groups = joined("the safest " if approves else "the top ", when(named.equals(1), "group", several))
    return when(all_of(study.lead.cutoff_rule.tied.equals(0), named < every), groups, share)


def _result(study: Study) -> Expr:
    """End the advice with its profit or, without prices, with a comparison."""
    objective, lead = study.objective, study.lead
    earning = lead.curve.outcome.extra + objective.action.earning
    kind = when(study.profit < 0, "a loss of ", f"{'an' if earning[0] == 'e' else 'a'} {earning} of ")
    profit = joined(", for ", kind, lead.money.spell(absolute(study.profit)))
    comparison = CELL_GROUP.figure(
        "Without prices", objective.action.comparison(study.selection, lead.curve.outcome)
    )
    caution = study.chosen("Caution about luck", lambda ranking: _caution(study, ranking))
    return joined(
        when(objective.priced, profit, comparison), CELL_GROUP.figure("Caution about luck", caution)
    )


def _caution(study: Study, ranking: Ranking) -> Expr:
    """End the sentence. Where part of the result was luck, say what to plan on."""
    objective, outlook = study.objective, study.outlook(ranking)
    if not (outlook.profit_is_lower if objective.priced.value else outlook.gain_is_lower):
        return Constant(".")
    if objective.priced.value:
        figure = (
            f"{'a loss of ' if outlook.profit < 0 else ''}about {about(abs(outlook.profit), ranking.money)}"
        )
    elif objective.action.rule_names_the_rest:
        figure = f"a bad rate of about {show_share(outlook.selection.rest.rate.value)}"
    elif not ranking.curve.outcome.has_lift:
        sought = float(ranking.curve.outcome.sought(outlook.selection).value)
        figure = f"about {about(sought, WHOLE if abs(sought) >= 10 else ONE_DECIMAL)}"
    else:
        figure = f"reaching about {show_share(outlook.gain)}"
    return say(
        "{rates}. Plan on {figure}, since part of that was luck.",
        rates=when(objective.priced, " at this data's rates", ""),
        figure=when(ranking.same_decision, figure, "a weaker result"),
    )


def about(figure: float, format: Format) -> str:
    """Show an estimate with two digits, which is all that it can be trusted for: 2,183 becomes 2,200."""
    short = float(f"{figure:.2g}")
    return (replace(format, decimals=0) if short.is_integer() else format).show(short)


def _forgone(ranking: Ranking) -> Expr:
    """Say what the best cutoff would add, so that a typed one is not taken for the recommendation."""
    forgone = ranking.cutoff.profit_forgone
    if isinstance(forgone, Constant):
        return Constant("")
    more = say(" The best cutoff would add {more}.", more=ranking.money.spell(forgone))
    return when(
        is_number(forgone), when(forgone > ranking.cutoff.search.noise, more, " No cutoff does better."), ""
    )


def why_nobody(study: Study) -> Expr:
    action = study.objective.action

    def why(ranking: Ranking) -> Expr:
        cutoff, objective = ranking.cutoff, ranking.objective
        unpaid: Expr = Constant(f"at these prices, no {action.act} pays")
        if ranking.audience.is_list:
            unpaid = when(
                action.acted_on(cutoff.in_data).rows > 0, "no row on the list passes the cutoff", unpaid
            )
        limited = joined(
            f"the budget or capacity allows no {action.act}", when(objective.priced, " that pays", "")
        )
        reason = when(cutoff.is_limited, limited, when(objective.by_profit, unpaid, "the cutoff leaves none"))
        if ranking.lucky_profit is None:
            return reason
        luck = (
            f"the best cutoff shows a {action.earning} of {ranking.money.show(ranking.lucky_profit)} in this "
            "data, but that was luck. Next time it would probably lose money"
        )
        return when(cutoff.vetoed, luck, reason)

    return say("{nobody}: {why}.", nobody=action.nobody, why=study.chosen("Why nobody", why))


def _rows_of(split: str, column: str) -> str:
    """Name the holdout's rows. A value such as 0 or "no" says nothing without its column."""
    if split[:1].isalpha() and split.lower() not in ("true", "false", "yes", "no") and len(split) > 1:
        return f"on the {plain(split, 40)} rows"
    return f"on the holdout, where {plain(column, 40)} is {plain(split, 40)}"


def _which(study: Study, ranking: Ranking) -> str:
    """Name the ranking that the answer is about, where there are several."""
    model = ranking.model_name
    rows = "" if ranking.split is None else _rows_of(ranking.split, study.settings.split or "")
    if "model" not in ranking.keys:
        return rows and f" (Measured {rows}.)"
    return f" (Ranked {'for' if study.has_classes else 'by'} {model}{rows and ', '}{rows}.)"


def _subject(study: Study) -> str:
    lead, objective, selection = study.lead, study.objective, study.selection
    action, outlook = objective.action, study.outlook(lead)
    acted_on = action.acted_on(selection).rows.value
    if study.groups is not None and study.groups.source.found_nothing:
        return NOTHING_FOUND
    if missed_target(study, lead).value:
        return "The target cannot be met"
    if round(acted_on, 6) == 0:
        return action.nobody
    if objective.priced.value:
        profit = outlook.profit if outlook.profit_is_lower else study.profit.value
        figure = (
            f"about {about(abs(profit), lead.money)}"
            if outlook.profit_is_lower
            else lead.money.show(abs(profit))
        )
        return (
            f"{action.verb} {WHOLE.show(acted_on)} for a "
            f"{'loss' if profit < 0 else action.earning} of {figure}"
        )
    whom = (
        f"{WHOLE.show(acted_on)} on the list" if lead.audience.is_list else action.whom(selection, "").value
    )
    return f"{action.verb} {whom}"
