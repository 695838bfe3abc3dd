"""Checks, groups and ranks rows that stay inside an engine."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen import limits
from reportgen.core.counting import TallyAndStatistics, count, requested_tallies
from reportgen.core.group_counts import rows_of_sums
from reportgen.core.sorting import CLUSTER, KEY, POSITIVE, SIGNED_AMOUNT, TREATED, WEIGHT
from reportgen.core.sources import ANY_NUMBER, Comparison, Facet, SlicesNearDepth, placed_sums, take
from reportgen.core.tally import (
    AMOUNT,
    AMOUNT_OF,
    ARMS,
    NEGATIVE_AMOUNT,
    NEGATIVES,
    POSITIVES,
    TREATED_NEGATIVES,
    TREATED_POSITIVES,
    ByClass,
    Tally,
    squared,
)
from reportgen.core.thinning import RequestPlan
from reportgen.dataset import Categories, Column, Dataset, Groups, Integers, Numbers, Sample
from reportgen.errors import InputError, listed
from reportgen.options.settings import Settings
from reportgen.reading.cleaning import REPEATED_HEADER
from reportgen.reading.column_requests import Cells, Grading, find_column
from reportgen.reading.derived_columns import derive
from reportgen.reading.engines import sql
from reportgen.reading.engines.choosing import UnservedError
from reportgen.reading.engines.columns import (
    IS_HEADER,
    SEARCH_FOR_TOTALS,
    Columns,
    DistinctRows,
    DistinctTexts,
    RowsNeededError,
    first_rows,
    ids_repeat,
    with_clusters,
)
from reportgen.reading.engines.engine import FEW_ROWS, PART, Engine, EngineChunks, EngineTable
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.guessing import refuse_confidence
from reportgen.reading.role_columns import check_count, count_columns, read_groups, read_segments
from reportgen.reading.roles import Assigned, Plan, assign_roles, mark_unlabelled, required_numbers
from reportgen.reading.totals import LARGE_SHARE, has_totals_word, one_name_is_half, summed_columns
from reportgen.reading.values.labels import truth_of
from reportgen.reading.values.numbers import NumberColumn, refuse_unreadable
from reportgen.reading.values.row_tracking import RowFilter
from reportgen.reading.values.texts import TextColumn
from reportgen.reading.young_periods import is_in, without_young_periods

# Finds an engine's distinct rows in one pass, and runs the in-memory reader's checks on them.

MOST_DISTINCT = 50_000


@dataclass(frozen=True)
class Survey:
    dataset: Dataset  # of the distinct rows, which shows what occurs but not how often
    distinct: Assigned
    texts: dict[str, list[str]]  # of each distinct row, by the engine's column, as the engine spells them

    @property
    def first_period(self) -> str:
        """Return the earliest period that has a row with a weight above 0, or "" if there is none."""
        first = []
        for each in (self.dataset.sample, self.dataset.pending):
            if each is not None and each.period is not None:
                codes = each.period.codes if each.weight is None else each.period.codes[each.weight > 0]
                first += [(code, each.period.values[code]) for code in codes.tolist()]
        return min(first)[1] if first else ""


def survey(engine: Engine, given: EngineTable, columns: Columns, plan: Plan, first: RawTable) -> Survey:
    """Find and check the distinct rows. `first` holds the data's first rows, in their original order."""
    settings, wanted = plan.settings, plan.wanted
    roles = (*settings.label, settings.treatment, settings.split, settings.period, *wanted.derived(Grading))
    names = [name for name in dict.fromkeys(roles) if name is not None]
    table = engine.keep(_distinct_rows(columns, names, plan))
    if (size := engine.count(table)) > MOST_DISTINCT:
        raise UnservedError(
            f"The values of {listed(names or list(columns.numbers))} come in {size:,} combinations, and the "
            f"limit in {engine.name} is {MOST_DISTINCT:,}. Check that these columns hold classes or dates."
        )
    if not size:
        raise InputError("The data has column names but no rows under them. Check the export or the query.")
    found = engine.fetch(f"SELECT * FROM {table}")

    sizes = np.array(found["size"], np.int64)
    spellings = {columns.texts[name]: found[columns.texts[name]] for name in names}
    texts = {
        name: DistinctTexts.of(
            name, [columns.spelt(name, text) for text in found[columns.texts[name]]], sizes
        )
        for name in names
    }
    if (period := settings.period) is not None:
        texts[period] = replace(texts[period], first_rows=partial(_first_texts, first, period))
    # The smallest number stands for its rows, because it fails any check that one of them would fail.
    numbers, sums = {}, {}
    for name in wanted.numbers:
        number = columns.numbers[name]
        numbers[name] = NumberColumn(name, np.array(found[f"{number}_least"], float))
        sums[name] = np.array(found[f"{number}_sum"], float)
    cells = Cells(DistinctRows(sizes), dict(texts), numbers, sums=sums)
    _leave_out_non_data(cells, found, plan)
    mark_unlabelled(cells, settings.label, settings.positive)
    for column in numbers.values():
        refuse_unreadable(column, np.isinf(column.values), cells.rows, None)
    distinct = assign_roles(derive(cells, wanted.derivations), plan, given.name)
    refuse_confidence(first_rows(engine, given, settings), cells, distinct.models, settings)
    dataset = without_young_periods(distinct.dataset(), settings, sizes[distinct.labelled].astype(float))
    if (periods := distinct.every_row.period) is not None:
        distinct = replace(
            distinct, labelled=distinct.labelled & ~is_in(periods, dataset.origin.young_periods)
        )
    return Survey(
        replace(dataset, origin=replace(dataset.origin, sha256=given.sha256())), distinct, spellings
    )


