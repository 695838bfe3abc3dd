"""The docs' commands and code run, and their reference tables are whole."""

import io
import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from reportgen import describe
from reportgen.core.tally import NotKeptError
from reportgen.options.parsing import CODES, flag_of
from reportgen.options.settings import OPTIONS
from tests.support.gallery import GALLERY, campaign, example
from tests.support.programs import ROOT
from tests.support.samples import EXAMPLES, column, report_of, scored

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# test_manual.py runs these, and checks what they quote.
TEACHING = [ROOT / "README.md", ROOT / "docs" / "tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
REFERENCE = [page for page in PAGES if page not in TEACHING]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks_of(text):
    """Blocks marked `console` install things or need a real shell, and are not run here."""
    return re.findall(r"(?ms)^```(sh|python|toml)\n(.*?)^```", text)


@pytest.mark.parametrize(
    "page", [page for page in REFERENCE if blocks_of(page.read_text("utf-8"))], ids=name_of
)
def test_commands_and_code_run(page, run):
    shutil.copytree(EXAMPLES, "examples")
    names = {}
    for language, code in blocks_of(page.read_text(encoding="utf-8")):
        if language == "toml":
            Path("report.toml").write_text(code)
        elif language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                if words := shlex.split(line):
                    result = run(*words[1:])
                    assert (words[0], result.exit_code) == ("reportgen", 0), result.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|<img src=")(?!http)([^)#"]+)', page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_copies_of_the_options_are_up_to_date():
    for path, updated in runpy.run_path(ROOT / "docs" / "copy_options.py")["COPIES"].items():
        text = path.read_text(encoding="utf-8")
        assert text == updated(text), "Run: python docs/copy_options.py"


def test_every_option_and_finding_is_documented():
    flags = re.findall(r"(?m)^\| `(--[a-z-]+)", text_of("options.md").split("## What goes")[0])
    assert flags == [flag_of(name) for name in OPTIONS]
    assert tuple(re.findall(r"(?m)^\| `(\w+)` \| (?:warning|note|either)", text_of("method.md"))) == CODES


def test_every_documented_column_exists():
    names = "priced groups found list compared monitored checked grades classes uplift"
    names += " groups_by_amount found_by_uplift"
    approving = campaign(segment="region", good_profit=1, bad_loss=5)
    every_arm = example("mailing", label="bought", amount="revenue", treatment="arm", control="none")
    columns = {}
    for build in (*map(GALLERY.get, names.split()), approving, every_arm):
        for table, frame in build().tables.items():
            columns.setdefault(table, set()).update(frame.columns)
    documented = dict(
        re.findall(r"(?m)^\| `(\w+)` \|[^|]*\|(.*)\|$", text_of("python.md").split("## Tables")[1])
    )
    assert documented.keys() == columns.keys()
    for table, text in documented.items():
        assert set(", ".join(re.findall("`(.*?)`", text)).split(", ")) - {"summary"} <= columns[table]


def test_the_example_analysis_is_exact_in_every_output_or_fails(monkeypatch):
    names, others = {}, describe.FEATURES
    exec(blocks_of(text_of("architecture.md"))[0][1], names)
    monkeypatch.setattr(
        describe, "FEATURES", (*others, describe.Feature(names["analyse"], needs=names["needs"]))
    )
    data, file = scored(20_000), io.BytesIO()
    report = report_of(data, max_thresholds=50)
    report.to_excel(file)
    found = data["y"][np.argsort(-data["s"])].cumsum()
    assert column(report, "effort", "contacts") == [(found < 0.9 * found[-1]).sum() + 1]
    assert "INDEX(step_selected," in openpyxl.load_workbook(file)["Effort"]["B4"].value
    assert "Contacts to reach 90%" in report.to_html()

    monkeypatch.setattr(describe, "FEATURES", (*others, describe.Feature(names["analyse"])))
    with pytest.raises(NotKeptError):
        report_of(data, max_thresholds=50)


def test_the_grouped_example_is_as_described():
    groups = GALLERY["groups"]().tables["groups"].set_index(["educated", "employed", "married"])
    assert (groups.rows.sum(), groups.positives.sum()) == (1000, 100)
    assert groups.loc[("1", "1", "1"), ["positives", "negatives", "probability"]].round(3).tolist() == [
        2,
        300,
        0.007,
    ]
