"""What a thinned tally must answer exactly. It is put in sums of measures, so counting sees no prices."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from reportgen.counting.arms import qini_curves
from reportgen.counting.blocks import EVERY_ROW
from reportgen.counting.tally import ARMS, AS_COUNTED, EXTRA_RESPONSES, ByClass, Tally
from reportgen.sample import Flags, Floats, Integers

NEAR_BEST = 0.95
# A sum this close to zero, relative to the size of its terms, is zero.
TOLERANCE = 1e-12


@dataclass(frozen=True)
class Linear:
    """A constant plus multiples of a tally's running measures, as counted: fold any class weights in."""

    coefficients: Mapping[str, float]
    constant: float = 0.0

    def at(self, tally: Tally, rows: slice | Integers = EVERY_ROW) -> Floats:
        return self._sum(tally, rows, lambda term: term)

    def is_reached(self, tally: Tally, rows: slice | Integers = EVERY_ROW) -> Flags:
        """Where it is zero or more, but for rounding."""
        return self._sum(tally, rows, lambda term: term + TOLERANCE * np.abs(term)) >= 0

    def _sum(self, tally: Tally, rows: slice | Integers, counted: Callable[[Floats], Floats]) -> Floats:
        total = counted(np.full(len(tally.scores[rows]), float(self.constant)))
        for measure, coefficient in self.coefficients.items():
            if measure == EXTRA_RESPONSES:
                running = qini_curves(*(tally.running[arm][rows] for arm in ARMS))[1]
            else:
                running = tally.running[measure][rows]
            total += counted(coefficient * running)
        return total


@dataclass(frozen=True)
class Search:
    """For the row with the best payoff, among those in which every one of `allowed` is reached."""

    payoff: Linear
    allowed: tuple[Linear, ...] = ()

    def allows(self, tally: Tally, rows: slice | Integers = EVERY_ROW) -> Flags:
        allows = np.ones(len(tally.scores[rows]), dtype=bool)
        for each in self.allowed:
            allows &= each.is_reached(tally, rows)
        return allows


@dataclass(frozen=True)
class Request:
    """Positions are contacts from the top, after `weights`. Rows are kept on both sides of what is asked."""

    rows: int  # how long the tally may be, where what it must answer allows
    weights: ByClass = AS_COUNTED
    positions: Floats = field(default_factory=lambda: np.empty(0))
    thresholds: Floats = field(default_factory=lambda: np.empty(0))
    slices: int = 20  # how finely it is cut for resampling
    levels: tuple[Linear, ...] = ()  # where each is first reached, and where last
    searches: tuple[Search, ...] = ()  # each one's best row, and the first and last that are nearly as good
    hulls: bool = False  # every row that can be the best at some price, within `limit` and without it
    limit: float | None = None  # the most contacts allowed; a stop there may cut through a tie
    calibrates: bool = False  # whether to sum the scores, where they lie in 0..1
    decides: bool = False
    cost: float | None = None
    value: float | None = None