def _first_texts(first: RawTable, name: str) -> list[str]:
    place = find_column(first.header, name, "the report")
    return [
        text for chunk in first.chunks([place], ()) for text in as_text(chunk.frame[str(place)]).drop_nulls()
    ]


def _leave_out_non_data(cells: Cells, found: dict[str, list[Any]], plan: Plan) -> None:
    """Leave out repeated headers. Raise RowsNeededError if the table may hold titles or totals."""
    is_header = np.array(found[IS_HEADER], np.bool_)
    cells.rows.leave_out(is_header, REPEATED_HEADER, is_data=False)
    # A title above a repeated header has no numbers, and no yes or no.
    gaps = [np.isnan(column.values) for column in cells.numbers.values()]
    gaps += [
        ~cells.texts[name].where(lambda text: truth_of(text) is not None) for name in plan.settings.label
    ]
    titles = (
        cells.rows.in_use
        & np.all(gaps, axis=0)
        & (np.array(found["size"]) <= 3 * cells.rows.count(is_header) + 3)
    )
    if is_header.any() and titles.any():
        raise RowsNeededError("Checking a file that repeats its header under a title")
    if "largest" in found and plan.settings.totals != "keep":
        largest, whole = (np.nan_to_num(np.array(found[name], float)) for name in ("largest", "whole"))
        is_named = any(has_totals_word(text) for column in cells.texts.values() for text in column.texts)
        if is_named or largest.max() > LARGE_SHARE * whole.sum():
            raise RowsNeededError(SEARCH_FOR_TOTALS)


def _distinct_rows(columns: Columns, names: list[str], plan: Plan) -> str:
    settings = plan.settings
    keys = {column: column for column in (IS_HEADER, *(columns.texts[name] for name in names))}
    sums = {"size": "COUNT(*)"}
    for name in plan.wanted.numbers:
        column = columns.numbers[name]
        is_measure = name in (settings.weight, settings.amount, *plan.wanted.counts)
        keys[f"{column}_state"] = _number_category(column, is_measure)
        sums |= {f"{column}_least": f"MIN({column})", f"{column}_sum": f"SUM({column})"}
    for name in summed_columns(plan.wanted)[-1:]:
        sums |= {
            "largest": f"MAX(ABS({columns.numbers[name]}))",
            "whole": f"SUM(ABS({columns.numbers[name]}))",
        }
    if settings.positives is not None and settings.total is not None:
        keys["rest"] = f"SIGN({columns.numbers[settings.total]} - {columns.numbers[settings.positives]})"
    return sql.grouped(keys, sums, columns.table)


