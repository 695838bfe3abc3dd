"""What is typed is used or marked wrong, and what is saved is accepted by the command."""

import tomllib
from dataclasses import replace

import numpy as np
import pytest

import reportgen
from reportgen.formulas.cells import Entry
from reportgen.formulas.formats import PERCENT, PRECISE
from reportgen.options.settings import INPUT_CELLS
from tests.page.visiting import TYPE, page_with, saved_inputs, typed_cell
from tests.support.samples import report_of, scored

pytestmark = pytest.mark.xdist_group("browser")


def priced(**options):
    return report_of(scored(500, decimals=1), cost=2, value=30, **options)


def saved(page):
    return tomllib.loads(saved_inputs(page).path().read_text(encoding="utf-8"))


def wrong_fields(page):
    return page.locator("[aria-invalid=true]").evaluate_all("(all) => all.map((each) => each.name)")


def understood(page, option, typed):
    """The number that Save writes, or None if the field is marked wrong."""
    page.evaluate(TYPE, {INPUT_CELLS[option]: typed})
    page.wait_for_timeout(110)  # Chromium drops downloads beyond ten a second
    return None if wrong_fields(page) == [INPUT_CELLS[option]] else saved(page)[option]


def test_a_share_is_typed_in_per_cent(visit):
    page, _ = visit(priced(depth=0.125))
    assert page.input_value("[name=chosen_depth]") == "12.5"
    assert page.locator("label:has([name=chosen_depth]) .unit").inner_text() == "%"
    shares = {"80": 0.8, "1.5": 0.015, "1,1": 0.011, "0.3": 0.003, "30 %": 0.3, "100": 1, "4.000": 0.04}
    shares |= {"150": None, "-5": None, "$5": None, "5%%": None, "%": None}
    assert {typed: understood(page, "depth", typed) for typed in shares} == shares


def test_an_amount_is_read_as_people_write_it(visit):
    page, _ = visit(priced())
    amounts = dict.fromkeys(("4 000", "4\u202f000", "4'000", "4,000", "$4000", "4 000 €", "4.000,00"), 4000)
    amounts |= {"1.234.567": 1234567, "1 234,5": 1234.5, "1,234.5": 1234.5, "0.125": 0.125, "1.1250": 1.125}
    amounts |= dict.fromkeys(("4.000", "$4.000", "12.500", "40 00", "1,234,5", "4k", "40%", "$", "$4€"))
    assert {typed: understood(page, "budget", typed) for typed in amounts} == amounts
    page.fill("[name=budget]", "4.000")
    assert "Type 4000 or 4." in page.get_by_role("alert").inner_text()
    page.fill("[name=budget]", "")
    assert understood(page, "capacity", "$40") is None


def test_another_currency_is_not_taken_for_that_of_the_report(visit):
    page, _ = visit(priced(currency="EUR"))
    amounts = {"EUR 40": 40, "€41": 41, "42 EUR": 42, "$43": None, "USD 44": None}
    assert {typed: understood(page, "budget", typed) for typed in amounts} == amounts


def test_a_budget_without_a_cost_is_marked(visit):
    page, _ = visit(priced(budget=100))
    page.fill("[name=cost_per_contact]", "")
    assert wrong_fields(page) == ["budget"]
    assert "only works with “Cost per contact”" in page.get_by_role("alert").inner_text()
    assert page.locator(".save").is_disabled()


def test_an_entry_without_effect_says_so(visit):
    page, _ = visit(report_of(scored(500, decimals=1)))
    notice = page.locator(".no-effect")
    page.fill("[name=cost_per_contact]", "2")
    assert notice.inner_text().startswith("That number does not change the answer.")
    assert notice.inner_text().endswith("is still empty.")
    page.fill("[name=value_per_response]", "30")
    assert not notice.is_visible()
    page.fill("[name=capacity]", "9999")
    assert notice.inner_text() == "That number does not change the answer."
    page.get_by_role("button", name="Reset").click()
    assert not notice.is_visible()


