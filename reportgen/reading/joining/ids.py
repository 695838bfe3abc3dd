"""Reads a column of ids as one number for each row. Their text is read again only when it is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen.errors import InputError, listed, quoted
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.rows import take
from reportgen.reading.values.spelling import MISSING, tidy
from reportgen.sample import Flags, Integers

Keys = NDArray[np.int64]
NO_ID = np.iinfo(np.int64).min
EXAMPLES = 3
# DuckDB, Spark and Polars read these patterns alike.
SPACES, INVISIBLE, WHOLE_WITH_DECIMALS = "[ \t\r\n\xa0]+", "[\u200b\ufeff]", "^-?[0-9]+[.]0{1,2}$"
# "NA" may be somebody's initials.
NO_ID_WORDS = sorted({form(word) for word in MISSING - {"na", "nat"} for form in (str, str.upper)} | {"NaN"})


def id_texts(cells: pl.Series) -> pl.Series:
    """Tidy the ids, so that 7, 7.0 and " 7" are equal. Case and leading zeros count. No id is null."""
    texts = as_text(cells).str.strip_chars()
    if texts.str.contains_any([".0", "  ", *"\t\r\n\xa0\u200b\ufeff"]).any():
        texts = texts.str.replace_all(INVISIBLE, "").str.replace_all(SPACES, " ").str.strip_chars()
        is_whole = texts.str.contains(WHOLE_WITH_DECIMALS).fill_null(False)
        texts = texts.str.replace("[.]0+$", "").zip_with(is_whole, texts)
    return texts.set(texts.is_in(NO_ID_WORDS), None)


def _keys(cells: pl.Series) -> tuple[Keys, bool, bool]:
    """Return a key for each id, whether any id is text, and whether any starts with a zero.

    A whole number is its own key, and any other id has its 64-bit hash.
    """
    if cells.dtype.is_signed_integer() and cells.dtype != pl.Int128:
        return cells.cast(pl.Int64).fill_null(NO_ID).to_numpy(), False, False
    texts = as_text(cells)
    numbers = texts.cast(pl.Int64, strict=False)
    if numbers.null_count() > texts.null_count():
        texts = id_texts(texts)
        numbers = texts.cast(pl.Int64, strict=False)
    elif not (texts.str.starts_with("0").any() or texts.str.starts_with("+").any()):
        return numbers.fill_null(NO_ID).to_numpy(), False, False
    is_padded = (texts.str.starts_with("0") & (texts != "0")).fill_null(False)
    is_text = texts.is_not_null() & (numbers.is_null() | is_padded | texts.str.starts_with("+"))
    if is_text.any():
        numbers = texts.hash().reinterpret(signed=True).zip_with(is_text, numbers)
    return numbers.fill_null(NO_ID).to_numpy(), is_text.any(), is_padded.any()


@dataclass(frozen=True)
class Ids:
    name: str
    keys: Keys
    has_text: bool
    has_leading_zeros: bool
    table: RawTable

    @cached_property
    def may_repeat(self) -> bool:
        return len(repeated(self.keys)) > 0

    def texts(self, flags: Flags) -> Iterator[pl.Series]:
        """Yield the ids of the flagged rows, one chunk at a time."""
        place, start = find_column(self.table.header, self.name, "--id"), 0
        for chunk in self.table.chunks([place], ()):
            cells = chunk.frame.get_column(str(place))
            yield id_texts(cells.filter(flags[start : start + len(cells)])).drop_nulls()
            start += len(cells)

    def examples(self, flags: Flags, most: int = EXAMPLES) -> list[str]:
        found: dict[str, None] = {}
        for texts in self.texts(flags):
            found |= dict.fromkeys(texts.unique(maintain_order=True).head(most - len(found)))
            if len(found) >= most:
                break
        return list(found)

    def within(self, periods: Integers) -> Keys:
        """Return a key for each combination of id and period."""
        return np.where(self.keys == NO_ID, NO_ID, self.keys * 1_000_003 + periods)

    def refuse_repeats(self, in_use: Flags, remedy: str, periods: Integers | None = None) -> None:
        if not self.may_repeat:
            return
        keys = self.keys if periods is None else self.within(periods)
        if len(repeats := repeated(take(keys, in_use))):
            flags = np.isin(keys, repeats) & in_use
            rows = np.flatnonzero(flags & (keys == keys[flags.argmax()]))[:2] + self.table.first_row
            raise repeats_error(
                self.name, len(np.unique(self.keys[flags])), self.examples(flags), remedy, rows.tolist()
            )

    def clusters(self, in_use: Flags) -> Integers | None:
        """Number the ids in use from 0, or return None if none repeats.

        A row with no id gets its own number.
        """
        if not self.may_repeat or not len(repeated(take(self.keys, in_use))):
            return None
        known, codes = in_use & (self.keys != NO_ID), np.zeros(len(self.keys), np.int32)
        order = pl.Series(take(self.keys, known))
        if self.has_text:  # whose hashes are in no order that an engine could follow
            texts = pl.concat(self.texts(known))
            distinct = (
                texts.unique()
                .to_frame("id")
                .sort(pl.col("id").cast(pl.Int64, strict=False), "id", nulls_last=True)
            )
            order = texts.cast(pl.Enum(distinct["id"])).to_physical()
        codes[known] = (order.rank("dense") - 1).to_numpy()
        codes[in_use & ~known] = codes.max() + 1 + np.arange(np.count_nonzero(in_use & ~known))
        return codes


class IdCollector:
    takes_floats = False

    def __init__(self, table: RawTable, name: str) -> None:
        self.place, self._table = find_column(table.header, name, "--id"), table
        self._parts: list[Keys] = []
        self._has_text = self._has_leading_zeros = False

    def add(self, cells: pl.Series) -> None:
        keys, has_text, has_leading_zeros = _keys(cells)
        self._has_text |= has_text
        self._parts.append(keys)
        self._has_leading_zeros |= has_leading_zeros

    def finish(self) -> Ids:
        keys = np.concatenate(self._parts)
        self._parts.clear()
        return Ids(
            tidy(self._table.header[self.place]), keys, self._has_text, self._has_leading_zeros, self._table
        )


def repeated(keys: Keys) -> Keys:
    if (keys[1:] > keys[:-1]).all():
        return keys[:0]
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.asarray(twice[twice != NO_ID])


def remedy_for_repeats(period: str | None) -> str:
    if period is None:
        return "Keep one row for each id. If an id has rows for several dates, name the dates with --period."
    return f"Their dates in {quoted(period)} are the same too. Keep one row for each id and date."


def repeats_error(
    column: str, ids: int, examples: Sequence[str], remedy: str, rows: Sequence[int] = ()
) -> InputError:
    where = f" (the first is in rows {rows[0]:,} and {rows[1]:,})" if rows else ""
    others = " and others" if ids > len(examples) else ""
    how_many = "1 id appears" if ids == 1 else f"{ids:,} ids appear"
    return InputError(
        f"{how_many} more than once in {quoted(column)}: {listed(examples)}{others}{where}. {remedy}",
        option="id",
        column=column,
        row=rows[1] if rows else None,
    )
