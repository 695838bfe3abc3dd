"""Reads rows into memory: it opens the table, joins outcomes, derives columns and assigns roles."""

from dataclasses import replace

from reportgen.errors import InputError
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells, Progress
from reportgen.reading.cleaning.steps import collect_cells, settle_cells
from reportgen.reading.deriving.further import ExtraColumns
from reportgen.reading.joining.ids import IdCollector, Ids, remedy_for_repeats
from reportgen.reading.joining.matching import join_outcomes
from reportgen.reading.opening import open_source
from reportgen.reading.plan import Plan
from reportgen.reading.planning import make_plan
from reportgen.reading.roles.assigning import Assigned, assign_roles
from reportgen.reading.roles.categories import merged_spellings, read_groups, read_segments
from reportgen.reading.roles.completeness import mark_unlabelled
from reportgen.reading.roles.mistakes import refuse_confidence, refuse_numbers_as_label
from reportgen.reading.roles.names import check_column_counts, named_columns
from reportgen.sample import Dataset, Integers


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