def test_the_second_field_of_a_group_is_marked(visit):
    entry = Entry("Type a share.", most=1)
    object.__setattr__(entry, "group", "target")
    cells = [typed_cell("base_rate", PERCENT, entry), typed_cell("population", PRECISE, entry, 0.5)]
    page, events = visit(html=page_with(cells))
    earlier, later = cells[1].name, cells[0].name
    page.fill(f"[name={later}]", "80")
    assert wrong_fields(page) == [later]
    assert "Empty one of them" in page.get_by_role("alert").inner_text()
    assert page.locator(".save").is_disabled()
    page.fill(f"[name={earlier}]", "")
    assert wrong_fields(page) == []
    page.fill(f"[name={earlier}]", "0.5")
    assert (wrong_fields(page), events) == ([earlier], [])


def test_the_result_of_a_share_stands_under_its_field(visit):
    depth = typed_cell("depth", PERCENT, Entry("Type a share.", most=1))
    holder = typed_cell("capacity", PRECISE, Entry("Type a number."), 200)
    depth = replace(depth, note=PRECISE.spell(holder * 2))
    page, _ = visit(html=page_with([holder, depth]))
    page.get_by_role("slider").press("ArrowRight")
    assert page.input_value("[name=chosen_depth]") == "1"
    page.evaluate(TYPE, {"capacity": "21", "chosen_depth": "25"})
    assert page.get_by_role("slider").input_value() == "25"
    result, field = page.locator(".tried .result"), page.locator("[name=chosen_depth]").bounding_box()
    assert result.inner_text() == "42.0000"
    assert 0 < result.bounding_box()["y"] - field["y"] < 70
    page.get_by_role("slider").press("Home")
    assert (page.input_value("[name=chosen_depth]"), result.count()) == ("", 0)


def test_a_grade_is_saved_by_its_name(visit, monkeypatch):
    data = {"g": ["A", "B", "C"], "bad": [1, 9, 30], "n": [300] * 3}
    report = reportgen.build(data, score="g", order="C,B,A", positives="bad", total="n", threshold="B")
    monkeypatch.setattr("reportgen.outputs.html.form.OPTION_OF_CELL", {"capacity": "threshold"})
    page, _ = visit(report)
    page.fill("[name=capacity]", "4")
    assert "from 1 for A to 3 for C" in page.get_by_role("alert").inner_text()
    page.fill("[name=capacity]", "3")
    assert saved(page)["threshold"] == "C"


def test_save_says_what_the_file_is_for_and_keeps_the_action(visit):
    data = scored(500, decimals=1)
    page, _ = visit(report_of(data, good_profit=1, bad_loss=5))
    page.evaluate(TYPE, {"good_profit": "", "bad_loss": "", "capacity": "50"})
    path = saved_inputs(page).path()
    assert "gain-and-lift-report-inputs.toml. Send that file to whoever" in page.inner_text(".hint")
    assert "leave these options out of it: --good-profit --bad-loss" in path.read_text(encoding="utf-8")
    assert report_of(data, settings=path).headline == page.inner_text(".headline")


@pytest.mark.parametrize(
    "options", [{"cost": 1}, {"action": "review"}, {"action": "approve"}, {"score": ["s", "t"], "cost": 1}]
)
def test_the_command_accepts_whatever_can_be_saved(visit, options):
    data, random = scored(200, decimals=1), np.random.default_rng(0)
    data["t"] = np.round(data["s"] + random.normal(size=200))
    page, events = visit(report_of(data, **options))
    options = {name: value for name, value in options.items() if name != "cost"}
    for field in page.locator("#what-if input[name]").all():
        for typed in ("", "0", "1.5", "80", "150"):
            field.fill(typed)
            if page.locator(".save").is_enabled():
                page.wait_for_timeout(110)
                report_of(data, **options, settings=saved_inputs(page).path())
        field.fill("")
    assert events == []
