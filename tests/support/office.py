"""LibreOffice as the outside authority on what our formulas give."""

import math
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl

from tests.support.programs import program

SHEET_XML = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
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


def parts_of(path, pattern):
    """The XML parts of a workbook whose names match a pattern."""
    with zipfile.ZipFile(path) as archive:
        names = filter(re.compile(pattern).fullmatch, archive.namelist())
        in_order = sorted(names, key=lambda name: (len(name), name))  # LibreOffice zips them in any order
        return [ElementTree.fromstring(archive.read(name)) for name in in_order]


def sheets_of(path):
    """{title: XML} for every sheet."""
    (book,) = parts_of(path, "xl/workbook.xml")
    titles = [each.get("name") for each in book.iterfind(".//{*}sheet")]
    return dict(zip(titles, parts_of(path, r"xl/worksheets/sheet\d+.xml"), strict=True))


def named_places(path):
    """{name: (sheet, cells)} for every defined name."""
    (book,) = parts_of(path, "xl/workbook.xml")
    places = {each.get("name"): each.text.rpartition("!") for each in book.iterfind(".//{*}definedName")}
    return {name: (sheet.strip("'"), cells.replace("$", "")) for name, (sheet, _, cells) in places.items()}


def values_of(path):
    """{(sheet, address): stored value} for every cell that has one. openpyxl takes several times as long."""
    texts = ["".join(each.itertext()) for part in parts_of(path, "xl/sharedStrings.xml") for each in part]
    read = {
        "n": lambda value: int(value) if value.lstrip("-").isdigit() else float(value),
        "s": lambda value: texts[int(value)],
        "str": str,
        "b": lambda value: value == "1",
        "e": lambda _: "#ERROR",
    }
    values = {}
    for title, sheet in sheets_of(path).items():
        for cell in sheet.iter(f"{SHEET_XML}c"):
            if cell.get("t") == "inlineStr":
                values[title, cell.get("r")] = "".join(cell.itertext())
            elif value := cell.findtext(f"{SHEET_XML}v"):
                values[title, cell.get("r")] = read[cell.get("t", "n")](value)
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
    values = values_of(path)
    return {name: values.get(place) for name, place in named_places(path).items() if ":" not in place[1]}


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
