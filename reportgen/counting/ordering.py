"""A plain sort is far faster than argsort, so what must follow a key is packed into its last bits."""

import numpy as np

from reportgen.counting.blocks import each_block
from reportgen.counting.rows import KEY, POSITIVE, Rows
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


def in_order(keys: Floats) -> tuple[Integers, Floats]:
    """The rows from the lowest key up, and their keys.

    Each row's number replaces the last bits of its key. The few rows that only those bits told apart are
    then put right.
    """
    row_bits = max(len(keys) - 1, 1).bit_length()
    row_mask = (1 << row_bits) - 1
    packed = keys.view(np.int64) >> 63  # all ones for a negative key, whose other bits count backwards
    packed &= _MAGNITUDE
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