def _number_category(column: str, is_measure: bool) -> str:
    """Write the SQL that gives the same code to numbers that every check treats alike."""
    states = [f"{column} IS NULL", f"ABS({column}) = {sql.number(np.inf)}"]
    if is_measure:
        states += [f"ABS({column}) > {sql.number(limits.MEASURE)}", f"{column} < 0", f"{column} = 0"]
        states.append(f"{column} < 1e15 AND {column} <> FLOOR({column})")
    return f"CASE {' '.join(f'WHEN {state} THEN {code}' for code, state in enumerate(states))} ELSE -1 END"


# Selects the rows in use inside the engine, and writes the SQL for their classes, weights and amounts.


@dataclass(frozen=True)
class CodedRows:
    """The rows in use, with codes for their class, arm, split, segment and period.

    `table` has the columns is_labelled, is_treated, is_positive0 and so on, and one such as split_code for
    each key of `values`.
    """

    table: str
    columns: Columns
    values: Mapping[str, tuple[str, ...]]  # of the split, the segment and the period, where given
    settings: Settings
    negatives_have_amounts: bool
    has_clusters: bool  # whether ids repeat, in which case `table` has a cluster_code
    segments: Categories | None  # with a code for each spelling

    def measures(self, model: int) -> dict[str, str]:
        settings, numbers = self.settings, self.columns.numbers
        if settings.positives is not None:
            return self._ready_counts(numbers[settings.positives])
        positive = f"is_positive{model}" if settings.label else "TRUE"
        classes = {POSITIVES: positive, NEGATIVES: f"NOT {positive}"}
        if settings.treatment is not None:
            cells = [
                f"{arm} AND {each}" for arm in ("is_treated", "NOT is_treated") for each in classes.values()
            ]
            classes |= dict(zip(ARMS, cells, strict=True))
        count, weight = (
            sql.number(1) if name is None else numbers[name] for name in (settings.count, settings.weight)
        )
        measures = {}
        for name, belongs in classes.items():
            measures[name] = _zero_unless(belongs, f"{count} * {weight}")
            if settings.weight is not None:
                measures[squared(name)] = _zero_unless(belongs, f"{count} * ({weight} * {weight})")
        if settings.amount is not None:
            amount = f"({weight} * COALESCE({numbers[settings.amount]}, 0))"
            for side in (name for name in classes if name.endswith(self._classes_with_amounts)):
                measures[AMOUNT_OF[side]] = _zero_unless(classes[side], f"{count} * {amount}")
                measures[squared(AMOUNT_OF[side])] = _zero_unless(
                    classes[side], f"{count} * ({amount} * {amount})"
                )
        return measures

    @property
    def _classes_with_amounts(self) -> tuple[str, ...]:
        return (POSITIVES, NEGATIVES) if self.negatives_have_amounts else (POSITIVES,)

    def all_as_positives(self) -> dict[str, str]:
        measures = self.measures(0)
        merged = {POSITIVES: f"{measures[POSITIVES]} + {measures[NEGATIVES]}", NEGATIVES: sql.number(0)}
        if squared(POSITIVES) in measures:
            merged[squared(POSITIVES)] = f"{measures[squared(POSITIVES)]} + {measures[squared(NEGATIVES)]}"
            merged[squared(NEGATIVES)] = sql.number(0)
        return merged

    def _ready_counts(self, positives: str) -> dict[str, str]:
        settings, numbers = self.settings, self.columns.numbers
        negatives = (
            f"({numbers[settings.total]} - {positives})"
            if settings.total
            else numbers[settings.negatives or ""]
        )
        measures = {POSITIVES: positives, NEGATIVES: negatives}
        if settings.amount is not None:
            earners = " + ".join(measures[side] for side in self._classes_with_amounts)
            for side in self._classes_with_amounts:
                cases = measures[side]
                amount = f"(COALESCE({numbers[settings.amount]}, 0) * ({cases} / ({earners})))"
                measures[AMOUNT_OF[side]] = _zero_unless(f"{cases} > 0", amount)
                measures[squared(AMOUNT_OF[side])] = _zero_unless(
                    f"{cases} > 0", f"{amount} * {amount} / {cases}"
                )
        return measures


