"""The source for rows that stay in an engine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from reportgen.counting.paired import Comparison
from reportgen.counting.source import Counted, Facet, Plan
from reportgen.counting.tally import NEGATIVES, POSITIVE_SCORES, POSITIVES, ByClass, Tally
from reportgen.counting.thinning import Request
from reportgen.engines import sql
from reportgen.engines.bands import accumulate
from reportgen.engines.engine import Engine
from reportgen.engines.ladder import Ladder
from reportgen.engines.landmarks import read_landmarks
from reportgen.engines.rows import CodedRows
from reportgen.engines.statistics import score_squares, statistics_by_part
from reportgen.engines.survey import Survey

# Shares of the time that one ranking takes.
_MERGING, _ACCUMULATING, _SEARCHING = 0.2, 0.5, 0.3
_SEARCH_QUERIES = 12


class EngineSource:
    def __init__(self, engine: Engine, rows: CodedRows, survey: Survey, share_of_run: float) -> None:
        self._engine, self._rows = engine, rows
        known, self.first_period = survey.dataset, survey.first_period
        self.origin, self.models, self.roles = known.origin, known.models, known.roles
        self.splits = rows.values.get("split", ())
        parts = ("segment" in rows.values) + 2 * ("period" in rows.values)
        self._share = share_of_run / (len(self.models) * (1 + bool(self.splits) + parts))

    def rank(self, model: int, split: str | None, plan: Plan) -> Counted:
        return self._rankings(model, split, None, plan)[0]

    def rank_parts(self, model: int, split: str | None, facet: Facet, plan: Plan) -> Mapping[str, Counted]:
        rankings = self._rankings(model, split, facet, plan)
        return {self._rows.values[facet][part]: ranking for part, ranking in rankings.items()}

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        raise NotImplementedError  # several scores are refused on opening

    def scores_by_period(self, model: int, plan: Plan, only: str | None = None) -> Mapping[str, Tally]:
        measures = self._rows.all_as_positives()
        with self._ladder(model, measures, "period", self._holds("period", only), plan) as (ladder, _):
            return {self._rows.values["period"][part]: ladder.tally(part) for part in ladder.places}

    def _rankings(self, model: int, split: str | None, facet: Facet | None, plan: Plan) -> dict[int, Counted]:
        chosen, rankings = f"is_labelled AND {self._holds('split', split)}", {}
        with self._ladder(model, self._rows.measures(model), facet, chosen, plan) as (ladder, requests):
            for part, statistics in statistics_by_part(ladder, requests).items():
                request = requests[part]
                if request.decides:
                    shortfall = read_landmarks(ladder, part, request, statistics.ks)
                    statistics = replace(statistics, hull_shortfall=shortfall)
                if POSITIVE_SCORES in ladder.measures:
                    statistics = replace(statistics, score_squares=score_squares(ladder))
                rankings[part] = Counted.of(ladder.tally(part), statistics, request)
        return rankings

    def _holds(self, facet: str, value: str | None) -> str:
        return "TRUE" if value is None else f"{facet}_code = {self._rows.values[facet].index(value)}"

    @contextmanager
    def _ladder(
        self, model: int, measures: Mapping[str, str], facet: Facet | None, chosen: str, plan: Plan
    ) -> Iterator[tuple[Ladder, dict[int, Request]]]:
        """The chosen rows, ranked within each part, with the rows that the plan asks for already read."""
        engine, high_is_best = self._engine, self.models[model].direction != "low"
        score = self._rows.columns.numbers[self.models[model].score_column or ""]
        keys = {"part": f"{facet}_code" if facet else "0", "sort_key": f"-{score}" if high_is_best else score}
        # A row of no weight stands for nobody, so its score is no threshold.
        rows = f"{self._rows.table} WHERE {chosen} AND {measures[POSITIVES]} + {measures[NEGATIVES]} > 0"
        with engine.scratch():
            engine.meter.begin(self._share * _MERGING)
            scores = engine.keep(
                sql.grouped(keys, {name: f"SUM({each})" for name, each in measures.items()}, rows)
            )
            calibrates = (
                facet is None and high_is_best and plan(dict.fromkeys(measures, 1.0)).calibrates
            )  # whatever the totals
            accumulated = accumulate(engine, scores, list(measures), calibrates, self._share * _ACCUMULATING)
            ladder = Ladder(engine, accumulated, high_is_best)
            engine.drop(scores)
            engine.meter.begin(self._share * _SEARCHING, _SEARCH_QUERIES)
            requests = {part: plan(ladder.tally(part).sums) for part in ladder.places}
            ladder.read(ladder.requested(requests))
            yield ladder, requests
