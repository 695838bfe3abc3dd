"""Is it decaying? The ranking period by period, and whether the scores themselves have shifted."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.shared.breakdown import Breakdown, totals_within
from reportgen.analysis.shared.breakdown_plots import auc_by_part, lift_by_part
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found, padded
from reportgen.analysis.shared.stability import Stability, stability_of
from reportgen.counting.significance import z_critical, z_score
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.formulas.cells import Column, Topic
from reportgen.formulas.formats import LIFT, STATISTIC, for_counts
from reportgen.formulas.functions import fixed
from reportgen.formulas.text import and_list, plain
from reportgen.report.blocks import Block, Charts, Table, remark
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.bins import Bins
from reportgen.workings.counts import counts_of
from reportgen.workings.curve import Curve
from reportgen.workings.cutting import Cutter
from reportgen.workings.study import Study

MOST_HEAT_BINS = 20
SHIFTED = 0.25
MATERIAL_DECAY = 0.05
DECAY_ALPHA = 0.01  # for each of two tests, which leaves room for PSI's own false alarms


def analyse(study: Study) -> Contribution:
    settings = study.settings
    if not settings.period:
        return Contribution()
    by_weight = bool(settings.weight or settings.base_rate)
    deciles = Cutter(10, weighted=by_weight)
    cutter = Cutter(settings.bins, weighted=by_weight) if settings.bins <= MOST_HEAT_BINS else deciles
    blocks: list[Block] = []
    records, findings, breakdowns, lifts = [], [], [], []
    for ranking in study.rankings:
        stability = stability_of(study, ranking)
        breakdown = Breakdown(
            study,
            ranking,
            "period",
            lambda rows: deciles.positions(rows)[0],
            cutter=cutter,
            values=stability.periods,
        )
        lift = breakdown.lift("Cumulative lift, top 10%", "top_decile_lift")
        scored = Column(
            "Rows scored",
            fixed(stability.scored, breakdown.same_data),
            for_counts(stability.scored),
            "rows_scored",
        )
        noise = Column("PSI noise level", fixed(stability.noise, breakdown.same_data), STATISTIC, "psi_noise")
        table = Table(
            (
                breakdown.name,
                breakdown.rows,
                breakdown.positives,
                breakdown.base_rate,
                *breakdown.auc,
                *lift,
                scored,
                stability.psi,
                noise,
            ),
            sampled=True,
            title=ranking.titled(f"{study.in_sample}By period"),
            folded=ranking is not study.lead,
        )
        heat = _heat_map(breakdown, cutter, folded=ranking is not study.lead)
        blocks += [table, heat]
        records += [
            breakdown.records("periods"),
            Records.of_table("periods", ranking.keys, table),
            _heat_records(breakdown, heat),
        ]
        findings += [
            *_decay(study, breakdown, stability),
            *_shift(breakdown, stability),
            *_one_class(breakdown),
        ]
        breakdowns.append(breakdown)
        lifts.append(lift)
    charts = lift_by_part("Top-decile cumulative lift over time", breakdowns, lifts, "dots")
    charts += auc_by_part("AUC over time", breakdowns, "dots")
    blocks.append(
        remark(
            "PSI compares each period's scores, with or without outcomes, with those of "
            f"{plain(stability.reference, 40)}. It is a warning only above both {SHIFTED} and its noise "
            "level."
        )
    )
    title = f"Periods by {plain(settings.period, 60)}"
    section = Section(
        "Periods",
        title,
        f"{study.in_sample}Each period's lift is against its own base rate.",
        (Charts(tuple(charts)), *blocks),
    )
    definition = (
        "PSI",
        "The sum of (new share − reference share) × ln(new / reference) over the reference period's bins.",
    )
    return Contribution([section], records, findings, definitions=[definition])


def _heat_map(breakdown: Breakdown, cutter: Cutter, folded: bool) -> Table:
    rates = np.full((len(breakdown.values), cutter.bins), np.nan)
    for row, counted in enumerate(breakdown.counted_parts):
        if counted is not None:
            weights = totals_within(breakdown.ranking, counted.tally.totals).weights
            curve = Curve(counts_of(counted.tally, Topic(""), weights))
            rates[row] = padded(Bins(curve, cutter, Topic("")).rate.value, cutter.bins)
    topic = breakdown.ranking.topic("Rate by period and bin")
    columns = [Column(breakdown.name.label, breakdown.name, breakdown.name.format)]
    for number, values in enumerate(rates.T, 1):
        rate = topic.typed(f"Bin {number}", values, breakdown.base_rate.format)
        columns.append(
            Column(rate.label, fixed(rate / breakdown.base_rate, breakdown.same_data), LIFT, shading="heat")
        )
    return Table(
        tuple(columns), sampled=True, title=breakdown.ranking.titled("Bin lift by period"), folded=folded
    )


def _heat_records(breakdown: Breakdown, heat: Table) -> Records:
    lifts = np.transpose([column.value for column in heat.columns[1:]])
    periods, bins = np.indices(lifts.shape).reshape(2, -1)
    columns = {
        "period": [breakdown.values[row] for row in periods],
        "bin": bins + 1,
        "bin_lift": lifts.ravel(),
    }
    return Records("period_bins", breakdown.ranking.keys, columns)


def _decay(study: Study, breakdown: Breakdown, stability: Stability) -> Iterator[LiveFinding]:
    """Two tests from the reference on: a downward trend, and the latest period against all before it."""
    start = breakdown.values.index(stability.reference)
    times = np.array(
        [time for time, top in enumerate(breakdown.lifts) if time >= start and np.isfinite(top.lift)]
    )
    if len(times) < 2:
        return
    lift, variance = np.array(
        [(breakdown.lifts[time].lift, breakdown.lifts[time].variance) for time in times]
    ).T
    size = np.array(
        [
            each.tally.effective(POSITIVES)
            for each in (breakdown.counted_parts[time] for time in times)
            if each
        ]
    )
    # One period's own variance shrinks with its lift, which would make every chance dip look certain.
    per_positive = np.average(variance * size, weights=size)
    critical = z_critical(DECAY_ALPHA / len(study.rankings))
    mean = np.average(lift, weights=size)
    for course in (times.astype(float), (times == times[-1]).astype(float)):
        centred = course - np.average(course, weights=size)
        information = float(np.sum(size * centred**2))
        slope = float(np.sum(size * centred * lift)) / information
        before, after = mean + slope * centred[[0, -1]]
        if z_score(slope, per_positive / information) < -critical and after < before * (1 - MATERIAL_DECAY):
            first, latest = (plain(breakdown.values[time], 40) for time in times[[0, -1]])
            text = (
                f"The top of the ranking is decaying: its top-decile lift went from {LIFT.show(lift[0])} "
                f"in {first} to {LIFT.show(lift[-1])} in {latest}, and the fall is more than chance "
                "explains."
            )
            yield found("drift", "warning", text, breakdown.ranking)
            return


def _one_class(breakdown: Breakdown) -> Iterator[LiveFinding]:
    """Such a period has no lift or AUC, so the other tests pass over it."""
    shares = np.array(breakdown.ranking.tally.totals) / sum(breakdown.ranking.tally.totals)
    odd = [
        plain(period, 40)
        for period, counted in zip(breakdown.values, breakdown.counted_parts, strict=True)
        if counted is not None
        for lacking, present, share in ((POSITIVES, NEGATIVES, shares[0]), (NEGATIVES, POSITIVES, shares[1]))
        if not counted.tally.total(lacking) and counted.tally.effective(present) * share >= 10
    ]
    if odd:
        text = (
            f"Every outcome is the same in {and_list(odd)}, which chance does not explain. If those outcomes "
            "are not in yet, leave their labels empty."
        )
        yield found("drift", "warning", text, breakdown.ranking)


def _shift(breakdown: Breakdown, stability: Stability) -> Iterator[LiveFinding]:
    psi = stability.psi.value
    shifted = np.flatnonzero((psi > SHIFTED) & (psi > stability.noise))
    if len(shifted):
        periods = and_list([plain(stability.periods[row], 40) for row in shifted])
        text = (
            f"The scores have shifted from those of {plain(stability.reference, 40)} in {periods} (PSI up "
            f"to {STATISTIC.show(psi[shifted].max())}). A fixed threshold now selects a different share."
        )
        yield found("drift", "warning", text, breakdown.ranking)
    if stability.smoothed:
        periods = and_list([plain(period, 40) for period in stability.smoothed])
        text = (
            f"A score band is empty in {periods}, so 0.5 was added to every band's count for the PSI there."
        )
        yield found("psi_smoothed", "note", text, breakdown.ranking)