def _zero_unless(condition: str, value: str) -> str:
    return f"CASE WHEN {condition} THEN {value} ELSE 0 END"


def _has_good_numbers(columns: Columns, plan: Plan) -> list[str]:
    """Write the conditions that a row with no label fails if the reader left it out for a bad number."""
    wanted, numbers, most = plan.wanted, columns.numbers, sql.number(limits.MEASURE)
    return [
        *(f"COALESCE(ABS({numbers[name]}), 0) < {sql.number(np.inf)}" for name in wanted.numbers),
        *(f"COALESCE(ABS({numbers[name]}), 0) <= {most}" for name in filter(None, [wanted.amount])),
        *(f"{numbers[name]} BETWEEN 0 AND {most}" for name in filter(None, [wanted.weight, *wanted.counts])),
        *(f"{numbers[name]} % 1 = 0" for name in filter(None, [plan.settings.count])),
    ]


def code_rows(engine: Engine, columns: Columns, survey: Survey, plan: Plan) -> CodedRows:
    settings, distinct = plan.settings, survey.distinct.every_row
    required = [name for name in required_numbers(plan.models, settings) if name in columns.numbers]
    complete = [f"{columns.numbers[name]} IS NOT NULL" for name in required]
    if survey.distinct.placed.excused is not None:
        complete += _has_good_numbers(columns, plan)
    table = f"(SELECT * FROM {columns.table} WHERE {' AND '.join([f'NOT {IS_HEADER}', *complete])})"
    codes: dict[str, NDArray[Any]] = {"is_labelled": survey.distinct.labelled}
    codes |= {f"is_positive{model}": flags for model, flags in enumerate(distinct.positive)}
    if distinct.treated is not None:
        codes["is_treated"] = distinct.treated
    # A score that comes from a grade, or a constant score, is looked up by the distinct row.
    numbers = dict(columns.numbers)
    for place, (model, scores) in enumerate(zip(plan.models, distinct.scores, strict=False)):
        if (name := model.score_column or "") not in numbers:
            numbers[name], codes[f"score{place}"] = f"score{place}", scores
    values = {}
    for facet, categories in (("split", distinct.split), ("period", distinct.period)):
        if categories is not None:
            codes[f"{facet}_code"], values[facet] = categories.codes.astype(np.int64), categories.values
    if survey.texts:
        placed = np.flatnonzero(survey.distinct.placed.in_use)
        texts = {column: [cells[row] for row in placed] for column, cells in survey.texts.items()}
        table = _join_codes(engine, table, texts, {name: each[placed] for name, each in codes.items()})
    else:
        table = f"(SELECT *, TRUE AS is_labelled FROM {table})"
    segments = None
    if settings.segment_column is not None:
        table, segments = _with_segments(engine, table, columns, settings.segment_column, plan)
        values["segment"] = segments.values
    dates = columns.texts.get(settings.period or "")
    if has_clusters := settings.id is not None and ids_repeat(engine, table, settings.id, dates, settings):
        table = with_clusters(engine, table)
    is_signed = survey.distinct.measures.negatives_have_amounts
    return CodedRows(
        table, replace(columns, numbers=numbers), values, settings, is_signed, has_clusters, segments
    )


def _with_segments(
    engine: Engine, table: str, columns: Columns, name: str, plan: Plan
) -> tuple[str, Categories]:
    """Add a code for each row's segment. The survey leaves segments out, to keep its distinct rows few."""
    column = columns.texts[name]
    spellings = engine.keep(sql.grouped({"cell": column}, {"size": "COUNT(*)"}, table))
    if (size := engine.count(spellings)) > FEW_ROWS:
        check_count(size, limits.SEGMENTS, name, "segment", "Name a column with fewer values.")
    found = engine.fetch(f"SELECT * FROM {spellings}")
    sizes = np.array(found["size"], np.int64)
    texts = DistinctTexts.of(name, [columns.spelt(name, cell) for cell in found["cell"]], sizes)
    segments = read_segments(texts, DistinctRows(sizes), rows_are_counts=bool(plan.wanted.counts))
    codes = {"segment_code": segments.codes.astype(np.int64)}
    return _join_codes(engine, table, {column: found["cell"]}, codes), segments


