"""This module makes a slide for each comparison that was asked for."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis.shared import plots
from reportgen.analysis.slides.material import (
    PublicRows,
    SlideSources,
    chart_by,
    column_of,
    row_of_charts,
    said,
)
from reportgen.formulas.formats import ONE_DECIMAL, PERCENT, TEXT, WHOLE, WHOLE_PERCENT, Format, show_share
from reportgen.formulas.text import plain
from reportgen.report.blocks import Table, remark
from reportgen.report.charts import Axis
from reportgen.report.description import Slide
from reportgen.workings.choosing import best_of
from reportgen.workings.study import Study
from reportgen.workings.words import capital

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
    drawn = list(dict.fromkeys([best, study.lead, *study.rankings]))[: plots.MOST_CURVES]
    drawn.sort(key=study.rankings.index)
    chart = plots.gain_chart(study, drawn) if study.lead.curve.outcome.has_lift else material.charts[0]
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
    drawn = [lead, *splits][: plots.MOST_CURVES]
    gap = max(each.quality.auc.value for each in splits) - lead.quality.auc.value
    title = f"The ranking holds up on {unseen}"
    if gap >= VISIBLE_GAP or any(each.code == "overfit" for each in material.findings(of_the_decision=True)):
        title = f"The ranking is weaker on {unseen}, so these slides rest on those"
    yield Slide(title, row_of_charts([plots.gain_chart(study, drawn), plots.lift_chart(study, drawn)]))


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
