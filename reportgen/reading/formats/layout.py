"""Finds the one table on a sheet or in a text file: its header, its rows and where it ends."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, groupby, islice, pairwise, takewhile
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen import limits
from reportgen.errors import InputError, listed, quoted
from reportgen.options.combinations import FileOptions
from reportgen.reading.formats.table import BLANK_CHARACTERS, RawChunk, RawTable, as_text, check_blank_rows
from reportgen.reading.values.spelling import MISSING, fold, is_missing, tidy

# Describes a sheet or a text file as cells in rows and columns, as a spreadsheet shows it.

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


# Finds which of the first rows holds the column names.

ROWS_SEARCHED, ROWS_COMPARED = 100, 30

VALUE_PATTERN = r"\W{0,3}\d[\d\s.,'/:-]*(e[+-]?\d+)?\W{0,3}|true|false|yes|no"
_VALUE = re.compile(VALUE_PATTERN, re.IGNORECASE)
# This many rows of values under a row of words are a table, and not notes about one.
_CONVINCING_ROWS = 5


def looks_like_value(cell: str) -> bool:
    return len(cell) < 60 and _VALUE.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    """Tell whether a cell holds text other than a value, a mark such as N/A, or a spreadsheet's error."""
    return not (looks_like_value(cell) or is_missing(cell) or cell.startswith("#"))


def value_columns(rows: Sequence[Sequence[str]]) -> set[int]:
    """Return the positions of the columns that hold more values than words."""
    balance: Counter[int] = Counter()
    for row in rows:
        for place, cell in enumerate(row):
            balance[place] += 1 if looks_like_value(cell) else -is_word(cell)
    return set(+balance)


def names_found(row: Sequence[str], names: Sequence[str]) -> int:
    return len(set(map(fold, names)).intersection(map(fold, row))) if names else 0


def find_header(rows: Sequence[Sequence[str]], names: Sequence[str], header_row: int | None) -> int | None:
    """Return the header's position among `rows`, or None if they are all blank."""
    if header_row is not None:
        return header_row - 1 if header_row <= len(rows) and _filled(rows[header_row - 1]) else None
    filled = {place: cells for place, row in enumerate(rows) if (cells := _filled(row))}
    if not filled:
        return None
    first = next(iter(filled))
    wanted = set(map(fold, names))
    if len(wanted) > 1 and names_found(filled[first], names) == len(wanted):
        return first
    by_shape = _header_by_shape(filled)
    best = max(filled, key=lambda place: (names_found(filled[place], names), place == by_shape))
    return next(
        place for place in filled if place == best or _heads_a_similar_table(filled, place, best, names)
    )


def widened(header: list[str], body: list[list[str]]) -> list[str]:
    """Add an unnamed column to the header if the rows end in a separator or start with a row number."""
    longer = [row for row in body if len(row) == len(header) + 1]
    if 2 * len(longer) > len(body) and not any(row[-1].strip() for row in longer):
        return [*header, ""]
    numbers = list(map(str, range(len(body) + 1)))
    if len(body) > 2 and [row[0] for row in longer] in (numbers[:-1], numbers[1:]):
        return ["", *header]
    return header


def no_header_error(name: str, options: FileOptions) -> InputError:
    if options.range is not None:
        return options.error(
            "range", f"{name} has no column names in {options.flag('range')} {options.range}."
        )
    if options.header_row is None:
        return InputError(f"{name} is empty. It needs a row of column names, and rows of data under it.")
    return options.error(
        "header_row",
        f"Row {options.header_row:,} of {name} is empty. "
        f"Give {options.flag('header_row')} with the number of the row that holds the column names.",
    )


def _heads_a_similar_table(filled: dict[int, list[str]], place: int, best: int, names: Sequence[str]) -> bool:
    """Tell whether the row at `place` is the header of a similar table above the row at `best`.

    The upper table is then read, so that the reader comes to the lower one and can ask about both.
    """
    shared = names_found(filled[place], filled[best])
    has_names = names_found(filled[place], names) == names_found(filled[best], names)
    below = (filled.get(row, ()) for row in range(place + 1, min(place + 4, best)))
    return (
        has_names
        and (shared > max(1, len(filled[best]) / 2) or names_found(filled[place], names) > 1)
        and any(map(looks_like_value, chain.from_iterable(below)))
    )


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _header_by_shape(filled: dict[int, list[str]]) -> int:
    places = list(filled)
    widest = max(map(len, filled.values()))
    runs: dict[int, int] = {}
    heading = None
    for place, cells in filled.items():
        if not any(map(looks_like_value, cells)):
            if heading is None or cells != filled[heading]:
                heading = place if len(cells) >= min(2, widest) else None
        elif heading is not None and len(cells) >= min(2, widest):
            runs[heading] = runs.get(heading, 0) + 1
            if runs[heading] >= _CONVINCING_ROWS and 2 * len(filled[heading]) >= widest:
                break
    if not runs:
        return next(place for place in places if len(filled[place]) >= widest - 1)
    best = max(runs, key=lambda place: (runs[place], len(filled[place])))
    # A row of units has gaps where the names above it have none.
    widest_below = max(len(cells) for place, cells in filled.items() if place > best)
    return best - 1 if len(filled[best]) < len(filled.get(best - 1, ())) <= widest_below else best