def _join_codes(
    engine: Engine, table: str, texts: Mapping[str, list[str]], codes: Mapping[str, NDArray[Any]]
) -> str:
    """Keep the rows that hold one of these combinations of texts, and add that combination's codes."""
    distinct = list({cells: place for place, cells in enumerate(zip(*texts.values(), strict=True))}.values())
    keys = {column: [cells[place] for place in distinct] for column, cells in texts.items()}
    lookup = engine.send({**keys, **{name: each[distinct] for name, each in codes.items()}})
    same = " AND ".join(f"r.{column} = l.{column}" for column in texts)
    return (
        f"(SELECT r.*, {', '.join(f'l.{name}' for name in codes)} FROM {table} r JOIN {lookup} l ON {same})"
    )


# Writes the query that gives a ranking's rows, with the columns that `core.counting` expects.


def ranking_rows(rows: CodedRows, measures: Mapping[str, str], keys: Mapping[str, str], chosen: str) -> str:
    settings = rows.settings
    is_weighted = bool(settings.count or settings.weight or settings.positives)
    amount = SIGNED_AMOUNT if NEGATIVE_AMOUNT in measures else AMOUNT

    def total(*names: str) -> str:
        return " + ".join(measures[name] for name in names if name in measures)

    def query(positive: str, *classes: str) -> str:
        amounts = [AMOUNT_OF[each] for each in classes]
        columns = {**keys, POSITIVE: positive}
        if TREATED_POSITIVES in measures:
            columns[TREATED] = f"{total(TREATED_POSITIVES, TREATED_NEGATIVES)} > 0"
        if is_weighted:
            columns[WEIGHT] = total(*classes)
        if squared(POSITIVES) in measures:
            columns[squared(WEIGHT)] = total(*map(squared, classes))
        if AMOUNT in measures:
            columns[amount] = total(*amounts) or sql.number(0)
            columns[squared(amount)] = total(*map(squared, amounts)) or sql.number(0)
        # A row with a weight of 0 stands for nobody, so its score must not become a threshold.
        weighs = f"{total(*classes)} > 0" if is_weighted else "TRUE"
        return f"{sql.select(columns)} FROM {rows.table} WHERE {chosen} AND {weighs}"

    if settings.positives is None:
        return query(f"{measures[POSITIVES]} > 0", POSITIVES, NEGATIVES)
    return f"{query('TRUE', POSITIVES)} UNION ALL {query('FALSE', NEGATIVES)}"


