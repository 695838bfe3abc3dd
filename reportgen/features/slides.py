"""Chooses what each slide says and shows. It counts nothing again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.core.inputs import capital
from reportgen.core.outcomes import Uplift
from reportgen.core.study import Study, best_of
from reportgen.features.breakdown import figure_by_part
from reportgen.features.charts import MOST_CURVES, gain_chart, lift_chart, marked_profit_chart, reach_charts
from reportgen.features.columns import labels
from reportgen.features.contact_list import plan
from reportgen.features.contribution import Contribution
from reportgen.features.groups.calculation import GroupTable
from reportgen.features.groups.sheets import GroupResults
from reportgen.features.summary.headline import about, scope_after_drift
from reportgen.features.summary.sheets import FirstScreen
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Typed
from reportgen.formulas.formats import ONE_DECIMAL, PERCENT, TEXT, WHOLE, WHOLE_PERCENT, Format, show_share
from reportgen.formulas.text import plain
from reportgen.report.blocks import (
    Axis,
    Block,
    Chart,
    Charts,
    Figures,
    Sentence,
    Style,
    Table,
    public_tables,
    remark,
)
from reportgen.report.description import Description, Finding, Slide

# This part gives the slides the finished analyses, so that nothing is counted again.

PublicRows = Sequence[Mapping[str, Any]]
MOST_BARS = 12


@dataclass(frozen=True)
class SlideSources:
    study: Study
    description: Description
    front: FirstScreen
    parts: Sequence[Contribution]

    @cached_property
    def _tables(self) -> Mapping[str, PublicRows]:
        return public_tables(self.description.records, np.nan)

    def rows(self, table: str, across: str = "") -> PublicRows:
        """Return a public table's rows for the ranking that decides, whatever their key `across` is."""
        keys = {key: value for key, value in self.study.lead.keys.items() if key != across}
        rows = self._tables.get(table, ())
        return [row for row in rows if all(row.get(key, value) == value for key, value in keys.items())]

    @property
    def has_drifted(self) -> bool:
        """Test whether a check has failed, so that the headline promises no result."""
        return any(part.qualifier is not None and part.qualifier.value for part in self.parts)

    def sentences(self, table: str) -> list[Sentence]:
        """Return what the analysis behind a public table says on the summary. Some may be empty."""
        parts = [part for part in self.parts if any(records.table == table for records in part.records)]
        return [sentence for part in parts for sentence in part.sentences]

    def warnings(self, *, of_the_decision: bool) -> list[str]:
        """Return the warnings about the data and the chosen model, or else those about other models."""
        chosen = {each.text for each in self.findings(of_the_decision=of_the_decision)}
        return list(dict.fromkeys(text for text in self.description.warnings if text in chosen))

    def findings(self, *, of_the_decision: bool) -> list[Finding]:
        lead = self.study.lead.number
        return [
            each.finding
            for part in self.parts
            for each in part.findings
            if (each.about is None or each.about.number == lead) == of_the_decision
        ]

    def found(self, *codes: str) -> list[str]:
        return [finding.text for finding in self.description.findings if finding.code in codes]

    @property
    def charts(self) -> tuple[Chart, ...]:
        return next(block for block in self.summary if isinstance(block, Charts)).charts

    @property
    def summary(self) -> Sequence[Block]:
        """Return the summary as the mail has it, since a mail has no inputs either."""
        return self.description.sections[0].blocks_for("email")


def said(text: str) -> Sentence:
    return Sentence(Constant(text))


def uncluttered(chart: Chart) -> Chart:
    """Return the chart without its "Perfect" line, which a slide has no room to explain."""
    return replace(chart, series=tuple(series for series in chart.series if series.style != "ideal"))


def row_of_charts(charts: list[Chart]) -> tuple[Block, ...]:
    """Put two charts side by side, or only the first if one has so many bars that it needs the width."""
    crowded = any(chart.by_category and len(chart.series[0].x.value) > MOST_BARS for chart in charts)
    return (Charts(tuple(map(uncluttered, charts[: 1 if crowded else 2]))),) if charts else ()


def column_of(rows: PublicRows, key: str, label: str, format: Format) -> Column:
    values = [row[key] for row in rows]
    return labels(label, values) if format.is_text else Column(label, Typed(np.array(values, float)), format)


def chart_by(facet: str, rows: PublicRows, key: str, axis: Axis, style: Style) -> list[Chart]:
    """Draw one figure for each segment or period that has it. If none has, there is no chart."""
    rows = [row for row in rows if np.isfinite(row.get(key, np.nan))]
    if not rows:
        return []
    names = labels(facet.capitalize(), [plain(row[facet], 24) for row in rows])
    values = column_of(rows, key, axis.title, axis.format)
    return [figure_by_part(f"{axis.title}, by {facet}", names, values, axis, style)]


