"""The separator, header and width of a text file, from its first lines."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from reportgen.errors import quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.header import (
    ROWS_SEARCHED,
    find_header,
    looks_like_value,
    names_found,
    no_header_error,
)
from reportgen.reading.formats.table import check_width

# Commas come last: they also turn up inside numbers and names.
_SEPARATORS = ("\t", ";", "|", ",")
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[\s,;]*', re.IGNORECASE)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_ROWS_COMPARED = 30


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: tuple[str, ...]  # as wide as the rows
    header_row: int
    data_start: int  # in bytes
    fit: tuple[float, ...]


def find_dialect(block: bytes, name: str, names: Sequence[str], options: FileOptions) -> Dialect:
    most = (options.header_row or 0) + ROWS_SEARCHED
    lines = [line[0].decode() for line in islice(_LINE.finditer(block), most)]
    hint = _SEPARATOR_HINT.fullmatch(lines[0]) if lines else None
    given = options.separator or (hint and hint[1])
    text = "".join(lines)
    separators = [_checked(given, options)] if given else _candidates(text, options)
    tried = (_try(lines, mark, names, options.header_row, hint is not None) for mark in separators)
    best = max(filter(None, tried), key=lambda dialect: dialect.fit, default=None)
    if best is not None and not given and (best.separator, len(best.header)) == (",", 1) and "," in text:
        # In a file of one column, a comma is part of the value.
        best = replace(best, separator=";")
    if best is None:
        raise no_header_error(name, options)
    if not best.fit[0] and _CONTROL.search(text):
        raise options.error(
            "encoding",
            f"{name} is not a table in a known format. Save it as CSV, xlsx or Parquet. "
            f"If it is text, give its encoding with {options.flag('encoding')}, such as utf-16-le.",
        )
    return best


def _candidates(text: str, options: FileOptions) -> list[str]:
    known = [_checked(options.likely_separator, FileOptions())] if options.likely_separator else []
    return [mark for mark in (*known, *_SEPARATORS) if mark in text] or [","]


def _checked(given: str, options: FileOptions) -> str:
    separator = _SEPARATOR_WORDS.get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r\n\0':
        raise options.error(
            "separator",
            f"{options.flag('separator')} needs one character, or the word tab, not {quoted(given)}.",
        )
    return separator


def _try(
    lines: list[str], separator: str, names: Sequence[str], header_row: int | None, hinted: bool
) -> Dialect | None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    lines_used = []
    with suppress(csv.Error):  # reported with its row once the data is read
        for row in reader:
            check_width(len(row))
            rows.append([] if hinted and not rows else row)
            lines_used.append(reader.line_num)
    place = find_header(rows, names, header_row)
    if place is None:
        return None
    header = rows[place]
    body = list(islice((row for row in rows[place + 1 :] if "".join(row).strip()), _ROWS_COMPARED))
    header = _widened(header, body)
    same_width = sum(len(row) == len(header) for row in body) / max(len(body), 1)
    fit = (
        names_found(header, names),
        len(header) > 1 and not any(map(looks_like_value, header)),
        round(same_width * 3),
        len(header) > 1,
        -place,
    )
    data_start = len("".join(lines[: lines_used[place]]).encode())
    return Dialect(separator, tuple(header), place + 1, data_start, fit)


def _widened(header: list[str], body: list[list[str]]) -> list[str]:
    """Rows may have one field more than the header: a separator at the end, or R's row numbers in front."""
    longer = [row for row in body if len(row) == len(header) + 1]
    if 2 * len(longer) > len(body) and not any(row[-1].strip() for row in longer):
        return [*header, ""]
    if len(body) > 2 and [row[0] for row in longer] == [str(number + 1) for number in range(len(body))]:
        return ["", *header]
    return header
