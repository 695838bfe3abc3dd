"""Does to workbooks what a hand would, in a running LibreOffice. A script for the Python that has UNO.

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
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField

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


OPERATIONS = {
    "sort": sort,
    "paste": paste,
    "insert": lambda sheet, row: sheet.Rows.insertByIndex(row - 1, 1),
    "delete": lambda sheet, row: sheet.Rows.removeByIndex(row - 1, 1),
    "delete column": lambda sheet, column: sheet.Columns.removeByIndex(column - 1, 1),
}


def used(sheet):
    cursor = sheet.createCursor()
    cursor.gotoEndOfUsedArea(True)
    return cursor


def shown(document, watched):
    cells = {name: document.NamedRanges.getByName(name).ReferredCells for name in watched["names"]}
    return {
        "names": {name: cell and cell.DataArray[0][0] for name, cell in cells.items()},
        "sheets": {name: used(document.Sheets[name]).DataArray for name in watched["sheets"]},
        "errors": [
            name for name in watched["sheets"] if document.Sheets[name].queryFormulaCells(ERRORS).Count
        ],
    }


def work_on(desktop, path, job):
    document = desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, (named("Hidden", True),))
    for sheet in document.Sheets:
        sheet.unprotect("")
    document.calculateAll()  # as Excel does on opening
    results, undoing = [], document.UndoManager
    for number, edit in enumerate(job["edits"]):
        undoing.clear()
        for operation, sheet, *arguments in edit:
            OPERATIONS[operation](document.Sheets[sheet], *arguments)
        results.append(shown(document, job))
        if target := job.get("save", {}).get(str(number)):
            document.storeToURL(Path(target).as_uri(), (named("FilterName", "Calc MS Excel 2007 XML"),))
        while undoing.isUndoPossible():
            undoing.undo()
    document.close(True)
    return results


def desktop_at(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(1200):
        try:
            context = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
            return context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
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
        with subprocess.Popen(command, stdout=subprocess.DEVNULL):
            desktop = desktop_at(pipe)
            try:
                jobs = json.load(sys.stdin)
                json.dump({path: work_on(desktop, path, job) for path, job in jobs.items()}, sys.stdout)
            finally:
                desktop.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
