"""Reads CSV, other delimited text, and JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen import limits
from reportgen.errors import InputError, quoted
from reportgen.options.combinations import FileOptions
from reportgen.reading.formats.files import File
from reportgen.reading.formats.layout import (
    ROWS_COMPARED,
    ROWS_SEARCHED,
    CellRange,
    find_header,
    find_heading,
    looks_like_value,
    names_found,
    no_header_error,
    table_on,
    widened,
)
from reportgen.reading.formats.table import (
    RawChunk,
    RawTable,
    check_blank_rows,
    check_width,
    column_from_cells,
)

# Finds the separator and the width of a text file from its first lines.

# Commas come last: they also turn up inside numbers and names.
_SEPARATORS = ("\t", ";", "|", ",")
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[\s,;]*', re.IGNORECASE)
LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int
    has_hint: bool  # a first line that names the separator
    fit: tuple[float, ...]


def find_dialect(block: bytes, name: str, names: Sequence[str], options: FileOptions) -> Dialect:
    most = (options.header_row or 0) + ROWS_SEARCHED
    lines = [line[0].decode() for line in islice(LINE.finditer(block), most)]
    hint = _SEPARATOR_HINT.fullmatch(lines[0]) if lines else None
    given = options.separator or (hint and hint[1])
    text = "".join(lines)

    def tried(separator: str) -> Dialect:
        return _dialect_with(lines, separator, names, options.header_row, hint is not None)

    separators = [_separator_character(given, options)] if given else _candidates(text, options)
    best = max(map(tried, separators), key=lambda dialect: dialect.fit)
    if not given and " " in text and (best.fit[0] < len(set(names)) or best.fit[1:3] < (True, 2)):
        # Spaces are in many names and titles, so they separate columns only where nothing else does.
        spaced = tried(" ")
        if spaced.fit[0] > best.fit[0] or (spaced.fit[:3] == (best.fit[0], True, 3) and not names):
            best = spaced
    if not given and (best.separator, best.width) == (",", 1) and "," in text:
        # In a file of one column, a comma is part of the value.
        best = replace(best, separator=";")
    if not best.fit[0] and _CONTROL.search(text):
        raise options.error(
            "encoding",
            f"{name} is not a table in a known format. Save it as CSV, xlsx or Parquet. "
            f"If it is text, give its encoding with {options.flag('encoding')}, such as utf-16-le.",
        )
    return best


def records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Split lines into fields. Where spaces separate the fields, a trailing space adds no field."""
    for fields in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield fields[:-1] if separator == " " and fields[-1:] == [""] else fields


def _candidates(text: str, options: FileOptions) -> list[str]:
    known = (
        [_separator_character(options.likely_separator, FileOptions())] if options.likely_separator else []
    )
    return [mark for mark in (*known, *_SEPARATORS) if mark in text] or [","]


def _separator_character(given: str, options: FileOptions) -> str:
    separator = _SEPARATOR_WORDS.get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r\n\0':
        raise options.error(
            "separator",
            f"{options.flag('separator')} needs one character, or the word tab, not {quoted(given)}.",
        )
    return separator


def _dialect_with(
    lines: list[str], separator: str, names: Sequence[str], header_row: int | None, hinted: bool
) -> Dialect:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # reported with its row once the data is read
        for row in records(lines, separator):
            if separator != " ":
                check_width(len(row))
            rows.append([] if hinted and not rows else row)
    place = find_header(rows, names, header_row)
    if place is None:
        return Dialect(separator, 0, hinted, (0,))
    body = list(islice((row for row in rows[place + 1 :] if "".join(row).strip()), ROWS_COMPARED))
    header = widened(rows[place], body)
    same_width = sum(len(row) == len(header) for row in body) / max(len(body), 1)
    fit = (
        names_found(header, names),
        len(header) > 1 and not any(map(looks_like_value, header)),
        round(same_width * 3),
        len(header) > 1,
        -place,
    )
    return Dialect(separator, len(header), hinted, fit)


# Reads CSV and other delimited text.
# Polars splits a block only when its quotes and line ends are regular, because it loses rows silently
# otherwise. Any other block goes through the slower `csv` module.

_QUOTE, _RETURN, _NEWLINE = b'"\r\n'
_CELLS_PER_CHUNK = 400_000
_NARROW = 8  # in a table with this few columns, padding the short rows costs little
_MOST_BYTES_CARRIED = 10_000


def delimited_table(file: File, head: bytes, names: Sequence[str], options: FileOptions) -> RawTable:
    grid = _TextGrid(file, head, find_dialect(head, quoted(file.name), names, options))
    if (heading := find_heading(grid, names, options)) is None:
        raise no_header_error(grid.name, options)
    return replace(table_on(grid, heading, names, options), separator=grid.dialect.separator)


