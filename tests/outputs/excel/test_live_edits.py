"""After an edit, every live figure equals a fresh run, and each block of statistics says that it is old."""

import io
from dataclasses import dataclass
from functools import cache

import numpy as np
import openpyxl
import pytest
from pytest import approx

from reportgen.features.summary.decision import THINNED
from reportgen.options.settings import INPUT_CELLS
from reportgen.report.description import OUT_OF_DATE
from tests.outputs.excel.support import grids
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
    "kept ties": ({"e": (40, 9)}, {"ties": "keep"}),
    "with limits and a true rate": (
        {"b": (90, 48)},
        {"capacity": 100, "base_rate": 0.03, "population": 5000},
    ),
}
SWAP = {"counts swap places": ({"a": COUNTS["b"], "b": COUNTS["a"]}, {})}
INPUT_EDITS = {
    "prices": {"cost": 2, "value": 9},
    "nobody": {"cost": 50, "value": 9},
    "budget cuts a tie": {"cost": 0.3, "value": 9, "budget": 26.1},
    "base rate": {"base_rate": 0.02, "depth": 0.37},
}
RESULTS = ("best_threshold", "best_contacts", "best_profit", "gain_at_depth")
LONG = scored(100_000, seed=11)
LONG_REPORT = cache(lambda: report_of(LONG, max_thresholds=50))
RANDOM = np.random.default_rng(12)
TYPED = [{"cost": RANDOM.uniform(0.1, 5), "value": RANDOM.uniform(3, 60)} for _ in range(6)]
TYPED += [
    {"cost": 1, "value": 9, "capacity": 4321},
    {"depth": 0.34567},
    {"cost": 2, "value": 19, "budget": 2667},
]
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
        for name, (changes, more) in (COUNT_EDITS | SWAP).items()
    }
    edits |= {
        name: Edit(
            grouped(COUNTS, base_rate=0.3 if "base_rate" in typed else None),
            typed,
            fresh=grouped(COUNTS, **typed),
        )
        for name, typed in INPUT_EDITS.items()
    }
    edits |= {f"long {number}": Edit(LONG_REPORT(), typed) for number, typed in enumerate(TYPED)}
    both = {"score": ["s", "1"], "direction": "high", **PRICES}
    edits["model"] = Edit(
        report_of(TWO_MODELS, **both), {"model": 1}, fresh=report_of(TWO_MODELS, **both, model="1")
    )
    edits["marginal"] = Edit(grouped(MARGINAL, cost=1, value=6), {"value": 5})
    edits["no positives"] = Edit(grouped(COUNTS, **PRICES), {}, count_cells(dict.fromkeys(COUNTS, (0, 5))))
    edits["no rows"] = Edit(grouped(COUNTS, **PRICES), {}, count_cells(dict.fromkeys(COUNTS, (0, 0))))

    folder = tmp_path_factory.mktemp("edits")
    paths, written = [], None
    for name, edit in edits.items():
        if edit.before is not written:
            edit.before.to_excel(folder / "before.xlsx")
            written = edit.before
        typed = {INPUT_CELLS[option]: value for option, value in edit.typed.items()}
        paths.append(office.edited(folder / "before.xlsx", folder / f"{name}.xlsx", edit.cells, **typed))
        if edit.fresh is not None:
            edit.fresh.to_excel(folder / "fresh" / f"{name}.xlsx")
    office.recalculated(paths, folder / "after")
    return folder


def live_figures(path):
    """Return the Groups sheet, the table of deciles, and the figures that have a label on Summary."""
    workbook = openpyxl.load_workbook(path, data_only=True)
    deciles = next(grids(workbook["Deciles"]))
    cells = [*workbook["Groups"].iter_rows(min_row=4), *deciles.sheet[deciles.cells]]
    figures = {(cell.parent.title, cell.coordinate): cell.value for row in cells for cell in row}
    for row in workbook["Summary"].iter_rows(values_only=True):
        figures |= {row[at]: row[at + 1] for at in (0, 3) if row[at] and row[at + 1] is not None}
    return figures | {name: office.place_of(workbook, name).value for name in RESULTS}


