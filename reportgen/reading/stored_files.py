"""Reads settings files, workbooks that came back edited, and earlier reports."""

import io
import math
import tomllib
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.dataset import Scoring, TypedCounts
from reportgen.errors import InputError, listed, quoted
from reportgen.options import stored_names
from reportgen.options.parsing import CHECKS, Score, bare_words, differ_in_words, with_target_as_option
from reportgen.options.settings import INPUT_CELLS, parse_options
from reportgen.options.stored_names import ENDS, EarlierReport, SavedRanking
from reportgen.reading.formats.workbooks import check_unpacked_size

# Reads the named cells of one of our own workbooks, after any program has saved it.

_STRICT = b"http://purl.oclc.org/ooxml/"


class NamedCells:
    """Reads a workbook's cells by name. Its errors start in lower case, to follow the file's name."""

    def __init__(self, path: Path) -> None:
        self._content = path.read_bytes()
        try:
            check_unpacked_size(self._content, path.name)
            with zipfile.ZipFile(io.BytesIO(self._content)) as package:
                if _STRICT in package.read("xl/workbook.xml"):
                    raise InputError(
                        "this workbook was saved as Strict Open XML, which cannot be read. Open it and save "
                        "it as an ordinary Excel Workbook (xlsx)."
                    )
            self._values = self._opened(data_only=True)
        except InputError:
            raise
        except Exception:  # openpyxl lets through whatever its zip and XML readers raise
            raise InputError("this cannot be opened as a workbook. Save it again as xlsx.") from None

    def _opened(self, data_only: bool) -> Any:
        import openpyxl

        return openpyxl.load_workbook(io.BytesIO(self._content), read_only=True, data_only=data_only)

    @cached_property
    def _formulas(self) -> Any:
        return self._opened(data_only=False)

    def __contains__(self, name: str) -> bool:
        return any(each in self._values.defined_names for each in (name, ENDS[0].format(name=name)))

    def has_sheet(self, name: str) -> bool:
        return name in self._values.sheetnames

    def place(self, name: str) -> tuple[str, str]:
        """Return the sheet, and the cell or range, that a name stands for."""
        known = self._values.defined_names
        places = []
        for each in [name] if name in known else [end.format(name=name) for end in ENDS]:
            found = (
                list(known[each].destinations) if each in known and "#REF!" not in known[each].value else []
            )
            if len(found) != 1 or not self.has_sheet(sheet := found[0][0].replace("''", "'")):
                raise InputError(f"the cell named {each} was deleted. Undo that, or rerun the report.")
            places.append(found[0][1].replace("$", ""))
        return sheet, ":".join(dict.fromkeys(places))

    def rows(self, name: str) -> list[list[Any]]:
        """Return the saved values, with None for an empty cell or a formula that was never worked out."""
        return [list(map(self._as_a_sheet_sees, row)) for row in _cells(self._values, *self.place(name))]

    def values(self, name: str) -> list[Any]:
        return [value for row in self.rows(name) for value in row]

    def value(self, name: str) -> Any:
        first, *others = self.values(name)
        if others:
            raise InputError(f"the name {name} no longer stands for one cell.")
        return first

    def typed_rows(self, name: str) -> list[list[Any]]:
        """Read cells that a reader fills in, and refuse a formula that has no saved value."""
        rows, (sheet, cells) = self.rows(name), self.place(name)
        if any(None in row for row in rows):
            for stored, written in zip(rows, _cells(self._formulas, sheet, cells), strict=True):
                if any(
                    value is None and entry is not None for value, entry in zip(stored, written, strict=True)
                ):
                    raise InputError(
                        f"{sheet}!{cells} holds a formula with no stored value. "
                        "Open the workbook and save it."
                    )
        return rows

    def _as_a_sheet_sees(self, value: Any) -> Any:
        """Return a date as its serial number, which is the value that a formula would use."""
        from openpyxl.utils.datetime import to_excel

        if isinstance(value, date | time | timedelta):
            return to_excel(value, self._values.epoch)  # type: ignore[no-untyped-call]
        return value


def _cells(workbook: Any, sheet: str, cells: str) -> list[tuple[Any, ...]]:
    from openpyxl.utils.cell import range_boundaries

    left, top, right, bottom = (int(edge or 1) for edge in range_boundaries(cells))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl warns that it could not write data bars back
        rows = list(workbook[sheet].iter_rows(top, bottom, left, right, values_only=True))
    return rows + [(None,) * (right - left + 1)] * (bottom - top + 1 - len(rows))


# Reads what was typed into a workbook that came back, just as its own formulas read it.

