"""Thins a long tally, keeping the rows that this run's results and the best cutoff at any prices need."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from reportgen.core.tally import (
    AMOUNT,
    AS_COUNTED,
    EXTRA_AMOUNT,
    EXTRA_RESPONSES,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    TREATED_POSITIVES,
    ByClass,
    Sums,
    Tally,
    distinct,
    extra_curves,
    qini_curves,
)
from reportgen.dataset import Flags, Floats, Integers

# A request says which rows a thinned tally must keep, so that the report's figures are exact.
# It is written in terms of the tally's measures, so counting needs to know nothing about prices.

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
        """For each row of the tally, return whether this sum is at least zero, allowing for rounding."""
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


RequestPlan = Callable[[Sums], Request]  # A plan makes a request from the totals of the rows to be ranked.


# Finding the rows at which a level is reached or a payoff is best

NO_PAYOFF = Linear({})


def searches_of(request: Request) -> list[PayoffSearch]:
    """Return the request's searches, with each of its levels as a search that has no payoff."""
    return [*(PayoffSearch(NO_PAYOFF, (level,)) for level in request.levels), *request.searches]


def found_rows(tally: Tally, search: PayoffSearch) -> Integers:
    """Return the first and last allowed row, and the best if there is a payoff. There may be none."""
    allowed = search.allows(tally)
    if not allowed.any():
        return np.empty(0, np.intp)
    rows = [allowed.argmax(), len(allowed) - 1 - allowed[::-1].argmax()]
    return np.array([*rows, _best(tally, search.payoff, allowed)] if search.payoff.coefficients else rows)


def _best(tally: Tally, payoff: Linear, allowed: Flags) -> int:
    """Return the allowed row with the best payoff. If payoffs differ only by rounding, the first row wins."""
    values = np.where(allowed, payoff.at(tally), -np.inf)
    row = int(values.argmax())
    return int((values >= values[row] - TOLERANCE * payoff.size(tally.take(np.array([row])))[0]).argmax())


def near_best(tally: Tally, search: PayoffSearch, request: Request) -> PayoffSearch | None:
    """Return a search for the rows that are nearly as good as the best, if there is a best."""
    payoff, allowed = search.payoff, search.allows(tally)
    if not payoff.coefficients or not allowed.any():
        return None
    best = float(payoff.at(tally)[allowed].max())
    if (limit := request.limit) is not None:
        contacts = tally.contacts(request.weights)

        def is_met(each: Linear) -> bool:
            return bool(np.interp(limit, contacts, each.at(tally) + TOLERANCE * each.size(tally)) >= 0)

        if all(map(is_met, search.allowed)):
            best = max(best, float(np.interp(limit, contacts, payoff.at(tally))))
    level = Linear(payoff.coefficients, payoff.constant - best + (1 - NEAR_BEST) * abs(best))
    return PayoffSearch(NO_PAYOFF, (*search.allowed, level))


def decisive_rows(tally: Tally, request: Request) -> list[Integers]:
    """Return the rows that answer the request's levels and searches, with their neighbours."""
    rows = []
    for search in searches_of(request):
        first_and_last = found = found_rows(tally, search)
        if near := near_best(tally, search, request):
            first_and_last = found_rows(tally, near)
            rows.append(found[-1] + np.arange(-1, 2))
        rows += [first_and_last, first_and_last[:1] - 1, first_and_last[1:] + 1]
    return rows


# The upper convex hull. At any prices, the best cutoff is one of its vertices.

MOST_VERTICES = 4000


def earnings_of(tally: Tally, weights: ByClass) -> list[Floats]:
    """Return the running totals that can earn money, such as responses and amounts, in any scale."""
    if TREATED_POSITIVES in tally:
        return list(extra_curves(tally.running).values())
    earnings = [tally.running[measure] for measure in (POSITIVES, AMOUNT) if measure in tally]
    if NEGATIVE_AMOUNT not in tally:
        return earnings
    # When selected rows are declined, the others earn the amount, so its negative needs a hull too.
    signed = tally.running[AMOUNT] * weights.positive + tally.running[NEGATIVE_AMOUNT] * weights.negative
    return [earnings[0], signed, -signed]


def hull_rows(tally: Tally, request: Request, most: int) -> tuple[Integers, Floats]:
    """Return the rows of each hull's vertices, keeping at most `most` of each.

    The second result says, for each curve of `earnings_of`, how far a dropped vertex can lie above the line
    through the kept ones.
    """
    contacts, earnings = tally.contacts(request.weights), earnings_of(tally, request.weights)
    ends = {len(tally)}
    if request.limit is not None:  # A limit can make a point under the hull the best one.
        ends.add(int(np.searchsorted(contacts, request.limit, "right")))
    rows, gaps = [], np.zeros(len(earnings))
    for number, earned in enumerate(earnings):
        for end in ends:
            kept = vertices = upper_hull(contacts[:end], earned[:end])
            # On a smooth curve, such as an amount ranked by itself, every row is a vertex.
            if len(vertices) > most:
                kept = vertices[np.linspace(0, len(vertices) - 1, most).astype(np.intp)]
                above = earned[vertices] - np.interp(contacts[vertices], contacts[kept], earned[kept])
                gaps[number] = max(gaps[number], above.max())
            rows.append(kept)
    return distinct(*rows), gaps


