"""A plain sort is far faster than argsort, so what must follow a key is packed into its last bits."""

from itertools import pairwise

import numpy as np

from reportgen.counting.blocks import BLOCK_ROWS, each_block, in_parallel
from reportgen.counting.rows import KEY, POSITIVE, Rows, flipped
from reportgen.counting.tally import distinct, ranges
from reportgen.sample import Flags, Floats, Integers

_MAGNITUDE = np.iinfo(np.int64).max  # every bit of a float but its sign


class LabelledKeys:
    """Sorted keys, each with its label as an extra last bit.

    Scaled to below 1, a float has a bit of its exponent to spare. Raises FloatingPointError where the scores
    span so many powers of ten that scaling them would lose a digit.
    """

    def __init__(self, scores: Floats, positive: Flags, high_is_best: bool) -> None:
        self._exponent = max(int(np.frexp(max(scores.max(), -scores.min()))[1]), 0)
        self._packed = np.empty(len(scores))
        factor = np.ldexp(-1.0 if high_is_best else 1.0, -self._exponent)

        def pack(block: slice) -> None:
            with np.errstate(under="raise"):
                keys = np.multiply(scores[block], factor, out=self._packed[block])
            keys += 0.0
            bits = keys.view(np.int64)
            bits += bits & _MAGNITUDE
            bits |= positive[block]

        each_block(len(scores), pack)
        self._packed.sort()

    def labels(self, span: slice) -> Rows:
        return {POSITIVE: (self._packed[span].view(np.int64).astype(np.uint8) & 1).view(bool)}

    def rows(self, span: slice) -> Rows:
        bits = self._packed[span].view(np.int64) >> 1
        bits &= ~(1 << 62)  # the shift copied the sign there
        keys = bits.view(np.float64)
        if self._exponent:
            np.ldexp(keys, self._exponent, out=keys)
        return {KEY: keys, **self.labels(span)}

    def after_tie(self, place: int) -> int:
        either_label = (self._packed[place].view(np.int64) ^ np.arange(2)).view(np.float64)
        return int(np.searchsorted(self._packed, either_label.max(), side="right"))


def in_order(scores: Floats, high_is_best: bool = False) -> tuple[Integers, Floats]:
    """The rows from the best on, and their keys.

    Each row's number replaces the last bits of its key. The few rows that only those bits told apart are
    then put right.
    """
    row_mask = (1 << max(len(scores) - 1, 1).bit_length()) - 1
    order, keys = np.empty(len(scores), np.int64), np.empty(len(scores))

    def leading_bits(some_keys: Floats) -> Integers:
        bits = some_keys.view(np.int64) >> 63  # all ones for a negative key, whose other bits count backwards
        bits &= _MAGNITUDE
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
            righted = places[np.argsort(some_keys[places])]
            rows[places], some_keys[places] = rows[righted], some_keys[righted]

    each_block(len(scores), pack)
    order.sort()
    # Spans that end where the leading bits change can each be put right alone.
    edges = distinct(np.searchsorted(order, order[::BLOCK_ROWS] & ~row_mask), np.array([len(order)]))
    each_block(len(scores), unpack)
    list(in_parallel(put_right, [slice(*pair) for pair in pairwise(edges)]))
    return order, keys
