"""CSV and its relatives.

Polars splits a block only when its quotes and line ends are regular, because it loses rows silently
otherwise. Any other block goes through the slower `csv` module.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen.errors import InputError, quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.dialect import Dialect, find_dialect
from reportgen.reading.formats.files import File
from reportgen.reading.formats.table import Chunk, RawTable

_QUOTE, _RETURN, _NEWLINE = b'"\r\n'
_CELLS_PER_CHUNK = 400_000
_MOST_BYTES_CARRIED = 10_000


def delimited_table(file: File, head: bytes, names: Sequence[str], options: FileOptions) -> RawTable:
    dialect = find_dialect(head, quoted(file.name), names, options)

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[Chunk]:
        blocks = file.text_blocks()
        blocks = _ending_outside_quotes(chain([next(blocks)[dialect.data_start :]], blocks))
        row = dialect.header_row + 1
        for block in blocks:
            frame = _split_regular(block, dialect, floats)
            parts = _split_irregular(block, blocks, dialect, row) if frame is None else [(frame, [])]
            for part, overlong in parts:
                row += part.height
                yield Chunk(part, file.fraction_read, tuple(overlong))

    return RawTable(dialect.header, dialect.header_row + 1, chunks, dialect.separator)


def _ending_outside_quotes(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Moves a row that a block's end cuts in two into the next block, so that both can stay regular."""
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
    """Quotes only wrap whole fields, and a carriage return only comes before a line feed."""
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


def _split_regular(block: bytes, dialect: Dialect, floats: Collection[int]) -> pl.DataFrame | None:
    if not _is_regular(block, dialect.separator):
        return None
    places = range(len(dialect.header))
    # A header of our own fixes the width, and keeps Polars from taking the first bytes for a zip signature.
    # The last line end keeps it from dropping an empty last field.
    header = dialect.separator.join(f'"{place}"' for place in places).encode()
    text = b"".join((header, b"\n", block, b"" if block.endswith(b"\n") or not block else b"\n"))
    for typed in (floats, ()) if floats else ((),):
        schema = {str(place): pl.Float64 if place in typed else pl.String for place in places}
        try:
            # Every column is read: Polars notices a row with too many fields only then.
            return pl.read_csv(text, separator=dialect.separator, schema=schema)
        except pl.exceptions.PolarsError:
            continue
    return None


def _split_irregular(
    block: bytes, later_blocks: Iterator[bytes], dialect: Dialect, row: int
) -> Iterator[tuple[pl.DataFrame, list[tuple[int, int]]]]:
    width = len(dialect.header)
    records = _records(block, later_blocks, dialect.separator, row)
    while batch := list(islice(records, _CELLS_PER_CHUNK // width + 1)):
        overlong = []
        for place, fields in enumerate(batch):
            if len(fields) != width:
                if len(fields) > width and "".join(fields).strip():
                    overlong.append((row + place, len(fields)))
                batch[place] = (fields + [""] * width)[:width]
        cells = list(chain.from_iterable(batch))
        columns = [pl.Series(str(place), cells[place::width], pl.String) for place in range(width)]
        yield pl.DataFrame(columns), overlong
        row += len(batch)


def _records(block: bytes, later_blocks: Iterator[bytes], separator: str, row: int) -> Iterator[list[str]]:
    """Reads on into later blocks only while a quoted field is open."""
    record_lines: list[str] = []

    def lines() -> Iterator[str]:
        for part in chain([block], later_blocks):
            for line in io.TextIOWrapper(io.BytesIO(part), "utf-8", newline=""):
                record_lines.append(line)
                yield line
            if not record_lines:
                return

    try:
        for fields in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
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
    """Read leniently, a stray opening quote would swallow the rows below it."""
    unpadded = re.sub(r'" +', '"', record) if separator != " " else record
    list(
        csv.reader(io.StringIO(unpadded, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    )
