"""This module names each check, and puts what it found into words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.checks.watching import worst_columns
from reportgen.formulas.formats import (
    LIFT,
    ONE_DECIMAL,
    PERCENT,
    STATISTIC,
    WHOLE_PERCENT,
    Format,
    show_count,
    show_share,
)
from reportgen.formulas.text import bin_numbers, plain
from reportgen.options.checks import NOISE_TAIL
from reportgen.workings.words import Words


@dataclass(frozen=True)
class CheckResult:
    """This is one check's result in one part, with the names that a sentence needs."""

    track: Track
    check: str
    part: int

    @property
    def value(self) -> float:
        return float(self.track.evidence[self.check].value[self.part])

    @property
    def reference(self) -> float:
        return float(self.track.evidence[self.check].reference[self.part])

    @property
    def change(self) -> float:
        return float(self.track.evidence[self.check].change[self.part])

    @property
    def rose_or_fell(self) -> str:
        return "rose" if self.value > self.reference else "fell"

    @property
    def now(self) -> str:
        return self.track.name_of(self.part)

    @property
    def then(self) -> str:
        return self.track.name_of(self.track.evidence[self.check].base)

    @property
    def words(self) -> Words:
        return self.track.ranking.words

    def course(self, show: Callable[[float], str]) -> str:
        return f"from {show(self.reference)} in {self.then} to {show(self.value)} in {self.now}"

    @property
    def bin_noun(self) -> str:
        fit = self.track.fits[self.part]
        return "decile" if fit and len(fit.off) == 10 and self.track.ranking.binning.bands is None else "bin"

    @property
    def bins_off(self) -> str:
        """Name the bins whose probabilities are off, unless the overall gap tells the whole story."""
        fit = self.track.fits[self.part]
        if fit is None or fit.is_off_in_all(NOISE_TAIL):
            return ""
        return bin_numbers(fit.off).replace("bin", self.bin_noun)

    @property
    def cause(self) -> str:
        return WORDING[self.check].cause(self)


def _missing(found: CheckResult) -> str:
    before = (
        f", against {show_share(found.reference)} in {found.then}" if np.isfinite(found.reference) else ""
    )
    return (
        f"Scores are missing for {show_share(found.value)} of the {found.words.rows} in {found.now}{before}."
    )


def _ranking(found: CheckResult) -> str:
    return (
        f"The ranking {_is_worse(found)} at putting the {found.words.positives} first. Its Gini, where 0 is "
        f"random and 1 is perfect, fell {found.course(LIFT.show)}."
    )


def _is_worse(found: CheckResult) -> str:
    return "is weaker" if found.track.over == "split" else "has become worse"


def _top(found: CheckResult) -> str:
    """Name the point that is compared, since it is not the share of rows that the other tables show."""
    positives = found.words.positives
    return (
        f"The top of the ranking {_is_worse(found)}. By the time it has wrongly picked "
        f"{show_share(found.track.fpr)} of the {found.words.rows} that are not {positives}, it has reached "
        f"{show_share(found.value)} of the {positives} in {found.now}, against {show_share(found.reference)} "
        f"in {found.then}."
    )


def _volume(found: CheckResult) -> str:
    cutoff = "last time's cutoff" if found.track.over == "run" else "the same cutoff"
    return (
        f"At {cutoff}, the share of {found.words.rows} that are {found.track.ranking.objective.action.done} "
        f"{found.rose_or_fell} {found.course(show_share)}."
    )


def _rate(found: CheckResult) -> str:
    course = f"share of {found.words.positives} {found.rose_or_fell} {found.course(show_share)}"
    if found.value in (0, 1):
        return f"Every outcome is the same in {found.now}: the {course}."
    return f"The {course}."


def _input(found: CheckResult) -> str:
    watched = found.track.watched[worst_columns(found.track.watched)[found.part]]
    band = watched.moved_most(found.part)
    before, after = (show_share(watched.shares[part, band]) for part in (watched.stability.base, found.part))
    name = watched.bands[band]
    return (
        f"The input “{plain(watched.column, 40)}” has shifted: it is {name} for "
        f"{after} of the {found.words.rows} in {found.now}, against {before} in {found.then}."
    )


def _scores(found: CheckResult) -> str:
    return (
        f"The scores in {found.now} have shifted from those in {found.then}, so the same cutoff can select "
        f"a different share of the {found.words.rows}."
    )


def _calibration(found: CheckResult) -> str:
    if found.bins_off and (fit := found.track.fits[found.part]):
        widest = np.where(fit.off, np.abs(fit.gaps), 0).argmax()
        return (
            f"The scores in {found.now} are off as probabilities in {found.bins_off}: in {found.bin_noun} "
            f"{widest + 1} they predict {show_count(fit.by_bin.expected[widest])} {found.words.positives}, "
            f"and there are {show_count(fit.by_bin.observed[widest])}."
        )
    return (
        f"The scores are too {'low' if found.value > found.reference else 'high'} as probabilities: "
        f"they predict {show_count(found.reference)} {found.words.positives} in {found.now}, and there are "
        f"{show_count(found.value)}."
    )


@dataclass(frozen=True)
class Wording:
    title: str
    figure: str  # the name of what the check measures; {positives}, {rows} and {done} are filled in
    format: Format
    limit: str  # explains what its limits apply to
    limit_format: Format
    cause: Callable[[CheckResult], str]
    needs_outcomes: bool = True

    def figure_of(self, track: Track) -> str:
        words, action = track.ranking.words, track.ranking.objective.action
        return self.figure.format(positives=words.positives, rows=words.rows, done=action.done)


WORDING = {
    "missing_scores": Wording(
        "Missing scores",
        "Share with no score",
        PERCENT,
        "A rise from 2% to 7% with no score counts as 5%.",
        WHOLE_PERCENT,
        _missing,
        needs_outcomes=False,
    ),
    "ranking_decay": Wording(
        "Whole ranking",
        "Gini",
        STATISTIC,
        "A fall in Gini from 0.50 to 0.45 counts as 10%.",
        WHOLE_PERCENT,
        _ranking,
    ),
    "stop_decay": Wording(
        "Top of the ranking",
        "Share of {positives} reached",
        PERCENT,
        "A fall in the share reached from 50% to 45% counts as 10%.",
        WHOLE_PERCENT,
        _top,
    ),
    "rate_shift": Wording(
        "Overall rate",
        "Share of {positives}",
        Format(2, percent=True),
        "A move from 5% to 4% or to 6% counts as 20%.",
        WHOLE_PERCENT,
        _rate,
    ),
    "input_shift": Wording(
        "Inputs",
        "Largest shift of an input (CSI)",
        STATISTIC,
        "This applies to the input that has shifted most. 0 is no shift.",
        LIFT,
        _input,
        needs_outcomes=False,
    ),
    "score_shift": Wording(
        "Scores",
        "Shift of the scores (PSI)",
        STATISTIC,
        "This applies to the shift of the scores (PSI). 0 is no shift.",
        LIFT,
        _scores,
        needs_outcomes=False,
    ),
    "volume_shift": Wording(
        "Volume",
        "Share of {rows} {done}",
        PERCENT,
        "A move in the share that the cutoff selects from 10% to 8% or to 12% counts as 20%.",
        WHOLE_PERCENT,
        _volume,
        needs_outcomes=False,
    ),
    "miscalibrated": Wording(
        "Probabilities",
        "Actual {positives}",
        ONE_DECIMAL,
        "Finding 80 or 120 where the scores predict 100 counts as 20%.",
        WHOLE_PERCENT,
        _calibration,
    ),
}
