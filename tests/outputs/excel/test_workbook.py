"""The workbook as LibreOffice recalculates it, and as Excel's file format requires it."""

import json
import re
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from openpyxl.formula import Tokenizer
from openpyxl.worksheet.cell_range import CellRange

from tests.outputs.excel.support import ONE_OF_EACH_KIND
from tests.support import office
from tests.support.gallery import GALLERY
from tests.support.office import SHEET_XML
from tests.support.programs import program

pytestmark = pytest.mark.xdist_group("workbooks")
OLD_FUNCTIONS = {
    *("IF", "IFERROR", "AND", "OR", "NOT", "CHOOSE", "ISNUMBER", "INDEX", "MATCH", "RANK", "N"),
    *("SUM", "SUMIF", "SUMPRODUCT", "COUNT", "COUNTIF", "MIN", "MAX", "ABS", "INT", "LN", "SQRT"),
    *("ROUND", "FIXED", "TRIM", "ROW", "ROWS", "COUNTA", "MOD"),
}


@pytest.fixture(scope="module")
def recalculated(workbooks):
    plant_a_wrong_value(workbooks / "groups.xlsx", workbooks / "planted.xlsx")
    office.recalculated(sorted(workbooks.glob("*.xlsx")), workbooks / "again")
    return workbooks / "again"


def plant_a_wrong_value(source, target):
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(target, "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            copy.writestr(name, re.sub(rb"(<f>E6\+F6</f><v>)[^<]*", rb"\g<1>999", content))


@pytest.mark.parametrize("name", GALLERY)
def test_recalculating_reproduces_every_cached_value(name, workbooks, recalculated):
    assert office.differences(workbooks / f"{name}.xlsx", recalculated / f"{name}.xlsx") == []


def test_that_check_catches_a_planted_value(workbooks, recalculated):
    found = office.differences(workbooks / "planted.xlsx", recalculated / "planted.xlsx")
    assert [(sheet, ours, theirs) for (sheet, _), ours, theirs in found] == [("Groups", 999, 60)]


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_the_validator_accepts_it(name, workbooks):
    validator = program("the OOXML validator", "ooxml-validator")
    result = subprocess.run(
        [validator, workbooks / f"{name}.xlsx"], capture_output=True, text=True, timeout=120
    )
    assert json.loads(result.stdout)["errors"] == []


@pytest.mark.parametrize("name", GALLERY)
def test_faults_that_the_validator_misses(name, workbooks):
    with zipfile.ZipFile(workbooks / f"{name}.xlsx") as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    for part in filter(re.compile(r"xl/worksheets/sheet\d+.xml").match, parts):
        sheet = ElementTree.fromstring(parts[part])
        formulas = set()
        for cell in sheet.iter(f"{SHEET_XML}c"):
            if (formula := cell.findtext(f"{SHEET_XML}f")) is not None:
                cached = cell.findtext(f"{SHEET_XML}v")
                assert cached and cell.get("t") != "e"
                assert cell.get("t") == "str" or np.isfinite(float(cached))
                assert len(formula) <= 8192
                formulas.add(re.sub(r"\d+", "1", formula))
        for formula in formulas:
            tokens = Tokenizer("=" + formula).items
            assert {each.value[:-1] for each in tokens if each.type == "FUNC"} - {""} <= OLD_FUNCTIONS
            assert all(len(each.value.replace('""', '"')) <= 257 for each in tokens if each.subtype == "TEXT")
        merged = [
            place
            for each in sheet.iter(f"{SHEET_XML}mergeCell")
            for place in CellRange(each.get("ref")).cells
        ]
        assert len(merged) == len(set(merged))
        assert sheet.find(f"{SHEET_XML}sheetPr/{SHEET_XML}pageSetUpPr").get("fitToPage") == "1"
    names = re.findall(r'<definedName name="([^"]*)"', parts["xl/workbook.xml"].decode())
    assert not [each for each in names if re.fullmatch(r"(?i)[a-z]{1,3}\d+|r\d*c\d*", each)]
    for part in filter(re.compile(r"xl/charts/chart\d+.xml").match, parts):
        chart = parts[part].decode()
        assert chart.count("<c:title>") == 3
        assert "numLit" not in chart and "<c:numCache>" in chart
    for part in filter(re.compile(r"xl/drawings/drawing\d+.xml").match, parts):
        assert parts[part].count(b"<xdr:cNvPr") == parts[part].count(b" descr=")


def test_sheets_and_names_of_a_grouped_report(workbooks):
    workbook = openpyxl.load_workbook(workbooks / "groups.xlsx")
    assert workbook.sheetnames == ["Summary", "Groups", "Deciles", "About", "Workings"]
    assert all(sheet.sheet_state == "visible" and sheet["A1"].value for sheet in workbook)
    inputs = "cost_per_contact value_per_response budget capacity chosen_depth"
    validated = workbook["Summary"].data_validations.dataValidation
    for name in inputs.split():
        assert any(office.place_of(workbook, name).coordinate in rule.sqref for rule in validated)
    assert not {"population", "population_base_rate", "min_recall", "target"} & set(workbook.defined_names)
    for name in ("headline", "best_threshold", "best_contacts", "best_profit"):
        cell = office.place_of(workbook, name)
        assert (cell.parent.title, cell.data_type) == ("Summary", "f")


def test_no_money_figure_is_invented(workbooks):
    values = office.named_values(workbooks / "scored.xlsx")
    assert (values["cost_per_contact"], values["value_per_response"], values["best_profit"]) == (
        None,
        None,
        "–",
    )


def test_the_workbook_shows_the_public_figures(reports, workbooks):
    report, file = reports["priced"], workbooks / "priced.xlsx"
    sheet = openpyxl.load_workbook(file, data_only=True)["Deciles"]
    header, *rows = sheet.iter_rows(4, 14, values_only=True)
    for label, key in {"Rows": "rows", "Positives": "positives", "Rate": "rate", "Gain": "gain"}.items():
        assert [row[header.index(label)] for row in rows] == pytest.approx(
            report.tables["bins"][key].tolist()
        )
    assert office.named_values(file)["headline"] == report.headline


def test_a_large_comparison_stays_small(workbooks):
    assert (workbooks / "wide.xlsx").stat().st_size < 2_000_000
