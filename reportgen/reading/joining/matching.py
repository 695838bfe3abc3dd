"""Joins the outcomes to rows in memory."""

import zlib
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.errors import blaming
from reportgen.options.settings import Settings
from reportgen.reading.cells import Cells
from reportgen.reading.joining.ids import NO_ID, Ids, Keys
from reportgen.reading.joining.outcomes_file import (
    REMEDY_FOR_REPEATS,
    OutcomesFile,
    near_miss_error,
    no_match_error,
)
from reportgen.reading.roles.categories import misdated_without_label, read_periods
from reportgen.reading.values.numbers import NumberColumn
from reportgen.reading.values.spelling import is_missing
from reportgen.reading.values.texts import TextColumn, code_type
from reportgen.sample import Flags, Integers, Join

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
    if 0 <= high - low < 2 * (len(ours) + len(theirs)):  # serial numbers are places in a table already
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
