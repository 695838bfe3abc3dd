"""Two models on the same rows: the one question that tallies alone cannot answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from reportgen.counting.resampling import Draws, accumulate, redraw_cells
from reportgen.counting.sorting import SortedRows
from reportgen.counting.statistics import placements, variance_of_mean
from reportgen.counting.tally import AMOUNT, NEGATIVE_AMOUNT, NEGATIVES, POSITIVES, ByClass, squared
from reportgen.sample import Floats, Integers, Sample

# A redrawn cutoff strays by a standard error or two, so bands are cut at these multiples of one.
BAND_EDGES = np.array([-4, -2, -1, 0, 1, 2, 4])


@dataclass(frozen=True)
class Placements:
    """Where one model puts each row."""

    placement: Floats  # DeLong's, for the row's own class
    band: Integers  # narrow around the chosen depth, and wide elsewhere
    selected: Floats  # per band: the share of it that lies within the chosen depth


@dataclass(frozen=True)
class Swap:
    contacts: float
    positives: float


def place(sample: Sample, model: int, high_is_best: bool, weights: ByClass, depth: float) -> Placements:
    rows = SortedRows(sample, model, high_is_best, keep_order=True)
    size = np.dot(rows.totals, weights)
    error = np.sqrt(depth * (1 - depth) / len(rows))
    breaks = rows.around(rows.locate((depth + BAND_EDGES * error) * size, weights))
    contacts = rows.tally(breaks).contacts(weights)
    sizes = np.diff(contacts, prepend=0.0)
    selected = np.clip((depth * size - (contacts - sizes)) / sizes, 0, 1)
    band = np.empty(len(rows), dtype=np.int8)
    band[rows.order] = np.repeat(np.arange(len(breaks), dtype=np.int8), np.diff(breaks, prepend=-1))

    ends = np.flatnonzero(rows.around_positives())
    beats, beaten = placements(rows.tally(ends))
    by_place = np.repeat(beaten, np.diff(ends, prepend=-1))
    by_place[rows.positive_places] = beats[np.searchsorted(ends, rows.positive_places)]
    placement = np.empty(len(rows))
    placement[rows.order] = by_place
    return Placements(placement, band, selected)


class Pair:
    def __init__(self, sample: Sample, first: Placements, second: Placements, weights: ByClass) -> None:
        self._sample, self._first, self._second, self._weights = sample, first, second, weights
        self._shape = (len(first.selected), len(second.selected))
        self._cells = self._cross_table()

    def _cross_table(self) -> dict[str, Floats]:
        """The measures for each pair of bands."""
        sample, size = self._sample, self._shape[0] * self._shape[1]
        cell = self._first.band.astype(np.int16) * self._shape[1] + self._second.band
        by_class = cell + sample.positive[0] * np.int16(size)
        cells = {}
        cells[NEGATIVES], cells[POSITIVES] = np.bincount(by_class, sample.weight, 2 * size).reshape(2, -1)
        if sample.weight_squared is not None:
            squares = np.bincount(by_class, sample.weight_squared, 2 * size).reshape(2, -1)
            cells[squared(NEGATIVES)], cells[squared(POSITIVES)] = squares
        if sample.amount is not None:
            for name, amounts in ((str, sample.amount), (squared, sample.amount_squared)):
                of_negatives, cells[name(AMOUNT)] = np.bincount(by_class, amounts, 2 * size).reshape(2, -1)
                if sample.negatives_have_amounts:
                    cells[name(NEGATIVE_AMOUNT)] = of_negatives
        return {measure: sums.astype(float) for measure, sums in cells.items()}

    def auc_difference_variance(self, difference: float) -> float:
        """The paired DeLong variance of the first AUC minus the second."""
        sample = self._sample
        deviation = self._first.placement - self._second.placement
        deviation -= difference
        deviation *= deviation
        squares = sample.weight if sample.weight_squared is None else sample.weight_squared
        if squares is not None:
            deviation *= squares
        of_positives = deviation[np.flatnonzero(sample.positive[0])].sum()
        sums = (max(deviation.sum() - of_positives, 0), of_positives)
        return sum(
            variance_of_mean(
                float(total), self._cells[name].sum(), self._cells.get(squared(name), self._cells[name]).sum()
            )
            for name, total in zip((NEGATIVES, POSITIVES), sums, strict=True)
        )

    def swaps(self) -> tuple[Swap, Swap]:
        """What only the first model selects, and what only the second. Ties break alike in both."""
        lead = (self._first.selected[:, None] - self._second.selected).ravel()
        positives = self._cells[POSITIVES] * self._weights.positive
        contacts = positives + self._cells[NEGATIVES] * self._weights.negative

        def swap(share: Floats) -> Swap:
            return Swap(float(contacts @ share), float(positives @ share))

        return swap(np.maximum(lead, 0)), swap(np.maximum(-lead, 0))

    def redraw(self, size: float, base_rate: float | None) -> Sequence[Draws]:
        """Each model's curves from the same draws of rows."""
        drawn = {name: sums.reshape(-1, *self._shape) for name, sums in redraw_cells(self._cells).items()}
        return [
            accumulate({name: sums.sum(axis) for name, sums in drawn.items()}, size, self._weights, base_rate)
            for axis in (2, 1)
        ]


class Comparison:
    """Models go by their numbers."""

    def __init__(self, sample: Sample, placed: Mapping[int, Placements], weights: ByClass) -> None:
        self._sample, self._placed = sample, placed
        self._pair = cache(lambda a, b: Pair(sample, placed[a], placed[b], weights))

    def auc_difference_variance(self, a: int, b: int) -> float:
        positive, weight = self._sample.positive[0], self._sample.weight
        ahead = (self._placed[a].placement - self._placed[b].placement)[positive]
        difference = np.average(ahead, weights=None if weight is None else weight[positive])
        return self._pair(a, b).auc_difference_variance(float(difference))

    def swaps(self, a: int, b: int) -> tuple[Swap, Swap]:
        return self._pair(a, b).swaps()

    def redraw(self, a: int, b: int, size: float, base_rate: float | None) -> Sequence[Draws]:
        return self._pair(a, b).redraw(size, base_rate)
