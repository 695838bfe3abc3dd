"""Expressions with a label and a place. Other formulas refer to them instead of repeating them."""

from dataclasses import dataclass
from typing import Any, Literal

from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import PRECISE, Format
from reportgen.frozen import frozen


@frozen
class Entry:
    """What may be typed into a cell."""

    advice: str
    least: float = 0
    most: float = 1e15
    whole: bool = False
    choices: "Column | None" = None


@dataclass(frozen=True, eq=False)
class Placed(Expr):
    """One that no block shows goes to the workings, under its topic."""

    label: str
    content: Expr
    format: Format = PRECISE
    key: str | None = None  # its name in JSON and in Python
    entry: Entry | None = None
    topic: str = ""

    def __post_init__(self) -> None:
        content = self.content
        self.__dict__.update(
            value=content.value,
            operands=(content,),
            may_be_text=content.may_fail or content.may_be_text,
        )


@dataclass(frozen=True, eq=False)
class Cell(Placed):
    name: str | None = None  # a defined name, for formulas that read well and for programs
    note: Expr | str = ""
    caption: Expr | None = None  # on a tile, a live label in place of the fixed one

    def again(self, label: str | None = None, note: Expr | str | None = None) -> "Cell":
        """A cell that shows this one somewhere else."""
        return Cell(label or self.label, self, self.format, note=self.note if note is None else note)


@dataclass(frozen=True, eq=False)
class Column(Placed):
    shading: Literal["bar", "heat", "status"] | None = (
        None  # heat is centred on 1; status is Green, Amber, Red
    )
    on_page: bool = True

    def __len__(self) -> int:
        return len(self.value)


@frozen
class Topic:
    """Makes the cells and columns of one step of the workings."""

    title: str

    def cell(self, label: str, content: Expr, format: Format = PRECISE, name: str | None = None) -> Cell:
        return Cell(label, content, format, topic=self.title, name=name)

    def column(self, label: str, content: Expr, format: Format = PRECISE) -> Column:
        return Column(label, content, format, topic=self.title)

    def typed(self, label: str, values: Any, format: Format = PRECISE) -> Column:
        return self.column(label, Typed(values), format)
