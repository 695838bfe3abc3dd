"""The rows of a tally that answer a request's levels and searches."""

import numpy as np

from reportgen.counting.request import NEAR_BEST, TOLERANCE, Linear, PayoffSearch, Request
from reportgen.counting.tally import Tally
from reportgen.sample import Flags, Integers

NO_PAYOFF = Linear({})


def searches_of(request: Request) -> list[PayoffSearch]:
    """A level is a search in which every row that reaches it is as good as any other."""
    return [*(PayoffSearch(NO_PAYOFF, (level,)) for level in request.levels), *request.searches]


def found_rows(tally: Tally, search: PayoffSearch) -> Integers:
    """The first and the last allowed row, and the best. None where no row is allowed."""
    allowed = search.allows(tally)
    if not allowed.any():
        return np.empty(0, np.intp)
    rows = [allowed.argmax(), len(allowed) - 1 - allowed[::-1].argmax()]
    return np.array([*rows, _best(tally, search.payoff, allowed)] if search.payoff.coefficients else rows)


def _best(tally: Tally, payoff: Linear, allowed: Flags) -> int:
    """The first on a draw, which rounding must not decide."""
    values = np.where(allowed, payoff.at(tally), -np.inf)
    row = int(values.argmax())
    return int((values >= values[row] - TOLERANCE * payoff.size(tally.take(np.array([row])))[0]).argmax())


def near_best(tally: Tally, search: PayoffSearch, request: Request) -> PayoffSearch | None:
    """The search for the allowed rows that are nearly as good as the best, if there is a best."""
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
    rows = []
    for search in searches_of(request):
        first_and_last = found = found_rows(tally, search)
        if near := near_best(tally, search, request):
            first_and_last = found_rows(tally, near)
            rows.append(found[-1] + np.arange(-1, 2))
        rows += [first_and_last, first_and_last[:1] - 1, first_and_last[1:] + 1]
    return rows
