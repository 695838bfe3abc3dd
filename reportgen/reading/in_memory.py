"""Reads rows into memory. It opens the table, picks the columns, joins outcomes and assigns roles."""

from dataclasses import replace

from reportgen.dataset import Dataset, Integers
from reportgen.errors import InputError
from reportgen.options.combinations import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cleaning import collect_cells, settle_cells
from reportgen.reading.column_requests import Cells, Progress, check_column_counts, named_columns, respell
from reportgen.reading.derived_columns import ExtraColumns
from reportgen.reading.formats.sources import open_source
from reportgen.reading.formats.table import RawTable
from reportgen.reading.guessing import infer_columns, refuse_confidence, refuse_numbers_as_label
from reportgen.reading.joining import (
    IdCollector,
    Ids,
    OutcomesFile,
    join_outcomes,
    read_outcomes_file,
    remedy_for_repeats,
)
from reportgen.reading.role_columns import merged_spellings, plan_models, read_groups, read_segments
from reportgen.reading.roles import Assigned, Plan, assign_roles, mark_unlabelled
from reportgen.reading.values.spelling import fold

# Makes a plan from the options and a table's header. Columns are inferred only here.


def make_plan(table: RawTable, settings: Settings) -> tuple[Plan, OutcomesFile | None]:
    outcomes, header = None, table.header
    if settings.outcomes is not None:
        outcomes, settings = read_outcomes_file(header, settings)
        joined = set(map(fold, outcomes.columns))
        header = (*(name for name in header if fold(name) not in joined), *outcomes.columns)
    settings = respell(settings, header)
    # A rate takes the place of the positives, and is turned into them.
    settings = replace(settings, positives=settings.positives or settings.rate)
    settings = respell(infer_columns(table, settings), header)
    return Plan(settings, tuple(plan_models(settings, header))), outcomes


# Reads the rows that the plan asks for.


def read_dataset(
    source: object, settings: Settings, progress: Progress | None = None
) -> tuple[Dataset, Settings]:
    """Read a path, "-" for standard input, a frame or a dict of columns.

    The settings come back with inferred columns filled in, and every column spelt as the data spells it.
    """
    check_column_counts(settings)
    opened = open_source(source, named_columns(settings), file_options(settings))
    plan, outcomes = make_plan(opened.table, settings)
    table, settings = opened.table, plan.settings
    further = ExtraColumns(table, settings)
    collectors = [] if settings.id is None else [IdCollector(table, settings.id)]
    try:
        wanted = plan.wanted.without(outcomes.columns if outcomes else ())
        cells, blank = collect_cells(table, wanted, progress, [*collectors, *further.readers])
        ids, join = collectors[0].finish() if collectors else None, None
        if ids is not None and outcomes is not None:
            cells, join, matched = join_outcomes(cells, ids, outcomes, settings)
            del outcomes
        mark_unlabelled(cells, settings.label, settings.positive)
        cells = settle_cells(table, cells, wanted, blank)
        if join is not None:  # totals have been left out since the join
            rows = cells.rows
            join = replace(join, only_in_data=rows.count(rows.in_use & ~matched))
        assigned = assign_roles(cells, plan, opened.name, sheet=table.sheet)
    except InputError:
        refuse_numbers_as_label(table, settings)
        raise
    refuse_confidence(table, cells, assigned.models, settings)
    assigned = _with_categories(assigned, cells, plan)
    columns, set_aside = further.finish(assigned.placed)
    every_row = replace(
        assigned.every_row, columns=columns, cluster=_clusters(ids, cells, assigned) if ids else None
    )
    origin = replace(
        assigned.origin, sha256=opened.sha256(), encoding=opened.encoding(), join=join, set_aside=set_aside
    )
    return replace(assigned, every_row=every_row, origin=origin).dataset(), settings


def _with_categories(assigned: Assigned, cells: Cells, plan: Plan) -> Assigned:
    """Add the segments and groups. This is a step of its own because an engine counts them separately."""
    settings, rows, are_counts = plan.settings, assigned.placed, bool(plan.wanted.counts)
    segment = groups = None
    if settings.segment_column is not None:
        segment = read_segments(cells.texts[settings.segment_column], rows, rows_are_counts=are_counts)
    if settings.group_by:
        groups = read_groups(
            [cells.texts[name] for name in settings.group_by], rows, rows_are_counts=are_counts
        )
    return replace(
        assigned,
        every_row=replace(assigned.every_row, segment=segment, groups=groups),
        origin=replace(assigned.origin, merged=merged_spellings(groups, segment, settings.segment)),
    )


def _clusters(ids: Ids, cells: Cells, assigned: Assigned) -> Integers | None:
    period, in_use = assigned.settings.period, assigned.placed.in_use
    ids.refuse_repeats(
        in_use, remedy_for_repeats(period), None if period is None else cells.texts[period].codes
    )
    return ids.clusters(assigned.labelled) if period else None
