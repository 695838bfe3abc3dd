import io

import pytest

from tests.figures.drawn import chart_parts, page_charts, title_of, workbook_charts
from tests.figures.expecting import CHART_ORACLES, is_about, load
from tests.figures.judging import faults_of
from tests.figures.published import gallery

pytestmark = pytest.mark.xdist_group("figures")
load("charts")
CASES = list(dict.fromkeys(case for oracle in CHART_ORACLES for case in oracle.cases))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_charts_plot_what_the_oracles_work_out(case):
    in_workbook, on_page = workbook_charts(case.workbook), page_charts(case.page)
    assert in_workbook and on_page
    faults = [f"workbook: {fault}" for chart in in_workbook for fault in faults_of(case, chart)]
    faults += [f"page: {fault}" for chart in on_page for fault in faults_of(case, chart)]
    assert not faults, "\n".join(faults)
    for oracle in CHART_ORACLES:
        is_drawn = any(is_about(oracle, chart.title) for chart in in_workbook + on_page)
        assert is_drawn or case not in oracle.cases, f"No chart is titled {oracle.subject}."


def test_every_chart_has_an_oracle():
    titles = set()
    for report in [*gallery().values(), *(case.report for case in CASES)]:
        report.to_excel(workbook := io.BytesIO())
        titles |= {title_of(part) for part in chart_parts(workbook.getvalue())}
    titles |= {chart.title for case in CASES for chart in page_charts(case.page)}
    unchecked = [title for title in titles if not any(is_about(oracle, title) for oracle in CHART_ORACLES)]
    assert not unchecked, "Add an oracle in tests/figures/charts/ for each of these."
