"""The order of many floats, about twice as fast as `numpy.argsort` gives it."""

import numpy as np

from reportgen.sample import Floats, Integers


def in_order(keys: Floats) -> tuple[Integers, Floats]:
    """The rows from the lowest key up, and their keys.

    A plain sort is far faster than argsort. So each row's number replaces the last bits of its key, and
    rides along. The few rows that only those bits told apart are then put right.
    """
    row_bits = max(len(keys) - 1, 1).bit_length()
    row_mask = (1 << row_bits) - 1
    packed = keys.view(np.int64) >> 63  # all ones for a negative key, whose other bits count backwards
    packed &= np.iinfo(np.int64).max
    packed ^= keys.view(np.int64)
    packed &= ~row_mask
    packed |= np.arange(len(keys), dtype=np.min_scalar_type(-len(keys)))
    packed.sort()
    order = packed & row_mask
    ordered = keys.take(order)

    muddled = packed[np.flatnonzero(ordered[1:] < ordered[:-1])] & ~row_mask
    muddled = muddled[np.flatnonzero(np.diff(muddled, prepend=muddled[:1] - 1))]
    starts = np.searchsorted(packed, muddled)
    sizes = np.searchsorted(packed, muddled | row_mask, side="right") - starts
    places = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    righted = places[np.argsort(ordered[places])]
    order[places], ordered[places] = order[righted], ordered[righted]
    return order, ordered
