"""Reads what was typed into a workbook that came back, just as its own formulas read it."""

from itertools import count, takewhile
from typing import Any

from reportgen.errors import InputError, listed, quoted
from reportgen.options import named_cells as names
from reportgen.options.checks import CHECKS
from reportgen.options.choices import bare_words, differ_in_words
from reportgen.options.settings import INPUT_CELLS
from reportgen.reading.named_cells import NamedCells
from reportgen.sample import TypedCounts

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
    version = cells.value(names.FORMAT) if names.FORMAT in cells else 1
    if isinstance(version, int) and version > names.CURRENT_FORMAT:
        raise InputError("this workbook was made by a newer reportgen. Upgrade to read it.")
    known = INPUT_CELLS if version == names.CURRENT_FORMAT else INPUT_CELLS | _BEFORE_FORMAT_3
    given = {option: _input(cells, name) for option, name in known.items() if name in cells}
    action = cells.value(names.ACTION) if names.ACTION in cells else "contact"  # format 1 knew no other
    if version != names.CURRENT_FORMAT and action == "approve" and given.get("depth"):
        given["depth"] = round(1 - given["depth"], 12) or None  # it was the share declined
    for level in _LEVELS:
        limits = {check: _input(cells, name) for check in CHECKS if (name := f"{level}_{check}") in cells}
        if typed := {check: limit for check, limit in limits.items() if limit is not None}:
            given[level] = typed
    said = (cells.value(name) for name in (names.PROBLEM, names.PROBLEM_IN_FORMAT_2) if name in cells)
    if problem := str(next(said, None) or "").strip():
        raise InputError(f"the workbook itself gives no answer. It says: {problem}")
    return given | {"action": action}


def _input(cells: NamedCells, name: str) -> Any:
    (value, *beside), *below = cells.typed_rows(name)
    where = "{}!{}".format(*cells.place(name))
    if beside or below:
        raise InputError(f"the input {name} no longer is one cell, but {where}.")
    if (offered := names.CHOICES.format(cell=name)) in cells:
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
    if names.GROUP_COUNTS_AS_RUN not in cells:
        if cells.has_sheet("Groups") and "same_counts" in cells and cells.value("same_counts") in (False, 0):
            raise InputError(
                "the counts on Groups were edited, and those of a workbook from version 0.1 cannot be read "
                "back. Rerun the report and make the same edits in the new workbook."
            )
        return None
    if names.GROUP_COUNTS_IN_FORMAT_2 in cells:
        rows = cells.typed_rows(names.GROUP_COUNTS_IN_FORMAT_2)[1:]
    else:
        in_order = (names.GROUP_COLUMN.format(number=number) for number in count(1))
        columns = [cells.typed_rows(each) for each in takewhile(cells.__contains__, in_order)]
        rows = [[cell for (cell,) in row] for row in zip(*columns, strict=False)]
    as_run = cells.value(names.GROUP_COUNTS_AS_RUN)
    return None if names.fingerprint_of(rows) == as_run else TypedCounts(name, rows, as_run)