@dataclass(frozen=True)
class _TextGrid:
    file: File
    head: bytes
    dialect: Dialect

    @property
    def name(self) -> str:
        return quoted(self.file.name)

    def rows(self, first: int, count: int) -> list[list[str]]:
        blocks = self._from_row(first, chain([self.head], islice(self.file.text_blocks(), 1, None)))
        lines = (line[0].decode() for block in blocks for line in LINE.finditer(block))
        rows: list[list[str]] = []
        with suppress(csv.Error):  # reported with its row once the data is read
            for fields in islice(records(lines, self.dialect.separator), count):
                check_width(len(fields))
                rows.append([] if self.dialect.has_hint and not first and not rows else fields)
        return rows

    def chunks(self, area: CellRange, floats: Collection[int]) -> Iterator[RawChunk]:
        separator, width = self.dialect.separator, max(area.right or 0, self.dialect.width)
        names = {str(place): str(place - area.left) for place in range(width)[area.left : area.right]}
        blocks = _ending_outside_quotes(self._from_row(area.top, self.file.text_blocks()))
        blocks, row = _refusing_short_rows(blocks, width) if width > _NARROW else blocks, area.top
        for block in blocks:
            frame = _split_regular(block, separator, width, {place + area.left for place in list(floats)})
            parts = (
                _split_irregular(block, blocks, separator, width, row + 1) if frame is None else [(frame, [])]
            )
            for part, overlong in parts:
                if len(names) < width:
                    part = part.select(*names).rename(names)
                row += part.height
                if area.bottom is not None and row >= area.bottom:
                    yield RawChunk(part.head(part.height - (row - area.bottom)), 1.0, tuple(overlong))
                    return
                yield RawChunk(part, self.file.fraction_read, tuple(overlong))

    def _from_row(self, row: int, blocks: Iterator[bytes]) -> Iterator[bytes]:
        block, end = b"", 0

        def lines() -> Iterator[str]:
            nonlocal block, end
            for block in blocks:
                for line in LINE.finditer(block):
                    end = line.end()
                    yield line[0].decode()

        with suppress(csv.Error):
            for _ in islice(records(lines(), self.dialect.separator), row):
                pass
        return chain([block[end:]] if block[end:] else [], blocks)


def _refusing_short_rows(blocks: Iterator[bytes], width: int) -> Iterator[bytes]:
    """Pass the blocks on, but refuse a file whose short rows would be padded with too many empty cells."""
    cells = size = 0
    for block in blocks:
        line_end = _NEWLINE if _NEWLINE in block else _RETURN
        cells += width * int(np.count_nonzero(np.frombuffer(block, np.uint8) == line_end))
        size += len(block)
        if cells > max(limits.WORKBOOK_CELLS, _NARROW * size):
            raise InputError(
                f"The header has {width:,} columns, but the rows are nearly empty. Together they make more "
                f"than {limits.WORKBOOK_CELLS:,} cells, which is the limit. Export only the rows and columns "
                "that hold data."
            )
        yield block


