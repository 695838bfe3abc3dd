"""From a source and the options to the Dataset that counting starts from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen import limits
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells, Progress
from reportgen.reading.cleaning import clean_cells
from reportgen.reading.completeness import leave_out_incomplete
from reportgen.reading.formats.sources import open_table
from reportgen.reading.roles.categories import (
    check_count,
    read_arms,
    read_categories,
    read_groups,
    read_periods,
)
from reportgen.reading.roles.guessing import infer_columns
from reportgen.reading.roles.measures import (
    amounts_of_positives,
    check_measures,
    count_columns,
    ready_counts,
    summed_measures,
)
from reportgen.reading.roles.names import check_column_counts, named_columns, respell
from reportgen.reading.roles.outcomes import Outcomes, check_both_sides, plan_models, read_outcomes
from reportgen.reading.roles.references import choose_references
from reportgen.reading.values.rows import RowFilter, take
from reportgen.sample import Categories, Dataset, Flags, Groups, Model, Origin, Roles, Sample


def read_dataset(
    source: object, settings: Settings, progress: Progress | None = None
) -> tuple[Dataset, Settings]:
    """Read a path, "-" for standard input, a frame or a dict of columns.

    The settings come back with inferred columns filled in, and every column spelt as the data spells it.
    """
    check_column_counts(settings)
    table, file = open_table(source, named_columns(settings), file_options(settings))
    settings = respell(infer_columns(table, respell(settings, table.header)), table.header)
    planned = plan_models(settings, table.header)
    cells = clean_cells(
        table, [model.score_column for model in planned if model.score_column], settings, progress
    )
    rows = cells.rows

    treated, roles = None, Roles()
    if settings.treatment is not None:
        treated, treated_name, control_name = read_arms(cells.texts[settings.treatment], rows, settings)
        roles = Roles(treated=treated_name, control=control_name)
    outcomes = read_outcomes(planned, cells.texts, rows, settings)
    empty_labels = {name: int(np.count_nonzero(flags)) for name, flags in outcomes.unlabelled.items()}
    scored = leave_out_incomplete(
        rows, cells.numbers, cells.texts, outcomes, settings, is_workbook=table.sheet is not None
    )

    # Rows that await their outcome still have a period and a group.
    placed = rows if settings.period is None else RowFilter(scored, rows.first_row)
    check_measures(cells.numbers, placed, settings)
    every_row = replace(_placed_rows(cells, planned, placed, settings), treated=treated)
    splits, periods = (part.values if part else () for part in (every_row.split, every_row.period))
    roles = replace(
        choose_references(splits, periods, settings), treated=roles.treated, control=roles.control
    )
    awaiting = placed.in_use & ~rows.in_use
    origin = Origin(
        name=file.name if file else "the columns given" if isinstance(source, Mapping) else "a DataFrame",
        sha256=None,
        rows_read=rows.used + sum(reason.rows for reason in rows.left_out),
        rows_used=rows.used,
        left_out=tuple(rows.left_out),
        sheet=table.sheet,
        amount_of_negatives=_amount_of_negatives(outcomes, cells, settings),
    )
    sample = _labelled_sample(every_row, outcomes, cells, settings)
    pending = _unlabelled_sample(every_row, awaiting, cells, settings) if awaiting.any() else None
    dataset = Dataset(origin, outcomes.models, roles, sample, pending)
    check_both_sides(dataset, empty_labels, settings)
    return replace(dataset, origin=replace(origin, sha256=file.sha256() if file else None)), settings


def _amount_of_negatives(outcomes: Outcomes, cells: Cells, settings: Settings) -> float:
    if settings.amount is None or not outcomes.positive:
        return 0.0
    amounts = cells.numbers[settings.amount].values
    return float(np.sum(amounts, where=cells.rows.in_use & ~outcomes.positive[0] & ~np.isnan(amounts)))


def _placed_rows(cells: Cells, models: Sequence[Model], rows: RowFilter, settings: Settings) -> Sample:
    """The scores and categories of all rows, in use or not."""

    def categories(name: str | None, most: int, flag: str) -> Categories | None:
        if name is None:
            return None
        found = read_categories(cells.texts[name], rows)
        check_count(len(found.values), most, name, flag, "Name a column with fewer, or merge some first.")
        return found

    groups = None
    if settings.group_by:
        columns = [cells.texts[name] for name in settings.group_by]
        groups = read_groups(columns, rows, rows_are_counts=bool(count_columns(settings)))
    return Sample(
        scores=tuple(cells.numbers[model.score_column].values for model in models if model.score_column),
        positive=(),
        groups=groups,
        split=categories(settings.split, limits.SPLITS, "--split"),
        segment=categories(settings.segment, limits.SEGMENTS, "--segment"),
        period=None
        if settings.period is None
        else read_periods(cells.texts[settings.period], rows, settings),
    )


def _labelled_sample(every_row: Sample, outcomes: Outcomes, cells: Cells, settings: Settings) -> Sample:
    if settings.positives is not None:
        return _counted_sample(every_row, len(outcomes.models), cells, settings)
    amount = None
    if settings.amount is not None:
        distinct = {id(flags): flags for flags in outcomes.positive}.values()
        positive = np.logical_or.reduce(list(distinct)) if distinct else None
        amount = amounts_of_positives(cells.numbers[settings.amount], positive, cells.rows)
    in_use = cells.rows.in_use
    sample = _picked(replace(every_row, positive=outcomes.positive), lambda values: take(values, in_use))
    measures = summed_measures(
        _taken(cells, settings.count, in_use),
        _taken(cells, settings.weight, in_use),
        None if amount is None else take(amount, in_use),
    )
    return replace(sample, **vars(measures))


def _counted_sample(every_row: Sample, models: int, cells: Cells, settings: Settings) -> Sample:
    """Each row of ready counts becomes a positive row and then a negative one."""
    in_use = cells.rows.in_use
    positives, negatives = ready_counts(cells.numbers, cells.rows, settings)
    count = np.column_stack([positives[in_use], negatives[in_use]]).ravel()
    amount = None
    if settings.amount is not None:
        totals = amounts_of_positives(cells.numbers[settings.amount], positives > 0, cells.rows)[in_use]
        amount = np.zeros_like(count)
        amount[::2] = totals / np.maximum(count[::2], 1)
    weight = _taken(cells, settings.weight, in_use)
    measures = summed_measures(count, None if weight is None else weight.repeat(2), amount)
    if measures.amount is not None:
        measures.amount[::2] = (
            totals if weight is None else totals * weight
        )  # free of the division's rounding
    sample = _picked(every_row, lambda values: values[in_use].repeat(2))
    return replace(sample, positive=(np.tile([True, False], cells.rows.used),) * models, **vars(measures))


def _unlabelled_sample(every_row: Sample, flags: Flags, cells: Cells, settings: Settings) -> Sample:
    measures = summed_measures(
        _taken(cells, settings.count, flags), _taken(cells, settings.weight, flags), None
    )
    return replace(_picked(every_row, lambda values: values[flags]), **vars(measures))


def _taken(cells: Cells, name: str | None, flags: Flags) -> NDArray[np.float64] | None:
    return None if name is None else take(cells.numbers[name].values, flags)


def _picked(sample: Sample, pick: Callable[[NDArray[Any]], NDArray[Any]]) -> Sample:
    """Models that share an array of positives go on sharing it."""
    positive = {key: pick(flags) for key, flags in {id(flags): flags for flags in sample.positive}.items()}
    coded: dict[str, Any] = {
        name: replace(part, codes=pick(part.codes))
        for name, part in vars(sample).items()
        if isinstance(part, Categories | Groups)
    }
    return Sample(
        scores=tuple(map(pick, sample.scores)),
        positive=tuple(positive[id(flags)] for flags in sample.positive),
        treated=None if sample.treated is None else pick(sample.treated),
        **coded,
    )
