"""Turns numbers into bands and grades into scores, and reads the columns for --watch and --find-groups."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from reportgen.dataset import Categories, Column, Dates, Flags, Floats, Numbers, SetAside, Unreadable
from reportgen.errors import InputError, listed, quoted
from reportgen.options.parsing import flag_of
from reportgen.options.settings import Settings
from reportgen.reading.column_requests import (
    Banding,
    Cells,
    Confidence,
    CountFromRate,
    Derivation,
    ExtraColumn,
    Float32Matching,
    Grading,
    NamedBands,
    find_column,
    named_columns,
    requested_extra_columns,
)
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.role_columns import find_value
from reportgen.reading.values.dates import TIME_OF_DAY
from reportgen.reading.values.labels import label_key, truth_of
from reportgen.reading.values.numbers import (
    NumberCollector,
    NumberColumn,
    float32_twins,
    read_numerals,
    refuse_unreadable,
    settle,
)
from reportgen.reading.values.periods import read_days
from reportgen.reading.values.row_tracking import RowFilter
from reportgen.reading.values.spelling import (
    MISSING,
    fold,
    folded_words,
    is_missing,
    merge_spellings,
    spellings_of,
    text_of,
    tidy,
)
from reportgen.reading.values.texts import TextCollector, TextColumn, code_type

# Recognises columns that identify people, such as email addresses and customer ids.
# Found groups and watched columns print a column's values in every output, so neither may use such a
# column, however often its values repeat.

# A column with fewer values than these is a list of categories, such as "customer": new or returning.
_FEWEST_IDS, _FEWEST_PEOPLE, _FEWEST_CODES = 3, 8, 21
_FEWEST_EMAILS = 5  # in rows; a value in fewer rows never gets a band or group of its own
_VALUES_SAMPLED = 1_000

_PERSON = (
    r"(cust(omer)?|client|user|member|patient|person|applicant|borrower|employee|subscriber|student|donor"
    r"|contact|lead|visitor|guest|buyer|owner|(card|policy|account)? ?holder|household|account|acct)"
)
_ID = r"(id|uu?id|guid|key|no|nr|ref|identifier)"
# The patterns below are matched against the whole name, in lower case and with spaces between its words.
_ID_OF_PERSON = re.compile(
    rf"(.* )?({_PERSON} ?({_ID}|num(ber)?|code|name)|(card|loan|policy|order|passport) ?({_ID}|num(ber)?))"
    rf"|id (of )?{_PERSON}|id|uu?id|guid|ssn|iban"
)
_PERSON_OR_NAME = re.compile(
    rf"{_PERSON}|name|login|(.* )?((first|last|full|given|family|middle|sur|fore|nick) ?name|address)( \d)?"
)
_PHONE_NAME = re.compile(r"(.* )?((tele|cell)?phone|mobile|cell|tel|fax|msisdn)( ?(no|nr|num(ber)?|\d))?")
_ID_OF_ANYTHING = re.compile(rf"(.* )?{_ID}|id .*")
_ID_OF_CATEGORY = re.compile(
    r"\b(store|shop|branch|site|region|area|district|country|state|city|zip|post|product|item|sku|brand|model"
    r"|category|segment|channel|campaign|offer|plan|tariff|type|group|team|department|week|month|day)"
)

_EMAIL = re.compile(r"[^@\s]@[^@\s]+\.\w")
_LONG_NUMBER = re.compile(
    r"(?=(\D*\d){7})[+(][\d ().\-/]+"  # +44 20 7946 0000 or (555) 010-0000
    r"|0(?=(\D*\d){8})[\d \-]+"  # 020 7946 0000
    r"|(\d[ .-])?\d{3}[ .-]\d{2,3}[ .-]\d{4}"  # 555-010-0000, or a social security number
    r"|(\d{4}[ -]){3}\d{3,4}"  # a payment card
    r"|(\d{1,3}\.){3}\d{1,3}"  # an IP address
    r"|[a-z]{2}\d\d( ?[a-z\d]){11,30}"  # an IBAN
    r"|(?=.*\d)[\da-f-]{16,}",  # a UUID or a hash
    re.IGNORECASE,
)
_SERIAL_CODE = re.compile(r"[^\W\d]+[ _#-]?\d{4,}")  # C00017


def identifies_people(name: str, column: Column) -> bool:
    """Return whether the column's name or its values show that each value stands for one person.

    >>> identifies_people("to", Categories(np.array([0, 1, 0]), ("ann@example.com", "bob@example.com")))
    True
    """
    if isinstance(column, Dates):
        return False
    words = " ".join(re.findall(r"[^\W_]+", folded_words(name)))
    if isinstance(column, Categories):
        texts = [text for code, text in enumerate(column.values) if code != column.empty]
        return len(texts) >= _fewest_values(words) or _holds_emails(column) or _look_personal(texts, words)
    fewest = _fewest_values(words)
    if fewest == np.inf and not _PHONE_NAME.fullmatch(words):
        return False
    numbers = np.unique(column.values[~np.isnan(column.values)])
    if not len(numbers) or (numbers != np.floor(numbers)).any():
        return False
    return bool(np.median(numbers) >= 1e6 if _PHONE_NAME.fullmatch(words) else len(numbers) >= fewest)


def _fewest_values(words: str) -> float:
    """Return how many different values make a column of this name an identifier."""
    if _ID_OF_PERSON.fullmatch(words):
        return _FEWEST_IDS
    if _PERSON_OR_NAME.fullmatch(words):
        return _FEWEST_PEOPLE
    if _ID_OF_ANYTHING.fullmatch(words) and not _ID_OF_CATEGORY.search(words):
        return _FEWEST_CODES
    return np.inf


def has_email(text: str) -> bool:
    """Return whether the text holds an email address."""
    return "@" in text and _EMAIL.search(text) is not None


def _holds_emails(column: Categories) -> bool:
    """Return whether more rows hold an email address than typing mistakes would explain."""
    emails = [code for code, text in enumerate(column.values) if has_email(text)]
    rows = int(np.isin(column.codes, emails).sum()) if emails else 0
    return rows >= min(_FEWEST_EMAILS, len(column.codes) / 20)


def _look_personal(texts: Sequence[str], words: str) -> bool:
    """Return whether most of the texts are phone numbers, account numbers or codes such as C00017."""
    sampled = texts[:: len(texts) // _VALUES_SAMPLED + 1]

    def most_match(pattern: re.Pattern[str] | str) -> bool:
        return 2 * sum(bool(re.fullmatch(pattern, text)) for text in sampled) > len(sampled)

    if most_match(_LONG_NUMBER) or (_PHONE_NAME.fullmatch(words) and most_match(r"(\W*\d){4}.*")):
        return True
    return len(texts) >= _FEWEST_CODES and not _ID_OF_CATEGORY.search(words) and most_match(_SERIAL_CODE)


# Turns numbers into bands, grades and confidences into scores, and rates into counts.
# This happens before any column is given its role.

_PERCENT = re.compile(r"%|pct|per ?cent|prozent|procent")
_FEWEST_POSITIVES = 10


def derive(cells: Cells, derivations: Sequence[Derivation]) -> Cells:
    texts, numbers, rows = dict(cells.texts), dict(cells.numbers), cells.rows
    for each in derivations:
        match each:
            case Banding(column):
                texts[column] = _cut_into_bands(numbers[column], each, rows)
            case Grading(column, order):
                numbers[column] = _scores_from_grades(texts[column], order, rows)
            case Confidence(column, predicted, positive):
                numbers[column] = _confidence_in_positive_class(
                    numbers[column], texts[predicted], positive, rows
                )
            case CountFromRate(column, total, unit):
                numbers[column] = _counts_from_rates(numbers[column], numbers[total].values, unit, rows)
            case Float32Matching(column, typed) if column in numbers:
                numbers[column] = replace(
                    numbers[column], values=_match_float32(numbers[column].values, typed)
                )
    return replace(cells, texts=texts, numbers=numbers)


def _match_float32(values: Floats, typed: Sequence[float]) -> Floats:
    """Replace each float32 that prints as one of the typed numbers with that number."""
    twins = float32_twins(typed)
    places = np.flatnonzero(np.isin(values, list(twins)))
    if len(places):
        singles, numbers = np.array(sorted(twins.items())).T
        values = values.copy()
        values[places] = numbers[np.searchsorted(singles, values[places])]
    return values


def _counts_from_rates(
    rates: NumberColumn, totals: Floats, unit: str | None, rows: RowFilter
) -> NumberColumn:
    positives = shares(rates, rows) * totals
    if rows.first(rates.values > 1) is None and not rates.texts.str.contains("%").any():
        # An unrounded share times the total is a whole number, which shows that it is not in per cent.
        is_exact = rows.first(np.abs(positives - np.rint(positives)) > 1e-6) is None
        is_plain = is_exact and rows.first(rates.values != rates.values.round(4)) is not None
        could_be_percent = np.nansum(positives, where=rows.in_use) >= 100 * _FEWEST_POSITIVES
        if unit is None and _PERCENT.search(fold(rates.name)) and could_be_percent and not is_plain:
            raise InputError(
                f"The column {quoted(rates.name)} has a name that suggests percentages, but no value above "
                "1. Give "
                "--rate-unit percent if 0.5 means 0.5%, or --rate-unit share if it means a half.",
                option="rate_unit",
                column=rates.name,
            )
        positives = positives / (100 if unit == "percent" else 1)
    elif unit == "share" and (place := rows.first(rates.values > 1)) is not None:
        raise rows.error(
            place, rates.name, "a share cannot be above 1. Give --rate-unit percent.", option="rate_unit"
        )
    return NumberColumn(rates.name, np.rint(positives))


def shares(column: NumberColumn, rows: RowFilter) -> Floats:
    """Return the column as shares from 0 to 1. If any value is above 1, the column is in per cent."""
    impossible = (column.values < 0) | (column.values > 100)
    if (place := rows.first_to_refuse(impossible)) is not None:
        raise rows.error(
            place, column.name, f"{text_of(float(column.values[place]))} is not between 0 and 100%."
        )
    values = np.where(impossible, np.nan, column.values)
    return values if rows.first(values > 1) is None else values / 100


def unprefixed(text: str) -> str:
    """Remove the prefix from LABEL_0 and LABEL_1, which is how some tools write their classes."""
    return re.sub(r"(?i)^\s*(label|class)[_ ]?(?=[01]\s*$)", "", text)


def predicting(texts: Collection[str], positive: str) -> set[str]:
    """Return the texts that stand for the positive class. If the classes are only numbered, that is 1."""
    named = {
        text for text in texts if find_value([text], positive) or find_value([unprefixed(text)], positive)
    }
    if named or truth_of(positive) is not None:
        return named
    return {text for text in texts if truth_of(unprefixed(text))}


def _confidence_in_positive_class(
    column: NumberColumn, predicted: TextColumn, positive: str | None, rows: RowFilter
) -> NumberColumn:
    wanted = "1" if positive is None else positive
    found = {
        text: count
        for text, count in predicted.found(rows.with_label(rows.in_use)).items()
        if not is_missing(text)
    }
    chosen = predicting(found, wanted)
    by_truth = truth_of(wanted) is not None
    others = {
        truth_of(each) if by_truth else label_key(each) for each in map(unprefixed, found.keys() - chosen)
    }
    if len(others) > 1 or None in others:
        raise InputError(
            f"--predicted needs the positive class {quoted(wanted)} and one other, but "
            f"{quoted(predicted.name)} holds {listed(merge_spellings(found)[0])}. With more classes, give "
            "--class-scores.",
            option="predicted",
            column=predicted.name,
        )
    confidence = shares(column, rows)
    # Rounded, so that the opposite of 0.9 is the 0.1 that a person would type.
    values = np.where(predicted.among(chosen), confidence, np.round(1 - confidence, 15))
    return NumberColumn(column.name, np.where(predicted.where(is_missing), np.nan, values))


def _cut_into_bands(column: NumberColumn, banding: Banding, rows: RowFilter) -> TextColumn:
    column = replace(column, values=_match_float32(column.values, banding.missing_codes))
    empty, bands = np.isnan(column.without(banding.missing_codes).values), banding.bands
    if not isinstance(bands, NamedBands):
        bands = bands(column.values[rows.in_use & ~empty])
    values = _match_float32(column.values, bands.edges)
    codes = np.where(empty, len(bands.names), np.searchsorted(bands.edges, values, side="right"))
    texts = [*bands.names, ""]
    for code in banding.missing_codes:
        codes[column.values == code] = len(texts)
        texts.append(text_of(code))
    return TextColumn(column.name, codes.astype(code_type(len(texts))), texts, is_ordered=True)


def _scores_from_grades(column: TextColumn, order: Sequence[str], rows: RowFilter) -> NumberColumn:
    """Turn grades into scores. Case is ignored, unless the order has grades such as both AA and Aa."""
    form = fold if len(set(map(fold, order))) == len(order) else tidy
    scores = {form(grade): float(len(order) - place) for place, grade in enumerate(order)}
    unknown = column.where(lambda text: form(text) not in scores and not is_missing(text))
    if (place := rows.first_to_refuse(unknown)) is not None:
        problem = (
            f"{quoted(column.text_at(place))} is not among the grades {listed(order)}. Add it to --order."
        )
        raise rows.error(place, column.name, problem, option="order")
    values = np.array([scores.get(form(text), np.nan) for text in column.texts])
    return NumberColumn(column.name, values[column.codes])


# Reads the columns for --watch and --find-groups as numbers, dates or categories, keeping empty cells.

_CELLS_SAMPLED = 500
_TYPO_SHARE = 0.01  # of the cells
_MOST_DIFFERENT_TYPOS = 5
_MOST_CODES = 20  # a column with more different numbers than this holds measurements
# "NA" is also Namibia and North America, so among categories it is left as it stands.
_EMPTY_CATEGORIES = MISSING - {"na"}
_EPOCH = date(1970, 1, 1).toordinal()


class ExtraColumns:
    """Reads the extra columns. The caller feeds `readers` in the same pass as the other columns."""

    def __init__(self, table: RawTable, settings: Settings) -> None:
        self._table, requests = table, requested_extra_columns(settings)
        readers = {each.name: each for request in requests for each in _readers(table, request, settings)}
        self.readers = list(readers.values())
        self._named_by = {
            find_column(table.header, name, flag_of(request.option)): request.option
            for request in requests
            for name in request.names or ()
            if request.option in ("watch", "features")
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


def _readers(table: RawTable, request: ExtraColumn, settings: Settings) -> list["ColumnReader"]:
    titles, flag = [tidy(title) for title in table.header], flag_of(request.option)
    if request.names is None:
        taken = named_columns(settings)
        places = [place for place, title in enumerate(titles) if title and title not in taken]
    else:
        places = [find_column(table.header, name, flag) for name in request.names]
    without = {find_column(table.header, name, "--exclude") for name in request.without}
    names = [title if titles.count(title) == 1 else f"{title} ({at + 1})" for at, title in enumerate(titles)]
    return [
        ColumnReader(table, place, names[place], request, settings)
        for place in places
        if place not in without
    ]


class ColumnReader:
    """Collects one column as numbers or as texts, depending on what its first cells hold."""

    def __init__(
        self, table: RawTable, place: int, name: str, request: ExtraColumn, settings: Settings
    ) -> None:
        self.place, self.name = place, name
        self._table, self._request, self._settings = table, request, settings
        self._collector: NumberCollector | TextCollector | None = None
        self._problem: SetAside | None = None

    @property
    def takes_floats(self) -> bool:
        return self._collector is not None and self._collector.takes_floats

    def as_categories(self) -> "ColumnReader":
        request = ExtraColumn(self._request.option, self._request.names, "categories")
        return ColumnReader(self._table, self.place, self.name, request, self._settings)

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
        codes = tuple(dict.fromkeys(self._settings.missing or ()))
        if (place := rows.first(unreadable)) is None:
            return Numbers(column.values, missing_codes=codes)
        if self._request.read_as != "numbers" and not _are_typos(column, unreadable & rows.in_use, rows):
            return None
        if self._request.option != "features":
            refuse_unreadable(column, unreadable, rows, table.options.decimal)
        cells = Unreadable(rows.count(unreadable & rows.in_use), place + rows.first_row)
        return Numbers(np.where(unreadable, np.nan, column.values), cells, codes)

    def _set_aside(self, error: InputError, reason: str) -> SetAside:
        if self._request.names is not None:
            raise error
        self._problem = SetAside(self.name, reason)
        return self._problem

    def _collector_for(self, cells: pl.Series) -> NumberCollector | TextCollector:
        texts = as_text(cells.drop_nulls().head(_CELLS_SAMPLED)).drop_nulls()
        read_as = self._request.read_as
        is_open = read_as == "whatever it holds"
        if read_as == "numbers" or (is_open and _are_numbers(texts)):
            return NumberCollector(self.name, self._table.options.decimal)
        has_times = read_as == "dates" or (is_open and texts.str.contains(rf"{TIME_OF_DAY}$").any())
        return TextCollector(self.name, drop_time=has_times)

    def _from_texts(self, column: TextColumn, rows: RowFilter) -> Column | SetAside:
        found, read_as = column.found(rows.in_use), self._request.read_as
        if read_as == "names":
            values, places = merge_spellings(found)
            return Categories(column.recoded(places), values)
        empty_cells = MISSING if read_as == "dates" else _EMPTY_CATEGORIES
        filled = [text for text in found if fold(text) not in empty_cells]
        if read_as != "categories":
            typos = _typos_among_dates(filled) if self._request.option == "features" else set()
            filled = [text for text in filled if text not in typos]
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
                if typos and (place := rows.first(column.among(typos))) is not None:
                    count = sum(found[text] for text in typos)
                    cells = Unreadable(count, place + rows.first_row)
                return Dates(np.array(numbers)[column.codes], cells)
        values, places, empty = merged_categories(found)
        return Categories(column.recoded(places), values, empty, spellings_of(values, places))


def _are_typos(column: NumberColumn, unreadable: Flags, rows: RowFilter) -> bool:
    """Return whether these cells are typos among numbers, such as #DIV/0!, and not categories such as 3+."""
    numbers = column.values[rows.in_use & np.isfinite(column.values)]
    cells = int(np.count_nonzero(unreadable))
    if cells <= _TYPO_SHARE * len(numbers):
        return True
    kinds = column.texts.filter(unreadable[column.places]).n_unique()
    return len(np.unique(numbers)) > _MOST_CODES and (
        kinds <= _MOST_DIFFERENT_TYPOS or 4 * cells <= len(numbers)
    )


def _typos_among_dates(filled: list[str]) -> set[str]:
    """Return the texts with too few digits for a date, such as "?", if there are only a few kinds of them."""
    typos = {text for text in filled if sum(map(str.isdigit, text)) < 3}
    return typos if len(typos) <= _MOST_DIFFERENT_TYPOS and 2 * len(typos) < len(filled) else set()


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
    return bool(2 * fits.sum() >= filled and padded <= _TYPO_SHARE * filled)
