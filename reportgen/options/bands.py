"""Parses the --band option, which is COLUMN or COLUMN=30,45,60."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from reportgen.options.declaring import texts

MOST_EDGES = 100
_WANTED = f"a column, alone or with up to {MOST_EDGES} rising edges, as in age or age=30,45,60"


def bands(given: Any) -> tuple[str, ...]:
    """Check the entries of --band. Python and TOML may also give a mapping from columns to edges."""
    if isinstance(given, dict):
        given = [_written(column, edges) for column, edges in given.items()]
    entries = texts(given)
    for entry in entries:
        column_and_edges(entry)
    return entries


def _written(column: str, edges: Any) -> str:
    if isinstance(edges, Iterable) and not isinstance(edges, str):
        edges = ",".join(map(str, edges))
    return column if edges is None or edges == "" else f"{column}={edges}"


def column_and_edges(entry: str) -> tuple[str, tuple[float, ...]]:
    """Split one entry of --band into its column and its edges.

    >>> column_and_edges("age=30, 45"), column_and_edges("age")
    (('age', (30.0, 45.0)), ('age', ()))
    """
    column, equals, written = entry.rpartition("=")
    if not equals:
        return entry.strip(), ()
    try:
        edges = tuple(float(edge) for edge in written.split(","))
    except ValueError:
        raise ValueError(_WANTED) from None
    rises = all(low < high for low, high in pairwise([-math.inf, *edges, math.inf]))
    if not rises or len(edges) > MOST_EDGES:
        raise ValueError(_WANTED)
    return column.strip(), edges
