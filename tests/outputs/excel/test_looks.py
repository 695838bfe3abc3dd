"""Printing, the order of the sheets, column widths and whole counts."""

import re

import openpyxl
import pytest

import reportgen
from tests.outputs.excel.support import ONE_OF_EACH_KIND, grids
from tests.support import office
from tests.support.gallery import GALLERY
from tests.support.office import parts_of, sheets_of
from tests.support.samples import EXAMPLES

pytestmark = pytest.mark.xdist_group("workbooks")
TWO_MODELS = {"score": ["new_model", "old_model"], "split": "split", "segment": "region", "period": "month"}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The plain report and the README's comparison."""
    paths = [tmp_path_factory.mktemp("examples") / f"{name}.xlsx" for name in ("plain", "two")]
    for path, options in zip(paths, ({"score": "new_model"}, TWO_MODELS), strict=True):
        reportgen.build(EXAMPLES / "campaign.csv", label="responded", **options).to_excel(path)
    return paths


def test_printing_whole_takes_few_pages(examples, tmp_path):
    printed = office.recalculated(examples, tmp_path, kind="pdf")
    plain, two = (len(re.findall(rb"/Type\s*/Page\b", path.read_bytes())) for path in printed)
    assert len(openpyxl.load_workbook(examples[0], read_only=True).sheetnames) <= plain <= 8
    assert plain < two <= 20


def test_the_plain_report_draws_each_chart_once_and_with_few_points(examples):
    charts = parts_of(examples[0], r"xl/charts/chart\d+.xml")
    titles = [chart.findtext("{*}chart/{*}title//{*}t") for chart in charts]
    assert len(set(titles)) == len(titles) and "ROC" in titles
    assert max(int(each.get("val")) for chart in charts for each in chart.iterfind(".//{*}ptCount")) <= 101


@pytest.mark.parametrize("name", GALLERY)
def test_supporting_sheets_come_last_and_have_grey_tabs(name, workbooks):
    sheets = sheets_of(workbooks / f"{name}.xlsx")
    colours = {title: sheet.find(".//{*}tabColor").get("rgb") for title, sheet in sheets.items()}
    is_grey = [colour == colours["Workings"] for colour in colours.values()]
    assert is_grey == sorted(is_grey) and not is_grey[0]
    assert all(colour == colours["Workings"] for title, colour in colours.items() if "Thresh" in title)


@pytest.mark.parametrize("name", ["scored", "groups", "approve"])
def test_the_charts_follow_the_inputs_at_once(name, books):
    sheet = books(name)["Summary"]
    action = office.place_of(books(name), "action")  # the last line of the inputs
    assert 0 <= sheet._charts[0].anchor._from.row - action.row <= 3


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_no_column_of_numbers_is_stretched_and_whole_counts_show_no_decimals(name, books, stored):
    values = stored(name)
    # On About, the one table of numbers has to share its columns with tables of text.
    for sheet in (each for each in books(name).worksheets[1:-1] if each.title != "About"):
        widths = {
            at: each.width
            for each in sheet.column_dimensions.values()
            for at in range(each.min, each.max + 1)
        }
        for grid in grids(sheet):
            for column in grid.columns[1:]:
                label, top = (sheet.cell(grid.header + below, column) for below in (0, 1))
                if isinstance(values.get((sheet.title, top.coordinate)), int | float):
                    assert widths[column] < (33 if column == 2 else 26), (sheet.title, label.value)
                if label.value in ("Rows", "Positives", "Negatives", "TP", "FP", "Selected"):
                    cells = (sheet.cell(row, column) for row in range(grid.header + 1, grid.last + 1))
                    for cell in cells:
                        value = values.get((sheet.title, cell.coordinate))
                        assert not (isinstance(value, int) and "0.0" in cell.number_format), (
                            sheet.title,
                            cell,
                        )
