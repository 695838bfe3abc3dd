"""Tables of counts that hold the same cases more than once: as running totals, or as a second table."""

import re
from collections.abc import Sequence

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.reading.cells import Cells
from reportgen.reading.plan import Wanted
from reportgen.reading.totals.sums import combined
from reportgen.reading.values.spelling import fold
from reportgen.reading.values.texts import TextColumn
from reportgen.reading.wishes import CountFromRate
from reportgen.sample import Flags, Floats

_RUNNING = re.compile(r"(?<![a-z])(a?c?[ck]um(m?ul[a-zäé]*|m)?|running)(?![a-z])|累[計计积積]|накопл")
_FEWEST_BANDS, _MANY_BANDS, _FEWEST_CASES = 4, 10, 50


def named_as_running(wanted: Wanted) -> list[str]:
    names = () if wanted.totals == "keep" else wanted.counts
    return [name for name in names if _RUNNING.search(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))]


def refuse_running_totals(cells: Cells, wanted: Wanted) -> None:
    """Known by a name and counts that mostly move one way, or by both counts growing from band to band."""
    if wanted.totals == "keep" or not wanted.counts or cells.rows.used < 3:
        return
    in_use = cells.rows.in_use
    counts = {name: cells.numbers[name].values[in_use] for name in wanted.counts}
    running = [name for name in named_as_running(wanted) if _moves_one_way(counts[name])]
    if wanted.scores and len(counts) == 2:
        first, second = counts.values()
        table = np.column_stack([first * second if wanted.derived(CountFromRate) else first, second])
        others = (cells.texts[name].codes[in_use] for name in wanted.categories if name in cells.texts)
        parts = combined(list(others), len(table))
        tables = (table[parts == part] for part in range(parts.max() + 1))
        if all(_only_grows(each) or _only_grows(each[::-1]) for each in tables):
            running += wanted.counts
    if running:
        raise InputError(
            f"The column {quoted(running[0])} looks like a running total, which would count the same cases "
            "again in every row. Name the columns that hold each row's own counts, or give --totals keep if "
            "these do.",
            option="totals",
            column=running[0],
        )


def _moves_one_way(counts: Floats) -> bool:
    steps = np.diff(counts)
    return bool(max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 2 / 3)


def _only_grows(counts: Floats) -> bool:
    """A few plain bands can grow too, where the last of them holds most of the cases."""
    steps, cases = np.diff(counts, axis=0, prepend=0), counts[:, 1]
    grows = (
        len(counts) >= _FEWEST_BANDS and (steps >= 0).all() and cases[-1] >= max(2 * cases[0], _FEWEST_CASES)
    )
    return bool(grows and (len(counts) >= _MANY_BANDS or steps[:, 1].max() < cases[-1] / 2))


def refuse_second_table(cells: Cells, names: Sequence[TextColumn], wanted: Wanted, blank: Flags) -> None:
    """After a `blank` row, the bands or groups start again with nothing to tell them from the first."""
    places = np.flatnonzero(cells.rows.in_use)
    seams = np.flatnonzero(np.diff(np.cumsum(blank)[places])) + 1
    if not wanted.counts or not len(seams):
        return
    keys = [cells.texts.get(column.name, column).codes[places] for column in names]
    scores = [cells.numbers[name].values[places] for name in wanted.scores if name in cells.numbers]
    keys += [np.unique(each, return_inverse=True)[1] for each in scores]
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
