"""LibreOffice as the outside authority on what our formulas give."""

import math
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl

from tests.support.programs import program

# Without this, LibreOffice trusts the cached values, and a conversion checks nothing.
ALWAYS_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>{locale}</value></prop></item>
</oor:items>
"""


def recalculated(paths, folder, locale="en-US", kind="xlsx"):
    """Copies of the workbooks in which LibreOffice has worked out every formula afresh."""
    soffice = program("LibreOffice Calc", "soffice", "libreoffice")
    with tempfile.TemporaryDirectory() as profile:
        settings = Path(profile, "user", "registrymodifications.xcu")
        settings.parent.mkdir()
        settings.write_text(ALWAYS_RECALCULATE.format(locale=locale))
        command = [soffice, f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        command += ["--convert-to", kind, "--outdir", folder, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=400)
    return [Path(folder, f"{Path(path).stem}.{kind}") for path in paths]


def values_of(path):
    """{(sheet, address): stored value} for every cell that has one."""
    workbook = openpyxl.load_workbook(path, data_only=True, read_only=True)
    values = {
        (sheet.title, cell.coordinate): "#ERROR" if cell.data_type == "e" else cell.value
        for sheet in workbook
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None
    }
    workbook.close()
    return values


def same(ours, theirs):
    if isinstance(ours, str) or isinstance(theirs, str) or ours is None or theirs is None:
        return str(ours or "").strip() == str(theirs or "").strip() != "#ERROR"
    return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)


def differences(ours, theirs):
    ours, theirs = values_of(ours), values_of(theirs)
    return [
        (place, ours.get(place), theirs.get(place))
        for place in {**ours, **theirs}
        if not same(ours.get(place), theirs.get(place))
    ]


def place_of(workbook, name):
    ((sheet, address),) = workbook.defined_names[name].destinations
    return workbook[sheet][address.replace("$", "")]


def edited(path, target, cells=None, /, **named):
    """A copy with some cells typed over: by (sheet, address), or by defined name."""
    workbook = openpyxl.load_workbook(path)
    for (sheet, address), value in (cells or {}).items():
        workbook[sheet][address] = value
    for name, value in named.items():
        place_of(workbook, name).value = value
    workbook.save(target)
    return target


def named_values(path):
    """{name: stored value} for every name that stands for one cell."""
    workbook = openpyxl.load_workbook(path, data_only=True)
    cells = (name for name, each in workbook.defined_names.items() if ":" not in each.value)
    return {name: place_of(workbook, name).value for name in cells}


def printed(path, folder):
    """For each page that LibreOffice prints: {a piece of text: its size in points}."""
    (pdf,) = recalculated([path], folder, kind="pdf")
    command = [program("Poppler", "pdftohtml"), "-xml", "-stdout", "-i", "-zoom", "3", pdf]
    document = ElementTree.fromstring(subprocess.run(command, check=True, capture_output=True).stdout)
    sizes = {each.get("id"): float(each.get("size")) / 3 for each in document.iter("fontspec")}
    return [
        {"".join(text.itertext()).strip(): sizes[text.get("font")] for text in page.iter("text")}
        for page in document.iter("page")
    ]
