"""Adds up each group in the engine, and turns the sums into a small dataset for a grouped report."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen import limits
from reportgen.counting.group_counts import two_rows_a_group
from reportgen.counting.memory import take
from reportgen.counting.tally import NEGATIVES, POSITIVES
from reportgen.engines import sql
from reportgen.engines.bringing import SEARCH_FOR_TOTALS, RowsNeededError
from reportgen.engines.choosing import UnservedError
from reportgen.engines.distinct_rows import DistinctTexts
from reportgen.engines.engine import Engine
from reportgen.engines.rows import CodedRows
from reportgen.engines.survey import Survey
from reportgen.errors import InputError, listed
from reportgen.options.settings import Settings
from reportgen.reading.roles.categories import read_groups
from reportgen.reading.roles.measures import count_columns
from reportgen.reading.totals.hints import one_name_is_half
from reportgen.reading.totals.words import has_totals_word
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Categories, Dataset, Floats, Groups, Integers, Sample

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
    sample = _two_rows_a_cell(_groups(texts, sizes, settings), facets, sums)
    labelled = np.tile(np.array(found["is_labelled"], np.bool_), 2)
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
        # So few rows may be a group each, which reading refuses once it sees them all.
        every_row = [TextColumn(each.name, each.codes.repeat(sizes), each.texts) for each in texts]
        read_groups(every_row, _all_in_use(int(sizes.sum())), rows_are_counts=False)
    return read_groups(list(texts), _all_in_use(len(sizes)), rows_are_counts=True)


def _all_in_use(rows: int) -> RowFilter:
    return RowFilter(np.ones(rows, np.bool_), 1)


def _two_rows_a_cell(groups: Groups, facets: Mapping[str, Categories], sums: Mapping[str, Floats]) -> Sample:
    twice = {facet: replace(each, codes=np.tile(each.codes, 2)) for facet, each in facets.items()}
    return replace(
        two_rows_a_group(sums),
        groups=replace(groups, codes=np.tile(groups.codes, 2)),
        split=twice.get("split"),
        segment=twice.get("segment"),
        period=twice.get("period"),
    )
