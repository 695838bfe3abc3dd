"""Each check's latest status, and the one sentence that sums them up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.analysis.checks.status import AMBER, RED, LiveLimits
from reportgen.analysis.checks.tracks import Track
from reportgen.analysis.checks.wording import WORDING, CheckResult
from reportgen.analysis.shared.contribution import LiveFinding, found
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr, RowRange, Stack
from reportgen.formulas.formats import TEXT, WHOLE, show_share
from reportgen.formulas.functions import all_of, find, fixed, is_about, largest, look_up, when
from reportgen.formulas.text import and_list, say
from reportgen.workings.words import capital

DRIFTS = RED  # is added to the level of a check that shows a change, so that it outranks a standing fault
OVERFIT_SAYS_IT = ("ranking_decay", "stop_decay")


class Verdict:
    def __init__(self, track: Track, limits: Mapping[str, LiveLimits]) -> None:
        self.track, self.limits, ranking = track, limits, track.ranking
        by_part = ranking.topic(f"Checks by {track.over}, latest first")
        self.levels = {
            check: limits[check].levels(
                by_part, WORDING[check].title, each.change[::-1], each.beyond_noise[::-1]
            )
            for check, each in track.evidence.items()
        }
        self.latest = [
            CheckResult(track, check, self._deciding_part(check))
            for check, each in track.evidence.items()
            if each.judged
        ]
        self._topic = ranking.topic(f"Verdict of the checks by {track.over}")

    def _deciding_part(self, check: str) -> int:
        """The last period, or the worst split. A small period cannot clear the fault of the one before."""
        track, evidence, levels = self.track, self.track.evidence[check], self.levels[check].value[::-1]
        parts = evidence.judged
        if track.over == "split":
            return max(
                reversed(parts), key=lambda part: (levels[part], levels[part] and evidence.change[part])
            )
        full = [part for part in parts if part not in track.small]
        if WORDING[check].needs_outcomes and full and levels[full[-1]] >= max(levels[parts[-1]], AMBER):
            return full[-1]
        return parts[-1]

    def level_of(self, latest: CheckResult) -> Expr:
        return RowRange(self.levels[latest.check], len(self.track.parts) - 1 - latest.part)

    @cached_property
    def _worst(self) -> tuple[Cell, Cell]:
        """The highest priority among the latest statuses, and the first check that has it."""
        priorities = [
            when(self.level_of(each) >= AMBER, self.level_of(each) + DRIFTS * self._shows_change(each), 0)
            for each in self.latest
        ]
        priority = self._topic.column("Priority", Stack(priorities), WHOLE)
        highest = self._topic.cell("Highest priority", largest(priority), WHOLE)
        return highest, self._topic.cell("First check that has it", find(highest, priority), WHOLE)

    @property
    def priority(self) -> Expr:
        """0 while all is green."""
        return self._worst[0] if self.latest else Constant(0)

    @property
    def has_drifted(self) -> Expr:
        return self.priority > DRIFTS if self.track.over != "split" else Constant(False)

    @cached_property
    def opening(self) -> Expr:
        """As in "June fails its checks"; for a verdict that is not green."""
        highest, first = self._worst
        # A period keeps its own spelling.
        where = [each.now if self.track.over == "period" else capital(each.now) for each in self.latest]
        part = look_up(self._topic.typed("Where", where, TEXT), first)
        state = when(
            highest > DRIFTS + AMBER,
            "fails its checks",
            when(highest > DRIFTS, "needs a closer look", "shows no drift"),
        )
        since = " against the earlier report" if self.track.over == "run" else ""
        return self._topic.cell(
            "Opening", say("{part} {state}{since}", part=part, state=state, since=since), TEXT
        )

    @cached_property
    def _worst_cause(self) -> Expr:
        causes = self._topic.typed("Cause", [self._cause(each) for each in self.latest], TEXT)
        return look_up(causes, self._worst[1])

    @cached_property
    def sentence(self) -> Expr:
        if not self.latest:
            return Constant(
                f"There is no other {self.track.over} to compare with {self.track.name_of(0)} yet."
            )
        failed = say("{opening}. {cause}", opening=self.opening, cause=self._worst_cause)
        return fixed(
            when(self.priority > 0, failed, self._all_well), self.track.ranking.same_data, "the checks"
        )

    @property
    def under_the_headline(self) -> Expr:
        """After a drift the headline has the opening already."""
        if not self.latest:
            return self.sentence
        return when(all_of(self.track.ranking.same_data, self.has_drifted), self._worst_cause, self.sentence)

    @property
    def raised(self) -> list[CheckResult]:
        return [each for each in self.latest if self.level_of(each).value >= AMBER]

    def findings(self, is_shown: bool, after: Sequence["Verdict"] = ()) -> Iterator[LiveFinding]:
        """`is_shown` says that the summary has the verdict, and so needs no finding to repeat it.

        `after` are the worse verdicts on this ranking. What they have raised is not raised again.
        """
        ranking, is_split = self.track.ranking, self.track.over == "split"
        said = {each.check for verdict in after for each in verdict.raised}
        leading = self.raised and not after and self.latest[int(self._worst[1].value) - 1]
        if self.has_drifted.value and not after:
            drift = found(
                "drift", "warning", self.sentence.value, ranking, all_of(ranking.same_data, self.has_drifted)
            )
            yield replace(drift, on_summary=not is_shown)
        for each in (each for each in self.raised if each.check not in said):
            is_aside = is_split and each.check in OVERFIT_SAYS_IT and each.part == len(self.track.parts) - 1
            is_quoted = each is leading and bool(self.has_drifted.value)
            is_said = is_quoted or (each is leading and is_shown)
            holds = all_of(ranking.same_data, self.level_of(each) >= AMBER)
            text = self._cause(each, is_leading=each is leading)
            finding = found(each.check, "note" if is_aside else "warning", text, ranking, holds)
            yield replace(finding, on_summary=not (is_aside or is_said), is_quoted=is_quoted)

    def _shows_change(self, latest: CheckResult) -> bool:
        """Scores that were always off as probabilities have not drifted."""
        may_be_standing = latest.check == "miscalibrated" and self.track.over != "split"
        return not may_be_standing or bool(self.track.calibration_moved[latest.part])

    def _cause(self, latest: CheckResult, is_leading: bool = True) -> str:
        """A word on outcomes that are still to come goes with the first cause, and with the base rate."""
        track, sentences = self.track, [latest.cause]
        if WORDING[latest.check].needs_outcomes and (is_leading or latest.check == "rate_shift"):
            sentences.append(track.waiting_for_outcomes(latest.part))
            sentences.append(track.why_not_the_newest(latest.part) if is_leading else "")
        return " ".join(filter(None, sentences))

    @property
    def _all_well(self) -> str:
        track, last = self.track, max(self.latest, key=lambda each: each.part)
        checks = "The check is" if len(self.latest) == 1 else f"All {len(self.latest)} checks are"
        now = "no split shows a" if track.over == "split" and len(track.parts) > 2 else f"{last.now} shows no"
        sentences = [f"{checks} green: {now} change from {last.then} that matters."]
        with_outcomes = [each.part for each in self.latest if WORDING[each.check].needs_outcomes]
        if note := track.why_not_the_newest(max(with_outcomes, default=track.base)):
            sentences.append(note)
        elif track.is_incomplete(last.part):
            share = show_share(track.outcomes_in[last.part])
            sentences.append(f"Only {share} of the outcomes of {last.now} are in.")
        if any(
            track.evidence[each.check].change[each.part] >= self.limits[each.check].red.value
            for each in self.latest
        ):
            sentences.append("With so little data, though, even a large change can be chance.")
        return " ".join(sentences)

    @property
    def earlier_faults(self) -> Expr | None:
        """Names the earlier periods that are not green, which no finding does."""
        track, latest = self.track, {each.check: each.part for each in self.latest}
        parts = {
            part
            for check, levels in self.levels.items()
            for part in np.flatnonzero(np.nan_to_num(levels.value[::-1]) >= AMBER).tolist()
            if part < latest.get(check, 0) and self._shows_change(CheckResult(track, check, part))
        }
        if not parts or track.over != "period":
            return None
        names = and_list([track.name_of(part) for part in sorted(parts, reverse=True)])
        cells = [cell for check in self.levels for cell in (self.limits[check].amber, self.limits[check].red)]
        same = all_of(track.ranking.same_data, *(is_about(cell, cell.value) for cell in cells))
        return when(same, f"Before that, not every check was green in {names}.", "")
