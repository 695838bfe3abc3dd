"""Which rows of a long tally to keep, so that this run's results and any later best stop stay exact."""

import numpy as np

from reportgen.counting.crossings import decisive_rows
from reportgen.counting.request import Request
from reportgen.counting.tally import Tally, distinct
from reportgen.sample import Floats, Integers

MOST_BREAKS = 110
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


def thin(tally: Tally, request: Request, needed: Integers) -> Tally:
    """From a tally that has every row the request needs, and one at each of its `optional_depths`."""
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
    depths = _filling(request)
    room = min(max(request.rows - len(kept), 0), len(depths))
    depths = depths[np.linspace(0, len(depths) - 1, room).astype(np.intp)]
    kept = distinct(kept, located(depths * contacts[-1]))
    return tally.take(kept[(kept >= 0) & (kept < len(tally))])


def sliced(tally: Tally, request: Request) -> Tally:
    """A short tally to resample: fine at the top, and the same however far the table is thinned."""
    contacts = tally.contacts(request.weights)
    positions = np.append(request.positions[-MOST_BREAKS:], spread(request.slices) * contacts[-1])
    rows = tally.locate(positions, request.weights)
    # A long tie needs its start as well as its end.
    long = rows[contacts[rows] - contacts[rows - 1] > 0.2 * contacts[-1] / request.slices]
    ties = long[(long > 0) & (tally.following[long - 1] == tally.scores[long])]
    return tally.take(distinct(rows, ties - 1, np.array([len(tally) - 1])))
