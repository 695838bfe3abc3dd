"""The rows that a decision needs, which `thinning` would find by looking at every score."""

from itertools import pairwise

import numpy as np

from reportgen.counting.tally import Tally
from reportgen.counting.thinning import NEAR_BEST, USEFUL_LIFT, Request, benefits
from reportgen.engines.curves import Curves
from reportgen.engines.hull import Points, hull_places
from reportgen.engines.ladder import Ladder
from reportgen.engines.sql import number, select

_DRAW = 1e-12


def read_landmarks(ladder: Ladder, part: int, request: Request, ks: float) -> float:
    """Returns the most that a row which was not read lies above a hull, as a share of that hull's height.

    The ladder holds this one part, and the rows around the limit are known.
    """
    tally, curves = ladder.tally(part), Curves.of(ladder.measures, request)
    if len(tally) == len(ladder.places[part]):
        return 0.0
    places, contacts = ladder.known_places(part), tally.contacts(request.weights)
    ends = {0, len(tally)}
    if request.limit is not None:  # the allowed rows need a hull of their own
        ends.add(int(np.searchsorted(contacts, request.limit, "right")))
    wanted, shortfall = [_crossings(ladder, _conditions(ladder, tally, curves, request, ks))], 0.0
    for formula, benefit in zip(
        (curves.responses, curves.amounts), benefits(tally, request.weights), strict=True
    ):
        if formula is None or benefit is None:
            continue
        known = Points(np.append(-1, places), np.append(0.0, contacts), np.append(0.0, benefit))
        for start, end in pairwise(sorted(ends)):
            vertices, gap = hull_places(
                ladder, curves.contacts, formula, known.take(np.arange(start, end + 1))
            )
            wanted.append(vertices)
            shortfall = max(shortfall, gap and gap / max(float(np.abs(benefit).max()), gap))
    ladder.read(wanted)
    return shortfall


def _conditions(ladder: Ladder, tally: Tally, curves: Curves, request: Request, ks: float) -> list[str]:
    """Each holds on some rows, of which the first and the last are landmarks."""
    responses, amounts = benefits(tally, request.weights)
    gained, total = curves.responses, responses[-1]
    if amounts is not None and curves.amounts is not None and not tally.totals.negative:
        gained, total = curves.amounts, amounts[-1]
    everyone = tally.contacts(request.weights)[-1]
    conditions = []
    if total:
        conditions.append(
            f"{gained} * {number(everyone / total)} >= {number(USEFUL_LIFT)} * {curves.contacts}"
        )
    if all(tally.totals):
        conditions.append(f"{curves.separation(*map(number, tally.totals))} >= {number(ks * (1 - _DRAW))}")
    if (profit := curves.profit(request)) is None:
        return conditions
    limit = number(np.inf if request.limit is None else request.limit)
    allowed, before = f"{curves.contacts} <= {limit}", curves.before
    share = f"({limit} - {before.contacts}) / NULLIF({curves.contacts} - {before.contacts}, 0)"
    within_tie = f"{before.profit(request)} + {share} * ({profit} - {before.profit(request)})"
    peaks = {
        "at_threshold": f"MAX(CASE WHEN {allowed} THEN {profit} END)",
        "at_limit": f"MAX(CASE WHEN {before.contacts} < {limit} AND NOT {allowed} THEN {within_tie} END)",
        "unlimited": f"MAX({profit})",
    }
    found = ladder.engine.numbers(f"{select(peaks)} FROM {ladder.table}")
    best, at_limit, unlimited = (max(float(np.nan_to_num(each[0])), 0.0) for each in found.values())
    # The best stop is on the hull, but is looked for too in case the hull has too many vertices to read.
    noise = _DRAW * (unlimited + (request.cost or 0) * everyone)
    levels = (NEAR_BEST * max(best, at_limit), best - noise)
    conditions += [f"{allowed} AND {profit} >= {number(level)}" for level in levels]
    return [*conditions, f"{profit} >= {number(unlimited - noise)}"]


def _crossings(ladder: Ladder, conditions: list[str]) -> np.ndarray:
    """The places on both sides of where each condition first holds, and where it last does."""
    if not conditions:
        return np.zeros(0, np.int64)
    ends = {
        f"{end.lower()}_{index}": f"{end}(CASE WHEN {condition} THEN place END)"
        for index, condition in enumerate(conditions)
        for end in ("MIN", "MAX")
    }
    places = np.concatenate(list(ladder.engine.numbers(f"{select(ends)} FROM {ladder.table}").values()))
    places = places[~np.isnan(places)].astype(np.int64)
    return np.concatenate((places - 1, places, places + 1))
