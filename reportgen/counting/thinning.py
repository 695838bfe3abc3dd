"""Which rows of a long tally to keep, so that this run's results and any later best stop stay exact."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from reportgen.counting.arms import qini_curves_of
from reportgen.counting.hull import upper_hull
from reportgen.counting.sorting import distinct
from reportgen.counting.statistics import separation
from reportgen.counting.stretches import each_stretch
from reportgen.counting.tally import AMOUNT, AS_COUNTED, POSITIVES, TREATED_POSITIVES, ByClass, Tally
from reportgen.sample import Floats, Integers

NEAR_BEST = 0.95
USEFUL_LIFT = 2.0
MOST_BREAKS = 110
MOST_VERTICES = 4000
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


def thin(tally: Tally, request: Request) -> tuple[Tally, float]:
    """Also gives the `hull_shortfall` of what it keeps."""
    if len(tally) <= request.rows:
        return tally, 0.0
    contacts = tally.contacts(request.weights)

    def located(positions: Floats) -> Integers:
        return tally.locate(positions, request.weights)

    edges = located(request.positions)
    wanted = [np.array([0, len(tally) - 1]), edges - 1, edges, edges + 1]
    wanted.append(tally.passing(request.thresholds) - 1)
    shortfall = 0.0
    if request.decides:
        earnings = benefits(tally, request.weights)
        hulls, shortfalls = zip(*_hulls(contacts, earnings, request), strict=True)
        wanted += [*hulls, *_landmarks(tally, contacts, earnings, request)]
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


def _allowed(contacts: Floats, request: Request) -> int:
    return len(contacts) if request.limit is None else int(np.searchsorted(contacts, request.limit, "right"))


def _hulls(
    contacts: Floats, earnings: tuple[Floats, Floats | None], request: Request
) -> Iterator[tuple[Integers, float]]:
    """Each hull's vertices, and how far those left off can lie above the rest, as a share of the highest."""
    for earned in (each for each in earnings if each is not None):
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
    if TREATED_POSITIVES not in tally:
        if all(tally.totals):
            rows.append(_highest(len(tally), lambda at: np.abs(separation(tally, at))))
        if gained[-1]:
            lift = contacts[-1] / gained[-1]
            rows.append(_crossings(len(tally), lambda at: gained[at] * lift - USEFUL_LIFT * contacts[at]))
    earning, price = (amounts, 1.0) if request.value is None else (responses, request.value)
    if (cost := request.cost) is not None and earning is not None and allowed:

        def profit(at: slice | Integers) -> Floats:
            return np.asarray(earning[at] * price - cost * contacts[at])

        rows.append(_highest(allowed, profit))
        best = max(profit(rows[-1])[0], 0)
        if request.limit is not None:
            around = slice(allowed - 1, allowed + 1)
            best = max(best, np.interp(request.limit, contacts[around], profit(around)))
        rows.append(_crossings(allowed, lambda at: profit(at) - NEAR_BEST * best))
    return rows


def _highest(rows: int, curve: Callable[[slice], Floats]) -> Integers:
    """The first row at which a curve peaks."""

    def peak(at: slice) -> tuple[float, int]:
        values = curve(at)
        return -values.max(), at.start + int(values.argmax())

    return np.array([min(each_stretch(rows, peak))[1]])


def _crossings(rows: int, excess: Callable[[slice], Floats]) -> Integers:
    """The rows on both sides of where a curve first reaches zero and where it last leaves it."""

    def ends(at: slice) -> Integers:
        reached = np.flatnonzero(excess(at) >= 0) + at.start
        return np.append(reached[:1], reached[-1:])

    reached = np.concatenate(each_stretch(rows, ends))
    return np.concatenate((reached[:1] - 1, reached[:1], reached[-1:], reached[-1:] + 1))
