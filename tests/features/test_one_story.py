"""A report's figures add up on a calculator, and its advice agrees with itself."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import reportgen
from benchmarks.decisions import COST, VALUE, profits, sample, study_of, true_profit
from reportgen.features.summary.headline import about
from reportgen.formulas.formats import Format
from reportgen.pipeline import build_from, settings_from
from tests.support.gallery import noise
from tests.support.samples import (
    EXAMPLES,
    codes,
    first,
    from_counts,
    front_charts,
    grouped,
    report_of,
    scored,
    tiles_of,
)

RANKINGS = {
    "score": {"score": "s", "direction": "high"},
    "ties": {"score": "rounded", "direction": "high"},
    "models": {"score": ["s", "t"], "direction": "high"},
    "holdout": {"score": "s", "direction": "high", "split": "split"},
    "groups": {"group_by": "g"},
    "found": {"find_groups": True, "features": "s,g"},
    "uplift": {"score": "s", "treatment": "arm"},
}
PRICES = [
    {"cost": 2, "value": 9},
    {"cost": 2, "value": 9, "budget": 101},
    {"action": "review", "cost": 1, "value": 6, "capacity": 70},
    {"false_alarm_cost": 1, "miss_cost": 4},
    {"good_profit": 2, "bad_loss": 9},
    {"cost": 3, "amount": "a"},
    {"min_recall": 0.6},
    {"action": "approve", "max_bad_rate": 0.12},
]


def people(random, rows):
    s, arm = random.normal(size=rows), random.integers(0, 2, rows)
    y = (random.random(rows) < 1 / (1 + np.exp(2 - s * (0.6 + arm) - 0.5 * arm))).astype(int)
    return pd.DataFrame(
        {"y": y, "s": s, "rounded": s.round(), "t": s + random.normal(0, 0.5, rows), "arm": arm}
        | {"g": np.array(list("abcdef"))[np.clip(s + 3, 0, 5).astype(int)], "a": y * random.gamma(4, 4, rows)}
        | {"w": random.uniform(0.5, 2, rows), "split": random.choice(["train", "test"], rows)}
    )


def random_report(kind, seed, folder):
    """Between them, the kinds and seeds meet every price with a list, and without one."""
    number = list(RANKINGS).index(kind)
    random = np.random.default_rng([number, seed])
    people(random, 500).drop(columns=["y", "a"]).to_csv(folder / "list.csv", index=False)
    listed = {"contacts": folder / "list.csv"}
    prices = PRICES[seed % 2 if kind == "uplift" else (number + 3 * seed) % len(PRICES)]
    basis = [
        {},
        listed,
        listed | {"hold_back": 0.1},
        {"population": 7000},
        {"weight": "w"},
        {"base_rate": 0.15},
    ]
    options = RANKINGS[kind] | prices | basis[seed % (5 if kind == "uplift" else 6)]
    if "good_profit" in options or "max_bad_rate" in options:
        options.pop("hold_back", None)  # a lender has no control group
    return reportgen.build(people(random, 900), label="y", **options), options


def check_the_money(row, options):
    if "value" in options:
        assert row.spend == approx(row.contacts * options["cost"])
        assert row.profit == approx(row.positives * options["value"] - row.spend)
    elif "miss_cost" in options:
        wasted = (row.contacts - row.positives) * options["false_alarm_cost"]
        assert row.profit == approx(row.positives * options["miss_cost"] - wasted)
    elif "good_profit" in options:
        each = (1 - row.bad_rate) * options["good_profit"] - row.bad_rate * options["bad_loss"]
        assert row.profit == approx(row.approved * each)
    elif "amount" in options:
        assert row.profit == approx(row.amount - row.contacts * options["cost"])
    if row.spend > 0:
        assert row.return_on_spend == approx(row.profit / row.spend)
        assert row.spend <= options.get("budget", np.inf) + 1e-9
    assert not row.profit_expected > row.profit


def check_the_tiles(report, row):
    tiles = tiles_of(report)
    acted_on = row.approved if row.action == "approve" else row.contacts
    assert (tiles[0].value, tiles[-1].value) == approx((acted_on, row.profit), nan_ok=True)
    numbers = re.findall(r"\d[\d,]*(?:\.\d+)?", report.headline)
    for tile in (tiles[0], tiles[-1]):
        assert not tile.value > 0 or tile.format.show(tile.value) in numbers, tile.label
    for tile in tiles:
        assert np.isnan(tile.value) or np.isclose(row[row.map(np.isreal)].astype(float), tile.value).any()
        note = getattr(tile.note, "value", tile.note)
        if bounds := re.search(r"between (-?[\d,.]*\d)\D* and (-?[\d,.]*\d)", note):
            texts = (*bounds.groups(), re.search(r"-?[\d,.]*\d", tile.format.show(tile.value))[0])
            low, high, shown = (float(each.replace(",", "")) for each in texts)
            assert low <= shown <= high, tile.label


def check_the_markers(report):
    marked = [
        (chart, each) for chart in front_charts(report) for each in chart.series if each.name == "The cutoff"
    ]
    assert marked
    for chart, marker in marked:
        lines = (each for each in chart.series if each.style in ("curve", "dots"))
        assert any(
            (np.isclose(line.x.value, marker.x.value) & np.isclose(line.y.value, marker.y.value)).any()
            for line in lines
        ), chart.title


def check_the_threshold_row(report, row, options):
    blocks = (block for section in report.description.sections for block in section.blocks)
    table, mark = next(
        (block, mark)
        for block in blocks
        for mark in getattr(block, "marks", ())
        if block.sampled and mark.label.startswith("Cutoff") and np.isfinite(mark.row.value)
    )
    marked = {column.key: column.value[int(mark.row.value) - 1] for column in table.columns}
    if "contacts" not in options:  # a list has scores of its own, between those of the table
        assert marked["threshold"] == row.threshold
        assert (mark.label == "Cutoff, in part") == (row.tied_rows > 0)
        if "treatment" not in options and not row.tied_rows:
            assert [marked["tp"], marked["fp"]] == approx([row.tp, row.fp])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", RANKINGS)
def test_the_figures_of_any_report_reconcile(kind, seed, tmp_path):
    report, options = random_report(kind, seed, tmp_path)
    row = report.tables["decision"].query("chosen").iloc[0]
    check_the_money(row, options)
    check_the_tiles(report, row)
    for key in ("profit", "rate", "bad_rate"):
        assert not row[f"{key}_low"] > row.get(key, np.nan) and not row[f"{key}_high"] < row.get(key, np.nan)
    if "contacts" in options:
        assert len(report.contacts.csv.splitlines()) == 1 + row.contacts
    if row.contacts:
        check_the_markers(report)
        check_the_threshold_row(report, row, options)


def test_selecting_nobody_earns_0_and_selecting_everyone_earns_what_everyone_earns():
    counts = {"no loan": (470, 3330), "loan": (48, 652)}
    nobody, everyone = (grouped(counts, cost=1, value=value) for value in (8, 15))
    assert nobody.headline.startswith("Contact nobody") and "overfit" not in codes(nobody)
    assert first(nobody, "decision")[["profit", "profit_expected"]].tolist() == [0, 0]
    by_score = report_of(from_counts((3, 30, 30), (2, 25, 35), (1, 13, 47)), cost=1, value=5)
    for row in (first(everyone, "decision"), first(by_score, "decision")):
        assert row.depth == 1 and row.profit == row.profit_expected == row.profit_everyone > 0


def assert_never_improves(studies):
    advice = [(each.objective.action.acted_on(each.selection).rows.value, each) for each in studies]
    figures = np.array([(rows, each.outlook(each.lead).profit) for rows, each in advice])
    assert (np.diff(figures, axis=0) <= 1e-9).all() and figures[0].all() and not figures[-1].any()


def test_advice_on_an_experiment_never_improves_as_the_cost_rises():
    data = pd.read_csv(EXAMPLES / "experiment.csv")
    options = {
        "label": "bought",
        "score": "uplift_score",
        "treatment": "arm",
        "treated": "offer",
        "value": 30,
    }
    assert_never_improves(study_of(data, cost=cost, **options) for cost in (1, 3, 3.5, 4, 4.5, 5, 6, 9))


@pytest.mark.parametrize(
    ("cost", "others"),
    [("cost", {"value": 10}), ("false_alarm_cost", {"miss_cost": 9}), ("bad_loss", {"good_profit": 0.15})],
)
def test_advice_on_a_weak_score_never_improves_as_the_cost_rises(cost, others):
    data, options = scored(400, separation=0.4, seed=3), {"score": "s", "direction": "high", **others}
    assert_never_improves(study_of(data, **options, **{cost: each}) for each in np.geomspace(0.3, 12, 14))


def test_advice_on_groups_never_improves_as_the_cost_rises():
    random = np.random.default_rng(1)
    data = {"g": (group := random.integers(0, 12, 600)), "y": random.random(600) < 0.05 + group / 100}
    options = ({"label": "y", "group_by": "g", "value": 10, "cost": each} for each in np.linspace(0.3, 3, 10))
    assert_never_improves(build_from(data, settings_from(each)).study for each in options)


def test_the_profit_to_expect_allows_for_having_picked_the_best_model():
    measured, expected, true = np.mean([profits(1000, seed, models=5) for seed in range(24)], axis=0)
    # What these few samples gain or lose at a fixed cutoff is chance, which more of them would average away.
    at_fixed = [
        VALUE * y[s > 1.1] - COST
        for y, *scores in (sample(1000, seed, 5) for seed in range(24))
        for s in scores
    ]
    chance = np.mean([each.sum() for each in at_fixed]) - true_profit(1000, 1.1)
    assert measured - chance > 1.6 * true and expected - chance == approx(true, rel=0.15)


def test_a_copy_of_a_model_or_a_hopeless_rival_adds_no_luck():
    data = scored(3000, separation=1.5)
    data |= {"copy": data["s"] / 10, "hopeless": np.random.default_rng(9).random(3000)}
    studies = [
        study_of(data, score=["s", *rivals], direction="high", cost=1, value=6)
        for rivals in ([], ["copy"], ["hopeless"])
    ]
    alone, *with_rivals = (each.outlook(each.lead).profit for each in studies)
    assert with_rivals == approx([alone, alone], rel=0.005)


def test_rows_that_repeat_an_id_do_not_hide_the_luck():
    """Twelve copies of each customer earn twelve times as much, and know no more than one copy does."""

    def luck(data, **options):
        study = study_of(data, score="s", direction="high", cost=1, value=6, **options)
        return study.profit.value - study.outlook(study.lead).profit

    once, repeated = 0, 0
    for seed in range(6):
        data = scored(600, seed=seed) | {"id": np.arange(600)}
        months = {"month": np.repeat([f"2026-{month:02d}" for month in range(1, 13)], 600)}
        once += luck(data)
        repeated += luck(
            {name: np.tile(each, 12) for name, each in data.items()} | months, id="id", period="month"
        )
    assert repeated == approx(12 * once, rel=0.2)


def test_the_gain_to_expect_is_never_above_the_one_measured():
    report = reportgen.build(EXAMPLES / "people.csv", label="red", group_by="educated,employed,married")
    curve, top = report.tables["cross_validation"], first(report, "chosen_depth")
    assert (curve.gain_cross_validated <= curve.gain).all() and top.gain_cross_validated <= top.gain


def test_adjusted_counts_never_judge_the_evidence():
    report = grouped({"A": (90, 10), "B": (10, 90)}, base_rate=0.05)
    assert "too few" not in repr(report) and "28 rows" not in repr(report)


def test_returns_are_said_to_flatten_only_where_there_is_no_cutoff():
    data = {"s": list(range(10, 0, -1)), "p": [300, 150, 60, 50, 40, 35, 30, 28, 9, 5], "n": [1000] * 10}
    plain, priced = (
        reportgen.build(data, score="s", positives="p", total="n", **prices)
        for prices in ({}, {"cost": 1, "value": 40})
    )
    assert "returns_flatten" in codes(plain) and "returns_flatten" not in codes(priced)


def test_where_nothing_is_found_no_order_is_said_to_hold_up():
    random = np.random.default_rng(0)
    data = {"y": random.random(2000) < 0.2, "a": random.normal(size=2000), "b": random.integers(0, 5, 2000)}
    report = reportgen.build(data, label="y", find_groups=True)
    assert report.headline.startswith("Nothing was found") and not re.search("h[eo]lds? up", repr(report))


def test_a_profit_that_is_only_luck_approves_nobody():
    report = noise(good_profit=1, bad_loss=15)
    assert report.headline.startswith("Approve nobody: ") and "luck" in report.headline
    assert first(report, "decision")[["approved", "profit", "profit_expected"]].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("figure", "shown"), [(2183.4, "2,200"), (18_920, "19,000"), (64.3, "64"), (7.46, "7.50"), (0, "0")]
)
def test_a_figure_to_plan_on_has_two_digits(figure, shown):
    assert about(figure, Format(2)) == shown
