"""This module says what to expect of a list, and what its control group can show."""

import math
from collections.abc import Iterator

from reportgen.analysis.shared.contribution import Contribution, LiveFinding
from reportgen.counting.significance import Z_95
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import ONE_DECIMAL, WHOLE, show_share
from reportgen.formulas.functions import is_number, when
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import EVERYWHERE, Sentence
from reportgen.report.description import Finding
from reportgen.report.records import Records
from reportgen.workings.decision.stop import spend_on
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

Z_POWER = 0.8416212335729143  # an effect this many standard errors past the limit is found in 80% of tests
_OUT_OF_DATE = (
    "The list was matched to the counts as they were run. Rerun the report before you use these figures."
)


def analyse(study: Study) -> Contribution:
    lead = study.lead
    if lead.listed is None:
        return Contribution()
    sentences, records = [study.chosen("The plan", lambda ranking: _plan(study, ranking))], []
    if study.objective.hold_back:
        detectable = {ranking: _detectable(ranking) for ranking in study.rankings}
        sentences.append(
            study.chosen("The control group", lambda ranking: _control(ranking, detectable[ranking]))
        )
        records = [
            Records("decision", each.keys, {"detectable_uplift": detectable[each]}) for each in detectable
        ]
    texts = [Sentence(each, media=EVERYWHERE) for each in sentences]
    if not isinstance(lead.same_data, Constant):
        texts.append(Sentence(when(lead.same_data, "", _OUT_OF_DATE), "warning"))
    return Contribution(records=records, findings=list(_list_differs(lead)), sentences=texts)


def _plan(study: Study, ranking: Ranking) -> Expr:
    cutoff, outcome, words = ranking.cutoff, ranking.curve.outcome, study.words
    acted_on = study.objective.action.acted_on(ranking.cutoff.selection)
    spent: Expr | str = ""
    if study.objective.prices.unit_cost is not None:
        spend = spend_on(study.objective, cutoff.selection.rows)
        spend = ranking.cell_group("The plan").figure("Spend", spend, ranking.money)
        spent = when(is_number(spend), joined(", for a spend of ", ranking.money.spell(spend)), "")
    source = "the list's own scores" if ranking.rules else "the groups that they are in"
    expect = say(
        "Given {source}, expect {gained} {noun} among them{spend}.",
        source=source if ranking.listed else "rows like those in the data, as the list lacks these scores",
        gained=WHOLE.spell(outcome.gained(acted_on)),
        noun=outcome.extra + words.gained,
        spend=spent,
    )
    return when(acted_on.rows > 0, expect, "")


def _held_back(ranking: Ranking) -> Expr:
    return ranking.cutoff.placement.own_position.contacts - ranking.cutoff.selection.rows


def _detectable(ranking: Ranking) -> float:
    """Return the smallest difference in rate that a two-sided test at 5% finds in 80% of campaigns."""
    contacted, held_back = ranking.cutoff.selection.rows.value, _held_back(ranking).value
    rate = ranking.curve.outcome.positive_rate(ranking.cutoff.selection).value
    if not (held_back > 0 and contacted > 0 and rate < 1):
        return math.nan
    return (Z_95 + Z_POWER) * math.sqrt(rate * (1 - rate) * (1 / contacted + 1 / held_back))


def _control(ranking: Ranking, detectable: float) -> Expr:
    power = (
        f" That is enough to show a difference of {ONE_DECIMAL.show(detectable * 100)} percentage "
        "points or more."
    )
    return joined(
        say(
            "Another {held} are held back at random as a control group.",
            held=WHOLE.spell(_held_back(ranking)),
        ),
        when(ranking.same_decision, power, "") if math.isfinite(detectable) else "",
    )


def _list_differs(ranking: Ranking) -> Iterator[LiveFinding]:
    """Warn if the cutoff takes a very different share of the list than of the data."""
    cutoff, objective = ranking.cutoff, ranking.objective
    of_data = float(cutoff.depth.value)
    of_list = float((cutoff.placement.own_position.contacts / cutoff.selection.whole.rows).value)
    is_by_count = objective.by_depth.value or cutoff.is_limited.value
    if not is_by_count and abs(of_list - of_data) > 0.1 and not of_data / 2 < of_list < of_data * 2:
        text = (
            f"{show_share(of_list)} of the list passes, against {show_share(of_data)} of the data. "
            "Check that both were scored by the same model."
        )
        yield LiveFinding(Finding("list_differs", "warning", text), ranking.same_decision)
