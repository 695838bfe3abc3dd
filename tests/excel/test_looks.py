"""Printing, the order of the sheets, column widths and whole counts."""

import re

import openpyxl
import pytest

import reportgen
from reportgen.outputs.excel.grid import Need, shared_grid
from tests.excel.support import QUICK_TO_OPEN, grids, parts_of
from tests.support import office
from tests.support.gallery import GALLERY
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
def test_supporting_sheets_come_last_and_say_so(name, workbooks):
    workbook = openpyxl.load_workbook(workbooks / f"{name}.xlsx", read_only=True, data_only=True)
    marked = [next(sheet.iter_rows(2, 2, values_only=True))[0].startswith("Supporting") for sheet in workbook]
    assert marked == sorted(marked) and marked[-1] and not marked[0]
    assert all(
        is_marked for title, is_marked in zip(workbook.sheetnames, marked, strict=True) if "Thresh" in title
    )
    workbook.close()


def test_long_text_spans_columns_and_does_not_widen_the_numbers_under_it():
    text_and_number, numbers = [Need(100), Need(300, may_span=True), Need(80)], [Need(60), *[Need(70)] * 6]
    widths, (above, below) = shared_grid([text_and_number, numbers])
    assert widths == [100, *[90] * 6]
    assert above == [range(1), range(1, 5), range(5, 6)] and all(len(span) == 1 for span in below)


@pytest.mark.parametrize("name", QUICK_TO_OPEN)
def test_no_column_of_numbers_is_stretched_and_whole_counts_show_no_decimals(name, books, stored):
    values = stored(name)
    for sheet in books(name).worksheets[1:-1]:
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
