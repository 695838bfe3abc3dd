"""The one place that knows where each cell and column stands."""

import re

from xlsxwriter.utility import xl_col_to_name

from reportgen.formulas.cells import Cell, Column, Placed
from reportgen.formulas.expression import Expr, RowRange
from reportgen.frozen import frozen

_BARE_NAME = re.compile("[A-Z][a-z]{3,}")


@frozen
class Place:
    sheet: str
    row: int  # from 0; of a column, its first value
    column: int
    name: str | None = None


class Addresses:
    def __init__(self) -> None:
        self._places: dict[Placed, Place] = {}
        self.names: dict[str, str] = {}

    def put(self, placed: Placed, sheet: str, row: int, column: int) -> None:
        if placed in self._places:
            raise ValueError(f"{placed.label!r} is placed twice")
        name = wanted = placed.name if isinstance(placed, Cell) else None
        repeats = 1
        while name in self.names:
            repeats += 1
            name = f"{wanted}_{repeats}"
        self._places[placed] = Place(sheet, row, column, name)
        if name is not None:
            self.names[name] = self.range_of(placed)

    def __getitem__(self, placed: Expr) -> Place:
        assert isinstance(placed, Placed), "Only a cell or a column can be referred to"
        return self._places[placed]

    def range_of(self, part: Expr, seen_from: str | None = None) -> str:
        """The absolute address of a cell, a column or some of its rows."""
        whole = part.operands[0] if isinstance(part, RowRange) else part
        place = self[whole]
        rows = range(place.row, place.row + rows_of(whole))
        if isinstance(part, RowRange):
            rows = rows[part.which if isinstance(part.which, slice) else slice(part.which, part.which + 1)]
        corners = (rows[0], place.column), (rows[-1], place.column)
        return prefix(place.sheet, seen_from) + absolute_range(*corners)


def rows_of(placed: Expr) -> int:
    return len(placed) if isinstance(placed, Column) else 1


def absolute_range(*corners: tuple[int, int]) -> str:
    return ":".join(f"${xl_col_to_name(column)}${row + 1}" for row, column in dict.fromkeys(corners))


def prefix(sheet: str, seen_from: str | None = None) -> str:
    if sheet == seen_from:
        return ""
    return f"{sheet}!" if _BARE_NAME.fullmatch(sheet) else f"'{sheet}'!"
