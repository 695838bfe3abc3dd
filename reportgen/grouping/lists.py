"""Fitted groups, applied to another file. Its cells are read as the data's were, whatever they look like."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.grouping.placing import Grouping
from reportgen.options.file_options import file_options
from reportgen.options.settings import Settings
from reportgen.reading.deriving.further import as_seen, merged_categories
from reportgen.reading.values.months import UnreadablePeriodError
from reportgen.reading.values.numbers import NumberCollector, settle
from reportgen.reading.values.periods import read_days
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import is_missing, merge_spellings
from reportgen.reading.values.texts import TextCollector, TextColumn
from reportgen.sample import Categories, Column, Dates, Integers, Numbers


@dataclass(frozen=True)
class Placer:
    grouping: Grouping
    kinds: Mapping[str, type[Column]]
    settings: Settings

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.kinds)

    def place(self, cells: Mapping[str, pl.Series], rows: int) -> Integers:
        readers = {Numbers: self._numbers, Dates: self._dates, Categories: self._categories}
        columns = {name: readers[kind](name, cells[name]) for name, kind in self.kinds.items()}
        return self.grouping.place(columns, rows)

    def _numbers(self, name: str, cells: pl.Series) -> Column:
        options = file_options(self.settings, "contacts")
        collector = NumberCollector(name, options.decimal)
        collector.add(as_seen(cells))
        column = collector.finish()
        rows = RowFilter(np.ones(len(cells), np.bool_), 2)
        place = rows.first(settle(column, rows, options, whole=False, comma_file=True))
        if place is not None:
            raise _unreadable(name, column.text_at(place) or column.values[place], "numbers")
        return Numbers(column.values)

    def _dates(self, name: str, cells: pl.Series) -> Column:
        column = _texts(name, cells, drop_time=True)
        filled = [text for text in column.texts if not is_missing(text)]
        try:
            days = read_days(filled, self.settings.date_format) if filled else {}
        except UnreadablePeriodError as error:
            raise _unreadable(name, error.text, "dates, best written like 2026-03-31") from None
        if filled and not days:
            raise _unreadable(name, filled[0], "dates, best written like 2026-03-31")
        read = np.array([days.get(text) for text in column.texts], "datetime64[D]")
        return Dates(np.where(np.isnat(read), np.nan, read.astype(float))[column.codes])

    def _categories(self, name: str, cells: pl.Series) -> Column:
        column = _texts(name, cells, drop_time=False)
        # In a given group "n/a" is a value like any other. In a feature it is empty.
        merge = merged_categories if self.settings.find_groups else merge_spellings
        values, places, *_ = merge(dict.fromkeys(column.texts, 1))
        return Categories(column.recoded(places), values)


def _texts(name: str, cells: pl.Series, *, drop_time: bool) -> TextColumn:
    collector = TextCollector(name, drop_time=drop_time)
    collector.add(cells)
    return collector.finish()


def _unreadable(name: str, cell: object, wanted: str) -> InputError:
    return InputError(
        f"The column {quoted(name)} of the --contacts file holds {quoted(cell)}, and the groups need "
        f"{wanted}. Correct the file.",
        column=name,
    )
