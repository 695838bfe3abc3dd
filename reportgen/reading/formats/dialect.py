"""Finds the separator and the width of a text file from its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from reportgen.errors import quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.header import (
    ROWS_COMPARED,
    ROWS_SEARCHED,
    find_header,
    looks_like_value,
    names_found,
    widened,
)
from reportgen.reading.formats.table import check_width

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
        # Spaces are in many names and titles, so they part columns only where nothing else does.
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
