"""Reads ids, and joins the --outcomes file to the rows by them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reportgen.dataset import Flags, Integers, Join
from reportgen.errors import InputError, blaming, listed, quoted
from reportgen.options.combinations import file_options
from reportgen.options.settings import Settings
from reportgen.reading.cleaning import clean_cells
from reportgen.reading.column_requests import Cells, column_called, find_column
from reportgen.reading.formats.sources import Opened, open_source
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.guessing import label_of_outcomes
from reportgen.reading.role_columns import classes_of, find_value, misdated_without_label, read_periods
from reportgen.reading.roles import RequestedColumns
from reportgen.reading.values.labels import truth_of
from reportgen.reading.values.numbers import NumberColumn
from reportgen.reading.values.row_tracking import take
from reportgen.reading.values.spelling import MISSING, is_missing, tidy
from reportgen.reading.values.texts import TextColumn, code_type

# Reads a column of ids as one number for each row. Their text is read again only when it is needed.

Keys = NDArray[np.int64]
NO_ID = np.iinfo(np.int64).min
EXAMPLES = 3
# DuckDB, Spark and Polars read these patterns alike.
SPACES, INVISIBLE, WHOLE_WITH_DECIMALS = "[ \t\r\n\xa0]+", "[\u200b\ufeff]", "^-?[0-9]+[.]0{1,2}$"
# "NA" may be somebody's initials.
NO_ID_WORDS = sorted({form(word) for word in MISSING - {"na", "nat"} for form in (str, str.upper)} | {"NaN"})


def id_texts(cells: pl.Series) -> pl.Series:
    """Tidy the ids, so that 7, 7.0 and " 7" are equal. Case and leading zeros count. No id is null."""
    texts = as_text(cells).str.strip_chars()
    if texts.str.contains_any([".0", "  ", *"\t\r\n\xa0\u200b\ufeff"]).any():
        texts = texts.str.replace_all(INVISIBLE, "").str.replace_all(SPACES, " ").str.strip_chars()
        is_whole = texts.str.contains(WHOLE_WITH_DECIMALS).fill_null(False)
        texts = texts.str.replace("[.]0+$", "").zip_with(is_whole, texts)
    return texts.set(texts.is_in(NO_ID_WORDS), None)


def _keys(cells: pl.Series) -> tuple[Keys, bool, bool]:
    """Return a key for each id, whether any id is text, and whether any starts with a zero.

    A whole number is its own key, and any other id has its 64-bit hash.
    """
    if cells.dtype.is_signed_integer() and cells.dtype != pl.Int128:
        return cells.cast(pl.Int64).fill_null(NO_ID).to_numpy(), False, False
    texts = as_text(cells)
    numbers = texts.cast(pl.Int64, strict=False)
    if numbers.null_count() > texts.null_count():
        texts = id_texts(texts)
        numbers = texts.cast(pl.Int64, strict=False)
    elif not (texts.str.starts_with("0").any() or texts.str.starts_with("+").any()):
        return numbers.fill_null(NO_ID).to_numpy(), False, False
    is_padded = (texts.str.starts_with("0") & (texts != "0")).fill_null(False)
    is_text = texts.is_not_null() & (numbers.is_null() | is_padded | texts.str.starts_with("+"))
    if is_text.any():
        numbers = texts.hash().reinterpret(signed=True).zip_with(is_text, numbers)
    return numbers.fill_null(NO_ID).to_numpy(), is_text.any(), is_padded.any()


@dataclass(frozen=True)
class Ids:
    name: str
    keys: Keys
    has_text: bool
    has_leading_zeros: bool
    table: RawTable

    @cached_property
    def may_repeat(self) -> bool:
        return len(repeated(self.keys)) > 0

    def texts(self, flags: Flags) -> Iterator[pl.Series]:
        """Yield the ids of the flagged rows, one chunk at a time."""
        place, start = find_column(self.table.header, self.name, "--id"), 0
        for chunk in self.table.chunks([place], ()):
            cells = chunk.frame.get_column(str(place))
            yield id_texts(cells.filter(flags[start : start + len(cells)])).drop_nulls()
            start += len(cells)

    def examples(self, flags: Flags, most: int = EXAMPLES) -> list[str]:
        found: dict[str, None] = {}
        for texts in self.texts(flags):
            found |= dict.fromkeys(texts.unique(maintain_order=True).head(most - len(found)))
            if len(found) >= most:
                break
        return list(found)

    def within(self, periods: Integers) -> Keys:
        """Return a key for each combination of id and period."""
        return np.where(self.keys == NO_ID, NO_ID, self.keys * 1_000_003 + periods)

    def refuse_repeats(self, in_use: Flags, remedy: str, periods: Integers | None = None) -> None:
        if not self.may_repeat:
            return
        keys = self.keys if periods is None else self.within(periods)
        if len(repeats := repeated(take(keys, in_use))):
            flags = np.isin(keys, repeats) & in_use
            rows = np.flatnonzero(flags & (keys == keys[flags.argmax()]))[:2] + self.table.first_row
            raise repeats_error(
                self.name, len(np.unique(self.keys[flags])), self.examples(flags), remedy, rows.tolist()
            )

    def clusters(self, in_use: Flags) -> Integers | None:
        """Number the ids in use from 0, or return None if none repeats.

        A row with no id gets its own number.
        """
        if not self.may_repeat or not len(repeated(take(self.keys, in_use))):
            return None
        known, codes = in_use & (self.keys != NO_ID), np.zeros(len(self.keys), np.int32)
        order = pl.Series(take(self.keys, known))
        if self.has_text:  # texts are numbered in sorted order, since an engine cannot sort by our hashes
            texts = pl.concat(self.texts(known))
            distinct = (
                texts.unique()
                .to_frame("id")
                .sort(pl.col("id").cast(pl.Int64, strict=False), "id", nulls_last=True)
            )
            order = texts.cast(pl.Enum(distinct["id"])).to_physical()
        codes[known] = (order.rank("dense") - 1).to_numpy()
        codes[in_use & ~known] = codes.max() + 1 + np.arange(np.count_nonzero(in_use & ~known))
        return codes


class IdCollector:
    takes_floats = False

    def __init__(self, table: RawTable, name: str) -> None:
        self.place, self._table = find_column(table.header, name, "--id"), table
        self._parts: list[Keys] = []
        self._has_text = self._has_leading_zeros = False

    def add(self, cells: pl.Series) -> None:
        keys, has_text, has_leading_zeros = _keys(cells)
        self._has_text |= has_text
        self._parts.append(keys)
        self._has_leading_zeros |= has_leading_zeros

    def finish(self) -> Ids:
        keys = np.concatenate(self._parts)
        self._parts.clear()
        return Ids(
            tidy(self._table.header[self.place]), keys, self._has_text, self._has_leading_zeros, self._table
        )


def repeated(keys: Keys) -> Keys:
    if (keys[1:] > keys[:-1]).all():
        return keys[:0]
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.asarray(twice[twice != NO_ID])


def remedy_for_repeats(period: str | None) -> str:
    if period is None:
        return "Keep one row for each id. If an id has rows for several dates, name the dates with --period."
    return f"Their dates in {quoted(period)} are the same too. Keep one row for each id and date."


def repeats_error(
    column: str, ids: int, examples: Sequence[str], remedy: str, rows: Sequence[int] = ()
) -> InputError:
    where = f" (the first is in rows {rows[0]:,} and {rows[1]:,})" if rows else ""
    others = " and others" if ids > len(examples) else ""
    how_many = "1 id appears" if ids == 1 else f"{ids:,} ids appear"
    return InputError(
        f"{how_many} more than once in {quoted(column)}: {listed(examples)}{others}{where}. {remedy}",
        option="id",
        column=column,
        row=rows[1] if rows else None,
    )


# Reads the --outcomes file, and writes the errors for ids that do not match the data's.

LISTED = "listed"
REMEDY_FOR_REPEATS = "Keep one row for each id, and add up its amounts."


@dataclass(frozen=True)
class OutcomesFile:
    source: Opened
    ids: Ids
    cells: Cells  # the labels and the amount, and the period if the file has one
    labels: dict[str, str]  # for each label, the text of a row that is not listed
    amount: str | None

    @property
    def columns(self) -> list[str]:
        return [*self.labels, *filter(None, [self.amount])]

    @property
    def unlisted_are_negative(self) -> bool:
        return bool(self.labels) and all(self.labels.values())

    def joined(self, matched: int, only_in_data: int, only_in_outcomes: int) -> Join:
        name, sha256 = self.source.name, self.source.sha256()
        return Join(name, sha256, matched, only_in_data, only_in_outcomes, self.unlisted_are_negative)


def read_outcomes_file(data_header: tuple[str, ...], settings: Settings) -> tuple[OutcomesFile, Settings]:
    """Return the outcomes, and the settings with the name of the file's label filled in."""
    names = [name for name in (settings.id, *settings.label, settings.amount) if name is not None]
    with blaming("--outcomes"):
        source = open_source(settings.outcomes, names, file_options(settings, "outcomes"))
        table = source.table
        asked = settings.label or (label_of_outcomes(table, settings) or LISTED,)
        found = [column_called(table.header, name) for name in asked]
        amount, period = (column_called(table.header, name) for name in (settings.amount, settings.period))
        labels = tuple(filter(None, found))
        collector = IdCollector(table, settings.id or "")
        wanted = RequestedColumns(
            labels,
            settings.positive,
            tuple(filter(None, [period])),
            period,
            amount=amount,
            totals=settings.totals,
        )
        cells = clean_cells(table, wanted, extras=[collector])
        unlisted = {name: _unlisted_text(cells.texts[name], cells, settings) for name in labels}
    ids = collector.finish()
    if asked == (LISTED,) and not labels and not (settings.label and column_called(data_header, LISTED)):
        cells.texts[LISTED] = TextColumn(LISTED, cells.rows.in_use.view("int8"), ["", "yes"])
        return OutcomesFile(source, ids, cells, {LISTED: "no"}, amount), replace(
            settings, label=(LISTED,), positive=None
        )
    for name, own in zip(asked, found, strict=True):
        if own is None and (column_called(data_header, name) is None or amount is None):
            raise InputError(
                f"The --outcomes file has no column {quoted(name)}. Its columns are "
                f"{listed(table.header, 20)}. Name one with --label, or leave --label out if that file "
                "lists only the positives.",
                option="label",
                column=name,
            )
    return OutcomesFile(source, ids, cells, unlisted, amount), replace(settings, label=asked)


