"""This module finds the rows of a tally at which a level is reached or a payoff is best."""

import numpy as np

from reportgen.counting.request import NEAR_BEST, TOLERANCE, Linear, PayoffSearch, Request
from reportgen.counting.tally import Tally
from reportgen.sample import Flags, Integers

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
