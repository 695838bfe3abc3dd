"""Rows that are the sum of others are dropped where that is certain, and are otherwise asked about."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.reading.cells import Cells
from reportgen.reading.plan import Wanted
from reportgen.reading.totals.marks import Marks
from reportgen.reading.totals.search import TotalsSearch
from reportgen.reading.totals.summable import scores_of, summable, summed, summed_columns
from reportgen.reading.totals.sums import DEEPEST, UNLIKELY, FoundTotals, combined
from reportgen.reading.totals.words import STATISTIC, SUBTOTAL, has_totals_word, is_totals_word
from reportgen.reading.values.spelling import fold, tidy
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Flags, Floats

TOTALS_ROW = "a totals row"

_BY_HAND = "Delete the totals and subtotals. If every row is data, give --totals keep."
_ASK = "Give --totals drop if that is a total, or --totals keep if it is data."
_OVERLAP = (
    "Delete the total, and any row that counts cases again, such as an average or an 'of which'. "
    "If every row is data, give --totals keep."
)
_STALE, _STALE_UNNAMED, _FEWEST_TO_TELL = 0.25, 0.05, 20
_ROWS_LISTED = 12


def leave_out_totals(cells: Cells, names: Sequence[TextColumn], wanted: Wanted) -> None:
    """`names` are the columns that say what each row is, whether or not the report uses them.

    A table can add up in two directions, so what is left is searched again.
    """
    for turn in range(0 if wanted.totals == "keep" else DEEPEST):
        if np.count_nonzero((counts := summed(cells, wanted)).any(axis=1)) < 2:
            return
        judge = _Judge(cells, names, wanted, counts)
        if not (totals := judge.totals(is_first=not turn)).any():
            return
        cells.rows.leave_out(judge.with_empty_twins(totals), TOTALS_ROW, is_data=False)
        if judge.is_settled_by(totals):
            return


class _Judge:
    """Flags are of the rows at `places`, which count anything."""

    def __init__(self, cells: Cells, names: Sequence[TextColumn], wanted: Wanted, counts: Floats) -> None:
        self.cells, self.names, self.wanted = cells, names, wanted
        self.places = np.flatnonzero(counts.any(axis=1))
        self.counts, self.rows = counts[self.places], summable(cells, names, wanted, counts)
        self.marks = Marks(names, scores_of(cells, wanted), self.places, np.abs(self.counts).sum(axis=1))

    def totals(self, *, is_first: bool) -> Flags:
        exact = TotalsSearch(self.rows, self.marks, self.counts, self.wanted, is_first)
        if (found := exact.readings()) and found[0].is_complete:
            return self._of_every_row(found, is_exact=True)
        if not is_first:
            return self.places < 0
        near = replace(exact, rows=self.rows.rounded()).laid_out()
        is_named = found and self.marks.set_apart(found[0].totals)
        if near and near[0].is_complete and (self.marks.say_total(near[0].totals) or not is_named):
            return self._of_every_row(near, is_exact=False)
        if (repeated := self._repeated()).any():
            raise self._doubt(repeated, "looks like a grand total that the rest repeat several times")
        if found:
            return self._of_some_rows(found[0])
        if (summaries := self._summaries()).any():
            if self.wanted.totals is None:
                raise self._doubt(summaries, "looks like a summary of the other rows", _ASK)
            return summaries
        stale = self._stale(self.places >= 0)
        if stale.any() and (self.wanted.totals is None or self._is_exceeded(stale)):
            raise self._stale_error(stale)
        return stale

    def is_settled_by(self, totals: Flags) -> bool:
        """Whether one of them is the sum of all that is left, or of all that is left of the positives."""
        left = self.rows.counts[~totals].sum(axis=0)
        of_positives = left[-1] if self.wanted.labels else left
        return any(self.rows.fit(totals, sums).any() for sums in (left, of_positives))

    def with_empty_twins(self, totals: Flags) -> Flags:
        """Among all the rows. A total's row for a class with no cases would stay behind as an empty group."""
        dropped = self.cells.rows.only(self.places[totals])
        if not self.wanted.labels:
            return dropped
        names = combined(
            [each.codes for each in self.names if each.name not in self.wanted.labels], len(dropped)
        )
        return np.asarray(
            dropped | (np.isin(names, names[dropped]) & ~np.isin(names, names[self.places[~totals]]))
        )

    def _of_every_row(self, readings: Sequence[FoundTotals], *, is_exact: bool) -> Flags:
        totals = readings[0].totals
        if len(readings) > 1:
            raise self._doubt(totals, "equals the sum of other rows, but these counts add up in several ways")
        is_certain = is_exact and self.marks.say_total(totals) and not self.rows.are_alike
        if self.wanted.totals is None and not is_certain:
            raise self._doubt(
                totals, f"{'equals' if is_exact else 'is close to'} the sum of other rows", _ASK
            )
        return totals

    def _of_some_rows(self, found: FoundTotals) -> Flags:
        totals = found.totals
        if (odd := (self._stale(~totals) | self.marks.worded) & ~totals).any():
            raise self._doubt(odd, "looks like a total, but is not the sum of other rows")
        is_one_block = found.members.max() + found.left_over == (~totals).sum()
        if is_one_block and self._is_exceeded(totals) and self._has_grand_total(totals):
            raise self._stale_error(totals)
        if not self.marks.set_apart(totals):
            raise self._doubt(totals, "equals the sum of other rows, but such sums leave rows over")
        if self.wanted.totals is None:
            raise self._doubt(totals, "equals the sum of other rows", _ASK)
        return totals

    def _summaries(self) -> Flags:
        """A summary's name on the sum or average of the others, or among single rows one like Grand Total."""
        is_named = self.marks.named(lambda text: is_totals_word(text) or STATISTIC.fullmatch(fold(text)))
        if not 0 < is_named.sum() <= len(is_named) / 3:
            return self.places < 0
        others, slack = self.counts[~is_named], 0.5 if self.wanted.counts else 0
        fits = np.isclose(self.counts, others.mean(axis=0), 0.01, slack).all(axis=1)
        if not self.wanted.counts:
            fits |= np.isclose(self.counts[:, 0], others.sum(), 0.01, 0)
            fits |= self.marks.named(lambda text: re.match("grand|sub", fold(text)))
        return np.asarray(is_named & fits)

    def _largest(self, among: Flags) -> Flags:
        return np.isin(np.arange(len(among)), np.where(among, np.abs(self.counts).sum(axis=1), -1).argmax())

    def _repeated(self) -> Flags:
        """A row that the others add up to several times over, as in a pivot that was sorted afterwards."""
        rows, top = self.rows, self._largest(self.places >= 0)
        of_class = rows.counts[:, rows.measures :] > 0
        others = rows.counts[~top & (of_class == of_class[top]).all(axis=1)]
        times = [
            each
            for each in range(2, min(DEEPEST, len(others) // 2 + 1))
            if rows.fit(top, others.sum(axis=0) / each)
        ]
        is_likely = self.wanted.counts and times and rows.odds(FoundTotals(top * len(others))) > UNLIKELY
        return top & bool(is_likely)

    def _stale(self, rest: Flags) -> Flags:
        """A total that was not updated after an edit or a filter would double the data as surely."""
        top = self._largest(rest)
        own, others = self.counts[top][0], self.counts[rest & ~top]
        if len(others) < 2 or not (self.wanted.counts or self.wanted.amount):
            return top & False
        is_edge, whole = top[rest][[0, -1]].any(), others.sum(axis=0)
        if self.marks.worded[top] or fold(self._name(self.places[top][0])).startswith("all "):
            is_plain = any(is_totals_word(column.text_at(self.places[top][0])) for column in self.names)
            stands_out = is_plain and own.sum() > 1.5 * others.sum(axis=1).max()
            if stands_out or (is_edge and np.allclose(own, whole, _STALE)):
                return top
        if len(own) < 2 or len(others) < 3 or own.min() < _FEWEST_TO_TELL:
            return top & False
        # Of all the others but one, or of the first few, as a row for the top 30% is.
        sums = np.vstack([whole - others, np.cumsum(others, axis=0)[2:]])
        is_partial = len(others) > 3 and (sums == own).all(axis=1).any()
        return top & bool(is_partial or (is_edge and np.allclose(own, whole, _STALE_UNNAMED)))

    def _is_exceeded(self, totals: Flags) -> bool:
        """Whether the other rows hold more than the largest total says, so that some may count twice."""
        return bool(self.counts[~totals, -1].sum() > self.counts[self._largest(totals), -1][0])

    def _has_grand_total(self, totals: Flags) -> bool:
        """A subtotal says that it is one, or shares a word of its name with some of the other rows."""
        own, *others = (
            set(re.findall(r"\w+", fold(self._name(place))))
            for place in (*self.places[self._largest(totals)], *self.places[~totals])
        )
        shared = own & set().union(*others) - set.intersection(*others)
        return not any(SUBTOTAL.match(word) or (word in shared and not has_totals_word(word)) for word in own)

    def _name(self, place: int) -> str:
        return tidy(
            " ".join(each.text_at(place) for each in self.names if each.name not in self.wanted.labels)
        )

    def _stale_error(self, totals: Flags) -> InputError:
        top = self._largest(totals)
        own, others = self.counts[top][0], self.counts[~totals].sum(axis=0)
        at = 0 if own[-1] == others[-1] else -1
        problem = f"has {own[at]:,.15g} where the other rows add up to {others[at]:,.15g}"
        advice = _OVERLAP if self._is_exceeded(totals) else _ASK
        return self.cells.rows.error(
            int(self.places[top][0]),
            summed_columns(self.wanted)[at],
            f"this looks like a total, but {problem}. {advice}",
            option="totals",
        )

    def _doubt(self, flags: Flags, problem: str, advice: str = _BY_HAND) -> InputError:
        first, *others = (self.places[flags] + self.cells.rows.first_row).tolist()
        named = f" ({quoted(name)})" if (name := self._name(self.places[flags][0])) else ""
        rows = ", ".join(map(str, others[:_ROWS_LISTED])) + " and more" * (len(others) > _ROWS_LISTED)
        also = f" The same goes for {'row' if len(others) == 1 else 'rows'} {rows}." if others else ""
        return InputError(f"Row {first:,}{named} {problem}.{also} {advice}", option="totals", row=first)
