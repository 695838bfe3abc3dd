"""Options from TOML, and from a workbook that came back edited."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest

from reportgen.errors import InputError
from reportgen.pipeline import settings_from
from tests.support import office
from tests.support.programs import ROOT
from tests.support.samples import EXAMPLES, grouped

STORED = ROOT / "tests" / "stored"


def test_stored_toml_still_reads_and_the_command_line_wins(run):
    Path("monthly").mkdir()
    shutil.copy(STORED / "settings-1.toml", "monthly/report.toml")
    result = run(EXAMPLES / "campaign.csv", "--settings", "monthly/report.toml", "--cost", 3, "--json")
    tables = json.loads(result.stdout)["tables"]
    decision = tables["decision"][0]
    assert decision["profit"] == decision["positives"] * 30.5 - decision["contacts"] * 3
    assert [row["depth"] for row in tables["chosen_depth"]] == [0.25, 0.25]
    assert Path("monthly/reports/monthly.xlsx").is_file()


def test_a_stored_workbook_still_reads():
    """Made by the first release, then typed in, and saved by LibreOffice."""
    settings = settings_from({"settings": STORED / "returned-1.xlsx"})
    assert (settings.cost, settings.value, settings.budget, settings.capacity) == (1.5, 20, 900, 500)
    assert (settings.population, settings.base_rate, settings.depth, settings.model) == (8000, 0.05, 0.3, "b")


def test_a_stored_workbook_of_format_2_still_reads():
    """A review of groups, saved by LibreOffice after a price, a target and counts were typed in."""
    settings = settings_from({"settings": STORED / "returned-2.xlsx"})
    assert (settings.action, settings.false_alarm_cost, settings.miss_cost) == ("review", 1, 6)
    assert (settings.min_recall, settings.capacity, settings.base_rate) == (0.5, 150, None)
    groups = grouped(
        {"a": (30, 30), "b": (22, 48), "c": (8, 142)}, settings=STORED / "returned-2.xlsx"
    ).tables["groups"]
    assert groups[["g", "positives", "negatives"]].to_numpy().tolist() == [
        ["a", 3, 30], ["b", 22, 48], ["c", 8, 142], ["d", 40, 10]
    ]  # fmt: skip


def test_in_format_2_a_lenders_depth_was_the_share_declined():
    settings = settings_from({"settings": STORED / "returned-2-approve.xlsx"})
    assert (settings.action, settings.depth) == ("approve", 0.7)
    assert (settings.base_rate, settings.max_bad_rate) == (0.1, 0.08)


def test_a_stored_workbook_of_format_3_still_reads():
    """A review of groups, saved by LibreOffice after prices, limits, a base rate and counts were typed in."""
    settings = settings_from({"settings": STORED / "returned-3.xlsx"})
    assert (settings.action, settings.false_alarm_cost, settings.miss_cost) == ("review", 2, 6)
    assert (settings.min_recall, settings.capacity, settings.base_rate) == (0.5, 150, 0.1)
    report = grouped({"a": (30, 30), "b": (22, 48), "c": (8, 142)}, settings=STORED / "returned-3.xlsx")
    assert report.tables["groups"][["g", "positives", "negatives"]].to_numpy().tolist() == [
        ["a", 3, 30], ["b", 22, 48], ["c", 8, 142], ["d", 40, 10]
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("capacty = 5", "no option 'capacty'. Did you mean 'capacity'?"),
        ("cost = true", "--cost needs a number"),
        ("email = 'no'", "--email needs true or false"),
        ("label = responded", "not valid TOML"),
        ("[decision]\ncost = 1", "no option 'decision'"),
        ("settings = 'other.toml'", "cannot name another"),
    ],
)
def test_faults_in_toml(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError) as caught:
        settings_from({"settings": tmp_path / "s.toml"})
    assert "'s.toml'" in str(caught.value) and message in str(caught.value)


def test_the_command_names_each_saved_setting_that_it_overrides(run):
    Path("a.toml").write_text("cost = 3\nvalue = 30\nbudget = 900\nmin_recall = 0.1\ncapacity = 800\n")
    Path("b.toml").write_text("capacity = 700\n")
    words = "--label responded --score new_model --settings a.toml --settings b.toml"
    result = run(EXAMPLES / "campaign.csv", *words.split(), "--cost", 2, "--value", 30, "--max-fpr", "10%")
    assert [line for line in result.stderr.splitlines() if "is not used" in line] == [
        "The setting cost in 'a.toml' is not used, because the command line overrides it.",
        "The setting min_recall in 'a.toml' is not used, because the command line overrides it.",
        "The setting capacity in 'a.toml' is not used, because a later settings file overrides it.",
    ]


def test_toml_as_notepad_saves_it(tmp_path):
    (tmp_path / "s.toml").write_bytes("\ufefftitle = 'Früh'\r\ncost = 2\r\n".encode())
    assert settings_from({"settings": tmp_path / "s.toml"}).title == "Früh"


@pytest.fixture
def returned(tmp_path):
    grouped({"a": (5, 5), "b": (1, 9)}, cost=1, value=4, capacity=7).to_excel(tmp_path / "sent.xlsx")
    return lambda **typed: {
        "settings": office.edited(tmp_path / "sent.xlsx", tmp_path / "back.xlsx", **typed)
    }


def test_typed_cleared_and_untouched_cells(returned):
    settings = settings_from(returned(cost_per_contact=0.25, capacity=None, chosen_depth=0.2))
    assert (settings.cost, settings.value, settings.capacity, settings.depth) == (0.25, 4, None, 0.2)
    assert settings_from(returned()).depth is None


def test_a_returned_workbook_on_top_of_toml(returned):
    settings = settings_from({"settings": [STORED / "settings-1.toml", returned()["settings"]]})
    assert (settings.label, settings.cost, settings.depth) == (("responded",), 1, None)


def test_faults_in_a_returned_workbook(returned, tmp_path):
    with pytest.raises(InputError, match=r"Summary!B\d+ holds 'lots' as text"):
        settings_from(returned(budget="lots"))
    with pytest.raises(InputError, match="no stored value"):
        settings_from(returned(budget="=2*50"))
    openpyxl.Workbook().save(tmp_path / "other.xlsx")
    with pytest.raises(InputError, match="no input cells"):
        settings_from({"settings": tmp_path / "other.xlsx"})
    (tmp_path / "broken.xlsx").write_text("not a workbook")
    with pytest.raises(InputError, match="cannot be opened as a workbook"):
        settings_from({"settings": tmp_path / "broken.xlsx"})
