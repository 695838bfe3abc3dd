"""Cuts a column of numbers into a few bands, at the user's edges or where the outcome changes most."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from reportgen.grouping.conditions import Between
from reportgen.grouping.slots import NumberSlots, Slotted
from reportgen.grouping.splitting import best_round_cut, gains_of, smallest_group_for
from reportgen.reading.values.edges import band_names
from reportgen.reading.values.spelling import EMPTY
from reportgen.sample import Categories, Floats

MOST_BANDS = 6
_SMALLEST_SHARE = 0.01
_BEYOND_CHANCE = 4.5  # the log-likelihood that a cut after the first must gain


def good_edges(cases: Slotted) -> dict[str, tuple[float, ...]]:
    """Return the band edges that best separate the outcomes, for each column of numbers or dates."""
    smallest = max(smallest_group_for(len(cases)), _SMALLEST_SHARE * len(cases))
    return {
        slots.column: _best_cuts(slots, sums[:, 1 : len(slots)], smallest, cases.dispersion)
        for slots, sums in zip(cases.columns, cases.outcome_sums().swapaxes(0, 1), strict=True)
        if isinstance(slots, NumberSlots)
    }


def _best_cuts(slots: NumberSlots, sums: Floats, smallest: float, dispersion: float) -> tuple[float, ...]:
    """Choose edges one at a time. `gains[k]` is what a cut at edge k adds to the cuts made so far."""
    cuts: list[int] = []
    while len(cuts) < min(MOST_BANDS - 1, len(slots.edges)):
        parts = []
        for start, end in pairwise([0, *(cut + 1 for cut in sorted(cuts)), sums.shape[1]]):
            positives, cases = sums[:, start:end].cumsum(axis=1)
            is_large = np.minimum(cases, cases[-1] - cases) >= smallest
            parts.append(np.where(is_large, gains_of(positives, cases) / dispersion, -np.inf))
        gains = np.concatenate(parts)[:-1]
        if gains.max() < (_BEYOND_CHANCE if cuts else -1):
            break
        cuts.append(best_round_cut(gains, slots.roundness))
    return tuple(slots.edges[sorted(cuts)].tolist())


def banded(values: Floats, edges: Sequence[float]) -> Categories:
    """Return the band of each value as a category. Empty cells have a band of their own."""
    slots = NumberSlots("", np.array(edges), np.zeros(len(edges)))
    names = (*band_names(edges), EMPTY)
    return Categories((slots.of(values).astype(np.int16) - 1) % len(names), names, empty=len(names) - 1)


def band_conditions(column: str, edges: Sequence[float]) -> Mapping[str, Between]:
    """Return the condition for each band, under the name that `banded` gives it."""
    bands = [Between(column, *band) for band in pairwise([-math.inf, *edges, math.inf])]
    empty = Between(column, math.inf, -math.inf, empty=True)
    return dict(zip((*band_names(edges), EMPTY), (*bands, empty), strict=True))
