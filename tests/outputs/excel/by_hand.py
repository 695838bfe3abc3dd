"""Edits workbooks as a reader would, in a running LibreOffice. Run it with the Python that has UNO.

It reads {path: job}. A job has `edits`, each a list of [operation, sheet, *arguments]. After each edit it
notes the job's `names` and `sheets`, saves a copy if `save` has a path for its number, and undoes it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import uno
import unohelper
from com.sun.star.beans import NamedValue, PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet import TableFilterField
from com.sun.star.sheet.FilterOperator import EQUAL
from com.sun.star.table import TableSortField
from com.sun.star.task import XJob

JOB = "reportgen.ByHand"
ERRORS = 4


def named(name, value):
    return PropertyValue(Name=name, Value=value)


def sort(sheet, cells, column, ascending):
    fields = uno.Any(
        "[]com.sun.star.table.TableSortField", (TableSortField(Field=column, IsAscending=ascending),)
    )
    sheet.getCellRangeByName(cells).sort((named("SortFields", fields), named("ContainsHeader", True)))


def paste(sheet, cell, value):
    """Like a paste, this skips the cell's validation."""
    target = sheet.getCellRangeByName(cell)
    (target.setString if isinstance(value, str) else target.setValue)(value)


def set_filter(table, *conditions):
    table.FilterDescriptor.setFilterFields(conditions)
    table.refresh()


def filter_out(sheet, name):
    """Hide a table's rows by asking its filter for a text that none of them holds."""
    table = sheet.DrawPage.Forms.Parent.DatabaseRanges.getByName(name)
    set_filter(table, TableFilterField(Field=0, Operator=EQUAL, StringValue="none"))
    assert not sheet.Rows[table.DataArea.EndRow].IsVisible, f"The filter hid nothing in {name}"


def move(sheet, cell, target):
    """Cut a cell and paste it, so that the formulas which refer to it follow."""
    sheet.moveRange(sheet.getCellRangeByName(target).CellAddress, sheet.getCellRangeByName(cell).RangeAddress)


OPERATIONS = {
    "sort": sort,
    "filter": filter_out,
    "move": move,
    "insert column": lambda sheet, column: sheet.Columns.insertByIndex(column - 1, 1),
    "paste": paste,
    "insert": lambda sheet, row: sheet.Rows.insertByIndex(row - 1, 1),
    "delete": lambda sheet, row: sheet.Rows.removeByIndex(row - 1, 1),
    "delete column": lambda sheet, column: sheet.Columns.removeByIndex(column - 1, 1),
}


def used(sheet):
    cursor = sheet.createCursor()
    cursor.gotoEndOfUsedArea(True)
    return cursor


def shown(document, watched, in_full):
    """Reading a whole sheet is slow, so unless it is asked for, this reads only the top of each."""
    names = {name: document.NamedRanges.getByName(name) for name in watched["names"]}
    # A name whose cell was deleted reads #REF!, but LibreOffice still hands out the cell that moved up.
    cells = {name: None if "#REF!" in each.Content else each.ReferredCells for name, each in names.items()}
    sheets = {name: document.Sheets.getByName(name) for name in watched["sheets"]}
    return {
        "names": {name: cell and cell.DataArray[0][0] for name, cell in cells.items()},
        "sheets": {
            name: (used(sheet) if in_full else sheet.getCellRangeByName("A1:B2")).DataArray
            for name, sheet in sheets.items()
        },
        "errors": [name for name, sheet in sheets.items() if sheet.queryFormulaCells(ERRORS).Count],
    }


def opened(desktop, path):
    document = desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, (named("Hidden", True),))
    document.calculateAll()  # as Excel does on opening
    return document


def work_on(desktop, path, job):
    document, results = opened(desktop, path), []
    for number, edit in enumerate(job["edits"]):
        undoing = document.UndoManager
        undoing.clear()
        for operation, sheet, *arguments in edit:
            OPERATIONS[operation](document.Sheets[sheet], *arguments)
        results.append(shown(document, job, all(each[0] in ("sort", "filter") for each in edit)))
        if target := job.get("save", {}).get(str(number)):
            document.storeToURL(Path(target).as_uri(), (named("FilterName", "Calc MS Excel 2007 XML"),))
        if any(operation == "filter" for operation, *_ in edit):  # undoing a filter crashes LibreOffice 7.4
            set_filter(document.DatabaseRanges.getByName(edit[0][2]))
            undoing.clear()
        while undoing.isUndoPossible():
            undoing.undo()
        if any(operation == "move" for operation, *_ in edit):  # undoing it leaves the names where they went
            document.close(True)
            document = opened(desktop, path)
    document.close(True)
    return results


class Job(unohelper.Base, XJob):
    """This runs inside LibreOffice, because thousands of calls from outside would take far longer."""

    def __init__(self, context):
        self.desktop = service("com.sun.star.frame.Desktop", context)

    def execute(self, arguments):
        jobs = json.loads(arguments[0].Value)
        return json.dumps({path: work_on(self.desktop, path, job) for path, job in jobs.items()})


g_ImplementationHelper = unohelper.ImplementationHelper()  # noqa: N816 (LibreOffice needs this name)
g_ImplementationHelper.addImplementation(Job, JOB, ())


def service(name, context):
    return context.ServiceManager.createInstanceWithContext(name, context)


def context_at(pipe):
    resolver = service("com.sun.star.bridge.UnoUrlResolver", uno.getComponentContext())
    for _ in range(1200):
        try:
            return resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.1)
    raise TimeoutError("LibreOffice did not start")


def main(soffice):
    pipe = f"pipe,name=reportgen{os.getpid()};urp;"
    with tempfile.TemporaryDirectory() as profile:
        command = [
            soffice,
            f"-env:UserInstallation={Path(profile).as_uri()}",
            "--headless",
            f"--accept={pipe}",
        ]
        # LibreOffice must find the system's Python, and not that of a virtual environment.
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"PATH": os.defpath}):
            context = context_at(pipe)
            try:
                loader = service("com.sun.star.loader.Python", context)
                job = loader.activate(JOB, "", Path(__file__).as_uri(), None).createInstanceWithContext(
                    context
                )
                print(job.execute((NamedValue("jobs", sys.stdin.read()),)))
            finally:
                service("com.sun.star.frame.Desktop", context).terminate()


if __name__ == "__main__":
    main(sys.argv[1])
