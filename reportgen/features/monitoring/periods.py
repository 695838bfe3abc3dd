"""Shows how each period did: its results at the cutoff, its own ranking, and the shift of its scores."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.core.deciles import Binning
from reportgen.core.ranking import Ranking
from reportgen.core.statistics import Rates
from reportgen.core.study import Study
from reportgen.core.tally import ByClass, Sums
from reportgen.core.thinning import Request
from reportgen.dataset import Floats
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
from reportgen.features.calibration import Fit, Measures
from reportgen.features.columns import labels, padded
from reportgen.features.contribution import Contribution, LiveFinding, found
from reportgen.features.monitoring.evidence import Scores, scores_by, watch
from reportgen.features.monitoring.tracks import Track, needed_of_part, track_of
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, STATISTIC, for_counts, show_share
from reportgen.formulas.functions import all_of, statistic
from reportgen.formulas.text import and_list, plain
from reportgen.options.parsing import CHECKS
from reportgen.report.blocks import Block, Charts, Records, Table, remark
from reportgen.report.description import Section

# The heat map of each bin's lift in each period


def heat_map(breakdown: Breakdown, binning: Binning, folded: bool) -> Table:
    ranking = breakdown.ranking
    rates = np.full((len(breakdown.values), binning.bins), np.nan)
    for row, counted in enumerate(breakdown.counted_parts):
        if counted is not None:
            edges = binning.ends_in(counted.tally, ranking.weights)
            rates[row] = padded(Rates.of_bins(counted.tally, edges, ranking.weights).rate, binning.bins)
    columns = [breakdown.name_again()]
    for number, values in enumerate(rates.T):
        label = (
            f"{'Decile' if binning.bins == 10 else 'Bin'} {number + 1}"
            if binning.bands is None
            else plain(binning.bands.names[number], 24)
        )
        lift = Constant(values) / breakdown.base_rate
        columns.append(Column(label, statistic(lift, breakdown.same_data), LIFT, shading="heat"))
    return Table(
        tuple(columns),
        sampled=True,
        title=ranking.titled(f"{ranking.bins.noun} lift by period"),
        folded=folded,
    )


def heat_records(breakdown: Breakdown, heat: Table) -> Records:
    lifts = np.transpose([column.value for column in heat.columns[1:]])
    periods, bins = np.indices(lifts.shape).reshape(2, -1)
    columns = {
        "period": [breakdown.values[row] for row in periods],
        "bin": bins + 1,
        "bin_lift": lifts.ravel(),
    }
    return Records("period_bins", breakdown.ranking.keys, columns)


# The Periods sheet

MOST_HEAT_BINS = 20


@dataclass(frozen=True)
class Periods:
    """This holds one ranking's counts in each period."""

    breakdown: Breakdown
    binning: Binning  # of the heat map
    scores: Scores

    @classmethod
    def of(cls, study: Study, ranking: Ranking) -> "Periods":
        source, settings = study.source, study.settings
        names = [each.value for each in source.origin.scoring if each.facet == "period"]
        deciles = Binning(10, weighted=bool(settings.weight or settings.base_rate))
        own = replace(deciles, bins=ranking.binning.bins, bands=ranking.binning.bands)
        binning = own if own.bins <= MOST_HEAT_BINS else deciles
        thresholds = np.append(
            ranking.tally.scores[rows_to_count_at(study, ranking, len(names))], binning.thresholds
        )

        def top(rows: Expr) -> float:
            return float(deciles.positions(rows)[0])

        def plan(sums: Sums) -> Request:
            rows = totals_within(ranking, ByClass.of(sums)).rows
            positions = np.append(binning.positions(rows), top(rows))
            return replace(
                needed_of_part(ranking, sums), rows=PART_ROWS, positions=positions, thresholds=thresholds
            )

        counted = source.rank_parts(ranking.number, ranking.split, "period", plan)
        reference = source.roles.reference_period or source.first_period
        return cls(
            Breakdown(ranking, "period", names, [counted.get(name) for name in names], top),
            binning,
            scores_by(study, ranking, "period", names, reference),
        )

    def fit(self, part: int, measures: Measures) -> Fit:
        counted, weights = self.breakdown.counted_parts[part], self.breakdown.ranking.weights
        assert counted is not None
        return Fit.of_bins(counted.tally, self.binning.ends_in(counted.tally, weights), weights, measures)


def count(study: Study) -> dict[Ranking, Periods]:
    return {ranking: Periods.of(study, ranking) for ranking in study.rankings}


def tracks_of(study: Study, periods: Mapping[Ranking, Periods]) -> dict[Ranking, Track]:
    watched = [
        watch(study, name, "period", periods[study.lead].scores.stability) for name in study.settings.watch
    ]
    return {
        ranking: track_of(
            study, "period", ranking, each.scores, each.breakdown.counted_parts, watched, each.fit
        )
        for ranking, each in periods.items()
    }