def _ending_outside_quotes(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield blocks that end outside quotes, by moving a row that is cut in two into the next block."""
    carried = b""
    for block in blocks:
        block, end = carried + block, len(carried) + len(block)
        is_open = _QUOTE in block and np.count_nonzero(np.frombuffer(block, np.uint8) == _QUOTE) % 2 == 1
        while is_open and end and len(block) - end < _MOST_BYTES_CARRIED:
            start = block.rfind(b"\n", 0, end - 1) + 1
            is_open ^= block.count(b'"', start, end) % 2 == 1
            end = start
        end = len(block) if is_open or not end else end
        carried = block[end:]
        yield block[:end]
    if carried:
        yield carried


def _is_regular(block: bytes, separator: str) -> bool:
    """Tell whether quotes only wrap whole fields, and each carriage return comes before a line feed."""
    if not separator.isascii() or separator == " ":
        return False
    characters = np.frombuffer(block, np.uint8)

    def neighbours(places: NDArray[np.intp], step: int) -> NDArray[np.uint8]:
        found: NDArray[np.uint8] = characters.take(places + step, mode="clip")
        return found

    if _RETURN in block and (neighbours(np.flatnonzero(characters == _RETURN), 1) != _NEWLINE).any():
        return False
    if _QUOTE not in block:
        return True
    quotes = np.flatnonzero(characters == _QUOTE)
    is_edge = np.zeros(256, bool)
    is_edge[[_QUOTE, _RETURN, _NEWLINE, ord(separator)]] = True
    opening, closing = neighbours(quotes[::2], -1), neighbours(quotes[1::2], 1)
    return len(opening) == len(closing) and bool(is_edge[opening].all() and is_edge[closing].all())


def _split_regular(block: bytes, separator: str, width: int, floats: Collection[int]) -> pl.DataFrame | None:
    if not _is_regular(block, separator):
        return None
    places = range(width)
    # A header of our own fixes the width, and keeps Polars from taking the first bytes for a zip signature.
    # The last line end keeps it from dropping an empty last field.
    quote = '"' if _QUOTE in block or separator.isdigit() else ""  # without one, Polars is quicker
    header = separator.join(f"{quote}{place}{quote}" for place in places).encode()
    text = b"".join((header, b"\n", block, b"" if block.endswith(b"\n") or not block else b"\n"))
    for typed in (floats, ()) if floats else ((),):
        schema = {str(place): pl.Float64 if place in typed else pl.String for place in places}
        try:
            # Every column is read: Polars notices a row with too many fields only then.
            return pl.read_csv(text, separator=separator, quote_char=quote or None, schema=schema)
        except pl.exceptions.PolarsError:
            continue
    return None


def _split_irregular(
    block: bytes, later_blocks: Iterator[bytes], separator: str, width: int, row: int
) -> Iterator[tuple[pl.DataFrame, list[tuple[int, int]]]]:
    rows = _records(block, later_blocks, separator, row)
    while batch := list(islice(rows, _CELLS_PER_CHUNK // width + 1)):
        overlong = []
        for place, fields in enumerate(batch):
            if len(fields) != width:
                # Between spaces an empty field leaves no trace, and the ones after it would shift.
                is_unsure = separator == " " and len(fields) > 1
                if (len(fields) > width or is_unsure) and "".join(fields).strip():
                    overlong.append((row + place, len(fields)))
                batch[place] = (fields + [""] * width)[:width]
        cells = list(chain.from_iterable(batch))
        columns = [pl.Series(str(place), cells[place::width], pl.String) for place in range(width)]
        yield pl.DataFrame(columns), overlong
        row += len(batch)


def _records(block: bytes, later_blocks: Iterator[bytes], separator: str, row: int) -> Iterator[list[str]]:
    """Yield the rows of a block, reading on into later blocks only while a quoted field is open."""
    record_lines: list[str] = []

    def lines() -> Iterator[str]:
        for part in chain([block], later_blocks):
            for line in io.TextIOWrapper(io.BytesIO(part), "utf-8", newline=""):
                record_lines.append(line)
                yield line
            if not record_lines:
                return

    try:
        for fields in records(lines(), separator):
            if len(record_lines) > 1:
                _check_quotes_close("".join(record_lines), separator)
            record_lines.clear()
            yield fields
            row += 1
    except csv.Error:
        raise InputError(
            f'Row {row:,} has a quote (") that is never closed, or a field too long to read. '
            "Remove the stray quote, or export the file again."
        ) from None


def _check_quotes_close(record: str, separator: str) -> None:
    """Raise `csv.Error` for a stray opening quote, which would otherwise swallow the rows below it."""
    unpadded = re.sub(r'" +', '"', record) if separator != " " else record
    list(
        csv.reader(io.StringIO(unpadded, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    )


# Reads JSON Lines, where each line is one object whose keys are the columns.


def json_table(file: File) -> RawTable:
    # Any line may bring a new key, so the header is known only at the end.
    places: dict[str, int] = {}
    frames: list[pl.DataFrame] = []
    row, blank = 1, 0
    for block in file.text_blocks():
        lines = block.splitlines()
        blank += sum(not line.strip(b"{} \t") for line in lines)
        check_blank_rows(blank, row + len(lines))
        records = [_record(line.decode(), number, file.name) for number, line in enumerate(lines, row)]
        keys = {key: places.setdefault(key, len(places)) for record in records for key in record}
        check_width(len(places))
        columns = [column_from_cells(place, [r.get(key) for r in records]) for key, place in keys.items()]
        frames.append(pl.DataFrame(columns or [column_from_cells(0, [None] * len(records))]))
        row += len(records)

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        for done, frame in enumerate(frames, 1):
            absent = [
                pl.lit(None, pl.String).alias(str(place)) for place in needed if str(place) not in frame
            ]
            yield RawChunk(frame.with_columns(absent), done / len(frames))

    return RawTable(tuple(places), 1, chunks)


def _record(line: str, number: int, name: str) -> dict[str, Any]:
    try:
        record = json.loads(line) if line.strip() else {}
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(
            f"Row {number:,} of {quoted(name)} is not one whole JSON object. "
            "Save the data as JSON Lines, with one object on each line."
        )
    return record
