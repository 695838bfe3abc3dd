"""Gathers the evidence for each check, over periods, over splits or against an earlier report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from reportgen.core.counting import TallyAndStatistics
from reportgen.core.deciles import Binning
from reportgen.core.group_counts import tally_of_groups
from reportgen.core.ranking import Ranking, gini_of
from reportgen.core.statistics import Rates, area_over_random
from reportgen.core.study import Study
from reportgen.core.tally import AS_COUNTED, NEGATIVES, POSITIVES, ByClass, Sums, Tally, squared
from reportgen.core.thinning import Request
from reportgen.dataset import NEARLY_ALL, Flags, Floats, Scoring
from reportgen.features import holdout
from reportgen.features.calibration import Fit, Measures, are_probabilities, measures_to_judge
from reportgen.features.monitoring import evidence
from reportgen.features.monitoring.evidence import NOISE_TAIL as PSI_TAIL
from reportgen.features.monitoring.evidence import (
    CutoffScores,
    Evidence,
    Scores,
    Stability,
    Watched,
    in_rows,
    inclusive,
    input_shift,
    scores_by,
    shift,
    watch,
)
from reportgen.features.monitoring.saved_counts import column_of, scale_of
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import plain
from reportgen.options.parsing import CHECKS, NOISE_TAIL
from reportgen.options.stored_names import EarlierReport, SavedRanking

# A track follows one ranking over periods, splits or runs, with the evidence of every check.

Over = Literal["period", "split", "run"]


@dataclass(frozen=True)
class Track:
    over: Over
    ranking: Ranking
    parts: Sequence[str]
    base: int  # the reference
    evidence: Mapping[str, Evidence]  # by check, in the order of CHECKS
    outcomes_in: Floats  # each part's share of scored rows that have an outcome
    fpr: float  # at which the top of the ranking is checked
    watched: Sequence[Watched] = ()
    calibration_moved: Flags = field(default_factory=lambda: np.zeros(0, dtype=bool))
    fits: Sequence[Fit | None] = ()

    def name_of(self, part: int) -> str:
        """Name a part as a sentence would."""
        if self.over == "run":
            return ("the earlier report", "this data")[part]
        if self.over == "split" and part in (self.base, len(self.parts) - 1):
            return "training" if part == self.base else "the holdout"
        name = plain(self.parts[part], 40)
        return f"the “{name}” split" if self.over == "split" else name

    def is_incomplete(self, part: int) -> bool:
        return bool(self.outcomes_in[part] < NEARLY_ALL * self.outcomes_in.max())

    def why_not_the_newest(self, part: int, needs_outcomes: bool = True) -> str:
        """Explain why the results are checked up to this part, and no further."""
        newest = len(self.parts) - 1
        if self.over != "period" or newest in (part, self.base):
            return ""
        name, share = self.name_of(newest), self.outcomes_in[newest]
        later = name if part in (newest - 1, self.base) else "the later periods"
        why = f"There are too few {'outcomes' if needs_outcomes else 'rows'} to judge in {later}"
        if needs_outcomes and self.is_incomplete(newest):
            why = f"{f'Only {show_share(share)}' if share else 'None'} of the outcomes of {name} are in"
        if part == self.base:
            return f"{why}, so its results are not checked."
        return f"{why}, so results are checked up to {self.name_of(part)}."

    def waiting_for_outcomes(self, part: int) -> str:
        """Add a word of caution for a part that may only look bad because some outcomes are missing."""
        if self.is_incomplete(part):
            return f"Only {show_share(self.outcomes_in[part])} of its outcomes are in, so this may change."
        rate = self.evidence.get("rate_shift")
        if (
            self.over != "split"
            and rate
            and rate.beyond_noise[part]
            and rate.value[part] < rate.reference[part]
        ):
            return "If its outcomes are not all in yet, that may be why."
        return ""


def _selects_some(ranking: Ranking) -> bool:
    return bool(0 < ranking.cutoff.depth.value < 1 - 1e-9)


def cutoff_fpr(ranking: Ranking) -> float:
    """Return the FPR at the cutoff. If that selects nobody or everyone, the chosen depth stands in."""
    assert ranking.curve.confusion is not None
    position = ranking.cutoff.position if _selects_some(ranking) else ranking.at_depth.position
    return float(position.read(ranking.curve.confusion.fpr).value)


def needed_of_part(ranking: Ranking, sums: Sums) -> Request:
    level = evidence.at_fpr(cutoff_fpr(ranking), sums[NEGATIVES])
    return Request(0, ranking.weights, levels=(level,), calibrates=are_probabilities(ranking))


def track_of(
    study: Study,
    over: Literal["period", "split"],
    ranking: Ranking,
    scores: Scores,
    counted: Sequence[TallyAndStatistics | None],
    watched: list[Watched],
    fit: Callable[[int, Measures], Fit | None],
) -> Track:
    """Run every check that applies. `counted` has each part's rows, as `needed_of_part` asks for them."""
    parts, start, tail = scores.stability.parts, scores.stability.base, NOISE_TAIL / len(study.rankings)
    by_name = {each.value: each for each in study.source.origin.scoring if each.facet == over}
    scoring = [by_name[part] for part in parts]
    outcomes_in = np.array([each.outcomes_in for each in scoring])
    if over == "split":
        tail /= len(parts) - 1
    tallies = [each.tally if each else None for each in counted]
    found = {"score_shift": shift(scores.stability)}
    if _selects_some(ranking):
        found["volume_shift"] = evidence.volume_shift(scores.selected, start, tail)
    if watched:
        found["input_shift"] = input_shift(watched)
    if ranking.model.score_column:
        found["missing_scores"] = evidence.missing_scores(
            unscored_in(scoring, [ranking.model.score_column] * len(parts)), start, tail
        )
    moved = np.zeros(len(parts), dtype=bool)
    fits: list[Fit | None] = []
    if holdout.applies(study):
        splits = {each.split: each for each in study.every_ranking if each.number == ranking.number}
        found["ranking_decay"] = evidence.amount_decay(
            *holdout.amount_gini([splits[part] for part in parts]), scores.stability.rows, start, tail
        )
    if not study.has_responses:
        return Track(over, ranking, parts, start, in_order(found), outcomes_in, np.nan, watched, moved)
    found |= _ranking_evidence(ranking, counted, start, tail)
    # Each split is corrected to the true base rate by itself, which leaves their rates nothing to say.
    if over == "period" or not study.settings.base_rate:
        found["rate_shift"] = evidence.rate_shift(tallies, ranking.weights, start, tail)
    if are_probabilities(ranking) and (over == "period" or not study.settings.period):
        measures = measures_to_judge(ranking)
        fits = [
            fit(part, measures) if each and measures[0] in each else None for part, each in enumerate(tallies)
        ]
        found["miscalibrated"] = evidence.miscalibrated(fits, tallies, start, tail)
        moved = evidence.calibration_moved(found["miscalibrated"], tallies, tail)
    fpr = cutoff_fpr(ranking)
    return Track(over, ranking, parts, start, in_order(found), outcomes_in, fpr, watched, moved, fits)


