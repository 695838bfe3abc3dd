"""Every action and target: worked by hand, against brute force, and honest about new rows."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import reportgen
from benchmarks.decisions import COST, VALUE, has_winner, profits, sample, true_profit
from reportgen import InputError
from tests.support import stops
from tests.support.gallery import noise
from tests.support.samples import (
    codes,
    first,
    from_counts,
    lucky_profit,
    report_of,
    scored,
    text_of,
    tiles_of,
)

COUNTS = {"s": [0.9, 0.7, 0.4, 0.1], "p": [8, 6, 4, 2], "n": [10, 20, 70, 100]}


def of_counts(**options):
    return reportgen.build(COUNTS, score="s", positives="p", total="n", **options)


def summary_of(report):
    return repr(report).split("\n\n")[1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"good_profit": 10, "bad_loss": 50},
            {"action": "approve", "rule": "s < 0.7", "threshold": 0.7, "contacts": 30, "approved": 170}
            | {"approval_rate": 0.85, "bad_rate": 6 / 170, "profit": 1340, "profit_everyone": 800},
        ),
        (
            {"false_alarm_cost": 1, "miss_cost": 20},
            {"action": "review", "basis": "profit", "threshold": 0.4, "total_cost": 122, "profit": 278},
        ),
        ({"action": "review", "cost": 1, "value": 21}, {"threshold": 0.4, "total_cost": 142, "profit": 278}),
        ({"min_recall": "70%"}, {"basis": "min_recall", "threshold": 0.7, "contacts": 30, "profit": None}),
        ({"max_fpr": "5%"}, {"threshold": 0.9, "tp": 8, "fp": 2, "fn": 12, "tn": 178}),
        ({"action": "approve", "max_bad_rate": "3%"}, {"approved": 100, "target_reached": 0.02}),
        ({"min_precision": "90%"}, {"threshold": 0.9, "target_reached": 0.8}),
        ({"capacity": 20}, {"basis": "capacity", "contacts": 20, "positives": 11, "tied_rows_taken": 10}),
        ({"depth": 0.5, "capacity": 150}, {"basis": "depth", "contacts": 100}),
        ({"cost": 2, "budget": 20}, {"basis": "budget", "contacts": 10, "spend": 20}),
        (
            {"threshold": 0.8, "cost": 1, "value": 10},
            {"rule": "s >= 0.8", "profit": 70, "profit_forgone": 40},
        ),
        ({"min_recall": 0.9, "cost": 1, "value": 4}, {"threshold": 0.4, "profit": -28}),
        ({}, {"action": "contact", "basis": None, "rule": None, "contacts": None}),
    ],
)
def test_cases_worked_by_hand(options, expected):
    row = of_counts(**options).to_dict()["tables"]["decision"][0]
    assert {key: row[key] for key in expected} == approx(expected)


def test_each_action_has_its_own_words():
    assert summary_of(of_counts(good_profit=10, bad_loss=50)).splitlines()[:3] == [
        "Approve the safest 85% (170 of 200 rows) at a bad rate of 3.5%, for a profit of 1,340.",
        "Approve: s < 0.7.",
        "A good loan earns 10, and a bad loan loses 50.",
    ]
    assert of_counts(action="review", min_recall=0.7, positive_noun="frauds").headline == (
        "Review the top 15% (30 of 200 rows) to catch 70% of frauds. Of those reviewed, 46.7% are frauds."
    )
    assert (
        of_counts(good_profit=0, bad_loss=5).headline == "Approve nobody: at these prices, no approval pays."
    )


def test_a_target_that_cannot_be_met_says_so_first():
    report = of_counts(min_precision=0.9)
    assert (
        text_of(report, "target_not_met") == "No cutoff gives a hit rate of 90% or more. The nearest is 80%."
    )
    assert report.headline.startswith(text_of(report, "target_not_met"))
    assert "within the limits catches 90% or more of the positives. The nearest is 55%" in (
        of_counts(min_recall=0.9, capacity=20).headline
    )
    assert "target_not_met" not in codes(of_counts(min_precision=0.8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_recall": 0.5, "max_fpr": 0.1}, "Give only one"),
        ({"action": "contact", "good_profit": 1}, "belongs to --action approve"),
        ({"good_profit": 1, "cost": 2}, "belongs to --action contact or review"),
        ({"miss_cost": 1, "cost": 2}, "--miss-cost cannot go with --cost"),
        ({"hold_back": 0.1}, "needs --contacts"),
    ],
)
def test_options_that_contradict_each_other(options, message):
    with pytest.raises(InputError) as raised:
        of_counts(**options)
    assert message in raised.value.message


PRICES = [
    {},
    {"cost": 1, "value": 3.5},
    {"cost": 0.5, "value": 1.25, "budget": 9},
    {"cost": 4, "amount": "a"},
    {"action": "review"},
    {"action": "review", "false_alarm_cost": 2, "miss_cost": 3},
    {"action": "review", "false_alarm_cost": 6, "amount": "a"},
    {"action": "approve"},
    {"action": "approve", "good_profit": 3, "bad_loss": 4},
    {"action": "approve", "amount": "a"},
]


@st.composite
def decisions(draw, most_rows):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.integers(8, most_rows))
    y = np.append([0, 1], random.random(rows - 2) < 0.35).astype(int)
    s = (random.normal(size=rows) + y).round(draw(st.sampled_from([0, 1, 4])))
    options = dict(draw(st.sampled_from(PRICES)))
    targets = [None, "threshold", *stops.TARGETS[: 4 if options.get("action") == "approve" else 3]]
    if target := draw(st.sampled_from(targets)):
        options[target] = draw(st.integers(0, 20)) / 20
    if draw(st.booleans()) or not target:
        options["capacity"] = draw(st.integers(0, rows))
    size = random.integers(1, 20, rows)
    amounts = np.where(y, -2 * size, size) if options.get("action") == "approve" else y * size
    return {"y": y, "s": s, "a": amounts}, options


def check_against_brute_force(source, data, options):
    report = reportgen.build(
        source, label="y", score="s", direction="high", max_thresholds=2, bins=1, **options
    )
    cut, is_met = stops.stop(data["y"].tolist(), data["s"].tolist(), options, data["a"].tolist())
    row, profit = first(report, "decision"), cut.profit(options)
    if lucky_profit(report) is not None:
        assert lucky_profit(report) == approx(float(profit), abs=0.5) and row.profit == approx(0)
        return
    assert [row.tp, row.fp, row.fn, row.tn] == approx(
        list(map(float, (cut.tp, cut.fp, cut.fn, cut.tn))), abs=1e-7
    )
    assert row.profit == approx(np.nan if profit is None else float(profit), nan_ok=True, abs=1e-7)
    assert row.threshold == approx(np.nan if cut.threshold is None else cut.threshold, nan_ok=True)
    assert ("target_not_met" not in codes(report)) == is_met


@settings(max_examples=80)
@given(decisions(most_rows=400))
def test_every_action_and_target_on_a_thinned_table(case):
    check_against_brute_force(case[0], *case)


@settings(max_examples=8)
@given(decisions(most_rows=400))
def test_every_action_and_target_in_duckdb(case):
    check_against_brute_force(duckdb.from_df(pd.DataFrame(case[0])), *case)


@pytest.mark.parametrize(
    "options",
    [
        {"max_fpr": 0.0371},
        {"min_precision": 0.213, "capacity": 5000},
        {"action": "approve", "max_bad_rate": 0.0113, "good_profit": 1, "bad_loss": 3},
    ],
)
def test_a_level_is_crossed_exactly_inside_a_long_run_of_negatives(options, monkeypatch):
    monkeypatch.setattr("reportgen.core.counting.EVERY_SCORE_UP_TO", 0)  # as for a large file
    data = scored(6000, base_rate=0.03, separation=1.3)
    check_against_brute_force(data, data | {"a": np.zeros(6000, dtype=int)}, options)


def test_signed_amounts_count_every_loss_and_give_no_share():
    data = scored(2000, base_rate=0.2, separation=1.5)
    data["result"] = np.where(data["y"], -500, 60)
    approved = report_of(data, action="approve", amount="result")
    kept = data["s"] < first(approved, "decision").threshold
    assert first(approved, "decision").profit == data["result"][kept].sum() > 0
    turned = report_of(data, positive=0, direction="low", amount="result", cost=0)
    assert first(turned, "decision").profit == first(approved, "decision").profit
    unlabelled = reportgen.build(data, score="s", amount="result")
    assert "%" not in unlabelled.headline.split("to reach")[1]
    for report in (approved, turned, unlabelled):
        for table in report.tables.values():
            assert not (table.filter(regex="gain$") < 0).any(axis=None)


def test_amounts_with_the_wrong_sign_for_the_action_are_refused():
    data = scored(500, base_rate=0.2) | {"size": np.full(500, 100)}
    with pytest.raises(InputError, match="with losses below 0"):
        report_of(data, action="approve", amount="size")
    with pytest.raises(InputError, match="add up to a loss"):
        report_of(data | {"result": np.where(data["y"], -500, 60)}, amount="result", cost=1)


def test_the_profit_to_expect_is_what_the_cutoff_really_earns():
    measured, expected, true = np.mean([profits(1000, seed) for seed in range(80)], axis=0)
    # What these few samples gain or lose at a fixed cutoff is chance, which more of them would average away.
    samples = [sample(1000, seed) for seed in range(80)]
    luck = np.mean([np.sum(VALUE * y[s > 1.1] - COST) for y, s in samples]) - true_profit(1000, 1.1)
    assert measured - luck > 1.25 * true and expected - luck == approx(true, rel=0.1)


def test_a_clearly_lower_profit_is_said_and_one_that_is_only_luck_selects_nobody():
    seen = set()
    for seed in range(12):
        report = report_of(scored(400, separation=0.5, seed=seed), cost=1, value=6, direction="high")
        row, tile = first(report, "decision"), tiles_of(report)[-1]
        assert tile.value == row.profit >= row.profit_expected >= 0
        if "that was luck. Next time" in report.headline:
            seen.add("luck")
            assert report.headline.startswith("Contact nobody") and row.contacts == row.profit == 0
        elif row.profit_expected < 0.95 * row.profit:
            seen.add("lower")
            plan = f"Plan on about {row.profit_expected:.0f}"
            assert plan in report.headline and plan in tile.note.value
    assert seen == {"luck", "lower"}


def test_the_tiles_describe_the_cutoff():
    report = report_of(scored(20_000), cost=1, value=10)
    row = first(report, "decision")
    assert [cell.value for cell in tiles_of(report)] == approx(
        [row.contacts, row.gain, row.cumulative_lift, row.profit]
    )


def test_real_counts_stand_beside_corrected_ones():
    report = report_of(from_counts((2, 400, 100), (1, 82, 5418)), base_rate=0.001, positive_noun="frauds")
    assert "Frauds are 8% of this sample, but 0.1% of all rows." in summary_of(report)
    assert (first(report, "summary").positives_counted, first(report, "summary").positives) == approx(
        (482, 6)
    )


def crossing_models():
    random = np.random.default_rng(0)
    y = random.random(300_000) < 0.001
    boost = np.where(random.random(len(y)) < 0.45, 5, 0.9)
    return {
        "y": y,
        "broad": random.normal(size=len(y)) + 2 * y,
        "sharp": random.normal(size=len(y)) + boost * y,
    }


def test_the_model_that_does_best_at_the_decision_is_chosen():
    data, options = crossing_models(), {"score": ["broad", "sharp"], "capacity": 150, "cost": 5, "value": 400}
    report = report_of(data, **options)
    decision = report.tables["decision"].set_index("model")
    assert decision.chosen.to_dict() == {"broad": False, "sharp": True}
    assert decision.profit["sharp"] > 40_000 > 12_000 > decision.profit["broad"]
    assert "Ranked by sharp" in report.headline and "curves_cross" in codes(report)
    assert text_of(report, "better_model").startswith("sharp does best at this decision")
    assert first(report, "comparison").profit_difference_high < 0
    overruled = report_of(data, **options, model="broad")
    assert "Ranked by broad" in overruled.headline
    assert "The figures here are for broad." in text_of(overruled, "better_model")
    assert "Ranked by broad" in report_of(data, score=["sharp", "broad"]).headline


@pytest.mark.parametrize("options", [{"cost": 1, "value": 8}, {"min_recall": 0.6}])
def test_equal_models_seldom_get_a_winner_at_the_cutoff(options):
    assert sum(has_winner(seed, **options) for seed in range(20)) <= 2


def campaign(treated, control):
    rows = [
        (arm, y)
        for arm, (yes, no) in {"treated": treated, "control": control}.items()
        for y in [1] * yes + [0] * no
    ]
    return dict(zip(("arm", "y"), zip(*rows, strict=True), strict=True))


def test_did_contact_beat_the_control():
    report = reportgen.build(campaign((150, 850), (25, 225)), label="y", treatment="arm", cost=1, value=30)
    assert report.headline == (
        "Contact beat the control: 15.0% responded, against 10.0%. That is 50 more positives among the "
        "1,000 contacted, for an extra profit of 500."
    )
    unclear = reportgen.build(campaign((15, 85), (5, 45)), label="y", treatment="arm")
    assert "did not clearly beat" in unclear.headline and codes(unclear) == ["too_close_to_call"]
    harm = reportgen.build(campaign((50, 950), (100, 900)), label="y", treatment="arm", cost=1, value=9)
    assert harm.headline.endswith("50 fewer positives among the 1,000 contacted, for a loss of 1,450.")
    with pytest.raises(InputError, match="no ranking to cut"):
        reportgen.build(campaign((15, 85), (5, 45)), label="y", treatment="arm", capacity=5)


def test_a_target_that_groups_meet_only_on_their_own_rows_is_said_first():
    report = noise(action="approve", max_bad_rate=0.02)
    assert report.headline.startswith(
        "This cutoff gives a bad rate of 2% or less only in the data. Next time, expect"
    )
    assert "target_not_met" in codes(report)
    assert float(report.headline.split("expect ")[1].split("%")[0]) > 8
    assert first(report, "decision").bad_rate_high > 0.08


def test_todays_cutoff_does_not_read_as_the_best():
    assert of_counts(threshold=0.8, cost=1, value=10).headline.endswith("The best cutoff would add 40.")
    assert of_counts(threshold=0.7, cost=1, value=10).headline.endswith("No cutoff does better.")


def test_a_threshold_can_be_a_grade(tmp_path):
    counts = COUNTS | {"s": ["4", "3", "2", "1"][::-1]}
    options = {"score": "s", "positives": "p", "total": "n", "order": "1,2,3,4", "action": "approve"}
    report = reportgen.build(counts, threshold="2", **options)
    report.to_excel(tmp_path / "back.xlsx")
    for again in ({"threshold": 2}, {"settings": tmp_path / "back.xlsx"}):
        assert first(reportgen.build(counts, **again, **options), "decision").rule == "s is 3 or 4"
    assert first(report, "decision").rule == "s is 3 or 4"
    with pytest.raises(InputError, match="one of the grades"):
        reportgen.build(counts, threshold="E", **options)


def test_a_cutoff_on_a_few_heavy_rows_is_called_rough():
    rows, prices = from_counts((2, 200, 6), (1, 100, 3000)), {"false_alarm_cost": 1, "miss_cost": 50}
    assert "thin_stop" not in codes(report_of(rows, **prices, capacity=206))
    assert "thin_stop" in codes(report_of(rows, **prices, base_rate=0.001))
    assert "the top 0.0015%" in report_of(scored(200_000), capacity=3).headline


@pytest.mark.parametrize(
    "options", [{"score": ["points", "p"]}, {"score": ["p", "points"], "model": "points"}]
)
def test_a_threshold_belongs_to_one_model_and_the_others_are_cut_at_the_same_share(options):
    data = scored(3000)
    data |= {"points": 560 + 20 * data["s"], "p": 1 / (1 + np.exp(2 - data["s"]))}
    report = report_of(data, threshold=580, cost=1, value=8, **options)
    decision = report.tables["decision"].set_index("model")
    assert decision.contacts.tolist() == approx([(data["points"] >= 580).sum()] * 2)
    assert decision.profit["p"] == approx(decision.profit["points"]) and decision.chosen["points"]
    assert decision.rule["points"] == "points >= 580" and "better_model" not in codes(report)
    assert (data["p"] >= float(decision.rule["p"].removeprefix("p >= "))).sum() == decision.contacts.round()[
        "p"
    ]
