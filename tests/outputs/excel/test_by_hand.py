"""Real operations in LibreOffice. Each one gives the right answer or the red line."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

import openpyxl
import pytest
from openpyxl.utils import range_boundaries

from tests.outputs.excel.support import by_hand, drawn_ranges, grids, is_input
from tests.support import office
from tests.support.gallery import GALLERY, campaign, example
from tests.support.office import parts_of

pytestmark = pytest.mark.xdist_group("by hand")
LOANS = {"label": "status", "positive": "default", "score": "points", "direction": "low"}
REPORTS = {
    "grouped": GALLERY["groups"],
    "scored": campaign(cost=2, value=30, budget=3001, max_thresholds=12, bins=5),
    "approval": example(
        "loans", **LOANS, good_profit=300, bad_loss=2000, max_bad_rate=0.08, max_thresholds=12, bins=5
    ),
}
RESULTS = ["best_threshold", "best_contacts", "best_profit", "gain_at_depth"]
FAR_RIGHT = "Z"  # a column that no sheet uses


def tables_of(workbook):
    """Yield every table but those on Summary, whose merged cells no program will sort."""
    for sheet in workbook.worksheets[1:]:
        yield from (grid for grid in grids(sheet) if grid.last - grid.header > 1)


def sorts(workbook):
    """Sort each table on each column, against the order that the column has. Workings gets two sorts each."""
    for grid in tables_of(workbook):
        columns = range(len(grid.columns))
        for at in (columns[0], columns[-1]) if grid.sheet.title == "Workings" else columns:
            top, bottom = (
                grid.sheet.cell(row, grid.columns[at]).value for row in (grid.header + 1, grid.last)
            )
            yield "sort", grid.sheet.title, grid.cells, at, type(top) is type(bottom) and top > bottom


def filters(workbook):
    return [("filter", sheet.title, table.name) for sheet in workbook for table in sheet.tables.values()]


def additions(workbook):
    """Insert columns, reword labels and add notes."""
    for sheet in workbook:
        yield from (("insert column", sheet.title, column) for column in (1, 2, 3, 5))
        yield "paste", sheet.title, f"{FAR_RIGHT}6", "My note"
    for cell in inputs_of(workbook):
        yield "paste", "Summary", cell.offset(0, -1).coordinate, "My own words"
    for grid in tables_of(workbook):
        if grid.sheet.tables:
            yield "paste", grid.sheet.title, grid.sheet.cell(grid.header, 2).coordinate, "My own words"


def inputs_of(workbook):
    return [cell for row in workbook["Summary"] for cell in row if is_input(cell)]


def counts_of(workbook):
    """Return a typed count from the middle of each column that the whole calculation starts from."""
    grid = next(grids(workbook["Groups" if "Groups" in workbook else "Thresholds"]))
    labels = ("Positives", "Negatives") if "Groups" in workbook else ("TP", "FP")
    return [grid.sheet.cell(grid.header + 3, grid.column(label)) for label in labels]


def risks(workbook):
    """Delete rows, and cut and paste inputs."""
    for grid in tables_of(workbook):
        for row in (grid.header + 1, grid.last):
            yield "delete", grid.sheet.title, row
    for name in ("total_rows", "cutoff_rows", "intact", "problem"):
        cell = office.place_of(workbook, name)
        yield "delete", cell.parent.title, cell.row
    filled = [cell for cell in inputs_of(workbook) if cell.value is not None]
    for cell in filled:
        yield "move", "Summary", cell.coordinate, f"{FAR_RIGHT}{cell.row}"


def mistakes(workbook):
    """These must bring the red line."""
    for cell in counts_of(workbook):
        sheet = cell.parent.title
        yield "delete", sheet, cell.row
        yield "move", sheet, cell.coordinate, cell.offset(1, 0).coordinate
        yield "move", sheet, cell.coordinate, f"{FAR_RIGHT}{cell.row}"
        yield from (("paste", sheet, cell.coordinate, wrong) for wrong in ("many", -3))
    first, second, *_ = inputs = inputs_of(workbook)
    yield "delete", "Summary", first.row
    yield "move", "Summary", first.coordinate, second.coordinate
    for cell in inputs:
        yield from (("paste", "Summary", cell.coordinate, wrong) for wrong in ("lots", "12", -1))
    yield "paste", "Summary", office.place_of(workbook, "chosen_depth").coordinate, 30


KINDS = (mistakes, sorts, filters, additions, risks)  # each edit is undone before the next


@dataclass
class Outcomes:
    path: object
    before: dict
    after: dict  # by kind, pairs of an edit and what the workbook then shows


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder, jobs, edits = tmp_path_factory.mktemp("by hand"), {}, {}
    for name, build in REPORTS.items():
        build().to_excel(path := folder / f"{name}.xlsx")
        workbook = openpyxl.load_workbook(path)
        edits[path] = [(kind, edit) for kind in KINDS for edit in kind(workbook)]
        jobs[path] = {
            "names": ["headline", *RESULTS],
            "sheets": workbook.sheetnames,
            "edits": [[], *([edit] for _, edit in edits[path])],
        }
    found = {}
    for path, (before, *shown) in by_hand(jobs).items():
        after = {kind: [] for kind in KINDS}
        for (kind, edit), each in zip(edits[path], shown, strict=True):
            after[kind].append((edit, each))
        found[path.stem] = Outcomes(path, before, after)
    return found


def rounded(rows):
    return [rounded_row(tuple(row)) for row in rows]


@cache  # most rows are the same after every edit
def rounded_row(row):
    return tuple(float(f"{each:.9g}") if isinstance(each, float) else each for each in row)


def answer(shown):
    return rounded([shown["names"].values()])


def red_lines(shown):
    return {"".join(map(str, rows[1])) for rows in shown["sheets"].values()}


def has_red_line(shown):
    """It stands on every sheet and says what to do, and no result holds a number."""
    (line, *others) = red_lines(shown)
    no_number = not any(isinstance(shown["names"][name], float) for name in RESULTS)
    return not others and any(word in line for word in ("Undo", "Type")) and no_number


def points(shown, sheet, cells):
    left, top, right, bottom = range_boundaries(cells)
    return rounded(row[left - 1 : right] for row in shown["sheets"][sheet][top - 1 : bottom])


@pytest.mark.parametrize("name", REPORTS)
def test_a_sort_or_filter_changes_no_figure_and_no_line_of_a_chart(name, outcomes):
    found = outcomes[name]
    before, lines = found.before, drawn_ranges(found.path, ("xVal", "yVal"))
    assert before["names"]["best_profit"] > 0 and len(lines) > 4
    assert len(found.after[sorts]) > 40 and len(found.after[filters]) > 3
    moved = 0
    for edit, shown in (*found.after[sorts], *found.after[filters]):
        assert answer(shown) == answer(before), edit
        assert rounded(shown["sheets"]["Summary"]) == rounded(before["sheets"]["Summary"]), edit
        # Whole rows may trade places, so each bar of a chart keeps its own label.
        for sheet, rows in shown["sheets"].items():
            assert Counter(rounded(rows)) == Counter(rounded(before["sheets"][sheet])), (edit, sheet)
        assert [each for each in lines if points(shown, *each) != points(before, *each)] == [], edit
        moved += shown["sheets"] != before["sheets"]
    assert moved > 25


@pytest.mark.parametrize("name", REPORTS)
def test_charts_still_draw_the_rows_that_a_filter_hides(name, outcomes):
    for chart in parts_of(outcomes[name].path, r"xl/charts/chart\d+.xml"):
        assert [each.get("val") for each in chart.iterfind(".//{*}plotVisOnly")] in ([], ["0"])


@pytest.mark.parametrize("name", REPORTS)
def test_a_new_column_a_new_label_or_a_note_leaves_the_answer(name, outcomes):
    found = outcomes[name]
    for edit, shown in found.after[additions]:
        assert (answer(shown), red_lines(shown), shown["errors"]) == (answer(found.before), {""}, []), edit


@pytest.mark.parametrize("name", REPORTS)
def test_a_deleted_row_or_a_moved_input_gives_the_right_answer_or_the_red_line(name, outcomes):
    found = outcomes[name]
    for edit, shown in found.after[risks]:
        is_right = answer(shown) == answer(found.before)
        assert is_right or has_red_line(shown), (edit, red_lines(shown), shown["names"])


@pytest.mark.parametrize("name", REPORTS)
def test_a_mistake_brings_the_red_line(name, outcomes):
    found = outcomes[name]
    for edit, shown in found.after[mistakes]:
        assert has_red_line(shown), (edit, red_lines(shown), shown["names"])
        assert red_lines(shown) == {shown["names"]["headline"]}, edit
        assert edit[1] in shown["names"]["headline"], edit
