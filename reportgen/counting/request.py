"""What a thinned tally must answer exactly. It is put in sums of measures, so counting sees no prices."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field

import numpy as np

from reportgen.counting.arms import qini_curves_of
from reportgen.counting.tally import AS_COUNTED, EXTRA_RESPONSES, NEGATIVES, POSITIVES, ByClass, Sums, Tally
from reportgen.frozen import frozen
from reportgen.sample import Flags, Floats

NEAR_BEST = 0.95
# A sum this close to zero, relative to the size of its terms, is zero.
TOLERANCE = 1e-12


@frozen
class Linear:
    """A constant plus multiples of a tally's running measures, as counted: fold any class weights in."""

    coefficients: Mapping[str, float]
    constant: float = 0.0

    def at(self, tally: Tally) -> Floats:
        values = np.full(len(tally), float(self.constant))
        for term in self._terms(tally):
            values += term
        return values

    def size(self, tally: Tally) -> Floats:
        """The sum of the terms without their signs, which says how large rounding can be."""
        return sum(map(np.abs, self._terms(tally)), np.full(len(tally), abs(float(self.constant))))

    def is_reached(self, tally: Tally) -> Flags:
        """Where it is zero or more, but for rounding."""
        if len(tally) > 2 and self.coefficients.keys() <= {POSITIVES, NEGATIVES}:
            # Counts only rise, so the ends often settle it for every row.
            ends = tally.take(np.array([0, -1]))
            terms = np.reshape([*self._terms(ends), [self.constant] * 2], (-1, 2))
            if terms.min(axis=1).sum() >= 0 or terms.max(axis=1).sum() < -TOLERANCE * self.size(ends)[1]:
                return np.full(len(tally), terms[:, 0].sum() >= 0)
        return self.at(tally) >= -TOLERANCE * self.size(tally)

    def _terms(self, tally: Tally) -> Iterator[Floats]:
        return (by * _running(tally, measure) for measure, by in self.coefficients.items())


def _running(tally: Tally, measure: str) -> Floats:
    return qini_curves_of(tally)[1] if measure == EXTRA_RESPONSES else tally.running[measure]


@frozen
class PayoffSearch:
    """For the row with the best payoff, among those in which every one of `allowed` is reached."""

    payoff: Linear
    allowed: tuple[Linear, ...] = ()

    def allows(self, tally: Tally) -> Flags:
        allows = np.ones(len(tally), dtype=bool)
        for each in self.allowed:
            allows &= each.is_reached(tally)
        return allows


@frozen
class Request:
    """Positions are contacts from the top, after `weights`. Rows are kept on both sides of what is asked."""

    rows: int  # how long the tally may be, where what it must answer allows
    weights: ByClass = AS_COUNTED
    positions: Floats = field(default_factory=lambda: np.empty(0))
    thresholds: Floats = field(default_factory=lambda: np.empty(0))
    slices: int = 20  # how finely it is cut for resampling
    levels: tuple[Linear, ...] = ()  # where each is first reached, and where last
    searches: tuple[
        PayoffSearch, ...
    ] = ()  # each one's best row, and the first and last that are nearly as good
    hulls: bool = False  # every row that can be the best at some price, within `limit` and without it
    limit: float | None = None  # the most contacts allowed; a stop there may cut through a tie
    calibrates: bool = False  # whether to sum the scores, where they lie in 0..1


Plan = Callable[[Sums], Request]  # from the totals of the rows to be ranked
