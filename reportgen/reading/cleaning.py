"""Takes out what is not data, such as units, notes and totals, and refuses tables that count a case twice."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.dataset import Flags, Floats, Integers
from reportgen.errors import InputError, quoted
from reportgen.reading.column_requests import (
    Cells,
    CountFromRate,
    Extra,
    Progress,
    collect,
    find_column,
    overlong_error,
)
from reportgen.reading.derived_columns import derive
from reportgen.reading.formats.layout import looks_like_value
from reportgen.reading.formats.table import RawTable, as_text
from reportgen.reading.roles import RequestedColumns, mark_unlabelled
from reportgen.reading.totals import (
    ALWAYS_SEARCHED,
    OF_WHICH,
    STATISTIC,
    TOTALS_ROW,
    codes_of,
    combined,
    has_totals_word,
    is_blank,
    is_totals_word,
    leave_out_totals,
    may_have_totals,
    scores_of,
    summed,
    summed_columns,
)
from reportgen.reading.values.labels import label_key, truth_of
from reportgen.reading.values.numbers import (
    NumberCollector,
    read_numerals,
    refuse_merged_integers,
    refuse_unreadable,
    settle,
)
from reportgen.reading.values.spelling import fold, folded_words, is_missing, plain_number, text_of, tidy
from reportgen.reading.values.texts import TextCollector, TextColumn

# Leaves out units, repeats of the header, and the notes and summaries under a table.

REPEATED_HEADER = "a repeat of the header"

_NOTE = re.compile(
    r"(sources?|notes?|n\.?b|exported|generated|printed|created|confidential|copyright|page \d|end of)\b"
    r"|[*#©†]|[-=_`]{3}|\(?\d[\d,.]* (rows?|records?)|[^\d:]+:( |$)"
)
_UNIT = re.compile(
    r"[-%#$€£¥]|\(\D*\)|\[\D*\]|0[-/]1|eur|usd|gbp|kg|years?|days?|count|units?|points?|text|date"
)
_FIRST_NAMES = {"max", "min", "soma", "suma", "summa"}  # first names that are also words for a summary


def leave_out_repeated_headers(cells: Cells) -> None:
    """Leave out the headers that remain where files were joined end to end."""
    if len(cells.texts) + len(cells.numbers) < 2 or not all(len(c.places) for c in cells.numbers.values()):
        return
    repeats = cells.rows.in_use.copy()
    for name, numbers in cells.numbers.items():
        same = numbers.texts.str.strip_chars(" \ufeff").str.to_lowercase() == name.lower()
        repeats &= cells.rows.only(numbers.places[same.to_numpy()])
    for name, texts in cells.texts.items():
        repeats &= texts.among({text for text in texts.texts if fold(text) == fold(name)})
    cells.rows.leave_out(repeats, REPEATED_HEADER, is_data=False)


def leave_out_units(cells: Cells) -> None:
    """Leave out a first row of units, such as "-, %, EUR"."""
    first = min(cells.edges)
    filled = [folded for cell in cells.edges[first] if (folded := fold(cell))]
    if filled and all(map(_UNIT.fullmatch, filled)) and len(cells.edges) > 1:
        others = {fold(cell) for place, row in cells.edges.items() if place != first for cell in row}
        if others.isdisjoint(set(filled) - {"-"}):
            cells.rows.leave_out(cells.rows.only([first]), "a row of units", is_data=False)


def leave_out_footers(cells: Cells, wanted: RequestedColumns) -> None:
    """Leave out notes and summaries from the last row upwards, until a row could be data."""
    notes: list[int] = []
    totals: list[int] = []
    statistics: list[int] = []  # "Max" is a summary under a totals row, and otherwise a name
    places = sorted(place for place in cells.edges if cells.rows.in_use[place])
    for place in reversed(places[1:]):
        row = _EdgeRow(cells, place, wanted)
        is_summary = row.is_summary()
        if is_totals_word(row.opening) or (is_summary and STATISTIC.fullmatch(fold(row.opening))):
            totals, statistics = totals + statistics, []
        if is_summary:
            totals.append(place)
        elif row.is_note():
            notes.append(place)
        elif STATISTIC.fullmatch(fold(row.opening)):
            statistics.append(place)
        elif not has_totals_word(row.opening):  # a total of counts is checked against their sum later
            break
    if len(places) > 1 and _is_list(wanted):  # some exports put the total first
        first = _EdgeRow(cells, places[0], wanted)
        if first.is_summary() and is_totals_word(first.name):
            totals.append(places[0])
    if totals:
        cells.rows.leave_out(cells.rows.only(totals), TOTALS_ROW, is_data=False)
    if notes:
        cells.rows.leave_out(cells.rows.only(notes), "a note under the data", is_data=False)


def _is_list(wanted: RequestedColumns) -> bool:
    return not (wanted.labels or summed_columns(wanted))


class _EdgeRow:
    """The first row of a table or one of its last, where notes and summaries stand."""

    def __init__(self, cells: Cells, place: int, wanted: RequestedColumns) -> None:
        self._cells, self._place, self._wanted = cells, place, wanted
        self._filled = [cell for cell in cells.edges[place] if fold(cell)]
        self._has_gap = len(self._filled) < len(cells.edges[place])
        self.opening = self._filled[0] if self._filled else ""
        self.name = next((cell for cell in self._filled if not looks_like_value(cell)), "")
        # Whether each label and number holds what a row of data would.
        self._is_valid = [self._has_label(name) for name in wanted.labels]
        self._is_valid += [self._has_number(name) for name in cells.numbers]

    def is_summary(self) -> bool:
        """Tell whether the row is a total or an average. Rows of counts and amounts are checked later."""
        name = self.name
        if name and self._is_category(name):
            return False
        is_named = is_totals_word(name) or STATISTIC.fullmatch(fold(name)) is not None
        is_list = _is_list(self._wanted)
        if not (all(self._is_valid) or (is_list and any(self._is_valid))):  # one score is enough in a list
            has_class = bool(self._wanted.labels) and self._is_valid[0]
            is_odd = has_totals_word(name) or (not has_class and (self._has_gap or self._numbers_are_sums()))
            return is_named or (is_odd and self._label_is_sum())
        if summed_columns(self._wanted) or self._wanted.totals == "keep":
            return False
        if self._wanted.labels:
            return is_totals_word(name) and self._label_is_sum()
        has_only_name = all(looks_like_value(cell) or is_blank(cell) for cell in self._filled[1:])
        return is_named and has_only_name and fold(name) not in _FIRST_NAMES

    def is_note(self) -> bool:
        opening = fold(self.opening)
        if self._is_valid and all(self._is_valid):
            return False
        if is_missing(opening) or looks_like_value(opening) or self._is_category(self.opening):
            return False
        is_alone = len(self._filled) == 1
        is_sentence = opening.count(" ") >= 2
        if not self._is_valid:  # a list of groups to contact, where any text could be data
            return is_alone and self._has_gap and (is_sentence or _NOTE.match(opening) is not None)
        is_overlong = self._place in self._cells.overlong
        if any(self._is_valid):
            return _NOTE.match(opening) is not None and (len(self._filled) <= 2 or is_overlong)
        if _NOTE.match(opening) or is_overlong or (is_sentence and (self._has_gap or self._cells.numbers)):
            return True
        if self._has_gap and not self._cells.rows.in_use[self._place - 1]:  # set apart by a blank row
            return True
        # A row with a single word is data if the word could be a name, and otherwise it is a note.
        measures = [column.text_at(self._place) for column in self._cells.numbers.values()]
        measures += [self._cells.texts[name].text_at(self._place) for name in self._wanted.labels]
        return is_alone and (self.opening in measures or " " in opening)

    def _has_label(self, name: str) -> bool:
        text = self._cells.texts[name].text_at(self._place)
        if is_missing(text):
            return False
        is_positive = self._wanted.positive is not None and label_key(text) == label_key(
            self._wanted.positive
        )
        return truth_of(text) is not None or is_positive or self._repeats(name)

    def _has_number(self, name: str) -> bool:
        column = self._cells.numbers[name]
        if column.text_at(self._place) is None:
            return not np.isnan(column.values[self._place])
        numerals = read_numerals(column.texts.slice(int(np.searchsorted(column.places, self._place)), 1))
        return any(fits[0] for fits in numerals.fits.values())

    def _repeats(self, name: str) -> bool:
        column = self._cells.texts[name]
        folded = fold(column.text_at(self._place))
        return bool(column.where(lambda text: fold(text) == folded)[: self._place].any())

    def _is_category(self, cell: str) -> bool:
        """Tell whether the cell holds a value that a row above it holds too. The first row looks below."""
        edges = self._cells.edges
        others = [place for place in edges if place < self._place] or edges.keys() - {self._place}
        if any(cell in edges[place] for place in others):
            return True
        return any(
            column.text_at(self._place) == cell and self._repeats(name)
            for name, column in self._cells.texts.items()
        )

    def _label_is_sum(self) -> bool:
        if not self._wanted.labels:
            return False
        column = self._cells.texts[self._wanted.labels[0]]
        ones = np.count_nonzero(column.where(truth_of)[: self._place])
        return plain_number(label_key(column.text_at(self._place))) == ones

    def _numbers_are_sums(self) -> bool:
        return bool(self._cells.numbers) and all(
            np.isclose(column.values[self._place], np.nansum(column.values[: self._place]), 1e-3, 0.005)
            for column in self._cells.numbers.values()
        )


# Finds the columns that name a summary table's rows, and handles a pivot's headings and blank labels.

_COLUMNS_READ, _FEW_CODES = 30, 200


def name_columns(table: RawTable, cells: Cells, wanted: RequestedColumns) -> list[TextColumn]:
    """Return the categories in use and any other column of names, from left to right.

    A huge table is not read again, so it gives only the categories in use.
    """
    used = {find_column(table.header, name, "the report"): name for name in (*wanted.texts, *wanted.numbers)}
    names = {place: cells.texts[name] for place, name in used.items() if name in cells.texts}
    others = [place for place in range(len(table.header)) if place not in used][:_COLUMNS_READ]
    if len(cells.rows.in_use) <= limits.DISTINCT_TEXTS and others:
        frames = [chunk.frame for chunk in table.chunks(others, ())]
        for place in others:
            texts = pl.concat([as_text(frame.get_column(str(place))) for frame in frames])
            has_words = texts.filter(cells.rows.in_use).str.contains(r"^\p{L}").any()
            if has_words or (place < max(used) and not _is_measurement(texts)):
                (collector := TextCollector(tidy(table.header[place]))).add(texts)
                names[place] = collector.finish()
    return [names[place] for place in sorted(names)]


def _is_measurement(numbers: pl.Series) -> bool:
    distinct = numbers.unique()
    return len(distinct) > _FEW_CODES and (
        len(distinct) > 0.9 * len(numbers) or distinct.str.contains("[.,]").any()
    )


def leave_out_headings(
    cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns, *, is_chosen: bool
) -> None:
    """Leave out each row with no counts that names the block under it.

    `is_chosen` says that the user's range includes the row, so that any name will do.
    """
    if not wanted.counts or not names:
        return
    places = np.flatnonzero(cells.rows.in_use)
    is_bare = np.all([np.isnan(cells.numbers[name].values[places]) for name in wanted.counts], axis=0)
    inner = ([column for column in names if column.name not in wanted.labels] or names)[-1]
    # Words in the place of the counts are a mistake, or the header of another table.
    bare = [
        place
        for place in places[is_bare & (places < places[~is_bare].max(initial=0))].tolist()
        if all(is_blank(cells.numbers[name].text_at(place) or "") for name in wanted.counts)
    ]
    # A subtotal repeats its heading beside a further word.
    phrases = [fold(text) for text in inner.texts if bare and " " in text]
    known = {
        "",
        *(each.rpartition(" ")[0] for each in phrases),
        *(each.partition(" ")[2] for each in phrases),
    }
    headings = [place for place in bare if is_chosen or fold(inner.text_at(place)) in known]
    cells.rows.leave_out(cells.rows.only(headings), "a heading", is_data=False)


def fill_blank_labels(
    cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns, above: Flags
) -> Cells:
    """Copy a pivot's outer labels down their blocks, or ask whether to.

    An outer label starts each block, never repeats within one, and has other labels or scores inside it. It
    may stand on a row flagged in `above`, which marks the totals and headings that were left out.
    """
    if not (wanted.blank_labels == "fill" or (wanted.counts and wanted.blank_labels is None)):
        return cells
    places, texts, numbers = np.flatnonzero(cells.rows.in_use), dict(cells.texts), dict(cells.numbers)
    blocks = np.zeros(len(places), np.int64)
    classes = [texts[name].codes[places] for name in wanted.labels[:1] if wanted.counts]
    for column in _possible_outer_labels(names, wanted):
        has_label = column.where(fold)
        filled, sources = _labels_above(has_label, cells.rows.in_use, above)
        pairs = combined([blocks, column.codes[sources[places]], *classes], len(places))[filled]
        is_outer = filled[np.diff(blocks, prepend=-1) > 0].all() and len(np.unique(pairs)) == len(pairs)
        if has_label[places].all() or not (is_outer or wanted.blank_labels):
            continue
        blocks = np.cumsum(filled)
        if column.name in texts:
            _ask_about_blank_labels(cells, column.name, has_label, sources, wanted)
            texts[column.name] = replace(column, codes=column.codes[sources])
    # Bands are the outer label where each has a row for every split or class.
    for name in numbers.keys() & wanted.scores if wanted.counts and names else ():
        values = numbers[name].values
        filled, sources = _labels_above(~np.isnan(values), cells.rows.in_use, above)
        if filled[0] and filled.sum() > 1 and not (filled[1:] & filled[:-1]).any():
            _ask_about_blank_labels(cells, name, ~np.isnan(values), sources, wanted)
            numbers[name] = replace(numbers[name], values=values[sources])
    return replace(cells, texts=texts, numbers=numbers)


def _possible_outer_labels(names: Sequence[TextColumn], wanted: RequestedColumns) -> Sequence[TextColumn]:
    if not wanted.counts:  # a blank outcome is never filled in
        return [column for column in names if column.name in wanted.categories]
    ends_in_a_part = bool(names) and names[-1].name in {*wanted.categories} - {*wanted.groups}
    return names if ends_in_a_part or (len(names) == 1 and wanted.blank_labels) else names[:-1]


def _labels_above(has_label: Flags, in_use: Flags, above: Flags) -> tuple[Flags, Integers]:
    """Return which rows in use start a block, and the row that each row would take its label from."""
    rows = np.arange(len(in_use))
    latest = np.maximum.accumulate(np.where(has_label & (in_use | above), rows, -1))
    return np.diff(latest[in_use], prepend=-1) > 0, np.where(latest < 0, rows, latest)


def _ask_about_blank_labels(
    cells: Cells, column: str, has_label: Flags, sources: Integers, wanted: RequestedColumns
) -> None:
    if wanted.blank_labels is None and (blank := cells.rows.first(~has_label)) is not None:
        at = int(sources[blank])
        label = (
            cells.texts[column].text_at(at)
            if column in cells.texts
            else text_of(float(cells.numbers[column].values[at]))
        )
        raise cells.rows.error(
            blank,
            column,
            f"the cell is blank, but the row may belong under {quoted(label)}, as in a pivot table. Give "
            "--blank-labels fill to copy the label from above, or --blank-labels keep to leave it empty.",
            option="blank_labels",
        )


# Refuses tables of counts that hold the same cases twice, as running totals or as a second table.

_RUNNING = re.compile(r"(?<![a-z])(a?c?[ck]um(m?ul[a-zäé]*|m)?|running)(?![a-z])|累[計计积積]|накопл")
_FEWEST_BANDS, _MANY_BANDS, _FEWEST_CASES = 4, 10, 50
_PARTS_TRIED, _FEWEST_STEPS, _SUM_TOLERANCE = 20, 20, 0.01


def named_as_running(wanted: RequestedColumns) -> list[str]:
    names = () if wanted.totals == "keep" else wanted.counts
    return [name for name in names if _RUNNING.search(folded_words(name))]


def refuse_running_totals(cells: Cells, wanted: RequestedColumns) -> None:
    """Refuse counts that look cumulative.

    Either a column is named like "Cum" and mostly moves one way, or both counts grow from band to band.
    """
    if wanted.totals == "keep" or not wanted.counts or cells.rows.used < 3:
        return
    in_use = cells.rows.in_use
    counts = {name: cells.numbers[name].values[in_use] for name in wanted.counts}
    running = [name for name in named_as_running(wanted) if _moves_one_way(counts[name])]
    if len(counts) == 2:
        first, second = counts.values()
        table = np.column_stack([first * second if wanted.derived(CountFromRate) else first, second])
        tables = [table]
        if wanted.scores and len(table) <= ALWAYS_SEARCHED:
            others = [cells.texts[name].codes[in_use] for name in wanted.categories if name in cells.texts]
            parts = combined(others, len(table))
            tables = [table[parts == part] for part in range(min(parts.max() + 1, _PARTS_TRIED))]
        if all(_only_grows(each) or _only_grows(each[::-1]) for each in tables) and (
            wanted.scores or _grows_with_its_names(cells, wanted, second)
        ):
            running += wanted.counts
    if running:
        raise InputError(
            f"The column {quoted(running[0])} looks like a running total, which would count the same cases "
            "again in every row. Name the columns that hold each row's own counts. If it is not a running "
            "total, give --totals keep.",
            option="totals",
            column=running[0],
        )


def _moves_one_way(counts: Floats) -> bool:
    steps = np.diff(counts)
    return bool(max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 2 / 3)


def _only_grows(counts: Floats) -> bool:
    """Tell whether both counts grow as running totals do.

    A few plain bands can grow too, but then one of them adds most of the cases.
    """
    cases = counts[:, 1]
    if len(counts) < _FEWEST_BANDS or cases[-1] < max(2 * cases[0], _FEWEST_CASES):
        return False
    steps = np.diff(counts, axis=0, prepend=0)
    grows = (steps >= 0).all() and np.mean(steps[:, 1] > 1) > 0.5
    return bool(grows and (len(counts) >= _MANY_BANDS or steps[:, 1].max() <= 0.501 * cases[-1]))


def _grows_with_its_names(cells: Cells, wanted: RequestedColumns, cases: Floats) -> bool:
    """Tell whether the cases grow with the number in each name, as in "Top 10%" and "Top 20%"."""
    column = next((cells.texts[name] for name in wanted.groups if name in cells.texts), None)
    names = () if column is None else map(column.text_at, np.flatnonzero(cells.rows.in_use).tolist())
    numbers = np.array([float(each[-1]) for name in names if (each := re.findall(r"\d+(?:\.\d+)?", name))])
    return len(numbers) == len(cases) and bool(
        np.allclose(numbers * cases.max(), cases * numbers.max(), 0.02)
    )


def refuse_repeated_cases(cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns) -> None:
    """Refuse blocks of rows that have the same sums, as when one set of cases is cut by several models."""
    if not wanted.counts or not (counts := summed(cells, wanted).values).any():
        return
    places = np.flatnonzero(counts.any(axis=1))
    counts = counts[places]
    if wanted.labels:  # the cases of the first class, and all the cases
        classes = cells.texts[wanted.labels[0]].codes[places]
        counts = np.column_stack([counts[:, 0] * (classes == classes[0]), counts])
    apart = {*wanted.categories, *wanted.labels} - {*wanted.groups}
    columns = [each for each in names if each.name not in apart]
    is_filled = {each.name: ~each.where(is_blank)[places] for each in columns}
    step = np.gcd.reduce(np.rint(counts).astype(np.int64), None)
    for column in columns:
        if (part := cells.rows.first(column.where(lambda text: OF_WHICH.match(fold(text))))) is not None:
            raise _counted_twice_error(
                f"The row {quoted(column.text_at(part))} is part of another row", column.name
            )
        blocks = combined([column.codes[places]], len(places))
        sums = np.column_stack([np.bincount(blocks, each) for each in counts.T])
        are_alike = np.ptp(np.bincount(blocks, (counts**2).sum(axis=1))) == 0
        # The sums may differ a little, because one model often fails to score a few cases.
        slack = 0.5 + (column.name not in wanted.groups) * _SUM_TOLERANCE * np.abs(sums).max(axis=0)
        is_unlikely = not are_alike and np.abs(sums).min() >= _FEWEST_STEPS * step
        if is_unlikely and (np.ptp(sums, axis=0) < slack).all():
            size = f"{sums[0, -1]:,.0f}"
            raise _counted_twice_error(
                f"The rows for each value of {quoted(column.name)} add up to about {size}", column.name
            )
    for first, second in product(sorted(is_filled.keys() & wanted.groups), is_filled):
        sums = np.array([counts[is_filled[name]].sum(axis=0) for name in (first, second)])
        are_apart = sums.any() and not (is_filled[first] & is_filled[second]).any()
        if are_apart and np.allclose(sums[0], sums[1], 0.25):
            cause = (
                f"Some rows fill only {quoted(first)} and others only {quoted(second)}. "
                "The two sets of rows have similar sums"
            )
            raise _counted_twice_error(cause, first)


def _counted_twice_error(cause: str, column: str) -> InputError:
    return InputError(
        f"{cause}, so the table seems to count the same cases more than once. Delete the rows that repeat "
        "cases. If they are all different cases, give --totals keep.",
        option="totals",
        column=column,
    )


def refuse_second_table(
    cells: Cells, names: Sequence[TextColumn], wanted: RequestedColumns, blank: Flags
) -> None:
    """Refuse a table whose bands or groups start again after a row that is flagged in `blank`."""
    places = np.flatnonzero(cells.rows.in_use)
    seams = np.flatnonzero(np.diff(np.cumsum(blank)[places])) + 1
    if not wanted.counts or not len(seams):
        return
    keys = [cells.texts.get(column.name, column).codes[places] for column in names]
    keys += [codes_of(each[places]) for each in scores_of(cells, wanted)]
    codes = combined(keys, len(places))
    is_repeat = ~np.isin(np.arange(len(codes)), np.unique(codes, return_index=True)[1])
    seam = int(is_repeat.argmax())
    if seam in seams and seam - 1 not in seams and seam > 1 and is_repeat[seam:].mean() > 0.5:
        row = int(places[seam]) + cells.rows.first_row
        raise InputError(
            f"Row {row:,} follows a blank row and starts the same bands or groups again, so it looks like a "
            "second table. Give --range to choose one, or --totals keep to add them together.",
            option="range",
            row=row,
        )


# Collects the columns that the options name, takes out rows that are not data, and parses the numbers.


def clean_cells(table: RawTable, wanted: RequestedColumns, extras: Sequence[Extra] = ()) -> Cells:
    cells, blank = collect_cells(table, wanted, None, extras)
    mark_unlabelled(cells, wanted.labels, wanted.positive)
    return settle_cells(table, cells, wanted, blank)


def collect_cells(
    table: RawTable, wanted: RequestedColumns, progress: Progress | None, extras: Sequence[Extra]
) -> tuple[Cells, Flags]:
    """Read the columns, and leave out units, repeated headers and footers. Also flag the blank rows."""
    decimal = table.options.decimal
    texts = [TextCollector(name, drop_time=name == wanted.dates) for name in wanted.texts]
    cells = collect(
        table, texts, [NumberCollector(name, decimal) for name in wanted.numbers], progress, extras
    )
    rows = cells.rows
    blank = ~rows.in_use

    leave_out_units(cells)
    leave_out_repeated_headers(cells)
    leave_out_footers(cells, wanted)
    for place, fields in cells.overlong.items():
        if rows.in_use[place]:
            raise overlong_error(table, place, fields)
    return cells, blank


def settle_cells(table: RawTable, cells: Cells, wanted: RequestedColumns, blank: Flags) -> Cells:
    """Parse the numbers, leave out totals and derive columns. Mark the rows with no label before this."""
    rows, decimal = cells.rows, table.options.decimal
    unreadable = {
        name: settle(
            column, rows, table.options, whole=wanted.is_whole(name), comma_file=table.separator == ","
        )
        for name, column in cells.numbers.items()
    }
    refuse_running_totals(cells, wanted)
    if (is_summary := may_have_totals(cells, wanted)) or wanted.blank_labels == "fill":
        names = name_columns(table, cells, wanted)
        before = rows.in_use.copy()
        if is_summary:
            leave_out_headings(cells, names, wanted, is_chosen=table.options.range is not None)
            leave_out_totals(cells, names, wanted)
        cells = fill_blank_labels(cells, names, wanted, above=before & ~rows.in_use)
        if is_summary and wanted.totals != "keep":
            refuse_repeated_cases(cells, names, wanted)
            if table.options.range is None:
                refuse_second_table(cells, names, wanted, blank)
    for name, column in cells.numbers.items():
        refuse_unreadable(column, unreadable[name], rows, decimal)
        if name in wanted.scores:
            refuse_merged_integers(column, rows)
    return derive(cells, wanted.derivations)
