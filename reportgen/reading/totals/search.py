"""Which readings of a table to believe."""

from collections.abc import Iterable
from itertools import chain

from reportgen.frozen import frozen
from reportgen.reading.plan import Wanted
from reportgen.reading.totals.layouts import guesses, pivots, rollups, tried
from reportgen.reading.totals.marks import Marks
from reportgen.reading.totals.sums import UNLIKELY, FoundTotals, SummableRows
from reportgen.sample import Floats


@frozen
class TotalsSearch:
    rows: SummableRows
    marks: Marks
    counts: Floats  # as they were written
    wanted: Wanted

    def readings(self) -> list[FoundTotals]:
        """Whole levels and names come before a guess, but one named total may be the top of unnamed ones."""
        found = self.laid_out()
        if found and (found[0].is_complete or found[0].totals.sum() > len(self.rows.orders)):
            return found
        guessed = self._guessed()
        is_surer = guessed and guessed[0].is_complete and self.rows.odds(guessed[0]) > UNLIKELY
        return guessed if is_surer else found or guessed

    def laid_out(self) -> list[FoundTotals]:
        """By whole levels or by names. There are several where the counts add up in several ways."""
        whole = () if self.rows.are_alike else (pivots(self.rows), rollups(self.rows))
        return self._best(chain(*whole, (tried(self.rows, each) for each in self.marks.suspects)))

    def _guessed(self) -> list[FoundTotals]:
        """Equal neighbours are common, so one is taken for a total only where that explains every row."""
        found = self._best(guesses(self.rows))
        if not found or found[0].is_complete:
            return found
        return self._best(each for each in guesses(self.rows, with_pairs=True) if each.is_complete) or found

    def _best(self, found: Iterable[FoundTotals]) -> list[FoundTotals]:
        credible = [each for each in found if each.totals.any() and self._is_credible(each)]
        best = max(map(self._merit, credible), default=None)
        return [each for each in credible if self._merit(each) == best]

    def _merit(self, found: FoundTotals) -> tuple[int, ...]:
        totals, marks = found.totals, self.marks
        return -found.left_over, marks.say_total(totals), marks.worded[totals].sum(), marks.set_apart(totals)

    def _is_credible(self, found: FoundTotals) -> bool:
        rows, marks, totals, sums = self.rows, self.marks, found.totals, (found.members > 1).sum()
        if marks.say_total(totals):
            is_most = 2 * marks.worded[totals].sum() >= marks.worded.sum()
            return found.is_complete or (sums > 0 and (is_most or rows.odds(found) > 0))
        if rows.is_exact and (
            ((sums > 1 or found.is_complete) and marks.set_apart(totals)) or self._needs_no_odds(found)
        ):
            return True
        is_wide = found.is_complete or 2 * found.members.max() > len(rows)
        return (is_wide or bool(self.wanted.counts)) and rows.odds(found) > UNLIKELY

    def _needs_no_odds(self, found: FoundTotals) -> bool:
        """Counts that add up throughout are worth a question, however small. So is a probability over 1."""
        if not found.is_complete or self.rows.are_alike:
            return False
        if self.wanted.counts:
            return len(self.rows) > 2 and self.marks.are_their_own(found.totals)
        return not self.wanted.amount and bool(self.counts[~found.totals].max() <= 1 < self.counts.max())
