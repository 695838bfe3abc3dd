"""Adds a report to a workbook that the user is writing, after checking that nothing in it would be lost."""

import io
from typing import Any

from xlsxwriter import Workbook

from reportgen.errors import InputError, listed
from reportgen.outputs.excel.workbook import add_report
from reportgen.report.description import Description

_WHOLE_WORKBOOK = -1  # in place of a sheet's number, for a name that every sheet can use


def add_to_open_workbook(target: Any, description: Description) -> None:
    """Add the report's sheets to a pandas ExcelWriter or an XlsxWriter workbook, or raise and add nothing."""
    workbook = getattr(target, "book", target)
    if not isinstance(workbook, Workbook):
        raise InputError(
            "The report can only be added to a workbook that XlsxWriter writes. Open the writer with "
            "pd.ExcelWriter(path, engine='xlsxwriter'), or give the report a file of its own."
        )
    if workbook.fileclosed:
        raise InputError("This ExcelWriter is already closed. Call to_excel inside its `with` block.")
    if workbook.constant_memory:
        raise InputError(
            "This workbook has XlsxWriter's constant_memory option, which would drop some of the report's "
            "cells. Open the ExcelWriter without it."
        )
    # XlsxWriter cannot take a sheet back, so the report's names are found in a workbook that is thrown away.
    trial = Workbook(io.BytesIO(), {"in_memory": True})
    add_report(trial, description)
    _refuse_clash("sheets", _sheet_names(workbook), _sheet_names(trial))
    # Excel does not let a table share its name with a cell.
    tables = _table_names(workbook)
    used, needed = _cell_names(workbook) + tables, _cell_names(trial) + _table_names(trial, len(tables))
    _refuse_clash("cells or tables", used, needed)
    add_report(workbook, description)


def _refuse_clash(kind: str, used: list[str], needed: list[str]) -> None:
    folded = {name.casefold() for name in needed}
    if taken := [name for name in used if name.casefold() in folded]:
        raise InputError(
            f"The report was not added, because it needs names that the workbook already uses for {kind}: "
            f"{listed(taken)}. Rename yours, or give the report a file of its own. A workbook can hold only "
            "one report."
        )


def _sheet_names(workbook: Any) -> list[str]:
    return [sheet.name for sheet in workbook.worksheets()]


def _cell_names(workbook: Any) -> list[str]:
    return [name for name, sheet, *_ in workbook.defined_names if sheet == _WHOLE_WORKBOOK]


def _table_names(workbook: Any, tables_before: int = 0) -> list[str]:
    """Return each table's name. XlsxWriter numbers those that have none, as in Table3."""
    tables = [table for sheet in workbook.worksheets() for table in sheet.tables]
    return [table.get("name") or f"Table{number}" for number, table in enumerate(tables, tables_before + 1)]
