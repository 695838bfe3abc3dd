"""The source for rows that are held in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.counting.paired import Comparison, place
from reportgen.counting.sorting import SortedRows
from reportgen.counting.source import Counted, Facet, Plan
from reportgen.counting.statistics import statistics_of
from reportgen.counting.tally import ByClass, Tally
from reportgen.counting.thinning import Request, optional_depths
from reportgen.sample import Categories, Dataset, Integers, Model, Origin, Roles, Sample

# Up to here every score gets a row before thinning. Past it, runs of negatives are merged first.
EVERY_SCORE_UP_TO = 50_000


@dataclass(frozen=True)
class MemorySource:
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
        split = self.dataset.sample.split
        return split.values if split else ()

    @property
    def first_period(self) -> str:
        period = self._scored(0).period
        assert period is not None
        return period.values[int(period.codes.min())]

    def _scored(self, model: int) -> Sample:
        samples = [self.dataset.sample, *([self.dataset.pending] if self.dataset.pending else [])]
        return without_empty_rows(_scored_rows([_of_models(sample, (model,)) for sample in samples]))

    def rows_of(self, split: str | None, *models: int) -> Sample:
        """These models' rows in one split, with no columns but the measures."""
        return _bare(self._rows_of(split, *models))

    def _rows_of(self, split: str | None, *models: int) -> Sample:
        sample = _of_models(self.dataset.sample, models)
        if split is not None:
            sample = _where(sample, sample.split, split)
        return without_empty_rows(sample)

    def high_is_best(self, model: int) -> bool:
        return self.models[model].direction != "low"

    def rank(self, model: int, split: str | None, plan: Plan) -> Counted:
        return rank_rows(self.rows_of(split, model), self.high_is_best(model), plan)

    def rank_parts(self, model: int, split: str | None, facet: Facet, plan: Plan) -> Mapping[str, Counted]:
        sample = self._rows_of(split, model)
        parts = _parts(sample, facet)
        return {value: rank_rows(part, self.high_is_best(model), plan) for value, part in parts}

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        rows = self.rows_of(split, *depths)
        placed = {
            model: place(rows, column, self.high_is_best(model), weights, depth)
            for column, (model, depth) in enumerate(depths.items())
        }
        return Comparison(rows, placed, weights)

    def scores_by_period(self, model: int, plan: Plan, only: str | None = None) -> Mapping[str, Tally]:
        scored = self._scored(model)
        if only is not None:
            scored = _where(scored, scored.period, only)
        tallies = {}
        for value, part in _parts(scored, "period"):
            rows = SortedRows(part, 0, self.high_is_best(model))
            tallies[value] = rows.tally(rows.around(requested_places(rows, plan(rows.sums))))
        return tallies


def rank_rows(sample: Sample, high_is_best: bool, plan: Plan) -> Counted:
    rows = SortedRows(sample, 0, high_is_best)
    request = plan(rows.sums)
    ends = rows.is_end_of_tie()
    distinct_scores = int(np.count_nonzero(ends))
    # Qini moves with every negative too, and so do their amounts.
    is_straight = sample.treated is None and not sample.negatives_have_amounts
    if distinct_scores > EVERY_SCORE_UP_TO and is_straight and not (request.levels or request.searches):
        ends = rows.around_positives()
        optional = rows.locate(
            optional_depths(request) * np.dot(rows.totals, request.weights), request.weights
        )
        ends[rows.around(np.concatenate((requested_places(rows, request), optional)))] = True
    tally = rows.tally(np.flatnonzero(ends))
    del ends
    ranking = Counted.of(tally, statistics_of(tally, request.weights, distinct_scores), request)
    kept = ranking.tally
    if request.calibrates and high_is_best and kept.scores[-1] >= 0 and kept.scores[0] <= 1:
        kept = replace(kept, running={**kept.running, **rows.score_sums(kept.scores)})
        statistics = replace(ranking.statistics, score_squares=rows.score_squares())
        return replace(ranking, tally=kept, statistics=statistics)
    return ranking


def requested_places(rows: SortedRows, request: Request) -> Integers:
    located = rows.locate(request.positions, request.weights)
    return np.concatenate((located, rows.last_passing(request.thresholds)))


def take(sample: Sample, rows: Integers | slice) -> Sample:
    return sample.picked(lambda values: values[rows])


def without_empty_rows(sample: Sample) -> Sample:
    """A row of no weight stands for nobody, so its score is no threshold."""
    if sample.weight is None or sample.weight.all():
        return sample
    return take(sample, np.flatnonzero(sample.weight))


def _of_models(sample: Sample, models: tuple[int, ...]) -> Sample:
    positive = tuple(sample.positive[model] for model in models) if sample.positive else ()
    return replace(
        sample, scores=tuple(sample.scores[model] for model in models), positive=positive, groups=None
    )


def _bare(sample: Sample) -> Sample:
    return replace(sample, split=None, segment=None, period=None)


def _where(sample: Sample, categories: Categories | None, value: str) -> Sample:
    assert categories is not None
    return take(sample, np.flatnonzero(categories.codes == categories.values.index(value)))


def _parts(sample: Sample, facet: Facet) -> Iterator[tuple[str, Sample]]:
    categories: Categories = getattr(sample, facet)
    ordered = take(_bare(sample), np.argsort(categories.codes.astype(np.int16), kind="stable"))
    ends = np.cumsum(np.bincount(categories.codes, minlength=len(categories.values)))
    for value, start, end in zip(categories.values, [0, *ends], ends, strict=False):
        if end > start:
            yield value, take(ordered, slice(start, end))


def _scored_rows(samples: list[Sample]) -> Sample:
    """The samples end to end, with nothing but scores, weights and periods."""

    def joined(columns: list[Any]) -> Any:
        return columns[0] if len(columns) == 1 or columns[0] is None else np.concatenate(columns)

    periods = [sample.period for sample in samples if sample.period]
    return Sample(
        scores=(joined([sample.scores[0] for sample in samples]),),
        positive=(),
        weight=joined([sample.weight for sample in samples]),
        weight_squared=joined([sample.weight_squared for sample in samples]),
        period=Categories(joined([period.codes for period in periods]), periods[0].values),
    )
