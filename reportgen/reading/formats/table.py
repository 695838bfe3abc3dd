"""Defines the table that every format is read into: a header, and the rows under it in chunks."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import polars as pl

from reportgen import limits
from reportgen.errors import InputError
from reportgen.options.combinations import FileOptions
from reportgen.reading.values.spelling import text_of

BLANK_CHARACTERS = " \t\r\n\0\x1a\xa0\ufeff"


@dataclass(frozen=True)
class RawChunk:
    """A chunk keeps its blank rows, so that a row's position gives its number. Its columns are numbered."""

    frame: pl.DataFrame
    fraction_read: float = 1.0
    overlong: tuple[tuple[int, int], ...] = ()  # (row number, fields) of rows cut to the header's width
    skipped: tuple[tuple[int, str], ...] = ()  # (row number, reason) of rows above the chunk or blanked in it


class FormattedCell(NamedTuple):
    text: str  # as a spreadsheet shows it
    value: float | bool | None = None  # None for text; a date is its serial number
    number_format: str | int | None = None  # an integer for a built-in one that follows the reader's locale


@dataclass(frozen=True)
class RawTable:
    """`chunks(needed, floats)` starts from the top each time, and gives at least the `needed` columns.

    A text file may parse the columns in `floats` itself. The caller can add to them between chunks.
    """

    header: tuple[str, ...]
    first_row: int  # the number of the row under the header, as the user sees it
    chunks: Callable[[Collection[int], Collection[int]], Iterator[RawChunk]]
    separator: str | None = None
    sheet: str | None = None
    has_blank_rows: bool = True  # False for frames, where an empty row is still a record
    options: FileOptions = field(default_factory=FileOptions)  # messages use it to name the options
    # For a sheet, this returns the rows at the given positions as the sheet shows them.
    shown: Callable[[Sequence[int]], list[list[FormattedCell]]] | None = None

    def __post_init__(self) -> None:
        check_width(len(self.header))


def one_ahead(chunks: Iterator[RawChunk]) -> Iterator[RawChunk]:
    """Yield the chunks of a long file, reading each in a thread while the one before it is in use."""
    yield from islice(chunks, 2)
    with ThreadPoolExecutor(1) as reader:
        chunk = next(chunks, None)
        while chunk is not None:
            following = reader.submit(lambda: next(chunks, None))
            yield chunk
            chunk = following.result()


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"The data has {columns:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Export only the columns that the report needs."
        )


def check_blank_rows(blank: int, rows: int) -> None:
    if blank > max(limits.BLANK_ROWS, 0.8 * rows):
        raise InputError(
            f"The data is mostly blank rows. There are more than {limits.BLANK_ROWS:,} of them, which is the "
            "limit. Export only the rows that hold data."
        )


def column_from_cells(place: int, cells: Sequence[object]) -> pl.Series:
    """Build a column from any Python values. Numbers stay apart from text, which may have a decimal comma."""
    name, types = str(place), set(map(type, cells)) - {type(None)}
    if types == {float}:
        return pl.Series(name, cells, pl.Float64)
    if types == {bool}:
        return pl.Series(name, cells, pl.Boolean)
    if types == {int}:
        with suppress(OverflowError, TypeError):
            return pl.Series(name, cells, pl.Int64)
    if types <= {str}:
        return _text_column(name, cells)
    texts = _text_column(name, [None if isinstance(cell, float) else text_of(cell) for cell in cells])
    if not any(issubclass(kind, float) for kind in types):
        return texts
    numbers = pl.Series([cell if isinstance(cell, float) else None for cell in cells], dtype=pl.Float64)
    return pl.DataFrame({"number": numbers, "text": texts}).to_struct(name)


def _text_column(name: str, texts: Sequence[object]) -> pl.Series:
    try:
        return pl.Series(name, texts, pl.String)
    except (UnicodeError, TypeError):  # half of a surrogate pair, which JSON and Python strings can hold
        return pl.Series(name, [text_of(text).encode(errors="replace").decode() for text in texts], pl.String)


def is_mixed(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.Struct) and column.struct.fields == ["number", "text"]


def as_text(column: pl.Series) -> pl.Series:
    """Convert a column to text as `text_of` would, with nulls for its empty cells."""
    if column.dtype == pl.String:
        return column
    if is_mixed(column):
        numbers = as_text(column.struct.field("number"))
        return column.struct.field("text").fill_null(numbers).alias(column.name)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0").replace("-0", "0")
    if column.dtype == pl.Boolean:
        return column.cast(pl.String).str.to_titlecase()
    if column.dtype == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    return pl.Series(column.name, [text_of(cell) for cell in column.to_list()], pl.String)


def in_full(number: float) -> str:
    """Write a whole number with all its digits, since a long one is most often an id.

    >>> in_full(1.2345678901234e16)
    '12345678901234000'
    """
    return f"{Decimal(text_of(number)):f}" if abs(number) < 1e30 else text_of(number)


def as_text_in_full(column: pl.Series) -> pl.Series:
    texts = as_text(column)
    numbers = column.struct.field("number") if is_mixed(column) else column
    if not numbers.dtype.is_float():
        return texts
    places = (texts.str.contains(r"^-?[0-9.]+e[^-]") & numbers.is_not_null()).arg_true()
    return (
        texts.scatter(places, [in_full(float(text)) for text in texts.gather(places)])
        if len(places)
        else texts
    )


def blank_rows(frame: pl.DataFrame) -> pl.Series:
    blank = pl.repeat(True, frame.height, eager=True)
    for column in frame.iter_columns():
        blank &= as_text(column).str.strip_chars(BLANK_CHARACTERS).fill_null("") == ""
        if not blank.any():
            break
    return blank
