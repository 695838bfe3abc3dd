"""Works out which columns --band and --find-groups apply to."""

from collections.abc import Sequence

from reportgen.errors import InputError, quoted
from reportgen.options.bands import column_and_edges
from reportgen.options.settings import Settings
from reportgen.reading.roles.names import named_columns
from reportgen.reading.values.spelling import fold


def band_edges(settings: Settings, columns: Sequence[str]) -> dict[str, tuple[float, ...]]:
    """Return the edges of each column that --band names. They are empty if reportgen is to pick them."""
    asked = {fold(column): edges for column, edges in map(column_and_edges, settings.band)}
    return {name: asked[fold(name)] for name in columns if fold(name) in asked}


def feature_names(settings: Settings, read: Sequence[str]) -> list[str]:
    """Return those of the columns in `read` that the search for groups may use."""
    with_a_role = set(map(fold, named_columns(settings)))
    for name in settings.features:
        if fold(name) in with_a_role:
            raise InputError(
                f"The column {quoted(name)} already has another role, such as the label. "
                "Leave it out of --features.",
                column=name,
            )
    wanted = set(map(fold, settings.features or read)) - with_a_role - set(map(fold, settings.exclude))
    return [name for name in read if fold(name) in wanted]


def check_bands(settings: Settings, columns: Sequence[str]) -> None:
    """Check that --band names each column once, and only the segment or one of these `columns`."""
    usable, seen = {fold(name) for name in (*columns, settings.segment or "")}, set()
    for column, _ in map(column_and_edges, settings.band):
        if fold(column) in seen:
            raise InputError(f"--band names {quoted(column)} twice. Name it once.", column=column)
        if not column or fold(column) not in usable:
            raise InputError(
                f"--band names {quoted(column)}, but the report does not use that column. "
                "Add it to --group-by, --segment or --features.",
                column=column,
            )
        seen.add(fold(column))
