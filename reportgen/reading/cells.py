"""Reads the columns in use from a table of any format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import polars as pl

from reportgen.errors import InputError
from reportgen.reading.formats.table import RawTable, as_text, blank_rows, one_ahead
from reportgen.reading.roles.names import find_column
from reportgen.reading.values.numbers import NumberCollector, NumberColumn
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.texts import TextCollector, TextColumn
from reportgen.sample import Flags, Floats

Progress = Callable[[float], None]

# Footnotes are looked for among this many last rows.
LAST_ROWS = 30


@dataclass(frozen=True)
class Cells:
    rows: RowFilter  # blank rows are already out of use, and are not counted
    texts: dict[str, TextColumn]
    numbers: dict[str, NumberColumn]
    # By the row's place: every cell of the first row and the last rows, and the fields of overlong rows.
    edges: dict[int, list[str]] = field(default_factory=dict)
    overlong: dict[int, int] = field(default_factory=dict)
    sums: dict[str, Floats] = field(default_factory=dict)  # of the numbers, where an entry is many rows

    def summed(self, name: str) -> Floats:
        return self.sums.get(name, self.numbers[name].values)


class Extra(Protocol):
    """An extra column is read in the same pass, but has no say in which rows are data."""

    place: int

    @property
    def takes_floats(self) -> bool: ...

    def add(self, cells: pl.Series) -> None: ...


def collect(
    table: RawTable,
    texts: Sequence[TextCollector],
    numbers: Sequence[NumberCollector],
    progress: Progress | None = None,
    extras: Sequence[Extra] = (),
) -> Cells:
    collectors: list[TextCollector | NumberCollector] = [*texts, *numbers]
    places = [find_column(table.header, collector.name, "the report") for collector in collectors]
    read = [*places, *(extra.place for extra in extras)]
    floats: set[int] = set()
    filled: list[Flags] = [np.zeros(0, np.bool_)]
    edges = _FirstAndLastRows()
    overlong: dict[int, int] = {}
    skipped: list[tuple[int, str]] = []
    count = 0
    # With no column at all, a chunk would have no rows to count.
    for chunk in one_ahead(table.chunks(set(read) or {0}, floats)):
        skipped += chunk.skipped
        overlong |= {row - table.first_row: fields for row, fields in chunk.overlong}
        if len(overlong) > LAST_ROWS:
            raise overlong_error(table, *min(overlong.items()))
        blank = np.full(chunk.frame.height, table.has_blank_rows)
        for collector, place in zip(collectors, places, strict=True):
            blank &= collector.add(chunk.frame.get_column(str(place)))
        for extra in extras:
            extra.add(chunk.frame.get_column(str(extra.place)))
        takers = zip((*collectors, *extras), read, strict=True)
        floats |= {place for each, place in takers if each.takes_floats and read.count(place) == 1}
        if blank.any():
            blank[np.flatnonzero(blank)] = blank_rows(chunk.frame.filter(blank)).to_numpy()
        filled.append(~blank)
        edges.add(chunk.frame, filled[-1], count)
        count += chunk.frame.height
        if progress is not None:
            progress(chunk.fraction_read)
    rows = RowFilter(np.concatenate(filled), table.first_row)
    rows.note_skipped(skipped)
    if not rows.used:
        raise InputError("The data has column names but no rows under them. Check the export.")
    return Cells(
        rows,
        {collector.name: collector.finish() for collector in texts},
        {collector.name: collector.finish() for collector in numbers},
        edges.as_text(),
        overlong,
    )


def overlong_error(table: RawTable, place: int, fields: int) -> InputError:
    return InputError(
        f"Row {place + table.first_row:,} has {fields:,} fields, but the header has {len(table.header):,}. "
        f"If a value contains {table.separator!r}, put quotes around it. Otherwise give the right "
        f"{table.options.flag('separator')} or {table.options.flag('header_row')}.",
        option=table.options.option("separator"),
        row=place + table.first_row,
    )


class _FirstAndLastRows:
    """Keeps the first filled row and the last few, where units, totals and footnotes are found."""

    def __init__(self) -> None:
        self._first: list[tuple[list[int], pl.DataFrame]] = []
        self._last: list[tuple[list[int], pl.DataFrame]] = []

    def add(self, frame: pl.DataFrame, filled: Flags, start: int) -> None:
        if not filled.any():
            return
        if not self._first:
            first = int(filled.argmax())
            self._first = [([start + first], frame.slice(first, 1))]
        if filled[-LAST_ROWS:].all():
            places, last = list(range(len(filled))[-LAST_ROWS:]), frame.tail(LAST_ROWS)
        else:
            places = np.flatnonzero(filled)[-LAST_ROWS:].tolist()
            last = frame[places]
        self._last = [*self._last[-1:], ([start + place for place in places], last)]

    def as_text(self) -> dict[int, list[str]]:
        edges: dict[int, list[str]] = {}
        for places, frame in self._first + self._last:
            columns = [as_text(column).to_list() for column in frame.iter_columns()]
            edges |= {place: [column[at] or "" for column in columns] for at, place in enumerate(places)}
        return edges
