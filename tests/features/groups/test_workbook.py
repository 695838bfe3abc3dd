"""The Groups and Drivers sheets follow edits, as LibreOffice works them out."""

from functools import cache

import openpyxl
import pytest
from pytest import approx

from reportgen.report.description import OUT_OF_DATE
from tests.features.groups.support import found, raw_table
from tests.support import office
from tests.support.samples import first, grouped

pytestmark = pytest.mark.xdist_group("group edits")
COUNTS = {"a": (30, 30), "b": (22, 48), "c": (16, 74), "d": (2, 300)}
TABLE = raw_table(800)
CONTACT, APPROVE = {"cost": 1, "value": 5}, {"good_profit": 1, "bad_loss": 3}


def cell_with(sheet, value):
    return next(cell for row in sheet.iter_rows() for cell in row if cell.value == value)


def typed_over(path, changes):
    """Counts by group. A new group goes into the first spare row."""
    workbook = openpyxl.load_workbook(path)
    header = cell_with(workbook["Groups"], "g")
    for place, (name, counts) in enumerate((COUNTS | changes).items(), 1):
        for across, value in enumerate((name, *counts)):
            header.offset(place, across).value = value
    workbook.save(path)


EDITS = {
    "added": ({"e": (90, 10)}, CONTACT),
    "reordered": ({"d": (400, 300), "a": (1, 30)}, CONTACT),
    "approved": ({"e": (0, 50), "a": (1, 30)}, APPROVE),
}


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    for name, (changes, prices) in EDITS.items():
        grouped(COUNTS, **prices).to_excel(folder / f"{name}.xlsx")
        typed_over(folder / f"{name}.xlsx", changes)
    found(TABLE, max_groups=6, base_rate=0.3).to_excel(folder / "before.xlsx")
    office.edited(
        folder / "before.xlsx",
        folder / "found.xlsx",
        cost_per_contact=1,
        value_per_response=9,
        population_base_rate=0.1,
    )
    office.recalculated([folder / f"{name}.xlsx" for name in (*EDITS, "found")], folder / "after")
    return folder / "after"


@cache
def values_in(path):
    return openpyxl.load_workbook(path, data_only=True)


def named(path, name):
    return office.place_of(values_in(path), name).value


@pytest.mark.parametrize("name", EDITS)
def test_the_answer_follows_the_counts_and_the_old_rule_is_withdrawn(after, name):
    changes, prices = EDITS[name]
    fresh, path = first(grouped(COUNTS | changes, **prices), "decision"), after / f"{name}.xlsx"
    assert fresh.rule != first(grouped(COUNTS, **prices), "decision").rule
    results = [named(path, each) for each in ("best_threshold", "best_contacts", "best_profit")]
    assert results == approx([fresh.threshold, fresh.contacts, fresh.profit])
    assert "on Groups" in named(path, "best_rule") and named(path, "sql_condition").startswith("Rerun")


def test_the_calculation_reads_like_the_textbook(after):
    sheet = values_in(after / "added.xlsx")["Groups"]
    top = cell_with(sheet, "Threshold").row
    assert cell_with(sheet, "Probability").row < top
    header, *rows = sheet.iter_rows(min_row=top, max_row=top + 3, values_only=True)
    wanted = ["Group", "Threshold", "TP", "FP", "TPR", "Support", "TPR / support"]
    places = [header.index(title) for title in wanted]
    assert places == sorted(places) and len(sheet._charts) == 2
    assert [row[places[0]] for row in rows] == ["g is e", "g is a", "g is b"]
    assert [rows[1][place] for place in places[2:]] == approx(
        [120, 40, 120 / 160, 160 / 622, 0.75 * 622 / 160]
    )


def test_the_selection_follows_prices_and_the_base_rate(after):
    fresh = found(TABLE, max_groups=6, cost=1, value=9, base_rate=0.1)
    assert named(after / "found.xlsx", "sql_condition") == first(fresh, "decision").condition


def test_drivers_stay_as_they_were_run_and_say_so(after):
    sheet, as_run = values_in(after / "found.xlsx")["Drivers"], found(TABLE, max_groups=6, base_rate=0.3)
    assert cell_with(sheet, "Rate").offset(1, 0).value == approx(first(as_run, "driver_bands").rate)
    assert any(OUT_OF_DATE in row for row in sheet.iter_rows(values_only=True))