@pytest.mark.parametrize("name", [*COUNT_EDITS, *SWAP, *INPUT_EDITS])
def test_live_figures_equal_a_fresh_run(name, folder):
    paths = [folder / stage / f"{name}.xlsx" for stage in ("after", "fresh")]
    assert "#ERROR" not in office.values_of(paths[0]).values()
    after, fresh = map(live_figures, paths)
    # Only a run can cross-validate, or say which groups stand on top in its sentences.
    expected = "Profit to expect next time"
    assert after.pop(expected) == (approx(fresh[expected], rel=0.02) if name in SWAP else "–")
    live = [place for place in after if place in fresh]
    assert len(live) > 200 and "Response rate" in live
    assert [(at, after[at], fresh[at]) for at in live if not office.same(fresh[at], after[at])] == []
    headline, wanted = (office.named_values(path)["headline"] for path in paths)
    assert headline.split(" at this data")[0].rstrip(".") == wanted.split(" at this data")[0].rstrip(".")


@pytest.mark.parametrize("name", [*COUNT_EDITS, "base rate"])
def test_statistics_stay_as_they_were_run_and_say_so(name, folder):
    before, after = (office.values_of(folder / stage / f"{name}.xlsx") for stage in ("", "after"))
    intervals = list(grids(openpyxl.load_workbook(folder / f"{name}.xlsx")["Deciles"]))[1]
    places = [("Deciles", cell.coordinate) for cell in intervals.typed("n")]
    assert len(places) > 10 and all(office.same(before[place], after[place]) for place in places)
    assert after["Deciles", f"A{intervals.last + 1}"] == OUT_OF_DATE
    said = [str(value) for (sheet, _), value in after.items() if sheet == "Summary"]
    assert not any(text.startswith("Likely between") for text in said)


def test_swapped_counts_only_rename_two_groups_so_the_statistics_stay_current(folder):
    after, fresh = (
        office.values_of(folder / stage / "counts swap places.xlsx") for stage in ("after", "fresh")
    )
    assert OUT_OF_DATE not in after.values()
    places = [place for place in fresh if place[0] == "Deciles"]
    assert len(places) > 100 and [at for at in places if not office.same(fresh[at], after.get(at))] == []


def test_prices_leave_the_statistics_of_the_ranking_current(folder):
    after = office.values_of(folder / "after" / "prices.xlsx")
    assert not {sheet for (sheet, _), value in after.items() if value == OUT_OF_DATE} & {"Summary", "Deciles"}


@pytest.mark.parametrize("number", range(6))
def test_a_thinned_workbook_finds_the_exact_best_cutoff_for_any_prices(number, folder):
    typed, path = TYPED[number], folder / "after" / f"long {number}.xlsx"
    values = office.named_values(path)
    expected = oracle.best_stop((LONG["y"] * typed["value"]).tolist(), LONG["s"].tolist(), typed["cost"])
    assert (values["best_contacts"], values["best_profit"]) == approx(expected)
    assert THINNED not in office.values_of(path).values()


@pytest.mark.parametrize(("number", "most"), [(6, 4321), (7, 34_567), (8, 1333)])
def test_a_typed_limit_picks_the_best_listed_threshold_that_fits(number, most, folder):
    typed, path = TYPED[number], folder / "after" / f"long {number}.xlsx"
    values = office.named_values(path)
    taken = LONG["s"] >= float(values["best_rule"].removeprefix("s >= "))
    listed = LONG_REPORT().tables["thresholds"].eval("tp + fp")
    assert values["best_contacts"] == taken.sum() == listed[listed <= most].max()
    if "cost" in typed:
        assert values["best_profit"] == approx(
            typed["value"] * LONG["y"][taken].sum() - typed["cost"] * taken.sum()
        )
    assert list(office.values_of(path).values()).count(THINNED) == 1


def test_after_an_edit_the_caution_stays_without_its_number(folder):
    assert "luck" in grouped(MARGINAL, cost=1, value=6).headline
    headline = office.named_values(folder / "after" / "marginal.xlsx")["headline"]
    assert "luck" in headline and "Plan on about" not in headline


def test_the_drop_down_picks_the_model(folder):
    after, fresh, typed = (
        office.named_values(folder / stage / "model.xlsx") for stage in ("after", "fresh", "")
    )
    assert typed["chosen_model"] == 1 and after["headline"].endswith("(Ranked by 1.)")
    for name in ("headline", "best_threshold", "best_contacts", "best_profit", "gain_at_depth"):
        assert office.same(fresh[name], after[name])


@pytest.mark.parametrize("name", ["no positives", "no rows"])
def test_senseless_counts_bring_the_red_line_and_no_result(name, folder):
    values = office.named_values(folder / "after" / f"{name}.xlsx")
    assert "both positives and negatives" in values["problem"] == values["headline"]
    assert {values[each] for each in RESULTS} == {"–"}
