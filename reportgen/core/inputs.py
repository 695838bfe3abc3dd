"""Defines the cells that a reader may type into, and the nouns and currency that a report uses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.dataset import Model
from reportgen.formulas.cells import Cell, CellGroup, Entry
from reportgen.formulas.expression import TRUE, Constant, Expr, Typed
from reportgen.formulas.formats import PERCENT, TEXT, WHOLE, Format
from reportgen.formulas.functions import is_about, is_number, not_, position_of, rounded, when
from reportgen.formulas.text import plain, say
from reportgen.options.settings import INPUT_CELLS, Settings

# Nouns and currency

NO_NOUN = "positives"


@dataclass(frozen=True)
class Words:
    rows: str
    positives: str
    gained: str  # what a gain is a share of
    currency: str
    weighted: bool
    amount: str = ""  # This is the name of the amount column.

    @classmethod
    def of(cls, settings: Settings) -> "Words":
        positives = plain(settings.positive_noun, 40)
        if positives == NO_NOUN and settings.action == "approve":
            positives = "bad loans"
        currency = plain(settings.currency, 8).strip()
        return cls(
            plain(settings.row_noun, 40),
            positives,
            positives if settings.is_labelled else plain(settings.amount or "", 40),
            f"{currency} " if currency[-1:].isalpha() else currency,
            bool(settings.weight),
            plain(settings.amount or "", 40),
        )

    def money(self, magnitude: float) -> Format:
        """Return a format for money, with cents only where the sums are small enough for them to matter."""
        return Format(2 if 0 < magnitude < 100 else 0, prefix=self.currency)

    def all_gained(self, model: Model, count: Expr, shows_count: Expr) -> Expr:
        """Name what a gain is a share of: "responders", or "the 991 rows with responded = 1"."""
        if self.gained != NO_NOUN or model.label_column is None or model.positive_class is None:
            return Constant(self.gained)
        label = f"{plain(model.label_column, 40)} = {plain(model.positive_class, 40)}"
        which = when(shows_count, say("the {count}", count=WHOLE.spell(count)), "all")
        return say("{which} {rows} with {label}", which=which, rows=self.rows, label=label)


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


# Input cells

DEFAULT_DEPTH = 0.1
ASSUMPTIONS = CellGroup("What the inputs ask for")
UNCHANGED = CellGroup("Whether the statistics are up to date")
AT_LEAST_ZERO = Entry("Type a number of 0 or more.")
SHARE = Format(2, percent=True)
TRY_LABELS = {
    "contact": "Try contacting the top",
    "review": "Try reviewing the top",
    "approve": "Try approving the safest",
}


def input_cell(
    option: str, given: float | None, label: str, format: Format, note: str, entry: Entry = AT_LEAST_ZERO
) -> Cell:
    content = Typed(math.nan if given is None else float(given))
    return Cell(label, content, format, entry=entry, name=INPUT_CELLS[option], note=note)


class Choice:
    """A choice is a drop-down list with the number of the item that is picked, counted from 1."""

    def __init__(self, option: str, label: str, names: Sequence[str], picked: int, note: str) -> None:
        offered = CellGroup(f"Choices for “{label}”").typed("Choice", list(names), TEXT, f"{option}_names")
        entry = Entry("Pick one from the list.", choices=offered)
        self.cell = Cell(label, Typed(names[picked]), TEXT, entry=entry, name=INPUT_CELLS[option], note=note)
        self.number = ASSUMPTIONS.cell(
            f"Number picked for “{label}”", position_of(offered, self.cell), WHOLE, f"{option}_number"
        )


class Inputs:
    """Every table depends on these inputs. `Objective` holds the prices, limits and targets."""

    def __init__(self, settings: Settings) -> None:
        self.base_rate = None
        if settings.base_rate is not None:
            self.base_rate = input_cell(
                "base_rate",
                settings.base_rate,
                "Rate in the population",
                SHARE,
                "The figures are adjusted to this rate. Empty: the rate in the data.",
                Entry("Type a share above 0% and below 100%.", least=1e-9, most=1 - 1e-9),
            )
        self.depth = input_cell(
            "depth",
            settings.depth,
            TRY_LABELS[settings.action],
            SHARE,
            "Type a share, such as 25%.",
            Entry("Type a share above 0% and up to 100%.", least=1e-9, most=1),
        )
        # A lender types the share to approve, and the top of the ranking is the rest.
        typed = rounded(1 - self.depth, 12) if settings.action == "approve" else self.depth
        self.depth_in_use = ASSUMPTIONS.cell(
            "Top share to look at", when(is_number(self.depth), typed, DEFAULT_DEPTH), PERCENT, "top_share"
        )

    @cached_property
    def same_base_rate(self) -> Expr:
        return TRUE if self.base_rate is None else is_unchanged(self.base_rate)

    @cached_property
    def same_depth(self) -> Expr:
        return is_unchanged(self.depth)


def is_unchanged(cell: Cell) -> Expr:
    """Return a cell that is true for as long as an input holds what this run was given."""
    value = float(cell.value)
    same = is_about(cell, value) if math.isfinite(value) else not_(is_number(cell))
    return UNCHANGED.cell(f"“{cell.label}” is as it was run", same, TEXT)
