"""The slides about the stop: what to do, what it reaches, what it earns, and whom it takes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis import campaign
from reportgen.analysis.grouped.results import GroupResults
from reportgen.analysis.overview.terms import scope_after_drift
from reportgen.analysis.shared import plots
from reportgen.analysis.shared.columns import labels
from reportgen.analysis.slides.material import Material, said, uncluttered
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Typed
from reportgen.formulas.formats import ONE_DECIMAL, WHOLE, show_share
from reportgen.report.blocks import Charts, Figures, Sentence, Table, remark
from reportgen.report.description import Slide
from reportgen.workings.selection import Selection
from reportgen.workings.study import Study
from reportgen.workings.words import capital

LONGEST_TITLE = 150  # two lines
MOST_GROUPS = 6


def recommendation(material: Material) -> Iterator[Slide]:
    study, description = material.study, material.description
    fits = len(description.headline) <= LONGEST_TITLE
    tiles = next(block for block in material.summary if isinstance(block, Figures))
    warnings = material.warnings(of_the_decision=True)
    sentences = [
        *([] if fits else [said(description.headline)]),
        *material.front.terms,
        *campaign.analyse(study).sentences,
        *[sentence for part in material.parts for sentence in part.background][:1],
        *(
            [replace(said("Read the cautions at the end before acting on this."), tone="warning")]
            if warnings
            else []
        ),
    ]
    title = description.headline if fits else description.subject
    yield Slide(
        title, (tiles, *(each for each in sentences if isinstance(each, Sentence) and each.text.value))
    )


def reach(material: Material) -> Iterator[Slide]:
    study = material.study
    charts = [
        uncluttered(each)
        for each in plots.decision_charts(study)
        if not each.y.title.lower().endswith(study.objective.action.earning)
    ]
    if len(charts) > 2:  # approving leads with a chart of its own
        yield Slide(capital(_strategy(study.selection)), (Charts(tuple(charts[:1])),))
    yield Slide(reached(study), (Charts(tuple(charts[-2:])),))


def reached(study: Study) -> str:
    return capital(_reached(study, study.selection))


def _takes_some(top: Selection) -> bool:
    return bool(1e-9 < top.depth.value < 1 - 1e-9)


def _strategy(top: Selection) -> str:
    everyone = show_share(top.whole.rate.value)
    if not _takes_some(top):
        return f"approving everyone gives a bad rate of {everyone}"
    share, rate = show_share(top.rest.depth.value), show_share(top.rest.rate.value)
    return f"approving the safest {share} gives a bad rate of {rate}, against {everyone} for everyone"


def _reached(study: Study, stop: Selection) -> str:
    """At the stop, unless that takes all or nobody, which says nothing of the ranking."""
    outcome, words = study.lead.curve.outcome, study.words
    top = stop if _takes_some(stop) else study.lead.at_depth.selection
    depth = show_share(top.depth.value)
    if not outcome.has_lift:
        reached, compared = (
            outcome.reach(top, words, Constant(words.gained)).value,
            outcome.comparison(top, words).value,
        )
        return f"the top {depth} {reached}{compared}"
    gain, lift = show_share(outcome.gain(top).value), ONE_DECIMAL.show(outcome.lift(top).value)
    return f"the {study.objective.action.end} {depth} hold {gain} of {words.gained}: {lift} times their share"


def profit(material: Material) -> Iterator[Slide]:
    study = material.study
    lead, action = study.lead, study.objective.action
    if not study.objective.priced.value:
        return
    outlook = study.outlook(lead)

    def result(figure: float) -> str:
        return f"a {'loss' if figure < 0 else action.earning} of {lead.money.show(abs(figure))}"

    stop = f"the cutoff gives {result(study.profit.value)}"
    if outlook.profit_is_lower:
        stop = f"plan on {result(outlook.profit)} at the cutoff"
    elif action.acted_on(lead.stop.selection).rows.value < 1e-9:
        stop = f"the advice is to {action.nobody.lower()}"
    if lead.stop.is_limited.value:
        stop = f"within the limits, {stop}"
    if material.has_drifted:
        stop = f"on {scope_after_drift(study)}, {stop}"
    blanket = f"{action.blanket_policy} would give {result(lead.stop.blanket_profit.value)}"
    prices = remark(study.objective.statement(lead.money))
    yield Slide(f"{capital(stop)}; {blanket}", (Charts((plots.marked_profit_chart(study),)), prices))


def _names_groups(study: Study) -> bool:
    """Not where the advice is to leave them alone, because their order is chance."""
    return study.groups is not None and study.lead.lucky_profit is None


def who(material: Material) -> Iterator[Slide]:
    study, chain = material.study, material.study.groups
    if chain is None or not _names_groups(study):
        return
    results, words = GroupResults(study, chain), study.words
    ranked, taken = int(chain.ranked_groups.value), int(results.groups.value)
    shown = np.arange(ranked)[:: -1 if results.approves else 1][:MOST_GROUPS]  # those that the title names
    figures = {
        capital(words.rows): results.rows,
        f"Share that are {words.positives}": results.rate,
        "Times the average": results.lift,
    }
    verdicts = results.selected.value[shown].tolist()
    columns = (
        labels("Group", results.name.value[shown].tolist()),
        *(Column(label, Typed(each.value[shown]), each.format) for label, each in figures.items()),
        labels("Approved" if results.approves else results.selected.label, verdicts),
    )
    named = ranked - taken if results.approves else taken
    title = f"{'Every' if taken else 'No'} group is {study.objective.action.done}"
    if 0 < taken < ranked:
        title = (
            f"{study.objective.action.verb} the {'safest' if results.approves else 'top'} {named} of the "
            f"{ranked} groups"
        )
    notes = [f"The workbook lists all {WHOLE.show(ranked)}."] if ranked > MOST_GROUPS else []
    notes += [f"These figures are from {study.basis}."] if study.basis else []
    yield Slide(title, (Table(columns), *([remark(" ".join(notes))] if notes else [])))
