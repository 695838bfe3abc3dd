"""What the page shows, in a real browser."""

import email
import email.policy
import re

import numpy as np
import pytest

from reportgen.outputs.mail import draft_bytes
from tests.outputs.html.visiting import CONTENT, html_of
from tests.support.gallery import campaign
from tests.support.programs import NODE_MODULES, missing
from tests.support.samples import grouped, report_of, scored

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.parametrize(
    ("name", "width", "scheme"),
    [
        *((name, 375, "dark") for name in ("priced", "compared", "uplift", "nasty_groups", "nasty_scores")),
        *((name, 1280, "light") for name in ("priced", "noise", "monitored")),
    ],
)
def test_no_error_request_sideways_scroll_or_barrier(visit, name, width, scheme):
    axe = NODE_MODULES / "axe-core" / "axe.min.js"
    if not axe.is_file():
        missing("axe-core")
    page, events = visit(name, width, color_scheme=scheme)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("script").count() == 1
    assert events == []
    page.evaluate(axe.read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"][:200]) for each in serious] == []


@pytest.mark.parametrize("width", [390, 1280])
def test_the_first_screen_has_the_answer_and_the_prices(visit, width):
    page, _ = visit("priced", width)
    for selector in (".headline", ".tiles", "[name=cost_per_contact]", "[name=budget]", "nav"):
        box = page.locator(selector).first.bounding_box()
        assert box["y"] + box["height"] <= 800


@pytest.mark.parametrize("name", ["scored", "priced", "groups", "pooled", "approve", "review", "uplift"])
def test_a_laptop_shows_the_answer_the_inputs_and_both_charts_at_once(visit, name):
    page, _ = visit(name, 1366)
    charts = page.locator("figure:visible").all()[:2]
    for each in (page.locator(".headline"), *page.locator("#what-if [name]").all(), *charts):
        box = each.bounding_box()
        assert box["y"] + box["height"] <= 768


@pytest.mark.parametrize(("accent", "is_kept"), [("#C8102E", False), ("#FF6200", False), ("#007A33", True)])
def test_a_red_accent_does_not_shade_good_figures(visit, accent, is_kept):
    data = scored(900) | {"month": np.repeat(["2026-01", "2026-02", "2026-03"], 300)}
    page, _ = visit(report_of(data, period="month", cost=1, value=20, accent=accent))
    for selector in (".hot[style]", ".bar", ".tiles div", "tr:has(mark)"):
        background = page.locator(selector).first.evaluate(
            "(each) => getComputedStyle(each).backgroundImage + getComputedStyle(each).backgroundColor"
        )
        red, green, blue = map(float, re.search(r"srgb (\S+) (\S+) ([\d.]+)", background).groups())
        assert max(red, green, blue) == (green if is_kept else blue) > red, selector


def test_a_red_accent_does_not_colour_the_tiles_of_the_mail():
    report = report_of(scored(300), cost=1, value=20, accent="#C8102E")
    draft = email.message_from_bytes(draft_bytes(report.description, [], {}), policy=email.policy.default)
    tiles = re.findall(
        r"background:#(\w{6});border-right.*?21px;color:#(\w{6})", draft.get_body(["html"]).get_content()
    )
    assert len(tiles) >= 4
    assert all(red < blue for tile in tiles for red, _, blue in map(bytes.fromhex, tile))


def test_a_printed_table_repeats_its_header_but_not_its_total(visit):
    """A browser prints a header group and a footer group on every page, and a row group once."""
    page, _ = visit("priced")
    page.emulate_media(media="print")
    kinds = [
        page.locator(part).first.evaluate("(it) => getComputedStyle(it).display")
        for part in ("thead", "tfoot")
    ]
    page.emulate_media(media="null")
    assert kinds == ["table-header-group", "table-row-group"]


def test_warnings_come_before_the_chart(visit):
    page, _ = visit("noise", 375)
    warning, chart = page.locator(".warning:visible").last, page.locator("svg").first
    assert warning.bounding_box()["y"] < chart.bounding_box()["y"]


def test_without_script_the_page_is_complete_and_says_where_to_type(visit):
    page, _ = visit("compared")
    with_script = page.evaluate(CONTENT)
    assert not page.get_by_text("of the workbook, or open").is_visible()
    page, _ = visit("compared", java_script_enabled=False)
    assert page.evaluate(CONTENT) == with_script
    assert page.get_by_text("of the workbook, or open").is_visible()
    assert page.locator("[name=cost_per_contact]").input_value() == "2"
    assert page.locator("button:visible, input:enabled:visible, select:enabled:visible").count() == 0


def test_the_page_has_the_numbers_of_the_tables():
    report = campaign()()
    body = html_of(report).split("<h2>Deciles</h2>")[1].split("</thead>")[1].split("<tfoot>")[0]
    shown = [re.findall(r">([\d.,]+%?)", row) for row in body.split("<tr>")[1:]]
    for texts, values in zip(shown, report.tables["bins"].iloc[:, :10].to_numpy(), strict=True):
        for text, value in zip(texts, values, strict=True):
            digits = text.rstrip("%").replace(",", "")
            half_a_digit = 0.5001 * 10.0 ** -len(digits.partition(".")[2])
            assert float(digits) == pytest.approx(value * (100 if "%" in text else 1), abs=half_a_digit)


def test_the_plain_page_is_small_and_no_one_model_page_is_large():
    data = scored(300_000)
    data |= {"s": 1 / (1 + np.exp(-data["s"])), "a": data["y"] * 12_345.6}
    long = report_of(data, bins=1000, max_thresholds=10_000, cost=1, value=20, amount="a")
    groups = grouped({f"{at} {'x' * 30}": (at % 17, at % 23) for at in range(5000)}, cost=1, value=2)
    days = np.datetime64("2026-01-01") + (np.arange(300_000) % 397).astype("timedelta64[D]")
    data |= {"day": days, "part": np.arange(300_000) % 199}
    parts = report_of(data, period="day", period_unit="day", segment="part", cost=1, value=20)
    assert len(html_of(report_of(data, cost=1, value=20)).encode()) < 300_000
    assert max(len(html_of(report).encode()) for report in (long, groups, parts)) < 1_000_000
