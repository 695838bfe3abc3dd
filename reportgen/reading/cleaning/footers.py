"""Leaves out units, repeats of the header, and the notes and summaries under a table."""

import re

import numpy as np

from reportgen.reading.cells import Cells
from reportgen.reading.formats.header import looks_like_value
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.roles.labels import label_key, truth_of
from reportgen.reading.totals.judging import TOTALS_ROW
from reportgen.reading.totals.summable import summed_columns
from reportgen.reading.totals.words import STATISTIC, has_totals_word, is_blank, is_totals_word
from reportgen.reading.values.numerals import read_numerals
from reportgen.reading.values.spelling import fold, is_missing, plain_number

REPEATED_HEADER = "a repeat of the header"

_NOTE = re.compile(
    r"(sources?|notes?|n\.?b|exported|generated|printed|created|confidential|copyright|page \d|end of)\b"
    r"|[*#©†]|[-=_`]{3}|\(?\d[\d,.]* (rows?|records?)|[^\d:]+:( |$)"
)
_UNIT = re.compile(
    r"[-%#$€£¥]|\(\D*\)|\[\D*\]|0[-/]1|eur|usd|gbp|kg|years?|days?|count|units?|points?|text|date"
)
_FIRST_NAMES = {"max", "min", "soma", "suma", "summa"}  # which are also words for a summary


def leave_out_repeated_headers(cells: Cells) -> None:
    """Leave out the headers that remain where files were joined end to end."""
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
    """Leave out a first row of units, such as "-, %, EUR"."""
    first = min(cells.edges)
    filled = [folded for cell in cells.edges[first] if (folded := fold(cell))]
    if filled and all(map(_UNIT.fullmatch, filled)) and len(cells.edges) > 1:
        others = {fold(cell) for place, row in cells.edges.items() if place != first for cell in row}
        if others.isdisjoint(set(filled) - {"-"}):
            cells.rows.leave_out(cells.rows.only([first]), "a row of units", is_data=False)


def leave_out_footers(cells: Cells, wanted: RequestedColumns) -> None:
    """Leave out notes and summaries from the last row upwards, until a row could be data."""
    notes: list[int] = []
    totals: list[int] = []
    statistics: list[int] = []  # "Max" is a summary under a totals row, and otherwise a name
    places = sorted(place for place in cells.edges if cells.rows.in_use[place])
    for place in reversed(places[1:]):
        row = _EdgeRow(cells, place, wanted)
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
    if len(places) > 1 and _is_list(wanted):  # some exports put the total first
        first = _EdgeRow(cells, places[0], wanted)
        if first.is_summary() and is_totals_word(first.name):
            totals.append(places[0])
    if totals:
        cells.rows.leave_out(cells.rows.only(totals), TOTALS_ROW, is_data=False)
    if notes:
        cells.rows.leave_out(cells.rows.only(notes), "a note under the data", is_data=False)


def _is_list(wanted: RequestedColumns) -> bool:
    return not (wanted.labels or summed_columns(wanted))


class _EdgeRow:
    """The first row of a table or one of its last, where notes and summaries stand."""

    def __init__(self, cells: Cells, place: int, wanted: RequestedColumns) -> None:
        self._cells, self._place, self._wanted = cells, place, wanted
        self._filled = [cell for cell in cells.edges[place] if fold(cell)]
        self._has_gap = len(self._filled) < len(cells.edges[place])
        self.opening = self._filled[0] if self._filled else ""
        self.name = next((cell for cell in self._filled if not looks_like_value(cell)), "")
        # Whether each label and number holds what a row of data would.
        self._is_valid = [self._has_label(name) for name in wanted.labels]
        self._is_valid += [self._has_number(name) for name in cells.numbers]

    def is_summary(self) -> bool:
        """Tell whether the row is a total or an average. Rows of counts and amounts are checked later."""
        name = self.name
        if name and self._is_category(name):
            return False
        is_named = is_totals_word(name) or STATISTIC.fullmatch(fold(name)) is not None
        is_list = _is_list(self._wanted)
        if not (all(self._is_valid) or (is_list and any(self._is_valid))):  # one score is enough in a list
            has_class = bool(self._wanted.labels) and self._is_valid[0]
            is_odd = has_totals_word(name) or (not has_class and (self._has_gap or self._numbers_are_sums()))
            return is_named or (is_odd and self._label_is_sum())
        if summed_columns(self._wanted) or self._wanted.totals == "keep":
            return False
        if self._wanted.labels:
            return is_totals_word(name) and self._label_is_sum()
        has_only_name = all(looks_like_value(cell) or is_blank(cell) for cell in self._filled[1:])
        return is_named and has_only_name and fold(name) not in _FIRST_NAMES

    def is_note(self) -> bool:
        opening = fold(self.opening)
        if self._is_valid and all(self._is_valid):
            return False
        if is_missing(opening) or looks_like_value(opening) or self._is_category(self.opening):
            return False
        is_alone = len(self._filled) == 1
        is_sentence = opening.count(" ") >= 2
        if not self._is_valid:  # a list of groups to contact, where any text could be data
            return is_alone and self._has_gap and (is_sentence or _NOTE.match(opening) is not None)
        is_overlong = self._place in self._cells.overlong
        if any(self._is_valid):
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
        """Tell whether the cell holds a value that a row above it holds too. The first row looks below."""
        edges = self._cells.edges
        others = [place for place in edges if place < self._place] or edges.keys() - {self._place}
        if any(cell in edges[place] for place in others):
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

    def _numbers_are_sums(self) -> bool:
        return bool(self._cells.numbers) and all(
            np.isclose(column.values[self._place], np.nansum(column.values[: self._place]), 1e-3, 0.005)
            for column in self._cells.numbers.values()
        )
