"""This module makes the slides about the cutoff: what to do, what it reaches and earns, and whom it takes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis import campaign
from reportgen.analysis.grouped.results import GroupResults
from reportgen.analysis.overview.headline import about
from reportgen.analysis.overview.terms import scope_after_drift
from reportgen.analysis.shared import plots
from reportgen.analysis.shared.columns import labels
from reportgen.analysis.slides.material import SlideSources, said, uncluttered
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Typed
from reportgen.formulas.formats import ONE_DECIMAL, WHOLE, show_share
from reportgen.formulas.text import plain
from reportgen.report.blocks import Charts, Figures, Sentence, Table, remark
from reportgen.report.description import Slide
from reportgen.workings.grouped.chain import GroupTable
from reportgen.workings.study import Study
from reportgen.workings.words import capital

LONGEST_TITLE = 150  # two lines
MOST_GROUPS = 6
# The words with which each action completes "Contacting the top 10% reaches 40% of responders".
DOING = {"contact": "Contacting", "review": "Reviewing", "approve": "Approving"}
ACHIEVES = {"contact": "reaches", "review": "catches", "approve": "avoids"}


def recommendation(material: SlideSources) -> Iterator[Slide]:
    study, description = material.study, material.description
    fits = len(description.headline) <= LONGEST_TITLE
    tiles = next(block for block in material.summary if isinstance(block, Figures))
    warnings = material.warnings(of_the_decision=True)
    background = [each for part in material.parts for each in part.background if isinstance(each, Sentence)]
    caution = "Read the cautions at the end before acting on this." if warnings[1:] else "".join(warnings)
    left_out = [text for text in material.found("rows_left_out") if text not in warnings]
    sentences = [
        *([] if fits else [said(description.headline)]),
        *material.front.terms,
        said(arms_named(study)),
        *campaign.analyse(study).sentences,
        *([] if arms_named(study) else background[:1]),
        replace(said(caution), tone="warning"),
        remark(" ".join((material.front.caveat, *left_out))),
        remark(f"Source: {description.sections[0].guide}"),
    ]
    title = description.headline if fits else description.subject
    yield Slide(
        title, (tiles, *(each for each in sentences if isinstance(each, Sentence) and each.text.value))
    )


def arms_named(study: Study) -> str:
    """Say which arm of an experiment counts as contact. Without an experiment, return an empty text."""
    treated, control = study.source.roles.treated, study.source.roles.control
    if treated is None:
        return "" if control is None else f"The control group is “{plain(control, 40)}”."
    return f"Contact means “{plain(treated, 40)}”, and the control group is “{plain(control or '', 40)}”."


def reach(material: SlideSources) -> Iterator[Slide]:
    study = material.study
    charts = [uncluttered(each) for each in plots.reach_charts(study)]
    if len(charts) > 2:  # a lender's first chart is the bad rate
        yield Slide(_bad_rate(study), (Charts(tuple(charts[:1])),))
    yield Slide(reached(study), (Charts(tuple(charts[-2:])),))


def _takes_some(study: Study) -> bool:
    return bool(1e-9 < study.selection.depth.value < 1 - 1e-9)


def _acting(study: Study) -> str:
    """Name the advice as the subject of a sentence, as in "Contacting the top 10%"."""
    action = study.objective.action
    return f"{DOING[action.name]} {action.whom(study.selection, '').value}"


def _bad_rate(study: Study) -> str:
    everyone = show_share(study.selection.whole.rate.value)
    if not _takes_some(study):
        return f"Approving everyone gives a bad rate of {everyone}"
    rate = show_share(study.selection.rest.rate.value)
    return f"{_acting(study)} gives a bad rate of {rate}, against {everyone} for everyone"


def reached(study: Study) -> str:
    """Say what the cutoff reaches, in the figures of the headline."""
    outcome, words, action, top = (
        study.lead.curve.outcome,
        study.words,
        study.objective.action,
        study.selection,
    )
    if not _takes_some(study):
        takes_all = action.acted_on(top).depth.value > 0.5
        advice = f"{action.verb} all the {words.rows}" if takes_all else action.nobody
        return f"The advice is to {advice[0].lower()}{advice[1:]}, and this is what other shares would give"
    if outcome.has_lift:
        gain, lift = show_share(outcome.gain(top).value), ONE_DECIMAL.show(outcome.lift(top).value)
        return (
            f"{_acting(study)} {ACHIEVES[action.name]} {gain} of {words.gained}, which is {lift} times what "
            "picking at random would"
        )
    result = outcome.reach(top, words, Constant(words.gained)).value + outcome.comparison(top, words).value
    if action.rule_names_the_rest:
        return f"Declining the riskiest {show_share(top.depth.value)} would {result}"
    return f"{_acting(study)} would {result}"


def profit(material: SlideSources) -> Iterator[Slide]:
    study = material.study
    lead, action = study.lead, study.objective.action
    if not study.objective.priced.value:
        return
    outlook = study.outlook(lead)

    def result(figure: float, show: Callable[[float], str] = lead.money.show) -> str:
        return f"a {'loss' if figure < 0 else action.earning} of {show(abs(figure))}"

    outcome = f"the cutoff gives {result(study.profit.value)}"
    if outlook.profit_is_lower:
        outcome = f"plan on {result(outlook.profit, lambda figure: f'about {about(figure, lead.money)}')}"
    elif action.acted_on(study.selection).rows.value < 1e-9:
        outcome = f"the advice is to {action.nobody.lower()}"
    if lead.cutoff.is_limited.value:
        outcome = f"within the limits, {outcome}"
    if material.has_drifted:
        outcome = f"on {scope_after_drift(study)}, {outcome}"
    blanket = f"{action.blanket_policy} would give {result(lead.cutoff.blanket_profit.value)}"
    notes = [study.objective.statement(lead.money).value.strip()]
    if outlook.profit_is_lower:
        notes.append(
            f"The curve shows {result(study.profit.value)} at the cutoff, but part of that was luck."
        )
    if lead.listed is not None and study.objective.hold_back:
        notes.append("The curve ends before 100% because the control group is never contacted.")
    chart = plots.marked_profit_chart(study)
    yield Slide(f"{capital(outcome)}; {blanket}", (Charts((chart,)), remark(" ".join(notes))))


def who(material: SlideSources) -> Iterator[Slide]:
    """List the first groups that the advice names. For a lender, those are the safest."""
    study, chain = material.study, material.study.groups
    if (
        not isinstance(chain, GroupTable) or study.lead.lucky_profit is not None
    ):  # then the order of the groups is only chance
        return
    results, words = GroupResults(study, chain), study.words
    ranked, taken = int(chain.ranked_groups.value), int(results.groups.value)
    shown = np.arange(ranked)[:: -1 if results.approves else 1][:MOST_GROUPS]
    figures = {
        capital(words.rows): results.rows,
        f"Share that are {words.positives}": results.rate,
        "Times the average": results.lift,
    }
    verdicts = results.selected.value[shown].tolist()
    columns = (
        Column("Rank", Typed(results.rank.value[shown]), WHOLE),
        labels("Group", results.name.value[shown].tolist()),
        *(Column(label, Typed(each.value[shown]), each.format) for label, each in figures.items()),
        labels(results.selected.label, verdicts),
    )
    named = ranked - taken if results.approves else taken
    title = f"{'Every' if named else 'No'} group is {study.objective.action.acted_done}"
    if 0 < taken < ranked:
        title = (
            f"{study.objective.action.verb} the {'safest' if results.approves else 'top'} {named} of the "
            f"{ranked} groups"
        )
    notes = [f"The workbook lists all {WHOLE.show(ranked)}."] if ranked > MOST_GROUPS else []
    notes += ["These figures are from the past data, not from the list."] if study.lead.listed else []
    yield Slide(title, (Table(columns), *([remark(" ".join(notes))] if notes else [])))
