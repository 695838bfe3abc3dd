"""Which of the first rows holds the column names."""

import re
from collections.abc import Sequence

from reportgen.errors import InputError
from reportgen.options.file_options import FileOptions
from reportgen.reading.values.spelling import fold

ROWS_SEARCHED = 100

_VALUE = re.compile(r"\W{0,3}\d[\d\s.,'/:-]*(e[+-]?\d+)?\W{0,3}|true|false|yes|no", re.IGNORECASE)
# This many rows of values under a row of words are a table, and not notes about one.
_CONVINCING_ROWS = 5


def looks_like_value(cell: str) -> bool:
    return len(cell) < 60 and _VALUE.fullmatch(cell.strip()) is not None


def names_found(row: Sequence[str], names: Sequence[str]) -> int:
    return len(set(map(fold, names)).intersection(map(fold, row))) if names else 0


def find_header(rows: Sequence[Sequence[str]], names: Sequence[str], header_row: int | None) -> int | None:
    """The header's place among `rows`, or None where they are all blank."""
    if header_row is not None:
        return header_row - 1 if header_row <= len(rows) and _filled(rows[header_row - 1]) else None
    filled = {place: cells for place, row in enumerate(rows) if (cells := _filled(row))}
    if not filled:
        return None
    first = next(iter(filled))
    wanted = set(map(fold, names))
    if len(wanted) > 1 and names_found(filled[first], names) == len(wanted):
        return first
    by_shape = _above_the_values(filled)
    return max(filled, key=lambda place: (names_found(filled[place], names), place == by_shape))


def no_header_error(name: str, options: FileOptions) -> InputError:
    if options.header_row is None:
        return InputError(f"{name} is empty. It needs a row of column names, and rows of data under it.")
    return options.error(
        "header_row",
        f"Row {options.header_row:,} of {name} is empty. "
        f"Give {options.flag('header_row')} the row of column names.",
    )


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _above_the_values(filled: dict[int, list[str]]) -> int:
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
    return best - 1 if len(filled.get(best - 1, ())) > len(filled[best]) else best
