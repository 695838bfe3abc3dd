"""This module sorts floats stably, several times faster than `numpy.argsort(kind="stable")`."""

from itertools import pairwise

import numpy as np

from reportgen.counting.blocks import BLOCK_ROWS, each_block, in_parallel
from reportgen.counting.rows import flipped
from reportgen.counting.tally import distinct, ranges
from reportgen.sample import Floats, Integers

MAGNITUDE = np.iinfo(np.int64).max  # This mask has every bit of a float except its sign.


def in_order(scores: Floats, high_is_best: bool = False) -> tuple[Integers, Floats]:
    """Return the row numbers from the best score to the worst, and their sort keys. Ties keep their order.

    Sorting values is far faster than argsort, so each row's number is stored in the last bits of its key
    before sorting. The few rows whose keys differed only in those bits are then sorted again.
    """
    row_mask = (1 << max(len(scores) - 1, 1).bit_length()) - 1
    order, keys = np.empty(len(scores), np.int64), np.empty(len(scores))

    def leading_bits(some_keys: Floats) -> Integers:
        bits = some_keys.view(np.int64) >> 63  # A negative key's other bits count down, so they are inverted.
        bits &= MAGNITUDE
        bits ^= some_keys.view(np.int64)
        bits &= ~row_mask
        return bits

    def pack(block: slice) -> None:
        bits = leading_bits(flipped(scores[block], high_is_best))
        np.bitwise_or(bits, np.arange(block.start, block.stop), out=order[block])

    def unpack(block: slice) -> None:
        order[block] &= row_mask
        keys[block] = flipped(scores.take(order[block]), high_is_best)

    def sort_near_ties(span: slice) -> None:
        some_keys, rows = keys[span], order[span]
        falls = np.flatnonzero(some_keys[1:] < some_keys[:-1])
        if len(falls):
            bits = leading_bits(some_keys)
            out_of_order = distinct(bits[falls])
            starts, ends = (np.searchsorted(bits, out_of_order, side) for side in ("left", "right"))
            places = ranges(starts, ends)
            corrected = places[np.argsort(some_keys[places], kind="stable")]
            rows[places], some_keys[places] = rows[corrected], some_keys[corrected]

    each_block(len(scores), pack)
    order.sort()
    # Each span ends where the leading bits change, so it can be corrected by itself.
    edges = distinct(np.searchsorted(order, order[::BLOCK_ROWS] & ~row_mask), np.array([len(order)]))
    each_block(len(scores), unpack)
    list(in_parallel(sort_near_ties, [slice(*pair) for pair in pairwise(edges)], len(scores)))
    return order, keys
