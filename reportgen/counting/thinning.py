"""Which rows of a long tally to keep, so that this run's results and any later best stop stay exact."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.counting.arms import qini_curves_of
from reportgen.counting.hull import upper_hull
from reportgen.counting.sorting import distinct
from reportgen.counting.statistics import separation
from reportgen.counting.tally import AMOUNT, AS_COUNTED, POSITIVES, TREATED_POSITIVES, ByClass, Tally
from reportgen.sample import Floats, Integers

NEAR_BEST = 0.95
USEFUL_LIFT = 2.0
MOST_BREAKS = 110
WHOLE_PERCENTS = np.arange(101) / 100


@dataclass(frozen=True)
class Request:
    """What a thinned tally must answer exactly. Positions are contacts from the top, after `weights`."""

    rows: int  # how long the tally may be, where what it must answer allows
    weights: ByClass = AS_COUNTED
    positions: Floats = field(default_factory=lambda: np.empty(0))
    thresholds: Floats = field(default_factory=lambda: np.empty(0))
    slices: int = 20  # how finely it is cut for resampling
    decides: bool = False  # whether a best stop will be searched in it
    limit: float | None = None  # the most contacts allowed
    cost: float | None = None
    value: float | None = None  # None with a cost: amounts are the value
    calibrates: bool = False  # whether to sum the scores, where they lie in 0..1


def spread(rows: int) -> Floats:
    """So many depths, denser at the top, where decisions are made."""
    return np.linspace(0, 1, max(rows, 0) + 1)[1:] ** 1.6


def _filling(request: Request) -> Floats:
    """Results rest on the other rows. These only fill in the table, and more would add weight, not detail."""
    return spread(request.rows // 4)


def optional_depths(request: Request) -> Floats:
    """Every depth at which `thin` or `sliced` may want a row beyond those requested."""
    return np.concatenate((WHOLE_PERCENTS, _filling(request), spread(request.slices)))


def thin(tally: Tally, request: Request) -> Tally:
    if len(tally) <= request.rows:
        return tally
    contacts = tally.contacts(request.weights)

    def located(positions: Floats) -> Integers:
        return tally.locate(positions, request.weights)

    edges = located(request.positions)
    wanted = [np.array([0, len(tally) - 1]), edges - 1, edges, edges + 1]
    wanted.append(tally.passing(request.thresholds) - 1)
    if request.decides:
        wanted += _landmarks(tally, contacts, request)
    kept = distinct(*wanted)

    # The charts and any depth typed as a whole percent are exact too, where there is room.
    percents = located(WHOLE_PERCENTS * contacts[-1])
    if len(with_percents := distinct(kept, percents - 1, percents)) <= request.rows:
        kept = with_percents
    depths = _filling(request)
    room = min(max(request.rows - len(kept), 0), len(depths))
    depths = depths[np.linspace(0, len(depths) - 1, room).astype(np.intp)]
    kept = distinct(kept, located(depths * contacts[-1]))
    return tally.take(kept[(kept >= 0) & (kept < len(tally))])


def sliced(tally: Tally, request: Request) -> Tally:
    """A short tally to resample: fine at the top, and the same however far the table is thinned."""
    if len(tally) <= request.slices:
        return tally
    contacts = tally.contacts(request.weights)
    positions = np.append(request.positions[-MOST_BREAKS:], spread(request.slices) * contacts[-1])
    rows = tally.locate(positions, request.weights)
    # A long tie needs its start as well as its end.
    long = rows[contacts[rows] - contacts[rows - 1] > 0.2 * contacts[-1] / request.slices]
    return tally.take(distinct(rows, long[~tally.merged[long]] - 1, np.array([len(tally) - 1])))


def benefits(tally: Tally, weights: ByClass) -> tuple[Floats, Floats | None]:
    """The running responses and amounts that a stop can earn."""
    if TREATED_POSITIVES in tally:
        return qini_curves_of(tally)[1], None
    amounts = tally.running[AMOUNT] * weights.positive if AMOUNT in tally else None
    return tally.running[POSITIVES] * weights.positive, amounts


def _landmarks(tally: Tally, contacts: Floats, request: Request) -> list[Integers]:
    responses, amounts = benefits(tally, request.weights)
    # A limit can make a point under the hull the best one, so the allowed part needs its own hull.
    allowed = len(tally) if request.limit is None else int(np.searchsorted(contacts, request.limit, "right"))
    rows = [
        upper_hull(contacts[:end], benefit[:end])
        for benefit in (responses, amounts)
        if benefit is not None
        for end in {allowed, len(tally)}
    ]
    gained = amounts if amounts is not None and not tally.totals.negative else responses
    if TREATED_POSITIVES not in tally:
        if all(tally.totals):
            rows.append(np.array([np.argmax(np.abs(separation(tally)))]))
        if gained[-1]:
            rows.append(_crossings(gained * (contacts[-1] / gained[-1]) - USEFUL_LIFT * contacts))
    earned = amounts if request.value is None else responses * request.value
    if request.cost is not None and earned is not None:
        profit = earned - request.cost * contacts
        limit = contacts[-1] if request.limit is None else request.limit
        at_limit = np.interp(limit, np.append(0, contacts), np.append(0, profit))
        best = max(profit[:allowed].max(initial=0), at_limit)
        rows.append(_crossings(profit[:allowed] - NEAR_BEST * best))
    return rows


def _crossings(excess: Floats) -> Integers:
    """The rows on both sides of where a curve first reaches zero and where it last leaves it."""
    reached = np.flatnonzero(excess >= 0)
    return np.concatenate((reached[:1] - 1, reached[:1], reached[-1:], reached[-1:] + 1))
