"""Refuses tables of counts that hold the same cases twice, as running totals or as a second table."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.reading.cells import Cells
from reportgen.reading.plan import RequestedColumns
from reportgen.reading.totals.hints import ALWAYS_SEARCHED
from reportgen.reading.totals.summable import scores_of, summed
from reportgen.reading.totals.sums import codes_of, combined
from reportgen.reading.totals.words import OF_WHICH, is_blank
from reportgen.reading.values.spelling import fold, folded_words
from reportgen.reading.values.texts import TextColumn
from reportgen.reading.wishes import CountFromRate
from reportgen.sample import Flags, Floats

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
        # Of two models, one often fails to score a few cases.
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
