"""What must hold for any data, against a slow oracle and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics

import reportgen
from reportgen.core import counting as counter
from reportgen.core import sorting as blocks
from reportgen.core import sorting as chunks
from reportgen.core.cutoff import shortest_cutoffs
from reportgen.core.sorting import in_order
from reportgen.core.thinning import upper_hull
from reportgen.pipeline import build_from, settings_from
from tests.support import oracle
from tests.support.samples import column, first, lucky_profit, report_of, scored

SCORES = st.one_of(st.integers(-2, 3).map(float), st.floats(-1e3, 1e3, allow_subnormal=False))
AS_GIVEN = {"direction": "high", "missing": "none"}  # or a drawn score such as 997 would be asked about
FEW = settings(max_examples=40)
FEWER = settings(max_examples=15)  # for tests that build two whole reports


@st.composite
def rows(draw):
    drawn = draw(st.lists(st.tuples(st.integers(0, 1), SCORES, st.integers(0, 5)), min_size=2, max_size=40))
    assume({y for y, _, w in drawn if w} == {0, 1})
    return dict(zip("ysw", map(list, zip(*drawn, strict=True)), strict=True))


def assert_same_tables(left, right, names=None):
    for name in names or left.tables:
        pd.testing.assert_frame_equal(left.tables[name], right.tables[name], rtol=1e-9, atol=1e-9, obj=name)


@given(rows(), st.booleans())
def test_threshold_table_matches_the_oracle(data, weighted):
    weights = data["w"] if weighted else None
    table = reportgen.threshold_table(data["y"], data["s"], weights)
    expected = oracle.thresholds(data["y"], data["s"], weights)
    assert list(table[["threshold", "tp", "fp"]].itertuples(index=False, name=None)) == expected
    _, positives, negatives = expected[-1]
    assert table.fn.tolist() == [positives - tp for _, tp, _ in expected]
    assert table.tn.tolist() == [negatives - fp for _, _, fp in expected]
    assert table.cumulative_lift.tolist() == approx(table.precision / (positives / (positives + negatives)))


@given(rows(), st.integers(1, 12))
def test_gains_table_matches_the_oracle(data, bins):
    table = reportgen.gains_table(data["y"], data["s"], bins=bins)
    expected = oracle.positives_per_bin(data["y"], data["s"], bins)
    assert table[["rows", "positives"]].to_numpy() == approx(np.array(expected))
    pieces = np.array_split(sorted(data["s"], reverse=True), len(expected))
    assert table.score_from.tolist() == [piece[0] for piece in pieces]
    assert table.score_to.tolist() == [piece[-1] for piece in pieces]


@given(rows(), st.integers(1, 12))
def test_keeping_ties_ends_each_bin_on_a_threshold(data, bins):
    table = reportgen.gains_table(data["y"], data["s"], bins=bins, ties="keep")
    pieces = np.array_split(sorted(data["s"], reverse=True), min(bins, len(data["s"])))
    lowest = sorted({piece[-1] for piece in pieces}, reverse=True)
    assert table.score_to.tolist() == lowest
    assert table.rows.cumsum().tolist() == [sum(score >= edge for score in data["s"]) for edge in lowest]


@FEW
@given(rows())
def test_low_scores_first_mirrors_high_scores_first(data):
    high = reportgen.gains_table(data["y"], data["s"], data["w"])
    low = reportgen.gains_table(data["y"], [-score for score in data["s"]], data["w"], direction="low")
    low[["score_from", "score_to"]] *= -1
    pd.testing.assert_frame_equal(high, low)


@FEW
@given(rows())
def test_statistics_match_scikit_learn(data):
    summary = first(report_of(data, weight="w", **AS_GIVEN), "summary")
    y, s, w = data["y"], data["s"], data["w"]
    assert summary.auc == approx(oracle.auc(y, s, w)) == metrics.roc_auc_score(y, s, sample_weight=w)
    assert summary.gini == approx(2 * summary.auc - 1)
    assert summary.average_precision == approx(metrics.average_precision_score(y, s, sample_weight=w))
    fpr, tpr, _ = metrics.roc_curve(y, s, sample_weight=w)
    assert summary.ks == approx(np.abs(tpr - fpr).max())


@FEWER
@given(rows(), st.randoms(use_true_random=False))
def test_shuffling_changes_nothing_intervals_included(data, random):
    order = random.sample(range(len(data["y"])), len(data["y"]))
    shuffled = {name: [values[at] for at in order] for name, values in data.items()}
    options = {"weight": "w", "cost": 1, "value": 3, **AS_GIVEN}
    assert_same_tables(report_of(data, **options), report_of(shuffled, **options))


@FEWER
@given(rows())
def test_counts_equal_expanded_rows(data):
    expanded = {name: np.repeat(data[name], data["w"]) for name in "ys"}
    options = {"cost": 1, "value": 3, **AS_GIVEN}
    assert_same_tables(report_of(data, count="w", **options), report_of(expanded, **options))


def test_the_scale_of_weights_changes_no_share_or_interval():
    data = scored(3000) | {"w": np.random.default_rng(1).uniform(0.2, 5, 3000)}
    plain, scaled = (report_of(data | {"w": data["w"] * by}, weight="w") for by in (1, 1e-4))
    for table in ("summary", "bins"):
        left, right = (
            each.tables[table].filter(regex="^(?!.*(rows|positives|negatives)$)") for each in (plain, scaled)
        )
        pd.testing.assert_frame_equal(left, right, rtol=1e-6)


@FEW
@given(rows(), st.sampled_from([0, 0.5, 1, 3]), st.integers(0, 9), st.none() | st.integers(0, 40))
def test_the_best_cutoff_matches_the_oracle(data, cost, value, capacity):
    report = report_of(data, cost=cost, value=value, capacity=capacity, max_thresholds=2, **AS_GIVEN)
    expected = oracle.best_stop([value * y for y in data["y"]], data["s"], cost, capacity)
    if lucky_profit(report) is not None:
        assert lucky_profit(report) == approx(expected[1], abs=0.5)
        expected = (0, 0)
    assert first(report, "decision")[["contacts", "profit"]].tolist() == approx(expected)


THINNING = [
    {},
    {"weight": "w"},
    {"base_rate": 0.02, "bins": 7, "depth": 0.033},
    {"ties": "keep", "capacity": 777},
    {"cost": None, "min_recall": 0.83},
    {"amount": "a", "value": None, "budget": 900},
]


@pytest.mark.parametrize("decimals", [None, 3])
@pytest.mark.parametrize("options", THINNING)
def test_a_thinned_table_gives_the_results_of_the_full_one(options, decimals, monkeypatch):
    data, random = scored(6000, seed=3, decimals=decimals), np.random.default_rng(3)
    data |= {"w": random.uniform(0.5, 2, 6000), "a": data["y"] * random.normal(9, 8, 6000)}
    options = {"cost": 1, "value": 7, **options}
    full = report_of(data, max_thresholds=10_000, **options)
    monkeypatch.setattr(counter, "EVERY_SCORE_UP_TO", 0)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 700)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 97)
    thinned = report_of(data, max_thresholds=20, **options)

    assert len(thinned.tables["thresholds"]) < 250
    kept = full.tables["thresholds"].set_index("threshold").loc[column(thinned, "thresholds", "threshold")]
    pd.testing.assert_frame_equal(thinned.tables["thresholds"], kept.reset_index())
    assert_same_tables(full, thinned, full.tables.keys() - {"thresholds"})


@pytest.mark.parametrize("decimals", [None, 3])
def test_a_long_threshold_table_matches_scikit_learn(decimals, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 97)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 700)
    monkeypatch.setattr("reportgen.tables._FEW_SCORES", 600)
    monkeypatch.setattr("reportgen.tables.BLOCK_ROWS", 97)
    data = scored(5000, decimals=decimals)
    for weights in (None, np.random.default_rng(0).uniform(0.5, 2, 5000)):
        table = reportgen.threshold_table(data["y"], data["s"], weights)
        expected = metrics.roc_curve(data["y"], data["s"], sample_weight=weights, drop_intermediate=False)
        assert table[["fpr", "tpr", "threshold"]].to_numpy() == approx(np.transpose(expected)[1:])


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(-3, 5)), min_size=1, max_size=60), st.floats(0, 6))
def test_the_hull_holds_the_best_point_at_any_price(steps, price):
    x, y = np.cumsum(np.array(steps, dtype=float), axis=0).T
    profit = y - price * x
    assert profit[upper_hull(x, y)].max(initial=0) == approx(profit.max(initial=0))


@given(st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 5)), min_size=1))
def test_ordering_tells_apart_keys_that_differ_in_their_last_bits(drawn):
    keys = np.array([key * (1 - ulps * 2.0**-53) for key, most in drawn for ulps in (most, 0, 3, 1)]) + 0.0
    order, ordered = in_order(keys)
    assert ordered.tolist() == keys[order].tolist() == sorted(keys)
    assert sorted(order) == list(range(len(keys)))


@given(st.lists(st.floats(-1e18, 1e18), min_size=2, max_size=2, unique=True), st.booleans())
def test_a_printed_rule_selects_the_same_rows(pair, high_is_best):
    passing, failing = sorted(pair, reverse=high_is_best)
    (written,) = shortest_cutoffs(np.array([passing]), np.array([failing]), high_is_best)
    assert (failing < float(written) <= passing) if high_is_best else (passing <= float(written) < failing)


def test_a_printed_rule_has_no_digit_to_spare():
    scores, following = np.array([0.07571234, 0.29, 712.0]), np.array([0.0756, 0.28, 3.0])
    assert shortest_cutoffs(scores, following, high_is_best=True) == ["0.0757", "0.29", "712"]


def test_a_curve_that_is_all_hull_stays_short_and_states_its_bound():
    worth = np.random.default_rng(2).gamma(2, 10, 60_000)
    ranking = build_from({"a": worth}, settings_from({"score": "a", "amount": "a", "cost": 21.5})).study.lead
    assert len(ranking.tally) < 5000
    assert (ranking.cutoff.rows.value, ranking.cutoff.profit.value) == approx(
        ((worth > 21.5).sum(), np.maximum(worth - 21.5, 0).sum())
    )
    kept = ranking.tally.running["amount"], ranking.tally.contacts()
    short = max(
        np.maximum(worth - cost, 0).sum() - (kept[0] - cost * kept[1]).max() for cost in range(1, 120)
    )
    assert 0 < short <= ranking.counted.statistics.hull_shortfall * worth.sum() < 1e-3 * worth.sum()
