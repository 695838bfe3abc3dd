"""Reads the columns for --watch and --find-groups as numbers, dates or categories, keeping empty cells."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import polars as pl

from reportgen.errors import InputError, quoted
from reportgen.options.declaring import flag_of
from reportgen.options.settings import Settings
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles.identifiers import identifies_people
from reportgen.reading.roles.names import find_column, named_columns
from reportgen.reading.values.dates import TIME_OF_DAY
from reportgen.reading.values.numbers import NumberCollector, NumberColumn, refuse_unreadable, settle
from reportgen.reading.values.numerals import read_numerals
from reportgen.reading.values.periods import read_days
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.spelling import MISSING, fold, merge_spellings, spellings_of, tidy
from reportgen.reading.values.texts import TextCollector, TextColumn
from reportgen.reading.wishes import ExtraColumn, further_columns
from reportgen.sample import Categories, Column, Dates, Flags, Numbers, SetAside, Unreadable

_CELLS_SAMPLED = 500
_FEW_SLIPS, _KINDS_OF_SLIP = 0.01, 5  # a share of the cells, and a number of different texts
_MOST_CODES = 20  # more different numbers than this are a measurement
# "NA" is also Namibia and North America, so among categories it is left as it stands.
_EMPTY_CATEGORIES = MISSING - {"na"}
_EPOCH = date(1970, 1, 1).toordinal()


class ExtraColumns:
    """Reads these columns. The caller feeds `readers` in the same pass as the other columns."""

    def __init__(self, table: RawTable, settings: Settings) -> None:
        self._table, wishes = table, further_columns(settings)
        readers = {each.name: each for wish in wishes for each in _readers(table, wish, settings)}
        self.readers = list(readers.values())
        self._named_by = {
            find_column(table.header, name, flag_of(wish.option)): wish.option
            for wish in wishes
            for name in wish.names or ()
            if wish.option in ("watch", "features")
        }

    def finish(self, rows: RowFilter) -> tuple[dict[str, Column], tuple[SetAside, ...]]:
        """Return the columns, and those that were set aside. Only the rows in use decide a column's type."""
        columns = {reader.name: reader.finish(rows) for reader in self.readers}
        # A column may start with numbers and go on with words.
        again = [reader.as_categories() for reader in self.readers if columns[reader.name] is None]
        for chunk in self._table.chunks({reader.place for reader in again}, ()) if again else ():
            for reader in again:
                reader.add(chunk.frame.get_column(str(reader.place)))
        columns |= {reader.name: reader.finish(rows) for reader in again}
        for reader in self.readers:
            if option := self._named_by.get(reader.place):
                _refuse_identifier(reader.name, columns[reader.name], option)
        return (
            {name: column for name, column in columns.items() if isinstance(column, Column)},
            tuple(column for column in columns.values() if isinstance(column, SetAside)),
        )


def _refuse_identifier(name: str, column: Column | SetAside | None, option: str) -> None:
    if isinstance(column, Column) and identifies_people(name, column):
        raise InputError(
            f"The column {quoted(name)} looks like an identifier, such as a customer id or an email address, "
            f"and the report would show its values. Leave it out of {flag_of(option)}. If it holds "
            "categories, give it a name that says so, such as 'category'.",
            option=option,
            column=name,
        )


def _readers(table: RawTable, wish: ExtraColumn, settings: Settings) -> list["ColumnReader"]:
    titles, flag = [tidy(title) for title in table.header], flag_of(wish.option)
    if wish.names is None:
        taken = named_columns(settings)
        places = [place for place, title in enumerate(titles) if title and title not in taken]
    else:
        places = [find_column(table.header, name, flag) for name in wish.names]
    without = {find_column(table.header, name, "--exclude") for name in wish.without}
    names = [title if titles.count(title) == 1 else f"{title} ({at + 1})" for at, title in enumerate(titles)]
    return [
        ColumnReader(table, place, names[place], wish, settings) for place in places if place not in without
    ]


