"""Defines the blocks of a section (sentences, figures, tables and charts), and the public tables."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np

from reportgen.dataset import Flags
from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import Expr, as_expression
from reportgen.formulas.formats import Format

# A chart is described once. The workbook draws it as an Excel chart, and the page as SVG.

# "curve" is a line, "dots" a line with a marker on each point, and "point" markers alone.
# "baseline" and "ideal" are the quiet reference lines.
Style = Literal["curve", "dots", "point", "bars", "baseline", "ideal"]


@dataclass(frozen=True)
class Interval:
    """A 95% interval: a band along a curve, or whiskers on categories."""

    low: Expr
    high: Expr
    margins: tuple[Expr, ...] = ()  # for whiskers: how far it reaches below and above


@dataclass(frozen=True)
class Series:
    """`x` and `y` are each a column, some rows of one, or a cell."""

    name: str
    x: Expr
    y: Expr
    style: Style = "curve"
    colour: int = 0  # 0 is the accent; see `series_colour`
    interval: Interval | None = None
    hover: Expr | None = None  # for the page: a text for each point, such as its rule or group
    in_workbook: bool = True  # False for a line that formulas cannot keep up to date


@dataclass(frozen=True)
class Axis:
    title: str
    format: Format
    least: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    description: str  # the alt text
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    by_category: bool = False  # x holds labels, evenly spaced, and is the same in every series

    @property
    def is_wide(self) -> bool:
        """Test whether the chart needs a row to itself."""
        return self.by_category and len(self.series[0].x.value) * len(self.series) > 24


# Blocks make up a section. The workbook stacks them down a sheet, and the page down a section.

Medium = Literal["workbook", "page", "terminal", "email"]
WORKBOOK: frozenset[Medium] = frozenset({"workbook"})
PAGE: frozenset[Medium] = frozenset({"page"})
DOCUMENTS = WORKBOOK | PAGE
EVERYWHERE: frozenset[Medium] = DOCUMENTS | {"terminal", "email"}


@dataclass(frozen=True)
class Block:
    _: KW_ONLY
    title: str = ""
    media: frozenset[Medium] = DOCUMENTS
    shown_while: Expr | None = None  # the workbook always has it; elsewhere an edit can bring or remove it

    @property
    def is_shown(self) -> bool:
        return self.shown_while is None or bool(self.shown_while.value)

    def expressions(self) -> Iterator[Expr]:
        yield from ()


@dataclass(frozen=True)
class Sentence(Block):
    """A live sentence may be empty until an edit makes it true."""

    text: Expr
    tone: Literal["headline", "body", "warning", "note"] = "body"

    def expressions(self) -> Iterator[Expr]:
        yield self.text


@dataclass(frozen=True)
class Figures(Block):
    """Shows labelled cells with their notes, one under another or as a row of large tiles."""

    cells: tuple[Cell, ...]
    tiles: bool = False
    beside: bool = False  # in the workbook: to the right of the figures before it, not under them

    def expressions(self) -> Iterator[Expr]:
        for cell in self.cells:
            yield from (cell, as_expression(cell.note), *([] if cell.caption is None else [cell.caption]))


@dataclass(frozen=True)
class Facts(Block):
    """Lists terms, each with a line or two of fixed text."""

    items: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class RowMark:
    """Marks a row that the page always shows and labels."""

    label: str
    row: Expr  # counted from 1 over the whole column, as `look_up` does; undefined for none


@dataclass(frozen=True)
class Table(Block):
    columns: tuple[Column, ...]
    totals: Mapping[Column, Expr] = field(default_factory=dict)
    # The workbook has spare rows that an edit may fill. The other media leave them out.
    real_rows: Flags | None = None
    most_page_rows: int = 50  # a longer table shows only its first rows on the page, and says so
    sampled: bool = False  # or rows from all along it
    folded: bool = False  # on the page, shown on request, with the notes that follow it
    answers: tuple[Column, ...] = ()  # on a phone, these stand right after the first column
    marks: tuple[RowMark, ...] = ()
    # While this holds for a row, the workbook's formulas leave it empty and the page leaves it out.
    is_spare: Expr | None = None
    names: str = ""  # how formulas name its columns: "step_{}" gives step_tp for the column with the key tp

    def __len__(self) -> int:
        return len(self.columns[0])

    def real(self, column: Column) -> np.ndarray:
        return np.asarray(column.value if self.real_rows is None else column.value[self.real_rows])

    def expressions(self) -> Iterator[Expr]:
        yield from (*self.columns, *self.totals.values(), *([] if self.is_spare is None else [self.is_spare]))


@dataclass(frozen=True)
class Charts(Block):
    charts: tuple[Chart, ...]

    def expressions(self) -> Iterator[Expr]:
        for chart in self.charts:
            for series in chart.series:
                yield from (series.x, series.y)
                if series.interval is not None:
                    yield from (series.interval.low, series.interval.high, *series.interval.margins)


@dataclass(frozen=True)
class Contents(Block):
    """Links to the other sections."""


def remark(text: Expr | str, media: frozenset[Medium] = DOCUMENTS) -> Sentence:
    return Sentence(as_expression(text), "note", media=media)


# The public tables are those that the JSON and `report.tables` hold.

Keys = Mapping[str, str]


@dataclass(frozen=True)
class Records:
    """Some rows of one public table. Records with the same table and keys add columns to the same rows."""

    table: str
    keys: Keys  # such as the model and split, the same in every row
    columns: Mapping[str, Any]  # each an array, or one value for a single row

    @classmethod
    def of_table(cls, name: str, keys: Keys, table: Table) -> "Records":
        return cls(name, keys, {column.key: table.real(column) for column in table.columns if column.key})

    @classmethod
    def of_cells(cls, name: str, keys: Keys, cells: Iterable[Cell]) -> "Records":
        return cls(name, keys, {cell.key: cell.value for cell in cells if cell.key})


def public_tables(records: Iterable[Records], undefined: Any) -> dict[str, list[dict[str, Any]]]:
    """Return each table as rows of plain Python values, with `undefined` in place of NaN."""
    merged: dict[str, dict[tuple[tuple[str, str], ...], dict[str, Any]]] = {}
    for each in records:
        merged.setdefault(each.table, {}).setdefault(tuple(each.keys.items()), {}).update(each.columns)
    tables = {}
    for name, pieces in merged.items():
        rows = [
            dict(keys) | dict(zip(columns, row, strict=True))
            for keys, columns in pieces.items()
            for row in zip(*(_plain_values(column, undefined) for column in columns.values()), strict=True)
        ]
        blank = dict.fromkeys((column for row in rows for column in row), undefined)
        tables[name] = [blank | row for row in rows]
    return tables


def _plain_values(column: Any, undefined: Any) -> list[Any]:
    values = column if isinstance(column, list | tuple) else np.atleast_1d(column).tolist()
    return [undefined if isinstance(value, float) and not math.isfinite(value) else value for value in values]
