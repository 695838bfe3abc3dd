"""Getting to a figure, and taking it away."""

import csv
import html
import io
import re

import numpy as np
import pytest

from reportgen.options.settings import INPUT_CELLS
from tests.outputs.html.visiting import NAMED, html_of
from tests.support.gallery import campaign
from tests.support.samples import first, grouped, report_of, scored

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def report():
    return campaign(cost=2, value=30, max_thresholds=1000)()


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()
    return page.locator(f"#{page.locator('section:focus').get_attribute('id')}")


@pytest.mark.parametrize("width", [390, 1280])
def test_a_link_is_always_in_reach_and_unfolds_its_section(visit, width):
    page, _ = visit("compared", width)
    assert not page.get_by_text("Each row selects the scores").first.is_visible()
    section = go_to(page, "Thresholds")
    links = page.locator("nav").bounding_box()
    assert links["y"] == 0
    assert links["height"] - 1 <= section.bounding_box()["y"] < 400
    assert section.locator("table").first.is_visible()


def test_the_address_of_a_section_opens_it(visit, report):
    page, _ = visit(report)
    go_to(page, "Thresholds")
    address = page.url
    assert address.endswith("#thresholds")
    page.goto("about:blank")
    for url, section in ((address, "#thresholds"), (address.replace("#thresholds", "#charts"), "#charts")):
        page.goto(url)
        page.wait_for_selector(f"{section} > details[open]")
        assert 30 < page.locator(section).bounding_box()["y"] < 400


@pytest.mark.parametrize("width", [390, 730])
def test_a_long_table_keeps_its_header_and_first_column_in_view(visit, report, width):
    page, _ = visit(report, width)
    table = go_to(page, "Thresholds").locator(".table")
    assert min(table.evaluate("(it) => (it.scrollTo(9999, 9999), [it.scrollLeft, it.scrollTop])")) > 50
    frame = table.bounding_box()
    assert table.locator("th").last.bounding_box()["y"] == pytest.approx(frame["y"], abs=1)
    last_row = table.locator("tbody tr > :first-child").last.bounding_box()
    assert last_row["x"] == pytest.approx(frame["x"], abs=1)


def test_the_sql_of_the_selection_has_its_own_copy(visit):
    page, _ = visit("groups", permissions=["clipboard-read"])
    before = page.evaluate(NAMED)["sql_condition"]
    page.fill("[name=cost_per_contact]", "4")
    go_to(page, "Rules").get_by_role("button", name="Copy the SQL").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.evaluate(NAMED)["sql_condition"] != before


def test_the_thresholds_are_one_section_that_opens_on_the_ranking_decided_with(visit):
    page, _ = visit("compared")
    assert page.get_by_role("heading", level=2, name="Thresholds").count() == 1
    section = go_to(page, "Thresholds")
    assert section.locator("option").count() == 4
    for pick in (None, "old_model, train"):
        if pick:
            section.get_by_role("combobox").select_option(pick)
        assert (
            section.locator(".table:visible").get_attribute("aria-label").endswith(pick or "new_model, test")
        )


def test_detail_is_folded_away(visit, report):
    page, _ = visit(report)
    folded = page.locator("section > details:not([open]) h2").all_inner_texts()
    assert folded == ["Thresholds", "More charts", "Calibration", "About this report"]


def test_a_folded_table_takes_its_notes_with_it(visit):
    page, _ = visit("compared")
    tables = page.locator(".tabled > details")
    assert tables.count() > 0
    assert page.locator(".tabled:has(> details) + .note").count() == 0
    assert page.locator(".tabled > details .note:visible").count() == 0


@pytest.mark.parametrize("script", [True, False])
def test_in_a_notebook_a_link_stays_in_the_report(visit, report, script):
    page, _ = visit(html=f"<h1>The notebook</h1>{report.to_html()._repr_html_()}", java_script_enabled=script)
    frame = page.frames[1]
    frame.get_by_role("link", name="Deciles").click()
    assert frame.url.startswith("about:srcdoc")
    assert 0 < frame.get_by_role("heading", name="Deciles").bounding_box()["y"] < 800
    assert frame.get_by_text("The notebook").count() == 0


def marked_thresholds(section):
    rows = section.locator("tr:has(mark) > :first-child").all_inner_texts()
    return {label: float(threshold) for label, threshold in map(str.split, rows)}


def test_a_shortened_table_says_so_and_keeps_the_cutoff_and_ks_rows(visit, report):
    page, _ = visit(report)
    section = go_to(page, "Thresholds")
    for cost in (2, 7):
        page.fill("[name=cost_per_contact]", str(cost))
        cutoff = first(campaign(cost=cost, value=30)(), "decision").threshold
        expected = {"Cutoff": cutoff, "KS": first(report, "summary").ks_threshold}
        assert marked_thresholds(section) == pytest.approx(expected, abs=5.1e-5)
        shown, rows = section.locator("tbody tr").count(), len(report.tables["thresholds"])
        assert section.locator("h3").inner_text().strip() == f"Showing {shown} of {rows} rows"


def downloaded(page, section):
    with page.expect_download() as download:
        section.get_by_role("button", name="Download").first.click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig"))))


