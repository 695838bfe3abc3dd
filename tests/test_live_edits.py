"""After an edit, every live figure equals a fresh run, and every fixed one says that it is out of date."""

import io
from dataclasses import dataclass
from functools import cache

import numpy as np
import openpyxl
import pytest
from pytest import approx

from reportgen.formulas.functions import STALE
from tests.support import office, oracle
from tests.support.samples import grouped, report_of, scored

pytestmark = pytest.mark.xdist_group("edits")
COUNTS = {"a": (30, 30), "b": (22, 48), "c": (16, 74), "d": (8, 142), "e": (2, 300)}
MARGINAL = {"a": (21, 79), "b": (3, 8), "c": (57, 243), "d": (40, 960)}
PRICES = {"cost": 1, "value": 8}
COUNT_EDITS = {
    "order changes": ({"d": (400, 142)}, {}),
    "a tie forms": ({"c": (11, 24)}, {}),
    "a group empties": ({"a": (0, 0)}, {}),
    "counts swap places": ({"a": COUNTS["b"], "b": COUNTS["a"]}, {}),
    "kept ties": ({"e": (40, 9)}, {"ties": "keep"}),
    "with limits and a true rate": (
        {"b": (90, 48)},
        {"capacity": 100, "base_rate": 0.03, "population": 5000},
    ),
}
INPUT_EDITS = {
    "prices": {"cost": 2, "value": 9},
    "nobody": {"cost": 50, "value": 9},
    "budget cuts a tie": {"cost": 0.3, "value": 9, "budget": 26.1},
    "base rate": {"base_rate": 0.02, "depth": 0.37},
}
CELLS = {"cost": "cost_per_contact", "value": "value_per_response"}
CELLS |= {"base_rate": "true_base_rate", "depth": "chosen_depth", "model": "chosen_model"}
LIVE_SHEETS = ("Groups", "Rules", "Thresholds", "Deciles")
LONG = scored(100_000, seed=11)
RANDOM = np.random.default_rng(12)
TYPED = [{"cost": RANDOM.uniform(0.1, 5), "value": RANDOM.uniform(3, 60)} for _ in range(6)]
TYPED += [{"cost": 1, "value": 9, "capacity": 4321}, {"cost": 1, "value": 9, "depth": 0.34567}]
TWO_MODELS = scored(400, base_rate=0.3) | {"1": np.random.default_rng(1).normal(size=400)}


@dataclass
class Edit:
    before: object
    typed: dict
    cells: dict | None = None
    fresh: object = None


@cache
def first_group_row():
    grouped(COUNTS).to_excel(file := io.BytesIO())
    return next(cell.row for cell in openpyxl.load_workbook(file)["Groups"]["B"] if cell.value == "a")


def count_cells(changes):
    rows = {group: row for row, group in enumerate(COUNTS, first_group_row())}
    return {
        ("Groups", f"{letter}{rows[group]}"): count
        for group, counts in changes.items()
        for letter, count in zip("CD", counts, strict=True)
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    edits = {
        name: Edit(
            grouped(COUNTS, **PRICES, **more),
            {},
            count_cells(changes),
            grouped(COUNTS | changes, **PRICES, **more),
        )
        for name, (changes, more) in COUNT_EDITS.items()
    }
    edits |= {
        name: Edit(grouped(COUNTS), typed, fresh=grouped(COUNTS, **typed))
        for name, typed in INPUT_EDITS.items()
    }
    long = report_of(LONG, max_thresholds=50)
    edits |= {f"long {number}": Edit(long, typed) for number, typed in enumerate(TYPED)}
    both = {"score": ["s", "1"], "direction": "high", **PRICES}
    edits["model"] = Edit(
        report_of(TWO_MODELS, **both), {"model": 1}, fresh=report_of(TWO_MODELS, **both, model="1")
    )
    assert grouped(MARGINAL).headline.startswith("Contact the top 10%")
    edits["marginal"] = Edit(grouped(MARGINAL), {"cost": 1, "value": 5})
    edits["no positives"] = Edit(grouped(COUNTS, **PRICES), {}, count_cells(dict.fromkeys(COUNTS, (0, 5))))
    edits["no rows"] = Edit(grouped(COUNTS, **PRICES), {}, count_cells(dict.fromkeys(COUNTS, (0, 0))))

    folder = tmp_path_factory.mktemp("edits")
    paths = []
    for name, edit in edits.items():
        edit.before.to_excel(folder / "before.xlsx")
        typed = {CELLS.get(option, option): value for option, value in edit.typed.items()}
        paths.append(office.edited(folder / "before.xlsx", folder / f"{name}.xlsx", edit.cells, **typed))
        if edit.fresh is not None:
            edit.fresh.to_excel(folder / "fresh" / f"{name}.xlsx")
    office.recalculated(paths, folder / "after")
    return folder


def blocks_of(values, sheet):
    """Rows by their first cell: findings come and go between runs, which moves the rest of Summary."""
    rows = {}
    for (title, address), value in values.items():
        if title == sheet:
            rows.setdefault(address.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), []).append(value)
    return list(rows.values())