_LEVELS = ("amber", "red")
_BEFORE_FORMAT_3 = {
    "false_alarm_cost": "false_alarm_cost",
    "base_rate": "true_base_rate",
    "target": "target",  # these two stand for one option: see `with_target_as_option`
    "target_level": "target_level",
}
_TEXT_IN_FORMAT_1 = INPUT_CELLS["model"]


def input_cells(cells: NamedCells) -> dict[str, Any]:
    """Return the value of each input cell by its option. An empty cell gives None."""
    if not any(name in cells for name in INPUT_CELLS.values()):
        raise InputError("this workbook has no input cells. Give a report that reportgen made.")
    version = cells.value(stored_names.FORMAT) if stored_names.FORMAT in cells else 1
    if isinstance(version, int) and version > stored_names.CURRENT_FORMAT:
        raise InputError("this workbook was made by a newer reportgen. Upgrade to read it.")
    known = INPUT_CELLS if version == stored_names.CURRENT_FORMAT else INPUT_CELLS | _BEFORE_FORMAT_3
    given = {option: _input(cells, name) for option, name in known.items() if name in cells}
    # Format 1 had no cell for the action, which was always to contact.
    action = cells.value(stored_names.ACTION) if stored_names.ACTION in cells else "contact"
    if version != stored_names.CURRENT_FORMAT and action == "approve" and given.get("depth"):
        given["depth"] = round(1 - given["depth"], 12) or None  # older formats held the share declined
    for level in _LEVELS:
        limits = {check: _input(cells, name) for check in CHECKS if (name := f"{level}_{check}") in cells}
        if typed := {check: limit for check, limit in limits.items() if limit is not None}:
            given[level] = typed
    said = (
        cells.value(name)
        for name in (stored_names.PROBLEM, stored_names.PROBLEM_IN_FORMAT_2)
        if name in cells
    )
    if problem := str(next(said, None) or "").strip():
        raise InputError(f"the workbook itself gives no answer. It says: {problem}")
    return given | {"action": action}


def _input(cells: NamedCells, name: str) -> Any:
    (value, *beside), *below = cells.typed_rows(name)
    where = "{}!{}".format(*cells.place(name))
    if beside or below:
        raise InputError(f"the input {name} no longer is one cell, but {where}.")
    if (offered := stored_names.CHOICES.format(cell=name)) in cells:
        return _picked(value, [str(each) for each in cells.values(offered)], where)
    if isinstance(value, str) and not value.strip():
        return None
    if isinstance(value, str | bool) and name != _TEXT_IN_FORMAT_1:
        raise InputError(
            f"{where} holds {quoted(value)} as text, which the workbook does not count with. "
            "Type the number into that cell, or empty it."
        )
    return value


def _picked(value: Any, choices: list[str], where: str) -> str:
    typed = "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)
    if differ_in_words(choices):
        typed = {bare_words(each): each for each in choices}.get(bare_words(typed), typed)
    if typed not in choices:
        raise InputError(f"{where} holds {quoted(typed)}. Pick one of {listed(choices)} there.")
    return typed


def edited_counts(cells: NamedCells, name: str) -> TypedCounts | None:
    """Return the table of groups, or None if it still holds the counts of the data."""
    if stored_names.GROUP_COUNTS_AS_RUN not in cells:
        if cells.has_sheet("Groups") and "same_counts" in cells and cells.value("same_counts") in (False, 0):
            raise InputError(
                "the counts on Groups were edited, and those of a workbook from version 0.1 cannot be read "
                "back. Rerun the report and make the same edits in the new workbook."
            )
        return None
    if stored_names.GROUP_COUNTS_IN_FORMAT_2 in cells:
        rows = cells.typed_rows(stored_names.GROUP_COUNTS_IN_FORMAT_2)[1:]
    else:
        in_order = (stored_names.GROUP_COLUMN.format(number=number) for number in count(1))
        columns = [cells.typed_rows(each) for each in takewhile(cells.__contains__, in_order)]
        rows = [[cell for (cell,) in row] for row in zip(*columns, strict=False)]
    as_run = cells.value(stored_names.GROUP_COUNTS_AS_RUN)
    return None if stored_names.fingerprint_of(rows) == as_run else TypedCounts(name, rows, as_run)


# Reads options from a TOML file, or from the input cells of a workbook that came back edited.

WORKBOOKS = (".xlsx", ".xlsm")