def _ranking_evidence(
    ranking: Ranking, counted: Sequence[TallyAndStatistics | None], start: int, tail: float
) -> dict[str, Evidence]:
    tallies = [each.tally if each else None for each in counted]
    auc, variance = np.transpose(
        [
            (each.statistics.auc, each.statistics.auc_variance) if each else (np.nan, np.nan)
            for each in counted
        ]
    )
    return {
        "ranking_decay": evidence.ranking_decay(
            gini_of(Constant(auc)).value, 4 * variance, tallies, start, tail
        ),
        "stop_decay": evidence.stop_decay(tallies, cutoff_fpr(ranking), ranking.counted.slices, start, tail),
    }


def in_order(found: Mapping[str, Evidence]) -> dict[str, Evidence]:
    return {
        check: found[check] for check in CHECKS if check in found and np.isfinite(found[check].change).any()
    }


def unscored_in(parts: Sequence[Scoring], columns: Sequence[str]) -> Rates:
    """Return each part's share of cases with nothing in its score column."""
    cases = np.array([each.cases or np.nan for each in parts], dtype=float)
    unscored = [each.unscored.get(column, 0) for each, column in zip(parts, columns, strict=True)]
    return Rates(unscored / cases, cases)


# Checking the other splits against the training rows


def tracks(study: Study) -> list[Track]:
    source, roles = study.source, study.source.roles
    parts = sorted(source.splits, key=lambda split: (split != roles.training) + (split == roles.holdout))

    def counted(ranking: Ranking) -> list[TallyAndStatistics | None]:
        if not study.has_responses:
            return [None] * len(parts)
        return [source.rank(ranking.number, split, partial(needed_of_part, ranking)) for split in parts]

    def fit(ranking: Ranking, part: int, measures: Measures) -> Fit | None:
        """Skip the training rows, which may be resampled, and to which the scores were fitted anyway."""
        splits = {each.split: each for each in study.every_ranking if each.number == ranking.number}
        own = splits[parts[part]]
        return Fit.of(own, measures) if part and measures[0] in own.tally else None

    scores = {ranking: scores_by(study, ranking, "split", parts, parts[0]) for ranking in study.rankings}
    watched = [watch(study, name, "split", scores[study.lead].stability) for name in study.settings.watch]
    return [
        track_of(study, "split", ranking, each, counted(ranking), watched, partial(fit, ranking))
        for ranking, each in scores.items()
    ]


# Checking today's rows against the counts that an earlier report saved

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
    """Put today's groups in the earlier order. A group that is new counts as an average one."""
    assert study.groups is not None
    sums = study.groups.source.by_split[study.lead.split]
    rows = sums[POSITIVES] + sums[NEGATIVES]
    known = np.array([earlier.groups.get(name, np.nan) for name in study.groups.name.value[: len(rows)]])
    unseen = (
        then.total(POSITIVES) / sum(then.totals) if study.groups.measure.is_rate else study.groups.scores[-1]
    )
    if rows[np.isfinite(known)].sum() < MOSTLY * rows.sum():
        return None
    return tally_of_groups(np.nan_to_num(known, nan=unseen), sums)
