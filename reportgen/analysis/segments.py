"""Does it work everywhere? The ranking within each segment, and what one overall cutoff does there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.shared.breakdown import Breakdown
from reportgen.analysis.shared.breakdown_plots import auc_by_part, lift_by_part
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found, labels
from reportgen.counting.significance import ALPHA, auc_interval, z_critical
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import LIFT, PERCENT, TEXT, for_counts, show_share
from reportgen.formulas.functions import all_of, fixed, total
from reportgen.formulas.text import and_list, plain
from reportgen.report.blocks import Block, Charts, Table, remark
from reportgen.report.description import Finding, Section
from reportgen.report.records import Records
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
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


def analyse(study: Study) -> Contribution:
    if not study.settings.segment:
        return Contribution()
    depth = float(study.inputs.depth_in_use.value)
    blocks: list[Block] = []
    records, breakdowns, lifts = [], [], []
    for ranking in study.rankings:
        cutoff = _cutoff(study, ranking)
        breakdown = Breakdown(
            study,
            ranking,
            "segment",
            lambda rows: depth * rows.value,
            thresholds=(cutoff.better, cutoff.threshold),
        )
        lift = breakdown.lift(f"Cumulative lift, own top {show_share(depth)}", "cumulative_lift")
        notes = labels("Note", _notes(breakdown), "note")
        own = Table(
            (
                breakdown.name,
                breakdown.rows,
                breakdown.positives,
                breakdown.base_rate,
                *breakdown.auc,
                *lift,
                notes,
            ),
            {column: total(column) for column in (breakdown.rows, breakdown.positives)},
            title=ranking.titled(f"{study.in_sample}Ranked within each segment"),
            folded=ranking is not study.lead,
        )
        selected = _selected(study, breakdown, cutoff)
        blocks += [own, selected, remark(fixed(f"The overall cutoff is {cutoff.words}.", cutoff.while_true))]
        records += [
            breakdown.records("segments"),
            *(Records.of_table("segments", ranking.keys, each) for each in (own, selected)),
        ]
        breakdowns.append(breakdown)
        lifts.append(lift)
    charts = auc_by_part("AUC by segment", breakdowns, "point")
    charts += lift_by_part("Cumulative lift by segment", breakdowns, lifts, "bars")
    title = f"Segments by {plain(study.settings.segment, 60)}"
    guide = f"{study.in_sample}Each segment's lift is against its own base rate."
    section = Section("Segments", title, guide, (Charts(tuple(charts)), *blocks))
    return Contribution(
        [section],
        records,
        [
            *_small_segments(breakdowns[study.lead.number]),
            *(each for breakdown in breakdowns for each in _weak_segments(breakdown)),
        ],
    )


def _cutoff(study: Study, ranking: Ranking) -> Cutoff:
    position = ranking.stop.position
    threshold = ranking.curve.counts.threshold
    beyond_all = np.inf if ranking.tally.high_is_best else -np.inf
    better = np.nan_to_num(position.before(threshold).value, nan=beyond_all, posinf=np.inf, neginf=-np.inf)
    depth = show_share(ranking.stop.depth.value)
    words = f"the stop: the top {depth} of all {study.words.rows} ({ranking.cutoff.rule.value})"
    same = ranking.same_decision
    return Cutoff(
        float(better), float(position.after(threshold).value), float(position.share.value), words, same
    )


def _selected(study: Study, breakdown: Breakdown, cutoff: Cutoff) -> Table:
    ranking = breakdown.ranking
    same = breakdown.topic.cell(
        "The cutoff is as it was run", all_of(breakdown.same_data, cutoff.while_true), TEXT
    )

    def selected(measure: str, weight: float) -> np.ndarray:
        marks = (cutoff.better, cutoff.threshold)
        whole, with_tie = np.transpose(
            [each.tally.at(measure, marks) for each in breakdown.counted_parts if each]
        )
        return np.asarray((whole + cutoff.share * (with_tie - whole)) * weight)

    hits, misses = (
        selected(POSITIVES, ranking.weights.positive),
        selected(NEGATIVES, ranking.weights.negative),
    )
    count = for_counts(hits, misses)
    rows = Column("Selected", fixed(hits + misses, same), count, "selected")
    positives = Column(
        f"{capital(study.words.positives)} captured", fixed(hits, same), count, "selected_positives"
    )
    rate = Column(
        "Rate among selected", fixed(positives / rows, same), breakdown.base_rate.format, "selected_rate"
    )
    columns = (
        Column(breakdown.name.label, breakdown.name, breakdown.name.format),
        rows,
        positives,
        Column("Base rate", breakdown.base_rate, breakdown.base_rate.format),
        rate,
        Column(
            "Share of segment selected",
            fixed(rows / breakdown.rows, same),
            PERCENT,
            "selected_depth",
            shading="bar",
        ),
        Column(
            f"Share of its {study.words.positives} captured",
            fixed(positives / breakdown.positives, same),
            PERCENT,
            "selected_gain",
            shading="bar",
        ),
        Column("Cumulative lift", fixed(rate / breakdown.base_rate, same), LIFT, "selected_cumulative_lift"),
    )
    totals = {column: fixed(total(column), same) for column in (rows, positives)}
    return Table(
        columns,
        totals,
        title=ranking.titled(f"{study.in_sample}Under one overall cutoff"),
        folded=ranking is not study.lead,
    )


def _notes(breakdown: Breakdown) -> list[str]:
    rarer = [
        min(each.tally.effective(POSITIVES), each.tally.effective(NEGATIVES))
        for each in breakdown.counted_parts
        if each
    ]
    return ["one class" if rows == 0 else "small" if round(rows) < SMALL else "" for rows in rarer]


def _weak_segments(breakdown: Breakdown) -> Iterator[LiveFinding]:
    z, overall = z_critical(ALPHA / 2 / len(breakdown.values)), breakdown.ranking.counted.statistics.auc
    weak = [
        plain(value, 40)
        for value, note, auc, low, counted in zip(
            breakdown.values,
            _notes(breakdown),
            breakdown.figures["auc"],
            breakdown.figures["auc_low"],
            breakdown.counted_parts,
            strict=True,
        )
        if counted
        and not note
        and low <= 0.5
        and counted.statistics.distinct_scores > 1
        and auc_interval(auc, counted.statistics.auc_variance, z)[1] < overall
    ]
    if weak:
        text = (
            f"Within {and_list(weak)} the ranking is not clearly better than random, and worse than overall."
        )
        yield found("weak_segments", "warning", text, breakdown.ranking, breakdown.same_data)


def _small_segments(breakdown: Breakdown) -> Iterator[LiveFinding]:
    small = [
        plain(value, 40) for value, note in zip(breakdown.values, _notes(breakdown), strict=True) if note
    ]
    if small:
        text = (
            f"{'Segment' if len(small) == 1 else 'Segments'} {and_list(small)} "
            f"{'has' if len(small) == 1 else 'have'} fewer than {SMALL} rows of one class, so the figures "
            "there are rough or not estimable."
        )
        yield LiveFinding(Finding("small_segments", "note", text), breakdown.same_data)
