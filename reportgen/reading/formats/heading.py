"""Finds the rows that make up a table's header, and gives each column a name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, takewhile

from reportgen.errors import InputError, listed, quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.grid import CellGrid, CellRange, area_of
from reportgen.reading.formats.header import (
    ROWS_COMPARED,
    ROWS_SEARCHED,
    find_header,
    is_word,
    looks_like_value,
    names_found,
    value_columns,
    widened,
)
from reportgen.reading.values.spelling import fold, tidy

_MOST_ROWS = 3


@dataclass(frozen=True)
class Heading:
    row: int  # of the names, from 0
    above: list[list[str]]
    names: list[str]
    below: list[list[str]]
    body: CellRange
    sample: list[list[str]]  # the first rows of the body, as far as possible before any gap
    gaps_part_tables: bool  # not where most rows have a blank one after them, nor inside a given range

    def titles(self, wanted: Sequence[str]) -> tuple[str, ...]:
        """Name each column. A wanted name can be any of its header cells, or several joined by spaces."""
        spellings = self.spellings()
        own = [
            name or next(iter(others), "")
            for name, others in zip(self.names, self._other_header_cells(), strict=True)
        ]
        repeats = Counter(map(fold, own))
        titles = [
            known[-1] if name and repeats[fold(name)] > 1 else name
            for name, known in zip(own, spellings, strict=True)
        ]
        for name in wanted if self.above or self.below else ():
            if fold(name) in map(fold, titles):
                continue
            places = [place for place, known in enumerate(spellings) if fold(name) in map(fold, known)]
            if len(places) > 1:
                raise InputError(
                    f"Several columns have {quoted(name)} in their header. Give the full name of one: "
                    f"{listed([titles[place] for place in places])}."
                )
            for place in places:
                titles[place] = next(known for known in spellings[place] if fold(known) == fold(name))
        return tuple(titles)

    def _other_header_cells(self) -> list[list[str]]:
        """Return each column's header cells outside the row of names, with the nearest first."""
        rows = [*self.above[::-1], *self.below]
        return [[row[place] for row in rows if row[place].strip()] for place in range(len(self.names))]

    def spellings(self) -> list[list[str]]:
        """List the names that each column can go by, with the fullest last.

        An upper cell, merged or not, also applies to the blank cells on its right.
        """
        rows = [*self.above, self.names, *self.below]
        spread = [_filled_rightwards(row) for row in rows[:-1]]
        spellings = []
        for place in range(len(self.names)):
            own = [tidy(row[place]) for row in rows]
            lowest = max((at for at, cell in enumerate(own) if cell), default=0)
            parts = [part for row in spread[:lowest] if (part := tidy(row[place]))] + [own[lowest]]
            joined = (combinations(parts, size) for size in range(2, len(parts) + 1))
            spellings.append([*own[: lowest + 1], *(" ".join(some) for each in joined for some in each)])
        return spellings


def find_heading(grid: CellGrid, wanted: Sequence[str], options: FileOptions) -> Heading | None:
    """Find the rows of the header, or return None if all the rows are blank."""
    area = area_of(options)
    given = None if options.header_row is None else options.header_row - 1
    top = area.top if given is None else max(area.top, given - _MOST_ROWS + 1)
    count = min(ROWS_SEARCHED + ROWS_COMPARED, (area.bottom or 2**63) - top)
    rows = grid.rows(top, count) if count > 0 else []
    if given is not None and given < top:  # a lower table may borrow the header of the one above
        rows, top = grid.rows(given, 1) + rows, top - 1
    rows = [row[area.left : area.right] for row in rows]
    place = find_header(rows[:ROWS_SEARCHED], wanted, None if given is None else max(given - top, 0) + 1)
    if place is None:
        return None
    later = [row for row in rows[place + 1 :] if "".join(row).strip()][:ROWS_COMPARED]
    names = rows[place] if options.range else widened(rows[place], later)
    below = _rows_below(rows[place + 1 :], later, wanted)
    above = _rows_above(rows[:place][::-1][: _MOST_ROWS - 1 - len(below)], names, wanted)
    unbroken = list(takewhile(lambda row: "".join(row).strip(), rows[place + 1 + len(below) :]))
    width = max(map(len, [names, *below]))

    def fitted(some: list[list[str]]) -> list[list[str]]:
        return [(row + [""] * width)[:width] for row in some]

    return Heading(
        top + place if given is None else given,
        fitted(above),
        fitted([names])[0],
        fitted(below),
        CellRange(top + place + 1 + len(below), area.left, area.bottom, area.left + width),
        fitted(unbroken[:ROWS_COMPARED] if len(unbroken) > 1 else later[len(below) :]),
        options.range is None and not _is_double_spaced(rows[place:]),
    )


def _is_double_spaced(rows: list[list[str]]) -> bool:
    pairs = Counter(pairwise(bool("".join(row).strip()) for row in rows))
    return pairs[True, False] > 2 * pairs[True, True] + 3


def _filled_rightwards(row: list[str]) -> list[str]:
    last = ""
    return [last := cell.strip() or last for cell in row]


def _rows_above(upwards: list[list[str]], names: list[str], wanted: Sequence[str]) -> list[list[str]]:
    """Return the header's rows above the names, if the names have gaps or repeats.

    A row with only a first cell is the table's title, and is not part of the header.
    """
    if (
        all(map(str.strip, names))
        and len(set(names)) == len(names)
        and names_found(names, wanted) == len(set(wanted))
    ):
        return []

    def belongs(row: list[str]) -> bool:
        is_title = not "".join(row[1:]).strip() and names_found(row, wanted) <= names_found(names, row[:1])
        return not is_title and not any(cell.strip().endswith(":") for cell in row)

    return list(takewhile(belongs, upwards))[::-1]


def _rows_below(
    downwards: list[list[str]], filled: list[list[str]], wanted: Sequence[str]
) -> list[list[str]]:
    """Return the header's rows below the names, which hold words that their columns never hold again.

    One misplaced word is not enough, since it may be a typing mistake in the data.
    """
    below: list[list[str]] = []
    for row in downwards[: _MOST_ROWS - 1]:
        rest = filled[len(below) + 1 :]
        cells = {place: fold(cell) for place, cell in enumerate(row) if cell.strip()}
        columns = {place: [fold(each[place]) for each in rest if place < len(each)] for place in cells}
        if not rest or any(looks_like_value(cell) or cell in columns[place] for place, cell in cells.items()):
            break
        of_values = value_columns(rest)
        words = [place for place, cell in cells.items() if is_word(cell)]
        over_values = sum(place in of_values for place in words)
        over_classes = sum(
            place not in of_values and len(set(columns[place])) == 2 < len(rest) for place in words
        )
        if not (names_found(row, wanted) or (over_values and over_values + over_classes >= 2)):
            break
        below.append(row)
    return below
