"""Prices, targets and the model, typed into a workbook and recalculated, against fresh runs."""

import re

import numpy as np
import pytest

from reportgen.options.settings import INPUT_CELLS
from tests.outputs.excel.support import IronCalc
from tests.support import office
from tests.support.office import named_places
from tests.support.samples import first, report_of, scored

pytestmark = pytest.mark.xdist_group("decisions")
DATA = scored(900, base_rate=0.2, decimals=1, seed=3)
DATA["t"] = (DATA["s"] + np.random.default_rng(1).normal(0, 0.5, 900)).round(1)
BOTH = {"score": ["s", "t"], "model": "s"}
# What the workbook was made with, and what is then typed. None clears a cell.
EDITS = {
    "prices": ({}, {"cost": 1, "value": 4}),
    "a thin margin": ({}, {"cost": 1, "value": 1.9}),
    "recall": ({"min_recall": 0.2}, {"min_recall": 0.8}),
    "false positives": ({"cost": 1, "value": 9, "max_fpr": 0.5}, {"max_fpr": 0.1}),
    "precision within a capacity": ({"min_precision": 0.3}, {"min_precision": 0.4, "capacity": 61}),
    "out of reach": ({"min_recall": 0.2}, {"min_recall": 0.9, "capacity": 100}),
    "threshold": ({"cost": 1, "value": 4, "threshold": 0}, {"threshold": 1.255}),
    "target cleared": ({"min_recall": 0.5, "cost": 1, "value": 4}, {"min_recall": None}),
    "prices cleared": ({"cost": 1, "value": 4, "capacity": 77}, {"cost": None, "value": None}),
    "review": (
        {"action": "review", "population": 900},
        {"false_alarm_cost": 1.5, "miss_cost": 6, "population": 40_000},
    ),
    "approve": ({"action": "approve"}, {"good_profit": 2, "bad_loss": 9}),
    "bad rate": ({"action": "approve", "good_profit": 2, "bad_loss": 3}, {"max_bad_rate": 0.1}),
    "the other model": (BOTH | {"cost": 1, "value": 4}, {"model": "t", "value": 6}),
}
DATA["g"] = np.clip(DATA["t"] * 4, -8, 10).round()
GROUPS = {"score": None, "group_by": "g"}
EDITS |= {
    "prices for groups": (GROUPS | {"population": 900}, {"cost": 1, "value": 3.3, "population": 5000}),
    "approving groups": (GROUPS | {"action": "approve"}, {"good_profit": 2, "bad_loss": 9}),
}
LUCK = r" at this data|\.(?: |$)"
NAMES = ("best_rule", "best_threshold", "best_contacts", "best_profit")
NAMES += ("total_cost", "approved", "bad_rate")


def cells_of(typed):
    return {INPUT_CELLS[name]: value for name, value in typed.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, paths = tmp_path_factory.mktemp("decisions"), []
    for name, (made, typed) in EDITS.items():
        report_of(DATA, **made).to_excel(folder / "before.xlsx")
        paths.append(office.edited(folder / "before.xlsx", folder / f"{name}.xlsx", **cells_of(typed)))
        report_of(DATA, **made | typed).to_excel(folder / "fresh" / f"{name}.xlsx")
    report_of(DATA, max_fpr=0.1).to_excel(folder / "before.xlsx")
    paths.append(office.edited(folder / "before.xlsx", folder / "level.xlsx", max_fpr=5))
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
    # Only a run can tell how much of a profit is luck.
    assert re.split(LUCK, after["headline"])[0] == re.split(LUCK, fresh["headline"])[0]


def test_the_headline_follows_the_pick(folder):
    assert office.named_values(folder / "after" / "the other model.xlsx")["headline"].endswith(
        "(Ranked by t.)"
    )


def test_a_level_that_is_no_share_is_named(folder):
    assert "Type a share from 0% to 100%" in office.named_values(folder / "after" / "level.xlsx")["headline"]


@pytest.mark.parametrize(
    ("action", "own"),
    [
        ("contact", {"cost_per_contact", "value_per_response", "budget"}),
        ("review", {"cost_per_false_alarm", "miss_cost"}),
        ("approve", {"good_profit", "bad_loss"}),
    ],
)
def test_each_action_has_only_its_own_prices(action, own, tmp_path):
    report_of(DATA, action=action).to_excel(tmp_path / "report.xlsx")
    prices = {
        "cost_per_contact",
        "value_per_response",
        "budget",
        "cost_per_false_alarm",
        "miss_cost",
        "good_profit",
        "bad_loss",
    }
    assert office.named_values(tmp_path / "report.xlsx").keys() & prices == own


PRICES = {"contact": ("cost", "value"), "review": ("false_alarm_cost", "miss_cost")}
PRICES["approve"] = "good_profit", "bad_loss"
LEVELS = {"min_recall": (0.05, 1), "max_fpr": (0, 0.8), "min_precision": (0.1, 0.9), "max_bad_rate": (0, 0.3)}


@pytest.mark.parametrize(
    ("action", "target", "ranking"),
    [
        ("contact", "min_precision", {}),
        ("contact", "max_fpr", GROUPS),
        ("review", "min_recall", GROUPS),
        ("approve", "max_bad_rate", {}),
        ("approve", "max_bad_rate", GROUPS),
    ],
)
def test_random_inputs_give_what_a_fresh_run_gives(action, target, ranking, tmp_path):
    made = ranking | {"action": action, target: 0.3, "base_rate": 0.1, "population": 2000}
    report_of(DATA, **made).to_excel(path := tmp_path / "report.xlsx")
    engine, places, random = IronCalc(path, tmp_path), named_places(path), np.random.default_rng(7)
    formulas = [place for place in office.values_of(path) if engine.has_formula(place)]

    def sometimes(low, high, decimals=2):
        return round(random.uniform(low, high), decimals) if random.random() < 0.5 else None

    compared = 0
    for _ in range(8):
        prices = (
            random.uniform((0.5, 3), (2, 12)).round(2).tolist() if random.random() < 0.7 else (None, None)
        )
        typed = dict(zip(PRICES[action], prices, strict=True)) | {target: sometimes(*LEVELS[target])}
        typed |= {"capacity": sometimes(1, 900, None), "depth": sometimes(0.02, 0.98)}
        typed |= {"base_rate": sometimes(0.03, 0.5), "population": sometimes(500, 9000, None)}
        engine.type(
            {places[name]: "" if each is None else str(each) for name, each in cells_of(typed).items()}
        )
        assert engine.errors(formulas) == [], typed
        fresh = report_of(DATA, **made | typed)
        decision = first(fresh, "decision")
        if np.isfinite(decision.contacts) and "that was luck. Next" not in fresh.headline:
            shown = [engine[places[name]] for name in ("best_contacts", "best_profit")]
            profit = decision.profit if np.isfinite(decision.profit) else "–"
            assert shown == pytest.approx([decision.contacts, profit]), typed
            compared += 1
    assert compared > 4
