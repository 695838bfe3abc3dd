"""Templates that were copied from 0.1.0 still give a page, and it is wholly live or not at all."""

import shutil

import pytest

from tests.support.programs import ROOT
from tests.support.samples import report_of, scored

pytestmark = pytest.mark.xdist_group("browser")
STORED = ROOT / "tests" / "stored" / "templates-1"


@pytest.mark.parametrize(
    ("copied", "stays_live"),
    [
        ("page.css", True),
        ("page.js", True),
        ("page.html", False),
        ("blocks.html", False),
        ("table.html", False),
        ("chart.svg", False),
        ("*", False),
    ],
)
def test_a_copy_from_the_first_release(visit, tmp_path, copied, stays_live):
    for path in STORED.glob(copied):
        shutil.copy(path, tmp_path)
    report = report_of(scored(300, decimals=1), cost=1, value=20, templates=tmp_path)
    page, _ = visit(report)
    assert page.inner_text(".headline") == report.headline
    assert page.locator("svg").first.is_visible() and page.locator("table").first.is_visible()
    assert page.locator("[name=cost_per_contact]:enabled").count() == stays_live
    assert bool(page.locator("button:visible").count()) == stays_live
