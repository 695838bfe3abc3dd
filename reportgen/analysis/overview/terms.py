"""This module writes the sentences beside the headline, such as its rule and the overall rate."""

import numpy as np

from reportgen.formulas.cells import CellGroup
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import WHOLE, show_share, spell_share
from reportgen.formulas.functions import all_of, when
from reportgen.formulas.text import joined, say
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

RULE_ROOM = 200  # characters of groups' names, which is about two lines


def scope_after_drift(study: Study) -> str:
    """Name the rows that the report's figures are still true of."""
    return "all periods together" if study.settings.period else "data like this"


def context(study: Study) -> Expr:
    """State what the headline must be read against: the overall rate, or the rates of the two arms."""
    return study.chosen(
        "The overall rate, in words", lambda ranking: ranking.curve.outcome.context(study.words)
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
    chain, approves = study.groups, study.objective.action.rule_names_the_rest
    if chain is None:
        return study.rule
    names = chain.name.value[chain.in_rank_order][: int(chain.ranked_groups.value)].tolist()
    lengths = np.cumsum([len(name) for name in (names[::-1] if approves else names)])
    most = max(1, int((lengths <= RULE_ROOM).sum()))
    if most == len(names):
        return study.rule
    named = chain.ranked_groups - study.groups_selected if approves else study.groups_selected
    pointer = say(
        "{which} {count} groups of the ranking under Groups",
        which="the last" if approves else "take the first",
        count=WHOLE.spell(named),
    )
    return when(named <= most, study.rule, pointer)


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
            "No cutoff{within} gives {wanted}. The nearest is {nearest}.",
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
            f"This cutoff gives {target.words.value} only in the data. {where}, expect {level}, so set a "
            "stricter target."
        )
        ahead = when(ranking.same_decision, text + ending, "")
    return when(cutoff.misses_target, joined(in_the_data, ending), ahead)
