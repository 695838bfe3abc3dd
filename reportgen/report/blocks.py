"""Blocks make up a section. The workbook stacks them down a sheet, and the page down a section."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np

from reportgen.formulas.cells import Cell, Column
from reportgen.formulas.expression import Expr, as_expression
from reportgen.report.charts import Chart
from reportgen.sample import Flags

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
