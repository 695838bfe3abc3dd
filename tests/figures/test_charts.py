import re
from dataclasses import replace

import numpy as np
import pytest

from reportgen.report.blocks import Charts
from tests.figures import money
from tests.figures.cases import LIMITED, MODELS, SCORED, UNPRICED, Case
from tests.figures.columns.actions import APPROVE
from tests.figures.drawn import chart_parts, page_charts, title_of, workbook_charts
from tests.figures.expecting import CHART_ORACLES, is_about, load
from tests.figures.judging import faults_of
from tests.support.gallery import GALLERY, built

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
    for chart in in_workbook + on_page:
        if any(is_about(oracle, chart.title) and case in oracle.cases for oracle in CHART_ORACLES):
            assert_that_a_wrong_series_is_noticed(case, chart)


def assert_that_a_wrong_series_is_noticed(case, chart):
    for series in (each for each in chart.series if each.xs):
        wrong = replace(series, ys=[1.1 * y + 0.05 for y in series.ys], band=[])
        others = [each for each in chart.series if each is not series and len(each.xs) == 1]
        faults = faults_of(case, replace(chart, series=[wrong, *others]))
        assert any(f", {series.name}: " in fault for fault in faults), (chart.title, series.name)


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
        for figure in ("gain", "lift"):
            chart = next(each for each in charts if each.title.endswith(f"({figure}): third"))
            curve = chart.series[0]
            (cutoff,) = (each for each in chart.series if each.name == "The cutoff")
            expected = [getattr(ranked.top(depth), figure) for depth in (*curve.xs[5:], *cutoff.xs)]
            assert len(expected) > 10 and [*curve.ys[5:], *cutoff.ys] == pytest.approx(expected, rel=0.02)
            assert cutoff.xs == pytest.approx([money.best_stop(many, ranked).depth], abs=0.005)


def charts_of(report):
    blocks = (block for section in report.description.sections for block in section.blocks)
    return [chart for block in blocks if isinstance(block, Charts) for chart in block.charts]


@pytest.mark.xdist_group("figures")
@pytest.mark.parametrize("name", GALLERY)
def test_the_cutoff_is_a_point_of_a_curve_and_has_a_colour_of_its_own(name):
    charts = charts_of(built(name))
    for chart in charts[:2]:  # those of the summary
        assert chart.by_category or "The cutoff" in [each.name for each in chart.series]
    for chart in charts:
        curves = [each for each in chart.series if each.style in ("curve", "dots")]
        for marker in (each for each in chart.series if each.name == "The cutoff"):
            assert marker.colour not in [each.colour for each in chart.series if each is not marker]
            if np.isfinite(marker.y.value):
                x, y = marker.x.value, marker.y.value
                is_on = [np.isclose(each.x.value, x) & np.isclose(each.y.value, y) for each in curves]
                assert any(each.any() for each in is_on), chart.title


def test_a_peak_that_is_only_luck_says_so():
    assert "Profit: this run's peak was only luck" in [chart.title for chart in charts_of(built("noise"))]


def test_a_model_that_did_not_score_the_list_is_left_off_its_charts():
    for chart in charts_of(built("list"))[:2]:
        assert chart.title.endswith(": new_model") and chart.x.title == "Share of the list contacted"
        assert len([each for each in chart.series if each.style == "curve"]) == 1


def test_a_lender_s_charts_run_along_the_share_approved():
    titles = [chart.x.title for chart in charts_of(APPROVE.report) if not chart.by_category]
    along_the_rows = [title for title in titles if not re.search("FPR|recall", title)]
    assert len(along_the_rows) == 5 and set(along_the_rows) == {"Share of rows approved"}


LOW_FIRST = Case("low first", APPROVE.data, label="y", score="points", direction="low", action="approve")


@pytest.mark.parametrize("case", [SCORED, LIMITED, UNPRICED, APPROVE, LOW_FIRST], ids=str)
def test_a_tooltip_names_a_rule_with_the_tp_and_fp_that_it_gives(case):
    pattern = r"(part of the way to )?(approve )?\w+ ([<>]=?) (-?[\d.]+): TP ([\d,]+), FP ([\d,]+)"
    compare = {">=": np.greater_equal, "<=": np.less_equal, ">": np.greater, "<": np.less}
    lines = [each for chart in charts_of(case.report) for each in chart.series if each.style != "point"]
    texts = {text for each in lines if each.hover is not None for text in each.hover.value.tolist()}
    texts = [text for text in texts if text and not text.startswith("Widest gap")]
    assert len(texts) > 5
    for text in texts:
        is_partial, approves, sign, level, *counts = re.fullmatch(pattern, text).groups()
        selected = compare[sign](case.lead.score, float(level)) != bool(approves)
        expected = np.array([(case.lead.y[selected] == label).sum() for label in (1, 0)])
        shown = np.array([int(each.replace(",", "")) for each in counts])
        assert (shown <= expected).all() if is_partial else (shown == expected).all(), text
