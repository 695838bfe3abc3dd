"""Turns each check green, amber or red, and words the result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.inputs import Words, capital
from reportgen.dataset import Floats, Integers
from reportgen.features.contribution import LiveFinding, found
from reportgen.features.monitoring.evidence import Evidence, worst_columns
from reportgen.features.monitoring.tracks import Track
from reportgen.formulas.cells import Cell, Entry
from reportgen.formulas.expression import Typed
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
from reportgen.formulas.text import and_list, bin_numbers, plain
from reportgen.options.parsing import NOISE_TAIL, Limits

# The name and the wording of each check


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


# A check is green, amber or red, by how its evidence compares with its two limits.

GREEN, AMBER, RED = range(3)
STATUSES = ("green", "amber", "red")


def real_change(evidence: Evidence) -> Floats:
    """Return each change for the worse that chance does not explain, and NaN in place of the others."""
    return np.where(evidence.beyond_noise & (evidence.change > 0), evidence.change, np.nan)


def levels_of(evidence: Evidence, limits: Limits) -> Integers:
    """Return GREEN, AMBER or RED for each part. A part that cannot be judged gets GREEN."""
    change = real_change(evidence)
    return np.select([change >= limits.red, change >= limits.amber], [RED, AMBER], GREEN)


def limit_cells(check: str, limits: Limits) -> tuple[Cell, Cell]:
    """Make the two cells in which a reader can type a check's amber and red limits."""
    words = WORDING[check]

    def cell(colour: str, limit: float, note: str = "") -> Cell:
        label, entry = f"{words.title}: {colour} from", Entry("Type a number of 0 or more.")
        return Cell(label, Typed(limit), words.limit_format, entry=entry, name=f"{colour}_{check}", note=note)

    return cell("amber", limits.amber, words.limit), cell("red", limits.red)


# The latest status of each check, and one sentence about them all

# The decision rests on the holdout, and `overfit` warns when that is weaker, so there these are only notes.
NOTES_FOR_THE_HOLDOUT = ("ranking_decay", "stop_decay", "volume_shift")


