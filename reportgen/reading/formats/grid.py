"""Describes a sheet or a text file as cells in rows and columns, as a spreadsheet shows it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from reportgen import limits
from reportgen.errors import quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.table import RawChunk

_RANGE = re.compile(r"([A-Z]{1,3})([1-9][0-9]{0,9})?:([A-Z]{1,3})([1-9][0-9]{0,9})?")


@dataclass(frozen=True)
class CellRange:
    """A range counts from 0 and stops before `bottom` and `right`, which are None if it has no end."""

    top: int = 0
    left: int = 0
    bottom: int | None = None
    right: int | None = None

    def __str__(self) -> str:
        """Write the range as a spreadsheet does.

        >>> str(CellRange(3, 0, 14, 28))
        'A4:AB14'
        """
        right = self.right or limits.COLUMNS
        return f"{_letters(self.left)}{self.top + 1}:{_letters(right - 1)}{self.bottom or ''}"


class CellGrid(Protocol):
    @property
    def name(self) -> str:
        """Return the name of the sheet or file, in a form that can start a sentence."""

    def rows(self, first: int, count: int) -> list[list[str]]:
        """Return `count` rows from `first` on, or fewer at the end of the file. They may differ in length."""

    def chunks(self, area: CellRange, floats: Collection[int]) -> Iterator[RawChunk]:
        """Yield the cells of an area that has a right edge, with its columns numbered from 0."""


def area_of(options: FileOptions) -> CellRange:
    if options.range is None:
        return CellRange()
    if found := _RANGE.fullmatch(re.sub(r"[\s$]", "", options.range.upper())):
        left, top, right, bottom = found.groups()
        area = CellRange(
            int(top or 1) - 1, place_of(left), int(bottom) if bottom else None, place_of(right) + 1
        )
        if area.left <= place_of(right) < limits.COLUMNS and (area.bottom is None or area.top < area.bottom):
            return area
    raise options.error(
        "range",
        f"{options.flag('range')} needs the table's first and last cell, such as A4:F14, not "
        f"{quoted(options.range)}. A4:F reads to the last row. "
        f"To choose a sheet, give {options.flag('sheet')}.",
    )


def place_of(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
