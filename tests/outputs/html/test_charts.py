"""Tooltips and legends."""

import re
from dataclasses import replace

import numpy as np
import pytest

from reportgen.formulas.cells import Entry
from reportgen.formulas.expression import Constant, Typed
from reportgen.formulas.formats import PERCENT, WHOLE_PERCENT
from reportgen.report.blocks import Axis, Chart, Series
from tests.outputs.html.visiting import page_with, readings, typed_cell
from tests.support.samples import first, from_counts, report_of, scored

pytestmark = pytest.mark.xdist_group("browser")
SHARE = typed_cell("depth", PERCENT, Entry("Type a share.", most=1))
GRID = np.linspace(0, 1, 11)
CURVE = Series("Gain", Typed(GRID), Typed(GRID / 2))


def chart_page(*series):
    axes = Axis("Approved", WHOLE_PERCENT, 0, 1), Axis("Reached", WHOLE_PERCENT, 0, 1)
    return page_with([SHARE], Chart("Chart", "A chart.", *axes, series))


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (390, 400)])
def test_a_tooltip_is_in_the_window_and_never_covers_its_chart(visit, width, height):
    page, _ = visit("priced", width)
    page.set_viewport_size({"width": width, "height": height})
    plot = page.get_by_role("application").first
    for edge in ("start", "end"):
        plot.locator("..").evaluate(f"(figure) => figure.scrollIntoView({{block: '{edge}'}})")
        plot.hover()
        tip, chart = plot.get_by_role("status").bounding_box(), plot.locator("svg").bounding_box()
        assert tip["height"] > 20 and 0 <= tip["y"] <= height - tip["height"]
        assert tip["y"] >= chart["y"] + chart["height"] or tip["y"] + tip["height"] <= chart["y"]


def test_a_tooltip_moves_by_thresholds_while_x_falls(visit):
    texts = Typed(["", *["a: TP 1, FP 2"] * 3, *["b: TP 3, FP 9"] * 7])
    page, _ = visit(html=chart_page(replace(CURVE, x=Typed(1 - GRID), hover=texts)))
    assert readings(page.get_by_role("application")) == [
        "Approved: 0.0%\nGain: 50.0%\nb: TP 3, FP 9",
        "Approved: 70.0%\nGain: 15.0%\na: TP 1, FP 2",
        "Approved: 100.0%\nGain: 0.0%",
    ]


def test_a_marker_is_read_in_the_words_of_the_axes(visit):
    thresholds = Series("Thresholds", Typed([0.25, 1]), Typed([0.125, 0.5]), "point", hover=Typed(["a", "b"]))
    cutoff = Series("The cutoff", Constant(0.5), Constant(0.25), "point", hover=Constant("s >= 3"))
    page, _ = visit(html=chart_page(CURVE, thresholds, cutoff))
    assert readings(page.get_by_role("application")) == [
        "Approved: 25.0%\nReached: 12.5%\na",
        "The cutoff\nApproved: 50.0%\nReached: 25.0%\ns >= 3",
        "Approved: 100.0%\nReached: 50.0%\nb",
    ]


def test_the_widest_gap_is_the_ks(visit):
    report = report_of(scored(500, decimals=0))
    page, _ = visit(report)
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    lines = "\n".join(readings(page.locator(".plot[data-title=KS]"))).split("\n")
    assert {line for line in lines if "gap" in line} == {f"Widest gap: {first(report, 'summary').ks:.1%}"}


@pytest.mark.parametrize(("direction", "sign"), [("high", ">="), ("low", "<=")])
def test_every_tooltip_names_the_rule_that_selects_its_rows(visit, direction, sign):
    scores = (3, 2, 1) if direction == "high" else (1, 2, 3)
    data = from_counts(*zip(scores, (60, 20, 5), (40, 80, 95), strict=True))
    page, _ = visit(report_of(data, direction=direction, cost=2, value=30))
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    counts = dict(zip(map(str, scores), (("60", "40"), ("80", "120"), ("85", "215")), strict=True))
    gain, lift = "Positives reached (gain)", "How much better than random (lift)"
    for title in (gain, lift, "Profit", "ROC", "Precision and recall", "KS"):
        text = "\n".join(readings(page.locator(f".plot[data-title='{title}']:visible").first))
        assert set(re.findall(r"[<>]=?", text)) == {sign}, title
        named = re.findall(r"[<>]= (\d)\D+TP (\d+), FP (\d+)", text)
        assert {score: (tp, fp) for score, tp, fp in named} == counts, title


def test_a_series_without_a_point_is_left_out_until_it_has_one(visit):
    page, events = visit(html=chart_page(CURVE, Series("Your share", SHARE, SHARE / 2, "point")))
    entry, dot = page.get_by_text("Your share"), page.locator("[data-series='Your share'] path")
    for typed in (None, "30", ""):
        if typed is not None:
            page.fill("[name=chosen_depth]", typed)
        assert entry.is_visible() == bool(dot.get_attribute("d")) == bool(typed)
    assert events == []