def upper_hull(x: Floats, y: Floats) -> Integers:
    """Return the indices of the hull's vertices, for a curve that runs right from the origin."""
    # The best cutoff is never past the peak, or at a point that adds nothing to the one before it.
    y = y[: y.argmax() + 1] if len(y) and y.max() > 0 else y[:0]
    kept = np.flatnonzero(np.append(y[:1] > 0, y[1:] > y[:-1]))
    x, y = np.concatenate(([0.0], x[kept])), np.concatenate(([0.0], y[kept]))
    kept = np.concatenate(([-1], kept))
    while len(kept) > 2:
        run, rise = np.diff(x), np.diff(y)
        bulges = np.concatenate(([True], rise[:-1] * run[1:] > rise[1:] * run[:-1], [True]))
        before, rows = len(kept), np.flatnonzero(bulges)
        if len(rows) == before:
            return kept[1:]
        x, y, kept = x[rows], y[rows], kept[rows]
        if len(kept) > 0.9 * before:  # A sweep may drop only one point, so `_monotone_chain` does the rest.
            break
    return kept[_monotone_chain(x.tolist(), y.tolist())][1:]


def _monotone_chain(x: list[float], y: list[float]) -> list[int]:
    """Return the indices of the upper hull's vertices, by Andrew's monotone chain."""
    hull: list[int] = []
    for point in range(len(x)):
        while len(hull) > 1:
            first, middle = hull[-2:]
            rise, next_rise = y[middle] - y[first], y[point] - y[middle]
            if rise * (x[point] - x[middle]) > next_rise * (x[middle] - x[first]):
                break
            hull.pop()
        hull.append(point)
    return hull


# Choosing the rows to keep

MOST_BREAKS = 110
WHOLE_PERCENTS = np.arange(101) / 100


def spread(rows: int) -> Floats:
    """Return this many shares between 0 and 1, closer together at the top, where cutoffs usually lie."""
    return np.linspace(0, 1, max(rows, 0) + 1)[1:] ** 1.6


def _filler_depths(request: Request) -> Floats:
    """Return the shares that only fill in the table. No result needs them, so a few are enough."""
    return spread(request.rows // 4)


def optional_depths(request: Request) -> Floats:
    """Return every depth at which `thin` or `sliced` may want a row, besides the requested ones."""
    return np.concatenate((WHOLE_PERCENTS, _filler_depths(request), spread(request.slices)))


def thin(tally: Tally, request: Request, needed: Integers) -> Tally:
    """Return the thinned tally. The given one must have the requested rows and those at `optional_depths`."""
    contacts = tally.contacts(request.weights)

    def located(positions: Floats) -> Integers:
        return tally.locate(positions, request.weights)

    edges = located(request.positions)
    wanted = [np.array([0, len(tally) - 1]), edges - 1, edges, edges + 1]
    passing = tally.passing(request.thresholds)
    wanted += [passing - 1, passing, *decisive_rows(tally, request)]
    kept = distinct(needed, *wanted)

    # The charts and any depth typed as a whole percent are exact too, where there is room.
    percents = located(WHOLE_PERCENTS * contacts[-1])
    if len(with_percents := distinct(kept, percents - 1, percents)) <= request.rows:
        kept = with_percents
    depths = _filler_depths(request)
    room = min(max(request.rows - len(kept), 0), len(depths))
    depths = depths[np.linspace(0, len(depths) - 1, room).astype(np.intp)]
    kept = distinct(kept, located(depths * contacts[-1]))
    return tally.take(kept[(kept >= 0) & (kept < len(tally))])


def sliced(tally: Tally, request: Request) -> Tally:
    """Return a short tally for resampling, which is finest at the top and ignores `request.rows`."""
    contacts = tally.contacts(request.weights)
    positions = np.append(request.positions[-MOST_BREAKS:], spread(request.slices) * contacts[-1])
    rows = tally.locate(positions, request.weights)
    # A long tie needs its start as well as its end.
    long = rows[contacts[rows] - contacts[rows - 1] > 0.2 * contacts[-1] / request.slices]
    ties = long[(long > 0) & (tally.following[long - 1] == tally.scores[long])]
    return tally.take(distinct(rows, ties - 1, np.array([len(tally) - 1])))
