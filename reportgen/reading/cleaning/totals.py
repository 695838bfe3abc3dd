"""Rows that are the sum of others are dropped where that is certain, and are otherwise asked about.

Arithmetic finds them. A name such as "Total", or none, only spares the question.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.reading.cells import Cells
from reportgen.reading.cleaning.sums import FoundTotals, SummableRows, combined
from reportgen.reading.plan import Wanted
from reportgen.reading.roles.labels import truth_of
from reportgen.reading.roles.references import find_value
from reportgen.reading.values.spelling import fold, is_missing, tidy
from reportgen.reading.values.texts import TextColumn
from reportgen.reading.wishes import CountFromRate
from reportgen.sample import Flags, Floats

TOTALS_ROW = "a totals row"
# A longer table is searched only if a name, or a row this share of the whole, hints at totals.
ALWAYS_SEARCHED, LARGE_SHARE = 20_000, 0.05

_WORDS = (
    r"(sub[- ]?|grand ?)?tota(l|ls|le|les|al|ux)|sum|summe|suma|somme|soma|overall|gesamt\w*|insgesamt"
    r"|\w*ergebnis|zwischensumme|razem|итого|всего|合计|总计|合計|総計"
)
_TOTALS_WORD = re.compile(rf"\b({_WORDS})\b|^\W*(all|σ)\W*$")
# The odds against chance that are worth a question, where rows have names and where they have none.
_NAMED, _NAMED_AMOUNTS, _NAMELESS = np.log([1.5, 100, 1e5])
_BY_HAND = "Delete the totals and subtotals. If every row is data, give --totals keep."
_ASK = "Give --totals drop if that is a total, or --totals keep if it is data."
_OVERLAP = (
    "Delete the total, and any row that counts cases again, such as an average or an 'of which'. "
    "If every row is data, give --totals keep."
)
_SUBTOTAL = re.compile(r"sub|sous|zwischen|teil")
_STALE, _STALE_UNNAMED, _FEWEST_TO_TELL = 0.25, 0.05, 20
_MOST_KEYS, _ROWS_LISTED = 8, 12
_SHORT = 300  # rows
_TINY, _SMALL = 4, 10  # cases in each of a quarter of the rows


def has_totals_word(text: str) -> bool:
    return len(text) < 80 and _TOTALS_WORD.search(fold(text)) is not None


def is_totals_word(text: str) -> bool:
    return _TOTALS_WORD.fullmatch(fold(text).strip(" :*()")) is not None


def summed_columns(wanted: Wanted) -> Sequence[str]:
    """What a totals row would add up. Among labelled rows it has no label, and footers see to that."""
    if wanted.counts or wanted.labels:
        return wanted.counts
    return [wanted.amount] if wanted.amount else wanted.scores[:1]


def may_have_totals(cells: Cells, wanted: Wanted) -> bool:
    if not (columns := summed_columns(wanted)) or cells.rows.used <= ALWAYS_SEARCHED:
        return bool(columns)
    if any(has_totals_word(text) for column in cells.texts.values() for text in column.texts):
        return True
    values = cells.numbers[columns[-1]].values
    largest = max(np.fmax.reduce(values), -np.fmin.reduce(values))
    # The first rows nearly always settle it, which spares a copy of the whole column.
    return all(largest > LARGE_SHARE * np.nansum(np.abs(part)) for part in (values[:ALWAYS_SEARCHED], values))


def leave_out_totals(cells: Cells, names: Sequence[TextColumn], wanted: Wanted) -> None:
    """`names` are the columns that say what each row is, whether or not the report uses them."""
    if wanted.totals == "keep" or len((table := _Summary(cells, names, wanted)).places) < 2:
        return
    found = table.search()
    totals = np.isin(np.arange(len(table.places)), found.totals if found else ())
    if wanted.counts and (repeated := table.grid.repeated_total(~totals)).any():
        raise table.doubt(repeated, "looks like a grand total that the rest repeat several times", _BY_HAND)
    if found is None:
        totals = (table.stale_total(totals) & table.worded) | table.unnamed_total()
        if totals.any() and (wanted.totals is None or table.is_exceeded(totals)):
            raise table.stale_error(totals)
    elif not found.is_complete and table.is_exceeded(totals) and table.has_grand_total(totals):
        raise table.stale_error(totals)
    elif not found.is_complete and not table.worded[totals].all():
        raise table.doubt(totals, "equals the sum of other rows, but such sums leave rows over", _BY_HAND)
    elif not found.is_complete and (odd := (table.stale_total(totals) | table.worded) & ~totals).any():
        raise table.doubt(odd, "looks like a total, but is not the sum of other rows", _BY_HAND)
    elif table.is_in_doubt(found, totals):
        raise table.doubt(
            totals, "equals the sum of other rows, but these counts add up in several ways", _BY_HAND
        )
    elif wanted.totals is None and not (found.is_sound and table.are_marked(totals)):
        raise table.doubt(
            totals, f"{'equals' if found.is_exact else 'is close to'} the sum of other rows", _ASK
        )
    cells.rows.leave_out(cells.rows.only(table.places[totals]), TOTALS_ROW, is_data=False)


class _Summary:
    """The rows that count anything, and what they are called."""

    def __init__(self, cells: Cells, names: Sequence[TextColumn], wanted: Wanted) -> None:
        self._cells, self._names, self._wanted = cells, names, wanted
        counts = np.column_stack([cells.numbers[name].values for name in summed_columns(wanted)])
        counts = np.where(np.isfinite(counts) & cells.rows.in_use[:, None], counts, 0)
        self.places = np.flatnonzero(counts.any(axis=1))
        self._counts = counts[self.places]
        self._keys = [column.codes[self.places] for column in names]
        self._scores = [
            cells.numbers[name].values[self.places] for name in wanted.scores if name in cells.numbers
        ]
        # A word on every row, such as "Total market", marks none of them.
        words = [flags for column in names if not (flags := column.where(has_totals_word)[self.places]).all()]
        self.worded: Flags = np.logical_or.reduce([np.zeros(len(self.places), np.bool_), *words])
        self._blanks = [column.where(_is_blank)[self.places] for column in names] + list(
            map(np.isnan, self._scores)
        )

    @cached_property
    def grid(self) -> SummableRows:
        wanted, orders = self._wanted, [np.arange(len(self.places))]
        counts, slack = _in_steps(self._counts, is_rate=bool(wanted.derived(CountFromRate)))
        if wanted.labels:
            # A row of one class adds up only rows of that class.
            label = self._cells.texts[wanted.labels[0]]
            positive = label.where(lambda text: find_value([text], wanted.positive or "1"))[self.places]
            has_class = positive | label.where(lambda text: truth_of(text) is not None)[self.places]
            counts = np.column_stack([counts, counts[:, 0] * positive])
            slack = np.column_stack([slack, np.where(has_class, slack[:, 0], np.inf)])
            orders.append(np.argsort(label.codes[self.places], kind="stable"))
        bands = [np.unique(each, return_inverse=True)[1] for each in self._scores[:1] if wanted.counts]
        marks = 2 * self.worded + np.any(self._blanks, axis=0)
        return SummableRows(
            counts, slack, self._counts.shape[1], self._keys[:_MOST_KEYS] + bands, orders, marks
        )

    def search(self) -> FoundTotals | None:
        """Without what chance could explain."""
        found = self.grid.find()
        if found is None or not found.is_complete:
            found = self.grid.find_rounded(least=20 if found else 50) or found
        if found is None or self.worded[found.totals].all():
            return found
        if self._wanted.counts and found.is_sound and self._repeats(found) > 2.9:
            return found  # two whole levels of totals
        # Among probabilities, a larger number is no score at all.
        if np.delete(self._counts, found.totals, axis=0).max() <= 1 < self._counts[
            found.totals
        ].max() and not (self._wanted.counts or self._wanted.amount):
            return found
        names = combined([*self._keys, *(each.view(np.int8) for each in self._blanks)], len(self.places))
        if np.isin(names[found.totals], np.delete(names, found.totals)).mean() >= 0.5:
            # A band's number, such as 99, is a name of sorts.
            is_band = self._wanted.counts and any(len(np.unique(each)) == len(each) for each in self._scores)
            odds = _NAMED_AMOUNTS if is_band else _NAMELESS
            is_short_pivot = self._wanted.counts and not self._scores and len(self.places) <= _SHORT
            return found if (len(found.totals) <= 2 or is_short_pivot) and found.surprise > odds else None
        are_pairs = 2 * len(found.totals) >= len(self.places)  # two equal rows need no explaining
        odds = (_NAMED if are_pairs else 0) if self._wanted.counts else _NAMED_AMOUNTS
        return found if found.surprise > odds else None

    def _repeats(self, found: FoundTotals) -> float:
        """How many times the table holds each case."""
        sizes = self._counts[:, -1]
        return float(sizes.sum() / max(np.delete(sizes, found.totals).sum(), 1))

    def is_in_doubt(self, found: FoundTotals, totals: Flags) -> bool:
        """Small counts add up in many ways. Then only a grand total or whole, exact levels can be trusted."""
        is_plain = len(found.totals) <= len(self.grid.orders) or self.are_marked(totals)
        if not self._wanted.counts or (found.is_sound and is_plain):
            return False
        usual = np.quantile(self._counts.max(axis=1), 0.25) * (2 if self._wanted.labels else 1)
        return bool(usual <= (_TINY if found.is_sound and self._repeats(found).is_integer() else _SMALL))

    def are_marked(self, totals: Flags) -> bool:
        """A blank marks a total only in a column that the other rows fill."""
        blanks = [each for each in self._blanks if not each[~totals].any()]
        return bool(np.logical_or.reduce([self.worded, *blanks])[totals].all())

    def stale_total(self, totals: Flags) -> Flags:
        """A first or last row that was not updated after an edit would double the data as surely."""
        rest = np.flatnonzero(~totals)
        is_edge = np.isin(np.arange(len(totals)), rest[[0, -1]]) & (len(rest) > 2)
        is_near = np.isclose(self._counts, self._counts[rest].sum(axis=0) - self._counts, rtol=_STALE)
        # So would the total of a pivot that was filtered afterwards.
        is_top = self._counts.sum(axis=1) > 1.5 * np.sort(self._counts[rest].sum(axis=1))[-2:][0]
        is_top &= np.any([column.where(is_totals_word)[self.places] for column in self._names], axis=0)
        is_stale = (is_edge & is_near.all(axis=1)) | (is_top & (len(rest) > 2))
        return np.asarray(is_stale & bool(self._wanted.counts or self._wanted.amount))

    def unnamed_total(self) -> Flags:
        """The largest row, where both its counts nearly match the rest, or match them but for a few rows."""
        counts, rows = self.grid.counts, np.arange(len(self.places))
        top = int(counts.sum(axis=1).argmax())
        own, others = counts[top], np.delete(counts, top, axis=0)
        if len(self._wanted.counts) < 2 or len(others) < 3 or own.min() < _FEWEST_TO_TELL:
            return rows < 0
        rest = others.sum(axis=0)
        is_near = top in rows[[0, -1]] and np.allclose(own, rest, rtol=_STALE_UNNAMED)
        sums = np.vstack([rest - others, np.cumsum(others, axis=0)[max(top - 1, 2) :]])
        fits = (np.abs(sums - own) <= self.grid.slack[top]).all(axis=1).any()
        return np.asarray((rows == top) & (is_near or (fits and len(others) > 3)))

    def _largest(self, totals: Flags) -> int:
        return int(np.where(totals, np.abs(self._counts[:, -1]), -1).argmax())

    def is_exceeded(self, totals: Flags) -> bool:
        """Whether the other rows hold more than the largest total says, so that some may count twice."""
        return bool(self._counts[~totals, -1].sum() > self._counts[self._largest(totals), -1])

    def has_grand_total(self, totals: Flags) -> bool:
        """A subtotal says that it is one, or shares a word of its name with some of the other rows."""
        words = [
            set(re.findall(r"\w+", fold(" ".join(column.text_at(place) for column in self._names))))
            for place in self.places.tolist()
        ]
        own = words[self._largest(totals)]
        kept = [each for each, is_total in zip(words, totals, strict=True) if not is_total]
        shared = own & set().union(*kept) - set.intersection(*kept)
        return not any(
            _SUBTOTAL.match(word) or (word in shared and not has_totals_word(word)) for word in own
        )

    def stale_error(self, totals: Flags) -> InputError:
        top = self._largest(totals)
        own, others = self._counts[top, -1], self._counts[~totals, -1].sum()
        at = -1
        if own == others:
            own, others, at = self._counts[top, 0], self._counts[~totals, 0].sum(), 0
        problem = (
            f"this looks like a total, but has {own:,.15g} where the other rows add up to {others:,.15g}."
        )
        advice = _OVERLAP if self.is_exceeded(totals) else _ASK
        return self._cells.rows.error(
            int(self.places[top]), summed_columns(self._wanted)[at], f"{problem} {advice}", option="totals"
        )

    def doubt(self, flags: Flags, problem: str, advice: str) -> InputError:
        first, *others = (self.places[flags] + self._cells.rows.first_row).tolist()
        name = tidy(" ".join(column.text_at(self.places[flags][0]) for column in self._names))
        named = f" ({quoted(name)})" if name else ""
        rows = ", ".join(map(str, others[:_ROWS_LISTED])) + " and more" * (len(others) > _ROWS_LISTED)
        also = f" The same goes for {'row' if len(others) == 1 else 'rows'} {rows}." if others else ""
        return InputError(f"Row {first:,}{named} {problem}.{also} {advice}", option="totals", row=first)


def _is_blank(text: str) -> bool:
    return is_missing(text) or not text.strip(" -–—*")


def _in_steps(counts: Floats, *, is_rate: bool) -> tuple[Floats, Floats]:
    """The numbers in steps of the last digit written, and how far from a sum each may be."""
    if is_rate:  # which is rounded, so the positives add up only roughly
        rates, totals = counts.T / [[100 if counts[:, 0].max() > 1 else 1], [1]]
        return np.column_stack([rates * totals, totals]), np.column_stack([totals / 100, 0 * totals]) + 0.5
    digits = next((each for each in range(6) if np.allclose(counts.round(each), counts, 1e-12, 1e-12)), 6)
    return counts * 10**digits, 0.5 + 1e-12 * 10**digits * np.abs(counts)
