"""A request says which rows a thinned tally must keep, so that the report's figures are exact.

It is written in terms of the tally's measures, so counting needs to know nothing about prices.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from reportgen.counting.arms import qini_curves
from reportgen.counting.tally import (
    AS_COUNTED,
    EXTRA_AMOUNT,
    EXTRA_RESPONSES,
    NEGATIVES,
    POSITIVES,
    ByClass,
    Sums,
    Tally,
)
from reportgen.sample import Flags, Floats

NEAR_BEST = 0.95
# A sum this close to zero, relative to the size of its terms, is zero.
TOLERANCE = 1e-12


@dataclass(frozen=True)
class Linear:
    """This is a constant plus multiples of a tally's running totals. They include any class weights."""

    coefficients: Mapping[str, float]
    constant: float = 0.0

    def at(self, tally: Tally) -> Floats:
        """Return the value at each row of the tally."""
        values = np.full(len(tally), float(self.constant))
        for term in self._terms(tally):
            values += term
        return values

    def size(self, tally: Tally) -> Floats:
        """Return the sum of the terms' absolute values, which shows how large a rounding error can be."""
        return sum(map(np.abs, self._terms(tally)), np.full(len(tally), abs(float(self.constant))))

    def is_reached(self, tally: Tally) -> Flags:
        """Return whether the value is zero or more at each row, allowing for rounding."""
        if len(tally) > 2 and self.coefficients.keys() <= {POSITIVES, NEGATIVES}:
            # Counts only rise, so the first and last row often give the answer for every row.
            ends = tally.take(np.array([0, -1]))
            terms = np.reshape([*self._terms(ends), [self.constant] * 2], (-1, 2))
            if terms.min(axis=1).sum() >= 0 or terms.max(axis=1).sum() < -TOLERANCE * self.size(ends)[1]:
                return np.full(len(tally), terms[:, 0].sum() >= 0)
        return self.at(tally) >= -TOLERANCE * self.size(tally)

    def _terms(self, tally: Tally) -> Iterator[Floats]:
        return (by * _running(tally, measure) for measure, by in self.coefficients.items())


def _running(tally: Tally, measure: str) -> Floats:
    if measure in (EXTRA_RESPONSES, EXTRA_AMOUNT):
        return qini_curves(tally.running, measure == EXTRA_AMOUNT)[1]
    return tally.running[measure]


@dataclass(frozen=True)
class PayoffSearch:
    """This asks for the row with the best payoff, among those where each of `allowed` is zero or more."""

    payoff: Linear
    allowed: tuple[Linear, ...] = ()

    def allows(self, tally: Tally) -> Flags:
        allows = np.ones(len(tally), dtype=bool)
        for each in self.allowed:
            allows &= each.is_reached(tally)
        return allows


@dataclass(frozen=True)
class Request:
    """This lists the points at which a thinned tally must be exact. The rows on both sides of each are kept.

    A position is a number of contacts from the top of the ranking, after `weights` are applied.
    """

    rows: int  # The tally is no longer than this, unless the other fields need more rows.
    weights: ByClass = AS_COUNTED
    positions: Floats = field(default_factory=lambda: np.empty(0))
    thresholds: Floats = field(default_factory=lambda: np.empty(0))
    slices: int = 20  # The ranking is cut into about this many slices for resampling.
    levels: tuple[Linear, ...] = ()  # The first and last row that reach each level are kept.
    # Each search keeps its best row, and the first and last that are nearly as good.
    searches: tuple[PayoffSearch, ...] = ()
    hulls: bool = False  # This keeps each row that is the best at some price, with `limit` or without.
    limit: float | None = None  # This is the most contacts allowed. A cutoff there may split a tie.
    calibrates: bool = False  # This asks for the sums of the scores, if they lie between 0 and 1.


Plan = Callable[[Sums], Request]  # A plan makes a request from the totals of the rows to be ranked.
