"""Intervals cover the truth as often as they claim, and findings are raised for cause."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.integrate import trapezoid
from sklearn import metrics

import reportgen
from benchmarks import simulations
from reportgen.core import sorting as blocks
from reportgen.core.statistics import chi_squared_critical, holm, z_critical
from tests.support.gallery import GALLERY, noise
from tests.support.samples import (
    codes,
    column,
    first,
    from_counts,
    grouped,
    lucky_profit,
    report_of,
    scored,
    text_of,
)


@pytest.mark.parametrize("degrees", [1, 2, 9, 10, 999])
def test_chi_squared_matches_scipy(degrees):
    for tail in (0.05, 1e-7):
        assert chi_squared_critical(tail, degrees) == approx(stats.chi2.isf(tail, degrees))
    assert z_critical(0.025) == approx(stats.norm.isf(0.025))


def test_holm():
    assert holm([0.04, 0.01, 0.03]).tolist() == approx([0.06, 0.03, 0.06])


def test_the_simulations_use_the_intervals_that_a_report_publishes():
    data = scored(3000)
    data["a"] = data["y"] * np.random.default_rng(0).lognormal(3, 1, 3000)
    report, (gain, auc) = simulations.report_of(data), simulations.intervals(data)
    assert first(report, "bins")[["gain_low", "gain_high"]].tolist() == approx(gain)
    assert first(report, "summary")[["auc_low", "auc_high"]].tolist() == approx(auc)
    prices = {"amount": "a", "cost": 1, "capacity": 200}
    decision = first(simulations.report_of(data, **prices), "decision")
    assert decision[["contacts", "profit_low", "profit_high"]].tolist() == approx(
        simulations.reviews_and_profit_interval(data, **prices)
    )


# With 200 runs, a true 95% gives 90.5% to 99% in all but a few seeds in a thousand.
@pytest.mark.parametrize(("base_rate", "ties", "weights"), [(0.1, False, False), (0.02, True, True)])
def test_intervals_cover_the_truth(base_rate, ties, weights):
    assert all(0.905 <= share <= 0.99 for share in simulations.coverage(base_rate, ties, weights, runs=200))


def test_the_interval_of_profit_allows_for_large_amounts_that_the_data_missed():
    assert simulations.profit_coverage(sigma=1.6, separation=2.5, runs=100) >= 0.9


def test_a_large_loss_widens_the_interval_of_profit_downwards():
    data = scored(3000, separation=1.5)
    losses = np.random.default_rng(1).lognormal(5, 1.6, 3000)
    report = report_of(data | {"a": np.where(data["y"], -losses, 60)}, amount="a", action="approve")
    low, profit, high = first(report, "decision")[["profit_low", "profit", "profit_high"]]
    assert profit - low > 3 * (high - profit) > 0


def test_false_alarms_are_rare():
    assert simulations.false_differences(models=2, runs=50) <= 0.1
    assert simulations.false_warnings(runs=40) <= 0.05


@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ("no_better_than_random", scored(2000, separation=0, seed=1)),
        ("too_good", scored(2000, separation=4)),
        ("few_positives", scored(300, separation=2)),
        ("few_positives", scored(300, base_rate=0.9, separation=2)),
    ],
)
def test_warnings_of_one_ranking(code, rows):
    assert codes(report_of(rows), "warning") == [code]


def test_findings_come_most_important_first():
    rows = from_counts((1, 5, 45), (0, 5, 45))
    assert codes(report_of(rows)) == ["no_better_than_random", "few_positives", "few_scores", "tie_at_edge"]


def test_weights_alone_make_no_tie():
    rows = scored(3000) | {"w": np.random.default_rng(0).uniform(0.5, 2, 3000)}
    assert "tie_at_edge" not in codes(report_of(rows, weight="w"))


def test_noise_groups_do_not_look_like_a_model():
    report = noise(cost=1, value=5)
    decision, summary = first(report, "decision"), first(report, "summary")
    assert summary.auc > 0.85 and summary.auc_cross_validated == approx(0.5, abs=0.05)
    assert decision.contacts == decision.profit == decision.profit_cross_validated == 0
    assert codes(report, "warning")[0] == "no_better_than_random"
    assert report.headline.startswith("Contact nobody") and lucky_profit(report) > 200


def test_real_groups_hold_up():
    report = GALLERY["groups"]()
    assert first(report, "summary").auc_cross_validated == approx(first(report, "summary").auc, abs=0.02)
    assert codes(report, "warning") == []


def test_cross_validation_ignores_the_order_of_groups():
    counts = {"a": (9, 20), "b": (12, 70), "c": (7, 90)}
    forward, backward = grouped(counts), grouped(dict(reversed(counts.items())))
    assert forward.to_dict()["tables"] == backward.to_dict()["tables"]


def test_small_groups_are_flagged_or_pooled():
    counts = {"a": (40, 60), "b": (10, 190), "c": (3, 1), "d": (0, 25)}
    assert "small_groups" in codes(grouped(counts), "warning")
    pooled = grouped(counts, min_group=30).tables["groups"]
    assert pooled[["g", "rows", "rank"]].to_numpy().tolist() == [
        ["a", 100, 1],
        ["b", 200, 3],
        ["(small groups)", 29, 2],
    ]


def test_groups_are_fitted_on_training_rows_alone():
    cells = [("train", "a", 30, 70), ("train", "b", 10, 90), ("test", "a", 1, 9), ("test", "b", 8, 2)]
    cells.append(("test", "new", 3, 3))
    data = dict(zip(("part", "g", "p", "n"), zip(*cells, strict=True), strict=True))
    report = reportgen.build(data, group_by="g", positives="p", negatives="n", split="part")
    holdout = report.tables["thresholds"].query("split == 'test'")
    assert holdout[["threshold", "tp"]].to_numpy().tolist() == [[0.3, 1], [0.2, 4], [0.1, 12]]
    assert text_of(report, "unseen_groups").startswith("1 group with 6 holdout rows")


def test_overfit_needs_a_gap_beyond_noise():
    def with_holdout(separation):
        parts = scored(4000, separation=1.5), scored(4000, separation=separation, seed=1)
        data = {name: np.concatenate([part[name] for part in parts]) for name in "ys"}
        return report_of(data | {"part": ["Train"] * 4000 + ["later"] * 4000}, split="part")

    assert codes(with_holdout(1.5), "warning") == []
    report = with_holdout(0.8)
    assert codes(report, "warning") == ["overfit"]
    gain = report.tables["chosen_depth"].set_index("split").gain["later"]
    assert (
        report.headline.endswith("(Measured on the later rows.)") and f"{100 * gain:.1f}%" in report.headline
    )


def months(separations, shift=0.0):
    parts = [scored(3000, separation=each, seed=at) for at, each in enumerate(separations)]
    parts[-1]["s"] += shift
    data = {name: np.concatenate([part[name] for part in parts]) for name in "ys"}
    return report_of(
        data | {"m": np.repeat([f"2026-{at + 1:02d}" for at in range(len(parts))], 3000)}, period="m"
    )


def test_drift():
    assert "drift" not in codes(months([1.2] * 6))
    # A model that improves has not decayed, but its higher scores take more rows past the cutoff.
    improving = months([0.6, 0.8, 1, 1.2, 1.4, 1.6])
    assert codes(improving, "warning") == ["drift", "volume_shift"]
    assert "contacted rose" in text_of(improving, "volume_shift")
    assert "has become worse" in text_of(months([1.3, 1.2, 1.1, 1, 0.9, 0.8]), "drift")
    assert "has become worse" in text_of(months([1.2] * 11 + [0.6]), "drift")
    assert "in 2026-04 have shifted from those in 2026-01" in text_of(months([1.2] * 4, shift=0.8), "drift")


def test_periods_with_no_outcomes_yet_get_their_psi():
    report = GALLERY["pending"]()
    latest = report.tables["periods"].iloc[-1]
    assert (latest.period, latest.rows, latest.rows_scored) == ("2026-03", 0, 300)
    assert np.isnan(latest.auc) and 0 < latest.psi < 0.25
    assert np.isnan(report.tables["segments"].set_index("segment").auc["quiet"])
    assert "quiet" in text_of(report, "small_segments")


def test_segments_under_one_cutoff():
    data = scored(2000)
    data["part"] = np.where(data["s"] + np.random.default_rng(9).normal(size=2000) > 0, "warm", "cold")
    report = report_of(data, segment="part", cost=1, value=8)
    selected = data["s"] >= first(report, "decision").threshold
    for row in report.tables["segments"].itertuples():
        inside = data["part"] == row.segment
        assert row.auc == approx(metrics.roc_auc_score(data["y"][inside], data["s"][inside]))
        assert (row.selected, row.selected_positives) == (
            selected[inside].sum(),
            data["y"][selected & inside].sum(),
        )


def test_one_pair_of_class_weights_serves_all_segments():
    data = from_counts((2, 30, 10), (1, 20, 40)) | {"part": ["a"] * 40 + ["b"] * 60}
    report = report_of(data, segment="part", base_rate=0.1)
    assert column(report, "segments", "base_rate") == approx([6 / 24, 4 / 76])
    assert column(report, "segments", "selected") == approx([10, 0])


def test_who_swaps_and_what_it_is_worth():
    data = scored(5000)
    data["t"] = data["s"] + np.random.default_rng(3).normal(size=5000)
    report = report_of(data, score=["s", "t"], cost=1, value=10)
    pair = first(report, "comparison")
    a, b = (
        data[name] >= cutoff
        for name, cutoff in zip("st", column(report, "decision", "threshold"), strict=True)
    )
    assert (pair.only_a_rows, pair.only_b_rows) == approx([(a & ~b).sum(), (b & ~a).sum()])
    assert (pair.only_a_positives, pair.only_b_positives) == approx(
        [data["y"][a & ~b].sum(), data["y"][b & ~a].sum()]
    )
    assert pair.profit_difference == approx(
        10 * (pair.only_a_positives - pair.only_b_positives) - (a.sum() - b.sum())
    )
    assert 0 < pair.profit_difference_low < pair.profit_difference < pair.profit_difference_high
    assert text_of(report, "better_model").startswith("s ")


def test_identical_models_do_not_differ():
    data = scored(500, decimals=0)
    pair = first(report_of(data | {"t": data["s"] * 2}, score=["s", "t"]), "comparison")
    assert pair[["z", "p_value", "only_a_rows", "gain_difference_high"]].tolist() == approx([0, 1, 0, 0])


def test_several_labels_each_have_their_own_base_rate():
    one, other = scored(800), scored(800, base_rate=0.4, seed=1)
    data = {"a": one["y"], "sa": one["s"], "b": other["y"], "sb": -other["s"]}
    report = reportgen.build(data, label=["a", "b"], score=["sa", "sb"], direction={"sb": "low"})
    truth, scores = np.transpose([one["y"], other["y"]]), np.transpose([one["s"], other["s"]])
    assert column(report, "summary", "base_rate") == approx(truth.mean(axis=0))
    expected = [metrics.roc_auc_score(truth, scores, average=kind) for kind in ("macro", "weighted")]
    assert column(report, "averages", "auc") == approx(expected)


@pytest.mark.parametrize("weighted", [False, True])
def test_calibration(weighted):
    random = np.random.default_rng(0)
    s = random.random(60_000)
    y, w = random.random(60_000) < s**2, random.integers(1, 3, 60_000) if weighted else None
    report = report_of(
        {"y": y, "s": s, "w": s if w is None else w},
        count="w" if weighted else None,
        bins=1 if weighted else 10,
    )
    assert first(report, "summary").brier == approx(metrics.brier_score_loss(y, s, sample_weight=w))
    expected = [np.average(s, weights=w)] if weighted else np.sort(s)[::-1].reshape(10, -1).mean(axis=1)
    assert column(report, "calibration", "predicted") == approx(expected)
    assert "calibration" not in report_of({"y": y, "s": s * 2}).tables


def test_amounts_with_and_without_a_label():
    data = {"y": [1, 0, 1, 0], "s": [4, 3, 2, 1], "a": [10, None, 30, 0]}
    report = report_of(data, amount="a", cost=6, bins=2)
    assert column(report, "bins", "amount_gain") == [0.25, 1]
    assert first(report, "decision")[["contacts", "profit"]].tolist() == [3, 22]
    assert first(report_of(data, amount="a", cost=6, value=7), "decision").profit == 1
    unlabelled = reportgen.build(
        {"s": [4, 3, 2, 1], "a": [10, 50, 30, 10]}, score="s", amount="a", cost=20, bins=2
    )
    assert column(unlabelled, "bins", "amount_gain") == [0.6, 1]
    assert first(unlabelled, "decision")[["contacts", "profit"]].tolist() == [3, 30]


def test_amounts_that_add_up_to_nothing_are_refused():
    with pytest.raises(reportgen.InputError, match="add up to 0"):
        reportgen.build({"s": [2, 1], "a": [5, -5]}, score="s", amount="a")


def test_the_decision_in_full():
    counts = {"a": (40, 60), "b": (15, 85), "c": (5, 795)}
    decision = first(grouped(counts, cost=1, value=10, population=2000), "decision")
    wanted = {"contacts": 400, "positives": 110, "spend": 400, "profit": 700, "return_on_spend": 1.75}
    wanted |= {"break_even_rate": 0.1, "profit_everyone": -800, "threshold": 0.15}
    # Profit per row given is +0.5 in b and -0.9375 in c, and 5% of the best is 17.5.
    wanted |= {"near_best_from": (200 - 35) / 1000, "near_best_to": (200 + 17.5 / 0.9375) / 1000}
    assert decision[list(wanted)].to_dict() == approx(wanted)
    limited = first(grouped(counts, cost=1, value=10, budget=130.5), "decision")
    assert limited[["contacts", "tied_rows", "tied_rows_taken", "profit"]].tolist() == approx(
        [130, 100, 30, 315]
    )
    assert grouped(counts, cost=5, value=10).headline.startswith("Contact nobody")
    # 55 positives by row 200 and 1 in 160 after: the rate is twice the base rate, 0.12, at this many rows.
    assert first(grouped(counts), "chosen_depth").lift_below_2_at == approx(53.75 / 0.11375 / 1000)


def test_a_thinned_uplift_table_keeps_its_area_and_best_cutoff(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 97)
    data = scored(5000) | {"t": np.random.default_rng(1).random(5000) < 0.3}
    data["y"] *= data["t"] | (np.arange(5000) % 2 == 0)  # so that contact has a real effect
    report = report_of(data, treatment="t", cost=0.1, value=3, max_thresholds=20)
    y, t = (data[name][np.argsort(-data["s"])] for name in "yt")
    rows, treated = np.arange(1, 5001), np.cumsum(t)
    with np.errstate(invalid="ignore", divide="ignore"):
        qini = np.nan_to_num(np.cumsum(y * t) - np.cumsum(y * ~t) * treated / (rows - treated))
        profit = 3 * np.nan_to_num(qini * rows / treated) - 0.1 * rows
    assert first(report, "summary").qini_area == approx(trapezoid([0, *qini], dx=1 / 5000) - qini[-1] / 2)
    assert first(report, "summary").auc == approx(metrics.roc_auc_score(data["y"], data["s"]))
    assert first(report, "decision")[["contacts", "profit"]].tolist() == approx(
        [profit.argmax() + 1, profit.max()]
    )


def test_uplift_warnings():
    random = np.random.default_rng(0)
    s, t = random.random(40_000), random.random(40_000) < 0.5
    data = {"s": s, "t": t, "y": random.random(40_000) < 0.2 + t * np.where(s < 0.1, -0.1, 0.2 * s)}
    report = report_of(data, treatment="t")
    assert codes(report, "warning") == ["contact_does_harm"]
    assert "decile 10:" in text_of(report, "contact_does_harm")
    few = {name: values[:200] for name, values in data.items()}
    assert "thin_arms" in codes(report_of(few, treatment="t"), "warning")


def test_a_cutoff_that_rests_on_a_few_rows_gets_a_warning_and_no_interval():
    report = report_of(scored(2000, separation=2), cost=1, value=10, population=1e6, capacity=2000)
    assert codes(report, "warning") == ["thin_stop"]
    assert "(2,000 of 1,000,000 rows)" in report.headline and np.isnan(first(report, "decision").profit_low)


def test_the_headline_keeps_to_the_limits():
    rows = from_counts((2, 60, 140), (1, 40, 760))
    assert report_of(rows, capacity=50).headline.startswith(
        "Contact the top 5% (50 of 1,000 rows), all that the limits allow, to reach 15%"
    )
    assert report_of(rows, capacity=500, depth=0.2).headline.startswith(
        "Contact the top 20% (200 of 1,000 rows) to reach 60%"
    )
    assert "the budget or capacity allows no contact" in report_of(rows, cost=2, value=30, budget=1).headline


def test_a_segment_or_period_where_the_model_fails_is_not_passed_over():
    data = scored(6000, separation=1.5) | {"part": np.repeat(["2026-01", "2026-02", "2026-03"], 2000)}
    assert codes(report_of(data, segment="part", period="part"), "warning") == []
    blind = np.append(data["s"][:4000], np.random.default_rng(1).normal(size=2000))
    assert "Within 2026-03 " in text_of(report_of(data | {"s": blind}, segment="part"), "weak_segments")
    silent = np.append(data["y"][:4000], [0] * 2000)
    assert "the same in 2026-03" in text_of(report_of(data | {"y": silent}, period="part"), "drift")


def test_amounts_that_could_mislead():
    data = scored(1000)
    report = report_of(data | {"a": np.where(data["y"], 20, -5)}, amount="a")
    assert first(report, "summary").amount == 20 * data["y"].sum() - 5 * (data["y"] == 0).sum()
    balances = report_of(data | {"a": np.where(data["y"], 20, 5)}, amount="a")
    assert f"{5 * (data['y'] == 0).sum():,} in all" in text_of(balances, "amounts_ignored")
    assert codes(report_of(data | {"a": data["s"] - 0.9}, amount="a"), "warning")[-1] == "amounts_cancel"


def test_every_label_that_counts_as_negative_is_named():
    labels = ["yes", "no", "unknown", "."] * 30
    report = report_of({"y": labels, "s": np.arange(120) % 7}, positive="yes", direction="high")
    assert '"no" and "unknown" all count as negative.' in repr(report)
    assert report.input["rows_left_out"] == 30


@pytest.mark.parametrize(
    ("given", "order"),
    [
        (["Jan", "Oct", "Feb", "Dec", "Nov"], ["Oct", "Nov", "Dec", "Jan", "Feb"]),
        (["Oct", "Jan", "May"], ["Jan", "May", "Oct"]),
        ([12026, 102025, 22026], ["2025-10", "2026-01", "2026-02"]),
    ],
)
def test_periods_across_the_new_year(given, order):
    assert (
        column(report_of(scored(600) | {"m": np.resize(given, 600)}, period="m"), "periods", "period")
        == order
    )