# Finds the rows that make up a table's header, and gives each column a name.

_MOST_ROWS = 3


@dataclass(frozen=True)
class Heading:
    row: int  # the row of the column names, counted from 0
    above: list[list[str]]
    names: list[str]
    below: list[list[str]]
    body: CellRange
    sample: list[list[str]]  # the first rows of the body, as far as possible before any gap
    gaps_separate_tables: bool  # False inside a given range, or if most rows have a blank one after them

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


# Gives each row under a header a letter for its kind, so that a regex can search for patterns of rows.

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


# Refuses tables that are stacked or side by side, since pooling them would give a wrong answer.

_MOST_LISTED = 10
# These search the letters from `RowKinds` for a gap between rows of data, and for a new table within it.
_GAP = re.compile(rb"(?<=[dpo])(?: [^d]{0,12}[nr][^dpo]*+|[^dpo]++)(?=[dpo])")
_HEADER = re.compile(rb"[nr]|w(?![^nr]*[nr])")
# Anchored, because a search that starts again at each blank row takes minutes on a long run of them.
_NEW_HEADER = re.compile(rb"[nr]|^[^ ]*+ .*w[^dpow]*+[dp]")
_NEW_TITLE = re.compile(rb" [ts] *+(?:dd|p)|x")


@dataclass(frozen=True)
class _FoundTable:
    area: CellRange
    borrowed_row: int | None = None  # for a table with no header, the row of the header above it


def breaks(kinds: bytes | bytearray, heading: Heading, start: int = 0) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each gap between two tables.

    A repeat of the header with nothing around it is no gap, because it only shows where exports were
    joined.
    """
    for gap in _GAP.finditer(kinds, start):
        rows = gap[0] if heading.gaps_separate_tables else gap[0].replace(BLANK, b"")
        onwards = rows + kinds[gap.end() : gap.end() + 2]
        if rows.strip(REPEAT) and (
            _NEW_HEADER.search(onwards[: len(rows) + 1])
            or (heading.gaps_separate_tables and _NEW_TITLE.search(onwards))
        ):
            yield gap.span()


def stacked_error(grid: CellGrid, heading: Heading, options: FileOptions) -> InputError:
    return _error(grid, list(_stacked_tables(grid, heading)), options)


def refuse_side_by_side(
    grid: CellGrid, heading: Heading, wanted: Sequence[str], options: FileOptions
) -> None:
    area = area_of(options)
    top = area.top if options.header_row is None else heading.row
    count = min(ROWS_SEARCHED, (area.bottom or 2**63) - top)
    rows = [row[area.left : area.right] for row in grid.rows(top, count)]
    blocks = (
        set(map(fold, heading.names[left:right])) - {""} for left, right in _blocks(rows[heading.row - top :])
    )
    names = set(map(fold, wanted)) or next((block for block in blocks if len(block) > 1), set())
    found: list[Heading] = []
    taken: set[int] = set()
    for place, row in enumerate(rows):
        # One name alone in another row may be a value.
        if not names or not (len(names) > 1 or top + place == heading.row) or not _has_names(row, names):
            continue
        for left, right in _blocks(rows[place:]):
            if _has_names(row[left:right], names) and taken.isdisjoint(range(left, right)):
                taken.update(range(left, right))
                sample = [(each + [""] * right)[left:right] for each in rows[place + 1 :][:ROWS_COMPARED]]
                body = CellRange(top + place + 1, area.left + left, area.bottom, area.left + right)
                found.append(
                    Heading(top + place, [], row[left:right], [], body, sample, heading.gaps_separate_tables)
                )
    if len(found) > 1:
        raise _error(
            grid, [table for each in found[:_MOST_LISTED] for table in _stacked_tables(grid, each)], options
        )


def _has_names(row: list[str], names: set[str]) -> bool:
    return names <= {fold(cell) for cell in set(row) if not cell.replace(".", "").isdigit() or cell in names}


def _blocks(rows: list[list[str]]) -> Iterator[tuple[int, int]]:
    """Yield the column span of each table. An empty column or a repeat of the names starts a new one."""
    header = [fold(cell) for cell in rows[0]] if rows else []
    in_use = [any(at < len(row) and row[at].strip() for row in rows[:6]) for at in range(len(header))]
    for is_used, run in groupby(range(len(header)), in_use.__getitem__):
        places = list(run)
        names = header[places[0] : places[-1] + 1]
        sizes = (size for size in range(2, len(names)) if not len(names) % size)
        size = next((size for size in sizes if names[size:] == names[:-size]), len(names))
        yield from ((left, left + size) for left in places[::size] if is_used)


def _stacked_tables(grid: CellGrid, heading: Heading) -> Iterator[_FoundTable]:
    body, kinds, row_kinds = heading.body, bytearray(), RowKinds(heading.names, heading.sample)
    for chunk in grid.chunks(body, ()):
        kinds += row_kinds.of(chunk.frame, kinds)
    table = _FoundTable(replace(body, top=heading.row - len(heading.above)))
    for start, end in islice(breaks(kinds, heading), _MOST_LISTED):
        yield replace(table, area=replace(table.area, bottom=body.top + start))
        if header := _HEADER.search(kinds, start, end):
            table = _FoundTable(
                _lower_table_area(grid, replace(body, top=body.top + header.start()), heading)
            )
        else:
            table = _FoundTable(replace(body, top=body.top + end), heading.row)
    last = max(map(kinds.rfind, (DATA, PARTIAL, OTHER)))
    yield replace(table, area=replace(table.area, bottom=body.top + last + 1))


def _lower_table_area(grid: CellGrid, area: CellRange, first: Heading) -> CellRange:
    """Return the area of a lower table, which has its own columns if its header differs from the first."""
    row = grid.rows(area.top, 1)[0]
    filled = [at for at, cell in enumerate(row) if cell.strip() and at >= area.left]
    run = [at for count, at in enumerate(filled) if at == filled[0] + count]
    same = [at for at, name in enumerate(first.names, area.left) if name.strip()]
    if filled[: len(same)] == same and len(run) <= len(same):
        return area
    return replace(area, left=area.left if run[0] <= same[0] else run[0], right=run[-1] + 1)


def _title(grid: CellGrid, table: _FoundTable) -> str | None:
    """Return the table's title, from the nearest lone cell or row of words above it."""
    area = table.area
    for row in grid.rows(max(area.top - 3, 0), min(area.top, 3))[::-1]:
        if cells := [tidy(cell) for cell in row[area.left : area.right] if cell.strip()]:
            return cells[0] if len(cells) == 1 or not any(map(looks_like_value, cells)) else None
    return None


