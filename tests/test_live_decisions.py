"""Prices, targets and the model, typed into a workbook and recalculated, against fresh runs."""

import numpy as np
import pytest

from reportgen.options.decisions import TARGETS
from reportgen.options.settings import INPUT_CELLS
from tests.support import office
from tests.support.samples import report_of, scored

pytestmark = pytest.mark.xdist_group("decisions")
DATA = scored(900, base_rate=0.2, decimals=2, seed=3)
DATA["t"] = (DATA["s"] + np.random.default_rng(1).normal(0, 0.5, 900)).round(1)
BOTH = {"score": ["s", "t"], "model": "s"}
# What the workbook was made with, and what is then typed. None clears a cell.
EDITS = {
    "prices": ({}, {"cost": 1, "value": 4}),
    "a loss on new rows": ({}, {"cost": 1, "value": 1.45}),
    "recall": ({}, {"min_recall": 0.8}),
    "false positives": ({"cost": 1, "value": 9}, {"max_fpr": 0.1}),
    "precision within a capacity": ({}, {"min_precision": 0.4, "capacity": 61}),
    "out of reach": ({}, {"min_recall": 0.9, "capacity": 100}),
    "threshold": ({"cost": 1, "value": 4}, {"threshold": 1.255}),
    "target cleared": ({"min_recall": 0.5, "cost": 1, "value": 4}, {"min_recall": None}),
    "prices cleared": ({"cost": 1, "value": 4, "capacity": 77}, {"cost": None, "value": None}),
    "review": ({"action": "review"}, {"false_alarm_cost": 1.5, "miss_cost": 6, "population": 40_000}),
    "approve": ({"action": "approve"}, {"good_profit": 2, "bad_loss": 9}),
    "bad rate": ({"action": "approve", "good_profit": 2, "bad_loss": 3}, {"max_bad_rate": 0.1}),
    "the other model": (BOTH | {"cost": 1, "value": 4}, {"model": "t", "value": 6}),
}
DATA["g"] = np.clip(DATA["t"] * 4, -8, 10).round()
GROUPS = {"score": None, "group_by": "g"}
EDITS |= {
    "prices for groups": (GROUPS, {"cost": 1, "value": 3.3, "population": 5000}),
    "approving groups": (GROUPS | {"action": "approve"}, {"good_profit": 2, "bad_loss": 9}),
}
NAMES = ("headline", "best_rule", "best_threshold", "best_contacts", "best_profit", "profit_expected")
NAMES += ("total_cost", "approved", "bad_rate")


def cells_of(typed):
    cells = {INPUT_CELLS[name]: value for name, value in typed.items() if name not in TARGETS}
    for name in typed.keys() & TARGETS.keys():
        cells |= {"target": "none" if typed[name] is None else TARGETS[name], "target_level": typed[name]}
    return cells


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, paths = tmp_path_factory.mktemp("decisions"), []
    for name, (made, typed) in EDITS.items():
        report_of(DATA, **made).to_excel(folder / "before.xlsx")
        paths.append(office.edited(folder / "before.xlsx", folder / f"{name}.xlsx", **cells_of(typed)))
        report_of(DATA, **made | typed).to_excel(folder / "fresh" / f"{name}.xlsx")
    report_of(DATA).to_excel(folder / "before.xlsx")
    paths.append(
        office.edited(folder / "before.xlsx", folder / "level.xlsx", target="max FPR", target_level=5)
    )
    office.recalculated(paths, folder / "after")
    return folder


@pytest.mark.parametrize("name", EDITS)
def test_what_is_typed_gives_what_a_fresh_run_gives(name, folder):
    after, fresh = (office.named_values(folder / stage / f"{name}.xlsx") for stage in ("after", "fresh"))
    assert [
        (each, after[each], fresh[each])
        for each in NAMES
        if each in fresh and not office.same(after[each], fresh[each])
    ] == []


def test_the_verdict_follows_the_pick(folder):
    said = [
        str(value)
        for (sheet, _), value in office.values_of(folder / "after" / "the other model.xlsx").items()
        if sheet == "Summary"
    ]
    (verdict,) = (text for text in said if "at this decision" in text)
    assert verdict.startswith("s does best") and "The figures here are for t." in verdict
    assert "beyond chance" not in verdict and "too close" not in verdict


def test_a_level_that_is_no_share_is_named(folder):
    assert "a share from 0 to 100%" in office.named_values(folder / "after" / "level.xlsx")["headline"]


@pytest.mark.parametrize(
    ("action", "own"),
    [
        ("contact", {"cost_per_contact", "value_per_response", "budget"}),
        ("review", {"false_alarm_cost", "miss_cost"}),
        ("approve", {"good_profit", "bad_loss"}),
    ],
)
def test_each_action_has_only_its_own_prices(action, own, tmp_path):
    report_of(DATA, action=action).to_excel(tmp_path / "report.xlsx")
    prices = {
        "cost_per_contact",
        "value_per_response",
        "budget",
        "false_alarm_cost",
        "miss_cost",
        "good_profit",
        "bad_loss",
    }
    assert office.named_values(tmp_path / "report.xlsx").keys() & prices == own
