"""Three ways to sort rows in memory. Bare labels need only plain sorts, which are several times faster."""

from contextlib import suppress
from typing import Protocol

import numpy as np

from reportgen.counting.blocks import columns_of, each_block
from reportgen.counting.ordering import MAGNITUDE, in_order
from reportgen.counting.rows import KEY, POSITIVE, RowArrays, flipped, sums_of, taken
from reportgen.counting.tally import NEGATIVES, POSITIVES, Sums
from reportgen.sample import Flags, Floats

ROW = "row"  # a row's number before sorting
_FEW_POSITIVES = 0.05


class SortedColumns(Protocol):
    """A span of places must hold whole ties."""

    def rows(self, span: slice) -> RowArrays: ...

    def sums(self, span: slice) -> Sums: ...

    def key(self, place: int) -> float: ...

    def after_tie(self, place: int) -> int: ...


def sorted_columns(scores: Floats, rows: RowArrays, high_is_best: bool, numbered: bool) -> SortedColumns:
    if numbered or rows.keys() != {POSITIVE}:
        return _Gathered(scores, rows, high_is_best, numbered)
    if np.count_nonzero(rows[POSITIVE]) > _FEW_POSITIVES * len(scores):
        with suppress(FloatingPointError):
            return _PackedKeys(scores, rows[POSITIVE], high_is_best)
    return _TwoSorts(scores, rows[POSITIVE], high_is_best)


class _Keyed:
    _keys: Floats

    def key(self, place: int) -> float:
        return float(self._keys[place])

    def after_tie(self, place: int) -> int:
        return int(np.searchsorted(self._keys, self._keys[place], side="right"))


class _Gathered(_Keyed):
    """Any columns, in the order of their keys."""

    def __init__(self, scores: Floats, rows: RowArrays, high_is_best: bool, numbered: bool) -> None:
        order, self._keys = in_order(scores, high_is_best)
        self._columns = columns_of(len(order), lambda block: taken(rows, order[block])) | {KEY: self._keys}
        if numbered:
            self._columns[ROW] = order

    def rows(self, span: slice) -> RowArrays:
        return taken(self._columns, span)

    def sums(self, span: slice) -> Sums:
        return sums_of(self.rows(span))


class _TwoSorts(_Keyed):
    """All the keys, and those of the positives."""

    def __init__(self, scores: Floats, positive: Flags, high_is_best: bool) -> None:
        self._keys = flipped(scores, high_is_best)
        self._positive_keys = np.sort(self._keys[np.flatnonzero(positive)])
        self._keys.sort()

    def _among(self, keys: Floats) -> Floats:
        found = self._positive_keys
        return found[found.searchsorted(keys[0]) : found.searchsorted(keys[-1], side="right")]

    def rows(self, span: slice) -> RowArrays:
        keys = self._keys[span]
        among, positive = self._among(keys), np.zeros(len(keys), dtype=bool)
        earlier = np.arange(len(among))
        # Positives in one tie take its first places, one after another.
        positive[np.maximum.accumulate(np.searchsorted(keys, among) - earlier) + earlier] = True
        return {KEY: keys, POSITIVE: positive}

    def sums(self, span: slice) -> Sums:
        positives = float(len(self._among(self._keys[span])))
        return {POSITIVES: positives, NEGATIVES: span.stop - span.start - positives}


class _PackedKeys:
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
            bits += bits & MAGNITUDE
            bits |= positive[block]

        each_block(len(scores), pack)
        self._packed.sort()

    def _labels(self, span: slice) -> Flags:
        return (self._packed[span].view(np.int64).astype(np.uint8) & 1).view(bool)

    def sums(self, span: slice) -> Sums:
        return sums_of({POSITIVE: self._labels(span)})

    def rows(self, span: slice) -> RowArrays:
        bits = self._packed[span].view(np.int64) >> 1
        bits &= ~(1 << 62)  # the shift copied the sign there
        keys = bits.view(np.float64)
        if self._exponent:
            np.ldexp(keys, self._exponent, out=keys)
        return {KEY: keys, POSITIVE: self._labels(span)}

    def key(self, place: int) -> float:
        return float(self.rows(slice(place, place + 1))[KEY][0])

    def after_tie(self, place: int) -> int:
        either_label = (self._packed[place].view(np.int64) ^ np.arange(2)).view(np.float64)
        return int(np.searchsorted(self._packed, either_label.max(), side="right"))
