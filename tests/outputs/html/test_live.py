"""The page follows what is typed, and agrees with a fresh run."""

import re
import tomllib

import numpy as np
import pytest

from reportgen.options.settings import INPUT_CELLS
from reportgen.report.description import OUT_OF_DATE
from tests.outputs.html.visiting import (
    CONTENT,
    NAMED,
    SHADES,
    TYPE,
    assert_same_charts,
    charts_of,
    saved_inputs,
    without_caution,
)
from tests.support.gallery import DISTINCT
from tests.support.samples import first, from_counts, report_of, scored

pytestmark = pytest.mark.xdist_group("browser")
BASE_RATE = INPUT_CELLS["base_rate"]
PARTS = ("line", "bars", "dots", "band", "whiskers")


@pytest.mark.parametrize("report", [*DISTINCT, "many_groups"])
def test_the_script_draws_what_python_drew(visit, report):
    """After a refused entry is taken back, everything is drawn again from the script's own values."""
    page, events = visit(report)
    content, shades, named, charts = (*map(page.evaluate, (CONTENT, SHADES, NAMED)), charts_of(page))
    field = page.locator("#what-if input").first
    name, text = field.get_attribute("name"), field.input_value()
    page.evaluate("document.querySelectorAll('[data-part]').forEach((path) => path.setAttribute('d', ''))")
    page.evaluate("document.querySelectorAll('tbody').forEach((rows) => rows.replaceChildren())")
    page.evaluate(TYPE, {name: "no"})
    page.evaluate(TYPE, {name: text})
    assert events == []
    assert page.evaluate(CONTENT) == content
    for found, expected in zip(page.evaluate(SHADES), shades, strict=True):
        assert found == [expected[0], pytest.approx(expected[1], abs=1)]
    assert numbers(page.evaluate(NAMED)) == pytest.approx(numbers(named))
    assert_same_charts(charts_of(page), charts, PARTS)


def numbers(named):
    return {name: float(text) if re.fullmatch(r"-?[\d.e+-]+", text) else text for name, text in named.items()}


def priced(**options):
    return report_of(scored(2000, decimals=1), **{"cost": 2, "value": 30, **options})


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("budget", "lots"),
        ("budget", "1,2,3"),
        ("cost_per_contact", "-1"),
        ("capacity", "2.5"),
        ("population", "0"),
        (BASE_RATE, "100"),
        ("chosen_depth", "101%"),
        ("value_per_response", "1e999"),
    ],
)
def test_a_refused_entry_is_named_and_leaves_no_answer_standing(visit, name, typed):
    page, events = visit(priced(population=5000, base_rate=0.1))
    field = page.locator(f"[name={name}]")
    before, named = field.input_value(), page.evaluate(NAMED)
    field.fill(typed)
    label = page.locator(f"label:has([name={name}]) > span").first.inner_text()
    assert f"“{label}” cannot be “{typed}”" in page.get_by_role("alert").inner_text()
    assert label in page.locator(".refusal").inner_text()
    tiles = ".tiles:has([data-name=best_profit]) dd:visible"
    assert page.locator(f".headline:visible, {tiles}, td:visible").count() == 0
    assert page.evaluate(NAMED)["best_profit"] == ""
    assert page.locator(".save").is_disabled()
    field.fill(before)
    assert page.locator(".headline").is_visible()
    assert numbers(page.evaluate(NAMED)) == pytest.approx(numbers(named))
    assert events == []


def test_numbers_may_be_typed_as_people_write_them(visit):
    page, _ = visit(priced(currency="$", base_rate=0.1))
    page.evaluate(TYPE, {"cost_per_contact": "2,5", "budget": " $1,200 ", BASE_RATE: "7.5 %"})
    expected = first(priced(cost=2.5, budget=1200, base_rate=0.075), "decision")
    assert float(page.evaluate(NAMED)["best_profit"]) == pytest.approx(expected.profit)


def test_statistics_stay_as_they_were_run_and_say_so_until_the_edit_is_undone(visit):
    page, _ = visit(priced(base_rate=0.1))
    before = page.evaluate(CONTENT)
    assert OUT_OF_DATE not in str(before) and "Likely between" in page.locator(".tiles").first.inner_text()
    page.fill("[name=cost_per_contact]", "3")
    assert "Likely between" not in page.locator(".tiles").first.inner_text()
    assert page.evaluate(NAMED)["profit_expected"] == ""
    page.fill(f"[name={BASE_RATE}]", "20")
    after = page.evaluate(CONTENT)
    assert OUT_OF_DATE in str(after)
    assert [row for row in after if row[0] == "AUC"] == [row for row in before if row[0] == "AUC"] != []
    page.get_by_role("button", name="Reset").click()
    assert page.evaluate(CONTENT) == before


def test_a_bin_that_an_edit_fills_or_empties_comes_or_goes(visit):
    data = from_counts(*((9 - at, 20 - 2 * at, 1 + 6 * at) for at in range(9)))
    page, _ = visit(report_of(data, ties="keep", base_rate=0.5))
    table, lengths = page.locator("section:has(h2:text('Deciles')) tbody").first, set()
    for rate in (0.01, 0.2, 0.9):
        page.fill(f"[name={BASE_RATE}]", f"{rate:.0%}")
        depths = report_of(data, ties="keep", base_rate=rate).tables["bins"].depth
        rows = table.locator("tr").all_inner_texts()
        assert [f"\t{depth:.1%}\t" in row for row, depth in zip(rows, depths, strict=True)] == [True] * len(
            rows
        )
        lengths.add(len(rows))
    assert len(lengths) > 1


def test_the_answer_stays_in_view_while_typing_far_from_it(visit):
    page, _ = visit(priced(), 390)
    page.get_by_role("link", name="What if?").click()
    page.fill("[name=cost_per_contact]", "4")
    page.wait_for_function("() => getComputedStyle(document.querySelector('.echo')).opacity === '1'")
    assert page.inner_text(".echo") == without_caution(priced(cost=4).headline)
    assert 0 < page.locator(".echo").bounding_box()["y"] < 50


def test_saved_inputs_give_the_same_answer_in_a_new_run(visit, tmp_path):
    data = scored(2000, decimals=1)
    data['t "2"'] = np.round(data["s"] + np.random.default_rng(1).normal(size=2000), 1)
    models = {"score": ["s", 't "2"']}
    page, _ = visit(report_of(data, **models, cost=1, value=5, budget=100))
    page.select_option("[name=chosen_model]", 't "2"')
    page.evaluate(TYPE, {"value_per_response": "12.5", "budget": "", "capacity": "300", "chosen_depth": "7%"})
    download, path = saved_inputs(page), tmp_path / "inputs.toml"
    download.save_as(path)
    assert download.suggested_filename == "gain-and-lift-report-inputs.toml"
    saved = tomllib.loads(path.read_text(encoding="utf-8"))
    assert {"model": 't "2"', "value": 12.5, "depth": 0.07}.items() <= saved.items()
    assert set(saved) <= {*INPUT_CELLS, "action"} - {"budget"}
    assert report_of(data, **models, settings=path).headline == page.inner_text(".headline")
