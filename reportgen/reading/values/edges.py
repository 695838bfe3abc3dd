"""Picks round numbers or dates near a column's quantiles, at which to cut it into bands, and names those."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from reportgen.dataset import Floats

_TAILS = np.array([0.002, 0.005, 0.01, 0.02])  # small groups at the extremes are often the best ones


def round_edges(values: Floats, bands: int, *, dates: bool, tails: bool = False) -> tuple[Floats, Floats]:
    """Return ascending edges for about this many equal bands, and how round each edge is.

    >>> round_edges(np.arange(13.0, 88), 3, dates=False)[0].tolist()
    [40.0, 60.0]
    """
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    starts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if len(starts) < bands:
        first = last = starts
    else:
        shares = np.arange(1, bands) / bands
        if tails:
            extreme = _TAILS[0.7 / bands > _TAILS]
            shares = np.concatenate((extreme, shares, 1 - extreme[::-1]))
        reach = np.minimum(0.45 / bands, 0.3 * np.minimum(shares, 1 - shares))
        first = np.searchsorted(starts, (shares - reach) * len(ordered)).clip(max=len(starts) - 1)
        last = np.searchsorted(starts, (shares + reach) * len(ordered), side="right") - 1
        first, last = starts[first], starts[np.maximum(first, last)]
        # A value that fills a band by itself, such as 0, gets an edge on both sides.
        bounds = np.concatenate(([0], starts, [len(ordered)]))
        heavy = np.diff(bounds) >= len(ordered) / bands
        beside = starts[heavy[:-1] | heavy[1:]]
        first, last = np.append(first, beside), np.append(last, beside)
    edges, roundness = (_roundest_days if dates else _roundest)(ordered[first - 1], ordered[last])
    edges, kept = np.unique(edges, return_index=True)
    return edges, roundness[kept]


def _roundest(above: Floats, up_to: Floats) -> tuple[Floats, Floats]:
    """Return the roundest number in each interval, and the logarithm of its step (1, 5, 10, 50 and so on)."""
    if not len(above):
        return above, above
    with np.errstate(over="ignore", invalid="ignore"):
        largest = np.floor(np.log10(np.maximum(np.abs(above), np.abs(up_to))))
        powers = largest[:, None] - np.arange(32) // 2
        factors = np.tile([5.0, 1.0], 16)
        # Dividing by a power of ten gives the float nearest to the decimal. Multiplying by 0.1 does not.
        up, down = factors * 10.0 ** powers.clip(min=0), 10.0 ** (-powers).clip(min=0)
        lowest, highest = above[:, None], up_to[:, None]
        middle = np.round((lowest / 2 + highest / 2) * down / up)
        candidates = middle * up / down
        candidates = np.where(candidates <= lowest, (middle + 1) * up / down, candidates)
        fits = (candidates > lowest) & (candidates <= highest)
    rows, best = np.arange(len(above)), fits.argmax(axis=1)
    edges = np.where(fits[rows, best], candidates[rows, best], up_to) + 0.0
    return edges, powers[rows, best] + np.log10(factors[best])


def _roundest_days(above: Floats, up_to: Floats) -> tuple[Floats, Floats]:
    """Return the first day of a year, quarter or month in each interval that has one, and its roundness."""
    edges, roundness = np.floor(up_to), np.zeros(len(up_to))
    months = edges.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    for level, length in enumerate((1, 3, 12), 1):
        start = (months - months % length).astype("datetime64[M]").astype("datetime64[D]").astype(float)
        edges, roundness = np.where(start > above, start, edges), np.where(start > above, level, roundness)
    return edges, roundness


def band_names(edges: Sequence[float]) -> tuple[str, ...]:
    """Name the bands between these edges.

    >>> band_names([30, 45.5])
    ('under 30', '30 to under 45.5', '45.5 or over')
    """
    return tuple(band_name(low, high) for low, high in pairwise([-np.inf, *edges, np.inf]))


def band_name(low: float, high: float) -> str:
    if low == -np.inf:
        return "any number" if high == np.inf else f"under {spelt(high)}"
    return f"{spelt(low)} or over" if high == np.inf else f"{spelt(low)} to under {spelt(high)}"


def spelt(number: float) -> str:
    """Write a number in full. Commas start at 10,000, so that a year gets none."""
    return format(float(number), "," if abs(number) >= 10_000 else "").removesuffix(".0")
