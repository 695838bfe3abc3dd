"""Turns text columns into groups, segments, splits, periods and the arms of an experiment."""

import re
from collections.abc import Sequence

import numpy as np

from reportgen import limits
from reportgen.errors import InputError, listed, quoted
from reportgen.options.declaring import flag_of
from reportgen.options.settings import Settings
from reportgen.reading.roles.references import choose_arms, require_value
from reportgen.reading.values.counters import counters, crosses_new_year
from reportgen.reading.values.dates import month_number
from reportgen.reading.values.months import UnreadablePeriodError, starts_after_january
from reportgen.reading.values.periods import name_periods, unreadable_beside
from reportgen.reading.values.rows import RowFilter, take
from reportgen.reading.values.spelling import EMPTY, is_missing, merge_spellings, spellings_of, tidy
from reportgen.reading.values.texts import TextColumn, code_type
from reportgen.sample import Categories, Flags, Groups, Integers, Merged

# Grouping is refused where there are this many rows, and this share of them start a group of their own.
_IDENTIFIER_ROWS, _IDENTIFIER_SHARE = 50, 0.9
_MONTH_SPELLINGS = 50
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
# Up to this many possible combinations, marking those in use is faster than sorting the rows.
_DENSE_COMBINATIONS = 1 << 22


def check_count(found: int, most: int, column: str, option: str, remedy: str) -> None:
    if found > most:
        raise InputError(
            f"The column {quoted(column)} has {found:,} values, and the limit for {flag_of(option)} is "
            f"{most:,}. {remedy}",
            option=option,
            column=column,
        )


def read_categories(column: TextColumn, rows: RowFilter) -> Categories:
    found = column.found(rows.in_use)
    if column.is_ordered:
        values, places = tuple(text or EMPTY for text in found), {text: at for at, text in enumerate(found)}
    else:
        values, places = merge_spellings(found)
    return Categories(column.recoded(places), values, spellings=spellings_of(values, places))


def read_segments(column: TextColumn, rows: RowFilter, *, rows_are_counts: bool) -> Categories:
    segments = read_categories(column, rows)
    remedy = "Name a column with fewer values, or merge some of them first."
    check_count(len(segments.values), limits.SEGMENTS, column.name, "segment", remedy)
    if not rows_are_counts:
        _refuse_identifier(column.name, segments.values, rows, "segment", "Name a column of categories.")
    return segments


def _refuse_identifier(column: str, values: Sequence[str], rows: RowFilter, option: str, remedy: str) -> None:
    if len(values) > _IDENTIFIER_SHARE * rows.used and (
        rows.used >= _IDENTIFIER_ROWS
        or 2 * sum(bool(_ADDRESS.fullmatch(each)) for each in values) > len(values)
    ):
        raise InputError(
            f"The column {quoted(column)} has {len(values):,} different values in {rows.used:,} rows, so it "
            f"looks like an identifier or a measurement. {remedy}",
            option=option,
            column=column,
        )


def merged_spellings(
    groups: Groups | None, segment: Categories | None, segment_name: str | None
) -> tuple[Merged, ...]:
    """List the spellings that were read as one value, since AA and Aa may really be two grades."""
    columns = dict(groups.spellings) if groups else {}
    if segment and segment_name:
        columns[segment_name] = segment.spellings
    return tuple(
        Merged(column, value, tuple(tidied))
        for column, spellings in columns.items()
        for value, texts in spellings.items()
        if len(tidied := sorted(set(map(tidy, texts)))) > 1
    )


def misdated_without_label(column: TextColumn, rows: RowFilter, settings: Settings) -> Flags:
    """Flag the rows that have no label and a period that cannot be read."""
    known = column.found(rows.with_label(rows.in_use))
    doubtful = [text for text in column.found(rows.in_use) if text not in known]
    return column.among(set(unreadable_beside(list(known), doubtful, settings)))


