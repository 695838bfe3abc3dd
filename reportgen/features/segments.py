"""Shows what the cutoff gives in each segment, and where the ranking works best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from reportgen.core.counting import TallyAndStatistics
from reportgen.core.ranking import Ranking
from reportgen.core.statistics import ALPHA, auc_interval, has_rows_to_test, z_critical, z_score
from reportgen.core.study import Study
from reportgen.core.tally import NEGATIVES, POSITIVES, ByClass, Sums
from reportgen.core.thinning import Request
from reportgen.dataset import Flags
from reportgen.features.breakdown import (
    PART_ROWS,
    Breakdown,
    CutoffTable,
    PartsAtCutoff,
    at_cutoff_by_part,
    auc_by_part,
    lift_by_part,
    rows_to_count_at,
    totals_within,
)
from reportgen.features.columns import UpliftColumns, labels, sums_by_segment, uplift_chart
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import show_share
from reportgen.formulas.functions import statistic, total
from reportgen.formulas.text import and_list, plain
from reportgen.report.blocks import EVERYWHERE, Charts, Records, Sentence, Table
from reportgen.report.description import Finding, Section

SMALL = 30  # rows in the rarer class


def analyse(study: Study) -> Contribution:
    if not study.settings.segment:
        return Contribution()
    if study.settings.treatment:
        return _uplift_by_segment(study)
    counted = {ranking: _count(study, ranking) for ranking in study.rankings}
    by_name = list(counted[study.lead])
    best_first = _by_auc(_breakdown(study.lead, by_name, counted[study.lead]))
    breakdowns = [_breakdown(ranking, best_first, each) for ranking, each in counted.items()]
    at_cutoff = {each.ranking: PartsAtCutoff(study, each) for each in breakdowns}
    results = CutoffTable(study, at_cutoff)
    title = f"Lift of its {study.objective.action.end} {show_share(study.inputs.depth_in_use.value)}"
    lifts = [each.lift(title, "cumulative_lift") for each in breakdowns]
    tables = [_own_ranking(study, each, lift) for each, lift in zip(breakdowns, lifts, strict=True)]
    places = [best_first.index(name) for name in by_name]
    records = [
        replace(
            each,
            columns={
                key: [np.asarray(column).tolist()[place] for place in places]
                for key, column in each.columns.items()
            },
        )
        for breakdown, table in zip(breakdowns, tables, strict=True)
        for each in (
            breakdown.records("segments"),
            Records.of_table("segments", breakdown.ranking.keys, table),
            at_cutoff[breakdown.ranking].records("segments"),
        )
    ]
    charts = lift_by_part("Cumulative lift by segment", breakdowns, lifts, "bars")
    charts += auc_by_part("AUC by segment", breakdowns, "point")
    if study.objective.priced.value:
        charts[:0] = [
            chart
            for figure in (results.profit, results.rate)
            for chart in at_cutoff_by_part(
                f"{figure.label} at the cutoff by segment", results.lead, figure, "bars"
            )
        ]
    verdict = _verdict(study, breakdowns)
    blocks = (Sentence(verdict), _results(study, results), results.remark, Charts(tuple(charts)), *tables)
    guide = "This shows what the cutoff gives in each segment. Those where the ranking works best come first."
    weak = [finding for each in breakdowns for finding in _weak_segments(study, each)]
    return Contribution(
        [Section("Segments", f"Segments by {plain(study.settings.segment, 60)}", guide, blocks)],
        records,
        [*_small_segments(results.lead), *weak],
        [
            Sentence(verdict, "warning", media=EVERYWHERE - {"terminal"})
            if _weak(results.lead)
            else Sentence(verdict, media=EVERYWHERE)
        ],
    )


def _uplift_by_segment(study: Study) -> Contribution:
    """Compare the treated with the controls in each segment. That does not depend on any score."""
    lead, (names, sums) = study.lead, sums_by_segment(study.source, study.lead)
    segment, compared = labels("Segment", names), UpliftColumns(lead, sums, lead.same_counts)
    table = Table((segment, *compared.columns, compared.note), answers=(compared.uplift,))
    sides = {
        "Contact clearly helps in {}.": compared.low.value > 0,
        "Contact clearly does harm in {}.": compared.high.value < 0,
        "In {}, the uplift could be 0.": compared.could_be_zero,
    }
    verdict = " ".join(
        text.format(and_list([plain(names[part], 40) for part in np.flatnonzero(flags).tolist()]))
        for text, flags in sides.items()
        if flags.any()
    )
    sentence = Sentence(statistic(verdict, lead.same_counts), media=EVERYWHERE)
    chart = uplift_chart("Uplift by segment", segment, compared, lead.same_counts)
    guide = "This compares the treated with the control group within each segment."
    title = f"Segments by {plain(study.settings.segment or '', 60)}"
    keys = {key: value for key, value in lead.keys.items() if key != "model"}
    figures = {"segment": names, **Records.of_table("segments", keys, table).columns}
    return Contribution(
        [Section("Segments", title, guide, (table, Charts((chart,))))],
        [Records("segments", keys, figures)],
        sentences=[sentence],
    )


def _count(study: Study, ranking: Ranking) -> Mapping[str, TallyAndStatistics]:
    thresholds = ranking.tally.scores[rows_to_count_at(study, ranking)]

    def plan(sums: Sums) -> Request:
        top = ranking.inputs.depth_in_use.value * totals_within(ranking, ByClass.of(sums)).rows.value
        return Request(PART_ROWS, ranking.weights, np.array([top]), thresholds)

    return study.source.rank_parts(ranking.number, ranking.split, "segment", plan)


def _breakdown(
    ranking: Ranking, names: Sequence[str], counted: Mapping[str, TallyAndStatistics]
) -> Breakdown:
    depth = float(ranking.inputs.depth_in_use.value)
    return Breakdown(
        ranking, "segment", names, [counted.get(name) for name in names], lambda rows: depth * rows.value
    )


def _by_auc(breakdown: Breakdown) -> list[str]:
    """Order the segments by how well the ranking works in them. Those too small to tell come last."""
    order = np.lexsort((-breakdown.figures["auc"], ~_can_be_tested(breakdown)))
    return [breakdown.values[part] for part in order]


def _can_be_tested(breakdown: Breakdown) -> Flags:
    return np.array([each is not None and has_rows_to_test(each.slices) for each in breakdown.counted_parts])


def _results(study: Study, results: CutoffTable) -> Table:
    columns = (
        *results.columns,
        results.gain,
        results.profit,
    )
    return Table(columns, results.totals, answers=(results.rate, results.profit), title="At the cutoff")


def _own_ranking(study: Study, breakdown: Breakdown, lift: tuple[Column, ...]) -> Table:
    notes = labels("Note", _notes(breakdown), "note")
    return Table(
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
        folded=breakdown.ranking is not study.lead,
        answers=(breakdown.auc[0], lift[0]),
        title=breakdown.ranking.titled("Each segment ranked by itself"),
    )


def _verdict(study: Study, breakdowns: Sequence[Breakdown]) -> Expr:
    return study.chosen(
        "Verdict on the segments",
        lambda ranking: statistic(_works(breakdowns[ranking.number]), ranking.same_counts),
    )


def _works(breakdown: Breakdown) -> str:
    return _weak(breakdown) or f"{_beats_random(breakdown)} {_differences(breakdown)}".strip()


def _beats_random(breakdown: Breakdown) -> str:
    is_sure = _can_be_tested(breakdown) & (breakdown.figures["auc_low"] > 0.5)
    if is_sure.all():
        where = f"all {len(is_sure):,} segments" if len(is_sure) > 1 else "the one segment"
        return f"The ranking beats random picking in {where}."
    unsure = [plain(breakdown.values[part], 40) for part in np.flatnonzero(~is_sure).tolist()]
    return f"In {and_list(unsure)} the data cannot show whether the ranking beats random picking."


def _differences(breakdown: Breakdown) -> str:
    """Say whether the ranking works better in one segment than in another, allowing for every pair tried."""
    parts = {
        plain(name, 40): counted
        for name, counted, can_be_tested in zip(
            breakdown.values, breakdown.counted_parts, _can_be_tested(breakdown), strict=True
        )
        if counted and can_be_tested and counted.statistics.distinct_scores > 1
    }
    if len(parts) < 2:
        return ""
    leads = {(a, b): _lead(parts[a], parts[b]) for a, b in permutations(parts, 2)}
    better, worse = max(leads, key=leads.__getitem__)
    if leads[better, worse] > z_critical(ALPHA / len(leads)):
        return f"It works clearly better in {better} than in {worse}."
    return "It does not work clearly better in one segment than in another."


def _lead(first: TallyAndStatistics, second: TallyAndStatistics) -> float:
    """Return by how many standard errors one segment's AUC exceeds another's."""
    shared = (first.statistics.auc + second.statistics.auc) / 2
    # A few positives that happen to rank well show too little spread, so the usual spread is a floor.
    variance = sum(
        max(each.statistics.auc_variance, _usual_variance(shared, each)) for each in (first, second)
    )
    return z_score(first.statistics.auc - second.statistics.auc, variance)


def _usual_variance(auc: float, counted: TallyAndStatistics) -> float:
    """Return the variance of an AUC on so many rows, by Newcombe's form of Hanley and McNeil's formula."""
    positives, negatives = counted.tally.effective(POSITIVES), counted.tally.effective(NEGATIVES)
    spread = 1 + ((positives + negatives) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return auc * (1 - auc) * spread / (positives * negatives)


def _notes(breakdown: Breakdown) -> list[str]:
    rarer = [
        min(each.tally.effective(POSITIVES), each.tally.effective(NEGATIVES))
        for each in breakdown.counted_parts
        if each
    ]
    return ["one class" if rows == 0 else "small" if round(rows) < SMALL else "" for rows in rarer]


def _weak(breakdown: Breakdown) -> str:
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
        and has_rows_to_test(counted.slices)
        and low <= 0.5
        and counted.statistics.distinct_scores > 1
        and auc_interval(auc, counted.statistics.auc_variance, z)[1] < overall
    ]
    fault = "the ranking is not clearly better than random, and worse than overall"
    return f"Within {and_list(weak)} {fault}." if weak else ""


def _weak_segments(study: Study, breakdown: Breakdown) -> Iterator[LiveFinding]:
    """Warn of weak segments. For the ranking that is picked, the summary's verdict says it already."""
    if text := _weak(breakdown):
        finding = found("weak_segments", "warning", text, breakdown.ranking, breakdown.same_counts)
        yield replace(finding, on_summary=breakdown.ranking is not study.lead)


def _small_segments(breakdown: Breakdown) -> Iterator[LiveFinding]:
    small = [
        plain(value, 40) for value, note in zip(breakdown.values, _notes(breakdown), strict=True) if note
    ]
    if small:
        text = (
            f"{'Segment' if len(small) == 1 else 'Segments'} {and_list(small)} "
            f"{'has' if len(small) == 1 else 'have'} fewer than {SMALL} "
            f"{breakdown.ranking.words.positives} or "
            f"fewer than {SMALL} others, so the figures there are rough."
        )
        yield LiveFinding(Finding("small_segments", "note", text), breakdown.same_counts)
