"""Ranks rows that stay in an engine. The engine sorts them, and `counting` counts the sorted chunks."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial

from reportgen.counting.counter import count
from reportgen.counting.locating import requested_tallies
from reportgen.counting.paired import Comparison, SlicesNearDepth, placed_sums
from reportgen.counting.rows import CLUSTER, KEY
from reportgen.counting.source import ANY_NUMBER, Facet, Plan, TallyAndStatistics
from reportgen.counting.tally import POSITIVES, ByClass, Tally
from reportgen.engines import sql
from reportgen.engines.engine import PART, Engine, EngineChunks
from reportgen.engines.ranking_rows import ranking_rows
from reportgen.engines.rows import CodedRows
from reportgen.engines.survey import Survey
from reportgen.sample import Categories, Column, Numbers


class EngineSource:
    def __init__(self, engine: Engine, rows: CodedRows, survey: Survey, share_of_run: float) -> None:
        self._engine, self._rows = engine, rows
        known, self.first_period = survey.dataset, survey.first_period
        self.origin, self.models, self.roles = known.origin, known.models, known.roles
        self.splits = rows.values.get("split", ())
        parts = ("segment" in rows.values) + 2 * ("period" in rows.values)
        self._share = share_of_run / (
            len(self.models) * (1 + bool(self.splits) + parts + (len(self.models) > 1))
        )
        self._clusters = {CLUSTER: "cluster_code"} if rows.has_clusters else {}
        self._sorted: dict[tuple[int, str | None], EngineChunks] = {}

    def rank(self, model: int, split: str | None, plan: Plan) -> TallyAndStatistics:
        return count(self._sorted_by_model(model, split), plan, has_clusters=bool(self._clusters))[0]

    def rank_parts(
        self, model: int, split: str | None, facet: Facet, plan: Plan
    ) -> Mapping[str, TallyAndStatistics]:
        query = self._labelled_rows_query(model, split, {PART: f"{facet}_code", KEY: self._key(model)})
        with closing(self._ranked(query, self._high_is_best(model))) as ranked:
            found = count(ranked, plan, has_clusters=bool(self._clusters))
        return {self._rows.values[facet][part]: counted for part, counted in found.items()}

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        """Compare the models row by row.

        The rows are sorted by each in turn, and keep their earlier ranks.
        """
        models = [
            SlicesNearDepth.of(self._sorted_by_model(model, split), model, weights, depth)
            for model, depth in depths.items()
        ]
        keys = {f"key{model}": self._key(model) for model in depths}
        table = f"({self._labelled_rows_query(models[0].model, split, keys)})"

        def by(bands: SlicesNearDepth) -> closing[EngineChunks]:
            self._engine.meter.begin(self._share)
            key = f"key{bands.model}"
            return closing(
                self._sorted_by_model(bands.model, split).over(
                    f"SELECT * EXCLUDE ({key}), {key} AS {KEY} FROM {table}"
                )
            )

        with self._engine.scratch():
            for bands in models[:-1]:
                with by(bands) as ranked:
                    table = ranked.extended(bands.place, bands.columns)
            with by(models[-1]) as ranked:
                work = dict.fromkeys(range(len(ranked.chunk_bounds)), partial(placed_sums, models))
                return Comparison(models, (sums for _, sums in ranked.each(work)), weights)

    def scores_by(self, model: int, facet: Facet, plan: Plan, only: str | None = None) -> Mapping[str, Tally]:
        return self._tallies(self._key(model), self._high_is_best(model), facet, plan, only)

    def type_of(self, column: str) -> type[Column]:
        return Numbers if column in self._rows.columns.numbers else Categories

    def values_by(
        self, column: str, facet: Facet, plan: Plan, only: str | None = None
    ) -> Mapping[str, Tally]:
        return self._tallies(f"-{self._rows.columns.numbers[column]}", True, facet, plan, only)

    def counts_by(self, column: str, facet: Facet) -> Mapping[str, Mapping[str, float]]:
        columns, is_numeric = self._rows.columns, self.type_of(column) is Numbers
        text = columns.texts.get(column, "")
        if is_numeric:
            text = f"CASE WHEN {columns.numbers[column]} IS NULL THEN '' ELSE {sql.text(ANY_NUMBER)} END"
        weight = self._rows.all_as_positives()[POSITIVES]
        keys, rows = {PART: f"{facet}_code", "cell": text}, f"{self._rows.table} WHERE {weight} > 0"
        found = self._engine.fetch(sql.grouped(keys, {"size": f"SUM({weight})"}, rows))
        counts: dict[str, dict[str, float]] = {}
        for part, cell, size in sorted(zip(*found.values(), strict=True)):
            of_part = counts.setdefault(self._rows.values[facet][part], {})
            spelt = cell if is_numeric else columns.spelt(column, cell)
            of_part[spelt] = of_part.get(spelt, 0.0) + size
        return counts

    def _tallies(
        self, key: str, high_is_best: bool, facet: Facet, plan: Plan, only: str | None
    ) -> dict[str, Tally]:
        keys, chosen = (
            {PART: f"{facet}_code", KEY: key},
            f"{key} IS NOT NULL AND {self._condition_for(facet, only)}",
        )
        query = ranking_rows(self._rows, self._rows.all_as_positives(), keys, chosen)
        with closing(self._ranked(query, high_is_best)) as ranked:
            found = requested_tallies(ranked, plan)
        return {self._rows.values[facet][part]: tally for part, tally in found.items()}

    def _sorted_by_model(self, model: int, split: str | None) -> EngineChunks:
        """Sort the rows by one model. The result is kept, because a comparison may read it again."""
        if (model, split) not in self._sorted:
            query = self._labelled_rows_query(model, split, {KEY: self._key(model)})
            self._sorted[model, split] = self._ranked(query, self._high_is_best(model))
        return self._sorted[model, split]

    def _ranked(self, query: str, high_is_best: bool) -> EngineChunks:
        self._engine.meter.begin(self._share)
        return self._engine.ranked(query, high_is_best)

    def _labelled_rows_query(self, model: int, split: str | None, keys: Mapping[str, str]) -> str:
        chosen = f"is_labelled AND {self._condition_for('split', split)}"
        return ranking_rows(self._rows, self._rows.measures(model), {**keys, **self._clusters}, chosen)

    def _high_is_best(self, model: int) -> bool:
        return self.models[model].direction != "low"

    def _key(self, model: int) -> str:
        score = self._rows.columns.numbers[self.models[model].score_column or ""]
        return f"-{score}" if self._high_is_best(model) else score

    def _condition_for(self, facet: str, value: str | None) -> str:
        return "TRUE" if value is None else f"{facet}_code = {self._rows.values[facet].index(value)}"
