"""This module works out variances for data in which ids repeat.

The rows of one id are not independent, so a variance must come from sums by id. Ids are put into a fixed
number of buckets to keep those sums small. Buckets are as independent as ids are, so this adds a little noise
to a variance and no bias.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.counting.chunks import SortedChunk
from reportgen.counting.rows import CLUSTER, POSITIVE, WEIGHT, RowArrays, sums_by
from reportgen.counting.statistics import placements
from reportgen.counting.tally import NEGATIVES, POSITIVES, ByClass, squared
from reportgen.sample import Floats, Integers

BUCKETS = 2048


@dataclass(frozen=True)
class ClusterSums:
    """This holds sums with a column for each bucket of ids."""

    # Each measure has a row for each slice of the ranking, starting with the slice numbered `first`.
    cells: Mapping[str, Floats]
    placements: Floats  # These weighted sums have a row for the positives and one for the negatives.
    first: int = 0

    def influence(self) -> Floats:
        """Return how much each bucket raises or lowers the AUC."""
        counts = np.array([self.cells[name].sum(axis=0) for name in (POSITIVES, NEGATIVES)])
        totals = counts.sum(axis=1, keepdims=True)
        with np.errstate(invalid="ignore", divide="ignore"):
            auc = self.placements[0].sum() / totals[0]
            return np.asarray(((self.placements - auc * counts) / totals).sum(axis=0))


def auc_variance(influence: Floats) -> float:
    """Return the variance of one AUC, or of a difference. With one row for each id, it is DeLong's."""
    buckets = len(influence)
    return float(np.square(influence).sum()) * buckets / (buckets - 1) if buckets > 1 else math.nan


def placed_rows(chunk: SortedChunk) -> Floats:
    """Return each row's placement: the share of the other class that it is rightly ranked against."""
    bounds, corners, positives = chunk.bounds, chunk.corners, chunk.positive_places
    if not all(ByClass.of(bounds.totals)):
        return np.zeros(len(chunk))
    beats, beaten = placements(chunk.tally(corners), bounds.before, bounds.totals)
    placed = np.repeat(beaten, sizes := np.diff(corners, prepend=-1))
    # Without ties each positive is a corner.
    untied = chunk.scores == len(chunk)
    placed[positives] = beats[chunk.rows[POSITIVE][corners]] if untied else np.repeat(beats, sizes)[positives]
    return placed


def slice_of_rows(chunk: SortedChunk, last_keys: Floats) -> Integers:
    """Return the slice that each row is in, given the last key of each slice."""
    sizes = np.diff(np.searchsorted(chunk.keys, last_keys, side="right"), prepend=0)
    return np.repeat(np.arange(len(last_keys), dtype=np.int16), sizes)


def cluster_sums(last_keys: Floats, chunk: SortedChunk) -> ClusterSums:
    return sums_by_cluster(chunk.rows, placed_rows(chunk), slice_of_rows(chunk, last_keys))


def sums_by_cluster(rows: RowArrays, placed: Floats, slices: Integers) -> ClusterSums:
    bucket, first = _buckets(rows[CLUSTER]), int(slices.min())
    span = int(slices.max()) - first + 1
    sums = sums_by(rows, (slices - first).astype(np.intp) * BUCKETS + bucket, span * BUCKETS)
    squares = set(map(squared, sums))
    weighted = placed * rows[WEIGHT] if WEIGHT in rows else placed
    return ClusterSums(
        {measure: each.reshape(span, BUCKETS) for measure, each in sums.items() if measure not in squares},
        np.bincount(bucket + BUCKETS * ~rows[POSITIVE], weighted, 2 * BUCKETS)
        .astype(float)
        .reshape(2, BUCKETS),
        first,
    )


def _buckets(codes: Integers) -> Integers:
    """Return each id's bucket. The first ids get one each, and the rest are hashed, as neighbours may be
    alike.
    """
    wide = codes.astype(np.int64).view(np.uint64)
    mixed = wide * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return np.where(wide < BUCKETS, wide, (mixed >> np.uint64(32)) % np.uint64(BUCKETS)).astype(np.intp)


def added_clusters(pieces: Iterable[ClusterSums], slices: int) -> ClusterSums:
    cells: dict[str, Floats] = {}
    placed = np.zeros((2, BUCKETS))
    for piece in pieces:
        placed += piece.placements
        for measure, sums in piece.cells.items():
            if measure not in cells:
                cells[measure] = np.zeros((slices, BUCKETS))
            cells[measure][piece.first : piece.first + len(sums)] += sums
    return ClusterSums(cells, placed)


def merged_clusters(pieces: Iterable[ClusterSums], slices: int) -> ClusterSums:
    """Add up the whole ranking's sums, and drop the empty buckets."""
    whole = added_clusters(pieces, slices)
    filled = np.flatnonzero((whole.cells[POSITIVES] + whole.cells[NEGATIVES]).any(axis=0))
    return ClusterSums(
        {name: each[:, filled] for name, each in whole.cells.items()}, whole.placements[:, filled]
    )
