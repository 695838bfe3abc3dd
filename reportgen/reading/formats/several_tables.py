"""Refuses tables that are stacked or side by side, since pooling them would give a wrong answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

from reportgen.errors import InputError, quoted
from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.grid import CellGrid, CellRange, area_of
from reportgen.reading.formats.header import ROWS_COMPARED, ROWS_SEARCHED, looks_like_value
from reportgen.reading.formats.heading import Heading
from reportgen.reading.formats.row_kinds import BLANK, DATA, OTHER, PARTIAL, REPEAT, RowKinds
from reportgen.reading.values.spelling import fold, tidy

_MOST_LISTED = 10
# In the letters of `row_kinds`: the rows between two of data, and what among them starts another table.
_GAP = re.compile(rb"(?<=[dpo])(?: [^d]{0,12}[nr][^dpo]*+|[^dpo]++)(?=[dpo])")
_HEADER = re.compile(rb"[nr]|w(?![^nr]*[nr])")
# Anchored, because a search that starts again at each blank row takes minutes on a long run of them.
_NEW_HEADER = re.compile(rb"[nr]|^[^ ]*+ .*w[^dpow]*+[dp]")
_NEW_TITLE = re.compile(rb" [ts] *+(?:dd|p)|x")


@dataclass(frozen=True)
class _FoundTable:
    area: CellRange
    borrowed_row: int | None = None  # of the header above, for a table that has none


def breaks(kinds: bytes | bytearray, heading: Heading, start: int = 0) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each gap between two tables.

    A repeat of the header with nothing around it is no gap, because it only shows where exports were
    joined.
    """
    for gap in _GAP.finditer(kinds, start):
        rows = gap[0] if heading.gaps_part_tables else gap[0].replace(BLANK, b"")
        onwards = rows + kinds[gap.end() : gap.end() + 2]
        if rows.strip(REPEAT) and (
            _NEW_HEADER.search(onwards[: len(rows) + 1])
            or (heading.gaps_part_tables and _NEW_TITLE.search(onwards))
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
                    Heading(top + place, [], row[left:right], [], body, sample, heading.gaps_part_tables)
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
