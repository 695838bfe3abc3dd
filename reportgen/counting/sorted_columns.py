"""This module sorts columns in memory by their scores."""

from typing import Protocol

import numpy as np

from reportgen.counting.ordering import in_order
from reportgen.counting.rows import KEY, POSITIVE, RowArrays, flipped, sums_of, taken
from reportgen.counting.tally import NEGATIVES, POSITIVES, Sums
from reportgen.sample import Flags, Floats

ROW = "row"  # This column holds each row's number before sorting.


class SortedColumns(Protocol):
    """This gives access to rows in sorted order. A span must not split rows that share a score."""

    def rows(self, span: slice) -> RowArrays: ...

    def sums(self, span: slice) -> Sums: ...

    def key(self, place: int) -> float: ...

    def after_tie(self, place: int) -> int: ...


def sorted_columns(scores: Floats, rows: RowArrays, high_is_best: bool, numbered: bool) -> SortedColumns:
    """Sort the rows. If they have nothing but a label, a faster method that needs less memory is used."""
    if numbered or rows.keys() != {POSITIVE}:
        return _AnyColumns(scores, rows, high_is_best, numbered)
    return _LabelsOnly(scores, rows[POSITIVE], high_is_best)


class _SortedKeys:
    _keys: Floats

    def key(self, place: int) -> float:
        return float(self._keys[place])

    def after_tie(self, place: int) -> int:
        return int(np.searchsorted(self._keys, self._keys[place], side="right"))


class _AnyColumns(_SortedKeys):
    """This puts any columns in the order of their keys."""

    def __init__(self, scores: Floats, rows: RowArrays, high_is_best: bool, numbered: bool) -> None:
        order, self._keys = in_order(scores, high_is_best)
        self._columns = taken(rows, order) | {KEY: self._keys}
        if numbered:
            self._columns[ROW] = order

    def rows(self, span: slice) -> RowArrays:
        return taken(self._columns, span)

    def sums(self, span: slice) -> Sums:
        return sums_of(self.rows(span))


class _LabelsOnly(_SortedKeys):
    """This sorts all the keys, and then the keys of the positives, which together give each row's label."""

    def __init__(self, scores: Floats, positive: Flags, high_is_best: bool) -> None:
        self._keys = flipped(scores, high_is_best)
        self._positive_keys = np.sort(self._keys[np.flatnonzero(positive)])
        self._keys.sort()

    def _positives_among(self, keys: Floats) -> Floats:
        found = self._positive_keys
        return found[found.searchsorted(keys[0]) : found.searchsorted(keys[-1], side="right")]

    def rows(self, span: slice) -> RowArrays:
        keys = self._keys[span]
        among, positive = self._positives_among(keys), np.zeros(len(keys), dtype=bool)
        earlier = np.arange(len(among))
        # Positives in one tie take its first places, one after another.
        positive[np.maximum.accumulate(np.searchsorted(keys, among) - earlier) + earlier] = True
        return {KEY: keys, POSITIVE: positive}

    def sums(self, span: slice) -> Sums:
        positives = float(len(self._positives_among(self._keys[span])))
        return {POSITIVES: positives, NEGATIVES: span.stop - span.start - positives}
