"""This module chooses the rows of a long tally to keep, so that the report's figures and best cutoffs stay
exact.
"""

import numpy as np

from reportgen.counting.crossings import decisive_rows
from reportgen.counting.request import Request
from reportgen.counting.tally import Tally, distinct
from reportgen.sample import Floats, Integers

MOST_BREAKS = 110
WHOLE_PERCENTS = np.arange(101) / 100


def spread(rows: int) -> Floats:
    """Return this many depths between 0 and 1. They lie closer together at the top, where cutoffs usually
    are.
    """
    return np.linspace(0, 1, max(rows, 0) + 1)[1:] ** 1.6


def _filler_depths(request: Request) -> Floats:
    """Return the depths that only fill in the table. No result needs them, so a quarter of its length is
    enough.
    """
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
    """Return a short tally for resampling. It is finest at the top, and does not depend on the table's
    length.
    """
    contacts = tally.contacts(request.weights)
    positions = np.append(request.positions[-MOST_BREAKS:], spread(request.slices) * contacts[-1])
    rows = tally.locate(positions, request.weights)
    # A long tie needs its start as well as its end.
    long = rows[contacts[rows] - contacts[rows - 1] > 0.2 * contacts[-1] / request.slices]
    ties = long[(long > 0) & (tally.following[long - 1] == tally.scores[long])]
    return tally.take(distinct(rows, ties - 1, np.array([len(tally) - 1])))