def _unlisted_text(column: TextColumn, cells: Cells, settings: Settings) -> str:
    """Return the label for a row that the file does not list.

    That is a negative if the file holds only positives, and otherwise it is empty.
    """
    if settings.class_scores:
        return ""
    classes = classes_of(column, settings.positive, cells.rows, settings)
    if column.found(cells.rows.in_use).keys() != classes.positive:
        return ""
    if truth_of(classes.positive_class) is None:
        return f"not {LISTED}"
    return "no" if find_value([classes.positive_class], "yes") else "yes"


def near_miss_error(column: str, in_data: str, in_outcomes: str) -> InputError:
    cause = "their case" if in_data.lower() == in_outcomes.lower() else "leading zeros"
    return InputError(
        f"Some ids in {quoted(column)} would match but for {cause}, such as {quoted(in_data)} in the "
        f"data and {quoted(in_outcomes)} in the --outcomes file. Write the ids the same way in both.",
        option="id",
        column=column,
    )


def no_match_error(column: str, in_data: list[str], in_outcomes: list[str]) -> InputError:
    return InputError(
        f"No id in {quoted(column)} is in both files. The data has ids such as {listed(in_data)}, and the "
        f"--outcomes file such as {listed(in_outcomes)}. Check that --id names the same thing in both.",
        option="id",
        column=column,
    )


