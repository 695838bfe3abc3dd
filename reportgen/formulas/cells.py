"""Cells and columns are expressions with a label and a place. Other formulas refer to them by name."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from reportgen.formulas.expression import Constant, Expr, Typed
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE, Format


@dataclass(frozen=True)
class Entry:
    """What a reader may type into a cell, and the advice to give when they type something else."""

    advice: str
    least: float = 0
    most: float = 1e15
    whole: bool = False
    choices: "Column | None" = None
    group: str = ""  # of the cells that share a group, only one may be filled


@dataclass(frozen=True, eq=False)
class Placed(Expr):
    """A cell or a column. If no block shows it, the workbook puts it on Workings, with its cell group."""

    label: str
    content: Expr
    format: Format = PRECISE
    key: str | None = None  # its name in JSON and in Python
    entry: Entry | None = None
    cell_group: str = ""
    name: str | None = None  # its name in formulas; without one, the workbook makes a name from the label

    def __post_init__(self) -> None:
        self.__dict__.update(value=self.content.value, operands=(self.content,))


@dataclass(frozen=True, eq=False)
class Cell(Placed):
    note: Expr | str = ""
    caption: Expr | None = None  # on a tile, a live label in place of the fixed one
    is_result: bool = False  # a workbook shows no number here while its red line shows

    def annotate(self, note: Expr) -> None:
        """Set the note of an input cell, which has to be made before the results that its note describes."""
        self.__dict__.update(note=note)

    def again(self, label: str | None = None, note: Expr | str | None = None) -> "Cell":
        """Return a cell that shows this one somewhere else."""
        return Cell(label or self.label, self, self.format, note=self.note if note is None else note)


@dataclass(frozen=True, eq=False)
class Column(Placed):
    shading: Literal["bar", "heat", "status"] | None = None  # heat is centred on 1; status is a traffic light
    on_page: bool = True
    is_key: bool = False  # it numbers the rows from 1, and formulas find a row by it

    def __len__(self) -> int:
        return len(self.value)


@dataclass(frozen=True)
class CellGroup:
    """Makes the cells and columns of one part of the calculation, which stand together on Workings."""

    title: str
    suffix: str = ""  # ends each name, to tell one ranking's cells from another's
    whose: str = ""  # follows each label, where several rankings share the group

    def _label(self, label: str) -> str:
        return f"{label} ({self.whose})" if self.whose else label

    def cell(self, label: str, content: Expr, format: Format = PRECISE, name: str | None = None) -> Cell:
        return Cell(
            self._label(label), content, format, cell_group=self.title, name=name and name + self.suffix
        )

    def column(self, label: str, content: Expr, format: Format = PRECISE, name: str | None = None) -> Column:
        return Column(
            self._label(label), content, format, cell_group=self.title, name=name and name + self.suffix
        )

    def typed(self, label: str, values: Any, format: Format = PRECISE, name: str | None = None) -> Column:
        return self.column(label, Typed(values), format, name)

    def figure(self, label: str, content: Expr, format: Format = TEXT, name: str | None = None) -> Expr:
        """Give a figure a cell or a column of its own, unless it is a constant or already has one."""
        if isinstance(content, Constant | Placed):
            return content
        return (self.column if np.ndim(content.value) else self.cell)(label, content, format, name)

    def numbers(self, label: str, rows: int, name: str | None = None) -> Column:
        """Number a table's rows from 1. Formulas find a row by this number, so a sort cannot mislead them."""
        return replace(self.typed(label, np.arange(1.0, rows + 1), WHOLE, name), is_key=True)


UNPLACED = CellGroup("")  # for figures that are only read in Python, and so reach no sheet


class ColumnsBeside(CellGroup):
    """A cell group whose columns are collected, so that a table can show them beside its own."""

    def __init__(self, suffix: str) -> None:
        super().__init__("", suffix)
        self.made: list[Column]
        self.__dict__["made"] = []

    def column(self, label: str, content: Expr, format: Format = PRECISE, name: str | None = None) -> Column:
        self.made.append(replace(super().column(label, content, format, name), on_page=False))
        return self.made[-1]
