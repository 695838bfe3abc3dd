"""Reads an earlier report's counts from its workbook, by names that every program keeps on saving."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from reportgen import earlier
from reportgen.earlier import EarlierReport, SavedRanking
from reportgen.errors import InputError, quoted
from reportgen.reading.named_cells import NamedCells
from reportgen.sample import Scoring

NAME_IN_FIRST_RELEASE = "total_rows"


def read_earlier(path: Path) -> EarlierReport:
    try:
        return _report(NamedCells(path), path.name)
    except OSError as error:
        problem = f"it cannot be read: {error.strerror}."
    except InputError as error:
        problem = error.message
    raise InputError(f"--previous is {quoted(path.name)}, and {problem}", option="previous")


def _report(cells: NamedCells, name: str) -> EarlierReport:
    _check_format(cells)
    facts = zip(*(_by_ranking(cells, each) for each in earlier.PER_RANKING), strict=False)
    rankings = [_ranking(cells, number, *each) for number, each in enumerate(facts, 1)]
    scoring = _scoring(cells, [each.score_column for each in rankings])
    chosen = _number(cells.value(earlier.CHOICE_NAME))
    if chosen not in range(1, len(rankings) + 1):
        raise InputError("it no longer says which model it decided with. Give a copy that is unedited.")
    rankings.insert(0, rankings.pop(int(chosen) - 1))
    groups = {}
    if earlier.GROUP_NAMES[0] in cells:
        pairs = zip(*map(cells.values, earlier.GROUP_NAMES), strict=False)
        groups = {str(group): _number(chance) for group, chance in pairs if math.isfinite(_number(chance))}
    return EarlierReport(name, tuple(rankings), groups, scoring)


def _scoring(cells: NamedCells, columns: list[str]) -> Scoring | None:
    if not all(
        name in cells for name in (earlier.CASES_NAME, earlier.UNSCORED_NAME, earlier.OUTCOMES_IN_NAME)
    ):
        return None
    cases, outcomes_in = (
        _number(cells.value(name)) for name in (earlier.CASES_NAME, earlier.OUTCOMES_IN_NAME)
    )
    unscored = [_number(each) for each in _by_ranking(cells, earlier.UNSCORED_NAME)]
    if not (all(0 <= each < cases < math.inf for each in unscored) and 0 < outcomes_in <= 1):
        return None
    return Scoring("all", "", int(cases), dict(zip(columns, map(int, unscored), strict=False)), outcomes_in)


def _check_format(cells: NamedCells) -> None:
    if earlier.FORMAT_NAME not in cells:
        if NAME_IN_FIRST_RELEASE not in cells:
            raise InputError("this is no report that reportgen made. Give the workbook of an earlier run.")
        raise InputError(
            "it was made by reportgen 0.1.0, which did not mark its counts and its cutoff for a later run. "
            "Make that report again with this version, or put both sets of rows in one file with --period."
        )
    if not _number(cells.value(earlier.FORMAT_NAME)) <= earlier.FORMAT:
        raise InputError("it was made by a later version of reportgen. Upgrade to read it.")
    if earlier.CHOICE_NAME not in cells:
        raise InputError(
            "it reports on uplift, classes or amounts alone. Give a report on one outcome with a label."
        )


def _ranking(cells: NamedCells, number: int, *facts: Any) -> SavedRanking:
    columns = [
        np.array([_number(each) for each in cells.values(name)]) for name in earlier.curve_names(number)
    ]
    if len(set(map(len, columns))) == 1:  # the table may have been sorted, and may end with spare rows
        is_used = np.isfinite(columns).any(axis=0)
        order = np.argsort((columns[1] + columns[2])[is_used], kind="stable")
        columns = [column[is_used][order] for column in columns]
    column, scale, rule = map(str, facts[:3])
    gini, variance, positives, negatives, selected, profit = map(_number, facts[3:])
    if len(set(map(len, columns))) == 1 and np.isfinite([*columns[1], *columns[2], selected]).all():
        adds_rows = np.diff(columns[1] + columns[2], prepend=0.0) > 0
        thresholds, tp, fp = (column[adds_rows] for column in columns)
        steps = np.diff(thresholds)
        is_ordered = np.isfinite(thresholds).all() and ((steps >= 0).all() or (steps <= 0).all())
        if is_ordered and len(tp) and min(tp[-1], fp[-1], positives, negatives) > 0:
            figures = (gini, variance, positives, negatives, selected, profit)
            cutoff = _of_ranking(cells, earlier.CUTOFF_NAME, number)
            direction = _of_ranking(cells, earlier.DIRECTION_NAME, number)
            high_is_best = bool((steps <= 0).all()) if math.isnan(direction) else direction > 0
            return SavedRanking(column, scale, rule, cutoff, high_is_best, *figures, thresholds, tp, fp)
    raise InputError(
        "its thresholds or its cutoff have been changed, or hold no values. Open it in a spreadsheet "
        "program, "
        "put right what it says is wrong and save it, or give a copy that is unedited."
    )


def _by_ranking(cells: NamedCells, name: str) -> list[Any]:
    """Return a value for each ranking, in the order of their numbers."""
    values = cells.values(name)
    if earlier.NUMBERS_NAME not in cells:
        return values
    numbered = zip(map(_number, cells.values(earlier.NUMBERS_NAME)), values, strict=False)
    return [value for _, value in sorted(numbered, key=lambda pair: pair[0])]


def _of_ranking(cells: NamedCells, name: str, number: int) -> float:
    values = _by_ranking(cells, name) if name in cells else []
    return _number(values[number - 1]) if number <= len(values) else math.nan


def _number(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