# Joins the outcomes to rows in memory.

# Keys are matched a part at a time, which keeps the hash table small.
_KEYS_AT_A_TIME = 1_000_000
_NEAR_MISSES_TRIED = 20_000


def join_outcomes(
    cells: Cells, ids: Ids, file: OutcomesFile, settings: Settings
) -> tuple[Cells, Join, Flags]:
    """Return the cells with their outcomes, the counts of the join, and which rows found an outcome."""
    in_use, listed = cells.rows.in_use, file.cells.rows.in_use
    by_period = settings.period in file.cells.texts and (ids.may_repeat or file.ids.may_repeat)
    with blaming("--outcomes"):
        periods = _periods(file.cells, settings) if by_period else None
        file.ids.refuse_repeats(listed, REMEDY_FOR_REPEATS, periods)
    ours = ids.keys
    if periods is not None:
        if not file.unlisted_are_negative:  # an id with no outcome at all may have a bad date
            has_label = file.cells.rows.with_label(listed) & (file.ids.keys != NO_ID)
            cells.rows.unlabelled = ~np.isin(ids.keys, file.ids.keys[has_label])
        ours = ids.within(_periods(cells, settings))
    theirs = file.ids.keys if periods is None else file.ids.within(periods)
    places = _look_up(ours, theirs, listed & (theirs != NO_ID))

    matched = in_use & (places >= 0)
    is_met = np.zeros(len(theirs) + 1, np.bool_)
    is_met[places if in_use.all() else places[in_use]] = True
    unmet, count = listed & ~is_met[:-1], cells.rows.count
    join = file.joined(count(matched), count(in_use & ~matched), count(unmet))
    may_differ = ids.has_leading_zeros or file.ids.has_leading_zeros or (ids.has_text and file.ids.has_text)
    if may_differ and not by_period and join.only_in_data and join.only_in_outcomes:
        _refuse_near_misses(ids, in_use & ~matched, file.ids, unmet)
    if not join.matched:
        raise no_match_error(ids.name, ids.examples(in_use), file.ids.examples(listed))

    # A place of -1 takes the entry that is added at the end. A row with no id has no outcome.
    texts, numbers = dict(cells.texts), dict(cells.numbers)
    for name, unlisted in file.labels.items():
        column = file.cells.texts[name]
        spellings = [*column.texts, unlisted] if unlisted not in column.texts else column.texts
        codes = np.append(column.codes, np.array(spellings.index(unlisted), code_type(len(spellings))))[
            places
        ]
        codes[ids.keys == NO_ID] = 0
        texts[name] = TextColumn(name, codes, spellings)
    if file.amount is not None:
        amounts = np.append(
            file.cells.numbers[file.amount].values, 0.0 if file.unlisted_are_negative else np.nan
        )
        numbers[file.amount] = NumberColumn(file.amount, amounts[places])
    return replace(cells, texts=texts, numbers=numbers), join, matched


