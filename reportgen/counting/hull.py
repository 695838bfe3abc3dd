"""The upper convex hull of a curve: the only points that can be the best stop at some price."""

import numpy as np

from reportgen.counting.blocks import each_block
from reportgen.sample import Floats, Integers


def upper_hull(x: Floats, y: Floats) -> Integers:
    """Indices of the hull's vertices, for a curve that starts at the origin and runs to the right."""
    rows = np.concatenate(each_block(len(x), lambda rows: _vertices(x[rows], y[rows]) + rows.start))
    return rows[_vertices(x[rows], y[rows])]


def _vertices(x: Floats, y: Floats) -> Integers:
    # The best stop is never a point that adds nothing to the one before it.
    kept = np.flatnonzero(np.append(y[:1] > 0, y[1:] > y[:-1]))
    x, y = np.concatenate(([0.0], x[kept])), np.concatenate(([0.0], y[kept]))
    kept = np.concatenate(([-1], kept))
    while len(kept) > 2:
        run, rise = np.diff(x), np.diff(y)
        bulges = np.concatenate(([True], rise[:-1] * run[1:] > rise[1:] * run[:-1], [True]))
        before, rows = len(kept), np.flatnonzero(bulges)
        x, y, kept = x[rows], y[rows], kept[rows]
        if len(kept) > 0.9 * before:  # sweeps can dwindle to one point each; a walk cannot
            break
    return kept[_walk(x.tolist(), y.tolist())][1:]


def _walk(x: list[float], y: list[float]) -> list[int]:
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