def read_periods(column: TextColumn, rows: RowFilter, settings: Settings) -> Categories:
    found = column.found(rows.in_use)
    # The order of the rows can raise a question, though it never settles one.
    from_january = True
    if 4 <= len(found) <= _MONTH_SPELLINGS and any(map(month_number, found)):
        from_january = not starts_after_january([text for text in column.first_seen() if text in found])
    elif counters(list(found)):
        from_january = not crosses_new_year(
            [text for text in column.first_seen() if text in found], list(found)
        )
    try:
        values, places = name_periods(found, settings, from_january=from_january)
    except UnreadablePeriodError as error:
        raise rows.error(
            rows.first(column.among({error.text})) or 0, column.name, error.message, option=error.option
        ) from None
    check_count(len(values), limits.PERIODS, column.name, "period", "Choose a longer --period-unit.")
    return Categories(column.recoded(places), values)


def read_arms(column: TextColumn, rows: RowFilter, settings: Settings) -> tuple[Flags, str | None, str]:
    """Return which rows are treated, and the two arms' names. Rows in neither arm are left out.

    If several arms are compared with the control, they are all treated, and the first name is None.
    """
    rows.leave_out(column.where(is_missing), f"no arm in {quoted(column.name)}")
    arms = read_categories(column, rows)
    labelled_rows = np.bincount(arms.codes[rows.with_label(rows.in_use)])
    values = tuple(arms.values[code] for code in np.flatnonzero(labelled_rows))
    if settings.compares_every_arm and len(values) > 2:
        control = require_value(values, settings.control or "", "--control", column.name)
        return arms.codes != arms.values.index(control), None, control
    treated, control = choose_arms(values or arms.values, column.name, settings.treated, settings.control)
    is_treated = arms.codes == arms.values.index(treated)
    is_control = arms.codes == arms.values.index(control)
    rows.leave_out(~(is_treated | is_control), f"another arm in {quoted(column.name)}")
    return is_treated, treated, control


def read_groups(columns: list[TextColumn], rows: RowFilter, *, rows_are_counts: bool) -> Groups:
    """Give a group code to each combination of values. A row that is not in use gets -1."""
    names = tuple(column.name for column in columns)
    codes: Integers = np.zeros(rows.used, np.int8)
    keys: list[tuple[str, ...]] = [()]
    spellings = {}
    for column in columns:
        categories = read_categories(column, rows)
        spellings[column.name] = categories.spellings
        width = len(categories.values)
        if not rows_are_counts:
            remedy = "Group by columns of categories, cut numbers with --band, or rank by one with --score."
            _refuse_identifier(column.name, categories.values, rows, "group_by", remedy)
        possible = len(keys) * width
        combined = codes.astype(code_type(possible) if possible < 2**31 else np.int64) * width
        combined += take(categories.codes, rows.in_use)
        present, codes = _renumber(combined, possible)
        if len(present) > limits.GROUPS:
            raise InputError(
                f"Grouping by {listed(names)} makes more than {limits.GROUPS:,} groups, which is the limit. "
                "Group by fewer columns, or leave out any that identifies a row."
            )
        keys = [(*keys[code // width], categories.values[code % width]) for code in present.tolist()]
    if not rows_are_counts and rows.used >= _IDENTIFIER_ROWS and len(keys) > _IDENTIFIER_SHARE * rows.used:
        raise InputError(
            f"Grouping by {listed(names)} makes {len(keys):,} groups of {rows.used:,} rows, so together they "
            "act as an identifier. Group by fewer columns."
        )
    every_row = np.full(len(rows.in_use), -1, codes.dtype)
    every_row[rows.in_use] = codes
    return Groups(every_row, names, tuple(keys), spellings)


def _renumber(codes: Integers, possible: int) -> tuple[Integers, Integers]:
    """Return the codes that occur, in order, and each row's position among them."""
    if possible > _DENSE_COMBINATIONS:
        present, places = np.unique(codes, return_inverse=True)
        return present, places.astype(code_type(len(present)))
    occurs = np.zeros(possible, np.bool_)
    occurs[codes] = True
    present = np.flatnonzero(occurs)
    return present, (np.cumsum(occurs) - 1).astype(code_type(len(present)))[codes]
