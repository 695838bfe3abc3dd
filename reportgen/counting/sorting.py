"""This module sorts rows in memory and cuts them into chunks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from reportgen.counting import chunks
from reportgen.counting.blocks import in_parallel
from reportgen.counting.chunk_bounds import ChunkBounds, Extent, bounds_of
from reportgen.counting.chunks import Result, SortedChunk
from reportgen.counting.rows import RowArrays
from reportgen.counting.sorted_columns import sorted_columns
from reportgen.sample import Floats


@dataclass(frozen=True)
class SortedRows:
    chunk_bounds: list[ChunkBounds]
    spans: list[slice]
    read: Callable[[slice], RowArrays]

    def each(self, work: Mapping[int, Callable[[SortedChunk], Result]]) -> Iterator[tuple[int, Result]]:
        def done(number: int) -> tuple[int, Result]:
            return number, work[number](SortedChunk(self.read(self.spans[number]), self.chunk_bounds[number]))

        return in_parallel(done, sorted(work), sum(self.chunk_bounds[number].rows for number in work))


def sort_rows(scores: Floats, rows: RowArrays, high_is_best: bool, *, numbered: bool = False) -> SortedRows:
    """Sort the rows by score. If `numbered`, the column ROW holds each row's number before sorting."""
    columns, edges = sorted_columns(scores, rows, high_is_best, numbered), [0]
    while edges[-1] < len(scores):
        edges.append(columns.after_tie(min(edges[-1] + chunks.CHUNK_ROWS, len(scores)) - 1))
    spans = [slice(*pair) for pair in pairwise(edges)]

    def extent(span: slice) -> Extent:
        return Extent(0, columns.key(span.start), span.stop - span.start, columns.sums(span))

    return SortedRows(
        bounds_of(list(in_parallel(extent, spans, len(scores))), high_is_best), spans, columns.rows
    )
