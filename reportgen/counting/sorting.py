"""Rows sorted in memory."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.counting import chunks
from reportgen.counting.blocks import columns_of, in_parallel
from reportgen.counting.chunks import Chunk, Extent, Result, Standing, standings_of
from reportgen.counting.ordering import LabelledKeys, in_order
from reportgen.counting.rows import KEY, POSITIVE, Rows, sums_of, taken
from reportgen.sample import Floats

ROW = "row"  # a row's number before sorting


@dataclass(frozen=True)
class SortedRows:
    standings: list[Standing]
    spans: list[slice]
    read: Callable[[slice], Rows]

    def each(self, work: Mapping[int, Callable[[Chunk], Result]]) -> Iterator[tuple[int, Result]]:
        def done(number: int) -> tuple[int, Result]:
            return number, work[number](Chunk(self.read(self.spans[number]), self.standings[number]))

        return in_parallel(done, sorted(work))


def sort_rows(scores: Floats, rows: Rows, high_is_best: bool, *, numbered: bool = False) -> SortedRows:
    if rows.keys() == {POSITIVE} and not numbered:
        with suppress(FloatingPointError):
            keys = LabelledKeys(scores, rows[POSITIVE], high_is_best)
            return _in_chunks(len(scores), keys.rows, keys.labels, keys.after_tie, high_is_best)
    order, ordered = in_order(scores, high_is_best)
    columns = columns_of(len(order), lambda block: taken(rows, order[block])) | {KEY: ordered}
    if numbered:
        columns[ROW] = order

    def read(span: slice) -> Rows:
        return taken(columns, span)

    def after_tie(place: int) -> int:
        return int(np.searchsorted(ordered, ordered[place], side="right"))

    return _in_chunks(len(scores), read, read, after_tie, high_is_best)


def _in_chunks(
    size: int,
    read: Callable[[slice], Rows],
    read_measures: Callable[[slice], Rows],
    after_tie: Callable[[int], int],
    high_is_best: bool,
) -> SortedRows:
    edges = [0]
    while edges[-1] < size:
        edges.append(after_tie(min(edges[-1] + chunks.CHUNK_ROWS, size) - 1))
    spans = [slice(*pair) for pair in pairwise(edges)]

    def extent(span: slice) -> Extent:
        first_key = read(slice(span.start, span.start + 1))[KEY][0]
        return Extent(0, first_key, span.stop - span.start, sums_of(read_measures(span)))

    return SortedRows(standings_of(list(in_parallel(extent, spans)), high_is_best), spans, read)
