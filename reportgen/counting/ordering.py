"""The order of many floats, about twice as fast as `numpy.argsort` gives it."""

from itertools import pairwise

import numpy as np

from reportgen.counting.blocks import BLOCK_ROWS, each_block, in_parallel
from reportgen.counting.rows import flipped
from reportgen.counting.tally import distinct, ranges
from reportgen.sample import Floats, Integers

MAGNITUDE = np.iinfo(np.int64).max  # every bit of a float but its sign


def in_order(scores: Floats, high_is_best: bool = False) -> tuple[Integers, Floats]:
    """The rows from the best on, and their keys. Tied rows keep their order.

    A plain sort is far faster than argsort. So each row's number replaces the last bits of its key, and
    rides along. The few rows that only those bits told apart are then put right.
    """
    row_mask = (1 << max(len(scores) - 1, 1).bit_length()) - 1
    order, keys = np.empty(len(scores), np.int64), np.empty(len(scores))

    def leading_bits(some_keys: Floats) -> Integers:
        bits = some_keys.view(np.int64) >> 63  # all ones for a negative key, whose other bits count backwards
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

    def put_right(span: slice) -> None:
        some_keys, rows = keys[span], order[span]
        falls = np.flatnonzero(some_keys[1:] < some_keys[:-1])
        if len(falls):
            bits = leading_bits(some_keys)
            muddled = distinct(bits[falls])
            starts, ends = (np.searchsorted(bits, muddled, side) for side in ("left", "right"))
            places = ranges(starts, ends)
            righted = places[np.argsort(some_keys[places], kind="stable")]
            rows[places], some_keys[places] = rows[righted], some_keys[righted]

    each_block(len(scores), pack)
    order.sort()
    # Spans that end where the leading bits change can each be put right alone.
    edges = distinct(np.searchsorted(order, order[::BLOCK_ROWS] & ~row_mask), np.array([len(order)]))
    each_block(len(scores), unpack)
    list(in_parallel(put_right, [slice(*pair) for pair in pairwise(edges)], len(scores)))
    return order, keys
