"""A user's templates give a page that is wholly live or not at all, or an error that names the file."""

import pytest

from reportgen.errors import InputError
from reportgen.outputs.html.page import TEMPLATES
from tests.support.samples import report_of, scored

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.parametrize(
    ("copied", "stays_live"), [("page.css", True), ("blocks.html", False), ("table.html", False)]
)
def test_a_copy_without_the_marks_that_the_script_looks_for(visit, tmp_path, copied, stays_live):
    text = (TEMPLATES / copied).read_text(encoding="utf-8")
    (tmp_path / copied).write_text(text.replace("data-view", "data-other"), encoding="utf-8")
    report = report_of(scored(300, decimals=1), cost=1, value=20, templates=tmp_path)
    page, _ = visit(report)
    assert page.inner_text(".headline") == report.headline
    assert page.locator("svg").first.is_visible() and page.locator("table:visible").count()
    assert page.locator("[name=cost_per_contact]:enabled").count() == stays_live
    assert bool(page.locator("button:visible").count()) == stays_live


def test_a_copy_that_reads_what_is_no_longer_given_is_named(tmp_path):
    (tmp_path / "chart.svg").write_text("<svg>\n{{ drawing.hover | tojson }}</svg>")
    with pytest.raises(InputError, match=r"'chart.svg' cannot be used \(line 2\).* in a new copy"):
        report_of(scored(300), templates=tmp_path).to_html(tmp_path / "report.html")
