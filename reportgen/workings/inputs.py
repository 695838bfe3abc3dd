"""The assumptions that a reader may type, and whether they still are what this run was given."""

import math
from collections.abc import Sequence
from functools import cached_property

from reportgen.formulas import formats
from reportgen.formulas.cells import Cell, Column, Entry, Topic
from reportgen.formulas.expression import Call, Constant, Expr, Typed, Whole
from reportgen.formulas.formats import TEXT, WHOLE, Format
from reportgen.formulas.functions import absolute, all_of, is_number, not_, square_root, sum_of_products, when
from reportgen.options.settings import INPUT_CELLS, Settings

DEFAULT_DEPTH = 0.1
ASSUMPTIONS = Topic("Assumptions in use")


class Inputs:
    def __init__(self, settings: Settings, money: str, choices: Sequence[str] = (), chosen: int = 0) -> None:
        self._settings = settings
        price, whole_money = Format(2, prefix=money), Format(0, prefix=money)
        share = Format(2, percent=True)
        of_amounts = "Empty: the amounts in the data." if settings.amount else "What one response is worth."
        if not (settings.label or settings.positives):
            of_amounts = "Not used without a label: the amounts are what is earned."
        self.cost = self._cell("cost", "Cost per contact", price, "What one contact costs.")
        self.value = self._cell("value", "Value per response", price, of_amounts)
        self.budget = self._cell("budget", "Budget", whole_money, "The most to spend. Empty: no limit.")
        self.capacity = self._cell(
            "capacity", "Capacity", WHOLE, "The most contacts. Empty: no limit.",
            Entry("Type a whole number of 0 or more.", whole=True),
        )  # fmt: skip
        self.population = self._cell(
            "population", "Population", WHOLE, "The size of the list. Empty: the rows given.",
            Entry("Type a number above 0.", least=1e-9),
        )  # fmt: skip
        self.base_rate = self._cell(
            "base_rate", "True base rate", share, "For oversampled data. Empty: the rate in the data.",
            Entry("Type a share above 0% and below 100%.", least=1e-9, most=1 - 1e-9),
        )  # fmt: skip
        self.depth = self._cell(
            "depth", "Chosen depth", share, f"The share to look at. Empty: {DEFAULT_DEPTH:.0%}.",
            Entry("Type a share above 0% and up to 100%.", least=1e-9, most=1),
        )  # fmt: skip
        self.depth_in_use = ASSUMPTIONS.cell(
            "Depth", when(is_number(self.depth), self.depth, DEFAULT_DEPTH), formats.PERCENT, "depth_in_use"
        )
        self.base_rate_given = is_number(self.base_rate)
        self.model: Cell | None = None
        self.model_number: Expr = Constant(1)
        if len(choices) > 1:
            self._offer(choices, chosen)

    def _cell(self, option: str, label: str, format: Format, note: str, entry: Entry | None = None) -> Cell:
        given = getattr(self._settings, option)
        content = Typed(math.nan if given is None else float(given))
        entry = entry or Entry("Type a number of 0 or more.")
        return Cell(label, content, format, entry=entry, name=INPUT_CELLS[option], note=note)

    def _offer(self, choices: Sequence[str], chosen: int) -> None:
        topic = Topic("Choices on the Decision sheet")
        names = topic.typed("Name", list(choices), TEXT)
        numbers = topic.typed("Number", list(range(1, len(choices) + 1)), WHOLE)
        self.model = Cell(
            "Decide with",
            Typed(choices[chosen]),
            TEXT,
            entry=Entry("Pick a name from the list.", choices=names),
            name=INPUT_CELLS["model"],
            note="Pick from the list.",
        )
        # MATCH would read * and ? in a name as wildcards, and a picked name such as 1 arrives as a number.
        template = 'MAX(1,SUMPRODUCT(--EXACT({},{}&""),{}))'
        number = Call(template, (Whole(names), self.model, Whole(numbers)), chosen + 1)
        self.model_number = ASSUMPTIONS.cell("Number of the choice", number, WHOLE, "choice_number")

    @cached_property
    def same_base_rate(self) -> Cell:
        return _flag("The base rate is as it was run", [self.base_rate], "same_base_rate")

    @cached_property
    def same_depth(self) -> Cell:
        same = self.depth_in_use.equals(float(self.depth_in_use.value))
        return ASSUMPTIONS.cell("The depth is as it was run", same, TEXT, "same_depth")

    @cached_property
    def same_money(self) -> Cell:
        cells = [self.cost, self.value, self.budget, self.capacity, self.population]
        return _flag("Prices, limits and population are as they were run", cells, "same_money")


def _flag(label: str, cells: Sequence[Cell], name: str) -> Cell:
    same = [cell.equals(cell.value) if math.isfinite(cell.value) else not_(is_number(cell)) for cell in cells]
    return ASSUMPTIONS.cell(label, all_of(*same), TEXT, name)


def same_counts(topic: Topic, numbers: Column, counts: Sequence[Column]) -> Cell:
    """Whether typed counts are unedited. Irrational weights also catch counts moved from row to row."""
    checks = []
    for column in counts:
        checksum = sum_of_products(column, square_root(numbers + 0.314))
        size = float(sum_of_products(absolute(column), square_root(numbers + 0.314)).value)
        checks.append(absolute(checksum - float(checksum.value)) <= float(f"{size * 1e-12:.0e}"))
    return topic.cell("The counts are as they were run", all_of(*checks), TEXT, "same_counts")
