"""This module ranks and counts rows that are held in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.counting.blocks import each_block, in_parallel
from reportgen.counting.chunks import SortedChunk
from reportgen.counting.counter import count
from reportgen.counting.locating import requested_tallies
from reportgen.counting.paired import Comparison, SlicesNearDepth, paired_sums
from reportgen.counting.rows import CLUSTER, POSITIVE, WEIGHT, RowArrays, rows_of, taken
from reportgen.counting.sorted_columns import ROW
from reportgen.counting.sorting import SortedRows, sort_rows
from reportgen.counting.source import ANY_NUMBER, Facet, Plan, TallyAndStatistics
from reportgen.counting.tally import ByClass, Tally, joined, squared
from reportgen.sample import Categories, Column, Dataset, Floats, Integers, Model, Origin, Roles, Sample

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

    def rank(self, model: int, split: str | None, plan: Plan) -> TallyAndStatistics:
        rows = self._labelled(model, split)
        return count(_sorted(rows, self._high_is_best(model)), plan, has_clusters=CLUSTER in rows)[0]

    def rank_parts(
        self, model: int, split: str | None, facet: Facet, plan: Plan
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

    def scores_by(self, model: int, facet: Facet, plan: Plan, only: str | None = None) -> Mapping[str, Tally]:
        rows = self._scored(facet, [sample.scores[model] for sample in self._samples(facet)], only)
        return self._tallies(rows, facet, self._high_is_best(model), plan)

    def type_of(self, column: str) -> type[Column]:
        return type(self.dataset.sample.columns[column])

    def values_by(
        self, column: str, facet: Facet, plan: Plan, only: str | None = None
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

    def _tallies(self, rows: RowArrays, facet: Facet, high_is_best: bool, plan: Plan) -> dict[str, Tally]:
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


def whole_tally(sample: Sample, high_is_best: bool) -> Tally:
    """Return the first model's tally, with a row for every distinct score."""
    ranked = sorted_sample(sample, high_is_best)
    work = dict.fromkeys(range(len(ranked.spans)), lambda chunk: chunk.tally(chunk.ends))
    return joined([tally for _, tally in ranked.each(work)])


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
