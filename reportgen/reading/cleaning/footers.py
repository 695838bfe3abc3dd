"""Rows that are not data: units, repeats of the header, and notes and summaries under the table."""

import re
from collections.abc import Callable

import numpy as np

from reportgen.errors import quoted
from reportgen.reading.cells import Cells
from reportgen.reading.formats.header import looks_like_value
from reportgen.reading.plan import Wanted
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.totals.judging import TOTALS_ROW
from reportgen.reading.totals.words import STATISTIC, has_totals_word, is_totals_word
from reportgen.reading.values.numerals import read_numerals
from reportgen.reading.values.spelling import fold, is_missing, plain_number
from reportgen.sample import Floats

REPEATED_HEADER = "a repeat of the header"

_NOTE = re.compile(
    r"(sources?|notes?|n\.?b|exported|generated|printed|created|confidential|copyright|page \d|end of)\b"
    r"|[*#©†]|[-=_`]{3}|\(?\d[\d,.]* (rows?|records?)|[^\d:]+:( |$)"
)
_UNIT = re.compile(
    r"[-%#$€£¥]|\(\D*\)|\[\D*\]|0[-/]1|eur|usd|gbp|kg|years?|days?|count|units?|points?|text|date"
)
_STATISTICS: tuple[Callable[[Floats], float], ...] = (np.nanmean, np.nanmedian, np.nanmin, np.nanmax, len)


def leave_out_repeated_headers(cells: Cells) -> None:
    """Files that were joined end to end have a header at each seam."""
    if len(cells.texts) + len(cells.numbers) < 2 or not all(len(c.places) for c in cells.numbers.values()):
        return
    repeats = cells.rows.in_use.copy()
    for name, numbers in cells.numbers.items():
        same = numbers.texts.str.strip_chars(" \ufeff").str.to_lowercase() == name.lower()
        repeats &= cells.rows.only(numbers.places[same.to_numpy()])
    for name, texts in cells.texts.items():
        repeats &= texts.among({text for text in texts.texts if fold(text) == fold(name)})
    cells.rows.leave_out(repeats, REPEATED_HEADER, is_data=False)


def leave_out_units(cells: Cells) -> None:
    """A first row such as "-, %, EUR" is part of the header."""
    first = min(cells.edges)
    filled = [folded for cell in cells.edges[first] if (folded := fold(cell))]
    if filled and all(map(_UNIT.fullmatch, filled)) and len(cells.edges) > 1:
        others = {fold(cell) for place, row in cells.edges.items() if place != first for cell in row}
        if others.isdisjoint(set(filled) - {"-"}):
            cells.rows.leave_out(cells.rows.only([first]), "a row of units", is_data=False)


def leave_out_footers(cells: Cells, wanted: Wanted) -> None:
    """Works up from the last row, and stops at the first that could be data."""
    notes: list[int] = []
    totals: list[int] = []
    statistics: list[int] = []  # "Max" is a summary under a totals row, and otherwise a name
    places = sorted(place for place in cells.edges if cells.rows.in_use[place])
    for place in reversed(places[1:]):
        row = _LastRow(cells, place, wanted)
        is_summary = row.is_summary()
        if is_totals_word(row.opening) or (is_summary and STATISTIC.fullmatch(fold(row.opening))):
            totals, statistics = totals + statistics, []
        if is_summary:
            totals.append(place)
        elif row.is_note():
            notes.append(place)
        elif STATISTIC.fullmatch(fold(row.opening)):
            statistics.append(place)
        elif not has_totals_word(row.opening):  # a total of counts is checked against their sum later
            break
    if totals:
        cells.rows.leave_out(cells.rows.only(totals), TOTALS_ROW, is_data=False)
    if notes:
        cells.rows.leave_out(cells.rows.only(notes), "a note under the data", is_data=False)