class Verdict:
    """A verdict holds the statuses of one ranking's checks, at the limits that the run was given."""

    def __init__(self, track: Track, limits: Mapping[str, Limits]) -> None:
        self.track, self.limits = track, limits
        self.levels = {check: levels_of(each, limits[check]) for check, each in track.evidence.items()}
        self.latest = [
            CheckResult(track, check, self._deciding_part(check))
            for check, each in track.evidence.items()
            if each.judged
        ]
        self.raised = [each for each in self.latest if self.level_of(each) >= AMBER]
        self.worst = max(self.raised, key=self._severity_of, default=None)

    def _deciding_part(self, check: str) -> int:
        """Choose the worst split, or the last period unless it is too small to clear an earlier alarm."""
        track, evidence, levels = self.track, self.track.evidence[check], self.levels[check]
        parts = evidence.judged
        if track.over == "split":
            return max(
                reversed(parts), key=lambda part: (levels[part], levels[part] and evidence.change[part])
            )
        deciding = parts[0]
        for part in parts[1:]:
            would_clear = levels[deciding] >= max(levels[part], AMBER)
            if not (would_clear and evidence.is_too_small(part, to_overrule=deciding)):
                deciding = part
        return deciding

    def level_of(self, result: CheckResult) -> int:
        return int(self.levels[result.check][result.part])

    def _severity_of(self, result: CheckResult) -> tuple[bool, int]:
        """Rank any change above a fault that was always there, and then red above amber."""
        return self._shows_change(result), self.level_of(result)

    @property
    def severity(self) -> tuple[bool, int]:
        """Return a key by which the worse of two verdicts sorts later."""
        return self._severity_of(self.worst) if self.worst else (False, 0)

    @property
    def has_drifted(self) -> bool:
        return self.severity[0] and self.track.over != "split"

    @property
    def opening(self) -> str:
        """Start the sentence of a verdict that is not green, as in "June fails its checks"."""
        assert self.worst is not None
        has_changed, level = self.severity
        # A period keeps its own spelling.
        part = self.worst.now if self.track.over == "period" else capital(self.worst.now)
        if not has_changed:
            return f"{part} shows no new problem"
        state = "fails its checks" if level == RED else "needs a closer look"
        return f"{part} {state}{' against the earlier report' if self.track.over == 'run' else ''}"

    @property
    def sentence(self) -> str:
        if not self.latest:
            return f"There is no other {self.track.over} to compare with {self.track.name_of(0)} yet."
        return f"{self.opening}. {self._cause(self.worst)}" if self.worst else self._all_well

    @property
    def under_the_headline(self) -> str:
        """Word the verdict. After a drift its opening is left out, because the headline has it."""
        return self._cause(self.worst) if self.worst and self.has_drifted else self.sentence

    def findings(self, is_shown: bool, after: Sequence["Verdict"] = ()) -> Iterator[LiveFinding]:
        """Raise a finding for each check that is not green.

        `is_shown` says that the summary has the verdict, and so needs no finding to repeat it. `after` are
        the worse verdicts on this ranking. What they have raised is not raised again.
        """
        ranking, is_split = self.track.ranking, self.track.over == "split"
        said = {each.check for verdict in after for each in verdict.raised}
        if self.has_drifted and not after:
            yield replace(found("drift", "warning", self.sentence, ranking), on_summary=not is_shown)
        for each in (each for each in self.raised if each.check not in said):
            is_leading = each is self.worst and not after
            is_holdout = is_split and each.part == len(self.track.parts) - 1
            is_aside = is_holdout and each.check in NOTES_FOR_THE_HOLDOUT
            is_quoted = is_leading and self.has_drifted
            is_said = is_quoted or (is_leading and is_shown)
            finding = found(
                each.check, "note" if is_aside else "warning", self._cause(each, is_leading), ranking
            )
            yield replace(finding, on_summary=not (is_aside or is_said), is_quoted=is_quoted)

    def _shows_change(self, result: CheckResult) -> bool:
        """Return False for scores that were always off as probabilities, since they have not drifted."""
        may_be_standing = result.check == "miscalibrated" and self.track.over != "split"
        return not may_be_standing or bool(self.track.calibration_moved[result.part])

    def _cause(self, result: CheckResult, is_leading: bool = True) -> str:
        """Say what went wrong. The leading cause also says why a later period does not decide."""
        track, sentences = self.track, [result.cause]
        needs_outcomes = WORDING[result.check].needs_outcomes
        if needs_outcomes and (is_leading or result.check == "rate_shift"):
            sentences.append(track.waiting_for_outcomes(result.part))
        if is_leading:
            sentences.append(track.why_not_the_newest(result.part, needs_outcomes))
        return " ".join(filter(None, sentences))

    @property
    def _all_well(self) -> str:
        track, last = self.track, max(self.latest, key=lambda each: each.part)
        checks = "The check is" if len(self.latest) == 1 else f"All {len(self.latest)} checks are"
        now = (
            "no split shows an" if track.over == "split" and len(track.parts) > 2 else f"{last.now} shows no"
        )
        sentences = [f"{checks} green: {now} important change from {last.then}."]
        with_outcomes = [each.part for each in self.latest if WORDING[each.check].needs_outcomes]
        if note := track.why_not_the_newest(max(with_outcomes, default=track.base)):
            sentences.append(note)
        elif track.is_incomplete(last.part):
            share = show_share(track.outcomes_in[last.part])
            sentences.append(f"Only {share} of the outcomes of {last.now} are in.")
        if any(each.change >= self.limits[each.check].red for each in self.latest):
            sentences.append("With so little data, though, even a large change can be chance.")
        return " ".join(sentences)

    @property
    def earlier_faults(self) -> str:
        """Name the earlier periods that are not green, which no finding does."""
        track, latest = self.track, {each.check: each.part for each in self.latest}
        parts = {
            part
            for check, levels in self.levels.items()
            for part in np.flatnonzero(levels >= AMBER).tolist()
            if part < latest.get(check, 0) and self._shows_change(CheckResult(track, check, part))
        }
        if not parts or track.over != "period":
            return ""
        names = and_list([track.name_of(part) for part in sorted(parts, reverse=True)])
        return f"Before that, not every check was green in {names}."
