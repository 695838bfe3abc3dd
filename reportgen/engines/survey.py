"""One pass that sorts the rows into kinds, on which the input rules decide what each kind means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.engines import sql
from reportgen.engines.choosing import UnservedError
from reportgen.engines.column_types import KindTexts, RowKinds
from reportgen.engines.columns import Columns
from reportgen.engines.engine import Engine
from reportgen.errors import InputError, listed
from reportgen.options.settings import Settings
from reportgen.reading.completeness import leave_out_incomplete
from reportgen.reading.roles.categories import check_count, read_arms, read_categories, read_periods
from reportgen.reading.roles.measures import amounts_of_positives, check_measures, count_columns, ready_counts
from reportgen.reading.roles.outcomes import Outcomes, check_both_sides, read_outcomes
from reportgen.reading.roles.references import choose_references
from reportgen.reading.values.numbers import NumberColumn, refuse_unreadable
from reportgen.sample import Categories, Dataset, Flags, Floats, Model, Origin, Roles, Sample

MOST_KINDS = 50_000


@dataclass(frozen=True)
class Survey:
    """Every array has an entry per kind of row."""

    origin: Origin
    models: tuple[Model, ...]
    roles: Roles
    texts: dict[str, list[str]]  # by the engine's column, as the engine spells them
    placed: Flags  # labelled, or else awaiting its outcome in a period
    labelled: Flags
    weighs: Flags
    positive: tuple[Flags, ...]
    treated: Flags | None
    split: Categories | None
    period: Categories | None


@dataclass(frozen=True)
class _Kinds:
    rows: RowKinds
    texts: dict[str, KindTexts]
    numbers: dict[str, NumberColumn]  # the least of each kind, which fails every check that the others do
    found: dict[str, list[Any]]


def survey(
    engine: Engine, columns: Columns, planned: Sequence[Model], name: str, settings: Settings
) -> Survey:
    kinds = _kinds(engine, columns, settings)
    rows, texts, numbers = kinds.rows, kinds.texts, kinds.numbers
    for column in numbers.values():
        refuse_unreadable(column, np.isinf(column.values), rows, None)
    treated, arms = None, {}
    if settings.treatment is not None:
        treated, arms["treated"], arms["control"] = read_arms(texts[settings.treatment], rows, settings)
    outcomes = read_outcomes(planned, texts, rows, settings)
    empty_labels = {name: int(rows.sizes[flags].sum()) for name, flags in outcomes.unlabelled.items()}
    scored = leave_out_incomplete(rows, numbers, texts, outcomes, settings)
    placed = rows if settings.period is None else RowKinds(rows.sizes, scored)
    check_measures(numbers, placed, settings)

    split = period = None
    if settings.split is not None:
        split = read_categories(texts[settings.split], placed)
        check_count(len(split.values), limits.SPLITS, settings.split, "--split", "Name a column with fewer.")
    if settings.period is not None:
        period = read_periods(texts[settings.period], placed, settings)
    roles = choose_references(split.values if split else (), period.values if period else (), settings)
    weighs = _weighs(kinds, settings)
    sample = _one_row_a_kind(kinds, outcomes, weighs.astype(float), treated, split, settings)
    origin = Origin(name, None, int(rows.sizes.sum()), rows.used, tuple(rows.left_out))
    if settings.amount is not None and outcomes.positive:
        ignored = np.array(kinds.found["amounts"], float)[rows.in_use & ~outcomes.positive[0]]
        origin = replace(origin, amount_of_negatives=float(np.nansum(ignored)))
    roles = replace(roles, **arms)
    check_both_sides(Dataset(origin, outcomes.models, roles, sample), empty_labels, settings)
    spellings = {columns.texts[name]: kinds.found[columns.texts[name]] for name in texts}
    return Survey(
        origin,
        outcomes.models,
        roles,
        spellings,
        placed.in_use,
        rows.in_use,
        weighs,
        outcomes.positive,
        treated,
        split,
        period,
    )


def _kinds(engine: Engine, columns: Columns, settings: Settings) -> _Kinds:
    roles = (*settings.label, settings.treatment, settings.split, settings.period)
    names = [name for name in dict.fromkeys(roles) if name is not None]
    keys = {columns.texts[name]: columns.texts[name] for name in names}
    sums = {"size": "COUNT(*)"}
    for name, column in columns.numbers.items():
        is_measure = name in (settings.weight, settings.amount, *count_columns(settings))
        keys[f"{column}_state"] = _state(column, is_measure)
        sums[f"{column}_least"] = f"MIN({column})"
    if settings.amount is not None:
        sums["amounts"] = f"SUM({columns.numbers[settings.amount]})"
    if settings.positives is not None and settings.total is not None:
        keys["rest"] = f"SIGN({columns.numbers[settings.total]} - {columns.numbers[settings.positives]})"
    table = engine.keep(sql.grouped(keys, sums, columns.table))
    if (size := engine.count(table)) > MOST_KINDS:
        raise UnservedError(
            f"The values of {listed(names or list(columns.numbers))} come in {size:,} combinations, and the "
            f"limit in {engine.name} is {MOST_KINDS:,}. Check that these columns hold classes or dates."
        )
    if not size:
        raise InputError("The data has column names but no rows under them. Check the export or the query.")
    found = engine.fetch(f"SELECT * FROM {table}")
    sizes, no_texts = np.array(found["size"], np.int64), (np.zeros(0, np.intp), pl.Series(dtype=pl.String))
    texts = {
        name: KindTexts.of(name, [columns.spelt(name, text) for text in found[columns.texts[name]]], sizes)
        for name in names
    }
    numbers = {
        name: NumberColumn(name, np.array(found[f"{column}_least"], float), *no_texts, None)
        for name, column in columns.numbers.items()
    }
    return _Kinds(RowKinds(sizes), texts, numbers, found)


def _state(column: str, is_measure: bool) -> str:
    """Equal for numbers that every check treats alike."""
    states = [f"{column} IS NULL", f"ABS({column}) = {sql.number(np.inf)}"]
    if is_measure:
        states += [f"ABS({column}) > {sql.number(limits.MEASURE)}", f"{column} < 0", f"{column} = 0"]
        states.append(f"{column} < 1e15 AND {column} <> FLOOR({column})")
    return f"CASE {' '.join(f'WHEN {state} THEN {code}' for code, state in enumerate(states))} ELSE -1 END"


def _weighs(kinds: _Kinds, settings: Settings) -> Flags:
    """Whether a kind's rows stand for anybody."""
    counts = [kinds.numbers[name].values for name in count_columns(settings)]
    weighs = np.sum(counts, axis=0) > 0 if counts else np.ones(len(kinds.rows.sizes), np.bool_)
    if settings.weight is not None:
        weighs &= kinds.numbers[settings.weight].values > 0
    return np.asarray(weighs)


def _one_row_a_kind(
    kinds: _Kinds,
    outcomes: Outcomes,
    weight: Floats,
    treated: Flags | None,
    split: Categories | None,
    settings: Settings,
) -> Sample:
    """Enough of a sample to see which classes and arms weigh anything. The amounts are checked on the way."""
    used = np.flatnonzero(kinds.rows.in_use)
    earns = outcomes.positive[0] if outcomes.positive else None
    positive, weight = tuple(flags[used] for flags in outcomes.positive), weight[used]
    if settings.positives is not None:
        positives, negatives = ready_counts(kinds.numbers, kinds.rows, settings)
        earns, weight = positives > 0, np.append(positives[used], negatives[used])
        positive, used = (np.repeat([True, False], len(used)),), np.tile(used, 2)
    if settings.amount is not None:
        amounts_of_positives(kinds.numbers[settings.amount], earns, kinds.rows)
    return Sample(
        (),
        positive,
        weight=weight,
        treated=None if treated is None else treated[used],
        split=split and replace(split, codes=split.codes[used]),
    )