def read_settings(path: Path) -> dict[str, Any]:
    with _naming(path):
        given = with_target_as_option(input_cells(NamedCells(path)) if _is_workbook(path) else _toml(path))
        if _is_workbook(path) and isinstance(given.get("threshold"), int | float):
            given["threshold"] = Score(given["threshold"])  # the cell holds a score, not the name of a grade
        # An input cell that was cleared also clears what an earlier file said.
        options = {name: None for name, value in given.items() if value is None} | parse_options(given)
    if "settings" in options:
        raise InputError(f"In {quoted(path.name)}: a settings file cannot name another.")
    # Paths are relative to the file, so that it means the same from any folder.
    return {
        name: path.parent / value if isinstance(value, Path) else value for name, value in options.items()
    }


def read_edited_counts(paths: Sequence[Path]) -> TypedCounts | None:
    """Return the edited counts of the last workbook that has any."""
    for path in filter(_is_workbook, reversed(paths)):
        with _naming(path):
            if typed := edited_counts(NamedCells(path), path.name):
                return typed
    return None


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read the settings file {quoted(path.name)}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"In {quoted(path.name)}: {error}") from None


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("TOML must be saved as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"this is not valid TOML: {error}. Write lines such as cost = 2.5 and label = 'responded', "
            "with text and Windows paths in single quotes."
        ) from None


# Reads an earlier report's counts from its workbook, by cell names, which any program keeps when it saves.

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
    facts = zip(*(_by_ranking(cells, each) for each in stored_names.PER_RANKING), strict=False)
    rankings = [_ranking(cells, number, *each) for number, each in enumerate(facts, 1)]
    scoring = _scoring(cells, [each.score_column for each in rankings])
    chosen = _number(cells.value(stored_names.CHOICE_NAME))
    if chosen not in range(1, len(rankings) + 1):
        raise InputError("it no longer says which model it decided with. Give a copy that is unedited.")
    rankings.insert(0, rankings.pop(int(chosen) - 1))
    groups = {}
    if stored_names.GROUP_NAMES[0] in cells:
        pairs = zip(*map(cells.values, stored_names.GROUP_NAMES), strict=False)
        groups = {str(group): _number(chance) for group, chance in pairs if math.isfinite(_number(chance))}
    return EarlierReport(name, tuple(rankings), groups, scoring)


def _scoring(cells: NamedCells, columns: list[str]) -> Scoring | None:
    if not all(
        name in cells
        for name in (stored_names.CASES_NAME, stored_names.UNSCORED_NAME, stored_names.OUTCOMES_IN_NAME)
    ):
        return None
    cases, outcomes_in = (
        _number(cells.value(name)) for name in (stored_names.CASES_NAME, stored_names.OUTCOMES_IN_NAME)
    )
    unscored = [_number(each) for each in _by_ranking(cells, stored_names.UNSCORED_NAME)]
    if not (all(0 <= each < cases < math.inf for each in unscored) and 0 < outcomes_in <= 1):
        return None
    return Scoring("all", "", int(cases), dict(zip(columns, map(int, unscored), strict=False)), outcomes_in)


def _check_format(cells: NamedCells) -> None:
    if stored_names.FORMAT_NAME not in cells:
        if NAME_IN_FIRST_RELEASE not in cells:
            raise InputError("this is no report that reportgen made. Give the workbook of an earlier run.")
        raise InputError(
            "it was made by reportgen 0.1.0, which did not mark its counts and its cutoff for a later run. "
            "Make that report again with this version, or put both sets of rows in one file with --period."
        )
    if not _number(cells.value(stored_names.FORMAT_NAME)) <= stored_names.SAVED_FORMAT:
        raise InputError("it was made by a later version of reportgen. Upgrade to read it.")
    if stored_names.CHOICE_NAME not in cells:
        raise InputError(
            "it reports on uplift, classes or amounts alone. Give a report on one outcome with a label."
        )


def _ranking(cells: NamedCells, number: int, *facts: Any) -> SavedRanking:
    columns = [
        np.array([_number(each) for each in cells.values(name)]) for name in stored_names.curve_names(number)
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
            cutoff = _of_ranking(cells, stored_names.CUTOFF_NAME, number)
            direction = _of_ranking(cells, stored_names.DIRECTION_NAME, number)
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
    if stored_names.NUMBERS_NAME not in cells:
        return values
    numbered = zip(map(_number, cells.values(stored_names.NUMBERS_NAME)), values, strict=False)
    return [value for _, value in sorted(numbered, key=lambda pair: pair[0])]


def _of_ranking(cells: NamedCells, name: str, number: int) -> float:
    values = _by_ranking(cells, name) if name in cells else []
    return _number(values[number - 1]) if number <= len(values) else math.nan


def _number(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
