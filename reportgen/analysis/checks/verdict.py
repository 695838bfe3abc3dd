"""This module finds each check's latest status, and sums them up in one sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.checks.status import AMBER, RED, levels_of
from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.checks.wording import WORDING, CheckResult
from reportgen.analysis.shared.contribution import LiveFinding, found
from reportgen.formulas.formats import show_share
from reportgen.formulas.text import and_list
from reportgen.options.checks import Limits
from reportgen.workings.words import capital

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
        """Leave out the opening after a drift, because the headline has it already."""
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