def test_a_download_has_every_row_at_full_precision_as_edited(visit):
    data = scored(300)
    page, _ = visit(report_of(data, base_rate=0.1))
    page.fill(f"[name={INPUT_CELLS['base_rate']}]", "3%")
    rows, expected = downloaded(page, go_to(page, "Thresholds")), report_of(data, base_rate=0.03)
    for label, key in {"Threshold": "threshold", "TP": "tp", "FPR": "fpr", "Precision": "precision"}.items():
        found = [float(row[label]) for row in rows]
        np.testing.assert_allclose(found, expected.tables["thresholds"][key], rtol=1e-13)


def test_copy_gives_what_a_spreadsheet_pastes(visit, report):
    page, _ = visit(report, permissions=["clipboard-read"])
    go_to(page, "Deciles").get_by_role("button", name="Copy").first.click()
    rows = csv.DictReader(io.StringIO(page.evaluate("navigator.clipboard.readText()")), delimiter="\t")
    assert [float(row["Gain"]) for row in rows] == pytest.approx(report.tables["bins"].gain.tolist(), 1e-13)


def test_downloaded_text_stays_text(visit):
    names = ["=1+1", 'a, "b"', "-5", "@SUM(1)", "é"]
    page, _ = visit(report_of(scored(500) | {"part": names * 100}, segment="part"))
    found = {text for row in downloaded(page, go_to(page, "Segments")) for text in row.values()}
    assert found >= {"'=1+1", 'a, "b"', "-5", "'@SUM(1)", "é"}


def test_a_chart_is_read_by_keyboard_and_compares_models_at_one_depth(visit):
    data = scored(2000)
    data["t"] = data["s"] + np.random.default_rng(1).normal(size=2000)
    report = report_of(data, score=["s", "t"], depth=0.21)
    page, events = visit(report)
    plot = page.get_by_role("application").first
    for key in ("Home", "PageUp", "PageUp", "ArrowRight", "ArrowRight", "ArrowLeft"):
        plot.press(key)
    while (share := float(re.search(r"([\d.]+)%", plot.get_by_role("status").inner_text())[1])) < 21:
        plot.press("ArrowRight")  # a marker is a step too
    assert share == 21
    text = plot.get_by_role("status").inner_text()
    for row in report.tables["chosen_depth"].itertuples():
        gain, cutoff = re.search(rf"\n{row.model}: (.*)%\n{row.model} >= (-?[\d.]*\d)", text).groups()
        assert float(gain) == pytest.approx(row.gain * 100, abs=0.051)
        assert np.mean(data[row.model] >= float(cutoff)) == pytest.approx(0.21, abs=0.006)
    plot.press("Escape")
    assert plot.get_by_role("status").inner_text() == ""
    assert events == []


def test_pointing_at_a_grouped_curve_names_the_group(visit):
    page, _ = visit(grouped({"young": (8, 2), "middle": (5, 75), "old": (0, 10)}))
    plot = page.get_by_role("application").first
    plot.hover(position={"x": plot.bounding_box()["width"] * 0.75, "y": 50})
    assert "middle" in plot.get_by_role("status").inner_text()


@pytest.mark.parametrize(
    ("name", "script"), [("priced", True), ("groups", False), ("compared", False), ("monitored", True)]
)
def test_on_a_phone_answers_and_charts_are_in_view(visit, name, script):
    """The table of groups has room to say whether each is selected, but not also what it earns."""
    page, _ = visit(name, 390, java_script_enabled=script)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    cut_off = page.evaluate(
        """() => [...document.querySelectorAll("th, svg")]
        .filter((each) => each.matches("svg, [aria-label=Groups] .answer")
            || /^(Gain|Verdict|Probability)$/.test(each.innerText)
            || (each.innerText === "Profit" && !each.closest("[aria-label=Groups]")))
        .filter((each) => each.getBoundingClientRect().right > 390 - 13)
        .map((each) => `${each.closest("[aria-label]").ariaLabel}: ${each.innerText}`)"""
    )
    assert cut_off == []


def test_on_a_phone_no_number_breaks_across_lines(visit):
    page, _ = visit(campaign(cost=2e5, value=3e6, population=5e9, currency="EUR")(), 390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.fill("[name=cost_per_contact]", "9e5")
    assert "-EUR" in page.inner_text("main")
    page.add_style_tag(content="p, dd { width: 0; overflow-wrap: normal }")  # every line breaks where it can
    broken = page.evaluate(
        """() => {
        const [walker, broken] = [document.createTreeWalker(document.querySelector("main"), 4), []];
        const number = /(\\B-(EUR\\s)?)?\\d[\\d,.]*%?/g;
        while (walker.nextNode()) for (const found of walker.currentNode.data.matchAll(number)) {
            if (walker.currentNode.parentElement.closest(".facts")) continue;  // such as the file's hash
            const range = new Range();
            range.setStart(walker.currentNode, found.index);
            range.setEnd(walker.currentNode, found.index + found[0].length);
            if (range.getClientRects().length > 1) broken.push(found[0]);
        }
        return broken;
    }"""
    )
    assert broken == []


def test_a_rule_is_never_shortened():
    name = "probability_of_a_response_within_ninety_days_from_the_gradient_boosted_model_of_march"
    data = scored(200)
    report = report_of({"y": data["y"], name: data["s"]}, score=name, cost=1, value=20)
    rule = first(report, "decision").rule
    assert rule.startswith(f"{name} >= ")
    assert f">{html.escape(rule)}<" in html_of(report)
