"""Defines what a report asks of the data wherever its rows are kept, and answers it for rows in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from reportgen.core.counting import TallyAndStatistics, count, requested_tallies
from reportgen.core.resampling import (
    ClusterSums,
    Draws,
    accumulate,
    added_clusters,
    auc_variance,
    merged_clusters,
    placed_rows,
    redraw_cells,
    redraw_clusters,
    slice_of_rows,
    sums_by_cluster,
)
from reportgen.core.sorting import (
    CLUSTER,
    POSITIVE,
    ROW,
    WEIGHT,
    RowArrays,
    SortedChunk,
    SortedChunks,
    SortedRows,
    each_block,
    flipped,
    in_parallel,
    rows_of,
    sort_rows,
    sums_by,
    taken,
)
from reportgen.core.statistics import CLASSES, variance_of_mean
from reportgen.core.tally import NEGATIVES, POSITIVES, ByClass, Tally, distinct, squared
from reportgen.core.thinning import Request, RequestPlan
from reportgen.dataset import Categories, Column, Dataset, Floats, Integers, Model, Origin, Roles, Sample

# Comparing models on the same rows, which tallies alone cannot do.
# Each model's ranking gives every row a placement and a band. The rest is sums over the rows, in any order.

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


# What a report asks of the data


Facet = Literal["segment", "period", "split"]
ANY_NUMBER = "number"


class Source(Protocol):
    """A model is named by its index in `models`. A split of None means every row."""

    @property
    def origin(self) -> Origin: ...

    @property
    def models(self) -> tuple[Model, ...]: ...

    @property
    def roles(self) -> Roles: ...

    @property
    def splits(self) -> tuple[str, ...]: ...

    @property
    def first_period(self) -> str: ...

    def rank(self, model: int, split: str | None, plan: RequestPlan) -> TallyAndStatistics: ...

    def rank_parts(
        self, model: int, split: str | None, facet: Facet, plan: RequestPlan
    ) -> Mapping[str, TallyAndStatistics]:
        """Return a ranking for each segment or period that has labelled rows, in their order."""

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        """Compare these models on the same rows, each cut at its own depth. They must share a label."""

    def scores_by(
        self, model: int, facet: Facet, plan: RequestPlan, only: str | None = None
    ) -> Mapping[str, Tally]:
        """Return a tally of the scores in each period or split. Every scored row counts as a positive."""

    def type_of(self, column: str) -> type[Column]:
        """Return the type of an extra column that was read, such as a feature."""

    def values_by(
        self, column: str, facet: Facet, plan: RequestPlan, only: str | None = None
    ) -> Mapping[str, Tally]:
        """Return tallies as `scores_by` does, for the filled cells of an extra column of numbers."""

    def counts_by(self, column: str, facet: Facet) -> Mapping[str, Mapping[str, float]]:
        """Return the weight of each value of an extra column, in each period or split.

        An empty cell has the value "", and every number has the value ANY_NUMBER.
        """


# Rows in memory

_VALUE, _PART = "value", "part"


@dataclass(frozen=True)
class MemorySource:
    """This is the `Source` for a dataset in memory. That class describes each method."""

    dataset: Dataset

    @property
    def origin(self) -> Origin:
        return self.dataset.origin

    @property
    def models(self) -> tuple[Model, ...]:
        return self.dataset.models

    @property
    def roles(self) -> Roles:
        return self.dataset.roles

    @property
    def splits(self) -> tuple[str, ...]:
        return self._names("split") if self.dataset.sample.split else ()

    @property
    def first_period(self) -> str:
        rows = self._scored("period", [sample.scores[0] for sample in self._samples("period")])
        return self._names("period")[int(rows[_PART].min())]

    def rank(self, model: int, split: str | None, plan: RequestPlan) -> TallyAndStatistics:
        rows = self._labelled(model, split)
        return count(_sorted(rows, self._high_is_best(model)), plan, has_clusters=CLUSTER in rows)[0]

    def rank_parts(
        self, model: int, split: str | None, facet: Facet, plan: RequestPlan
    ) -> Mapping[str, TallyAndStatistics]:
        rows = self._labelled(model, split, {_PART: getattr(self.dataset.sample, facet).codes})
        parts = _sorted_parts(rows, self._names(facet), self._high_is_best(model))
        return {name: count(ranked, plan, has_clusters=CLUSTER in rows)[0] for name, ranked in parts}

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        scores = {f"{_VALUE}{model}": self.dataset.sample.scores[model] for model in depths}
        rows, models = self._labelled(next(iter(depths)), split, scores), []
        measures = {name: rows[name] for name in rows.keys() - {_VALUE, CLUSTER, *scores}}
        size = len(rows[_VALUE])
        for model, depth in depths.items():
            ranked = sort_rows(rows[f"{_VALUE}{model}"], measures, self._high_is_best(model), numbered=True)
            models.append(bands := SlicesNearDepth.of(ranked, model, weights, depth))
            placed = {name: np.empty(size, kind) for name, kind in bands.columns.items()}
            list(
                ranked.each(
                    dict.fromkeys(range(len(ranked.spans)), partial(_store_in_original_order, bands, placed))
                )
            )
            rows |= placed
        return Comparison(
            models, each_block(size, lambda block: paired_sums(models, taken(rows, block))), weights
        )

    def scores_by(
        self, model: int, facet: Facet, plan: RequestPlan, only: str | None = None
    ) -> Mapping[str, Tally]:
        rows = self._scored(facet, [sample.scores[model] for sample in self._samples(facet)], only)
        return self._tallies(rows, facet, self._high_is_best(model), plan)

    def type_of(self, column: str) -> type[Column]:
        return type(self.dataset.sample.columns[column])

    def values_by(
        self, column: str, facet: Facet, plan: RequestPlan, only: str | None = None
    ) -> Mapping[str, Tally]:
        rows = self._scored(facet, self._cells(column, facet), only)
        is_empty = np.isnan(rows[_VALUE])
        return self._tallies(
            taken(rows, np.flatnonzero(~is_empty)) if is_empty.any() else rows, facet, True, plan
        )

    def counts_by(self, column: str, facet: Facet) -> Mapping[str, Mapping[str, float]]:
        rows, held = self._scored(facet, self._cells(column, facet)), self.dataset.sample.columns[column]
        if isinstance(held, Categories):
            codes, texts = (
                rows[_VALUE],
                ["" if at == held.empty else each for at, each in enumerate(held.values)],
            )
        else:
            codes, texts = np.isnan(rows[_VALUE]), [ANY_NUMBER, ""]
        parts = self._names(facet)
        sums = np.bincount(
            rows[_PART].astype(np.intp) * len(texts) + codes, rows.get(WEIGHT), len(parts) * len(texts)
        )
        return {
            part: {texts[at]: float(weights[at]) for at in np.flatnonzero(weights)}
            for part, weights in zip(parts, sums.reshape(len(parts), -1), strict=True)
            if weights.any()
        }

    def _high_is_best(self, model: int) -> bool:
        return self.models[model].direction != "low"

    def _names(self, facet: Facet) -> tuple[str, ...]:
        categories: Categories = getattr(self.dataset.sample, facet)
        return categories.values

    def _tallies(
        self, rows: RowArrays, facet: Facet, high_is_best: bool, plan: RequestPlan
    ) -> dict[str, Tally]:
        alike = {**rows, POSITIVE: np.ones(len(rows[_VALUE]), bool)}
        parts = _sorted_parts(alike, self._names(facet), high_is_best)
        return {name: requested_tallies(ranked, plan)[0] for name, ranked in parts}

    def _labelled(
        self, model: int, split: str | None, more: RowArrays | None = None
    ) -> dict[str, NDArray[Any]]:
        sample = self.dataset.sample
        rows = {
            **rows_of(replace(sample, positive=sample.positive[model:])),
            _VALUE: sample.scores[model],
            **(more or {}),
        }
        if split is not None and sample.split is not None:
            rows = taken(rows, np.flatnonzero(sample.split.codes == self.splits.index(split)))
        return _without_zero_weights(rows)

    def _samples(self, facet: Facet) -> list[Sample]:
        return [each for each in (self.dataset.sample, self.dataset.pending) if each and getattr(each, facet)]

    def _cells(self, column: str, facet: Facet) -> list[NDArray[Any]]:
        held = [sample.columns[column] for sample in self._samples(facet)]
        return [each.codes if isinstance(each, Categories) else each.values for each in held]

    def _scored(self, facet: Facet, values: list[NDArray[Any]], only: str | None = None) -> RowArrays:
        """Return these values with their weights and parts, for the rows with outcomes and those without."""
        samples = self._samples(facet)
        columns: dict[str, list[Any]] = {
            _VALUE: values,
            _PART: [getattr(sample, facet).codes for sample in samples],
            WEIGHT: [sample.weight for sample in samples],
            squared(WEIGHT): [sample.weight_squared for sample in samples],
        }
        rows = {
            name: each[0] if len(each) == 1 else np.concatenate(each)
            for name, each in columns.items()
            if each[0] is not None
        }
        if only is not None:
            rows = taken(rows, np.flatnonzero(rows[_PART] == self._names(facet).index(only)))
        return _without_zero_weights(rows)


def sorted_sample(sample: Sample, high_is_best: bool) -> SortedRows:
    """Sort the sample by its first model's scores."""
    return _sorted(_without_zero_weights({**rows_of(sample), _VALUE: sample.scores[0]}), high_is_best)


