"""Records where each cell and column stands, and gives them the names that formulas use."""

import re
from dataclasses import dataclass

from xlsxwriter.utility import xl_col_to_name

from reportgen.formulas.cells import Column, Placed
from reportgen.formulas.expression import Expr, RowRange
from reportgen.outputs.excel.sheets import key_of
from reportgen.report.blocks import Table

LONGEST_NAME = 18  # of one that is made from a label
SHORTEST_START = 11  # characters that a title may add to a name
_BARE_SHEET_NAME = re.compile("[A-Z][a-z]{3,}")
_FILLER = re.compile("the|an?|of|in|is|it|as|at|that|to|if|was|are|for|each|true|false")


@dataclass(frozen=True)
class Place:
    sheet: str
    row: int  # counted from 0; for a column, the row of its first value
    column: int
    table: Table | None = None


class Addresses:
    def __init__(self) -> None:
        self._places: dict[Expr, Place] = {}
        self._names: dict[Expr, str] = {}
        self._keys: dict[int, Column | None] = {}
        self.names: dict[str, str] = {}  # each defined name, with its address

    def put(self, placed: Placed, place: Place) -> None:
        if placed in self._places:
            raise ValueError(f"{placed.label!r} is placed twice")
        self._places[placed] = place
        if placed.name is not None and not isinstance(placed, Column):
            self.name_of(placed)

    def __contains__(self, placed: Expr) -> bool:
        return placed in self._places

    def __getitem__(self, placed: Expr) -> Place:
        return self._places[placed]

    def key_of(self, table: Table | None) -> Column:
        """Return the column that numbers a table's rows."""
        assert table is not None
        if id(table) not in self._keys:
            self._keys[id(table)] = key_of(table)
        key = self._keys[id(table)]
        assert key is not None, f"The table {table.title!r} has no column of row numbers"
        return key

    def has_name(self, placed: Expr) -> bool:
        return placed in self._names

    def name_of(self, placed: Expr) -> str:
        """Return the name of a cell or column, and define it if this is its first use."""
        assert isinstance(placed, Placed), "Only a cell or a column can be referred to"
        if placed not in self._names:
            self._names[placed] = self.define(placed.name or self._made_name(placed), self.range_of(placed))
        return self._names[placed]

    def define(self, wanted: str, address: str) -> str:
        name, repeats = wanted, 1
        while name in self.names:
            repeats += 1
            name = f"{wanted}_{repeats}"
        self.names[name] = address
        return name

    def _made_name(self, placed: Placed) -> str:
        """Make a name from the label. Where that says too little, the block's title goes before it."""
        place, name = self[placed], _words_of(placed.label, LONGEST_NAME) or "figure"
        if isinstance(placed, Column) and placed.is_key:
            name = "no"
        if place.table is not None and place.table.names:
            return place.table.names.format(name if name == "no" else placed.key or name)
        if "_" in name:
            return name
        # A single word could also be taken for a function or for a column's letters.
        title = placed.cell_group if place.table is None else place.table.title
        room = max(LONGEST_NAME - len(name), SHORTEST_START)
        return f"{_words_of(title, room) or _words_of(place.sheet, room) or 'sheet'}_{name}"

    def range_of(self, part: Expr, seen_from: str | None = None) -> str:
        """Return the absolute address of a cell, a column or some of a column's rows."""
        whole = part.operands[0] if isinstance(part, RowRange) else part
        place = self[whole]
        rows = range(place.row, place.row + rows_of(whole))
        rows = rows[part.which] if isinstance(part, RowRange) else rows
        return prefix(place.sheet, seen_from) + absolute_range(
            (rows[0], place.column), (rows[-1], place.column)
        )


def _words_of(text: str, room: int) -> str:
    """Join the first telling words of a text, as many as fit."""
    words = [word for word in re.findall("[a-z]+", text.lower()) if not _FILLER.fullmatch(word)]
    while len(words) > 1 and len("_".join(words)) > room:
        words.pop()
    return "_".join(words)[:room]


def rows_of(placed: Expr) -> int:
    return len(placed) if isinstance(placed, Column) else 1


def absolute_range(*corners: tuple[int, int]) -> str:
    return ":".join(f"${xl_col_to_name(column)}${row + 1}" for row, column in dict.fromkeys(corners))


def prefix(sheet: str, seen_from: str | None = None) -> str:
    if sheet == seen_from:
        return ""
    return f"{sheet}!" if _BARE_SHEET_NAME.fullmatch(sheet) else f"'{sheet}'!"
