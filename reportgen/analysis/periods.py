"""How did each period do? Its results at the stop, its own ranking, and the shift of its scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from reportgen.analysis.checks.stability import Scores, scores_by
from reportgen.analysis.checks.tracks import Track, needed_of_part, track_of
from reportgen.analysis.checks.watching import watch
from reportgen.analysis.shared.breakdown import PART_ROWS, Breakdown, totals_within
from reportgen.analysis.shared.breakdown_plots import at_stop_by_part, auc_by_part, lift_by_part
from reportgen.analysis.shared.breakdown_stop import PartsAtStop, rows_to_count_at
from reportgen.analysis.shared.columns import labels
from reportgen.analysis.shared.contribution import Contribution, LiveFinding, found
from reportgen.analysis.shared.period_bins import heat_map, heat_records
from reportgen.analysis.shared.predictions import Fit, Measures
from reportgen.analysis.shared.stop_table import StopTable
from reportgen.counting.request import Request
from reportgen.counting.tally import ByClass, Sums
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import UNDEFINED, Expr, RowRange, Stack
from reportgen.formulas.formats import STATISTIC, for_counts, show_share
from reportgen.formulas.functions import fixed
from reportgen.formulas.text import and_list, plain
from reportgen.frozen import frozen
from reportgen.options.checks import CHECKS
from reportgen.report.blocks import Block, Charts, Table, remark
from reportgen.report.description import Section
from reportgen.report.records import Records
from reportgen.workings.cutting import Cutter
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

MOST_HEAT_BINS = 20


@frozen
class Periods:
    """One ranking, counted in each period."""

    breakdown: Breakdown
    cutter: Cutter  # of the heat map
    scores: Scores

    @classmethod
    def of(cls, study: Study, ranking: Ranking) -> "Periods":
        source, settings = study.source, study.settings
        names = [each.value for each in source.origin.scoring if each.facet == "period"]
        deciles = Cutter(10, weighted=bool(settings.weight or settings.base_rate))
        own = replace(deciles, bins=ranking.cutter.bins, bands=ranking.cutter.bands)
        cutter = own if own.bins <= MOST_HEAT_BINS else deciles
        thresholds = np.append(
            ranking.tally.scores[rows_to_count_at(study, ranking, len(names))], cutter.thresholds
        )

        def top(rows: Expr) -> float:
            return float(deciles.positions(rows)[0])

        def plan(sums: Sums) -> Request:
            rows = totals_within(ranking, ByClass.of(sums)).rows
            positions = np.append(cutter.positions(rows), top(rows))
            return replace(
                needed_of_part(ranking, sums), rows=PART_ROWS, positions=positions, thresholds=thresholds
            )

        counted = source.rank_parts(ranking.number, ranking.split, "period", plan)
        reference = source.roles.reference_period or source.first_period
        return cls(
            Breakdown(ranking, "period", names, [counted.get(name) for name in names], top),
            cutter,
            scores_by(study, ranking, "period", names, reference),
        )

    def fit(self, part: int, measures: Measures) -> Fit:
        counted, weights = self.breakdown.counted_parts[part], self.breakdown.ranking.weights
        assert counted is not None
        return Fit.of_bins(counted.tally, self.cutter.ends_in(counted.tally, weights), weights, measures)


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
    """The checks rest on the same counts, so their tracks come from here too."""
    periods = count(study)
    tracks = tracks_of(study, periods)
    at_stop = {ranking: PartsAtStop(study, each.breakdown) for ranking, each in periods.items()}
    results = StopTable(study, at_stop)
    blocks: list[Block] = [_results(study, results, tracks[study.lead]), results.remark]
    records, lifts = [], []
    for ranking, each in periods.items():
        lifts.append(each.breakdown.lift("Cumulative lift, top 10%", "top_decile_lift"))
        table, heat = (
            _own_ranking(study, each, lifts[-1]),
            heat_map(each.breakdown, each.cutter, folded=ranking is not study.lead),
        )
        blocks += [table, *_psi_remarks(each.scores), heat]
        records += [
            each.breakdown.records("periods"),
            Records.of_table("periods", ranking.keys, table),
            _with_changes(at_stop[ranking].records("periods"), tracks[ranking]),
            heat_records(each.breakdown, heat),
        ]
    breakdowns = [each.breakdown for each in periods.values()]
    charts = lift_by_part("Top-decile cumulative lift over time", breakdowns, lifts, "dots")
    charts += auc_by_part("AUC over time", breakdowns, "dots")
    if study.objective.priced.value:
        charts[:0] = [
            *at_stop_by_part(
                f"{results.profit.label} at the stop over time", results.lead, results.profit, "bars"
            ),
            *at_stop_by_part(
                f"{results.rate.label} at the stop over time", results.lead, results.rate, "dots"
            ),
        ]
    title = f"Periods by {plain(study.settings.period or '', 60)}"
    guide = f"{study.in_sample}What the stop gave in each period, and how well the ranking held there."
    section = Section("Periods", title, guide, (*blocks[:2], Charts(tuple(charts)), *blocks[2:]))
    findings = [finding for ranking, each in periods.items() for finding in _smoothed(ranking, each.scores)]
    return Contribution([section], records, findings), list(tracks.values())


def _is_comparable(track: Track) -> list[bool]:
    """Whether each period can be set beside the one before: both must have all their outcomes."""
    return [
        part > 0 and not (track.is_incomplete(part) or track.is_incomplete(part - 1))
        for part in range(len(track.parts))
    ]


def _with_changes(records: Records, track: Track) -> Records:
    rate = records.columns.get("bad_rate", records.columns["selected_rate"])
    changes = {
        key: np.where(_is_comparable(track), np.diff(figure, prepend=np.nan), np.nan)
        for key, figure in (("rate_change", rate), ("profit_change", records.columns["profit"]))
    }
    return replace(records, columns={**records.columns, **changes})


def _results(study: Study, results: StopTable, track: Track) -> Table:
    def change(figure: Column) -> Column:
        steps = [
            fixed(RowRange(figure, part) - RowRange(figure, part - 1), results.same_counts)
            if is_comparable
            else UNDEFINED
            for part, is_comparable in enumerate(_is_comparable(track))
        ]
        return Column("Change", Stack(steps), figure.format)

    notes = [
        " ".join(_notes(track, part, counted is not None))
        for part, counted in enumerate(results.lead.counted_parts)
    ]
    columns = (
        *results.columns,
        change(results.rate),
        results.profit,
        change(results.profit),
        *([labels("Note", notes)] if any(notes) else []),
    )
    title = f"{study.in_sample}At the stop, with the change from the period before"
    return Table(columns, results.totals, sampled=True, answers=(results.rate, results.profit), title=title)


def _notes(track: Track, part: int, has_outcomes: bool) -> Iterator[str]:
    if not np.isfinite(track.evidence["score_shift"].value[part]):
        yield "No scores."
        return
    if not has_outcomes:
        yield "No outcomes yet." if track.ranking.split is None else "No outcomes in the holdout."
    elif track.is_incomplete(part):
        yield f"Only {show_share(track.outcomes_in[part])} of outcomes are in."
    elif part == len(track.parts) - 1 and track.waiting_for_outcomes(part):
        yield "Are all outcomes in?"
    unscored = track.evidence.get("missing_scores")
    if unscored and unscored.beyond_noise[part] and unscored.change[part] >= CHECKS["missing_scores"].amber:
        yield f"{show_share(unscored.value[part])} have no score."


def _own_ranking(study: Study, periods: Periods, lift: tuple[Column, ...]) -> Table:
    breakdown, scores, ranking = periods.breakdown, periods.scores, periods.breakdown.ranking
    psi, same = scores.stability.column(ranking), breakdown.same_counts
    columns = (
        breakdown.name,
        breakdown.rows,
        breakdown.positives,
        breakdown.base_rate,
        *breakdown.auc,
        *lift,
        Column("Rows scored", fixed(scores.scored, same), for_counts(scores.scored), "rows_scored"),
        psi,
        Column("PSI noise level", fixed(scores.stability.noise, same), STATISTIC, "psi_noise"),
    )
    title = ranking.titled(f"{study.in_sample}Ranked within each period")
    return Table(
        columns, sampled=True, folded=ranking is not study.lead, answers=(breakdown.auc[0], psi), title=title
    )


def _psi_remarks(scores: Scores) -> Iterator[Block]:
    reference = plain(scores.stability.parts[scores.stability.base], 40)
    text = (
        "Each period's lift is against its own base rate. PSI compares its scores, with or without outcomes, "
        f"with those of {reference}."
    )
    yield remark(" ".join([text, *_smoothing(scores)]))


def _smoothing(scores: Scores) -> Iterator[str]:
    if smoothed := [plain(period, 40) for period in scores.stability.smoothed]:
        yield f"A score band is empty in {and_list(smoothed)}, so 0.5 was added to every band for its PSI."


def _smoothed(ranking: Ranking, scores: Scores) -> Iterator[LiveFinding]:
    for text in _smoothing(scores):
        yield replace(found("psi_smoothed", "note", text, ranking), on_summary=False)
