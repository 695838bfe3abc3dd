"""Typing on a page, and reading what it then shows."""

import functools
import io
import re
from dataclasses import replace

import numpy as np

from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Typed
from reportgen.options.settings import INPUT_CELLS
from reportgen.outputs.html.page import page_text
from reportgen.report.blocks import WORKBOOK, Charts, Figures, Sentence
from reportgen.report.description import Section
from tests.support.gallery import built
from tests.support.samples import report_of, scored

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

# Every sentence, figure and table row that is not hidden, folded or not.
CONTENT = """() => [...document.querySelectorAll("main :is(p, dl > div, tr, h3)")]
    .filter((each) => !each.closest("[hidden], #what-if, .buttons") && each.textContent.trim())
    .map((each) => each.matches("p, h3") ? [each.textContent.trim()] : [...each.children].map((cell) =>
        cell.textContent.trim()))"""
SHADES = """() => [...document.querySelectorAll("td")]
    .map((cell) => [cell.className, Number(cell.style.getPropertyValue("--strength"))])"""
NAMED = """() => Object.fromEntries([...document.querySelectorAll("[data-name]")]
    .map((each) => [each.dataset.name, each.dataset.value]))"""
TYPE = """(typed) => Object.entries(typed).forEach(([name, text]) => {
    const field = document.querySelector(`[name=${name}]`);
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
})"""
_CHARTS = """() => [...document.querySelectorAll(".plot")].filter((plot) => !plot.closest("[hidden]"))
    .map((plot) => ({
        title: plot.dataset.title,
        ticks: [...plot.querySelectorAll(".x-ticks text, .y-ticks text")].map((tick) => tick.textContent),
        grid: plot.querySelector(".grid").getAttribute("d"),
        paths: [...plot.querySelectorAll("[data-part]")]
            .map((path) => [path.dataset.part, path.getAttribute("d")]),
    }))"""


def html_of(report):
    file = io.BytesIO()
    report.to_html(file)
    return file.getvalue().decode()


@functools.cache
def gallery_page(name):
    return html_of(built(name))


def typed_cell(option, format, entry, value=np.nan):
    return Cell(option, Typed(value), format, entry=entry, name=INPUT_CELLS[option])


def page_with(cells, *charts):
    """A page that has only a headline, these input cells and these charts."""
    blocks = (
        Sentence(Constant("Headline"), "headline"),
        Figures(tuple(cells), media=WORKBOOK),
        Charts(charts),
    )
    section = Section("Summary", "Report", "", blocks)
    return page_text(replace(report_of(scored(50)).description, sections=(section,)))


def saved_inputs(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save inputs").click()
    return download.value


def readings(plot):
    """Every tooltip that the arrow keys reach, from left to right."""
    plot.press("Home")
    texts = []
    while (text := plot.get_by_role("status").inner_text()) not in texts[-1:]:
        texts.append(text)
        plot.press("ArrowRight")
    return texts


def without_caution(text):
    """The figure to plan on is a statistic. A fresh run has its own, and an edit leaves none."""
    return re.sub(r"( at this data's rates)?\. Plan on .*? was luck\.", ".", text)


def charts_of(page):
    return page.evaluate(_CHARTS)


def assert_same_charts(found, expected, parts):
    """The same ticks, and marks within a pixel and a half of each other, in a frame of the same width."""
    assert [(each["title"], each["ticks"]) for each in found] == [
        (each["title"], each["ticks"]) for each in expected
    ]
    for one, other in zip(found, expected, strict=True):
        paths = [[path for part, path in chart["paths"] if part in parts] for chart in (one, other)]
        for path, other_path in zip(*paths, strict=True):
            points, others = _corners(path, one["grid"]), _corners(other_path, other["grid"])
            assert bool(len(points)) == bool(len(others)), one["title"]
            if len(points):
                gaps = np.abs(points[:, None] - others[None]).max(axis=2)
                assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1.5, one["title"]


def _corners(path, grid):
    left, _, right = map(float, re.findall(r"[\d.]+", grid)[:3])
    pairs = re.findall(r"([\d.]+),([\d.]+)", path) or re.findall(r"M([\d.]+) ([\d.]+)", path)
    pairs += re.findall(r"M([\d.]+) [\d.]+V([\d.]+)", path)
    return (np.array(pairs, dtype=float).reshape(-1, 2) - [left, 0]) * [380 / (right - left), 1]
