"""The rows of a tally that answer a request's levels and searches."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reportgen.counting.blocks import each_block
from reportgen.counting.request import NEAR_BEST, TOLERANCE, Linear, Request, Search
from reportgen.counting.tally import Tally
from reportgen.sample import Flags, Floats, Integers


def decisive_rows(tally: Tally, request: Request) -> list[Integers]:
    rows = [crossings(len(tally), partial(level.is_reached, tally)) for level in request.levels]
    for search in request.searches:
        rows += _searched(tally, search, request)
    return rows


def _searched(tally: Tally, search: Search, request: Request) -> list[Integers]:
    if (found := near_best(tally, search, request)) is None:
        return []
    best, level = found
    near = Search(search.payoff, (*search.allowed, level))
    return [best + np.arange(-1, 2), crossings(len(tally), lambda at: near.allows(tally, at))]


def near_best(tally: Tally, search: Search, request: Request) -> tuple[int, Linear] | None:
    """The best allowed row, and the level that the nearly best reach."""
    payoff = search.payoff
    row = highest(len(tally), lambda at: np.where(search.allows(tally, at), payoff.at(tally, at), -np.inf))
    if not search.allows(tally, np.array([row]))[0]:
        return None
    best = float(payoff.at(tally, np.array([row]))[0])
    if request.limit is not None:
        end = int(tally.locate(request.limit, request.weights)[0])
        around = slice(max(end - 1, 0), end + 1)
        contacts = tally.contacts(request.weights)[around]

        def at_limit(line: Linear) -> float:
            return float(np.interp(request.limit or 0, contacts, line.at(tally, around)))

        if all(at_limit(each) >= -1e3 * TOLERANCE * abs(each.constant) for each in search.allowed):
            best = max(best, at_limit(payoff))
    return row, Linear(payoff.coefficients, payoff.constant - best + (1 - NEAR_BEST) * abs(best))


def highest(rows: int, curve: Callable[[slice], Floats]) -> int:
    """The first row at which a curve peaks."""

    def peak(at: slice) -> tuple[float, int]:
        values = curve(at)
        return -values.max(), at.start + int(values.argmax())

    return min(each_block(rows, peak))[1]


def crossings(rows: int, holds: Callable[[slice], Flags]) -> Integers:
    """The rows on both sides of where a condition first holds, and of where it last does."""

    def ends(at: slice) -> Integers:
        reached = np.flatnonzero(holds(at)) + at.start
        return np.append(reached[:1], reached[-1:])

    reached = np.concatenate(each_block(rows, ends))
    return np.concatenate((reached[:1] - 1, reached[:1], reached[-1:], reached[-1:] + 1))
