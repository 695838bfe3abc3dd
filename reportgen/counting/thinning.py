"""Which rows of a long tally to keep, so that this run's results and any later best stop stay exact."""

from collections.abc import Iterator

import numpy as np

from reportgen.counting.arms import qini_curves_of
from reportgen.counting.crossings import crossings, decisive_rows, highest
from reportgen.counting.hull import upper_hull
from reportgen.counting.request import NEAR_BEST as NEAR_BEST
from reportgen.counting.request import Request as Request
from reportgen.counting.sorting import distinct
from reportgen.counting.statistics import separation
from reportgen.counting.tally import (
    AMOUNT,
    NEGATIVE_AMOUNT,
    POSITIVES,
    TREATED_POSITIVES,
    ByClass,
    Tally,
)
from reportgen.sample import Floats, Integers

USEFUL_LIFT = 2.0
MOST_BREAKS = 110
MOST_VERTICES = 4000
WHOLE_PERCENTS = np.arange(101) / 100


def spread(rows: int) -> Floats:
    """So many depths, denser at the top, where decisions are made."""
    return np.linspace(0, 1, max(rows, 0) + 1)[1:] ** 1.6


def _filling(request: Request) -> Floats:
    """Results rest on the other rows. These only fill in the table, and more would add weight, not detail."""
    return spread(request.rows // 4)


def optional_depths(request: Request) -> Floats:
    """Every depth at which `thin` or `sliced` may want a row beyond those requested."""
    return np.concatenate((WHOLE_PERCENTS, _filling(request), spread(request.slices)))


def thin(tally: Tally, request: Request) -> tuple[Tally, float]:
    """Also gives the `hull_shortfall` of what it keeps."""
    if len(tally) <= request.rows:
        return tally, 0.0
    contacts = tally.contacts(request.weights)

    def located(positions: Floats) -> Integers:
        return tally.locate(positions, request.weights)

    edges = located(request.positions)
    wanted = [np.array([0, len(tally) - 1]), edges - 1, edges, edges + 1]
    passing = tally.passing(request.thresholds)
    wanted += [passing - 1, passing, *decisive_rows(tally, request)]
    if all(tally.totals) and TREATED_POSITIVES not in tally:
        wanted.append(np.array([highest(len(tally), lambda at: np.abs(separation(tally, at)))]))
    shortfall = 0.0
    if request.decides or request.hulls:
        earnings = benefits(tally, request.weights)
        hulls, shortfalls = zip(*_hulls(contacts, _hull_curves(tally, request.weights), request), strict=True)
        wanted += [*hulls, *(_landmarks(tally, contacts, earnings, request) if request.decides else ())]
        shortfall = max(shortfalls)
    kept = distinct(*wanted)

    # The charts and any depth typed as a whole percent are exact too, where there is room.
    percents = located(WHOLE_PERCENTS * contacts[-1])
    if len(with_percents := distinct(kept, percents - 1, percents)) <= request.rows:
        kept = with_percents
    depths = _filling(request)
    room = min(max(request.rows - len(kept), 0), len(depths))
    depths = depths[np.linspace(0, len(depths) - 1, room).astype(np.intp)]
    kept = distinct(kept, located(depths * contacts[-1]))
    return tally.take(kept[(kept >= 0) & (kept < len(tally))]), shortfall


def sliced(tally: Tally, request: Request) -> Tally:
    """A short tally to resample: fine at the top, and the same however far the table is thinned."""
    if len(tally) <= request.slices:
        return tally
    contacts = tally.contacts(request.weights)
    positions = np.append(request.positions[-MOST_BREAKS:], spread(request.slices) * contacts[-1])
    rows = tally.locate(positions, request.weights)
    # A long tie needs its start as well as its end.
    long = rows[contacts[rows] - contacts[rows - 1] > 0.2 * contacts[-1] / request.slices]
    ties = long[(long > 0) & (tally.following[long - 1] == tally.scores[long])]
    return tally.take(distinct(rows, ties - 1, np.array([len(tally) - 1])))


def benefits(tally: Tally, weights: ByClass) -> tuple[Floats, Floats | None]:
    """The running responses and amounts that a stop can earn."""
    if TREATED_POSITIVES in tally:
        return qini_curves_of(tally)[1], None

    def weighted(measure: str) -> Floats:
        return tally.running[measure] if weights.positive == 1 else tally.running[measure] * weights.positive

    return weighted(POSITIVES), weighted(AMOUNT) if AMOUNT in tally else None


def _hull_curves(tally: Tally, weights: ByClass) -> list[Floats]:
    responses, amounts = benefits(tally, weights)
    if amounts is None:
        return [responses]
    if NEGATIVE_AMOUNT not in tally:
        return [responses, amounts]
    # A signed result is earned by the selected rows or, where those are declined, by all the others.
    amounts = amounts + tally.running[NEGATIVE_AMOUNT] * weights.negative
    return [responses, amounts, -amounts]


def _allowed(contacts: Floats, request: Request) -> int:
    return len(contacts) if request.limit is None else int(np.searchsorted(contacts, request.limit, "right"))


def _hulls(contacts: Floats, earnings: list[Floats], request: Request) -> Iterator[tuple[Integers, float]]:
    """Each hull's vertices, and how far those left off can lie above the rest, as a share of the highest."""
    for earned in earnings:
        # A limit can make a point under the hull the best one, so the allowed part needs its own hull.
        for end in {_allowed(contacts, request), len(contacts)}:
            vertices = upper_hull(contacts[:end], earned[:end])
            if len(vertices) <= MOST_VERTICES:
                yield vertices, 0.0
                continue
            # On a smooth curve, such as an amount ranked by itself, every row is a vertex.
            kept = vertices[np.linspace(0, len(vertices) - 1, MOST_VERTICES).astype(np.intp)]
            above = earned[vertices] - np.interp(contacts[vertices], contacts[kept], earned[kept])
            yield kept, float(above.max() / earned[vertices].max())


def _landmarks(
    tally: Tally, contacts: Floats, earnings: tuple[Floats, Floats | None], request: Request
) -> list[Integers]:
    (responses, amounts), allowed, rows = earnings, _allowed(contacts, request), []
    gained = amounts if amounts is not None and not tally.totals.negative else responses
    if TREATED_POSITIVES not in tally and gained[-1]:
        lift = contacts[-1] / gained[-1]
        rows.append(crossings(len(tally), lambda at: gained[at] * lift >= USEFUL_LIFT * contacts[at]))
    earning, price = (amounts, 1.0) if request.value is None else (responses, request.value)
    if (cost := request.cost) is not None and earning is not None and allowed:

        def profit(at: slice | Integers) -> Floats:
            return np.asarray(earning[at] * price - cost * contacts[at])

        rows.append(np.array([highest(allowed, profit)]))
        best = max(profit(rows[-1])[0], 0)
        if request.limit is not None:
            around = slice(allowed - 1, allowed + 1)
            best = max(best, np.interp(request.limit, contacts[around], profit(around)))
        rows.append(crossings(allowed, lambda at: profit(at) >= NEAR_BEST * best))
    return rows
