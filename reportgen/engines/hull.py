"""The convex hull of a curve in the engine, by quickhull: each pass adds the highest row over each edge."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from reportgen.counting.hull import upper_hull
from reportgen.engines import sql
from reportgen.engines.engine import FEW_ROWS
from reportgen.engines.ladder import Ladder
from reportgen.sample import Floats, Integers

# A noisy curve of 100 million rows has under a thousand. A smooth one can have a vertex at every row.
MOST_VERTICES = 3_500
_MOST_PASSES = 20
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Points:
    places: Integers
    x: Floats
    y: Floats

    def take(self, rows: Integers) -> "Points":
        return Points(self.places[rows], self.x[rows], self.y[rows])

    def joined(self, other: "Points") -> "Points":
        places = np.append(self.places, other.places)
        every = Points(places, np.append(self.x, other.x), np.append(self.y, other.y))
        return every.take(np.unique(places, return_index=True)[1])

    def hull(self) -> "Points":
        """From the first point up to the highest, past which no price makes a stop the best."""
        rising = slice(1, int(self.y.argmax()) + 1)
        vertices = upper_hull(self.x[rising] - self.x[0], self.y[rising] - self.y[0])
        return self.take(np.append(0, vertices + 1))


def hull_places(ladder: Ladder, x: str, y: str, known: Points) -> tuple[Integers, float]:
    """The vertices between the first and last known point, and the most that any row lies above them."""
    engine, hull, last = ladder.engine, known.hull(), int(known.places[-1])
    rounding = _ROUNDING * np.abs(known.y).max()
    rows = f"(SELECT place, {x} AS x, {y} AS y FROM {ladder.table})"
    highest = {
        # One aggregate for all three, or rows that draw for highest could be mixed.
        "top": "MAX_BY([CAST(place AS DOUBLE), x, y], excess)",
        "rows_above": "COUNT(*)",
        "gap": "MAX(excess)",
    }
    for passes in count(1):
        above = _above(ladder, rows, _edges(hull, last, ladder.cell_size), rounding)
        if passes == 2:  # by now few rows are left, and later passes need look at no others
            rows = engine.keep(f"SELECT place, x, y FROM {above}")
            above = _above(ladder, rows, _edges(hull, last, ladder.cell_size), rounding)
        found = engine.fetch(sql.grouped({"edge": "edge"}, highest, above))
        if sum(found["rows_above"]) <= FEW_ROWS:
            rest = engine.numbers(f"SELECT place, x, y FROM {above}")
            return _raised(hull, *rest.values()).places, 0.0
        raised = _raised(hull, *np.transpose(found["top"]))
        if len(raised.places) > MOST_VERTICES or passes == _MOST_PASSES:
            break
        hull = raised
    return hull.places, max(found["gap"])


def _raised(hull: Points, places: Floats, x: Floats, y: Floats) -> Points:
    return hull.joined(Points(places.astype(np.int64), x, y)).hull()


def _edges(hull: Points, last: int, cell_size: int) -> dict[str, np.ndarray]:
    """The hull's edges and then a level line to the last place, cut so that each lies in one cell."""
    starts = np.union1d(hull.places + 1, np.arange(0, last + 1, cell_size))
    starts = starts[(starts > hull.places[0]) & (starts <= last)]
    vertex = np.searchsorted(hull.places, starts) - 1
    run = np.diff(hull.x)
    slopes = np.append(np.diff(hull.y) / np.where(run > 0, run, np.inf), 0.0)
    return {
        "edge": np.arange(len(starts)),
        "cell": starts // cell_size,
        "first_place": starts,
        "last_place": np.append(starts[1:] - 1, last),
        "start_x": hull.x[vertex],
        "start_y": hull.y[vertex],
        "slope": slopes[vertex],
    }


def _above(ladder: Ladder, rows: str, edges: dict[str, np.ndarray], rounding: float) -> str:
    excess = "CASE WHEN place BETWEEN first_place AND last_place THEN y - start_y - slope * (x - start_x) END"
    joined = f"{rows} JOIN {ladder.engine.send(edges)} ON {ladder.cell} = cell"
    is_above = f"{excess} > {sql.number(rounding)}"
    return f"(SELECT place, x, y, edge, {excess} AS excess FROM {joined} WHERE {is_above})"