def _error(grid: CellGrid, tables: list[_FoundTable], options: FileOptions) -> InputError:
    lines = []
    for table in tables[:_MOST_LISTED]:
        title, area = _title(grid, table), table.area
        if title is None:
            opening = next(filter(str.strip, grid.rows(area.top, 1)[0][area.left : area.right]), "")
            described = f"The one that starts with {quoted(opening)}"
        else:
            described = quoted(title)
        borrowed = (
            "" if table.borrowed_row is None else f" {options.flag('header_row')} {table.borrowed_row + 1}"
        )
        lines.append(f"\n  {described}: {options.flag('range')} {area}{borrowed}")
    if all(table.borrowed_row is not None for table in tables[1:]):
        whole = replace(
            tables[0].area, bottom=tables[-1].area.bottom if len(tables) <= _MOST_LISTED else None
        )
        lines.append(
            f"\n  All together, if they are parts of one pivot table: {options.flag('range')} {whole}"
        )
    count = f"more than {_MOST_LISTED}" if len(tables) > _MOST_LISTED else len(tables)
    return options.error("range", f"{grid.name} holds {count} tables. Choose one:{''.join(lines)}")


# Reads the one table on a grid of cells, and refuses a grid that holds several.

HEADER_ROW, STRAY_TEXT = "a further row of the header", "a note among the data"


def table_on(grid: CellGrid, heading: Heading, wanted: Sequence[str], options: FileOptions) -> RawTable:
    refuse_side_by_side(grid, heading, wanted, options)
    header, body = heading.titles(wanted), heading.body
    row_kinds = RowKinds(heading.names, heading.sample)
    # Where one column is all that is wanted, a lone cell can be a whole record.
    has_strays = names_found(header, wanted) != 1

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        kinds, blank = bytearray(), 0
        skipped = [(body.top - at, HEADER_ROW) for at in reversed(range(len(heading.below)))]
        for chunk in grid.chunks(body, floats):
            start, own = len(kinds), row_kinds.of(chunk.frame, kinds)
            kinds += own
            resumed = max(kinds.rfind(DATA, 0, max(start - 2, 0)), 0)
            has_rows = any(kind in own for kind in (DATA, PARTIAL, OTHER))
            has_gaps = has_rows and kinds.count(DATA, resumed) < len(kinds) - resumed
            if has_gaps and any(breaks(kinds, heading, resumed)):
                raise stacked_error(grid, heading, options)
            blank += own.count(BLANK) + has_strays * own.count(STRAY)
            check_blank_rows(blank, len(kinds))
            # Notes under the last row of data are told apart later, with the totals.
            among_data = own if chunk.fraction_read < 1 else own[: own.rfind(DATA) + 1]
            if has_strays and STRAY in among_data:
                strays = np.flatnonzero(np.frombuffer(among_data, np.uint8) == ord(STRAY))
                skipped += [(row, STRAY_TEXT) for row in (strays + body.top + start + 1).tolist()]
                is_kept = ~pl.int_range(pl.len()).is_in(strays)
                chunk = replace(chunk, frame=chunk.frame.select(pl.when(is_kept).then(pl.all())))
            yield replace(chunk, skipped=tuple(skipped), overlong=() if options.range else chunk.overlong)
            skipped = []

    return RawTable(header, body.top + 1, chunks)