class _LastRow:
    def __init__(self, cells: Cells, place: int, wanted: Wanted) -> None:
        self._cells, self._place, self._wanted = cells, place, wanted
        self._filled = [cell for cell in cells.edges[place] if fold(cell)]
        self._has_gap = len(self._filled) < len(cells.edges[place])
        self.opening = self._filled[0] if self._filled else ""
        # Whether each label and number holds what a row of data would.
        self._sound = [self._has_label(name) for name in wanted.labels]
        self._sound += [self._has_number(name) for name in cells.numbers]

    def is_summary(self) -> bool:
        """A row that could be data is never dropped for its name alone."""
        name = next((cell for cell in self._filled if not looks_like_value(cell)), "")
        if name and self._is_category(name):
            return False
        is_plain = is_totals_word(name) or STATISTIC.fullmatch(fold(name)) is not None
        if not all(self._sound):
            has_class = bool(self._wanted.labels) and self._sound[0]
            is_odd = has_totals_word(name) or (
                not has_class and (self._has_gap or self._numbers_are(np.nansum))
            )
            return is_plain or (is_odd and self._label_is_sum())
        if self._wanted.labels:
            return is_totals_word(name) and not self._wanted.counts and self._label_is_sum()
        if not self._sound:  # a list for groups, which has no score to give such a row away
            return is_plain and (self._has_gap or all(map(looks_like_value, self._filled[1:])))
        if self._wanted.counts:
            return False
        if is_plain and (self._numbers_are(np.nanmean) or self._numbers_are(len)):
            return True
        return self._stands_apart() and self._is_statistic(name)

    def _stands_apart(self) -> bool:
        """By a blank row above it, or by an empty cell in a column that the rows of data always fill."""
        edges, in_use = self._cells.edges, self._cells.rows.in_use
        above = [row for place, row in edges.items() if place < self._place and in_use[place]]
        empty = [at for at, cell in enumerate(edges[self._place]) if not fold(cell)]
        is_after_blank = self._place - 1 not in edges and len(above) > 1
        return is_after_blank or any(all(fold(row[at]) for row in above) for at in empty)

    def _is_statistic(self, name: str) -> bool:
        """In a list of scores. A mean that no word marks may be a coincidence, which only the user knows."""
        if self._wanted.totals == "keep":
            return False
        if STATISTIC.fullmatch(fold(name).partition(" ")[0]):
            return any(map(self._numbers_are, _STATISTICS))
        if not self._numbers_are(np.nanmean) or self._numbers_are(np.nanmax):
            return False
        if name and self._wanted.totals is None:
            raise self._cells.rows.error(
                self._place,
                next(iter(self._cells.numbers)),
                f"{quoted(name)} holds the average of the rows above it. Give --totals drop if it is a "
                "summary, or --totals keep if it is data.",
            )
        return True

    def is_note(self) -> bool:
        opening = fold(self.opening)
        if self._sound and all(self._sound):
            return False
        if is_missing(opening) or looks_like_value(opening) or self._is_category(self.opening):
            return False
        is_alone = len(self._filled) == 1
        is_sentence = opening.count(" ") >= 2
        if not self._sound:  # a list of groups to contact, where any text could be data
            return is_alone and self._has_gap and (is_sentence or _NOTE.match(opening) is not None)
        is_overlong = self._place in self._cells.overlong
        if any(self._sound):
            return _NOTE.match(opening) is not None and (len(self._filled) <= 2 or is_overlong)
        if _NOTE.match(opening) or is_overlong or (is_sentence and (self._has_gap or self._cells.numbers)):
            return True
        if self._has_gap and not self._cells.rows.in_use[self._place - 1]:  # set apart by a blank row
            return True
        # One word alone is a row with gaps where it could be a name, and a note where it could not.
        measures = [column.text_at(self._place) for column in self._cells.numbers.values()]
        measures += [self._cells.texts[name].text_at(self._place) for name in self._wanted.labels]
        return is_alone and (self.opening in measures or " " in opening)

    def _has_label(self, name: str) -> bool:
        text = self._cells.texts[name].text_at(self._place)
        if is_missing(text):
            return False
        is_positive = self._wanted.positive is not None and label_key(text) == label_key(
            self._wanted.positive
        )
        return truth_of(text) is not None or is_positive or self._repeats(name)

    def _has_number(self, name: str) -> bool:
        column = self._cells.numbers[name]
        if column.text_at(self._place) is None:
            return not np.isnan(column.values[self._place])
        numerals = read_numerals(column.texts.slice(int(np.searchsorted(column.places, self._place)), 1))
        return any(fits[0] for fits in numerals.fits.values())

    def _repeats(self, name: str) -> bool:
        column = self._cells.texts[name]
        folded = fold(column.text_at(self._place))
        return bool(column.where(lambda text: fold(text) == folded)[: self._place].any())

    def _is_category(self, cell: str) -> bool:
        """Whether the cell holds a value that rows above it hold too."""
        if any(cell in row for place, row in self._cells.edges.items() if place < self._place):
            return True
        return any(
            column.text_at(self._place) == cell and self._repeats(name)
            for name, column in self._cells.texts.items()
        )

    def _label_is_sum(self) -> bool:
        if not self._wanted.labels:
            return False
        column = self._cells.texts[self._wanted.labels[0]]
        ones = np.count_nonzero(column.where(truth_of)[: self._place])
        return plain_number(label_key(column.text_at(self._place))) == ones

    def _numbers_are(self, statistic: Callable[[Floats], float]) -> bool:
        """Of the rows above, to the digits that this row shows."""
        for column in self._cells.numbers.values():
            own, above = column.values[self._place], column.values[: self._place]
            digits = len(np.format_float_positional(own).partition(".")[2])
            if np.isnan(above).all() or not np.isclose(
                own, statistic(above), 1e-3, 0.5 / 10 ** max(digits, 2)
            ):
                return False
        return bool(self._cells.numbers)
