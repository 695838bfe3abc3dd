"""The one target that a stop must meet: a drop-down and a level."""

from collections.abc import Callable, Sequence
from functools import cached_property

from reportgen.formulas.cells import Entry
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import PRECISE, TEXT, WHOLE, spell_share
from reportgen.formulas.functions import all_of, choose, is_number, not_, or_else, when
from reportgen.formulas.text import plain, say
from reportgen.frozen import frozen
from reportgen.options.decisions import NO_TARGET, TARGETS
from reportgen.options.settings import Settings
from reportgen.workings.inputs import ASSUMPTIONS, Choice, input_cell
from reportgen.workings.selection import Level, Selection

THRESHOLD = "threshold"


@frozen
class Rate:
    """A share that a target bounds: `part` of `base`, among the rows that are selected or those left."""

    words: str
    part: Level
    base: Level
    is_floor: bool
    goes_deepest: bool  # without prices: the deepest cutoff that meets it, or else the first

    def margin(self, selection: Selection, level: Expr) -> Expr:
        rate = self.part(selection) / self.base(selection)
        return rate - level if self.is_floor else level - rate

    def met_at(self, level: Expr) -> Level:
        sign = 1 if self.is_floor else -1
        return lambda selection: sign * (self.part(selection) - level * self.base(selection))


RATES = {
    "min_recall": Rate("recall", lambda top: top.responses, lambda top: top.whole.responses, True, False),
    "max_fpr": Rate("false positive rate", lambda top: top.others, lambda top: top.whole.others, False, True),
    "min_precision": Rate("precision", lambda top: top.responses, lambda top: top.rows, True, True),
    "max_bad_rate": Rate("bad rate", lambda top: top.rest.responses, lambda top: top.rest.rows, False, False),
}


def _score_of(grades: Sequence[str]) -> str:
    if not grades:
        return "the score"
    return f"a number from {len(grades)} for {plain(grades[0], 20)} down to 1 for {plain(grades[-1], 20)}"


class Target:
    def __init__(self, settings: Settings, rates: Sequence[str]) -> None:
        """`rates` are the options on offer, beside no target and a threshold."""
        self._rates, options = [RATES[name] for name in rates], [*rates, THRESHOLD]
        given = next((name for name in options if getattr(settings, name) is not None), None)
        choice = Choice(
            "target",
            "Target",
            [NO_TARGET, *(TARGETS[name] for name in options)],
            0 if given is None else options.index(given) + 1,
            "What the stop must meet. Pick from the list.",
        )
        self.level = input_cell(
            "target_level",
            None if given is None else getattr(settings, given),
            "Target level",
            PRECISE,
            f"A share, such as 80%. For a threshold, {_score_of(settings.order)}.",
            Entry("Type a share such as 80%, or for a threshold a score.", least=-1e15),
        )
        self.cells = (choice.cell, self.level)
        is_share = when(is_number(self.level), all_of(self.level >= 0, self.level <= 1), False)
        is_usable = when(choice.number > len(options), is_number(self.level), is_share)
        self.lacks_level = all_of(choice.number > 1, not_(is_usable))
        # 1 stands for none, so a target without a usable level is no target.
        self.number = ASSUMPTIONS.cell(
            "Target in use", when(is_usable, choice.number, 1), WHOLE, "target_in_use"
        )
        self.is_set, self.is_threshold = self.number > 1, self.number > len(options)
        self.is_rate = all_of(self.is_set, not_(self.is_threshold))
        self.option = choose(self.number, [Constant(name) for name in ("", *options)])
        self.direction = ASSUMPTIONS.cell(
            "Without prices: 1 goes deepest, -1 stops first",
            self._of_rate(lambda rate: Constant(1 if rate.goes_deepest else -1), Constant(1)),
            WHOLE,
            "direction",
        )
        self.rate_given = RATES.get(given or "")

    @property
    def offers_rates(self) -> bool:
        return bool(self._rates)

    def _of_rate(self, figure: Callable[[Rate], Expr], otherwise: Expr) -> Expr:
        return choose(self.number, [otherwise, *map(figure, self._rates), otherwise])

    def margin(self, selection: Selection) -> Expr:
        """By how much the target is beaten. It is 0 where there is none, or no row to take the rate of."""
        return or_else(self._of_rate(lambda rate: rate.margin(selection, self.level), selection.rows * 0), 0)

    def rows_without_a_rate(self, rows: Expr) -> Expr:
        """Selecting nobody meets no target on the selected rows, nor declining all one on the approved."""
        return self._of_rate(lambda rate: rows if rate is RATES["max_bad_rate"] else Constant(0), Constant(0))

    def level_at(self, margin: Expr) -> Expr:
        return self.level + margin * self._of_rate(
            lambda rate: Constant(1 if rate.is_floor else -1), Constant(0)
        )

    @cached_property
    def words(self) -> Expr:
        """As in "a recall of 80% or more"."""

        def bound(rate: Rate) -> Expr:
            side = "more" if rate.is_floor else "less"
            return say("a {rate} of {level} or {side}", rate=rate.words, level=level, side=side)

        level = ASSUMPTIONS.cell(
            "Target level, in words", when(self.is_rate, spell_share(self.level), ""), TEXT
        )
        return self._of_rate(bound, Constant(""))