def analyse(study: Study) -> tuple[Contribution, list[Track]]:
    """Make the Periods sheet. The checks rest on the same counts, so their tracks are returned too."""
    periods = count(study)
    tracks = tracks_of(study, periods)
    at_cutoff = {ranking: PartsAtCutoff(study, each.breakdown) for ranking, each in periods.items()}
    results = CutoffTable(study, at_cutoff)
    blocks: list[Block] = [_results(study, results, tracks[study.lead]), results.remark]
    records, lifts = [], []
    for ranking, each in periods.items():
        lifts.append(each.breakdown.lift("Lift of the top 10%", "top_decile_lift"))
        table, heat = (
            _own_ranking(study, each, lifts[-1]),
            heat_map(each.breakdown, each.binning, folded=ranking is not study.lead),
        )
        blocks += [table, *_psi_remarks(each.scores), heat]
        records += [
            each.breakdown.records("periods"),
            Records.of_table("periods", ranking.keys, table),
            _with_changes(at_cutoff[ranking].records("periods"), tracks[ranking]),
            heat_records(each.breakdown, heat),
        ]
    breakdowns = [each.breakdown for each in periods.values()]
    charts = lift_by_part("Top 10% lift over time", breakdowns, lifts, "dots")
    charts += auc_by_part("AUC over time", breakdowns, "dots")
    if study.objective.priced.value:
        charts[:0] = [
            *at_cutoff_by_part(
                f"{results.profit.label} at the cutoff over time", results.lead, results.profit, "bars"
            ),
            *at_cutoff_by_part(
                f"{results.rate.label} at the cutoff over time", results.lead, results.rate, "dots"
            ),
        ]
    title = f"Periods by {plain(study.settings.period or '', 60)}"
    guide = "This shows what the cutoff gave in each period, and how well the ranking worked."
    section = Section("Periods", title, guide, (*blocks[:2], Charts(tuple(charts)), *blocks[2:]))
    findings = [finding for ranking, each in periods.items() for finding in _smoothed(ranking, each.scores)]
    return Contribution([section], records, findings), list(tracks.values())


def _is_comparable(track: Track) -> list[bool]:
    """Return whether each period can be compared with the one before. Both need all their outcomes."""
    return [
        part > 0 and not (track.is_incomplete(part) or track.is_incomplete(part - 1))
        for part in range(len(track.parts))
    ]


def _changes(figure: Any, track: Track) -> Floats:
    return np.where(_is_comparable(track), np.diff(figure, prepend=np.nan), np.nan)


def _with_changes(records: Records, track: Track) -> Records:
    rate = records.columns.get("bad_rate", records.columns["selected_rate"])
    changes = {
        "rate_change": _changes(rate, track),
        "profit_change": _changes(records.columns["profit"], track),
    }
    return replace(records, columns={**records.columns, **changes})


def _results(study: Study, results: CutoffTable, track: Track) -> Table:
    same = all_of(study.lead.same_decision, *([study.is_picked(study.lead)] if study.choice else []))

    def change(figure: Column) -> Column:
        # A formula would have to read the row above, which is another period once the table is sorted.
        values = statistic(_changes(figure.value, track), same)
        return Column(f"Change in {figure.label.lower()}", values, figure.format)

    notes = [
        " ".join(_notes(study, track, part, counted is not None))
        for part, counted in enumerate(results.lead.counted_parts)
    ]
    columns = (
        *results.columns,
        change(results.rate),
        results.profit,
        change(results.profit),
        *([labels("Note", notes)] if any(notes) else []),
    )
    title = "Results at the cutoff, with the change from the period before"
    return Table(columns, results.totals, sampled=True, answers=(results.rate, results.profit), title=title)


def _notes(study: Study, track: Track, part: int, has_outcomes: bool) -> Iterator[str]:
    if not np.isfinite(track.evidence["score_shift"].value[part]):
        yield "No scores."
        return
    if track.parts[part] in study.source.origin.young_periods:
        yield f"Left out: only {show_share(track.outcomes_in[part])} of outcomes are in."
    elif not has_outcomes:
        yield "No outcomes yet." if track.ranking.split is None else "No outcomes in the holdout."
    elif track.is_incomplete(part):
        yield f"Only {show_share(track.outcomes_in[part])} of outcomes are in."
    elif part == len(track.parts) - 1 and track.waiting_for_outcomes(part):
        yield "Some outcomes may not be in yet."
    unscored = track.evidence.get("missing_scores")
    if unscored and unscored.beyond_noise[part] and unscored.change[part] >= CHECKS["missing_scores"].amber:
        yield f"{show_share(unscored.value[part])} have no score."


def _own_ranking(study: Study, periods: Periods, lift: tuple[Column, ...]) -> Table:
    breakdown, scores, ranking = periods.breakdown, periods.scores, periods.breakdown.ranking
    same = breakdown.same_counts
    psi = Column("Shift of the scores (PSI)", statistic(scores.stability.index, same), STATISTIC, "psi")
    columns = (
        breakdown.name,
        breakdown.rows,
        breakdown.positives,
        breakdown.base_rate,
        *breakdown.auc,
        *lift,
        Column("Rows scored", statistic(scores.scored, same), for_counts(scores.scored), "rows_scored"),
        psi,
        Column(
            "Shift that chance could cause", statistic(scores.stability.noise, same), STATISTIC, "psi_noise"
        ),
    )
    title = ranking.titled("Each period ranked by itself")
    return Table(
        columns, sampled=True, folded=ranking is not study.lead, answers=(breakdown.auc[0], psi), title=title
    )


def _psi_remarks(scores: Scores) -> Iterator[Block]:
    reference = plain(scores.stability.parts[scores.stability.base], 40)
    text = (
        "A lift of 3 means that a period's top rows did three times as well as that period's average. The "
        f"shift (PSI) compares all its scores with those of {reference}: 0 is no shift, and 0.25 is large."
    )
    yield remark(" ".join([text, *_smoothing(scores)]))


def _smoothing(scores: Scores) -> Iterator[str]:
    if smoothed := [plain(period, 40) for period in scores.stability.smoothed]:
        yield (
            f"Some ranges of scores have no rows in {and_list(smoothed)}, so the shift of the scores (PSI) "
            "is only approximate there."
        )


def _smoothed(ranking: Ranking, scores: Scores) -> Iterator[LiveFinding]:
    for text in _smoothing(scores):
        yield replace(found("psi_smoothed", "note", text, ranking), on_summary=False)
