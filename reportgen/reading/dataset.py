"""The input pipeline for rows in memory: open, plan, collect, derive columns and assign roles."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cells import Progress
from reportgen.reading.cleaning.steps import clean_cells
from reportgen.reading.formats.sources import open_table
from reportgen.reading.formats.table import RawTable
from reportgen.reading.plan import make_plan
from reportgen.reading.roles.assigning import assign_roles
from reportgen.reading.roles.categories import read_groups, read_segments
from reportgen.reading.roles.measures import count_columns
from reportgen.reading.roles.names import check_column_counts, named_columns
from reportgen.reading.wishes import further_columns
from reportgen.sample import Dataset


def read_dataset(
    source: object, settings: Settings, progress: Progress | None = None
) -> tuple[Dataset, Settings]:
    """Read a path, "-" for standard input, a frame or a dict of columns.

    The settings come back with inferred columns filled in, and every column spelt as the data spells it.
    """
    check_column_counts(settings)
    table, file = open_table(source, named_columns(settings), file_options(settings))
    name = file.name if file else "the columns given" if isinstance(source, Mapping) else "a DataFrame"
    dataset, settings = read_table(table, name, settings, progress)
    if file is not None:
        dataset = replace(
            dataset, origin=replace(dataset.origin, sha256=file.sha256(), encoding=file.encoding)
        )
    return dataset, settings


def read_table(
    table: RawTable, name: str, settings: Settings, progress: Progress | None = None
) -> tuple[Dataset, Settings]:
    plan = make_plan(table, settings)
    settings = plan.settings
    cells = clean_cells(table, plan.wanted, progress)
    assigned = assign_roles(cells, plan, name, sheet=table.sheet)

    # These have too many values for an engine to count in its one survey, so it reads them its own way.
    every_row, origin, placed = assigned.every_row, assigned.origin, assigned.placed
    are_counts = bool(count_columns(settings))
    if settings.segment is not None:
        segment = read_segments(cells.texts[settings.segment], placed, rows_are_counts=are_counts)
        every_row = replace(every_row, segment=segment)
    if settings.group_by:
        columns = [cells.texts[column] for column in settings.group_by]
        every_row = replace(every_row, groups=read_groups(columns, placed, rows_are_counts=are_counts))
    if wishes := further_columns(settings):
        from reportgen.reading.deriving.further import read_further

        further, set_aside = read_further(table, wishes, named_columns(settings), placed, settings)
        every_row, origin = replace(every_row, columns=further), replace(origin, set_aside=set_aside)
    return replace(assigned, every_row=every_row, origin=origin).dataset(), settings
