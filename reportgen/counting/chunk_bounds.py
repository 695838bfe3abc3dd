"""This module works out where each chunk of sorted rows starts and ends within its ranking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np

from reportgen.counting.rows import (
    flipped,
)
from reportgen.counting.tally import REACH, ByClass, Sums
from reportgen.sample import Floats


@dataclass(frozen=True)
class Extent:
    """A sorter reports this about each chunk. Each part, such as a segment, is ranked by itself."""

    part: int
    first_key: float
    rows: int
    sums: Sums


@dataclass(frozen=True)
class ChunkBounds:
    """This holds a chunk's range of keys, and the running totals before it and after it."""

    part: int
    first_key: float
    rows: int
    next_key: float  # This is NaN for the last chunk.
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
        """Return the positions that lie in this chunk, as numbers of contacts from the chunk's start."""
        start, end, everyone = (
            np.dot(ByClass.of(sums), weights) for sums in (self.before, self.after, self.totals)
        )
        reached = positions - REACH * everyone
        return np.asarray(reached[(reached > start) & (reached <= end)] - start)

    def keys_positives_among(self, thresholds: Floats) -> Floats:
        """Return the sort keys of the thresholds whose last selected row is in this chunk."""
        keys = flipped(thresholds, self.high_is_best)
        return keys[(keys >= self.first_key) & ~(keys >= self.next_key)]


def bounds_of(extents: Sequence[Extent], high_is_best: bool) -> list[ChunkBounds]:
    """Return each chunk's bounds, by adding up the sums of the chunks before it in the same part."""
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
