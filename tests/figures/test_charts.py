import pytest

from tests.figures import money
from tests.figures.cases import MODELS, SCORED, Case
from tests.figures.drawn import chart_parts, page_charts, title_of, workbook_charts
from tests.figures.expecting import CHART_ORACLES, is_about, load
from tests.figures.judging import faults_of

load("charts")
CASES = list(dict.fromkeys(case for oracle in CHART_ORACLES for case in oracle.cases))


@pytest.mark.xdist_group("figures")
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


@pytest.mark.xdist_group("workbooks")
def test_every_chart_has_an_oracle(workbooks):
    files = [*(path.read_bytes() for path in workbooks.glob("*.xlsx")), *(case.workbook for case in CASES)]
    titles = {title_of(part) for content in files for part in chart_parts(content)}
    titles |= {chart.title for case in CASES for chart in page_charts(case.page)}
    unchecked = [title for title in titles if not any(is_about(oracle, title) for oracle in CHART_ORACLES)]
    assert not unchecked, "Add an oracle in tests/figures/charts/ for each of these."


def test_among_many_models_the_summary_draws_the_one_that_decides():
    data = MODELS.data | {"fourth": MODELS.data["coarse"], "fifth": -MODELS.data["points"]}
    many = Case(
        "many", data, **SCORED.options | {"score": [*MODELS.models, "fourth", "fifth"], "model": "third"}
    )
    ranked = many.lead
    for charts in (workbook_charts(many.workbook), page_charts(many.page)):
        for chart, figure in zip(charts, ("gain", "lift"), strict=False):
            curve, stop = chart.series
            expected = [getattr(ranked.top(depth), figure) for depth in (*curve.xs[1:], *stop.xs)]
            assert len(expected) > 10 and [*curve.ys[1:], *stop.ys] == pytest.approx(expected, rel=0.02)
            assert stop.xs == pytest.approx([money.best_stop(many, ranked).depth], abs=0.005)
