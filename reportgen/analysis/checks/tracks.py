"""One ranking followed over periods, splits or runs, with the evidence of every check that applies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from reportgen.analysis import amount_gini
from reportgen.analysis.checks import evidence
from reportgen.analysis.checks.evidence import Evidence
from reportgen.analysis.checks.stability import Scores
from reportgen.analysis.checks.watching import Watched, input_shift, shift
from reportgen.analysis.shared.predictions import are_probabilities, measures_to_judge
from reportgen.counting.request import Request
from reportgen.counting.significance import Rates
from reportgen.counting.source import Counted
from reportgen.counting.tally import NEGATIVES, Sums
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import plain
from reportgen.options.checks import CHECKS, NOISE_TAIL
from reportgen.sample import Flags, Floats
from reportgen.workings.quality import gini_of
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

Over = Literal["period", "split", "run"]
NEARLY_ALL = 0.95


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

    def name_of(self, part: int) -> str:
        """As a sentence names it."""
        if self.over == "run":
            return ("the earlier report", "this data")[part]
        if self.over == "split" and part in (self.base, len(self.parts) - 1):
            return "training" if part == self.base else "the holdout"
        return plain(self.parts[part], 40)

    def is_incomplete(self, part: int) -> bool:
        return bool(self.outcomes_in[part] < NEARLY_ALL * self.outcomes_in.max())

    def waiting_for_outcomes(self, part: int) -> str:
        """A word of caution for a part that may only look bad because it is young."""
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


def stop_fpr(ranking: Ranking) -> float:
    """A stop that selects nobody or everyone has no TPR to lose, so the chosen depth stands in."""
    assert ranking.curve.confusion is not None
    is_inside = 0 < ranking.stop.depth.value < 1 - 1e-9
    position = ranking.stop.position if is_inside else ranking.at_depth.position
    return float(position.read(ranking.curve.confusion.fpr).value)


def needed_of_part(ranking: Ranking, sums: Sums) -> Request:
    level = evidence.at_fpr(stop_fpr(ranking), sums[NEGATIVES])
    return Request(0, ranking.weights, levels=(level,), calibrates=are_probabilities(ranking))


def track_of(
    study: Study,
    over: Literal["period", "split"],
    ranking: Ranking,
    scores: Scores,
    counted: Sequence[Counted | None],
    watched: list[Watched],
) -> Track:
    """`counted` has each part's rows with outcomes, asked for with `needed_of_part`."""
    parts, start, tail = scores.stability.parts, scores.stability.base, NOISE_TAIL / len(study.rankings)
    tallies = [each.tally if each else None for each in counted]
    found = {"score_shift": shift(scores.stability)}
    if watched:
        found["input_shift"] = input_shift(watched)
    if ranking.model.score_column:
        found["missing_scores"] = evidence.missing_scores(_unscored(study, over, ranking, parts), start, tail)
    moved = np.zeros(len(parts), dtype=bool)
    if amount_gini.applies(study):
        splits = {each.split: each for each in study.every_ranking if each.number == ranking.number}
        found["ranking_decay"] = evidence.amount_decay(
            *amount_gini.amount_gini([splits[part] for part in parts]), start, tail
        )
    if study.has_responses:
        found |= _ranking_evidence(ranking, counted, start, tail)
        # Each split is corrected to the true base rate by itself, which leaves their rates nothing to say.
        if over == "period" or not study.settings.base_rate:
            found["rate_shift"] = evidence.rate_shift(tallies, ranking.weights, start, tail)
    if study.has_responses and are_probabilities(ranking) and (over == "period" or not study.settings.period):
        measures = measures_to_judge(ranking)
        usable = [each if each and measures[0] in each else None for each in tallies]
        if over == "split":  # training rows may be resampled, and the scores were fitted to them anyway
            usable = [*[None] * (len(parts) - 1), usable[-1]]
        found["miscalibrated"] = evidence.miscalibrated(usable, ranking.weights, measures, start, tail)
        moved = evidence.calibration_moved(found["miscalibrated"], usable, tail)
    labelled = np.array([sum(each.totals) if each else 0.0 for each in tallies])
    # Periods take their outcomes from the holdout alone, but their scores from every split.
    outcomes_in = (
        labelled / np.maximum(scores.scored, 1e-300) if ranking.split is None else np.ones(len(parts))
    )
    fpr = stop_fpr(ranking) if study.has_responses else np.nan
    return Track(over, ranking, parts, start, in_order(found), outcomes_in, fpr, watched, moved)


def _ranking_evidence(
    ranking: Ranking, counted: Sequence[Counted | None], start: int, tail: float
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
        "stop_decay": evidence.stop_decay(tallies, stop_fpr(ranking), ranking.counted.slices, start, tail),
    }


def in_order(found: Mapping[str, Evidence]) -> dict[str, Evidence]:
    return {
        check: found[check] for check in CHECKS if check in found and np.isfinite(found[check].change).any()
    }


def _unscored(study: Study, facet: str, ranking: Ranking, parts: Sequence[str]) -> Rates:
    scoring = {each.value: each for each in study.source.origin.scoring if each.facet == facet}
    cases = np.array([scoring[part].cases or np.nan for part in parts], dtype=float)
    unscored = [scoring[part].unscored.get(ranking.model.score_column or "", 0) for part in parts]
    return Rates(unscored / cases, cases)
