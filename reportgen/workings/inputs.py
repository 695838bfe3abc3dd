"""The assumptions that a reader may type, and whether they still are what this run was given."""

import math
from collections.abc import Sequence
from functools import cached_property

from reportgen.formulas.cells import Cell, Column, Entry, Topic
from reportgen.formulas.expression import Expr, Typed
from reportgen.formulas.formats import PERCENT, TEXT, Format
from reportgen.formulas.functions import (
    absolute,
    all_of,
    is_about,
    is_number,
    not_,
    position_of,
    square_root,
    sum_of_products,
    when,
)
from reportgen.options.settings import INPUT_CELLS, Settings

DEFAULT_DEPTH = 0.1
ASSUMPTIONS = Topic("Assumptions in use")
AT_LEAST_ZERO = Entry("Type a number of 0 or more.")
SHARE = Format(2, percent=True)


def input_cell(
    option: str, given: float | None, label: str, format: Format, note: str, entry: Entry = AT_LEAST_ZERO
) -> Cell:
    content = Typed(math.nan if given is None else float(given))
    return Cell(label, content, format, entry=entry, name=INPUT_CELLS[option], note=note)


class Choice:
    """A drop-down, and the number, from 1, of what is picked in it."""

    def __init__(self, option: str, label: str, names: Sequence[str], picked: int, note: str) -> None:
        offered = Topic(f"Choices for “{label}”").typed("Choice", list(names), TEXT)
        entry = Entry("Pick one from the list.", choices=offered)
        self.cell = Cell(label, Typed(names[picked]), TEXT, entry=entry, name=INPUT_CELLS[option], note=note)
        self.number = ASSUMPTIONS.cell(
            f"Number picked for “{label}”", position_of(offered, self.cell), Format(), f"{option}_number"
        )


class Inputs:
    """Those that every table rests on. The objective has the decision's own."""

    def __init__(self, settings: Settings) -> None:
        self.base_rate = input_cell(
            "base_rate",
            settings.base_rate,
            "True base rate",
            SHARE,
            "For oversampled data. Empty: the rate in the data.",
            Entry("Type a share above 0% and below 100%.", least=1e-9, most=1 - 1e-9),
        )
        self.depth = input_cell(
            "depth",
            settings.depth,
            "Chosen depth",
            SHARE,
            f"The share to look at. Empty: {DEFAULT_DEPTH:.0%}.",
            Entry("Type a share above 0% and up to 100%.", least=1e-9, most=1),
        )
        self.depth_in_use = ASSUMPTIONS.cell(
            "Depth", when(is_number(self.depth), self.depth, DEFAULT_DEPTH), PERCENT, "depth_in_use"
        )

    @cached_property
    def same_base_rate(self) -> Cell:
        return ASSUMPTIONS.cell(
            "The base rate is as it was run", as_run(self.base_rate), TEXT, "same_base_rate"
        )

    @cached_property
    def same_depth(self) -> Cell:
        return ASSUMPTIONS.cell("The depth is as it was run", as_run(self.depth_in_use), TEXT, "same_depth")


def as_run(number: Expr) -> Expr:
    """Whether it still is what it was in this run, as far as the 15 digits of a spreadsheet can tell."""
    if not math.isfinite(value := float(number.value)):
        return not_(is_number(number))
    return is_about(number, value)


def same_counts(topic: Topic, numbers: Column, counts: Sequence[Column]) -> Cell:
    """Whether typed counts are unedited. Irrational weights also catch counts moved from row to row."""
    checks = []
    for column in counts:
        checksum = sum_of_products(column, square_root(numbers + 0.314))
        size = float(sum_of_products(absolute(column), square_root(numbers + 0.314)).value)
        checks.append(absolute(checksum - float(checksum.value)) <= float(f"{size * 1e-12:.0e}"))
    return topic.cell("The counts are as they were run", all_of(*checks), TEXT, "same_counts")