def _periods(cells: Cells, settings: Settings) -> Integers:
    """Return a number for each row's period, which is the same in both files however they write it."""
    column, dated = cells.texts[settings.period or ""], cells.rows.copy()
    dated.leave_out(column.where(is_missing), "")
    dated.leave_out(misdated_without_label(column, dated, settings), "")
    periods = read_periods(column, dated, settings)
    return np.array([*(zlib.crc32(name.encode()) % 1_000_003 for name in periods.values), 0])[periods.codes]


def _look_up(ours: Keys, theirs: Keys, usable: Flags) -> Integers:
    """Return the position of each of our keys among theirs, or -1 if it is not there."""
    low, high = int(theirs.min(where=usable, initial=2**62)), int(theirs.max(where=usable, initial=-(2**62)))
    places = np.full(len(ours), -1, np.int32)
    if 0 <= high - low < 2 * (len(ours) + len(theirs)):  # serial numbers can index an array directly
        table = np.full(high - low + 3, -1, np.int32)
        table[theirs[usable] - (low - 1)] = np.arange(len(theirs), dtype=np.int32)[usable]
        return np.take(table, ours.clip(low - 1, high + 1) - (low - 1), out=places)
    parts = len(theirs) // _KEYS_AT_A_TIME + 1
    our_parts, their_parts = ((keys.view(np.uint8)[::8] % min(parts, 255)) for keys in (ours, theirs))
    for part in range(min(parts, 255)):
        asked, known = np.flatnonzero(our_parts == part), np.flatnonzero((their_parts == part) & usable)
        found = pl.DataFrame({"key": ours[asked], "ours": asked}).join(
            pl.DataFrame({"key": theirs[known], "theirs": known}), "key"
        )
        places[found["ours"].to_numpy()] = found["theirs"].to_numpy()
    return places


def _refuse_near_misses(ours: Ids, unmatched: Flags, theirs: Ids, unmet: Flags) -> None:
    def loosely(texts: pl.Series) -> pl.Series:
        return texts.str.to_lowercase().str.strip_chars_start("0")

    tried = pl.Series(theirs.examples(unmet, _NEAR_MISSES_TRIED), dtype=pl.String)
    loose = loosely(tried)
    for texts in ours.texts(unmatched):
        if len(alike := texts.filter(loosely(texts).is_in(loose.implode()))):
            raise near_miss_error(ours.name, alike[0], tried.filter(loose == loosely(alike)[0])[0])
