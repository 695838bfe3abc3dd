"""This module checks today's rows against the counts that an earlier report saved."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.checks import evidence
from reportgen.analysis.checks.cutoff import CutoffScores, inclusive
from reportgen.analysis.checks.stability import NOISE_TAIL as PSI_TAIL
from reportgen.analysis.checks.stability import Stability, in_rows
from reportgen.analysis.checks.tracks import Track, in_order, unscored_in
from reportgen.analysis.checks.watching import shift
from reportgen.analysis.overview.saved_counts import column_of, scale_of
from reportgen.counting.request import Request
from reportgen.counting.significance import Rates
from reportgen.counting.statistics import area_over_random
from reportgen.counting.tally import AS_COUNTED, NEGATIVES, POSITIVES, ByClass, Sums, Tally, squared
from reportgen.earlier import EarlierReport, SavedRanking
from reportgen.options.checks import NOISE_TAIL
from reportgen.sample import Floats, Scoring
from reportgen.workings.cutting import Binning
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

PARTS = ("earlier", "now")
MOSTLY = 0.8  # of today's rows must be in groups that the earlier report knew


@dataclass(frozen=True)
class Runs:
    saved: SavedRanking
    ranking: Ranking
    then: Tally
    cutoff: CutoffScores
    bands: Floats  # the earlier ranking's deciles
    now: Tally | None  # today's rows as counted, on the earlier scale; None where they have no place on it
    scoring: tuple[Scoring | None, Scoring]  # then and now

    @classmethod
    def of(cls, study: Study, earlier: EarlierReport) -> "Runs":
        today = {column_of(ranking): ranking for ranking in study.rankings}
        saved = next((each for each in earlier.rankings if each.score_column in today), earlier.rankings[0])
        ranking = today.get(saved.score_column, study.lead)
        high_is_best = saved.high_is_best
        running = {POSITIVES: saved.tp, NEGATIVES: saved.fp}
        sizes = ByClass(saved.effective_positives, saved.effective_negatives)
        then = _worth(
            Tally(saved.thresholds, np.append(saved.thresholds[1:], np.nan), running, high_is_best), sizes
        )
        cutoff = CutoffScores.of(then, AS_COUNTED, saved.selected, saved.cutoff)
        deciles = np.unique(then.locate(Binning(10, weighted=True).ends_in(then, AS_COUNTED)))
        bands = inclusive(then.scores[deciles[:-1]], high_is_best)
        now = None
        if saved.scale == scale_of(ranking) and study.groups is not None:
            now = _by_earlier_groups(study, earlier, then)
        elif saved.scale == scale_of(ranking):

            def plan(sums: Sums) -> Request:
                level = evidence.at_fpr(_fpr(then, cutoff), sums[NEGATIVES])
                return Request(0, thresholds=np.append(bands, cutoff.thresholds), levels=(level,))

            now = study.source.rank(ranking.number, ranking.split, plan).tally
        return cls(saved, ranking, then, cutoff, bands, now, (earlier.scoring, study.source.origin.overall))

    @property
    def gini(self) -> Floats:
        """Return the Gini then and now. If the earlier counts were edited, the first comes from them."""
        tp, fp = (self.then.running[measure] / self.then.total(measure) for measure in (POSITIVES, NEGATIVES))
        earlier = self.saved.gini if np.isfinite(self.saved.gini) else 2 * float(area_over_random(fp, tp))
        return np.array([earlier, self.ranking.quality.gini.value])

    def track(self) -> Track:
        ranking, then, tail = self.ranking, self.then, NOISE_TAIL
        now = _weighted(ranking.tally if self.now is None else self.now, ranking.weights)
        variance = 4 * np.array([self.saved.auc_variance, ranking.counted.statistics.auc_variance])
        found = {
            "ranking_decay": evidence.ranking_decay(self.gini, variance, (then, now), 0, tail),
            "rate_shift": evidence.rate_shift((then, now), AS_COUNTED, 0, tail),
        }
        if self.now is not None:
            stability = self._stability(now)
            found["score_shift"] = shift(stability)
            if 0 < self.saved.selected < then.contacts()[-1] * (1 - 1e-9):
                found["stop_decay"] = evidence.stop_decay((then, now), _fpr(then, self.cutoff), then, 0, tail)
                shares = np.array([self._share_selected(each) for each in (then, now)])
                found["volume_shift"] = evidence.volume_shift(Rates(shares, stability.rows), 0, tail)
        if ranking.model.score_column:
            found["missing_scores"] = self._missing_scores(ranking.model.score_column)
        outcomes_in = np.array([each.outcomes_in if each else 1.0 for each in self.scoring])
        return Track("run", ranking, PARTS, 0, in_order(found), outcomes_in, _fpr(then, self.cutoff))

    def _share_selected(self, tally: Tally) -> float:
        return sum(self.cutoff.within(tally, measure) for measure in (POSITIVES, NEGATIVES)) / sum(
            tally.totals
        )

    def _missing_scores(self, column: str) -> evidence.Evidence:
        """Compare the shares with no score. If the earlier report did not save its own, it counts as 0."""
        then, now = self.scoring
        parts = (then or replace(now, unscored={}), now)
        found = evidence.missing_scores(unscored_in(parts, (self.saved.score_column, column)), 0, NOISE_TAIL)
        unknown = np.array([np.nan, 0])
        if then is None:
            return replace(
                found,
                value=found.value + unknown,
                reference=np.full(2, np.nan),
                change=found.change + unknown,
            )
        return found

    def _stability(self, now: Tally) -> Stability:
        tallies = (self.then, now)
        running = [
            np.append(each.at(POSITIVES, self.bands) + each.at(NEGATIVES, self.bands), sum(each.totals))
            for each in tallies
        ]
        squares = [
            sum(each.total(squared(measure)) for measure in (POSITIVES, NEGATIVES)) for each in tallies
        ]
        effective = np.array([sum(each.totals) ** 2 for each in tallies]) / squares
        return Stability.of(list(PARTS), in_rows(np.diff(running, prepend=0.0), effective), 0, PSI_TAIL)


def _fpr(then: Tally, cutoff: CutoffScores) -> float:
    return cutoff.within(then, NEGATIVES) / then.total(NEGATIVES)


def _worth(tally: Tally, effective: ByClass) -> Tally:
    """Add the squares that make each class worth so many unweighted rows."""
    squares = {
        squared(measure): tally.running[measure] * tally.total(measure) / rows
        for measure, rows in zip((POSITIVES, NEGATIVES), effective, strict=True)
    }
    return replace(tally, running={**tally.running, **squares})


def _weighted(tally: Tally, weights: ByClass) -> Tally:
    """Adjust the counts to the true base rate, as the earlier report's were."""
    running = {
        measure: tally.running[measure] * by
        for measure, by in zip((POSITIVES, NEGATIVES), weights, strict=True)
    }
    return _worth(
        replace(tally, running=running), ByClass(tally.effective(POSITIVES), tally.effective(NEGATIVES))
    )


def _by_earlier_groups(study: Study, earlier: EarlierReport, then: Tally) -> Tally | None:
    """Put today's groups in the earlier order. A group that is new gets the earlier base rate."""
    assert study.groups is not None
    sums = study.groups.source.by_split[study.lead.split]
    rows = sums[POSITIVES] + sums[NEGATIVES]
    known = np.array([earlier.groups.get(name, np.nan) for name in study.groups.name.value[: len(rows)]])
    if rows[np.isfinite(known)].sum() < MOSTLY * rows.sum():
        return None
    falling, places = np.unique(
        -np.nan_to_num(known, nan=then.total(POSITIVES) / sum(then.totals)), return_inverse=True
    )
    running = {measure: np.cumsum(np.bincount(places, each), dtype=float) for measure, each in sums.items()}
    return Tally(-falling, np.append(-falling[1:], np.nan), running)
