"""The plan for a list: what to expect of it, and what its control group can show."""

from collections.abc import Iterator

from reportgen.analysis.shared.contribution import Contribution, LiveFinding
from reportgen.counting.significance import Z_95
from reportgen.formulas.expression import UNDEFINED, Expr
from reportgen.formulas.formats import ONE_DECIMAL, WHOLE, show_share
from reportgen.formulas.functions import all_of, fixed, is_number, square_root, when
from reportgen.formulas.text import joined, say
from reportgen.report.blocks import EVERYWHERE, Sentence
from reportgen.report.description import Finding
from reportgen.report.records import Records
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

Z_POWER = 0.8416212335729143  # an effect this many standard errors past the limit is found in 80% of tests


def analyse(study: Study) -> Contribution:
    lead = study.lead
    if lead.listed is None:
        return Contribution()
    sentences, records = [study.chosen("The plan", lambda ranking: _plan(study, ranking))], []
    if study.objective.hold_back:
        detectable = {ranking: _detectable(study, ranking) for ranking in study.rankings}
        sentences.append(
            study.chosen("The control group", lambda ranking: _control(ranking, detectable[ranking]))
        )
        records = [
            Records("decision", each.keys, {"detectable_uplift": detectable[each].value})
            for each in detectable
        ]
    texts = [Sentence(fixed(each, lead.same_data, "the list"), media=EVERYWHERE) for each in sentences]
    return Contribution(records=records, findings=list(_list_differs(lead)), sentences=texts)


def _plan(study: Study, ranking: Ranking) -> Expr:
    stop, outcome, words = ranking.stop, ranking.curve.outcome, study.words
    acted_on = study.objective.action.acted_on(study.outlook(ranking).selection)
    source = "the list's own scores" if ranking.rules else "the groups that they are in"
    expect = say(
        "Given {source}, expect {gained} {noun} among them{spend}.",
        source=source if ranking.listed else "rows like those in the data, as the list lacks these scores",
        gained=WHOLE.spell(outcome.gained(acted_on)),
        noun=outcome.extra + words.gained,
        spend=when(is_number(stop.spend), joined(", for a spend of ", ranking.money.spell(stop.spend)), ""),
    )
    return when(acted_on.rows > 0, expect, "")


def _held_back(ranking: Ranking) -> Expr:
    return ranking.audience.selected(ranking.stop.position) - ranking.stop.selection.rows


def _detectable(study: Study, ranking: Ranking) -> Expr:
    """The smallest difference in rate that a two-sided test at 5% finds in 80% of campaigns."""
    contacted, held_back = study.outlook(ranking).selection, _held_back(ranking)
    rate = ranking.curve.outcome.positive_rate(contacted)
    error = square_root(rate * (1 - rate) * (1 + contacted.rows / held_back) / contacted.rows)
    figure = when(all_of(held_back > 0, contacted.rows > 0, rate < 1), (Z_95 + Z_POWER) * error, UNDEFINED)
    return ranking.topic("The control group").cell("Smallest uplift that it can show", figure)


def _control(ranking: Ranking, detectable: Expr) -> Expr:
    power = say(
        " A test of this size can detect an uplift of {points} percentage points or more.",
        points=ONE_DECIMAL.spell(detectable * 100),
    )
    return joined(
        say(
            "Another {held} are held back at random as a control group.",
            held=WHOLE.spell(_held_back(ranking)),
        ),
        when(is_number(detectable), power, ""),
    )


def _list_differs(ranking: Ranking) -> Iterator[LiveFinding]:
    """Where the same cutoff takes a very different share of the list, it may not have been scored alike."""
    stop, objective = ranking.stop, ranking.objective
    of_data = float(stop.depth.value)
    of_list = float((ranking.audience.selected(stop.position) / stop.selection.whole.rows).value)
    is_by_count = objective.by_depth.value or stop.is_limited.value
    if not is_by_count and abs(of_list - of_data) > 0.1 and not of_data / 2 < of_list < of_data * 2:
        text = (
            f"{show_share(of_list)} of the list passes, against {show_share(of_data)} of the data: check "
            "that "
            "it was scored alike."
        )
        yield LiveFinding(Finding("list_differs", "warning", text), ranking.same_decision)
