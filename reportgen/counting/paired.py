"""Two models on the same rows: the one question that tallies alone cannot answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.counting.resampling import Draws, accumulate, redraw_cells
from reportgen.counting.statistics import placements, variance_of_mean
from reportgen.counting.tally import AMOUNT, NEGATIVES, POSITIVES, ByClass, Tally, squared
from reportgen.sample import Floats, Integers, Sample

# A redrawn cutoff strays by a standard error or two, so bands are cut at these multiples of one.
BAND_EDGES = np.array([-4, -2, -1, 0, 1, 2, 4])


@dataclass(frozen=True)
class Placed:
    """Where one model puts each row."""

    placement: Floats  # DeLong's, for the row's own class
    band: Integers  # narrow around the chosen depth, and wide elsewhere
    selected: Floats  # per band: the share of it that lies within the chosen depth


@dataclass(frozen=True)
class Swap:
    contacts: float
    positives: float


def place(sample: Sample, model: int, high_is_best: bool, weights: ByClass, depth: float) -> Placed:
    keys = -sample.scores[model] if high_is_best else sample.scores[model]
    order = np.argsort(keys)
    keys, positive = keys[order], sample.positive[model][order]
    is_end = np.append(keys[1:] != keys[:-1], True)
    ends = np.flatnonzero(is_end)
    weight = 1.0 if sample.weight is None else sample.weight[order]
    running = {POSITIVES: np.cumsum(positive * weight)[ends], NEGATIVES: np.cumsum(~positive * weight)[ends]}
    tally = Tally(keys[ends], keys[:0], running)
    tie = np.cumsum(is_end) - is_end
    beats, beaten = placements(tally)
    placement = np.empty(len(order))
    placement[order] = np.where(positive, beats[tie], beaten[tie])

    contacts = tally.contacts(weights)
    error = np.sqrt(depth * (1 - depth) / len(order))
    breaks = tally.locate((depth + BAND_EDGES * error) * contacts[-1], weights)
    breaks = np.unique(np.concatenate((breaks - 1, breaks, [len(tally) - 1])))
    breaks = breaks[breaks >= 0]
    band = np.empty(len(order), dtype=np.int8)
    band[order] = np.repeat(np.arange(len(breaks), dtype=np.int8), np.diff(ends[breaks], prepend=-1))
    sizes = np.diff(contacts[breaks], prepend=0.0)
    selected = np.clip((depth * contacts[-1] - (contacts[breaks] - sizes)) / sizes, 0, 1)
    return Placed(placement, band, selected)


class Pair:
    def __init__(self, sample: Sample, first: Placed, second: Placed, weights: ByClass) -> None:
        self._sample, self._first, self._second, self._weights = sample, first, second, weights
        self._shape = (len(first.selected), len(second.selected))
        self._cells = self._cross_table()

    def _cross_table(self) -> dict[str, Floats]:
        """The measures for each pair of bands."""
        sample, size = self._sample, self._shape[0] * self._shape[1]
        cell = self._first.band.astype(np.intp) * self._shape[1] + self._second.band
        by_class = cell + size * sample.positive[0]
        cells = {}
        cells[NEGATIVES], cells[POSITIVES] = np.bincount(by_class, sample.weight, 2 * size).reshape(2, -1)
        if sample.weight_squared is not None:
            squares = np.bincount(by_class, sample.weight_squared, 2 * size).reshape(2, -1)
            cells[squared(NEGATIVES)], cells[squared(POSITIVES)] = squares
        if sample.amount is not None:
            cells[AMOUNT] = np.bincount(cell, sample.amount, size)
            cells[squared(AMOUNT)] = np.bincount(cell, sample.amount_squared, size)
        return {measure: sums.astype(float) for measure, sums in cells.items()}

    def auc_difference_variance(self, difference: float) -> float:
        """The paired DeLong variance of the first AUC minus the second."""
        sample = self._sample
        deviation = np.square(self._first.placement - self._second.placement - difference)
        squares = sample.weight if sample.weight_squared is None else sample.weight_squared
        sums = np.bincount(sample.positive[0], deviation if squares is None else deviation * squares)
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
