"""What was typed into a workbook that came back, read as its own formulas read it."""

from typing import Any

from reportgen.errors import InputError, listed, quoted
from reportgen.options import named_cells as names
from reportgen.options.checks import CHECKS
from reportgen.options.choices import bare_words, differ_in_words
from reportgen.options.settings import INPUT_CELLS
from reportgen.reading.named_cells import NamedCells
from reportgen.sample import TypedCounts

_LEVELS = ("amber", "red")
_TEXT_IN_FORMAT_1 = INPUT_CELLS["model"]


def input_cells(cells: NamedCells) -> dict[str, Any]:
    """By option. An empty cell gives None."""
    if not any(name in cells for name in INPUT_CELLS.values()):
        raise InputError("this workbook has no input cells. Give a report that reportgen made.")
    version = cells.value(names.FORMAT) if names.FORMAT in cells else 1
    if isinstance(version, int) and version > names.CURRENT_FORMAT:
        raise InputError("this workbook was made by a newer reportgen. Upgrade to read it.")
    given = {option: _input(cells, name) for option, name in INPUT_CELLS.items() if name in cells}
    for level in _LEVELS:
        limits = {check: _input(cells, name) for check in CHECKS if (name := f"{level}_{check}") in cells}
        if typed := {check: limit for check, limit in limits.items() if limit is not None}:
            given[level] = typed
    if names.INPUT_SLIP in cells and (slip := str(cells.value(names.INPUT_SLIP) or "").strip()):
        raise InputError(f"the workbook itself gives no answer. It says: {slip}")
    # Format 1 knew one action, and has no cell for it.
    return given | {"action": cells.value(names.ACTION) if names.ACTION in cells else "contact"}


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
    """None while they are those of the data."""
    if names.GROUP_COUNTS not in cells:
        if cells.has_sheet("Groups") and "same_counts" in cells and cells.value("same_counts") in (False, 0):
            raise InputError(
                "the counts on Groups were edited, and those of a workbook from version 0.1 cannot be read "
                "back. Rerun the report and make the same edits in the new workbook."
            )
        return None
    rows, as_run = cells.typed_rows(names.GROUP_COUNTS)[1:], cells.value(names.GROUP_COUNTS_AS_RUN)
    return None if names.fingerprint_of(rows) == as_run else TypedCounts(name, rows, as_run)
