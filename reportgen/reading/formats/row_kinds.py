"""Gives each row under a header a letter for its kind, so that a regex can search for patterns of rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen.reading.formats.header import VALUE_PATTERN, looks_like_value, value_columns
from reportgen.reading.formats.table import BLANK_CHARACTERS, as_text
from reportgen.reading.values.spelling import MISSING

DATA = b"d"
PARTIAL = b"p"  # values that could be counted, in a row that is mostly empty or also has misplaced words
OTHER = b"o"  # any other row that is mostly empty or has misplaced words
BLANK = b" "
TITLE = b"t"  # one cell of text
STRAY = b"s"  # one cell of text, in a column of values
SECTION = b"x"  # one cell of text, after which the first column starts over
WORDS = b"w"  # several cells of text, and none of the values that belong there
REPEAT = b"r"  # the header again
NEAR_REPEAT = b"n"  # most of its names, or all in another order

_ROWS_AFTER = 4
_ANSWERS = {"", "0", "1", "true", "false", "yes", "no"}


class RowKinds:
    """Classifies rows. For speed, it examines only those near a gap or a word in a well-filled column."""

    def __init__(self, names: list[str], sample: list[list[str]]) -> None:
        self._names = [name.strip() for name in names]
        self._value_columns = [at for at in sorted(value_columns(sample)) if not looks_like_value(names[at])]
        self._number_columns = {
            at for at in self._value_columns if any(row[at][:1].isdigit() for row in sample)
        }
        keys = [row[0].strip() for row in sample if any(row[1:])]
        names_rows = len(set(keys[:2])) > 1 and not {key.lower() for key in keys} <= _ANSWERS
        self._first_key = keys[0] if names_rows else None
        filled = [sum(bool(row[at].strip()) for row in sample) for at in range(len(names))]
        ranked = sorted(
            range(len(names)), key=lambda at: (bool(names[at]), filled[at], at in self._number_columns)
        )
        self._probe_columns = ranked[-1:] if ranked[-1] in self._number_columns else ranked[-2:]

    def of(self, frame: pl.DataFrame, before: bytes | bytearray) -> bytes:
        """Return a letter for each row of the frame. `before` holds the letters of the rows above it."""
        shown = [sign.arg_true().to_numpy() for sign in self._suspect_rows(frame) if sign.any()]
        suspects = np.concatenate([np.zeros(0, np.intp), *shown])
        for at in self._value_columns:
            if len(suspects):
                suspects = suspects[~_is_value(as_text(frame.to_series(at).gather(suspects))).to_numpy()]
        near = np.zeros(frame.height + _ROWS_AFTER, np.bool_)
        near[:_ROWS_AFTER] = bool(before[-_ROWS_AFTER:].strip(DATA))
        for step in range(-1, _ROWS_AFTER + 1):
            near[suspects + step] = True
        near = near[: frame.height]
        kinds = np.full(frame.height, ord(DATA), np.uint8)
        if near.any():
            kinds[near] = self._classify(frame.filter(near))
            self._mark_sections(frame, kinds, has_data=DATA in before)
        return kinds.tobytes()

    def _mark_sections(self, frame: pl.DataFrame, kinds: NDArray[np.uint8], *, has_data: bool) -> None:
        is_data = kinds == ord(DATA)
        is_late = has_data | np.logical_or.accumulate(is_data)
        lone = np.flatnonzero((np.isin(kinds, list(TITLE + STRAY)) & is_late)[:-1] & is_data[1:])
        if self._first_key and len(lone):
            keys = as_text(frame.to_series(0).gather(lone + 1)).str.strip_chars().fill_null("")
            kinds[lone[(keys == self._first_key).to_numpy()]] = ord(SECTION)

    def _suspect_rows(self, frame: pl.DataFrame) -> Iterator[pl.Series]:
        """Yield flags for the rows whose cell in a well-filled column is blank or looks like a header."""
        for at in self._probe_columns:
            column, name = frame.to_series(at), self._names[at]
            column = column if column.dtype.is_numeric() else as_text(column)
            if column.has_nulls():
                yield column.is_null()
            if column.dtype.is_numeric():
                continue
            if at in self._number_columns:  # numbers sort between these two, and blanks and words do not
                yield from (column < "!", column > ":")
            else:
                yield from (column == text for text in {"", name, name.lower(), name.upper(), name.title()})

    def _classify(self, frame: pl.DataFrame) -> NDArray[np.uint8]:
        titles = [name.lower() for name in self._names]
        named = sum(map(bool, titles))
        filled, values, words, in_place, anywhere, texts = np.zeros((6, frame.height), np.int16)
        for at, column in enumerate(frame.iter_columns()):
            if column.null_count() == frame.height:
                continue
            cells = as_text(column).str.strip_chars(BLANK_CHARACTERS).str.to_lowercase().fill_null("")
            is_filled, is_value = (cells != "").to_numpy(), _is_value(cells).to_numpy()
            is_text = ~is_value & ~(cells.is_in(MISSING) | cells.str.starts_with("#")).to_numpy()
            filled += is_filled
            texts += is_text
            in_place += is_filled & (cells == titles[at]).to_numpy()
            anywhere += is_filled & cells.is_in(titles).to_numpy()
            if at in self._value_columns:
                values += is_value
                words += is_text
        is_alone = (filled == 1) & (texts == 1) & (named > 1)
        is_irregular = (words > 0) | (2 * filled < named)
        kinds = {
            BLANK: filled == 0,
            REPEAT: (in_place == named) & (texts > 0),
            NEAR_REPEAT: (anywhere > max(1, named / 2)) & (values == 0) & (texts > 0),
            STRAY: is_alone & (words == 1),
            TITLE: is_alone | ((filled == 1) & (named > 2)),
            WORDS: (words > 0) & (values == 0),
            PARTIAL: is_irregular & (values > np.minimum(words, 1)),
            OTHER: is_irregular,
        }
        return np.select(list(kinds.values()), list(map(ord, kinds)), ord(DATA)).astype(np.uint8)


def _is_value(cells: pl.Series) -> pl.Series:
    return cells.str.contains(rf"(?i)^\s*(?:{VALUE_PATTERN})\s*$").fill_null(False)
