"""This module compares several models on the same rows, which tallies alone cannot do.

Each model's ranking gives every row a placement and a band. The rest is sums over the rows, in any order.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np

from reportgen.counting.chunks import SortedChunk, SortedChunks
from reportgen.counting.clusters import (
    ClusterSums,
    added_clusters,
    auc_variance,
    merged_clusters,
    placed_rows,
    slice_of_rows,
    sums_by_cluster,
)
from reportgen.counting.locating import requested_tallies
from reportgen.counting.request import Request
from reportgen.counting.resampling import Draws, accumulate, redraw_cells, redraw_clusters
from reportgen.counting.rows import CLUSTER, POSITIVE, WEIGHT, RowArrays, flipped, sums_by
from reportgen.counting.statistics import CLASSES, variance_of_mean
from reportgen.counting.tally import NEGATIVES, POSITIVES, ByClass, distinct, squared
from reportgen.sample import Floats, Integers

# A redrawn cutoff strays by a standard error or two, so bands are cut at these multiples of one.
BAND_EDGES = np.array([-4, -2, -1, 0, 1, 2, 4])


@dataclass(frozen=True)
class SlicesNearDepth:
    """This cuts one model's ranking finely around its cutoff, and nowhere else."""

    model: int
    last_keys: Floats
    selected: Floats  # This is the share of each band that lies within the depth.

    @classmethod
    def of(cls, ranked: SortedChunks, model: int, weights: ByClass, depth: float) -> "SlicesNearDepth":
        rows = sum(bounds.rows for bounds in ranked.chunk_bounds)
        size = np.dot(ByClass.of(ranked.chunk_bounds[0].totals), weights)
        positions = (depth + BAND_EDGES * np.sqrt(max(depth * (1 - depth), 0) / rows)) * size
        (tally,) = requested_tallies(ranked, lambda _: Request(0, weights, positions)).values()
        found = np.append(tally.locate(positions, weights), [0, len(tally) - 1])
        tally = tally.take(distinct(np.clip(found[:, None] + np.arange(-1, 2), 0, len(tally) - 1).ravel()))
        contacts = tally.contacts(weights)
        sizes = np.diff(contacts, prepend=0.0)
        selected = np.clip((depth * size - (contacts - sizes)) / sizes, 0, 1)
        return cls(model, flipped(tally.scores, tally.high_is_best), selected)

    def __len__(self) -> int:
        return len(self.last_keys)

    @property
    def columns(self) -> Mapping[str, type[np.number]]:
        """Name the two columns that hold each row's placement and its band."""
        return {f"placement{self.model}": np.float64, f"band{self.model}": np.int8}

    def of_rows(self, rows: RowArrays) -> tuple[Floats, Integers]:
        placed, band = (rows[name] for name in self.columns)
        return placed, band

    def place(self, chunk: SortedChunk) -> RowArrays:
        """Work out the `columns` for the chunk's rows."""
        return dict(
            zip(
                self.columns,
                (placed_rows(chunk), slice_of_rows(chunk, self.last_keys).astype(np.int8)),
                strict=True,
            )
        )


@dataclass(frozen=True)
class PairSums:
    cells: Mapping[str, Floats]  # Each measure has the first model's bands as rows, the second's as columns.
    # Let d be the first model's placement minus the second's, and w the weight. Each class has a row here,
    # with the sums of w d, w² d and w² d².
    moments: Floats

    def __add__(self, other: "PairSums") -> "PairSums":
        cells = {measure: sums + other.cells[measure] for measure, sums in self.cells.items()}
        return PairSums(cells, self.moments + other.moments)


@dataclass(frozen=True)
class PairedSums:
    pairs: Mapping[tuple[int, int], PairSums]
    clusters: Mapping[int, ClusterSums]  # If ids repeat, each model has these sums.