# This part makes the slides about the cutoff: what to do, what it reaches and earns, and whom it takes.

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
        *plan.analyse(study).sentences,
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
    charts = [uncluttered(each) for each in reach_charts(study)]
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
    chart = marked_profit_chart(study)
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
    figures = {capital(words.rows): results.rows, **{each.label: each for each in results.ranked_by}}
    if chain.measure.is_rate:
        figures = {
            capital(words.rows): results.rows,
            f"Share that are {words.positives}": results.figure,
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


# This part makes a slide for each comparison that was asked for.

CHANCE = "The same cutoff is used in every segment. A small difference between them can be chance."
VISIBLE_GAP = 0.03  # a chart with this gap in AUC would contradict "holds up", even if the gap is chance
MOST_WARNINGS = 2  # about the models that were not chosen


def between_models(material: SlideSources) -> Iterator[Slide]:
    study = material.study
    if len(study.rankings) < 2 or study.has_classes:
        return
    if study.objective.decides.value:
        best, does = best_of(study.rankings), "does best at this decision"
    elif study.has_responses:
        best, does = max(study.rankings, key=lambda each: each.quality.auc.value), "ranks best"
    else:
        best, does = study.lead, "is the model used here; with prices, the models can be compared"
    title = f"{best.model_name} {does}"
    if material.found("better_model"):
        title += ", by more than chance"
    elif material.found("too_close_to_call"):
        title += ", but it is too close to call"
    drawn = list(dict.fromkeys([best, study.lead, *study.rankings]))[:MOST_CURVES]
    drawn.sort(key=study.rankings.index)
    chart = gain_chart(study, drawn) if study.lead.curve.outcome.has_lift else material.charts[0]
    verdicts = map(said, material.found("better_model", "too_close_to_call"))
    warnings = material.warnings(of_the_decision=False)
    notes = warnings[:MOST_WARNINGS] + ["The workbook has more warnings."] * (len(warnings) > MOST_WARNINGS)
    yield Slide(title, (*verdicts, *row_of_charts([chart]), *map(remark, notes)))


def between_classes(material: SlideSources) -> Iterator[Slide]:
    study = material.study
    if len(study.rankings) < 2 or not study.has_classes:
        return
    facet = "class" if study.settings.class_scores else "label"
    rows = [{facet: row["model"], **row} for row in material.rows("summary", across="model")]
    rows.sort(key=lambda row: -row["auc"])
    best, worst = (plain(rows[end][facet], 40) for end in (0, -1))
    title = f"The {facet} “{best}” is picked out best, and “{worst}” least well"
    chart = chart_by(facet, rows, "auc", Axis("Pairs in the right order", WHOLE_PERCENT, 0, 1), "bars")
    note = f"Each bar shows how often a row of that {facet} scores above another row. Guessing gives 50%."
    warnings = material.warnings(of_the_decision=False)[:MOST_WARNINGS]
    yield Slide(title, (*row_of_charts(chart), *map(remark, (note, *warnings))))


def between_splits(material: SlideSources) -> Iterator[Slide]:
    study = material.study
    lead, unseen = study.lead, f"{study.words.rows} that it never saw"
    if lead.split is None:
        return
    splits = [each for each in study.every_ranking if each.number == lead.number and each is not lead]
    drawn = [lead, *splits][:MOST_CURVES]
    gap = max(each.quality.auc.value for each in splits) - lead.quality.auc.value
    title = f"The ranking holds up on {unseen}"
    if gap >= VISIBLE_GAP or any(each.code == "overfit" for each in material.findings(of_the_decision=True)):
        title = f"The ranking is weaker on {unseen}, so these slides rest on those"
    yield Slide(title, row_of_charts([gain_chart(study, drawn), lift_chart(study, drawn)]))


def _rate_at_the_cutoff(study: Study) -> tuple[str, Axis]:
    """Return the rate's column in the `segments` and `periods` tables, and its axis."""
    action = study.objective.action
    format = Format(study.lead.curve.totals.base_rate.format.decimals - 1, percent=True)
    return action.rate_key, Axis(f"{action.rate_name} at the cutoff", format, 0)


def _profit_axis(study: Study) -> Axis:
    return Axis(f"{capital(study.objective.action.earning)} at the cutoff", study.lead.money)


def _from_least_to_most(what: str, rows: PublicRows, key: str, show: Callable[[float], str]) -> str:
    known = sorted((row for row in rows if np.isfinite(row[key])), key=lambda row: row[key])
    if not known:
        return "No segment has enough outcomes to be judged"
    least, most = (f"{show(row[key])} in {plain(row['segment'], 30)}" for row in (known[0], known[-1]))
    return f"{what} is {most}" if len(known) == 1 else f"{what} runs from {least} to {most}"


def between_segments(material: SlideSources) -> Iterator[Slide]:
    study, rows = material.study, material.rows("segments")
    if not rows:
        return
    key, axis = _rate_at_the_cutoff(study)
    rows = sorted(rows, key=lambda row: -np.nan_to_num(row[key]))
    charts = chart_by("segment", rows, key, axis, "bars")
    title = _from_least_to_most(
        f"At the cutoff, the {study.objective.action.rate_name.lower()}", rows, key, show_share
    )
    if charts:
        charts += chart_by("segment", rows, "profit", _profit_axis(study), "bars")
    else:  # the cutoff takes nobody
        charts = chart_by("segment", rows, "base_rate", replace(axis, title="Overall rate"), "bars")
        title = _from_least_to_most("The overall rate", rows, "base_rate", show_share)
    doubts = material.found("weak_segments", "small_segments")
    yield Slide(title, (*row_of_charts(charts), *map(remark, doubts[:2] or [CHANCE])))


def over_time(material: SlideSources) -> Iterator[Slide]:
    study, rows = material.study, material.rows("periods")
    if not rows:
        return
    key, axis = _rate_at_the_cutoff(study)
    lift = Axis(f"Lift of the {study.objective.action.end} 10%", ONE_DECIMAL, 0)
    charts = chart_by("period", rows, key, axis, "dots") + chart_by(
        "period", rows, "top_decile_lift", lift, "dots"
    )
    yield Slide(_over_time(material, rows), (*material.sentences("periods")[:1], *row_of_charts(charts)))


def _over_time(material: SlideSources, rows: PublicRows) -> str:
    if len(rows) < 2:
        return "There is only one period, so no change can be seen yet"
    if material.has_drifted:
        return "Something has changed over time, so do not count on the overall result"
    return "The checks find no change over time that matters"


def since_last_time(material: SlideSources) -> Iterator[Slide]:
    study, rows = material.study, material.rows("previous_cutoff")
    if not rows:
        return
    action = study.objective.action
    names = ("Old cutoff, old data", "Old cutoff, this data", "New cutoff, this data")
    named = [{**row, "name": name} for row, name in zip(rows, names, strict=True)]
    columns = [
        column_of(named, "name", "Cutoff", TEXT),
        column_of(rows, "rule", "Rule", TEXT),
        column_of(rows, "rows", action.acted, WHOLE),
        column_of(rows, "share", f"Share of all {study.words.rows}", PERCENT),
        column_of(rows, "rate", action.rate_name, study.lead.curve.totals.base_rate.format),
    ]
    if study.objective.priced.value:
        columns.append(column_of(rows, "profit", capital(action.earning), study.lead.money))
    *verdict, change = material.sentences("previous")
    yield Slide(
        change.text.value.removesuffix("."),
        (Table(tuple(columns)), *([] if study.settings.period else verdict)),
    )


# This part makes the slides of an experiment.


def against_the_control(material: SlideSources) -> Iterator[Slide]:
    yield Slide(material.description.subject, (Charts(material.charts), remark(arms_named(material.study))))


def reach_of_uplift(material: SlideSources) -> Iterator[Slide]:
    study = material.study
    rates = remark(f"{arms_named(study)} {study.lead.curve.outcome.context(study.words, 'the data').value}")
    # The second chart of the summary is the profit, which has a slide of its own, or else the uplift by bin.
    charts = material.charts[: 1 if study.objective.priced.value else 2]
    yield Slide(reached(study), (Charts(charts), rates))


def uplift_between_splits(material: SlideSources) -> Iterator[Slide]:
    words = material.study.words
    if material.study.lead.split is None:
        return
    verdict = "beats" if material.rows("summary")[0]["qini_area_low"] > 0 else "does not clearly beat"
    axis = Axis(f"Extra {words.amount or words.positives} over picking at random", ONE_DECIMAL)
    charts = chart_by("split", material.rows("summary", across="split"), "qini_area", axis, "bars")
    note = remark("Each bar is an average over every share contacted. A part with more rows adds more.")
    title = f"On {words.rows} that it never saw, the ranking {verdict} picking at random"
    yield Slide(title, (*row_of_charts(charts), note))


# This part puts the slides in order, and ends them with the cautions if there are any.

CAUTIONS_PER_SLIDE = 6


def cautions(material: SlideSources) -> Iterator[Slide]:
    """List the warnings where there are several. A single one stands on the first slide."""
    warnings = material.warnings(of_the_decision=True)
    if len(warnings) < 2:
        return
    title = f"Weigh {len(warnings)} cautions before acting on this"
    for start in range(0, len(warnings), CAUTIONS_PER_SLIDE):
        numbered = list(enumerate(warnings, 1))[start : start + CAUTIONS_PER_SLIDE]
        sentences = [said(f"{number}. {text}") for number, text in numbered]
        yield Slide(f"{title} (continued)" if start else title, tuple(sentences))


OF_A_CAMPAIGN = (recommendation, against_the_control, cautions)
OF_UPLIFT = (
    recommendation,
    reach_of_uplift,
    profit,
    who,
    between_models,
    uplift_between_splits,
    cautions,
)
OF_A_RANKING = (
    recommendation,
    reach,
    profit,
    who,
    between_models,
    between_classes,
    between_splits,
    between_segments,
    over_time,
    since_last_time,
    cautions,
)


def slides_of(material: SlideSources) -> tuple[Slide, ...]:
    study = material.study
    topics = OF_UPLIFT if isinstance(study.lead.curve.outcome, Uplift) else OF_A_RANKING
    return tuple(
        slide for topic in (topics if study.has_ranking else OF_A_CAMPAIGN) for slide in topic(material)
    )
