"""An analyst can read every formula, follow each result back to the counts, and print the calculation."""

import re
from collections import defaultdict
from itertools import pairwise

import pytest
from openpyxl.utils import coordinate_to_tuple, range_boundaries, rows_from_range
from openpyxl.worksheet.cell_range import MultiCellRange

from tests.outputs.excel.support import grids, is_input
from tests.support import office
from tests.support.gallery import GALLERY, example
from tests.support.office import parts_of, sheets_of

pytestmark = pytest.mark.xdist_group("workbooks")
TEXT = re.compile(r'"(?:[^"]|"")*"')
REFERENCE = re.compile(r"(?:'[^']+'!|\w+!)?\$?\b[A-Z]{1,2}\$?\d+\b(?::\$?[A-Z]+\$?\d+)?")
NUMBER = r"-?\d+(?:\.\d+)?"
NEEDLESS = re.compile(
    rf"\b(?:IF|AND|OR|NOT|CHOOSE|ISNUMBER)\((?:TRUE|FALSE|{NUMBER}|{NUMBER}[<>=]+{NUMBER})[,)]"
    r"|[*/][01](?![\d.E])|[(,=+*<>&][01]\*"
)
RESULTS = ("best_threshold", "best_contacts", "best_profit", "gain_at_depth")
# These are an option of the run, and a count and a score from the list. No formula could work them out.
GIVEN_FOR_A_LIST = {"Share held back", "Rows on the list", "Last score selected in this run"}
PEOPLE = {"label": "red", "group_by": "educated,employed,married"}


@pytest.fixture(scope="module")
def formulas(workbooks):
    """For each gallery workbook: {(sheet, cell): (formula, whether it gives text)}."""
    return {name: formulas_in(workbooks / f"{name}.xlsx") for name in GALLERY}


def formulas_in(path):
    return {
        (title, cell.get("r")): ("=" + formula, cell.get("t") == "str")
        for title, sheet in sheets_of(path).items()
        for cell in sheet.iterfind(".//{*}c")
        if (formula := cell.findtext("{*}f"))
    }


@pytest.mark.parametrize("name", GALLERY)
def test_formulas_are_short_and_hold_nothing_needless(name, formulas):
    for place, (formula, gives_text) in formulas[name].items():
        is_sentence = gives_text and re.search(r'"[^"]*[^\W\d][^"]*"|&', formula)
        assert len(formula) <= (250 if is_sentence else 100), (place, formula)
        assert not NEEDLESS.search(TEXT.sub('""', formula)), (place, formula)


@pytest.mark.parametrize("formula", ["=IF(FALSE,A1,B1)", "=N7*0", "=1*A2", "=A1/1+2", "=IF(1>0,A1,2)"])
def test_that_check_knows_a_needless_part(formula):
    assert NEEDLESS.search(formula)


def is_labelled(cell, headers):
    """A cell has a header above it in a table, a label on its left, or on a tile a label above it."""
    left = cell.column > 1 and cell.offset(0, -1).value
    is_tile = cell.parent.title == "Summary" and cell.offset(-1, 0).value
    return (cell.parent.title, cell.coordinate) in headers or isinstance(left, str) or is_tile


@pytest.mark.parametrize(
    "name",
    ["priced", "groups", "approve", "review", "pooled", "grades", "amounts", "uplift", "list", "joined"],
)
def test_each_result_leads_back_to_counts_and_inputs_through_labelled_cells(name, books):
    workbook = books(name)
    names = {name: each.value for name, each in workbook.defined_names.items() if name != "intact"}
    headers = {
        (sheet.title, sheet.cell(row, column).coordinate): sheet.cell(grid.header, column).value
        for sheet in workbook
        for grid in grids(sheet)
        for column in grid.columns
        for row in range(grid.header + 1, grid.last + 1)
        if sheet.cell(grid.header, column).value
    }
    waiting = [("", names[each]) for each in RESULTS if each in names]
    seen, typed = set(), []
    while waiting:
        own_sheet, reference = waiting.pop()
        sheet, _, cells = reference.replace("$", "").rpartition("!")
        sheet = workbook[sheet.strip("'") or own_sheet]
        addresses = [address for row in rows_from_range(cells) for address in row]
        for cell in (sheet[each] for each in addresses[:2] if (sheet.title, each) not in seen):
            seen.add((sheet.title, cell.coordinate))
            assert is_labelled(cell, headers), cell
            if cell.data_type != "f":
                typed.append(cell)
                continue
            formula = TEXT.sub("", getattr(cell.value, "text", cell.value))
            used = [each for each in re.findall(r"\w+", formula) if each in names]
            assert not [each for each in used if re.search(r"_(cell|column)(_\d+)?$", each)], cell
            waiting += [(sheet.title, each) for each in (*REFERENCE.findall(formula), *map(names.get, used))]
    assert len(seen) > 30 and any(map(is_input, typed))
    # What is typed is an input or stands in a table of counts. No single figure is pasted in.
    pasted = [
        cell for cell in typed if not is_input(cell) and (cell.parent.title, cell.coordinate) not in headers
    ]
    assert {cell.offset(0, -1).value for cell in pasted} == (GIVEN_FOR_A_LIST if name == "list" else set())
    assert {cell.parent.title for cell in typed} - {"Summary", "Workings"}


