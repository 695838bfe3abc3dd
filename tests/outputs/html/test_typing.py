"""What is typed is used or marked wrong, and what is saved is accepted by the command."""

import re
import tomllib

import numpy as np
import pytest

import reportgen
from reportgen.options.settings import INPUT_CELLS
from tests.outputs.html.visiting import TYPE, readings, saved_inputs
from tests.support.samples import first, from_counts, report_of, scored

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


def test_a_second_target_is_marked(visit):
    page, events = visit(report_of(scored(500, decimals=1), action="review", min_precision=0.3))
    earlier, later = INPUT_CELLS["min_precision"], INPUT_CELLS["min_recall"]
    page.fill(f"[name={later}]", "80")
    assert wrong_fields(page) == [later]
    assert "Empty one of them" in page.get_by_role("alert").inner_text()
    assert page.locator(".save").is_disabled()
    page.fill(f"[name={earlier}]", "")
    assert wrong_fields(page) == []
    page.fill(f"[name={earlier}]", "50")
    assert (wrong_fields(page), events) == ([earlier], [])


def test_a_target_is_typed_in_per_cent_and_moves_the_tiles(visit):
    data = scored(500, decimals=1)
    page, _ = visit(report_of(data, action="review"))
    assert [understood(page, "min_recall", typed) for typed in ("150", "1.5", "80")] == [None, 0.015, 0.8]
    expected = first(report_of(data, action="review", min_recall=0.8), "decision")
    assert page.inner_text("[data-name=best_contacts]") == f"{expected.contacts:,.0f}"


def test_trying_a_share_shows_its_result_under_the_field_and_marks_the_charts(visit):
    data = from_counts((4, 60, 40), (3, 20, 80), (2, 2, 98), (1, 1, 99))
    page, events = visit(report_of(data, cost=2, value=30))
    page.fill("[name=chosen_depth]", "25")
    # The top 100 earn 60 x 30 - 200, and the top 200 earn 80 x 30 - 400.
    result, field = page.locator(".tried .result"), page.locator("[name=chosen_depth]").bounding_box()
    assert result.inner_text() == "Top 25%: 100 contacts, a profit of 1,600, which is 400 less than the best."
    assert 0 < result.bounding_box()["y"] - field["y"] < 70
    assert page.get_by_role("slider").input_value() == "25"
    tips = ["\n".join(readings(plot)) for plot in page.get_by_role("application").all()[:2]]
    assert re.search(r"The share you tried\n.*: 25.0%\n.*: 72.3%", tips[0])
    assert re.search(r"The share you tried\n.*: 25.0%\nProfit: 1,600", tips[1])
    page.get_by_role("slider").press("ArrowRight")
    assert result.inner_text().startswith("Top 26%: 104 contacts")
    page.get_by_role("slider").press("Home")
    assert (page.input_value("[name=chosen_depth]"), result.count(), events) == ("", 0, [])
    assert "The share you tried" not in "".join(readings(page.get_by_role("application").first))


@pytest.mark.parametrize(
    ("hold_back", "expected"),
    [
        (None, "50 contacts, for a profit of 500."),
        (0.2, "40 contacts, for a profit of 400."),
    ],
)
def test_on_a_list_a_typed_share_sets_the_cutoff(visit, tmp_path, hold_back, expected):
    """A score of 4 earns 16 a contact, and a 3 earns 4. So the top 50 earn 25 x 16 + 25 x 4."""
    data = from_counts((4, 60, 40), (3, 20, 80), (2, 2, 98), (1, 1, 99))
    (listed := tmp_path / "list.csv").write_text("s\n" + "4\n" * 25 + "3\n" * 175)
    page, events = visit(report_of(data, cost=2, value=30, contacts=listed, hold_back=hold_back))
    page.fill("[name=chosen_depth]", "25")
    assert page.inner_text(".tried .result") == f"This share now sets the cutoff on the list: {expected}"
    assert events == []
    labels = page.locator(".tiles").first.locator("dt").all_inner_texts()
    assert {"Positives reached (gain)", "Positives to expect"} <= set(labels)


def test_a_lender_tries_the_share_to_approve(visit):
    data = from_counts((4, 60, 40), (3, 20, 80), (2, 2, 98), (1, 1, 99))
    page, _ = visit(report_of(data, good_profit=1, bad_loss=10))
    page.fill("[name=chosen_depth]", "75")
    # The safest 300 earn 277 - 230, and the safest 200 earn 197 - 30.
    expected = "Safest 75%: 300 approved, a profit of 47, which is 120 less than the best."
    assert page.inner_text(".tried .result") == expected


def test_a_grade_is_saved_by_its_name(visit):
    data = {"g": ["A", "B", "C"], "bad": [1, 9, 30], "n": [300] * 3}
    options = {"score": "g", "order": "C,B,A", "positives": "bad", "total": "n"}
    page, _ = visit(reportgen.build(data, **options, threshold="B"))
    field = page.locator(f"[name={INPUT_CELLS['threshold']}]")
    field.fill("4")
    assert "from 1 for A to 3 for C" in page.get_by_role("alert").inner_text()
    field.fill("3")
    assert saved(page)["threshold"] == "C"
    assert page.inner_text(".headline") == reportgen.build(data, **options, threshold="C").headline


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
