"""What stands beside the headline: its rule, prices, base rate and caveat, and a target that it misses."""

from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import TEXT, WHOLE, spell_share
from reportgen.formulas.functions import all_of, is_number, when
from reportgen.formulas.text import joined, say
from reportgen.workings.decision.search import DRAW
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


def scope_after_drift(study: Study) -> str:
    """What the report's figures are still true of."""
    return "all periods together" if study.settings.period else "data like this"


def context(study: Study) -> Expr:
    """What the headline must be read against: the base rate, or the rates of the two arms."""
    return study.chosen("Context", lambda ranking: ranking.curve.outcome.context(study.words))


def terms(study: Study) -> Expr:
    """The rule to hand over, and the prices and limits behind it."""
    objective = study.objective

    def rule(ranking: Ranking) -> Expr:
        stop, cutoff = ranking.stop, ranking.cutoff
        part = say(
            " ({taken} of the {tied} at that cutoff are {done})",
            taken=WHOLE.spell(cutoff.tied_taken),
            tied=WHOLE.spell(cutoff.tied),
            done=objective.action.done,
        )
        stated = joined(
            f"{objective.action.rule_opening}: ", cutoff.rule, when(cutoff.tied > 0, part, ""), ". "
        )
        has_rule = all_of(stop.selection.rows > 0, objective.action.acted_on(stop.selection).rows > 0)
        return when(all_of(objective.decides, has_rule), stated, "")

    # Groups are named in a sentence of their own.
    rules = [] if study.groups else [study.chosen("The rule, in a sentence", rule)]
    depth = [] if study.lead.audience.is_list else [study.chosen("At the chosen depth", _at_the_chosen_depth)]
    return joined(*rules, objective.statement(study.lead.money), *depth)


def _at_the_chosen_depth(ranking: Ranking) -> Expr:
    objective, top = ranking.objective, ranking.at_depth
    sentence = say(
        " The chosen depth, {depth}, would give {profit}.",
        depth=spell_share(top.depth),
        profit=ranking.money.spell(objective.profit(top.selection) * ranking.audience.scale),
    )
    return when(all_of(objective.priced, is_number(ranking.inputs.depth)), sentence, "")


def caveat(study: Study) -> str:
    if study.basis:
        return (
            f"The groups were ranked on these same {study.words.rows}, so plan with the cross-validated "
            "figures."
        )
    return "These figures hold only for rows that the model never saw in training."


def missed_target(study: Study, ranking: Ranking) -> Expr:
    """Empty while the target is met, in the data and where the stop is applied."""
    stop, target, outlook = ranking.stop, ranking.objective.target, study.outlook(ranking)
    out_of_reach = say(
        "No cutoff{within} gives {wanted}. The nearest is {nearest}.",
        within=when(stop.deepest < 1 - DRAW, " within the limits", ""),
        wanted=target.words,
        nearest=spell_share(target.level_at(stop.margin)),
    )
    in_the_data = when(target.is_threshold, "The budget or capacity ends before the threshold.", out_of_reach)
    ahead = say(
        "This cutoff gives {wanted} only in the data: on {where}, expect {level}, so set a stricter target.",
        wanted=target.words,
        where="the list" if ranking.audience.is_list else f"new {ranking.words.rows}",
        level=spell_share(target.level_at(outlook.margin)),
    )
    words = when(stop.misses_target, in_the_data, when(outlook.misses_target, ahead, ""))
    return ranking.topic("Headline").cell("On a missed target", words, TEXT)