@pytest.mark.parametrize("prices", [{}, {"cost": 1, "value": 8}])
def test_the_example_with_eight_groups_is_small(prices, tmp_path):
    example("people", **PEOPLE, **prices)().to_excel(path := tmp_path / "people.xlsx")
    assert len(sheets_of(path)) <= 5 and 300 < len(formulas_in(path)) <= 600


def test_its_calculation_prints_on_one_page_at_nine_points_or_more(workbooks, tmp_path):
    """The PDF gives the size at which each piece of text is drawn, after the sheet is scaled to fit."""
    pages = office.printed(workbooks / "groups.xlsx", tmp_path)
    (page,) = (each for each in pages if "1. Counts and probabilities" in each)
    assert {"2. The groups in rank order", "3. Gain and lift", "Gain", "Lift"} <= page.keys()
    assert min(page[text] for text in ("302", "17.8%", "2.93")) >= 9


@pytest.mark.parametrize("name", GALLERY)
def test_nothing_is_locked_or_hidden_and_few_rows_are_frozen(name, workbooks):
    for title, sheet in sheets_of(workbooks / f"{name}.xlsx").items():
        assert sheet.find("{*}sheetProtection") is None and sheet.find(".//*[@hidden]") is None, title
        assert all(int(pane.get("ySplit", 0)) <= 6 for pane in sheet.iterfind(".//{*}pane")), title


def triangles(title, sheet, formulas, texts):
    """Yield the cells that Excel would mark, by kind: see its rules under "Detect errors in formulas"."""
    own = {
        coordinate_to_tuple(cell): (cell, text) for (at, cell), (text, _) in formulas.items() if at == title
    }
    numbers = set()
    for cell in sheet.iterfind(".//{*}c"):
        if cell.get("t") == "s" and re.fullmatch(
            r"\s*-?[\d,]*\.?\d+%?\s*", texts[int(cell.findtext("{*}v"))]
        ):
            yield "numberStoredAsText", cell.get("r")
        if cell.get("t") is None and cell.find("{*}v") is not None and cell.find("{*}f") is None:
            numbers.add(coordinate_to_tuple(cell.get("r")))
    shapes = {}
    for (row, column), (cell, text) in own.items():
        shapes[row, column] = re.sub(
            r"\b(?<!\$)([A-Z]{1,2})(\d+)\b",
            lambda found, row=row, column=column: str(
                [a - b for a, b in zip(coordinate_to_tuple(found[0]), (row, column), strict=True)]
            ),
            text,
        )
        for cells in re.findall(r"(?<![!$\w])[A-Z]{1,2}\d+:[A-Z]{1,2}\d+", TEXT.sub("", text)):
            left, top, _, bottom = range_boundaries(cells)
            if {(top - 1, left), (bottom + 1, left)} & numbers:
                yield "formulaRange", cell
    for (row, column), shape in shapes.items():
        for down, across in ((1, 0), (0, 1)):
            before, after = (shapes.get((row + side * down, column + side * across)) for side in (-1, 1))
            if before is not None and before == after != shape:
                yield "formula", own[row, column][0]


@pytest.mark.parametrize("name", GALLERY)
def test_no_cell_would_get_a_green_triangle(name, workbooks, formulas):
    path = workbooks / f"{name}.xlsx"
    texts = ["".join(each.itertext()) for each in parts_of(path, "xl/sharedStrings.xml")[0]]
    for title, sheet in sheets_of(path).items():
        ignored = defaultdict(MultiCellRange)
        for rule in sheet.iterfind(".//{*}ignoredError"):
            ignored |= dict.fromkeys(rule.attrib.keys() - {"sqref"}, MultiCellRange(rule.get("sqref")))
        marked = triangles(title, sheet, formulas[name], texts)
        assert [(kind, cell) for kind, cell in marked if cell not in ignored[kind]] == [], title


@pytest.mark.parametrize("name", ["groups", "priced", "approve"])
def test_workings_reach_the_profit_in_the_order_of_the_calculation(name, books):
    steps = ("total_positives", "most_allowed", "best_step", "cutoff_rows", "same_inputs")
    cells = [office.place_of(books(name), each) for each in steps]
    assert {cell.parent.title for cell in cells} == {"Workings"}
    assert all(earlier.row < later.row for earlier, later in pairwise(cells))