@pytest.mark.parametrize("name", [*COUNT_EDITS, *INPUT_EDITS])
def test_live_figures_equal_a_fresh_run(name, folder):
    after, fresh = (office.values_of(folder / stage / f"{name}.xlsx") for stage in ("after", "fresh"))
    assert "#ERROR" not in after.values()
    tables = [place for place in fresh if place[0] in LIVE_SHEETS]
    decision = [place for place in fresh if place[0] == "Decision" and place[1][0] == "B"]
    live = [place for place in tables + decision if not str(after.get(place)).startswith(STALE)]
    (estimate,) = (
        place for place in decision if fresh.get(("Decision", "A" + place[1][1:])) == "Profit on new rows"
    )
    assert len(live) > 300
    assert name not in ("prices", "nobody") or office.same(fresh[estimate], after[estimate])
    assert [
        place for place in live if place != estimate and not office.same(fresh[place], after.get(place))
    ] == []

    summary, wanted = blocks_of(after, "Summary"), blocks_of(fresh, "Summary")
    headline, fresh_headline = summary[2][0], wanted[2][0]
    if "On new rows" in fresh_headline:  # only a run can cross-validate, but the advice is the same
        headline, fresh_headline = (text.split(" and you reach")[0] for text in (headline, fresh_headline))
    assert headline == fresh_headline

    def said(rows):
        about = ("The base rate is", "Top group", "Second", "Third")
        return [text for text, *_ in rows if str(text).startswith(about) or str(text).endswith(" groups.")]

    assert said(summary) == said(wanted) != []
    figures = [rows[[row[0] for row in rows].index("AUC in this data") + 1] for rows in (summary, wanted)]
    assert figures[0] == approx(figures[1])


@pytest.mark.parametrize("name", [*COUNT_EDITS, "base rate"])
def test_fixed_figures_go_out_of_date(name, folder):
    after = office.values_of(folder / "after" / f"{name}.xlsx")
    intervals = [row for row in blocks_of(after, "Deciles") if STALE in row]
    assert intervals and all(set(row[1:]) == {STALE} for row in intervals)
    said = [str(value) for (sheet, _), value in after.items() if sheet in ("Summary", "Decision")]
    # The base rate does not move the AUC, so the intervals of AUC and Gini still hold.
    assert sum(text.startswith("95% interval") for text in said) == (2 if name == "base rate" else 0)
    assert not any("Returns flatten" in text for text in said)


def test_prices_outdate_nothing_else(folder):
    assert not any(
        str(value).startswith(STALE) for value in office.values_of(folder / "after" / "prices.xlsx").values()
    )


@pytest.mark.parametrize("number", range(6))
def test_a_thinned_workbook_finds_the_exact_best_stop_for_any_prices(number, folder):
    typed, path = TYPED[number], folder / "after" / f"long {number}.xlsx"
    values = office.named_values(path)
    expected = oracle.best_stop((LONG["y"] * typed["value"]).tolist(), LONG["s"].tolist(), typed["cost"])
    assert (values["best_contacts"], values["best_profit"]) == approx(expected)
    assert not any("Interpolated" in str(value) for value in office.values_of(path).values())


@pytest.mark.parametrize("number", [6, 7])
def test_a_later_limit_or_depth_is_marked_as_interpolated(number, folder):
    values = office.values_of(folder / "after" / f"long {number}.xlsx")
    assert sum("Interpolated" in str(value) for value in values.values()) == 1
    assert ("the best 4,321" in values.values()) == ("capacity" in TYPED[number])
    assert not any("take only" in str(value) for value in values.values())


def test_typed_prices_get_the_honest_headline(folder):
    assert office.named_values(folder / "after" / "marginal.xlsx")["headline"].startswith(
        "On new rows, expect"
    )


def test_the_drop_down_picks_the_model(folder):
    after, fresh, typed = (
        office.named_values(folder / stage / "model.xlsx") for stage in ("after", "fresh", "")
    )
    assert typed["chosen_model"] == 1 and after["headline"].endswith("(Ranked by 1.)")
    for name in ("headline", "best_threshold", "best_contacts", "best_profit", "gain_at_depth"):
        assert office.same(fresh[name], after[name])


@pytest.mark.parametrize("name", ["no positives", "no rows"])
def test_senseless_counts_show_no_error_value(name, folder):
    assert "#ERROR" not in office.values_of(folder / "after" / f"{name}.xlsx").values()