def paired_sums(models: Sequence[SlicesNearDepth], rows: RowArrays) -> PairedSums:
    """Add up rows that have every model's `columns`."""
    positives = np.flatnonzero(rows[POSITIVE])
    pairs = {}
    for first, second in combinations(models, 2):
        (placed, band), (other_placed, other_band) = first.of_rows(rows), second.of_rows(rows)
        cells = sums_by(rows, band.astype(np.int16) * len(second) + other_band, len(first) * len(second))
        ahead = placed - other_placed
        by_weight = ahead * rows[WEIGHT] if WEIGHT in rows else ahead
        by_square = ahead * rows[squared(WEIGHT)] if squared(WEIGHT) in rows else by_weight
        sums = np.array(
            [(each[positives].sum(), each.sum()) for each in (by_weight, by_square, by_square * ahead)]
        )
        pairs[first.model, second.model] = PairSums(
            {measure: each.reshape(len(first), -1) for measure, each in cells.items()},
            np.array([sums[:, 0], sums[:, 1] - sums[:, 0]]),
        )
    clusters = {
        each.model: sums_by_cluster(rows, *each.of_rows(rows)) for each in (models if CLUSTER in rows else ())
    }
    return PairedSums(pairs, clusters)


def placed_sums(models: Sequence[SlicesNearDepth], chunk: SortedChunk) -> PairedSums:
    """Add up a chunk of the last model's ranking, whose rows have the `columns` of the others."""
    return paired_sums(models, {**chunk.rows, **models[-1].place(chunk)})


@dataclass(frozen=True)
class Swap:
    contacts: float
    positives: float


class Comparison:
    """A comparison answers questions about any two models, which are named by their numbers."""

    def __init__(
        self, models: Sequence[SlicesNearDepth], pieces: Iterable[PairedSums], weights: ByClass
    ) -> None:
        self._bands, self._weights = {each.model: each for each in models}, weights
        whole = reduce(self._added, pieces)
        self._pairs = dict(whole.pairs)
        for (a, b), sums in whole.pairs.items():
            cells = {measure: each.T for measure, each in sums.cells.items()}
            self._pairs[b, a] = PairSums(cells, sums.moments * [-1, -1, 1])
        self._clusters = {
            model: merged_clusters([sums], len(self._bands[model])) for model, sums in whole.clusters.items()
        }

    def _added(self, first: PairedSums, second: PairedSums) -> PairedSums:
        return PairedSums(
            {pair: sums + second.pairs[pair] for pair, sums in first.pairs.items()},
            {
                model: added_clusters((sums, second.clusters[model]), len(self._bands[model]))
                for model, sums in first.clusters.items()
            },
        )

    def auc_difference_variance(self, a: int, b: int) -> float:
        """Return the paired DeLong variance of one AUC minus the other."""
        if self._clusters:
            return auc_variance(self._clusters[a].influence() - self._clusters[b].influence())
        cells, moments = self._pairs[a, b].cells, self._pairs[a, b].moments
        difference, variance = moments[0, 0] / cells[POSITIVES].sum(), 0.0
        for name, (_, first, second) in zip(CLASSES, moments, strict=True):
            squares = cells.get(squared(name), cells[name]).sum()
            deviations = max(second - 2 * difference * first + difference**2 * squares, 0)
            variance += variance_of_mean(float(deviations), cells[name].sum(), squares)
        return variance

    def swaps(self, a: int, b: int) -> tuple[Swap, Swap]:
        """Return what only the first model selects, and what only the second does. Ties break alike."""
        cells, lead = self._pairs[a, b].cells, self._bands[a].selected[:, None] - self._bands[b].selected
        positives = cells[POSITIVES] * self._weights.positive
        contacts = positives + cells[NEGATIVES] * self._weights.negative

        def swap(share: Floats) -> Swap:
            return Swap(float((contacts * share).sum()), float((positives * share).sum()))

        return swap(np.maximum(lead, 0)), swap(np.maximum(-lead, 0))

    def redraw(self, a: int, b: int, size: float, base_rate: float | None) -> Sequence[Draws]:
        """Draw both models' curves from the same draws of rows."""
        if self._clusters:
            drawn = [redraw_clusters(self._clusters[model].cells) for model in (a, b)]
        else:
            cells = self._pairs[a, b].cells
            both = redraw_cells({measure: sums.ravel() for measure, sums in cells.items()})
            shape = cells[POSITIVES].shape
            drawn = [
                {name: each.reshape(-1, *shape).sum(axis) for name, each in both.items()} for axis in (2, 1)
            ]
        return [accumulate(each, size, self._weights, base_rate) for each in drawn]
