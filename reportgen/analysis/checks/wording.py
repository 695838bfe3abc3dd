"""What each check is called, and how it says what it found."""

from collections.abc import Callable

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
from reportgen.frozen import frozen
from reportgen.options.checks import NOISE_TAIL
from reportgen.workings.words import Words


@frozen
class CheckResult:
    """One check's result in one part, with the names that a sentence needs."""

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
    def bins_off(self) -> str:
        """For calibration: the bins at fault, or nothing where the gap in all says it."""
        fit = self.track.fits[self.part]
        return "" if fit is None or fit.is_off_in_all(NOISE_TAIL) else bin_numbers(fit.off)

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


def _worse(found: CheckResult) -> str:
    return "weaker" if found.track.over == "split" else "decaying"


def _ranking(found: CheckResult) -> str:
    state = _worse(found)
    return (
        f"The ranking is {state}: its Gini, a measure of how well it sorts, fell {found.course(LIFT.show)}."
    )


def _stop(found: CheckResult) -> str:
    return (
        f"The top of the ranking is {_worse(found)}: the share of "
        f"{found.words.positives} that it holds fell {found.course(show_share)}."
    )


def _rate(found: CheckResult) -> str:
    moved = "rose" if found.value > found.reference else "fell"
    course = f"share of {found.words.positives} {moved} {found.course(show_share)}"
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
            f"The scores in {found.now} are off as probabilities in {found.bins_off}: in bin {widest + 1} "
            f"they expect {show_count(fit.by_bin.expected[widest])} {found.words.positives}, and there are "
            f"{show_count(fit.by_bin.observed[widest])}."
        )
    return (
        f"The scores are too {'low' if found.value > found.reference else 'high'} as probabilities: "
        f"they expect {show_count(found.reference)} {found.words.positives} in {found.now}, and there are "
        f"{show_count(found.value)}."
    )


@frozen
class Wording:
    title: str
    figure: str
    format: Format
    limit: str  # what its limits are limits of
    limit_format: Format
    cause: Callable[[CheckResult], str]
    needs_outcomes: bool = True


WORDING = {
    "missing_scores": Wording(
        "Missing scores",
        "Share with no score",
        PERCENT,
        "The rise in that share, in points.",
        WHOLE_PERCENT,
        _missing,
        False,
    ),
    "ranking_decay": Wording(
        "Ranking",
        "Gini",
        STATISTIC,
        "The fall in Gini, as a share of the reference's.",
        WHOLE_PERCENT,
        _ranking,
    ),
    "stop_decay": Wording(
        "Top of the ranking",
        "TPR at a fixed FPR",
        PERCENT,
        "The fall in TPR, as a share of the reference's.",
        WHOLE_PERCENT,
        _stop,
    ),
    "rate_shift": Wording(
        "Base rate",
        "Base rate",
        Format(2, percent=True),
        "The rise or fall, as a share of the reference's.",
        WHOLE_PERCENT,
        _rate,
    ),
    "input_shift": Wording(
        "Inputs", "Highest CSI", STATISTIC, "The CSI of any watched column.", LIFT, _input, False
    ),
    "score_shift": Wording("Scores", "PSI", STATISTIC, "The PSI.", LIFT, _scores, False),
    "miscalibrated": Wording(
        "Calibration",
        "Observed positives",
        ONE_DECIMAL,
        "Observed less expected, in all or in the bins that are off, as a share of expected.",
        WHOLE_PERCENT,
        _calibration,
    ),
}
