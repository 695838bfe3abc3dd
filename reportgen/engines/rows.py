"""Selects the rows in use inside the engine, and writes the SQL for their classes, weights and amounts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen import limits
from reportgen.counting.tally import AMOUNT_OF, ARMS, NEGATIVES, POSITIVES, squared
from reportgen.engines import sql
from reportgen.engines.columns import IS_HEADER, Columns
from reportgen.engines.distinct_rows import DistinctRows, DistinctTexts
from reportgen.engines.engine import FEW_ROWS, Engine
from reportgen.engines.ids import ids_repeat, with_clusters
from reportgen.engines.survey import Survey
from reportgen.options.settings import Settings
from reportgen.reading.plan import Plan
from reportgen.reading.roles.categories import check_count, read_segments
from reportgen.reading.roles.completeness import required_numbers
from reportgen.sample import Categories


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
    # A grade's score, or the constant that stands in for none, goes with the distinct row.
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
