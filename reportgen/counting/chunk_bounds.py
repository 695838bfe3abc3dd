"""Where each chunk of sorted rows stands in its ranking."""

import math
from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np

from reportgen.counting.rows import (
    flipped,
)
from reportgen.counting.tally import REACH, ByClass, Sums
from reportgen.frozen import frozen
from reportgen.sample import Floats


@frozen
class Extent:
    """What a sorter says of a chunk. Each part, such as a segment, is a ranking of its own."""

    part: int
    first_key: float
    rows: int
    sums: Sums


@frozen
class ChunkBounds:
    """Where a chunk stands in the ranking of its part."""

    part: int
    first_key: float
    rows: int
    next_key: float  # NaN after the last
    before: Sums
    after: Sums
    totals: Sums
    high_is_best: bool

    @property
    def is_first(self) -> bool:
        return not any(self.before.values())

    @property
    def is_last(self) -> bool:
        return math.isnan(self.next_key)

    def reaching(self, positions: Floats, weights: ByClass) -> Floats:
        """How many contacts into the chunk each position lies, for those that lie in it."""
        start, end, everyone = (
            np.dot(ByClass.of(sums), weights) for sums in (self.before, self.after, self.totals)
        )
        reached = positions - REACH * everyone
        return np.asarray(reached[(reached > start) & (reached <= end)] - start)

    def keys_among(self, thresholds: Floats) -> Floats:
        """The keys of the thresholds whose last passing row is in the chunk."""
        keys = flipped(thresholds, self.high_is_best)
        return keys[(keys >= self.first_key) & ~(keys >= self.next_key)]


def bounds_of(extents: Sequence[Extent], high_is_best: bool) -> list[ChunkBounds]:
    chunk_bounds = []
    for part, group in groupby(extents, lambda extent: extent.part):
        chunks = list(group)
        keys = [*(chunk.first_key for chunk in chunks), math.nan]
        nothing: Sums = dict.fromkeys(chunks[0].sums, 0.0)
        running = list(accumulate((chunk.sums for chunk in chunks), added, initial=nothing))
        chunk_bounds += [
            ChunkBounds(
                part,
                keys[at],
                chunk.rows,
                keys[at + 1],
                running[at],
                running[at + 1],
                running[-1],
                high_is_best,
            )
            for at, chunk in enumerate(chunks)
        ]
    return chunk_bounds


def added(first: Sums, second: Sums) -> Sums:
    return {measure: first[measure] + second[measure] for measure in first}
