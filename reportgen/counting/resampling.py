"""This bootstrap redraws a tally's counts in place of its rows, so its cost does not grow with the rows.

Giving every row a Poisson(1) multiplicity makes a slice of n rows a Poisson(n) count.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from reportgen.counting.arms import extra_curves, judged_qini
from reportgen.counting.clusters import BUCKETS
from reportgen.counting.significance import ALPHA
from reportgen.counting.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARMS,
    EXTRA_AMOUNT,
    EXTRA_RESPONSES,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    ByClass,
    Tally,
    squared,
)
from reportgen.sample import Floats

DRAWS = 1000
SEED = 20_240_229


@dataclass(frozen=True)
class Draws:
    """Each array holds running totals with a row per draw, scaled to the sample's own size."""

    depth: Floats
    responses: Floats
    amount: Floats | None = None
    qini: Floats | None = None

    def at(self, curve: Floats, depths: Floats) -> Floats:
        """Read each draw's curve at the same depths."""
        # Laid end to end, all the draws are one curve, and need one call.
        shift = 2.0 * np.arange(len(curve))[:, None]
        x = np.hstack((shift, self.depth + shift))
        y = np.hstack((np.zeros_like(shift), curve))
        return np.interp(depths + shift, x.ravel(), y.ravel())

    def share_at(self, curve: Floats, depths: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.at(curve, depths) / curve[:, -1:]


def redraw_cells(cells: Mapping[str, Floats]) -> dict[str, Floats]:
    """Draw new sums for the same cells, with a row per draw."""
    generator = np.random.default_rng(SEED)
    drawn = {}
    for measure in ARMS if ARMS[0] in cells else (POSITIVES, NEGATIVES):
        sums = cells[measure]
        rows = effective_rows(sums, cells.get(squared(measure), sums))
        counts = generator.poisson(rows, (DRAWS, len(rows)))
        drawn[measure] = counts * _ratio(sums, rows)
        if (amount := AMOUNT_OF.get(measure, "")) in cells:
            # Part of a cell's variance is how many rows it has, and the rest is how much each brings.
            each = _ratio(cells[amount], rows)
            scatter = np.maximum(_ratio(cells[squared(amount)], rows) - each**2, 0)
            noise = generator.standard_normal(counts.shape)
            drawn[amount] = counts * each + np.sqrt(counts * scatter) * noise
    return drawn


def redraw_clusters(cells: Mapping[str, Floats]) -> dict[str, Floats]:
    """Draw new sums for the same slices, with a row per draw. A cluster is drawn with all of its rows."""
    return {measure: (sums @ _times_drawn()[: sums.shape[1]]).T for measure, sums in cells.items()}


@cache
def _times_drawn() -> Floats:
    return np.random.default_rng(SEED).poisson(1, (BUCKETS, DRAWS)).astype(float)


def effective_rows(sums: Floats, squares: Floats) -> Floats:
    # Rounded, so that the order and the scale of the weights cannot steer the generator.
    return np.round(_ratio(sums**2, squares), 5)


def accumulate(drawn: Mapping[str, Floats], size: float, weights: ByClass, base_rate: float | None) -> Draws:
    """Turn drawn slices, best first, into curves. With a true base rate, every draw is reweighted to it."""
    running = {measure: np.cumsum(sums, axis=1) for measure, sums in drawn.items()}
    if ARMS[0] in running:
        contacts = np.sum([running[arm] for arm in ARMS], axis=0)
        scale = _ratio(size, contacts[:, -1:])
        extra = {name: each * scale for name, each in extra_curves(running).items()}
        return Draws(
            _depth(contacts), extra[EXTRA_RESPONSES], extra.get(EXTRA_AMOUNT), judged_qini(running) * scale
        )
    positives, negatives = running[POSITIVES], running[NEGATIVES]
    per_positive, per_negative = np.array(weights)[:, None, None]
    if base_rate is not None:
        per_positive = _ratio(base_rate, positives[:, -1:])
        per_negative = _ratio(1 - base_rate, negatives[:, -1:])
    contacts = positives * per_positive + negatives * per_negative
    scale = per_positive * _ratio(size, contacts[:, -1:])
    amount = running[AMOUNT] * scale if AMOUNT in running else None
    if amount is not None and NEGATIVE_AMOUNT in running:
        amount += running[NEGATIVE_AMOUNT] * (per_negative * _ratio(size, contacts[:, -1:]))
    return Draws(_depth(contacts), positives * scale, amount)


def redraw(tally: Tally, weights: ByClass, base_rate: float | None = None) -> Draws:
    if tally.clusters is None:
        drawn = redraw_cells({measure: tally.steps(measure) for measure in tally.running})
    else:
        drawn = redraw_clusters(tally.clusters)
    return accumulate(drawn, float(np.dot(tally.totals, weights)), weights, base_rate)


def percentile_interval(drawn: Floats) -> tuple[Floats, Floats]:
    """Return the middle 95% of each column's draws, leaving out the draws in which it is undefined."""
    ordered = np.sort(np.where(np.isfinite(drawn), drawn, np.nan), axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    trimmed = np.floor(last * ALPHA / 2).astype(np.intp)
    columns = np.arange(ordered.shape[1])
    return ordered[trimmed, columns], ordered[last - trimmed, columns]


def large_amounts(slices: Tally, weights: ByClass) -> Floats:
    """Estimate the largest amount in each slice, with a row for each class that has amounts.

    A tally keeps only sums. The sum of squares over the sum is close to the largest amount when one amount
    dwarfs the others, which is the case that matters.
    """
    rows = []
    for name, weight in zip((POSITIVES, NEGATIVES), weights, strict=True):
        if (amount := AMOUNT_OF[name]) in slices:
            sums, squares = slices.steps(amount), np.abs(slices.steps(squared(amount)))
            most = np.sqrt(squares)  # This limit matters when gains and losses cancel in the sum.
            rows.append(np.clip(_ratio(squares, sums), -most, most) * weight)
    return np.array(rows)


def _depth(contacts: Floats) -> Floats:
    return _ratio(contacts, contacts[:, -1:])


def _ratio(top: Floats | float, bottom: Floats) -> Floats:
    """Divide, and return 0 where the divisor is 0."""
    return np.asarray(top / np.where(bottom == 0, np.inf, bottom))
