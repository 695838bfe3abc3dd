"""A track follows one ranking over periods, splits or runs, with the evidence of every check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from reportgen.analysis import amount_gini
from reportgen.analysis.checks import evidence
from reportgen.analysis.checks.evidence import Evidence
from reportgen.analysis.checks.stability import Scores
from reportgen.analysis.checks.watching import Watched, input_shift, shift
from reportgen.analysis.shared.predictions import Fit, Measures, are_probabilities, measures_to_judge
from reportgen.counting.request import Request
from reportgen.counting.significance import Rates
from reportgen.counting.source import TallyAndStatistics
from reportgen.counting.tally import NEGATIVES, Sums
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import plain
from reportgen.options.checks import CHECKS, NOISE_TAIL
from reportgen.sample import NEARLY_ALL, Flags, Floats, Scoring
from reportgen.workings.ranking import Ranking, gini_of
from reportgen.workings.study import Study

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
    if amount_gini.applies(study):
        splits = {each.split: each for each in study.every_ranking if each.number == ranking.number}
        found["ranking_decay"] = evidence.amount_decay(
            *amount_gini.amount_gini([splits[part] for part in parts]), scores.stability.rows, start, tail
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