class ColumnReader:
    """Collects one column as numbers or as texts, depending on what its first cells hold."""

    def __init__(self, table: RawTable, place: int, name: str, wish: ExtraColumn, settings: Settings) -> None:
        self.place, self.name = place, name
        self._table, self._wish, self._settings = table, wish, settings
        self._collector: NumberCollector | TextCollector | None = None
        self._problem: SetAside | None = None

    @property
    def takes_floats(self) -> bool:
        return self._collector is not None and self._collector.takes_floats

    def as_categories(self) -> "ColumnReader":
        wish = ExtraColumn(self._wish.option, self._wish.names, "categories")
        return ColumnReader(self._table, self.place, self.name, wish, self._settings)

    def add(self, cells: pl.Series) -> None:
        if self._problem is not None or cells.is_empty():
            return
        self._collector = self._collector or self._collector_for(cells)
        try:
            self._collector.add(_as_seen(cells))
        except InputError as error:
            self._set_aside(error, "it has too many different values")

    def finish(self, rows: RowFilter) -> Column | SetAside | None:
        """Return the column, or why it was set aside. Return None if it must be read again as text."""
        if self._problem is not None or self._collector is None:
            return self._problem
        if isinstance(self._collector, TextCollector):
            return self._from_texts(self._collector.finish(), rows)
        column, table = self._collector.finish(), self._table
        try:
            unreadable = settle(column, rows, table.options, whole=False, comma_file=table.separator == ",")
        except InputError as error:
            if error.option is None:  # the cells disagree, and only the user can say which are wrong
                raise
            return self._set_aside(error, "its decimal mark is unclear")
        if (place := rows.first(unreadable)) is None:
            return Numbers(column.values)
        if self._wish.read_as != "numbers" and not _are_slips(column, unreadable & rows.in_use, rows):
            return None
        if self._wish.option != "features":
            refuse_unreadable(column, unreadable, rows, table.options.decimal)
        cells = Unreadable(rows.count(unreadable & rows.in_use), place + rows.first_row)
        return Numbers(np.where(unreadable, np.nan, column.values), cells)

    def _set_aside(self, error: InputError, reason: str) -> SetAside:
        if self._wish.names is not None:
            raise error
        self._problem = SetAside(self.name, reason)
        return self._problem

    def _collector_for(self, cells: pl.Series) -> NumberCollector | TextCollector:
        texts = as_text(cells.drop_nulls().head(_CELLS_SAMPLED)).drop_nulls()
        read_as = self._wish.read_as
        is_open = read_as == "whatever it holds"
        if read_as == "numbers" or (is_open and _are_numbers(texts)):
            return NumberCollector(self.name, self._table.options.decimal)
        has_times = read_as == "dates" or (is_open and texts.str.contains(rf"{TIME_OF_DAY}$").any())
        return TextCollector(self.name, drop_time=has_times)

    def _from_texts(self, column: TextColumn, rows: RowFilter) -> Column | SetAside:
        found, read_as = column.found(rows.in_use), self._wish.read_as
        if read_as == "names":
            values, places = merge_spellings(found)
            return Categories(column.recoded(places), values)
        empty_cells = MISSING if read_as == "dates" else _EMPTY_CATEGORIES
        filled = [text for text in found if fold(text) not in empty_cells]
        if read_as != "categories":
            slips = _slips_among_dates(filled) if self._wish.option == "features" else set()
            filled = [text for text in filled if text not in slips]
            try:
                days = read_days(filled, self._settings.date_format) if filled else {}
            except InputError as error:
                doubt = InputError(f"Column {quoted(self.name)}: {error.message}", column=self.name)
                return self._set_aside(doubt, "its dates could have the day or the month first")
            if read_as == "dates" and filled and not days:
                raise InputError(
                    f"Column {quoted(self.name)} must hold nothing but dates, best written like 2026-03-31.",
                    column=self.name,
                )
            if days or read_as == "dates":
                numbers = [
                    days[text].toordinal() - _EPOCH if text in days else np.nan for text in column.texts
                ]
                cells = None
                if slips and (place := rows.first(column.among(slips))) is not None:
                    count = sum(found[text] for text in slips)
                    cells = Unreadable(count, place + rows.first_row)
                return Dates(np.array(numbers)[column.codes], cells)
        values, places, empty = merged_categories(found)
        return Categories(column.recoded(places), values, empty, spellings_of(values, places))


def _are_slips(column: NumberColumn, unreadable: Flags, rows: RowFilter) -> bool:
    """Return whether these cells are slips among numbers, such as #DIV/0!, and not categories such as 3+."""
    numbers = column.values[rows.in_use & np.isfinite(column.values)]
    cells = int(np.count_nonzero(unreadable))
    if cells <= _FEW_SLIPS * len(numbers):
        return True
    kinds = column.texts.filter(unreadable[column.places]).n_unique()
    return len(np.unique(numbers)) > _MOST_CODES and (kinds <= _KINDS_OF_SLIP or 4 * cells <= len(numbers))


def _slips_among_dates(filled: list[str]) -> set[str]:
    """Return the texts with too few digits for a date, such as "?", if there are only a few kinds of them."""
    slips = {text for text in filled if sum(map(str.isdigit, text)) < 3}
    return slips if len(slips) <= _KINDS_OF_SLIP and 2 * len(slips) < len(filled) else set()


def _as_seen(cells: pl.Series) -> pl.Series:
    """Convert float32 cells to the numbers that they print as, so that a rule can say 0.7."""
    return cells.cast(pl.String).cast(pl.Float64) if cells.dtype == pl.Float32 else cells


def merged_categories(found: Mapping[str, int]) -> tuple[tuple[str, ...], dict[str, int], int | None]:
    """Return the distinct values, each text's position among them, and the position of the empty value."""
    filled = {text: count for text, count in found.items() if fold(text) not in _EMPTY_CATEGORIES}
    values, places = merge_spellings(filled | ({"": 1} if len(filled) < len(found) else {}))
    return values, {text: places[text if text in filled else ""] for text in found}, places.get("")


def _are_numbers(texts: pl.Series) -> bool:
    """Tell whether most of the texts are numbers. Leading zeros mark a code, and not a number."""
    numerals = read_numerals(texts)
    fits = numerals.fits["."] | numerals.fits[","]
    filled = np.count_nonzero(~numerals.is_missing)
    padded = texts.str.contains(r"^\s*0[0-9]+\s*$").sum()
    return bool(2 * fits.sum() >= filled and padded <= _FEW_SLIPS * filled)