# Ranks rows that stay in an engine. The engine sorts them, and `core.counting` counts the sorted chunks.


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

    def rank(self, model: int, split: str | None, plan: RequestPlan) -> TallyAndStatistics:
        return count(self._sorted_by_model(model, split), plan, has_clusters=bool(self._clusters))[0]

    def rank_parts(
        self, model: int, split: str | None, facet: Facet, plan: RequestPlan
    ) -> Mapping[str, TallyAndStatistics]:
        query = self._labelled_rows_query(model, split, {PART: f"{facet}_code", KEY: self._key(model)})
        with closing(self._ranked(query, self._high_is_best(model))) as ranked:
            found = count(ranked, plan, has_clusters=bool(self._clusters))
        return {self._rows.values[facet][part]: counted for part, counted in found.items()}

    def compare(self, split: str | None, weights: ByClass, depths: Mapping[int, float]) -> Comparison:
        """Compare the models row by row. The rows are sorted by each in turn, and keep earlier ranks."""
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

    def scores_by(
        self, model: int, facet: Facet, plan: RequestPlan, only: str | None = None
    ) -> Mapping[str, Tally]:
        return self._tallies(self._key(model), self._high_is_best(model), facet, plan, only)

    def type_of(self, column: str) -> type[Column]:
        return Numbers if column in self._rows.columns.numbers else Categories

    def values_by(
        self, column: str, facet: Facet, plan: RequestPlan, only: str | None = None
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
        self, key: str, high_is_best: bool, facet: Facet, plan: RequestPlan, only: str | None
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


# Adds up each group in the engine, and turns the sums into a small dataset for a grouped report.

# Spellings are merged after they come back, so there may be more of them than groups.
_MOST_SPELLINGS = 2 * limits.GROUPS
_MOST_CELLS = 500_000


def grouped_dataset(engine: Engine, rows: CodedRows, survey: Survey) -> Dataset:
    if rows.has_clusters:
        raise RowsNeededError("--group-by with ids that repeat")
    settings, columns, measures = rows.settings, rows.columns, rows.measures(0)
    names = [columns.texts[name] for name in settings.group_by]
    keys = [*names, "is_labelled", *(f"{facet}_code" for facet in rows.values)]
    totals = {"size": "COUNT(*)", **{name: f"SUM({formula})" for name, formula in measures.items()}}
    table = engine.keep(sql.grouped({key: key for key in keys}, totals, rows.table))
    _check_size(engine, table, names, settings)
    found = engine.fetch(f"SELECT * FROM {table}")

    sizes = np.array(found["size"], np.int64)
    sums = {name: np.array(found[name], float) for name in measures}
    texts = [
        DistinctTexts.of(name, [columns.spelt(name, cell) for cell in found[columns.texts[name]]], sizes)
        for name in settings.group_by
    ]
    facets = {
        facet: Categories(np.array(found[f"{facet}_code"], np.intp), values)
        for facet, values in rows.values.items()
    }
    cases = sums[POSITIVES] + sums[NEGATIVES]
    hints = (any(map(has_totals_word, each.texts)) or one_name_is_half(each.codes, cases) for each in texts)
    if count_columns(settings) and settings.totals != "keep" and any(hints):
        raise RowsNeededError(SEARCH_FOR_TOTALS)
    sample = rows_of_sums(sums, labelled=settings.is_labelled)
    assert sample.weight is not None
    cells = np.arange(len(sample.weight)) % len(sizes)
    sample = _in_cells(sample, cells, _groups(texts, sizes, settings), facets)
    labelled = np.array(found["is_labelled"], np.bool_)[cells]
    pending = None if labelled.all() else replace(take(sample, np.flatnonzero(~labelled)), positive=())
    known = survey.dataset
    return Dataset(known.origin, known.models, known.roles, take(sample, np.flatnonzero(labelled)), pending)


def _check_size(engine: Engine, table: str, names: list[str], settings: Settings) -> None:
    if (cells := engine.count(table)) <= _MOST_SPELLINGS:
        return
    if engine.count(f"(SELECT DISTINCT {', '.join(names)} FROM {table})") > _MOST_SPELLINGS:
        raise InputError(
            f"Grouping by {listed(settings.group_by)} makes more groups than the limit of {limits.GROUPS:,}. "
            "Group by fewer columns, or leave out any that identifies a row."
        )
    if cells > _MOST_CELLS:
        raise UnservedError(
            f"--group-by with --split, --segment or --period makes {cells:,} combinations, and the limit in "
            f"{engine.name} is {_MOST_CELLS:,}. Group by fewer columns, or leave one of those out."
        )


def _groups(texts: list[DistinctTexts], sizes: Integers, settings: Settings) -> Groups:
    if sizes.sum() <= _MOST_SPELLINGS and not count_columns(settings):
        # In a short table each row may be its own group. `read_groups` needs every row to refuse that.
        every_row = [TextColumn(each.name, each.codes.repeat(sizes), each.texts) for each in texts]
        read_groups(every_row, _all_in_use(int(sizes.sum())), rows_are_counts=False)
    return read_groups(list(texts), _all_in_use(len(sizes)), rows_are_counts=True)


def _all_in_use(rows: int) -> RowFilter:
    return RowFilter(np.ones(rows, np.bool_), 1)


def _in_cells(sample: Sample, cells: Integers, groups: Groups, facets: Mapping[str, Categories]) -> Sample:
    """Give each row the group, split, segment and period of the combination that it adds up."""
    of_rows = {facet: replace(each, codes=each.codes[cells]) for facet, each in facets.items()}
    return replace(
        sample,
        groups=replace(groups, codes=groups.codes[cells]),
        split=of_rows.get("split"),
        segment=of_rows.get("segment"),
        period=of_rows.get("period"),
    )
