"""Finds an engine's distinct rows in one pass, and runs the in-memory reader's checks on them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.engines import sql
from reportgen.engines.bringing import SEARCH_FOR_TOTALS, RowsNeededError, first_rows
from reportgen.engines.choosing import UnservedError
from reportgen.engines.columns import IS_HEADER, Columns
from reportgen.engines.distinct_rows import DistinctRows, DistinctTexts
from reportgen.engines.engine import Engine, EngineTable
from reportgen.errors import InputError, listed
from reportgen.reading.cells import Cells
from reportgen.reading.cleaning.footers import REPEATED_HEADER
from reportgen.reading.deriving.derived import derive
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.plan import Plan
from reportgen.reading.roles.assigning import Assigned, assign_roles
from reportgen.reading.roles.completeness import mark_unlabelled
from reportgen.reading.roles.labels import truth_of
from reportgen.reading.roles.mistakes import refuse_confidence
from reportgen.reading.roles.names import find_column
from reportgen.reading.totals.hints import LARGE_SHARE
from reportgen.reading.totals.summable import summed_columns
from reportgen.reading.totals.words import has_totals_word
from reportgen.reading.values.numbers import NumberColumn, refuse_unreadable
from reportgen.reading.wishes import Grading
from reportgen.reading.young_periods import is_in, without_young_periods
from reportgen.sample import Dataset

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
    # The least number among like rows fails every check that the others do.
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
