"""Reads a column of labels or categories, as its distinct texts and a small code for each row."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen import limits
from reportgen.dataset import Flags, Integers
from reportgen.errors import InputError, quoted
from reportgen.reading.formats.table import as_text
from reportgen.reading.values.dates import TIME_OF_DAY
from reportgen.reading.values.row_tracking import take
from reportgen.reading.values.spelling import fold

# Up to this many texts, comparing the codes with each is faster than counting or looking them up.
_FEW = 6
_CHANGES_SEEN = 10_000


def code_type(distinct: int) -> type[np.signedinteger]:
    return np.int8 if distinct < 2**7 else np.int16 if distinct < 2**15 else np.int32


@dataclass(frozen=True)
class TextColumn:
    name: str
    codes: Integers
    texts: list[str]
    is_ordered: bool = field(default=False, kw_only=True)  # as bands are, whatever their names

    def text_at(self, place: int) -> str:
        return self.texts[int(self.codes[place])]

    def found(self, flags: Flags) -> dict[str, int]:
        """Count the flagged rows that hold each text."""
        codes = take(self.codes, flags)
        if len(self.texts) <= _FEW:
            rows = [int(np.count_nonzero(codes == code)) for code in range(len(self.texts))]
        else:
            rows = np.bincount(codes, minlength=len(self.texts)).tolist()
        return {text: count for text, count in zip(self.texts, rows, strict=True) if count}

    def first_seen(self) -> list[str]:
        """Return the texts in the order in which they first appear."""
        starts = np.flatnonzero(self.codes[1:] != self.codes[:-1])[:_CHANGES_SEEN] + 1
        return [self.texts[code] for code in dict.fromkeys(self.codes[[0, *starts]].tolist())]

    def among(self, texts: Collection[str]) -> Flags:
        return self.where(texts.__contains__)

    def where(self, test: Callable[[str], object]) -> Flags:
        passes = np.array([bool(test(text)) for text in self.texts], np.bool_)
        if passes.sum() > _FEW:
            return passes[self.codes]
        flags = np.zeros(len(self.codes), np.bool_)
        for code in np.flatnonzero(passes).tolist():
            flags |= self.codes == code
        return flags

    def recoded(self, places: Mapping[str, int]) -> Integers:
        """Return each row's code from `places`, or -1 if its text is not there."""
        lookup = [places.get(text, -1) for text in self.texts]
        return np.array(lookup, code_type(max(lookup) + 1))[self.codes]


def too_many_texts(column: str) -> InputError:
    return InputError(
        f"The column {quoted(column)} has more than {limits.DISTINCT_TEXTS:,} different values, so it looks "
        "like an identifier or a measurement. Name a column of categories, or cut this one into bands first.",
        column=column,
    )


class TextCollector:
    takes_floats = False

    def __init__(self, name: str, *, drop_time: bool = False) -> None:
        self.name, self._drop_time = name, drop_time
        self._codes_by_text = {"": 0}
        self._blank_codes = [0]
        self._parts: list[Integers] = [np.zeros(0, np.int8)]

    def add(self, column: pl.Series) -> Flags:
        """Add the next chunk of cells, and return which of them are empty."""
        if self._drop_time and column.dtype == pl.Datetime:
            column = column.dt.date()
        if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date):
            codes = self._code_typed(column)
        else:
            texts = as_text(column)
            codes = self._code(texts.str.replace(TIME_OF_DAY, " ") if self._drop_time else texts)
        self._parts.append(codes)
        return codes == 0 if len(self._blank_codes) == 1 else np.isin(codes, self._blank_codes)

    def finish(self) -> TextColumn:
        return TextColumn(self.name, np.concatenate(self._parts), list(self._codes_by_text))

    def _code_typed(self, column: pl.Series) -> Integers:
        """Code a column that is not text, converting each distinct value only once."""
        distinct = column.unique()
        codes = self._code(as_text(distinct))
        if len(distinct) > _FEW:
            return column.replace_strict(distinct, pl.Series(codes)).to_numpy()
        coded = np.zeros(len(column), codes.dtype)
        for place, code in enumerate(codes):
            coded += column.eq_missing(distinct[place : place + 1]).to_numpy() * code
        return coded

    def _code(self, texts: pl.Series) -> Integers:
        codes = self._look_up(texts)
        if codes.null_count() > texts.null_count():
            unseen = texts.filter(codes.is_null()).drop_nulls().unique(maintain_order=True)
            if len(self._codes_by_text) + len(unseen) > limits.DISTINCT_TEXTS:
                raise too_many_texts(self.name)
            for text in unseen.to_list():
                if not fold(text):
                    self._blank_codes.append(len(self._codes_by_text))
                self._codes_by_text[text] = len(self._codes_by_text)
            codes = self._look_up(texts)
        unsigned: NDArray[np.integer] = (codes.fill_null(0) if codes.has_nulls() else codes).to_numpy()
        return unsigned.astype(code_type(len(self._codes_by_text)))

    def _look_up(self, texts: pl.Series) -> pl.Series:
        return texts.cast(pl.Enum(list(self._codes_by_text)), strict=False).to_physical()