def take(sample: Sample, rows: Integers | slice) -> Sample:
    return sample.picked(lambda values: values[rows])


def _sorted(rows: RowArrays, high_is_best: bool) -> SortedRows:
    scores: Floats = rows[_VALUE]
    return sort_rows(scores, {name: each for name, each in rows.items() if name != _VALUE}, high_is_best)


def _without_zero_weights(rows: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Drop the rows whose weight is 0. They stand for nobody, so their scores must not become thresholds."""
    return rows if WEIGHT not in rows or rows[WEIGHT].all() else taken(rows, np.flatnonzero(rows[WEIGHT]))


def _sorted_parts(
    rows: RowArrays, names: tuple[str, ...], high_is_best: bool
) -> Iterator[tuple[str, SortedRows]]:
    """Yield the name and the sorted rows of each part, such as a segment, that has any rows."""
    others = {name: each for name, each in rows.items() if name != _PART}
    codes = rows[_PART].astype(np.min_scalar_type(len(names)))  # Numpy sorts small integers much faster.
    sizes = np.bincount(codes, minlength=len(names))
    places = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])

    def sorted_part(part: int) -> tuple[str, SortedRows]:
        return names[part], _sorted(taken(others, places[part]), high_is_best)

    return in_parallel(sorted_part, np.flatnonzero(sizes).tolist(), len(codes))


def _store_in_original_order(bands: SlicesNearDepth, columns: RowArrays, chunk: SortedChunk) -> None:
    for name, values in bands.place(chunk).items():
        columns[name][chunk.rows[ROW]] = values
