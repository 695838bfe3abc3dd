"""This module finds the upper convex hull of a curve. At any prices, the best cutoff is a vertex of it."""

import numpy as np

from reportgen.counting.arms import extra_curves
from reportgen.counting.request import Request
from reportgen.counting.tally import (
    AMOUNT,
    NEGATIVE_AMOUNT,
    POSITIVES,
    TREATED_POSITIVES,
    ByClass,
    Tally,
    distinct,
)
from reportgen.sample import Floats, Integers

MOST_VERTICES = 4000


def earnings_of(tally: Tally, weights: ByClass) -> list[Floats]:
    """Return the running totals that can earn money, such as responses and amounts, in any scale."""
    if TREATED_POSITIVES in tally:
        return list(extra_curves(tally.running).values())
    earnings = [tally.running[measure] for measure in (POSITIVES, AMOUNT) if measure in tally]
    if NEGATIVE_AMOUNT not in tally:
        return earnings
    # When selected rows are declined, the others earn the amount, so its negative needs a hull too.
    signed = tally.running[AMOUNT] * weights.positive + tally.running[NEGATIVE_AMOUNT] * weights.negative
    return [earnings[0], signed, -signed]


def hull_rows(tally: Tally, request: Request, most: int) -> tuple[Integers, Floats]:
    """Return the rows of each hull's vertices, keeping at most `most` of each.

    The second result says, for each curve of `earnings_of`, how far a dropped vertex can lie above the line
    through the kept ones.
    """
    contacts, earnings = tally.contacts(request.weights), earnings_of(tally, request.weights)
    ends = {len(tally)}
    if request.limit is not None:  # A limit can make a point under the hull the best one.
        ends.add(int(np.searchsorted(contacts, request.limit, "right")))
    rows, gaps = [], np.zeros(len(earnings))
    for number, earned in enumerate(earnings):
        for end in ends:
            kept = vertices = upper_hull(contacts[:end], earned[:end])
            # On a smooth curve, such as an amount ranked by itself, every row is a vertex.
            if len(vertices) > most:
                kept = vertices[np.linspace(0, len(vertices) - 1, most).astype(np.intp)]
                above = earned[vertices] - np.interp(contacts[vertices], contacts[kept], earned[kept])
                gaps[number] = max(gaps[number], above.max())
            rows.append(kept)
    return distinct(*rows), gaps


def upper_hull(x: Floats, y: Floats) -> Integers:
    """Return the indices of the hull's vertices, for a curve that runs right from the origin."""
    # The best cutoff is never past the peak, or at a point that adds nothing to the one before it.
    y = y[: y.argmax() + 1] if len(y) and y.max() > 0 else y[:0]
    kept = np.flatnonzero(np.append(y[:1] > 0, y[1:] > y[:-1]))
    x, y = np.concatenate(([0.0], x[kept])), np.concatenate(([0.0], y[kept]))
    kept = np.concatenate(([-1], kept))
    while len(kept) > 2:
        run, rise = np.diff(x), np.diff(y)
        bulges = np.concatenate(([True], rise[:-1] * run[1:] > rise[1:] * run[:-1], [True]))
        before, rows = len(kept), np.flatnonzero(bulges)
        if len(rows) == before:
            return kept[1:]
        x, y, kept = x[rows], y[rows], kept[rows]
        if len(kept) > 0.9 * before:  # A sweep may drop only one point, so `_monotone_chain` does the rest.
            break
    return kept[_monotone_chain(x.tolist(), y.tolist())][1:]


def _monotone_chain(x: list[float], y: list[float]) -> list[int]:
    """Return the indices of the upper hull's vertices, by Andrew's monotone chain."""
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
