"""Which readings of a table to believe."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from reportgen.frozen import frozen
from reportgen.reading.plan import Wanted
from reportgen.reading.totals.marks import Marks
from reportgen.reading.totals.pivots import guesses, pivots, tried
from reportgen.reading.totals.rollups import blocks, rollups
from reportgen.reading.totals.sums import UNLIKELY, FoundTotals, SummableRows
from reportgen.sample import Floats


@frozen
class TotalsSearch:
    rows: SummableRows
    marks: Marks
    counts: Floats  # as they were written
    wanted: Wanted
    is_first: bool  # or totals have been left out already, and small sums are then likely to be chance

    def readings(self) -> list[FoundTotals]:
        """Whole levels and names come before a guess, unless that finds further totals beyond chance."""
        found = self.laid_out()
        if found and found[0].is_complete:
            return found
        if not self.rows.are_alike and self.wanted.counts and (whole := self._best(blocks(self.rows))):
            return whole
        guessed = self._best(guesses(self.rows))
        if found and not (guessed and guessed[0].is_complete and self._extends(guessed[0], found[0])):
            return found
        return guessed

    def laid_out(self) -> list[FoundTotals]:
        """By whole levels or by names. There are several where the counts add up in several ways."""
        whole = () if self.rows.are_alike else (rollups(self.rows), pivots(self.rows))
        return self._best(chain(*whole, (tried(self.rows, each) for each in self.marks.suspects)))

    def _best(self, found: Iterable[FoundTotals]) -> list[FoundTotals]:
        distinct = {(each.totals.tobytes(), each.left_over): each for each in found if each.totals.any()}
        credible = list(filter(self._is_credible, distinct.values()))
        complete = [each for each in credible if each.is_complete]
        deepest = [each for each in credible if not any(self._extends(other, each) for other in complete)]
        best = max(map(self._merit, deepest), default=None)
        return [each for each in deepest if self._merit(each) == best]

    def _extends(self, deeper: FoundTotals, found: FoundTotals) -> bool:
        """A cube, for one, also adds up along fewer of its columns."""
        if (found.totals & ~deeper.totals).any() or (found.totals == deeper.totals).all():
            return False
        more = self.rows.odds(deeper) - self.rows.odds(replace(found, left_over=0))
        return more > UNLIKELY or self.marks.set_apart(deeper.totals)

    def _merit(self, found: FoundTotals) -> tuple[int, ...]:
        totals, marks = found.totals, self.marks
        return -found.left_over, marks.say_total(totals), marks.worded[totals].sum(), marks.set_apart(totals)

    def _is_credible(self, found: FoundTotals) -> bool:
        rows, marks, totals, sums = self.rows, self.marks, found.totals, (found.members > 1).sum()
        if marks.say_total(totals):
            is_most = 2 * marks.worded[totals].sum() >= max(marks.worded.sum(), 1)
            if found.is_complete or (sums and (is_most or (self.wanted.counts and rows.odds(found) > 0))):
                return True
        is_named = (sums > 1 or found.is_complete) and marks.set_apart(totals)
        if rows.is_exact and (is_named or self._needs_no_odds(found)):
            return True
        is_wide = found.is_complete or 2 * found.members.max() > len(rows)
        return (is_wide or bool(self.wanted.counts)) and rows.odds(found) > UNLIKELY

    def _needs_no_odds(self, found: FoundTotals) -> bool:
        """Counts that add up throughout are worth a question, however small. So is a probability over 1."""
        if not (found.is_complete and self.is_first) or self.rows.are_alike:
            return False
        if self.wanted.counts:
            return len(self.rows) > 2 and self.marks.are_their_own(found.totals)
        return not self.wanted.amount and bool(self.counts[~found.totals].max() <= 1 < self.counts.max())
