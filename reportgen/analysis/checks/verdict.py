"""Each check's latest status, and the one sentence that sums them up."""

from collections.abc import Iterator, Mapping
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
            CheckResult(track, check, each.latest)
            for check, each in track.evidence.items()
            if each.latest is not None
        ]
        self._topic = ranking.topic(f"Verdict of the checks by {track.over}")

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
    def has_drifted(self) -> Expr:
        return self._worst[0] > DRIFTS if self.latest and self.track.over != "split" else Constant(False)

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
        return self._topic.cell("Opening", say("{part} {state}", part=part, state=state), TEXT)

    @cached_property
    def sentence(self) -> Expr:
        if not self.latest:
            return Constant(
                f"There is no other {self.track.over} to compare with {self.track.name_of(0)} yet."
            )
        highest, first = self._worst
        causes = self._topic.typed("Cause", [self._cause(each) for each in self.latest], TEXT)
        failed = say("{opening}. {cause}", opening=self.opening, cause=look_up(causes, first))
        return fixed(when(highest > 0, failed, self._all_well), self.track.ranking.same_data, "the checks")

    def findings(self, is_shown: bool) -> Iterator[LiveFinding]:
        """`is_shown` says that the summary has the verdict, and so needs no finding to repeat it."""
        ranking, is_split = self.track.ranking, self.track.over == "split"
        raised = [each for each in self.latest if self.level_of(each).value >= AMBER]
        leading = raised and self.latest[int(self._worst[1].value) - 1]
        if self.has_drifted.value:
            drift = found(
                "drift", "warning", self.sentence.value, ranking, all_of(ranking.same_data, self.has_drifted)
            )
            yield replace(drift, on_summary=not is_shown)
        for each in raised:
            is_aside = is_split and each.check in OVERFIT_SAYS_IT
            is_said = each is leading and (is_shown or bool(self.has_drifted.value))
            holds = all_of(ranking.same_data, self.level_of(each) >= AMBER)
            text = self._cause(each) if each is leading or each.check == "rate_shift" else each.cause
            finding = found(each.check, "note" if is_aside else "warning", text, ranking, holds)
            yield replace(finding, on_summary=not (is_aside or is_said))

    def _shows_change(self, latest: CheckResult) -> bool:
        """Scores that were always off as probabilities have not drifted."""
        return latest.check != "miscalibrated" or bool(self.track.calibration_moved[latest.part])

    def _cause(self, latest: CheckResult) -> str:
        waiting = self.track.waiting_for_outcomes(latest.part) if WORDING[latest.check].needs_outcomes else ""
        return f"{latest.cause} {waiting}".strip()

    @property
    def _all_well(self) -> str:
        track, last = self.track, max(self.latest, key=lambda each: each.part)
        checks = "The check is" if len(self.latest) == 1 else f"All {len(self.latest)} checks are"
        sentences = [f"{checks} green: {last.now} shows no change from {last.then} that matters."]
        with_outcomes = [each.part for each in self.latest if WORDING[each.check].needs_outcomes]
        if track.over == "period" and track.outcomes_in[last.part] == 0:
            checked = f"up to {track.name_of(max(with_outcomes))}" if with_outcomes else "nowhere"
            sentences.append(f"Its outcomes are not in yet, so results are checked {checked}.")
        elif track.is_incomplete(last.part):
            sentences.append(f"Only {show_share(track.outcomes_in[last.part])} of its outcomes are in.")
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
