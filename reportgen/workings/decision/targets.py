"""This module defines the targets that a cutoff can be asked to meet. Only one may be given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.formulas.cells import UNPLACED, Cell, CellGroup, Entry
from reportgen.formulas.expression import FALSE, TRUE, UNDEFINED, Constant, Expr
from reportgen.formulas.formats import AS_TYPED, PERCENT, TEXT, WHOLE, spell_share
from reportgen.formulas.functions import all_of, any_of, is_number, not_, when
from reportgen.formulas.text import plain, say
from reportgen.options.settings import Settings
from reportgen.workings.inputs import ASSUMPTIONS, SHARE, input_cell
from reportgen.workings.selection import Level, Selection
from reportgen.workings.words import Words

THRESHOLD = "threshold"


@dataclass(frozen=True)
class Rate:
    """A target sets a bound on a rate, which is `part` divided by `base`."""

    name: str
    label: str  # of its input cell
    meaning: str
    part: Level
    base: Level
    is_floor: bool
    goes_deepest: bool  # without prices: the cutoff is the deepest one that meets it, or else the first

    def margin(self, selection: Selection, level: Expr, cell_group: CellGroup) -> Expr:
        """Return by how much the target is beaten. It is 0 without a target, and without a row to judge."""
        base = self.base(selection)
        if self is RATES["max_bad_rate"]:
            base = cell_group.figure("Approved", base, WHOLE)
        rate = self.part(selection) / base
        applies = all_of(is_number(level), TRUE if base.is_never_zero else base > 0)
        return when(applies, rate - level if self.is_floor else level - rate, 0)

    def met_at(self, level: Expr) -> Level:
        sign = 1 if self.is_floor else -1
        return lambda selection: sign * (self.part(selection) - level * self.base(selection))


RATES = {
    "min_recall": Rate(
        "recall",
        "Catch at least",
        "The share of all {positives} to catch (recall).",
        lambda top: top.responses,
        lambda top: top.whole.responses,
        is_floor=True,
        goes_deepest=False,
    ),
    "max_fpr": Rate(
        "false positive rate",
        "Highest false alarm rate",
        "The share of the other {rows} that may be selected (FPR).",
        lambda top: top.others,
        lambda top: top.whole.others,
        is_floor=False,
        goes_deepest=True,
    ),
    "min_precision": Rate(
        "precision",
        "Lowest precision",
        "The share of those selected that must be {positives}.",
        lambda top: top.responses,
        lambda top: top.rows,
        is_floor=True,
        goes_deepest=True,
    ),
    "max_bad_rate": Rate(
        "bad rate",
        "Highest bad rate",
        "The share of those approved that may be {positives}.",
        lambda top: top.rest.responses,
        lambda top: top.rest.rows,
        is_floor=False,
        goes_deepest=False,
    ),
}


class Target:
    """This holds the input cells for this run's target, and for the one that its action always offers."""

    def __init__(self, settings: Settings, words: Words, always: Sequence[str]) -> None:
        self.rate_cells = {
            option: _rate_cell(option, getattr(settings, option), words)
            for option in RATES
            if option in always or getattr(settings, option) is not None
        }
        self.threshold = None if settings.threshold is None else _threshold_cell(settings)
        self.cells = (*self.rate_cells.values(), *([] if self.threshold is None else [self.threshold]))
        self.is_threshold = FALSE if self.threshold is None else is_number(self.threshold)
        self.is_rate = any_of(*map(is_number, self.rate_cells.values()))
        self.is_set = ASSUMPTIONS.figure(
            "A target is given", any_of(self.is_rate, self.is_threshold), TEXT, "has_target"
        )
        given = (option for option in (*RATES, THRESHOLD) if getattr(settings, option) is not None)
        self.option = next(given, "")
        self.rate_given = RATES.get(self.option)
        self.stops_first = any_of(
            *(is_number(cell) for option, cell in self.rate_cells.items() if not RATES[option].goes_deepest)
        )

    def of_rate(self, figure: Callable[[Rate, Cell], Expr], otherwise: Expr) -> Expr:
        """Return a figure of whichever rate has a target."""
        for option, cell in self.rate_cells.items():
            otherwise = when(is_number(cell), figure(RATES[option], cell), otherwise)
        return otherwise

    @property
    def level(self) -> Expr:
        return self.of_rate(lambda _, cell: cell, UNDEFINED if self.threshold is None else self.threshold)

    def margin(self, selection: Selection, cell_group: CellGroup = UNPLACED) -> Expr:
        """Return by how much the target is beaten, or 0 if there is none."""
        margins = {
            RATES[option].name: RATES[option].margin(selection, cell, cell_group)
            for option, cell in self.rate_cells.items()
        }
        if len(margins) > 1:
            margins = {
                name: cell_group.figure(f"Margin in {name}", each, PERCENT) for name, each in margins.items()
            }
        return sum(margins.values(), start=Constant(0))

    def allows_nobody(self, whole: Selection, shortfall: Expr) -> Expr:
        """Test whether selecting no row at all meets the target."""

        def allows(rate: Rate, level: Cell) -> Expr:
            if rate is RATES["max_bad_rate"]:
                return level - whole.rate >= shortfall
            return 0 - level >= shortfall if rate is RATES["min_recall"] else Constant(True)

        return all_of(
            *(
                any_of(not_(is_number(cell)), allows(RATES[name], cell))
                for name, cell in self.rate_cells.items()
            )
        )

    def level_at(self, margin: Expr) -> Expr:
        """Return the rate that beats the target by this margin."""
        return self.of_rate(lambda rate, cell: cell + margin if rate.is_floor else cell - margin, UNDEFINED)

    @cached_property
    def words(self) -> Expr:
        """Word the target, as in "a recall of 80% or more"."""

        def bound(rate: Rate, level: Cell) -> Expr:
            side = "more" if rate.is_floor else "less"
            return say("a {rate} of {level} or {side}", rate=rate.name, level=spell_share(level), side=side)

        return ASSUMPTIONS.figure(
            "The target, in words", self.of_rate(bound, Constant("")), TEXT, "target_in_words"
        )


def _rate_cell(option: str, given: float | None, words: Words) -> Cell:
    rate = RATES[option]
    note = rate.meaning.format_map({"positives": words.positives, "rows": words.rows})
    entry = Entry("Type a share from 0% to 100%.", most=1, group="target")
    return input_cell(option, given, rate.label, SHARE, f"{note} Empty: no target.", entry)


def _threshold_cell(settings: Settings) -> Cell:
    grades, note = settings.order, "The score to cut at."
    if grades:
        note = (
            f"A number from {len(grades)} for {plain(grades[0], 20)} down to 1 for {plain(grades[-1], 20)}."
        )
    entry = Entry("Type a score.", least=-1e15, group="target")
    return input_cell(
        THRESHOLD, settings.threshold, "Threshold", AS_TYPED, f"{note} Empty: find the best.", entry
    )
