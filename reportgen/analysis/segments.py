"""Does it work everywhere? The ranking within each segment, and what one overall cutoff does there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.facet_plots import auc_by_part, lift_by_part
from reportgen.analysis.facets import Parts
from reportgen.analysis.part import Noted, Part, found, labels
from reportgen.counting.inference import ALPHA, auc_interval, z_critical
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.report.blocks import Block, Charts, Table, remark
from reportgen.report.cells import Column
from reportgen.report.description import Finding, Section
from reportgen.report.expression import Expr
from reportgen.report.formats import LIFT, PERCENT, TEXT, for_counts, show_share
from reportgen.report.functions import all_of, fixed, total
from reportgen.report.records import Records
from reportgen.report.text import and_list, plain
from reportgen.workings.study import Study
from reportgen.workings.view import View
from reportgen.workings.words import capital

SMALL = 30  # rows in the rarer class


@dataclass(frozen=True)
class Cutoff:
    """The best stop where there are prices, and otherwise the chosen depth."""

    better: float  # the last threshold that is selected whole
    threshold: float
    share: float  # of the rows tied at the threshold
    words: str
    while_true: Expr


def analyse(study: Study) -> Part:
    if not study.settings.segment:
        return Part()
    depth = float(study.inputs.depth_in_use.value)
    blocks: list[Block] = []
    records, all_parts, lifts = [], [], []
    for view in study.views:
        cutoff = _cutoff(study, view)
        parts = Parts(
            study,
            view,
            "segment",
            lambda rows: depth * rows.value,
            thresholds=(cutoff.better, cutoff.threshold),
        )
        lift = parts.lift(f"Cumulative lift, own top {show_share(depth)}", "cumulative_lift")
        notes = labels("Note", _notes(parts), "note")
        own = Table(
            (parts.name, parts.rows, parts.positives, parts.base_rate, *parts.auc, *lift, notes),
            {column: total(column) for column in (parts.rows, parts.positives)},
            title=view.titled(f"{study.in_sample}Ranked within each segment"),
            folded=view is not study.lead,
        )
        selected = _selected(study, parts, cutoff)
        blocks += [own, selected, remark(fixed(f"The overall cutoff is {cutoff.words}.", cutoff.while_true))]
        records += [
            parts.records("segments"),
            *(Records.of_table("segments", view.keys, each) for each in (own, selected)),
        ]
        all_parts.append(parts)
        lifts.append(lift)
    charts = auc_by_part("AUC by segment", all_parts, "point")
    charts += lift_by_part("Cumulative lift by segment", all_parts, lifts, "bars")
    title = f"Segments by {plain(study.settings.segment, 60)}"
    guide = f"{study.in_sample}Each segment's lift is against its own base rate."
    section = Section("Segments", title, guide, (Charts(tuple(charts)), *blocks))
    return Part(
        [section],
        records,
        [
            *_small_segments(all_parts[study.lead.number]),
            *(each for parts in all_parts for each in _weak_segments(parts)),
        ],
    )


def _cutoff(study: Study, view: View) -> Cutoff:
    priced = bool(view.stop.priced.value) and view.stop.rows.value > 0
    position = view.stop.position if priced else view.at_depth.position
    threshold = view.curve.counts.threshold
    beyond_all = np.inf if view.tally.high_is_best else -np.inf
    better = np.nan_to_num(position.before(threshold).value, nan=beyond_all, posinf=np.inf, neginf=-np.inf)
    name = "the best stop" if priced else "the chosen depth"
    depth = view.stop.depth if priced else view.at_depth.depth
    words = (
        f"{name}: the top {show_share(depth.value)} of all {study.words.rows} "
        f"({position.after(view.rule).value})"
    )
    same = view.same_decision if priced else view.same_at_depth
    return Cutoff(
        float(better), float(position.after(threshold).value), float(position.share.value), words, same
    )


def _selected(study: Study, parts: Parts, cutoff: Cutoff) -> Table:
    view = parts.view
    same = parts.topic.cell("The cutoff is as it was run", all_of(parts.same_data, cutoff.while_true), TEXT)

    def selected(measure: str, weight: float) -> np.ndarray:
        marks = (cutoff.better, cutoff.threshold)
        whole, with_tie = np.transpose([each.tally.at(measure, marks) for each in parts.rankings if each])
        return np.asarray((whole + cutoff.share * (with_tie - whole)) * weight)

    hits, misses = selected(POSITIVES, view.weights.positive), selected(NEGATIVES, view.weights.negative)
    count = for_counts(hits, misses)
    rows = Column("Selected", fixed(hits + misses, same), count, "selected")
    positives = Column(
        f"{capital(study.words.positives)} captured", fixed(hits, same), count, "selected_positives"
    )
    rate = Column(
        "Rate among selected", fixed(positives / rows, same), parts.base_rate.format, "selected_rate"
    )
    columns = (
        Column(parts.name.label, parts.name, parts.name.format),
        rows,
        positives,
        Column("Base rate", parts.base_rate, parts.base_rate.format),
        rate,
        Column(
            "Share of segment selected",
            fixed(rows / parts.rows, same),
            PERCENT,
            "selected_depth",
            shading="bar",
        ),
        Column(
            f"Share of its {study.words.positives} captured",
            fixed(positives / parts.positives, same),
            PERCENT,
            "selected_gain",
            shading="bar",
        ),
        Column("Cumulative lift", fixed(rate / parts.base_rate, same), LIFT, "selected_cumulative_lift"),
    )
    totals = {column: fixed(total(column), same) for column in (rows, positives)}
    return Table(
        columns,
        totals,
        title=view.titled(f"{study.in_sample}Under one overall cutoff"),
        folded=view is not study.lead,
    )


def _notes(parts: Parts) -> list[str]:
    rarer = [
        min(each.tally.effective(POSITIVES), each.tally.effective(NEGATIVES))
        for each in parts.rankings
        if each
    ]
    return ["one class" if rows == 0 else "small" if round(rows) < SMALL else "" for rows in rarer]


def _weak_segments(parts: Parts) -> Iterator[Noted]:
    z, overall = z_critical(ALPHA / 2 / len(parts.values)), parts.view.ranking.statistics.auc
    weak = [
        plain(value, 40)
        for value, note, auc, low, ranking in zip(
            parts.values,
            _notes(parts),
            parts.figures["auc"],
            parts.figures["auc_low"],
            parts.rankings,
            strict=True,
        )
        if ranking
        and not note
        and low <= 0.5
        and ranking.statistics.distinct_scores > 1
        and auc_interval(auc, ranking.statistics.auc_variance, z)[1] < overall
    ]
    if weak:
        text = (
            f"Within {and_list(weak)} the ranking is not clearly better than random, and worse than overall."
        )
        yield found("weak_segments", "warning", text, parts.view, parts.same_data)


def _small_segments(parts: Parts) -> Iterator[Noted]:
    small = [plain(value, 40) for value, note in zip(parts.values, _notes(parts), strict=True) if note]
    if small:
        text = (
            f"{'Segment' if len(small) == 1 else 'Segments'} {and_list(small)} "
            f"{'has' if len(small) == 1 else 'have'} fewer than {SMALL} rows of one class, so the figures "
            "there are rough or not estimable."
        )
        yield Noted(Finding("small_segments", "note", text), parts.same_data)
