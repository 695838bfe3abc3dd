"""The page in a real browser."""

import io
import re

import numpy as np
import pytest

from tests.support.gallery import GALLERY, campaign
from tests.support.programs import NODE_MODULES, library, missing, program
from tests.support.samples import grouped, report_of, scored

pytestmark = pytest.mark.xdist_group("browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
SHOWN = ["priced", "noise", "compared", "monitored", "uplift", "nasty_groups", "nasty_scores"]


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    chromium = program("Chromium", "chromium", "chromium-browser", "google-chrome")
    folder = tmp_path_factory.mktemp("pages")
    with library("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)

        def open_page(name, width=1280, **context):
            path = folder / f"{name}.html"
            if not path.exists():
                GALLERY[name]().to_html(path)
            for earlier in browser.contexts:
                earlier.close()
            page, events = browser.new_page(viewport={"width": width, "height": 800}, **context), []
            for kind in ("console", "pageerror", "dialog"):
                page.on(kind, lambda event: events.append(str(event)))
            page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
            page.goto(path.as_uri())
            return page, events

        yield open_page
        browser.close()


@pytest.mark.parametrize(("width", "scheme"), [(375, "dark"), (1280, "light")])
@pytest.mark.parametrize("name", SHOWN)
def test_no_error_request_sideways_scroll_or_barrier(visit, name, width, scheme):
    axe = NODE_MODULES / "axe-core" / "axe.min.js"
    if not axe.is_file():
        missing("axe-core")
    page, events = visit(name, width, color_scheme=scheme)
    page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("script").count() == 1
    assert events == []
    page.evaluate(axe.read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"][:200]) for each in serious] == []


@pytest.mark.parametrize("width", [375, 1280])
def test_the_first_screen_has_the_answer_and_the_gain_chart(visit, width):
    page, _ = visit("priced", width)
    for part in (
        page.locator(".headline"),
        page.get_by_text("The base rate is").first,
        page.locator("svg").first,
    ):
        box = part.bounding_box()
        assert box["y"] + box["height"] <= 800


def test_warnings_come_before_the_chart(visit):
    page, _ = visit("noise", 375)
    assert page.locator(".warning").last.bounding_box()["y"] < page.locator("svg").first.bounding_box()["y"]


def test_hover_and_slider(visit):
    page, events = visit("scored")
    page.locator("svg").first.hover()
    assert re.fullmatch(r"\d+\.0%\nGain: \d+\.\d%", page.locator(".tip").first.inner_text())
    page.locator(".explorer input").fill("30")
    gain = GALLERY["scored"]().tables["bins"].gain[2]
    assert page.locator(".explorer dd").all_inner_texts()[::4] == ["30%", f"{gain:.1%}"]
    assert events == []


def test_without_script_only_the_slider_is_missing(visit):
    page, _ = visit("priced")
    page.evaluate("document.querySelector('.explorer').remove()")
    with_script = page.locator("main").inner_text()
    page, _ = visit("priced", java_script_enabled=False)
    assert page.locator("main").inner_text() == with_script


def html_of(report):
    file = io.BytesIO()
    report.to_html(file)
    return file.getvalue().decode()


def test_the_page_has_the_numbers_of_the_tables():
    report = campaign()()
    body = html_of(report).split("<h2>Deciles</h2>")[1].split("</thead>")[1].split("<tfoot>")[0]
    shown = [re.findall(r">([\d.,]+%?)", row) for row in body.split("<tr>")[1:]]
    for texts, values in zip(shown, report.tables["bins"].iloc[:, :10].to_numpy(), strict=True):
        for text, value in zip(texts, values, strict=True):
            digits = text.rstrip("%").replace(",", "")
            half_a_digit = 0.5001 * 10.0 ** -len(digits.partition(".")[2])
            assert float(digits) == pytest.approx(value * (100 if "%" in text else 1), abs=half_a_digit)


def test_a_one_model_page_stays_small_at_any_size():
    data = scored(300_000)
    data |= {"s": 1 / (1 + np.exp(-data["s"])), "a": data["y"] * 12_345.6}
    long = report_of(data, bins=1000, max_thresholds=10_000, cost=1, value=20, amount="a")
    groups = grouped({f"{at} {'x' * 300}": (at % 17, at % 23) for at in range(5000)}, cost=1, value=2)
    days = np.datetime64("2026-01-01") + (np.arange(300_000) % 397).astype("timedelta64[D]")
    data |= {"day": days, "part": np.arange(300_000) % 199}
    parts = report_of(data, period="day", period_unit="day", segment="part", cost=1, value=20)
    assert max(len(html_of(report).encode()) for report in (long, groups, parts)) < 200_000
