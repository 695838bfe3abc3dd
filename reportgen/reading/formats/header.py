"""Finds which of the first rows holds the column names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from reportgen.errors import InputError
from reportgen.options.file_options import FileOptions
from reportgen.reading.values.spelling import fold, is_missing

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
